"""A package's files and the macros in them, each read when a check first asks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from expander.incremental.inputs import Inputs
from expander.lint.definitions import File, WrittenMacro, occurrences, written_macros
from expander.lint.spelled_paths import OwnNames, declared_in
from expander.nameres.module_search import MACRO_DEFINITION
from expander.nameres.modules import Unit
from grammar.tokens import Group, Token, leaves, name_of


class LintedPackage:
    """`open_file` gives None for a path that belongs to none of the package's targets."""

    def __init__(
        self, paths: list[str], open_file: Callable[[str], File | None], unsaved: dict[str, str] | None = None
    ) -> None:
        self.paths = paths
        self._open_file = open_file
        self.inputs = Inputs()
        self._texts = dict(unsaved or {})
        self._defined = {path: re.findall(MACRO_DEFINITION, text) for path, text in self._texts.items()}
        self._files: dict[str, File | None] = {}
        self._macros: dict[str, list[WrittenMacro]] = {}
        self._definers: dict[str, list[str]] | None = None
        self._words: dict[WrittenMacro, set[str]] = {}
        self._declared: dict[WrittenMacro, OwnNames] = {}

    def text(self, path: str) -> str:
        """For searching. What cannot be read is reported by whoever parses it."""
        if path not in self._texts:
            self._texts[path] = (self.inputs.text(path) or b"").decode(errors="replace")
        return self._texts[path]

    def _names_defined_in(self, path: str) -> list[str]:
        """Other edits to the file leave a stored result valid."""
        if path not in self._defined:
            self._defined[path] = self.inputs.search(path, "macro_rules", MACRO_DEFINITION)
        return self._defined[path]

    def file(self, path: str) -> File | None:
        if path not in self._files:
            self._files[path] = self._open_file(path)
        return self._files[path]

    def files_with(self, word: str, pattern: str) -> Iterator[File]:
        for path in self.paths:
            text = self.text(path)
            file = self.file(path) if word in text and re.search(pattern, text) else None
            if file is not None:
                yield file

    def macros_in(self, path: str) -> list[WrittenMacro]:
        if path not in self._macros:
            file = self.file(path) if self._names_defined_in(path) else None
            self._macros[path] = written_macros(file) if file is not None else []
        return self._macros[path]

    def named(self, name: str) -> list[WrittenMacro]:
        if self._definers is None:
            self._definers = {}
            for path in self.paths:
                for defined in set(self._names_defined_in(path)):
                    self._definers.setdefault(defined, []).append(path)
        return [
            each
            for path in self._definers.get(name, [])
            for each in self.macros_in(path)
            if each.name == name
        ]

    def writer_of(self, token: Token) -> WrittenMacro | None:
        path = token.origin.source.path
        macros = self.macros_in(path) if path in self._defined or path in self.paths else []
        return next((each for each in macros if each.holds(token)), None)

    def words(self, macro: WrittenMacro) -> set[str]:
        if macro not in self._words:
            self._words[macro] = {name_of(token) for token in leaves(macro.rules.tokens)}
        return self._words[macro]

    def declared(self, macro: WrittenMacro) -> OwnNames:
        if macro not in self._declared:
            self._declared[macro] = declared_in(macro.rules)
        return self._declared[macro]

    def reached_from(self, macros: list[WrittenMacro]) -> list[WrittenMacro]:
        """These, and the package's macros that they mention at any depth."""
        reached = list(macros)
        for macro in reached:
            reached += [
                each for word in sorted(self.words(macro)) for each in self.named(word) if each not in reached
            ]
        return reached

    def calls_of(self, name: str, unit: Unit | None = None) -> Iterator[tuple[File, list[Token]]]:
        """The calls outside any definition, each as its name, `!` and arguments."""
        for file in self.files_with(name, rf"(?m)^(?![ \t]*//).*\b{re.escape(name)}\s*!"):
            for tokens, index in occurrences(file.tokens, name) if unit in (None, file.module.unit) else ():
                call = tokens[index : index + 3]
                if len(call) == 3 and call[1].text == "!" and isinstance(call[2], Group):
                    yield file, call
