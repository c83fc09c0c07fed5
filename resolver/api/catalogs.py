"""The catalogs that a search reads: of the members, of the dependencies, of std, or of one named crate."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from resolver.api.library import ApiCrate, Library
from resolver.api.store import code_version, file_for
from resolver.cargo import CargoCrate
from resolver.cargo.lockfile import PackageId
from resolver.cargo.store import short_hash

if TYPE_CHECKING:
    from resolver.api.catalog import Catalog

_MOST_OPEN = 24


@cache
def _version() -> str:
    here = os.path.dirname(__file__)
    names = ("catalog.py", "entries.py", "naming.py", "words.py")
    return f"{code_version()}-{max(os.stat(os.path.join(here, name)).st_mtime_ns for name in names):x}"


def _get(
    library: Library,
    scope: str,
    anchor: tuple[str, str],
    crates: Callable[[Library], list[ApiCrate]],
    build: bool,
) -> "list[Catalog]":
    """A scope has one file for each workspace, which is replaced when the workspace changes."""
    if (scope, "checked") in library.memo:
        return [library.catalogs[scope]]
    catalog = library.catalogs.pop(scope, None)
    if catalog is None or not catalog.is_fresh():
        catalog = _open_or_make(library, scope, anchor, crates, build)
    if catalog is None:
        return []
    library.catalogs[scope] = catalog
    library.memo[scope, "checked"] = True
    if len(library.catalogs) > _MOST_OPEN:
        library.memo.pop((oldest := next(iter(library.catalogs)), "checked"), None)
        del library.catalogs[oldest]
    return [catalog]


def _open_or_make(
    library: Library,
    scope: str,
    anchor: tuple[str, str],
    crates: Callable[[Library], list[ApiCrate]],
    build: bool,
) -> "Catalog | None":
    is_shared, is_one_crate = scope == "std", scope.startswith("crate ")
    place = library.platform if is_shared else (library.workspace.root, library.workspace.options.target)
    path = file_for(*anchor, repr((scope, place)), "search")
    if not build and not os.path.isfile(path):
        return None
    from resolver.api.catalog import Catalog

    key = repr((_version(), scope, anchor, library.platform if is_shared else library.fingerprint))
    catalog = None if library.distrusts_catalogs else Catalog.open(path, key)
    if catalog is not None and catalog.is_fresh():
        return catalog
    if not build:
        return None
    from resolver.api.entries import make_catalog

    reader = library if is_one_crate else library.without_downloads()
    return make_catalog(reader, crates(reader), is_one_crate, path if library.may_write else "", key)


def _std_crates(library: Library) -> list[ApiCrate]:
    return list(filter(None, map(library.std, ("std", "core", "alloc"))))


def _dependencies(library: Library) -> list[ApiCrate]:
    wanted = [package.id for package in library.packages.values() if package.role in ("direct", "indirect")]
    return list(map(library.of_package, wanted))


def _members(library: Library) -> list[ApiCrate]:
    return [crate for member in library.workspace.members.values() for crate in library.own_crates(member)]


def _of_std(library: Library, build: bool) -> "list[Catalog]":
    std = library.std("std")
    return _get(library, "std", ("std", std.version), _std_crates, build) if std else []


def of_workspace(library: Library, build: bool = True, with_std: bool = True) -> "list[Catalog]":
    """Without `build`, only those that are up to date."""
    found: list[Catalog] = []
    if library.workspace.members:
        anchor = min(library.workspace.members.values())[:2]
        found += _get(library, "dependencies", anchor, _dependencies, build)
        # A workspace that has been searched keeps its own crates' catalog current.
        found += _get(library, "members", anchor, _members, build or bool(found))
    return found + (_of_std(library, build) if with_std else [])


def of_crate(crate: ApiCrate) -> "Catalog":
    """Its items, and those of other crates that it re-exports."""
    library, source = crate.library, crate.crate
    if crate.name == "std":
        return _of_std(library, build=True)[0]
    is_member = isinstance(source, CargoCrate) and crate.role == "member"
    crates = library.own_crates(source.id) if isinstance(source, CargoCrate) and is_member else [crate]
    features = sorted(source.features) if isinstance(source, CargoCrate) else []
    scope = f"crate {short_hash(repr((source.directory, features)))}"
    return _get(library, scope, (crate.package, crate.version), lambda _: crates, build=True)[0]


def mentioning(library: Library, side: str, name: str, build: bool) -> list[ApiCrate]:
    """The workspace's crates with an impl that has the name on that side; see `entries.mentions`."""
    if ("scope", build) not in library.memo:
        library.memo["scope", build] = of_workspace(library, build, with_std=False)
    described: list[Any] = [
        one for catalog in library.memo["scope", build] for one in catalog.mentioning(side, name)
    ]
    crates: list[ApiCrate] = []
    for package in map(PackageId._make, dict.fromkeys(described)):
        is_member = package in library.workspace.members.values()
        crates += library.own_crates(package) if is_member else [library.of_package(package)]
    return crates
