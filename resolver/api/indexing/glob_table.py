"""Which of a module's many glob imports may bring in a name. Trying each for every name is quadratic."""

import os
from typing import Final

from expander.nameres import names
from expander.nameres.modules import TYPES, Import, Module
from resolver.api.indexing.crate_text import CrateText
from resolver.api.indexing.skimming import ANY_WORD

_FEW_GLOBS: Final = 12


class GlobTable:
    """`made` has the names that proc macros add to each file, which its text does not show."""

    def __init__(self, text: CrateText, made: dict[str, list[str]] | None = None) -> None:
        self._text = text
        self._made = made or {}
        # For each module: how many globs it had, and by name the positions of those that may bring it in.
        self._tables: dict[Module, tuple[int, dict[str, list[int]]]] = {}
        self._busy: set[Module] = set()

    def globs_for(self, module: Module, name: str) -> list[Import]:
        globs = module.imports.get("*", [])
        if len(globs) <= _FEW_GLOBS or module in self._busy:
            return globs
        if module not in self._tables or self._tables[module][0] != len(globs):
            self._busy.add(module)
            try:
                self._tables[module] = len(globs), self._table(module, list(globs))
            finally:
                self._busy.remove(module)
        table = self._tables[module][1]
        return [globs[position] for position in sorted({*table.get(name, []), *table.get(ANY_WORD, [])})]

    def _table(self, module: Module, globs: list[Import]) -> dict[str, list[int]]:
        table: dict[str, list[int]] = {}
        for position, glob in enumerate(globs):
            sources = [found.definition for found in names.resolve_import(glob, TYPES, names.WRITTEN)]
            declared = [] if sources else [ANY_WORD]
            for source in sources:
                # From inside a module its private globs count too, and those the text does not follow.
                if isinstance(source, Module) and source.file and not module.is_within(source):
                    declared += self._text.declared(os.path.normpath(source.file)).split()
                    declared += self._made.get(source.file, [])
                else:
                    declared.append(ANY_WORD)
            for name in declared:
                table.setdefault(name, []).append(position)
        return table
