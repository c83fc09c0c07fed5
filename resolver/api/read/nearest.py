"""The real paths that are nearest to one that does not exist."""

from collections.abc import Iterator
from contextlib import suppress

from grammar.errors import CbhError
from resolver.api.growing_index import GrowingIndex
from resolver.api.history.changelog import ChangelogEntry, history, is_among
from resolver.api.index import HIDDEN, ITEM_KINDS, MEMBER_KINDS, TYPE_KINDS
from resolver.api.library import ApiCrate, Library
from resolver.api.likeness import ALIKE, are_opposites, is_described, likeness
from resolver.api.read import implementations, type_members
from resolver.api.read.item_paths import PathMiss, find
from resolver.api.read.path_walk import Found, Walk
from resolver.api.search import coverage
from resolver.api.search.catalog import Catalog
from resolver.api.words import words

_NEARLY_RIGHT = 0.8
_MOST_ALIKE = 2
_SECONDS_AFTER_A_SLIP = 1.5  # to index for other ideas, when the likely one is at hand
_FAR_BEHIND = 0.3
_CLOSE = 0.58  # what a name needs when it is not in the place that was asked for


def member_names(owner: Found) -> Iterator[str]:
    """All that may follow the item in a path."""
    for one in implementations.aliased(owner):
        yield from Walk().names(one)
    if owner.item.kind in TYPE_KINDS:
        impls = implementations.impls_of(owner, implementations.Reach.EXTENSIONS)
        found = type_members.inherent(owner, impls)
        found += [
            item
            for one in impls
            if one.impl.trait_name
            for item in type_members.trait_items(owner, one, brief=True)
        ]
        for _, target in type_members.deref_targets(owner, impls):
            found += type_members.inherent_through(target) if target else ()
        yield from (member.item.name for member in found if not member.item.flags & HIDDEN)


def only_meaning(library: Library, miss: PathMiss) -> str | None:
    """The full path for `Layout::horizontal`, if just one `Layout` that the workspace can name has that."""
    from resolver.api.search.by_name import exact

    name = miss.asked.crate
    if miss.reached is not None or not name[0].isupper() or "@" in name:
        return None
    in_reach = {"std", *(library.of_package(member).name for member in library.workspace.members.values())}
    in_reach.update(crate.name for crate in library.direct)
    rows = exact(coverage.of_workspace(library), [name], sorted(TYPE_KINDS | implementations.TRAIT), 50)
    paths = {row.path for row in rows if row.is_public and row.path.endswith(f"::{name}")}
    meanings = []
    for path in (
        "::".join([path, *miss.asked.names]) for path in paths if path.partition("::")[0] in in_reach
    ):
        with suppress(CbhError):
            meanings.append(find(library, path).path)
    return meanings[0] if len(meanings) == 1 else None


def changes_behind(miss: PathMiss) -> list[ChangelogEntry]:
    """The changelog's entries that took the name away."""
    if not (miss.reached and miss.name):
        return []
    found = miss.reached.members[0].found
    owners = [] if found.item.kind in ("crate", "module") else [found.item.name]
    crates = dict.fromkeys((miss.reached.entry, found.crate))
    return next(filter(None, (history(crate, miss.name, owners) for crate in crates)), [])


def _similarity(wanted: str, name: str) -> float:
    """A type is hardly meant by a function's name."""
    if are_opposites(wanted, name):
        return 0
    score = max(likeness(wanted, name), ALIKE if is_described(wanted, name) else 0)
    return score if wanted[:1].isupper() == name[:1].isupper() else 0.7 * score


def _catalogs_of(crate: ApiCrate, name: str) -> list[Catalog]:
    """Of a giant crate, only the items that have the name or one spelt nearly so."""
    index = crate.index
    if not isinstance(index, GrowingIndex):
        return [] if crate.layer else coverage.of_crate(crate)
    from difflib import get_close_matches

    start = name[:2].lower()
    alike = [
        one for one in index.declared_names() if one[:2].lower() == start and abs(len(one) - len(name)) < 4
    ]
    return coverage.of_names(crate, [name, *get_close_matches(name, alike, _MOST_ALIKE, _NEARLY_RIGHT)])


def _exists(library: Library, path: str) -> bool:
    with suppress(CbhError):
        return bool(find(library, path))
    return False


def nearest(library: Library, miss: PathMiss, successors: frozenset[str], limit: int = 5) -> list[str]:
    """Where its authors name successors, only those."""
    from resolver.api.search.by_name import symbols

    asked, reached = miss.asked, miss.reached
    if reached is not None and not miss.name:
        return [reached.path]
    scored: dict[str, float] = {}
    if reached is not None:
        for member in reached.members:
            for name in sorted(set(member_names(member.found))):
                score = _similarity(miss.name, name)
                if score >= ALIKE or is_among(f"{reached.path}::{name}", successors):
                    # A slip in the middle of a path matters less than a match of its end elsewhere.
                    scored[f"{reached.path}::{name}"] = score - (0.3 if miss.name != asked.names[-1] else 0)
        if max(scored.values(), default=0) >= _NEARLY_RIGHT:
            library.hurry(_SECONDS_AFTER_A_SLIP)
        scope = _catalogs_of(reached.entry, asked.names[-1])
        is_member = reached.members[0].found.item.kind in TYPE_KINDS
    else:
        is_member = False
        names = [package.name.replace("-", "_") for package in library.packages]
        scored = {name: score - 0.3 for name in names if (score := likeness(asked.crate, name)) > _CLOSE}
        # A slip in a crate's name, or a version that cannot be had, is no reason to index everything.
        is_a_crate = "@" in asked.crate or (bool(scored) and not asked.crate[0].isupper())
        scope = [] if is_a_crate else coverage.of_workspace(library)
    wanted = [asked.crate.partition("@")[0], *asked.names]
    queries = ["::".join(wanted[-2:]), wanted[-1], *sorted(successors)]
    for hit in (
        hit for query in queries for hit in symbols(scope, query, 20, sorted(ITEM_KINDS)) if hit.is_public
    ):
        path = hit.path.split("::")
        score = _similarity(wanted[-1], path[-1])
        context = max(
            (likeness(a, b) for a in wanted[1:-1][-1:] or wanted[:-1] for b in path[:-1]), default=0
        )
        # Many types have a `len`: another's member counts only on a like type, or by a rare name.
        is_stray = (
            hit.kind in MEMBER_KINDS
            and len(wanted) > 1
            and likeness(wanted[-2], path[-2]) < _NEARLY_RIGHT
            and (score < 1 or len(words(path[-1])) < 2)
        )
        is_named = is_among(hit.path, successors) and (
            hit.kind not in MEMBER_KINDS or "::".join(path[-2:]) in successors
        )
        if is_named or (score >= _CLOSE and not successors and not is_stray):
            total = score + 0.2 * context - (0.4 if is_member else 0.1)
            # A misspelt name is sooner one in the place that was asked for than its like elsewhere.
            scored.setdefault(hit.path, total if score == 1 or reached is None else min(total, score - 0.01))
    least = max(scored.values(), default=0) - _FAR_BEHIND
    paths = [path for path in scored if (is_among(path, successors) if successors else scored[path] > least)]
    best = sorted(paths, key=lambda path: -scored[path])[:limit]
    if reached is not None and isinstance(reached.entry.index, GrowingIndex):  # its names were not followed
        spec = f"{reached.entry.package}@{reached.entry.version}"
        return [path for path in best if _exists(library, f"{spec}::{path.partition('::')[2]}")]
    return best
