"""The members that a type has from its own impls, from its traits and through `Deref`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from resolver.api.index import (
    BLANKET,
    BY_REFERENCE,
    FROM_RUSTDOC,
    NONE,
    ApiItem,
    ItemKind,
)
from resolver.api.library import ApiCrate
from resolver.api.read import type_arguments
from resolver.api.read.implementations import (
    IMPLEMENTING,
    LONGEST_CHAIN,
    Implementation,
    Reach,
    aliased,
    impls_of,
    own_impls,
    supertraits,
)
from resolver.api.read.path_walk import Found, Type, Walk, preferred_first
from resolver.api.read.user_paths import family
from resolver.api.std_items import (
    FAMILIAR_TRAITS,
    TRAITS_WITH_DEFAULTS,
)


def inherent(found: Found, impls: list[Implementation]) -> list[Found]:
    """The items of the inherent impls. Rustdoc's count only where the source has none of the name."""
    members = [
        Found(one.crate, number, found.gates, found.is_hidden) for one in impls for number in one.impl.members
    ]
    written = {member.item.name for member in members if not member.crate.layer}
    return [member for member in members if not member.crate.layer or member.item.name not in written]


def trait_items(found: Found, one: Implementation, brief: bool = False) -> list[Found]:
    """What an impl of a trait gives a type. `brief` spares reading std where the impl itself says enough."""
    impl = one.impl
    hops = (*found.gates, (one.crate, impl.gate))
    is_enough = brief and one.std_path and impl.trait_name not in TRAITS_WITH_DEFAULTS
    trait = None if is_enough else one.trait()
    if trait is not None:
        return [
            Found(trait.crate, number, hops) for number in trait.crate.index.members.get(trait.number, ())
        ]
    defines = impl.defines or [
        (name, "") for name in FAMILIAR_TRAITS.get(impl.trait_name, ()) if one.is_familiar
    ]
    items = []
    for name, signature in defines:
        kind: ItemKind = "assoc_type" if signature.startswith("type ") else "method"
        kind = "assoc_const" if signature.startswith(f"const {name}") else kind
        path, flags = f"{found.item.path}::{name}", impl.flags & FROM_RUSTDOC
        items.append(ApiItem(kind, name, path, flags, impl.gate, signature or impl.header, span=impl.span))
    return [Found(one.crate, NONE, hops, False, item) for item in items]


def deref_targets(found: Found, impls: list[Implementation]) -> Iterator[tuple[Implementation, Found | None]]:
    """Each `Deref` of the chain with its target, which is None for an open parameter or an absent source."""
    seen = set()
    given = aliased(found)[-1].arguments
    for _ in range(LONGEST_CHAIN):
        deref = next((one for one in impls if one.impl.trait_name == "Deref" and one.is_built), None)
        if deref is None or deref.impl.flags & BLANKET or deref in seen:
            return
        seen.add(deref)
        given = type_arguments.bound_parameters(deref.crate, deref.impl, given)
        crate, shape, given = type_arguments.substituted(Type(deref.crate, deref.impl.target_shape, given))
        refs = deref.impl.target or (shape[0] if isinstance(shape, tuple) else ())
        targets = Walk().targets(crate, refs, IMPLEMENTING)
        given = type_arguments.arguments_of(crate, shape, given)
        target = targets[0]._replace(hops=found.gates, arguments=given) if targets else None
        yield deref, target
        if target is None:
            return
        given = aliased(target)[-1].arguments
        impls = [one for alias in aliased(target) for one in own_impls(alias)]


def takes_self(signature: str) -> bool:
    """Only a method that takes `self` is reached through `Deref`."""
    return bool(re.search(r"\(\s*(&\s*('\w+\s+)?)?(mut\s+)?self\b", signature))


def inherent_through(target: Found) -> list[Found]:
    """The methods and fields that a `Deref` to this type lends."""
    impls = [one for alias in aliased(target) for one in own_impls(alias)]
    members = inherent(target, impls)
    holder = aliased(target)[-1]
    if holder.stand_in is None:
        members += [holder.inner(holder.crate, n) for n in holder.crate.index.members.get(holder.number, ())]
    return [member for member in members if member.item.kind == "field" or takes_self(member.item.signature)]


class Member(NamedTuple):
    found: Found
    source: Implementation | None = None  # the impl of a trait that gives it, or the `Deref` that leads to it


def members_named(found: Found, name: str, reach: Reach = Reach.PATH) -> list[Member]:
    """What `Type::name` or `value.name` is: the type's own, else a trait's, else through `Deref`."""
    walk = Walk()
    chain = aliased(found)
    own = [member for one in chain for member in walk.child(one, name)]
    local = inherent(found, [one for alias in chain for one in own_impls(alias)])
    if own := preferred_first(own + [member for member in local if member.item.name == name]):
        return [Member(member) for member in own]
    if found.item.kind == "trait":
        inherited = _inherited(found, name, set())
        return inherited or (
            _from_traits(found, impls_of(found, reach), name) if reach is not Reach.PATH else []
        )
    impls = impls_of(found, reach)
    members = [Member(member) for member in inherent(found, impls) if member.item.name == name]
    members = members or _from_traits(found, impls, name)
    for deref, target in deref_targets(found, impls) if not members else ():
        if target is None:
            break
        if reached := [member for member in inherent_through(target) if member.item.name == name]:
            return [Member(member, deref) for member in preferred_first(reached)]
        given = _from_traits(target, extensions_through(target, reach), name)
        if given := [member for member in given if takes_self(member.found.item.signature)]:
            return given
    return members


def _from_traits(found: Found, impls: list[Implementation], name: str) -> list[Member]:
    def rank(one: Implementation) -> tuple[bool, bool, bool]:
        return not one.is_built, one.is_conditional, family(one.crate) != family(found.crate)

    members = []
    for one in sorted(impls, key=rank):
        if one.impl.trait_name and any(
            item.item.name == name for item in trait_items(found, one, brief=True)
        ):
            members += [Member(member, one) for member in trait_items(found, one) if member.item.name == name]
    return members


def extensions_through(target: Found, reach: Reach) -> list[Implementation]:
    """The impls of a `Deref`'s target, less std's traits, which seldom mean the same for what wraps it."""
    impls = [one for one in impls_of(target, reach) if not one.impl.flags & BY_REFERENCE]
    return [one for one in impls if one.impl.trait_name and not one.std_path]


def _inherited(trait: Found, name: str, seen: set[tuple[ApiCrate, int]]) -> list[Member]:
    seen.add((trait.crate, trait.number))
    for parent in supertraits(trait):
        if (parent.crate, parent.number) not in seen:
            own = [Member(member) for member in Walk().child(parent._replace(hops=trait.gates), name)]
            if found := own or _inherited(parent, name, seen):
                return found
    return []
