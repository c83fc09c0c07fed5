"""Checks that each `$name` in a rule's body is bound, and repeats as it does in the matcher."""

from __future__ import annotations

from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

from expander.diagnose.excerpts import Label
from expander.lint.findings import Finding, LintCode
from expander.lint.reachability import is_always_bound
from expander.rules.dollar_syntax import Computed, Element, Nested, Repetition, Variable, elements
from expander.rules.macros import Rule
from expander.rules.specifiers import SPECIFIERS
from expander.std_names import STD_PRELUDE_MACROS
from grammar.tokens import Token, name_of


class _Binder(NamedTuple):
    variable: Variable
    repetitions: list[Repetition]  # those around it in its matcher, outermost first
    start: int  # how many repetitions of the body are around that matcher, if it is a nested definition's


def check_metavariables(rule: Rule) -> list[Finding]:
    check = _Check(rule)
    scope: dict[str, _Binder] = {}
    check.bind(elements(rule.matcher.tokens, True), {}, scope, [], 0)
    check.body(elements(rule.body.tokens, False), scope, [])
    return check.findings


class _Check:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.findings: list[Finding] = []
        self.passed_on: set[str] = set()  # bound by a matcher that the body hands to another macro

    def bind(
        self,
        matcher: list[Element],
        outer: dict[str, _Binder],
        scope: dict[str, _Binder],
        around: list[Repetition],
        start: int,
    ) -> None:
        """In a nested definition's matcher, a name that the outer rule binds is a use."""
        for element in matcher:
            if isinstance(element, Variable) and element.name.text != "crate":
                name = name_of(element.name)
                if name in outer or name in self.passed_on:
                    self.use(element, outer, around)
                elif name in scope:
                    first = Label(scope[name].variable.dollar, "first bound here")
                    message = f"the matcher binds `${name}` twice"
                    help = "give one of them another name"
                    self.findings.append(
                        Finding(LintCode.UNBOUND_METAVARIABLE, element.dollar, message, help, "", first)
                    )
                else:
                    scope[name] = _Binder(element, around[start:], start)
            elif isinstance(element, Nested):
                self.bind(element.body, outer, scope, around, start)
            elif isinstance(element, Repetition):
                self.bind(element.body, outer, scope, [*around, element], start)

    def body(self, body: list[Element], scope: dict[str, _Binder], around: list[Repetition]) -> None:
        for index, element in enumerate(body):
            if isinstance(element, Variable):
                if name_of(element.name) not in scope and _has_specifier(body, index):
                    self.passed_on.add(name_of(element.name))
                self.use(element, scope, around)
            elif isinstance(element, Nested) and is_nested_definition(body, index):
                self.definition(element.body, scope, around)
            elif isinstance(element, Nested):
                if _text_at(body, index - 1) == "!" and _text_at(body, index - 2) not in STD_PRELUDE_MACROS:
                    self.passed_on.update(_closure_parameters(element.body) - scope.keys())
                self.body(element.body, scope, around)
            elif isinstance(element, Repetition):
                self.repetition(element, scope, around)

    def definition(self, rules: list[Element], outer: dict[str, _Binder], around: list[Repetition]) -> None:
        scope: dict[str, _Binder] = {}
        for index, element in enumerate(rules):
            if isinstance(element, Nested) and _text_at(rules, index + 1) == "=>":
                scope = {}
                self.bind(element.body, outer, scope, around, len(around))
            elif isinstance(element, Repetition):
                self.definition(element.body, outer, [*around, element])
            else:
                self.body([element], {**outer, **scope}, around)

    def repetition(self, written: Repetition, scope: dict[str, _Binder], around: list[Repetition]) -> None:
        self.body(written.body, scope, [*around, written])
        binders = [scope.get(name) for name in _names_in(written.body)]
        if all(each is not None and each.start + len(each.repetitions) <= len(around) for each in binders):
            message = "nothing in this repetition repeats at its depth"
            help = "use a variable that the matcher has in as many `$(…)`, or remove this repetition"
            self.findings.append(Finding(LintCode.REPETITION_DEPTH, written.group, message, help))

    def use(self, variable: Variable, scope: dict[str, _Binder], around: list[Repetition]) -> None:
        name = name_of(variable.name)
        binder = scope.get(name)
        if binder is None:
            if name != "crate":
                self.unbound(variable, name, scope)
            return
        used_in = around[binder.start :]
        bound = Label(binder.variable.dollar, f"bound at depth {len(binder.repetitions)}")
        for depth, matched in enumerate(binder.repetitions):
            if depth == len(used_in):
                wrapped = "$" + name
                for each in reversed(binder.repetitions[depth:]):
                    wrapped = f"$({wrapped}){each.separator.text if each.separator else ''}{each.operator}"
                message = f"`${name}` is still repeating here"
                label = f"used at depth {len(used_in)}"
                self.findings.append(
                    Finding(
                        LintCode.REPETITION_DEPTH,
                        variable.dollar,
                        message,
                        f"write `{wrapped}`",
                        label,
                        bound,
                    )
                )
                return
            if used_in[depth].operator != matched.operator:
                is_own = variable.key in self.rule.automaton().by_key and len(binder.repetitions) == 1
                may_be_empty = used_in[depth].operator == "+" and not (
                    is_own and is_always_bound(self.rule, name)
                )
                self.findings.append(_other_operator(variable, used_in[depth], matched, may_be_empty))

    def unbound(self, variable: Variable, name: str, scope: dict[str, _Binder]) -> None:
        if name in self.passed_on:
            message = f"`${name}` is bound only if another macro makes a definition of this"
            help = "write the `macro_rules!` in this rule, or allow this"
            self.findings.append(Finding(LintCode.METAVARIABLE_STYLE, variable.dollar, message, help))
            return
        near = list(scope) if len(scope) == 1 else get_close_matches(name, list(scope), 1)
        help = f"bind it in the matcher, as in `${name}:expr`"
        if near:
            help = f"write `${near[0]}`, or {help}"
        message = f"the matcher binds no `${name}`"
        self.findings.append(
            Finding(LintCode.UNBOUND_METAVARIABLE, variable.dollar, message, help, "not bound")
        )


