"""The traits that would give a type a method, where rustc does not see them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from plugin.hints import hint_text
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import ItemAtPath, bare_path, declares, is_visible, public, resolve
from plugin.hints.written_code import WrittenCode
from plugin.runner.compiler_messages import Hint
from resolver.api.index import BLANKET, CONDITIONAL, TYPE_KINDS, Impl, last_segment
from resolver.api.library import ApiCrate
from resolver.api.read import implementations
from resolver.api.read.implementations import Implementation
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.type_members import Member
from resolver.api.read.user_paths import with_relatives
from resolver.api.std_items import is_standard

_MOST_TRAITS = 2
_MARKERS = frozenset({"Sized", "Send", "Sync", "Unpin"})


def is_imported(case: ErrorCase, trait: ItemAtPath) -> bool:
    name, site = last_segment(trait.path), case.site(case.primary)
    paths = [site.in_full([*path, name] if binding == "*" else path) for binding, path in site.imports()]
    return any(
        found[:2] == trait.found[:2] for path in paths if path[-1] == name for found in resolve(case, path)
    )


def out_of_scope(case: ErrorCase, method: str, spelled: str, owner: ItemAtPath | None) -> Iterator[Hint]:
    """rustc looks only in crates that the code mentions, skips what is off, and ignores renames."""
    if case.offers_import:
        return
    for trait, impl in islice(_candidates(case, method, spelled, owner), _MOST_TRAITS):
        why = f"`{method}` comes from `{hint_text.header(impl)}`"
        is_unchecked = impl.flags & CONDITIONAL or (impl.flags & BLANKET and owner is None)
        yield from hint_text.use_line(case, trait, f"{why}, if its bounds hold" if is_unchecked else why)
        if not trait.found.is_built:
            yield from hint_text.switch_on(f"`{trait.path}`", trait.found.gates)


def _candidates(
    case: ErrorCase, method: str, spelled: str, owner: ItemAtPath | None
) -> Iterator[tuple[ItemAtPath, Impl]]:
    for key, dependency in case.dependencies.items():
        for found in (one for part in with_relatives(dependency) for one in _declaring(part, method)):
            trait = public(case, found)
            was_passed_over = key in case.mentioned and trait.found.is_built
            if is_imported(case, trait) or (
                was_passed_over and found.item.name not in map(last_segment, case.offers)
            ):
                continue
            impl = _covering(found, spelled, owner)
            # A dependency cannot implement a trait for the user's type, so this impl is for another of that
            # name.
            if impl and (impl.flags & BLANKET or not case.is_about_own_type):
                yield trait, impl


def crates_in_use(case: ErrorCase, site: WrittenCode, owner: ItemAtPath | None) -> list[ApiCrate]:
    """The crates that the code imports a trait from, and the crate that defines the type."""
    found = [one for _, path in site.imports() for one in resolve(case, site.in_full(path))]
    crates = [one.crate for one in found if one.item.kind == "trait" or one.item.name == "prelude"]
    if owner and (home := case.dependencies.get(owner.path.partition("::")[0])):
        crates += with_relatives(home)
    return [crate for crate in dict.fromkeys(crates) if not crate.is_std]


def extending(crates: list[ApiCrate], spelled: str, owner: ItemAtPath | None) -> list[Member]:
    """The methods that these crates' traits may give a type which is known only by its name or its bound."""
    found = []
    for crate in crates:
        for trait in _traits(crate):
            if impl := _covering(trait, spelled, owner):
                source = Implementation(crate, impl)
                found += [Member(trait.inner(crate, n), source) for n in crate.index.members[trait.number]]
    return found


def _traits(crate: ApiCrate) -> list[Found]:
    owners = [Found(crate, number) for number in crate.index.members]
    return [one for one in owners if one.item.kind == "trait" and is_visible(one)]


def _covering(trait: Found, spelled: str, owner: ItemAtPath | None) -> Impl | None:
    index = trait.crate.index
    impls = index.impls_of_trait(trait.number)
    return next((impl for impl in impls if _may_cover(trait.crate, impl, spelled, owner)), None)


def _declaring(crate: ApiCrate, method: str) -> list[Found]:
    if crate.is_giant:
        crate.index.items_named(method)  # which adds the traits that have it to a partial index
    return (
        [one for one in _traits(crate) if Walk().child(one, method)]
        if declares(crate, "fn", method, in_trait=True)
        else []
    )


def _may_cover(crate: ApiCrate, impl: Impl, spelled: str, owner: ItemAtPath | None) -> bool:
    if not impl.flags & BLANKET:
        if re.match(r"\((?!dyn )", spelled):
            return bool(re.search(r" for \(", impl.header))
        if owner and (types := Walk().targets(crate, impl.type, TYPE_KINDS)):
            meant = {one[:2] for one in implementations.aliased(owner.found)}
            return impl.type_name in bare_path(spelled) and any(
                one[:2] in meant for found in types for one in implementations.aliased(found)
            )
        names = bare_path(spelled)[-1:]
        if names == ["Vec"] or re.match(r"(&(mut )?)*\[", spelled):
            names.append("slice")
        return impl.type_name in names or (impl.type_name == "str" and names == ["String"])
    bounds = [refs[0] for refs in impl.bounds if refs]
    if owner is None:  # the user's own type or std's: what it implements is not known
        return all(isinstance(ref, str) and is_standard(ref) for ref in bounds)
    names = [crate.index.item(ref).name if isinstance(ref, int) else last_segment(ref) for ref in bounds]
    return implemented(owner.found).issuperset(names) and not _MARKERS.issuperset(names)


@cache
def implemented(owner: Found) -> frozenset[str]:
    if owner.item.kind == "trait":
        return _MARKERS.union([owner.item.name], *map(implemented, implementations.supertraits(owner)))
    return _MARKERS.union(one.impl.trait_name for one in implementations.impls_of(owner))
