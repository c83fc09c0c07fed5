"""Statements."""

from grammar.keywords import is_segment
from grammar.kinds import Kind, Position
from grammar.parser import attributes, expressions, items, paths, patterns, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.parser.recovery import skip_broken
from grammar.precedence import ANY
from grammar.tokens import GROUP
from grammar.tree import MacroCall, Node, resolved, terminated, with_core, without_attributes


def statement_list(p: Cursor, in_block: bool, recover: bool) -> Parts:
    """The inside of a block, or what a macro in statement position produced."""
    parts = attributes.inner_attributes(p)
    while not p.at_end():
        start = p.index
        try:
            parts.append(_terminated(p, in_block))
        except ParseError as error:
            if not recover:
                raise
            parts.append(skip_broken(p, start, error))
    return parts


def _terminated(p: Cursor, in_block: bool) -> Node:
    is_fragment = p.tok.text == "$stmt"
    whole = _statement(p, in_block)
    node = without_attributes(whole)
    if p.skimming and is_fragment:
        return whole
    if p.tok.text == ";" and not node.has(";"):
        call = resolved(node.node(0)) if node.kind is Kind.EXPRESSION_STATEMENT else None
        if isinstance(call, MacroCall):  # `$e;` lets a captured call produce statements
            return with_core(whole, MacroCall([*call.parts, p.bump()], Position.STATEMENTS))
        if node.kind in (Kind.LET, Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL):
            return terminated(whole, p.bump())
    elif node.kind is Kind.LET:
        if not is_fragment and (in_block or not p.at_end()):
            p.lacks(";")
    elif node.kind is Kind.EXPRESSION_STATEMENT and not (is_fragment or p.at_end()):
        value = node.node(0)
        if not expressions.is_block_like(value) and not _is_braced_call(value):
            p.lacks(";")
    return whole


def _is_braced_call(value: Node) -> bool:
    call = resolved(value)
    return isinstance(call, MacroCall) and call.arguments.text == "{"


def statement(p: Cursor) -> Node:
    """One statement, without the `;` that would end a `let` or an expression."""
    return _statement(p, False)


def _statement(p: Cursor, in_block: bool) -> Node:
    text = p.tok.text
    if text == "#":
        marks = attributes.outer_attributes(p)
        if p.tok.text == ";":
            p.reject("expected a statement after this attribute", p.tok)
        node = _statement(p, in_block)
        return node if node.kind is Kind.EMPTY else attributes.attributed(marks, node)
    if text == "let" or (text == "super" and p.peek(1).text == "let"):
        return _let(p)
    if attributes.is_empty_visibility(p.tok) and not p.peek(1).text.startswith("$"):
        fragment = p.bump()
        return Node(Kind.EMPTY, [fragment]) if p.at_end() else _statement(p, in_block)
    if text == ";":
        return Node(Kind.EMPTY, [p.bump()])
    if text == "$stmt":
        return p.fragment(statement)
    path = macro_path(p)
    if path is not None:
        return _macro_statement(p, path, in_block)
    if not items.at_item(p):
        return Node(Kind.EXPRESSION_STATEMENT, [expressions.restricted(p, expressions.STATEMENT, ANY)])
    node = items.item(p)
    call = without_attributes(node)
    if isinstance(call, MacroCall):
        return with_core(node, MacroCall(call.parts, Position.STATEMENTS))
    return node


def macro_path(p: Cursor) -> Node | None:
    """Takes the path of the macro call that starts here, if one does."""
    if p.tok.text == "$path":
        return paths.simple_path(p) if p.peek(1).text == "!" else None
    length = 2 if p.tok.text == "::" else 1
    while p.peek(length).text == "::":
        length += 2
    if p.peek(length).text != "!" or p.peek(length + 1).kind != GROUP:
        return None
    for index in range(length - 1, -1, -2):
        if not is_segment(p.peek(index)):
            return None
    return Node(Kind.TYPE_PATH, [p.bump() for _ in range(length)])


def _macro_statement(p: Cursor, path: Node, in_block: bool) -> Node:
    call = MacroCall([path, p.bump(), p.any_group()], Position.STATEMENTS)
    following = p.tok.text
    if following == ";" or (call.arguments.text == "{" and following != "." and following != "?"):
        return call
    if p.at_end() and not in_block:
        return call
    first = MacroCall(call.parts, Position.EXPRESSION)
    return Node(Kind.EXPRESSION_STATEMENT, [expressions.continued(p, first)])


def _let(p: Cursor) -> Node:
    if p.tok.text == "super":
        p.gate("super_let")
    parts: Parts = [p.two_words() if p.tok.text == "super" else p.bump(), patterns.single_pattern(p)]
    if p.tok.text == "|":
        raise ParseError("alternatives after `let` need parentheses", p.tok)
    if p.take(":", parts):
        parts.append(types.type_(p))
    if p.take("=", parts):
        value = expressions.expression(p)
        parts.append(value)
        if p.tok.text == "else":
            is_lazy = value.kind is Kind.BINARY and (value.has("&&") or value.has("||"))
            if is_lazy or p.peek(-1).text == "{":
                p.reject("this value needs parentheses before `else`", p.tok)
            parts.append(p.bump())
            parts.append(expressions.block(p))
    return Node(Kind.LET, parts)
