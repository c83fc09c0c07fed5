"""The origins that a proc macro can give to a token."""

from __future__ import annotations

from typing import Final

from expander.rules.macros import matched_rule
from expander.rules.marks import Marked, Step
from grammar.lexer import WrittenGroup
from grammar.source import Origin, Source
from grammar.tokens import AS_WRITTEN, DETACHED, PUNCT, DocComment, Group, Token, belongs_to_comment

_OPERATOR_CHARACTERS: Final = frozenset("=<>!~+-*/%^&|@.,;:#$?")


def moved(origin: Origin, source: Source, edition: int) -> Origin:
    """The same hygiene, for a token that is located in `source` and read in `edition`."""
    if origin.source is source and origin.edition == edition:
        return origin
    if not isinstance(origin, Marked):
        return Origin(source, edition)
    twin = Marked(origin.parent, origin.step)
    twin.source, twin.edition = source, edition
    return twin


def call_site(step: Step, edition: int) -> Origin:
    """`Span::call_site()`: names mean what they do around the call, in the edition of the macro's crate."""
    at = step.path[0]
    origin = step.arguments.origin if isinstance(step.arguments.origin, Marked) else step.path[-1].origin
    if isinstance(origin, Marked):
        return moved(origin, at.origin.source, edition)
    return Origin(at.origin.source, edition)  # never the file itself, which marks a token as a person's


def mixed_site(step: Step, edition: int) -> Origin:
    """`Span::mixed_site()`: locals and labels are the step's own, as in `macro_rules!`."""
    return Marked(Origin(step.path[0].origin.source, edition), step)


def hygiene_of(token: Token, step: Step) -> Origin:
    """The transcriber marks only names, but a proc macro can make a name with the span of any token."""
    origin = token.origin
    outer = step.parent if not isinstance(origin, Marked) else None
    while outer is not None:
        if outer.rule >= 0:
            body = matched_rule(outer).body
            if body.origin is origin and body.pos < token.pos < body.close:
                return Marked(origin, outer)
        outer = outer.parent
    return origin


def respaced(tokens: list[Token]) -> list[Token]:
    """As `stringify!` sees a list that a proc macro has taken apart: only an operator keeps to the next."""
    spaced: list[Token] = []
    for token in tokens:
        if (
            token.spacing == AS_WRITTEN
            and not belongs_to_comment(token)
            and not isinstance(token, DocComment)
        ):
            if isinstance(token, Group):
                is_written = isinstance(token, WrittenGroup)
                token = (
                    WrittenGroup(token.text, token.pos, token.origin, token.close, token.found)
                    if is_written
                    else token.holding(token.tokens)
                )
                token.spacing = DETACHED
            elif not touches_an_operator(token):
                token = Token(token.kind, token.text, token.pos, token.origin, DETACHED)
        spaced.append(token)
    return spaced


def set_free(tokens: list[Token]) -> list[Token]:
    """The tokens of a fragment without it. The last no longer touches what followed it in the call."""
    return [*tokens[:-1], *respaced(tokens[-1:])]


def touches_an_operator(token: Token) -> bool:
    """Whether it is punctuation that a proc macro sees as joint."""
    if token.kind != PUNCT or token.spacing != AS_WRITTEN or belongs_to_comment(token):
        return False
    following = token.origin.source.text[token.end : token.end + 2]
    return following[:1] in _OPERATOR_CHARACTERS and following not in ("//", "/*")
