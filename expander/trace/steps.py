"""The tree of an expansion's steps, and each step as plain data."""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.diagnose.excerpts import matcher_text
from expander.diagnose.places import Places
from expander.diagnose.rule_attempts import attempts, bindings_of
from expander.diagnose.runaway import cycle_of
from expander.diagnose.token_text import Word, at_most, one_line, spell, words
from expander.expand.journal import Journal, Record, Remark
from expander.failures import Failure, Level, Status
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import is_written
from expander.nameres.eager import place_of
from expander.rules.macros import Macro, Rule, macro_of, matched_rule
from expander.rules.marks import Step
from expander.rules.repetitions import Binding, Repeated
from expander.trace.substitution import TREES_PER_ROUND, Substitution, last_round, rounds_of
from grammar.tokens import Fragment

_OF_A_RUNAWAY: Final = 300  # the steps that are kept as data, besides those that lead to the failure


class Branch:
    """A call that a rule was tried on, or that failed. `children` are the calls in its result."""

    __slots__ = ("children", "errors", "failure", "has_failure", "number", "parent", "record", "size", "step")

    def __init__(self, number: int, record: Record, parent: Branch | None) -> None:
        self.number = number  # from 1, in the order of expansion
        self.record = record
        self.parent = parent
        self.step = record.outcome.step if record.outcome is not None else None
        self.children: list[Branch] = []
        self.failure: Failure | None = None  # of this very step
        self.errors: list[Remark] = []  # in its result, such as a `compile_error!`
        self.has_failure = False  # here or below
        self.size = 1

    def rule(self) -> Rule | None:
        return matched_rule(self.step) if self.step is not None and self.step.rule >= 0 else None

    def rule_count(self) -> int:
        """Zero if there is no macro, or its definition cannot be read."""
        macro = self.step.macro if self.step is not None else None
        try:
            return len(macro.rules()) if isinstance(macro, Macro) else 0
        except Failure:
            return 0

    def matched(self) -> Step | None:
        """The step, unless its rule failed before it had bound everything."""
        step, rule = self.step, self.rule()
        if step is None or rule is None or len(step.bindings) != len(rule.automaton().variables):
            return None
        return step if self.failure is None or bindings_of(rule, step.arguments) is not None else None

    def has_failed(self) -> bool:
        return self.failure is not None or bool(self.errors)

    def has_output(self) -> bool:
        """Whether its macro wrote a result, though that may not parse."""
        step, failure = self.step, self.failure
        if step is None or not isinstance(step.macro, Macro):
            return step is not None and (bool(step.output) or failure is None)
        is_stopped = failure is not None and failure.step is step and not step.output
        return self.matched() is not None and not is_stopped

    def name(self) -> str:
        return self.record.call.name().text

    def title(self) -> str:
        """What stands before its arguments."""
        call = self.record.call
        return call.title() + " " if isinstance(call, AttributeCall) else self.name() + "!"


def branches_of(journal: Journal, roots: set[Record] | None) -> list[Branch]:
    """Parents come before their children. With `roots`, only the steps of those calls."""
    branches: list[Branch] = []
    above: dict[Record | None, Branch | None] = {None: None} if roots is None else {}
    last: dict[int, Branch] = {}
    failed: list[tuple[Branch, Failure]] = []
    for record in journal.records:
        outcome = record.outcome
        if (record.parent not in above and record not in (roots or ())) or record.status == Status.SKIPPED:
            continue
        parent = above[record] = above.get(record.parent)
        if record.failure is None and (outcome is None or (outcome.step is None and outcome.failure is None)):
            continue
        branch = above[record] = Branch(len(branches) + 1, record, parent)
        branches.append(branch)
        if parent is not None:
            parent.children.append(branch)
        last[id(branch.step)] = branch
        if outcome is not None and outcome.failure is not None:
            branch.failure = outcome.failure
        if record.failure is not None:
            failed.append((branch, record.failure))
    raised = {id(branch.failure) for branch in branches}
    for branch, failure in failed:
        if id(failure) not in raised:
            last.get(id(failure.step), branch).failure = failure
    for remark in journal.remarks:
        if remark.level == Level.ERROR and (holder := above.get(remark.within)) is not None:
            holder.errors.append(remark)
    for branch in reversed(branches):
        branch.has_failure |= branch.has_failed()
        if branch.parent is not None:
            branch.parent.size += branch.size
            branch.parent.has_failure |= branch.has_failure
    return branches


def with_runaways_cut(branches: list[Branch]) -> list[Branch]:
    """Of a call that ran past a limit, only the first steps and those that lead to the failure."""
    kept: list[Branch] = []
    cut = range(0)
    for branch in branches:
        failure = branch.record.failure
        if branch.number not in cut or branch.has_failure:
            kept.append(branch)
        if failure is not None and failure.status == Status.LIMIT and branch.number >= cut.stop:
            cut = range(branch.number + _OF_A_RUNAWAY, branch.number + branch.size)
    return kept


