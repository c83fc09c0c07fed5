"""Checks each broken program with plain cargo and with ours, and its fixed version with cargo."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus.hints.broken_programs import BrokenProgram, lay_out
from corpus.processes import CACHE, CHECKOUT, checked, run
from grammar.errors import CbhError

_HOME = CACHE / "hints"
_ENV = {
    "CARGO_TARGET_DIR": str(_HOME / "target"),
    "CBH_CACHE_DIR": str(_HOME / "cache"),
    "RUSTFLAGS": "",
    "PYTHONPATH": str(CHECKOUT),
}
_CBH = [sys.executable, "-c", "import sys, plugin.cli; sys.exit(plugin.cli.main())"]


class Reports(NamedTuple):
    program: BrokenProgram
    rustc: str
    ours: str


def check_fixes(programs: Sequence[BrokenProgram], name: str) -> None:
    folder = _HOME / f"{name}-fixed"
    lay_out(programs, folder, fixed=True)
    checked(run(["cargo", "check", "--quiet", "--keep-going"], folder, _ENV), "checking the fixed programs")


def answers(programs: Sequence[BrokenProgram], name: str, only: Sequence[BrokenProgram]) -> Iterator[Reports]:
    """The package holds all of `programs`, so that its dependencies' features do not depend on `only`."""
    folder = _HOME / name
    lay_out(programs, folder, fixed=False)
    for program in only:
        yield Reports(program, _rustc(program, folder), _ours(program, folder))


def _rustc(program: BrokenProgram, folder: Path) -> str:
    plain = run(["cargo", "check", "--quiet", "--bin", program.name], folder, _ENV)
    if f'(bin "{program.name}") due to' not in plain.stderr:
        raise CbhError(f"rustc does not reject {program.name}:\n{plain.stderr[-3000:]}")
    return plain.stderr


def _ours(program: BrokenProgram, folder: Path) -> str:
    return run([*_CBH, "cargo", "check", "--bin", program.name], folder, _ENV).stdout
