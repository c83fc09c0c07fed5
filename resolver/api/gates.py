"""What an item's gate asks of a crate's features, and which features would make it hold."""

from collections.abc import Mapping, Sequence

from grammar.cfg import TRUE, Cfg, IsSet, simplified


def without_met(gate: Cfg, is_set: IsSet) -> Cfg:
    """Less the parts that name no feature and hold anyway, such as `not(loom)`."""
    if not _names_a_feature(gate):
        return TRUE if gate.holds(is_set) else gate
    if gate.operator in ("option", "not"):
        return gate
    kept = [without_met(operand, is_set) for operand in gate.operands]
    if gate.operator == "any":
        kept = [one for one in kept if _names_a_feature(one) or one.holds(is_set) is not False]
    return simplified(gate.operator, kept)


def _names_a_feature(gate: Cfg) -> bool:
    return gate.name == "feature" or any(map(_names_a_feature, gate.operands))


def features_to_add(gate: Cfg, is_set: IsSet) -> list[str] | None:
    """The fewest features that make it hold; None if no choice of features does."""
    if gate.holds(is_set) is not False:
        return []
    if gate.operator in ("option", "not"):
        return features_in(gate) or None
    choices = [features_to_add(operand, is_set) for operand in gate.operands]
    possible = [choice for choice in choices if choice is not None]
    if gate.operator == "any":
        return min(possible, key=len, default=None)
    return None if None in choices else list(dict.fromkeys(name for choice in possible for name in choice))


def features_in(gate: Cfg) -> list[str]:
    """The features that it asks for, not those that it forbids."""
    if gate.operator in ("option", "not"):
        return [gate.value] if gate.name == "feature" and gate.value is not None else []
    return list(dict.fromkeys(name for operand in gate.operands for name in features_in(operand)))


def names_in(gate: Cfg) -> set[str]:
    """Of the options that it tests."""
    return {option.name for option in gate.options()}


def implied_features(table: Mapping[str, Sequence[str]], feature: str) -> list[str]:
    """The feature, and all that it turns on."""
    found = [feature]
    for name in found:
        found += [other for other in table.get(name, ()) if other not in found]
    return found
