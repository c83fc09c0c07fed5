"""The expander's unknown conditions, as numbered gates from which the platform's part is gone."""

from expander.crates import Crate
from expander.nameres.cfg import CERTAIN, Conditions
from expander.nameres.names import GUESSED
from grammar.lexer import lex
from grammar.literals import only_string
from grammar.tokens import Group, Token, name_of, split_at
from resolver.api.gates import FALSE, TRUE, combined
from resolver.api.index import ALWAYS, NONE, Condition


class Gates:
    def __init__(self, crate: Crate, table: list[Condition]) -> None:
        self._crate = crate
        self._table = table
        self._parsed: dict[str, Condition] = {GUESSED: TRUE}
        self._by_conditions = {CERTAIN: ALWAYS}
        self._numbers: dict[Condition, int] = {TRUE: ALWAYS, FALSE: NONE}

    def number(self, conditions: Conditions) -> int:
        """NONE if the conditions can never hold together."""
        number = self._by_conditions.get(conditions)
        if number is None:
            for text in [text for text in conditions if text not in self._parsed]:
                self._parsed[text] = self._condition(lex(f"all({text})"))
            gate = combined("all", [self._parsed[text] for text in sorted(conditions)])
            number = self._by_conditions[conditions] = self._entered(gate)
        return number

    def any_of(self, alternatives: list[Conditions]) -> int:
        numbers = [self.number(conditions) for conditions in alternatives]
        if len(numbers) == 1:
            return numbers[0]
        return self._entered(combined("any", [self._table[number] for number in numbers if number != NONE]))

    def _entered(self, gate: Condition) -> int:
        if gate not in self._numbers:
            self._numbers[gate] = len(self._table)
            self._table.append(gate)
        return self._numbers[gate]

    def _condition(self, tokens: list[Token]) -> Condition:
        if not tokens:
            return TRUE
        name = name_of(tokens[0])
        if name in ("all", "any", "not") and isinstance(tokens[-1], Group):
            return combined(name, [self._condition(piece) for piece in split_at(tokens[-1].tokens, ",")])
        value = only_string(tokens[2:])
        holds = name == "true" if name in ("true", "false") else self._crate.cfg(name, value)
        return ("cfg", name, value) if holds is None else TRUE if holds else FALSE
