"""Fills a rule's body in with what its matcher bound."""

from __future__ import annotations

from typing import Final

from expander.failures import INVALID, Failure
from expander.rules.automaton import Automaton, Metavariable, shape_of, with_separator
from expander.rules.budget import Budget, too_large
from expander.rules.definition import HomeCrate
from expander.rules.marks import CrateToken, Marked, Step
from expander.rules.metavar_expressions import Round, compute
from expander.rules.repetitions import (
    LONG,
    Binding,
    Capture,
    Cycles,
    MadeGroup,
    Repeated,
    Run,
    Store,
    extended_run,
    flattened,
    total_size,
)
from expander.rules.syntax import Computed, Element, Nested, Repetition, Variable, elements
from grammar.keywords import LATE_KEYWORDS, is_name
from grammar.lexer import WrittenGroup
from grammar.limits import LIMITS
from grammar.parser.cursor import Gate
from grammar.source import Origin
from grammar.tokens import CAPTURED, DETACHED, LIFETIME, LITERAL, Decomposed, Fragment, Group, Token

_SHARED: Final = 0  # tokens that no hygiene applies to, so every expansion uses the same ones
_NAME: Final = 1
_VARIABLE: Final = 2
_GROUP: Final = 3
_REPETITION: Final = 4
_COMPUTED: Final = 5
_FRAGMENT: Final = 6  # one that an outer macro put into this body


class _Piece:
    """`index` is a variable's, or for a name or group that of its origin among the template's."""

    __slots__ = (
        "body",
        "computed",
        "computes",
        "index",
        "is_constant",
        "kind",
        "leads_with_separator",
        "operator",
        "shape",
        "token",
        "tokens",
        "variables",
    )

    def __init__(self, kind: int, token: Token, index: int) -> None:
        self.kind = kind
        self.token = token
        self.index = index
        self.tokens: list[Token] = []
        self.body: list[_Piece] = []
        self.variables: list[Metavariable] = []
        self.computed: Computed | None = None
        self.computes = False  # a repetition with a `${…}` somewhere in it
        self.is_constant = False
        self.operator = ""
        self.shape = ""
        self.leads_with_separator = False


