"""One look at the workspace: the files that may lead to a macro, fully expanded under every cfg."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

from expander.crates import Crate
from expander.failures import Failure
from expander.inline.comparison import Expanded
from expander.inline.texts import Spot, Texts, TextSession, real_path, spot_of
from expander.inline.walkers import Reader, Scope, Use
from expander.nameres import module_search
from expander.nameres.modules import Definition, Entry, Module, Site
from grammar.errors import CbhError
from grammar.tokens import Token


class Reading:
    def __init__(
        self,
        crates: Sequence[Crate],
        texts: Texts,
        scope: Scope,
        files: set[str],
        cancelled: Callable[[], bool],
    ) -> None:
        self.texts = texts
        self.modules: dict[tuple[int, str, str], Module] = {}  # by crate, path and file
        self.expanded: dict[Module, Expanded] = {}
        self.uses: dict[Module, list[Use]] = {}
        self.imports: list[Entry] = []
        self.unread_includes: list[tuple[Token, Site]] = []
        self.definitions: dict[Spot, Definition] = {}  # all that have the name
        self.failures = 0  # calls of any macro
        self.session = TextSession(texts)
        self.session.cancelled = cancelled
        on_the_way = sorted({*files, *texts.with_path_attributes()})
        for number, crate in enumerate(crates):
            root = texts.sources.get(real_path(crate.root))
            if root is None or (root.path not in files and not re.search(r"\bmod\b", root.text)):
                continue
            unit = self.session.unit(crate)
            for module in _modules(unit.root, on_the_way):
                if real_path(module.file) in files:
                    self.modules[number, "::".join(module.path()), real_path(module.file)] = module
                    self._read(module, scope)
            for definition in unit.macros:
                if definition.macro is not None and definition.name == scope.name:
                    self.definitions.setdefault(spot_of(definition.macro.token), definition)
        scope.is_settled = True

    def _read(self, module: Module, scope: Scope) -> None:
        if module.error is not None:
            raise module.error
        assert module.body is not None and module.directory is not None
        reader = Reader(module.unit, scope)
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

    def all_uses(self) -> list[Use]:
        return [use for uses in self.uses.values() for use in uses]


def _modules(root: Module, files: list[str]) -> list[Module]:
    """Those with a file of their own, on the way to these files."""
    found: dict[Module, None] = {}

    def note(module: Module) -> bool:
        if module.file:
            found[module] = None
        return False

    is_linked = os.path.normpath(root.unit.crate.root) != real_path(root.unit.crate.root)
    module_search.visit_modules(root, None if is_linked else files, note)
    return list(found)
