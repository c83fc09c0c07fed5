"""Why one call failed: excerpts of the source, each rule's complaint, the chain of calls, and the cause."""

from __future__ import annotations

from difflib import get_close_matches
from typing import Final, NamedTuple

from expander.calls import call_path
from expander.debugging import causes, runaway
from expander.debugging.attempts import Attempt, attempts, first_match
from expander.debugging.causes import Cause, Miss
from expander.debugging.missing import Packages, why_missing
from expander.debugging.places import Label, Places, excerpt, matcher_text, rule_name
from expander.debugging.runaway import call_text, chain_of
from expander.debugging.spelling import counted, either, words
from expander.eager import place_of
from expander.failures import LIMIT, NO_MATCH, UNRESOLVED, Failure
from expander.marks import Marked, Step
from expander.records import Journal, Record
from grammar.tokens import Token

_MOST_RULES: Final = 8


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
    def __init__(self, journal: Journal, places: Places, packages: Packages) -> None:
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
        if failure.status == NO_MATCH and step is not None:
            tried = attempts(step.macro, step.arguments)
            if tried:
                labels = [Label(tried[0].at, tried[0].summary())]
                cause = causes.cause_of(Miss(step, tried[0], raiser.site, self.places))
                lines = self.rules(step, tried)
        elif failure.status == UNRESOLVED:
            labels = [Label(failure.at, "not in scope")]
            cause = None if failure.help else self.unresolved(raiser)
        elif failure.status == LIMIT:
            cycle = runaway.cycle_of(step)
            if cycle is not None:
                cause = runaway.cause_of(cycle)
                lines = [f"  the cycle: {cycle.text()}"]
                lines += [f"      {call_text(turn)}" for turn in cycle.turns[: max(3, cycle.period + 1)]]
                lines.append("      …")
                chain = chain[: max(0, cycle.turns[0].depth - chain[0].depth + 1)] if chain else chain
        elif chain and step is not None and step.rule >= 0:
            rule = step.macro.rules()[step.rule]
            lines = [f"  in {rule_name(step.macro, rule)} of `{step.macro.name}!`: {matcher_text(rule)}"]
            cause = _unbound(failure.at, step) or _later_rule(step)
        is_same_line = labels[0].token.place()[:2] == written.place()[:2]
        if not is_same_line:
            labels.append(Label(written, "in this call"))
        calls = self.chain(chain) if len(chain) > 1 or (chain and failure.status == UNRESOLVED) else []
        lines += ["  reached through:", *[f"      {call}" for call in calls]] * bool(calls)
        rules = tuple(self.rule_miss(attempt) for attempt in tried)
        return Explanation(excerpt(labels, self.places, is_same_line) + lines, cause, rules, tuple(calls))

    def unresolved(self, record: Record) -> Cause | None:
        path = call_path(record.call)
        key = (record.site.module, *[token.text for token in path])
        if key not in self.searches:
            self.searches[key] = why_missing(path, record.site, self.places, self.packages)
        cause, origin = self.searches[key], path[0].origin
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
        macro = step.macro
        count = counted(len(macro.rules()), "rule") + ", closest first" * (len(tried) > 1)
        lines = [f"  `{macro.name}!` ({self.places.in_crate(macro, macro.token)}) has {count}:"]
        for attempt in tried[:_MOST_RULES]:
            at, first = attempt.at.place(), tried[0].at.place()
            where = f"{at.line}:{at.column}" if at.file == first.file else self.places.of(attempt.at)
            lines.append(f"    rule {attempt.rule.number + 1}  {matcher_text(attempt.rule)}")
            lines.append(f"        at {where}: {attempt.summary()}")
        if len(tried) > _MOST_RULES:
            lines.append(f"    … and {len(tried) - _MOST_RULES} that got no further; `--json` has all")
        return lines

    def rule_miss(self, attempt: Attempt) -> RuleMiss:
        rule = attempt.rule
        places = self.places.line(rule.matcher), self.places.of(attempt.at)
        return RuleMiss(
            rule.number + 1, matcher_text(rule, 400), *places, tuple(attempt.expected), attempt.found
        )

    def chain(self, steps: list[Step]) -> list[str]:
        if len(steps) <= 7:
            return [self.link(step) for step in steps]
        skipped = [f"`{step.macro.name}!`" for step in steps[2:-3]]
        middle = f"… {len(steps) - 5:,} more of {either(list(dict.fromkeys(skipped))[:4])}"
        return [*map(self.link, steps[:2]), middle, *map(self.link, steps[-3:])]

    def link(self, step: Step) -> str:
        if step.rule < 0:
            return call_text(step)
        rule = step.macro.rules()[step.rule]
        return (
            f"{call_text(step, 70)}  (rule {step.rule + 1}, {self.places.in_crate(step.macro, rule.matcher)})"
        )


def _unbound(at: Token, step: Step) -> Cause | None:
    """A `$name` that the matcher does not bind is copied as it is, and only fails to parse."""
    if at.text != "$":
        return None
    rule = step.macro.rules()[step.rule]
    body = [word for word in words([rule.body]) if word.start >= at.pos][:2]
    if len(body) < 2 or body[0].start != at.pos or not body[1].text.isidentifier():
        return None
    bound = [variable.name for variable in rule.automaton().variables]
    close = get_close_matches(body[1].text, bound, 1, 0.5)
    listed = either([f"`${name}`" for name in close or bound])
    help = f"write {listed}" if bound else "bind it in the matcher"
    return Cause("unbound-metavariable", f"this rule's matcher does not bind `${body[1].text}`", help)


def _later_rule(step: Step) -> Cause | None:
    rules = step.macro.rules()
    if first_match([rules[step.rule]], step.arguments) is not None:
        return None
    later = first_match(rules[step.rule + 1 :], step.arguments)
    if later is None:
        return None
    text = f"rule {later.number + 1} would match, but an error in rule {step.rule + 1} ends the search"
    return Cause("rule-order", text, f"move rule {later.number + 1} above rule {step.rule + 1}")
