"""What is on disk of a registry: index entries, archives and unpacked sources, Cargo's and ours.

Our cache repeats Cargo's layout, `registry/{index,cache,src}/<folder>/`, so one reader serves both.
"""

import os
from collections.abc import Iterator
from typing import Any

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.cache_files import short_hash
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import (
    PUBLIC_REGISTRY,
    Dependency,
    Manifest,
    Target,
    feature_table,
    registry_source,
)
from resolver.cargo.semver import is_version, parse_version, split_stem
from resolver.filesystem import Table

UNPACKED_MARKER = ".cargo-ok"
INDEX_HEADER = b"\x03\x02\x00\x00\x00"
OUR_INDEX_HEADER = INDEX_HEADER + b"Unknown\0"  # where Cargo records an ETag


def index_prefix(name: str) -> str:
    return (
        str(len(name)) if len(name) < 3 else f"3/{name[0]}" if len(name) == 3 else f"{name[:2]}/{name[2:4]}"
    )


def index_path(name: str) -> str:
    return f"{index_prefix(name)}/{name}".lower()


def parse_index_line(line: bytes) -> Table | None:
    """None for a line that is damaged or in a future format, which Cargo skips too."""
    import json

    try:
        entry: Table = json.loads(line)
        usable = entry.get("v", 1) <= 2 and is_version(entry["vers"]) and isinstance(entry["cksum"], str)
        return entry if usable and entry["name"].replace("-", "_").isidentifier() else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def summary(entry: Table, source: str) -> Manifest:
    """As much of a manifest as an index entry gives: enough to unify features."""

    def dependency(item: dict[str, Any]) -> Dependency:
        return Dependency(
            item["name"],
            item.get("package") or item["name"],
            item["req"],
            registry_source(item["registry"]) if item.get("registry") else source,
            item.get("kind") or "normal",
            item.get("target"),
            bool(item.get("optional")),
            item.get("default_features", True),
            tuple(filter(None, item.get("features") or ())),
            bool(item.get("package")),
        )

    try:
        dependencies = tuple(map(dependency, entry.get("deps") or ()))
        declared = (entry.get("features") or {}) | (entry.get("features2") or {})
        features = feature_table({name: tuple(values) for name, values in declared.items()}, dependencies)
    except (KeyError, TypeError, AttributeError) as error:
        raise CbhError(f"the index entry of {entry['name']} {entry['vers']} is damaged: {error!r}") from None
    lib = Target("lib", entry["name"].replace("-", "_"), "", 2015)
    about = {"rust-version": str(entry.get("rust_version") or "")}
    return Manifest(entry["name"], entry["vers"], 2015, about, features, dependencies, lib, None, {}, ())


def is_unpacked(tree: str, inputs: Inputs) -> bool:
    """Checks for the marker file, which is written after all the others."""
    return all(inputs.is_file(os.path.join(tree, name)) for name in (UNPACKED_MARKER, "Cargo.toml"))


def folder_host(folder: str) -> str:
    return folder.removesuffix("-shallow").rpartition("-")[0]


def is_public_folder(folder: str) -> bool:
    return folder_host(folder).endswith(".crates.io") or folder in _GIT_INDEX_FOLDERS


# Before the sparse index, the public registry's folder was named after the host of its git repository.
_GIT_INDEX_FOLDERS = ("github.com-1ecc6299db9ec823", "github.com-25cdd57fae9f0462")


def _url_host(url: str) -> str:
    authority = url.partition("://")[2].partition("/")[0].rpartition("@")[2].lower()
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


