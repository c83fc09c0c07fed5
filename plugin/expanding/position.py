"""`FILE:LINE[:COLUMN]`: only the expansion of the innermost call there, for an editor."""

from expander.expand.journal import Record
from expander.failures import Status
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import is_written
from expander.trace.focus import encloses
from grammar.errors import CbhError
from grammar.tree import first_token
from plugin.expanding.result import ExpandResult

_REASONS = {
    Status.PROC_MACRO: "is a proc macro, which `--proc-macros` runs",
    Status.IN_PROC_MACRO: "is in the input of a proc macro, which `--proc-macros` runs",
    Status.STD: "is std's; `--std` opens those that have rules",
    Status.INACTIVE: "is under a `cfg` that is off; set `--features`, `--target` or `--cfg`",
}


def narrow_to_position(result: ExpandResult, line: int, column: int) -> list[Record]:
    """Gives the call. For column 0, each innermost one that starts on the line, or else the one around it."""
    expansion = result.expansion
    around = {
        record.call.arguments: record
        for record in reversed(expansion.journal.printed())
        if _is_candidate(record) and _covers(record, expansion.source.path, line, column)
    }
    starting = [each for each in around.values() if first_token(each.call).place().line == line]
    found = starting if starting and not column else list(around.values())
    innermost = [each for each in found if not any(encloses(each, other) for other in found)]
    innermost = [each for each in innermost if _is_named_at(each, line, column)] or innermost
    if not innermost:
        place = f"{result.request.file}:{line}" + (f":{column}" if column else "")
        raise CbhError(
            f"there is no call of a macro that can be expanded at {place}{_reason(result, line, column)}"
        )
    texts = []
    for record in sorted(innermost, key=lambda each: each.call.arguments.pos):
        replacement = expansion.edits.replacement(record.call)
        if replacement is not None:
            texts.append(expansion.printer.text(replacement) + "\n")
    result.text = "\n".join(texts)
    return innermost


def _reason(result: ExpandResult, line: int, column: int) -> str:
    """Why the call that does stand there is not expanded."""
    journal, file = result.expansion.journal, result.expansion.source.path
    for record in reversed(journal.records):
        if record.status in _REASONS and is_written(record.call) and _covers(record, file, line, column):
            return f": `{record.call.name().text}!` {_REASONS[record.status]}"
    for remark in journal.remarks:
        if remark.proc_macro is not None and remark.at.place()[:2] == (file, line):
            return f": `{remark.proc_macro.name}` {_REASONS[Status.PROC_MACRO]}"
    return ""


def _is_candidate(record: Record) -> bool:
    is_expanded = record.outcome is not None and record.outcome.step is not None
    return is_written(record.call) and (is_expanded or record.failure is not None)


def _is_named_at(record: Record, line: int, column: int) -> bool:
    """Each derive and attribute macro spans the whole item, so only its name tells it from the others."""
    call = record.call
    if not isinstance(call, AttributeCall):
        return False
    end = call.at.origin.source.place(call.at.end)
    return call.path[0].place()[1:] <= (line, column) < end[1:]


def _covers(record: Record, file: str, line: int, column: int) -> bool:
    group = record.call.arguments
    start, end = first_token(record.call).place(), group.origin.source.place(group.close)
    if start.file != file:
        return False
    return start[1:] <= (line, column) <= end[1:] if column else start.line <= line <= end.line
