"""For a path that does not resolve: its feature, its `use` line, or the nearest real paths."""

import re
from collections.abc import Iterator

from plugin.hints import ranking, wording
from plugin.hints.case import Case
from plugin.hints.finding import (
    Named,
    contents,
    declares,
    descend,
    is_visible,
    resolve,
    root_of,
    surface,
    with_relatives,
)
from plugin.hints.members import offered
from plugin.hints.ranking import Guess, Wanted
from plugin.hints.site import UNWRAPPING, Site
from plugin.runner.diagnostics import Hint
from resolver.api.lookup import Found, Walk
from resolver.api.model import MACRO_KINDS, TYPE_KINDS

_CODES = frozenset(["E0405", "E0412", "E0422", "E0425", "E0432", "E0433", "E0531", "E0603"])
_MACRO = r"cannot find (macro|derive macro|attribute) `"
_DECLARING = "struct|enum|union|type|trait|fn|mod|const|static|macro_rules!|use"
_MOST_PLACES = 3


def hints(case: Case) -> Iterator[Hint]:
    is_macro = bool(re.match(_MACRO, case.error.message))
    if case.code is None and not is_macro:
        yield from _feature_in_message(case)
    if case.code not in _CODES and not is_macro:
        return
    for span in case.error.spans:
        if span.is_primary and span.text:
            # rustc points at the segment that fails, or in a `use` at the whole path.
            site = case.site(span)
            if written := site.path():
                path = site.in_full(written)
                is_macro |= site.names_macro
                if root := root_of(case, path[0]):
                    yield from _in_crate(case, site, path, root, is_macro)
                elif path == written and path[0] not in ("crate", "self", "super", "Self"):
                    yield from _unimported(case, site, path, is_macro)


def _feature_in_message(case: Case) -> Iterator[Hint]:
    """A dependency's macro may itself complain that a feature is off."""
    for feature in re.findall(r"[`'\"]([\w-]+)[`'\"] feature", case.error.message):
        site = case.site(list(case.primary.outwards())[-1])
        inside = case.site(case.primary._replace(byte_start=case.primary.byte_start + 2))  # past a `#[`
        for name in [*site.in_full(site.path())[:1], *inside.in_full(inside.path())[:1]]:
            if crate := case.dependencies.get(name):
                yield from wording.feature_of(crate, feature)
                return


def _in_crate(case: Case, site: Site, path: list[str], root: Found, is_macro: bool) -> Iterator[Hint]:
    found, length = descend(root, path[1:])
    spelled = "::".join(path[: length + 1])
    if length == len(path) - 1:
        off = _macros_that_are_off(case, path) if is_macro else []
        if off or not found[0].is_built:
            yield from wording.switch_on(f"`{spelled}`", (off or found)[0].gates)
    elif not found[0].is_built:
        yield from wording.switch_on(f"`{spelled}`", found[0].gates)
    elif found[0].item.kind in ("module", "crate"):
        module = Named(spelled, found[0])
        for rest in site.imported_below()[:_MOST_PLACES] or [[]]:
            yield from _elsewhere(case, site, module, [*path[length + 1 :], *rest], root, is_macro)


def _macros_that_are_off(case: Case, path: list[str]) -> list[Found]:
    """A derive has the name of its trait, which hides it from a look-up."""
    return [
        found
        for module in resolve(case, path[:-1])
        for export in module.crate.index.scopes.get(module.number, {}).get(path[-1], ())
        for found in Walk().export(module, export)
        if not found.is_built and found.item.kind in (*MACRO_KINDS, "reexport")
    ]


def _elsewhere(
    case: Case, site: Site, module: Named, missing: list[str], root: Found, is_macro: bool
) -> Iterator[Hint]:
    """`module` exists, and `missing` is what should have followed it."""
    everything = surface(module.path.partition("::")[0], root.crate)
    # The item is the first type in the path, or else its last segment.
    position = next((n for n, name in enumerate(missing) if name[:1].isupper()), len(missing) - 1)
    name, asked = missing[position], "::".join([module.path, *missing[:position]])
    same = [one for one in everything if one.path.endswith(f"::{name}") and _is_kind(one, is_macro)]
    same.sort(
        key=lambda one: (not one.found.is_built, -ranking.likeness(asked, one.path.rpartition("::")[0]))
    )
    for one in same[:_MOST_PLACES]:
        yield from _place(case, one, f"`{name}` is in {wording.release(root.crate)}")
    if not same or (position == 0 and not name[:1].isupper()):
        pool = [*contents(module), *everything]
        yield from _nearest(case, site, name, missing[position + 1 :], asked, pool, root, is_macro)


