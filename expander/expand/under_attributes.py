"""An item under an attribute macro that is not run. That macro has to be given what it had before."""

from __future__ import annotations

from typing import Final

from expander.failures import Failure, Status
from expander.nameres.configured_attributes import Meta
from grammar.edits import Edits
from grammar.precedence import OPERATIONS
from grammar.printer.parentheses import punctuate
from grammar.tokens import IDENT, Group, Token
from grammar.tree import Node, first_token

_AFTER_A_KEY: Final = (",", "=", "(", "::", ".", "!")


def placeholders(attributes: list[Meta]) -> set[str]:
    """Arguments that are no list of keys and values may be a template's, as in `#[each(name; [a]; [b])]`."""
    return {name for meta in attributes for name in _loose_words(meta.arguments)}


def _loose_words(tokens: list[Token]) -> list[str]:
    found: list[str] = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1].text if index + 1 < len(tokens) else ","
        if token.kind == IDENT and following not in _AFTER_A_KEY:
            found.append(token.text)
        elif isinstance(token, Group) and token.text == "[":
            found += _loose_words(token.tokens)
    return found


def check_grouping(item: Node, edits: Edits) -> None:
    """For an item that a macro made. rustc forgets where `$e` ends if the attribute macro rebuilds it."""
    own = Edits()  # without the calls' output, which is made after the attribute macro has run
    waiting = [item]
    for node in waiting:
        current = edits.current(node)
        if current is not node:
            own.revise(node, current)
        if not edits.is_replaced(node):
            waiting += current.children()
    punctuate(item, own)
    for node in waiting:
        if node in own.parenthesized and node.kind in OPERATIONS:
            message = "an attribute macro gets this captured operand, which rustc may then regroup"
            help = "put parentheses around it where it is used"
            raise Failure(Status.UNNAMEABLE, message, first_token(node), help)
