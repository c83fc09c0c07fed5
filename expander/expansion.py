"""The expander's front door: a file, a whole crate or a snippet in, text and a journal out."""

from __future__ import annotations

import os
from typing import NamedTuple

from expander.crates import Crate
from expander.expand.finishing import finish
from expander.expand.journal import Journal
from expander.expand.partial import check_places
from expander.expand.walk import Walker
from expander.incremental.text_cache import TextCache
from expander.nameres import declarations, module_search
from expander.nameres.module_files import root_directory
from expander.nameres.modules import Entry, Module, Site, Unit
from expander.nameres.selected_items import find_items
from expander.nameres.session import Session
from expander.selection import Entangled, Selection
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.entry import parse_file
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.source import Source
from grammar.tree import Body, Node, Unparsed


class Options(NamedTuple):
    selection: Selection = Selection()
    item: str | None = None  # print only this item
    has_origin_notes: bool = True
    # For a whole file or crate. What is reused leaves only its text and notes, and no records.
    text_cache: TextCache | None = None


class Expansion(NamedTuple):
    text: str
    source: Source
    unit: Unit
    edits: Edits  # the replacements; the trees that were read are unchanged
    journal: Journal
    printer: Printer  # knows the text of each replaced node
    is_whole_crate: bool


def expand_crate(session: Session, crate: Crate, options: Options) -> Expansion:
    """The whole crate as one file, which can stand in for its root."""
    return _expand(_loaded(session.unit(crate).root), True, options)


def find_module(session: Session, crate: Crate, file: str, search_everywhere: bool) -> Module | None:
    """The module that a file is in this crate, under its configuration."""
    return module_search.module_of_file(session.unit(crate), os.path.normpath(file), search_everywhere)


def expand_module(module: Module, options: Options) -> Expansion:
    """One file. The modules that it declares stay in theirs."""
    return _expand(_loaded(module), False, options)


def expand_beside(module: Module, source: Source, options: Options, is_block: bool = False) -> Expansion:
    """Text that is not part of the crate, as if it stood at the end of one of its modules."""
    declarations.load(module)
    body = parse_file(source)
    if is_block or body.recovered or any(isinstance(part, Unparsed) for part in body.parts):
        body = parse_file(source, Kind.BLOCK)  # statements, or an expression
    declarations.configure_crate(declarations.inner_attributes(body, module), module.unit)
    directory = root_directory(source.path) if os.path.isabs(source.path) else module.directory
    site = Site(module, module.end, directory or root_directory(source.path))
    own_names, own_imports = module.names, module.imports
    module.names, module.imports = [{}, {}, {}], {"*": own_imports.get("*", [])}
    entries = declarations.declare(body, site, None).entries
    module.names = [{**own, **added} for own, added in zip(own_names, module.names, strict=True)]
    module.imports = {**own_imports, **module.imports}
    return _print(module.unit, body, entries, False, options)


def _loaded(module: Module) -> Module:
    error = declarations.load(module).error
    if error is not None:
        raise error
    return module


def _expand(module: Module, inlines: bool, options: Options) -> Expansion:
    assert module.body is not None
    return _print(module.unit, module.body, module.entries, inlines, options)


def _print(unit: Unit, body: Body, entries: list[Entry], inlines: bool, options: Options) -> Expansion:
    """A partial expansion may find that it has to see into more calls. It then walks the same trees again."""
    unit.is_printed = True
    if options.text_cache is not None:
        options.text_cache.check(unit)
    selection = options.selection
    while True:
        walker = Walker(unit, body.group.origin.source.path, inlines, selection, options.text_cache)
        try:
            return _walk_and_print(walker, body, entries, options)
        except Entangled as entangled:
            selection = entangled.selection
        finally:
            walker.refund()


def _walk_and_print(walker: Walker, body: Body, entries: list[Entry], options: Options) -> Expansion:
    unit, source, text_cache = walker.unit, body.group.origin.source, options.text_cache
    printer = Printer(unit.crate.edition, walker.edits)
    if unit.proc_macros is not None:  # a derive's output is also printed on its own, for the list of calls
        printer.item_docs = {}
    if options.item is not None:
        entries = find_items(entries, options.item, source.path)
    walker.note_recovered(body)
    if body.kind is Kind.BLOCK:
        walker.snippet(body, entries)
    else:
        walker.entries(entries)
    if text_cache is not None:
        text_cache.prepare(printer)
    finish(walker, options.has_origin_notes)
    if options.item is None:
        punctuate(body, walker.edits)
        text = printer.file(body)
        check_places(walker, printer)
    else:
        nodes = [
            Node(
                Kind.ATTRIBUTED,
                [entry.element] if entry.attribute_link else [*entry.attribute_nodes, entry.node],
            )
            for entry in entries
        ]
        punctuate(Node(Kind.ITEMS, nodes), walker.edits)
        is_written = [entry.site.step is None for entry in entries]
        text = "\n\n".join(map(printer.excerpt, nodes, is_written)) + "\n"
    return Expansion(
        text, source, unit, walker.edits, walker.journal, printer, walker.inlines and options.item is None
    )
