"""Attributes and visibility, which go in front of almost anything."""

from grammar.kinds import Kind
from grammar.parser import expressions, paths
from grammar.parser.cursor import Cursor, Parts
from grammar.tokens import GROUP, DocComment, Group, Token, without_fragments
from grammar.tree import Delimited, Node


def outer_attributes(p: Cursor) -> Parts:
    attributes: Parts = []
    while p.tok.text == "#":
        attributes.append(Node(Kind.ATTRIBUTE, [p.bump(), _brackets(p)]))
    return attributes


def inner_attributes(p: Cursor) -> Parts:
    attributes: Parts = []
    while p.tok.text == "#" and p.peek(1).text == "!":
        attributes.append(Node(Kind.INNER_ATTRIBUTE, [p.bump(), p.bump(), _brackets(p)]))
    return attributes


def _brackets(p: Cursor) -> Group:
    group = p.group("[")
    if p.must_check(group) and not isinstance(group, DocComment):
        inner = p.inside(group)
        meta(inner)
        inner.expect_end()
    return group


def attributed(attributes: Parts, node: Node) -> Node:
    if not attributes:
        return node
    attributes.append(node)
    return Node(Kind.ATTRIBUTED, attributes)


def meta(p: Cursor) -> Node:
    """What stands between an attribute's brackets."""
    if p.tok.text == "$meta":
        return p.fragment(meta)
    if p.tok.text == "unsafe":
        keyword, group = p.bump(), p.group("(")
        inner = p.inside(group)
        content = _plain_meta(inner)
        inner.expect_end()
        return Node(Kind.META, [keyword, Delimited(Kind.ARGUMENTS, [content], group)])
    return _plain_meta(p)


def _plain_meta(p: Cursor) -> Node:
    if p.tok.text == "$meta":
        return p.fragment(meta)
    parts: Parts = [paths.simple_path(p)]
    if p.tok.kind == GROUP:
        parts.append(p.bump())
    elif p.take("=", parts):
        parts.append(expressions.expression(p))
    return Node(Kind.META, parts)


def visibility(p: Cursor) -> Node:
    """Has no parts where there is none."""
    if p.tok.text == "$vis":
        return p.fragment(visibility)
    parts: Parts = []
    if p.take("pub", parts):
        group = p.tok
        if isinstance(group, Group) and group.text == "(" and group.tokens:
            # In `struct S(pub (crate::A, B))` the group is a type.
            first = group.tokens[0].text
            if first == "in" or (len(group.tokens) == 1 and first in ("crate", "self", "super")):
                parts.append(p.bump())
            if first == "in" and p.skimming:
                inner = p.inside(group)
                inner.bump()
                paths.simple_path(inner)
                inner.expect_end()
    return Node(Kind.VISIBILITY, parts)


def leading_visibility(p: Cursor) -> Parts:
    if p.tok.text != "pub" and p.tok.text != "$vis":
        return []
    if is_empty_visibility(p.tok):
        p.bump()
        return []
    node = visibility(p)
    return [node] if node.parts else []


def is_empty_visibility(token: Token) -> bool:
    return token.text == "$vis" and not without_fragments([token])
