"""Expressions, by precedence climbing."""

from typing import Final

from grammar.keywords import begins_expression, begins_literal, begins_path, is_name
from grammar.kinds import BlockRole, Kind, Position
from grammar.parser import attributes, paths, patterns, statements, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.precedence import AND, ANY, ASSIGN, BLOCK_LIKE, CAST, COMPARE, OPERATORS, RANGE
from grammar.tokens import IDENT, LIFETIME, LITERAL, PUNCT, Token
from grammar.tree import Body, Delimited, MacroCall, Node, resolved

STATEMENT: Final = 1  # a block-like expression at the start is the whole of it
NO_STRUCT: Final = 2  # `{` starts the body of the `if`, `match` or loop
ALLOW_LET: Final = 4

_JUMP_FEATURES: Final = {"do": "yeet_expr", "yield": "yield_expr", "become": "explicit_tail_calls"}
_POSTFIX_FEATURES: Final = {"match": "postfix_match", "use": "ergonomic_clones", "yield": "yield_expr"}
_CLOSURE_FEATURES: Final = {
    "for": "closure_lifetime_binder",
    "const": "const_closures",
    "static": "coroutines",
    "gen": "gen_blocks",
    "use": "ergonomic_clones",
}


def expression(p: Cursor) -> Node:
    return restricted(p, 0, ANY)


def restricted(p: Cursor, limits: int, floor: int) -> Node:
    """An expression whose operators bind at least as tightly as `floor`."""
    p.descend()
    if p.tok.text == ".." or p.tok.text == "..=":
        node = _range(p, [], limits)
    else:
        node = _operators(p, _prefixed(p, limits), limits, floor)
    p.depth -= 1
    return node


def continued(p: Cursor, first: Node) -> Node:
    """The rest of an expression statement that began with a macro call."""
    return _operators(p, _postfix(p, first, 0), 0, ANY)


def is_block_like(node: Node) -> bool:
    return resolved(node).kind in BLOCK_LIKE


def _operators(p: Cursor, left: Node, limits: int, floor: int) -> Node:
    if limits & STATEMENT:
        if is_block_like(left):
            return left
        limits &= ~STATEMENT
    previous = ANY
    depth = p.depth
    while True:
        level = OPERATORS.get(p.tok.text, -1)
        if level < floor:
            if p.tok.text == "..." or p.tok.text == "<-":
                raise ParseError(f"`{p.tok.text}` is not an operator", p.tok)
            break
        if level == RANGE:
            left = _range(p, [left], limits)
            break
        if level == CAST:
            left = Node(Kind.CAST, [left, p.bump(), types.type_without_plus(p)])
            if p.tok.text in (".", "?", "[", "("):
                raise ParseError(f"a cast needs parentheses before `{p.tok.text}`", p.tok)
        elif level == COMPARE and previous == COMPARE:
            raise ParseError("comparison operators cannot be chained", p.tok)
        else:
            operator = p.bump()
            inner = limits if level == AND else limits & ~ALLOW_LET
            left = Node(
                Kind.BINARY, [left, operator, restricted(p, inner, level if level == ASSIGN else level + 1)]
            )
        previous = level
        p.descend()
    p.depth = depth
    return left


def _range(p: Cursor, parts: Parts, limits: int) -> Node:
    operator = p.bump()
    parts.append(operator)
    if operator.text == "..=" or _at_operand(p, limits):
        parts.append(restricted(p, limits & NO_STRUCT, RANGE + 1))
    return Node(Kind.RANGE, parts)


def _at_operand(p: Cursor, limits: int) -> bool:
    return begins_expression(p.tok) and not (limits & NO_STRUCT and p.tok.text == "{")


