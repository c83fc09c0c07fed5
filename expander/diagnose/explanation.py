"""Why one call failed: excerpts of the source, each rule's complaint, the chain of calls, and the cause."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from expander.diagnose import no_match, runaway
from expander.diagnose.excerpts import Label, excerpt, matcher_text, rule_name
from expander.diagnose.hidden_names import explain_namesakes
from expander.diagnose.invalid_output import dead_end, misplaced_call, mistake_in
from expander.diagnose.no_match import Cause, UnmatchedCall
from expander.diagnose.places import Places
from expander.diagnose.rule_attempts import Attempt, attempts
from expander.diagnose.runaway import call_text, chain_of
from expander.diagnose.token_text import either
from expander.diagnose.unresolved import BuildSystem, why_missing
from expander.emit.hygiene import Entanglement
from expander.expand.journal import Journal, Record, Remark
from expander.failures import Failure, Level, RecursionLimit, Status, Unbuilt, Unresolved
from expander.nameres.calls import call_path
from expander.nameres.eager import place_of
from expander.rules.macros import macro_of, matched_rule
from expander.rules.marks import Marked, Step
from grammar.tokens import Token
from grammar.wording import counted

_MOST_RULES: Final = 8
_MOST_SEARCHES: Final = 100  # each missing name is looked for in the whole crate
_SMALLER: Final = "if it does end, raise the limit or split the call"


class RuleMiss(NamedTuple):
    rule: int  # from 1
    matcher: str
    defined_at: str
    stopped_at: str
    expected: tuple[str, ...]
    found: str


class Explanation(NamedTuple):
    lines: list[str]
    cause: Cause | None
    rules: tuple[RuleMiss, ...]
    chain: tuple[str, ...]


class Explainer:
    def __init__(self, journal: Journal, places: Places, packages: BuildSystem) -> None:
        self.edits = journal.edits
        self.places = places
        self.packages = packages
        self.searches: dict[object, Cause | None] = {}
        self.raisers = {
            id(record.outcome.failure): record
            for record in journal.records
            if record.outcome is not None and record.outcome.failure is not None
        }

    def explain(self, record: Record, failure: Failure) -> Explanation:
        raiser = self.raisers.get(id(failure), record)
        step, written = failure.step, place_of(record.call)
        chain = chain_of(step)[record.site.step.depth if record.site.step is not None else 0 :]
        labels = [Label(failure.at, "")]
        tried: list[Attempt] = []
        lines: list[str] = []
        cause: Cause | None = None
        if isinstance(failure, Entanglement):
            labels, cause = explain_namesakes(failure, self.places)
        elif failure.status == Status.NO_MATCH and step is not None:
            tried = attempts(macro_of(step), step.arguments)
            if tried:
                tied = [
                    each
                    for attempt in tried
                    if attempt.progress == tried[0].progress
                    for each in attempt.expected
                ]
                expected = list(dict.fromkeys(tied))
                expected[5:] = [f"{len(expected) - 5} others"] if len(expected) > 6 else expected[5:]
                labels = [Label(tried[0].at, tried[0]._replace(expected=expected).summary())]
                cause = no_match.cause_of(UnmatchedCall(step, tried[0], raiser.site, self.places))
                cause = cause or dead_end(step)
                lines = self.rules(step, tried)
        elif failure.status == Status.UNRESOLVED:
            labels = [Label(failure.at, "not in scope")]
            obstacle = failure.obstacle if isinstance(failure, Unresolved) else None
            is_explained = bool(failure.help) and not isinstance(obstacle, Unbuilt)
            cause = None if is_explained else self.unresolved(raiser)
        elif failure.status == Status.LIMIT:
            cycle = runaway.cycle_of(failure)
            if cycle is not None:
                cause = runaway.cause_of(
                    cycle, failure.help if isinstance(failure, RecursionLimit) else _SMALLER
                )
                lines = [f"  the cycle: {cycle.text()}"]
                lines += [f"      {call_text(turn)}" for turn in cycle.turns[: max(3, cycle.period + 1)]]
                lines.append("      …")
                chain = chain[: max(0, cycle.turns[0].depth - chain[0].depth + 1)] if chain else chain
        elif chain and step is not None and step.rule >= 0:
            rule = matched_rule(step)
            lines = [f"  in {rule_name(rule)} of `{step.macro.name}!`: {matcher_text(rule)}"]
            cause = mistake_in(step, failure, raiser.call.position)
        is_same_line = labels[0].token.place()[:2] == written.place()[:2]
        if all(label.token.place()[:2] != written.place()[:2] for label in labels):
            labels.append(Label(written, "in this call"))
        calls = (
            self.chain(chain[-1], record.site.step)
            if len(chain) > 1 or (chain and failure.status == Status.UNRESOLVED)
            else []
        )
        lines += self.route(calls)
        rules = tuple(self.rule_miss(attempt) for attempt in tried)
        return Explanation(excerpt(labels, self.places, is_same_line) + lines, cause, rules, tuple(calls))

    def unresolved(self, record: Record) -> Cause | None:
        path = call_path(record.call)
        key = (record.site.module, *[token.text for token in path])
        if key not in self.searches and len(self.searches) < _MOST_SEARCHES:
            self.searches[key] = why_missing(path, record.site, self.places, self.packages)
        cause, origin = self.searches.get(key), path[0].origin
        if (
            isinstance(origin, Marked)
            and len(path) == 1
            and cause is not None
            and cause.kind == "missing-use"
        ):
            outer = origin.step.macro.name
            text = f"`{outer}!` calls `{path[0].text}!` by a bare name, which is looked up at the caller"
            return Cause(
                "missing-dollar-crate",
                text,
                f"in `{outer}!`, write `$crate::{path[0].text}!`; or here, {cause.help}",
            )
        return cause

    def rules(self, step: Step, tried: list[Attempt]) -> list[str]:
        macro = macro_of(step)
        count = counted(len(macro.rules()), "rule") + (", closest first" if len(tried) > 1 else "")
        lines = [f"  `{macro.name}!` ({self.places.in_crate(macro, macro.token)}) has {count}:"]
        started = sum([attempt.progress > 0 for attempt in tried])
        shown = len(tried) if len(tried) <= _MOST_RULES else min(max(3, started), _MOST_RULES - 2)
        for attempt in tried[:shown]:
            at, first = attempt.at.place(), tried[0].at.place()
            where = f"{at.line}:{at.column}" if at.file == first.file else self.places.of(attempt.at)
            lines.append(f"    rule {attempt.rule.number + 1}  {matcher_text(attempt.rule)}")
            lines.append(f"        at {where}: {attempt.summary()}")
        if len(tried) > shown:
            lines.append(f"    … and {len(tried) - shown} that got no further; `--json` has all")
        return lines

    def rule_miss(self, attempt: Attempt) -> RuleMiss:
        rule = attempt.rule
        places = self.places.line(rule.matcher), self.places.of(attempt.at)
        return RuleMiss(
            rule.number + 1, matcher_text(rule, 400), *places, tuple(attempt.expected), attempt.found
        )

    def explain_remark(self, remark: Remark, written: Token) -> Explanation:
        labels = [Label(remark.at, "")]
        if written is not remark.at:
            labels.append(Label(written, "in this call"))
        outcome = remark.within.outcome if remark.within is not None else None
        calls = self.chain(outcome.site.step) if outcome is not None and remark.level == Level.ERROR else []
        lines = excerpt(labels, self.places, written is remark.at) + self.route(calls)
        cause = misplaced_call(remark.syntax_problem) if remark.syntax_problem is not None else None
        return Explanation(lines, cause, (), tuple(calls))

    def route(self, calls: Sequence[str]) -> list[str]:
        return ["  reached through:", *[f"      {call}" for call in calls]] if calls else []

    def chain(self, last: Step | None, outer: Step | None = None) -> list[str]:
        steps = chain_of(last)[outer.depth if outer is not None else 0 :]
        if len(steps) <= 7:
            return [self.link(step) for step in steps]
        skipped = [f"`{step.macro.name}!`" for step in steps[2:-3]]
        middle = f"… {len(steps) - 5:,} more of {either(list(dict.fromkeys(skipped))[:4])}"
        return [*map(self.link, steps[:2]), middle, *map(self.link, steps[-3:])]

    def link(self, step: Step) -> str:
        if step.rule < 0:
            return call_text(step)
        rule = matched_rule(step)
        return (
            f"{call_text(step, 70)}  (rule {step.rule + 1}, {self.places.in_crate(step.macro, rule.matcher)})"
        )
