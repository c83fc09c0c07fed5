"""The syntax tree. A node's parts are its tokens and child nodes in source order, so nothing is lost.

A `path` names a value; every other path is a `type_path`. A tree is edited by giving nodes a `replacement`.
"""

from __future__ import annotations

from collections.abc import Set

from grammar.kinds import BlockRole, Kind, Position
from grammar.lexer import WrittenGroup
from grammar.tokens import Group, Token, made_group, without_fragments


class Node:
    __slots__ = ("kind", "parenthesized", "parts", "replacement")

    def __init__(self, kind: Kind, parts: list[Node | Token]) -> None:
        self.kind = kind
        self.parts = parts
        self.replacement: Node | None = None
        self.parenthesized = False

    def children(self) -> list[Node]:
        return [part for part in self.parts if isinstance(part, Node)]

    def child(self, kind: Kind) -> Node | None:
        for part in self.parts:
            if isinstance(part, Node) and part.kind == kind:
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

    def __init__(self, kind: Kind, parts: list[Node | Token], group: Group) -> None:
        self.kind = kind
        self.parts = parts
        self.replacement = None
        self.parenthesized = False
        self.group = group


class Body(Delimited):
    """Braces that are parsed only by `open_body`: a block, items, members, fields or variants."""

    __slots__ = ("is_open", "recovered", "role")

    def __init__(self, kind: Kind, group: Group) -> None:
        self.kind = kind
        self.parts = []
        self.replacement = None
        self.parenthesized = False
        self.group = group
        self.is_open = False
        self.recovered: list[tuple[str, Token]] | None = None  # syntax errors that the parser passed over
        self.role = BlockRole.BODY


class Included(Delimited):
    """The items of another file, as a `sequence` whose text is copied while it `is_whole`."""

    __slots__ = ("is_whole",)

    def __init__(self, parts: list[Node | Token], file: Group) -> None:
        super().__init__(Kind.SEQUENCE, parts, file)
        self.is_whole = True


class Item(Node):
    __slots__ = ("name",)

    def __init__(self, kind: Kind, parts: list[Node | Token], name: Token | None) -> None:
        self.kind = kind
        self.parts = parts
        self.replacement = None
        self.parenthesized = False
        self.name = name

    def body(self) -> Body | None:
        last = self.parts[-1]
        return last if isinstance(last, Body) else None


class MacroCall(Node):
    """Parts: the path, `!`, the arguments, and `;` if it has one.

    `position` is what it must produce: expression, pattern, type, statements, items or members.
    """

    __slots__ = ("arguments", "note", "position")

    def __init__(self, path: Node, bang: Token, arguments: Group, position: Position) -> None:
        self.kind = Kind.MACRO_CALL
        self.parts = [path, bang, arguments]
        self.replacement = None
        self.parenthesized = False
        self.arguments = arguments
        self.position = position
        self.note = ""  # a comment that is printed after the replacement

    def name(self) -> Token:
        path = self.node(0)
        last = path.parts[-1]
        return last if isinstance(last, Token) else first_token(path)  # `m::<T>!`, which rustc rejects

    def replace_by(self, value: Node) -> None:
        if self.position is Position.STATEMENTS:
            value = Node(Kind.SEQUENCE, [Node(Kind.EXPRESSION_STATEMENT, [value])])
        self.replacement = value


class Unparsed(Node):
    """Tokens, and last a `Body` if they end in one whose kind is plain."""

    __slots__ = ("at", "problem")

    def __init__(self, tokens: list[Token], problem: str, at: Token) -> None:
        super().__init__(Kind.UNPARSED, list(tokens))
        self.problem = problem
        self.at = at


def made_block(values: list[Node]) -> Node:
    block = Body(Kind.BLOCK, made_group("{", []))
    block.parts = [Node(Kind.EXPRESSION_STATEMENT, [value]) for value in values]
    block.is_open = True
    return block


def resolved(node: Node) -> Node:
    """What a node finally stands for, through replacements and fragments."""
    while True:
        if node.replacement is not None:
            node = node.replacement
        elif node.kind is Kind.INSERTED:
            node = node.node(0)
        else:
            return node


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


def contains(node: Node, kinds: Set[Kind], starts: tuple[str, ...] = ()) -> bool:
    """Whether it may hold a node of these kinds; given `starts`, one that starts so and names no label."""
    node = resolved(node)
    if node.kind in kinds and (
        not starts or (first_token(node).text in starts and not node.child(Kind.LABEL))
    ):
        return True
    if isinstance(node, Body) and not node.is_open and isinstance(node.group, WrittenGroup):
        return any(word in node.group.written() for word in starts)
    return any(contains(child, kinds, starts) for child in node.children())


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
