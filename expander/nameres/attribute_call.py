"""A derive or an attribute macro as a call, so that it is expanded, recorded and traced like any other."""

from __future__ import annotations

from expander.failures import Failure
from expander.nameres.modules import Definition, Entry
from grammar.kinds import Kind, Position
from grammar.tokens import Group, Token, made
from grammar.tree import MacroCall, Node


class AttributeCall(MacroCall):
    """Its `arguments` are the item as the macro is given it. No tree holds it until it has a replacement."""

    def __init__(self, path: list[Token], item: Group, position: Position, target: Entry) -> None:
        super().__init__([Node(Kind.TYPE_PATH, path), made("!"), item], position)
        self.target = target  # the item that it is on
        self.path = path  # without the `::` between segments
        self.at = path[-1]  # the very token in the attribute
        self.is_derive = False
        self.is_written = False
        self.definition: Definition | None = None
        self.failure: Failure | None = None  # why it cannot be run
        self.attribute_arguments: list[Token] = []
        # A derive's helper attributes. For an attribute macro, those of the derives before it.
        self.helpers: frozenset[str] = frozenset()
        # The attributes of std that rustc has expanded before this one, and that go back onto the item.
        self.carried: list[Node] = []

    def title(self) -> str:
        spelled = "::".join([token.text for token in self.path]).replace("::::", "::")
        return f"#[derive({spelled})]" if self.is_derive else f"#[{spelled}]"
