"""Which calls to expand."""

from __future__ import annotations

from typing import NamedTuple

from expander.expand.journal import Record
from expander.nameres.modules import Definition
from grammar.tree import MacroCall, first_token


class Selection(NamedTuple):
    line: int | None = None
    only: tuple[str, ...] = ()  # names of macros or crates
    skip: tuple[str, ...] = ()
    depth: int | None = None
    std: bool = False  # also the standard library's `macro_rules!`
    is_readable: bool = False  # also the calls whose text would not compile or behave the same
    tries_local_macros: bool = False  # expands those of functions too, in case they cannot stay calls
    tries_all: bool = False  # the same for every call, since hygiene has to see into some
    moves_from: int | None = None  # the same for the calls from this offset on, whose `line!` would change
    is_for_reading: bool = False  # the text is no program, so a call may move

    def is_partial(self) -> bool:
        return bool(self.only or self.skip) or self.depth is not None

    def is_everything(self) -> bool:
        return self.line is None and not self.is_partial()

    def takes(self, record: Record) -> bool:
        """For a call whose macro is known."""
        assert record.definition is not None
        is_in_reach = record.parent is not None or self.covers(record.call)
        return is_in_reach and self.wants(record.definition, record.site.depth())

    def wants(self, definition: Definition, depth: int) -> bool:
        if self.depth is not None and depth > self.depth:
            return False
        return not _names(self.skip, definition) and (not self.only or _names(self.only, definition))

    def covers(self, call: MacroCall) -> bool:
        if self.line is None:
            return True
        source = call.arguments.origin.source
        return first_token(call).place().line <= self.line <= source.place(call.arguments.close).line


class Entangled(Exception):
    """A call that was passed over no longer means the same. Expand again with this `selection`."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.selection = selection


def _names(listed: tuple[str, ...], definition: Definition) -> bool:
    if not listed or definition.home is None:
        return False
    crate = definition.home.crate
    crates = [crate.name, crate.package]
    if crate.is_proc_macro:  # people know serde_derive's macros as serde's
        crates += [crate.name.rpartition("_")[0], crate.package.rpartition("-")[0]]
    known = [definition.name, *crates, *[f"{name}::{definition.name}" for name in crates]]
    return any(name.removesuffix("!") in known for name in listed)
