"""For a path that does not resolve: its feature, its `use` line, or the nearest real paths."""

import re
from collections.abc import Iterator

from plugin.hints import examples, hint_text, renamed, unmet_bounds
from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import (
    ItemAtPath,
    contents,
    declares,
    descend,
    may_inherit,
    resolve,
    root_of,
    surface,
)
from plugin.hints.renamed import MissingName
from plugin.hints.written_code import WrittenCode
from plugin.runner.compiler_messages import Hint
from resolver.api.index import MACRO_KINDS, last_segment
from resolver.api.library import ApiCrate
from resolver.api.likeness import likeness
from resolver.api.read.other_platforms import on_other_platforms
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.user_paths import with_relatives

_CODES = frozenset(["E0405", "E0412", "E0422", "E0425", "E0432", "E0433", "E0531", "E0603"])
_MACRO = r"cannot find (macro|derive macro|attribute) `"
_DECLARING = "struct|enum|union|type|trait|fn|mod|const|static|macro_rules!|pub use[^;]{0,2000}?"
_MOST_PLACES = 3
_MOST_IMPORTS = 12  # of one group


def hints(case: ErrorCase) -> Iterator[Hint]:
    if case.code in _CODES or re.match(_MACRO, case.error.message):
        for span in case.error.spans:
            if span.is_primary and span.text:
                yield from _at(case, case.site(span))
    elif case.code is None:
        yield from _feature_in_message(case)
    elif case.code == "E0107" and case.primary.text:
        yield from _reused(case, case.site(case.primary))


def _reused(case: ErrorCase, site: WrittenCode) -> Iterator[Hint]:
    """A type that takes other generic arguments may be another type by the old one's name."""
    first, *names = site.in_full(site.path()) or [""]
    if names and names[-1][0].isupper() and (crate := case.dependencies.get(first)):
        yield from hint_text.earlier(case.former_meaning(crate, names))


def _at(case: ErrorCase, site: WrittenCode) -> Iterator[Hint]:
    written = site.path()
    path = site.in_full(written)
    if not path or path[0] in ("crate", "self", "super", "Self"):
        return
    is_macro = site.names_macro or case.code is None
    if root := root_of(case, path[0]):
        yield from _in_crate(case, site, path, root, is_macro)
    elif path == written:
        yield from _unimported(case, MissingName(site, "", path[0], path[1:], is_macro))


def _feature_in_message(case: ErrorCase) -> Iterator[Hint]:
    """A dependency's macro may itself complain that a feature is off."""
    for feature in re.findall(r"[`'\"]([\w-]+)[`'\"] feature", case.error.message):
        call = list(case.primary.outwards())[-1]
        site = case.site(
            call._replace(
                byte_start=call.byte_start + (2 if call.text[0].startswith("#[", call.column - 1) else 0)
            )
        )
        if crate := case.dependencies.get("".join(site.in_full(site.path())[:1])):
            yield from hint_text.feature_of(crate, feature)


def _in_crate(
    case: ErrorCase, site: WrittenCode, path: list[str], root: Found, is_macro: bool
) -> Iterator[Hint]:
    found, length = descend(root, path[1:])
    reached, missing = ItemAtPath("::".join(path[: length + 1]), found[0]), path[length + 1 :]
    if is_macro and not missing:
        reached = _macro_that_is_off(case, reached) or reached
    if not reached.found.is_built:
        yield from hint_text.switch_on(f"`{reached.path}`", reached.found.gates)
    elif missing and reached.found.item.kind in ("module", "crate"):
        for rest in site.imported_below()[:_MOST_IMPORTS] or [[]]:
            names = [*missing, *rest]
            # The item is the first type in the path, or else its last segment.
            at = next((n for n, name in enumerate(names) if name[:1].isupper()), len(names) - 1)
            gap = MissingName(
                site, "::".join([reached.path, *names[:at]]), names[at], names[at + 1 :], is_macro
            )
            yield from _moved(case, gap, reached, root)


def _macro_that_is_off(case: ErrorCase, named: ItemAtPath) -> ItemAtPath | None:
    """A derive has the name of its trait, which hides it from a look-up."""
    *outer, name = named.path.split("::")
    for module in resolve(case, outer):
        for export in module.crate.index.exports(module.number, name):
            for found in Walk().export(module, export):
                if not found.is_built and found.item.kind in (*MACRO_KINDS, "reexport"):
                    return ItemAtPath(named.path, found)
    return None


