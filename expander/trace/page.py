"""The page for stepping through an expansion. The steps go in as JSON, and are only shown as text."""

from __future__ import annotations

import json
import os
from typing import Final

from expander.diagnose.places import Places, rule_name
from expander.diagnose.token_text import PLAIN, Word, laid_out, shown
from expander.expand.journal import Renamed
from expander.rules.macros import Rule
from expander.rules.marks import Marked, Step, identity
from expander.trace.steps import Branch, Describer
from grammar.tokens import IDENT, LIFETIME, name_of

SIGNATURE: Final = '<meta name="generator" content="cbh expand">'

# Text, or [text, variable], or [text, variable, the name that a renamed local gets].
_Run = str | list[str | int]


def page_of(branches: list[Branch], places: Places, title: str, reports: dict[str, str]) -> str:
    """`reports` holds the explanation of each failed call, by its place."""
    builder = _Builder(Describer.for_all(branches, places), reports)
    steps = [builder.step(branch) for branch in branches]
    data = json.dumps({"title": title, "rules": builder.rules, "steps": steps}, separators=(",", ":"))
    with open(os.path.join(os.path.dirname(__file__), "page.html"), encoding="utf-8") as file:
        return file.read().replace("{/*steps*/}", data.replace("<", "\\u003c"), 1)


class _Builder:
    def __init__(self, describer: Describer, reports: dict[str, str]) -> None:
        self.describer = describer
        self.reports = reports
        self.rules: list[object] = []
        self.numbers: dict[Rule, int] = {}
        self.renamings: dict[int, dict[tuple[str, object], str]] = {}

    def step(self, branch: Branch) -> dict[str, object]:
        describer, rule = self.describer, branch.rule()
        renamed = self.renaming(branch.record.renamed)
        result = describer.result(branch)
        fields = {
            "name": branch.title(),
            "parent": branch.parent.number - 1 if branch.parent is not None else None,
            "at": describer.called_at(branch),
            "rule": self.rule(branch.step, rule) if branch.step is not None and rule is not None else None,
            "call": _runs(describer.call(branch), renamed, None),
            "result": _runs(result, renamed, branch.step) if result is not None else None,
            "bindings": [bound.text() for bound in describer.bindings(branch)],
            "error": self.error(branch),
        }
        return {name: value for name, value in fields.items() if value is not None}

    def error(self, branch: Branch) -> str | None:
        written = branch if branch.failure is not None else None
        while written is not None and written.record.failure is None:
            written = written.parent
        report = self.reports.get(self.describer.called_at(written) or "") if written is not None else None
        return report or self.describer.error(branch)

    def rule(self, step: Step, rule: Rule) -> int:
        if rule not in self.numbers:
            self.numbers[rule] = len(self.rules)
            self.rules.append(
                {
                    "name": rule_name(rule),
                    "at": self.describer.places.in_crate(step.macro, rule.matcher),
                    "text": _runs(self.describer.substitution(rule).rule_words(), {}, None),
                    "variables": [str(variable) for variable in rule.automaton().variables],
                }
            )
        return self.numbers[rule]

    def renaming(self, renamed: list[Renamed]) -> dict[tuple[str, object], str]:
        """All the calls in one item share their list."""
        if id(renamed) not in self.renamings:
            self.renamings[id(renamed)] = {
                (each.old, identity(each.token.origin)): each.new for each in renamed
            }
        return self.renamings[id(renamed)]


def _runs(found: list[Word], renamed: dict[tuple[str, object], str], writer: Step | None) -> list[_Run]:
    """`writer` is the step whose rule wrote the words that no variable stands for."""
    runs: list[tuple[list[str], int, str]] = []
    previous = ""
    for space, word in laid_out(found):
        new = _new_name(word, renamed, writer) if renamed and previous not in (".", "::") else ""
        previous = word.text
        if runs and runs[-1][1] == word.variable and not new and not runs[-1][2]:
            runs[-1][0].append(space + shown(word))
            continue
        if space and runs[-1][1:] == (PLAIN, ""):
            runs[-1][0].append(space)
        elif space:
            runs.append(([space], PLAIN, ""))
        runs.append(([shown(word)], word.variable, new))
    return [
        ["".join(texts), variable, new]
        if new
        else ["".join(texts), variable]
        if variable != PLAIN
        else "".join(texts)
        for texts, variable, new in runs
    ]


def _new_name(word: Word, renamed: dict[tuple[str, object], str], writer: Step | None) -> str:
    token = word.token
    if token is None or token.kind not in (IDENT, LIFETIME):
        return ""
    origin = Marked(token.origin, writer) if writer is not None and word.variable == PLAIN else token.origin
    return renamed.get((name_of(token), identity(origin)), "")