class Template:
    def __init__(self, body: Group, automaton: Automaton, unit: HomeCrate, edition: int) -> None:
        self.edition = edition
        self.gate: Gate | None = None
        self.adopted: dict[Origin, Origin] = {}
        self.automaton = automaton
        self.unit = unit
        self.origins: list[Origin] = []
        self.used: list[Metavariable] = []
        self.computations = 0
        self.multiplies = False  # whether the output can be several times the input
        self.pieces = self._compile(elements(body.tokens, False), 0)
        self.multiplies |= len(set(self.used)) < len(self.used)

    def transcribe(self, bindings: list[Binding], step: Step, budget: Budget) -> list[Token]:
        transcription = _Transcription(
            [Marked(origin, step) for origin in self.origins], list(bindings), budget
        )
        output: list[Token] = []
        has_deferred = transcription.write(self.pieces, output)
        if self.multiplies and total_size(output) > LIMITS.tokens:
            raise too_large(step.path[-1])
        budget.tokens -= len(output)
        return flattened(output) if has_deferred else output

    def _compile(self, body: list[Element], depth: int) -> list[_Piece]:
        pieces: list[_Piece] = []
        for element in body:
            if isinstance(element, Fragment):
                piece = _Piece(_FRAGMENT, element, 0)
                piece.body = self._compile(elements(element.tokens, False), depth)
                pieces.append(piece)
            elif isinstance(element, Token):
                self._add_token(element, pieces)
            elif isinstance(element, Variable):
                self._add_variable(element, depth, pieces)
            elif isinstance(element, Nested):
                piece = _Piece(_GROUP, element.group, self._origin_index(element.group))
                piece.body = self._compile(element.body, depth)
                piece.is_constant = _is_constant(element.group)
                pieces.append(piece)
            elif isinstance(element, Repetition):
                pieces.append(self._repetition(element, depth))
            else:
                pieces.append(self._computed(element))
        return pieces

    def _computed(self, written: Computed) -> _Piece:
        if not (self.unit.is_nightly or self.unit.crate.is_immutable):
            is_concat = written.name.text == "concat"
            feature = "macro_metavar_expr_concat" if is_concat else "macro_metavar_expr"
            self.gate = self.gate or Gate(feature, written.group)
        piece = _Piece(_COMPUTED, written.group, self._origin_index(written.group))
        piece.computed = written
        for argument in written.arguments:
            if isinstance(argument, Variable):
                if argument.key not in self.automaton.by_key:
                    raise Failure(INVALID, f"the matcher binds no `${argument.name.text}`", argument.dollar)
                piece.variables.append(self.automaton.by_key[argument.key])
        self.used += piece.variables
        self.computations += 1
        return piece

    def _origin_index(self, token: Token) -> int:
        if token.origin not in self.origins:
            self.origins.append(token.origin)
        return self.origins.index(token.origin)

    def _adopted(self, token: Token) -> Origin:
        """In a generated definition, a word that its caller gave takes the definition's edition."""
        origin = token.origin
        if not self.edition or origin.edition == self.edition or token.text not in LATE_KEYWORDS:
            return origin
        if origin not in self.adopted:
            twin = (
                Marked(origin.parent, origin.step) if isinstance(origin, Marked) else Origin(origin.source, 0)
            )
            twin.edition = self.edition
            self.adopted[origin] = twin
        return self.adopted[origin]

    def _add_token(self, token: Token, pieces: list[_Piece]) -> None:
        if type(token) is Token or type(token) is Decomposed:
            spacing = CAPTURED if token.spacing == CAPTURED else DETACHED
            token = Token(token.kind, token.text, token.pos, self._adopted(token), spacing)
            # A format string can capture variables, so it is a name too.
            is_variable = is_name(token) or token.text == "self"
            if is_variable or token.kind == LIFETIME or (token.kind == LITERAL and "{" in token.text):
                pieces.append(_Piece(_NAME, token, self._origin_index(token)))
                return
        if not pieces or pieces[-1].kind != _SHARED:
            pieces.append(_Piece(_SHARED, token, 0))
        pieces[-1].tokens.append(token)

    def _add_variable(self, written: Variable, depth: int, pieces: list[_Piece]) -> None:
        variable = self.automaton.by_key.get(written.key)
        if written.name.text == "crate":
            self._add_token(CrateToken(written.dollar, self.unit), pieces)
        elif variable is None:  # it may belong to a macro that this one defines
            self._add_token(written.dollar, pieces)
            self._add_token(written.name, pieces)
        else:
            self.used.append(variable)
            self.multiplies |= variable.depth < depth
            pieces.append(_Piece(_VARIABLE, written.name, variable.index))

    def _repetition(self, written: Repetition, depth: int) -> _Piece:
        piece = _Piece(_REPETITION, written.group, 0)
        turned = with_separator(written)
        piece.leads_with_separator = turned is not written
        written = turned
        count, computations = len(self.used), self.computations
        piece.body = self._compile(written.body, depth + 1)
        piece.computes = self.computations > computations
        used = self.used[count:]
        piece.variables = [variable for variable in dict.fromkeys(used) if variable.depth > depth]
        piece.operator = written.operator
        separator = written.separator
        if separator is not None:
            piece.tokens.append(
                Token(separator.kind, separator.text, separator.pos, separator.origin, DETACHED)
            )
        if piece.variables == used and all(variable.depth == depth + 1 for variable in used):
            piece.shape = shape_of(written, self.automaton.by_key)
        return piece


