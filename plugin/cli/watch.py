"""`cbh expand --watch`: prints again on each save. The project stays in memory between rounds."""

import os
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from expander.incremental.inputs import Inputs, is_unchanged, source_paths
from grammar.errors import CbhError
from plugin.cli.output import line, write
from plugin.expanding.driver import normalized
from plugin.expanding.request import Request
from plugin.expanding.result import ExpandResult
from plugin.operation import Context, explain

_PAUSE = 0.05
_CLEAR_SCREEN = "\x1b[H\x1b[2J\x1b[3J"


def watch(request: Request, show: Callable[[], ExpandResult]) -> NoReturn:
    """An error ends only its own round, since a file is often broken between two saves."""
    file = normalized(request, Context(os.getcwd(), is_command_line=True)).file
    folders = [] if file else [os.getcwd()]
    last = Inputs()
    while True:
        # Taken first, so that a save during the round starts another.
        watched = _sources(folders, file)
        if sys.stdout.isatty():
            sys.stdout.write(_CLEAR_SCREEN)
        try:
            result = show()
        except CbhError as error:
            write(sys.stderr, f"error: {line(explain(error))}")
            for path in source_paths(last.seen):
                watched.modified(path)
        else:
            last, folders = _read_by(result)
            watched.include(last.seen, with_volatile=False)
            watched.include(_sources(folders, None).seen)
            result.driver.close()
        write(sys.stderr, "Waiting for a save; Ctrl-C ends this.\n")
        while is_unchanged(watched.seen):
            time.sleep(_PAUSE)


def _sources(folders: list[str], file: str | None) -> Inputs:
    inputs = Inputs()
    files = [os.path.abspath(file)] if file else []
    for folder in folders:
        files += [os.path.join(folder, "Cargo.toml"), *inputs.rust_files(folder)]
    for path in files:
        inputs.modified(path)
    return inputs


def _read_by(result: ExpandResult) -> tuple[Inputs, list[str]]:
    """What the expansion rests on, and the folders of the editable packages among that."""
    inputs, workspace = Inputs(), result.driver.workspace
    if workspace is not None:
        inputs.include(workspace.all_inputs().seen, with_volatile=False)
    units = [unit for unit in result.driver.session.units.values() if not unit.crate.is_immutable]
    for unit in units:
        inputs.include(unit.inputs.seen, with_volatile=False)
    folders = {os.path.dirname(unit.crate.root) for unit in units if unit.crate.version}
    return inputs, sorted(folders)
