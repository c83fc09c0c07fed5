"""The impls of a type or a trait, across crates: written, derived and blanket ones."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import Literal, NamedTuple

from grammar.errors import CbhError
from resolver.api.index import (
    ALWAYS,
    BY_REFERENCE,
    CONDITIONAL,
    DERIVED,
    NEGATIVE,
    NONE,
    OF_REFERENCE,
    PRESUMED,
    ROOT,
    TYPE_KINDS,
    ApiItem,
    Impl,
    Refs,
    last_segment,
)
from resolver.api.library import ApiCrate, Library
from resolver.api.read import type_arguments
from resolver.api.read.extension_traits import extending
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.user_paths import family, family_of
from resolver.api.std_items import (
    DERIVES,
    FAMILIAR_TRAITS,
    NAMED_BY_DERIVES,
    PRELUDE,
    is_standard,
)


class Reach(Enum):
    """Where impls are looked for."""

    PATH = auto()  # in the crates on the item's path, and in std
    EXTENSIONS = auto()  # also in those that extend it with traits that the workspace can import
    WORKSPACE = auto()  # in every crate of the workspace, which indexes them all


TRAIT = frozenset({"trait"})
IMPLEMENTING = TYPE_KINDS | TRAIT  # a trait stands for its `dyn` type
_ASSUMED = {("marker", name) for name in ("Sized", "Send", "Sync", "Unpin")}
_TELLING_IN_STD = ("ToString", "ToOwned", "IntoIterator", "IntoFuture")
LONGEST_CHAIN = 10  # of aliases, or of `Deref`s


class Implementation(NamedTuple):
    crate: ApiCrate
    impl: Impl
    is_conditional: bool = False  # it rests on bounds that only the compiler can check

    @property
    def is_built(self) -> bool:
        return self.crate.holds(self.impl.gate) is not False

    @property
    def std_path(self) -> str:
        """The trait's path if it is the standard library's, known without reading that."""
        return std_path(self.crate, self.impl.trait)

    @property
    def is_presumed(self) -> bool:
        """Only the name of a derive, such as thiserror's `Error`, says that the type has the trait."""
        return bool(self.impl.flags & PRESUMED)

    @property
    def is_familiar(self) -> bool:
        return self.impl.trait_name in FAMILIAR_TRAITS and bool(self.std_path)

    def trait(self) -> Found | None:
        """None when its source is absent or its crate is off."""
        return next(iter(Walk().targets(self.crate, self.impl.trait, TRAIT)), None)


def std_path(crate: ApiCrate, refs: Refs) -> str:
    ref = refs[0] if len(refs) == 1 or (crate.is_std and refs) else ""
    if isinstance(ref, int):
        return f"std::{crate.index.item(ref).path}" if crate.is_std else ""
    if not is_standard(ref) or ref[0] == "!":
        return ""
    path = "std::" + ref.partition("::")[2]
    return PRELUDE.get(last_segment(path), path) if path.startswith("std::prelude::") else path


def _identity(crate: ApiCrate, refs: Refs) -> object:
    """A key that is equal for every spelling of one trait."""
    if path := std_path(crate, refs):
        return path.split("::")[1], last_segment(path)
    found = Walk().targets(crate, refs, TRAIT)
    return (found[0].crate.crate, found[0].item.path) if found else None


def _is_one_of(crate: ApiCrate, refs: Refs, wanted: Found) -> bool:
    if wanted.item.kind == "primitive":
        return f"!{wanted.item.name}" in refs
    if not wanted.crate.is_std:  # spares reading std, or any crate that cannot lead to it
        home = wanted.crate.library.crate(wanted.crate.crate)
        refs = tuple(ref for ref in refs if isinstance(ref, str) and _may_reach(crate, ref, home))
    same = Walk().targets(crate, refs, IMPLEMENTING)
    return any((one.crate.crate, one.item.path) == (wanted.crate.crate, wanted.item.path) for one in same)


