"""A macro of the standard library that has no rules to apply."""

from __future__ import annotations

from collections.abc import Callable

from expander.rules.budget import Budget
from expander.rules.definition import HomeCrate
from expander.rules.expander import Expander
from expander.rules.marks import Step
from grammar.tokens import Token, made

Model = Callable[[list[Token]], list[Token]]  # what a macro makes of its arguments


class Builtin(Expander):
    """Without a model it stays a call, or stands for code that a person wrote, as `include!` does."""

    def __init__(self, name: str, caller: HomeCrate, model: Model | None) -> None:
        super().__init__(name, made(name), caller)
        self.model = model

    def apply(self, step: Step, budget: Budget, keep: bool) -> list[Token]:
        assert self.model is not None
        return self.model(step.arguments.tokens)
