"""One rule's body as text, with the text of arguments that have variables and repetitions of their own.

    the rule         ($($name:ident = $n:expr),*) => { $( const $name: u8 = $n * 2; )* }
    the arguments    A = 1 + 1, $($k = $v),*
    the text         const A: u8 = (1 + 1) * 2; $( const $k: u8 = $v * 2; )*

The arguments are matched with one round of each of their repetitions. A round of the body whose values come
from inside such a repetition becomes a repetition again.
"""

from __future__ import annotations

import re
from typing import Final

from expander.inline.stand_ins import StandIns
from expander.rules.dollar_syntax import Element, Nested, Repetition, Variable, elements
from expander.rules.macros import Rule
from expander.rules.repetitions import Binding, Repeated
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.printer.copying import Copying
from grammar.printer.layout import indented
from grammar.tokens import DocComment, DocText, Fragment, Token, leaves
from grammar.tree import Node

_LOOSE: Final = frozenset({Kind.BINARY, Kind.RANGE, Kind.CAST, Kind.CLOSURE, Kind.JUMP, Kind.BOUNDS_TYPE})
_PREFIXED: Final = frozenset({Kind.UNARY, Kind.NEGATIVE})
_OPENS: Final = frozenset({"", ",", ";", "=>", "=", ":", "return", "if", "while", "match", "in", "+=", "-="})
_CLOSES: Final = frozenset({"", ",", ";", "=>", "{"})


def needs_parentheses(text: str, shape: Kind, before: str, after: str) -> bool:
    """For a piece of syntax between these tokens. It errs towards yes."""
    if re.fullmatch(r"\$\w+", text):
        return False
    if shape in _PREFIXED:
        return after in (".", "?", "(", "[")
    is_loose = shape in _LOOSE or (shape is Kind.PATH and text.startswith("$("))
    return is_loose and not (before in _OPENS and after in _CLOSES)


def end_of(repetition: Repetition) -> int:
    text = repetition.group.origin.source.text
    return text.index(repetition.operator, (repetition.separator or repetition.group).end) + 1


def _start_of(element: Element) -> int:
    if isinstance(element, Token):
        return element.pos
    if isinstance(element, Variable):
        return element.dollar.pos
    text = element.group.origin.source.text
    return element.group.pos if isinstance(element, Nested) else text.rindex("$", 0, element.group.pos)


def _spelling(body: list[Element], index: int) -> str:
    element = body[index] if 0 <= index < len(body) else None
    if isinstance(element, Nested):
        return element.group.text
    return element.text if isinstance(element, Token) else "" if element is None else "$"


def _copy(at: Token, start: int, stop: int) -> str:
    return Copying(Edits()).copy(Node(Kind.WORD, [at]), start, stop, "")


def _reindented(text: str, old: str, new: str) -> str:
    return indented(text.replace("\n" + old, "\n"), new)


