"""Reuses the text of the files, items and statements that an edit did not touch.

A piece is reused if its text, its column and its place in textual scope are the same, and `previous_run`
finds nothing that it depends on to have changed. Only pieces without failures are kept.
"""

from __future__ import annotations

import marshal
from typing import Any, Final

from expander.expand.journal import Journal
from expander.expand.tally import Tallier
from expander.failures import Level, Status
from expander.incremental.outline import Outline
from expander.incremental.pieces import Inlined, Key, Piece, Span, moved, note_of, remark_of
from expander.incremental.previous_run import CachedFile, PreviousRun, Whole, exported_names
from expander.nameres.modules import MACROS, DefKind, Module, Site, Unit
from grammar.cfg import sorted_texts
from grammar.printer.formatting import Printer
from grammar.tree import Body, Node, first_token, last_token

NOT_KEPT: Final[Inlined] = ("", "")


class Memory:
    """One run's use of the previous one, and what it adds to it."""

    def __init__(self, data: Any, keeps_calls: bool) -> None:
        self.previous = PreviousRun(data)
        self.keeps_calls = keeps_calls
        self.spans: list[Span] = []
        self.modules: list[Span] = []
        self.inlined: list[Inlined] = []
        self.used: list[set[str]] = []  # the macros of each piece or module that is reused
        self.module_texts: dict[str, str] = {}

    def begin(self, node: Node, site: Site, flags: str, journal: Journal) -> Span:
        """Looks an item or a statement up. If it is not `reused`, walk it and then call `end`."""
        first = first_token(node)
        source = first.origin.source
        setting = f"{flags} {len(source.newline())} {site.module.path()} {sorted_texts(site.conditions)}"
        span = Span(node, source, first.pos, last_token(node).end, setting)
        file = self.previous.files.get(source.path)
        found = file.pieces().get(span.key(file.positions)) if file is not None and file.outline else None
        piece = moved(Piece(*found), source.path, first.place().line) if found is not None else None
        if piece is not None:
            span.reused, span.is_fit = piece, True
            self.used.append(piece.macros)
            journal.remarks += [
                remark_of(said, source, span.start + offset) for said, _, offset in piece.notes
            ]
            if piece.tally is not None:
                journal.reused_tallies.append((len(journal.records), piece.tally))
        self.spans.append(span)
        self._start(span, journal)
        return span

    def _start(self, span: Span, journal: Journal) -> None:
        span.began = journal.mark()
        span.counts = (len(self.spans), len(self.inlined), len(self.used))

    def end(self, span: Span, journal: Journal) -> None:
        span.inner = self.spans[span.counts[0] :]
        span.is_fit = self._gather(span, journal) and not span.files
        span.is_fit &= all(path == span.source.path and at < span.stop for _, path, at in span.notes)

    def _gather(self, span: Span, journal: Journal) -> bool:
        records, remarks = journal.records[span.began.records :], journal.remarks[span.began.remarks :]
        span.ended = journal.mark()
        span.files = self.inlined[span.counts[1] :]
        outcomes = [record.outcome for record in records if record.outcome is not None]
        for macros in self.used[span.counts[2] :] + [each.own_macros for each in outcomes if each.own_macros]:
            span.macros |= macros
        span.notes = [note_of(remark) for remark in remarks]
        # A test that is not compiled may have been given up quietly, and with it its notes.
        is_quiet = any(record.status == Status.INACTIVE and record.outcome is not None for record in records)
        has_failed = any(record.failure is not None for record in records)
        return not has_failed and all(remark.level == Level.NOTE and not is_quiet for remark in remarks)

    def recall_module(self, module: Module, key: str, journal: Journal) -> bool:
        """Whether the printer will be given a module's text, because none of its files has changed."""
        whole = self._whole((module.file, key))
        if whole is None:
            return False
        for inlined in whole[1]:
            inner = self._whole(inlined)
            if inner is None:
                return False
            self.module_texts[inlined[1]] = inner[0]
        self.inlined += whole[1]
        self.used.append(whole[3])
        if whole[4] is not None:
            journal.reused_tallies.append((len(journal.records), whole[4]))
        unit = module.unit
        for said, path, offset in whole[2]:
            source = unit.sources.get(path) or unit.session.read(path, unit)
            journal.remarks.append(remark_of(said, source, offset))
        return True

    def _whole(self, inlined: Inlined) -> Whole | None:
        file = self.previous.files.get(inlined[0])
        return file.wholes.get(inlined[1]) if file is not None and not file.is_changed else None

    def begin_module(self, body: Body, key: str, journal: Journal) -> Span:
        span = Span(body, body.group.origin.source, 0, 0, key)
        self._start(span, journal)
        self.inlined.append((span.source.path, key))
        self.modules.append(span)
        return span

    def end_module(self, span: Span, journal: Journal) -> None:
        span.is_fit = self._gather(span, journal) and NOT_KEPT not in span.files

    def prepare(self, printer: Printer) -> None:
        """Tells the printer which texts it is given, and which to keep."""
        printer.files.update(self.module_texts)
        for span in self.spans:
            if span.reused is not None:
                printer.edits.remove(span.node)
                printer.given[span.node] = span.reused.text
            elif span.is_fit:
                printer.kept[span.node] = ""

    def updated(self, unit: Unit, journal: Journal, printer: Printer) -> Any:
        """What to remember now. None if nothing can be, or if the old memory still saves most of the work."""
        session = unit.session
        editable = [each for each in session.units.values() if each is unit or not each.crate.is_immutable]
        published = [each for each in session.units.values() if each not in editable]
        exports = [
            named.entry for each in editable for found in each.root.names[MACROS].values() for named in found
        ]
        if any(entry is not None and entry.site.module.kind is DefKind.BLOCK for entry in exports):
            return None  # outlines do not look into functions
        steps = [record.outcome.steps for record in journal.records if record.outcome is not None]
        work = sum(steps) + len(self.modules)
        is_worthwhile = work > (self.previous.weight // 4 if self.modules else 0) or not self.previous.files
        if any(each.has_failed for each in session.units.values()) or not is_worthwhile:
            return None
        self._remember_files(unit, editable)
        self._remember_pieces(Tallier(journal, printer, unit), printer)
        previous = self.previous
        for each in editable:
            previous.inputs.include(each.inputs.seen)
        previous.asked |= unit.asked
        previous.weight = max(work, previous.weight)
        previous.has_patches |= any(each.reaches.intersection(editable) for each in published)
        return previous.data()

    def _remember_files(self, unit: Unit, editable: list[Unit]) -> None:
        modules: dict[str, list[Module]] = {}
        waiting = [unit.root]
        for module in waiting:
            if module.is_loaded and module.file:
                modules.setdefault(module.file, []).append(module)
            waiting += module.children
        for path, source in [pair for each in editable for pair in each.sources.items()]:
            file = self.previous.files.setdefault(path, CachedFile())
            file.exports = exported_names(source)
            if unit.crate.is_immutable:  # so it has not recorded its files, but someone is looking into them
                self.previous.inputs.text(path)
            if len(modules.get(path, [])) == 1:
                outline = Outline(file.calls, False).add(modules[path][0].entries)
                file.outline = outline.contribution()
                file.calls, file.positions = outline.calls, outline.positions
            elif path in modules or file.is_changed:
                file.outline = None
                for module in modules.get(path, []):  # with no outline to compare, any edit to these counts
                    unit.asked |= Outline({}, False).add(module.entries).macros

    def _remember_pieces(self, tallier: Tallier, printer: Printer) -> None:
        tallies: dict[Span, Any] = {}
        for span in [*self.spans, *self.modules] if self.keeps_calls else []:
            if span.is_fit and span.reused is None:
                tallies[span] = tuple(tallier.between(span.began, span.ended))
                span.is_fit = tallier.is_storable(span.began, span.ended)
        pieces: dict[str, dict[Key, Any]] = {}
        for span in self.spans:
            file, kept = self.previous.files[span.source.path], pieces.setdefault(span.source.path, {})
            if span.reused is not None:
                kept[span.key(file.positions)] = tuple(span.reused)
                kept.update({key: file.pieces()[key] for key in span.reused.inner if key in file.pieces()})
            elif span.is_fit and printer.kept[span.node]:
                notes = [(message, "", offset - span.start) for message, _, offset in span.notes]
                inner = [each.key(file.positions) for each in span.inner if each.is_fit]
                inner += [key for each in span.inner if each.reused is not None for key in each.reused.inner]
                piece = Piece(
                    printer.kept[span.node],
                    span.source.place(span.start).line,
                    span.free_names,
                    span.fresh_names,
                    notes,
                    inner,
                    tallies.get(span),
                    span.macros,
                )
                kept[span.key(file.positions)] = tuple(piece)
        for path, kept in pieces.items():
            self.previous.files[path].packed = marshal.dumps(kept)
        stale = {path for path, file in self.previous.files.items() if file.is_changed}
        for path in stale | {span.source.path for span in self.modules}:
            self.previous.files[path].wholes = {}
        for span in self.modules:
            if span.is_fit and span.setting in printer.files:
                whole = (printer.files[span.setting], span.files, span.notes, span.macros, tallies.get(span))
                self.previous.files[span.source.path].wholes[span.setting] = whole
