"""Made-up input for a piece of a macro's rule, so that a call in it can be matched before it is ever used."""

from __future__ import annotations

from typing import Final

from expander.rules.dollar_syntax import Element, Nested, Repetition, Variable, elements
from expander.rules.macros import Rule
from expander.rules.marks import CrateToken
from grammar.lexer import lex
from grammar.parser.entry import parse
from grammar.tokens import Fragment, Group, Token

LETTER: Final = "\u01c2"  # marks a stand-in: valid in a name, but no real name has it
# How to spell a fragment around a name. Any other kind is the name alone.
_SPELLINGS: Final = {
    "block": "{{{}}}",
    "item": "use {};",
    "lifetime": "'{}",
    "literal": '"{}"',
    "vis": "pub(in {})",
}
_SINGLE_TOKENS: Final = ("ident", "lifetime", "tt")


class StandIns:
    """Each repetition has `rounds` rounds, as far as it can, and a `tt` is spelled as `tree`."""

    def __init__(self, rule: Rule, rounds: int = 1, tree: str = "{}") -> None:
        self.rule = rule
        self.rounds = rounds
        self.tree = tree
        self.ends: dict[int, int] = {}  # of each `$name`, by the offset of its stand-in
        self.repetitions: list[Repetition] = []  # each before those inside it
        self.specifiers: set[str] = set()

    def group(self, group: Group) -> Group:
        return group.holding(self.tokens(elements(group.tokens, False)))

    def tokens(self, body: list[Element]) -> list[Token]:
        made: list[Token] = []
        for element in body:
            if isinstance(element, Token):
                made.append(element)
            elif isinstance(element, Nested):
                made.append(element.group.holding(self.tokens(element.body)))
            elif isinstance(element, Variable):
                made += self._variable(element)
            elif isinstance(element, Repetition):
                self.repetitions.append(element)
                count = max(self.rounds, 1 if element.operator == "+" else 0)
                for number in range(min(count, 1) if element.operator == "?" else count):
                    made += [element.separator] if number and element.separator is not None else []
                    made += self.tokens(element.body)
            else:
                made.append(element.group)
        return made

    def _variable(self, written: Variable) -> list[Token]:
        at = written.dollar
        variable = self.rule.automaton().by_key.get(written.key)
        if variable is None and written.name.text != "crate":
            return [at, written.name]
        self.ends[at.pos] = written.name.end
        if variable is None:
            return [CrateToken(at, self.rule.macro.unit)]
        kind = variable.specifier.removesuffix("_2021").removesuffix("_param")
        self.specifiers.add(kind)
        spelling = self.tree if kind == "tt" else _SPELLINGS.get(kind, "{}")
        tokens = lex(spelling.format(LETTER + variable.name))
        first = tokens[0]
        if kind not in _SINGLE_TOKENS:
            return [Fragment("$" + kind, tokens, parse(kind, tokens, at).kind, at)]
        return [
            first
            if isinstance(first, Group)
            else Token(first.kind, first.text, at.pos, at.origin, at.spacing)
        ]
