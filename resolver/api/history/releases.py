"""Which releases of a crate to compare, and those that lie between."""

import re
from collections.abc import Iterable
from contextlib import suppress

from expander.incremental.inputs import Inputs
from expander.nameres.module_files import bytes_of
from grammar.errors import CbhError
from resolver.api.library import ApiCrate, Library
from resolver.api.read.user_paths import relatives_on_disk
from resolver.cargo import CargoCrate
from resolver.cargo.graph import BuildRoot
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY, Dependency
from resolver.cargo.semver import are_compatible, is_version, matches, parse_version, split_spec

_MOST_RELEASES = 6


def package_of(crate: ApiCrate) -> CargoCrate:
    if not isinstance(crate.crate, CargoCrate):
        raise CbhError(f"only one release of {crate.name} is installed, so there is none to compare it with")
    return crate.crate


def published(library: Library, like: ApiCrate, version: str) -> PackageId:
    """The newest release that fits. For a workspace's own library, one of the public registry."""
    workspace, own = library.workspace, package_of(like).id
    requirement = split_spec(f"{own.name}@{version}")[1]
    source = own.source if workspace.sources.registry(own.source) else PUBLIC_REGISTRY
    known = [*library.packages, *workspace.packages.cached(own.name)]
    fitting = [
        one
        for one in known
        if (one.name, one.source) == (own.name, source)
        and one.is_known
        and matches(requirement or "*", one.version)
    ]
    registry = workspace.sources.registry(source)
    if fitting and (requirement or workspace.sources.download_ban()):
        return max(fitting, key=lambda one: (one in library.packages, parse_version(one.version)))
    if registry is None or registry.local:
        raise CbhError(f"{own.name}@{version} is not on disk")
    entry = workspace.sources.downloader.newest(registry, own.name, requirement)
    return PackageId(entry["name"], entry["vers"], source)


def declarations(library: Library, package: str) -> list[tuple[PackageId, Dependency]]:
    """Each member's dependencies on a package."""
    workspace = library.workspace
    return [
        (member, declared)
        for member in workspace.members.values()
        for declared in workspace.member_manifest(member).dependencies
        if declared.package == package
    ]


def asked_features(library: Library, package: str, only_on: bool) -> list[str]:
    """Those that the members' manifests name, beside the dependency or in features of their own."""
    asked: list[str] = []
    for member, declared in declarations(library, package):
        asked += declared.features
        own = package_of(library.of_package(member))
        for feature, implied in own.manifest.features.items():
            if not only_on or feature in own.features:
                pairs = [value.partition("/") for value in implied]
                asked += [name for key, _, name in pairs if name and key.removesuffix("?") == declared.name]
    return list(dict.fromkeys(asked))


def as_it_would_be(library: Library, package: PackageId) -> ApiCrate:
    """A release with the features that the workspace's manifests would give it."""
    if package in library.packages:
        return library.of_package(package)
    workspace = library.workspace
    offered = package_of(library.of_package(package)).manifest.features
    declared = [one for _, one in declarations(library, package.name)]
    features = tuple([name for name in asked_features(library, package.name, True) if name in offered])
    root = BuildRoot(
        package, features, default_features=not declared or any(one.default_features for one in declared)
    )
    return library.without_std().crate(workspace.build((root,)).crate(package, False))


def _last_of_each_series(packages: Iterable[PackageId], before: str) -> list[PackageId]:
    """The newest first. The last release of a series has all its deprecations."""
    kept: list[PackageId] = []
    for package in sorted(packages, key=lambda one: parse_version(one.version), reverse=True):
        last = kept[-1].version if kept else before
        if parse_version(package.version) < parse_version(last) and not are_compatible(package.version, last):
            kept.append(package)
    return kept


def earlier_on_disk(crate: ApiCrate) -> list[ApiCrate]:
    source = crate.crate
    if not isinstance(source, CargoCrate) or not source.id.source or not source.id.is_known:
        return []
    key = "earlier", source.id
    if key not in crate.library.memo:
        library = crate.library.without_downloads()
        cached = [
            one for one in library.workspace.packages.cached(crate.package) if one.source == source.id.source
        ]
        kept = _last_of_each_series(cached, crate.version)[:_MOST_RELEASES]
        crate.library.memo[key] = list(map(library.of_package, kept))
    releases: list[ApiCrate] = crate.library.memo[key]
    return releases


def between(library: Library, old: ApiCrate, new: ApiCrate) -> list[ApiCrate]:
    """The last release of each series that an upgrade passes, the newest first. None is fetched yet."""
    first, sources = package_of(old).id, library.workspace.sources
    registry = sources.registry(first.source)
    if registry is None or not is_version(new.version):
        return []
    entries = registry.entries(first.name, Inputs())
    if not any(entry["vers"] == new.version for entry in entries):
        with suppress(CbhError):  # the releases on disk are better than none
            entries = sources.downloader.index(registry, first.name)
    listed = {
        PackageId(first.name, entry["vers"], first.source) for entry in entries if not entry.get("yanked")
    }
    listed |= {one for one in library.workspace.packages.cached(first.name) if one.source == first.source}
    later = [
        one
        for one in listed
        if parse_version(one.version) > parse_version(old.version)
        and "-" not in one.version.partition("+")[0]
    ]
    return list(map(library.of_package, _last_of_each_series(later, new.version)[:_MOST_RELEASES]))


def has_word(release: ApiCrate, name: str) -> bool:
    """A look at the text, which spares indexing a release that never had the name."""
    word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
    if release.is_giant:
        return True  # its partial index is itself a search of the text
    for crate in (release, *relatives_on_disk(release)):
        for path in Inputs().rust_files(crate.crate.directory):
            if name.encode() in (text := bytes_of(path)) and word.search(text):
                return True
    return False
