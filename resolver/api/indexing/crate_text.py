"""A crate's files as text: which there are, and the skim of each. What was learnt can be stored."""

import marshal
import os
import re
from typing import Any

from expander.nameres.modules import Module, Unit
from resolver.api.indexing import skimming
from resolver.api.indexing.skimming import PASSED, Skim


class CrateText:
    def __init__(self, unit: Unit, stored: bytes = b"") -> None:
        self._unit = unit
        self._folder = os.path.normpath(os.path.dirname(unit.crate.root))
        self._below: dict[str, list[str]] = {}
        known: Any = marshal.loads(stored) if stored else ([], {}, {}, {}, {}, {})
        self.files: list[str] = known[0]
        self.export_hints: dict[str, list[str]] = known[1]  # the files that may export each macro
        self._macros: dict[str, set[str]] = known[2]
        self._skims: dict[str, tuple[Any, ...]] = known[3]  # each is a `Skim`
        self._declared: dict[str, str] = known[4]
        self._declares_modules: dict[str, bool] = known[5]
        # Of the files that have been skimmed.
        self.alias_names = {name for row in self._skims.values() for name in Skim(*row).aliases.split()}

    def pack(self) -> bytes:
        return marshal.dumps(
            (self.files, self.export_hints, self._macros, self._skims, self._declared, self._declares_modules)
        )

    def list_files(self) -> None:
        """Finds the files and their macros. A skim needs both."""
        if not self.files:
            self.files = sorted(self._unit.inputs.rust_files(self._folder, True))
            self._find_macros()
        for file in self.files:
            folder = file
            while len(folder) > len(self._folder):
                folder = folder.rpartition(os.sep)[0]
                self._below.setdefault(folder, []).append(file)

    def _find_macros(self) -> None:
        macros = self._macros
        for file in self.files:
            data = self.data(file)
            if b"macro_rules" in data:
                for name, used in skimming.macro_definitions(self.code(file)):
                    macros.setdefault(name, set()).update(used)
                    if b"macro_export" in data:
                        self.export_hints.setdefault(name, []).append(file)
        calls = {
            name: [word[:-1] for word in used if word.endswith(("!", PASSED)) and word[:-1] in macros]
            for name, used in macros.items()
        }
        for name, used in macros.items():
            reached = [name]
            for other in reached:
                reached += [one for one in calls[other] if one not in reached]
                used.update(macros[other])
            if any(word.endswith("!") and word[:-1] not in macros for word in used):
                used.add("!")  # it calls another crate's macro

    def data(self, file: str) -> bytes:
        self._unit.session.check_cancelled()
        return self._unit.inputs.text(file) or b""

    def code(self, file: str) -> str:
        return skimming.without_comments(self.data(file).decode("utf-8-sig", "replace"))

    def files_of(self, module: Module) -> list[str]:
        """Its own file, then those where its modules would be."""
        assert module.directory is not None
        own, folder = os.path.normpath(module.file), os.path.normpath(module.directory.modules())
        if os.path.dirname(own) == folder and not self._may_declare_modules(own):
            return [own]  # under `#[path]`, its folder is that of its siblings too
        if not own.startswith(self._folder + os.sep) and folder not in self._below:
            self._below[folder] = sorted(self._unit.inputs.rust_files(folder, True))
        return [own, *[file for file in self._below.get(folder, []) if file != own]]

    def _may_declare_modules(self, file: str) -> bool:
        if file not in self._declares_modules:
            self._declares_modules[file] = skimming.may_declare_modules(self.code(file), self._macros)
        return self._declares_modules[file]

    def skim(self, file: str) -> Skim:
        if file not in self._skims:
            found = skimming.skim(self.code(file), self._macros)
            self._skims[file] = tuple(found)
            self.alias_names.update(found.aliases.split())
        return Skim(*self._skims[file])

    def declared(self, file: str) -> str:
        if file not in self._declared:
            self._declared[file] = skimming.declared_names(self.code(file))
        return self._declared[file]

    def declaring(self, name: str, files: list[str]) -> list[str]:
        word = name.encode()
        return [
            file for file in files if word in self.data(file) and skimming.declares(self.code(file), name)
        ]

    def public_traits(self, file: str) -> list[str]:
        data = self.data(file)
        return (
            [name.decode() for name in re.findall(rb"pub (?:unsafe )?trait (\w+)", data)]
            if b" trait " in data
            else []
        )
