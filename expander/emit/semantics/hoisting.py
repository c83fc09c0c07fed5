"""Whether a block's items can be declared further out without changing what other code means."""

from __future__ import annotations

from expander.emit.scopes import name_index
from expander.emit.semantics.inference import segments_of
from expander.emit.semantics.temporaries import Statement, is_opaque
from expander.nameres import declarations, names
from expander.nameres.cached_queries import cached_for_crate
from expander.nameres.modules import TYPES, Site, unit_of
from expander.rules.marks import CrateToken
from grammar import syntax
from grammar.edits import Edits
from grammar.format_strings import captured_names
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.tokens import IDENT, Token, leaves, name_of
from grammar.tree import Body, Item, MacroCall, Node


class Vocabulary:
    """The words of some code: `names` are looked up in scope, and `members` in types and traits."""

    def __init__(self, code: Node, without: Node | None, edits: Edits) -> None:
        self.edits = edits
        self.names: set[str] = set()
        self.members: set[str] = set()
        self.without = without
        self._read(code)

    def _read(self, node: Node) -> None:
        node = self.edits.resolved(node)
        kind = node.kind
        if node is self.without:
            return
        if isinstance(node, Body):
            open_body(node)
        if kind in (Kind.PATH, Kind.TYPE_PATH, Kind.USE_TREE):
            segments = segments_of(node)
            self.names.update([name_of(each) for each in segments[:1]])
            self.members.update([name_of(each) for each in node.parts[1:] if isinstance(each, Token)])
        elif kind is Kind.BINDING:
            self.names.add(name_of(node.token(name_index(node))))
        elif kind is Kind.METHOD:
            self.members.add(name_of(syntax.method_name(node)))
        elif kind is Kind.FORMAT_STRING:
            self.names.update(captured_names(syntax.word(node)))
        elif isinstance(node, Item) and node.name is not None:
            self.names.add(name_of(node.name))
        elif isinstance(node, MacroCall) and (is_opaque(node) or node.name().text in ("write", "writeln")):
            spelled = {name_of(token) for token in leaves([node.arguments]) if token.kind == IDENT}
            self.names |= spelled
            self.members |= spelled | {"write_fmt"}
        for child in node.children():
            self._read(child)


def can_hoist(items: list[Statement], around: Vocabulary, site: Site) -> bool:
    return all(not item.calls and _is_unnoticed(item.node, around, site) for item in items)


def _is_unnoticed(item: Node, around: Vocabulary, site: Site) -> bool:
    assert isinstance(item, Item)
    if item.kind is Kind.USE:
        return all(
            leaf.name != "*"
            and leaf.name not in around.names
            and not _may_lend_methods(leaf.path, around, site)
            for leaf in declarations.use_leaves(syntax.use_tree(item), [])
        )
    if item.kind in (Kind.MACRO_RULES, Kind.FOREIGN_BLOCK):
        return False
    if item.kind is Kind.TRAIT and not around.members.isdisjoint(Vocabulary(item, None, around.edits).names):
        return False
    return item.name is None or name_of(item.name) not in around.names


def _may_lend_methods(path: list[Token], around: Vocabulary, site: Site) -> bool:
    """An imported trait brings its methods into scope."""
    if not around.members or not path[-1].text.lstrip("_")[:1].isupper():
        return False
    unit = site.module.unit
    home = unit_of(path[0].unit) if isinstance(path[0], CrateToken) else None
    question = ("methods", *[token.text for token in path])
    methods = (
        cached_for_crate(home, unit, question, lambda: _methods(path, site)) if home else _methods(path, site)
    )
    return methods is None or not around.members.isdisjoint(methods)


def _methods(path: list[Token], site: Site) -> list[str] | None:
    """None where they cannot be read."""
    found = names.resolve(path, site, TYPES, names.EXPANDED, True)
    entry = found[0].definition.entry if len(found) == 1 else None
    if entry is None or entry.node.kind is not Kind.TRAIT:
        return [] if entry is not None else None
    members = [member.node for member in declarations.members(entry)]
    named = [name_of(each.name) for each in members if isinstance(each, Item) and each.name is not None]
    return named if len(named) == len(members) else None
