"""Expands all of a crate's items, and lists what they declare."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from expander.failures import Status
from expander.nameres import declarations
from expander.nameres.calls import Outcome
from expander.nameres.configured_attributes import Attributes
from expander.nameres.item_macros import is_replaced
from expander.nameres.modules import Definition, DefKind, Entry, Module, Site, Unit
from grammar.cfg import Cfg, Conditions
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.parser.cursor import ParseError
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
from resolver.api.index import ANY_NAME, NEEDS_A_PROC_MACRO, WHOLE_CRATE
from resolver.api.indexing import extern_blocks
from resolver.api.indexing.bodies import Bodies
from resolver.api.indexing.generated_items import ItemMacros
from resolver.api.indexing.item_text import docs
from resolver.api.indexing.macro_attributes import attribute_macros


class Gap(NamedTuple):
    """Code that could not be read."""

    conditions: Conditions
    problem: str
    module: Module | None  # the one that lacks items because of it


class Survey:
    """With `by_file`, `add` leaves out the modules inside that have files of their own."""

    def __init__(self, unit: Unit, by_file: bool = False) -> None:
        self._by_file = by_file
        self.entries: list[Entry] = []  # the definitions and impls together, in the order of the text
        self.definitions: list[Definition] = []  # those that have a path
        self.impls: list[Entry] = []
        self.foreign_blocks: list[Entry] = []
        self.gaps: list[Gap] = []
        self.elsewhere: dict[str, Cfg] = {}
        self.bindings: list[extern_blocks.Binding] = []
        self.imported_types: set[Definition] = set()
        self.withheld: dict[Entry, list[str]] = {}  # by the item whose attribute macro has them as input
        self.unrun_calls: list[Entry] = []  # of function-like proc macros
        self.alias_names: set[str] = set()  # of type aliases, and of the imports that rename something
        self.has_documented_imports = False
        self.item_macros = ItemMacros(unit)
        self._bodies = Bodies(unit)

    def add(self, module: Module) -> None:
        declarations.expand_calls(module)
        if module.error is not None:
            if module.entry is None:
                raise module.error
            self.gaps.append(Gap(module.entry.site.conditions, str(module.error), module))
        if module.inner is not None and not module.inner.active:
            self._note_platform(module.entry, module.inner)
        for entry in self.items(module.entries):
            item = entry.node
            if item.kind is Kind.IMPL:
                self.impls.append(entry)
                self.entries.append(entry)
            elif item.kind is Kind.TYPE_ALIAS and entry.definition is not None:
                self.alias_names.add(entry.definition.name)
            elif item.kind is Kind.USE and entry.attribute_nodes and not self.has_documented_imports:
                self.has_documented_imports = bool(docs(entry.attribute_nodes, entry.site))
            self._look_inside(entry)
            if item.kind is Kind.CONST and isinstance(item, Item) and item.name and item.name.text == "_":
                self._anonymous_constant(item, entry)
            elif entry.definition is not None:
                if module.kind is not DefKind.BLOCK:
                    self.definitions.append(entry.definition)
                self.entries.append(entry)
                inner = entry.definition
                if isinstance(inner, Module) and not (self._by_file and inner.file):
                    self.add(inner)
        for name, imports in module.imports.items():
            if name != "*" and any(name_of(one.path[-1]) != name for one in imports):
                self.alias_names.add(name)

    def _anonymous_constant(self, item: Item, entry: Entry) -> None:
        """`const _: () = { impl … };` is where macros put impls that need helpers of their own."""
        value = item.parts[-2]
        block = resolved(value) if isinstance(value, Node) else None
        if isinstance(block, Body):
            self._block(block, entry, entry.site)
        elif block is not None:
            self._look_in(block, entry)

    def _block(self, block: Body, entry: Entry, outer: Site) -> None:
        site = outer.copy()
        scope = site.module = Module("", site.module, site.module.unit, entry)
        scope.is_loaded = True
        statements = [_as_statement(part) for part in open_body(block).children()]
        declared = declarations.declare(Node(Kind.BLOCK, list(statements)), site, None)
        scope.entries, scope.end = declared.entries, declared.end
        self.add(scope)
        for statement in scope.entries:
            if statement.attributes.active and not isinstance(statement.node, Item):
                self._look_inside(statement)

    def _look_inside(self, entry: Entry) -> None:
        """An impl counts wherever it stands, even in the body of a function."""
        node = entry.node
        if isinstance(node, Item):
            body = node.body()
            if (
                node.kind in (Kind.IMPL, Kind.TRAIT)
                and body
                and self._bodies.may_hold_an_impl(body.group, entry.site)
            ):
                for member in declarations.members(entry):
                    if member.attributes.active:
                        self._look_inside(member)
            if node.kind not in (Kind.FUNCTION, Kind.CONST, Kind.STATIC) or (
                node.name and node.name.text == "_"
            ):
                return
        self._look_in(node, entry)

    def _look_in(self, code: Node, entry: Entry) -> None:
        known_gaps = len(self.gaps)
        for block, site in self._bodies.blocks(code, entry.site):
            with suppress(ParseError):  # in what a macro wrote; the compiler will say so
                self._block(block, entry, site)
        del self.gaps[known_gaps:]  # the other calls in a body declare nothing that has a path

    def _foreign_items(self, block: Entry) -> list[Entry]:
        """The block's items, without those that an attribute macro on it or on its module rewrites."""
        members = list(self.items(declarations.members(block)))
        outer = block.site.module.entry
        caller = block if attribute_macros(block) or outer is None else outer
        macros = attribute_macros(caller)
        if not macros:
            return members
        is_modelled = extern_blocks.is_modelled(macros)
        types = {
            name_of(member.node.name): member.node.name
            for member in members
            if isinstance(member.node, Item) and member.node.kind is Kind.TYPE_ALIAS and member.node.name
        }
        kept: list[Entry] = []
        for member in members:
            definition = member.definition
            if definition is None:
                continue
            if is_modelled:
                bound = (
                    extern_blocks.binding(member, block, types)
                    if definition.kind is DefKind.FUNCTION
                    else None
                )
                if bound is not None:
                    self.bindings.append(bound)
                    _undeclare(definition, member)
                    continue
                if definition.kind is DefKind.TYPE_ALIAS:
                    self.imported_types.add(definition)
            elif not extern_blocks.is_plain(member):
                self.withheld.setdefault(caller, []).append(definition.name)
                _undeclare(definition, member)
                continue
            kept.append(member)
        return kept

    def items(self, entries: list[Entry]) -> Iterator[Entry]:
        """The active items of a list, with those that its calls produce. Notes what cannot be read."""
        for entry in entries:
            node = entry.node
            macros = self.item_macros.run(entry) if entry.attribute_link is not None else []
            if not entry.attributes.active:
                self._note_platform(entry, entry.attributes)
            elif macros and is_replaced(entry):
                pass
            elif isinstance(node, MacroCall):
                self._expand(node, entry)
                yield from self.items(entry.entries)
            elif node.kind is Kind.FOREIGN_BLOCK:
                self.foreign_blocks.append(entry)
                yield from self._foreign_items(entry)
            elif isinstance(node, Item):
                yield entry
            elif isinstance(node, Unparsed):
                problem = f"{node.problem.at.place()}: {node.problem.message}"
                self.gaps.append(Gap(entry.site.conditions, problem, entry.site.module))
            for call in macros:
                yield from self.items(call.entries)

    def _note_platform(self, entry: Entry | None, attributes: Attributes) -> None:
        """The crate's root has no entry. Of several cfgs for a name, the shortest is the plainest."""
        for cfg in attributes.cfgs:
            if any(_is_about_the_platform(tested) for tested in cfg.options()):
                for key in [WHOLE_CRATE] if entry is None else _names_left_out(entry):
                    if key not in self.elsewhere or len(cfg.text) < len(self.elsewhere[key].text):
                        self.elsewhere[key] = cfg

    def _expand(self, call: MacroCall, entry: Entry) -> None:
        outcome = declarations.expand_entry(entry)
        if outcome is not None and outcome.failure is not None and not entry.entries:
            outcome = _with_docs_apart(call, entry)
        if outcome is None or outcome.status is Status.STD or outcome.result is not None or entry.entries:
            return
        is_proc_macro = outcome.definition is not None and outcome.definition.kind is DefKind.PROC_MACRO
        if is_proc_macro or outcome.failure is None:
            self.unrun_calls.append(entry)
            self.item_macros.note(f"{call.name().text}!", outcome)
            problem = f"`{call.name().text}!` {NEEDS_A_PROC_MACRO}"
        elif outcome.status is Status.UNKNOWN_CFG and outcome.definition is None:
            return  # each of its definitions was followed, and they make nothing
        else:
            problem = outcome.failure.message
        # Proc macros have notes of their own.
        module = None if problem.endswith(NEEDS_A_PROC_MACRO) else entry.site.module
        self.gaps.append(Gap(entry.site.conditions, f"{first_token(call).place()}: {problem}", module))


