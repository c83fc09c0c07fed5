"""An expression as rustc quotes it in the message of a failed `assert!`.

Where its lines break follows from how rustc nests its blocks of words, so these nest in the same way.
"""

import re
from typing import Final

from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.printer.formatting import Printer
from grammar.printer.layout import RIGID_NEWLINE, render
from grammar.printer.oppen import NEWLINE, SPACE, BreakBlock, Space, Words, wrapped
from grammar.printer.parentheses import punctuate
from grammar.printer.stringify import argument_words
from grammar.tokens import CLOSERS, Group, Token, leaves, made
from grammar.tree import (
    Body,
    Delimited,
    Item,
    MacroCall,
    Node,
    brackets,
    resolved,
    split_attributes,
    tokens_of,
)

_POSTFIX: Final = (Kind.CALL, Kind.METHOD, Kind.MEMBER, Kind.AWAIT, Kind.TRY, Kind.INDEX, Kind.RANGE)
_LISTS: Final = (Kind.ARGUMENTS, Kind.TUPLE, Kind.ARRAY, Kind.PAREN, Kind.SUBSCRIPT)
_BEFORE_CLOSER: Final = Space(1, -4)


def expression_text(node: Node) -> str:
    edits = Edits()
    punctuate(node, edits)
    return wrapped(_expression(_applied(node, edits)))


def _applied(node: Node, edits: Edits) -> Node:
    """A tree that has the punctuation in it."""
    while node in edits.table:
        node = edits.table[node]
    parts = [_applied(part, edits) if isinstance(part, Node) else part for part in node.parts]
    new = node.with_parts(parts)
    return Node(Kind.PARENTHESIZED, [new]) if node in edits.parenthesized else new


def can_quote(node: Node, is_statement: bool = False) -> bool:
    """Whether `expression_text` knows rustc's layout of every item and attribute in it."""
    attributes, node = split_attributes(node)
    if isinstance(node, MacroCall):
        return not attributes
    if attributes and not (is_statement and all(_is_plain(each) for each in attributes)):
        return False
    if node.kind is Kind.USE:
        group = node.node(-2).child(Kind.USE_GROUP)
        return len(tokens_of(node)) < 12 and (group is None or 2 < len(leaves(tokens_of(group))) < 8)
    if node.kind is Kind.INNER_ATTRIBUTE or (isinstance(node, Item) and not _is_simple(node)):
        return False
    if isinstance(node, Body):
        open_body(node)
    return all(can_quote(child, node.kind is Kind.BLOCK) for child in node.children())


def _is_plain(attribute: Node) -> bool:
    """`#[name]` or `#[name(…)]`"""
    return [token.text for token in brackets(attribute).tokens[1:]] in ([], ["("])


def _is_simple(item: Item) -> bool:
    if item.kind is Kind.FUNCTION:
        return item.find("fn") == 0 and not item.child(Kind.GENERICS) and not item.child(Kind.WHERE)
    return item.kind in (Kind.CONST, Kind.STATIC) and item.find(":") == 2 and item.has("=")


def _expression(node: Node) -> Words:
    node = resolved(node)
    if node.kind is Kind.PARENTHESIZED:
        return ["(", *_expression(node.node(0)), ")"]
    return [BreakBlock(4, _words(node))]


def _words(node: Node) -> Words:
    kind = node.kind
    if isinstance(node, MacroCall):
        return _call(node)
    if kind is Kind.BINARY or kind is Kind.CAST:
        right = _expression(node.node(2)) if kind is Kind.BINARY else _type(node.node(2))
        return [*_expression(node.node(0)), SPACE, node.token(1).text, SPACE, *right]
    if kind is Kind.UNARY or kind is Kind.NEGATIVE:
        marks = [node.token(index).text for index in range(len(node.parts) - 1)]
        return ["".join([mark + " " * mark.isalpha() for mark in marks]), *_expression(node.node(-1))]
    if kind is Kind.PATH:
        return _path(node)
    if kind is Kind.CLOSURE:
        return _closure(node)
    if kind is Kind.STRUCT_LITERAL:
        return [*_path(node.node(0)), " {", *_fields(node.node(1).children()), "}"]
    if kind is Kind.LET_CONDITION:
        return ["let ", *_pattern(node.node(1)), SPACE, "=", SPACE, *_expression(node.node(3))]
    if kind is Kind.JUMP:
        words: Words = [node.token(0).text]
        for child in node.children():
            words += [" " if node.has("return") else SPACE, *_jump_operand(child)]
        return words
    if kind is Kind.LABELED:
        label: Words = [_flat(node.node(0)) + ":", SPACE]
        inner = resolved(node.node(2))
        return _braced(inner, label) if inner.kind is Kind.LOOP else [*label, *_braced(inner, [])]
    if isinstance(node, Delimited) and kind in _LISTS:
        return _list(node)
    if kind not in _POSTFIX:
        return _braced(node, [])
    words = []
    for part in node.parts:
        if not isinstance(part, Node):
            words.append(part.text)
        elif part.kind is Kind.GENERIC_ARGUMENTS:
            words += _generic_arguments(part)
        elif part.kind in (Kind.ARGUMENTS, Kind.SUBSCRIPT):
            words += _words(part)
        else:
            words += _expression(part)
    return words


