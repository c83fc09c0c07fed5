"""Downloads under a sandbox, which leaves Cargo's home read-only: ask for the fetch alone, build confined."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.wording import listing
from plugin.building.manifest_backup import ManifestBackup
from plugin.building.reach import refuse_out_of_reach
from plugin.operation import Context, Question
from plugin.runner.cargo_process import CargoResult, run_once
from plugin.runner.guard import Command, RefusedError
from plugin.runner.toolchain import rust_program
from plugin.runner.warning_policy import run_confined
from plugin.runner.working_folder import project_of
from resolver.cache_files import cargo_home
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.config import read_config
from resolver.cargo.lockfile import PackageId
from resolver.filesystem import Table
from resolver.logins import without_logins

_DENIED = r"(?i)permission denied|read-only file system|operation not permitted|access is denied"
_DOWNLOADING = (
    r"failed to (download|get `|load source|unpack|query replaced|update|fetch)|unable to (update|get)"
)
_CACHE_WARNING = r"(?m)^warning: failed to write cache, .*\n"
# These commands run none of the project's code, and only running them tells what to download.
_RESOLVING = ("add", "update", "fetch")
_EDITING = ("add", "remove", "update")


def was_denied_a_download(stderr: str) -> bool:
    stderr = re.sub(_CACHE_WARNING, "", stderr)
    return bool(re.search(_DENIED, stderr) and (re.search(_DOWNLOADING, stderr) or cargo_home() in stderr))


def run_with_downloads(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    """Runs it confined. If that shows that a download is needed, it goes on only with the user's yes."""
    name = command.subcommand
    backup, missed_before = None, []
    if workspace := _workspace(command, context):
        refuse_out_of_reach(command, workspace, context)
        if name in _EDITING:
            backup, missed_before = ManifestBackup(workspace), _missing(workspace)

    def attempt() -> tuple[CargoResult, bool]:
        """Also whether Cargo read an index that it could not keep."""
        result = run_confined(command, context, timeout, env)
        stderr, unsaved = re.subn(_CACHE_WARNING, "", result.stderr)
        return result._replace(stderr=stderr), bool(unsaved)

    confined, saw_new_index = attempt()
    is_dry_run = command.has("-n", "--dry-run")
    chose_crates = confined.ok and name in ("add", "update") and not is_dry_run
    was_denied = not confined.ok and confined.built is None and was_denied_a_download(confined.stderr)
    if confined.stopped or not (chose_crates or was_denied):
        return confined
    missing = _missing(_workspace(command, context))
    new = [crate for crate in missing if crate not in missed_before]
    if chose_crates and (command.has("--offline", "--frozen") or not (new or saw_new_index)):
        return confined
    steps = [command] if was_denied and name in _RESOLVING else []
    if name != "fetch" and not is_dry_run:
        steps.append(Command("fetch", command.only("--manifest-path", "--locked", "--offline", "--frozen")))
    asked_for = [spec.partition("@")[0] for spec in command.operands if name == "add"]
    wanted = [crate for crate in asked_for if was_denied or crate in (each.name for each in missing)]
    crates = tuple(dict.fromkeys([*wanted, *(crate.name for crate in (*new, *missing))]))

    if backup:  # before the question, which may stay open while the user edits, or end with the session
        backup.restore()
    verdict = None
    if steps and context.approve and not context.read_only:
        verdict = context.approve(Question(_question(steps, crates, context), crates))
    if not verdict:
        advice = _without_download(crates, was_declined=verdict is False)
        if backup:
            raise RefusedError(
                f"`{command.text}` was not done: Cargo.toml and Cargo.lock are as before.\n{advice}"
            )
        return confined._replace(advice=advice)
    if backup and command not in steps:
        confined = attempt()[0]

    results = []
    for step in steps:
        results.append(_run_unconfined(step, context, timeout))
        if not results[-1].ok:
            return results[-1]._replace(advice=f"This was the download that `{confined.command}` needs.")
    if chose_crates:
        return confined
    if name in _RESOLVING:
        return results[0]
    if name == "remove":  # `remove` has edited the manifest already, so the fetch completes it
        return results[0]._replace(subcommand=name, command=confined.command)
    return attempt()[0]


def _run_unconfined(command: Command, context: Context, timeout: float) -> CargoResult:
    # Cargo asks rustc about itself even here, and the project's configuration could name another program.
    compiler = {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
    compiler["RUSTC"] = os.environ.get("RUSTC") or rust_program("rustc", context.cwd)
    return run_once(command, context._replace(sandbox=()), timeout, compiler)


def _workspace(command: Command, context: Context) -> Workspace | None:
    options = BuildOptions(offline=True, read_only=context.read_only)
    with suppress(CbhError):  # Cargo will say what is wrong
        return Workspace.find(project_of(command, context.cwd), options)
    return None


def _missing(workspace: Workspace | None) -> list[PackageId]:
    """What `cargo fetch` would download, as far as the disk tells; direct dependencies first."""
    if workspace is None:
        return []
    with suppress(CbhError):
        return [package.id for package in workspace.packages.all() if not _cargo_has(package.id, workspace)]
    return []


def _cargo_has(package: PackageId, workspace: Workspace) -> bool:
    """A copy in our own cache is of no use to a build."""
    registry = workspace.sources.registry(package.source)
    if registry is None:
        return package.source.startswith("path+") or workspace.sources.has(package, "")
    stem = f"{package.name}-{package.version}"
    return any(os.path.isfile(registry.archives(folder, stem)[0]) for folder in registry.folders(Inputs()))


def _named(crates: Sequence[str]) -> str:
    return listing(list(crates), 8) or "dependencies"


def _without_download(crates: Sequence[str], was_declined: bool) -> str:
    if was_declined:
        return (
            f"The user declined the download of {_named(crates)}. Do not get it another way: "
            "use the crates that are already there. The user can type /cargo-fetch to allow it."
        )
    return (
        f"The sandbox keeps Cargo from downloading {_named(crates)} into {cargo_home()}. "
        "Typing /cargo-fetch allows that."
    )


def _question(steps: list[Command], crates: Sequence[str], context: Context) -> str:
    commands = " and ".join(f"`{step.text}`" for step in steps)
    question = (
        f"Download {_named(crates)}? "
        f"This runs {commands} outside the sandbox, "
        f"to put all that the project lacks into {cargo_home()}. Nothing is built."
    )
    users_own = _credential_settings(read_config(cargo_home(), Inputs()))
    projects = [s for s in _credential_settings(read_config(context.cwd, Inputs())) if s not in users_own]
    if projects:
        question += f" The project's configuration may run a program there: {'; '.join(projects)}."
    return without_logins(question)


def _credential_settings(config: Table, prefix: str = "") -> list[str]:
    found = []
    for key, value in config.items():
        if isinstance(value, dict):
            found += _credential_settings(value, f"{prefix}{key}.")
        elif re.search("credential-(provider|alias)", prefix + key):
            found.append(f"{prefix}{key} = {value!r}")
    return found
