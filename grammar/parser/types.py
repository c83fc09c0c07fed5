"""Types, bounds, generic parameters and where clauses."""

from grammar.keywords import begins_path, begins_type, is_name, is_segment
from grammar.kinds import Kind, Position
from grammar.literals import only_string
from grammar.parser import attributes, expressions, items, paths
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.tokens import IDENT, LIFETIME, LITERAL, Group
from grammar.tree import Delimited, MacroCall, Node, first_token, resolved, tokens_of

_BOUND_STARTS = ("?", "for", "(", "~", "const", "async", "use", "!")
_FN_STARTS = ("fn", "unsafe", "extern")


def type_(p: Cursor) -> Node:
    return _nested_type(p, True)


def type_without_plus(p: Cursor) -> Node:
    return _nested_type(p, False)


def _nested_type(p: Cursor, allow_plus: bool) -> Node:
    p.descend()
    is_whole = p.tok.text == "$ty"
    node = _type(p, allow_plus)
    if allow_plus and p.at_mark("+") and node.kind is not Kind.BOUNDS_TYPE and not is_whole:
        raise ParseError("only a trait can stand before `+`; a type around it needs parentheses", p.tok)
    p.depth -= 1
    return node


def _type(p: Cursor, allow_plus: bool) -> Node:
    token = p.tok
    text = token.text
    if text == "$ty":
        node = p.fragment(type_)
        return node if p.skimming else Node(Kind.INSERTED, [node])
    if text == "&" or text == "&&":
        parts: Parts = [p.bump()]
        if p.tok.kind == LIFETIME:
            parts.append(p.bump())
        if not p.take("mut", parts):
            p.take_pin(parts)
        return Node(Kind.POINTER_TYPE, [*parts, type_without_plus(p)])
    if text == "(":
        node = p.listed(Kind.TUPLE_TYPE, "(", type_)
        is_bound = len(node.parts) == 1 and resolved(node.node(0)).kind in (Kind.TYPE_PATH, Kind.BOUNDS_TYPE)
        return _more_bounds(p, node) if allow_plus and is_bound else node
    if text == "[":
        return _array_type(p)
    if text == "*":
        return Node(
            Kind.POINTER_TYPE,
            [p.bump(), p.expect("mut" if p.tok.text == "mut" else "const"), type_without_plus(p)],
        )
    if text == "!" or text == "_":
        return Node(Kind.WORD, [p.bump()])
    if text == "impl" or (text == "dyn" and _dyn_is_keyword(p)):
        node = Node(Kind.BOUNDS_TYPE, [p.bump(), bounds(p, True)])
        if not allow_plus and node.node(1).has("+"):
            p.reject(f"this `+` is ambiguous; put the `{text}` type in parentheses", token)
        return node
    if text == "unsafe" and p.peek(1).text == "<":
        p.gate("unsafe_binders")
        return Node(Kind.UNSAFE_BINDER, [p.bump(), _generic_parameters(p), type_(p)])
    if text in _FN_STARTS or (text == "for" and _binder_precedes_fn(p)):
        return _fn_type(p)
    if text == "builtin" and p.peek(1).text == "#":
        return expressions.builtin(p)
    if begins_path(token):
        node = paths.type_path(p)
        if p.tok.text == "!" and not paths.is_qualified(node):
            return MacroCall([node, p.bump(), p.any_group()], Position.TYPE)
        return _more_bounds(p, node) if allow_plus else node
    if text == "for" or text == "?" or (token.kind == LIFETIME and p.peek(1).text == "+"):
        return Node(Kind.BOUNDS_TYPE, [bounds(p, allow_plus)])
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
    ahead = Cursor(p.tokens, p.index, p.stop, p.outer, True, p.depth)
    ahead.recovered = p.recovered
    binder(ahead, [])
    return ahead.tok.text in _FN_STARTS


def _more_bounds(p: Cursor, first: Node) -> Node:
    """`Error + Send` is a trait object without `dyn`."""
    if not p.at_mark("+") or paths.is_qualified(first):
        return first
    return Node(Kind.BOUNDS_TYPE, [Node(Kind.BOUNDS, [first, p.split("+"), *bounds(p, True).parts])])


def _array_type(p: Cursor) -> Node:
    group = p.group("[")
    inner = p.inside(group)
    parts: Parts = [type_(inner)]
    if inner.take(";", parts):
        parts.append(expressions.expression(inner))
    inner.expect_end()
    return Delimited(Kind.ARRAY_TYPE, parts, group)


def _fn_type(p: Cursor) -> Node:
    parts: Parts = []
    binder(p, parts)
    p.take("unsafe", parts)
    abi(p, parts)
    keyword, listed = p.expect("fn"), items.parameters(p, True)
    items.check_plain_names(p, listed)
    parts += [keyword, listed]
    if p.tok.text == ":" and p.skimming and not p.in_predicate:
        raise ParseError("a return type follows `->`", p.tok)
    return_type(p, parts, False)
    return Node(Kind.FN_TYPE, parts)


def abi(p: Cursor, parts: Parts) -> None:
    if p.take("extern", parts) and (p.tok.kind == LITERAL or p.tok.text in ("$literal", "$expr")):
        name = expressions.literal(p)
        if only_string(tokens_of(name)) is None:
            p.reject("an ABI is a string", first_token(name))
        parts.append(name)


def binder(p: Cursor, parts: Parts) -> None:
    if p.take("for", parts):
        parts.append(_generic_parameters(p))


