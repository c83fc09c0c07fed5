"""Finds a string in which a proc macro has kept the text of its input, spaced as only the server spaces it.

For `f(a, b)`, the server's `TokenStream::to_string` gives `f (a , b)`. rustc gives `f(a, b)`: the written
spacing for tokens that the macro has not taken apart, and spacing by rule for the others.
"""

from __future__ import annotations

import re
from typing import Final

from expander.expanders.spans import touches_an_operator
from expander.failures import Failure, Status
from expander.rules.marks import Step
from grammar.printer.stringify import space_between
from grammar.tokens import AS_WRITTEN, CLOSERS, LITERAL, Group, Token, leaves, without_fragments

_LONGEST_CONTEXT: Final = 12


def check_quoted_tokens(strings: list[Token], step: Step, attribute: list[Token], is_parsed: bool) -> None:
    text = "\n".join([string.text for string in strings])
    if not re.search(r"[^\w\s] | [^\w\s]", text):
        return
    inputs = [*step.arguments.tokens, *attribute]
    spellings = _misspellings(step.arguments.tokens, is_parsed)
    spellings |= _misspellings(attribute, False)
    given = "\n".join([token.text for token in leaves(inputs) if token.kind == LITERAL])
    for spelling in sorted(spellings):
        if spelling in text and spelling not in given:
            pattern = rf"(?:(?<!\w)|(?!\w)){re.escape(spelling)}(?:(?!\w)|(?<!\w))"
            if re.search(pattern, text):
                message = (
                    f"`{step.macro.title()}` keeps source text in a string, and rustc would space "
                    f"`{spelling}` differently there"
                )
                raise Failure(
                    Status.UNNAMEABLE, message, step.path[-1], "`--compiler` shows rustc's own text"
                )


def _misspellings(tokens: list[Token], is_parsed: bool) -> set[str]:
    """The server's text around each space that rustc may not print, from the word before it on."""
    pieces: list[str] = []
    doubtful: list[int] = []
    _spell(tokens, is_parsed, pieces, doubtful)
    found: set[str] = set()
    for space in doubtful:
        start, stop = space - 1, space + 2
        while not re.search(r"\w", "".join(pieces[start:stop])) and stop - start < _LONGEST_CONTEXT:
            start, stop = (start - 1, stop) if start else (start, stop + 1)
        found.add("".join(pieces[start:stop]).strip().replace("\\", "\\\\").replace('"', '\\"'))
    return found


def _spell(tokens: list[Token], is_parsed: bool, pieces: list[str], doubtful: list[int]) -> None:
    """`is_parsed` says that the macro takes these tokens apart, as syn does with an item."""
    before: Token | None = None
    for token in without_fragments(tokens):
        if before is not None and not touches_an_operator(before):
            touches = before.spacing == AS_WRITTEN and before.end == token.pos
            if not space_between(before, token) or (touches and not is_parsed):
                doubtful.append(len(pieces))
            pieces.append(" ")
        pieces.append(token.text)
        if isinstance(token, Group):
            is_opaque = before is not None and before.text in ("#", "!")
            _spell(token.tokens, is_parsed and not is_opaque, pieces, doubtful)
            pieces.append(CLOSERS[token.text])
        before = token