def _jump_operand(node: Node) -> Words:
    return [_flat(node)] if node.kind is Kind.LABEL else _expression(node)


def _call(call: MacroCall) -> Words:
    head = _flat(call.node(0)) + ("! " if call.arguments.text == "{" else "!")
    return [head, *argument_words(call.arguments)]


def _separated(elements: list[Words], is_consistent: bool = False) -> BreakBlock:
    words: Words = []
    for element in elements:
        words += [*element, ",", SPACE]
    return BreakBlock(0, words[:-2], is_consistent)


def _list(node: Delimited) -> Words:
    elements = [_expression(child) for child in node.children()]
    if node.has(";"):
        return [BreakBlock(4, ["[", *elements[0], ";", SPACE, *elements[1], "]"])]
    if node.kind is Kind.PAREN or node.kind is Kind.SUBSCRIPT:
        return [node.group.text, *elements[0], CLOSERS[node.group.text]]
    comma = "," if node.kind is Kind.TUPLE and len(elements) == 1 else ""
    words: Words = [node.group.text, _separated(elements), comma + CLOSERS[node.group.text]]
    return [BreakBlock(4, words)] if node.kind is Kind.ARRAY else words


def _fields(fields: list[Node]) -> Words:
    if not fields:
        return []
    words: Words = []
    for field in fields:
        if field.kind is Kind.NAMED_FIELD:
            words += [SPACE, field.token(0).text + ": ", *_expression(field.node(2)), ","]
        elif field.kind is Kind.BASE and field.children():
            words += [SPACE, "..", *_expression(field.node(1)), ","]
        else:
            words += [SPACE, _flat(field), ","]
    return [BreakBlock(0, [*words[:-1], Space(1, -4, "" if fields[-1].kind is Kind.BASE else ",")], True)]


def _closure(node: Node) -> Words:
    words: Words = []
    for part in node.parts[:-1]:
        if isinstance(part, Token):
            words += [part.text, SPACE if part.text in ("move", "static") else " "]
        elif part.kind is Kind.CLOSURE_PARAMETERS:
            words += ["|", _separated([[BreakBlock(4, _parameter(each))] for each in part.children()]), "|"]
        elif part.kind is Kind.RETURN_TYPE:
            words += _return_type(part)
        else:
            words.append(_flat(part) + " ")
    return [*words, SPACE, *_expression(node.node(-1))]


def _parameter(node: Node) -> Words:
    if node.kind is not Kind.PARAMETER:
        return _type(node.node(0)) if node.kind is Kind.UNNAMED_PARAMETER else [_flat(node)]
    return [*_pattern(node.node(0)), *([":", SPACE, *_type(node.node(2))] if node.has(":") else [])]


def _signature(parameters: Node, output: Node | None) -> Words:
    listed = _separated([[BreakBlock(4, _parameter(each))] for each in parameters.children()])
    return ["(", listed, ")", *(_return_type(output) if output is not None else [])]


def _return_type(node: Node) -> Words:
    return [SPACE, BreakBlock(4, ["->", SPACE, *_type(node.node(1))])]


def _braced(node: Node, label: Words) -> Words:
    """The expressions that end in a block."""
    kind = node.kind
    if kind is Kind.BLOCK:
        return [_block([], node)]
    if kind is Kind.IF:
        return _if(node, "if ")
    if kind is Kind.WHILE:
        return [_block(["while ", *_expression(node.node(1)), SPACE], node.node(2))]
    if kind is Kind.FOR:
        pattern, values = _pattern(node.node(1)), _expression(node.node(3))
        return [_block(["for ", *pattern, SPACE, "in", SPACE, *values, SPACE], node.node(4))]
    if kind is Kind.LOOP:
        return [_block([*label, "loop "], node.node(1))]
    if kind is Kind.MATCH:
        arms = [word for arm in node.node(2).children() for word in _arm(arm)]
        head = BreakBlock(0, ["match ", *_expression(node.node(1)), SPACE, "{"])
        return [BreakBlock(0, [head, *arms, *([_BEFORE_CLOSER] if arms else []), "}"], True)]
    if kind is Kind.KEYWORD_BLOCK:
        if node.has("const"):
            return [BreakBlock(4, ["const ", _block([], node.node(-1))])]
        return [_block([node.token(0).text, SPACE], node.node(-1))]
    if kind is Kind.ASYNC_BLOCK:
        capture: Words = ["move", SPACE] if node.has("move") else []
        return ["async ", *capture, _block([], node.node(-1))]
    return [_flat(node)]


