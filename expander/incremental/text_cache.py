"""Reuses the text of the files, items and statements that an edit did not touch.

A region is reused if its text, its column and its place in textual scope are the same, and `previous_run`
finds nothing that it depends on to have changed. Only regions without failures are kept.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from typing import Any, Final

from expander.crates import Crate
from expander.expand.journal import Journal
from expander.expand.tally import Tallier
from expander.expanders.runner import Receipt, Run
from expander.failures import Level, Status
from expander.incremental.cached_text import (
    CachedModule,
    CachedText,
    Counts,
    Inlined,
    Key,
    Region,
    moved,
    note_of,
    remark_of,
)
from expander.incremental.outline import Outline
from expander.incremental.previous_run import CachedFile, PreviousRun, exported_names
from expander.incremental.separability import Outdated
from expander.nameres.modules import MACROS, DefKind, Module, Site, Unit
from grammar.cfg import sorted_texts
from grammar.printer.formatting import Printer
from grammar.tree import Body, Node, first_token, last_token

NOT_KEPT: Final[Inlined] = ("", "")


class TextCache:
    """One run's use of the previous one, and what it adds to it.

    `repeats` runs a proc macro again, and says whether its reply is the same.
    """

    def __init__(
        self, data: Any, keeps_calls: bool, repeats: Callable[[Receipt, Crate], bool] | None = None
    ) -> None:
        self.repeats = repeats
        self.runs: list[Run] = []  # the printed crate's
        self.previous = PreviousRun(data)
        self.keeps_calls = keeps_calls
        self.regions: list[Region] = []
        self.modules: list[Region] = []
        self.inlined: list[Inlined] = []
        self.used: list[set[str]] = []  # the macros of each region that is reused
        self.module_texts: dict[str, str] = {}

    def check(self, unit: Unit) -> None:
        """Before the walk."""
        self.runs = unit.runs
        self.previous.check(unit)

    def begin(self, node: Node, site: Site, flags: str, journal: Journal) -> Region:
        """Looks an item or a statement up. If it is not `reused`, walk it and then call `end`."""
        first = first_token(node)
        source = first.origin.source
        setting = f"{flags} {len(source.newline())} {site.module.path()} {sorted_texts(site.conditions)}"
        region = Region(node, source, first.pos, last_token(node).end, setting)
        file = self.previous.files.get(source.path)
        found = file.texts().get(region.key(file.positions)) if file is not None and file.outline else None
        cached = moved(CachedText(*found), source.path, first.place().line) if found is not None else None
        if cached is not None:
            for receipt in cached.receipts:
                if self.repeats is None or not self.repeats(receipt, site.module.unit.crate):
                    raise Outdated
                self.runs.append(Run(None, receipt))
            region.reused, region.is_storable = cached, True
            self.used.append(cached.macros)
            journal.remarks += [
                remark_of(said, source, region.start + offset) for said, _, offset in cached.notes
            ]
            if cached.tally is not None:
                journal.reused_tallies.append((len(journal.records), cached.tally))
        self.regions.append(region)
        self._start(region, journal)
        return region

    def _start(self, region: Region, journal: Journal) -> None:
        region.began = journal.mark()
        region.counts = Counts(len(self.regions), len(self.inlined), len(self.used), len(self.runs))

    def end(self, region: Region, journal: Journal, is_outside_functions: bool) -> None:
        region.inner = self.regions[region.counts.regions :]
        region.is_storable = self._gather(region, journal) and not region.files
        region.is_storable &= all(
            path == region.source.path and at < region.stop for _, path, at in region.notes
        )
        runs = self.runs[region.counts.runs :]
        if runs:
            from expander.incremental.proc_macro_reuse import adds_names, records_of

            region.receipts = [run.receipt for run in runs if run.receipt is not None]
            records = records_of(runs, journal.records[region.began.records :])
            region.is_storable &= (
                is_outside_functions
                and len(region.receipts) == len(runs)
                and records is not None
                and not any(map(adds_names, records))
            )

    def _gather(self, region: Region, journal: Journal) -> bool:
        records, remarks = journal.records[region.began.records :], journal.remarks[region.began.remarks :]
        region.ended = journal.mark()
        region.files = self.inlined[region.counts.files :]
        outcomes = [record.outcome for record in records if record.outcome is not None]
        for macros in self.used[region.counts.reuses :] + [
            each.own_macros for each in outcomes if each.own_macros
        ]:
            region.macros |= macros
        region.notes = [note_of(remark) for remark in remarks]
        # A test that is not compiled may have been given up quietly, and with it its notes.
        is_quiet = any(record.status == Status.INACTIVE and record.outcome is not None for record in records)
        has_failed = any(record.failure is not None for record in records)
        return not has_failed and all(remark.level == Level.NOTE and not is_quiet for remark in remarks)

    def reuse_module(self, module: Module, key: str, journal: Journal) -> bool:
        """Whether the printer will be given a module's text, because none of its files has changed."""
        cached = self._cached_module((module.file, key))
        if cached is None:
            return False
        for file, inner_key in cached.files:
            inner = self._cached_module((file, inner_key))
            if inner is None:
                return False
            self.module_texts[inner_key] = inner.text
        self.inlined += cached.files
        self.used.append(cached.macros)
        if cached.tally is not None:
            journal.reused_tallies.append((len(journal.records), cached.tally))
        unit = module.unit
        for said, path, offset in cached.notes:
            source = unit.sources.get(path) or unit.session.read(path, unit)
            journal.remarks.append(remark_of(said, source, offset))
        return True

    def _cached_module(self, inlined: Inlined) -> CachedModule | None:
        path, key = inlined
        file = self.previous.files.get(path)
        found = file.modules.get(key) if file is not None and not file.is_changed else None
        return CachedModule(*found) if found is not None else None

    def begin_module(self, body: Body, key: str, journal: Journal) -> Region:
        region = Region(body, body.group.origin.source, 0, 0, key)
        self._start(region, journal)
        self.inlined.append((region.source.path, key))
        self.modules.append(region)
        return region

    def end_module(self, region: Region, journal: Journal) -> None:
        region.is_storable = self._gather(region, journal) and NOT_KEPT not in region.files
        region.is_storable &= len(self.runs) == region.counts.runs  # its items have to be replayed

    def prepare(self, printer: Printer) -> None:
        """Tells the printer which texts it is given, and which to keep."""
        printer.files.update(self.module_texts)
        for region in self.regions:
            if region.reused is not None:
                printer.edits.remove(region.node)
                printer.given[region.node] = region.reused.text
            elif region.is_storable:
                printer.kept[region.node] = ""

    def updated(self, unit: Unit, journal: Journal, printer: Printer) -> Any:
        """What to store now. None if nothing can be, or if the old data still saves most of the work."""
        if not self._made_names_hold(journal):
            return PreviousRun(None).data()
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
        self._store_files(unit, editable)
        self._store_texts(Tallier(journal, printer, unit), printer)
        previous = self.previous
        for each in editable:
            previous.inputs.include(each.inputs.seen)
        previous.asked |= unit.asked
        previous.weight = max(work, previous.weight)
        previous.has_patches |= any(each.reaches.intersection(editable) for each in published)
        return previous.data()

    def _made_names_hold(self, journal: Journal) -> bool:
        """False if proc macros have declared something that a later run could not check."""
        made: int | None = 0
        if self.runs:
            from expander.incremental.proc_macro_reuse import checksum_of_names, records_of

            records = records_of(self.runs, journal.records)
            made = None if records is None else checksum_of_names(records)
        if self.previous.files and made != self.previous.made_names:
            raise Outdated
        self.previous.made_names = made or 0
        return made is not None

    def _store_files(self, unit: Unit, editable: list[Unit]) -> None:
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

    def _store_texts(self, tallier: Tallier, printer: Printer) -> None:
        tallies: dict[Region, Any] = {}
        for region in [*self.regions, *self.modules] if self.keeps_calls else []:
            if region.is_storable and region.reused is None:
                tallies[region] = tuple(tallier.between(region.began, region.ended))
                region.is_storable = tallier.is_storable(region.began, region.ended)
        texts: dict[str, dict[Key, Any]] = {}
        for region in self.regions:
            file, kept = self.previous.files[region.source.path], texts.setdefault(region.source.path, {})
            if region.reused is not None:
                kept[region.key(file.positions)] = tuple(region.reused)
                kept.update({key: file.texts()[key] for key in region.reused.inner if key in file.texts()})
            elif region.is_storable and printer.kept[region.node]:
                notes = [(message, "", offset - region.start) for message, _, offset in region.notes]
                inner = [each.key(file.positions) for each in region.inner if each.is_storable]
                inner += [
                    key for each in region.inner if each.reused is not None for key in each.reused.inner
                ]
                cached = CachedText(
                    printer.kept[region.node],
                    region.source.place(region.start).line,
                    region.free_names,
                    region.fresh_names,
                    notes,
                    inner,
                    tallies.get(region),
                    region.macros,
                    region.receipts,
                )
                kept[region.key(file.positions)] = tuple(cached)
        for path, kept in texts.items():
            self.previous.files[path].packed = marshal.dumps(kept)
        stale = {path for path, file in self.previous.files.items() if file.is_changed}
        for path in stale | {region.source.path for region in self.modules}:
            self.previous.files[path].modules = {}
        for region in self.modules:
            if region.is_storable and region.setting in printer.files:
                module = CachedModule(
                    printer.files[region.setting],
                    region.files,
                    region.notes,
                    region.macros,
                    tallies.get(region),
                )
                self.previous.files[region.source.path].modules[region.setting] = tuple(module)
