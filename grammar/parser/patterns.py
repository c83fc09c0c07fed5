"""Patterns."""

from grammar.keywords import begins_literal, begins_path, is_name
from grammar.kinds import Kind, Position
from grammar.parser import attributes, expressions, paths
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.tokens import made
from grammar.tree import MacroCall, Node, first_token, resolved

_RANGES = ("..", "..=", "...")
_AFTER_PATH = ("(", "{", "::", "!", *_RANGES)


def pattern(p: Cursor) -> Node:
    """A pattern with its alternatives."""
    parts: Parts = []
    p.take("|", parts)
    first = single_pattern(p)
    if p.tok.text == "||":
        raise ParseError("alternatives are separated by a single `|`", p.tok)
    if not parts and p.tok.text != "|":
        return first
    parts.append(first)
    while p.take("|", parts):
        parts.append(single_pattern(p))
    return Node(Kind.OR_PATTERN, parts)


def _nested(p: Cursor) -> Node:
    """An element of a tuple, a slice or a struct, which may have a guard of its own."""
    node = pattern(p)
    if p.tok.text != "if":
        return node
    p.gate("guard_patterns")
    return Node(Kind.GUARD_PATTERN, [node, p.bump(), expressions.expression(p)])


def single_pattern(p: Cursor) -> Node:
    p.descend()
    node = _single_pattern(p)
    if p.tok.text == "@":
        raise ParseError("only a name can stand before `@`", p.tok)
    p.depth -= 1
    return node


def _single_pattern(p: Cursor) -> Node:
    token = p.tok
    text = token.text
    if text == "builtin" and p.peek(1).text == "#":
        return expressions.builtin(p)
    if text == "ref" or text == "mut" or (is_name(token) and p.peek(1).text not in _AFTER_PATH):
        node = _binding(p)
        if p.tok.text in _AFTER_PATH and len(node.parts) > 1 and not node.has("@"):
            raise ParseError(f"`{text}` goes in front of a variable's name", token)
        if p.tok.text == "@":
            return node.with_parts([*node.parts, p.bump(), single_pattern(p)])
        return node
    if text == "_" or text == "!":
        if text == "!":
            p.gate("never_patterns")
        return Node(Kind.WORD, [p.bump()])
    if text == "(":
        return p.listed(Kind.TUPLE_PATTERN, "(", _nested)
    if text == "[":
        return p.listed(Kind.SLICE_PATTERN, "[", _nested)
    if text == "$pat":
        node = p.fragment(pattern)
        return node if p.skimming else Node(Kind.INSERTED, [node])
    if text == "&" or text == "&&" or text == "box":
        return _reference(p)
    if text in _RANGES:
        if text == ".." and not _at_range_end(p, 1):
            return Node(Kind.WORD, [p.bump()])
        if text == "...":
            p.reject("a range with no start is written `..=`", token)
        return Node(Kind.RANGE_PATTERN, [p.bump(), _as_bound(_range_end(p))])
    if not _at_range_end(p, 0) and text != "const":
        raise p.expected("a pattern")
    node = _range_end(p)
    text = p.tok.text
    if node.kind is Kind.TYPE_PATH:
        if text == "!" and not paths.is_qualified(node):
            return MacroCall([node, p.bump(), p.any_group()], Position.PATTERN)
        if (text == "(" or text == "{") and paths.is_qualified(node):
            p.gate("more_qualified_paths")
        if text == "(":
            return Node(Kind.TUPLE_STRUCT_PATTERN, [node, p.listed(Kind.ARGUMENTS, "(", _nested)])
        if text == "{":
            return Node(Kind.STRUCT_PATTERN, [node, p.listed(Kind.FIELD_LIST, "{", _field)])
    if text not in _RANGES:
        return node
    parts: Parts = [_as_bound(node), p.bump()]
    if text != ".." or _at_range_end(p, 0):
        parts.append(_as_bound(_range_end(p)))
    return Node(Kind.RANGE_PATTERN, parts)


def _reference(p: Cursor) -> Node:
    mark = p.bump()
    parts: Parts = [mark]
    if mark.text != "box" and not p.take("mut", parts):
        p.take_pin(parts)
    is_whole = p.tok.text == "$pat"
    inner = single_pattern(p)
    if inner.kind is Kind.RANGE_PATTERN and not is_whole and not inner.has("..."):
        p.reject(f"a range after `{mark.text}` needs parentheses", first_token(inner))
    return Node(Kind.REF_PATTERN, [*parts, inner])


def _at_range_end(p: Cursor, distance: int) -> bool:
    token = p.peek(distance) if distance else p.tok
    return begins_literal(token) or begins_path(token) or token.text == "$expr"


def _range_end(p: Cursor) -> Node:
    if p.tok.text == "const":
        p.reject("a `const` block is not a pattern", p.tok)
    if p.tok.text == "$expr" or p.tok.text == "const":
        return Node(Kind.CONSTANT_PATTERN, [expressions.primary(p, 0)])
    if begins_literal(p.tok):
        return expressions.literal(p)
    return Node(Kind.TYPE_PATH, paths.value_path(p).parts)


def _as_bound(node: Node) -> Node:
    """A forwarded `expr` may be a constant's name at the end of a range, though not as a whole pattern."""
    value = resolved(node.node(0)) if node.kind is Kind.CONSTANT_PATTERN else node
    if isinstance(value, MacroCall):
        return node.node(0)
    return Node(Kind.TYPE_PATH, value.parts) if value.kind is Kind.PATH else node


def _binding(p: Cursor) -> Node:
    parts: Parts = []
    if p.tok.text == "mut" and p.peek(1).text == "ref":
        p.gate("mut_ref")
        parts.append(p.bump())
    if not (p.take("ref", parts) and p.take_pin(parts)):
        p.take("mut", parts)
    parts.append(p.name())
    return Node(Kind.BINDING, parts)


def _field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    if p.tok.text == "..":
        node = Node(Kind.WORD, [p.bump()])
        if not p.at_end():
            p.reject("`..` comes last, with no comma after it", p.tok)
    elif p.peek(1).text == ":":
        node = Node(Kind.NAMED_FIELD, [expressions.field_name(p), p.bump(), _nested(p)])
    elif p.tok.text == "box":
        keyword, binding = p.bump(), _binding(p)
        node = Node(
            Kind.NAMED_FIELD, [binding.parts[-1], made(":"), Node(Kind.REF_PATTERN, [keyword, binding])]
        )
    else:
        node = Node(Kind.SHORTHAND, [_binding(p)])
    return attributes.attributed(marks, node)


def may_be_never(node: Node, counts_calls: bool) -> bool:
    """Whether a pattern holds `!`, so that its arm needs no body."""
    node = resolved(node)
    if (counts_calls and isinstance(node, MacroCall)) or (node.kind is Kind.WORD and node.has("!")):
        return True
    return any(may_be_never(child, counts_calls) for child in node.children())
