"""The catalogs that a search reads: of the members, of the dependencies, of std, or of one named crate."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from expander.incremental.inputs import Inputs
from resolver.api.library import ApiCrate, Library
from resolver.api.stored_index import api_key
from resolver.cargo import BuildOptions, CargoCrate, Workspace
from resolver.cargo.crate import Queries
from resolver.cargo.lockfile import PackageId
from resolver.store import Key, cached, code_version, short_hash

if TYPE_CHECKING:
    from resolver.api.search.catalog import Catalog

_MOST_OPEN = 24


def _get(
    library: Library, scope: str, anchor: tuple[str, str], crates: Callable[[Library], list[ApiCrate]]
) -> "Catalog":
    """A scope has one file for each workspace, which is replaced when the workspace changes."""
    if (scope, "checked") in library.memo:
        return library.catalogs[scope]
    catalog = library.catalogs.pop(scope, None)
    if catalog is None or not catalog.is_fresh():
        if catalog is not None:
            catalog.close()
        catalog = _open_or_make(library, scope, anchor, crates)
    library.catalogs[scope] = catalog
    library.memo[scope, "checked"] = True
    if len(library.catalogs) > _MOST_OPEN:
        library.memo.pop((oldest := next(iter(library.catalogs)), "checked"), None)
        del library.catalogs[oldest]
    return catalog


def _open_or_make(
    library: Library, scope: str, anchor: tuple[str, str], crates: Callable[[Library], list[ApiCrate]]
) -> "Catalog":
    from resolver.api.search.catalog import Catalog

    is_shared, is_one_crate = scope == "std", scope.startswith("crate ")
    options = library.workspace.options._replace(offline=False, read_only=False)
    place = library.platform if is_shared else (library.workspace.root, options)
    path = api_key(*anchor, (scope, place), "search").path()
    key = short_hash(repr((code_version(), scope, anchor, _setting(library, scope))))
    if not library.distrusts_catalogs and (catalog := Catalog.open(path, key)):
        if catalog.is_fresh() and _has_same_answers(library.workspace, options, catalog.facts.queries):
            return catalog
        catalog.close()
    from resolver.api.search.filling import make_catalog

    reader = library if is_one_crate else library.without_downloads()
    catalog = make_catalog(reader, crates(reader), is_one_crate, path if library.may_write else "", key)
    if catalog.facts.queries:
        library.workspace.watched.include(reader.workspace.all_inputs().seen, with_volatile=False)
    return catalog


def _setting(library: Library, scope: str) -> object:
    """What a catalog depends on besides the files and queries that it records."""
    if scope == "std":
        return library.platform, library.toolchain
    if scope == "dependencies":
        return library.fingerprint
    members = [crate.crate for crate in library.members if isinstance(crate.crate, CargoCrate)]
    return library.fingerprint, [(crate.target, crate.manifest.about) for crate in members]


def _has_same_answers(workspace: Workspace, options: BuildOptions, queries: Queries) -> bool:
    """Most builds touch the target directory and change no answer, so the catalog does not watch it.

    The workspace does, and when that is no longer fresh its catalogs are opened and checked again.
    """
    if not queries:
        return True
    inputs, read_only = Inputs(), workspace.options.read_only

    def ask() -> Queries:
        offline = Workspace.around(workspace.directory, options._replace(offline=True, read_only=read_only))
        answers = offline.answers(queries)
        inputs.include(offline.all_inputs().seen)
        return answers

    key = Key("scripts", (workspace.directory, options, list(queries)))
    answers = cached(key, inputs, ask, read_only=read_only)
    workspace.watched.include(inputs.seen, with_volatile=False)
    return answers == queries


def _std_crates(library: Library) -> list[ApiCrate]:
    return list(filter(None, map(library.std, ("std", "core", "alloc"))))


def _dependencies(library: Library) -> list[ApiCrate]:
    wanted = [package.id for package in library.packages.values() if package.role in ("direct", "indirect")]
    return list(map(library.to_search, wanted))


def _of_std(library: Library) -> "list[Catalog]":
    std = library.std("std")
    return [_get(library, "std", ("std", std.version), _std_crates)] if std else []


def _of_graph(library: Library) -> "list[Catalog]":
    if not library.workspace.members:
        return []
    anchor = min(library.workspace.members.values())[:2]
    return [
        _get(library, "dependencies", anchor, _dependencies),
        _get(library, "members", anchor, lambda reader: reader.members),
    ]


def of_workspace(library: Library) -> "list[Catalog]":
    return _of_graph(library) + _of_std(library)


def of_crate(crate: ApiCrate) -> "Catalog":
    """Its items, and those of other crates that it re-exports."""
    library, source = crate.library, crate.crate
    if crate.name == "std":
        return _of_std(library)[0]
    is_member = isinstance(source, CargoCrate) and crate.role == "member"
    crates = library.own_crates(source.id) if isinstance(source, CargoCrate) and is_member else [crate]
    features = sorted(source.features) if isinstance(source, CargoCrate) else []
    scope = f"crate {short_hash(repr((source.directory, features)))}"
    return _get(library, scope, (crate.package, crate.version), lambda _: crates)


def mentioning(library: Library, side: Literal["trait", "type"], name: str) -> list[ApiCrate]:
    """The workspace's crates with an impl that has another crate's item of this name on that side."""
    described = [one for catalog in _of_graph(library) for one in catalog.mentioning(side, name)]
    crates: list[ApiCrate] = []
    for package in map(PackageId._make, dict.fromkeys(described)):
        is_member = package in library.workspace.members.values()
        crates += library.own_crates(package) if is_member else [library.to_search(package)]
    return crates
