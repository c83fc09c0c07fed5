"""The rows of a catalog that are no items: sections of pages, examples, and the keys of attributes."""

import re
from collections.abc import Iterator

from expander.incremental.inputs import Inputs
from grammar.wording import clipped
from resolver.api.index import MACRO_KINDS, ApiItem
from resolver.api.library import ApiCrate
from resolver.api.prose.attribute_keys import MacroCrate
from resolver.api.prose.pages import inputs_for, page_text, shipped_pages
from resolver.api.prose.records import AttributeKey, Page, PageKind
from resolver.api.prose.sections import Section, sections, without_links
from resolver.api.read.path_walk import Found, item_id
from resolver.api.read.user_paths import Routes
from resolver.api.search.catalog import CatalogEntry, CatalogRow
from resolver.api.words import SUMMARY_WIDTH, summary, words
from resolver.cargo import CargoCrate

_STANDING = {"section": 0.8, "example": 0.6, "attribute_key": 1.0}
_SEARCHED, _DESCRIBED = 400, 2500  # characters of a section
_SHORTEST = 40
_IN_REACH = 0.3  # the least prior of an item whose docs are searched by section
_MOST_SECTIONS = 2000  # of one crate
_BOILERPLATE = r"(?i)licen[cs]|contribut|code of conduct|acknowledg|sponsor|credits|table of contents|authors"
# The text under these is an item's own docs, which its row has.
_USUAL = r"(?i)(?:examples?|panics|errors|safety)\W*$"


