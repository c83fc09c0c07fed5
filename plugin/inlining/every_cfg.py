"""The workspace's targets with no cfg decided, so that all of their code is read."""

import os
from functools import cached_property

from expander.crates import Crate
from expander.incremental.inputs import Inputs
from expander.inline.texts import Texts
from grammar.errors import InputError
from grammar.source import Source, read_source
from resolver.cargo import CargoCrate, Workspace
from resolver.cargo.lockfile import PackageId
from resolver.filesystem import is_within


class UndecidedCrate:
    """Implements `expander.crates.Crate`. A member that it depends on is undecided too."""

    is_immutable = False

    def __init__(self, crate: CargoCrate, libraries: dict[PackageId, "UndecidedCrate"]) -> None:
        self._crate = crate
        self._libraries = libraries
        self.name, self.package, self.version = crate.name, crate.package, crate.version
        self.root, self.edition, self.is_proc_macro = crate.root, crate.edition, crate.is_proc_macro
        self.env, self.compiler_path = crate.env, crate.compiler_path

    @cached_property
    def dependencies(self) -> dict[str, Crate]:
        return {name: self._libraries.get(each.id, each) for name, each in self._crate.dependencies.items()}

    def cfg(self, name: str, value: str | None) -> bool | None:
        return None


def undecided_crates(workspace: Workspace) -> tuple[list[Crate], list[Crate]]:
    """Every target of every member, and the libraries among them."""
    crates: list[Crate] = []
    libraries: dict[PackageId, UndecidedCrate] = {}
    for member in workspace.members.values():
        for crate in workspace.crates_to_check(workspace.library(member.name)):
            crates.append(undecided := UndecidedCrate(crate, libraries))
            if crate.target == crate.manifest.lib:
                libraries[member] = undecided
    return crates, list(libraries.values())


def texts_of(workspace: Workspace, crates: list[Crate]) -> Texts:
    """The members' Rust files, without those that a build made or that are not text."""
    folders = {*workspace.members, *(os.path.dirname(crate.root) for crate in crates)}
    files = {os.path.realpath(file) for folder in folders for file in Inputs().rust_files(folder)}
    built = [os.path.realpath(folder) for folder in (workspace.target_dir, workspace.build_dir)]
    sources: dict[str, Source] = {}
    for file in sorted(files | {os.path.realpath(crate.root) for crate in crates}):
        if not any(is_within(file, folder) for folder in built):
            try:
                sources[file] = read_source(file, 2021)
            except InputError:
                continue  # a target that has it says so when it is read
    return Texts(sources)
