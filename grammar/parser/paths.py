"""Paths, and the generic arguments in them."""

from grammar.keywords import begins_literal, is_segment
from grammar.kinds import Kind
from grammar.parser import expressions, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.tokens import LIFETIME, Fragment, Group, Token, made
from grammar.tree import Node

_ANGLES = ("<", "<<", "<-")
_CONST_ARGUMENTS = (
    Kind.BLOCK,
    Kind.KEYWORD_BLOCK,
    Kind.LABELED,
    Kind.LITERAL,
    Kind.NEGATIVE,
    Kind.PATH,
    Kind.MACRO_CALL,
)


def at_path_fragment(p: Cursor) -> bool:
    token = p.tok
    return isinstance(token, Fragment) and token.shape is Kind.TYPE_PATH and token.text in ("$path", "$ty")


def simple_path(p: Cursor) -> Node:
    """A path without generic arguments, as attributes and macro calls have."""
    if at_path_fragment(p):
        fragment = p.tok
        assert isinstance(fragment, Fragment)
        inner = p.inside(fragment)
        path = simple_path(inner)
        if not inner.at_end():
            raise ParseError("this path cannot have generic arguments", inner.tok)
        p.bump()
        return path
    parts: Parts = []
    p.take("::", parts)
    parts.append(segment(p))
    while p.take("::", parts):
        parts.append(segment(p))
    return Node(Kind.TYPE_PATH, parts)


def is_qualified(path: Node) -> bool:
    first = path.parts[0]
    return isinstance(first, Node) and first.kind is Kind.QUALIFIER


def segment(p: Cursor) -> Token:
    if not is_segment(p.tok):
        raise p.expected("an identifier")
    return p.bump()


def type_path(p: Cursor) -> Node:
    if at_path_fragment(p):
        return p.fragment(type_path)
    return Node(Kind.TYPE_PATH, _segments(p, True))


def value_path(p: Cursor) -> Node:
    """A path in an expression or a pattern, where generic arguments need `::` in front."""
    if not at_path_fragment(p):
        return Node(Kind.PATH, _segments(p, False))
    parts: Parts = []
    for part in p.fragment(type_path).parts:
        if isinstance(part, Node) and part.kind is Kind.GENERIC_ARGUMENTS and not _ends_in_colons(parts):
            parts.append(made("::"))
        parts.append(part)
    return Node(Kind.PATH, parts)


def _ends_in_colons(parts: Parts) -> bool:
    last = parts[-1]
    return isinstance(last, Token) and last.text == "::"


def _segments(p: Cursor, in_type: bool) -> Parts:
    parts: Parts = []
    if p.tok.text == "<" or p.tok.text == "<<":
        qualifier: Parts = [p.split("<"), types.type_(p)]
        if p.take("as", qualifier):
            qualifier.append(type_path(p))
        qualifier.append(p.split(">"))
        parts += [Node(Kind.QUALIFIER, qualifier), p.expect("::")]
    elif p.tok.text == "::":
        parts.append(p.bump())
    while True:
        parts.append(segment(p))
        text = p.tok.text
        if text == "::" and (p.peek(1).text in _ANGLES or (in_type and p.peek(1).text == "(")):
            parts.append(p.bump())
            parts.append(_arguments(p))
        elif in_type and (text in _ANGLES or text == "("):
            parts.append(_arguments(p))
        if p.tok.text != "::" or p.peek(1).text == "{" or p.peek(1).text == "*":
            return parts
        parts.append(p.bump())


def _arguments(p: Cursor) -> Node:
    if p.tok.text != "(":
        return generic_arguments(p)
    group = p.tok
    if isinstance(group, Group) and len(group.tokens) == 1 and group.tokens[0].text == "..":
        p.gate("return_type_notation")
        return Node(Kind.WORD, [p.bump()])
    parts: Parts = [p.listed(Kind.PARAMETERS, "(", types.type_)]
    types.return_type(p, parts, False)
    return Node(Kind.CALL_SIGNATURE, parts)


def generic_arguments(p: Cursor) -> Node:
    parts: Parts = [p.split("<")]
    while not p.at_mark(">"):
        argument = generic_argument(p)
        if p.tok.text == "=" or p.tok.text == ":":
            argument = _constraint(p, argument)
        parts.append(argument)
        if not p.take(",", parts):
            break
    parts.append(p.split(">"))
    return Node(Kind.GENERIC_ARGUMENTS, parts)


def _constraint(p: Cursor, name: Node) -> Node:
    """The rest of `Item = u8` or `Item: Copy`."""
    words = [part for part in name.parts if isinstance(part, Token) and part.text != "::"]
    if name.kind is not Kind.TYPE_PATH or len(words) != 1 or words[0] is not name.parts[0]:
        p.reject("only the name of an associated item can be constrained", p.tok)
    mark = p.bump()
    if mark.text == ":":
        return Node(Kind.CONSTRAINT, [name, mark, types.bounds(p, True)])
    if p.tok.text == "{" or begins_literal(p.tok):
        p.gate("min_generic_const_args")
    elif p.tok.kind == LIFETIME and p.peek(1).text != "+":
        p.reject("an associated type cannot be a lifetime", p.tok)
    return Node(Kind.CONSTRAINT, [name, mark, generic_argument(p)])


def generic_argument(p: Cursor) -> Node:
    token = p.tok
    if token.kind == LIFETIME and p.peek(1).text != "+":
        return Node(Kind.WORD, [p.bump()])
    if token.text == "{" or token.text == "$block":
        return expressions.block(p)
    if token.text == "const" and p.peek(1).text == "{":
        p.gate("min_generic_const_args")
        return expressions.primary(p, 0)
    if token.text == "$expr":
        if isinstance(token, Fragment) and token.shape not in _CONST_ARGUMENTS:
            p.reject("this expression needs braces to be a generic argument", token)
        return Node(Kind.CONST_ARGUMENT, [expressions.primary(p, 0)])
    if begins_literal(token):
        return expressions.literal(p)
    return types.type_(p)
