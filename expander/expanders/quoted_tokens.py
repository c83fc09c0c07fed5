"""Finds a string in which a proc macro has kept the text of its input, spaced as only the server spaces it.

For `f(a, b)`, the server's `TokenStream::to_string` gives `f (a , b)`. rustc gives `f(a, b)`: the written
spacing for tokens that the macro has not taken apart, and spacing by rule for the others.
"""

from __future__ import annotations

import re

from expander.expanders.runner import ProcMacroKind
from expander.failures import Failure, Status
from expander.rules.marks import Step
from grammar.printer.stringify import space_between
from grammar.tokens import AS_WRITTEN, CLOSERS, LITERAL, PUNCT, Group, Token, leaves, without_fragments


def check_quoted_tokens(
    strings: list[Token], step: Step, kind: ProcMacroKind, attribute: list[Token]
) -> None:
    text = "\n".join([string.text for string in strings])
    if not re.search(r"[^\w\s] | [^\w\s]", text):
        return
    uses_syn = any(crate.package == "syn" for crate in step.macro.unit.crate.dependencies.values())
    inputs = [*step.arguments.tokens, *attribute]
    spellings = _misspellings(step.arguments.tokens, uses_syn and kind is not ProcMacroKind.FUNCTION_LIKE)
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
    """The server's text of each two neighbours that rustc may spell otherwise.

    `is_parsed` says that the macro takes these tokens apart, as syn does with an item.
    """
    found: set[str] = set()
    tokens = without_fragments(tokens)
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else None
        if isinstance(token, Group):
            is_opaque = before is not None and before.text in ("#", "!")
            found |= _misspellings(token.tokens, is_parsed and not is_opaque)
        if before is None:
            continue
        touches = before.spacing == AS_WRITTEN and before.end == token.pos
        is_joint = touches and before.kind == PUNCT and token.kind == PUNCT
        if not is_joint and (not space_between(before, token) or (touches and not is_parsed)):
            left = CLOSERS[before.text] if isinstance(before, Group) else before.text
            found.add(f"{left} {token.text}".replace("\\", "\\\\").replace('"', '\\"'))
    return found
