"""Finds the rules that no call in some expansions takes."""

from __future__ import annotations

from expander.expansion import Expansion
from expander.failures import Status
from expander.lint.findings import Finding, LintCode
from expander.lint.package import LintedPackage
from expander.rules.macros import Macro, Rule
from expander.rules.marks import NO_RULE
from expander.statistics import SourcePosition, position_of, rule_count, steps_of
from grammar.tokens import leaves, name_of

_UNSEEN = (Status.IN_PROC_MACRO, Status.SKIPPED, Status.UNKNOWN_CFG)


class RuleCoverage:
    """Macros are told apart by their place in the text, since each target reads its own copy."""

    def __init__(self) -> None:
        self.taken: set[SourcePosition] = set()
        self.macros: dict[SourcePosition, tuple[Macro, bool]] = {}  # each with whether it is exported
        self.unseen: set[str] = set()  # the names in calls that could not be expanded

    def add(self, expansion: Expansion) -> None:
        for definition in expansion.unit.macros:
            macro, entry = definition.macro, definition.entry
            if isinstance(macro, Macro) and entry is not None and rule_count(macro):
                self.macros.setdefault(
                    position_of(macro.rules()[0].matcher), (macro, definition.is_exported())
                )
        for record in expansion.journal.records:
            if not record.is_optional and (record.status in _UNSEEN or record.failure is not None):
                self.unseen.add(name_of(record.call.name()))
            for step in steps_of(record):
                if isinstance(step.macro, Macro) and step.rule != NO_RULE:
                    self.taken.add(position_of(step.macro.rules()[step.rule].matcher))

    def findings(self, package: LintedPackage) -> list[Finding]:
        hidden = [each for name in sorted(self.unseen) for each in package.named(name)]
        unseen = self.unseen | {each.name for each in package.reached_from(hidden)}
        findings: list[Finding] = []
        for macro, is_exported in self.macros.values():
            if macro.name in unseen or (macro.name.startswith("_") and not is_exported):
                continue
            code = LintCode.UNTESTED_RULE if is_exported else LintCode.UNUSED_RULE
            help = "add a test that calls it" if is_exported else "remove it, unless another cfg needs it"
            idle = [rule for rule in macro.rules() if position_of(rule.matcher) not in self.taken]
            if len(idle) == len(macro.rules()):
                message = f"nothing in this build calls `{macro.name}!`"
                findings.append(Finding(code, macro.token, message, help, also_allowed_by="unused_macros"))
                continue
            for rule in idle:
                if not _only_reports(rule):
                    message = f"no call in this build takes rule {rule.number + 1} of `{macro.name}!`"
                    findings.append(Finding(code, rule.matcher, message, help))
        return findings


def _only_reports(rule: Rule) -> bool:
    """A rule with a `compile_error!` is there to be avoided."""
    return any(token.text == "compile_error" for token in leaves(rule.body.tokens))
