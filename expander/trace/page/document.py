"""Puts the page together. The steps go in as JSON, and are only ever shown as text."""

from __future__ import annotations

import json
import re
from importlib.resources import files
from typing import Final

from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.excerpts import rule_name
from expander.diagnose.places import Places
from expander.diagnose.rule_attempts import Attempt, attempts
from expander.expand.journal import Renamed
from expander.expansion import Expansion
from expander.failures import Failure, Level, Status
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.eager import place_of
from expander.rules.macros import Macro, Rule, macro_of
from expander.rules.marks import Marked
from expander.trace.page.final_code import FinalCode
from expander.trace.page.highlights import Marks
from expander.trace.page.pieces import Pieces
from expander.trace.steps import Branch, Describer
from grammar.tokens import END, Token

SIGNATURE: Final = '<meta name="generator" content="cbh expand">'

# Of a report's details. The page has the rules and the chain of calls in full, where the report cuts them.
_EXCERPT_OR_CYCLE: Final = r"(?m)^ *(?:\d* *\||-->|the cycle:).*"

_Fields = dict[str, object]


def page_of(
    expansion: Expansion, branches: list[Branch], diagnostics: list[Diagnostic], places: Places
) -> str:
    data = json.dumps(_Builder(expansion, branches, diagnostics, places).data(), separators=(",", ":"))
    folder = files(__package__)
    page = (folder / "page.html").read_text("utf-8")
    for name in ("page.css", "words.js", "text.js", "list.js", "panes.js", "moves.js"):
        page = page.replace(f"/*{name}*/", (folder / name).read_text("utf-8"))
    return page.replace("/*steps*/", data.replace("<", "\\u003c"))


