"""Fills a catalog: each item under the path that the workspace would write, with how likely it is wanted."""

import gc
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.index import (
    HIDDEN,
    NONE,
    PRIVATE,
    SOMETIMES_DEPRECATED,
    UNNAMEABLE,
    ApiItem,
    Index,
    Ref,
    joined,
    last_segment,
)
from resolver.api.library import ApiCrate, Library
from resolver.api.read.availability import NOT_BUILT, UNDECIDED, build_remark
from resolver.api.read.path_walk import Found, Hop, Walk, is_of_primitive, item_id
from resolver.api.read.user_paths import Routes, family
from resolver.api.search.catalog import Catalog, CatalogEntry, CatalogRow, CrateFacts
from resolver.api.search.parallel_indexing import NotReady
from resolver.api.search.prose_entries import ProseEntries
from resolver.api.words import SUMMARY_WIDTH, one_line, summary, words
from resolver.cargo import CargoCrate
from resolver.cargo.settings import Queries

_STANDING = {"member": 1.1, "direct": 1.0, "std": 0.85}
_RELATIVE, _REEXPORTED, _INDIRECT = 1.0, 0.7, 0.0
_KIND_WEIGHTS = {
    **dict.fromkeys(("crate", "struct", "enum", "trait", "function", "macro", "derive", "attribute"), 0.2),
    "type_alias": 0.1,
    "primitive": 0.2,
    "module": 0.05,
    "reexport": 0.05,
    "method": 0.0,
    "union": 0.1,
    "const": -0.1,
    "static": -0.1,
    "assoc_const": -0.1,
    "variant": -0.15,
    "field": -0.25,
    "assoc_type": -0.3,
}
_SEARCHED_DOCS = 300  # characters
_DESCRIBED_DOCS = 1500  # for a description, and only of what is likely
_LIKELY = 0.4
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_MARKS_OF_AN_ADAPTER = ("created by", "returned by", "returned from", "for the [`", "produced by")


class CatalogFiller:
    """`in_scope` are the crates whose own items count. Of others, only what `routes` leads to does."""

    def __init__(self, library: Library, in_scope: list[ApiCrate], is_one_crate: bool) -> None:
        self._library = library
        self._in_scope = {crate.crate for crate in in_scope}
        self._is_one_crate = is_one_crate
        self._inputs = Inputs()
        self._facts = CrateFacts(self._inputs.seen, 0, [], {}, [], {}, [], len(in_scope), [])
        self._mentions: set[tuple[str, str, int]] = set()
        self._problems: dict[ApiCrate, list[str | None] | None] = {}

    def count_also(self, reexported: list[ApiCrate]) -> None:
        self._facts = self._facts._replace(crates_in_scope=self._facts.crates_in_scope + len(reexported))

    def is_readable(self, crate: ApiCrate) -> bool:
        """Raises `NotReady`."""
        if crate not in self._problems:
            self._problems[crate] = _why_unreadable(crate, self._inputs, self._is_one_crate)
        return self._problems[crate] is None

    def make(self, crates: Iterable[ApiCrate], routes: Routes, path: str, key: str) -> Catalog:
        usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # rows have no cycles, and looking for some is slow
        try:
            return Catalog.create(path, key, self._batches(crates, routes), self._mentions, self._facts)
        finally:
            gc.set_threshold(*usual)

    def make_of(self, crate: ApiCrate, numbers: set[int]) -> Catalog:
        """Of only these items, in memory."""
        ways = [way if number in numbers else None for number, way in enumerate(_ways(crate, {}, True, True))]
        return Catalog.create("", "", [list(_entries(crate, ways))], set(), self._facts)

    def _batches(self, crates: Iterable[ApiCrate], routes: Routes) -> Iterator[list[CatalogEntry]]:
        library, facts = self._library, self._facts
        queries: Queries = {}
        prose = ProseEntries(self._inputs)
        for crate in crates:
            if library.hooks.cancelled():
                raise CbhError("cancelled")
            facts.covered.append(crate.address)
            if not self.is_readable(crate):
                facts.unread.extend((crate.package, why) for why in self._problems[crate] or [])
                continue
            library.hooks.progress(f"cataloguing {crate.package} {crate.version}")
            self._inputs.include(crate.record.seen)
            queries.update(crate.record.needs.queries)
            if isinstance(crate.crate, CargoCrate):
                self._mentions.update(
                    (side, name, len(facts.crates)) for side, name in _mentions(crate.index)
                )
                facts.crates.append(tuple(crate.crate.id))
                facts.about[crate.package] = _description(crate)
            is_in_scope = crate.crate in self._in_scope
            ways = _ways(crate, routes, is_in_scope, self._is_one_crate)
            entries = [*_entries(crate, ways), *_other_names(crate, ways, routes)]
            yield entries
            yield prose.entries(crate, entries, routes, is_named=self._is_one_crate and is_in_scope)
            crate.unload_index()
        workspace, packages = library.workspace, set(facts.crates)
        queries.update(pair for pair in workspace.crate_queries.items() if pair[0][0] in packages)
        facts.queries.update(workspace.answers(queries))


