"""Types, bounds, generic parameters and where clauses."""

from grammar.keywords import begins_path, begins_type, is_name, is_segment
from grammar.parser import attributes, expressions, items, paths
from grammar.parser.cursor import Cursor, Parts
from grammar.tokens import LIFETIME, LITERAL
from grammar.tree import Delimited, MacroCall, Node

_BOUND_STARTS = ("?", "for", "(", "~", "const", "async", "use", "!", "[")


def type_(p: Cursor) -> Node:
    return _nested_type(p, True)


def type_without_plus(p: Cursor) -> Node:
    return _nested_type(p, False)


def _nested_type(p: Cursor, allow_plus: bool) -> Node:
    p.descend()
    node = _type(p, allow_plus)
    p.depth -= 1
    return node


def _type(p: Cursor, allow_plus: bool) -> Node:
    token = p.tok
    text = token.text
    if text == "$ty":
        node = p.fragment(type_)
        return node if p.skimming else Node("inserted", [node])
    if text == "&" or text == "&&":
        parts: Parts = [p.bump()]
        if p.tok.kind == LIFETIME:
            parts.append(p.bump())
        p.take("mut", parts)
        return Node("pointer_type", [*parts, type_without_plus(p)])
    if text == "(":
        node = p.listed("tuple_type", "(", type_)
        return _more_bounds(p, node) if allow_plus and len(node.parts) == 1 else node
    if text == "[":
        return _array_type(p)
    if text == "*":
        return Node(
            "pointer_type",
            [p.bump(), p.expect("mut" if p.tok.text == "mut" else "const"), type_without_plus(p)],
        )
    if text == "!" or text == "_" or text == "...":
        return Node("word", [p.bump()])
    if text == "impl" or (text == "dyn" and _dyn_is_keyword(p)):
        return Node("bounds_type", [p.bump(), bounds(p, True)])
    if text in ("fn", "unsafe", "extern") or (text == "for" and _binder_precedes_fn(p)):
        return _fn_type(p)
    if begins_path(token):
        node = paths.type_path(p)
        if p.tok.text == "!":
            return MacroCall(node, p.bump(), p.any_group(), "type")
        return _more_bounds(p, node) if allow_plus else node
    if text == "for" or text == "?" or (token.kind == LIFETIME and p.peek(1).text == "+"):
        return Node("bounds_type", [bounds(p, allow_plus)])
    raise p.expected("a type")


def _dyn_is_keyword(p: Cursor) -> bool:
    following = p.peek(1)
    return (
        not is_name(p.tok)
        or is_segment(following)
        or following.kind == LIFETIME
        or following.text in ("?", "for", "(", "$path")
    )


def _binder_precedes_fn(p: Cursor) -> bool:
    distance = 1
    while p.peek(distance).text != ">" and p.index + distance < p.stop:
        distance += 1
    return p.peek(distance + 1).text in ("fn", "unsafe", "extern")


def _more_bounds(p: Cursor, first: Node) -> Node:
    """`Error + Send` is a trait object without `dyn`."""
    if p.tok.text != "+":
        return first
    return Node("bounds_type", [Node("bounds", [first, p.bump(), *bounds(p, True).parts])])


def _array_type(p: Cursor) -> Node:
    group = p.group("[")
    inner = p.inside(group)
    parts: Parts = [type_(inner)]
    if inner.take(";", parts):
        parts.append(expressions.expression(inner))
    inner.expect_end()
    return Delimited("array_type", parts, group)


def _fn_type(p: Cursor) -> Node:
    parts: Parts = []
    binder(p, parts)
    p.take("unsafe", parts)
    abi(p, parts)
    parts += [p.expect("fn"), p.listed("parameters", "(", items.parameter)]
    return_type(p, parts, False)
    return Node("fn_type", parts)


def abi(p: Cursor, parts: Parts) -> None:
    if p.take("extern", parts) and (p.tok.kind == LITERAL or p.tok.text in ("$literal", "$expr")):
        parts.append(expressions.literal(p))


def binder(p: Cursor, parts: Parts) -> None:
    if p.take("for", parts):
        parts.append(_generic_parameters(p))


def return_type(p: Cursor, parts: Parts, allow_plus: bool) -> None:
    if p.tok.text == "->":
        parts.append(Node("return_type", [p.bump(), _nested_type(p, allow_plus)]))


def bounds(p: Cursor, allow_plus: bool) -> Node:
    parts: Parts = []
    while (
        begins_path(p.tok)
        or p.tok.kind == LIFETIME
        or p.tok.text in _BOUND_STARTS
        or paths.at_path_fragment(p)
    ):
        p.descend()
        parts.append(_bound(p))
        p.depth -= 1
        if not (allow_plus and p.take("+", parts)):
            break
    return Node("bounds", parts)


def _bound(p: Cursor) -> Node:
    if p.tok.kind == LIFETIME:
        return Node("word", [p.bump()])
    if p.tok.text == "(":
        return p.listed("tuple_type", "(", _bound)
    if p.tok.text == "use":
        return Node("bound", [p.bump(), paths.generic_arguments(p)])
    parts: Parts = []
    binder(p, parts)
    while p.tok.text in ("?", "~", "!", "const", "[") or (p.tok.text == "async" and not is_name(p.tok)):
        parts.append(p.bump())
    binder(p, parts)
    path = paths.type_path(p)
    return Node("bound", [*parts, path]) if parts else path


def colon_bounds(p: Cursor, parts: Parts) -> None:
    if p.take(":", parts):
        listed = bounds(p, True)
        if listed.parts:
            parts.append(listed)


def generics(p: Cursor, parts: Parts) -> None:
    if p.tok.text == "<":
        parts.append(_generic_parameters(p))


def _generic_parameters(p: Cursor) -> Node:
    parts: Parts = [p.expect("<")]
    while not p.at_mark(">"):
        marks = attributes.outer_attributes(p)
        parameter: Parts = []
        if p.take("const", parameter):
            parameter += [p.name(), p.expect(":"), type_(p)]
        else:
            parameter.append(p.bump() if p.tok.kind == LIFETIME else p.name())
            colon_bounds(p, parameter)
        if p.take("=", parameter):
            parameter.append(paths.generic_argument(p))
        parts.append(attributes.attributed(marks, Node("generic_parameter", parameter)))
        if not p.take(",", parts):
            break
    parts.append(p.split(">"))
    return Node("generics", parts)


def where_clause(p: Cursor, parts: Parts) -> None:
    if p.tok.text != "where":
        return
    clause: Parts = [p.bump()]
    while begins_type(p.tok):
        predicate: Parts = []
        if p.tok.kind == LIFETIME:
            predicate.append(p.bump())
        else:
            binder(p, predicate)
            predicate.append(type_(p))
        if p.tok.text != ":":
            raise p.expected("`:`")
        colon_bounds(p, predicate)
        clause.append(Node("predicate", predicate))
        if not p.take(",", clause):
            break
    parts.append(Node("where", clause))
