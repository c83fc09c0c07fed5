"""A journal as plain data: the calls that people wrote, counts, and diagnostics."""

from __future__ import annotations

from typing import NamedTuple

from expander.calls import is_written
from expander.eager import place_of
from expander.expansion import Expansion
from expander.failures import EXPANDED, INACTIVE, STD, UNKNOWN_CFG
from expander.marks import Marked, Step, written_call
from expander.modules import Definition
from expander.records import Record, Remark
from expander.standard import STD_PRELUDE_MACROS
from grammar.printer.layout import RIGID_NEWLINE
from grammar.source import Place
from grammar.tokens import IDENT, Fragment, Group, Token, name_of
from grammar.tree import first_token


class DefinedAt(NamedTuple):
    crate: str
    version: str
    file: str
    line: int


class Call(NamedTuple):
    name: str
    file: str
    line: int
    column: int
    end_line: int
    status: str
    definition: DefinedAt | None
    expansion: str | None  # for a call that stands in copied source


class Diagnostic(NamedTuple):
    level: str  # error, warning or note
    message: str
    help: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...] = ()


def calls_of(expansion: Expansion) -> list[Call]:
    calls: dict[Place, Call] = {}
    for record in expansion.journal.printed():
        call = record.call
        if is_written(call):
            place = first_token(call).place()
            end = call.arguments.origin.source.place(call.arguments.close)
            text = expansion.printer.replacements.get(call)
            text = text and text.replace(RIGID_NEWLINE, "\n")
            definition = defined_at(record.definition)
            calls.setdefault(
                place, Call(name_of(call.name()), *place, end.line, record.status, definition, text)
            )
    return list(calls.values())


def defined_at(definition: Definition | None) -> DefinedAt | None:
    if definition is None or definition.entry is None:
        return None
    crate = definition.entry.site.module.unit.crate
    place = (
        definition.macro.token if definition.macro is not None else first_token(definition.entry.node)
    ).place()
    return DefinedAt(crate.package, crate.version, place.file, place.line)


def counts_of(expansion: Expansion) -> dict[str, int]:
    counts: dict[str, int] = {}
    for record in expansion.journal.printed():
        steps = record.outcome.steps if record.outcome is not None and record.status == EXPANDED else 1
        counts[record.status] = counts.get(record.status, 0) + steps
    return counts


def kept_macros(expansion: Expansion) -> list[str]:
    """The macros that the output still calls, apart from std's own names, and those that they may call."""
    bodies: dict[str, list[Token]] = {}
    for definition in expansion.unit.macros:
        if definition.macro is not None:
            bodies.setdefault(definition.name, []).append(definition.macro.item.token(3))
    kept: set[str] = set(bodies) if expansion.journal.has_other_files else set()
    waiting: list[Token] = []
    for record in expansion.journal.printed():
        name = name_of(record.call.name())
        if record.call.replacement is not None or record.status == INACTIVE:
            continue
        if record.status != STD:
            waiting += [record.call.name(), record.call.arguments]
            if record.definition is not None and record.definition.macro is not None:
                waiting.append(record.definition.macro.token)
        elif record.outcome is not None and record.outcome.result is not None:
            kept.update(bodies)  # an `include!`
        if record.status != STD or name not in STD_PRELUDE_MACROS:
            kept.add(name)
    while waiting and bodies:
        token = waiting.pop()
        if isinstance(token, Group | Fragment):
            waiting += token.tokens
        elif token.kind == IDENT and name_of(token) in bodies:
            kept.add(name_of(token))
            waiting += bodies.pop(name_of(token))
    return sorted(kept)


def diagnostics_of(expansion: Expansion) -> list[Diagnostic]:
    """Errors first, then in the order of the text."""
    printed = expansion.journal.printed()
    shown = {record for record in printed if record.call.replacement is not None}
    found = [_of_failure(record) for record in printed if record.failure is not None]
    found += [
        _of_remark(remark)
        for remark in expansion.journal.remarks
        if remark.within is None or remark.within in shown
    ]
    levels = ("error", "warning", "note")
    return sorted(
        dict.fromkeys(found), key=lambda each: (levels.index(each.level), each.file, each.line, each.column)
    )


def _of_failure(record: Record) -> Diagnostic:
    failure = record.failure
    assert failure is not None
    place = place_of(record.call).place()
    notes: list[str] = []
    blamed = failure.at.place()
    if blamed.file and (blamed.file, blamed.line) != (place.file, place.line):
        notes.append(f"at {blamed}")
    notes += _chain(failure.step, record.site.step)
    help = failure.help
    if record.status == UNKNOWN_CFG and failure.status != UNKNOWN_CFG:
        notes.append(
            f"the call only counts under `cfg({', '.join(sorted(record.site.conditions))})`, which a build script decides"
        )
        help = "run `cargo check` once, or settle it with `--cfg`"
    level = "warning" if record.status != failure.status else "error"
    return Diagnostic(level, failure.message, help, *place, tuple(notes))


def _chain(step: Step | None, outermost: Step | None) -> list[str]:
    names: list[str] = []
    while step is not None and step is not outermost:
        if not names or names[-1] != step.macro.name:
            names.append(step.macro.name)
        step = step.parent
    names.reverse()
    listed = [f"`{name}!`" for name in names]
    return ["through " + " -> ".join(listed if len(listed) <= 8 else [*listed[:4], "…", *listed[-3:]])] * (
        len(names) > 1
    )


def _of_remark(remark: Remark) -> Diagnostic:
    at = remark.at
    notes: tuple[str, ...] = ()
    if isinstance(at.origin, Marked):
        notes = (f"at {at.place()}",)
        at = written_call(at.origin.step.path, at.origin.step.arguments)
    elif remark.level == "note" and remark.within is not None:
        at = place_of(remark.within.call)
    return Diagnostic(remark.level, remark.message, remark.help, *at.place(), notes)
