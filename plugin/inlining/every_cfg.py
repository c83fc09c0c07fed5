"""The workspace's targets with no cfg decided, so that all of their code is read."""

import os
from contextlib import suppress
from functools import cached_property

from expander.crates import Crate
from expander.incremental.inputs import Inputs
from expander.inline.inlining import Codebase
from expander.inline.texts import Texts
from grammar.errors import InputError
from grammar.source import Source, read_source
from resolver.cargo import CargoCrate, Workspace
from resolver.cargo.lockfile import PackageId
from resolver.filesystem import is_within


class UndecidedCrate:
    """Implements `expander.crates.Crate`. A member that it depends on is undecided too."""

    is_immutable = is_from_registry = False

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


def code_of(workspace: Workspace) -> Codebase:
    """Every target of every member, and the members' Rust files whether a target has them or not."""
    crates: list[Crate] = []
    libraries: dict[PackageId, UndecidedCrate] = {}
    for member in workspace.members.values():
        for crate in workspace.crates_to_check(workspace.library(member.name)):
            crates.append(undecided := UndecidedCrate(crate, libraries))
            if crate.target == crate.manifest.lib:
                libraries[member] = undecided
    built = [os.path.realpath(folder) for folder in (workspace.target_dir, workspace.build_dir)]

    def is_editable(file: str) -> bool:
        return not any(is_within(file, folder) for folder in built)

    files = {os.path.realpath(file) for folder in workspace.members for file in Inputs().rust_files(folder)}
    sources: dict[str, Source] = {}
    for file in sorted(filter(is_editable, files)):
        with suppress(InputError):  # if a target has the file, it says so when it is read
            sources[file] = read_source(file, 2021)
    return Codebase(crates, list(libraries.values()), Texts(sources), is_editable)
