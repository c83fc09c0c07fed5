"""Hygiene marks: each expansion step stamps the names that its macro's body wrote."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grammar.source import Origin
from grammar.tokens import DETACHED, IDENT, Group, Token

if TYPE_CHECKING:
    from expander.resolving.modules import Unit
    from expander.rules.macros import Macro
    from expander.rules.repeated import Binding


class Step:
    """One call matched against one rule. `bindings` and `output` are kept only when tracing."""

    __slots__ = ("arguments", "bindings", "depth", "macro", "output", "parent", "path", "rule")

    def __init__(self, macro: Macro, path: list[Token], arguments: Group, parent: Step | None) -> None:
        self.macro = macro
        self.path = path
        self.arguments = arguments
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent is not None else 1
        self.rule = -1
        self.bindings: list[Binding] = []
        self.output: list[Token] = []


class Marked(Origin):
    """Two names are the same variable only if their origins' `identity` is equal."""

    __slots__ = ("identity", "parent", "step")

    def __init__(self, parent: Origin, step: Step) -> None:
        self.source = parent.source
        self.edition = parent.edition
        self.parent = parent
        self.step = step
        self.identity: object = (parent.identity, step) if isinstance(parent, Marked) else step


def identity(origin: Origin) -> object:
    return origin.identity if isinstance(origin, Marked) else None


class CrateToken(Token):
    """`$crate`, which keeps its meaning however often it is passed on."""

    __slots__ = ("unit",)

    def __init__(self, at: Token, unit: Unit) -> None:
        super().__init__(IDENT, "$crate", at.pos, at.origin, DETACHED)
        self.unit = unit


def written_call(path: list[Token], arguments: Group) -> Token:
    """The start of the call that a person wrote and that led to this one, as `line!` finds it."""
    while True:
        origin = arguments.origin if isinstance(arguments.origin, Marked) else path[-1].origin
        if not isinstance(origin, Marked):
            return path[0]
        path, arguments = origin.step.path, origin.step.arguments
