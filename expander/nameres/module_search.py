"""Finds things in a crate while reading as few of its modules as possible."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final

from expander.nameres import declarations, item_macros
from expander.nameres.modules import MACROS, Entry, ExportSearch, Module, Site, Unit
from grammar.lexer import WrittenGroup
from grammar.parser.entry import open_body
from grammar.tree import Body, MacroCall, Node

MACRO_DEFINITION: Final = r"macro_rules\s*!\s*(?:r#)?([^\s({\[$]+)"  # finds the names without parsing


def visit_modules(
    module: Module, files: list[str] | None, is_found: Callable[[Module], bool]
) -> Module | None:
    """Visits the modules on the way to some files, or with None all of them, until one satisfies `is_found`.

    A module's calls are only expanded after its plainly declared children have been tried, and those that
    spell a `mod` before the others.
    """
    if is_found(declarations.load(module)):
        return module
    visited = 0
    likely = expanded = module.expanded_calls
    while visited < len(module.children) or expanded < len(module.calls):
        if visited < len(module.children):
            child = module.children[visited]
            visited += 1
            found = visit_modules(child, files, is_found) if files is None or leads_to(child, files) else None
            if found is not None:
                return found
            continue
        if files is not None and likely < len(module.calls):
            entry = module.calls[likely]
            likely += 1
            if not _may_spell_a_module(entry):
                continue
        else:
            expanded = _next_untried(module, expanded) + 1
            if expanded > len(module.calls):
                continue
            entry = module.calls[expanded - 1]
        declarations.expand_entry(entry)
        if is_found(module):
            return module
    return None


def _next_untried(module: Module, start: int) -> int:
    """Searches for unknown names start one another. They share one pass until something new is declared."""
    state = module.unit.session.state()
    index = max(start, module.searched_calls) if module.searched_in == state else start
    is_in_order = start == module.expanded_calls or module.searched_in == state
    if is_in_order:
        module.searched_in, module.searched_calls = state, min(index + 1, len(module.calls))
    return index


def _may_spell_a_module(entry: Entry) -> bool:
    group = entry.node.arguments if isinstance(entry.node, MacroCall) else None
    return not isinstance(group, WrittenGroup) or "mod " in group.written()


def leads_to(module: Module, files: list[str]) -> bool:
    if module.directory is None:
        return False
    own, folder = module.directory.open_files[-1], os.path.normpath(module.directory.modules()) + os.sep
    return any(file == own or file.startswith(folder) for file in files)


def module_of_file(unit: Unit, file: str, search_everywhere: bool) -> Module | None:
    def is_found(module: Module) -> bool:
        if not module.file or module.error is not None or not search_everywhere:
            return bool(module.file) and os.path.normpath(module.file) == file
        # By another case, or through a link. An editor's file may not be saved yet.
        return os.path.exists(file) and os.path.samefile(module.file, file)

    return visit_modules(unit.root, None if search_everywhere else [file], is_found)


def find_export(unit: Unit, name: str, search_everywhere: bool) -> None:
    """Reads the crate until its `#[macro_export]` of this name is declared, if it has one."""
    if search_everywhere:
        extent = ExportSearch.ALL_BODIES
    else:  # the files around a lone file are not its crate's, so a text search would tell nothing
        extent = ExportSearch.LIKELY_FILES if unit.crate.version else ExportSearch.ALL_MODULES
    if unit.searched_exports.get(name, ExportSearch.NOTHING) >= extent or unit.root.error is not None:
        return
    unit.searched_exports[name] = extent

    def is_found(module: Module) -> bool:
        return any(not named.conditions for named in unit.root.names[MACROS].get(name, []))

    if extent > ExportSearch.LIKELY_FILES:
        if (
            visit_modules(unit.root, None, is_found) is None
            and search_everywhere
            and unit.session.busy_calls <= 1
            and (unit.proc_macros or any("macro_export" in each.text for each in unit.sources.values()))
        ):
            _declare_inner_exports(unit.root.entries, name)
    elif name in export_hints(unit):
        visit_modules(unit.root, export_hints(unit)[name], is_found)
    if unit.session.busy_calls > 1:  # a call under way may have hidden it, so do not remember a miss
        unit.searched_exports.pop(name, None)


def _declare_inner_exports(entries: list[Entry], name: str) -> None:
    """`#[macro_export]` reaches the root from inside a function or a constant too."""
    for entry in [standing for each in entries for standing in item_macros.expand_all(each)]:
        if isinstance(entry.definition, Module):
            _declare_inner_exports(declarations.load(entry.definition).entries, name)
        elif isinstance(entry.node, MacroCall):
            _declare_inner_exports(entry.entries, name)
        elif entry.attributes.active:
            _open_exporting_bodies(entry.node, entry.site, name)


def _open_exporting_bodies(node: Node, site: Site, name: str) -> None:
    if not isinstance(node, Body):
        for child in node.children():
            _open_exporting_bodies(child, site, name)
        return
    group = node.group
    text = group.origin.source.text[group.pos : group.close]
    if isinstance(group, WrittenGroup) and "macro_export" in text and name in text:
        _declare_inner_exports(declare_block(open_body(node), site), name)


def declare_block(body: Node, site: Site) -> list[Entry]:
    """The elements of a block, declared in a scope of their own."""
    inside = inside_a_block(site)
    inside.module.entries = declarations.declare(body, inside, None).entries
    return inside.module.entries


def inside_a_block(site: Site) -> Site:
    inside = site.copy()
    inside.module = Module("", site.module, site.module.unit, None)
    inside.module.is_loaded = True
    return inside


def export_hints(unit: Unit) -> dict[str, list[str]]:
    """The files whose text could export each macro name."""
    if unit.export_hints is None:
        hints: dict[str, list[str]] = {}
        for path in unit.rust_files():
            for name in set(unit.inputs.search(path, "macro_export", MACRO_DEFINITION)):
                hints.setdefault(name, []).append(path)
        unit.export_hints = hints
    return unit.export_hints
