"""The expander's unknown conditions, as numbered gates from which the platform's part is gone."""

from expander.crates import Crate
from grammar.cfg import CERTAIN, FALSE, TRUE, Cfg, Conditions, PackedCfg, in_order, option, simplified, unpack
from resolver.api.index import ALWAYS, NONE


class Gates:
    def __init__(self, crate: Crate, table: list[PackedCfg]) -> None:
        self._crate = crate
        self._table = table
        self._gates = [unpack(packed) for packed in table]
        self._undecided_parts: dict[Cfg, Cfg] = {}
        self._by_conditions = {CERTAIN: ALWAYS}
        self._numbers = {gate: number for number, gate in enumerate(self._gates)}
        self._numbers[FALSE] = NONE

    def number(self, conditions: Conditions) -> int:
        """NONE if the conditions can never hold together."""
        number = self._by_conditions.get(conditions)
        if number is None:
            gate = simplified("all", [self._undecided(cfg) for cfg in in_order(conditions)])
            number = self._by_conditions[conditions] = self._entered(gate)
        return number

    def cfg(self, number: int) -> Cfg:
        return self._gates[number]

    def any_of(self, alternatives: list[Conditions]) -> int:
        numbers = [self.number(conditions) for conditions in alternatives]
        if len(numbers) == 1:
            return numbers[0]
        return self._entered(simplified("any", [self._gates[number] for number in numbers if number != NONE]))

    def _entered(self, gate: Cfg) -> int:
        if gate not in self._numbers:
            self._numbers[gate] = len(self._table)
            self._gates.append(gate)
            self._table.append(gate.pack())
        return self._numbers[gate]

    def _undecided(self, cfg: Cfg) -> Cfg:
        """What is left of a predicate once the options that the crate knows are put in."""
        left = self._undecided_parts.get(cfg)
        if left is None:
            if cfg.operator == "option" or cfg.operator == "malformed":
                holds = self._crate.cfg(cfg.name, cfg.value)
                left = option(cfg.name, cfg.value) if holds is None else TRUE if holds else FALSE
            else:
                left = simplified(cfg.operator, [self._undecided(operand) for operand in cfg.operands])
            self._undecided_parts[cfg] = left
        return left
