"""A caller's Cargo command from start to end: guard it, run it, then add advice and hints."""

import os
from collections.abc import Sequence

from plugin.building.execution import execute
from plugin.operation import Context
from plugin.runner.cargo_process import DEFAULT_TIMEOUT, CargoResult
from plugin.runner.guard import Command
from plugin.runner.permissions import refuse_foreign_target
from plugin.runner.working_folder import placed


def run_cargo(
    words: Sequence[str], context: Context, timeout: float = DEFAULT_TIMEOUT, manifest_path: str | None = None
) -> CargoResult:
    """`words` are what would follow `cargo`. Raises `RefusedError` before anything starts."""
    command, folder = placed(words, context.cwd, manifest_path)
    result = _run_guarded(command, context._replace(cwd=folder), timeout)
    root = result.root or folder
    return result._replace(root=None if os.path.realpath(root) == os.path.realpath(context.cwd) else root)


def _run_guarded(command: Command, context: Context, timeout: float) -> CargoResult:
    if command.subcommand == "clean" and not command.is_inquiry and not context.read_only:
        refuse_foreign_target(command, context, timeout)
    if command.subcommand == "add" and any("@" in spec for spec in command.operands):
        from plugin.building.upgrades import add

        return add(command, context, timeout)
    if command.subcommand == "update" and not command.is_inquiry:
        from plugin.building.upgrades import update

        return update(command, context, timeout)
    result = execute(command, context, timeout)
    if result.errors and not result.stopped:
        from plugin.hints import with_hints

        return with_hints(result, command, context)
    return result
