"""What the checks can find."""

from __future__ import annotations

from enum import StrEnum
from typing import Final, NamedTuple

from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.excerpts import Label, excerpt
from expander.diagnose.places import Places
from expander.failures import Level
from grammar.tokens import Token


class Code(StrEnum):
    INVALID_DEFINITION = "invalid-definition"
    UNREACHABLE_RULE = "unreachable-rule"
    UNBOUND_METAVARIABLE = "unbound-metavariable"
    REPETITION_DEPTH = "repetition-depth"
    EMPTY_REPETITION = "empty-repetition"
    CRATE_PATH = "crate-path"
    CALLER_LACKS_NAME = "caller-lacks-name"
    REPEATED_EVALUATION = "repeated-evaluation"
    EXPRESSION_IN_UNSAFE = "expression-in-unsafe"

    SHADOWABLE_NAME = "shadowable-name"
    UNUSED_RULE = "unused-rule"
    UNTESTED_RULE = "untested-rule"
    METAVARIABLE_STYLE = "metavariable-style"


ON_REQUEST: Final = frozenset(
    {Code.SHADOWABLE_NAME, Code.UNUSED_RULE, Code.UNTESTED_RULE, Code.METAVARIABLE_STYLE}
)
BY_DEFAULT: Final = frozenset(Code) - ON_REQUEST

# The lints of rustc and Clippy that report the same, each followed by its groups.
COMPILER_LINTS: Final[dict[Code, tuple[str, ...]]] = {
    Code.UNREACHABLE_RULE: ("unused_macro_rules", "unused"),
    Code.UNUSED_RULE: ("unused_macro_rules", "unused"),
    Code.UNBOUND_METAVARIABLE: ("meta_variable_misuse",),
    Code.REPETITION_DEPTH: ("meta_variable_misuse",),
    Code.EMPTY_REPETITION: ("meta_variable_misuse",),
    Code.METAVARIABLE_STYLE: ("meta_variable_misuse",),
    Code.CRATE_PATH: ("clippy::crate_in_macro_def", "clippy::suspicious", "clippy::all"),
    Code.EXPRESSION_IN_UNSAFE: ("clippy::macro_metavars_in_unsafe", "clippy::suspicious", "clippy::all"),
}


class Finding(NamedTuple):
    code: Code
    at: Token
    message: str
    help: str
    label: str = ""  # under `at`
    related: Label | None = None
    also_allowed_by: str = ""  # one more lint of rustc's

    def diagnostic(self, places: Places) -> Diagnostic:
        level = Level.ERROR if self.code is Code.INVALID_DEFINITION else Level.WARNING
        labels = [Label(self.at, self.label)]
        if self.related is not None:
            labels.append(self.related)
        file, line, column = self.at.place()
        details = "\n".join(excerpt(labels, places, True))
        return Diagnostic(
            level,
            self.message,
            self.help,
            places.file(file),
            line,
            column,
            details=details,
            code=self.code.value,
        )
