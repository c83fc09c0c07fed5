"""Tokens as text for a reader, in time bounded by what is shown: a muncher's input is never flattened."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Final

from expander.rules.repetitions import Deferred, pieces_of
from grammar.keywords import is_name
from grammar.kinds import Kind
from grammar.lexer import fuses
from grammar.tokens import CLOSERS, IDENT, LITERAL, PUNCT, DocComment, Fragment, Group, Token
from grammar.wording import clipped

PLAIN: Final = -1  # a word that no metavariable stands for

_HUGS_LEFT: Final = frozenset({",", ";", ".", "?", ":", ")", "]", "»"})
_HUGS_RIGHT: Final = frozenset({"(", "[", "«", ".", "::"})
_PREFIXES: Final = frozenset("$#&@!*-<")
_OPERATIONS: Final = frozenset(
    {Kind.BINARY, Kind.CAST, Kind.RANGE, Kind.CLOSURE, Kind.JUMP, Kind.UNARY, Kind.OR_PATTERN}
)
_LONGEST_LITERAL: Final = 120


class Word:
    """One token, delimiter or mark. It is spaced as if it started at `start` in the text `before`, and
    ended at `end` in `after`: for what a metavariable put in, those are the places of the `$name`."""

    __slots__ = ("after", "before", "end", "start", "text", "token", "variable")

    def __init__(self, text: str, token: Token | None = None, start: int = 0, variable: int = PLAIN) -> None:
        self.text = text
        self.token = token
        self.before = self.after = token.origin.source.text if token is not None else ""
        self.start = start
        self.end = start + len(text)
        self.variable = variable


def trees(pieces: Iterable[Token]) -> Iterator[Token]:
    for piece in pieces:
        if not isinstance(piece, Deferred):
            yield piece
            continue
        rest: Deferred | None = piece
        while rest is not None:
            chunk = rest.unrolled(8)
            last = chunk[-1] if chunk else None
            rest = last if isinstance(last, Deferred) else None
            yield from chunk[:-1] if rest is not None else chunk


def is_one_operand(fragment: Fragment) -> bool:
    """Whether it has an operator, which could bind to what is around it if it were plain tokens."""
    return fragment.shape in _OPERATIONS


def words(tokens: Iterable[Token], variable: int = PLAIN) -> Iterator[Word]:
    """An expression or pattern that travels as one piece stands in `«…»`, since its operators cannot leak."""
    stack: list[tuple[Iterator[Token], Word | None]] = [(trees(tokens), None)]
    while stack:
        token = next(stack[-1][0], None)
        if token is None:
            closer = stack.pop()[1]
            if closer is not None:
                yield closer
        elif isinstance(token, DocComment):
            yield Word("[doc = …]", token, token.pos + 1, variable)
        elif isinstance(token, Group):
            yield Word(token.text, token, token.pos, variable)
            stack.append((trees(pieces_of(token)), Word(CLOSERS[token.text], token, token.close, variable)))
        elif not isinstance(token, Fragment):
            yield Word(token.text, token, token.pos, variable)
        elif is_one_operand(token):
            yield Word("«", variable=variable)
            stack.append((trees(token.tokens), Word("»", variable=variable)))
        else:
            stack.append((trees(token.tokens), None))


def at_most(limit: int, found: Iterable[Word]) -> list[Word]:
    taken = list(islice(found, limit + 1))
    return taken if len(taken) <= limit else [*taken[:limit], Word("…")]


def gap(left: Word, right: Word) -> str:
    if left.end == right.start and left.after is right.before and left.after:
        return " " if left.variable != right.variable and fuses(left.text, right.text) else ""
    if right.text in _HUGS_LEFT or left.text in _HUGS_RIGHT:
        return ""
    token = left.token
    if token is None:
        return " "
    if left.text in _PREFIXES and left.after[left.end : left.end + 1] not in " \t\r\n)]}":
        return " " if fuses(left.text, right.text) else ""
    is_callee = left.text == "!" or left.text == ")" or (token.kind == IDENT and is_name(token))
    if right.text == "::":
        return "" if token.kind == IDENT and (is_callee or left.text.endswith(("crate", "self"))) else " "
    if (
        right.text in ("(", "[", "!")
        and is_callee
        and not right.before[right.start - 1 : right.start].isspace()
    ):
        return ""
    return "" if left.text == "{" and right.text == "}" else " "


def shown(word: Word) -> str:
    text = word.text
    if word.token is None or word.token.kind != LITERAL:
        return text
    text = clipped(text, _LONGEST_LITERAL, '…"')
    return re.sub(r"\r?\n", "↵", text) if "\n" in text else text


def one_line(found: list[Word]) -> str:
    return "".join([(gap(found[i - 1], word) if i else "") + shown(word) for i, word in enumerate(found)])


def spell(tokens: Iterable[Token], limit: int = 40) -> str:
    return one_line(at_most(limit, words(tokens)))


def starts_line(word: Word) -> bool:
    if word.token is not None and word.token.kind == PUNCT and word.text in (",", ";"):
        return False
    return word.before[max(0, word.start - 80) : word.start].rstrip(" \t").endswith("\n")


def either(choices: list[str]) -> str:
    return " or ".join([", ".join(choices[:-1]), choices[-1]]) if len(choices) > 1 else "".join(choices)
