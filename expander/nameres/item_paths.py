"""Finds the items that a path such as `net::Socket::bind` means, for printing only those."""

from __future__ import annotations

from expander.nameres import declarations
from expander.nameres.module_search import declare_block
from expander.nameres.modules import Entry, Module
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.tokens import IDENT, Token, name_of
from grammar.tree import Body, Item, MacroCall, resolved


class NoSuchItem(CbhError):
    __slots__ = ()


def find_items(entries: list[Entry], path: str, file: str) -> list[Entry]:
    """A type comes with its impls, and a method may be in any of them."""
    segments = [
        segment.removeprefix("r#") for segment in path.split("::") if segment not in ("", "crate", "self")
    ]
    found: list[Entry] = []
    for index, segment in enumerate(segments):
        items = _items(entries) if index == 0 else [inner for entry in found for inner in _inside(entry)]
        found = [entry for entry in items if item_name(entry) == segment]
        if not found:
            from difflib import get_close_matches

            known = sorted({item_name(entry) for entry in items} - {""})
            nearest = get_close_matches(segment, known, 5) or known[:12]
            place = f"`{'::'.join(segments[:index])}`" if index else file
            raise NoSuchItem(
                f"{place} has no item `{segment}`" + (f"; it has {', '.join(nearest)}" if nearest else "")
            )
    return found if segments else entries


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
