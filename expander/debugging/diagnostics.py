"""A journal's failures and remarks, as data and as text."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from expander.eager import place_of
from expander.failures import UNKNOWN_CFG, Failure
from expander.marks import Marked, written_call
from expander.records import Journal, Record, Remark
from grammar.tokens import Token

if TYPE_CHECKING:
    from expander.debugging.explanation import Explainer, RuleMiss
    from expander.debugging.missing import Packages

_LEVELS = ("error", "warning", "note")


class Diagnostic(NamedTuple):
    level: str
    message: str  # one line
    help: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...] = ()
    cause: str | None = None  # the name of a classic mistake; the first note says it in words
    rules: tuple[RuleMiss, ...] = ()  # closest first
    chain: tuple[str, ...] = ()
    details: str = ""  # the excerpts, the rules and the chain, laid out

    def headline(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.level}: {self.message}"

    def rendered(self, has_details: bool = True) -> str:
        notes = [
            f"  {'note' if index or not self.cause else 'cause'}: {note}"
            for index, note in enumerate(self.notes)
        ]
        lines = [self.headline(), self.details * has_details, *notes, self.help and f"  help: {self.help}"]
        return "\n".join(filter(None, lines))


def diagnostics_of(journal: Journal, folder: str, packages: Packages) -> list[Diagnostic]:
    """Errors first, then in the order of the text. Files that start with `folder` lose it."""
    printed = journal.printed()
    shown = {record for record in printed if record.call.replacement is not None}
    found = [
        _of_remark(remark, folder)
        for remark in journal.remarks
        if remark.within in shown or not remark.within
    ]
    failed = [(record, record.failure) for record in printed if record.failure is not None]
    if failed:
        from expander.debugging.explanation import Explainer
        from expander.debugging.places import Places

        explainer = Explainer(journal, Places(folder), packages)
        broken = {id(remark.at) for remark in journal.remarks if remark.level == "error"}
        found += [
            _of_failure(record, failure, explainer, id(failure.at) in broken) for record, failure in failed
        ]
    found = [each._replace(file=each.file.removeprefix(folder)) for each in dict.fromkeys(found)]
    return sorted(found, key=lambda each: (_LEVELS.index(each.level), each.file, each.line, each.column))


def summary_of_notes(notes: list[Diagnostic]) -> str:
    if len(notes) < 2:
        return "".join([note.headline() for note in notes])
    return f"{notes[0].headline()} (and {len(notes) - 1:,} more notes; `--json` lists them)"


def _of_failure(record: Record, failure: Failure, explainer: Explainer, is_said: bool) -> Diagnostic:
    """With `is_said`, the fault is in a definition, and has been reported there."""
    level = "warning" if record.status != failure.status else "error"
    place = place_of(record.call).place()
    if is_said:
        note = (
            f"the call stays as written until the definition at {explainer.places.line(failure.at)} is mended"
        )
        return Diagnostic(level, failure.message, "", *place, (note,))
    lines, cause, rules, chain = explainer.explain(record, failure)
    notes = [cause.text] if cause else []
    help = cause.help if cause else failure.help
    if record.status == UNKNOWN_CFG and failure.status != UNKNOWN_CFG:
        conditions = ", ".join(sorted(record.site.conditions))
        notes.append(f"the call only counts under `cfg({conditions})`, which a build script decides")
        help = "run `cargo check` once, or settle it with `--cfg`"
    elif not help:
        help = _last_resort(failure, bool(rules), place.line)
    kind = cause.kind if cause else None
    return Diagnostic(
        level, failure.message, help, *place, tuple(notes), kind, rules, chain, "\n".join(lines)
    )


def _last_resort(failure: Failure, has_rules: bool, line: int) -> str:
    if has_rules:
        return "change the call to fit the closest rule, or add a rule for it"
    if failure.status == "unresolved":
        return "define it above the call, or import it with `use`; no dependency on disk exports it"
    return f"`--trace --line {line}` shows the steps that led here"


def _of_remark(remark: Remark, folder: str) -> Diagnostic:
    at = remark.at
    if isinstance(at.origin, Marked):
        at = written_call(at.origin.step.path, at.origin.step.arguments)
    elif remark.level == "note" and remark.within is not None:
        at = place_of(remark.within.call)
    notes = (f"at {str(remark.at.place()).removeprefix(folder)}",) * (
        remark.level == "note" and at is not remark.at
    )
    details = _excerpt(remark.at, at, folder) if remark.level != "note" else ""
    return Diagnostic(remark.level, remark.message, remark.help, *at.place(), notes, details=details)


def _excerpt(blamed: Token, written: Token, folder: str) -> str:
    from expander.debugging.places import Label, Places, excerpt

    labels = [Label(blamed, ""), *[Label(written, "in this call")] * (written is not blamed)]
    return "\n".join(excerpt(labels, Places(folder), written is blamed))
