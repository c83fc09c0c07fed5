"""The traits that would give a type a method, where rustc does not see them."""

import re
from collections.abc import Iterator
from itertools import islice

from plugin.hints import wording
from plugin.hints.case import Case
from plugin.hints.finding import Named, bare_path, declares, is_visible, public, resolve, with_relatives
from plugin.runner.diagnostics import Hint
from resolver.api import members
from resolver.api.library import ApiCrate
from resolver.api.lookup import Found, Walk
from resolver.api.model import BLANKET, Impl, last_segment
from resolver.api.standard import is_standard

_MOST_TRAITS = 2
_MARKERS = frozenset({"Sized", "Send", "Sync", "Unpin"})


def is_imported(case: Case, trait: Named) -> bool:
    name, site = last_segment(trait.path), case.site(case.primary)
    paths = [site.in_full([*path, name] if binding == "*" else path) for binding, path in site.imports()]
    return any(
        found[:2] == trait.found[:2] for path in paths if path[-1] == name for found in resolve(case, path)
    )


def out_of_scope(case: Case, method: str, spelled: str, owner: Named | None) -> Iterator[Hint]:
    """rustc looks only in crates that the code mentions, skips what is off, and ignores renames."""
    offers = [text.removeprefix("use ").rstrip(";") for text in case.suggested if text.startswith("use ")]
    if any(offer.partition("::")[0] in (*case.dependencies, "crate", "std") for offer in offers):
        return
    for trait, impl in islice(_candidates(case, method, spelled, owner, offers), _MOST_TRAITS):
        yield from wording.use_line(case, trait, f"`{method}` comes from `{wording.header(impl)}`")
        if not trait.found.is_built:
            yield from wording.switch_on(f"`{trait.path}`", trait.found.gates)


def _candidates(
    case: Case, method: str, spelled: str, owner: Named | None, offers: list[str]
) -> Iterator[tuple[Named, Impl]]:
    for key, dependency in case.dependencies.items():
        for found in (one for part in with_relatives(dependency) for one in _declaring(part, method)):
            trait, index = public(case, found), found.crate.index
            was_passed_over = key in case.mentioned and trait.found.is_built
            if is_imported(case, trait) or (
                was_passed_over and found.item.name not in map(last_segment, offers)
            ):
                continue
            impls = map(index.impl, index.impls_by_trait.get(found.number, ()))
            if impl := next((one for one in impls if _may_cover(found.crate, one, spelled, owner)), None):
                yield trait, impl


def _declaring(crate: ApiCrate, method: str) -> list[Found]:
    if not declares(crate, "fn", method):
        return []
    owners = [Found(crate, number) for number in crate.index.members]
    return [
        one for one in owners if one.item.kind == "trait" and is_visible(one) and Walk().child(one, method)
    ]


def _may_cover(crate: ApiCrate, impl: Impl, spelled: str, owner: Named | None) -> bool:
    if not impl.flags & BLANKET:
        names = bare_path(spelled)[-1:]
        names += ["slice"] * (names == ["Vec"] or bool(re.match(r"(&(mut )?)*\[", spelled)))
        return impl.type_name in names + ["str"] * (names == ["String"])
    bounds = [refs[0] for refs in impl.bounds if refs]
    if owner is None:  # the user's own type or std's: what it implements is not known
        return all(isinstance(ref, str) and is_standard(ref) for ref in bounds)
    met = {one.impl.trait_name for one in members.impls_of(owner.found)} | {owner.found.item.name} | _MARKERS
    return all(
        (crate.index.item(ref).name if isinstance(ref, int) else last_segment(ref)) in met for ref in bounds
    )
