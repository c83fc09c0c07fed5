"""Items, and the members of traits, impls and `extern` blocks."""

from typing import Final

from grammar.keywords import is_name
from grammar.parser import attributes, expressions, paths, patterns, statements, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.parser.recovery import skip_broken
from grammar.tokens import IDENT, LIFETIME, Token
from grammar.tree import Body, Item, MacroCall, Node, without_attributes

_ITEM_STARTS: Final = frozenset(
    {"use", "fn", "extern", "mod", "type", "struct", "enum", "trait", "impl", "pub", "macro", "$item", "$vis"}
)
_AFTER_QUALIFIER: Final = frozenset(
    {"fn", "unsafe", "extern", "async", "const", "impl", "trait", "type", "static", "auto", "mod", "safe"}
)
_QUALIFIERS: Final = frozenset({"unsafe", "async", "const", "default", "auto", "safe", "gen"})


def item_list(p: Cursor, position: str, recover: bool) -> Parts:
    parts = attributes.inner_attributes(p)
    while not p.at_end():
        start = p.index
        try:
            node = item(p)
        except ParseError as error:
            if not recover:
                raise
            node = skip_broken(p, start, error)
        if position != "items":
            call = without_attributes(node)
            if isinstance(call, MacroCall):
                call.position = position
        parts.append(node)
    return parts


def at_item(p: Cursor) -> bool:
    """Whether a statement that starts here is an item. Macro calls are not counted."""
    text = p.tok.text
    if text in _ITEM_STARTS:
        return True
    if p.tok.kind != IDENT:
        return False
    following = p.peek(1)
    if text == "const" or text == "static":
        return following.kind == IDENT and following.text != "move"
    if text in _QUALIFIERS:
        return following.text in _AFTER_QUALIFIER
    if text == "macro_rules":
        return following.text == "!" and p.peek(2).kind == IDENT
    return text == "union" and is_name(following)


