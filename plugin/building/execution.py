"""Runs a Cargo command within the caller's permissions."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from plugin.operation import Context
from plugin.runner.cargo_process import CargoResult
from plugin.runner.guard import Command
from plugin.runner.permissions import without_writing
from plugin.runner.warning_policy import run_confined


def execute(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None = None
) -> CargoResult:
    """For commands from `guard`, and our own fixed ones."""
    if context.read_only:
        command = without_writing(command)
    if not context.sandbox or command.is_inquiry:
        return run_confined(command, context, timeout, env)
    from plugin.building.downloads import run_with_downloads

    return run_with_downloads(command, context, timeout, env)


def scratch_folder(context: Context) -> AbstractContextManager[str]:
    """A temporary folder that Cargo can use. A sandbox may have its own in place of the system's."""
    from tempfile import TemporaryDirectory

    is_confined = bool(context.sandbox) and not context.read_only
    return TemporaryDirectory(prefix=".cbh-", dir=context.cwd if is_confined else None)
