"""What one expansion makes of the trees that it reads. The trees themselves never change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.tokens import Token
from grammar.tree import Body, MacroCall, Node, first_token, split_attributes, terminated, without_attributes


def _key(node: Node) -> Node:
    node.may_be_edited = True
    return node


class Edits:
    """A node may have a revision or a replacement, and that node may have one in turn.

    A *revision* is the same piece of syntax with other parts: a call whose arguments have been parsed, or a
    path that is respelled. In a person's text it is still copied. A *replacement* is printed in its place.
    """

    def __init__(self) -> None:
        self.table: dict[Node, Node] = {}
        self.revised: set[Node] = set()
        self.parenthesized: set[Node] = set()
        self.comments: dict[Node, str] = {}  # printed after a call's replacement
        self.twins: dict[Node, Node] = {}  # the last copy that was made of a node
        self.wrapped: dict[Node, Node] = {}  # by a node that was substituted, its copy inside the substitute
        self.entangled: set[Node] = set()  # the calls whose replacement cannot be taken away on its own

    def current(self, node: Node) -> Node:
        """The node's last revision."""
        while node.may_be_edited and node in self.revised:
            node = self.table[node]
        return node

    def replacement(self, node: Node) -> Node | None:
        new = self.table.get(self.current(node)) if node.may_be_edited else None
        return self.current(new) if new is not None else None

    def is_replaced(self, node: Node) -> bool:
        return node.may_be_edited and self.current(node) in self.table

    def sequence(self, node: Node) -> Node | None:
        """The items or statements that replace this one."""
        new = self.replacement(node)
        return new if new is not None and new.kind is Kind.SEQUENCE else None

    def resolved(self, node: Node) -> Node:
        """What a node finally stands for, through edits and fragments."""
        while True:
            new = self.table.get(node) if node.may_be_edited else None
            if new is not None:
                node = new
            elif node.kind is Kind.INSERTED:
                node = node.node(0)
            else:
                return node

    def split_attributes(self, statement: Node) -> tuple[list[Node], Node]:
        """A statement that is replaced as a whole has lost its attributes."""
        if statement.kind is not Kind.ATTRIBUTED or statement in self.table:
            return [], statement
        return split_attributes(statement)

    def calls_behind(self, node: Node) -> list[Node]:
        """The calls on the way from a node to what it stands for."""
        calls: list[Node] = []
        while node in self.table or node.kind is Kind.INSERTED:
            if isinstance(node, MacroCall):
                calls.append(node)
            node = self.table.get(node) or node.node(0)
        return calls

    def revise(self, node: Node, new: Node) -> None:
        node = self.current(node)
        if node in self.table:
            self.table[_key(new)] = self.table[node]
        self.table[_key(node)] = new
        self.revised.add(node)

    def revise_parts(self, node: Node, parts: Sequence[Node | Token]) -> None:
        self.revise(node, self.current(node).with_parts(parts))

    def revise_part(self, node: Node, index: int, part: Node | Token) -> None:
        parts = list(self.current(node).parts)
        parts[index] = part
        self.revise_parts(node, parts)

    def terminate(self, statement: Node) -> None:
        """Gives a statement its `;`, if it can take one and has none."""
        node = self.current(without_attributes(self.current(statement)))
        new = terminated(node)
        if new is not node:
            self.revise(node, new)

    def replace(self, node: Node, new: Node) -> None:
        """An expression that replaces a call among statements becomes a statement."""
        is_statement = isinstance(node, MacroCall) and node.position is Position.STATEMENTS
        if is_statement and new.kind is not Kind.SEQUENCE:
            new = Node(Kind.SEQUENCE, [Node(Kind.EXPRESSION_STATEMENT, [new])])
        self.table[_key(self.current(node))] = new

    def parenthesize(self, node: Node) -> None:
        self.parenthesized.add(_key(node))

    def remove(self, node: Node) -> None:
        self.replace(node, Node(Kind.SEQUENCE, []))

    def restore(self, node: Node) -> Node | None:
        """Takes a node's replacement away, and gives it."""
        return self.table.pop(self.current(node), None)

    def twin(self, node: Node) -> Node:
        """A copy of what a node stands for, to go inside what `substitute` puts there."""
        node = self.resolved(node)
        twin = self.twins[node] = node.with_parts(node.parts)
        return twin

    def substitute(self, node: Node, new: Node) -> None:
        """Replaces what a node stands for."""
        self.entangled.update(self.calls_behind(node))
        node = self.resolved(node)
        if node in self.twins:
            self.wrapped[node] = self.twins[node]
        self.replace(node, new)

    def comment_on(self, call: Node, comment: str) -> None:
        """It follows what the call made, and not what a rewriting has put around that."""
        target = node = call
        while self.wrapped and (node in self.table or node.kind is Kind.INSERTED):
            if node in self.wrapped:
                target = node = self.wrapped[node]
            else:
                node = self.table.get(node) or node.node(0)
        self.comments[_key(target)] = comment

    def descendants(self, node: Node) -> Iterator[Node]:
        """The node and all below it as they will be printed, each before its children."""
        waiting = [node]
        while waiting:
            node = self.resolved(waiting.pop())
            yield node
            waiting += reversed(node.children())

    def contains(self, node: Node, kinds: Set[Kind], starts: tuple[str, ...] = ()) -> bool:
        """Whether it may hold a node of these kinds; given `starts`, one that starts so, with no label."""
        for each in self.descendants(node):
            if each.kind in kinds and (
                not starts or (first_token(each).text in starts and not each.child(Kind.LABEL))
            ):
                return True
            if isinstance(each, Body) and not each.is_open and isinstance(each.group, WrittenGroup):
                text = each.group.written()
                if any(word in text for word in starts):
                    return True
        return False
