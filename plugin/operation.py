"""What an operation is. Every front end derives its arguments, help and schemas from this."""

import os
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from grammar.errors import CbhError

MODEL_BUDGET = 7_400  # characters of one answer; with the lines that mark its cuts, it stays under 8,000


class Arg(NamedTuple):
    """Describes one field of a request: `limit: Annotated[int, Arg("How many to list.")] = 20`.

    A request is a NamedTuple whose fields are `bool`, `int`, `float`, `str`, a `Literal` of strings,
    one of those or None, or `tuple[str, ...]`. The field `all_targets` is the option `--all-targets`.
    """

    help: str
    positional: bool = False
    flags: tuple[str, ...] = ()  # further spellings, such as "-p"
    metavar: str | None = None
    rest: bool = False  # takes the rest of the command line, options included
    terminal_only: bool = False  # not offered to a model


class Result(Protocol):
    """A NamedTuple of JSON values and other NamedTuples; `--json` prints its fields."""

    @property
    def ok(self) -> bool:
        """False makes the exit status 1."""


def _never() -> bool:
    return False


def _ignore(message: str) -> None:
    """Progress is dropped where nobody watches."""


class Question(NamedTuple):
    """Asks the user to leave the sandbox once."""

    text: str
    crates: Sequence[str] = ()  # those that a yes would download


class Context(NamedTuple):
    """Who is calling, and what they may do."""

    cwd: str
    cancelled: Callable[[], bool] = _never
    progress: Callable[[str], None] = _ignore
    sandbox: Sequence[str] = ()  # goes in front of every command that runs the project's code
    read_only: bool = False  # nothing may be written or downloaded, our cache included
    approve: Callable[[Question], bool | None] | None = None  # gives None if no answer came
    echo: Callable[["Printed"], None] | None = None  # shows a program's output as it comes, on a terminal
    is_command_line: bool = False  # a person's own command, which may write outside the workspace
    is_python: bool = False  # the caller is a program that uses the Python API
    is_plain_text: bool = False  # the result goes to a terminal as text, so no list of calls is wanted
    reuses_text: bool = True  # off, an expansion is made afresh, to compare a cached one with
    writable: Sequence[str] = ()  # folders that the sandbox is known to leave writable
    declined: Sequence[str] = ()  # crates that the user would not have downloaded
    host_faults: Sequence[tuple[str, str]] = ()  # for the doctor: what fails in the host, and each fix

    def option(self, field: str) -> str:
        """A request's field, as this caller spells it."""
        return f"`--{field.replace('_', '-')}`" if self.is_command_line else f"`{field}`"


class Printed(NamedTuple):
    """A result as the terminal shows it."""

    stdout: str
    stderr: str = ""
    is_rust: bool = False  # stdout is highlighted on a terminal


RequestT = TypeVar("RequestT")
ResultT = TypeVar("ResultT", bound=Result)


class Operation(NamedTuple, Generic[RequestT, ResultT]):
    """`run` raises `CbhError` when there is no result at all. The request's docstring is the help."""

    request: type[RequestT]
    run: Callable[[RequestT, Context], ResultT]
    text: Callable[[ResultT], str]  # verdict first, for a model, a slash command and by default the terminal
    read_only: bool
    printed: Callable[[ResultT], Printed] | None = None
    json_lines: Callable[[ResultT], Sequence[object]] | None = None  # `--json` as one object a line


def explain(error: Exception) -> str:
    """What a user is told when an operation raises. `CBH_TRACEBACK=1` gives developers the whole story."""
    if os.environ.get("CBH_TRACEBACK"):
        import traceback

        return "".join(traceback.format_exception(error))
    if isinstance(error, (CbhError, OSError)):
        return str(error)
    return (
        f"internal error ({type(error).__name__}: {error}). This is a bug in Cargo by Harness: "
        "please report it, with the output under CBH_TRACEBACK=1."
    )
