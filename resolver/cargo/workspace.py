"""A Cargo workspace, read without running Cargo."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from expander.incremental.inputs import Inputs, is_unchanged
from grammar.errors import InputError
from grammar.wording import listing
from resolver.cargo import confinement
from resolver.cargo.config import read_config, without_secrets
from resolver.cargo.crate import Build, CargoCrate
from resolver.cargo.graph import BuildRoot
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Target, TargetKind
from resolver.cargo.options import BuildOptions, Hooks
from resolver.cargo.settings import Queries, Query, WorkspaceSettings
from resolver.cargo.targets import choose_target, discover_targets, likeliest_first
from resolver.cargo.workspace_layout import MANIFEST, WorkspaceLayout, load_layout, package_folder
from resolver.filesystem import ancestors, is_within

if TYPE_CHECKING:
    from resolver.cargo.packages import Packages

_DEFAULTS = BuildOptions()
_SILENT = Hooks()


class Workspace(WorkspaceSettings):
    """Adds the builds, and chooses among their crates."""

    def __init__(
        self, directory: str, layout: WorkspaceLayout, inputs: Inputs, options: BuildOptions, hooks: Hooks
    ) -> None:
        super().__init__(directory, layout, inputs, options, hooks)
        self._builds: dict[tuple[BuildRoot, ...], Build] = {}
        self._others: dict[str, Workspace] = {}  # those that a file which was asked for belongs to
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
        layout = WorkspaceLayout(
            directory, None, {}, [], 2, {"patch": {}, "replace": {}, "profile": {}}, config
        )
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

    def answers(self, queries: Iterable[Query]) -> Queries:
        """Repeats the recorded queries on the packages' libraries."""
        return {query: self.packages.library(PackageId(*query[0])).answer(query) for query in queries}

    @cached_property
    def packages(self) -> "Packages":
        from resolver.cargo.packages import Packages

        return Packages(self, self.build)

    def build(self, roots: tuple[BuildRoot, ...]) -> Build:
        if roots not in self._builds:
            self._builds[roots] = Build(self, roots)
        return self._builds[roots]

    def _member_library(self, package: PackageId) -> CargoCrate:
        manifest = self.member_manifest(package)
        roots = self.requested({package: manifest}, dev=False)
        current = self.members.get(self.layout.current or "")
        if self.layout.resolver == 1 and current and current != package:
            roots += (BuildRoot(current),)  # resolver 1 always counts the package in the working directory
        return self.build(roots).crate(package, manifest.is_proc_macro)

    def crates_to_check(self, library: CargoCrate) -> list[CargoCrate]:
        """Each target of a member, with the dependencies that its tests have."""
        return [
            self._crate(library, target, target.kind not in ("build", "example"))
            for target in library.package_targets()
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
        targets = library.package_targets()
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

    def crates_of(self, package: str | None = None, with_tests: bool = False) -> list[CargoCrate]:
        """Each target of a package. `with_tests` adds the library and the binaries under `cfg(test)`."""
        library = self.library(package)
        if library.id not in self.members.values():
            return [library]  # all that the graph builds of a dependency
        crates = []
        for target in library.package_targets():
            crates.append(self._crate(library, target, target.kind in ("test", "bench")))
            if with_tests and target.kind in ("lib", "proc-macro", "bin"):
                crates.append(self._crate(library, target, True))
        return crates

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
        for target, is_test in likeliest_first(library.package_targets(), path):
            yield self._crate(library, target, is_test)

    def _outside_candidates(self, file: str) -> Iterator[CargoCrate]:
        """For a file that no package's folder holds: the members' targets that reach out of their folders."""
        for folder, package in self.members.items():
            manifest = self.member_manifest(package)
            for target in discover_targets(manifest, folder, self.watched):
                home = os.path.dirname(os.path.normpath(os.path.join(folder, target.path)))
                if is_within(file, home):
                    yield self._crate(self._member_library(package), target, target.kind in ("test", "bench"))