def _prefixed(p: Cursor, limits: int) -> Node:
    text = p.tok.text
    if text == "#":
        marks = attributes.outer_attributes(p)
        return attributes.attributed(marks, _prefixed(p, limits))
    if text not in ("-", "!", "*", "&", "&&"):
        return _postfix(p, primary(p, limits), limits)
    parts: Parts = [p.bump()]
    if text[0] == "&":
        if p.tok.text == "raw" and p.peek(1).text in ("const", "mut"):
            parts += [p.bump(), p.bump()]
        elif not p.take("mut", parts):
            p.take_pin(parts)
    operand = restricted(p, limits & NO_STRUCT, CAST + 1)
    parts.append(operand)
    return Node(
        Kind.NEGATIVE if text == "-" and resolved(operand).kind is Kind.LITERAL else Kind.UNARY, parts
    )


def _postfix(p: Cursor, node: Node, limits: int) -> Node:
    depth = p.depth
    while True:
        text = p.tok.text
        if text == ".":
            node = _after_dot(p, node)
        elif text == "?":
            node = Node(Kind.TRY, [node, p.bump()])
        elif (text != "(" and text != "[") or (limits & STATEMENT and is_block_like(node)):
            p.depth = depth
            return node
        elif text == "(":
            node = Node(Kind.CALL, [node, p.listed(Kind.ARGUMENTS, "(", expression)])
        else:
            group = p.group("[")
            inner = p.inside(group)
            node = Node(Kind.INDEX, [node, Delimited(Kind.SUBSCRIPT, [expression(inner)], group)])
            inner.expect_end()
        p.descend()


def _after_dot(p: Cursor, receiver: Node) -> Node:
    parts: Parts = [receiver, p.bump()]
    token = p.tok
    if token.kind == LITERAL and token.text.endswith("."):  # in `a.0.$b`, the dot was lexed with the number
        p.tok = Token(PUNCT, ".", token.end - 1, token.origin, token.spacing)
        return Node(Kind.MEMBER, [*parts, token.respelled(token.text[:-1])])
    if token.kind == LITERAL:  # `1.0` is two indexes at once
        return Node(Kind.MEMBER, [*parts, field_name(p)])
    if token.text == "await" and not is_name(token):
        return Node(Kind.AWAIT, [*parts, p.bump()])
    if token.text in _POSTFIX_FEATURES:
        p.gate(_POSTFIX_FEATURES[token.text])
        parts.append(p.bump())
        return Node(Kind.MEMBER, [*parts, _arms(p)] if token.text == "match" else parts)
    parts.append(paths.segment(p))
    if p.take("::", parts):
        parts.append(paths.generic_arguments(p))
    elif p.tok.text != "(":
        return Node(Kind.MEMBER, parts)
    parts.append(p.listed(Kind.ARGUMENTS, "(", expression))
    return Node(Kind.METHOD, parts)


def field_name(p: Cursor) -> Token:
    if p.tok.kind != LITERAL:
        return p.name()
    text = p.tok.text
    if not text[0].isdigit() or "u" in text or "i" in text:
        raise p.expected("a field's name or number")
    return p.bump()


def builtin(p: Cursor) -> Node:
    """`builtin # name(…)`, which some of std's macros expand to."""
    p.gate("builtin_syntax")
    parts: Parts = [p.bump(), p.bump()]
    name = p.name()
    group = p.group("(")
    inner = p.inside(group)
    listed: Parts
    if name.text == "offset_of" or name.text == "field_of":
        listed = [types.type_(inner), inner.expect(","), Node(Kind.WORD, list(group.tokens[inner.index :]))]
        return Node(Kind.BUILTIN, [*parts, name, Delimited(Kind.ARGUMENTS, listed, group)])
    if name.text not in ("deref", "type_ascribe", "wrap_binder", "unwrap_binder"):
        raise ParseError(f"there is no `builtin # {name.text}`", name)
    listed = [patterns.pattern(inner) if name.text == "deref" else expression(inner)]
    if inner.take(",", listed):
        listed.append(types.type_(inner))
    inner.expect_end()
    return Node(Kind.BUILTIN, [*parts, name, Delimited(Kind.ARGUMENTS, listed, group)])


