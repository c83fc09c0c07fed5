"""Adds to each compiler error the facts that fix it.

The work is done in a process of its own, so that no fault in it, and no slow crate, can cost the diagnostics.
"""

import json
import os
import pickle
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from plugin.operation import Context
from plugin.runner import process
from plugin.runner.cargo_process import CargoResult
from plugin.runner.compiler_messages import CompilerDiagnostic, Hint
from plugin.runner.guard import Command
from resolver.cargo.confinement import Confinement, current
from resolver.cargo.options import BuildOptions
from resolver.child_process import python_command

_ERRORS_HINTED = 20
_SECONDS = 8.0


class HintJob(NamedTuple):
    errors: dict[int, CompilerDiagnostic]  # by their places in the result
    root: str  # what their relative paths start from
    build: BuildOptions
    half_time: float  # by `time.time`
    confinement: Confinement | None = None
    sandbox: tuple[str, ...] = ()  # that of the build, for its proc macros


def with_hints(result: CargoResult, command: Command, context: Context) -> CargoResult:
    """`result` with the hints that were found in time."""
    errors = [(n, d) for n, d in enumerate(result.diagnostics) if d.level == "error" and d.primary]
    seconds = _seconds()
    if not errors or seconds <= 0 or context.cancelled():
        return result
    job = HintJob(
        dict(errors[:_ERRORS_HINTED]),
        result.root or context.cwd,
        _build(command, context),
        time.time() + seconds / 2,
        current(),
        tuple(context.sandbox),
    )
    diagnostics = list(result.diagnostics)
    try:
        done = _run(job, context, seconds)
    except (CbhError, OSError):
        return result
    for line in done.stdout.splitlines():
        with suppress(ValueError):  # the last line may be cut short
            number, kind, text = json.loads(line)
            error = diagnostics[number]
            diagnostics[number] = error._replace(hints=(*error.hints, Hint(kind, text)))
    advice = None
    if done.stopped == "timeout":
        advice = f"Some hints were not ready in {seconds:g} s. One search indexes the crates for next time."
    elif os.environ.get("CBH_TRACEBACK") and "Traceback" in done.stderr:
        advice = done.stderr
    return result._replace(diagnostics=tuple(diagnostics), advice=result.advice or advice)


def _seconds() -> float:
    try:
        return float(os.environ.get("CBH_HINT_SECONDS", _SECONDS))
    except ValueError:
        return _SECONDS


def _build(command: Command, context: Context) -> BuildOptions:
    return BuildOptions(
        tuple(option.value or "" for option in command.only("-F", "--features")),
        command.has("--all-features"),
        command.has("--no-default-features"),
        next((option.value for option in command.only("--target")), None),
        offline=True,  # the build has just read every source that matters
        read_only=context.read_only,
    )


def _run(job: HintJob, context: Context, seconds: float) -> process.Finished:
    def report(block: bytes) -> bytes:
        if block.strip():
            context.progress(block.strip().rpartition(b"\n")[2].decode(errors="replace"))
        return block

    with tempfile.TemporaryFile() as file:
        pickle.dump(job, file)
        file.seek(0)
        # It needs no sandbox, and starts proc macros in the build's. Read-only keeps no log.
        quiet = context._replace(sandbox=(), read_only=True)
        return process.run(
            python_command("plugin.hints.hint_process"), quiet, seconds, stdin=file, on_stderr=report
        )
