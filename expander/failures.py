"""Why a call stays as it was written."""

from __future__ import annotations

from enum import StrEnum

from expander.rules.marks import Step
from grammar.errors import CbhError
from grammar.tokens import Token


class Status(StrEnum):
    """What became of a call."""

    EXPANDED = "expanded"
    STD = "std"
    PROC_MACRO = "proc-macro"
    IN_PROC_MACRO = "in-proc-macro"
    INACTIVE = "inactive"
    SKIPPED = "skipped"
    IN_DEFINITION = "in-definition"  # in a generated `macro_rules!`, and so not yet a call

    # These are failures.
    UNRESOLVED = "unresolved"
    NO_MATCH = "no-match"
    INVALID = "invalid"
    UNNAMEABLE = "unnameable"
    LIMIT = "limit"
    UNKNOWN_CFG = "unknown-cfg"


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Failure(CbhError):
    """`at` is the token to blame, and `step` the innermost expansion that was under way."""

    def __init__(self, status: Status, message: str, at: Token, help: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.at = at
        self.help = help
        self.step: Step | None = None
        self.is_misplaced = False  # the macro wrote something that cannot stand where its call does

    def during(self, step: Step | None) -> Failure:
        if self.step is None:
            self.step = step
        return self


class RecursionLimit(Failure):
    """The crate's own `recursion_limit`, which it can raise, and none of ours."""


class Unresolved(Failure):
    """`obstacle` is what could not be read during the look-up."""

    def __init__(self, message: str, at: Token, obstacle: CbhError | None) -> None:
        super().__init__(Status.UNRESOLVED, message, at, str(obstacle) if obstacle is not None else "")
        self.obstacle = obstacle


class Unbuilt(CbhError):
    def __init__(self, crate: str) -> None:
        super().__init__(
            f"`{crate}` may define it in code that its build script makes; run `cargo check` once"
        )


class CompileError(Failure):
    """A proc macro's own `compile_error!`. It is reported at `at`, the place that the macro blamed."""

    def __init__(self, message: str, at: Token) -> None:
        super().__init__(Status.INVALID, message, at)