class BodyText:
    def __init__(
        self, rule: Rule, bindings: list[Binding], given: StandIns, new_names: dict[str, str]
    ) -> None:
        self.new_names = new_names  # for variables of the body
        self.rule = rule
        self.source = rule.body.origin.source
        self.values = list(bindings)  # for the current round
        self.given = given
        self.open: list[Repetition] = []  # those of the arguments that the text is inside

    def text(self, indent: str) -> str:
        """The body with the arguments filled in, without the comments at its edges."""
        tokens = self.rule.body.tokens
        if not tokens:
            return ""
        text = self._span(elements(tokens, False), tokens[0].pos, tokens[-1].end)
        text = re.sub(r"\n[ \t]+(?=\n)", "", text).strip()  # what had no rounds leaves no line
        return _reindented(text, self.source.indent_at(tokens[0].pos), indent)

    def _span(self, body: list[Element], start: int, stop: int) -> str:
        pieces: list[str] = []
        for index, element in enumerate(body):
            if isinstance(element, Nested):
                end = element.group.end
                text = self._span(element.body, element.group.pos, end)
            elif isinstance(element, Repetition):
                end, text = end_of(element), self._repetition(element)
            elif isinstance(element, Variable) and isinstance(value := self._value(element), Token):
                end, text = element.name.end, self._argument([value], element.dollar.pos)
                before, after = _spelling(body, index - 1), _spelling(body, index + 1)
                if isinstance(value, Fragment) and needs_parentheses(text, value.shape, before, after):
                    text = f"({text})"
            elif isinstance(element, Token) and element.text in self.new_names:
                before, after = _spelling(body, index - 1), _spelling(body, index + 1)
                is_member = before in (".", "::") or after in ("!", "::")
                end, text = element.end, element.text if is_member else self.new_names[element.text]
            else:
                continue
            pieces += [_copy(self.rule.body, start, _start_of(element)), text]
            start = end
        return "".join(pieces) + _copy(self.rule.body, start, stop)

    def _value(self, written: Variable) -> Binding | None:
        variable = self.rule.automaton().by_key.get(written.key)
        return None if variable is None else self.values[variable.index]

    def _argument(self, tokens: list[Token], place: int) -> str:
        """As the caller wrote it, with the whole of any repetition that it begins or ends in."""
        first, last = tokens[0], tokens[-1]
        while isinstance(last, Fragment) and last.tokens and not self._is_stand_in(last):
            last = last.tokens[-1]
        if isinstance(first, Fragment) and not first.tokens:
            return ""
        if isinstance(last, DocText):
            return " ".join([token.text for token in leaves(tokens)])
        start, stop = first.pos, self.given.ends.get(last.pos, last.end)
        if (around := self._repetition_around(first)) is not None:
            start = _start_of(around)
        if (around := self._repetition_around(last)) is not None:
            stop = end_of(around)
        at = self.given.rule.body
        text = _copy(at, start, stop) + ("\n" if isinstance(last, DocComment) else "")
        return _reindented(text, at.origin.source.indent_at(start), self.source.indent_at(place))

    def _is_stand_in(self, fragment: Fragment) -> bool:
        return fragment.tokens[0].origin.source is not self.given.rule.body.origin.source

    def _repetition_around(self, token: Token) -> Repetition | None:
        for each in self.given.repetitions:
            if each.group.pos < token.pos < each.group.close and each not in self.open:
                return each
        return None

    def _repetition(self, written: Repetition) -> str:
        columns: dict[int, Repeated] = {}
        self._add_columns(written.body, columns)
        group, separator = written.group, written.separator.text if written.separator is not None else ""
        only = written.body[0] if len(written.body) == 1 and not separator else None
        variable = self.rule.automaton().by_key.get(only.key) if isinstance(only, Variable) else None
        if variable is not None and variable.specifier == "tt" and variable.index in columns:
            trees = columns[variable.index].tokens
            return self._argument(trees, group.pos) if trees else ""
        rounds: list[tuple[str, Repetition | None]] = []
        for number in range(min([column.length() for column in columns.values()], default=0)):
            for index, column in columns.items():
                self.values[index] = (column.tokens or column.rounds)[number]
            firsts = [token for index in columns for token in _first_token(self.values[index])]
            around = self._repetition_around(firsts[0]) if firsts else None
            self.open += [] if around is None else [around]
            rounds.append((self._span(written.body, group.pos + 1, group.close), around))
            self.open = self.open if around is None else self.open[:-1]
        for index, column in columns.items():
            self.values[index] = column
        return self._joined(rounds, written, separator)

    def _joined(
        self, rounds: list[tuple[str, Repetition | None]], written: Repetition, separator: str
    ) -> str:
        """A separator goes inside a repetition that has neighbours, since it may have no rounds."""
        indent = self.source.indent_at(written.group.pos)
        inner = self.source.indent_at(written.group.tokens[0].pos) if written.group.tokens else indent
        pieces: list[str] = []
        has_fixed = False
        for number, (text, around) in enumerate(rounds):
            gap = "\n" + indent if "\n" in text else " "
            if around is None:
                line_end = gap if "//" in text.rstrip().rpartition("\n")[2] else ""
                pieces += [
                    separator * has_fixed,
                    gap * bool(number),
                    _reindented(text.strip(), inner, indent),
                    line_end,
                ]
                has_fixed = True
            elif len(rounds) == 1:
                pieces.append(f"$({text}){separator * (around.operator != '?')}{around.operator}")
            else:
                text = f"{separator} {text}" if has_fixed and separator else text + separator
                pieces.append(f"{gap * bool(number)}$({text}){around.operator}")
        return "".join(pieces)

    def _add_columns(self, body: list[Element], columns: dict[int, Repeated]) -> None:
        for element in body:
            if isinstance(element, (Nested, Repetition)):
                self._add_columns(element.body, columns)
            elif isinstance(element, Variable) and isinstance(value := self._value(element), Repeated):
                value.flatten()
                columns[self.rule.automaton().by_key[element.key].index] = value


def _first_token(value: Binding) -> list[Token]:
    if isinstance(value, Token):
        return [value]
    value.flatten()
    return value.tokens[:1] or [token for each in value.rounds for token in _first_token(each)][:1]
