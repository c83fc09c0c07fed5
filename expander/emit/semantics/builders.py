"""Small pieces of syntax that the rewritings make, and how they are put in."""

from __future__ import annotations

from grammar.edits import Edits
from grammar.kinds import BlockRole, Kind
from grammar.parser.cursor import Parts
from grammar.tokens import Token, made, made_group
from grammar.tree import Body, Delimited, Node


def prepend(block: Node, statements: list[Node], edits: Edits) -> None:
    parts = edits.current(block).parts
    start = sum([isinstance(each, Node) and each.kind is Kind.INNER_ATTRIBUTE for each in parts])
    edits.revise_parts(block, [*parts[:start], *statements, *parts[start:]])


def block_of(statements: list[Node], tail: Node | None = None, role: BlockRole = BlockRole.OPERAND) -> Body:
    parts = [*statements, Node(Kind.EXPRESSION_STATEMENT, [tail])] if tail else statements
    return Body(Kind.BLOCK, made_group("{", []), role).fill(parts)


def statement_of(value: Node) -> Node:
    return Node(Kind.EXPRESSION_STATEMENT, [value, made(";")])


def variable(name: Token) -> Node:
    return Node(Kind.PATH, [name])


def borrowed(place: Node, is_mutable: bool = False) -> Node:
    return Node(Kind.UNARY, [made("&"), made("mut"), place] if is_mutable else [made("&"), place])


def wildcard() -> Node:
    return Node(Kind.WORD, [made("_")])


def tuple_of(elements: list[Node]) -> Node:
    parts: Parts = [part for element in elements for part in (element, made(","))]
    return Delimited(Kind.TUPLE, parts, made_group("(", []))


def match_of(scrutinee: Node, arms: list[tuple[Node, Node]]) -> Node:
    parts: Parts = [Node(Kind.ARM, [pattern, made("=>"), value]) for pattern, value in arms]
    return Node(Kind.MATCH, [made("match"), scrutinee, Delimited(Kind.ARMS, parts, made_group("{", []))])


def in_own_scope(value: Node) -> Node:
    """`match () { () => value }`: an arm drops its temporaries in every edition."""
    return match_of(tuple_of([]), [(tuple_of([]), value)])
