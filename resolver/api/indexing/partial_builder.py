"""Adds items to a partial index as they are asked for, each with the path that a whole index gives it."""

import os
from collections.abc import Callable
from typing import Final

from expander.nameres import declarations, names
from expander.nameres.modules import TYPES, Definition, DefKind, Import, Module, Named
from grammar.cfg import CERTAIN, Conditions
from grammar.tokens import name_of
from resolver.api.gates import features_in
from resolver.api.index import NONE, ROOT, ApiItem
from resolver.api.indexing.builder import Builder
from resolver.api.indexing.crate_text import CrateText
from resolver.api.indexing.exports import Route, best_routes
from resolver.api.indexing.glob_table import GlobTable
from resolver.api.indexing.index_crate import open_unit
from resolver.api.indexing.open_crate import OpenCrate
from resolver.api.indexing.opened_files import OpenedFile, OpenedFiles, SearchArea
from resolver.api.indexing.skimming import ANY_WORD, GLOB, OTHER_CRATE
from resolver.api.indexing.survey import Survey
from resolver.api.partial_index import PartialIndex
from resolver.cargo import CargoCrate

Place = tuple[Module, str]  # a module, and a name in it

_INNER_ATTRIBUTES: Final = (b"#!", b"//!", b"/*!")
_MOST_GLOBS_THAT_ARE_OFF: Final = 50  # whose names a listing of their module has
_MOST_DECLARING_FILES: Final = 6


