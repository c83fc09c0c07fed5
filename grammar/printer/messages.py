"""An expression as rustc quotes it in the message of a failed `assert!`."""

import re

from grammar.parser.entry import open_body
from grammar.printer.formatting import Printer
from grammar.printer.layout import RIGID_NEWLINE, render
from grammar.printer.oppen import SPACE, Block, Words, wrapped
from grammar.printer.parentheses import punctuate
from grammar.printer.stringify import argument_words
from grammar.tokens import CLOSERS, made
from grammar.tree import Body, Delimited, MacroCall, Node, resolved

_POSTFIX = ("call", "method", "member", "await", "try", "index", "range", "negative")
_LISTS = ("arguments", "tuple", "array", "paren", "subscript")


def expression_text(node: Node) -> str:
    """Rewrites `node`. Blocks, types and struct literals stay on one line, where rustc may wrap them too."""
    punctuate(node)
    return wrapped(_expression(node))


def _expression(node: Node) -> Words:
    node = resolved(node)
    is_wrapped, node.parenthesized = node.parenthesized, False
    block = Block(4, _words(node))
    return ["(", block, ")"] if is_wrapped else [block]


def _words(node: Node) -> Words:
    kind = node.kind
    if isinstance(node, MacroCall):
        head = _flat(node.node(0)) + ("! " if node.arguments.text == "{" else "!")
        return [head, *argument_words(node.arguments)]
    if kind == "binary" or kind == "cast":
        right = _expression(node.node(2)) if kind == "binary" else [Block(0, [_flat(node.node(2))])]
        return [*_expression(node.node(0)), SPACE, node.token(1).text, SPACE, *right]
    if kind == "unary":
        marks = [node.token(index).text for index in range(len(node.parts) - 1)]
        return ["".join([mark + " " * mark.isalpha() for mark in marks]), *_expression(node.node(-1))]
    if kind == "closure" and len(node.parts) > 1:
        return [_flat(Node(kind, node.parts[:-1])), SPACE, *_expression(node.node(-1))]
    if isinstance(node, Delimited) and kind in _LISTS and not node.has(";"):
        return _list(node)
    if kind not in _POSTFIX:
        return [_flat(node)]
    words: Words = []
    for part in node.parts:
        if not isinstance(part, Node):
            words.append(part.text)
        elif part.kind in ("arguments", "subscript", "generic_arguments"):
            words += _words(part)
        else:
            words += _expression(part)
    return words


def _list(node: Delimited) -> Words:
    elements: Words = []
    for child in node.children():
        elements += [*_expression(child), ",", SPACE]
    is_single = node.kind == "tuple" and len(node.children()) == 1
    words: Words = [node.group.text, Block(0, elements[:-2]), "," * is_single + CLOSERS[node.group.text]]
    return [Block(4, words)] if node.kind == "array" else words


def _flat(node: Node) -> str:
    _forget_spacing(node)
    text = render(Printer(2015).doc(node), width=1_000_000)
    return re.sub(r"\s*\n\s*", " ", text).replace(RIGID_NEWLINE, "\n")


def _forget_spacing(node: Node) -> None:
    """rustc prints syntax afresh, except for the arguments of macros."""
    if isinstance(node, MacroCall):
        node.parts[2] = made(wrapped(argument_words(node.arguments)))
        return
    if isinstance(node, Body):
        open_body(node)
    if isinstance(node, Delimited):
        node.group = node.group.holding([])
    for child in node.children():
        _forget_spacing(child)
