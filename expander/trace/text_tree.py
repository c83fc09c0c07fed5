"""The steps as a tree of text. A muncher runs down one column, with its middle folded."""

from __future__ import annotations

from collections import Counter
from typing import Final

from expander.diagnose.excerpts import matcher_text, rule_name
from expander.diagnose.places import Places
from expander.diagnose.token_text import one_line
from expander.trace.steps import Branch, Describer
from grammar.wording import clipped, counted

_WIDTH: Final = 200
_HEAD: Final = 4  # of a long run of steps, those shown before the fold
_TAIL: Final = 3


def trace_text(branches: list[Branch], places: Places, room: int = 60) -> str:
    """About `room` steps are shown for each outermost call, and always those that lead to a failure."""
    writer = _TreeWriter(Describer(places, 90, 8))
    for root in branches:
        if root.parent is None:
            writer.lines += [f"{writer.describer.called_at(root)}, {counted(root.size, 'step')}"]
            writer.column(root, "", "", room)
            writer.lines.append("")
    return "\n".join(writer.lines)


def _next_in_column(branch: Branch) -> Branch | None:
    """The child that carries the work on: the only one, or one that holds nearly all of it."""
    if not branch.children:
        return None
    heaviest = max(branch.children, key=lambda child: child.size)
    is_most = heaviest.size > 8 and heaviest.size * 4 >= branch.size * 3
    return heaviest if len(branch.children) == 1 or is_most else None


class _TreeWriter:
    def __init__(self, describer: Describer) -> None:
        self.describer = describer
        self.lines: list[str] = []

    def column(self, top: Branch, first: str, margin: str, room: int) -> None:
        run = [top]
        while (following := _next_in_column(run[-1])) is not None:
            run.append(following)
        is_long = len(run) > _HEAD + _TAIL + 2 or (len(run) > 4 and len(run) > room)
        head, tail = (_HEAD, _TAIL) if room > _HEAD + _TAIL else (2, 1)
        shown = len(run) if not is_long else head + tail
        spare = max(0, room - shown)
        folded: list[Branch] = []
        for index, branch in enumerate(run):
            following = run[index + 1] if index + 1 < len(run) else None
            sides = [child for child in branch.children if child is not following]
            has_failure = branch.has_failed() or any(side.has_failure for side in sides)
            if is_long and head <= index < len(run) - tail and not has_failure:
                folded.append(branch)
                continue
            if folded:
                self.fold(folded, folded[0].size - branch.size, margin + "┊ ")
                folded = []
            self.step(branch, margin if index else first, margin + ("│ " if branch.children else "  "))
            self.sides(sides, margin, following is not None, spare // shown if following else spare)

    def sides(self, sides: list[Branch], margin: str, goes_on: bool, room: int) -> None:
        count = min(len(sides), room)
        kept = {*sides[: count - 1], sides[-1]} if 1 < count < len(sides) else set(sides[:count])
        kept |= {side for side in sides if side.has_failure}
        folded: list[Branch] = []
        for side in sides:
            is_last = side is sides[-1] and not goes_on
            if side not in kept:
                folded.append(side)
            if folded and (side in kept or side is sides[-1]):
                corner = "└┄" if is_last and side not in kept else "├┄"
                self.fold(folded, sum([each.size for each in folded]), margin + corner)
                folded = []
            if side in kept:
                first, rest = ("└─", "  ") if is_last else ("├─", "│ ")
                self.column(side, margin + first, margin + rest, room // len(kept))

    def fold(self, folded: list[Branch], size: int, margin: str) -> None:
        rules = Counter(
            [
                branch.title().strip() + (f" rule {rule.number + 1}" if (rule := branch.rule()) else "")
                for branch in folded
                if branch.step is not None
            ]
        )
        listed = ", ".join([f"{rule} x{count:,}" for rule, count in rules.most_common(4)])
        below = f", and {size - len(folded):,} under them" if size > len(folded) else ""
        self.lines.append(
            f"{margin}… {counted(size, 'step')} folded: {listed}{', …' * (len(rules) > 4)}{below}"
        )

    def step(self, branch: Branch, first: str, margin: str) -> None:
        describer, rule = self.describer, branch.rule()
        self.lines.append(
            clipped(f"{first}#{branch.number} {branch.title()}{one_line(describer.call(branch))}", _WIDTH)
        )
        facts: list[str] = []
        if branch.step is not None:
            macro = branch.step.macro
            place = describer.places.in_crate(macro, rule.matcher if rule is not None else macro.token)
            facts.append(f"{rule_name(rule)} ({place}): {matcher_text(rule)}" if rule else f"({place})")
        facts += [f"${bound.name} = {bound.text()}" for bound in describer.bindings(branch)]
        result = describer.result(branch)
        if result is not None:
            facts.append(f"=> {one_line(result) or '(nothing)'}")
        self.lines += [clipped(f"{margin} {fact}", _WIDTH) for fact in facts]
        if branch.has_failed():
            self.lines.append(f"{margin} error: {describer.error(branch)}")
