"""Takes away the parentheses and braces that a macro needs and plain code does not.

rustc warns of them once they are no longer in a macro. The printer puts back those that precedence needs.
"""

from __future__ import annotations

from typing import Final

from expander.inline.walkers import Replacer
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.tree import Body, Node

_OPERATIONS: Final = frozenset({Kind.BINARY, Kind.UNARY, Kind.NEGATIVE, Kind.CAST, Kind.RANGE})
# Braces turn a place into a value, and from 2024 on they drop temporaries.
_WITHOUT_TEMPORARIES: Final = frozenset({Kind.LITERAL, Kind.NEGATIVE, Kind.BLOCK, Kind.KEYWORD_BLOCK})
_VALUES: Final = frozenset(
    {Kind.CALL, Kind.METHOD, Kind.BINARY, Kind.CAST, Kind.TUPLE, Kind.STRUCT_LITERAL, Kind.IF, Kind.MATCH}
)


def ungroup(node: Node, walker: Replacer, parent: Kind, is_inside: bool, is_whole: bool) -> None:
    """`is_inside` a call's replacement, and `is_whole` if the node is all of it."""
    edits = walker.edits
    while node in edits.table or node.kind is Kind.INSERTED:
        if node in walker.replaced and edits.is_replaced(node):
            is_inside = is_whole = True
        node = edits.table.get(node) or syntax.inner(node)
    is_written = isinstance(node, Body) and isinstance(node.group, WrittenGroup)
    if node.kind is Kind.TOKENS or node in walker.passed:
        return
    inner = _content(node, walker, parent, is_whole) if is_inside and not is_written else None
    if inner is not None:
        edits.replace(node, inner)
        ungroup(inner, walker, parent, True, False)
        return
    children = node.children()
    is_whole &= len(children) == 1 and node.kind in (Kind.SEQUENCE, Kind.EXPRESSION_STATEMENT)
    for child in children:
        ungroup(child, walker, node.kind, is_inside and not is_written, is_whole)


def _content(node: Node, walker: Replacer, parent: Kind, is_whole: bool) -> Node | None:
    """None if the node has to stay, or helps a reader, as the parentheses in `(a << 2) | b` do."""
    if len(node.parts) != 1 or not node.children():
        return None
    inner = syntax.inner(node)
    if node.kind is Kind.PAREN:
        kind = walker.edits.resolved(inner).kind
        return None if kind is Kind.ATTRIBUTED or (parent in _OPERATIONS and kind in _OPERATIONS) else inner
    if not (is_whole and isinstance(node, Body) and inner.kind is Kind.EXPRESSION_STATEMENT):
        return None
    if walker.edits.current(inner).has(";") or walker.edits.is_replaced(inner):
        return None
    value = syntax.expression(inner)
    kind = walker.edits.resolved(value).kind
    is_old = max(node.group.origin.edition, walker.unit.crate.edition) < 2024
    return value if kind in _WITHOUT_TEMPORARIES or (is_old and kind in _VALUES) else None