class _Builder:
    def __init__(
        self, expansion: Expansion, branches: list[Branch], diagnostics: list[Diagnostic], places: Places
    ) -> None:
        self.title = places.file(expansion.source.path)
        self.branches = branches
        self.places = places
        self.describer = Describer.for_all(branches, places)
        self.marks = Marks(expansion.journal, branches)
        self.pieces = Pieces(self.marks)
        self.final_code = FinalCode(branches, expansion.edits, expansion.printer)
        self.reports = {
            (f"{each.file}:{each.line}:{each.column}", each.message): each
            for each in diagnostics
            if each.level != Level.NOTE
        }
        self.shown_reports: set[Diagnostic] = set()
        self.rules: list[_Fields] = []
        self.numbers: dict[Rule, int] = {}
        self.by_step = {branch.step: branch for branch in branches if branch.step is not None}
        self.misses = {branch: self.missed_rules(branch) for branch in branches if branch.failure is not None}

    def data(self) -> _Fields:
        steps = [self.step(branch) for branch in self.branches]
        return {
            "title": self.title,
            "reports": [each.rendered() for each in self.reports.values() if each not in self.shown_reports],
            "renames": list(map(self.rename, self.marks.renames, self.marks.steps_of_rename)),
            "marks": self.marks.table,
            "rules": self.rules,
            "trees": self.pieces.trees,
            "steps": steps,
        }

    def step(self, branch: Branch) -> _Fields:
        call, number = branch.record.call, branch.number - 1
        is_item = isinstance(call, AttributeCall)
        attribute = call.attribute_arguments if isinstance(call, AttributeCall) else []
        first_copy = self.marks.calls[call.arguments]
        fields: _Fields = {
            "name": call.title() if isinstance(call, AttributeCall) else branch.title(),
            "parent": branch.parent.number - 1 if branch.parent is not None else None,
            "at": self.describer.called_at(branch),
            "call": self.pieces.sequence(call.arguments.tokens if is_item else [call.arguments]),
            "attribute": self.pieces.sequence(attribute) or None,
            "isItem": is_item or None,
            "copyOf": first_copy if first_copy != number else None,
            "code": self.final_code.text(branch) if branch.parent is None else None,
            "range": self.final_code.ranges.get(branch.number),
            "errors": self.errors(branch) or None,
            "misses": [[self.rule(each.rule), each.summary()] for each in self.misses.get(branch, [])]
            or None,
            **self.expansion(branch),
        }
        return {name: value for name, value in fields.items() if value is not None}

    def expansion(self, branch: Branch) -> _Fields:
        step, rule = branch.step, branch.rule()
        if step is None:
            return {}
        macro = step.macro
        fields: _Fields = {"exceptions": self.marks.exceptions(branch) or None}
        if rule is None:
            fields["definedAt"] = self.places.in_crate(macro, macro.token)
            if not isinstance(macro, Macro):
                fields["isProcedural"] = True
                fields["output"] = self.pieces.sequence(step.output) if branch.has_output() else None
            return fields
        fields["rule"] = self.rule(rule)
        if branch.matched() is not None:
            fields["bindings"] = [self.pieces.binding(binding) for binding in step.bindings]
            fields["isStopped"] = not branch.has_output() or None
            fields["marks"] = self.marks.by_step.get(step)
            fields["links"] = self.marks.links(step) or None
        return fields

    def rule(self, rule: Rule) -> int:
        if rule not in self.numbers:
            self.numbers[rule] = len(self.rules)
            parsed, pieces = self.describer.substitution(rule), self.pieces
            self.rules.append(
                {
                    "name": rule_name(rule),
                    "at": self.places.in_crate(rule.macro, rule.matcher),
                    "file": rule.matcher.place().file,
                    "text": [pieces.piece(rule.matcher), pieces.piece(rule.body)],
                    "matcher": pieces.template(parsed.matcher, parsed),
                    "body": pieces.template(parsed.body, parsed),
                    "variables": [str(variable) for variable in rule.automaton().variables],
                }
            )
        return self.numbers[rule]

    def missed_rules(self, branch: Branch) -> list[Attempt]:
        """Closest first. Marks the token where that one stopped."""
        failure, step = branch.failure, branch.step
        if failure is None or failure.status != Status.NO_MATCH or step is None:
            return []
        tried = attempts(macro_of(step), step.arguments)
        if tried and tried[0].at.kind != END:
            self.marks.blame(tried[0].at, f"step {branch.number} stops here: {tried[0].summary()}")
        return tried

    def errors(self, branch: Branch) -> list[str]:
        """The terminal's report on each, where it has one."""
        found = [
            self.report(remark.message, [remark.written()]) or remark.message for remark in branch.errors
        ]
        failure = branch.failure
        if failure is not None:
            report = self.report(failure.message, _blamed(branch, failure))
            found.insert(0, report or self.describer.error(branch) or "")
        return found

    def report(self, message: str, candidates: list[Token]) -> str | None:
        for token in candidates:
            found = self.reports.get((self.places.of(token), message))
            if found is not None:
                self.shown_reports.add(found)
                whole = f"\n  it would become this:\n{found.preview}" if found.preview is not None else ""
                details = "\n".join(re.findall(_EXCERPT_OR_CYCLE, found.details))
                return found._replace(preview=None, details=details).rendered() + whole
        return None

    def rename(self, renamed: Renamed, steps: set[int]) -> _Fields:
        origin = renamed.token.origin
        writer = origin.step if isinstance(origin, Marked) else None
        branch = self.by_step.get(writer) if writer is not None else None
        return {
            "old": renamed.old,
            "new": renamed.new,
            "macro": writer.macro.title() if writer is not None else None,
            "step": branch.number - 1 if branch is not None else None,
            "at": self.places.in_crate(writer.macro, renamed.token)
            if writer
            else self.places.line(renamed.token),
            "steps": sorted(steps),
        }


def _blamed(branch: Branch, failure: Failure) -> list[Token]:
    """Where a failure may be reported: at the written call that it travelled up to, or at its own token."""
    written: Branch | None = branch
    while written is not None and written.record.failure is not failure:
        written = written.parent
    return [place_of((written or branch).record.call), failure.at]
