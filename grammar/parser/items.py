"""Items, and the members of traits, impls and `extern` blocks."""

from typing import Final

from grammar.keywords import is_name, is_segment
from grammar.kinds import Kind, Position
from grammar.parser import attributes, expressions, paths, patterns, statements, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.parser.recovery import skip_broken
from grammar.tokens import IDENT, LIFETIME, Token
from grammar.tree import (
    Body,
    Delimited,
    Item,
    MacroCall,
    Node,
    first_token,
    resolved,
    with_core,
    without_attributes,
)

_ITEM_STARTS: Final = frozenset(
    {"use", "fn", "extern", "mod", "type", "struct", "enum", "trait", "impl", "pub", "macro", "$item", "$vis"}
)
_AFTER_QUALIFIER: Final = frozenset(
    {
        "fn",
        "unsafe",
        "extern",
        "async",
        "const",
        "impl",
        "trait",
        "type",
        "static",
        "auto",
        "mod",
        "safe",
        "gen",
    }
)
_QUALIFIERS: Final = frozenset({"unsafe", "async", "const", "default", "auto", "safe", "gen", "final"})
# What may stand before each keyword, in this order.
_QUALIFIERS_OF: Final = {
    "fn": "default final const async gen unsafe safe extern",
    "impl": "default const unsafe",
    "trait": "const unsafe auto",
    "static": "unsafe safe",
    "const": "default final",
    "type": "default final",
    "mod": "unsafe",
    "{": "unsafe extern",
}
_MEMBERS: Final = (
    Kind.FUNCTION,
    Kind.CONST,
    Kind.TYPE_ALIAS,
    Kind.MACRO_CALL,
    Kind.STATIC,
    Kind.DELEGATION,
    Kind.ATTRIBUTED,
)


def item_list(p: Cursor, position: Position, recover: bool, container: Kind | None = None) -> Parts:
    """`container` is the kind of the item whose members these are, if that is known."""
    may_be_in_trait = position is Position.MEMBERS and container in (None, Kind.TRAIT)
    parts = attributes.inner_attributes(p)
    while not p.at_end():
        start = p.index
        try:
            node = _item(p, may_be_in_trait)
        except ParseError as error:
            if not recover:
                raise
            node = skip_broken(p, start, error)
        if position is not Position.ITEMS:
            call = without_attributes(node)
            if isinstance(call, MacroCall):
                node = with_core(node, MacroCall(call.parts, position))
            elif not recover and (
                call.kind not in _MEMBERS
                or (call.kind is Kind.STATIC and container in (Kind.IMPL, Kind.TRAIT))
            ):
                raise ParseError("this kind of item cannot be a member here", first_token(call))
        parts.append(node)
    return parts


def at_item(p: Cursor) -> bool:
    """Whether a statement that starts here is an item. Macro calls are not counted."""
    text = p.tok.text
    if text in _ITEM_STARTS:
        return text != "use" or p.peek(1).text not in ("|", "||")
    if p.tok.kind != IDENT:
        return False
    following = p.peek(1)
    if text == "const" or text == "static":
        return (
            following.kind == IDENT and following.text != "move" and p.peek(2).text not in ("|", "||", "move")
        )
    if text in _QUALIFIERS:
        is_block = following.text == "gen" and p.peek(2).text in ("{", "move")
        return following.text in _AFTER_QUALIFIER and text not in ("default", "safe") and not is_block
    if text == "reuse":
        return is_segment(following) or following.text == "impl"
    if text == "macro_rules":
        return following.text == "!" and p.peek(2).kind == IDENT
    return text == "union" and is_name(following)


def item(p: Cursor) -> Node:
    return _item(p, False)


def _item(p: Cursor, may_be_in_trait: bool) -> Node:
    marks = attributes.outer_attributes(p)
    node = p.fragment(item) if p.tok.text == "$item" else _bare_item(p, may_be_in_trait)
    return attributes.attributed(marks, node)