def _moved(case: ErrorCase, gap: MissingName, module: ItemAtPath, root: Found) -> Iterator[Hint]:
    """`module` is the part of the path that exists."""
    everything = surface(module.path.partition("::")[0], root.crate)
    same = _named_so(case, gap, everything)
    lost_module = gap.module.removeprefix(module.path).removeprefix("::").partition("::")[0]
    for one in same:
        lacks_member = descend(one.found, gap.after)[1] < len(gap.after)
        if one.found.item.kind == "trait" and (lacks_member or "cannot find type" in case.error.message):
            types = ", ".join(unmet_bounds.implementors(case, one.found, gap.name))
            text = f"`{one.path}` is a trait, not a type"
            if types:
                text += f"; it is implemented for {types}"
            yield Hint("implementors", text)
        else:
            yield from _place(case, one, f"`{gap.name}` is in {hint_text.release(root.crate)}")
    is_distinctive = gap.name[:1].isupper() or gap.module != module.path
    if not same and (
        elsewhere := on_other_platforms(module.found, lost_module or gap.name, only_if_sure=True)
    ):
        yield Hint("feature", elsewhere)
        return
    shown = [] if same else list(examples.hints(gap.name, module))
    yield from shown
    if not same:
        # A plain name says little, unless it is in a module of the same name.
        ending = "" if is_distinctive else f"::{last_segment(gap.module)}::{gap.name}"
        heirs = {key: one for key, one in case.dependencies.items() if may_inherit(root.crate, one, gap.name)}
        same = [one for one in _in_dependencies(case, gap, heirs) if one.path.endswith(ending)]
        for one in same:
            yield from _place(case, one, f"another crate has a `{gap.name}`")
    if not (same and is_distinctive):
        pool = [] if shown else [*contents(module), *everything]
        yield from renamed.hints(case, gap, pool, root.crate, lost_module)


def _unimported(case: ErrorCase, gap: MissingName) -> Iterator[Hint]:
    is_variable = gap.name[:1].islower() and not (gap.after or gap.is_macro) and gap.site.arguments() is None
    if is_variable or case.offers_import:
        return
    globs = [gap.site.in_full(path) for binding, path in gap.site.imports() if binding == "*"]
    for key, *modules in filter(None, globs):  # the name may have come by one of them, before an upgrade
        crate = case.dependencies.get(key)
        if crate and (was := case.former(crate, [*modules, gap.name])) and was.successors:
            lost = gap._replace(module="::".join([key, *modules]))
            yield from renamed.hints(case, lost, surface(key, crate), crate)
            return
    same = _in_dependencies(case, gap, case.dependencies)
    for one in same:
        yield from _place(case, one, f"`{gap.name}` is not imported")
    for key in dict.fromkeys(path[0] for path in globs if path and not same and not case.suggested):
        if crate := case.dependencies.get(key):
            yield from renamed.hints(case, gap, surface(key, crate), crate)


def _in_dependencies(case: ErrorCase, gap: MissingName, crates: dict[str, ApiCrate]) -> list[ItemAtPath]:
    pool = [
        one
        for key, crate in crates.items()
        if any(declares(part, _DECLARING, gap.name) for part in with_relatives(crate))
        for one in surface(key, crate)
    ]
    same = _named_so(case, gap, pool)
    whole = [one for one in same if descend(one.found, gap.after)[1] == len(gap.after)]
    # For a bare name, a type that lacks the member is still offered: the member may be a second mistake.
    return whole or (same if not gap.module and gap.name[:1].isupper() else [])


def _named_so(case: ErrorCase, gap: MissingName, pool: list[ItemAtPath]) -> list[ItemAtPath]:
    """The likeliest first: those that are built, in a module like the one that was written."""
    same = [one for one in pool if one.path.endswith(f"::{gap.name}")]
    same = [(gap.is_macro and _macro_that_is_off(case, one)) or one for one in same]
    same.sort(key=lambda one: (not one.found.is_built, -likeness(gap.module, one.path)))
    return [*{one.path: one for one in same if gap.admits(one.found)}.values()][:_MOST_PLACES]


def _place(case: ErrorCase, one: ItemAtPath, why: str) -> Iterator[Hint]:
    yield from hint_text.use_line(case, one, why)
    if not one.found.is_built:
        yield from hint_text.switch_on(f"`{one.path}`", one.found.gates)
