"""What a rule demands at fixed places in its input.

These tests reject most rules without running an automaton. A rule with nothing but such demands, and
perhaps a `$($rest:tt)*` at the end of a group, has only one way to match and needs no automaton at all.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import Final

from expander.rules.dollar_syntax import Element, KleeneOperator, Nested, Repetition, Variable
from expander.rules.repetitions import Binding, Repeated, pieces_of, trees_from, unroll
from expander.rules.specifiers import SINGLE_TOKEN, SPECIFIERS, Specifier, captured_name, may_begin
from grammar.lexer import WrittenGroup
from grammar.tokens import FRAGMENT, PLACEHOLDER, Group, Token


class Verdict(Enum):
    FAILS = auto()  # and not with an error that ends the whole call
    MATCHES = auto()
    MAY_MATCH = auto()  # only the automaton can tell


# Looking a member up in its enum is slow, and these are on the hottest path.
FAILS: Final = Verdict.FAILS
MATCHES: Final = Verdict.MATCHES
MAY_MATCH: Final = Verdict.MAY_MATCH


class Prefilter:
    """The tests for one group of a matcher, up to its first element that has no fixed length."""

    __slots__ = (
        "can_fail_fatally",
        "indexes",
        "inner",
        "is_closed",
        "is_complete",
        "rest",
        "specifiers",
        "texts",
    )

    def __init__(self, body: list[Element]) -> None:
        self.indexes: list[int] = []  # where `texts` must stand
        self.texts: list[str] = []
        self.inner: list[Prefilter | None] = []  # by index
        self.specifiers: list[Specifier | None] = []  # by index; None for a token or a group
        self.rest: KleeneOperator | None = None  # the operator of a final `$($x:tt)*`
        self.is_closed = True  # the group has a fixed length
        self.is_complete = True  # passing these tests is a match
        self.can_fail_fatally = False  # by a fragment that does not parse, or by an ambiguity
        for index, element in enumerate(body):
            inner = Prefilter(element.body) if isinstance(element, Nested) else None
            if isinstance(element, (Token, Nested)):
                token = element.group if isinstance(element, Nested) else element
                self.indexes.append(index)
                self.texts.append(token.text if token.kind != FRAGMENT else "")
            elif _specifier(element) not in SINGLE_TOKEN:
                self._end_at(element, index == len(body) - 1)
                return
            self.inner.append(inner)
            self.specifiers.append(_specifier(element))
            if inner is not None:
                self.is_complete &= inner.is_complete
                self.can_fail_fatally |= inner.can_fail_fatally

    def _end_at(self, element: Element, is_last: bool) -> None:
        self.is_closed = False
        if isinstance(element, Repetition) and is_last and len(element.body) == 1 and element.operator != "?":
            is_plain = element.separator is None and _specifier(element.body[0]) == "tt"
            self.rest = element.operator if is_plain else None
        if not self.rest:
            self.is_complete = False
            self.can_fail_fatally = True

    def check(self, group: Group) -> Verdict:
        verdict = self._check(group)
        return MAY_MATCH if verdict is MATCHES and not self.is_complete else verdict

    def _check(self, group: Group) -> Verdict:
        pieces = pieces_of(group)
        length = len(self.specifiers)
        if pieces is not group.found:
            index = 0
            while index <= length and index < len(pieces):
                if pieces[index].kind == PLACEHOLDER:
                    unroll(pieces, index, 4)
                index += 1
        for number, index in enumerate(self.indexes):
            if index >= len(pieces) or pieces[index].text != self.texts[number]:
                return FAILS
            inner = self.inner[index]
            if inner is not None:
                piece = pieces[index]
                assert isinstance(piece, Group)
                verdict = inner._check(piece)
                if verdict is not MATCHES:
                    return verdict
                # A fragment in here may fail to parse, which ends the call even if a later test fails.
                # What a macro transcribed has parsed before, so only written text needs the automaton.
                if inner.can_fail_fatally and isinstance(piece, WrittenGroup):
                    return MAY_MATCH
        if len(pieces) < length + (self.rest == "+") or (self.is_closed and len(pieces) > length):
            return FAILS
        for index, specifier in enumerate(self.specifiers):
            if specifier and specifier != "tt" and not may_begin(specifier, pieces[index]):
                return FAILS
        return MATCHES

    def bind(self, group: Group, bindings: list[Binding]) -> list[Binding]:
        """After `check` has said that it matches."""
        pieces = pieces_of(group)
        for index, specifier in enumerate(self.specifiers):
            piece, inner = pieces[index], self.inner[index]
            if specifier:
                bindings.append(piece if specifier == "tt" else captured_name(piece))
            elif inner is not None and isinstance(piece, Group):
                inner.bind(piece, bindings)
        if self.rest:
            rounds = Repeated()
            rounds.extend(trees_from(pieces, len(self.specifiers), pieces is not group.found))
            bindings.append(rounds)
        return bindings


def _specifier(element: Element) -> Specifier | None:
    written = element.specifier if isinstance(element, Variable) else None
    return SPECIFIERS.get(written.text) if written is not None else None
