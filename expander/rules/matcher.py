"""Runs a rule's automaton over a call's arguments, exactly as rustc does.

The matcher never backtracks. It follows every way of matching at once, one token at a time. Each way is a
thread: a place in the matcher, written `·` here, and a list of what it has bound so far. Take the matcher

    $(a)* a b $($x:expr),*

and the input `a a b 1 + 2, y`. There is one thread at first, `· $(a)* a b $($x:expr),*`.

    Input    Threads after it    Why
    a        $(a ·)* a b …       The `a` is a round of the repetition,
             $(a)* a · b …       or else the `a` that follows it.
    a        $(a ·)* a b …       The first thread forks in the same way again.
             $(a)* a · b …       The second wanted `b`, and is dropped.
    b        … b · $($x:expr),*  Only the second thread can take it.
    1 + 2    … $($x:expr ·),*    The one move left is a fragment, so the Rust parser takes over.
    ,        … $(· $x:expr),*    The separator starts another round.
    y        … $($x:expr ·),*    The parser again.
    the end  … $($x:expr),* ·    Exactly one thread ends here, so the rule matches with x = [1 + 2, y].

A match can go wrong in three ways.

- No thread takes a token, as with `a c`. The rule does not match, and the next rule is tried.
- A fragment may begin at a token that another move could take too, as `;` in `$($t:tt)* ;`. The parser
  cannot run for only some of the threads, so this is an ambiguity, and the whole call fails.
- A fragment begins and does not parse, as with `a b 1 +`. The whole call fails here too.

`automaton.py` works out the moves from each place. `prefilter.py` decides most rules before they get here,
and `repetitions.py` lets a long repetition pass through as one token.
"""

from __future__ import annotations

from expander.failures import Failure, Status
from expander.rules.automaton import CLOSE, Automaton, Loop, Metavariable, Move, State
from expander.rules.budget import Budget
from expander.rules.repetitions import Binding, DeferredRounds, Repeated, pieces_of, trees_from, unroll
from expander.rules.specifiers import capture, captured_name, may_begin
from grammar.parser.cursor import Gate, ParseError
from grammar.tokens import AS_WRITTEN, CLOSERS, END, PLACEHOLDER, Group, Token, describe


class _Event:
    """What a thread has done, newest first. Bindings are built from it only if the rule matches."""

    __slots__ = ("earlier", "entered", "many", "one", "variable")

    def __init__(
        self, earlier: _Event | None, entered: list[Loop], variable: Metavariable | None, one: Token | None
    ) -> None:
        self.earlier = earlier
        self.entered = entered
        self.variable = variable
        self.one = one  # what the variable took in one round
        self.many: list[Token] | None = None  # or what it took in many rounds at once


class _Thread:
    __slots__ = ("events", "state")

    def __init__(self, state: State, events: _Event | None) -> None:
        self.state = state
        self.events = events


class Mismatch:
    """Where a rule stopped, how many tokens it had taken, and the moves that it could have made."""

    def __init__(self, at: Token, progress: int, expected: list[Move]) -> None:
        self.at = at
        self.progress = progress
        self.expected = expected


