"""Where a package's source is: on disk if at all possible, and downloaded only as the last resort."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from grammar.errors import CbhError, InputError
from resolver.cargo import git
from resolver.cargo.config import Config
from resolver.cargo.inputs import Inputs, parse_toml
from resolver.cargo.layout import MANIFEST, Manifests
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
from resolver.cargo.store import cache_dir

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
        self._unpacked: dict[PackageId, str] = {}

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
            self._registries[source] = Registry(source, self.served_by(source))
        return self._registries[source]

    def is_immutable(self, source: str) -> bool:
        return not source.startswith("path+") and not self.served_by(source).startswith("directory+")

    def in_folders(self, name: str, source: str, inputs: Inputs) -> list[Found]:
        """The packages of this name in a path, git or vendored source."""
        kind, _, place = (source if source.startswith("path+") else self.served_by(source)).partition("+")
        manifests = Manifests(Inputs() if kind == "git" else inputs)
        if kind == "path":
            return [(place, manifests.package(place))] if manifests.table(place) else []
        if kind == "git":
            checkout = git.find_checkout(f"git+{place.partition('#')[0]}#{source.partition('#')[2]}", inputs)
            folders = list(git.manifests_naming(name, checkout, Inputs())) if checkout else []
        else:
            names = inputs.names(place)
            # `cargo vendor` names a folder after its package, but other tools need not.
            usual = [
                other
                for other in names
                if other == name or (other.startswith(f"{name}-") and other[len(name) + 1 :][:1].isdigit())
            ]
            folders = [os.path.join(place, other) for other in usual]
            folders = folders or list(git.manifests_naming(name, place, inputs))
        found = []
        for folder in folders:
            try:
                manifest = manifests.package(folder, is_published=kind == "directory")
            except InputError:
                continue  # a template or a test's broken fixture, which Cargo passes over too
            if manifest.name == name:
                found.append((folder, manifest))
        return found

    def has(self, package: PackageId, checksum: str) -> bool:
        registry = self.registry(package.source)
        return (registry or self).find(package, checksum, Inputs()) is not None

    def find(self, package: PackageId, checksum: str, inputs: Inputs) -> Found | None:
        """Writes nothing and downloads nothing."""
        registry = self.registry(package.source)
        if registry is None:
            found = self.in_folders(package.name, package.source, inputs)
            return next((entry for entry in found if entry[1].version == package.version), None)
        looks = Inputs()
        located = registry.find(package, checksum, looks)
        if located is None:
            inputs.seen.update(looks.seen)  # a published package never changes, so only its absence matters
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
            raise CbhError(self.why_absent(package))
        if package in self._unpacked and os.path.isdir(self._unpacked[package]):
            return self._unpacked[package]
        located = registry.find(package, checksum, Inputs())
        if located is None and registry.local:
            raise CbhError(self.why_absent(package))
        folder, path = located or self.downloader.archive(registry, package, checksum)
        if not os.path.isdir(path):
            entry = None if checksum else registry.entry(package, Inputs(), folder)
            path = self._unpack(path, entry["cksum"] if entry else checksum, folder)
        self._unpacked[package] = path
        return path

    def why_absent(self, package: PackageId) -> str:
        kind, _, place = self.served_by(package.source).partition("+")
        if kind == "path":
            return f"the source of {package} is not in {place}"
        if kind == "git":
            return f"the git dependency {package} is not checked out; run `cargo fetch`"
        return f"{package} is not among the vendored sources in {place}; vendor it again"

    def _unpack(self, archive: str, checksum: str, folder: str) -> str:
        from resolver.cargo.archive import unpack

        if self._options.read_only:
            raise CbhError(
                f"only the archive {archive} is on disk, and this session may not write; run `cargo fetch`"
            )
        destination = os.path.join(
            self.writable_cache, "registry", "src", folder, os.path.basename(archive)[:-6]
        )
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


def _archived_manifest(archive: str) -> Manifest:
    from resolver.cargo.archive import read_file

    path = os.path.join(archive, MANIFEST)
    top = Fields(parse_toml(read_file(archive, MANIFEST) or b"", path), path)
    return read_manifest(
        top, lambda: top, lambda file: read_file(archive, file) is not None, is_published=True
    )
