"""For an unmet bound: the feature that adds the impl, or the types that have one."""

import re
from collections.abc import Iterator

from plugin.hints import hint_text, likely_items
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import bare_path, is_visible, public, type_spelled
from plugin.runner.compiler_messages import Hint
from resolver.api.index import BLANKET, TYPE_KINDS, UNNAMEABLE
from resolver.api.likeness import likeness
from resolver.api.read import implementations
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.user_paths import family
from resolver.api.std_items import FAMILIAR_TRAITS, PRELUDE, SYSROOT

_UNMET = r"the trait `(?P<trait>[^`]+)` is not implemented for (?:[\w ]+ )?`(?P<type>[^`]+)`"
_MOST_TYPES = 6


def hints(case: ErrorCase) -> Iterator[Hint]:
    unmet = re.search(_UNMET, case.words) if case.code == "E0277" else None
    if not unmet:
        return
    trait_path, type_path = bare_path(unmet["trait"]), bare_path(unmet["type"])
    name = trait_path[-1]
    is_std = trait_path[0] in SYSROOT or (len(trait_path) == 1 and name in {*PRELUDE, *FAMILIAR_TRAITS})
    # The message has the trait as the user would write it, and the label as it is defined.
    written = re.match(rf"the trait bound `.*: ((?:\w+::)*{name})\b", case.error.message)
    trait = (
        None
        if is_std
        else type_spelled(case, written[1] if written else unmet["trait"], implementations.TRAIT)
    )
    if not is_std and trait is None:
        return
    subject = None if case.is_about_own_type else type_spelled(case, unmet["type"])
    named = (
        [one for one in implementations.impls_of(subject.found) if one.impl.trait_name == name]
        if subject
        else []
    )
    impls = [one for one in named if (_is_of(one, trait.found) if trait else one.std_path)]
    if subject and impls and not any(one.is_built for one in impls):
        gates = (*subject.found.hops, (impls[0].crate, impls[0].impl.gate))
        yield from hint_text.switch_on(f"`impl {name} for {type_path[-1]}`", gates)
        return
    is_listed = re.search("implements? trait|is implemented for", case.words) and " others" not in case.words
    is_derived = case.is_about_own_type and "#[derive" in case.words
    if not trait or is_listed or is_derived or "<" in unmet["trait"]:
        return
    if types := implementors(case, trait.found, type_path[-1] if type_path else ""):
        yield Hint("implementors", f"`{name}` is implemented for {', '.join(types)}")


def _is_of(one: implementations.Implementation, trait: Found) -> bool:
    """Two crates' traits may share a name. An optional dependency that is off is known only by its name."""
    if found := one.trait():
        return found[:2] == trait[:2]
    starts = [ref.removeprefix("$").partition("::")[0] for ref in one.impl.trait if isinstance(ref, str)]
    return any(start.partition("_")[0] == family(trait.crate) for start in starts)


def implementors(case: ErrorCase, trait: Found, wanted: str) -> list[str]:
    """The implementors that rustc did not list. Those most like the failing type come first."""
    scored: dict[Found, float] = {}
    for one in implementations.implementors(trait):
        own = tuple(ref for ref in one.impl.type if isinstance(ref, int))
        for found in (
            Walk().targets(one.crate, own, TYPE_KINDS)
            if one.is_built and not one.impl.flags & BLANKET
            else ()
        ):
            name = found.item.name
            is_listed = re.search(rf"(?m)^\s+`?(\w+::)*{name}\b", case.words)
            if is_visible(found) and not found.item.flags & UNNAMEABLE and not is_listed:
                scored[found] = likeness(wanted, name) + likely_items.prominence(found, name)
    best = sorted(scored, key=lambda found: -scored[found])[:_MOST_TYPES]
    return [public(case, found).path for found in best if scored[found] > scored[best[0]] - 0.4]
