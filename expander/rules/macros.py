"""A `macro_rules!` definition: its rules, compiled when first tried, and applying them."""

from __future__ import annotations

from expander.failures import Failure, Status
from expander.rules.automaton import Automaton
from expander.rules.budget import Budget
from expander.rules.definition import HomeCrate
from expander.rules.expander import Expander
from expander.rules.marks import NO_RULE, Step
from expander.rules.matcher import Match
from expander.rules.prefilter import FAILS, MATCHES
from expander.rules.repetitions import Binding, pieces_of
from expander.rules.transcriber import Template
from grammar import syntax
from grammar.parser.cursor import Gate
from grammar.tokens import PLACEHOLDER, Group, Token, describe, name_of
from grammar.tree import Item


class Rule:
    __slots__ = ("_automaton", "_template", "body", "macro", "matcher", "number", "opening")

    def __init__(self, number: int, matcher: Group, body: Group, macro: Macro) -> None:
        self.number = number  # from 0
        self.matcher = matcher
        self.body = body
        self.macro = macro
        self._automaton: Automaton | None = None
        self._template: Template | None = None
        self.opening: list[str] = []  # the plain tokens, up to two, that every match starts with
        for token in matcher.opening_tokens(2):
            if token.text in ("$", "#") or isinstance(token, Group):
                break
            self.opening.append(token.text)

    def automaton(self) -> Automaton:
        automaton = self._automaton
        if automaton is None:
            automaton = self._automaton = Automaton(self.matcher)
        return automaton

    def template(self) -> Template:
        template = self._template
        if template is None:
            template = self._template = Template(
                self.body, self.automaton(), self.macro.unit, self.macro.edition
            )
        return template


class Macro(Expander):
    def __init__(self, item: Item, unit: HomeCrate, has_local_inner_macros: bool) -> None:
        assert item.name is not None
        super().__init__(name_of(item.name), item.name, unit)
        self.item = item
        self.has_local_inner_macros = has_local_inner_macros
        self.gate: Gate | None = None  # its first rule for an attribute or a derive
        self._rules: list[Rule] = []
        self._openings: set[str] = set()
        self._has_empty_rule = False
        # By up to two tokens: the rules that open with only those, with at least those, and that may match.
        self._exactly: dict[tuple[str, ...], list[Rule]] = {}
        self._starting: dict[tuple[str, ...], list[Rule]] = {}
        self._by_opening: dict[tuple[str, ...], list[Rule]] = {}
        # A published crate has compiled, so only the rules that are used need reading.
        self._is_checked = unit.crate.is_immutable

    def rules(self) -> list[Rule]:
        if not self._rules:
            body = syntax.macro_rules(self.item)
            assert isinstance(body, Group)
            self._rules = _split_rules(body, self)
            self._has_empty_rule = any(not rule.body.opening_tokens(1) for rule in self._rules)
            for rule in self._rules:
                opening = tuple(rule.opening)
                self._openings.update(opening)
                self._exactly.setdefault(opening, []).append(rule)
                for size in range(len(opening) + 1):
                    self._starting.setdefault(opening[:size], []).append(rule)
        return self._rules

    def check(self) -> None:
        """Raises what rustc reports at the definition, even for a rule that is never used."""
        if not self._is_checked:
            for rule in self.rules():
                rule.automaton().check_followers()
                rule.template()
            self._is_checked = True

    def first_gate(self) -> Gate | None:
        """The first unstable syntax of a definition that has passed `check`."""
        gates = [self.gate]
        for rule in self.rules():
            gates.append(rule.template().gate)
            gates += [
                Gate("macro_guard_matcher", each.written.dollar)
                for each in rule.automaton().variables
                if each.specifier == "guard"
            ]
        return next((gate for gate in gates if gate is not None), None)

    def apply(self, step: Step, budget: Budget, keep: bool) -> list[Token]:
        """Transcribes the first rule that matches. With `keep`, the step retains its bindings and output."""
        if not self._is_checked:
            self.check()
        arguments = step.arguments
        for rule in self._candidates(arguments):
            automaton = rule.automaton()
            verdict = automaton.prefilter.check(arguments)
            if verdict is FAILS:
                continue
            step.rule = rule.number
            bindings: list[Binding] | None
            if verdict is MATCHES:
                bindings = automaton.prefilter.bind(arguments, [])
            else:
                match = Match(automaton, budget)
                bindings = match.run(arguments)
                if bindings is not None and match.gates:
                    step.gate = match.gates[0]
            if bindings is not None:
                if keep:
                    step.bindings = bindings
                template = rule.template()
                step.gate = step.gate or template.gate
                output = template.transcribe(bindings, step, budget)
                if keep:
                    step.output = output
                return output
        step.rule = NO_RULE
        raise Failure(Status.NO_MATCH, f"no rule of `{self.name}!` matches this call", step.path[-1])

    def makes_nothing_of(self, arguments: Group) -> bool:
        """Whether the prefilter alone shows that a rule with an empty body takes the call."""
        for rule in self._candidates(arguments) if self._is_checked and self._has_empty_rule else []:
            verdict = rule.automaton().prefilter.check(arguments)
            if verdict is not FAILS:
                return verdict is MATCHES and not rule.body.tokens
        return False

    def _candidates(self, arguments: Group) -> list[Rule]:
        rules = self.rules()
        if not self._openings:
            return rules
        texts: list[str] = []
        for token in pieces_of(arguments)[:2]:
            if token.kind == PLACEHOLDER:
                break
            texts.append(token.text if token.text in self._openings else "")
        key = tuple(texts)
        found = self._by_opening.get(key)
        if found is None:
            shorter = [rule for size in range(len(key)) for rule in self._exactly.get(key[:size], [])]
            found = sorted(shorter + self._starting.get(key, []), key=lambda rule: rule.number)
            self._by_opening[key] = found
        return found


