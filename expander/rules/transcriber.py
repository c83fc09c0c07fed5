"""Fills a rule's body in with what its matcher bound."""

from __future__ import annotations

from enum import Enum, auto
from typing import Final

from expander.failures import Failure, Status
from expander.rules.automaton import TOKEN_TREES, Automaton, Metavariable, shape_of, with_separator
from expander.rules.budget import Budget, too_large
from expander.rules.definition import HomeCrate
from expander.rules.dollar_syntax import (
    Computed,
    Element,
    KleeneOperator,
    Nested,
    Repetition,
    Variable,
    elements,
)
from expander.rules.marks import CrateToken, Marked, Step
from expander.rules.metavar_expressions import Round, compute
from expander.rules.repetitions import (
    LONG,
    Binding,
    Capture,
    DeferredRounds,
    MadeGroup,
    Repeated,
    TokenBuffer,
    TokenSlice,
    extended_slice,
    flattened,
    total_size,
)
from grammar.keywords import LATE_KEYWORDS, is_name
from grammar.lexer import WrittenGroup
from grammar.limits import LIMITS
from grammar.parser.cursor import Gate
from grammar.source import Origin
from grammar.tokens import CAPTURED, DETACHED, LIFETIME, LITERAL, Decomposed, Fragment, Group, Token


class _OpKind(Enum):
    SHARED = auto()  # tokens that no hygiene applies to, so every expansion uses the same ones
    NAME = auto()
    VARIABLE = auto()
    GROUP = auto()
    REPETITION = auto()
    COMPUTED = auto()
    FRAGMENT = auto()  # one that an outer macro put into this body


# Looking a member up in its enum is slow, and these are on the hottest path.
_SHARED: Final = _OpKind.SHARED
_NAME: Final = _OpKind.NAME
_VARIABLE: Final = _OpKind.VARIABLE
_GROUP: Final = _OpKind.GROUP


class _Op:
    """One instruction of a template.

    For a variable, `index` is its place among the bindings. For a name or a group, it is the place of the
    token's origin in `Template.origins`.
    """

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

    def __init__(self, kind: _OpKind, token: Token, index: int) -> None:
        self.kind = kind
        self.token = token
        self.index = index
        self.tokens: list[Token] = []
        self.body: list[_Op] = []
        self.variables: list[Metavariable] = []
        self.computed: Computed | None = None
        self.computes = False  # a repetition with a `${…}` somewhere in it
        self.is_constant = False
        self.operator: KleeneOperator | None = None
        self.shape = ""
        self.leads_with_separator = False


