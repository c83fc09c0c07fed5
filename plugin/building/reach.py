"""What Cargo must write but the sandbox does not reach, as in a session on a workspace's member."""

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from plugin.operation import Context
from plugin.runner import process
from plugin.runner.flags import COMPILING
from plugin.runner.guard import Command, RefusedError, contains
from resolver.cargo import Workspace
from resolver.cargo.versions import lockfile_path
from resolver.filesystem import ancestors

_BUILDING = (*COMPILING, "rustc", "clean")
_LOCKING = ("add", "remove", "update")
_UNWRITABLE = 13
_PROBE = f"""
import sys, tempfile
try:
    tempfile.NamedTemporaryFile(dir=sys.argv[1]).close()
except OSError:
    sys.exit({_UNWRITABLE})
"""


class Obstacle(NamedTuple):
    cause: str
    fix: str


def obstacles(workspace: Workspace, context: Context, command: Command | None = None) -> Iterator[Obstacle]:
    """For one command, or else for any."""
    if not (workspace.members and context.sandbox and context.writable) or context.read_only:
        return
    lockfile = lockfile_path(workspace.layout, workspace.config)
    subcommand = command.subcommand if command else None
    builds = not command or (subcommand in _BUILDING and not command.has("--target-dir"))
    locks = subcommand in (None, *_LOCKING) or (subcommand != "fmt" and not os.path.exists(lockfile))
    needed = [workspace.target_dir, workspace.build_dir] if builds else []
    if locks:
        needed.append(lockfile)
    for path in dict.fromkeys(needed):
        if _is_writable(path, context):
            continue
        cause = f"Cargo has to write {path}, and this session may write only in {context.writable[0]}"
        if contains(workspace.root, path):
            fix = f"Open a session on the workspace's root, {workspace.root}, or give this one full access."
        else:
            fix = "Move it with CARGO_TARGET_DIR or Cargo's configuration, or give this session full access."
        yield Obstacle(cause, fix)


def refuse_out_of_reach(command: Command, workspace: Workspace, context: Context) -> None:
    """Cargo would edit a manifest first, and then say only "Permission denied"."""
    if command.has("-n", "--dry-run") or command.subcommand in ("new", "init"):
        return
    if obstacle := next(obstacles(workspace, context, command), None):
        raise RefusedError(
            f"`cargo {command.subcommand}` was not run, and no file was changed.\n"
            f"{obstacle.cause}.\n{obstacle.fix}"
        )


def _is_writable(path: str, context: Context) -> bool:
    if any(contains(folder, path) for folder in context.writable):
        return True
    # A sandbox leaves more open than it says, such as the temporary folder.
    folder = next(filter(os.path.isdir, ancestors(path)))
    return (
        process.run([sys.executable, "-I", "-S", "-c", _PROBE, folder], context, 20).exit_code != _UNWRITABLE
    )