def _unimported(case: Case, site: Site, path: list[str], is_macro: bool) -> Iterator[Hint]:
    name = path[0]
    is_local = len(path) == 1 and not is_macro and not name[:1].isupper() and site.arguments() is None
    if is_local or any(text.startswith("use ") for text in case.suggested):
        return
    same = [
        one
        for key, crate in case.dependencies.items()
        if key in case.mentioned or any(declares(part, _DECLARING, name) for part in with_relatives(crate))
        for one in _candidates(case, surface(key, crate), name, is_macro)
        if descend(one.found, path[1:])[1] == len(path) - 1
    ]
    for one in sorted(same, key=lambda one: not one.found.is_built)[:_MOST_PLACES]:
        yield from _place(case, one, f"`{name}` is not imported")
    for binding, glob in site.imports() if not same and not case.suggested else ():
        full = site.in_full(glob)
        if binding == "*" and full[0] in case.dependencies:
            root = root_of(case, full[0])
            assert root is not None
            pool = surface(full[0], root.crate)
            if any(ranking.likeness(name, one.found.item.name) > 0.55 for one in pool):
                yield from _nearest(case, site, name, path[1:], full[0], pool, root, is_macro)


def _candidates(case: Case, pool: list[Named], name: str, is_macro: bool) -> Iterator[Named]:
    for one in pool:
        if one.path.endswith(f"::{name}"):
            off = _macros_that_are_off(case, one.path.split("::")) if is_macro else []
            if off or _is_kind(one, is_macro):
                yield Named(one.path, off[0]) if off else one


def _is_kind(one: Named, is_macro: bool) -> bool:
    kind = one.found.item.kind
    return kind == "reexport" or (kind in MACRO_KINDS) == is_macro


def _place(case: Case, one: Named, why: str) -> Iterator[Hint]:
    yield from wording.use_line(case, one, why)
    if not one.found.is_built:
        yield from wording.switch_on(f"`{one.path}`", one.found.gates)


def _nearest(
    case: Case,
    site: Site,
    name: str,
    after: list[str],
    module: str,
    pool: list[Named],
    root: Found,
    is_macro: bool,
) -> Iterator[Hint]:
    """`after` is what follows the name in its path, and `module` is where it was looked for."""
    wanted = Wanted(name, None if after or is_macro else site.arguments(), result=site.expected_type())
    used = _members_used(case, site, name, after)
    is_glob = site.nodes[-1].has("*")  # then nothing but the name says what was meant
    scored: dict[object, Guess[Named]] = {}

    def consider(one: Named, bonus: float) -> None:
        guess = ranking.guess(wanted, one.path.rpartition("::")[2], one.found, one, bonus)
        key = one.found.crate, one.found.number, one.found.stand_in
        if key not in scored or guess.points > scored[key].points:
            scored[key] = guess

    for one in pool:
        outer, _, last = one.path.rpartition("::")
        is_near = outer == module
        if last == name or not (_is_kind(one, is_macro) or site.is_in_use):
            continue
        if (not is_near or is_glob) and ranking.likeness(name, last) < 0.4:
            continue
        if one.found.item.kind == "module" and (used or wanted.arguments is not None):
            continue
        bonus = 0 if is_near else -0.2 - 0.05 * outer.count("::")
        if last in used:  # a type's method has become a function
            bonus += 0.7
        if is_near and one.found.item.kind in TYPE_KINDS and (used or wanted.arguments is not None):
            own = [
                member.found for member in offered(one.found, with_traits=False) if is_visible(member.found)
            ]
            bonus += 0.6 * len(used & {found.item.name for found in own}) / (len(used) or 1)
            for found in own if wanted.arguments is not None and "::" in module else ():
                consider(Named(f"{one.path}::{found.item.name}", found), -0.2)
        consider(one, bonus)
    best, others = ranking.chosen(scored.values())
    lines = [
        "  // ".join(filter(None, (wording.signature(one.found, one.path), wording.remark(one.found))))
        for one in best
    ]
    names = [one.path.removeprefix(f"{module}::") for one in others]
    yield from wording.nearest(case, f"nearest in {wording.release(root.crate)}", lines, names)


def _members_used(case: Case, site: Site, name: str, after: list[str]) -> set[str]:
    """What the code asks of a type that does not exist. The type that has the most of it was meant."""
    if not name[:1].isupper():
        return set()
    used = {*after[:1], *site.chained()}
    for use in (
        list(re.finditer(rf"\b{re.escape(name)}::(\w+)", case.source.text))[:10] if site.is_in_use else ()
    ):
        used.update([use[1], *Site(site.file, use.start()).chained()])
    return used.difference(UNWRAPPING)
