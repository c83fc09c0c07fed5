"""Puts into a sample, in the place of each call, as much as can be learnt of what that call does.

A made-up argument often fits no rule further down. Where an expansion would give the whole call up, this
keeps the steps that worked.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from expander.expand.std_calls import parse_arguments
from expander.failures import Failure
from expander.lint.samples import opened
from expander.nameres import names
from expander.nameres.calls import call_path
from expander.nameres.expanders import std_name
from expander.nameres.modules import MACROS, Site
from expander.rules.budget import Budget
from expander.rules.macros import Macro, Rule
from expander.rules.marks import Step
from expander.std_names import is_std_macro
from grammar import syntax
from grammar.kinds import Kind
from grammar.parser.cursor import NestingError, ParseError
from grammar.parser.entry import parse_at
from grammar.parser.token_stream import parse_stream
from grammar.tokens import Token, name_of
from grammar.tree import MacroCall, Node

_TOKENS_A_STEP: Final = 500
_LONG_RULE: Final = 600  # characters
_MOST_USES: Final = 6  # of a long rule


class Unfolded(Node):
    """A call. Its one part is the macro's output, or the arguments of one of std's, or else plain tokens."""

    __slots__ = ("macro", "path", "std_name")

    def __init__(self, path: Node, inside: Node, macro: Macro | None, std_name: str) -> None:
        super().__init__(Kind.MACRO_CALL, [inside])
        self.path = path
        self.macro = macro  # if its output is known
        self.std_name = std_name


class Unfolder:
    """`unseen` finds the macros that name resolution does not: those of a function, or of another cfg.

    `uses` counts the unfoldings of each rule, over all of a package. Hundreds of rules may forward to one
    long rule, as in `tracing`, and reading it for each of them tells nothing new.
    """

    def __init__(
        self, site: Site, unseen: Callable[[str], Macro | None], steps: int, uses: dict[Rule, int]
    ) -> None:
        self.uses = uses
        self.site = site
        self.unseen = unseen
        self.budget = Budget()
        self.budget.steps, self.budget.tokens = steps, steps * _TOKENS_A_STEP
        self.is_complete = True  # no call of a `macro_rules!` macro has had to stay
        self.taken: set[Rule] = set()

    def unfold(self, node: Node, around: Step | None) -> Node:
        if isinstance(node, MacroCall):
            return self.call(node, around)
        parts = [self.unfold(part, around) if isinstance(part, Node) else part for part in node.parts]
        return node if tuple(parts) == node.parts else node.with_parts(parts)

    def call(self, call: MacroCall, around: Step | None) -> Node:
        macro, builtin = self.find(call_path(call))
        written = syntax.macro_path(call)
        output = self.apply(macro, call, around) if macro is not None else None
        if output is not None:
            return Unfolded(written, output, macro, "")
        try:
            if builtin in ("stringify", "cfg"):
                return Unfolded(written, Node(Kind.MACRO_ARGUMENTS, []), None, builtin)
            arguments = parse_arguments(builtin, call) if builtin else None
            if arguments is not None:
                return Unfolded(written, self.unfold(opened(arguments), around), None, builtin)
            return Unfolded(written, parse_stream(call.arguments), None, builtin)
        except (ParseError, NestingError):
            return Unfolded(written, Node(Kind.TOKENS, []), None, builtin)

    def apply(self, macro: Macro, call: MacroCall, around: Step | None) -> Node | None:
        step = Step(macro, call_path(call), call.arguments, around)
        try:
            self.budget.step(call.name())
            tokens = macro.apply(step, self.budget, False)
            rule = macro.rules()[step.rule]
            self.uses[rule] = self.uses.get(rule, 0) + 1
            if self.uses[rule] > _MOST_USES and rule.body.close - rule.body.pos > _LONG_RULE:
                return None
            output = opened(parse_at(call.position, tokens, call.arguments))
        except (Failure, ParseError, NestingError):
            self.is_complete = False
            return None
        self.taken.add(rule)
        return self.unfold(output, step)

    def find(self, path: list[Token]) -> tuple[Macro | None, str]:
        name = name_of(path[-1])
        if len(path) == 1 and is_std_macro(name) and self.unseen(name) is None:
            return None, name  # a caller gets std's macro, whatever this crate imports
        found = names.resolve(path, self.site, MACROS, names.WRITTEN)
        if found:
            builtin = std_name(found[0].definition)
            return (None if builtin else found[0].definition.macro), builtin
        macro = self.unseen(name) if len(path) == 1 or path[0].text in ("$crate", "crate") else None
        return macro, name if macro is None and is_std_macro(name) else ""
