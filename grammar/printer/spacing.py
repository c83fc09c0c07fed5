"""Lays out tokens whose syntax is unknown, keeping their author's spacing where they are still neighbours."""

from collections.abc import Callable
from typing import Final

from grammar.keywords import is_name
from grammar.kinds import Kind
from grammar.lexer import fuses
from grammar.printer.layout import FILL_IN, IN, LINE_IN, OUT, SPACE_IN, SPACE_OUT, Doc, Pieces, box
from grammar.tokens import CLOSERS, GROUP, NOWHERE, PUNCT, DocComment, Token
from grammar.tree import Delimited, Node, first_token, last_token

_NO_SPACE_BEFORE: Final = frozenset({",", ";", ".", "?", ":", "::"})
_NO_SPACE_AFTER: Final = frozenset({".", "::", "$", "#", "!", "&", "@"})


def stream_doc(node: Node, part_doc: Callable[[Node | Token], Doc]) -> Doc:
    opener = node.group.text if isinstance(node, Delimited) else ""
    parts = [part for index, part in enumerate(node.parts) if not _belongs_to_comment(node, index)]
    pieces: Pieces = []
    previous: Node | Token | None = None
    for part in parts:
        if previous is not None:
            left, right = last_token(previous), first_token(part)
            if isinstance(left, DocComment) or (opener == "{" and _ends_line(left, right)):
                pieces.append(LINE_IN)
            elif left.text == ",":
                pieces.append(FILL_IN)
            elif _wants_space(previous, part, left, right):
                pieces.append(" ")
        pieces.append(part_doc(part))
        previous = part
    if isinstance(previous, DocComment):
        pieces.append(LINE_IN)
    if not opener:
        return box(pieces)
    if not pieces:
        return opener + CLOSERS[opener]
    if opener == "{":
        return box(["{", SPACE_IN, *pieces, SPACE_OUT, "}"])
    return box([opener, IN, *pieces, OUT, CLOSERS[opener]], hugs=FILL_IN not in pieces)


def _belongs_to_comment(node: Node, index: int) -> bool:
    """The `#` and `!` that a doc comment is lexed with."""
    part = node.parts[index]
    return (
        isinstance(part, Token)
        and part.kind == PUNCT
        and any(
            isinstance(other, DocComment) and other.pos == part.pos for other in node.parts[index : index + 3]
        )
    )


def _ends_line(left: Token, right: Token) -> bool:
    return left.text == ";" or (
        left.text == "{" and (right.text == "#" or right.kind != PUNCT) and right.text != "else"
    )


def _wants_space(previous: Node | Token, part: Node | Token, left: Token, right: Token) -> bool:
    source = left.origin.source
    if (
        source is right.origin.source
        and source is not NOWHERE
        and left.end == right.pos
        and source.text.startswith(right.text, right.pos)  # a proc macro can put any token anywhere
        and (left.kind == GROUP or source.text.startswith(left.text, left.pos))
        and left.text != "$crate"
    ):
        return False
    if left.kind != GROUP and fuses(left.text, right.text):
        return True
    if isinstance(previous, Node) and previous.kind is Kind.INSERTED and right.kind == GROUP:
        return True
    if right.text in _NO_SPACE_BEFORE and left.kind != PUNCT:
        return right.text == "::" and not is_name(left)
    if left.kind == PUNCT:
        # Two marks side by side would reach a proc macro as one operator.
        return left.text not in _NO_SPACE_AFTER or right.kind == PUNCT
    return not (right.text in ("(", "[") and is_name(left) and isinstance(part, Delimited))
