"""Start an application's program, and take down what it prints."""

import re
import shlex
import shutil
from pathlib import Path

from corpus.crates.pins import Pin
from corpus.crates.run_tests import isolation
from corpus.processes import difference, run
from grammar.errors import CbhError
from plugin.runner.process import ending

_CLOCK = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?")


def private_folders(output: Path) -> dict[str, str]:
    """Variables that give a process an empty home and temporary folder in place of the user's."""
    home = output / "home"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    return dict.fromkeys(("HOME", "TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(home))


def transcript(pin: Pin, program: Path, line: str, cwd: Path) -> str:
    env = private_folders(program.parent) | dict(pin.env)
    finished = run([*isolation(), program, *shlex.split(line)], cwd, env, timeout=120)
    streams = f"stdout:\n{finished.stdout}\nstderr:\n{finished.stderr}"
    return _CLOCK.sub("TIME", f"{ending(finished.exit_code, finished.stopped)}\n{streams}")


def differences(pin: Pin, program: Path, cwd: Path, expected: dict[str, str | None]) -> dict[str, str]:
    found = {}
    for line, original in expected.items():
        before, now = (
            re.sub(pin.unpromised, "", text) for text in (original or "", transcript(pin, program, line, cwd))
        )
        if now != before:
            found[f"`{line}`"] = difference(before, now)
    return found


def steady_transcripts(pin: Pin, program: Path, cwd: Path) -> dict[str, str | None]:
    transcripts: dict[str, str | None] = {}
    for line in pin.runs:
        transcripts[line] = transcript(pin, program, line, cwd)
        if transcript(pin, program, line, cwd) != transcripts[line]:
            raise CbhError(f"`{program.name} {line}` does not print the same twice")
    return transcripts