def literal(p: Cursor) -> Node:
    """A literal, perhaps negative."""
    if p.tok.text == "-":
        minus = p.bump()
        if p.tok.text != "-":
            return Node(Kind.NEGATIVE, [minus, literal(p)])
    if not begins_literal(p.tok) or p.tok.text == "-":
        raise p.expected("a literal")
    if p.tok.kind == LITERAL or p.tok.kind == IDENT:
        return Node(Kind.LITERAL, [p.bump()])
    return resolved(p.fragment(expression))


def primary(p: Cursor, limits: int) -> Node:
    token = p.tok
    text = token.text
    if token.kind == LITERAL or text == "true" or text == "false":
        return Node(Kind.LITERAL, [p.bump()])
    if begins_path(token) or paths.at_path_fragment(p):
        if text == "builtin" and p.peek(1).text == "#":
            return builtin(p)
        path = paths.value_path(p)
        # A `$path` is a whole expression, except at the start of a statement.
        return path if text == "$path" and not limits & STATEMENT else _after_path(p, path, limits)
    if text == "$expr" or text == "$literal":
        node = p.fragment(expression)
        return node if p.skimming else Node(Kind.INSERTED, [node])
    if text == "(":
        group = p.group("(")
        elements = p.inside(group).comma_separated(expression)
        return Delimited(Kind.PAREN if len(elements) == 1 else Kind.TUPLE, elements, group)
    if text == "{" or text == "$block":
        return _block_as(p, BlockRole.OPERAND)
    if text == "[":
        return bracketed(p, Kind.ARRAY)
    if text == "if":
        return _if(p)
    if text == "match":
        return Node(Kind.MATCH, [p.bump(), restricted(p, NO_STRUCT, ANY), _arms(p)])
    if text == "loop":
        return Node(Kind.LOOP, [p.bump(), block(p)])
    if text == "while":
        return Node(Kind.WHILE, [p.bump(), _condition(p, token), block(p)])
    if text == "for" and p.peek(1).text != "<":
        return _for(p)
    if text == "for":
        ahead = Cursor(p.tokens, p.index + 1, p.stop, p.outer, True, p.depth)
        return _closure(p, limits) if types.at_generics(ahead) else _for(p)
    if text in ("return", "break", "continue", "yield", "become") or (
        text == "do" and p.peek(1).text == "yeet"
    ):
        return _jump(p, limits)
    if text == "let" and limits & ALLOW_LET:
        head: Parts = [p.bump(), patterns.pattern(p), p.expect("=")]
        return Node(Kind.LET_CONDITION, [*head, restricted(p, limits & NO_STRUCT, AND + 1)])
    if text == "_":
        return Node(Kind.WORD, [p.bump()])
    if token.kind == LIFETIME:
        label: Parts = [_label(p), p.expect(":")]
        if p.tok.text not in ("loop", "while", "for", "{", "$block"):
            raise p.expected("a loop or a block")
        is_block = p.tok.text == "{" or p.tok.text == "$block"
        return Node(Kind.LABELED, [*label, _braces(p, BlockRole.MARKED) if is_block else primary(p, limits)])
    if text in ("unsafe", "const", "try") and p.peek(1).text in ("{", "$block"):
        keyword = p.bump()
        return Node(
            Kind.KEYWORD_BLOCK,
            [keyword, _braces(p, BlockRole.MARKED) if text == "unsafe" else _block_as(p, BlockRole.MARKED)],
        )
    if text == "try" and p.peek(1).text == "bikeshed":
        p.gate("try_blocks_heterogeneous")
        return Node(Kind.KEYWORD_BLOCK, [p.bump(), p.bump(), types.type_(p), _block_as(p, BlockRole.MARKED)])
    if text == "move" and p.peek(1).text == "(":
        p.gate("move_expr")
        return Node(Kind.BUILTIN, [p.bump(), p.listed(Kind.ARGUMENTS, "(", expression)])
    if text in ("|", "||", "move", "async", "static", "const", "gen", "use"):
        return _closure(p, limits)
    raise p.expected("an expression")


def _label(p: Cursor) -> Node:
    token = p.bump()
    if not is_name(Token(IDENT, token.text[1:], token.pos, token.origin, token.spacing)):
        p.reject(f"a label cannot be called `{token.text}`", token)
    return Node(Kind.LABEL, [token])


