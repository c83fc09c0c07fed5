"""Checks archives against their recorded checksums, and unpacked sources against their archives."""

import json
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from expander.incremental.inputs import Inputs, list_names, read_bytes
from grammar.errors import CbhError
from grammar.wording import listing
from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo.archive import differences, sha256_of
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY
from resolver.cargo.registry import UNPACKED_MARKER, Registry
from resolver.cargo.semver import split_stem
from resolver.cargo.workspace import Workspace
from resolver.filesystem import is_within


class Check(NamedTuple):
    name: str
    version: str
    path: str
    status: Literal["ok", "damaged", "unverifiable"]
    detail: str = ""


def _check_archive(package: PackageId, path: str, checksum: str) -> Check:
    if not checksum:
        return Check(*package[:2], path, "unverifiable", "no lockfile or index has its checksum")
    if (actual := sha256_of(path)) != checksum:
        return Check(*package[:2], path, "damaged", f"its checksum is {actual}, not {checksum}")
    return Check(*package[:2], path, "ok")


def _check_files(package: PackageId, path: str, changed: list[str]) -> Check:
    return (
        Check(*package[:2], path, "damaged", f"changed or missing: {listing(changed, 5)}")
        if changed
        else Check(*package[:2], path, "ok")
    )


def _check_package(registry: Registry, folder: str, package: PackageId, checksum: str) -> Iterator[Check]:
    stem = f"{package.name}-{package.version}"
    entry = registry.entry(package, Inputs(), folder)
    places = registry.archives(folder, stem)
    archives = [
        _check_archive(package, path, checksum or (entry["cksum"] if entry else ""))
        for path in filter(os.path.isfile, places)
    ]
    yield from archives
    sound = next((archive.path for archive in archives if archive.status != "damaged"), None)
    for tree in filter(os.path.isdir, registry.paths("src", folder, stem)):
        if not os.path.isfile(os.path.join(tree, UNPACKED_MARKER)):
            yield Check(*package[:2], tree, "damaged", "it was never unpacked in full")
        elif sound is None:
            yield Check(*package[:2], tree, "unverifiable", "there is no sound archive to compare it with")
        else:
            try:
                yield _check_files(package, tree, differences(sound, tree))
            except CbhError as error:
                yield Check(*package[:2], tree, "unverifiable", str(error))


def _check_vendored(package: PackageId, tree: str, checksum: str) -> Check:
    try:
        recorded = json.loads(read_bytes(os.path.join(tree, ".cargo-checksum.json")) or b"")
        files = {name: (os.path.join(tree, name), digest) for name, digest in recorded["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        return Check(*package[:2], tree, "damaged", "it has no readable .cargo-checksum.json")
    if checksum and recorded.get("package") not in (checksum, None):
        return Check(
            *package[:2], tree, "damaged", "it was vendored from another archive than the locked one"
        )
    changed = [
        name
        for name, (path, digest) in files.items()
        if not os.path.isfile(path) or sha256_of(path) != digest
    ]
    return _check_files(package, tree, changed)


def verify(workspace: Workspace, everything: bool) -> Iterator[Check]:
    """The workspace's packages and all of our own; with `everything`, the rest of Cargo's too."""
    sources = workspace.sources
    wanted: dict[tuple[str, str, str], tuple[Registry, PackageId, str]] = {}
    for package in (listed.id for listed in workspace.packages.all() if listed.id.is_known):
        checksum = workspace.packages.locked.get(package, "")
        if registry := sources.registry(package.source):
            if found := registry.find(package, checksum, Inputs()):
                wanted[found[0], package.name, package.version] = registry, package, checksum
        elif sources.served_by(package.source).startswith("directory+") and (
            vendored := sources.find(package, checksum, Inputs())
        ):
            yield _check_vendored(package, vendored[0], checksum)
    anywhere = Registry(PUBLIC_REGISTRY, PUBLIC_REGISTRY, [cargo_home(), cache_dir()])
    for folder in anywhere.all_folders(Inputs()):
        for place in (*anywhere.paths("cache", folder), *anywhere.paths("src", folder)):
            for name in list_names(place) if everything or is_within(place, cache_dir()) else ():
                if not name.endswith(".tmp") and (parts := split_stem(name.removesuffix(".crate"))):
                    wanted.setdefault((folder, *parts), (anywhere, PackageId(*parts, PUBLIC_REGISTRY), ""))
    for done, ((folder, _, _), (registry, package, checksum)) in enumerate(wanted.items()):
        if sources.hooks.cancelled():
            raise CbhError("the verification was cancelled")
        sources.hooks.progress(f"Verifying {package} ({done + 1} of {len(wanted)})")
        yield from _check_package(registry, folder, package, checksum)
