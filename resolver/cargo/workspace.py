"""A Cargo workspace, read without running Cargo."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from expander.incremental.inputs import Inputs, is_unchanged
from grammar.errors import InputError
from grammar.wording import listing
from resolver.cargo import confinement
from resolver.cargo.build import Build
from resolver.cargo.config import Config, read_config, without_secrets
from resolver.cargo.crate import CargoCrate, Queries, Query
from resolver.cargo.graph import BuildRoot
from resolver.cargo.layout import MANIFEST, Layout, is_unpacked_archive, load_layout, package_folder
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Manifest, Target, TargetKind
from resolver.cargo.options import BuildOptions, Hooks
from resolver.cargo.platforms import Platform, host_triple, platform
from resolver.cargo.semver import is_meant
from resolver.cargo.sources import Sources
from resolver.cargo.targets import choose_target, discover_targets, likeliest_first
from resolver.filesystem import ancestors, is_within
from resolver.store import cargo_home

if TYPE_CHECKING:
    from resolver.cargo.packages import Packages
    from resolver.cargo.sysroot import SysrootCrate
    from resolver.cargo.versions import Versions

_DEFAULTS = BuildOptions()
_SILENT = Hooks()


class Workspace:
    def __init__(
        self, directory: str, layout: Layout, inputs: Inputs, options: BuildOptions, hooks: Hooks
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
        self._builds: dict[tuple[BuildRoot, ...], Build] = {}
        self._others: dict[str, Workspace] = {}  # those that a file which was asked for belongs to
        self._platforms: dict[bool, Platform] = {}
        self._targets: dict[PackageId, list[Target]] = {}
        if self.target and self.target.endswith(".json"):
            self.watched.read(os.path.abspath(self.target))
        self.crate_queries: Queries = {}  # what its crates have said that their manifests do not settle
        for name in ("CARGO_HOME", "CBH_CACHE_DIR"):
            self.watched.env(name)
        self._confinement = confinement.current()

    @classmethod
    def find(cls, path: str, options: BuildOptions = _DEFAULTS, hooks: Hooks = _SILENT) -> "Workspace | None":
        """The workspace around a file, a folder or a manifest."""
        path = os.path.abspath(path)
        if os.path.basename(path) == MANIFEST and not os.path.isfile(path):
            raise InputError(f"the manifest {path} does not exist")
        directory = package_folder(path)
        if directory is None:
            return None
        confinement.enter(directory)
        workspace = cls.at(directory, options, hooks)
        for folder in ancestors(path)[: -len(ancestors(directory))]:
            workspace.watched.is_file(os.path.join(folder, MANIFEST))
        return workspace

    @classmethod
    def at(cls, directory: str, options: BuildOptions = _DEFAULTS, hooks: Hooks = _SILENT) -> "Workspace":
        """The workspace of the manifest in exactly this folder. Confinement is not checked."""
        inputs = Inputs()
        return cls(directory, load_layout(directory, inputs, options.read_only), inputs, options, hooks)

    @classmethod
    def around(cls, directory: str, options: BuildOptions = _DEFAULTS, hooks: Hooks = _SILENT) -> "Workspace":
        """Like `find`, but outside any project it gives one with no members, to reach the caches."""
        if found := cls.find(directory, options, hooks):
            return found
        directory, inputs = os.path.abspath(directory), Inputs()
        for folder in ancestors(directory):
            inputs.is_file(os.path.join(folder, MANIFEST))
        config = without_secrets(read_config(directory, inputs))
        layout = Layout(directory, None, {}, [], 2, {"patch": {}, "replace": {}, "profile": {}}, config)
        return cls(directory, layout, inputs, options, hooks)

    def is_fresh(self) -> bool:
        """Whether all that was read so far is still the same, source files aside, and may still be read."""
        if self._confinement != confinement.current():
            return False
        if self.members:
            confinement.enter(self.directory)
        return is_unchanged(self.all_inputs().seen)

    def all_inputs(self) -> Inputs:
        """All that was read so far, source files aside."""
        inputs = Inputs()
        for part in (self.inputs, self.watched, *(build.inputs for build in self._builds.values())):
            inputs.include(part.seen)
        for other in self._others.values():
            inputs.include(other.all_inputs().seen)
        return inputs

    @contextmanager
    def recording_queries(self) -> Iterator[Queries]:
        """The queries that one piece of work puts to the crates."""
        earlier, self.crate_queries = self.crate_queries, {}
        try:
            yield self.crate_queries
        finally:
            self.crate_queries = earlier | self.crate_queries

    def answers(self, queries: Iterable[Query]) -> Queries:
        """Repeats the recorded queries on the packages' libraries."""
        return {query: self.packages.library(PackageId(*query[0])).answer(query) for query in queries}

    @cached_property
    def sysroot(self) -> "dict[str, SysrootCrate]":
        """core, alloc, std and proc_macro; empty when `rust-src` is not installed."""
        from resolver.cargo.sysroot import sysroot_crates

        return sysroot_crates(
            self.directory, self.platform(for_host=False), self.watched, self.options.read_only
        )

    @cached_property
    def packages(self) -> "Packages":
        from resolver.cargo.packages import Packages

        return Packages(self)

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

    def build(self, roots: tuple[BuildRoot, ...]) -> Build:
        if roots not in self._builds:
            self._builds[roots] = Build(self, roots)
        return self._builds[roots]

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

    def _member_library(self, package: PackageId) -> CargoCrate:
        manifest = self.member_manifest(package)
        roots = self.requested({package: manifest}, dev=False)
        current = self.members.get(self.layout.current or "")
        if self.layout.resolver == 1 and current and current != package:
            roots += (BuildRoot(current),)  # resolver 1 always counts the package in the working directory
        return self.build(roots).crate(package, manifest.is_proc_macro)

    def targets(self, library: CargoCrate) -> list[Target]:
        """All the targets of a crate's package."""
        manifest = library.manifest
        if library.id not in self._targets:
            inputs = Inputs() if library.is_immutable else self.watched
            self._targets[library.id] = discover_targets(manifest, library.directory, inputs)
        return self._targets[library.id]

    def crates_to_check(self, library: CargoCrate) -> list[CargoCrate]:
        """Each target of a member, with the dependencies that its tests have."""
        return [
            self._crate(library, target, target.kind not in ("build", "example"))
            for target in self.targets(library)
        ]

    def _crate(self, library: CargoCrate, target: Target, is_test: bool) -> CargoCrate:
        """Another target of the library's package, in the build that it needs."""
        is_library = target == library.manifest.lib
        if is_library and not is_test:
            return library
        roots, package = library.build.roots, library.id
        dev = is_test or target.kind == "example"
        if dev or target.required_features:
            own = next(
                (root for root in roots if root.package == package),
                BuildRoot(package, default_features=False),
            )
            own = own._replace(features=own.features + target.required_features, dev=dev, tested=is_test)
            roots = (own, *(root for root in roots if root.package != package))
        for_host = library.for_host and (is_library or not library.is_proc_macro)
        return self.build(roots).crate(package, for_host, target, is_test)

    def library(self, package: str | None = None) -> CargoCrate:
        """The library of a member or of any package in the graph; by default, of the current member."""
        chosen = self._default_member() if package is None else self.packages.named(package)
        return (
            self._member_library(chosen) if chosen in self.members.values() else self.packages.library(chosen)
        )

    def _default_member(self) -> PackageId:
        defaults = [self.members[folder] for folder in self.layout.default_members]
        if len(defaults) == 1:
            return defaults[0]
        if self.layout.current:
            return self.members[self.layout.current]
        if not self.members:
            from resolver.cargo.discovery import only_project_folder

            only_project_folder(self.root)  # names the workspaces below, if there are several
        names = listing(sorted(package.name for package in self.members.values()))
        raise InputError(
            f"{self.root} is a workspace with no package of its own"
            + (f"; choose one with -p: {names}" if names else "")
            + "".join(f"; {problem}" for problem in self.layout.problems)
        )

    def select(
        self,
        package: str | None = None,
        lib: bool = False,
        bin: str | None = None,
        example: str | None = None,
        test: str | None = None,
        bench: str | None = None,
        tests: bool = False,
    ) -> CargoCrate:
        """One target, chosen as cargo-expand chooses. An empty name stands for the only one of its kind."""
        flags: dict[TargetKind, str | None] = {
            "lib": "" if lib else None,
            "bin": bin,
            "example": example,
            "test": test,
            "bench": bench,
        }
        asked = [(kind, name) for kind, name in flags.items() if name is not None]
        if len(asked) > 1:
            raise InputError(
                f"only one target can be chosen, not {' and '.join('--' + kind for kind, _ in asked)}"
            )
        library = self.library(package)
        kind, name = asked[0] if asked else (None, None)
        if kind is None and library.manifest.lib and library.id not in self.members.values():
            kind = "lib"  # all that the graph builds of a dependency
        targets = self.targets(library)
        if (
            kind is None and not library.manifest.about["default-run"]
        ):  # Cargo passes over what it cannot build
            targets = [
                target
                for target in targets
                if not target.required_features or library.features.issuperset(target.required_features)
            ] or targets
        target = choose_target(library.manifest, targets, kind, name)
        return self._crate(library, target, tests or target.kind in ("test", "bench"))

    def as_example(self, file: str) -> CargoCrate:
        """A file that no target declares, as the root of one more example of its package."""
        folder = package_folder(file)
        if folder not in self.members:
            raise InputError(f"{file} is in no member of the workspace {self.directory}")
        library = self._member_library(self.members[folder])
        name = os.path.basename(file).removesuffix(".rs")
        target = Target("example", name, os.path.relpath(file, folder), library.manifest.edition)
        return self._crate(library, target, False)

    def candidates(self, file: str) -> Iterator[CargoCrate]:
        """The crates that may contain a file, the likeliest first."""
        file = os.path.abspath(file)
        folder = package_folder(file)
        if folder in self.members:
            library = self._member_library(self.members[folder])
        elif folder and (package := self.packages.in_folder(folder)):
            library = self.packages.library(package)
        elif (
            folder
            and folder != self.directory
            and (other := Workspace.find(folder, self.options, self.sources.hooks))
        ):
            self._others[other.directory] = other
            yield from other.candidates(file)
            return
        else:
            yield from self._outside_candidates(file)
            return
        path = os.path.relpath(file, folder)
        for target, is_test in likeliest_first(self.targets(library), path):
            yield self._crate(library, target, is_test)

    def _outside_candidates(self, file: str) -> Iterator[CargoCrate]:
        """For a file that no package's folder holds: the members' targets that reach out of their folders."""
        for folder, package in self.members.items():
            manifest = self.member_manifest(package)
            for target in discover_targets(manifest, folder, self.watched):
                home = os.path.dirname(os.path.normpath(os.path.join(folder, target.path)))
                if is_within(file, home):
                    yield self._crate(self._member_library(package), target, target.kind in ("test", "bench"))