class ProseEntries:
    """Only the crates that the workspace can name have any: for the others, nothing is read."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._seen: set[tuple[str, str]] = set()  # a README often repeats the crate's docs

    def entries(
        self, crate: ApiCrate, items: list[CatalogEntry], routes: Routes, is_named: bool
    ) -> list[CatalogEntry]:
        rows = {
            entry.row.id: entry.row for entry in items if entry.row.kind in ("crate", "module", *MACRO_KINDS)
        }
        is_own = is_named or crate.role in ("member", "direct")
        if not isinstance(crate.crate, CargoCrate) or crate.layer:
            return []
        if not is_own and not any(row.prior > _IN_REACH and row.kind != "crate" for row in rows.values()):
            return []
        found: list[CatalogEntry] = []
        macros: list[tuple[Found, CatalogRow]] = []
        for number, fields in enumerate(crate.index.items):
            if fields[0] not in ("crate", "module", "derive", "attribute", "macro"):
                continue
            item = ApiItem._make(fields)
            row, route = rows.get(item_id(crate, item)), routes.get((crate, number))
            if row is None or not row.is_public or not (is_own or route):
                continue
            found += self._sections(route[1].docs if route else item.docs, row, is_file=False)
            if item.kind in ("derive", "attribute"):
                macros.append((route[1] if route else Found(crate, number), row))
        own = inputs_for(crate)
        for page in shipped_pages(crate, own) if is_own else ():
            found += self._of_page(crate, page, page_text(crate, page, own))
        self._inputs.include(own.seen)
        return [*found[:_MOST_SECTIONS], *self._keys(macros)]

    def _of_page(self, crate: ApiCrate, page: Page, text: str) -> Iterator[CatalogEntry]:
        identity = f"{crate.package}@{crate.version}/{page.name}", f"{crate.package}/{page.name}"
        row = CatalogRow("", *identity, "example", crate.package, crate.version, "", "", "", "", "", True, 0)
        if page.kind is not PageKind.EXAMPLE:
            yield from self._sections(text, row, is_file=True)
        elif text:
            comments = re.findall(r"(?m)^//[/!]? ?(.*)", text[:_DESCRIBED])
            said = "\n".join(line for line in comments if not re.search(r"(?i)copyright|licen[cs]e", line))
            name = " ".join(
                words(page.name.removeprefix("examples/").removesuffix(".rs").removesuffix("main"))
            )
            row = row._replace(
                summary=summary(said), docs=said[:_SEARCHED], prior=_STANDING["example"], aliases=name
            )
            names = " ".join(dict.fromkeys(re.findall(r"\w{3,}", text[: 4 * _DESCRIBED])))
            yield CatalogEntry(row, name, f"{crate.package} example", "", names)

    def _sections(self, text: str, home: CatalogRow, is_file: bool) -> Iterator[CatalogEntry]:
        for section in sections(text) if is_file or "#" in text else ():
            body = text[section.body : section.next]
            is_items_own = not is_file and (not section.slug or re.match(_USUAL, section.title))
            key = home.crate, f"{section.title} {' '.join(body[:300].split())[:120]}"
            is_new = key not in self._seen
            self._seen.add(key)
            if (
                is_new
                and not is_items_own
                and len(body) > _SHORTEST
                and not re.search(_BOILERPLATE, section.title)
            ):
                yield _of_section(section, body, home, is_file)

    def _keys(self, macros: list[tuple[Found, CatalogRow]]) -> Iterator[CatalogEntry]:
        if not macros:
            return
        reader = MacroCrate(macros[0][0], self._inputs)
        done: set[tuple[str, str]] = set()  # a key that several macros take is listed under the likeliest
        for found, row in sorted(macros, key=lambda pair: -pair[1].prior):
            item = found.item
            for attribute in reader.attributes(item):
                shown = row.path if (attribute, "attribute") == (item.name, item.kind) else attribute
                for key in reader.keys(item, attribute, with_users=False, known=done):
                    done.add((attribute, key.key))
                    yield _of_key(key, shown, row, reader.remarks(key))


def _of_section(section: Section, body: str, home: CatalogRow, is_file: bool) -> CatalogEntry:
    parts = body[: 3 * _DESCRIBED].split("```")
    prose = re.sub(r"(?m)^\[[^\]]+\]: .*|https?://[^\s)]*", "", "\n\n".join(parts[::2]))
    line = summary(prose.strip())
    place = f"#{section.slug}" if section.slug else ""
    page = home.path.removesuffix("/mod.rs").rpartition("/" if is_file else "::")[2].partition(".")[0]
    title = section.title or page
    row = home._replace(
        name="",
        id=home.id + place,
        path=home.path + place,
        kind="section",
        signature="",
        summary=clipped(f"{title}: {line}" if line else title, SUMMARY_WIDTH),
        docs=without_links(prose[: 2 * _SEARCHED])[:_SEARCHED],
        aliases=title,
        remark="",
        prior=_STANDING["section"] - (0.3 if home.remark and "deprecated" in home.remark else 0),
    )
    context = " ".join(words(f"{home.crate} {page} {section.above}"))
    more = f"{prose[:_DESCRIBED]} {' '.join(parts[1::2])[:_SEARCHED]}"
    return CatalogEntry(row, title, context, "", more)


def _of_key(key: AttributeKey, attribute: str, macro: CatalogRow, remarks: str) -> CatalogEntry:
    name = re.findall(r"\w+", key.name)[-1]
    line = clipped(key.docs or key.example, SUMMARY_WIDTH)
    row = macro._replace(
        name=name.lower(),
        id=f"{macro.id}#{key.name}",
        path=f"#[{attribute}({key.key})]" if key.key else f"#[{attribute}]",
        kind="attribute_key",
        signature="",
        summary=line,
        docs=f"{key.docs[len(line) - 1 :] if key.docs else ''} {remarks}"[: 2 * _SEARCHED],
        aliases="",
        prior=min(macro.prior, _STANDING["attribute_key"]) - (0.3 if "(" in key.key else 0),
    )
    context = " ".join(words(f"{macro.path} {key.name.removesuffix(f'{name})')} attribute {macro.kind}"))
    return CatalogEntry(row, f"{name} {name.replace('_', '')}", context, "", f"{key.example} {remarks}")
