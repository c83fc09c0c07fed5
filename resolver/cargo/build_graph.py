"""The graph of one build, resolved when first needed and again when a download adds to what is known."""

import os

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver.cache_files import short_hash
from resolver.cargo.graph import BuildRoot, DependencyEdge, Graph, PackageFacts, plain
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Manifest
from resolver.cargo.semver import matches
from resolver.cargo.settings import WorkspaceSettings
from resolver.cargo.workspace_layout import Manifests
from resolver.store import Key, cached


class BuildGraph:
    def __init__(self, workspace: WorkspaceSettings, roots: tuple[BuildRoot, ...]) -> None:
        self.workspace = workspace
        self.roots = roots
        self.inputs = Inputs()
        self._graph: Graph | None = None
        self._manifests: dict[PackageId, Manifest] = {}
        self._can_learn = True

    @property
    def graph(self) -> Graph:
        if self._graph is None:
            workspace = self.workspace
            self.inputs = Inputs()
            roots = self._unified_roots()
            host, target = workspace.platform(for_host=True), workspace.platform(for_host=False)
            self.inputs.include(workspace.inputs.seen)  # so that none of it is read twice

            def compute() -> tuple[object, ...]:
                from resolver.cargo.resolution import resolve

                versions = workspace.versions(self.inputs)
                graph = resolve(roots, versions, workspace.layout.resolver, host, target)
                self.inputs.include(workspace.inputs.seen)
                return tuple(graph)

            key = workspace.directory, roots, host.target, host.flags, target.target, target.flags
            self._graph = Graph._make(
                cached(Key("graphs", key), self.inputs, compute, read_only=workspace.options.read_only)
            )
        return self._graph

    def _unified_roots(self) -> tuple[BuildRoot, ...]:
        """Under `resolver.feature-unification = "workspace"`, every member counts as selected."""
        workspace, config = self.workspace, self.workspace.config
        members = workspace.members.values()
        if (
            config.text("resolver", "feature-unification") != "workspace"
            or config.text("unstable", "feature-unification") != "true"
            or not any(root.package in members for root in self.roots)
            or not self._is_nightly()
        ):
            return self.roots
        manifests = {package: workspace.member_manifest(package) for package in members}
        return self.roots + workspace.requested(manifests, dev=any(root.dev for root in self.roots))

    def _is_nightly(self) -> bool:
        """Any other Cargo ignores the table `[unstable]`."""
        from resolver.cargo.sysroot import compiler_version

        watched = self.workspace.watched
        return watched.env("RUSTC_BOOTSTRAP") == "1" or "-nightly" in compiler_version(
            self.workspace.directory, watched
        )

    def _resolve_again(self) -> None:
        self._graph = None

    def facts(self, package: PackageId) -> PackageFacts:
        return PackageFacts._make(self.graph.packages.get(package) or ("", "", "", b""))

    def manifest_hash(self, package: PackageId) -> str:
        """Changes when the package's source arrives, and when its manifest is edited."""
        packed = self.facts(package).manifest
        if not packed:
            return ""
        is_immutable = self.workspace.sources.is_immutable(package.source)
        return "published" if is_immutable else short_hash(repr(Manifest.unpack(packed)))

    def unit(self, package: PackageId, for_host: bool) -> tuple[frozenset[str], list[DependencyEdge]]:
        # A package turns out to be for the host when its source arrives and shows it to be a proc macro.
        units = self.graph.units
        features, links = units.get((package, for_host)) or units.get(
            (package, not for_host), (frozenset(), [])
        )
        return features, list(map(DependencyEdge._make, links))

    def manifest(self, package: PackageId) -> Manifest:
        """Gets the source first if it has to."""
        if package not in self._manifests:
            member = self.workspace.layout.members.get(package.source.removeprefix("path+"))
            packed = member[2] if member else self.facts(package).manifest
            if packed:
                self._manifests[package] = Manifest.unpack(packed)
            else:
                directory = self.directory(package)
                self._manifests[package] = Manifests(Inputs()).package(directory, is_published=True)
                self._resolve_again()
        return self._manifests[package]

    def directory(self, package: PackageId) -> str:
        if package.source.startswith("path+"):
            return package.source.removeprefix("path+")
        facts = self.facts(package)
        if facts.directory and os.path.isfile(os.path.join(facts.directory, "Cargo.toml")):
            return facts.directory
        return self.workspace.sources.directory(package, facts.checksum)

    def pinned(self, wanted: PackageId) -> PackageId:
        """Asks the registry for a version, when nothing on disk meets the requirement."""
        newest = self.workspace.sources.pin(wanted)
        self._resolve_again()
        # Now that the versions are known, another dependent's requirement may hold this one back.
        chosen = [
            other
            for other in map(PackageId._make, self.graph.packages)
            if (other.name, other.source) == (newest.name, newest.source)
            and other.is_known
            and matches(wanted.version[1:], other.version)
        ]
        return chosen[0] if chosen and newest not in chosen else newest

    def _undescribed_above(self, package: PackageId) -> list[PackageId]:
        return [
            PackageId(*other) for other, below in self.graph.undescribed.items() if plain(package) in below
        ]

    def may_lose_features(self, package: PackageId) -> bool:
        """Whether a dependent that is known only by its index entry may turn out to be a proc macro."""
        return any(
            (registry := self.workspace.sources.registry(other.source)) and registry.entry(other, Inputs())
            for other in self._undescribed_above(package)
        )

    def knows_features(self, package: PackageId) -> bool:
        """Whether all that may turn on the package's features is described. Downloads if not."""
        sources = self.workspace.sources
        asked: set[tuple[PackageId, bool]] = set()  # each package, and whether its index entry was there
        while above := self._undescribed_above(package):
            wanted = {
                step: registry
                for other in above
                if (registry := sources.registry(other.source))
                and (step := (other, bool(registry.entry(other, Inputs())))) not in asked
            }
            if not wanted or not self._can_learn or sources.download_ban():
                return False
            asked.update(wanted)
            indexes = [
                (registry, other.name) for (other, is_known), registry in wanted.items() if not is_known
            ]
            try:
                if indexes:
                    sources.downloader.indexes(indexes)
                for other, is_indexed in wanted:
                    if is_indexed:  # only its source tells whether it is a proc macro
                        sources.directory(other, self.facts(other).checksum)
            except CbhError:
                self._can_learn = False
            self._resolve_again()
        return True