def _may_reach(crate: ApiCrate, path: str, home: ApiCrate) -> bool:
    other = None if is_standard(path) else crate.dependency(path.partition("::")[0])
    return other is not None and (other is home or home in other.below)


def _mentioning(library: Library, side: Literal["trait", "type"], name: str) -> list[ApiCrate]:
    from resolver.api.search.coverage import mentioning  # most reads need no SQLite

    return mentioning(library, side, name)


def _neighbours(found: Found, reach: Reach) -> list[ApiCrate]:
    """The other crates whose impls may name a type or a trait."""
    library, name, is_trait = found.crate.library, found.item.name, found.item.kind == "trait"
    others = []
    if reach is Reach.WORKSPACE:
        others = _mentioning(library, "trait" if is_trait else "type", name)
    elif reach is Reach.EXTENSIONS and not is_trait:
        others = extending(library, found.crate, name, as_bound=False)
    return [crate for crate in dict.fromkeys(others) if crate.crate is not found.crate.crate]


def _std_around(found: Found) -> list[ApiCrate]:
    names = ("core", "alloc", "std") if found.crate.is_std else ()
    return list(filter(None, map(found.crate.library.std, names)))


def _in_layer(found: Found) -> Found | None:
    layer = found.crate.library.layer_of(found.crate)
    twins = Walk().descend(Found(layer, ROOT), found.item.path.split("::")) if layer else []
    return next((twin for twin in twins if twin.item.kind == found.item.kind), None)


def aliased(found: Found) -> list[Found]:
    """The item, then what it is an alias of."""
    chain = [found]
    while len(chain) <= LONGEST_CHAIN and (refs := chain[-1].item.target):
        following = Walk().targets(chain[-1].crate, refs, IMPLEMENTING)
        if not following:
            break
        alias, target = chain[-1], following[0]
        given = type_arguments.arguments_of(alias.crate, alias.item.shape, alias.arguments)
        arguments = type_arguments.with_defaults(target.crate, target.item, given)
        chain.append(target._replace(hops=found.gates, arguments=arguments))
    return chain


def unread_in_std(asker: ApiCrate, path: str) -> Found:
    """Stands for a type or trait of std whose source is absent."""
    return Found(asker, NONE, stand_in=ApiItem("reexport", last_segment(path), path))


def is_unread_in_std(found: Found) -> bool:
    return found.stand_in is not None and found.item.kind == "reexport" and is_standard(found.item.path)


def has_members(found: Found) -> bool:
    return found.item.kind in IMPLEMENTING or is_unread_in_std(found)


def _spells(crate: ApiCrate, refs: Refs, path: str) -> bool:
    """Whether an impl names this item of std, going by its module and name."""
    if path[0] == "!":
        return path in refs
    return bool(std_path(crate, refs)) and _identity(crate, refs) == _identity(crate, (path,))


def _impls_by_spelling(found: Found, reach: Reach) -> list[Implementation]:
    library, name = found.crate.library, found.item.name
    if reach is Reach.WORKSPACE:
        crates = _mentioning(library, "type", name)
    else:
        crates = [*library.members, *extending(library, None, name, as_bound=False)]
    return [
        Implementation(crate, impl)
        for crate in dict.fromkeys(crates)
        for impl in crate.index.impls_for(name)
        if _spells(crate, impl.type, found.item.path)
    ]


def _with_derived_trait(one: Implementation) -> Implementation | None:
    """Gives a derive the trait that it implements, or None if it has none. Other impls stay unchanged."""
    crate, impl = one.crate, one.impl
    if not impl.flags & DERIVED or one.std_path or one.trait():
        return one
    standard = DERIVES.get(impl.trait_name) or NAMED_BY_DERIVES.get(impl.trait_name)
    refs: Refs = (standard,) if standard else ()
    for macro in Walk().targets(crate, impl.trait, frozenset({"derive"})) if not refs else ():
        # serde_derive's `Serialize` is for the trait of serde, a relative that the crate also uses.
        relatives = [
            f"{name}::{impl.trait_name}"
            for name, other in crate.crate.dependencies.items()
            if family_of(other.package) == family(macro.crate)
        ]
        refs = tuple(path for path in relatives if Walk().targets(crate, (path,), TRAIT))[:1]
    return one._replace(impl=impl._replace(trait=refs, flags=impl.flags | PRESUMED)) if refs else None


