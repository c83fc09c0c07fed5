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
    library: Library, scope: str, anchor: tuple[str, str], make: "Callable[[str, str], Catalog]", build: bool
) -> "Catalog | None":
    """A scope has one file for each workspace, which is replaced when the workspace changes."""
    if (scope, "checked") in library.memo:
        return library.catalogs[scope]
    is_shared = scope == "std"
    key = repr((_version(), scope, anchor, library.platform if is_shared else library.fingerprint))
    place = library.platform if is_shared else (library.workspace.root, library.workspace.options[:5])
    path = file_for(*anchor, repr((scope, place)), "search")
    catalog = library.catalogs.pop(scope, None)
    if catalog is None or not catalog.is_fresh():
        if not build and not os.path.isfile(path):
            return None
        from resolver.api.catalog import Catalog

        catalog = None if "distrusts catalogs" in library.memo else Catalog.open(path, key)
        if catalog is None or not catalog.is_fresh():
            if not build:
                return None
            catalog = make(path if library.may_write else "", key)
    library.catalogs[scope] = catalog
    library.memo[scope, "checked"] = True
    if len(library.catalogs) > _MOST_OPEN:
        library.memo.pop((oldest := next(iter(library.catalogs)), "checked"), None)
        del library.catalogs[oldest]
    return catalog


def _of(
    library: Library,
    scope: str,
    anchor: tuple[str, str],
    crates: Callable[[], list[ApiCrate]],
    build: bool = True,
    is_one_crate: bool = False,
) -> "list[Catalog]":
    def make(path: str, key: str) -> "Catalog":
        from resolver.api.entries import make_catalog

        return make_catalog(library, crates(), is_one_crate, path, key)

    catalog = _get(library, scope, anchor, make, build)
    return [catalog] if catalog else []


def _of_std(library: Library, build: bool) -> "list[Catalog]":
    std = library.std("std")
    names = ("std", "core", "alloc")
    if std is None:
        return []
    return _of(
        library, "std", ("std", std.version), lambda: list(filter(None, map(library.std, names))), build
    )


def _of_dependencies(library: Library, build: bool) -> "list[Catalog]":
    def crates() -> list[ApiCrate]:
        wanted = [
            package.id for package in library.packages.values() if package.role in ("direct", "indirect")
        ]
        return list(map(library.of_package, wanted))

    members = list(library.workspace.members.values())
    return _of(library, "dependencies", members[0][:2], crates, build) if members else []


def of_workspace(library: Library, build: bool = True, with_std: bool = True) -> "list[Catalog]":
    """Without `build`, only those that are up to date."""
    members = list(library.workspace.members.values())

    def own() -> list[ApiCrate]:
        return [crate for member in members for crate in library.own_crates(member)]

    found = _of_dependencies(library, build)
    # A workspace that has been searched keeps its own crates' catalog current.
    found += _of(library, "members", members[0][:2], own, build or bool(found)) if members else []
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
    return _of(library, scope, (crate.package, crate.version), lambda: crates, is_one_crate=True)[0]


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