def item(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    return attributes.attributed(marks, p.fragment(item) if p.tok.text == "$item" else _bare_item(p))


def _bare_item(p: Cursor) -> Node:
    parts = attributes.leading_visibility(p)
    while p.tok.text in _QUALIFIERS and p.peek(1).text in _AFTER_QUALIFIER and p.peek(2).text != ":":
        parts.append(p.bump())
    if p.tok.text == "extern":
        if p.peek(1).text == "crate":
            return _extern_crate(p, parts)
        types.abi(p, parts)
        if p.tok.text == "{":
            return Item("foreign_block", [*parts, Body("members", p.group("{"))], None)
    text = p.tok.text
    if text == "fn":
        return _function(p, parts)
    if text == "const" or text == "static":
        return _value(p, parts)
    if text == "use":
        return Item("use", [*parts, p.bump(), _use_tree(p), p.expect(";")], None)
    if text == "impl":
        return _impl(p, parts)
    if text == "struct" or text == "enum" or (text == "union" and is_name(p.peek(1))):
        return _data_type(p, parts)
    if text == "type" or text == "trait":
        return _alias_or_trait(p, parts)
    if text == "mod":
        name = _named(p, parts)
        parts.append(Body("items", p.group("{")) if p.tok.text == "{" else p.expect(";"))
        return Item("module", parts, name)
    if text == "macro":
        name = _named(p, parts)
        if p.tok.text == "(":
            parts.append(p.bump())
        return Item("macro", [*parts, p.group("{")], name)
    if text == "macro_rules" and p.peek(1).text == "!" and p.peek(2).kind == IDENT:
        parts = [p.bump()]  # rustc objects to a `pub` in front, and defines the macro all the same
        name = _named(p, parts)
        rules = p.any_group()
        parts.append(rules)
        if rules.text != "{":
            parts.append(p.expect(";"))
        return Item("macro_rules", parts, name)
    path = statements.macro_path(p)
    if path is None:
        raise p.expected("an item")
    call = MacroCall(path, p.bump(), p.any_group(), "items")
    if call.arguments.text != "{":
        call.parts.append(p.expect(";"))
    return call


def _named(p: Cursor, parts: Parts) -> Token:
    """Takes a keyword and the name after it."""
    parts.append(p.bump())
    name = p.name()
    parts.append(name)
    return name


def _name_or_underscore(p: Cursor) -> Token:
    return p.bump() if p.tok.text == "_" else p.name()


def _extern_crate(p: Cursor, parts: Parts) -> Node:
    parts += [p.bump(), p.bump()]
    name = p.bump() if p.tok.text == "self" else p.name()
    parts.append(name)
    if p.take("as", parts):
        name = _name_or_underscore(p)
        parts.append(name)
    return Item("extern_crate", [*parts, p.expect(";")], name)


def _function(p: Cursor, parts: Parts) -> Node:
    name = _named(p, parts)
    types.generics(p, parts)
    parts.append(p.listed("parameters", "(", parameter))
    types.return_type(p, parts, True)
    types.where_clause(p, parts)
    if p.tok.text == "{":
        parts.append(Body("block", p.group("{")))
    elif not p.take(";", parts):
        parts.append(expressions.block(p))
    return Item("function", parts, name)


def parameter(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    parts: Parts = []
    distance = 0
    while p.peek(distance).text in ("&", "mut") or p.peek(distance).kind == LIFETIME:
        distance += 1
    if p.peek(distance).text == "self" and p.peek(distance + 1).text != "::":
        parts += [p.bump() for _ in range(distance + 1)]
        if p.take(":", parts):
            parts.append(types.type_(p))
        node = Node("self_parameter", parts)
    elif _parameter_is_named(p):
        node = Node("parameter", [patterns.single_pattern(p), p.expect(":"), types.type_(p)])
    else:
        node = Node("unnamed_parameter", [types.type_(p)])
    return attributes.attributed(marks, node)


def _parameter_is_named(p: Cursor) -> bool:
    """Function pointers and 2015 traits may give a type alone."""
    for distance in range(p.stop - p.index):
        text = p.peek(distance).text
        if text == ":":
            return True
        if text == "," or (text == "<" and (distance == 0 or p.peek(distance - 1).text != "::")):
            break
    return False


def _value(p: Cursor, parts: Parts) -> Node:
    keyword = p.bump()
    parts.append(keyword)
    p.take("mut", parts)
    name = _name_or_underscore(p)
    parts += [name, p.expect(":"), types.type_(p)]
    if p.take("=", parts):
        parts.append(_skipped(p) if p.skips_values and name.text != "_" else expressions.expression(p))
    return Item(keyword.text, [*parts, p.expect(";")], name)


def _skipped(p: Cursor) -> Node:
    parts: Parts = [p.bump()]
    while p.tok.text != ";" and not p.at_end():
        parts.append(p.bump())
    return Node("skipped", parts)


def _use_tree(p: Cursor) -> Node:
    parts: Parts = []
    if paths.at_path_fragment(p):
        parts += paths.simple_path(p).parts
        more = p.take("::", parts)
    else:
        p.take("::", parts)
        more = True
    while more:
        if p.take("*", parts):
            return Node("use_tree", parts)
        if p.tok.text == "{":
            return Node("use_tree", [*parts, p.listed("use_group", "{", _use_tree)])
        parts.append(paths.segment(p))
        more = p.take("::", parts)
    if p.take("as", parts):
        parts.append(_name_or_underscore(p))
    return Node("use_tree", parts)


def _impl(p: Cursor, parts: Parts) -> Node:
    """The trait, if there is one, stands before the token `for` and the implementing type after it."""
    parts.append(p.bump())
    # `impl <T as Trait>::Output {}` has no generics.
    first = p.peek(1)
    if first.text in (">", "#", "const") or (
        first.kind in (IDENT, LIFETIME) and p.peek(2).text in (">", ",", ":", "=")
    ):
        types.generics(p, parts)
    p.take("const", parts)
    if p.tok.text == "!" and p.peek(1).text not in ("{", "where"):
        parts.append(p.bump())
    parts.append(types.type_(p))
    if p.take("for", parts):
        parts.append(types.type_(p))
    types.where_clause(p, parts)
    return Item("impl", [*parts, Body("members", p.group("{"))], None)


def _data_type(p: Cursor, parts: Parts) -> Node:
    kind = p.tok.text
    name = _named(p, parts)
    types.generics(p, parts)
    is_tuple = kind == "struct" and p.tok.text == "("
    if is_tuple:
        parts.append(p.listed("tuple_fields", "(", _tuple_field))
    types.where_clause(p, parts)
    if is_tuple or (kind == "struct" and p.tok.text == ";"):
        parts.append(p.expect(";"))
    else:
        parts.append(Body("variants" if kind == "enum" else "fields", p.group("{")))
    return Item(kind, parts, name)


def _tuple_field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    return attributes.attributed(
        marks, Item("field", [*attributes.leading_visibility(p), types.type_(p)], None)
    )


def field(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    parts = attributes.leading_visibility(p)
    name = p.name()
    parts += [name, p.expect(":"), types.type_(p)]
    if p.take("=", parts):
        parts.append(expressions.expression(p))
    return attributes.attributed(marks, Item("field", parts, name))


def variant(p: Cursor) -> Node:
    marks = attributes.outer_attributes(p)
    parts = attributes.leading_visibility(p)
    name = p.name()
    parts.append(name)
    if p.tok.text == "(":
        parts.append(p.listed("tuple_fields", "(", _tuple_field))
    elif p.tok.text == "{":
        parts.append(p.listed("field_list", "{", field))
    if p.take("=", parts):
        parts.append(expressions.expression(p))
    return attributes.attributed(marks, Item("variant", parts, name))


def _alias_or_trait(p: Cursor, parts: Parts) -> Node:
    is_trait = p.tok.text == "trait"
    name = _named(p, parts)
    types.generics(p, parts)
    types.colon_bounds(p, parts)
    types.where_clause(p, parts)
    if p.take("=", parts):
        parts.append(types.bounds(p, True) if is_trait else types.type_(p))
        types.where_clause(p, parts)
    parts.append(Body("members", p.group("{")) if is_trait and p.tok.text == "{" else p.expect(";"))
    return Item("trait" if is_trait else "type_alias", parts, name)