def _why_unreadable(crate: ApiCrate, inputs: Inputs, must_be: bool) -> list[str | None] | None:
    """None if it can be read, or else the reasons for `CrateFacts.unread`. A lack of a library needs none."""
    source = crate.crate
    try:
        if (
            isinstance(source, CargoCrate)
            and crate.role != "member"
            and not source.manifest.lib
            and not must_be
        ):
            return []
        crate.index  # noqa: B018  # indexes it
    except NotReady:
        raise
    except Exception as error:  # even a fault of ours costs only this crate, and is reported
        if (must_be and crate.role != "member") or crate.library.hooks.cancelled():
            raise
        if crate.role == "member":
            inputs.mark_volatile()
        with suppress(CbhError):  # when it is not on disk, its arrival changes the graph
            inputs.text(source.root)
        if isinstance(source, CargoCrate) and not source.build.facts(source.id).directory:
            return [None]
        return [str(error) if isinstance(error, CbhError) else f"internal error, {error!r}"]
    return None


def _mentions(index: Index) -> Iterator[tuple[str, str]]:
    """Other crates' names in its impls."""
    for side, table in (("trait", index.impls_by_trait), ("type", index.impls_by_type)):
        yield from ((side, name) for name in table if isinstance(name, str))


@lru_cache(maxsize=4096)
def _spelled_out(text: str) -> str:
    """The full-text tokenizer splits at `_` but not at capitals; a name is kept whole as well."""
    parts = words(text)
    return text if len(parts) < 2 else f"{' '.join(parts)} {text.replace('_', '')}"


_owner_summary = lru_cache(maxsize=8)(summary)


class _Way(NamedTuple):
    path: str
    hops: tuple[Hop, ...]
    standing: float
    docs_on_use: str = ""  # of the re-exports that make `path`


def _ways(crate: ApiCrate, routes: Routes, with_own: bool, is_named: bool) -> list[_Way | None]:
    """How the workspace reaches each item of a crate; None for those that the catalog leaves out."""
    own = 1.0 if is_named else _STANDING.get(crate.role, _INDIRECT)
    is_below_std = crate.is_std and crate.name != "std" and not is_named
    on_use = _docs_on_uses(crate.index)
    ways: list[_Way | None] = []
    for number, item in enumerate(map(ApiItem._make, crate.index.items)):
        route = routes.get((crate, number)) if item.kind != "crate" else None
        if item.owner != NONE:
            outer = ways[item.owner]
            ways.append(outer and _Way(joined(outer.path, item.name), outer.hops, outer.standing))
        elif route:
            path, found = route
            is_relative = family(found.first_crate) == family(crate)
            standing = own if crate.is_std else _RELATIVE if is_relative else _REEXPORTED
            ways.append(_Way(path, found.hops, standing, found.docs_on_use))
        elif not with_own:
            ways.append(None)
        elif crate.is_std and (item.kind == "primitive" or is_of_primitive(crate, item)):
            ways.append(_Way(item.path, (), own))
        else:
            standing = _INDIRECT if is_below_std else own
            ways.append(
                _Way(joined(crate.name, item.path), (), standing, on_use.get((number, item.path), ""))
            )
    return ways


