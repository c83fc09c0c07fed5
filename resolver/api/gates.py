"""The conditions on an item: whether they hold in a workspace, and which features would make them."""

from collections.abc import Callable, Iterable
from typing import Final

from resolver.api.index import Condition

TRUE: Final[Condition] = ("all",)
FALSE: Final[Condition] = ("any",)

Cfg = Callable[[str, str | None], bool | None]


def combined(operator: str, operands: Iterable[Condition]) -> Condition:
    """`all`, `any` or `not` of the operands, simplified."""
    if operator == "not":
        inner = combined("all", operands)
        if inner in (TRUE, FALSE):
            return TRUE if inner == FALSE else FALSE
        negated: Condition = inner[1] if inner[0] == "not" else ("not", inner)
        return negated
    opposite, decisive = ("any", FALSE) if operator == "all" else ("all", TRUE)
    flat = {
        part: None for operand in operands for part in (operand[1:] if operand[0] == operator else [operand])
    }
    if decisive in flat or any(("not", part) in flat for part in flat):
        return decisive
    # all(a, any(a, b)) is a
    kept = [part for part in flat if part[0] != opposite or not any(inner in flat for inner in part[1:])]
    return kept[0] if len(kept) == 1 else (operator, *kept)


def holds(condition: Condition, cfg: Cfg) -> bool | None:
    operator = condition[0]
    if operator == "cfg":
        return cfg(condition[1], condition[2])
    if operator == "not":
        inner = holds(condition[1], cfg)
        return None if inner is None else not inner
    decisive = operator == "any"
    result: bool | None = not decisive
    for operand in condition[1:]:
        inner = holds(operand, cfg)
        if inner is decisive:
            return decisive
        result = None if inner is None else result
    return result


def without_met(condition: Condition, cfg: Cfg) -> Condition:
    """Less the parts that name no feature and hold anyway, such as `not(loom)`."""
    if not _names_a_feature(condition):
        return TRUE if holds(condition, cfg) else condition
    if condition[0] in ("cfg", "not"):
        return condition
    kept = [without_met(operand, cfg) for operand in condition[1:]]
    possible = [one for one in kept if _names_a_feature(one) or holds(one, cfg) is not False]
    return combined(condition[0], possible if condition[0] == "any" else kept)


def _names_a_feature(condition: Condition) -> bool:
    return condition[1] == "feature" if condition[0] == "cfg" else any(map(_names_a_feature, condition[1:]))


def features_to_add(condition: Condition, cfg: Cfg) -> list[str] | None:
    """The fewest features that make it hold; None if no choice of features does."""
    if holds(condition, cfg) is not False:
        return []
    operator = condition[0]
    if operator == "cfg":
        return [condition[2]] if condition[1] == "feature" else None
    if operator == "not":
        return None
    choices = [features_to_add(operand, cfg) for operand in condition[1:]]
    possible = [choice for choice in choices if choice is not None]
    if operator == "any":
        return min(possible, key=len, default=None)
    return None if None in choices else list(dict.fromkeys(name for choice in possible for name in choice))


def features_in(condition: Condition) -> list[str]:
    """The features that it asks for, not those that it forbids."""
    if condition[0] in ("cfg", "not"):
        return [condition[2]] if condition[1] == "feature" else []
    return list(dict.fromkeys(name for operand in condition[1:] for name in features_in(operand)))


def names_in(condition: Condition) -> set[str]:
    """Of the cfgs that it tests."""
    return {condition[1]} if condition[0] == "cfg" else set().union(*map(names_in, condition[1:]))


def spelled(condition: Condition) -> str:
    if condition[0] == "cfg":
        return str(condition[1]) if condition[2] is None else f'{condition[1]} = "{condition[2]}"'
    return f"{condition[0]}({', '.join(map(spelled, condition[1:]))})"
