"""An expression as rustc quotes it in the message of a failed `assert!`."""

import re

from grammar.parser.entry import open_body
from grammar.printer.formatting import Printer
from grammar.printer.layout import RIGID_NEWLINE, render
from grammar.printer.parentheses import punctuate
from grammar.printer.stringify import stringify
from grammar.tokens import made
from grammar.tree import Body, Delimited, MacroCall, Node


def expression_text(node: Node) -> str:
    """Rewrites `node`. rustc also wraps a quotation past 78 columns; this stays on one line."""
    _normalize(node)
    punctuate(node)
    text = render(Printer(2015).doc(node), width=1_000_000)
    return re.sub(r"\s*\n\s*", " ", text).replace(RIGID_NEWLINE, "\n")


def _normalize(node: Node) -> None:
    """rustc prints syntax afresh, except for the arguments of macros."""
    if isinstance(node, MacroCall):
        node.parts[2] = made(stringify([node.arguments]))
        return
    if isinstance(node, Body):
        open_body(node)
    if isinstance(node, Delimited):
        node.group = node.group.holding([])
    for child in node.children():
        _normalize(child)