def _if(node: Node, opening: str) -> Words:
    words: Words = [_block([opening, *_expression(node.node(1)), SPACE], node.node(2))]
    if not node.has("else"):
        return words
    otherwise = node.node(4)
    if otherwise.kind is Kind.IF:
        return [*words, *_if(otherwise, " else if ")]
    return [*words, _block([" else "], otherwise)]


def _block(head: Words, body: Node, indent: int = 0) -> BreakBlock:
    return BreakBlock(indent, [BreakBlock(indent, [*head, "{"]), *_inside(body)], True)


def _inside(body: Node) -> Words:
    """A block after its `{`."""
    words: Words = []
    for statement in open_body(body).children() if isinstance(body, Body) else []:
        attributes, statement = split_attributes(statement)
        if statement.kind is Kind.EXPRESSION_STATEMENT or not (attributes or isinstance(statement, Item)):
            words.append(SPACE)
        for attribute in attributes:
            name, *arguments = brackets(attribute).tokens
            listed = [word for each in arguments if isinstance(each, Group) for word in argument_words(each)]
            words += [NEWLINE, "#[", BreakBlock(0, [BreakBlock(0, [name.text, *listed])]), "]"]
        if attributes or isinstance(statement, Item):
            words.append(NEWLINE)
        words += _statement(statement)
    return [*words, _BEFORE_CLOSER, "}"] if words else ["}"]


def _statement(node: Node) -> Words:
    ending = ";" if node.has(";") else ""
    if isinstance(node, MacroCall):
        return [*_call(node), ending]
    if node.kind is Kind.EXPRESSION_STATEMENT:
        return [*_expression(node.node(0)), ending]
    if node.kind is Kind.FUNCTION:
        output = node.child(Kind.RETURN_TYPE)
        head: Words = ["fn " + node.token(1).text, *_signature(node.node(2), output), " {"]
        return [BreakBlock(4, [BreakBlock(0, head), *_inside(node.node(-1))], True)]
    if node.kind is Kind.CONST or node.kind is Kind.STATIC:
        head = [node.kind.value, SPACE, node.token(1).text + ":", SPACE, *_type(node.node(3)), SPACE]
        return [BreakBlock(4, [BreakBlock(0, head), "=", SPACE, *_expression(node.node(5)), ";"], True)]
    if node.kind is not Kind.LET:
        return [_flat(node)]
    words: Words = [
        "let ",
        BreakBlock(4, _parameter(Node(Kind.PARAMETER, node.parts[1 : 4 if node.has(":") else 2]))),
    ]
    if node.has("="):
        words += [" =", SPACE, *_expression(node.node(node.find("=") + 1))]
    if node.has("else"):
        words.append(_block([" else "], node.node(node.find("else") + 1), 4))
    return [BreakBlock(4, [*words, ";"])]


def _arm(node: Node) -> Words:
    if node.kind is not Kind.ARM or not node.has("=>"):
        return [SPACE, _flat(node) + ","]
    head: Words = [*_pattern(node.node(0)), SPACE]
    if node.has("if"):
        head += ["if", SPACE, *_expression(node.node(2)), SPACE]
    head += ["=>", SPACE]
    value = resolved(node.node(-1))
    if value.kind is Kind.BLOCK:
        return [SPACE, BreakBlock(4, [BreakBlock(0, [*head, "{"]), *_inside(value)], True)]
    if value.kind is Kind.KEYWORD_BLOCK and value.has("unsafe"):
        return [
            SPACE,
            BreakBlock(4, [BreakBlock(0, [*head, "unsafe", SPACE, "{"]), *_inside(value.node(1)), ","], True),
        ]
    return [SPACE, BreakBlock(4, [BreakBlock(0, head), *_expression(value), ","], True)]


