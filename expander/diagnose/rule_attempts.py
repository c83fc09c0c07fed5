"""Tries rules again, to see where each one stops."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from expander.diagnose.token_text import either, spell, trees
from expander.failures import Failure
from expander.rules.automaton import Metavariable, Move
from expander.rules.budget import Budget
from expander.rules.macros import Macro, Rule
from expander.rules.matcher import Match
from expander.rules.repetitions import Binding, pieces_of
from grammar.source import Origin
from grammar.tokens import CLOSERS, END, DocComment, Fragment, Group, Token, belongs_to_comment, describe


class Attempt(NamedTuple):
    rule: Rule
    at: Token
    progress: int
    moves: list[Move]
    expected: list[str]
    found: str
    last_variable: Metavariable | None  # the one that took the tokens just before `at`

    def summary(self) -> str:
        return f"expected {either(self.expected) or 'nothing that can be written'}, found {self.found}"


def bindings_of(rule: Rule, arguments: Group) -> list[Binding] | None:
    try:
        return Match(rule.automaton(), Budget()).run(arguments)
    except Failure:
        return None


def first_match(rules: list[Rule], arguments: Group) -> Rule | None:
    return next((rule for rule in rules if bindings_of(rule, arguments) is not None), None)


def attempts(macro: Macro, arguments: Group) -> list[Attempt]:
    """The rules that do not match, closest first."""
    found = [attempt for rule in macro.rules() if (attempt := _attempt(rule, arguments)) is not None]
    return sorted(found, key=lambda attempt: (-attempt.progress, near_miss(attempt) is None))


def near_miss(attempt: Attempt) -> Token | None:
    """The matcher's word that the one found looks like a slip for."""
    from difflib import get_close_matches

    wanted = {move.token.text: move.token for move in attempt.moves if move.token.text.isidentifier()}
    close = get_close_matches(attempt.at.text.lower(), [text.lower() for text in wanted], 1)
    return next((token for text, token in wanted.items() if close == [text.lower()]), None)


def _attempt(rule: Rule, arguments: Group) -> Attempt | None:
    try:
        match = Match(rule.automaton(), Budget())
        if match.run(arguments) is not None:
            return None
    except Failure:
        return None
    mismatch = match.mismatch()
    at = mismatch.at
    expected = list(dict.fromkeys([_expected(move, rule) for move in mismatch.expected]))
    is_end = at.kind == END and (at.pos, at.origin) == (arguments.close, arguments.origin)
    slots = rule.automaton().slots
    last = slots[max(0, match.threads[0].state.slot - 1)].variable
    return Attempt(
        rule,
        at,
        _tokens_before(at, arguments, mismatch.progress - (at.kind != END)),
        mismatch.expected,
        expected,
        "the end of the call" if is_end else _found(at),
        last,
    )


def _tokens_before(at: Token, arguments: Group, taken: int) -> int:
    """Those inside groups count, also where a rule took a whole group as one of its `taken` trees."""
    for count, (pos, origin) in enumerate(_places(arguments)):
        if count >= taken and pos == at.pos and origin is at.origin:
            return count
    return taken


def _places(group: Group) -> Iterator[tuple[int, Origin]]:
    for token in trees(pieces_of(group)):
        yield token.pos, token.origin
        if isinstance(token, Group):
            yield from _places(token)
    yield group.close, group.origin


def _expected(move: Move, rule: Rule) -> str:
    if move.variable is not None:
        return f"`{move.variable}`"
    if move.closes:
        return "the end of the call" if move.token is rule.matcher else f"`{CLOSERS[move.token.text]}`"
    return describe(move.token)


def _found(token: Token) -> str:
    if isinstance(token, Fragment):
        return f"{describe(token)}, `{spell(token.tokens, 12)}`"
    return "a doc comment" if isinstance(token, DocComment) or belongs_to_comment(token) else describe(token)