class Match:
    """One attempt at one rule."""

    __slots__ = ("automaton", "budget", "gates", "progress", "stopped_at", "threads")

    def __init__(self, automaton: Automaton, budget: Budget) -> None:
        self.automaton = automaton
        self.budget = budget
        self.threads = [_Thread(automaton.states[0], None)]
        self.progress = 0
        self.gates: list[Gate] = []  # the unstable syntax in its fragments
        self.stopped_at: Token | None = None

    def run(self, arguments: Group) -> list[Binding] | None:
        matched = self._group(arguments)
        self.budget.tokens -= self.progress
        if not matched:
            return None
        if len(self.threads) > 1:
            message = "the arguments match this rule in more than one way"
            raise Failure(
                Status.INVALID, message, arguments, "put a token between the repetitions that overlap"
            )
        return _bindings(self.automaton, self.threads[0].events)

    def mismatch(self) -> Mismatch:
        assert self.stopped_at is not None
        expected = [move for thread in self.threads for move in self.automaton.moves(thread.state.slot, True)]
        return Mismatch(self.stopped_at, self.progress, expected)

    def _group(self, group: Group) -> bool:
        pieces = pieces_of(group)
        has_deferred = pieces is not group.found
        index = 0
        while index < len(pieces):
            token = pieces[index]
            threads = self.threads
            thread = threads[0]
            state = thread.state
            if not state.is_prepared:
                self.automaton.prepare(state)
            if token.kind == PLACEHOLDER:
                if len(threads) == 1 and _take_rounds(thread, token):
                    index += 1
                else:
                    unroll(pieces, index, 1 if isinstance(token, DeferredRounds) else 8)
                continue
            self.progress += 1
            moves = state.by_text.get(token.text)
            if len(threads) == 1 and moves is not None and len(moves) == 1 and not state.fragments:
                _advance(thread, moves[0])
            else:
                move = self._choose(token, moves is not None or len(threads) > 1)
                if self.stopped_at is not None:
                    return False
                if move is not None:
                    thread = self.threads[0]
                    variable = move.variable
                    assert variable is not None
                    specifier = variable.specifier
                    thread.state = move.target
                    if specifier == "tt":
                        if self._take_rest(thread, move, pieces, index, has_deferred):
                            break
                        index += 1
                    elif specifier == "ident" or specifier == "lifetime":
                        token = captured_name(token)
                        index += 1
                    else:
                        try:
                            parsed = capture(specifier, pieces, index, group, has_deferred, self.gates)
                        except ParseError as error:
                            raise _broken_fragment(variable, error) from error
                        self.progress += parsed.stop - index - 1
                        token, index = parsed.fragment, parsed.stop
                        if parsed.leftover is not None:
                            pieces = [parsed.leftover, *pieces[index + 1 :]]
                            index = 0
                    thread.events = _Event(thread.events, move.entered, variable, token)
                    continue
            index += 1
            if isinstance(token, Group) and not self._group(token):
                return False
        return self._close(group)

    def _choose(self, token: Token, may_take_token: bool) -> Move | None:
        """Advances the threads that take this token, or returns the one move that parses a fragment."""
        chosen: Move | None = None
        chooser = self.threads[0]
        count = 0
        for thread in self.threads:
            if not thread.state.is_prepared:
                self.automaton.prepare(thread.state)
            for move in thread.state.fragments:
                assert move.variable is not None
                if may_begin(move.variable.specifier, token):
                    chosen, chooser = move, thread
                    count += 1
        advanced = self._taking(token.text) if may_take_token else None
        if count > 1 or (count and advanced):
            raise self._ambiguity(token)
        if advanced:
            self.threads = advanced
        elif chosen is None:
            self.stopped_at = token
        elif len(self.threads) > 1:
            self.threads = [chooser]
        return chosen

    def _taking(self, text: str) -> list[_Thread]:
        advanced: list[_Thread] = []
        for thread in self.threads:
            if not thread.state.is_prepared:
                self.automaton.prepare(thread.state)
            for move in thread.state.by_text.get(text, []):
                # Threads in the same state end in the same way, and two are enough to show an ambiguity.
                if len(advanced) < 2 or sum([other.state is move.target for other in advanced]) < 2:
                    fork = _Thread(thread.state, thread.events)
                    _advance(fork, move)
                    advanced.append(fork)
        return advanced

    def _close(self, group: Group) -> bool:
        advanced = self._taking(CLOSE)
        if advanced:
            self.threads = advanced
        else:
            self.stopped_at = Token(END, "$" + CLOSERS[group.text], group.close, group.origin, AS_WRITTEN)
        return bool(advanced)

    def _take_rest(
        self, thread: _Thread, move: Move, pieces: list[Token], index: int, has_deferred: bool
    ) -> bool:
        if not move.target.is_prepared:
            self.automaton.prepare(move.target)
        if not move.target.takes_rest:
            return False
        event = thread.events = _Event(thread.events, move.entered, move.variable, None)
        event.many = trees_from(pieces, index, has_deferred)
        return True

    def _ambiguity(self, token: Token) -> Failure:
        options: list[str] = []
        for thread in self.threads:
            for move in thread.state.fragments:
                if move.variable is not None and may_begin(move.variable.specifier, token):
                    options.append(f"the start of `{move.variable}`")
            if token.text in thread.state.by_text:
                options.append(f"the matcher's own `{token.text}`")
        message = f"{describe(token)} is ambiguous: it could be " + " or ".join(options[:4])
        return Failure(
            Status.INVALID,
            message,
            token,
            "a matcher never looks ahead; put a token or delimiters between them",
        )


def _advance(thread: _Thread, move: Move) -> None:
    thread.state = move.target
    if move.entered:
        thread.events = _Event(thread.events, move.entered, None, None)


def _take_rounds(thread: _Thread, token: Token) -> bool:
    loop = thread.state.round_of
    if loop is None or not isinstance(token, DeferredRounds) or token.shape != loop.shape:
        return False
    for index, variable in enumerate(loop.variables):
        event = thread.events = _Event(thread.events, [], variable, None)
        event.many = [token.columns[index]]
    return True


def _broken_fragment(variable: Metavariable, error: ParseError) -> Failure:
    help = "complete it; once a fragment has begun to parse, later rules are not tried"
    return Failure(Status.INVALID, f"{error.problem}, while parsing `{variable}`", error.at, help)


def _bindings(automaton: Automaton, last: _Event | None) -> list[Binding]:
    events: list[_Event] = []
    while last is not None:
        events.append(last)
        last = last.earlier
    innermost: dict[int, Repeated] = {}
    bindings: list[Binding] = [automaton.slots[0].token] * len(automaton.variables)
    for event in reversed(events):
        for loop in event.entered:
            for inner in loop.variables:
                rounds = innermost[inner.index] = Repeated()
                if loop.depth == 0:
                    bindings[inner.index] = rounds
                else:
                    outer = bindings[inner.index]
                    for _ in range(loop.depth - 1):
                        assert isinstance(outer, Repeated)
                        outer = outer.rounds[-1]
                    assert isinstance(outer, Repeated)
                    outer.rounds.append(rounds)
        variable = event.variable
        if variable is None:
            continue
        if event.many is not None:
            innermost[variable.index].extend(event.many)
        elif event.one is not None and variable.depth:
            innermost[variable.index].tokens.append(event.one)
        elif event.one is not None:
            bindings[variable.index] = event.one
    return bindings
