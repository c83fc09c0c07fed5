"""A search: what kind of question it is, where it looks, and its summaries."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from expander.incremental.inputs import Inputs
from expander.prelude import PRIMITIVES
from grammar.errors import CbhError, InputError
from grammar.wording import clipped, listing
from resolver import store
from resolver.api.index import ITEM_KINDS, MACRO_KINDS, ROOT, TYPE_KINDS, ApiItem, last_segment
from resolver.api.library import NO_STD_SOURCE, ApiCrate, Library
from resolver.api.read.other_platforms import emptiness, on_other_platforms
from resolver.api.read.path_walk import Found
from resolver.api.search import coverage
from resolver.api.search.by_name import by_signature, exact, symbols
from resolver.api.search.catalog import Catalog, CatalogRow
from resolver.api.search.hits import Hit, Hits
from resolver.api.search.scoring import PROSE_KINDS, context_and_name
from resolver.api.std_items import PRELUDE, SYSROOT
from resolver.api.words import SUMMARY_WIDTH

MOST_HITS = 20
_LONGEST_QUERY = 500
_MOST_CHANGES = 3
_MOST_NAMESAKES = 2000
KINDS: dict[str, tuple[str, ...]] = {
    **{
        kind: (kind,) for kind in ("crate", "module", "struct", "enum", "trait", "method", "field", "variant")
    },
    "type": (*sorted(TYPE_KINDS), "assoc_type"),
    "function": ("function", "method"),
    "const": ("const", "static", "assoc_const"),
    "macro": tuple(sorted(MACRO_KINDS)),
    "guide": PROSE_KINDS,
    "attribute": ("attribute", "attribute_key"),
    "symbol": tuple(sorted(ITEM_KINDS)),
}
_NAME = r"`?([\w:]+)(?:<.*?>)?`?"
_ASKS_FOR_IMPLS = (
    rf"(?:who|what|which)(?: \w+)? implements? (?:the )?{_NAME}(?: trait)?()",
    rf"(?:types? )?(?:implement[oe]rs|implementations|impls|implementing|that implement)(?: of)? {_NAME}()",
    rf"{_NAME} implement[oe]rs()",
    rf"(?:what|which)(?: traits)? does (){_NAME} implement",
    rf"(?:traits|impls)(?: implemented)? (?:of|by|for|on) (){_NAME}",
    rf"impl(?:<.*?>)? (?:{_NAME}|\*) for(?: (?:{_NAME}|\*))?",
)
_USED = r"`?([\w:]+!?)(?:\(\))?`?"
_ASKS_FOR_USES = (
    rf"(?:(?:who|what) (?:calls|uses)|(?:callers|uses|usages) of|references to) {_USED}\??"
    rf"|where is {_USED} (?:used|called)\??"
)


def _hit(row: CatalogRow, with_signature: bool = False) -> Hit:
    line = clipped(row.signature, SUMMARY_WIDTH) if with_signature or not row.summary else row.summary
    signature = clipped(row.signature, SUMMARY_WIDTH) if row.kind in KINDS["function"] else ""
    return Hit(row.id, row.path, row.kind, row.crate, row.version, line, row.remark, signature)


def _impl_question(query: str) -> tuple[str, str] | None:
    """The trait and the type that it asks about; one may be empty."""
    text = " ".join(query.split()).rstrip("?")
    for pattern in _ASKS_FOR_IMPLS if "impl" in text.lower() or "traits" in text.lower() else ():
        if found := re.fullmatch(pattern, text, re.IGNORECASE):
            trait, subject = (name if name and name != "_" else "" for name in found.groups())
            return (trait, subject) if trait or subject else None
    if found := re.fullmatch(rf"does {_NAME} implement {_NAME}", text, re.IGNORECASE):
        return found[2], found[1]
    return None


def _is_code(query: str) -> bool:
    return not re.fullmatch(r"[\w:]+<[\w, ]*>[\w:]*", query) and bool(
        re.search(r"->|=>|[(\[{<][^)]|[&=;]|\.await|\bfn\b|^\.\w", query.strip().removesuffix("()"))
    )


def _code(library: Library, named: list[ApiCrate], query: str, limit: int) -> list[Hit]:
    from resolver.api.search.by_pattern import lines_with

    hits = []
    wanted = [package.id for package in library.packages.values() if package.role != "inactive"]
    crates = named[:1] or list(map(library.of_package, wanted))
    for line in islice(lines_with(crates, query), limit):
        place, crate = f"{line.file}:{line.number}", line.crate
        hits.append(
            Hit(place, place, "code", crate.package, crate.version, clipped(line.text, SUMMARY_WIDTH))
        )
    return hits


def _cached_crates(library: Library, query: str, known: set[str], only_exact: bool) -> list[Hit]:
    """Crates on disk that the workspace does not build, found by name and not indexed."""
    wanted = query.strip().replace("_", "-").lower()
    if not re.fullmatch(r"[\w-]+", wanted):
        return []
    names = {package.name for package in (*library.packages, *library.workspace.packages.cached())} - known
    folded = {name: name.replace("_", "-").lower() for name in names}
    near = [name for name in names if folded[name] == wanted or (not only_exact and wanted in folded[name])]
    hits = []
    for name in sorted(near, key=lambda name: (len(name), name))[:MOST_HITS]:
        package = library.workspace.packages.choose(name, download=False)
        found = library.workspace.sources.find(package, "", library.workspace.watched)
        about = (
            clipped(" ".join(found[1].about.get("description", "").split()), SUMMARY_WIDTH) if found else ""
        )
        remark = "locked, but not built here" if package in library.packages else "cached, not a dependency"
        path = name.replace("-", "_")
        hits.append(
            Hit(f"{name}@{package.version}#crate", path, "crate", name, package.version, about, remark)
        )
    return hits


def _is_absent_name(scope: list[Catalog], name: str) -> bool:
    """A plain word is no name: it may describe something."""
    if not re.fullmatch(r"\w+", name) or (name.islower() and "_" not in name):
        return False
    return all(context_and_name(row)[1] != name for row in exact(scope, [name], (), _MOST_NAMESAKES))


def _what_became_of(name: str, crates: list[ApiCrate]) -> list[str]:
    from resolver.api.history.changelog import history

    changes = []
    for crate in crates:
        with suppress(CbhError):  # its source may not be on disk
            changes += [f"{change.package}'s changelog, {change}" for change in history(crate, name)]
    return [f"Nothing searched is named `{name}`.", *list(dict.fromkeys(changes))[:_MOST_CHANGES]]


def _other_platforms(name: str, crates: list[ApiCrate]) -> list[str]:
    """With no name, only the crates that are empty here."""
    notes = []
    # A crate that the search had no time for must not be indexed for the sake of a note.
    late = coverage.not_covered(crates[0].library) if crates else []
    for crate in [crate for crate in crates if crate.package not in late]:
        with suppress(CbhError):  # its source may not be on disk
            notes.append(on_other_platforms(Found(crate, ROOT), name) if name else emptiness(crate))
    return [f"{note}." for note in notes if note][:_MOST_CHANGES]


def _what_may_make(library: Library, name: str, named: list[ApiCrate], near: list[Hit]) -> list[str]:
    from resolver.api.read.proc_macro_notes import may_make_anywhere

    homes = {hit.crate for hit in near}
    crates = named or [*library.members, *(crate for crate in library.direct if crate.package in homes)]
    sentence = may_make_anywhere([crate for crate in crates if crate.is_indexed], name)
    return [f"{sentence}."] if sentence else []


def _only_as_built(crates: list[ApiCrate]) -> list[str]:
    giants = [crate.package for crate in crates if crate.is_giant]
    if not giants:
        return []
    return [
        f"In {listing(giants, _MOST_CHANGES)}, what is behind a feature that is off is found only by name."
    ]


def _unread(library: Library, scope: list[Catalog]) -> list[str]:
    problems = [problem for catalog in scope for problem in catalog.facts.unread]
    absent = [package for package, why in problems if why is None]
    others = [f"{package}: {why}" for package, why in problems if why is not None]
    notes = []
    if absent:
        direct = {crate.package for crate in library.direct}
        names = listing(sorted(dict.fromkeys(absent), key=lambda name: name not in direct), _MOST_CHANGES)
        notes.append(f"Not searched, and not downloaded yet: {names}. Run `cargo fetch`, or name the crate.")
    if others:
        more = f" (and {len(others) - 1} more crates)" if len(others) > 1 else ""
        notes.append(f"Not searched: {others[0]}{more}")
    return notes


def _from_giants(library: Library, scope: list[Catalog], query: str, named: list[ApiCrate]) -> list[Catalog]:
    """A catalog has only the built part of a giant crate, if that. A name that it lacks leads to the rest."""
    path = query.strip().strip("`").removesuffix("()").removesuffix("!").split("::")
    if not all(map(str.isidentifier, path)):
        return []
    if any(last_segment(row.path) == path[-1] for row in exact(scope, path, (), MOST_HITS)):
        return []
    giants = [crate for crate in named or library.direct if crate.is_giant]
    return [catalog for crate in giants for catalog in coverage.of_names(crate, path[-1:])]


def _must_mention_std(library: Library, query: str, hits: list[Hit]) -> bool:
    """Once for a workspace, and after that only where its absence may be why the answer is not there."""
    key = store.Key("graphs", ("told of std", library.workspace.root))
    is_first = not library.has_mentioned_std and store.load(key, Inputs()) is None
    library.has_mentioned_std = True
    if is_first:
        store.save(key, {}, True, read_only=not library.may_write)
    first = query.strip().partition("::")[0]
    return is_first or not hits or first in SYSROOT or first in PRELUDE or first in PRIMITIVES


def _callers(library: Library, named: list[ApiCrate], query: str, name: str, limit: int) -> Hits:
    from resolver.api.search.by_use import callers

    def scope() -> list[Catalog]:
        return coverage.of_crate(named[0]) if named else coverage.of_workspace(library)

    found, notes = callers(library, scope, name)
    hits = []
    for item, uses in found[:limit]:
        first = uses[0]
        place = f"{first.file}:{', '.join(str(use.line) for use in uses)}"
        remark = "; ".join(filter(None, [f"uses {item} at {place}", first.doubt]))
        hits.append(
            Hit(
                first.within,
                first.within,
                "use",
                first.package,
                first.version,
                clipped(first.text, SUMMARY_WIDTH),
                remark,
            )
        )
    if len(found) > limit:
        notes.append("Reading the item with the view `uses` lists them all.")
    return Hits(query, tuple(hits), len(found) > limit, tuple(notes))


def _rows_of(crate: ApiCrate, hits: list[Hit]) -> Iterator[ApiItem]:
    for hit in hits:
        yield from map(crate.index.item, crate.index.items_named(last_segment(hit.path)))


def search(library: Library, query: str, kind: str | None, crate: str | None, limit: int = MOST_HITS) -> Hits:
    if library.runner is not None:
        from resolver.api.proc_macro_runs import in_reach, run_in

        run_in(library, in_reach(library, library.all_named(crate) if crate else []))
    found = _search(library, query, kind, crate, limit)
    gaps = [f"{gap}." for gap in coverage.gaps_in_coverage(library)]
    for home in (*library.members, *library.direct) if found.hits else ():
        own = [hit for hit in found.hits if hit.crate == home.package]
        if own and not home.crate.is_immutable and home.is_indexed:
            home.note_reuse(None if any(hit.kind == "impl" for hit in own) else _rows_of(home, own))
    if library.lacking or library.reused:
        from resolver.api.read.proc_macro_notes import advice

        found = found._replace(notes=(*found.notes, *(f"{line}." for line in advice(library))))
    return found._replace(notes=(*gaps, *found.notes), not_covered=tuple(coverage.not_covered(library)))


def _search(library: Library, query: str, kind: str | None, crate: str | None, limit: int) -> Hits:
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise InputError(f"a query is a name, a path or a few words, of 1 to {_LONGEST_QUERY} characters")
    if limit < 1:
        raise InputError(f"the limit is from 1 to {MOST_HITS}, not {limit}")
    query = query.encode(errors="replace").decode().replace("\0", " ")
    limit = min(limit, MOST_HITS)
    if attribute := re.fullmatch(r"\s*#\[([\w:]+)(?:\((\w*).*)?\]\s*", query) if kind is None else None:
        keys = search(library, " ".join(filter(None, attribute.groups())), "attribute", crate, limit)
        if keys.hits:
            return keys._replace(query=query)
    named = library.all_named(crate) if crate else []
    if kind == "code":
        lines = _code(library, named, query, limit + 1)
        return Hits(query, tuple(lines[:limit]), len(lines) > limit, ())
    if (
        asked := re.fullmatch(_ASKS_FOR_USES, " ".join(query.split()), re.IGNORECASE)
        if kind is None
        else None
    ):
        return _callers(library, named, query, next(filter(None, asked.groups())), limit)
    scope = coverage.of_crate(named[0]) if named else coverage.of_workspace(library)
    scope += _from_giants(library, scope, query, named)
    question = _impl_question(query) if kind in (None, "impl") else None
    if question or kind == "impl":
        from resolver.api.search.by_impl import impl_hits

        hits, total, notes = impl_hits(library, scope, question, query, named, limit)
        if total > limit:
            notes.append(f"{total} impls in all; reading the trait or type with the view `impls` lists them.")
        return Hits(query, tuple(hits), total > limit, tuple(notes))
    hits, notes = [], []
    if kind is None and _is_code(query):
        hits = [_hit(row, with_signature=True) for row in by_signature(scope, query, limit + 1)]
        hits = hits or _code(library, named, query, limit + 1)
    if not hits:
        hits = list(map(_hit, symbols(scope, query, limit + 1, KINDS[kind] if kind else ())))
    if not named and (kind == "crate" or (kind is None and query.islower())):
        others = _cached_crates(
            library, query, {hit.crate for hit in hits if hit.kind == "crate"}, kind is None
        )
        place = sum(hit.path.rpartition("::")[2].lower() == query.replace("-", "_") for hit in hits)
        hits[place:place] = others
    if (
        kind is None
        and _is_absent_name(scope, query.strip())
        and not any(hit.kind == "crate" for hit in hits[:1])
    ):
        notes += _what_became_of(query.strip(), named or library.direct)
        notes += _what_may_make(library, query.strip(), named, hits)
    name = last_segment(query.strip())
    is_absent = _is_absent_name(scope, name) if hits else name.isidentifier()
    if named or is_absent or not hits:
        notes += _other_platforms(name if is_absent else "", named or library.direct)
    if (named or not hits) and not name.isidentifier():
        notes += _only_as_built(named or library.direct)
    notes += _unread(library, scope)
    if not named and not library.workspace.sysroot and _must_mention_std(library, query, hits):
        notes.append(f"std is not searched: {NO_STD_SOURCE}.")
    if not named and not library.workspace.members:
        if not hits and not scope:
            raise CbhError(
                "there is no Cargo workspace here; name the crate to search, or run this in a project"
            )
        notes.append("There is no Cargo workspace here; name a crate to search it.")
    return Hits(query, tuple(hits[:limit]), len(hits) > limit, tuple(notes))