def elements(p: Cursor, kind: Kind, recover: bool, container: Kind | None = None) -> Parts:
    """The inside of a `Body`."""
    if kind is Kind.BLOCK:
        return statements.statement_list(p, True, recover)
    if kind is Kind.FIELDS:
        return p.comma_separated(field)
    if kind is Kind.VARIANTS:
        return p.comma_separated(variant)
    return item_list(p, Position.ITEMS if kind is Kind.ITEMS else Position.MEMBERS, recover, container)


def _body(p: Cursor, kind: Kind, container: Kind | None = None) -> Body:
    body = Body(kind, p.group("{"))
    if p.must_check(body.group):
        p.descend()
        elements(p.inside(body.group), kind, False, container)
        p.depth -= 1
    return body


def _qualifiers(p: Cursor, parts: Parts) -> None:
    taken: list[Token] = []
    while p.tok.text in _QUALIFIERS and p.peek(1).text in _AFTER_QUALIFIER and p.peek(2).text != ":":
        if p.tok.text == "final":
            p.gate("final_associated_functions")
        elif p.tok.text == "gen":
            p.gate("gen_blocks")
        elif p.tok.text == "const" and any(p.peek(each).text in ("impl", "trait") for each in (1, 2)):
            p.gate("const_trait_impl")
        elif p.tok.text == "async" and is_name(p.tok):
            p.reject("`async fn` needs edition 2018", p.tok)
        taken.append(p.bump())
    parts += taken
    if p.tok.text == "extern" and p.peek(1).text != "crate":
        taken.append(p.tok)
        types.abi(p, parts)
    allowed = _QUALIFIERS_OF.get(p.tok.text, "").split() if taken else []
    for token in taken:
        if token.text not in allowed:
            p.reject(f"`{token.text}` cannot stand here", token)
            return
        allowed = allowed[allowed.index(token.text) + 1 :]


def _bare_item(p: Cursor, may_be_in_trait: bool) -> Node:
    parts = attributes.leading_visibility(p)
    if (
        p.tok.text == "impl"
        and p.peek(1).text == "("
        and p.peek(2).text in ("trait", "unsafe", "auto", "const")
    ):
        p.gate("impl_restriction")
        parts.append(Node(Kind.WORD, [p.bump(), p.bump()]))
    count = len(parts)
    if p.tok.text in _QUALIFIERS or p.tok.text == "extern":
        _qualifiers(p, parts)
    text = p.tok.text
    if text == "fn":
        return _function(p, parts, may_be_in_trait)
    if text == "extern":
        return _extern_crate(p, parts)
    if text == "{" and len(parts) > count:
        return Item(Kind.FOREIGN_BLOCK, [*parts, _body(p, Kind.MEMBERS, Kind.FOREIGN_BLOCK)], None)
    if text == "const" and p.peek(1).text in ("{", "$block"):
        p.gate("const_block_items")
        return Item(Kind.CONST_BLOCK, [*parts, p.bump(), expressions.block(p)], None)
    if text == "type" and p.peek(1).text == "const":
        p.gate("min_generic_const_args")
        parts.append(p.bump())
        return _value(p, parts)
    if text == "reuse" and _begins_delegation(p.peek(1)):
        return _delegation(p, parts)
    if text == "const" or text == "static":
        return _value(p, parts)
    if text == "use":
        return Item(Kind.USE, [*parts, p.bump(), _use_tree(p), p.expect(";")], None)
    if text == "impl":
        return _impl(p, parts)
    if text == "struct" or text == "enum" or (text == "union" and is_name(p.peek(1))):
        return _data_type(p, parts)
    if text == "type" or text == "trait":
        return _alias_or_trait(p, parts)
    if text == "mod":
        name = _named(p, parts)
        parts.append(_body(p, Kind.ITEMS) if p.tok.text == "{" else p.expect(";"))
        return Item(Kind.MODULE, parts, name)
    if text == "macro":
        name = _named(p, parts)
        if p.tok.text == "(":
            parts.append(p.bump())
        return Item(Kind.MACRO, [*parts, p.group("{")], name)
    if text == "macro_rules" and p.peek(1).text == "!" and p.peek(2).kind == IDENT:
        if parts:
            p.reject("`macro_rules!` takes no visibility; use `#[macro_export]` or `use`", p.tok)
        parts = [p.bump()]  # rustc defines the macro all the same
        name = _named(p, parts)
        rules = p.any_group()
        parts.append(rules)
        if rules.text != "{":
            parts.append(p.expect(";"))
        return Item(Kind.MACRO_RULES, parts, name)
    path = statements.macro_path(p)
    if path is None:
        raise p.expected("an item")
    if parts:
        problem = "a macro call takes no visibility; pass it to the macro, to put on the items that it makes"
        raise ParseError(problem, first_token(parts[0]))
    bang, arguments = p.bump(), p.any_group()
    ending = [] if arguments.text == "{" else [p.expect(";")]
    return MacroCall([path, bang, arguments, *ending], Position.ITEMS)


