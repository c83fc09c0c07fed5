"""Configuration predicates, such as `all(unix, feature = "std")`. One is true, false, or unknown (None).

`parser/cfg_predicates.py` reads them from tokens. This module imports nothing of ours, so a look-up in a
stored index starts without the lexer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Final, Literal

Operator = Literal["option", "all", "any", "not", "malformed"]
# Whether the option `name`, or `name = "value"`, is set. None if only a build can tell.
IsSet = Callable[[str, str | None], bool | None]
PackedCfg = tuple[Operator, str, str | None, tuple[Any, ...], str]  # plain data, for a store


class Cfg:
    """Make one with the functions below. They return the same object for equal predicates."""

    __slots__ = ("name", "operands", "operator", "spelling", "text", "value")

    def __init__(
        self, operator: Operator, name: str, value: str | None, operands: tuple[Cfg, ...], spelling: str
    ) -> None:
        self.operator: Final[Operator] = operator
        self.name: Final = name  # of an option, or the first word of a malformed predicate
        self.value: Final = value
        self.operands: Final = operands
        self.spelling: Final = spelling  # empty unless it was written in another way than we would print it
        if spelling or operator == "malformed":
            text = spelling
        elif operator == "option":
            text = name if value is None else f'{name} = "{value}"'
        else:
            text = f"{operator}({', '.join([operand.text for operand in operands])})"
        self.text: Final[str] = text

    def holds(self, is_set: IsSet) -> bool | None:
        """A malformed predicate is unknown, which keeps its code and leaves the complaint to the compiler."""
        operator = self.operator
        if operator == "option":
            return is_set(self.name, self.value)
        if operator == "malformed":
            return None
        if operator == "not":
            inner = self.operands[0].holds(is_set)
            return None if inner is None else not inner
        decisive = operator == "any"
        result: bool | None = not decisive
        for operand in self.operands:
            inner = operand.holds(is_set)
            if inner is None:
                result = None
            elif inner == decisive:
                return decisive
        return result

    def options(self) -> list[Cfg]:
        """Those that it tests at any depth, in the order of its text."""
        if self.operator == "option":
            return [self]
        return [option for operand in self.operands for option in operand.options()]

    def pack(self) -> PackedCfg:
        operands = tuple([operand.pack() for operand in self.operands])
        return (self.operator, self.name, self.value, operands, self.spelling)

    def __repr__(self) -> str:
        return f"cfg({self.text})"


_INTERNED: Final[dict[object, Cfg]] = {}


def _interned(
    operator: Operator, name: str, value: str | None, operands: tuple[Cfg, ...], spelling: str
) -> Cfg:
    key: object = (operator, name, value, operands, spelling)
    known = _INTERNED.get(key)
    if known is None:
        return _INTERNED.setdefault(key, Cfg(operator, name, value, operands, spelling))
    return known


def option(name: str, value: str | None = None, spelling: str = "") -> Cfg:
    return _interned("option", name, value, (), spelling)


def all_of(operands: Iterable[Cfg]) -> Cfg:
    return _interned("all", "", None, tuple(operands), "")


def any_of(operands: Iterable[Cfg]) -> Cfg:
    return _interned("any", "", None, tuple(operands), "")


def negation(operand: Cfg) -> Cfg:
    return _interned("not", "", None, (operand,), "")


def constant(value: bool, spelling: str) -> Cfg:
    """`all()` or `any()` under another name, such as `true`."""
    return _interned("all" if value else "any", "", None, (), spelling)


def malformed(first_word: str, spelling: str) -> Cfg:
    return _interned("malformed", first_word, None, (), spelling)


def unpack(packed: PackedCfg) -> Cfg:
    operator, name, value, operands, spelling = packed
    return _interned(operator, name, value, tuple([unpack(operand) for operand in operands]), spelling)


TRUE: Final = all_of(())
FALSE: Final = any_of(())


def simplified(operator: Operator, operands: Iterable[Cfg]) -> Cfg:
    """`all` or `any` of operands that are simplified already, or `not` of all of them."""
    if operator == "not":
        inner = simplified("all", operands)
        if inner is TRUE or inner is FALSE:
            return TRUE if inner is FALSE else FALSE
        return inner.operands[0] if inner.operator == "not" else negation(inner)
    decisive = FALSE if operator == "all" else TRUE
    flat: dict[Cfg, None] = {}
    for operand in operands:
        for part in operand.operands if operand.operator == operator else (operand,):
            flat[part] = None
    if decisive in flat or any(_is_negation_of_one(part, flat) for part in flat):
        return decisive
    # `all(a, any(a, b))` is `a`.
    kept = [
        part
        for part in flat
        if part.operator != decisive.operator or not any(inner in flat for inner in part.operands)
    ]
    return kept[0] if len(kept) == 1 else _interned(operator, "", None, tuple(kept), "")


def _is_negation_of_one(cfg: Cfg, others: dict[Cfg, None] | Conditions) -> bool:
    return cfg.operator == "not" and cfg.operands[0] in others


Conditions = frozenset[Cfg]  # the unknown predicates that something is under; all of them must hold

CERTAIN: Final[Conditions] = frozenset()


def contradict(first: Conditions, second: Conditions) -> bool:
    """Whether one has `a` and the other `not(a)`."""
    return any(_is_negation_of_one(cfg, second) for cfg in first) or any(
        _is_negation_of_one(cfg, first) for cfg in second
    )


def in_order(conditions: Conditions) -> list[Cfg]:
    return sorted(conditions, key=lambda cfg: cfg.text)


def sorted_texts(conditions: Conditions) -> list[str]:
    """For a message or a key."""
    return sorted([cfg.text for cfg in conditions])