def _for(p: Cursor) -> Node:
    is_async = p.peek(1).text == "await" and not is_name(p.peek(1))
    if is_async:
        p.gate("async_for_loop")
    head: Parts = [p.two_words() if is_async else p.bump(), patterns.pattern(p), p.expect("in")]
    return Node(Kind.FOR, [*head, restricted(p, NO_STRUCT, ANY), block(p)])


def _after_path(p: Cursor, path: Node, limits: int) -> Node:
    text = p.tok.text
    if text == "!":
        if paths.is_qualified(path):
            raise ParseError("a macro cannot have a qualified path", p.tok)
        return MacroCall([Node(Kind.TYPE_PATH, path.parts), p.bump(), p.any_group()], Position.EXPRESSION)
    if text == "{" and not limits & NO_STRUCT:
        if paths.is_qualified(path):
            p.gate("more_qualified_paths")
        return Node(
            Kind.STRUCT_LITERAL, [Node(Kind.TYPE_PATH, path.parts), p.listed(Kind.FIELD_LIST, "{", _field)]
        )
    return path


def _field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    if p.tok.text == "..":
        node = Node(Kind.BASE, [p.bump()] if p.index + 1 == p.stop else [p.bump(), expression(p)])
        if marks or not p.at_end():
            p.reject("`..base` comes last, with no attribute and no comma", node.token(0))
    elif p.peek(1).text == ":":
        node = Node(Kind.NAMED_FIELD, [field_name(p), p.bump(), expression(p)])
    else:
        node = Node(Kind.SHORTHAND, [Node(Kind.PATH, [p.name()])])
    return attributes.attributed(marks, node)


def bracketed(p: Cursor, kind: Kind) -> Delimited:
    """`[a, b]` or `[a; n]`, between any delimiters."""
    group = p.any_group()
    inner = p.inside(group)
    parts: Parts = []
    if not inner.at_end():
        parts.append(expression(inner))
        if inner.take(";", parts):
            parts.append(expression(inner))
        elif not inner.at_end():
            if not inner.take(",", parts):
                inner.lacks(",")
            parts += inner.comma_separated(expression)
        inner.expect_end()
    return Delimited(kind, parts, group)


def block(p: Cursor) -> Node:
    if p.tok.text == "$block":
        return p.fragment(block)
    body = Body(Kind.BLOCK, p.group("{"))
    if p.must_check(body.group):
        statements.statement_list(p.inside(body.group), True, False)
    return body


def plain_block(p: Cursor) -> Node:
    """A block that takes no inner attributes."""
    body = block(p)
    if isinstance(body, Body) and p.must_check(body.group):
        opening = body.group.opening_tokens(2)
        if [token.text for token in opening] == ["#", "!"]:
            raise ParseError("an inner attribute is not allowed in this block", opening[0])
    return body


def _braces(p: Cursor, role: BlockRole) -> Node:
    """A block whose braces have to be written out."""
    if p.tok.text == "$block":
        raise ParseError("a `block` fragment cannot stand here; put it in braces of its own", p.tok)
    return _block_as(p, role)


def _block_as(p: Cursor, role: BlockRole) -> Node:
    body = block(p)
    return Body(Kind.BLOCK, body.group, role) if isinstance(body, Body) else body


def _if(p: Cursor) -> Node:
    keyword = p.bump()
    parts: Parts = [keyword, _condition(p, keyword), plain_block(p)]
    if p.take("else", parts):
        p.descend()
        parts.append(_if(p) if p.tok.text == "if" else plain_block(p))
        p.depth -= 1
    return Node(Kind.IF, parts)


def _condition(p: Cursor, keyword: Token | None) -> Node:
    """Without a keyword it is a guard, where every edition may chain `let`s."""
    node = restricted(p, ALLOW_LET if keyword is None else NO_STRUCT | ALLOW_LET, ANY)
    if node.kind is not Kind.LET_CONDITION:
        _check_lets(p, node, keyword, True)
    return node