def _begins_delegation(token: Token) -> bool:
    return is_segment(token) or token.text in ("<", "impl")


def _delegation(p: Cursor, parts: Parts) -> Node:
    """`reuse a::b;` or `reuse impl A for B { self.0 }`"""
    p.gate("fn_delegation")
    parts.append(p.bump())
    if p.take("impl", parts):
        types.generics(p, parts)
        parts += [types.type_(p), p.expect("for"), types.type_(p)]
    else:
        parts.append(paths.value_path(p) if p.tok.text == "<" else _use_tree(p))
    return Item(Kind.DELEGATION, [*parts, expressions.block(p) if p.tok.text == "{" else p.expect(";")], None)


def _named(p: Cursor, parts: Parts) -> Token:
    """Takes a keyword and the name after it."""
    parts.append(p.bump())
    name = p.name()
    parts.append(name)
    return name


def _name_or_underscore(p: Cursor) -> Token:
    return p.bump() if p.tok.text == "_" else p.name()


def _extern_crate(p: Cursor, parts: Parts) -> Node:
    parts += [p.bump(), p.expect("crate")]
    name = p.bump() if p.tok.text == "self" else p.name()
    parts.append(name)
    if p.take("as", parts):
        name = _name_or_underscore(p)
        parts.append(name)
    return Item(Kind.EXTERN_CRATE, [*parts, p.expect(";")], name)


def _function(p: Cursor, parts: Parts, may_be_in_trait: bool) -> Node:
    name = _named(p, parts)
    types.generics(p, parts)
    listed = parameters(p, may_be_in_trait)
    parts.append(listed)
    if may_be_in_trait and listed.group.origin.edition == 2015 and p.skimming:
        check_plain_names(p, listed)
    for each in listed.children() if may_be_in_trait else []:
        first = first_token(without_attributes(each))
        is_nameless = without_attributes(each).kind is Kind.UNNAMED_PARAMETER and first.text != "..."
        if is_nameless and min(first.origin.edition, listed.group.origin.edition) > 2015:
            p.reject("a parameter needs a name since edition 2018, as in `_: Type`", first)
    types.return_type(p, parts, True)
    types.where_clause(p, parts)
    if p.tok.text == "{":
        parts.append(_body(p, Kind.BLOCK))
    elif not p.take(";", parts):
        parts.append(expressions.block(p))
    return Item(Kind.FUNCTION, parts, name)


def parameters(p: Cursor, may_be_nameless: bool) -> Delimited:
    """Function pointers and 2015 traits may give a type alone."""
    return p.listed(Kind.PARAMETERS, "(", _any_parameter if may_be_nameless else _named_parameter)


def check_plain_names(p: Cursor, listed: Delimited) -> None:
    """Where a type may stand alone, a parameter cannot be a pattern."""
    for each in map(without_attributes, listed.children()):
        if each.kind is Kind.PARAMETER and each.node(0).kind not in (
            Kind.BINDING,
            Kind.WORD,
            Kind.REF_PATTERN,
            Kind.INSERTED,
        ):
            p.reject("this parameter takes a name, not a pattern", first_token(each))


