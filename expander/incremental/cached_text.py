"""The printed text of an item, a statement or a module, which a later run can use, perhaps moved."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, Final, NamedTuple

from expander.expand.journal import Mark, ProcMacroDetails, Remark
from expander.expand.tally import CallRow
from expander.expanders.runner import Receipt
from expander.failures import Level
from expander.incremental.outline import checksum
from grammar.printer.line_numbers import shifted
from grammar.source import Source
from grammar.tokens import PUNCT, Token
from grammar.tree import Node

Key = tuple[int, int, int, str]  # place in textual scope, length, checksum, and all else that it depends on
RemarkText = tuple[str, ProcMacroDetails | None]  # a remark's message and details
Note = tuple[RemarkText, str, int]  # with its file and offset


class CachedText(NamedTuple):
    text: str
    line: int
    free_names: list[str]
    fresh_names: list[str]
    notes: list[Note]
    inner: list[Key]
    tally: Any  # a `Tally` as a tuple, or None where only the text is wanted
    macros: set[str]  # the crate's own that wrote it, as `name!`
    receipts: list[Receipt]  # of the proc macros that did


Inlined = tuple[str, str]  # a module's file, and the key of its text


class CachedModule(NamedTuple):
    """`text` is the module's own. The rest covers the modules below it too."""

    text: str
    files: list[Inlined]
    notes: list[Note]
    macros: set[str]
    tally: Any


class Counts:
    """How many of each the cache had met at some moment."""

    def __init__(self, regions: int = 0, files: int = 0, reuses: int = 0, runs: int = 0) -> None:
        self.regions: Final = regions
        self.files: Final = files
        self.reuses: Final = reuses
        self.runs: Final = runs


class Region:
    """An item, a statement or a module that this run has met: reused, or being walked."""

    def __init__(self, node: Node, source: Source, start: int, stop: int, setting: str) -> None:
        self.node = node
        self.source = source
        self.start = start
        self.stop = stop
        self.setting = setting
        self.reused: CachedText | None = None
        self.free_names: list[str] = []
        self.fresh_names: list[str] = []
        self.notes: list[Note] = []
        self.inner: list[Region] = []
        self.files: list[Inlined] = []
        self.began = self.ended = Mark()
        self.counts = Counts()  # when it began
        self.macros: set[str] = set()
        self.receipts: list[Receipt] = []
        self.is_storable = False

    def key(self, positions: list[int]) -> Key:
        text = self.source.text
        line_start = self.source.line_start(self.start)
        width = self.start - line_start
        own = checksum(text[max(line_start, self.start - 400) : self.stop], width)
        return (bisect_left(positions, self.start), self.stop - self.start, own, self.setting)


def moved(cached: CachedText, path: str, line: int) -> CachedText | None:
    """None if its line numbers change length, since it may then break into lines differently."""
    shift = line - cached.line
    text = shifted(cached.text, shift)
    if len(text) != len(cached.text):
        return None
    if cached.tally is None or not shift:
        return cached._replace(text=text, line=line)
    calls = [_moved_call(row, shift) if row[1] == path else row for row in cached.tally[0]]
    return cached._replace(text=text, line=line, tally=(calls, *cached.tally[1:]))


def _moved_call(row: CallRow, shift: int) -> CallRow:
    name, file, first, column, last, status, definition, shown = row
    return (
        name,
        file,
        first + shift,
        column,
        last + shift,
        status,
        definition,
        shown and shifted(shown, shift),
    )


def remark_of(said: RemarkText, source: Source, offset: int) -> Remark:
    remark = Remark(Level.NOTE, said[0], Token(PUNCT, "", offset, source, 0), "", None)
    remark.details = said[1]
    return remark


def note_of(remark: Remark) -> Note:
    at = remark.written()
    return ((remark.message, remark.details), at.origin.source.path, at.pos)