class Registry:
    """`source` is what packages say they come from; `served_by` is where Cargo is set to get them."""

    def __init__(self, source: str, served_by: str, homes: list[str]) -> None:
        self.source = source
        self.served_by = served_by
        kind, _, place = served_by.partition("+")
        self.local = place if kind == "local-registry" else None
        self.own_folder = f"{'local' if self.local else _url_host(served_by)}-{short_hash(served_by)}"
        self._usual_folder = ""
        self._homes = homes  # Cargo's, then ours

    def paths(self, area: str, folder: str, *rest: str) -> list[str]:
        """The same place in Cargo's home and in our cache."""
        return [os.path.join(home, "registry", area, folder, *rest) for home in self._homes]

    def archives(self, folder: str, stem: str) -> list[str]:
        name = f"{stem}.crate"
        return [os.path.join(self.local, name)] if self.local else self.paths("cache", folder, name)

    def all_folders(self, inputs: Inputs) -> list[str]:
        listed = (
            inputs.names(os.path.join(home, "registry", area))
            for home in self._homes
            for area in ("index", "cache", "src")
        )
        return list(dict.fromkeys(name for names in listed for name in names if "-" in name))

    def folders(self, inputs: Inputs) -> list[str]:
        """Cargo's hash of a URL changes between releases, so a registry's folders are found by its host."""
        if self.local:
            return [self.own_folder]
        hosts = {_url_host(self.served_by), _url_host(self.source)}
        return [
            folder
            for folder in self.all_folders(inputs)
            if (self.source == PUBLIC_REGISTRY if is_public_folder(folder) else folder_host(folder) in hosts)
        ]

    def _index_files(self, name: str, folders: list[str], inputs: Inputs) -> Iterator[bytes]:
        for folder in folders:
            for path in reversed(self.paths("index", folder, ".cache", index_path(name))):
                data = inputs.read(path)
                if data and data.startswith(INDEX_HEADER):
                    yield data

    def entries(self, name: str, inputs: Inputs) -> list[Table]:
        """Every version that a cached index knows."""
        if self.local:
            lines = (inputs.read(os.path.join(self.local, "index", index_path(name))) or b"").splitlines()
        else:
            files = self._index_files(name, self.folders(inputs), inputs)
            lines = [line for data in files for line in data[len(INDEX_HEADER) :].split(b"\0")[2::2]]
        return list(
            {
                entry["vers"]: entry for entry in reversed(list(filter(None, map(parse_index_line, lines))))
            }.values()
        )

    def newest_known(self, name: str, before: str | None = None) -> Table | None:
        """By the index as it is cached. A prerelease only if there is nothing else."""
        live = [
            entry
            for entry in self.entries(name, Inputs())
            if not entry.get("yanked")
            and (not before or parse_version(entry["vers"]) < parse_version(before))
        ]
        stable = [entry for entry in live if "-" not in entry["vers"].partition("+")[0]]
        return max(stable or live, key=lambda entry: parse_version(entry["vers"]), default=None)

    def entry(self, package: PackageId, inputs: Inputs, folder: str | None = None) -> Table | None:
        if self.local:
            return next(
                (entry for entry in self.entries(package.name, inputs) if entry["vers"] == package.version),
                None,
            )
        for data in self._index_files(package.name, [folder] if folder else self.folders(inputs), inputs):
            _, found, rest = data.rpartition(f"\0{package.version}\0".encode())
            if found and (entry := parse_index_line(rest.partition(b"\0")[0])):
                return entry
        return None

    def _holding(self, package: PackageId, folders: list[str], inputs: Inputs) -> Iterator[tuple[str, str]]:
        stem = f"{package.name}-{package.version}"
        for folder in folders:
            for tree in self.paths("src", folder, stem):
                if is_unpacked(tree, inputs):
                    yield folder, tree
        for folder in folders:
            for archive in filter(inputs.is_file, self.archives(folder, stem)):
                yield folder, archive

    def find(self, package: PackageId, checksum: str, inputs: Inputs) -> tuple[str, str] | None:
        """The folder's name, and the path of the unpacked source or else of the archive."""
        if self._usual_folder:  # spares listing the folders again for each package of a graph
            tree = self.paths("src", self._usual_folder, f"{package.name}-{package.version}")[0]
            if is_unpacked(tree, inputs):
                return self._usual_folder, tree
        folders = self.folders(inputs)
        if len(folders) == 1 or (folders and self.served_by == PUBLIC_REGISTRY):
            self._usual_folder = folders[-1]

        def indexed_checksum(folder: str) -> str | None:
            entry = self.entry(package, inputs, folder)
            return entry["cksum"] if entry else None

        # Two registries on one host may both have this name and version.
        is_ambiguous = checksum and len(folders) > 1 and self.served_by != PUBLIC_REGISTRY
        for folder, path in self._holding(package, folders, inputs):
            if not is_ambiguous or indexed_checksum(folder) in (checksum, None):
                return folder, path
        # A mirror that Cargo used earlier has the same bytes if it has the same checksum.
        others = [folder for folder in self.all_folders(inputs) if folder not in folders] if checksum else []
        return next(
            (
                found
                for found in self._holding(package, others, inputs)
                if indexed_checksum(found[0]) == checksum
            ),
            None,
        )

    def packages(self, inputs: Inputs, name: str = "") -> list[PackageId]:
        """What can be read without a download: all of it, or the versions of one package."""
        places = [self.local] if self.local else []
        places += [
            path
            for folder in self.folders(inputs)
            for area in ("src", "cache")
            for path in self.paths(area, folder)
        ]
        files = (file for place in places for file in inputs.names(place) if file.startswith(name))
        stems = sorted({file.removesuffix(".crate") for file in files if not file.endswith(".tmp")})
        return [
            PackageId(*parts, self.source)
            for parts in map(split_stem, stems)
            if parts and name in ("", parts[0])
        ]