class Template:
    """A rule's body, compiled once into instructions."""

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
        self.ops = self._compile(elements(body.tokens, False), 0)
        self.multiplies |= len(set(self.used)) < len(self.used)

    def transcribe(self, bindings: list[Binding], step: Step, budget: Budget) -> list[Token]:
        transcription = _Transcription(
            [Marked(origin, step) for origin in self.origins], list(bindings), budget
        )
        output: list[Token] = []
        has_deferred = transcription.write(self.ops, output)
        if self.multiplies and total_size(output) > LIMITS.tokens:
            raise too_large(step.path[-1])
        budget.tokens -= len(output)
        return flattened(output) if has_deferred else output

    def _compile(self, body: list[Element], depth: int) -> list[_Op]:
        ops: list[_Op] = []
        for element in body:
            if isinstance(element, Fragment):
                op = _Op(_OpKind.FRAGMENT, element, 0)
                op.body = self._compile(elements(element.tokens, False), depth)
                ops.append(op)
            elif isinstance(element, Token):
                self._add_token(element, ops)
            elif isinstance(element, Variable):
                self._add_variable(element, depth, ops)
            elif isinstance(element, Nested):
                op = _Op(_GROUP, element.group, self._origin_index(element.group))
                op.body = self._compile(element.body, depth)
                op.is_constant = _is_constant(element.group)
                ops.append(op)
            elif isinstance(element, Repetition):
                ops.append(self._repetition(element, depth))
            else:
                ops.append(self._computed(element))
        return ops

    def _computed(self, written: Computed) -> _Op:
        if not (self.unit.is_nightly or self.unit.crate.is_immutable):
            is_concat = written.name.text == "concat"
            feature = "macro_metavar_expr_concat" if is_concat else "macro_metavar_expr"
            self.gate = self.gate or Gate(feature, written.group)
        op = _Op(_OpKind.COMPUTED, written.group, self._origin_index(written.group))
        op.computed = written
        for argument in written.arguments:
            if isinstance(argument, Variable):
                if argument.key not in self.automaton.by_key:
                    raise Failure(
                        Status.INVALID, f"the matcher binds no `${argument.name.text}`", argument.dollar
                    )
                op.variables.append(self.automaton.by_key[argument.key])
        self.used += op.variables
        self.computations += 1
        return op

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

    def _add_token(self, token: Token, ops: list[_Op]) -> None:
        if type(token) is Token or type(token) is Decomposed:
            spacing = CAPTURED if token.spacing == CAPTURED else DETACHED
            token = Token(token.kind, token.text, token.pos, self._adopted(token), spacing)
            # A format string can capture variables, so it is marked like a name.
            is_variable = is_name(token) or token.text == "self"
            if is_variable or token.kind == LIFETIME or (token.kind == LITERAL and "{" in token.text):
                ops.append(_Op(_NAME, token, self._origin_index(token)))
                return
        if not ops or ops[-1].kind is not _SHARED:
            ops.append(_Op(_SHARED, token, 0))
        ops[-1].tokens.append(token)

    def _add_variable(self, written: Variable, depth: int, ops: list[_Op]) -> None:
        variable = self.automaton.by_key.get(written.key)
        if written.name.text == "crate":
            self._add_token(CrateToken(written.dollar, self.unit), ops)
        elif variable is None:  # it may belong to a macro that this one defines
            self._add_token(written.dollar, ops)
            self._add_token(written.name, ops)
        else:
            self.used.append(variable)
            self.multiplies |= variable.depth < depth
            ops.append(_Op(_VARIABLE, written.name, variable.index))

    def _repetition(self, written: Repetition, depth: int) -> _Op:
        op = _Op(_OpKind.REPETITION, written.group, 0)
        rotated = with_separator(written)
        op.leads_with_separator = rotated is not written
        written = rotated
        count, computations = len(self.used), self.computations
        op.body = self._compile(written.body, depth + 1)
        op.computes = self.computations > computations
        used = self.used[count:]
        op.variables = [variable for variable in dict.fromkeys(used) if variable.depth > depth]
        op.operator = written.operator
        separator = written.separator
        if separator is not None:
            op.tokens.append(Token(separator.kind, separator.text, separator.pos, separator.origin, DETACHED))
        if op.variables == used and all(variable.depth == depth + 1 for variable in used):
            op.shape = shape_of(written, self.automaton.by_key)
        return op


