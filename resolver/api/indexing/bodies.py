"""Finds the blocks inside functions and values that may hold an impl, and opens no others."""

import re
from typing import Final

from expander.nameres.modules import Unit
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, spelling
from grammar.tokens import Fragment, Group, Token
from grammar.tree import Body, MacroCall, Node

# Where a statement may start; so not `-> impl Trait`, nor `x: impl Trait`.
_IMPL: Final = r"[;{}\]\n][ \t]*+(?:unsafe\s+)?impl\b"


class Bodies:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._macros_seen = 0
        self._makers: set[str] = set()  # the crate's macros that may write an impl
        self._impl = re.compile(_IMPL)

    def _learn_makers(self) -> None:
        for definition in self._unit.macros[self._macros_seen :]:
            rules = definition.entry.node.parts if definition.entry is not None else []
            text = spelling([part for part in rules if isinstance(part, Group)])
            if self._has_impl(text):
                self._makers.add(definition.name)
        self._macros_seen = len(self._unit.macros)

    def _has_impl(self, text: str) -> bool:
        if "impl" in text and self._impl.search(text):
            return True
        return "!" in text and any(f"{name}!" in text for name in self._makers)

    def may_hold_an_impl(self, token: Token) -> bool:
        if self._macros_seen < len(self._unit.macros):
            self._learn_makers()
        if isinstance(token, WrittenGroup):
            return self._has_impl(token.written())
        if isinstance(token, Group | Fragment):
            return any(self.may_hold_an_impl(inner) for inner in token.tokens)
        return token.text == "impl" or token.text in self._makers

    def blocks(self, node: Node) -> list[Body]:
        """The outermost ones in a function, a value or a statement."""
        if isinstance(node, Body):
            return [node] if node.kind is Kind.BLOCK and self.may_hold_an_impl(node.group) else []
        if node.kind is Kind.SKIPPED:  # a value that was not parsed
            last = node.parts[-1]
            is_block = isinstance(last, Group) and last.text == "{" and len(node.parts) == 1
            return self.blocks(Body(Kind.BLOCK, last)) if is_block and isinstance(last, Group) else []
        if isinstance(node, MacroCall):
            return []
        return [block for child in node.children() for block in self.blocks(child)]
