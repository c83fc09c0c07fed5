"""Walks an item with derives or an attribute macro, and leaves on it only what the compiler still needs."""

from __future__ import annotations

from expander.expand import proc_macro_uses, replacing
from expander.expand.journal import Record
from expander.expand.state import WalkState
from expander.failures import Status
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_items import meta_of, with_content
from expander.nameres.item_macros import calls_on, inherited_helpers, segments
from expander.nameres.modules import Entry
from grammar.kinds import Kind
from grammar.parser.cfg_predicates import parse_predicate
from grammar.parser.entry import open_body
from grammar.tokens import DocComment, Group, Token, made, split_at, without_fragments
from grammar.tree import Body, Node, brackets


class AttributedItem:
    def __init__(self, walker: WalkState, entry: Entry) -> None:
        self.walker = walker
        self.entry = entry
        self.records: list[Record] = []
        self.edited: list[Node] = []  # its attributes that have lost something
        self.is_walked = False  # the item as it is written

    def walk(self) -> None:
        walker, journal = self.walker, self.walker.journal
        was_optional = walker.is_optional
        walker.is_optional |= walker.is_uncompiled_test(self.entry)
        try:
            for each in calls_on(self.entry):
                call = each.node
                assert isinstance(call, AttributeCall)
                count = len(journal.records)
                if call.is_derive or self.are_derives_expanded():
                    replacing.walk_call(walker, call, each.site, each)
                else:  # a derive that stays has to be given the item as it is
                    journal.records.append(Record(call, each.site, journal.current, Status.SKIPPED))
                    journal.records[count].definition = call.definition
                self.records.append(journal.records[count])
        finally:
            walker.is_optional = was_optional
        self.settle()
        walker.settlers[self.entry] = self.settle

    def are_derives_expanded(self) -> bool:
        return all(
            self.walker.edits.is_replaced(record.call) for record in self.records if _is_derive(record)
        )

    def settle(self) -> None:
        """Again whenever one of its calls is taken back."""
        edits, element = self.walker.edits, self.entry.element
        for node in [element, *self.edited] if self.edited or self.records else []:
            edits.restore(node)
        last = self.records[-1] if self.records else None
        if last is not None and not _is_derive(last) and not self.are_derives_expanded():
            last.status = Status.SKIPPED if edits.restore(last.call) is not None else last.status
        if last is not None and not _is_derive(last) and not edits.is_replaced(last.call):
            self.take_back_derives_with_helpers()
        calls = [record.call for record in self.records if isinstance(record.call, AttributeCall)]
        expanded = [call for call in calls if edits.is_replaced(call)]
        if expanded and not expanded[-1].is_derive:
            edits.replace(element, Node(Kind.SEQUENCE, [expanded[-1], *expanded[:-1]]))
            return
        staying = [call for call in calls if call not in expanded]
        self.strip(expanded, staying)
        for call in staying:
            proc_macro_uses.note_staying(call, self.walker.journal)
        if not self.is_walked:
            self.is_walked = True
            self.walker.written_entry(self.entry)
        if expanded:
            twin = Node(Kind.ATTRIBUTED, element.parts)
            item = Node(Kind.COPIED, [twin]) if self.entry.is_copied else twin
            edits.replace(element, Node(Kind.SEQUENCE, [item, *expanded]))

    def take_back_derives_with_helpers(self) -> None:
        """An attribute macro that stays may read or add their helper attributes."""
        for record in self.records[:-1]:
            call = record.call
            if isinstance(call, AttributeCall) and call.helpers and self.walker.edits.restore(call):
                record.status = Status.SKIPPED

    def strip(self, expanded: list[AttributeCall], staying: list[AttributeCall]) -> None:
        """Takes off the derives that were expanded, and the helper attributes that nothing else reads."""
        helpers = inherited_helpers(self.entry).union(*[call.helpers for call in expanded])
        helpers = helpers.difference(*[call.helpers for call in staying if call.is_derive])
        derived = {call.at for call in expanded}
        if self.entry.node.kind is Kind.ENUM and any(
            meta.name == "derive"
            and meta.words().count("Default") > sum([at.text == "Default" for at in derived])
            for meta in self.entry.attributes.metas
        ):
            helpers -= {"default"}
        self.edited = []
        for attribute in [*self.entry.attribute_nodes, *(_attributes_in(self.entry.node) if helpers else [])]:
            group = brackets(attribute)
            kept = None if isinstance(group, DocComment) else self.without(attribute, derived, helpers)
            if kept is not None:
                self.edited.append(attribute)
                new = with_content(attribute, kept) if kept else Node(Kind.SEQUENCE, [])
                self.walker.edits.replace(attribute, new)

    def without(self, attribute: Node, derived: set[Token], helpers: frozenset[str]) -> list[Token] | None:
        """What is left between its brackets; None if that is all of it."""
        meta = meta_of(attribute)
        if meta.name in helpers:
            return []
        *path, listed = without_fragments(brackets(attribute).tokens) or [made("_")]
        if not isinstance(listed, Group) or not path or path[-1].text not in ("derive", "cfg_attr"):
            return None
        is_derive = path[-1].text == "derive"
        pieces = split_at(without_fragments(listed.tokens) if is_derive else listed.tokens, ",")
        if is_derive:
            kept = [piece for piece in pieces if derived.isdisjoint(segments(piece))]
        elif pieces and parse_predicate(pieces[0]).holds(self.walker.unit.crate.cfg) is not False:
            rests = [self.without(with_content(attribute, each), derived, helpers) for each in pieces[1:]]
            kept = [each if rest is None else rest for each, rest in zip(pieces[1:], rests, strict=True)]
            kept = [pieces[0], *filter(None, kept)] if any(kept) else []
        else:
            return None
        if kept == pieces:
            return None
        joined = [token for piece in kept for token in [*piece, made(",")]]
        return [*path, listed.holding(joined[:-1])] if kept else []


def _is_derive(record: Record) -> bool:
    return isinstance(record.call, AttributeCall) and record.call.is_derive


def _attributes_in(node: Node) -> list[Node]:
    """Those on a type's fields, variants and generic parameters."""
    if node.kind is Kind.ATTRIBUTE:
        return [node]
    if isinstance(node, Body):
        if node.kind is not Kind.FIELDS and node.kind is not Kind.VARIANTS:
            return []
        open_body(node)
    return [attribute for child in node.children() for attribute in _attributes_in(child)]
