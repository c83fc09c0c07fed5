"""The syntax tree. A node's parts are its tokens and child nodes in source order, so nothing is lost.

A tree is a value, so one parse serves any number of expansions. What an expansion changes is in `Edits`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from grammar.kinds import BlockRole, Kind, Position
from grammar.tokens import Group, Token, made, made_group, without_fragments


class SyntaxProblem:
    """An error that the parser went on after."""

    def __init__(self, message: str, at: Token, wanted: str) -> None:
        self.message: Final = message
        self.at: Final = at
        self.wanted: Final = wanted  # the one token that had to come, if any


class Node:
    __slots__ = ("kind", "may_be_edited", "parts")

    def __init__(self, kind: Kind, parts: Sequence[Node | Token]) -> None:
        self.kind: Final = kind
        self.parts: tuple[Node | Token, ...] = tuple(parts)
        # Some `Edits` has had it as a key. This only spares the look-ups for all the other nodes.
        self.may_be_edited = False

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        return Node(self.kind, parts)

    def children(self) -> list[Node]:
        return [part for part in self.parts if isinstance(part, Node)]

    def child(self, kind: Kind) -> Node | None:
        for part in self.parts:
            if isinstance(part, Node) and part.kind is kind:
                return part
        return None

    def node(self, index: int) -> Node:
        part = self.parts[index]
        assert isinstance(part, Node)
        return part

    def token(self, index: int) -> Token:
        part = self.parts[index]
        assert isinstance(part, Token)
        return part

    def has(self, text: str) -> bool:
        return self.find(text) >= 0

    def find(self, text: str) -> int:
        """The index of the first part that is this token, or -1."""
        for index, part in enumerate(self.parts):
            if isinstance(part, Token) and part.text == text:
                return index
        return -1

    def __repr__(self) -> str:
        return f"{self.kind.value}{self.parts}"


class Delimited(Node):
    """What stands between a group's delimiters, separators included."""

    __slots__ = ("group",)

    def __init__(self, kind: Kind, parts: Sequence[Node | Token], group: Group) -> None:
        super().__init__(kind, parts)
        self.group: Final = group

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        return Delimited(self.kind, parts, self.group)


class Body(Delimited):
    """Braces that are parsed only by `open_body`: a block, items, members, fields or variants."""

    __slots__ = ("is_open", "recovered", "role")

    def __init__(self, kind: Kind, group: Group, role: BlockRole = BlockRole.BODY) -> None:
        super().__init__(kind, (), group)
        self.role: Final = role
        self.is_open = False
        self.recovered: list[SyntaxProblem] | None = None  # syntax errors that the parser passed over

    def fill(self, parts: Sequence[Node | Token]) -> Body:
        """Once, when it is parsed or made."""
        assert not self.is_open
        self.parts = tuple(parts)
        self.is_open = True
        return self

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        body = Body(self.kind, self.group, self.role)
        return body.fill(parts) if self.is_open or parts else body


class Included(Delimited):
    """The items of another file, whose text is copied. With other parts it is a plain sequence."""

    __slots__ = ()

    def __init__(self, parts: Sequence[Node | Token], file: Group) -> None:
        super().__init__(Kind.SEQUENCE, parts, file)

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        return Node(Kind.SEQUENCE, parts)


class Item(Node):
    __slots__ = ("name",)

    def __init__(self, kind: Kind, parts: Sequence[Node | Token], name: Token | None) -> None:
        super().__init__(kind, parts)
        self.name: Final = name

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        return Item(self.kind, parts, self.name)

    def body(self) -> Body | None:
        last = self.parts[-1]
        return last if isinstance(last, Body) else None


class MacroCall(Node):
    """Parts: the path, `!`, the arguments, and `;` if it has one. In a revision the arguments are a node."""

    __slots__ = ("arguments", "position")

    def __init__(self, parts: Sequence[Node | Token], position: Position) -> None:
        super().__init__(Kind.MACRO_CALL, parts)
        arguments = first_token(parts[2])
        assert isinstance(arguments, Group)
        self.arguments: Final = arguments
        self.position: Final = position

    def with_parts(self, parts: Sequence[Node | Token]) -> Node:
        return MacroCall(parts, self.position)

    def name(self) -> Token:
        path = self.node(0)
        last = path.parts[-1]
        return last if isinstance(last, Token) else first_token(path)  # `m::<T>!`, which rustc rejects


class Unparsed(Node):
    """Tokens, and last a `Body` if they end in one whose kind is plain."""

    __slots__ = ("problem",)

    def __init__(self, parts: Sequence[Node | Token], problem: SyntaxProblem) -> None:
        super().__init__(Kind.UNPARSED, parts)
        self.problem: Final = problem


def made_block(values: list[Node]) -> Node:
    statements = [Node(Kind.EXPRESSION_STATEMENT, [value]) for value in values]
    return Body(Kind.BLOCK, made_group("{", [])).fill(statements)


def resolved(node: Node) -> Node:
    """What a fragment holds. Any other node stands for itself."""
    while node.kind is Kind.INSERTED:
        node = node.node(0)
    return node


def with_core(whole: Node, core: Node) -> Node:
    """The same outer attributes, on another node."""
    if whole.kind is not Kind.ATTRIBUTED:
        return core
    return Node(Kind.ATTRIBUTED, [*whole.parts[:-1], with_core(whole.node(-1), core)])


def terminated(statement: Node, semicolon: Token | None = None) -> Node:
    """The statement with its `;`, if it can take one and has none."""
    node = without_attributes(statement)
    if node.kind not in (Kind.LET, Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL) or node.has(";"):
        return statement
    return with_core(statement, node.with_parts([*node.parts, semicolon or made(";")]))


def split_attributes(node: Node) -> tuple[list[Node], Node]:
    """The outer attributes, and what they are on."""
    attributes: list[Node] = []
    while node.kind is Kind.ATTRIBUTED:
        attributes += node.children()
        node = attributes.pop()
    return attributes, node


def without_attributes(node: Node) -> Node:
    while node.kind is Kind.ATTRIBUTED:
        node = node.node(-1)
    return node


def may_be_variable(path: Node) -> bool:
    """`a`, or `a::<T>`, which finds a variable `a` too before it is rejected."""
    parts = path.parts
    return len(parts) == 1 or (len(parts) == 3 and isinstance(parts[2], Node) and isinstance(parts[0], Token))


def brackets(attribute: Node) -> Group:
    group = last_token(attribute)
    assert isinstance(group, Group)
    return group


def attribute_name(attribute: Node) -> str:
    """The first word between its brackets."""
    return "".join([token.text for token in without_fragments(brackets(attribute).tokens)[:1]])


def first_token(part: Node | Token) -> Token:
    while isinstance(part, Node):
        part = part.group if isinstance(part, Delimited) else part.parts[0]
    return part


def last_token(part: Node | Token) -> Token:
    while isinstance(part, Node):
        part = part.group if isinstance(part, Delimited) else part.parts[-1]
    return part


def tokens_of(node: Node) -> list[Token]:
    """The token trees that a node was parsed from, less the wrapping of its fragments."""
    if isinstance(node, Delimited):
        return [node.group]
    tokens: list[Token] = []
    for part in node.parts:
        if isinstance(part, Node):
            tokens += tokens_of(part)
        else:
            tokens.append(part)
    return tokens