def _docs_on_uses(index: Index) -> dict[tuple[Ref, str], str]:
    """By the item, and the path that the re-export gives it."""
    return {
        (ref, joined(index.item(module).path, name)): docs
        for module, scope in index.scopes.items()
        for name, exports in scope.items()
        for ref, _, _, docs in exports
        if docs
    }


def _entries(crate: ApiCrate, ways: list[_Way | None]) -> Iterator[CatalogEntry]:
    """Of several items with one ID, under different cfgs or in different impls, the likeliest."""
    index = crate.index
    is_in_reach = any(way and way.standing > _INDIRECT for way in ways)
    fame = _fame(crate) if is_in_reach else {}
    said = _sentences(crate) if is_in_reach else {}
    items = list(map(ApiItem._make, index.items))
    functions = {item.name.replace("_", "") for item in items if item.kind in ("function", "method")}
    remarks: dict[tuple[tuple[Hop, ...], int], str] = {}
    entries: dict[str, CatalogEntry] = {}
    for number, (item, way) in enumerate(zip(items, ways, strict=True)):
        if way is None or item.name[0].isdigit():
            continue
        path, hops, standing, docs_on_use = way
        if docs_on_use:
            item = item._replace(docs=Found(crate, number, docs_on_use=docs_on_use).docs)
        hops = hops or ((crate, item.path_gate),)
        if (hops, item.gate) not in remarks:
            remarks[hops, item.gate] = build_remark((*hops, (crate, item.gate)))
        if path.startswith("std::arch::"):  # thousands of intrinsics, whose docs have every common word
            standing = _INDIRECT
        if standing > _INDIRECT:
            owner = items[item.owner].name if item.owner != NONE else item.name
            standing += (fame.get(item.name, 0) + fame.get(owner, 0)) / 2
            standing += _substance(index, number, item, functions) if item.kind == "struct" else 0
        entry = _entry(crate, item, path, standing, remarks[hops, item.gate], said.get(item.name, ""))
        if entry.row.id not in entries or entries[entry.row.id].row.prior < entry.row.prior:
            entries[entry.row.id] = entry
    yield from entries.values()


def _other_names(crate: ApiCrate, ways: list[_Way | None], routes: Routes) -> Iterator[CatalogEntry]:
    """The re-exports that have a name or docs of their own. An item's own row has only its best path's."""
    index, walk = crate.index, Walk()
    entries: dict[str, CatalogEntry] = {}
    for scopes, flags in ((index.scopes, 0), (index.internal_scopes, PRIVATE)):
        for number, scope in scopes.items():
            way = ways[number]
            if way is None or way.standing <= _INDIRECT:
                continue
            module = Found(crate, number)
            for name, export in ((name, export) for name, exports in scope.items() for export in exports):
                ref, _, is_hidden, docs = export
                own_name = index.item(ref).name if isinstance(ref, int) else last_segment(ref)
                if is_hidden or (name == own_name and not docs):
                    continue
                path, inner_path = joined(way.path, name), joined(module.item.path, name)
                if isinstance(ref, int) and index.item(ref).path == inner_path:
                    continue
                for found in walk.export(module._replace(hops=way.hops or module.gates), export):
                    if routes.get((found.crate, found.number), [""])[0] == path:
                        continue
                    item = found.item._replace(name=name, path=inner_path, docs=found.docs)
                    item = item._replace(flags=item.flags | flags | module.item.flags & HIDDEN)
                    entry = _entry(crate, item, path, way.standing - 0.1, build_remark(found.gates), "")
                    entries.setdefault(entry.row.id, entry)
    yield from entries.values()


