"""Which derive or attribute macro made an item, and from what in its input."""

from collections.abc import Iterator
from typing import NamedTuple

from expander.nameres.attribute_call import AttributeCall
from expander.nameres.modules import Entry
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.source import Source
from grammar.tokens import Token, name_of
from grammar.tree import Body, Item, Node, first_token, without_attributes
from resolver.api.indexing import item_text


class Made(NamedTuple):
    macro: str  # as `#[derive(Builder)]`; empty for an unchanged part of the item that it was on
    target: Entry  # the outermost item that it was on
    model: Item | None  # the part of that item which lent its name, if a person wrote that
    as_written: str  # the item's signature before the macro changed it
    is_passed_on: bool = False  # with the signature that it had


class Provenance:
    def __init__(self) -> None:
        self._parts: dict[Entry, dict[tuple[Source, int], Item]] = {}  # of each target, by where it is named

    def of(self, entry: Entry) -> Made | None:
        calls = _calls_around(entry) if entry.site.module.unit.proc_macros is not None else []
        node = entry.node
        if not calls or not isinstance(node, Item):
            return None
        maker, target = next((call for call in calls if call.is_derive), calls[-1]), calls[-1].target
        if target not in self._parts:
            parts = [] if item_text.is_in_a_call(target.site) else list(_parts(target.node))
            self._parts[target] = {_place(part): part for part in parts}
        model = self._parts[target].get(_place(node))
        if maker.is_derive or model is None or (model.kind, _name(model)) != (node.kind, _name(node)):
            return Made(maker.title(), target, model, "")
        written = item_text.signature(model, target.site)
        if _squeezed(written) == _squeezed(item_text.signature(node, entry.site)):
            return Made(maker.title() if model is target.node else "", target, model, "", True)
        return Made(maker.title(), target, model, written)


def _calls_around(entry: Entry) -> list[AttributeCall]:
    """The innermost first."""
    calls: list[AttributeCall] = []
    inner = entry
    while (outer := inner.parent or (inner.site.module.entry if inner.site.step else None)) is not None:
        if isinstance(outer.node, AttributeCall):
            calls.append(outer.node)
        inner = outer
    return calls


def _parts(node: Node) -> Iterator[Item]:
    """An item and those in it, apart from what functions and values hold."""
    if isinstance(node, Item):
        yield node
        body = node.body()
        if isinstance(body, Body) and body.kind is not Kind.BLOCK:
            for child in open_body(body).children():
                yield from _parts(without_attributes(child))


def _name(item: Item) -> str:
    return name_of(item.name) if item.name is not None else ""


def _place(item: Item) -> tuple[Source, int]:
    token: Token = item.name or first_token(item)
    return token.origin.source, token.pos


def _squeezed(signature: str) -> str:
    return "".join(signature.replace(",", "").split())
