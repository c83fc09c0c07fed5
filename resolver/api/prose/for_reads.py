"""What a read adds from prose: a crate's facts and pages, a macro's keys, and one section."""

import re
from contextlib import suppress
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.wording import listing
from resolver.api.index import joined
from resolver.api.library import ApiCrate
from resolver.api.prose.crate_facts import about, tombstone
from resolver.api.prose.pages import file_of, module_pages, page_text, shipped_pages
from resolver.api.prose.records import AttributeKey, Page, PageKind
from resolver.api.prose.sections import sections, titled
from resolver.api.read.answer_types import ItemAnswer, NoAnswer, View
from resolver.api.read.item_paths import PathMatch
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import named_for_user
from resolver.cargo import CargoCrate

_MOST_OTHERS = 8


class _NoSection(CbhError):
    """The message lists those that there are."""


class _Excerpt(NamedTuple):
    text: str
    file: str  # empty for an item's own docs
    line: int
    notes: list[str]


class _Text(NamedTuple):
    name: str  # as a read takes it
    text: str
    file: str = ""


def with_prose(answer: ItemAnswer, match: PathMatch, view: View, section: str) -> ItemAnswer | NoAnswer:
    found = match.members[0].found
    crate = found.crate if found.item.kind == "crate" else match.entry
    if (
        (section, view) in (("features", "overview"), ("features", "docs"))
        and found.item.kind == "crate"
        and (facts := about(crate)[0])
        and facts.features
    ):
        lines = [
            f"{one.name} = [{', '.join(one.turns_on)}]{' (on)' if one.is_on else ''}"
            for one in facts.features
        ]
        with suppress(_NoSection):
            lines += ["", _excerpt(found, crate, "feature", only_readme=False).text]
        return answer._replace(docs="\n".join(lines), section=section)
    if view != "readme" and (section or view == "overview"):
        # A trait and its derive share a path, and whoever names a key means the derive.
        macro = next(
            (one.found for one in match.members if one.found.item.kind in ("derive", "attribute")), found
        )
        keys = _keys_of(macro) if section or macro is found else ()
        if not section:
            notes = _unknown_keys(macro, keys) if macro is found else []
            answer = answer._replace(keys=keys, notes=(*answer.notes, *notes))
        elif named := _keys_named(keys, section):
            return answer._replace(docs="", keys=named, section=section)
    if section or view == "readme":
        try:
            part = _excerpt(found, crate, section, only_readme=view == "readme")
        except _NoSection as miss:
            known = (
                f"; the keys are {listing([key.name for key in keys], 80)}"
                if view != "readme" and keys
                else ""
            )
            return NoAnswer(answer.path, f"{answer.path}: {miss}{known}")
        answer = answer._replace(
            docs=part.text, section=section or "README", notes=(*answer.notes, *part.notes)
        )
        if answer.kind in ("crate", "module"):  # no feature has to be on for a guide to be read
            answer = answer._replace(features=(), features_off=(), cfg="", enabled=True, cargo_add="")
        return answer._replace(file=part.file, line=part.line) if part.file else answer
    if found.item.kind != "crate":
        return answer
    notes = list(filter(None, [tombstone(crate)]))
    if view == "overview":
        facts, warnings = about(crate)
        answer = answer._replace(about=facts, pages=(*shipped_pages(crate, Inputs()), *module_pages(crate)))
        notes += warnings
    return answer._replace(notes=(*notes, *answer.notes))


def _keys_of(found: Found) -> tuple[AttributeKey, ...]:
    crate, item = found.crate, found.item
    if item.kind not in ("derive", "attribute") or not isinstance(crate.crate, CargoCrate) or crate.layer:
        return ()
    from resolver.api.prose.attribute_keys import MacroCrate

    macros = MacroCrate(
        found if len({hop[0] for hop in found.hops} - {crate}) else named_for_user(found)[1], Inputs()
    )
    return tuple(key for name in macros.attributes(item) for key in macros.keys(item, name, with_users=True))