class _Transcription:
    """`values` holds each variable's binding for the current round of the repetitions around it."""

    __slots__ = ("budget", "marks", "rounds", "values")

    def __init__(self, marks: list[Marked], values: list[Binding], budget: Budget) -> None:
        self.marks = marks
        self.values = values
        self.budget = budget
        self.rounds: list[Round] = []

    def write(self, pieces: list[_Piece], output: list[Token]) -> bool:
        """Says whether it wrote a deferred token."""
        has_deferred = False
        for piece in pieces:
            kind = piece.kind
            token = piece.token
            if kind == _SHARED:
                output += piece.tokens
            elif kind == _NAME:
                output.append(
                    Token(token.kind, token.text, token.pos, self.marks[piece.index], token.spacing)
                )
            elif kind == _VARIABLE:
                value = self.values[piece.index]
                if not isinstance(value, Token):
                    message = f"`${token.text}` is still repeating here"
                    raise Failure(INVALID, message, token, "put it in as many `$(…)*` as the matcher does")
                output.append(value)
            elif kind == _GROUP:
                assert isinstance(token, Group)
                inner: list[Token] = []
                is_deferred = self.write(piece.body, inner)
                self.budget.tokens -= len(inner)
                group = MadeGroup(token, self.marks[piece.index], inner, is_deferred)
                group.is_constant = piece.is_constant
                output.append(group)
            elif isinstance(token, Fragment):
                held: list[Token] = []
                self.write(piece.body, held)
                output.append(Capture(token.text, flattened(held), token.shape, token))
            elif piece.computed is not None:
                values = [self.values[variable.index] for variable in piece.variables]
                output += compute(piece.computed, values, self.rounds, self.marks[piece.index])
            elif self._repeat(piece, output):
                has_deferred = True
        return has_deferred

    def _repeat(self, piece: _Piece, output: list[Token]) -> bool:
        columns: list[Repeated] = []
        for variable in piece.variables:
            value = self.values[variable.index]
            assert isinstance(value, Repeated)
            columns.append(value)
        if piece.shape == "$tt" and columns[0].tokens:
            return _write_trees(columns[0], output, self.budget)
        for index, column in enumerate(columns):
            if column.has_deferred and piece.variables[index].specifier == "tt":
                _as_run(column, self.budget)  # its pieces may stand for any number of trees
        count = _count_rounds(piece, columns)
        if count and piece.leads_with_separator:
            output += piece.tokens
        if piece.shape and count > LONG:
            self._write_cycles(piece, [_as_run(column, self.budget) for column in columns], output)
            return True
        for column in columns:
            column.flatten()
        has_deferred = False
        for round in range(count):
            for index, column in enumerate(columns):
                self.values[piece.variables[index].index] = (column.tokens or column.rounds)[round]
            if round:
                output += piece.tokens
            if piece.computes:
                self.rounds.append((round, count))
            has_deferred |= self.write(piece.body, output)
            if piece.computes:
                self.rounds.pop()
            if len(output) > LIMITS.tokens or self.budget.tokens < 0:
                raise too_large(piece.token)
        for index, column in enumerate(columns):
            self.values[piece.variables[index].index] = column
        return has_deferred

    def _write_cycles(self, piece: _Piece, columns: list[Run], output: list[Token]) -> None:
        """The last round is written out, since no separator follows it and it could run into what does."""
        later = _Transcription(self.marks, list(self.values), self.budget)

        def one_round(row: list[Token]) -> list[Token]:
            for index, variable in enumerate(piece.variables):
                later.values[variable.index] = row[index]
            tokens: list[Token] = []
            later.write(piece.body, tokens)
            return tokens + piece.tokens

        output.append(
            Cycles(piece.shape, [Run(run.store, run.start, run.stop - 1) for run in columns], one_round)
        )
        last = one_round([run.store.items[run.stop - 1] for run in columns])
        output += last[: len(last) - len(piece.tokens)]


def _is_constant(group: Group) -> bool:
    """Only asked of what may be an attribute's brackets."""
    text = group.written() if group.text == "[" and isinstance(group, WrittenGroup) else "$"
    return "$" not in text and "!" not in text


def _as_run(column: Repeated, budget: Budget) -> Run:
    """Makes all of its tokens one run, by growing the store of a run among them where possible."""
    run = extended_run(column.tokens) if column.has_deferred else None
    if run is None:
        items = flattened(column.tokens)
        budget.tokens -= len(items) // 8  # a copy is quick, but it is kept
        run = Run(Store(items, True), 0, len(items))
    column.tokens = [run]
    column.has_deferred = True
    return run


def _write_trees(trees: Repeated, output: list[Token], budget: Budget) -> bool:
    if len(trees.tokens) > LONG:
        _as_run(trees, budget)
    output += trees.tokens
    return trees.has_deferred


def _count_rounds(piece: _Piece, columns: list[Repeated]) -> int:
    if not columns:
        message = "nothing in this repetition repeats at its depth"
        raise Failure(
            INVALID, message, piece.token, "use a variable that was matched in a `$(…)`, or remove this one"
        )
    count = columns[0].length()
    for index in range(1, len(columns)):
        if columns[index].length() != count:
            first, other = piece.variables[0].name, piece.variables[index].name
            times = _times(columns[index].length())
            message = f"`${first}` repeats {_times(count)}, but `${other}` repeats {times}"
            raise Failure(INVALID, message, piece.token, "variables in one repetition advance together")
    if count == 0 and piece.operator == "+":
        raise Failure(
            INVALID, "this repetition must repeat at least once", piece.token, "use `*` in place of `+`"
        )
    return count


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
