"""Walks a module, and puts its file in the place of its `mod` line if the whole crate is printed."""

from __future__ import annotations

from expander.expand.state import WalkState
from expander.failures import Level
from expander.incremental.text_cache import NOT_KEPT
from expander.nameres import declarations
from expander.nameres.modules import Entry, Module
from grammar.cfg import sorted_texts
from grammar.kinds import Kind
from grammar.parser.cursor import ParseError
from grammar.printer.inline_modules import InlinedFile
from grammar.tree import Item, Node, attribute_name


def walk_module(walker: WalkState, item: Item, entry: Entry) -> None:
    module = entry.definition
    assert isinstance(module, Module) and item.name is not None
    walker.parts(Node(Kind.MODULE, item.parts[:1]), entry.site)
    if item.body() is None and not walker.inlines:
        walker.journal.other_files += 1
        return
    # In a function, a file's text depends on more than its module's path.
    text_cache = walker.text_cache if module.file and walker.marked_names is None else None
    key = (
        repr((module.file, module.path(), sorted_texts(entry.site.conditions)))
        if text_cache
        else str(id(module))
    )
    if text_cache is not None and text_cache.reuse_module(module, key, walker.journal):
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
    region = text_cache.begin_module(body, key, walker.journal) if text_cache else None
    outer_names, could_reuse, blocks = walker.marked_names, walker.may_reuse, walker.blocks
    walker.marked_names = None
    walker.may_reuse = outer_names is None and (could_reuse or text_cache is not None)
    try:
        if not walker.is_switched_off(body, entry.site):
            walker.entries(module.entries)
    finally:
        walker.marked_names, walker.may_reuse, walker.blocks = outer_names, could_reuse, blocks
    if text_cache is not None and region is not None:
        text_cache.end_module(region, walker.journal)
    if module.file:
        _inline(walker, item, entry, InlinedFile(key, body))


def _inline(walker: WalkState, item: Item, entry: Entry, file: Node) -> None:
    if walker.text_cache is not None and walker.marked_names is not None:
        walker.text_cache.inlined.append(NOT_KEPT)  # so that no text around it is cached
    walker.edits.replace(item, Node(Kind.MODULE, [*item.parts[:-1], file]))
    for attribute in entry.attribute_nodes:
        if attribute_name(attribute) == "path":
            walker.edits.remove(attribute)
