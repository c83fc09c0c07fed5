"""The cycle that a runaway expansion is in, and why it does not get out."""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.diagnose.no_match import Cause
from expander.diagnose.rule_attempts import first_match
from expander.diagnose.token_text import spell, words
from expander.failures import Failure
from expander.rules.macros import Rule, macro_of
from expander.rules.marks import Marked, Step
from expander.rules.repetitions import pieces_of, size
from grammar.tokens import LITERAL
from grammar.wording import clipped

_LONGEST_CYCLE: Final = 40


class Cycle(NamedTuple):
    """`turns` is the steps from the first that belongs to the cycle, outermost first."""

    turns: list[Step]
    period: int

    def text(self) -> str:
        names = [f"`{step.macro.name}!` rule {step.rule + 1}" for step in self.turns[: self.period]]
        return " -> ".join([*names, f"`{self.turns[0].macro.name}!` again"])


def chain_of(step: Step | None) -> list[Step]:
    """Outermost first."""
    steps: list[Step] = []
    while step is not None:
        steps.append(step)
        step = step.parent
    return steps[::-1]


def call_text(step: Step, width: int = 90) -> str:
    return clipped(f"{step.macro.title()}{spell([step.arguments], width)}", width)


def cycle_of(failure: Failure) -> Cycle | None:
    """The period that explains the longest end of the chain."""
    origin = failure.at.origin
    chain = max(
        chain_of(failure.step), chain_of(origin.step if isinstance(origin, Marked) else None), key=len
    )
    steps = [step for step in chain if step.rule >= 0]
    keys = [(step.macro, step.rule) for step in steps]
    best: Cycle | None = None
    for period in range(1, min(_LONGEST_CYCLE, len(keys) // 3) + 1):
        start = len(keys) - period
        while start > 0 and keys[start - 1] == keys[start - 1 + period]:
            start -= 1
        if len(keys) - start >= max(3 * period, len(best.turns) + 1 if best else 0):
            best = Cycle(steps[start:], period)
    return best


def cause_of(cycle: Cycle, remedy: str) -> Cause:
    """`remedy` says how to raise the limit, which is all that a cycle that makes progress may need."""
    turns = cycle.turns[:: cycle.period]
    is_stuck = _is_stuck(turns[-2], turns[-1])
    if not is_stuck and not _only_grows(turns[-2], turns[-1]):
        return Cause(
            "deep-recursion", "each turn changes the arguments, so it may only be a long one", remedy
        )
    for step in cycle.turns[: 3 * cycle.period]:
        later = macro_of(step).rules()[step.rule + 1 :]
        rule = first_match([rule for rule in later if not _takes_anything(rule)], step.arguments)
        if rule is not None:
            text = (
                f"rule {rule.number + 1} matches `{call_text(step, 50)}` too, "
                f"but rule {step.rule + 1} comes first and takes it"
            )
            return Cause("rule-order", text, f"move rule {rule.number + 1} above rule {step.rule + 1}")
    if is_stuck:
        help = "pass on less than was matched, and put a rule that ends the recursion first"
        return Cause("endless-recursion", "the arguments are the same at every turn, so it never ends", help)
    has_number = any(
        token.kind == LITERAL and token.text[0].isdigit()
        for rule in macro_of(turns[0]).rules()
        for token in rule.matcher.tokens
    )
    if has_number:
        text = f"macros do no arithmetic: `{call_text(turns[1], 50)}` stays tokens, and never equals a number"
        return Cause("no-arithmetic", text, "count by consuming tokens, or compute it in a `const fn`")
    help = "each turn must consume some of its input, with a rule for when none is left"
    return Cause("endless-recursion", "the arguments only grow from one turn to the next", help)


def _takes_anything(rule: Rule) -> bool:
    """Such a rule stands last on purpose."""
    tokens = rule.matcher.tokens
    return len(tokens) == 3 and tokens[0].text == "$" and spell(tokens[1:2]).endswith("tt)")


def _is_stuck(earlier: Step, later: Step) -> bool:
    first, second = earlier.arguments, later.arguments
    return size(first) == size(second) < 5000 and spell([first], 20_000) == spell([second], 20_000)


def _only_grows(first: Step, second: Step) -> bool:
    """Whether all of one turn's arguments are in the next one's, in their order. A muncher moves some."""
    if size(second.arguments) > 20_000:
        return size(second.arguments) > 1.5 * size(first.arguments)
    later = (word.text for word in words(pieces_of(second.arguments)))
    return all(word.text in later for word in words(pieces_of(first.arguments)))
