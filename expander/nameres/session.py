"""The crates that one question has touched."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum, auto

from expander.crates import Crate
from expander.expanders.builtins import Model
from expander.nameres.modules import Effort, Entry, Import, Module, Unit
from grammar.errors import CbhError
from grammar.source import Source, decode_source


class Cancelled(CbhError):
    def __init__(self) -> None:
        super().__init__("cancelled")


class MissContext(Enum):
    """What was under way when a call's name could not be resolved."""

    IN_CALL = auto()  # the expansion of another call
    IN_IMPORT = auto()  # an import as well, which may give the name once it is resolved


def _never() -> bool:
    return False


def _every_glob(module: Module, name: str) -> list[Import]:
    return module.imports.get("*", [])


class Session:
    """Use one from one thread at a time, inside `with_deep_stack`.

    With `std_crates` (std, core, alloc by name) the standard library is read like any dependency.
    """

    def __init__(self, std_crates: Mapping[str, Crate] | None = None) -> None:
        self.std_crates = std_crates or {}
        self.cancelled: Callable[[], bool] = _never
        self.unsaved: dict[str, str] = {}  # text that stands in for a file
        self.keeps_steps = False
        self.takes_every_step = False  # even for a call that plainly makes nothing, so that it can be counted
        self.keeps_docs = True  # doc comments on items; reading is much faster without them
        self.std_models: dict[str, Model] = {}  # for those of std's built-in macros that are to be expanded
        self.skips_values = False  # leave initializers unparsed, for a reader of declarations only
        self.follows_rivals = False  # where an unknown cfg chooses a macro or a module's file, read each one
        self.hides_other_crates = False  # while set, paths into other crates resolve without reading them
        self.globs_for: Callable[[Module, str], list[Import]] = _every_glob  # which globs to try for a name
        self.units: dict[int, Unit] = {}
        self.runaways: set[object] = set()  # macros that ran past a limit, and are not tried again
        self.progress = 0  # how often a call has declared something
        self.scopes = 0  # how many imports, modules and enums are declared: all that a glob's path can name
        self.busy_calls = 0  # how many calls among items are being expanded, one inside another
        self.busy_imports = 0  # how many imports are being resolved, one inside another
        self.blocked_imports = 0  # how often an import gave nothing, perhaps only because one is under way
        # The next two keep failed look-ups from being repeated, until something new is declared.
        self.missed_calls: dict[Entry, MissContext] = {}
        self.failed_imports: set[tuple[Import, int, Effort]] = set()  # each with its index in `Import.found`
        self.obstacles: list[CbhError] = []  # what could not be read during the current look-up

    def unit(self, crate: Crate) -> Unit:
        unit = self.units.get(id(crate))
        if unit is None:
            unit = self.units[id(crate)] = Unit(crate, self)
        return unit

    def forget_editable(self) -> None:
        """Keeps what cannot go stale: published crates that could be read and lead to nothing editable."""
        stale = {
            unit
            for unit in self.units.values()
            if unit.is_printed or unit.has_failed or not unit.crate.is_immutable
        }
        while dependents := {
            unit for unit in self.units.values() if unit not in stale and unit.reaches & stale
        }:
            stale |= dependents
        self.units = {key: unit for key, unit in self.units.items() if unit not in stale}
        self.runaways.clear()
        self.obstacles.clear()
        self.note_progress()

    def state(self) -> int:
        """While this stays the same, a call whose name was not found would fail again."""
        return 4 * self.progress + 2 * (self.busy_calls > 0) + (self.busy_imports > 0)

    def note_progress(self) -> None:
        """Something new is declared, so the look-ups that failed may succeed now."""
        self.progress += 1
        if self.missed_calls or self.failed_imports:
            self.missed_calls.clear()
            self.failed_imports.clear()

    def read(self, path: str, unit: Unit) -> Source:
        self.check_cancelled()
        if path in self.unsaved:
            unit.inputs.mark_volatile()
            return Source(path, self.unsaved[path], unit.crate.edition)
        return decode_source(path, unit.inputs.source(path), unit.crate.edition)

    def check_cancelled(self) -> None:
        if self.cancelled():
            raise Cancelled