def unrun_derives(found: Found) -> list[Implementation]:
    """A type's derives that are proc macros. One that is off and has a trait is left to be listed as that.

    Rustdoc JSON, if there is any, shows what those in the build have added.
    """
    derives = []
    for alias in aliased(found):
        crate = alias.crate
        for impl in crate.index.impls_for(alias.number):
            one = Implementation(crate, impl)
            is_macro = impl.flags & DERIVED and not one.std_path
            if is_macro and not (crate.library.layer_of(crate) if one.is_built else _with_derived_trait(one)):
                derives.append(one)
                if one.is_built and alias.is_built:
                    crate.library.lacking[crate] = None
    return derives


def naming(found: Found) -> list[Implementation]:
    """The impls for other types that have this one as an argument, as `From<Mine> for Other` has."""
    impls = []
    for one in aliased(found)[:1] if found.stand_in is None else ():
        index = one.crate.index
        impls += [Implementation(one.crate, impl) for impl in index.impls_naming(one.number)]
        for crate in one.crate.library.members if not one.crate.is_std else ():
            with suppress(CbhError):  # a member that cannot be read adds nothing
                named = crate.index.impls_naming(one.item.name)
                impls += [
                    Implementation(crate, impl) for impl in named if _is_one_of(crate, impl.mentions, one)
                ]
    return impls


def own_impls(found: Found) -> list[Implementation]:
    """Those in the type's own crate; for the standard library's types, in all of it."""
    index = found.crate.index
    written = index.impls_for(found.number)
    applying = [
        Implementation(found.crate, one)
        for one in written
        if type_arguments.may_apply(found.crate, one, found)
    ]
    impls = list(filter(None, map(_with_derived_trait, applying)))
    for crate in _std_around(found):
        if crate is not found.crate or found.item.kind == "primitive":
            impls += _foreign_impls(crate, found)
    return impls


def _foreign_impls(crate: ApiCrate, found: Found) -> Iterator[Implementation]:
    for impl in crate.index.impls_for(found.item.name):
        if _is_one_of(crate, impl.type, found) and type_arguments.may_apply(crate, impl, found):
            yield Implementation(crate, impl)


def impls_of(found: Found, reach: Reach = Reach.PATH) -> list[Implementation]:
    """For a trait: those of its `dyn` type, and the blanket impls that it is enough for."""
    if is_unread_in_std(found):
        return _impls_by_spelling(found, reach)
    impls: list[Implementation] = []
    for one in aliased(found):
        impls += own_impls(one)
        for crate in _neighbours(one, reach) if one.item.kind != "trait" else ():
            foreign = _foreign_impls(crate, one)
            impls += (each for each in foreign if reach is Reach.WORKSPACE or _is_extension(each))
    impls = list(dict.fromkeys(impls))
    impls += _blanket_impls(found, list(_as_bound(found)) if found.item.kind == "trait" else impls, reach)
    for one in aliased(found):
        if twin := _in_layer(one):  # it may have been made with features that are off here
            known = {each.impl.trait_name for each in impls} - {""}
            impls += [each for each in own_impls(twin) if each.impl.trait_name not in known]
    return impls


def _is_extension(one: Implementation) -> bool:
    return any(isinstance(ref, int) for ref in one.impl.trait)


def _as_bound(trait: Found) -> Iterator[Implementation]:
    """What is known of a type that implements the trait."""
    queue = [trait]
    for one in queue:
        yield Implementation(
            one.crate, Impl("", one.item.name, (one.number,), "", (), 0, ALWAYS, (NONE, 0, 0))
        )
        queue += [parent for parent in supertraits(one, with_std=trait.crate.is_std) if parent not in queue]


