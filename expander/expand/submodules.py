"""Walks a module, and puts its file in the place of its `mod` line if the whole crate is printed."""

from __future__ import annotations

from expander.expand.state import WalkState
from expander.failures import Level
from expander.incremental.memory import NOT_KEPT
from expander.nameres import declarations
from expander.nameres.modules import Entry, Module
from grammar.cfg import sorted_texts
from grammar.kinds import Kind
from grammar.parser.cursor import ParseError
from grammar.printer.inlining import InlinedFile
from grammar.tree import Item, Node, attribute_name


def walk_module(walker: WalkState, item: Item, entry: Entry) -> None:
    module = entry.definition
    assert isinstance(module, Module) and item.name is not None
    walker.parts(Node(Kind.MODULE, item.parts[:1]), entry.site)
    if item.body() is None and not walker.inlines:
        walker.journal.other_files += 1
        return
    # In a function, a file's text depends on more than its module's path.
    memory = walker.memory if module.file and walker.marked_names is None else None
    key = (
        repr((module.file, module.path(), sorted_texts(entry.site.conditions))) if memory else str(id(module))
    )
    if memory is not None and memory.recall_module(module, key, walker.journal):
        _inline(walker, item, entry, InlinedFile(key, None))
        return
    body = declarations.load(module).body
    if module.error is not None or body is None:
        if isinstance(module.error, ParseError):
            raise module.error
        walker.journal.remark(
            Level.WARNING if entry.site.conditions else Level.ERROR, str(module.error), item.name
        )
        return
    span = memory.begin_module(body, key, walker.journal) if memory else None
    outer_names, could_recall, blocks = walker.marked_names, walker.may_recall, walker.blocks
    walker.marked_names = None
    walker.may_recall = outer_names is None and (could_recall or memory is not None)
    try:
        if not walker.is_switched_off(body, entry.site):
            walker.entries(module.entries)
    finally:
        walker.marked_names, walker.may_recall, walker.blocks = outer_names, could_recall, blocks
    if memory is not None and span is not None:
        memory.end_module(span, walker.journal)
    if module.file:
        _inline(walker, item, entry, InlinedFile(key, body))


def _inline(walker: WalkState, item: Item, entry: Entry, file: Node) -> None:
    if walker.memory is not None and walker.marked_names is not None:
        walker.memory.inlined.append(NOT_KEPT)  # so that no piece around it is kept
    walker.edits.replace(item, Node(Kind.MODULE, [*item.parts[:-1], file]))
    for attribute in entry.attribute_nodes:
        if attribute_name(attribute) == "path":
            walker.edits.remove(attribute)
