"""Runs the checks on a package's macros.

A definition is checked on its own, so one that nothing calls, or that a cfg leaves out, is checked too:

1. its matchers and `$` syntax as they are written;
2. each rule's body as a sample (`samples.py`), with the calls in it expanded as far as they go;
3. for an exported macro whose samples leave something unread, the package's own calls, replayed.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Final

from expander.failures import Failure
from expander.lint import spelled_paths, trait_methods
from expander.lint.caller_names import CallerNames, WrittenNames, full_path
from expander.lint.definitions import WrittenMacro
from expander.lint.evaluation import Repeat, repeated_evaluations
from expander.lint.findings import Finding, LintCode
from expander.lint.metavariables import check_metavariables
from expander.lint.package import LintedPackage
from expander.lint.reachability import check_reachability
from expander.lint.samples import sample_of
from expander.lint.spelled_paths import OwnNames
from expander.lint.unfolding import Unfolder
from expander.lint.unsafe_blocks import expressions_in_unsafe
from expander.nameres import rejections
from expander.nameres.modules import TYPES, Site
from expander.rules.macros import Macro, Rule
from expander.rules.marks import Marked, Step
from grammar.kinds import Kind, Position
from grammar.tokens import Group, Token, name_of
from grammar.tree import MacroCall, Node
from grammar.wording import counted

_STEPS_FOR_A_SAMPLE: Final = 24
_STEPS_FOR_A_CALL: Final = 200
_MOST_REPLAYS: Final = 12  # for one macro
_MOST_REPLAYS_IN_VAIN: Final = 2  # in a row
_MOST_LINES: Final = 8


def lint(package: LintedPackage, macros: list[WrittenMacro], codes: frozenset[LintCode]) -> list[Finding]:
    linter = _Linter(package)
    for macro in macros:
        macro.file.module.unit.session.check_cancelled()
        linter.check(macro)
    wanted = set(macros)
    findings = [each for each in linter.all_findings() if each.code in codes]
    return [
        each
        for each in reported(package, findings)
        # An invalid definition may be reported at the braces around its rules, which no macro holds.
        if package.writer_of(each.at) in wanted or each.code is LintCode.INVALID_DEFINITION
    ]


def reported(package: LintedPackage, findings: Iterable[Finding]) -> list[Finding]:
    """Each once and in the order of the text, without those that the source allows."""
    unique: dict[tuple[str, int, str], Finding] = {}
    for each in findings:
        unique.setdefault((each.at.origin.source.path, each.at.pos, each.code.value), each)
    alike: dict[object, list[Finding]] = {}
    for key in sorted(unique):
        finding, file = unique[key], package.file(key[0])
        if file is not None and not file.preamble_at(key[1]).allows(finding):
            is_about_a_name = finding.code in (LintCode.CALLER_LACKS_NAME, LintCode.SHADOWABLE_NAME)
            group = (package.writer_of(finding.at), finding.message) if is_about_a_name else key
            alike.setdefault(group, []).append(finding)
    return [_first_of(each) for each in alike.values()]


def _first_of(findings: list[Finding]) -> Finding:
    """A macro that calls itself by a bare name in fifty rules has one mistake."""
    first = findings[0]
    if len(findings) == 1:
        return first
    lines = list(dict.fromkeys([each.at.place().line for each in findings[1:]]))
    where = ", ".join([str(line) for line in lines[:_MOST_LINES]]) + (
        ", …" if len(lines) > _MOST_LINES else ""
    )
    others = f"{counted(len(findings) - 1, 'more place')} ({'line' if len(lines) == 1 else 'lines'} {where})"
    return first._replace(help=f"{first.help}; the same in {others}")


class _Linter:
    def __init__(self, package: LintedPackage) -> None:
        self.package = package
        self.findings: list[Finding] = []
        self.repeats: list[Repeat] = []
        self.name_checks: dict[WrittenMacro, CallerNames | None] = {}
        self.traits: dict[str, list[str | None]] = {}
        self.sites: dict[WrittenMacro, list[Site]] = {}
        self.replayed: set[Rule] = set()
        self.uses: dict[Rule, int] = {}

    def all_findings(self) -> list[Finding]:
        """If an inner macro is reported for repeating an argument, the macros that pass it on are not."""
        blamed = {self.package.writer_of(each.finding.at) for each in self.repeats if not each.through}
        return self.findings + [
            each.finding
            for each in self.repeats
            if not any(self.package.writer_of(macro.rules()[0].matcher) in blamed for macro in each.through)
        ]

    def check(self, written: WrittenMacro) -> None:
        macro = written.macro
        try:
            macro.check()
            rejections.check_definition(macro)
            for rule in macro.rules():
                self.findings += check_metavariables(rule)
                self.findings += spelled_paths.crate_paths(rule.body, written.is_exported)
            self.findings += check_reachability(macro)
        except Failure as failure:
            help = failure.help or "rustc rejects the definition until this is mended"
            self.findings.append(Finding(LintCode.INVALID_DEFINITION, failure.at, failure.message, help))
            return
        names = self.names_of(written)
        is_all_read = True
        for rule in macro.rules():
            if names is not None:
                for path in spelled_paths.called_macros(rule.body):
                    self.add(names.check_call(path, self.package.named(name_of(path[-1]))))
            if names is not None or _may_misuse_arguments(rule):
                is_all_read &= self.check_sample(written, rule)
        if names is not None and not is_all_read:
            self.replay(written)

    def add(self, finding: Finding | None) -> None:
        if finding is not None:
            self.findings.append(finding)

    def unfolder(self, written: WrittenMacro, steps: int) -> Unfolder:
        def unseen(name: str) -> Macro | None:
            found = self.package.named(name)
            nearest = [
                each for each in found if each.file is written.file and each.rules.pos <= written.rules.pos
            ]
            return nearest[-1].macro if nearest else found[0].macro if found else None

        return Unfolder(written.site(), unseen, steps, self.uses)

    def check_sample(self, written: WrittenMacro, rule: Rule) -> bool:
        """Says whether all of the rule's output could be read."""
        step = Step(rule.macro, [rule.macro.token], rule.matcher, None)
        sample = sample_of(rule, step)
        if sample is None:
            return False
        unfolder = self.unfolder(written, _STEPS_FOR_A_SAMPLE)
        tree = unfolder.unfold(sample, step)
        self.repeats += repeated_evaluations(tree, rule.macro)
        self.check_tree(written, tree, None)
        return unfolder.is_complete

    def replay(self, written: WrittenMacro) -> None:
        """A crate's calls are much alike, so this stops once they no longer lead to new rules."""
        in_vain = 0
        for _, (name, bang, arguments) in islice(self.package.calls_of(written.name), _MOST_REPLAYS):
            assert isinstance(arguments, Group)
            in_vain += 1
            for position in (Position.STATEMENTS, Position.MEMBERS, Position.TYPE):
                unfolder = self.unfolder(written, _STEPS_FOR_A_CALL)
                call = MacroCall([Node(Kind.TYPE_PATH, [name]), bang, arguments], position)
                tree = unfolder.apply(written.macro, call, None)
                if tree is not None:
                    self.check_tree(written, tree, arguments)
                    in_vain = in_vain if unfolder.taken <= self.replayed else 0
                    self.replayed |= unfolder.taken
                    break
            if in_vain == _MOST_REPLAYS_IN_VAIN:
                return

    def check_tree(self, written: WrittenMacro, tree: Node, replayed: Group | None) -> None:
        self.findings += expressions_in_unsafe(tree, replayed)
        if self.names_of(written) is None:
            return
        found = WrittenNames(tree)
        for path, namespace in found.paths:
            names = self.names_at(path[1] if path[0].text == "::" and len(path) > 1 else path[0])
            if names is not None:
                self.add(names.check_path(path, namespace, found.bound))
        for method in found.methods:
            names = self.names_at(method)
            if names is not None:
                self.add(self.check_method(method, names))
        for call in found.writes:
            names = self.names_at(call)
            if names is not None and not names.declared.has_glob:
                self.add(self.check_trait(call, "write_fmt", "Write", names))

    def names_at(self, token: Token) -> CallerNames | None:
        """The names that a caller has, for the macro that wrote the token. None if no macro here did."""
        is_macros = isinstance(token.origin, Marked) or token.text == "$crate"
        writer = self.package.writer_of(token) if is_macros else None
        return self.names_of(writer) if writer is not None else None

    def names_of(self, written: WrittenMacro) -> CallerNames | None:
        if written not in self.name_checks:
            self.name_checks[written] = (
                CallerNames(written, self.declared_around(written), lambda: self.own_sites(written))
                if written.has_outside_callers()
                else None
            )
        return self.name_checks[written]

    def relatives(self, written: WrittenMacro) -> list[WrittenMacro]:
        """The macros whose output can stand beside or around this one's."""
        package = self.package
        exported = [
            each for file in package.files_with("macro_export", "") for each in package.macros_in(file.path)
        ]
        callers = [written]
        for macro in callers:
            callers += [
                each
                for each in exported
                if each.is_exported and each not in callers and macro.name in package.words(each)
            ]
        return list(dict.fromkeys([*package.reached_from([written]), *callers]))

    def declared_around(self, written: WrittenMacro) -> OwnNames:
        found = [self.package.declared(each) for each in self.relatives(written)]
        return OwnNames({name for each in found for name in each.names}, any(each.has_glob for each in found))

    def own_sites(self, written: WrittenMacro) -> list[Site]:
        if written not in self.sites:
            unit = written.file.module.unit
            calls = [
                file.site_at(call[0].pos)
                for file, call in islice(self.package.calls_of(written.name, unit), _MOST_REPLAYS)
            ]
            home = written.site()
            root = Site(unit.root, unit.root.end, home.directory)
            self.sites[written] = list({site.module: site for site in [home, root, *calls]}.values())
        return self.sites[written]

    def check_method(self, method: Token, names: CallerNames) -> Finding | None:
        name = name_of(method)
        trait = trait_methods.STD_TRAIT_OF.get(name)
        if (
            names.declared.has_glob
            or name in names.declared.names
            or (trait is None and name in trait_methods.COMMON)
        ):
            return None
        if name not in self.traits:
            files = self.package.files_with(f"fn {name}", rf"fn {name}\b")
            self.traits[name] = [
                owner for file in files for owner in trait_methods.declaring_traits(file.tokens, name)
            ]
        owners = {*self.traits[name], *filter(None, [trait])}
        trait = owners.pop() if len(owners) == 1 else None
        return self.check_trait(method, name, trait, names) if trait is not None else None

    def check_trait(self, at: Token, method: str, trait: str, names: CallerNames) -> Finding | None:
        written = names.macro
        if any(trait in self.package.words(each) for each in self.relatives(written)):
            return None
        for site in names.sites():
            named = names.look_up(trait, site, TYPES)
            if named is not None:
                return trait_methods.missing_trait(at, method, written.name, trait, full_path(named) or trait)
        return None


def _may_misuse_arguments(rule: Rule) -> bool:
    if any(each.specifier in ("expr", "expr_2021") for each in rule.automaton().variables):
        return True
    return rule.body.origin.source.text.find("unsafe", rule.body.pos, rule.body.close) >= 0
