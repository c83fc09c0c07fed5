"""One look at the workspace: the files that may lead to a macro, fully expanded under every cfg."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from expander.crates import Crate
from expander.failures import Failure
from expander.inline.equivalence import Expanded
from expander.inline.texts import Spot, Texts, TextSession, real_path, spot_of
from expander.inline.walkers import FullWalker, MacroReach, MacroUse
from expander.nameres import module_search
from expander.nameres.modules import Definition, Entry, Module, Site, Unit
from grammar.errors import CbhError
from grammar.source import Source
from grammar.tokens import Token


class WorkspaceExpansion:
    def __init__(
        self,
        crates: Sequence[Crate],
        texts: Texts,
        reach: MacroReach,
        cancelled: Callable[[], bool],
    ) -> None:
        self.texts = texts
        self.modules: dict[tuple[int, str, str], Module] = {}  # by crate, path and file
        self.expanded: dict[Module, Expanded] = {}
        self.uses: dict[Module, list[MacroUse]] = {}
        self.imports: list[Entry] = []
        self.unread_includes: list[tuple[Token, Site]] = []
        self.definitions: dict[Spot, Definition] = {}  # all that have the name
        self.units: list[Unit] = []
        self.failures = 0  # calls of any macro
        self.session = TextSession(texts)
        self.session.cancelled = cancelled
        for number, crate in enumerate(crates):
            if reach.is_settled and not reach.ways.get(number):
                continue
            unit = self.session.unit(crate)
            self.units.append(unit)
            for module in _file_modules(unit.root, reach.ways[number] if reach.is_settled else None):
                file = real_path(module.file)
                if not reach.is_settled and _may_lead_to_it(module, reach, texts):
                    reach.files.add(file)
                    reach.ways.setdefault(number, []).extend(
                        module.directory.open_files if module.directory else ()
                    )
                if file in reach.files:
                    self.modules[number, "::".join(module.path()), file] = module
                    self._read(module, reach)
            for definition in unit.macros:
                if definition.macro is not None and definition.name == reach.name:
                    self.definitions.setdefault(spot_of(definition.macro.token), definition)
        reach.is_settled = True

    def _read(self, module: Module, reach: MacroReach) -> None:
        if module.error is not None:
            raise module.error
        assert module.body is not None and module.directory is not None
        reader = FullWalker(module.unit, reach)
        try:
            reader.entries(module.entries)
        except Failure as failure:
            raise CbhError(f"{failure.at.place()}: {failure.message}") from failure
        finally:
            reader.refund()
        reader.hand_down(reader.journal.records)
        site = Site(module, None, module.directory)
        self.expanded[module] = Expanded(module.body, reader.edits, site, reader.passed)
        self.uses[module] = reader.uses
        self.failures += sum([record.refusal is not None for record in reader.journal.records])
        self.imports += reader.imports
        self.unread_includes += reader.unread_includes

    def other_sources(self) -> dict[str, Source]:
        """What the crates have read besides the texts, such as a file that a `#[path]` leads to."""
        sources = {real_path(path): source for unit in self.units for path, source in unit.sources.items()}
        return {file: source for file, source in sources.items() if file not in self.texts.sources}

    def all_uses(self) -> list[MacroUse]:
        return [use for uses in self.uses.values() for use in uses]


def _may_lead_to_it(module: Module, reach: MacroReach, texts: Texts) -> bool:
    source = module.body.group.origin.source if module.body else texts.sources.get(real_path(module.file))
    return source is not None and reach.leads_to_it.search(source.text) is not None


def _file_modules(root: Module, files: list[str] | None) -> list[Module]:
    """The modules with a file of their own: all, or those on the way to some files."""
    found: dict[Module, None] = {}

    def note(module: Module) -> bool:
        if module.file:
            found[module] = None
        return False

    module_search.visit_modules(root, files, note)
    return list(found)