def _any_parameter(p: Cursor) -> Node:
    return _parameter(p, True)


def _named_parameter(p: Cursor) -> Node:
    return _parameter(p, False)


def _parameter(p: Cursor, may_be_nameless: bool) -> Node:
    is_first = p.index == 0
    marks = attributes.outer_attributes(p)
    start = p.tok
    node = _self_parameter(p)
    if node is not None:
        if not is_first:
            p.reject("`self` has to be the first parameter", start)
    elif _parameter_is_named(p):
        node = Node(Kind.PARAMETER, [patterns.single_pattern(p), p.expect(":"), _parameter_type(p)])
    else:
        node = Node(Kind.UNNAMED_PARAMETER, [_parameter_type(p)])
        if not may_be_nameless and start.text != "...":
            p.reject("a parameter needs a name and a type, as in `name: Type`", start)
    return attributes.attributed(marks, node)


def _self_parameter(p: Cursor) -> Node | None:
    is_borrowed = p.tok.text == "&"
    length = 2 if is_borrowed and p.peek(1).kind == LIFETIME else int(is_borrowed)
    is_pinned = is_borrowed and p.peek(length).text == "pin" and p.peek(length + 1).text in ("mut", "const")
    length += 2 if is_pinned else int(p.peek(length).text == "mut")
    if p.peek(length).text != "self" or p.peek(length + 1).text == "::":
        return None
    parts: Parts = []
    while not p.take("self", parts):
        if not p.take_pin(parts):
            parts.append(p.bump())
    if not is_borrowed and p.take(":", parts):
        parts.append(types.type_(p))
    return Node(Kind.SELF_PARAMETER, parts)


def _parameter_type(p: Cursor) -> Node:
    return Node(Kind.WORD, [p.bump()]) if p.tok.text == "..." else types.type_(p)


def _parameter_is_named(p: Cursor) -> bool:
    depth = 0  # inside the `::<…>` of a pattern
    for distance in range(p.stop - p.index):
        text = p.peek(distance).text
        if depth:
            depth += len(text) if text in ("<", "<<") else -len(text) if text in (">", ">>") else 0
        elif text == ":":
            return True
        elif text == "<" and distance and p.peek(distance - 1).text == "::":
            depth = 1
        elif text == "," or text == "<":
            break
    return False


def _value(p: Cursor, parts: Parts) -> Node:
    keyword = p.bump()
    parts.append(keyword)
    is_const = keyword.text == "const"
    if not is_const:
        p.take("mut", parts)
    name = _name_or_underscore(p) if is_const else p.name()
    parts.append(name)
    if is_const and p.tok.text == "<":
        p.gate("generic_const_items")
        types.generics(p, parts)
    parts += [p.expect(":"), types.type_(p)]
    if p.take("=", parts):
        parts.append(_skipped(p) if p.skips_values and name.text != "_" else expressions.expression(p))
    if is_const and p.tok.text == "where":
        p.gate("generic_const_items")
        types.where_clause(p, parts)
    return Item(Kind.CONST if is_const else Kind.STATIC, [*parts, p.expect(";")], name)


def _skipped(p: Cursor) -> Node:
    parts: Parts = [p.bump()]
    while p.tok.text != ";" and not p.at_end():
        parts.append(p.bump())
    return Node(Kind.SKIPPED, parts)


def _use_tree(p: Cursor) -> Node:
    parts: Parts = []
    if paths.at_path_fragment(p):
        parts += paths.simple_path(p).parts
        more = p.take("::", parts)
        if more and p.tok.text != "*" and p.tok.text != "{":
            raise p.expected("`*` or `{`")
    else:
        p.take("::", parts)
        more = True
    while more:
        if p.take("*", parts):
            return Node(Kind.USE_TREE, parts)
        if p.tok.text == "{":
            return Node(Kind.USE_TREE, [*parts, p.listed(Kind.USE_GROUP, "{", _use_tree)])
        parts.append(paths.segment(p))
        more = p.take("::", parts)
    if p.take("as", parts):
        parts.append(_name_or_underscore(p))
    return Node(Kind.USE_TREE, parts)