def macro_of(step: Step) -> Macro:
    """With its rules, which `step.macro` does not show."""
    macro = step.macro
    assert isinstance(macro, Macro)
    return macro


def matched_rule(step: Step) -> Rule:
    """Of a step that got as far as one."""
    return macro_of(step).rules()[step.rule]


def _split_rules(body: Group, macro: Macro) -> list[Rule]:
    tokens = body.tokens
    if not tokens:
        raise Failure(Status.INVALID, "a macro needs at least one rule", body, "add one, such as `() => {};`")
    rules: list[Rule] = []
    start = 0
    while start < len(tokens):
        words = _invocation_style(tokens[start : start + 3])
        if words:
            macro.gate = macro.gate or Gate("macro_" + tokens[start + words - 2].text, tokens[start])
        rule = tokens[start + words : start + words + 4] or tokens[-1:]
        start += words + 4
        matcher = rule[0]
        if not isinstance(matcher, Group):
            raise _expected("a matcher in delimiters", rule, 0)
        if len(rule) < 2 or rule[1].text != "=>":
            raise _expected("`=>`", rule, 1)
        output = rule[2] if len(rule) > 2 else None
        if not isinstance(output, Group):
            raise _expected("a body in delimiters", rule, 2)
        if len(rule) == 4 and rule[3].text != ";":
            raise _expected("`;` between two rules", rule, 3)
        if not words:
            rules.append(Rule(len(rules), matcher, output, macro))
    return rules


def _invocation_style(tokens: list[Token]) -> int:
    """The length of `attr(…)`, `unsafe attr(…)` or `derive()` before a rule, which no call takes."""
    if len(tokens) < 3 or isinstance(tokens[0], Group):
        return 0
    texts = [token.text for token in tokens]
    return (
        3 if texts == ["unsafe", "attr", "("] else 2 if texts[:2] in (["attr", "("], ["derive", "("]) else 0
    )


def _expected(what: str, rule: list[Token], index: int) -> Failure:
    found = describe(rule[index]) if index < len(rule) else "the end of the macro"
    help = "a rule is written `(matcher) => { body };`"
    return Failure(Status.INVALID, f"expected {what}, found {found}", rule[min(index, len(rule) - 1)], help)
