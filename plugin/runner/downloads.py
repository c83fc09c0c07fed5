"""Downloads under a sandbox, which leaves Cargo's home read-only: ask for the fetch alone, build confined."""

import os
import re
from collections.abc import Mapping

from plugin.operation import Context
from plugin.runner.cargo import CargoResult, run_once
from plugin.runner.guard import Command
from plugin.runner.toolchain import rust_program
from resolver.cargo.config import read_config
from resolver.cargo.inputs import Inputs, Table
from resolver.cargo.store import cargo_home

_DENIED = r"(?i)permission denied|read-only file system|operation not permitted|access is denied"
_DOWNLOADING = (
    r"failed to (download|get `|load source|unpack|query replaced|update|fetch)|unable to (update|get)"
)
# These run none of the project's code, and it takes their own resolution to know what to download.
_RESOLVING = ("add", "update", "fetch")


def was_denied_a_download(stderr: str) -> bool:
    return bool(re.search(_DENIED, stderr) and (re.search(_DOWNLOADING, stderr) or cargo_home() in stderr))


def download_and_retry(
    command: Command, failed: CargoResult, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    """`failed` as it is, unless the sandbox kept it from downloading."""
    if not was_denied_a_download(failed.stderr):
        return failed
    fetch = Command("fetch", command.only("--manifest-path", "--locked", "--offline", "--frozen"))
    steps = [command] if command.subcommand in _RESOLVING else []
    if command.subcommand != "fetch" and not command.has("-n", "--dry-run"):
        steps.append(fetch)
    if (
        not steps
        or context.read_only
        or not context.approve
        or not context.approve(_question(steps, context))
    ):
        return failed._replace(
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
            return results[-1]
    if command.subcommand in _RESOLVING:
        return results[0]
    if command.subcommand == "remove":  # it edits the manifest before it resolves, so only that was left
        return results[0]._replace(subcommand="remove", command=failed.command)
    return run_once(command, context, timeout, env)


def _question(steps: list[Command], context: Context) -> str:
    commands = " and ".join(f"`cargo {' '.join(step.words())}`" for step in steps)
    question = (
        f"Run {commands} outside the sandbox, to download dependencies into {cargo_home()}. Nothing is built."
    )
    users_own = _credential_settings(read_config(cargo_home(), Inputs()))
    projects = [s for s in _credential_settings(read_config(context.cwd, Inputs())) if s not in users_own]
    if projects:
        question += f" The project's configuration may run a program there: {'; '.join(projects)}."
    return question


def _credential_settings(config: Table, prefix: str = "") -> list[str]:
    found = []
    for key, value in config.items():
        if isinstance(value, dict):
            found += _credential_settings(value, f"{prefix}{key}.")
        elif re.search("credential-(provider|alias)", prefix + key):
            found.append(f"{prefix}{key} = {value!r}")
    return found
