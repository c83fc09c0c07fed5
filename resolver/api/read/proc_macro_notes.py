"""Says where a proc macro that has not been run may make or change what was asked for, and how to run it."""

import re
from collections.abc import Iterator

from grammar.wording import listing
from resolver.api.index import GENERATED, ApiItem, Impl, ProcMacroCall
from resolver.api.library import ApiCrate, Library
from resolver.api.read import implementations
from resolver.api.read.availability import NOT_BUILT, why_off
from resolver.api.read.path_walk import Found, Walk
from resolver.api.std_items import is_standard
from resolver.api.words import words

_MOST_NAMED = 3


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _may_be_named_after(name: str, call: ProcMacroCall) -> bool:
    """`TaskBuilder` and `__task_impl` may be named after `Task`, and `Tasklet` is not."""
    if name in call.withheld:
        return True
    if len(call.subject) < 2 or _folded(call.subject) not in _folded(name):
        return False
    subject = "_?".join(words(call.subject))
    return bool(re.search(rf"(?:^|_){subject}(?:s|\d*)(?:_|$)", "_".join(words(name))))


def _described(crate: ApiCrate, calls: list[ProcMacroCall], name: str) -> list[str]:
    """Those that the name points to, or else all. One that is off counts only if the name resembles it."""
    lines = []
    alike = [call for call in calls if _may_be_named_after(name, call)]
    for call in [call for call in alike if name in call.withheld] or alike or calls:
        off = why_off(((crate, call.gate),))
        is_alike = _may_be_named_after(name, call) or _folded(name) in _folded(call.macro)
        if not off or (off != NOT_BUILT and is_alike):
            place = f" on `{call.subject}`" if call.subject else ""
            notes = [off, f"its input has a `{name}`" if name in call.withheld else ""]
            remark = f" ({'; '.join(filter(None, notes))})" if any(notes) else ""
            lines.append(f"`{call.macro}`{place}{remark}")
        if not off:
            crate.library.lacking[crate] = None
    return lines


def _in_module(module: Found, name: str, seen: set[tuple[ApiCrate, int]]) -> list[str]:
    crate = module.crate
    if module.stand_in or (crate, module.number) in seen or crate.library.layer_of(crate):
        return []
    seen.add((crate, module.number))
    index = crate.index
    calls = index.calls_in(module.number)
    lines = _described(crate, calls, name)
    for glob in index.globs_of(module.number):
        if not is_standard(str(glob.ref)):
            lines += [
                line for source in Walk().export(module, glob) for line in _in_module(source, name, seen)
            ]
    for export in index.exports(module.number, name):  # `pub use other::Made`
        if isinstance(export.ref, str) and "::" in export.ref and not is_standard(export.ref):
            outer, _, own_name = export.ref.rpartition("::")
            for source in Walk().export(module, export._replace(ref=outer)):
                lines += _in_module(source, own_name, seen)
    return lines


def _on_type(found: Found, name: str) -> list[str]:
    lines = []
    for one in implementations.aliased(found):
        crate = one.crate
        if not crate.library.layer_of(crate):
            calls = crate.index.calls_around(one.number)
            own = [call for call in calls if call.subject == one.item.name or name in call.withheld]
            own += [ProcMacroCall(f"#[{macro}]", one.item.name, gate) for macro, gate in one.item.macros]
            lines += _described(crate, own, name)
    return lines


def _sentence(lines: list[str], name: str) -> str:
    calls = listing(list(dict.fromkeys(lines)), _MOST_NAMED)
    return f"Proc macros are not run, and `{name}` may come from {calls}"


def _rows_of(found: Found) -> Iterator[ApiItem | Impl]:
    """The impls are looked for only if they are asked for, which a partial index is slow to do."""
    yield found.item
    yield from found.crate.index.impls_for(found.number)


def may_make(outer: Found, name: str) -> str:
    """For a name that a module or a type seems to lack. Empty if no proc macro could have added it."""
    is_module = outer.item.kind in ("crate", "module")
    outer.crate.note_reuse(None if is_module else _rows_of(outer))
    lines = _in_module(outer, name, set()) if is_module else _on_type(outer, name)
    return _sentence(lines, name) if lines else ""


def may_make_anywhere(crates: list[ApiCrate], name: str) -> str:
    """For a name that a search did not find: the calls on the items that it seems to be named after."""
    lines = []
    for crate in crates:
        crate.note_reuse()
        calls = [
            call for call in map(ProcMacroCall._make, crate.index.unrun) if _may_be_named_after(name, call)
        ]
        lines += _described(crate, calls, name)
    return _sentence(lines, name) if lines else ""


def may_change(found: Found) -> list[str]:
    """Notes for an item that was found."""
    crate, item = found.crate, found.item
    is_module = item.kind in ("crate", "module")
    crate.note_reuse(None if is_module else _rows_of(found))
    macros = [f"`#[{name}]`" for name, gate in item.macros if crate.holds(gate) is not False]
    notes = (
        [f"written under {listing(macros)}, which is not run and may change it or add to it"]
        if macros
        else []
    )
    if macros:
        crate.library.lacking[crate] = None
    if item.as_written:
        notes.append(f"`{item.made_by}` makes this of `{' '.join(item.as_written.split())}`")
    elif item.made_by:
        is_new = item.flags & GENERATED
        notes.append(f"made by `{item.made_by}`" if is_new else f"shown as `{item.made_by}` leaves it")
    if is_module and (lines := _in_module(found, "?", set())):
        called = list(dict.fromkeys(line.partition(" ")[0] for line in lines))
        notes.append(
            f"proc macros are not run, so what they add is not listed: {listing(called, _MOST_NAMED)}"
        )
    return notes


def advice(library: Library) -> list[str]:
    """For the proc macros that the answer rests on: why some failed, and the call that runs them."""
    crates = list(library.lacking)[:_MOST_NAMED]
    failures = [failure for crate in crates for failure in crate.index.macro_failures][:_MOST_NAMED]
    asked = crates or list(library.reused)[:_MOST_NAMED]
    packages = [one.package if one.role == "member" else f"{one.package}@{one.version}" for one in asked]
    calls = " and ".join(dict.fromkeys(filter(None, map(library.how_to_run, packages))))
    if library.runner is not None or not calls:
        return failures
    if crates:
        as_of = ["Proc macros that have run are as of their last run"] if library.reused else []
        return [*failures, *as_of, f"For what proc macros make, {calls}"]
    return [
        f"Proc macros are as of their last run. If one reads other files that have changed since, {calls}"
    ]
