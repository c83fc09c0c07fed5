"""Downloads under a sandbox, which leaves Cargo's home read-only: ask for the fetch alone, build confined."""

import os
import re
from collections.abc import Mapping

from expander.incremental.inputs import Inputs
from plugin.operation import Context
from plugin.runner.cargo import CargoResult, run_once
from plugin.runner.guard import Command
from plugin.runner.toolchain import rust_program
from plugin.runner.warning_policy import run_confined
from resolver.cargo.config import read_config
from resolver.filesystem import Table
from resolver.logins import without_logins
from resolver.store import cargo_home

_DENIED = r"(?i)permission denied|read-only file system|operation not permitted|access is denied"
_DOWNLOADING = (
    r"failed to (download|get `|load source|unpack|query replaced|update|fetch)|unable to (update|get)"
)
_CACHE_WARNING = r"(?m)^warning: failed to write cache, .*\n"
# These commands run none of the project's code, and only running them tells what to download.
_RESOLVING = ("add", "update", "fetch")


def was_denied_a_download(stderr: str) -> bool:
    stderr = re.sub(_CACHE_WARNING, "", stderr)
    return bool(re.search(_DENIED, stderr) and (re.search(_DOWNLOADING, stderr) or cargo_home() in stderr))


def download_if_denied(
    command: Command, confined: CargoResult, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    """The result of the confined run, unless the sandbox kept it from downloading."""
    stderr, unsaved = re.subn(_CACHE_WARNING, "", confined.stderr)
    confined = confined._replace(stderr=stderr)
    name, is_dry_run = command.subcommand, command.has("-n", "--dry-run")
    fetch = Command("fetch", command.only("--manifest-path", "--locked", "--offline", "--frozen"))
    if confined.ok and unsaved and name in ("add", "update") and not is_dry_run:
        steps = [fetch]  # it chose crates that are new here, and the next step will want their source
    elif confined.ok or confined.built is not None or not was_denied_a_download(stderr):
        return confined
    else:
        steps = [command] if name in _RESOLVING else []
        if name != "fetch" and not is_dry_run:
            steps.append(fetch)
    if not (
        steps and context.approve and not context.read_only and context.approve(_question(steps, context))
    ):
        return confined._replace(
            advice=f"The sandbox keeps Cargo from writing to {cargo_home()}, and no download was approved. "
            "Ask the user to run /cargo-fetch or `cargo fetch`, or use the crates that are already there."
        )

    # Cargo asks rustc about itself even here, and the project's configuration could name another program.
    compiler = {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
    compiler["RUSTC"] = os.environ.get("RUSTC") or rust_program("rustc", context.cwd)
    results = []
    for step in steps:
        results.append(run_once(step, context._replace(sandbox=()), timeout, compiler))
        if not results[-1].ok:
            return results[-1]._replace(advice=f"This was the download that `{confined.command}` needs.")
    if confined.ok:
        return confined
    if name in _RESOLVING:
        return results[0]
    if name == "remove":  # `remove` has edited the manifest already, so the fetch completes it
        return results[0]._replace(subcommand=name, command=confined.command)
    return run_confined(command, context, timeout, env)


def _question(steps: list[Command], context: Context) -> str:
    commands = " and ".join(f"`{step.text}`" for step in steps)
    question = (
        f"Run {commands} outside the sandbox, to download dependencies into {cargo_home()}. Nothing is built."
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
