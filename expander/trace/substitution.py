"""A step's call and result as words that know their metavariable.

The rule is filled in again here, since the same token can be both a macro's own and one that it was given.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from expander.diagnose.token_text import Word, at_most, trees, words
from expander.rules.dollar_syntax import Computed, Element, Nested, Repetition, Variable, elements
from expander.rules.macros import Rule
from expander.rules.marks import Step
from expander.rules.repetitions import Binding, Repeated, TokenSlice, pieces_of
from grammar.tokens import CLOSERS, Fragment, Token, made

TREES_PER_ROUND = 3  # a round that is one token tree counts for this much less


def rounds_of(binding: Repeated, count: int) -> list[Binding]:
    return list(binding.rounds[:count] or islice(trees(binding.tokens), count))


def last_round(binding: Repeated) -> Binding:
    if binding.rounds:
        return binding.rounds[-1]
    last = binding.tokens[-1]
    if isinstance(last, TokenSlice):
        return last.buffer.items[last.stop - 1]
    return list(trees([last]))[-1]


class Substitution:
    """One rule. A repetition shows at most `most_rounds` rounds, and a whole text `most_words` words."""

    def __init__(self, rule: Rule, most_words: int, most_rounds: int) -> None:
        self.rule = rule
        self.most_words = most_words
        self.most_rounds = most_rounds
        self.by_key = rule.automaton().by_key
        self.matcher = elements(rule.matcher.tokens, True)
        self.body = elements(rule.body.tokens, False)
        self.repeating: dict[Repetition, list[int]] = {}
        self.is_folded = False

    def result(self, step: Step) -> list[Word]:
        return at_most(self.most_words, self.fill(self.body, list(step.bindings), False))

    def arguments(self, step: Step) -> list[Word]:
        """The tokens of the call if they fit, and otherwise the matcher with its long repetitions folded."""
        self.is_folded = False
        filled = at_most(self.most_words, self.fill(self.matcher, list(step.bindings), True))
        if self.is_folded:
            return filled
        actual = at_most(self.most_words, words(pieces_of(step.arguments)))
        index = 0
        for word in actual:  # it also has what repetitions without a variable took
            if index < len(filled) and word.text == filled[index].text:
                word.variable = filled[index].variable
                index += 1
            elif word.text in "«»":
                word.variable = filled[min(index - (word.text == "»"), len(filled) - 1)].variable
        return actual

    def fill(self, body: list[Element], values: list[Binding], is_matcher: bool) -> Iterator[Word]:
        for element in body:
            if isinstance(element, Token):
                yield from words([element])
            elif isinstance(element, Variable):
                yield from self.variable(element, values, is_matcher)
            elif isinstance(element, Nested):
                group = element.group
                yield Word(group.text, group, group.pos)
                yield from self.fill(element.body, values, is_matcher)
                yield Word(CLOSERS[group.text], group, group.close)
            elif isinstance(element, Computed):
                yield from words([made("$"), element.group])
            else:
                yield from self.repetition(element, values, is_matcher)

    def variable(self, written: Variable, values: list[Binding], is_matcher: bool) -> list[Word]:
        dollar, variable = written.dollar, self.by_key.get(written.key)
        value = values[variable.index] if variable is not None else None
        if variable is None or not isinstance(value, Token):
            return [Word("$" + written.name.text, dollar, dollar.pos)]
        tokens = value.tokens if is_matcher and isinstance(value, Fragment) else [value]
        found = list(islice(words(tokens, variable.index), self.most_words + 1))
        if found and not (variable.depth and variable.specifier == "tt"):  # a run of trees keeps its spacing
            found[0].before, found[0].start = dollar.origin.source.text, dollar.pos
            found[-1].after, found[-1].end = written.name.origin.source.text, written.name.end
        return found

    def repetition(self, written: Repetition, values: list[Binding], is_matcher: bool) -> Iterator[Word]:
        if written not in self.repeating:
            self.repeating[written] = list(dict.fromkeys(self.variables_in(written.body)))
        columns = [
            (index, value)
            for index in self.repeating[written]
            if isinstance(value := values[index], Repeated)
        ]
        count = min([column.length() for _, column in columns], default=0)
        is_trees = len(written.body) == 1 and written.separator is None
        most = self.most_rounds * (TREES_PER_ROUND if is_trees else 1)
        shown = count if count <= most else most - 2
        rounds = [rounds_of(column, shown) for _, column in columns]
        inner = list(values)
        for number in range(shown + (shown < count)):
            if number and written.separator is not None:
                yield from words([written.separator])
            if number == shown:
                self.is_folded = True
                yield Word(f"…{count - shown - 1:,} more…")
                yield from words([written.separator] if written.separator is not None else [])
            for position, (index, column) in enumerate(columns):
                inner[index] = rounds[position][number] if number < shown else last_round(column)
            round = self.fill(written.body, inner, is_matcher)
            first = next(round, None)
            if first is not None:
                group = written.group
                if not number and group.origin.source.text[group.pos + 1] not in "\r\n":
                    first.before, first.start = group.origin.source.text, group.pos - 1
                yield first
                yield from round

    def variables_in(self, body: list[Element]) -> Iterator[int]:
        for element in body:
            if isinstance(element, Variable) and element.key in self.by_key:
                yield self.by_key[element.key].index
            elif isinstance(element, (Nested, Repetition)):
                yield from self.variables_in(element.body)
            elif isinstance(element, Computed):
                yield from self.variables_in(list(element.arguments))
