"""Patterns."""

from grammar.keywords import begins_literal, begins_path, is_name
from grammar.parser import attributes, expressions, paths
from grammar.parser.cursor import Cursor, Parts
from grammar.tokens import LITERAL
from grammar.tree import MacroCall, Node

_RANGES = ("..", "..=", "...")
_AFTER_PATH = ("(", "{", "::", "!", *_RANGES)


def pattern(p: Cursor) -> Node:
    """A pattern with its alternatives."""
    parts: Parts = []
    p.take("|", parts)
    first = single_pattern(p)
    if not parts and p.tok.text != "|":
        return first
    parts.append(first)
    while p.take("|", parts):
        parts.append(single_pattern(p))
    return Node("or_pattern", parts)


def single_pattern(p: Cursor) -> Node:
    p.descend()
    node = _single_pattern(p)
    p.depth -= 1
    return node


def _single_pattern(p: Cursor) -> Node:
    token = p.tok
    text = token.text
    if text == "ref" or text == "mut" or (is_name(token) and p.peek(1).text not in _AFTER_PATH):
        return _binding(p)
    if text == "_":
        return Node("word", [p.bump()])
    if text == "(":
        return p.listed("tuple_pattern", "(", pattern)
    if text == "[":
        return p.listed("slice_pattern", "[", pattern)
    if text == "$pat":
        node = p.fragment(pattern)
        return node if p.skimming else Node("inserted", [node])
    if text == "&" or text == "&&" or text == "box":
        parts: Parts = [p.bump()]
        if text != "box":
            p.take("mut", parts)
        return Node("ref_pattern", [*parts, single_pattern(p)])
    if text in _RANGES:
        if text == ".." and not _at_range_end(p, 1):
            return Node("word", [p.bump()])
        return Node("range_pattern", [p.bump(), _range_end(p)])
    if not _at_range_end(p, 0) and text != "const" and not paths.at_path_fragment(p):
        raise p.expected("a pattern")
    node = _range_end(p)
    text = p.tok.text
    if node.kind == "type_path":
        if text == "!":
            return MacroCall(node, p.bump(), p.any_group(), "pattern")
        if text == "(":
            return Node("tuple_struct_pattern", [node, p.listed("arguments", "(", pattern)])
        if text == "{":
            return Node("struct_pattern", [node, p.listed("field_list", "{", _field)])
    if text not in _RANGES:
        return node
    parts = [node, p.bump()]
    if text != ".." or _at_range_end(p, 0):
        parts.append(_range_end(p))
    return Node("range_pattern", parts)


def _at_range_end(p: Cursor, distance: int) -> bool:
    token = p.peek(distance) if distance else p.tok
    return begins_literal(token) or begins_path(token) or token.text == "$expr"


def _range_end(p: Cursor) -> Node:
    if p.tok.text == "$expr" or p.tok.text == "const":
        return Node("constant_pattern", [expressions.primary(p, 0)])
    if begins_literal(p.tok):
        return expressions.literal(p)
    return Node("type_path", paths.value_path(p).parts)


def _binding(p: Cursor) -> Node:
    parts: Parts = []
    p.take("ref", parts)
    p.take("mut", parts)
    if parts and p.tok.text == "$pat":  # `mut $name`, where the fragment holds a plain name
        return Node("binding", parts + p.fragment(pattern).parts)
    parts.append(p.name())
    if p.take("@", parts):
        parts.append(single_pattern(p))
    return Node("binding", parts)


def _field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    if p.tok.text == "..":
        node = Node("word", [p.bump()])
    elif p.peek(1).text == ":":
        node = Node("named_field", [p.bump() if p.tok.kind == LITERAL else p.name(), p.bump(), pattern(p)])
    else:
        node = Node("shorthand", [_binding(p)])
    return attributes.attributed(marks, node)
