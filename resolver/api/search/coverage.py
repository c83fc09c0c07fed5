"""The catalogs that a question reads, and what they do not cover yet."""

from typing import Literal

from grammar.wording import counted, listing
from resolver.api.growing_index import GrowingIndex
from resolver.api.library import ApiCrate, Library
from resolver.api.search.catalog import Catalog
from resolver.api.search.stored_catalogs import ScopeKind, SearchScope, StoredCatalogs
from resolver.cargo.lockfile import PackageId

_MOST_OPEN = 24
_MOST_NAMED = 4
_GRAPH = [SearchScope(ScopeKind.MEMBERS), SearchScope(ScopeKind.DEPENDENCIES)]


def _catalogs(library: Library, scopes: list[SearchScope]) -> list[Catalog]:
    """The scopes are filled in their order, once for each question."""
    unchecked = [scope for scope in scopes if scope not in library.searched]
    library.searched += unchecked
    for scope in unchecked:
        stored = library.catalogs.pop(scope) if scope in library.catalogs else StoredCatalogs(library, scope)
        library.catalogs[scope] = stored
        stored.refresh()
    if incomplete := [
        library.catalogs[scope] for scope in unchecked if not library.catalogs[scope].is_complete
    ]:
        _go_on(library, incomplete)
    for scope in [scope for scope in list(library.catalogs)[:-_MOST_OPEN] if scope not in library.searched]:
        del library.catalogs[scope]
    return [catalog for scope in scopes for catalog in library.catalogs[scope].catalogs]


def _go_on(library: Library, incomplete: list[StoredCatalogs]) -> None:
    from resolver.api.search import background, cataloguing

    may_leave = library.is_resident and library.may_write
    cataloguing.complete(
        library, [one for one in incomplete if not (may_leave and background.is_under_way(one))]
    )
    for one in incomplete:
        if may_leave and not one.is_complete:
            background.go_on_with(library, one)


def of_workspace(library: Library) -> list[Catalog]:
    std = [SearchScope(ScopeKind.STD)] if library.std("std") else []
    if not library.workspace.members:
        return _catalogs(library, std)
    members, dependencies = _GRAPH
    _catalogs(library, [members, *std, dependencies])
    return _catalogs(library, [dependencies, members, *std])


def of_crate(crate: ApiCrate) -> list[Catalog]:
    """Its items, and those of other crates that it re-exports."""
    scope = SearchScope(ScopeKind.STD) if crate.name == "std" else SearchScope(ScopeKind.CRATE, crate.address)
    return _catalogs(crate.library, [scope])


def of_names(crate: ApiCrate, names: list[str]) -> list[Catalog]:
    """A giant crate's items of these names, whatever their features, found without indexing the rest."""
    from resolver.api.search.filling import CatalogFiller

    index = crate.index
    if not isinstance(index, GrowingIndex):
        return []
    numbers = {number for name in names for number in index.items_named(name)}
    return (
        [CatalogFiller(crate.library, [crate], is_one_crate=True).make_of(crate, numbers)] if numbers else []
    )


def mentioning(library: Library, side: Literal["trait", "type"], name: str) -> list[ApiCrate]:
    """The workspace's crates with an impl that has another crate's item of this name on that side."""
    catalogs = _catalogs(library, _GRAPH) if library.workspace.members else []
    described = [one for catalog in catalogs for one in catalog.mentioning(side, name)]
    crates: list[ApiCrate] = []
    for package in map(PackageId._make, dict.fromkeys(described)):
        is_member = package in library.workspace.members.values()
        crates += library.own_crates(package) if is_member else [library.to_search(package)]
    return crates


def not_covered(library: Library) -> list[str]:
    """The packages that this question should have searched, and had no time for."""
    names: list[str] = []
    for stored in map(library.catalogs.__getitem__, library.searched):
        if not stored.is_complete:
            covered = {address for catalog in stored.catalogs for address in catalog.facts.covered}
            names += [crate.package for crate in stored.scope.crates(library) if crate.address not in covered]
    return list(dict.fromkeys(names))


def gaps_in_coverage(library: Library) -> list[str]:
    """As a note for the answer, if there are any."""
    if all(library.catalogs[scope].is_complete for scope in library.searched):
        return []
    names = not_covered(library)
    what = (
        f"{counted(len(names), 'crate')} ({listing(names, _MOST_NAMED)})"
        if names
        else "some re-exported items"
    )
    advice = "The work so far is kept, and `--wait` finishes it"
    if library.is_resident:
        advice = "Indexing goes on, so ask again shortly" if library.may_write else "Ask again to index more"
    return [f"Not searched yet, for lack of time: {what}. {advice}"]