def _other_operator(variable: Variable, used: Repetition, matched: Repetition, may_be_empty: bool) -> Finding:
    name = name_of(variable.name)
    message = f"`${name}` is matched with `{matched.operator}`, but repeats here with `{used.operator}`"
    code = LintCode.METAVARIABLE_STYLE
    if may_be_empty:
        code, message = LintCode.EMPTY_REPETITION, message + ", which fails if a call has none"
    bound = Label(matched.group, "matched here")
    return Finding(code, variable.dollar, message, "use the same operator in both", "", bound)


def is_nested_definition(body: list[Element], index: int) -> bool:
    """Whether the group at an index follows `macro_rules! name` or `macro_rules! $name`."""
    return _text_at(body, index - 3) == "macro_rules" and _text_at(body, index - 2) == "!"


def _closure_parameters(arguments: list[Element]) -> set[str]:
    """The `T` of `with_type!(dtype, |$T| f::<$T>())`, whose macro makes a definition of the closure."""
    names: set[str] = set()
    for start in range(1, len(arguments)):
        if _text_at(arguments, start - 1) == "|" and (start == 1 or _text_at(arguments, start - 2) == ","):
            for element in takewhile(lambda each: not _is_bar(each), arguments[start:]):
                if isinstance(element, Variable):
                    names.add(name_of(element.name))
    return names


def _is_bar(element: Element) -> bool:
    return isinstance(element, Token) and element.text == "|"


def _has_specifier(body: list[Element], index: int) -> bool:
    return _text_at(body, index + 1) == ":" and _text_at(body, index + 2) in SPECIFIERS


def _text_at(body: list[Element], index: int) -> str:
    element = body[index] if 0 <= index < len(body) else None
    return element.text if isinstance(element, Token) else ""


def _names_in(body: list[Element]) -> list[str]:
    return [name_of(variable.name) for variable in variables_in(body)]


def variables_in(body: list[Element]) -> list[Variable]:
    """The metavariables at any depth, without `$crate`."""
    found: list[Variable] = []
    for element in body:
        if isinstance(element, Variable) and element.name.text != "crate":
            found.append(element)
        elif isinstance(element, (Nested, Repetition)):
            found += variables_in(element.body)
        elif isinstance(element, Computed):
            found += [each for each in element.arguments if isinstance(each, Variable)]
    return found