def return_type(p: Cursor, parts: Parts, allow_plus: bool) -> None:
    if p.tok.text == "->":
        parts.append(Node(Kind.RETURN_TYPE, [p.bump(), _nested_type(p, allow_plus)]))


def bounds(p: Cursor, allow_plus: bool) -> Node:
    parts: Parts = []
    while begins_path(p.tok) or p.tok.kind == LIFETIME or p.tok.text in _BOUND_STARTS or _at_maybe_const(p):
        p.descend()
        parts.append(_bound(p) if p.tok.text != "(" else _parenthesized_bound(p))
        p.depth -= 1
        if not (allow_plus and p.take_plus(parts)):
            break
    return Node(Kind.BOUNDS, parts)


def _at_maybe_const(p: Cursor) -> bool:
    group = p.tok
    if not isinstance(group, Group) or group.text != "[":
        return False
    return [token.text for token in group.opening_tokens(2)] == ["const"]


def _parenthesized_bound(p: Cursor) -> Node:
    group = p.group("(")
    inner = p.inside(group)
    if inner.tok.kind == LIFETIME:
        p.reject("a lifetime bound takes no parentheses", group)
    bound = _bound(inner)
    inner.expect_end()
    return Delimited(Kind.TUPLE_TYPE, [bound], group)


def _bound(p: Cursor) -> Node:
    if p.tok.kind == LIFETIME:
        return Node(Kind.WORD, [p.bump()])
    if p.tok.text == "use":
        keyword, captures = p.bump(), paths.generic_arguments(p)
        if any(len(each.parts) > 1 for each in captures.children()):
            p.reject("`use<…>` lists only the names of parameters", keyword)
        return Node(Kind.BOUND, [keyword, captures])
    parts: Parts = []
    binder(p, parts)
    if p.tok.text in ("~", "const") or _at_maybe_const(p):
        p.gate("const_trait_impl")
        parts.append(p.expect("const") if p.take("~", parts) else p.bump())
    if p.tok.text == "async" and not is_name(p.tok):
        p.gate("async_trait_bounds")
        parts.append(p.bump())
    if p.tok.text == "?" or p.tok.text == "!":
        if parts:
            p.reject(f"`{p.tok.text}` takes no binder or other modifier", p.tok)
        if p.tok.text == "!":
            p.gate("negative_bounds")
        parts.append(p.bump())
    if p.tok.text in ("<", "<<", "$ty"):
        raise p.expected("a trait")
    path = paths.type_path(p)
    return Node(Kind.BOUND, [*parts, path]) if parts else path


def _outlived(p: Cursor, parts: Parts) -> None:
    """The `: 'b + 'c` after a lifetime."""
    if p.take(":", parts) and p.tok.kind == LIFETIME:
        listed: Parts = [Node(Kind.WORD, [p.bump()])]
        while p.take_plus(listed) and p.tok.kind == LIFETIME:
            listed.append(Node(Kind.WORD, [p.bump()]))
        parts.append(Node(Kind.BOUNDS, listed))


def colon_bounds(p: Cursor, parts: Parts) -> None:
    if p.take(":", parts):
        listed = bounds(p, True)
        if listed.parts:
            parts.append(listed)


def at_generics(p: Cursor) -> bool:
    """Whether a `<` opens parameters, and not a path such as `<T as Trait>::Output`."""
    first = p.peek(1)
    return p.tok.text == "<" and (
        first.text in (">", "#", "const")
        or (first.kind in (IDENT, LIFETIME) and p.peek(2).text in (">", ",", ":", "="))
    )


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
            if p.take("=", parameter):
                parameter.append(paths.generic_argument(p))
        elif p.tok.kind == LIFETIME:
            parameter.append(p.bump())
            _outlived(p, parameter)
        else:
            parameter.append(p.name())
            colon_bounds(p, parameter)
            if p.take("=", parameter):
                parameter.append(type_(p))
        parts.append(attributes.attributed(marks, Node(Kind.GENERIC_PARAMETER, parameter)))
        if not p.take(",", parts):
            break
    parts.append(p.split(">"))
    return Node(Kind.GENERICS, parts)


def where_clause(p: Cursor, parts: Parts) -> None:
    if p.tok.text != "where":
        return
    clause: Parts = [p.bump()]
    if at_generics(p):
        p.reject("`where <` is reserved; put the type in parentheses", p.tok)
    while begins_type(p.tok) or p.tok.text == "#":
        if p.tok.text == "#":
            p.gate("where_clause_attrs")
        clause.append(attributes.attributed(attributes.outer_attributes(p), _predicate(p)))
        if not p.take(",", clause):
            break
    parts.append(Node(Kind.WHERE, clause))


def _predicate(p: Cursor) -> Node:
    parts: Parts = []
    is_lifetime = p.tok.kind == LIFETIME and p.peek(1).text != "+"
    if is_lifetime:
        parts.append(p.bump())
    else:
        binder(p, parts)
        p.in_predicate = True
        parts.append(type_(p))
        p.in_predicate = False
        if p.take("=", parts) or p.take("==", parts):
            return Node(Kind.PREDICATE, [*parts, type_(p)])
    if p.tok.text != ":":
        raise p.expected("`:`")
    if is_lifetime:
        _outlived(p, parts)
    else:
        colon_bounds(p, parts)
    return Node(Kind.PREDICATE, parts)