def _entry(crate: ApiCrate, item: ApiItem, path: str, standing: float, off: str, said: str) -> CatalogEntry:
    docs, flags = item.docs, item.flags
    prior = standing + _KIND_WEIGHTS[item.kind] - 0.07 * path.count("::") + 0.04 * math.log1p(len(docs) / 50)
    remarks = [off] if off else []
    prior -= 0.8 if off == NOT_BUILT or " _" in off else 0.3 if off and off != UNDECIDED else 0
    if flags & (HIDDEN | UNNAMEABLE | PRIVATE) or item.unstable or item.deprecated is not None:
        is_own = crate.role == "member"
        deprecated = "deprecated under a cfg" if flags & SOMETIMES_DEPRECATED else "deprecated"
        for applies, remark, cost in (
            (flags & HIDDEN, "hidden", 1.5),
            (flags & UNNAMEABLE, "no public path", 0.1 if is_own else 1.2),
            (flags & PRIVATE, "private", 0.1),
            (item.unstable, "nightly only", 0.8),
            (item.deprecated is not None, deprecated, 0.7),
        ):
            if applies:
                remarks.append(remark)
                prior -= cost
    line = summary(docs) if docs else ""
    more = docs[len(line) : len(line) + _SEARCHED_DOCS].partition("```")[0] if standing > _INDIRECT else ""
    if item.kind == "crate":
        line, more = clipped(_description(crate), SUMMARY_WIDTH) or line, f"{line} {more}"
    context, _, name = path.rpartition("::")
    signature = "" if item.kind in ("crate", "module", "macro") else clipped(one_line(item.signature), 300)
    is_public = crate.role == "member" or not flags & (HIDDEN | UNNAMEABLE)
    identity = name.lower(), item_id(crate, item), path, item.kind, crate.package, crate.version
    row = CatalogRow(
        *identity, signature, line, more, item.aliases, ", ".join(remarks), is_public, max(prior, -1.5)
    )
    further = ""
    if prior > _LIKELY:
        owner = _owner_summary(crate.index.item(item.owner).docs) if item.owner != NONE else ""
        further = f"{docs[len(line) : _DESCRIBED_DOCS]} {owner}"
    return CatalogEntry(row, f"{_spelled_out(name)} {item.aliases}", _spelled_out(context), said, further)


def _description(crate: ApiCrate) -> str:
    source = crate.crate
    return (
        " ".join(source.manifest.about.get("description", "").split())
        if isinstance(source, CargoCrate)
        else ""
    )


def _substance(index: Index, number: int, item: ApiItem, functions: set[str]) -> float:
    """A type with many methods is a crate's subject. For an adapter, the function that makes it is wanted."""
    methods = sum(len(index.impl(impl).members) for impl in index.impls_by_type.get(number, ()))
    is_adapter = any(phrase in item.docs[:250] for phrase in _MARKS_OF_AN_ADAPTER) or (
        methods < 3 and item.name.lower() in functions and len(item.docs) < 400
    )
    return -0.4 if is_adapter else min(0.05 * math.log2(1 + methods), 0.2) - 0.12


def _fame(crate: ApiCrate) -> dict[str, float]:
    """For each name, by how often the crate's front page and its modules' pages use it."""
    index = crate.index
    pages = [index.item(number).docs for number in index.scopes]
    counts = Counter(re.findall(r"(?<=[`:.])\w++|\b\w++(?=[(!]|::)", "\n".join([*pages[:1], *pages])))
    return {name: min(0.08 * math.log2(1 + count), 0.25) for name, count in counts.items()}


def _sentences(crate: ApiCrate) -> dict[str, str]:
    """What the modules' pages say where they link to a name, if few items have it: often what it is for."""
    index = crate.index
    bearers = Counter(item.name for item in map(ApiItem._make, index.items))
    said: dict[str, dict[str, None]] = {}
    for page in (index.item(number).docs for number in index.scopes):
        prose = re.sub(r"\n\[[^\]]*\]: .*", "", " ".join(page.split("```")[::2]))
        for sentence in re.split(r"\.\s|\n\n|\n ?[*-] ", prose):
            for name in re.findall(r"[`:](\w+)(?:\(\)|!)?`", sentence):
                said.setdefault(name, {})[sentence[:200]] = None
    return {name: " ".join(list(found)[:3]) for name, found in said.items() if bearers[name] < 3}
