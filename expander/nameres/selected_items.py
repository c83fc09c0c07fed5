"""Finds the items that a path such as `net::Socket::bind` means, for printing only those."""

from __future__ import annotations

from expander.nameres import declarations
from expander.nameres.item_macros import expand_all, is_replaced
from expander.nameres.module_search import declare_block
from expander.nameres.modules import Entry, Module
from expander.rules.marks import Step
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.tokens import IDENT, Token, name_of
from grammar.tree import Body, Item, MacroCall, resolved


class NoSuchItem(CbhError):
    __slots__ = ()


def find_items(entries: list[Entry], path: str, file: str) -> list[Entry]:
    """A type comes with its impls, and a method may be in any of them."""
    try:
        return _find_items(entries, path, file, False)
    except NoSuchItem:
        if not entries or entries[0].site.module.unit.proc_macros is None:
            raise
    return _find_items(entries, path, file, True)


def _find_items(entries: list[Entry], path: str, file: str, runs_all: bool) -> list[Entry]:
    """Unless it `runs_all`, only the proc macros on the items along the path are run."""
    segments = [
        segment.removeprefix("r#") for segment in path.split("::") if segment not in ("", "crate", "self")
    ]
    found: list[Entry] = []
    for index, segment in enumerate(segments):
        items = _items(entries) if index == 0 else [inner for entry in found for inner in _inside(entry)]
        found = [entry for entry in items if item_name(entry) == segment]
        if runs_all or index + 1 < len(segments):
            items = (
                _items([made for entry in (items if runs_all else found) for made in expand_all(entry)])
                + items
            )
            found = [
                entry
                for entry in dict.fromkeys(items)
                if item_name(entry) == segment and not is_replaced(entry)
            ]
        if not found:
            from difflib import get_close_matches

            known = sorted({item_name(entry) for entry in items} - {""})
            nearest = get_close_matches(segment, known, 5) or known[:12]
            place = f"`{'::'.join(segments[:index])}`" if index else file
            raise NoSuchItem(
                f"{place} has no item `{segment}`" + (f"; it has {', '.join(nearest)}" if nearest else "")
            )
    # The output of an item's derives is printed with it.
    found = [entry for entry in found if not _is_derived_from(entry, found)]
    return found if segments else entries


def _is_derived_from(entry: Entry, items: list[Entry]) -> bool:
    step = entry.site.step
    return any(
        call.outcome is not None and call.outcome.step is not None and _is_within(step, call.outcome.step)
        for item in items
        for call in item.attribute_calls or []
    )


def _is_within(inner: Step | None, outer: Step) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.parent
    return inner is outer


def _items(entries: list[Entry]) -> list[Entry]:
    items: list[Entry] = []
    for entry in entries:
        if not entry.attributes.active:
            continue
        if isinstance(entry.node, MacroCall):
            declarations.expand_entry(entry)
            items += _items(entry.entries)
        elif entry.node.kind is Kind.CONST and item_name(entry) == "_":
            items += [inner for inner in _items(_in_constant(entry)) if inner.node.kind is Kind.IMPL]
        elif isinstance(entry.node, Item):
            items += _items(declarations.members(entry)) if entry.node.kind is Kind.FOREIGN_BLOCK else [entry]
    return items


def _in_constant(entry: Entry) -> list[Entry]:
    """Macros hide their impls in `const _: () = { … };`."""
    block = resolved(entry.node.children()[-1])
    return declare_block(open_body(block), entry.site) if isinstance(block, Body) else []


def _inside(entry: Entry) -> list[Entry]:
    if isinstance(entry.definition, Module):
        return _items(declarations.load(entry.definition).entries)
    return _items(declarations.members(entry)) if entry.node.kind in (Kind.IMPL, Kind.TRAIT) else []


def item_name(entry: Entry) -> str:
    item = entry.node
    assert isinstance(item, Item)
    if item.kind is not Kind.IMPL:
        return name_of(item.name) if item.name is not None else ""
    implementor = resolved(
        [child for child in item.children() if child.kind not in (Kind.WHERE, Kind.MEMBERS)][-1]
    )
    words = [part for part in implementor.parts if isinstance(part, Token) and part.kind == IDENT]
    return name_of(words[-1]) if words and implementor.kind is Kind.TYPE_PATH else ""