def _check_lets(p: Cursor, node: Node, keyword: Token | None, is_chained: bool) -> None:
    if node.kind is Kind.LET_CONDITION:
        let = node.token(0)
        if not is_chained:
            p.reject("only `&&` can join a `let` to another condition", let)
        elif keyword is not None and min(keyword.origin.edition, let.origin.edition) < 2024:
            p.reject("a `let` chain needs edition 2024 in the crate that wrote it", let)
    elif node.kind is Kind.BINARY or node.kind is Kind.RANGE:
        for operand in node.children():
            _check_lets(p, operand, keyword, is_chained and node.has("&&"))


def _arms(p: Cursor) -> Node:
    group = p.group("{")
    inner = p.inside(group)
    arms = attributes.inner_attributes(inner)
    while not inner.at_end():
        marks = attributes.outer_attributes(inner)
        value = patterns.pattern(inner)
        parts: Parts = [value]
        guard(inner, parts)
        if inner.tok.text == "=>" or not patterns.may_be_never(value, p.skimming):
            parts.append(inner.expect("=>"))
            value = restricted(inner, STATEMENT, ANY)
            parts.append(value)
        arms.append(attributes.attributed(marks, Node(Kind.ARM, parts)))
        if not inner.take(",", arms) and not inner.at_end() and not is_block_like(value):
            inner.lacks(",")
    return Delimited(Kind.ARMS, arms, group)


def guard(p: Cursor, parts: Parts) -> None:
    if p.tok.text == "$guard":
        parts += p.fragment(lone_guard).parts
    elif p.take("if", parts):
        parts.append(_condition(p, None))


def lone_guard(p: Cursor) -> Node:
    p.gate("macro_guard_matcher")
    parts: Parts = []
    guard(p, parts)
    return Node(Kind.GUARD, parts)


def _jump(p: Cursor, limits: int) -> Node:
    if p.tok.text in _JUMP_FEATURES:
        p.gate(_JUMP_FEATURES[p.tok.text])
    keyword = p.two_words() if p.tok.text == "do" else p.bump()
    parts: Parts = [keyword]
    if keyword.text in ("break", "continue") and p.tok.kind == LIFETIME:
        if p.peek(1).text != ":":
            parts.append(_label(p))
        elif keyword.text == "break":
            p.reject("a labelled value after `break` needs parentheses", p.tok)
    if keyword.text != "continue" and _at_operand(p, limits if keyword.text == "break" else 0):
        parts.append(expression(p))
    return Node(Kind.JUMP, parts)


def _closure(p: Cursor, limits: int) -> Node:
    parts: Parts = []
    is_async = False
    for qualifier in ("for", "const", "static", "async", "gen", "move", "use"):
        if p.tok.text != qualifier:
            continue
        if qualifier in _CLOSURE_FEATURES:
            p.gate(_CLOSURE_FEATURES[qualifier])
        is_async |= qualifier == "async" or qualifier == "gen"
        if qualifier == "for":
            types.binder(p, parts)
        else:
            parts.append(p.bump())
    if is_async and (p.tok.text == "{" or p.tok.text == "$block"):
        return Node(Kind.ASYNC_BLOCK, [*parts, block(p)])
    parameters: Parts = []
    if not p.take("||", parameters):
        parameters.append(p.expect("|"))
        while not p.at_mark("|"):
            marks = attributes.outer_attributes(p)
            parameter: Parts = [patterns.single_pattern(p)]
            if p.take(":", parameter):
                parameter.append(types.type_(p))
            parameters.append(attributes.attributed(marks, Node(Kind.PARAMETER, parameter)))
            if not p.take(",", parameters):
                break
        parameters.append(p.split("|"))
    parts.append(Node(Kind.CLOSURE_PARAMETERS, parameters))
    if p.tok.text == "->":
        types.return_type(p, parts, True)
        parts.append(_braces(p, BlockRole.BODY))
    else:
        parts.append(restricted(p, limits & NO_STRUCT, ANY))
    return Node(Kind.CLOSURE, parts)
