"""The one interface of all that turns a call into tokens: `macro_rules!`, built-ins and proc macros."""

from __future__ import annotations

from expander.rules.budget import Budget
from expander.rules.definition import MacroDefinition
from expander.rules.marks import Step
from grammar.tokens import Token


class Expander(MacroDefinition):
    def apply(self, step: Step, budget: Budget, keep: bool) -> list[Token]:
        """The output for `step.arguments`, or a `Failure`. With `keep`, the step keeps what a trace shows."""
        raise NotImplementedError

    def second_reading(self) -> list[Token] | None:
        """Another output that the last step may stand for, to be tried if the first does not parse."""
        return None
