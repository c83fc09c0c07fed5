"""The traps: `run/NAME.rs` prints `run/NAME.stdout`, and rustc rejects `reject/NAME.rs` for its macro."""

from pathlib import Path

from corpus.processes import checked, difference, read, write
from corpus.programs.program import Program
from corpus.rust_text import MacrosInText
from grammar.errors import CbhError

TRAPS = sorted((Path(__file__).parent.parent / "traps").glob("*/*.rs"))


def check_original(trap: Path, folder: Path) -> None:
    """Raises unless the trap does with this compiler what it is kept for."""
    program = _copy(trap, folder)
    if trap.parent.name == "run":
        _check_output(trap, program)
    elif program.compile("--emit=metadata").ok:
        raise CbhError("rustc accepts it")


def check_expansion(trap: Path, folder: Path) -> None:
    program = _copy(trap, folder)
    expanded = program.expand()
    if trap.parent.name == "reject":
        if expanded.ok or not expanded.failed_calls() or not expanded.diagnostics:
            raise CbhError("rustc rejects it, and the expander reports no failed call")
        return
    write(folder / program.root, MacrosInText(expanded.text, program.edition).emptied())
    if not expanded.ok:
        raise CbhError("\n".join(expanded.messages()))
    _check_output(trap, program)


def _copy(trap: Path, folder: Path) -> Program:
    text = read(trap)
    write(folder / "main.rs", text)
    return Program(folder, int(text.splitlines()[0].removeprefix("//@ edition:")))


def _check_output(trap: Path, program: Program) -> None:
    checked(program.compile(), "rustc")
    expected, printed = trap.with_suffix(".stdout").read_text("utf-8"), program.output()
    if printed != expected:
        raise CbhError(difference(expected, printed))