def _is_about_the_platform(option: Cfg) -> bool:
    return "unix" in option.text or "windows" in option.text or "target_" in option.text


def _names_left_out(entry: Entry) -> list[str]:
    """The keys of `Index.elsewhere` for an item that this platform does not have."""
    node, module = entry.node, entry.site.module
    here = module.name if module.parent else module.unit.crate.name
    if not isinstance(node, Item) or node.kind in (Kind.FOREIGN_BLOCK, Kind.IMPL):
        return [ANY_NAME]
    inside = [ANY_NAME] if node.kind is Kind.MODULE else []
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


def _with_docs_apart(call: MacroCall, entry: Entry) -> Outcome | None:
    """A run of doc comments is read as one attribute, which fails a rule that counts them."""
    group = call.arguments
    source = group.origin.source
    if not (isinstance(group, WrittenGroup) and source.joins_docs and "///" in group.written()):
        return entry.outcome
    source.joins_docs, group.found, entry.outcome = False, None, None
    try:
        return declarations.expand_entry(entry)
    finally:
        source.joins_docs = True


def _undeclare(definition: Definition, entry: Entry) -> None:
    for table in entry.site.module.names:
        others = [named for named in table.pop(definition.name, []) if named.definition is not definition]
        if others:
            table[definition.name] = others


def _as_statement(statement: Node) -> Node:
    """A call that ends a block is parsed as its value, though it may as well make items."""
    attributes, node = split_attributes(statement)
    call = node.parts[0] if node.kind is Kind.EXPRESSION_STATEMENT else None
    if not isinstance(call, MacroCall):
        return statement
    return Node(Kind.ATTRIBUTED, [*attributes, MacroCall(call.parts, Position.STATEMENTS)])
