"""Where a package's source is: on disk if at all possible, and downloaded only as the last resort."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError, InputError
from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo import confinement
from resolver.cargo.config import Config
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import (
    PUBLIC_REGISTRY,
    Fields,
    Manifest,
    git_source,
    read_manifest,
    registry_source,
)
from resolver.cargo.options import BuildOptions, Hooks
from resolver.cargo.registry import Registry
from resolver.cargo.semver import matches, split_stem
from resolver.cargo.workspace_layout import MANIFEST, Manifests
from resolver.filesystem import parse_toml

if TYPE_CHECKING:
    from resolver.cargo.download import Downloader

Found = tuple[str, Manifest]  # a package's folder, empty while it is only an archive, and its manifest


class Sources:
    def __init__(self, config: Config, directory: str, options: BuildOptions, hooks: Hooks) -> None:
        self.hooks = hooks
        self._config = config
        self._directory = directory
        self._options = options
        self._served_by: dict[str, str] = {}
        self._registries: dict[str, Registry] = {}
        self._published: dict[PackageId, Manifest] = {}
        self._homes = [cargo_home(), cache_dir()]

    def canonical(self, source: str) -> str:
        """A dependency's source as a lockfile has it."""
        kind, _, name = source.partition("+")
        if kind != "named":
            return source
        index = self._config.text("registries", name, "index")
        if not index:
            raise InputError(
                f"the registry `{name}` has no `registries.{name}.index` in Cargo's configuration"
            )
        return registry_source(index)

    def _defined(self, name: str) -> str:
        """The source that `[source.<name>]` or `[registries.<name>]` defines."""
        entry = Fields(self._config.table("source", name), "Cargo's configuration", f"source.{name}.")
        for kind in ("directory", "local-registry"):
            if place := entry.get(kind, ""):
                return f"{kind}+{place}"
        if "git" in entry.values:
            return git_source(entry)
        if url := entry.get("registry", ""):
            return registry_source(url)
        if name == PUBLIC_REGISTRY:
            return name
        return self.canonical(f"named+{name}") if self._config.text("registries", name, "index") else ""

    def served_by(self, source: str) -> str:
        """The source after `replace-with`."""
        if source not in self._served_by:
            self._served_by[source] = self._replacement(source)
        return self._served_by[source]

    def _replacement(self, source: str) -> str:
        for name in self._config.tables("source"):
            from resolver.cargo import git

            defined = self._defined(name)
            if defined != source and not (source.startswith("git+") and git.same_repository(source, defined)):
                continue
            chain = [name]
            while replacement := self._config.table("source", chain[-1]).get("replace-with"):
                if replacement in chain:
                    raise InputError(f"Cargo's configuration replaces the source `{name}` in a circle")
                chain.append(str(replacement))
            if len(chain) > 1:
                if not (final := self._defined(chain[-1])):
                    raise InputError(f"Cargo's configuration does not define the source `{chain[-1]}`")
                return final
        return source

    def registry(self, source: str) -> Registry | None:
        """None unless the source's packages come as archives."""
        if source not in self._registries:
            if source.startswith("path+") or self.served_by(source).startswith(("git+", "directory+")):
                return None
            self._registries[source] = Registry(source, self.served_by(source), self._homes)
        return self._registries[source]

    def is_immutable(self, source: str) -> bool:
        return not source.startswith("path+") and not self.served_by(source).startswith("directory+")

    def in_folders(self, name: str, requirement: str, source: str, inputs: Inputs) -> list[Found]:
        """The packages of this name in a path, git or vendored source. Looks no further than it must."""
        from resolver.cargo import git

        kind, _, place = (source if source.startswith("path+") else self.served_by(source)).partition("+")
        if kind == "git":
            checkout = git.find_checkout(f"git+{place.partition('#')[0]}#{source.partition('#')[2]}", inputs)
            folders = git.manifests_naming(name, checkout, Inputs()) if checkout else ()
            return _named(name, folders, Manifests(Inputs()), is_published=False)
        manifests = Manifests(inputs)
        if kind == "path":
            return [(place, manifests.package(place))] if manifests.table(place) else []
        # `cargo vendor` names a folder after its package, but other tools need not.
        usual = [
            os.path.join(place, folder)
            for folder in inputs.names(place)
            if folder.startswith(name) and (split_stem(folder) or [folder])[0] == name
        ]
        is_published = not source.startswith("git+")  # a git package keeps its `path` and `git` dependencies
        found = _named(name, usual, manifests, is_published)
        if any(matches(requirement, manifest.version) for _, manifest in found):
            return found
        return _named(name, git.manifests_naming(name, place, inputs), manifests, is_published)

    def has(self, package: PackageId, checksum: str) -> bool:
        registry = self.registry(package.source)
        return (registry or self).find(package, checksum, Inputs()) is not None

    def find(self, package: PackageId, checksum: str, inputs: Inputs) -> Found | None:
        """Writes nothing and downloads nothing."""
        registry = self.registry(package.source)
        if registry is None:
            found = self.in_folders(package.name, f"={package.version}", package.source, inputs)
            return next((entry for entry in found if entry[1].version == package.version), None)
        looks = Inputs()
        located = registry.find(package, checksum, looks)
        if located is None:
            inputs.include(looks.seen)  # a published package never changes, so only its absence matters
            return None
        path = located[1]
        is_archive = path.endswith(".crate") and os.path.isfile(path)
        if package not in self._published:
            self._published[package] = (
                _archived_manifest(path) if is_archive else Manifests(looks).package(path, True)
            )
        return "" if is_archive else path, self._published[package]

    def directory(self, package: PackageId, checksum: str) -> str:
        """The package's folder, unpacked or downloaded first if need be."""
        registry = self.registry(package.source)
        if registry is None:
            if found := self.find(package, checksum, Inputs()):
                return found[0]
            raise CbhError(self._why_absent(package))
        if located := registry.find(package, checksum, Inputs()):
            if os.path.isdir(located[1]):
                return located[1]
            from resolver.cargo.archive import DamagedArchive

            entry = registry.entry(package, Inputs(), located[0])
            try:
                return self._unpack(*located, checksum or (entry["cksum"] if entry else ""))
            except DamagedArchive:
                if registry.local or self.download_ban():
                    raise
        if registry.local:
            raise CbhError(self._why_absent(package))
        return self._unpack(*self.downloader.archive(registry, package, checksum), checksum="")

    def pin(self, wanted: PackageId) -> PackageId:
        """The newest published version that meets a requirement which nothing on disk meets."""
        name, requirement = wanted.name, wanted.version.removeprefix("?")
        registry = self.registry(wanted.source)
        if registry is None or registry.local:
            found = [] if registry else self.in_folders(name, requirement, wanted.source, Inputs())
            others = ", ".join(f"{manifest.name} {manifest.version}" for _, manifest in found)
            raise CbhError(self._why_absent(wanted, f", which has {others}" if others else ""))
        if ban := self.download_ban():
            others = ", ".join(package.version for package in registry.packages(Inputs(), name))
            raise CbhError(
                f"no version on disk meets the requirement {wanted}{f' (only {others})' if others else ''}, "
                f"and none can be downloaded because {ban}; run `cargo fetch`"
            )
        entry = self.downloader.newest(registry, name, requirement)
        if entry["name"] != name:
            raise CbhError(f"the registry has no crate named {name}; it has {entry['name']}")
        return wanted._replace(version=entry["vers"])

    def _why_absent(self, package: PackageId, instead: str = "") -> str:
        kind, _, place = self.served_by(package.source).partition("+")
        if kind == "path":
            return f"the source of {package} is not in {place}{instead}"
        if kind == "git":
            return f"the git dependency {package} is not checked out; run `cargo fetch`"
        return f"{package} is not among the vendored sources in {place}{instead}; vendor it again"

    def _unpack(self, folder: str, archive: str, checksum: str) -> str:
        from resolver.cargo.archive import unpack
        from resolver.cargo.ownership import claim

        if self._options.read_only:
            raise CbhError(
                f"only the archive {archive} is on disk, and this session may not write; run `cargo fetch`"
            )
        destination = os.path.join(
            self.writable_cache, "registry", "src", folder, os.path.basename(archive)[:-6]
        )
        claim(destination)
        try:
            unpack(archive, checksum, destination)
        except OSError as error:
            raise CbhError(f"cannot unpack {archive} into {destination}: {error.strerror}") from None
        return destination

    @cached_property
    def writable_cache(self) -> str:
        """Our cache or, where that cannot be written, a folder that lasts as long as this process."""
        import atexit
        import shutil
        import tempfile

        try:
            os.makedirs(cache_dir(), exist_ok=True)
            tempfile.TemporaryFile(dir=cache_dir()).close()
        except OSError:
            folder = tempfile.mkdtemp(prefix="cbh-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            self._homes.append(folder)
            confinement.add_unpacked(folder)
            return folder
        return cache_dir()

    def download_ban(self) -> str | None:
        """What forbids downloads, if anything does."""
        if self._options.read_only:
            return "this session is read-only"
        if self._options.offline:
            return "--offline is given"
        return "Cargo is set to work offline" if self._config.text("net", "offline") == "true" else None

    @cached_property
    def downloader(self) -> "Downloader":
        from resolver.cargo.download import Downloader

        return Downloader(self, Config.load(self._directory))


def _named(name: str, folders: Iterable[str], manifests: Manifests, is_published: bool) -> list[Found]:
    found = []
    for folder in folders:
        with suppress(InputError):  # a template or a test's broken fixture, which Cargo passes over too
            found.append((folder, manifests.package(folder, is_published)))
    return [entry for entry in found if entry[1].name == name]


def _archived_manifest(archive: str) -> Manifest:
    from resolver.cargo.archive import read_file

    path = os.path.join(archive, MANIFEST)
    top = Fields(parse_toml(read_file(archive, MANIFEST) or b"", path), path)
    return read_manifest(
        top, lambda: top, lambda file: read_file(archive, file) is not None, is_published=True
    )
