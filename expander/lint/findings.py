"""What the checks can find."""

from __future__ import annotations

from enum import StrEnum
from typing import Final, NamedTuple

from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.excerpts import Label, excerpt
from expander.diagnose.places import Places
from expander.failures import Level
from grammar.tokens import Token


class LintCode(StrEnum):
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
    {LintCode.SHADOWABLE_NAME, LintCode.UNUSED_RULE, LintCode.UNTESTED_RULE, LintCode.METAVARIABLE_STYLE}
)
BY_DEFAULT: Final = frozenset(LintCode) - ON_REQUEST

# The lints of rustc and Clippy that report the same, each followed by its groups.
COMPILER_LINTS: Final[dict[LintCode, tuple[str, ...]]] = {
    LintCode.UNREACHABLE_RULE: ("unused_macro_rules", "unused"),
    LintCode.UNUSED_RULE: ("unused_macro_rules", "unused"),
    LintCode.UNBOUND_METAVARIABLE: ("meta_variable_misuse",),
    LintCode.REPETITION_DEPTH: ("meta_variable_misuse",),
    LintCode.EMPTY_REPETITION: ("meta_variable_misuse",),
    LintCode.METAVARIABLE_STYLE: ("meta_variable_misuse",),
    LintCode.CRATE_PATH: ("clippy::crate_in_macro_def", "clippy::suspicious", "clippy::all"),
    LintCode.EXPRESSION_IN_UNSAFE: ("clippy::macro_metavars_in_unsafe", "clippy::suspicious", "clippy::all"),
}


class Finding(NamedTuple):
    code: LintCode
    at: Token
    message: str
    help: str
    label: str = ""  # under `at`
    related: Label | None = None
    also_allowed_by: str = ""  # one more lint of rustc's

    def diagnostic(self, places: Places) -> Diagnostic:
        level = Level.ERROR if self.code is LintCode.INVALID_DEFINITION else Level.WARNING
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
