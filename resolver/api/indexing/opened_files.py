"""The files of a crate that have been parsed so far, and which others a name leads to.

    lib.rs          always opened
    ├ chip_a/       its feature is off: passed over, if the crate is huge
    ├ chip_b.rs     has `#[path]`, so it is opened to see where its modules are
    └ util/         stays closed, and its files are skimmed

A file that a skim names is then opened by loading the modules on the way down to it.
"""

import os
import re
from collections.abc import Callable
from typing import Final

from expander.nameres.modules import Definition, Entry, Import, Module
from grammar.cfg import Conditions
from grammar.tokens import name_of
from resolver.api.indexing.crate_text import CrateText
from resolver.api.indexing.extern_blocks import Binding
from resolver.api.indexing.skimming import ANY_WORD, Skim
from resolver.api.indexing.survey import Survey
from resolver.api.partial_index import ItemPosition

_GATED_MODULE: Final = re.compile(r"feature[^;{]*?\bmod\s+[\w#]+\s*;")
_WORTH_OPENING: Final = 3  # times a file's own size, in the files of the modules that it declares


class OpenedFile:
    """A module that has a file, with the inline modules in it."""

    def __init__(self, module: Module, position: ItemPosition, survey: Survey) -> None:
        self.module = module
        self.position = position
        before = len(survey.entries), len(survey.bindings), len(survey.foreign_blocks)
        survey.add(module)
        self.entries: list[Entry] = survey.entries[before[0] :]
        self.bindings: list[Binding] = survey.bindings[before[1] :]
        self.foreign_blocks: list[Entry] = survey.foreign_blocks[before[2] :]
        inner = [entry.definition for entry in self.entries if isinstance(entry.definition, Module)]
        self.modules = [module, *[one for one in inner if not one.file]]
        self.children = [one for one in inner if one.file]

    def imports(self) -> list[Import]:
        return [one for module in self.modules for listed in module.imports.values() for one in listed]


class SearchArea:
    """The part of a crate in which a question is answered."""

    def __init__(self) -> None:
        self.opened: list[OpenedFile] = []
        self.closed: dict[str, list[Module]] = {}  # each file, with the modules that lead to it
        self.skims: dict[str, Skim] = {}
        self.exporting: dict[str, list[str]] = {}  # the closed files, by the words that they re-export
        self.is_whole = True

    def having(self, word: str, words_of: Callable[[Skim], str]) -> list[str]:
        wanted, wildcard = f" {word} ", f" {ANY_WORD} "
        texts = [(file, words_of(skim)) for file, skim in self.skims.items()]
        return [file for file, text in texts if wanted in text or wildcard in text]


class OpenedFiles:
    def __init__(
        self,
        root: Module,
        survey: Survey,
        text: CrateText,
        is_off: Callable[[Conditions, frozenset[str]], bool],
    ) -> None:
        self.positions: dict[Entry, ItemPosition] = {}
        self.importing: dict[str, list[Import]] = {}  # public imports, by the name that they take; or `*`
        self._root = root
        self._survey = survey
        self._text = text
        self._is_off = is_off
        self._opened: dict[Module, OpenedFile] = {}
        self._regions: dict[frozenset[str], SearchArea] = {}
        self._toward: dict[Module, dict[str, list[Module]]] = {}

    def of(self, module: Module) -> OpenedFile:
        """The file that holds a module's items."""
        while not module.file and module.parent is not None:
            module = module.parent
        if module not in self._opened:
            position: ItemPosition = ()
            if module.entry is not None:
                self.of(module.entry.site.module)
                position = self.positions.get(module.entry, (-1,))
            self._open(module, position)
        return self._opened[module]

    def _open(self, module: Module, position: ItemPosition) -> None:
        opened = self._opened[module] = OpenedFile(module, position, self._survey)
        for ordinal, entry in enumerate(opened.entries):
            self.positions[entry] = (*position, ordinal)
        for declared in opened.imports():
            if declared.visibility is None:
                taken = "*" if declared.name == "*" else name_of(declared.path[-1])
                self.importing.setdefault(taken, []).append(declared)

    def definition_at(self, position: ItemPosition) -> Definition:
        found: Definition | None = self._root
        for ordinal in position:
            assert isinstance(found, Module)
            found = self.of(found).entries[ordinal].definition
        assert found is not None
        return found

    def region(self, assumed: frozenset[str]) -> SearchArea:
        """What the workspace builds, with the features `assumed` as well."""
        if assumed not in self._regions:
            region = SearchArea()
            self._enter(self._root, region, assumed)
            for file in region.closed:
                skim = region.skims[file] = self._text.skim(file)
                for word in skim.exported.split():
                    region.exporting.setdefault(word, []).append(file)
            self._regions[assumed] = region
        return self._regions[assumed]

    def _enter(self, module: Module, region: SearchArea, assumed: frozenset[str]) -> None:
        opened = self.of(module)
        region.opened.append(opened)
        for child in opened.children:
            assert child.entry is not None
            if self._is_off(child.entry.site.conditions, assumed):
                region.is_whole = False
                continue
            files = self._text.files_of(child)
            if self._gates_much(files) or any(self._text.skim(file).redirects for file in files):
                self._enter(child, region, assumed)
            else:
                for file in files:
                    region.closed.setdefault(file, []).append(child)

    def _gates_much(self, files: list[str]) -> bool:
        """Whether parsing the first file may spare skimming the others."""
        if len(files) == 1 or not os.path.isfile(files[0]):
            return False
        own = self._text.code(files[0])
        if "feature" not in own or not _GATED_MODULE.search(own):
            return False
        return sum([os.path.getsize(file) for file in files[1:]]) > _WORTH_OPENING * len(own)

    def open_in(self, region: SearchArea, files: list[str]) -> list[OpenedFile]:
        return [one for file in files for start in region.closed[file] for one in self._down_to(start, file)]

    def open_anywhere(self, file: str) -> list[OpenedFile]:
        """Opens a file even if it is off. It is missed if `#[path]` puts it outside its parent's folder."""
        return self._down_to(self._root, file)

    def _down_to(self, module: Module, file: str) -> list[OpenedFile]:
        opened = self.of(module)
        if os.path.normpath(module.file) == file:
            return [opened]
        if module not in self._toward:
            toward = self._toward[module] = {}
            for child in opened.children:
                for below in self._text.files_of(child):
                    toward.setdefault(below, []).append(child)
        return [one for child in self._toward[module].get(file, []) for one in self._down_to(child, file)]
