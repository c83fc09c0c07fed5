"""Expands all of a crate's items, and lists what they declare."""

from collections.abc import Iterator

from expander.resolving import declarations
from expander.resolving.cfg import Attributes, Conditions, condition_text
from expander.resolving.modules import Definition, Entry, Module, Unit
from grammar.parser.entry import open_body
from grammar.tokens import Group, Token, name_of, split_at
from grammar.tree import (
    Body,
    Item,
    MacroCall,
    Node,
    Unparsed,
    first_token,
    resolved,
    split_attributes,
    tokens_of,
)
from resolver.api.model import ANY_NAME, WHOLE_CRATE


class Survey:
    def __init__(self, unit: Unit) -> None:
        self.definitions: list[Definition] = []  # those that have a path
        self.impls: list[Entry] = []
        self.gaps: list[tuple[Conditions, str]] = []
        self.files: list[str] = []
        self.elsewhere: dict[str, str] = {}
        self._module(unit.root)

    def _module(self, module: Module) -> None:
        declarations.expand_calls(module)
        if module.file:
            self.files.append(module.file)
        if module.error is not None:
            if module.entry is None:
                raise module.error
            self.gaps.append((module.entry.site.conditions, str(module.error)))
        if module.inner is not None and not module.inner.active:
            self._note_platform(module.entry, module.inner)
        for entry in self.items(module.entries):
            item = entry.node
            if item.kind == "impl":
                self.impls.append(entry)
            elif item.kind == "const" and isinstance(item, Item) and item.name and item.name.text == "_":
                self._anonymous_constant(item, entry)
            elif entry.definition is not None:
                if module.kind != "block":
                    self.definitions.append(entry.definition)
                if isinstance(entry.definition, Module):
                    self._module(entry.definition)

    def _anonymous_constant(self, item: Item, entry: Entry) -> None:
        """`const _: () = { impl … };` is where macros put impls that need helpers of their own."""
        value = item.parts[-2]
        block = resolved(value) if isinstance(value, Node) else None
        if isinstance(block, Body):
            site = entry.site.copy()
            scope = site.module = Module("", site.module, site.module.unit, entry)
            scope.is_loaded = True
            statements = [_as_statement(part) for part in open_body(block).children()]
            scope.entries, scope.end = declarations.declare(Node("block", list(statements)), site, None)
            self._module(scope)

    def items(self, entries: list[Entry]) -> Iterator[Entry]:
        """The active items of a list, with those that its calls produce. Notes what cannot be read."""
        for entry in entries:
            node = entry.node
            if not entry.attributes.active:
                self._note_platform(entry, entry.attributes)
            elif isinstance(node, MacroCall):
                self._expand(node, entry)
                yield from self.items(entry.entries)
            elif node.kind == "foreign_block":
                yield from self.items(declarations.members(entry))
            elif isinstance(node, Item):
                yield entry
            elif isinstance(node, Unparsed):
                self.gaps.append((entry.site.conditions, f"{node.at.place()}: {node.problem}"))

    def _note_platform(self, entry: Entry | None, attributes: Attributes) -> None:
        """The crate's root has no entry. Of several cfgs for a name, the shortest is the plainest."""
        for text in [condition_text(meta.arguments) for meta in attributes.metas if meta.name == "cfg"]:
            if "unix" in text or "windows" in text or "target_" in text:
                for key in [WHOLE_CRATE] if entry is None else _names_left_out(entry):
                    self.elsewhere[key] = min(self.elsewhere.get(key, text), text, key=len)

    def _expand(self, call: MacroCall, entry: Entry) -> None:
        outcome = declarations.expand_entry(entry)
        if outcome is None or outcome.status == "std" or outcome.result is not None or entry.entries:
            if outcome is not None and outcome.site.directory is not entry.site.directory:
                self.files.append(outcome.site.directory.open_files[-1])  # an `include!`
            return
        if outcome.failure is None:
            problem = f"`{call.name().text}!` needs a proc macro"
        elif outcome.status == "unknown-cfg" and outcome.definition is None:
            return  # each of its definitions was followed, and they make nothing
        else:
            problem = outcome.failure.message
        self.gaps.append((entry.site.conditions, f"{first_token(call).place()}: {problem}"))


def _names_left_out(entry: Entry) -> list[str]:
    """The keys of `Index.elsewhere` for an item that this platform does not have."""
    node, module = entry.node, entry.site.module
    here = module.name if module.parent else module.unit.crate.name
    if not isinstance(node, Item) or node.kind in ("foreign_block", "impl"):
        return [ANY_NAME]
    inside = [ANY_NAME] if node.kind == "module" else []
    if declarations.visibility_of(node, module):
        return inside
    names = [name_of(node.name)] if node.name else _imported(tokens_of(node))
    return [*inside, *names, *[f"{here}::{name}" for name in names]]


def _imported(tokens: list[Token]) -> list[str]:
    """The last word of each path in a `use`. That of a glob is `ANY_NAME`."""
    names = []
    for path in split_at([token for token in tokens if token.text != ";"], ","):
        for last in path[-1:]:
            names += _imported(last.tokens) if isinstance(last, Group) else [name_of(last)]
    return names


def _as_statement(statement: Node) -> Node:
    """A call that ends a block is parsed as its value, though it may as well make items."""
    attributes, node = split_attributes(statement)
    call = node.parts[0] if node.kind == "expression_statement" else None
    if not isinstance(call, MacroCall):
        return statement
    call.position = "statements"
    return Node("attributed", [*attributes, call])
