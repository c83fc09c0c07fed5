"""What a file contributes to name resolution, so that an edit can be shown to affect nothing else.

Definitions, modules and `extern crate`s act by their order; any other item only under its name. A macro's
rules count under `name!`.
"""

from __future__ import annotations

from binascii import crc32
from typing import Final

from expander.nameres import declarations
from expander.nameres.modules import Entry, Module
from expander.rules.marks import Marked
from grammar import syntax
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, spelling
from grammar.tokens import DocComment, Token, leaves, name_of
from grammar.tree import Item, MacroCall, Node, attribute_name, brackets, first_token, last_token, tokens_of

# A checksum of what acts by its order (0 if nothing does), one for each name, and the macros that made them.
Contribution = tuple[int, dict[str, int], set[str]]


_INERT: Final = words("allow deny deprecated derive doc expect inline must_use repr warn")


def checksum(text: str, start: int = 0) -> int:
    return crc32(text.encode(), start)


class Outline:
    """A written call counts as what it produces; one `known` by text and scope is not expanded again."""

    def __init__(self, known: dict[int, Contribution], may_expand: bool) -> None:
        self.known = known
        self.may_expand = may_expand
        self.ordered = 0
        self.named: dict[str, int] = {}
        self.macros: set[str] = set()
        self.calls: dict[int, Contribution] = {}
        self.positions: list[int] = []  # where textual scope changes

    def contribution(self) -> Contribution:
        return (self.ordered, self.named, self.macros)

    def add(self, entries: list[Entry]) -> Outline:
        for entry in entries:
            node = entry.node
            if not entry.attributes.active:
                continue
            if isinstance(node, MacroCall):
                self._add_call(entry, node)
            elif node.kind is Kind.MACRO_RULES:
                name = name_of(syntax.macro_name(node))
                self._add_ordered(f"{_attributes(entry)} {name}", first_token(node).pos)
                self._add_named(name + "!", _rules(syntax.macro_rules(node)))
            elif node.kind in (Kind.EXTERN_CRATE, Kind.INNER_ATTRIBUTE):
                if not isinstance(last_token(node), DocComment):
                    self._add_ordered(_attributes(entry) + spelling(tokens_of(node)), first_token(node).pos)
            elif isinstance(entry.definition, Module) and isinstance(node, Item):
                self._add_module(entry, node, entry.definition)
            elif isinstance(node, Item):
                self._add_item(entry, node)
        return self

    def _add_ordered(self, text: str, position: int) -> None:
        self.ordered = checksum(text, self.ordered)
        self.positions.append(position)

    def _add_named(self, name: str, text: str) -> None:
        """`ordered` tells which inline module it is in, and which macros it sees."""
        self.named[name] = checksum(f"{self.ordered} {text}", self.named.get(name, 0))

    def _add_call(self, entry: Entry, call: MacroCall) -> None:
        attributes = _attributes(entry)
        is_settled = entry.parent is not None and entry.outcome is not None  # its text will not be asked for
        key = 0 if is_settled else checksum(attributes + spelling(tokens_of(call)), self.ordered)
        if entry.outcome is None and key not in self.known and self.may_expand:
            declarations.expand_entry(entry)
        made = self.known.get(key) if key else None
        if entry.outcome is not None and (made is None or not self.may_expand):
            fresh = Outline({}, self.may_expand).add(entry.entries).contribution()
            made = made or fresh  # what is known stands, but more of the call may have been expanded since
            made[2].update(fresh[2], entry.outcome.own_macros or ())
        made = made or (key, {}, set())
        ordered, named, macros = self.calls[key] = made
        self.macros |= macros
        if ordered:
            self._add_ordered(f"{attributes} {ordered}", call.arguments.pos)
        salt = checksum(attributes, self.ordered)
        for name, value in named.items():
            self.named[name] = (self.named.get(name, 0) * 31 + (value ^ salt)) & 0xFFFFFFFF

    def _add_module(self, entry: Entry, item: Item, module: Module) -> None:
        self._add_ordered(_attributes(entry) + spelling(tokens_of(item)[:-1]), first_token(item).pos)
        if item.body() is not None:
            self.add(declarations.load(module).entries)
            self._add_ordered("}", last_token(item).end)

    def _add_item(self, entry: Entry, item: Item) -> None:
        if item.kind is Kind.USE:
            setting = f"{_attributes(entry)} {_spelled(item.child(Kind.VISIBILITY))}"
            for leaf in declarations.use_leaves(syntax.use_tree(item), []):
                self._add_named(leaf.name, f"{setting} {spelling(leaf.path)} {leaf.is_self}")
        elif item.kind is Kind.FOREIGN_BLOCK:
            self.add(declarations.members(entry))
        elif item.name is not None:
            # Variants can be imported. Of other items, only what they are matters, and who may see them.
            shown = item if item.kind is Kind.ENUM else item.child(Kind.VISIBILITY)
            text = f"{item.kind.value} {item.body() is None} {_attributes(entry)}"
            self._add_named(name_of(item.name), text + _spelled(shown))


def checksum_of_items(block: list[Entry], start: int) -> int:
    items = [entry for entry in block if isinstance(entry.node, Item)]
    return checksum(repr(Outline({}, False).add(items).named), start) if items else start


def _rules(rules: Token) -> str:
    """Where a macro made them, it also matters who wrote each name."""
    tokens = [] if isinstance(rules, WrittenGroup) else leaves([rules])
    return spelling([rules]) + "".join(["m" if isinstance(token.origin, Marked) else "-" for token in tokens])


def _spelled(node: Node | None) -> str:
    return spelling(tokens_of(node)) if node is not None else ""


def _attributes(entry: Entry) -> str:
    """Those that could matter to name resolution."""
    if not entry.attributes.metas:
        return ""
    said = [node for node in entry.attribute_nodes if not isinstance(brackets(node), DocComment)]
    return spelling([brackets(node) for node in said if attribute_name(node) not in _INERT])
