"""Why a call stays as it was written."""

from __future__ import annotations

from typing import Final

from expander.rules.marks import Step
from grammar.errors import CbhError
from grammar.tokens import Token

EXPANDED: Final = "expanded"
STD: Final = "std"
PROC_MACRO: Final = "proc-macro"
IN_PROC_MACRO: Final = "in-proc-macro"
INACTIVE: Final = "inactive"
SKIPPED: Final = "skipped"
IN_DEFINITION: Final = "in-definition"  # in a generated `macro_rules!`, and so not yet a call

UNRESOLVED: Final = "unresolved"
NO_MATCH: Final = "no-match"
INVALID: Final = "invalid"
UNNAMEABLE: Final = "unnameable"
LIMIT: Final = "limit"
UNKNOWN_CFG: Final = "unknown-cfg"


class Failure(CbhError):
    """`at` is the token to blame, and `step` the innermost expansion that was under way."""

    def __init__(self, status: str, message: str, at: Token, help: str = "") -> None:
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