def _impl(p: Cursor, parts: Parts) -> Node:
    """The trait, if there is one, stands before the token `for` and the implementing type after it."""
    parts.append(p.bump())
    if types.at_generics(p):
        types.generics(p, parts)
    if p.tok.text == "const":
        p.gate("const_trait_impl")
        parts.append(p.bump())
    if p.tok.text == "!" and p.peek(1).text not in ("{", "where"):
        parts.append(p.bump())
    needs_trait = any(isinstance(part, Token) and part.text in ("!", "unsafe", "default") for part in parts)
    first = types.type_(p)
    parts.append(first)
    if p.take("for", parts):
        if resolved(first).kind is not Kind.TYPE_PATH or paths.is_qualified(resolved(first)):
            p.reject("expected a trait before `for`", first_token(first))
        parts.append(types.type_(p))
    elif needs_trait:
        p.reject("only the `impl` of a trait can be negative, `unsafe` or `default`", first_token(first))
    types.where_clause(p, parts)
    return Item(Kind.IMPL, [*parts, _body(p, Kind.MEMBERS, Kind.IMPL)], None)


def _data_type(p: Cursor, parts: Parts) -> Node:
    kind = p.tok.text
    name = _named(p, parts)
    types.generics(p, parts)
    is_tuple = kind == "struct" and p.tok.text == "("
    if is_tuple:
        parts.append(p.listed(Kind.TUPLE_FIELDS, "(", _tuple_field))
    types.where_clause(p, parts)
    if is_tuple or (kind == "struct" and p.tok.text == ";"):
        parts.append(p.expect(";"))
    else:
        parts.append(_body(p, Kind.VARIANTS if kind == "enum" else Kind.FIELDS))
    return Item(Kind(kind), parts, name)


def _tuple_field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    return attributes.attributed(
        marks, Item(Kind.FIELD, [*attributes.leading_visibility(p), types.type_(p)], None)
    )


def field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    parts = attributes.leading_visibility(p)
    if p.tok.text == "unsafe":
        p.gate("unsafe_fields")
        parts.append(p.bump())
    name = p.name()
    parts += [name, p.expect(":"), types.type_(p)]
    if p.tok.text == "=":
        p.gate("default_field_values")
        parts += [p.bump(), expressions.expression(p)]
    return attributes.attributed(marks, Item(Kind.FIELD, parts, name))


def variant(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    parts = attributes.leading_visibility(p)
    name = p.name()
    parts.append(name)
    if p.tok.text == "(":
        parts.append(p.listed(Kind.TUPLE_FIELDS, "(", _tuple_field))
    elif p.tok.text == "{":
        parts.append(p.listed(Kind.FIELD_LIST, "{", field))
    if p.take("=", parts):
        parts.append(expressions.expression(p))
    return attributes.attributed(marks, Item(Kind.VARIANT, parts, name))


def _alias_or_trait(p: Cursor, parts: Parts) -> Node:
    is_trait = p.tok.text == "trait"
    name = _named(p, parts)
    types.generics(p, parts)
    has_bounds = p.tok.text == ":"
    types.colon_bounds(p, parts)
    types.where_clause(p, parts)
    if not (is_trait and has_bounds) and p.take("=", parts):
        parts.append(types.bounds(p, True) if is_trait else types.type_(p))
        types.where_clause(p, parts)
        parts.append(p.expect(";"))
    else:
        parts.append(_body(p, Kind.MEMBERS, Kind.TRAIT) if is_trait else p.expect(";"))
    return Item(Kind.TRAIT if is_trait else Kind.TYPE_ALIAS, parts, name)