def _blanket_impls(found: Found, impls: list[Implementation], reach: Reach) -> list[Implementation]:
    """The blanket impls whose bounds the type meets. One may meet another's bounds, so this repeats."""
    library = found.crate.library
    # Each trait of the type, or else of a reference to it; and whether it has that only conditionally.
    met: dict[tuple[object, bool], bool] = {(identity, False): False for identity in _ASSUMED}
    homes: dict[ApiCrate, None] = {found.crate: None}
    applying: list[Implementation] = []
    fresh = [one for one in impls if one.is_built and one.impl.trait_name and not one.impl.flags & NEGATIVE]
    while fresh:
        for one in fresh:
            if identity := _identity(one.crate, one.impl.trait):
                met.setdefault((identity, bool(one.impl.flags & BY_REFERENCE)), one.is_conditional)
            trait = None if one.std_path else one.trait()
            if trait:
                homes[trait.crate] = None
            if reach is not Reach.PATH and not one.is_familiar and (trait or one.std_path):
                others = extending(library, trait and trait.crate, one.impl.trait_name, as_bound=True)
                homes.update(dict.fromkeys(others))
        names = {one.impl.trait_name for one in (*impls, *applying)} | {name for _, name in _ASSUMED}
        fresh = []
        for crate in homes:
            for impl in crate.index.blanket_impls(names):
                if not all(refs and _name(crate, refs) in names for refs in impl.bounds):
                    continue
                bounds = [(_identity(crate, refs), bool(impl.flags & OF_REFERENCE)) for refs in impl.bounds]
                if not _is_informative(crate, impl, is_own=crate is found.crate):
                    continue
                if all(key in met for key in bounds) and (_identity(crate, impl.trait), False) not in met:
                    is_conditional = bool(impl.flags & CONDITIONAL) or any(met[key] for key in bounds)
                    one = Implementation(crate, impl, is_conditional)
                    if not any(one[:2] == other[:2] for other in applying):
                        applying.append(one)
                        if one.is_built:
                            fresh.append(one)
    return applying


def _is_informative(crate: ApiCrate, impl: Impl, is_own: bool) -> bool:
    """A blanket impl is not worth listing if it is for nearly every type, or only forwards to another."""
    if crate.is_std:
        return impl.trait_name in _TELLING_IN_STD
    is_common = [
        _name(crate, refs) in (*FAMILIAR_TRAITS, "Sized", "Deref", "DerefMut") for refs in impl.bounds
    ]
    return not (all(is_common) and (impl.flags & CONDITIONAL or not is_own))


def _name(crate: ApiCrate, refs: Refs) -> str:
    ref = refs[0]
    return crate.index.item(ref).name if isinstance(ref, int) else last_segment(ref)


def implementors(trait: Found, reach: Reach = Reach.PATH) -> list[Implementation]:
    index, name = trait.crate.index, trait.item.name
    impls = [Implementation(trait.crate, impl) for impl in index.impls_of_trait(trait.number)]
    is_unread = is_unread_in_std(trait)
    if is_unread:
        crates = _mentioning(trait.crate.library, "trait", name)
    else:
        crates = [*_std_around(trait), trait.crate, *_neighbours(trait, reach)]
    for crate in dict.fromkeys(crates):
        verdicts: dict[Refs, bool] = {}
        written = [Implementation(crate, impl) for impl in crate.index.impls_of_trait(name)]
        for one in filter(None, map(_with_derived_trait, written)):
            refs = one.impl.trait
            if refs not in verdicts:
                verdicts[refs] = (
                    _spells(crate, refs, trait.item.path) if is_unread else _is_one_of(crate, refs, trait)
                )
            if verdicts[refs]:
                impls.append(one)
    return [one for one in dict.fromkeys(impls) if not one.impl.flags & NEGATIVE]


def supertraits(trait: Found, with_std: bool = True) -> Iterator[Found]:
    for refs in trait.item.supertraits:
        if with_std or not std_path(trait.crate, refs):
            yield from Walk().targets(trait.crate, refs, TRAIT)[:1]
