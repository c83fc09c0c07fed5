"""The shared library of a proc macro crate: the one that Cargo has built, or a new build of just that."""

import json
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from expander.expanders.runner import RunFailed
from expander.failures import Status
from expander.incremental.inputs import Inputs
from expander.nameres.session import Cancelled
from plugin.operation import Context
from resolver.cargo import CargoCrate
from resolver.cargo.closure import closure_of
from resolver.cargo.workspace_layout import MANIFEST
from resolver.filesystem import read_toml
from resolver.store import Key, load, save

_HELP = "`cargo check` shows all that is wrong with it"


class Dylib(NamedTuple):
    path: str
    place_method: str  # a method of `Span` that it calls and the server answers falsely, if any
    is_published: bool  # so that no edit can make Cargo build it again


def is_published(crate: CargoCrate) -> bool:
    """Whether the crate and all that it is built from are published."""
    return all(crate.build.workspace.sources.is_immutable(package.source) for package in closure_of(crate))


class Libraries:
    """`expected` names the crates that are likely to be asked for, so that one build can make them all."""

    def __init__(
        self, context: Context, server: str, offline: bool, expected: Callable[[], Iterable[CargoCrate]]
    ) -> None:
        self._context = context
        self._server = server
        self._offline = offline
        self._expected = expected
        self._found: dict[str, Dylib | RunFailed] = {}  # by the crate's folder

    def library_of(self, crate: CargoCrate) -> Dylib:
        if crate.directory not in self._found and not self._recall(crate):
            wanted = {crate.directory: crate}
            # A first build is slow, so it also makes the others. Checking an earlier one need not find them.
            if load(self._key(crate), Inputs()) is None:
                expected, self._expected = self._expected(), tuple
                wanted |= {
                    other.directory: other
                    for other in expected
                    if other.directory not in self._found and not self._recall(other)
                }
            self._build(list(wanted.values()))
        found = self._found[crate.directory]
        if isinstance(found, RunFailed):
            raise found
        return found

    def _key(self, crate: CargoCrate) -> Key:
        workspace = crate.build.workspace
        closure = [(*package, features) for package, features in closure_of(crate).items()]
        settings = workspace.platform(for_host=True).flags, workspace.layout.settings["profile"]
        return Key(
            "scripts", ("proc macro", crate.id[:], closure, self._server, workspace.build_dir, settings)
        )

    def _recall(self, crate: CargoCrate) -> bool:
        """Only Cargo knows whether editable code has to be built again."""
        record = load(self._key(crate), Inputs()) if is_published(crate) else None
        if record is not None:
            self._found[crate.directory] = Dylib(*record.value)
        return record is not None

    def _build(self, crates: list[CargoCrate]) -> None:
        from plugin.building.execution import execute, scratch_folder
        from plugin.proc_macros.place_methods import place_method_in
        from plugin.runner.cargo_process import DEFAULT_TIMEOUT
        from plugin.runner.guard import Command, Option
        from plugin.runner.process import ending

        workspace, context = crates[0].build.workspace, self._context
        context.progress(f"Building {', '.join(sorted(crate.package for crate in crates))}")
        with scratch_folder(context) as folder:
            options = [
                Option("--manifest-path", _write_package(crates, folder)),
                Option("--target-dir", workspace.target_dir),
                Option("--message-format", "json"),
                Option("--keep-going"),
            ]
            options += [Option("--target", workspace.options.target)] if workspace.options.target else []
            options += [Option("--offline")] if self._offline else []
            is_apart = workspace.build_dir != workspace.target_dir
            env = {"CARGO_BUILD_BUILD_DIR": workspace.build_dir} if is_apart else {}
            command = Command("check", tuple(options))
            result = execute(command, context._replace(cwd=workspace.directory), DEFAULT_TIMEOUT, env)
        if result.stopped == "cancelled":
            raise Cancelled
        built = _libraries_in(result.stdout)
        errors = [each for each in result.diagnostics if each.level == "error"]
        for crate in crates:
            version = (crate.target.name.replace("-", "_"), crate.version)
            if (library := built.get(version)) is not None:
                found = Dylib(library, place_method_in(library, crate), is_published(crate))
                self._found[crate.directory] = found
                inputs = Inputs()
                inputs.modified(library)
                inputs.modified(self._server)
                save(self._key(crate), inputs.seen, tuple(found), read_only=False)
                continue
            problem = f"Cargo {ending(result.exit_code, result.stopped)}"
            if errors and not result.stopped:
                place = f"{errors[0].file}:{errors[0].line}: " if errors[0].file else ""
                problem = place + " ".join(errors[0].message.split())
            message = f"cannot be run, since {crate.package} was not built: {problem}"
            self._found[crate.directory] = RunFailed(Status.INVALID, message, result.advice or _HELP)


def _write_package(crates: list[CargoCrate], folder: str) -> str:
    import shutil

    from plugin.proc_macros.build_manifest import manifest_for

    root = crates[0].build.workspace.root
    root_manifest = read_toml(os.path.join(root, MANIFEST), Inputs()) or {}
    for name, text in ((MANIFEST, manifest_for(crates, root_manifest, root)), ("lib.rs", "#![no_std]\n")):
        with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
            file.write(text)
    if os.path.isfile(lockfile := os.path.join(root, "Cargo.lock")):
        shutil.copyfile(lockfile, os.path.join(folder, "Cargo.lock"))
    return os.path.join(folder, MANIFEST)


def _libraries_in(messages: str) -> dict[tuple[str, str], str]:
    """By crate name and version. The sources may be in Cargo's home now, where ours were in our cache."""
    libraries = {}
    for line in messages.splitlines():
        if line.startswith('{"reason":"compiler-artifact"') and '"kind":["proc-macro"]' in line:
            artifact = json.loads(line)
            version = artifact["package_id"].rpartition("#")[2].rpartition("@")[2]
            for file in artifact["filenames"]:
                if file.endswith((".so", ".dylib", ".dll")):
                    libraries[artifact["target"]["name"].replace("-", "_"), version] = file
    return libraries
