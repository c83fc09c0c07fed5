"""Walks the code that is to be printed, meeting each call with the scope that it stands in."""

from __future__ import annotations

import re
from typing import Final

from expander.emit import caller_location, editions, generated_macros, globs, macro_inputs
from expander.emit.scopes import Findings
from expander.emit.semantics import crossings
from expander.expand import (
    attribute_values,
    inactive_calls,
    proc_macro_uses,
    replacing,
    submodules,
    whole_item,
)
from expander.expand.attributed_items import AttributedItem
from expander.expand.state import NOT_COMPILED, WalkState
from expander.failures import Failure, Level, Status
from expander.incremental.outline import checksum, checksum_of_items
from expander.incremental.separability import calls_make_items, settle_statements
from expander.nameres import declarations, module_search, rejections
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.item_macros import calls_on
from expander.nameres.modules import DefKind, Entry, Site
from expander.rules.marks import CrateToken
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.parser.entry import open_body
from grammar.parser.token_stream import parse_stream, stream_parts
from grammar.tokens import DocComment, Group, Token
from grammar.tree import (
    Body,
    Item,
    MacroCall,
    Node,
    Unparsed,
    first_token,
    last_token,
    split_attributes,
    without_attributes,
)

_MAY_HOLD_A_CALL: Final = re.compile(r"![\s]*[(\[{/]")
_MAY_BE_A_PROC_MACRO: Final = re.compile(
    r"#\[(?!cfg\(|inline|allow|doc|must_use|track_caller|cold|deprecated)"
)
_CONTAINERS: Final = (Kind.IMPL, Kind.TRAIT, Kind.FOREIGN_BLOCK)
_OWN_TIME: Final = frozenset({Kind.CLOSURE, Kind.KEYWORD_BLOCK, Kind.ARRAY, Kind.ARRAY_TYPE})
_NAMES: Final = (Kind.PATH, Kind.BINDING, Kind.LABEL, Kind.FORMAT_STRING, Kind.SELF_PARAMETER)
_PATHS: Final = (Kind.PATH, Kind.TYPE_PATH, Kind.USE_TREE)


