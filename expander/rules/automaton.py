"""A rule's matcher, compiled to a non-deterministic automaton over token trees.

`$($k:ident),* ; end` is laid out as slots, and a state is the place in front of one:

    0 enter  1 $k:ident  2 loop  3 `,`  4 `;`  5 `end`  6 close

From state 0 the moves are `$k` (to 2) and `;` (to 5); from state 2 they are `,` (to 1) and `;`.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import Final

from expander.failures import Failure, Status
from expander.rules.dollar_syntax import Element, Nested, Repetition, Variable, VariableKey, elements
from expander.rules.prefilter import Prefilter
from expander.rules.specifiers import (
    FOLLOWERS,
    SINGLE_TOKEN,
    Specifier,
    edition_of,
    fragment_text,
    specifier_of,
)
from grammar.keywords import begins_type
from grammar.tokens import FRAGMENT, IDENT, PUNCT, Group, Token, name_of

CLOSE: Final = ""  # the text of the move that takes a closing delimiter or the end of the input

_SELF_DELIMITING: Final[frozenset[str]] = frozenset({*SINGLE_TOKEN, "block", "item", "literal"})

TOKEN_TREES: Final = "$tt"  # the shape of `$($x:tt)*`


class _SlotKind(Enum):
    TOKEN = auto()  # a plain token or an opening delimiter
    VARIABLE = auto()
    ENTER = auto()  # the start of a repetition
    LOOP = auto()  # the end of a repetition's body
    CLOSE = auto()  # a closing delimiter, or the end of the matcher


class Metavariable:
    __slots__ = ("depth", "index", "name", "specifier", "written")

    def __init__(self, written: Variable, index: int, specifier: Specifier, depth: int) -> None:
        self.written = written
        self.name = name_of(written.name)
        self.index = index
        self.specifier: Specifier = specifier
        self.depth = depth

    def __str__(self) -> str:
        specifier = self.written.specifier
        return f"${self.name}:{specifier.text if specifier else ''}"


class Loop:
    """A repetition: its slots, and the variables in it."""

    __slots__ = ("after", "depth", "first", "shape", "variables", "written")

    def __init__(self, written: Repetition, first: int, depth: int) -> None:
        self.written = written
        self.first = first  # the first slot of its body
        self.depth = depth
        self.after = 0  # the slot that follows it
        self.variables: list[Metavariable] = []
        self.shape = ""  # see `shape_of`


class _Slot:
    __slots__ = ("kind", "loop", "next", "token", "variable")

    def __init__(
        self, kind: _SlotKind, next: int, token: Token, variable: Metavariable | None, loop: Loop | None
    ) -> None:
        self.kind = kind
        self.next = next
        self.token = token
        self.variable = variable
        self.loop = loop


class Move:
    """Taking one token or fragment, after entering some repetitions."""

    __slots__ = ("closes", "entered", "target", "token", "variable")

    def __init__(self, slot: _Slot, target: State, entered: list[Loop]) -> None:
        self.token = slot.token
        self.variable = slot.variable
        self.closes = slot.kind is _SlotKind.CLOSE
        self.target = target
        self.entered = entered


class State:
    """Its moves are worked out on first use, by `Automaton.prepare`."""

    __slots__ = ("by_text", "fragments", "is_prepared", "round_of", "slot", "takes_rest")

    def __init__(self, slot: int) -> None:
        self.slot = slot
        self.is_prepared = False
        self.by_text: dict[str, list[Move]] = {}
        self.fragments: list[Move] = []
        self.takes_rest = False  # inside a `$($x:tt)*` that runs to the end of its group
        self.round_of: Loop | None = None  # between two rounds of a repetition that can take `DeferredRounds`


class Automaton:
    def __init__(self, matcher: Group) -> None:
        self.matcher = matcher
        self.slots: list[_Slot] = []
        self.variables: list[Metavariable] = []
        self.by_key: dict[VariableKey, Metavariable] = {}
        self.rounds: dict[int, Loop] = {}  # by the slot that is reached after each whole round
        body = elements(matcher.tokens, True)
        self._lay_out(body, 0, True)
        self._add(_SlotKind.CLOSE, matcher)
        self.states = [State(slot) for slot in range(len(self.slots) + 1)]
        self.prefilter = Prefilter(body)

    def _add(
        self, kind: _SlotKind, token: Token, variable: Metavariable | None = None, loop: Loop | None = None
    ) -> _Slot:
        slot = _Slot(kind, len(self.slots) + 1, token, variable, loop)
        self.slots.append(slot)
        return slot

    def _lay_out(self, body: list[Element], depth: int, is_whole_group: bool) -> None:
        for element in body:
            if isinstance(element, Token):
                self._add(_SlotKind.TOKEN, element)
            elif isinstance(element, Variable):
                self._add_variable(element, depth)
            elif isinstance(element, Nested):
                self._add(_SlotKind.TOKEN, element.group)
                self._lay_out(element.body, depth, True)
                self._add(_SlotKind.CLOSE, element.group)
            elif isinstance(element, Repetition):
                self._add_loop(element, depth, is_whole_group and element is body[-1])

    def _add_variable(self, written: Variable, depth: int) -> None:
        if written.specifier is None:
            self._add(_SlotKind.TOKEN, written.name.respelled("$crate"))
            return
        if written.key in self.by_key:
            message = f"the matcher binds `${written.name.text}` twice"
            raise Failure(Status.INVALID, message, written.dollar, "give one of them another name")
        specifier = specifier_of(written.specifier, edition_of(written.specifier, self.matcher))
        variable = Metavariable(written, len(self.variables), specifier, depth)
        self.by_key[written.key] = variable
        self.variables.append(variable)
        self._add(_SlotKind.VARIABLE, written.dollar, variable)

    def _add_loop(self, written: Repetition, depth: int, ends_group: bool) -> None:
        if written.separator is None and all(_can_be_empty(element) for element in written.body):
            message = "this repetition can match nothing at all, and so would never end"
            raise Failure(
                Status.INVALID, message, written.group, "require a token in each round, or add a separator"
            )
        loop = Loop(written, len(self.slots) + 1, depth)
        self._add(_SlotKind.ENTER, written.group, None, loop)
        count = len(self.variables)
        self._lay_out(written.body, depth + 1, False)
        loop.variables = self.variables[count:]
        self._add(_SlotKind.LOOP, written.group, None, loop)
        if written.separator is not None:
            self._add(_SlotKind.TOKEN, written.separator).next = loop.first
        loop.after = len(self.slots)
        if ends_group and written.operator != "?":
            rotated = with_separator(written)
            loop.shape = shape_of(rotated, self.by_key)
            start = loop.first if rotated is written else loop.first + 1
            self.rounds[start if rotated.separator is not None else loop.after - 1] = loop

    def prepare(self, state: State) -> None:
        for move in self.moves(state.slot, True):
            if move.variable is not None:
                state.fragments.append(move)
            elif move.token.kind != FRAGMENT:  # a forwarded fragment in a matcher equals nothing
                state.by_text.setdefault(CLOSE if move.closes else move.token.text, []).append(move)
        loop = self.rounds.get(state.slot)
        if loop is not None and loop.shape:
            state.round_of = loop
            state.takes_rest = loop.shape == TOKEN_TREES
        state.is_prepared = True

    def moves(self, start: int, may_repeat: bool) -> list[Move]:
        found: list[Move] = []
        self._follow(start, [], [], may_repeat, found)
        return found

    def _follow(
        self, index: int, entered: list[Loop], looped: list[Loop], may_repeat: bool, found: list[Move]
    ) -> None:
        slot = self.slots[index]
        loop = slot.loop
        if loop is None:
            found.append(Move(slot, self.states[slot.next], entered))
        elif slot.kind is _SlotKind.ENTER:
            self._follow(loop.first, [*entered, loop], looped, may_repeat, found)
            if loop.written.operator != "+":
                self._follow(loop.after, [*entered, loop], looped, may_repeat, found)
        else:
            if loop.written.separator is not None:
                self._follow(index + 1, entered, looped, may_repeat, found)
            elif may_repeat and loop.written.operator != "?" and loop not in looped:
                self._follow(loop.first, entered, [*looped, loop], may_repeat, found)
            self._follow(loop.after, entered, looped, may_repeat, found)

    def check_followers(self) -> None:
        """Rust keeps room to extend its syntax, by limiting what a matcher may put after a fragment."""
        for slot in self.slots:
            variable = slot.variable
            if variable is None or variable.specifier not in FOLLOWERS:
                continue
            allowed = FOLLOWERS[variable.specifier]
            for move in self.moves(slot.next, False):
                token, other = move.token, move.variable
                if other is not None:
                    is_allowed = fragment_text(other.specifier) in allowed
                elif move.closes:
                    is_allowed = True
                elif variable.specifier == "vis":
                    is_allowed = token.text != "priv" and (
                        token.kind == IDENT or token.text == "," or begins_type(token)
                    )
                else:
                    is_allowed = token.text in allowed
                if not is_allowed:
                    message = (
                        f"`{variable}` may be followed by `{other or token.text}`, which Rust does not allow"
                    )
                    listed = " ".join([f"`{text}`" for text in allowed if text[0] != "$"])
                    extra = ", a name or a type" if variable.specifier == "vis" else ""
                    raise Failure(Status.INVALID, message, token, f"allowed there are {listed}{extra}")


def _can_be_empty(element: Element) -> bool:
    if isinstance(element, Variable):
        return element.specifier is not None and element.specifier.text == "vis"
    return isinstance(element, Repetition) and element.operator != "+"


def with_separator(repetition: Repetition) -> Repetition:
    """Rewrites `$(, $a)*` as `$($a),*`. The two are the same after the first comma."""
    first = repetition.body[0] if len(repetition.body) > 1 else None
    if repetition.separator is not None or not isinstance(first, Token) or first.text not in (",", ";"):
        return repetition
    return Repetition(repetition.group, repetition.body[1:], first, repetition.operator)


def shape_of(repetition: Repetition, variables: dict[VariableKey, Metavariable]) -> str:
    """One round with its separator, spelled so that equal shapes match each other round for round.

    Empty where that cannot be told: with repetitions inside, or a fragment that could run into what follows.
    """
    words: list[str] = []
    if not _spell(repetition.body, variables, words):
        return ""
    if repetition.separator is not None:
        words.append(repetition.separator.text)
    for index, word in enumerate(words):
        is_open_ended = word[0] == "$" and word[1:] not in _SELF_DELIMITING
        if is_open_ended and words[(index + 1) % len(words)] not in (",", ";", "=>", ")"):
            return ""
    return " ".join(words) if any(word[0] == "$" for word in words) else ""


def _spell(body: list[Element], variables: dict[VariableKey, Metavariable], words: list[str]) -> bool:
    for element in body:
        if isinstance(element, Variable) and element.key in variables:
            words.append("$" + variables[element.key].specifier)
        elif isinstance(element, Nested):
            words.append(element.group.text)
            if not _spell(element.body, variables, words):
                return False
            words.append(")")
        elif isinstance(element, Token) and element.kind in (IDENT, PUNCT) and element.text[0] != "$":
            words.append(element.text)
        else:
            return False
    return True
