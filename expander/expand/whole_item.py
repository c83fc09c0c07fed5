"""What is settled once a whole item is expanded: editions and hygiene. Either may take a call back."""

from __future__ import annotations

from expander.emit.hygiene import Entanglement, RenamePlan, culprits
from expander.emit.scopes import Findings, Scopes
from expander.emit.surroundings import Surroundings
from expander.expand import replacing
from expander.expand.journal import Record
from expander.expand.state import WalkState
from expander.failures import Status
from expander.incremental.separability import Outdated, is_outdated
from expander.nameres.calls import is_written
from expander.nameres.modules import Site
from expander.rules.marks import Step
from expander.selection import Entangled
from grammar.tree import Node


def keep_editions(walker: WalkState, item: Node, site: Site) -> bool:
    """Says whether a statement's text may now depend on the item's other statements."""
    found, walker.crossings = walker.crossings, {}
    if not found:
        return False
    from expander.emit.semantics.rewriting import keep_meaning

    rewritten = keep_meaning(
        item, found, site, walker.edits, lambda failure: replacing.refuse(walker, failure.record, failure)
    )
    is_inseparable = rewritten.has_read_variables or rewritten.has_refused
    if is_inseparable and walker.reused:
        raise Outdated
    return is_inseparable


def rename(walker: WalkState, node: Node, names: set[str], site: Site, first_record: int) -> Findings:
    findings = _separate_names(walker, node, names, site, first_record)
    for record in walker.journal.records[first_record:] if findings.renamed else []:
        record.renamed = findings.renamed
    outer = walker.journal.current  # the calls that produced this item
    while outer is not None and findings.renamed and not walker.selection.is_everything():
        outer.renamed = outer.renamed + findings.renamed
        outer = outer.parent
    if walker.reused and is_outdated(walker.reused, walker.reused_fresh_names, findings):
        raise Outdated
    return findings


def _separate_names(
    walker: WalkState, item: Node, names: set[str], site: Site, first_record: int
) -> Findings:
    """Only a name that some macro wrote can clash, so only those are followed."""
    surroundings = Surroundings(site, walker.blocks)
    has_failed = False
    while True:
        scopes = Scopes(names, surroundings, walker.edits, walker.reused, walker.has_attribute_macro)
        scopes.visit(item)
        plan = RenamePlan(scopes, not walker.is_optional)
        if walker.selection.is_readable:
            plan.failures = [failure for failure in plan.failures if failure.status != Status.UNNAMEABLE]
        findings = scopes.findings
        findings.is_delicate |= has_failed or bool(plan.failures)
        if findings.is_delicate and walker.reused:
            raise Outdated
        selection = walker.selection
        if plan.failures and not selection.is_everything() and not selection.tries_all:
            raise Entangled(selection._replace(tries_all=True, tries_local_macros=True))
        if not plan.failures or not _take_back(walker, plan.failures, first_record):
            plan.carry_out(walker.journal)
            return findings
        has_failed = True


def _take_back(walker: WalkState, failures: list[Entanglement], first_record: int) -> bool:
    """Whether any call in the item was taken back. A failure of the call that made the item is raised."""
    written: dict[Step | None, Record] = {}
    for record in walker.journal.records[first_record:]:
        if record.outcome is not None and walker.edits.is_replaced(record.call) and is_written(record.call):
            written[record.outcome.step] = record
    outer = walker.journal.current
    has_changed = False
    for failure in failures:
        marks = culprits(failure)
        records = [call for mark in marks if (call := _written_call(mark.step, written)) is not None]
        failure.step = marks[0].step if marks else None
        if not records and marks and outer is not None:
            raise failure
        if records and all(walker.edits.is_replaced(record.call) for record in records):
            replacing.take_back(walker, records[0], failure)
            if failure.status != Status.UNNAMEABLE:
                records[0].preview = None  # its text would hide the mistake
            for record in written.values():
                if walker.edits.is_replaced(record.call) and _is_defined_by(record, records[0]):
                    replacing.take_back(walker, record, failure)
            has_changed = True
    return has_changed


def _is_defined_by(record: Record, maker: Record) -> bool:
    """Such a macro can name its maker's variables, which text cannot once the maker stays a call."""
    entry = record.definition.entry if record.definition is not None else None
    while entry is not None and entry.node is not maker.call:
        entry = entry.parent
    return entry is not None


def _written_call(inner: Step, written: dict[Step | None, Record]) -> Record | None:
    step: Step | None = inner
    while step is not None and step not in written:
        step = step.parent
    return written[step] if step is not None else None