class Walker(WalkState):
    def entries(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.entry(entry)

    def entry(self, entry: Entry) -> None:
        node, site = entry.node, entry.site
        if self.read_entries is not None:
            self.read_entries[node] = entry
        if entry.attributes.misplaced is not None:
            raise rejections.misplaced_in_attribute(entry.attributes.misplaced)
        if not entry.attributes.active:
            if not inactive_calls.open_helper(self, entry):
                self.keep([*entry.attribute_nodes, node], site, Status.INACTIVE)
        elif entry.attribute_link is not None:
            self.attributed_entry(entry)
        else:
            self.written_entry(entry)

    def attributed_entry(self, entry: Entry) -> None:
        text_cache, could_reuse = self.text_cache, self.may_reuse
        region = None
        # Macros that a look-up has run already are not run a second time.
        is_unread = entry.attribute_calls is None and isinstance(entry.node, Item)
        is_item = is_unread and self.marked_names is None and entry.node.kind is not Kind.MODULE
        if text_cache is not None and could_reuse and is_item:
            flags = f"{self.is_optional} {self.is_constant} attributed"
            region = text_cache.begin(entry.element, entry.site, flags, self.journal)
            if region.reused is not None:
                return
        self.may_reuse = could_reuse and not calls_on(entry)  # it loses attributes, and is copied elsewhere
        try:
            AttributedItem(self, entry).walk()
        finally:
            self.may_reuse = could_reuse
        if text_cache is not None and region is not None:
            text_cache.end(region, self.journal, True)

    def written_entry(self, entry: Entry) -> None:
        """With any proc macros that are on it left as they are."""
        node, site = entry.node, entry.site
        for attribute in entry.attribute_nodes:
            attribute_values.walk_attribute(self, attribute, site)
        text_cache = self.text_cache
        if text_cache is None or not self.may_reuse or not self.is_cacheable(entry):
            self.element(entry)
            return
        start = first_token(node)
        attributes = start.origin.source.text[first_token([*entry.attribute_nodes, node][0]).pos : start.pos]
        context = checksum(attributes, self.block_items)
        flags = f"{self.is_optional} {self.is_constant} {self.marked_names is None} {context}"
        region = text_cache.begin(node, site, flags, self.journal)
        if region.reused is None:
            self.element(entry)
            text_cache.end(region, self.journal, self.marked_names is None and isinstance(node, Item))
        elif self.marked_names is not None:
            self.marked_names.update(region.reused.free_names)
            self.reused[node] = region.reused.free_names
            self.reused_fresh_names += region.reused.fresh_names

    def is_cacheable(self, entry: Entry) -> bool:
        """Whether this has calls, and a text that does not depend on its neighbours."""
        node = entry.node
        if isinstance(node, MacroCall):
            return not entry.attribute_nodes
        is_statement = node.kind is Kind.LET or node.kind is Kind.EXPRESSION_STATEMENT
        if not (
            is_statement
            or (isinstance(node, Item) and node.kind is not Kind.MODULE and self.marked_names is None)
        ):
            return False
        first = first_token(node)
        text = first.origin.source.text
        return proc_macro_uses.may_have_proc_macros(entry) or _may_hold_macros(
            text, first.pos, last_token(node).end
        )

    def element(self, entry: Entry) -> None:
        if not proc_macro_uses.may_have_proc_macros(entry):
            self.plain_element(entry)
            return
        if entry.attribute_link is None:
            proc_macro_uses.note_attributes(entry, self.journal)
        attributes = proc_macro_uses.attribute_macros(entry)
        if not attributes:
            self.plain_element(entry)
            return
        from expander.expand import under_attributes

        outer, could_reuse, was_under = self.placeholders, self.may_reuse, self.is_under_attribute
        self.is_under_attribute = True
        self.placeholders = outer | under_attributes.placeholders(attributes)
        self.may_reuse &= not self.placeholders
        try:
            self.plain_element(entry)
        finally:
            self.placeholders, self.may_reuse, self.is_under_attribute = outer, could_reuse, was_under
        if entry.site.step is not None and self.read_entries is None:
            try:
                under_attributes.check_grouping(entry.node, self.edits)
            except Failure as failure:
                self.refuse(failure.during(entry.site.step))

    def plain_element(self, entry: Entry) -> None:
        node, site = entry.node, entry.site
        if isinstance(node, MacroCall):
            replacing.walk_call(self, node, site, entry)
        elif not isinstance(node, Item):
            self.node(node, site)
        elif node.kind in (Kind.MODULE, Kind.MACRO_RULES) and entry.definition is None:
            what = "a module" if node.kind is Kind.MODULE else "a macro's definition"
            self.journal.remark(
                Level.ERROR, f"{what} cannot stand in a trait or an `impl`", first_token(node)
            )
        elif node.kind is Kind.MODULE:
            submodules.walk_module(self, node, entry)
        elif node.kind is Kind.MACRO_RULES:
            self.definition(node, entry)
        elif node.kind in _CONTAINERS and (members := node.body()) is not None:
            self.isolated(Node(Kind.HEADER, node.parts[:-1]), site)
            if self.opens(members, site):
                outer, self.container = self.container, node
                try:
                    self.entries(declarations.members(entry))
                finally:
                    self.container = outer
            self.respell(node, site)
        else:
            self.item(node, entry)

    def snippet(self, body: Body, entries: list[Entry]) -> None:
        """Statements outside any function, which are one unit of hygiene."""
        names = self.marked_names = set()
        self.entries(entries)
        if entries:
            whole_item.keep_editions(self, body, entries[0].site)
        if names:
            whole_item.rename(self, body, names, entries[0].site, 0)

    def item(self, item: Item, entry: Entry) -> None:
        if entry.site.step is not None and item.name is not None:
            globs.settle_clashes(item.name, entry, self.journal)
        was_optional, was_constant = self.is_optional, self.is_constant
        self.is_constant = item.kind is not Kind.FUNCTION or item.has("const")
        self.is_optional |= self.is_uncompiled_test(entry)
        had_macro = self.has_attribute_macro
        self.has_attribute_macro = item.kind is Kind.FUNCTION and bool(proc_macro_uses.proc_macro_on(entry))
        try:
            self.isolated(item, entry.site)
        finally:
            self.is_optional, self.is_constant = was_optional, was_constant
            self.has_attribute_macro = had_macro

    def isolated(self, node: Node, site: Site) -> None:
        """Code outside any item is a unit of hygiene, with the items in its body."""
        outer_names = self.marked_names
        names = self.marked_names = outer_names if outer_names is not None else set()
        if outer_names is None:
            self.blocks = []
        first_record, known_macros = len(self.journal.records), len(self.unit.macros)
        first_region = len(self.text_cache.regions) if self.text_cache is not None else 0
        try:
            self.node(node, site)
        except Failure:
            if outer_names is None:
                self.crossings = {}
            raise
        finally:
            self.marked_names = outer_names
        if outer_names is not None or self.read_entries is not None:
            return
        is_inseparable = whole_item.keep_editions(self, node, site)
        findings = (
            whole_item.rename(self, node, names, site, first_record)
            if names or self.reused_fresh_names
            else Findings()
        )
        self.reused, self.reused_fresh_names = {}, []
        if self.text_cache is not None and len(self.text_cache.regions) > first_region:
            scopes = [each.entry.site.module.kind for each in self.unit.macros[known_macros:] if each.entry]
            regions = self.text_cache.regions[first_region:]
            makes_items = calls_make_items(regions, self.journal.records[first_record:], self.journal.current)
            is_inseparable |= makes_items or findings.is_delicate or DefKind.BLOCK in scopes
            settle_statements(regions, findings, is_inseparable, self.edits)

    def definition(self, item: Item, entry: Entry) -> None:
        assert entry.definition is not None and entry.definition.macro is not None
        try:
            entry.definition.macro.check()
            rejections.check_definition(entry.definition.macro)
        except Failure as failure:
            self.journal.remark(Level.ERROR, failure.message, failure.at, failure.help)
        rules = syntax.macro_rules(item)
        if isinstance(rules, Group) and not isinstance(rules, WrittenGroup):
            tokens = parse_stream(generated_macros.printable_rules(rules, self.unit))
            printed = Node(Kind.MACRO_RULES, [*item.parts[:3], tokens, *item.parts[4:]])
            self.keep(printed.children(), entry.site, Status.IN_DEFINITION)
            self.edits.replace(item, printed)

    def keep(self, nodes: list[Node], site: Site, reason: Status) -> None:
        """Makes code printable without expanding anything in it."""
        outer = self.leaving
        self.leaving = outer if outer in NOT_COMPILED else reason
        try:
            for node in nodes:
                self.node(node, site)
        finally:
            self.leaving = outer

    def node(self, node: Node, site: Site) -> None:
        kind = node.kind
        if kind is Kind.WORD or (kind is Kind.LITERAL and self.unit.crate.edition >= 2021):
            return
        if isinstance(node, MacroCall):
            replacing.walk_call(self, node, site, None)
        elif isinstance(node, Body):
            inner = self.body(node, site)
            if site.step is not None and kind is Kind.BLOCK and not self.leaving:
                self.note_crossing(node, inner)
        elif kind is Kind.ATTRIBUTED:
            attributes = read_attributes(split_attributes(node)[0], self.unit.crate)
            if attributes.misplaced is not None and not self.leaving:
                raise rejections.misplaced_in_attribute(attributes.misplaced)
            if attributes.active:
                self.parts(node, site.under(attributes.conditions))
            else:
                self.keep(node.children(), site, Status.INACTIVE)
        elif kind is Kind.ATTRIBUTE or kind is Kind.INNER_ATTRIBUTE:
            attribute_values.walk_attribute(self, node, site)
        elif isinstance(node, Unparsed):
            self.unparsed(node, site)
        else:
            if kind in _NAMES:
                self.note_names(node)
            elif kind is Kind.CALL and site.step is not None and not self.leaving:
                caller_location.note_caller_location(node, site, self.journal)
            elif kind is Kind.CONSTANT_PATTERN and not self.leaving:
                self.parts(node, site)
                rejections.check_pattern(self.edits.resolved(syntax.inner(node)))
                return
            elif kind is Kind.USE and site.step is not None and not self.leaving:
                if self.sees_every_path() and self.namer.dissolves_alias(node, site):
                    self.edits.remove(node)
                    return
                self.respell_import(syntax.use_tree(node), site)
            if kind in _OWN_TIME:
                self.deferred(node, site)
            elif len(node.parts) > 1 or isinstance(node.parts[0] if node.parts else None, (Node, CrateToken)):
                self.parts(node, site)
                if kind in _PATHS and site.step is not None:
                    self.respell_path(node, site)
            if site.step is not None and kind in editions.KINDS and self.leaving != Status.IN_DEFINITION:
                self.respell(node, site)
            if site.step is not None and kind in crossings.KINDS and self.leaving not in NOT_COMPILED:
                self.note_crossing(node, site)

    def deferred(self, node: Node, site: Site) -> None:
        """A closure always runs at run time, and a `const` block or an array's length at compile time."""
        was_constant = self.is_constant
        self.is_constant = node.kind is not Kind.CLOSURE and (
            was_constant or node.has("const") or node.has(";")
        )
        try:
            self.parts(node, site)
        finally:
            self.is_constant = was_constant

    def parts(self, node: Node, site: Site) -> None:
        parts = node.parts
        if site.budget is not None and site.step is not None:
            site.budget.spend(len(parts), site.step.path[-1])
        for index in range(len(parts)):
            part = parts[index]
            if isinstance(part, Node):
                self.node(part, site)
            elif isinstance(part, Group) and not isinstance(part, (WrittenGroup, DocComment)):
                tokens = parse_stream(part)
                self.edits.revise_part(node, index, tokens)
                self.keep(
                    [tokens],
                    site,
                    Status.IN_DEFINITION if node.kind is Kind.MACRO_RULES else Status.IN_PROC_MACRO,
                )

    def note_input(self, call: MacroCall, site: Site) -> None:
        """A proc macro's input may hold variables, and among items whole functions."""
        if isinstance(call.arguments, WrittenGroup):
            return
        found = macro_inputs.marks_by_name(call.arguments)
        if self.marked_names is not None:
            self.marked_names.update([name for name, marks in found.items() if marks != {None}])
        elif shared := {name for name, marks in found.items() if len(marks) > 1}:
            self.blocks = []
            whole_item.rename(self, call, shared, site, len(self.journal.records))

    def opens(self, body: Body, site: Site) -> bool:
        return self.needs_opening(body) and not self.is_switched_off(open_body(body), site)

    def needs_opening(self, body: Body) -> bool:
        group = body.group
        if not isinstance(group, WrittenGroup):
            return True
        if self.leaving or self.read_entries is not None:
            return not self.leaving
        text = group.origin.source.text
        has_module = self.inlines and text.find("mod ", group.pos, group.close) >= 0
        return has_module or _may_hold_macros(text, group.pos, group.close)

    def is_switched_off(self, body: Body, site: Site) -> bool:
        """Keeps a body that has an inner `cfg` which is off."""
        if declarations.inner_attributes(body, site.module).active:
            self.note_recovered(body)
            return False
        self.keep(body.children(), site, Status.INACTIVE)
        return True

    def body(self, body: Body, site: Site) -> Site:
        """Gives the site inside it."""
        if not self.opens(body, site):
            return site
        if isinstance(body.group, WrittenGroup) and site.budget is not None:
            site = site.copy()
            site.budget = None  # a person's own text is as long as it is
        if self.leaving or body.kind is not Kind.BLOCK or not (self.may_reuse or _declares(body)):
            self.parts(body, site)
            return site
        entries = module_search.declare_block(body, site)
        self.blocks += [entry.site for entry in entries[:1] if _declares(body)]
        could_reuse, outer_items = self.may_reuse, self.block_items
        self.may_reuse = could_reuse and self.marked_names is not None and all(map(_is_plain, entries))
        if self.may_reuse:
            self.block_items = checksum_of_items(entries, outer_items)
        closing = _closing_calls(entries)
        try:
            self.entries(entries[: len(entries) - closing])
            self.may_reuse = False
            self.entries(entries[len(entries) - closing :])
        finally:
            self.may_reuse, self.block_items = could_reuse, outer_items
        return entries[-1].site if entries else site

    def note_recovered(self, body: Body) -> None:
        for problem in body.recovered or []:
            self.journal.syntax_error(Level.WARNING, problem)

    def unparsed(self, node: Unparsed, site: Site) -> None:
        if self.leaving:
            return
        count = len(self.journal.records)
        self.keep(
            [Node(Kind.TOKENS, stream_parts([part for part in node.parts if isinstance(part, Token)]))],
            site,
            Status.INVALID,
        )
        has_calls = any(record.status == Status.INVALID for record in self.journal.records[count:])
        help = "the macro calls in this statement or item stay as written" if has_calls else ""
        self.journal.syntax_error(Level.ERROR if has_calls else Level.WARNING, node.problem, help)
        for body in node.children():
            self.isolated(body, site)


def _may_hold_macros(text: str, start: int, stop: int) -> bool:
    return (
        _MAY_HOLD_A_CALL.search(text, start, stop) is not None
        or _MAY_BE_A_PROC_MACRO.search(text, start, stop) is not None
        or text.find("macro_rules", start, stop) >= 0
    )


def _is_plain(statement: Entry) -> bool:
    """It does not change what its neighbours' calls mean, nor need to know what follows it."""
    node = statement.node
    if isinstance(node, MacroCall):
        return node.has(";")
    return node.kind not in (Kind.USE, Kind.MACRO_RULES, Kind.EXTERN_CRATE, Kind.MODULE)


def _closing_calls(statements: list[Entry]) -> int:
    """How many calls end a block after an expression with no `;`. If they make nothing, one keeps its `;`."""
    for count, statement in enumerate(reversed(statements)):
        if not isinstance(statement.node, MacroCall):
            return (
                count
                if statement.node.kind is Kind.EXPRESSION_STATEMENT and not statement.node.has(";")
                else 0
            )
    return 0


def _declares(block: Body) -> bool:
    for part in block.parts:
        if isinstance(part, Node) and isinstance(without_attributes(part), (Item, MacroCall)):
            return True
    return False