class Bound(NamedTuple):
    name: str
    specifier: str
    value: object  # text, in one list for each repetition around the variable

    def text(self) -> str:
        """Token trees are set off by spaces, since commas are often among them."""
        if not isinstance(self.value, list):
            return str(self.value) or "(nothing)"
        is_flat = self.specifier == "tt" and not any(isinstance(each, list) for each in self.value)
        return (
            "["
            + (" " if is_flat else ", ").join([self._replace(value=each).text() for each in self.value])
            + "]"
        )


class TraceStep(NamedTuple):
    number: int
    parent: int | None
    macro: str
    called_at: str | None  # for a call that a person wrote
    crate: str | None
    version: str | None
    file: str | None  # of the rule, or of the macro if none matched
    line: int | None
    rule: int | None  # from 1
    rules: int
    matcher: str | None
    call: str
    bindings: tuple[Bound, ...]
    result: str | None
    error: str | None


class Describer:
    """Spells steps, within limits for each text and each repetition."""

    def __init__(self, places: Places, most_words: int, most_rounds: int) -> None:
        self.places = places
        self.most_words = most_words
        self.most_rounds = most_rounds
        self.substitutions: dict[Rule, Substitution] = {}

    @classmethod
    def for_all(cls, branches: list[Branch], places: Places) -> Describer:
        """The more steps there are, the less is shown of each."""
        most_words = min(3000, max(80, 400_000 // (len(branches) + 1)))
        return cls(places, most_words, max(5, most_words // 16))

    def substitution(self, rule: Rule) -> Substitution:
        if rule not in self.substitutions:
            self.substitutions[rule] = Substitution(rule, self.most_words, self.most_rounds)
        return self.substitutions[rule]

    def call(self, branch: Branch) -> list[Word]:
        step, rule = branch.matched(), branch.rule()
        group = branch.record.call.arguments
        if step is None or rule is None:
            is_item = isinstance(branch.record.call, AttributeCall)
            return at_most(self.most_words, words(group.tokens if is_item else [group]))
        opener, closer = words([group.holding([])])
        return [opener, *self.substitution(rule).arguments(step), closer]

    def result(self, branch: Branch) -> list[Word] | None:
        step, rule = branch.step, branch.rule()
        if step is None or not branch.has_output():
            return None
        return self.substitution(rule).result(step) if rule else at_most(self.most_words, words(step.output))

    def bindings(self, branch: Branch) -> tuple[Bound, ...]:
        step, rule = branch.matched(), branch.rule()
        if step is None or rule is None:
            return ()
        return tuple(
            Bound(
                variable.name,
                str(variable).partition(":")[2],
                self.value(step.bindings[variable.index], variable.specifier == "tt"),
            )
            for variable in rule.automaton().variables
        )

    def value(self, binding: Binding, is_trees: bool) -> object:
        if not isinstance(binding, Repeated):
            return spell(binding.tokens if isinstance(binding, Fragment) else [binding], self.most_words // 2)
        count = binding.length()
        most = self.most_rounds * (TREES_PER_ROUND if is_trees and not binding.rounds else 1)
        if count <= most:
            return [self.value(each, is_trees) for each in rounds_of(binding, count)]
        first = [self.value(each, is_trees) for each in rounds_of(binding, most - 2)]
        return [*first, f"…{count - len(first) - 1:,} more…", self.value(last_round(binding), is_trees)]

    def error(self, branch: Branch) -> str | None:
        failure = branch.failure
        if failure is None:
            return "; ".join([remark.message for remark in branch.errors]) or None
        if failure.status == Status.NO_MATCH and branch.step is not None:
            for closest in attempts(macro_of(branch.step), branch.step.arguments)[:1]:
                return f"{failure.message}; the closest, rule {closest.rule.number + 1}, {closest.summary()}"
        cycle = cycle_of(failure) if failure.status == Status.LIMIT else None
        return failure.message + (f"; the cycle: {cycle.text()}" if cycle is not None else "")

    def called_at(self, branch: Branch) -> str | None:
        call = branch.record.call
        return self.places.of(place_of(call)) if is_written(call) or branch.parent is None else None

    def data(self, branch: Branch) -> TraceStep:
        rule, result = branch.rule(), self.result(branch)
        macro = branch.step.macro if branch.step is not None else None
        place = (rule.matcher if rule is not None else macro.token).place() if macro is not None else None
        return TraceStep(
            branch.number,
            branch.parent.number if branch.parent is not None else None,
            macro.name if macro is not None else branch.name(),
            self.called_at(branch),
            macro.unit.crate.package if macro is not None else None,
            macro.unit.crate.version if macro is not None else None,
            self.places.file(place.file) if place is not None else None,
            place.line if place is not None else None,
            rule.number + 1 if rule is not None else None,
            branch.rule_count(),
            matcher_text(rule, 200) if rule is not None else None,
            f"{branch.title()}{one_line(self.call(branch))}",
            self.bindings(branch),
            one_line(result) if result is not None else None,
            self.error(branch),
        )
