"""Finds things in a crate while reading as few of its modules as possible."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from expander import declarations
from expander.modules import MACROS, Module, Unit


def descend(module: Module, files: list[str] | None, is_found: Callable[[Module], bool]) -> Module | None:
    """Visits the modules on the way to some files, or with None all of them, until one satisfies `is_found`.

    A module's calls are only expanded after its plainly declared children have been tried.
    """
    if is_found(declarations.load(module)):
        return module
    visited = expanded = 0
    while visited < len(module.children) or expanded < len(module.calls):
        if visited < len(module.children):
            child = module.children[visited]
            visited += 1
            found = descend(child, files, is_found) if files is None or _leads_to(child, files) else None
            if found is not None:
                return found
        else:
            declarations.expand_entry(module.calls[expanded])
            expanded += 1
            if is_found(module):
                return module
    return None


def _leads_to(module: Module, files: list[str]) -> bool:
    if module.directory is None:
        return False
    own, folder = module.directory.open_files[-1], os.path.normpath(module.directory.modules()) + os.sep
    return any(file == own or file.startswith(folder) for file in files)


def module_of_file(unit: Unit, file: str, search_everywhere: bool) -> Module | None:
    def is_found(module: Module) -> bool:
        return bool(module.file) and os.path.normpath(module.file) == file

    return descend(unit.root, None if search_everywhere else [file], is_found)


def find_export(unit: Unit, name: str, search_everywhere: bool) -> None:
    """Reads the crate until its `#[macro_export]` of this name is declared, if it has one."""
    effort = 2 if search_everywhere or not unit.crate.version else 1
    if unit.searched_exports.get(name, 0) >= effort or unit.root.error is not None:
        return
    unit.searched_exports[name] = effort

    def is_found(module: Module) -> bool:
        return any(not named.conditions for named in unit.root.names[MACROS].get(name, []))

    if effort == 2:
        descend(unit.root, None, is_found)
    elif name in export_hints(unit):
        descend(unit.root, export_hints(unit)[name], is_found)
    if unit.session.busy_calls > 1:  # a call under way may have hidden it, so do not remember a miss
        del unit.searched_exports[name]


def export_hints(unit: Unit) -> dict[str, list[str]]:
    """The files whose text could export each macro name."""
    if unit.export_hints is None:
        hints: dict[str, list[str]] = {}
        _scan_folder(os.path.normpath(os.path.dirname(unit.crate.root)), hints)
        unit.export_hints = hints
    return unit.export_hints


def _scan_folder(folder: str, hints: dict[str, list[str]]) -> None:
    try:
        for entry in list(os.scandir(folder)):
            if entry.name.endswith(".rs") and entry.is_file():
                with open(entry.path, "rb", buffering=0) as file:
                    data = file.read()
                if b"macro_export" in data:
                    for name in set(re.findall(rb"macro_rules\s*!\s*(?:r#)?([^\s({\[$]+)", data)):
                        hints.setdefault(name.decode(errors="replace"), []).append(entry.path)
            elif entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name != "target":
                _scan_folder(entry.path, hints)
    except OSError:
        return  # hints only save time: without them the whole crate is searched