class PartialBuilder(Builder):
    def __init__(self, crate: CargoCrate, index: PartialIndex, cancelled: Callable[[], bool]) -> None:
        unit = open_unit(OpenCrate(crate, False, False), cancelled)
        self.text = CrateText(unit, index.skims)
        unit.session.globs_for = GlobTable(self.text).globs_for
        super().__init__(Survey(unit, by_file=True), unit, crate.directory, False, index)
        self.text.list_files()
        unit.export_hints = self.text.export_hints
        unit.session.hides_other_crates = True
        self.partial = index
        self.files = OpenedFiles(unit.root, self.survey, self.text, self._is_passed_over)
        self._features = frozenset(crate.features)
        self._numbers_at = {position: number for number, position in index.positions.items()}
        self._public: dict[Place, list[Named]] = {}
        self._places: dict[Definition, list[Place]] = {}
        self._met_at: dict[Definition, list[Place]] = {}
        self._globbing: dict[Definition, list[Module]] = {}
        self._globs_resolved = 0

    def may_be_alias(self, name: str) -> bool:
        return name in self.text.alias_names or name in self.survey.alias_names

    def may_document_imports(self) -> bool:
        return True  # the survey has seen only some files

    def is_off(self, conditions: Conditions, assumed: frozenset[str]) -> bool:
        def cfg(name: str, value: str | None) -> bool | None:
            return value in self._features or value in assumed if name == "feature" else None

        gate = self.gates.number(conditions)
        return gate == NONE or self.gates.cfg(gate).holds(cfg) is False

    def _is_passed_over(self, conditions: Conditions, assumed: frozenset[str]) -> bool:
        return self.partial.is_huge and self.is_off(conditions, assumed)

    def region_of(self, conditions: Conditions) -> SearchArea:
        """Where to look for an item under these conditions: what is built, and what their features add."""
        gate = self.gates.number(conditions) if self.partial.is_huge else NONE
        asked = [] if gate == NONE else features_in(self.gates.cfg(gate))
        return self.files.region(frozenset(asked) - self._features)

    def definition(self, number: int) -> Definition:
        return self.files.definition_at(self.partial.positions[number])

    def module(self, number: int) -> Module:
        module = self.definition(number)
        assert isinstance(module, Module)
        self.files.of(module)
        return module

    def number_of(self, definition: Definition) -> int:
        if definition in self.numbers:
            return self.numbers[definition]
        entry = definition.entry
        if entry is not None and definition.kind == DefKind.VARIANT:
            return self._variant_number(definition)
        self.files.of(self.unit.root if entry is None else entry.site.module)
        position = () if entry is None else self.files.positions.get(entry)
        number = NONE if position is None else self._numbers_at.get(position, NONE)
        if position is not None and number == NONE:
            number = super().number_of(definition)
            if number != NONE:
                self.partial.positions[number] = position
                if isinstance(definition, Module) and self.route_to(definition) is not None:
                    self.index.scopes[number] = {}
        self.numbers[definition] = number
        return number

    def _variant_number(self, variant: Definition) -> int:
        entry = variant.entry
        assert entry is not None and entry.parent is not None and entry.parent.definition is not None
        wanted = variant.name, self.gates.number(entry.site.conditions)
        for number in self.index.members.get(self.number_of(entry.parent.definition), []):
            row = self.index.item(number)
            if (row.name, row.gate) == wanted:
                return number
        return NONE

    def as_module(self, item: ApiItem, module: Module) -> ApiItem:
        """A file that has no attributes or docs of its own need not be parsed to be listed."""
        if module.file and not module.is_loaded:
            data = self.text.data(module.file)
            if not any(mark in data for mark in _INNER_ATTRIBUTES):
                return item._replace(span=self.span_of_file(module.file, data.decode(errors="replace")))
        return super().as_module(item, declarations.load(module))

    def public(self, module: Module, name: str) -> list[Named]:
        if (module, name) not in self._public:
            self.files.of(module)
            self._public[module, name] = self.exports.named(module, name)
        return self._public[module, name]

    def route_to(self, definition: Definition) -> Route | None:
        """The same walk as for a whole crate, over only the names that lead to the definition."""
        if definition not in self._routes:
            scopes: dict[Module, dict[str, list[Named]]] = {}
            for module, name in sorted(self._ways_to(self.places(definition)), key=lambda place: place[1]):
                scopes.setdefault(module, {})[name] = self.public(module, name)
            route = best_routes(self.unit.root, lambda module: scopes.get(module, {}), self.gates).get(
                definition
            )
            if route is None:
                return None
            self._routes[definition] = route
        return self._routes[definition]

    def _ways_to(self, start: list[Place]) -> list[Place]:
        """These places, those of their modules, and so on up."""
        ways, seen = list(start), {self.unit.root}
        for module, _ in ways:
            if module not in seen:
                seen.add(module)
                ways += self.places(module)
        return ways

    def places(self, definition: Definition) -> list[Place]:
        """Where a definition is public, under any name."""
        entry = definition.entry
        if entry is None:
            return []
        if definition not in self._places:
            home = self.unit.root if definition.kind == DefKind.MACRO_RULES else entry.site.module
            start = [(home, definition.name), *self._met_at.get(definition, [])]
            self._places[definition] = self._spread(
                start,
                definition,
                self.region_of(
                    entry.site.module.entry.site.conditions if entry.site.module.entry else CERTAIN
                ),
            )
        return self._places[definition]

    def _spread(self, start: list[Place], definition: Definition | None, region: SearchArea) -> list[Place]:
        """Follows re-exports backwards. With no definition, any item of another crate will do."""
        found: list[Place] = []
        pending, seen = list(dict.fromkeys(start)), set(start)
        for module, name in pending:
            meant = [named.definition for named in self.public(module, name)]
            if not (definition in meant if definition else any(one.kind == DefKind.STD for one in meant)):
                continue
            found.append((module, name))
            for word in (name, GLOB, ANY_WORD):
                self.files.open_in(region, region.exporting.pop(word, []))
            onward = [(one.entry.site.module, one.name) for one in self.files.importing.get(name, [])]
            onward += [(other, name) for other in self._modules_globbing(module)]
            pending += [place for place in dict.fromkeys(onward) if place not in seen]
            seen.update(onward)
        return found

    def _modules_globbing(self, module: Module) -> list[Module]:
        globs = self.files.importing.get("*", [])
        for glob in globs[self._globs_resolved :]:
            for source in names.resolve_import(glob, TYPES):
                self._globbing.setdefault(source.definition, []).append(glob.entry.site.module)
        self._globs_resolved = len(globs)
        return self._globbing.get(module, [])

    def add_root(self) -> None:
        self.number_of(self.unit.root)

    def add_name(self, number: int, name: str) -> None:
        module = self.module(number)
        self._add_name(module, number, name)

    def _add_name(self, module: Module, number: int, name: str) -> None:
        found = self.public(module, name)
        for named in found:
            self._met_at.setdefault(named.definition, []).append((module, name))
        if rows := self.export_rows(name, found):
            self.index.scopes[number][name] = rows
        if name in self.exports.globbed.get(module, {}):
            self.index.globbed.setdefault(number, {})[name] = self.exports.globbed[module][name]

    def add_globs(self, number: int) -> None:
        if rows := self.glob_rows(self.exports.foreign_globs(self.module(number))):
            self.index.globs[number] = rows

    def globs_left_out(self, module: Module) -> list[Import]:
        """The globs that are off, if they are so many that a listing would be long and slow."""
        globs = [glob for glob in module.imports.get("*", []) if glob.visibility is None]
        off = [glob for glob in globs if self.is_off(glob.entry.site.conditions, frozenset())]
        conditions = module.entry.site.conditions if module.entry else CERTAIN
        return off if len(off) > _MOST_GLOBS_THAT_ARE_OFF and not self.is_off(conditions, frozenset()) else []

    def public_names(self, number: int) -> tuple[list[str], int]:
        """The names that a module may have, and how many of its globs were left out."""
        found: set[str] = set()
        scopes, left_out = [self.module(number)], 0
        for module in scopes:
            self.files.of(module)
            for table in module.names:
                found.update(
                    [name for name, listed in table.items() if any(one.visibility is None for one in listed)]
                )
            skipped = set(self.globs_left_out(module))
            left_out += len(skipped)
            for name, imports in module.imports.items():
                for declared in [one for one in imports if one.visibility is None and one not in skipped]:
                    found.add(name)
                    for source in names.resolve_import(declared, TYPES) if name == "*" else []:
                        owner = source.definition
                        inner = declarations.variants(owner) if owner.kind == DefKind.ENUM else owner.members
                        if inner is not None and inner not in scopes:
                            scopes.append(inner)
        if number == ROOT:
            found.update(self.text.export_hints)
        return sorted(found - {"*", "_"}), left_out

    def add_scope(self, number: int) -> int:
        module = self.module(number)
        listed, left_out = self.public_names(number)
        for name in listed:
            self._add_name(module, number, name)
        self.index.scopes[number] = dict(sorted(self.index.scopes[number].items()))
        return left_out

    def add_unexported(self, path: str) -> None:
        found: list[Definition] = [self.unit.root]
        for name in path.split("::"):
            modules = [one for one in found if isinstance(one, Module)]
            for module in modules:
                self.files.of(module)
            found = [named.definition for module in modules for named in module.names[TYPES].get(name, [])]
        for definition in found:
            self.number_of(definition)

    def _add_ways(self, start: list[Place]) -> None:
        for module, name in self._ways_to(start):
            number = self.number_of(module)
            if number in self.index.scopes:
                self._add_name(module, number, name)
                self.add_globs(number)

    def add_ways_to(self, number: int) -> None:
        self._add_ways(self.places(self.definition(number)))

    def add_reexports(self) -> None:
        """The names by which other crates' items are public here."""
        region = self.region_of(CERTAIN)
        opened = region.opened + self.files.open_in(region, region.exporting.get(OTHER_CRATE, []))
        start: list[Place] = []
        for file in opened:
            for declared in [one for one in file.imports() if one.visibility is None]:
                module = declared.entry.site.module
                if not _may_leave_the_crate(declared):
                    continue
                if declared.name != "*":
                    start.append((module, declared.name))
                elif self.exports.foreign_globs(module):
                    start.append((module, ANY_WORD))
        self._add_ways(self._spread(start, None, region) + [place for place in start if place[1] == ANY_WORD])

    def files_declaring(self, name: str) -> list[OpenedFile]:
        """A few of the files that declare a name. Those that are off count only if none is built."""
        region = self.region_of(CERTAIN)
        built = self.text.declaring(name, list(region.closed))[:_MOST_DECLARING_FILES]
        opened = region.opened + self.files.open_in(region, built)
        if not built and not region.is_whole:
            known = {os.path.normpath(one.module.file) for one in opened}
            others = [file for file in self.text.files if file not in region.closed and file not in known]
            for file in self.text.declaring(name, others)[:_MOST_DECLARING_FILES]:
                opened += self.files.open_anywhere(file)
        return opened

    def declared_names(self) -> list[str]:
        """The names in the text of the built part, from which to suggest one for a misspelt name."""
        region = self.region_of(CERTAIN)
        found = {entry.definition.name for one in region.opened for entry in one.entries if entry.definition}
        for file in region.closed:
            found.update(self.text.declared(file).split())
        return sorted(found - {ANY_WORD})


def _may_leave_the_crate(declared: Import) -> bool:
    first = name_of(declared.path[0])
    return (
        first not in ("crate", "$crate", "self", "super")
        and first not in declared.entry.site.module.names[TYPES]
    )
