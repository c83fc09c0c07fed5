"""A journal's failures and remarks, as data and as text."""

from typing import TYPE_CHECKING, NamedTuple

from expander.expand.journal import Journal, Record, Remark
from expander.failures import CompileError, Failure, Level, Status
from expander.nameres.eager import place_of
from grammar.cfg import sorted_texts

if TYPE_CHECKING:
    from expander.diagnose.explanation import Explainer, Explanation, RuleMiss
    from expander.diagnose.unresolved import BuildSystem

_PREVIEW_LINES = 30
_MOST_EXPLAINED = 50  # each may cost a search of the crate, or a match against every rule


class Diagnostic(NamedTuple):
    level: Level
    message: str  # one line
    help: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...] = ()
    cause: str | None = None  # the name of a classic mistake; the first note says it in words
    rules: tuple["RuleMiss", ...] = ()  # closest first
    chain: tuple[str, ...] = ()
    details: str = ""  # the excerpts, the rules and the chain, laid out
    preview: str | None = None  # what a call that has to stay would become
    code: str | None = None  # the check of `cbh lint` that found it

    def headline(self) -> str:
        level = f"{self.level}[{self.code}]" if self.code else self.level
        return f"{self.file}:{self.line}:{self.column}: {level}: {self.message}"

    def rendered(self, has_details: bool = True) -> str:
        notes = [
            f"  {'note' if index or not self.cause else 'cause'}: {note}"
            for index, note in enumerate(self.notes)
        ]
        lines = [
            self.headline(),
            self.details if has_details else "",
            *notes,
            self.help and f"  help: {self.help}",
        ]
        if self.preview is not None and has_details:
            lines += _preview_lines(self.preview)
        return "\n".join(filter(None, lines))


def _preview_lines(preview: str) -> list[str]:
    lines = preview.split("\n")
    shown = [f"    {line}" for line in lines[:_PREVIEW_LINES] if line]
    if len(lines) > _PREVIEW_LINES:
        shown.append(f"    … {len(lines) - _PREVIEW_LINES:,} more lines")
    return ["  it would become this, which `--readable` prints in place:", *shown]


def diagnostics_of(journal: Journal, folder: str, packages: "BuildSystem") -> list[Diagnostic]:
    """Errors first, then in the order of the text. Files that start with `folder` lose it."""
    printed = journal.printed()
    remarks = [remark for remark in journal.printed_remarks() if remark.details is None]
    notes = [_of_note(remark, folder) for remark in reversed(remarks) if remark.level == Level.NOTE]
    found = list({note.headline(): note for note in notes}.values())
    serious = [remark for remark in remarks if remark.level != Level.NOTE]
    failed = [(record, record.failure) for record in printed if record.failure is not None]
    if failed or serious:
        from expander.diagnose.explanation import Explainer
        from expander.diagnose.places import Places

        explainer = Explainer(journal, Places(folder), packages)
        found += [_of_remark(remark, explainer) for remark in serious]
        blamed = {remark.at for remark in serious if remark.level == Level.ERROR}
        failed.sort(key=lambda each: _level(*each) is not Level.ERROR)
        for record, failure in failed[:_MOST_EXPLAINED]:
            found.append(_of_failure(record, failure, explainer, failure.at in blamed))
        for record, failure in failed[_MOST_EXPLAINED:]:
            bare = _headline(record, failure)
            found.append(bare._replace(help=bare.help or f"`--line {bare.line}` explains this one"))
    found = [each._replace(file=each.file.removeprefix(folder)) for each in dict.fromkeys(found)]
    return sorted(found, key=lambda each: (list(Level).index(each.level), each.file, each.line, each.column))


def summary_of_notes(notes: list[Diagnostic]) -> str:
    headlines = sorted({(note.file, note.line, note.column, note.headline()) for note in notes})
    more = f" (and {len(headlines) - 1:,} more notes, all in the JSON result)" if len(headlines) > 1 else ""
    return headlines[0][3] + more if headlines else ""


def _level(record: Record, failure: Failure) -> Level:
    return Level.WARNING if record.status != failure.status else Level.ERROR


def _headline(record: Record, failure: Failure) -> Diagnostic:
    is_blamed = isinstance(failure, CompileError) and not failure.at.origin.source.has_compiled
    at = failure.at if is_blamed else place_of(record.call)
    return Diagnostic(_level(record, failure), failure.message, failure.help, *at.place())


def _of_failure(record: Record, failure: Failure, explainer: "Explainer", is_said: bool) -> Diagnostic:
    """With `is_said`, the fault is in a definition, and has been reported there."""
    bare = _headline(record, failure)
    if record.preview is not None:
        from expander.diagnose.preview import preview_text

        bare = bare._replace(preview=preview_text(record.preview, record.site, explainer.edits))
    if is_said:
        return bare._replace(help=f"mend the definition at {explainer.places.line(failure.at)}")
    found = _explained(bare, explainer.explain(record, failure))
    if record.status == Status.UNKNOWN_CFG and failure.status != Status.UNKNOWN_CFG:
        conditions = ", ".join(sorted_texts(record.site.conditions))
        note = f"the call only counts under `cfg({conditions})`, which a build script decides"
        return found._replace(
            notes=(*found.notes, note), help="run `cargo check` once, or settle it with `--cfg`"
        )
    if found.help or found.preview is not None:
        return found
    if found.rules:
        return found._replace(help="change the call to fit the closest rule, or add a rule for it")
    if failure.status == Status.UNRESOLVED:
        return found._replace(help="define it above the call, or import it with `use`")
    return found._replace(help=f"`--trace --line {found.line}` shows the steps that led here")


def _of_remark(remark: Remark, explainer: "Explainer") -> Diagnostic:
    written = remark.written()
    bare = Diagnostic(remark.level, remark.message, remark.help, *written.place())
    return _explained(bare, explainer.explain_remark(remark, written))


def _explained(bare: Diagnostic, explanation: "Explanation") -> Diagnostic:
    lines, cause, rules, chain = explanation
    found = bare._replace(rules=rules, chain=chain, details="\n".join(lines))
    return found._replace(cause=cause.kind, notes=(cause.text,), help=cause.help) if cause else found


def _of_note(remark: Remark, folder: str) -> Diagnostic:
    at = remark.written()
    notes = (f"at {str(remark.at.place()).removeprefix(folder)}",) if at is not remark.at else ()
    return Diagnostic(Level.NOTE, remark.message, remark.help, *at.place(), notes)