class _Transcription:
    """`values` holds each variable's binding for the current round of the repetitions around it."""

    __slots__ = ("budget", "marks", "rounds", "values")

    def __init__(self, marks: list[Marked], values: list[Binding], budget: Budget) -> None:
        self.marks = marks
        self.values = values
        self.budget = budget
        self.rounds: list[Round] = []

    def write(self, ops: list[_Op], output: list[Token]) -> bool:
        """Says whether it wrote a deferred token."""
        has_deferred = False
        for op in ops:
            kind = op.kind
            token = op.token
            if kind is _SHARED:
                output += op.tokens
            elif kind is _NAME:
                output.append(Token(token.kind, token.text, token.pos, self.marks[op.index], token.spacing))
            elif kind is _VARIABLE:
                value = self.values[op.index]
                if not isinstance(value, Token):
                    message = f"`${token.text}` is still repeating here"
                    raise Failure(
                        Status.INVALID, message, token, "put it in as many `$(…)*` as the matcher does"
                    )
                output.append(value)
            elif kind is _GROUP:
                assert isinstance(token, Group)
                inner: list[Token] = []
                is_deferred = self.write(op.body, inner)
                self.budget.tokens -= len(inner)
                group = MadeGroup(token, self.marks[op.index], inner, is_deferred)
                group.is_constant = op.is_constant
                output.append(group)
            elif isinstance(token, Fragment):
                held: list[Token] = []
                self.write(op.body, held)
                output.append(Capture(token.text, flattened(held), token.shape, token))
            elif op.computed is not None:
                values = [self.values[variable.index] for variable in op.variables]
                output += compute(op.computed, values, self.rounds, self.marks[op.index])
            elif self._repeat(op, output):
                has_deferred = True
        return has_deferred

    def _repeat(self, op: _Op, output: list[Token]) -> bool:
        columns: list[Repeated] = []
        for variable in op.variables:
            value = self.values[variable.index]
            assert isinstance(value, Repeated)
            columns.append(value)
        if op.shape == TOKEN_TREES and columns[0].tokens:
            return _write_trees(columns[0], output, self.budget)
        for index, column in enumerate(columns):
            if column.has_deferred and op.variables[index].specifier == "tt":
                _as_slice(column, self.budget)  # its deferred tokens may stand for any number of trees
        count = _count_rounds(op, columns)
        if count and op.leads_with_separator:
            output += op.tokens
        if op.shape and count > LONG:
            self._defer_rounds(op, [_as_slice(column, self.budget) for column in columns], output)
            return True
        for column in columns:
            column.flatten()
        has_deferred = False
        for round in range(count):
            for index, column in enumerate(columns):
                self.values[op.variables[index].index] = (column.tokens or column.rounds)[round]
            if round:
                output += op.tokens
            if op.computes:
                self.rounds.append(Round(round, count))
            has_deferred |= self.write(op.body, output)
            if op.computes:
                self.rounds.pop()
            if len(output) > LIMITS.tokens or self.budget.tokens < 0:
                raise too_large(op.token)
        for index, column in enumerate(columns):
            self.values[op.variables[index].index] = column
        return has_deferred

    def _defer_rounds(self, op: _Op, columns: list[TokenSlice], output: list[Token]) -> None:
        """The last round is written out, since no separator follows it and it could run into what does."""
        later = _Transcription(self.marks, list(self.values), self.budget)

        def one_round(row: list[Token]) -> list[Token]:
            for index, variable in enumerate(op.variables):
                later.values[variable.index] = row[index]
            tokens: list[Token] = []
            later.write(op.body, tokens)
            return tokens + op.tokens

        output.append(
            DeferredRounds(
                op.shape, [TokenSlice(part.buffer, part.start, part.stop - 1) for part in columns], one_round
            )
        )
        last = one_round([part.buffer.items[part.stop - 1] for part in columns])
        output += last[: len(last) - len(op.tokens)]


def _is_constant(group: Group) -> bool:
    """Whether these are square brackets, as of an attribute, with no variable and no call inside."""
    text = group.written() if group.text == "[" and isinstance(group, WrittenGroup) else "$"
    return "$" not in text and "!" not in text


def _as_slice(column: Repeated, budget: Budget) -> TokenSlice:
    """Makes all of its tokens one slice, by growing the buffer of a slice among them where possible."""
    part = extended_slice(column.tokens) if column.has_deferred else None
    if part is None:
        items = flattened(column.tokens)
        budget.tokens -= len(items) // 8  # a copy is quick, but it is kept
        part = TokenSlice(TokenBuffer(items, True), 0, len(items))
    column.tokens = [part]
    column.has_deferred = True
    return part


def _write_trees(trees: Repeated, output: list[Token], budget: Budget) -> bool:
    if len(trees.tokens) > LONG:
        _as_slice(trees, budget)
    output += trees.tokens
    return trees.has_deferred


def _count_rounds(op: _Op, columns: list[Repeated]) -> int:
    if not columns:
        message = "nothing in this repetition repeats at its depth"
        raise Failure(
            Status.INVALID,
            message,
            op.token,
            "use a variable that was matched in a `$(…)`, or remove this one",
        )
    count = columns[0].length()
    for index in range(1, len(columns)):
        if columns[index].length() != count:
            first, other = op.variables[0].name, op.variables[index].name
            times = _times(columns[index].length())
            message = f"`${first}` repeats {_times(count)}, but `${other}` repeats {times}"
            raise Failure(Status.INVALID, message, op.token, "variables in one repetition advance together")
    if count == 0 and op.operator == "+":
        raise Failure(
            Status.INVALID, "this repetition must repeat at least once", op.token, "use `*` in place of `+`"
        )
    return count


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
