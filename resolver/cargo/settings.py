"""What Cargo's files and the options settle about a workspace, before any build is resolved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from grammar.wording import listing
from resolver.cache_files import cargo_home
from resolver.cargo.config import Config
from resolver.cargo.graph import BuildRoot
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Manifest, Target
from resolver.cargo.options import BuildOptions, Hooks
from resolver.cargo.platforms import Platform, host_triple, platform
from resolver.cargo.semver import is_meant
from resolver.cargo.sources import Sources
from resolver.cargo.targets import discover_targets
from resolver.cargo.workspace_layout import MANIFEST, WorkspaceLayout, is_unpacked_archive

if TYPE_CHECKING:
    from resolver.cargo.sysroot import SysrootCrate
    from resolver.cargo.versions import Versions

# A package, whether it is built for the host, `cfg` or `env`, the name, and a cfg's value.
Query = tuple[tuple[str, str, str], bool, Literal["cfg", "env"], str, str | None]
Queries = dict[Query, object]  # each with its answer, or the hash of a variable's value


class WorkspaceSettings:
    def __init__(
        self, directory: str, layout: WorkspaceLayout, inputs: Inputs, options: BuildOptions, hooks: Hooks
    ) -> None:
        self.directory = directory  # where the search found a manifest
        self.layout = layout
        self.root = layout.root
        self.options = options
        self.inputs = inputs  # what the layout and the configuration came from
        self.watched = Inputs()  # what else the crates have looked at, apart from their builds' graphs
        self.config = Config(layout.config, inputs)
        self.sources = Sources(self.config, directory, options, hooks)
        self.target = self.config.target(options.target)
        self.is_published = is_unpacked_archive(self.root)
        self.members = {
            folder: PackageId(name, version, f"path+{folder}")
            for folder, (name, version, _) in layout.members.items()
        }
        self._platforms: dict[bool, Platform] = {}
        self._targets: dict[PackageId, list[Target]] = {}
        if self.target and self.target.endswith(".json"):
            self.watched.read(os.path.abspath(self.target))
        self.crate_queries: Queries = {}  # what its crates have said that their manifests do not settle
        for name in ("CARGO_HOME", "CBH_CACHE_DIR"):
            self.watched.env(name)

    @contextmanager
    def recording_queries(self) -> Iterator[Queries]:
        """The queries that one piece of work puts to the crates."""
        earlier, self.crate_queries = self.crate_queries, {}
        try:
            yield self.crate_queries
        finally:
            self.crate_queries = earlier | self.crate_queries

    @cached_property
    def sysroot(self) -> "dict[str, SysrootCrate]":
        """core, alloc, std and proc_macro; empty when `rust-src` is not installed."""
        from resolver.cargo.sysroot import sysroot_crates

        return sysroot_crates(
            self.directory, self.platform(for_host=False), self.watched, self.options.read_only
        )

    def versions(self, inputs: Inputs) -> "Versions":
        from resolver.cargo.versions import Versions

        return Versions(self.layout, self.config, self.sources, inputs)

    @cached_property
    def host(self) -> str:
        return host_triple(self.watched)

    def platform(self, for_host: bool) -> Platform:
        if for_host not in self._platforms:
            cfgs = self.options.cfg
            if for_host and self.target:  # with a target named, rustflags are for it alone
                self._platforms[for_host] = platform(self.host, [f"--cfg={cfg}" for cfg in cfgs])
            else:
                self._platforms[for_host] = self.config.platform(self.target or self.host, cfgs)
        return self._platforms[for_host]

    def profile_flags(self, package: PackageId, for_host: bool, is_test_build: bool) -> list[str]:
        """The compiler flags by which the dev or test profile changes cfgs."""
        layers = [Config({"profile": self.layout.settings["profile"]}, self.inputs), self.config]
        scopes: list[tuple[str, ...]] = [(), ("build-override",)] if for_host else [()]
        if package not in self.members.values():
            scopes.append(("package", "*"))
        profiles = ("dev", "test") if is_test_build else ("dev",)
        specs = {
            spec for layer in layers for name in profiles for spec in layer.table("profile", name, "package")
        }
        scopes += [
            ("package", spec) for spec in sorted(specs) if is_meant(spec, package.name, package.version)
        ]

        def setting(key: str, scopes: list[tuple[str, ...]]) -> Any:
            values = [
                layer.text("profile", name, *scope, key)
                for scope in scopes
                for name in profiles
                for layer in layers
            ]
            return next(filter(None, reversed(values)), None)

        flags = ["-Cdebug-assertions=off"] if setting("debug-assertions", scopes) == "false" else []
        if not for_host and not is_test_build and setting("panic", [()]) == "abort":
            flags.append("-Cpanic=abort")
        return flags

    @cached_property
    def target_dir(self) -> str:
        chosen = self.inputs.env("CARGO_TARGET_DIR") or self.config.text("build", "target-dir")
        return os.path.abspath(chosen) if chosen else os.path.join(self.root, "target")

    @cached_property
    def build_dir(self) -> str:
        """Where build scripts' output is."""
        chosen = self.config.text("build", "build-dir") or self.target_dir
        if "{workspace-path-hash}" in chosen:
            from resolver.cargo.path_hash import workspace_path_hash

            chosen = chosen.replace(
                "{workspace-path-hash}", workspace_path_hash(os.path.join(self.root, MANIFEST))
            )
        return os.path.abspath(
            chosen.replace("{workspace-root}", self.root).replace("{cargo-cache-home}", cargo_home())
        )

    def requested(self, manifests: dict[PackageId, Manifest], dev: bool) -> tuple[BuildRoot, ...]:
        """The packages with the options' features. Each feature goes to those that have it."""
        given: dict[PackageId, list[str]] = {package: [] for package in manifests}
        for feature in self.options.each_feature():
            owner, slash, own_feature = feature.partition("/")
            is_taken = False
            for package, manifest in manifests.items():
                is_dependency = any(
                    dependency.name == owner.removesuffix("?") for dependency in manifest.dependencies
                )
                if feature in manifest.features or (slash and is_dependency):
                    given[package].append(feature)
                elif owner == package.name and own_feature in manifest.features:
                    given[package].append(own_feature)
                else:
                    continue
                is_taken = True
            if not is_taken:
                known = sorted({name for manifest in manifests.values() for name in manifest.features})
                names = listing([package.name for package in manifests])
                raise InputError(
                    f"{names} has no feature `{feature}`; "
                    + (f"choose from: {listing(known)}" if known else "it has none")
                )
        options = self.options
        return tuple(
            BuildRoot(
                package, tuple(features), options.all_features, not options.no_default_features, dev, dev
            )
            for package, features in given.items()
        )

    def member_manifest(self, package: PackageId) -> Manifest:
        return Manifest.unpack(self.layout.members[package.source.removeprefix("path+")][2])

    def targets_of(
        self, package: PackageId, manifest: Manifest, folder: str, is_immutable: bool
    ) -> list[Target]:
        if package not in self._targets:
            self._targets[package] = discover_targets(
                manifest, folder, Inputs() if is_immutable else self.watched
            )
        return self._targets[package]
