"""Hygiene marks: each expansion step stamps the names that its macro's body wrote."""

from __future__ import annotations

from typing import Final

from expander.rules.definition import HomeCrate, MacroDefinition
from expander.rules.repetitions import Binding
from grammar.parser.cursor import Gate
from grammar.source import Origin
from grammar.tokens import AS_WRITTEN, DETACHED, IDENT, Group, Token

NO_RULE: Final = -1


class Step:
    """One call given to one expander, `macro`. `bindings` and `output` are kept only when tracing."""

    __slots__ = (
        "arguments",
        "bindings",
        "depth",
        "gate",
        "macro",
        "output",
        "parent",
        "path",
        "rule",
        "std_calls",
    )

    def __init__(
        self, macro: MacroDefinition, path: list[Token], arguments: Group, parent: Step | None
    ) -> None:
        self.macro = macro
        self.path = path
        self.arguments = arguments
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent is not None else 1
        self.std_calls = (
            0  # how many calls of std's macros it is inside; they count toward the recursion limit
        )
        self.gate: Gate | None = None  # the first unstable syntax that its rule took
        self.rule = NO_RULE  # or the number of the rule that was tried last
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

    def __init__(self, at: Token, unit: HomeCrate) -> None:
        super().__init__(IDENT, "$crate", at.pos, at.origin, DETACHED)
        self.unit = unit


def written_call(path: list[Token], arguments: Group, around: Step | None = None) -> Token:
    """The start of the call that a person wrote and that led to this one, as `line!` finds it.

    `around` is the step whose output holds the call. It counts as the writer of a call
    whose path starts or ends in a word of its own, or in one that it matched as an `ident`.
    """
    while True:
        origin = arguments.origin if isinstance(arguments.origin, Marked) else path[-1].origin
        if isinstance(origin, Marked):
            around = origin.step
        elif (
            around is None
            or path[0].spacing == path[-1].spacing == AS_WRITTEN
            or (around.rule < 0 and origin is origin.source)  # a proc macro gave it a person's span
        ):
            return path[0]
        path, arguments, around = around.path, around.arguments, around.parent
