"""Answers "who implements X" and "what does Y implement"."""

from collections.abc import Iterator
from contextlib import suppress

from grammar.errors import CbhError
from resolver.api import members
from resolver.api.catalog import Catalog
from resolver.api.library import ApiCrate, Library
from resolver.api.lookup import Found, Walk, item_id
from resolver.api.members import Implementation
from resolver.api.model import HIDDEN, NEGATIVE, PRIVATE, TYPE_KINDS, UNNAMEABLE, last_segment
from resolver.api.naming import is_nameable, named_for_user
from resolver.api.paths import find
from resolver.api.queries import Hit
from resolver.api.search import exact
from resolver.api.standard import DERIVES, PRELUDE
from resolver.api.words import shortened

_MOST_MEANINGS = 4


def _meanings(library: Library, scope: list[Catalog], name: str, kinds: frozenset[str]) -> Iterator[Found]:
    """The items that a name may mean, the likeliest first; a prelude's name means std's."""
    standard = PRELUDE.get(name) or DERIVES.get(name)
    rows = exact(scope, name.split("::"), sorted(kinds), _MOST_MEANINGS)
    texts = [standard] if standard else [row.id for row in rows[:_MOST_MEANINGS]] or [name] * ("::" in name)
    for text in texts:
        with suppress(CbhError):
            yield from [one.found for one in find(library, text).members if one.found.item.kind in kinds][:1]


def _by_name(library: Library, name: str) -> list[Implementation]:
    """For a trait whose source is absent, as std's may be: the impls that spell it so."""
    from resolver.api.catalogs import mentioning

    bare = last_segment(name)
    impls = [
        Implementation(crate, crate.index.impl(number))
        for crate in mentioning(library, "trait", bare)
        for number in crate.index.impls_by_trait.get(bare, ())
    ]
    tail = name.removeprefix("std::").removeprefix("core::")
    return [one for one in impls if one.std_path.endswith("::" + tail) and not one.impl.flags & NEGATIVE]


def _subject(one: Implementation) -> Found | None:
    own = tuple(ref for ref in one.impl.type if isinstance(ref, int))
    return next(iter(Walk().targets(one.crate, own, TYPE_KINDS)), None)


def _rank(one: Implementation) -> tuple[bool, bool, bool, bool, int]:
    subject = _subject(one)
    is_obscure = subject is not None and bool(
        subject.item.flags & (HIDDEN | UNNAMEABLE) and not subject.item.flags & PRIVATE
    )
    crate = one.crate
    return (
        not one.is_built,
        is_obscure,
        crate.role != "member",
        not (is_nameable(crate) or crate.is_std),
        subject is None,
    )


def _hit(one: Implementation, about: Found | None) -> Hit:
    crate, impl = one.crate, one.impl
    remark = "not in this build" * (not one.is_built) or "if its bounds hold" * one.is_conditional
    if about is None:
        path = one.std_path or impl.trait_name
        return Hit(path, path, "impl", crate.package, crate.version, shortened(impl.header), remark)
    identifier, path = item_id(about.crate, about.item), named_for_user(about)[0]
    return Hit(identifier, path, "impl", crate.package, crate.version, shortened(impl.header), remark)


def impl_hits(
    library: Library,
    scope: list[Catalog],
    question: tuple[str, str] | None,
    query: str,
    named: list[ApiCrate],
    limit: int,
) -> tuple[list[Hit], int]:
    """A hit's path and ID are those of the side that was asked for. Also gives the number of all."""
    if question is None:
        found = next(_meanings(library, scope, query.strip(), TYPE_KINDS | members.TRAIT), None)
        question = ("", query.strip()) if found and found.item.kind != "trait" else (query.strip(), "")
    trait_name, type_name = question
    if type_name:
        subject, impls = None, []
        wanted = last_segment(trait_name).lower()
        for subject in _meanings(library, scope, type_name, TYPE_KINDS):
            impls = [
                one
                for one in members.impls_of(subject, "extensions" if named else "workspace")
                if one.impl.trait_name
            ]
            if impls := [one for one in impls if wanted in ("", one.impl.trait_name.lower())]:
                break
        if subject is None:
            raise CbhError(f"no type is named `{type_name}`; search for the name alone to see the nearest")
        impls.sort(
            key=lambda one: (
                not one.is_built,
                one.is_conditional,
                one.is_familiar,
                one.crate is not subject.crate,
            )
        )
        return [_hit(one, None if one.std_path else one.trait()) for one in impls[:limit]], len(impls)
    trait = next(_meanings(library, scope, trait_name, members.TRAIT), None)
    impls = members.implementors(trait, "workspace") if trait else _by_name(library, trait_name)
    if trait is None and not impls:
        raise CbhError(f"no trait is named `{trait_name}`; search for the name alone to see the nearest")
    if named:
        impls = [
            one
            for one in impls
            if one.crate in named or (trait and trait.crate is one.crate and not trait.crate.is_std)
        ]
    impls.sort(key=_rank)
    return [_hit(one, _subject(one) or trait) for one in impls[:limit]], len(impls)