def _pattern(node: Node) -> Words:
    node = resolved(node)
    if node.kind is Kind.PARENTHESIZED:
        return ["(", *_pattern(node.node(0)), ")"]
    kind = node.kind
    if isinstance(node, MacroCall):
        return _call(node)
    if isinstance(node, Delimited):
        comma = "," if kind is Kind.TUPLE_PATTERN and len(node.parts) == 2 else ""
        return [
            node.group.text,
            _separated([_pattern(each) for each in node.children()]),
            comma + CLOSERS[node.group.text],
        ]
    if kind is Kind.OR_PATTERN:
        words: Words = [word for each in node.children() for word in (SPACE, "|", SPACE, *_pattern(each))]
        return [BreakBlock(0, words[3:])]
    if kind is Kind.TUPLE_STRUCT_PATTERN:
        return [*_path(node.node(0)), *_pattern(node.node(1))]
    if kind is Kind.STRUCT_PATTERN:
        return [*_path(node.node(0)), " {", *_field_patterns(node.node(1).children()), "}"]
    if kind is Kind.REF_PATTERN:
        return ["&mut " if node.has("mut") else node.token(0).text, *_pattern(node.node(-1))]
    if kind is Kind.BINDING and node.has("@"):
        return [_flat(Node(kind, node.parts[:-2])), SPACE, "@", SPACE, *_pattern(node.node(-1))]
    return _path(node) if kind is Kind.TYPE_PATH else [_flat(node)]


def _field_patterns(fields: list[Node]) -> Words:
    if not fields:
        return []
    listed: list[Words] = [
        [BreakBlock(4, [each.token(0).text + ": ", *_pattern(each.node(2))], True)]
        if each.kind is Kind.NAMED_FIELD
        else [_flat(each)]
        for each in fields
        if each.kind is not Kind.WORD
    ]
    rest: Words = [] if len(listed) == len(fields) else [",", SPACE, ".."] if listed else [".."]
    return [SPACE, _separated(listed, True), *rest, SPACE]


def _path(node: Node) -> Words:
    words: Words = []
    for part in node.parts:
        if isinstance(part, Token):
            words.append(part.text)
        elif part.kind is Kind.GENERIC_ARGUMENTS:
            words += _generic_arguments(part)
        elif part.kind is Kind.CALL_SIGNATURE:
            words += ["(", _separated([_type(each) for each in part.node(0).children()]), ")"]
            words += [word for output in part.children()[1:] for word in _return_type(output)]
        elif part.kind is Kind.QUALIFIER:
            trait: Words = [SPACE, "as", SPACE, *_path(part.node(3))] if part.has("as") else []
            words += ["<", *_type(part.node(1)), *trait, ">"]
        else:
            words.append(_flat(part))
    return words


def _generic_arguments(node: Node) -> Words:
    return ["<", _separated([_type(each) for each in node.children()]), ">"]


def _type(node: Node) -> Words:
    node = resolved(node)
    words: Words
    if node.kind is Kind.PARENTHESIZED:
        words = [_flat(node)]
    elif isinstance(node, MacroCall):
        words = _call(node)
    elif node.kind is Kind.TYPE_PATH:
        words = _path(node)
    elif node.kind is Kind.TUPLE_TYPE:
        comma = "," if len(node.parts) == 2 else ""
        words = ["(", _separated([_type(each) for each in node.children()]), comma + ")"]
    elif node.kind is Kind.ARRAY_TYPE:
        length: Words = [";", SPACE, *_expression(node.node(2))] if node.has(";") else []
        words = ["[", *_type(node.node(0)), *length, "]"]
    elif node.kind is Kind.FN_TYPE and node.find("fn") == 0:
        words = [BreakBlock(4, ["fn", *_signature(node.node(1), node.child(Kind.RETURN_TYPE))])]
    elif node.kind is Kind.BOUNDS_TYPE:
        words = [node.token(0).text + " "] if len(node.parts) > 1 else []
        for index, bound in enumerate(node.node(-1).children()):
            words += [" +", SPACE] if index else []
            words += _path(bound) if bound.kind is Kind.TYPE_PATH else [_flat(bound)]
    elif node.kind is Kind.POINTER_TYPE:
        first, *marks = [token.text for token in tokens_of(Node(Kind.TOKENS, node.parts[:-1]))]
        words = [first + "".join([mark + " " for mark in marks]), *_type(node.node(-1))]
    else:
        words = [_flat(node)]
    return [BreakBlock(0, words)]


def _flat(node: Node) -> str:
    text = render(Printer(2015).doc(_without_spacing(node)), width=1_000_000)
    return re.sub(r"\s*\n\s*", " ", text).replace(RIGID_NEWLINE, "\n")


def _without_spacing(node: Node) -> Node:
    """rustc prints syntax afresh, except for the arguments of macros."""
    if isinstance(node, MacroCall):
        arguments = Delimited(Kind.WORD, [made(wrapped(argument_words(node.arguments)))], node.arguments)
        return node.with_parts([*node.parts[:2], arguments, *node.parts[3:]])
    if isinstance(node, Body):
        open_body(node)
    parts = [_without_spacing(part) if isinstance(part, Node) else part for part in node.parts]
    if not isinstance(node, Delimited):
        return node.with_parts(parts)
    group = node.group.holding([])  # so that it is not copied
    if isinstance(node, Body):
        return Body(node.kind, group, node.role).fill(parts)
    return Delimited(node.kind, parts, group)