def _unknown_keys(macro: Found, keys: tuple[AttributeKey, ...]) -> list[str]:
    """A note, if a derive declares attributes and none of their keys could be inferred."""
    declared = re.findall(r"#\[\w+\]", macro.item.signature) if macro.item.kind == "derive" else []
    if keys or not declared:
        return []
    return [f"the keys of {listing(declared)}, if any, cannot be told from the macro's source and docs"]


def _keys_named(keys: tuple[AttributeKey, ...], wanted: str) -> tuple[AttributeKey, ...]:
    """`flatten`, `serde(flatten)` or `#[serde(flatten)]`; an attribute's name means all its keys."""
    wanted = re.sub(r"^#\[(?:\w+::)*|\]$", "", wanted.strip())
    return tuple(
        key for key in keys if wanted in (key.name, key.attribute, key.key, *re.findall(r"\w+", key.key))
    )


def _of_file(crate: ApiCrate, page: Page) -> _Text:
    file = file_of(crate, page)
    text = page_text(crate, page, Inputs())
    if page.kind is PageKind.EXAMPLE:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        text = f"{fence}rs\n{text.rstrip()}\n{fence}"
    return _Text(f"{crate.package}/{page.name}", text, file)


def _excerpt(found: Found, crate: ApiCrate, wanted: str, only_readme: bool) -> _Excerpt:
    """`wanted` is a heading or some of its words. For a crate it may be a page, or `PAGE#HEADING`."""
    is_of_crate = only_readme or found.item.kind == "crate"
    pages = shipped_pages(crate, Inputs()) if is_of_crate else []
    name, _, heading = wanted.partition("#")
    chosen = [page for page in pages if page.name == name] or [
        page for page in pages if "." in name and f"/{page.name}".lower().endswith(f"/{name}".lower())
    ]
    if chosen:
        texts, wanted = [_of_file(crate, chosen[0])], heading
    elif only_readme:
        if not pages or pages[0].kind is not PageKind.README:
            raise _NoSection(f"{crate.package} {crate.version} ships no README; its overview has its docs")
        texts = [_of_file(crate, pages[0])]
    else:
        texts = [_Text("", found.docs)]
        modules = map(crate.index.item, list(crate.index.scopes)) if is_of_crate else ()
        texts += [_Text(joined(crate.name, module.path), module.docs) for module in modules if module.path]
        texts += [_of_file(crate, page) for page in pages if page.kind is not PageKind.EXAMPLE]
    if not wanted:
        return _Excerpt(
            texts[0].text, texts[0].file, 1, [] if texts[0].text else ["it is empty, or is not read"]
        )
    return _section(texts, wanted, pages)


def _section(texts: list[_Text], wanted: str, pages: list[Page]) -> _Excerpt:
    homes = [(section, text) for text in texts for section in sections(text.text)]
    matching = titled([section for section, _ in homes], wanted)
    if not matching:
        titles = [section.title for section, text in homes if section.title and text is texts[0]]
        known = f"; the headings are {listing(titles, 40)}" if titles else "; the docs have no headings"
        others = f"; the pages are {listing([page.name for page in pages], 20)}" if len(texts) > 1 else ""
        raise _NoSection(f"no heading has `{wanted}`{known}{others if pages else ''}")
    home_of = {id(section): text for section, text in homes}
    first, text = matching[0], home_of[id(matching[0])]
    notes = [f"from {text.name}#{first.slug}"] if text.name else []
    if rest := [f"{home_of[id(one)].name}#{one.slug}" for one in matching[1:]]:
        notes.append(f"other sections that fit: {listing(rest, _MOST_OTHERS)}")
    line = text.text.count("\n", 0, first.start) + 1
    return _Excerpt(text.text[first.start : first.end].rstrip(), text.file, line, notes)
