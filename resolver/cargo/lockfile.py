"""Cargo.lock, in formats 1 to 4."""

from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from resolver.cargo.manifest import Fields, registry_source
from resolver.cargo.semver import is_version
from resolver.filesystem import read_toml
from resolver.logins import without_logins

_NEWEST_FORMAT = 4


class PackageId(NamedTuple):
    name: str
    version: str  # `?<requirement>` while no version is known that meets it
    source: str  # as a Dependency's, with `#<commit>` for git; in a lockfile, empty for a path

    @property
    def is_known(self) -> bool:
        return not self.version.startswith("?")

    def __str__(self) -> str:
        return f"{self.name} {self.version.removeprefix('?')}".strip()


def _source(text: str) -> str:
    return registry_source(text) if text.startswith(("registry+", "sparse+")) else without_logins(text)


def _reference(text: str) -> PackageId:
    """`name`, `name version` or `name version (source)`."""
    name, version, source = [*text.split(" ", 2), "", ""][:3]
    return PackageId(name, version, _source(source[1:-1]))


def _package_id(entry: Fields) -> PackageId:
    package = PackageId(entry.get("name", ""), entry.get("version", ""), _source(entry.get("source", "")))
    # Both become parts of paths.
    if not package.name.replace("-", "_").isidentifier() or not is_version(package.version):
        raise InputError(f"{entry.path}: {str(package)!r} is not a package name and a version")
    return package


class Lockfile:
    """Empty when there is no file."""

    def __init__(self, path: str, inputs: Inputs) -> None:
        values = read_toml(path, inputs)
        self.exists = values is not None
        top = Fields(values or {}, path)
        if (format_ := top.values.get("version", 1)) not in range(1, _NEWEST_FORMAT + 1):
            raise top.error("version", f"is {format_!r}; formats 1 to {_NEWEST_FORMAT} can be read")
        self.by_name: dict[str, list[PackageId]] = {}
        self.checksums: dict[PackageId, str] = {}
        self._references: dict[PackageId, tuple[str, ...]] = {}
        old_root = [top.table("root")] if "root" in top.values else []  # the first format lists it apart
        for entry in [*top.tables("package"), *old_root]:
            package = _package_id(entry)
            self.by_name.setdefault(package.name, []).append(package)
            self.checksums[package] = entry.get("checksum", "")
            self._references[package] = entry.strings("dependencies")
        for key, checksum in top.table("metadata").values.items():
            if key.startswith("checksum ") and checksum != "<none>":
                self.checksums[_reference(key.removeprefix("checksum "))] = str(checksum)
        self.unused_patches = [_package_id(entry) for entry in top.table("patch").tables("unused")]

    def entry(self, package: PackageId) -> PackageId | None:
        """A path package is recorded without its folder, and its version may have been raised since."""
        if not package.source.startswith("path+"):
            return package if package in self._references else None
        local = [entry for entry in self.by_name.get(package.name, ()) if not entry.source]
        return max(local, key=lambda entry: entry.version == package.version, default=None)

    def dependencies(self, package: PackageId) -> list[PackageId]:
        entry = self.entry(package)
        found = []
        for wanted in map(_reference, self._references[entry] if entry else ()):
            named = [
                other for other in self.by_name.get(wanted.name, ()) if wanted.version in ("", other.version)
            ]
            if len(named) > 1:  # a reference to a git package leaves out the commit
                named = [
                    other
                    for other in named
                    if wanted.source in (other.source, other.source.partition("#")[0])
                ]
            found += named
        return found
