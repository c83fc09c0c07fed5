"""Answers "who implements X" and "what does Y implement"."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from expander.prelude import PRIMITIVES
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.index import HIDDEN, PRIVATE, TYPE_KINDS, UNNAMEABLE, last_segment
from resolver.api.library import ApiCrate, Library
from resolver.api.read import implementations
from resolver.api.read.availability import why_off
from resolver.api.read.implementations import Implementation
from resolver.api.read.item_paths import find
from resolver.api.read.listing import doubt
from resolver.api.read.path_walk import Found, Walk, item_id
from resolver.api.read.user_paths import is_nameable, named_for_user
from resolver.api.search.by_name import exact
from resolver.api.search.catalog import Catalog
from resolver.api.search.coverage import mentioning
from resolver.api.search.hits import Hit
from resolver.api.std_items import DERIVES, NAMED_BY_DERIVES, PRELUDE
from resolver.api.words import SUMMARY_WIDTH

_MOST_MEANINGS = 4


def _meanings(library: Library, scope: list[Catalog], name: str, kinds: frozenset[str]) -> Iterator[Found]:
    """The items that a name may mean, the likeliest first; a prelude's name means std's."""
    standard = PRELUDE.get(name) or DERIVES.get(name)
    rows = exact(scope, name.split("::"), sorted(kinds), _MOST_MEANINGS)
    is_path = "::" in name or name in PRIMITIVES
    texts = (
        [standard] if standard else [row.id for row in rows[:_MOST_MEANINGS]] or ([name] if is_path else [])
    )
    for text in texts:
        with suppress(CbhError):
            found = [one.found for one in find(library, text).members]
            yield from [
                one for one in found if one.item.kind in kinds or implementations.is_unread_in_std(one)
            ][:1]
    if not standard and not library.workspace.sysroot:
        yield from _spelled_in_std(library, name, "trait" if kinds == implementations.TRAIT else "type")


def _spelled_in_std(library: Library, name: str, side: Literal["trait", "type"]) -> Iterator[Found]:
    """Without std's source: the items of it that impls spell so."""
    bare, tail = last_segment(name), "::" + name.removeprefix("std::").removeprefix("core::")
    paths = [NAMED_BY_DERIVES[name]] if side == "trait" and name in NAMED_BY_DERIVES else []
    for crate in mentioning(library, side, bare):
        index = crate.index
        for impl in map(
            index.impl, (index.impls_by_trait if side == "trait" else index.impls_by_type).get(bare, ())
        ):
            paths.append(implementations.std_path(crate, impl.trait if side == "trait" else impl.type))
    for path in dict.fromkeys(paths) if library.members else ():
        if path.endswith(tail):
            yield implementations.unread_in_std(library.members[0], path)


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
    remark = why_off(((crate, impl.gate),)) or doubt(one)
    if about is None:
        path = one.std_path or impl.trait_name
        return Hit(
            path, path, "impl", crate.package, crate.version, clipped(impl.header, SUMMARY_WIDTH), remark
        )
    identifier, path = item_id(about.crate, about.item), named_for_user(about)[0]
    return Hit(
        identifier, path, "impl", crate.package, crate.version, clipped(impl.header, SUMMARY_WIDTH), remark
    )


def impl_hits(
    library: Library,
    scope: list[Catalog],
    question: tuple[str, str] | None,
    query: str,
    named: list[ApiCrate],
    limit: int,
) -> tuple[list[Hit], int, list[str]]:
    """A hit's path and ID are those of the side asked for. Also gives the number of all, and notes."""
    if question is None:
        found = next(_meanings(library, scope, query.strip(), TYPE_KINDS | implementations.TRAIT), None)
        question = ("", query.strip()) if found and found.item.kind != "trait" else (query.strip(), "")
    trait_name, type_name = question
    if type_name:
        subject, impls = None, []
        wanted = last_segment(trait_name).lower()
        for subject in _meanings(library, scope, type_name, TYPE_KINDS):
            impls = [
                one
                for one in implementations.impls_of(
                    subject, implementations.Reach.EXTENSIONS if named else implementations.Reach.WORKSPACE
                )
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
        derives = [one.impl.trait_name for one in implementations.unrun_derives(subject) if one.is_built]
        notes = [f"Not run, and may add impls: #[derive({', '.join(derives)})]."] if derives else []
        return [_hit(one, None if one.std_path else one.trait()) for one in impls[:limit]], len(impls), notes
    trait = next(_meanings(library, scope, trait_name, implementations.TRAIT), None)
    if trait is None:
        raise CbhError(f"no trait is named `{trait_name}`; search for the name alone to see the nearest")
    impls = implementations.implementors(trait, implementations.Reach.WORKSPACE)
    about = None if trait.stand_in else trait
    if named:
        home = about.crate if about and not about.crate.is_std else None
        impls = [one for one in impls if one.crate in named or one.crate is home]
    impls.sort(key=_rank)
    return [_hit(one, _subject(one) or about) for one in impls[:limit]], len(impls), []
