"""A result as a model reads it: the verdict first, within a budget, and every cut marked."""

from collections import Counter
from functools import partial

from expander.call_summary import Call
from expander.diagnose.diagnostics import Diagnostic
from expander.failures import Level, Status
from expander.stack import with_deep_stack
from expander.statistics import MacroStats
from expander.trace.focus import calls_on
from grammar.tree import first_token
from grammar.wording import clipped, counted
from plugin.expanding.json_data import inventory_of
from plugin.expanding.result import ExpandResult
from plugin.expanding.terminal_text import asides, shown
from plugin.operation import MODEL_BUDGET

_FOR_DIAGNOSTICS = 4_500
_MOST_FINDINGS = 4
_FOR_A_MARK = 160  # what a line that marks a cut may take

_LEFT = {
    Status.STD: "of std",
    Status.PROC_MACRO: "to proc macros",
    Status.IN_PROC_MACRO: "inside proc macros",
    Status.INACTIVE: "under a cfg that is off",
    Status.SKIPPED: "not selected",
}


def for_model(result: ExpandResult) -> str:
    if result.stats is not None:
        return _statistics(result, result.stats)
    is_continued = (result.request.offset or 1) > 1
    calls = _chosen(result, inventory_of(result, for_model=True).calls)
    head = [_verdict(result, calls)]
    if not is_continued:
        reports = _reports([each for each in result.diagnostics if each.level != Level.NOTE])
        errors = clipped(
            result.compiler_errors, 3_000, "\n[the rest is cut; the `cargo` tool's `check` has them all]"
        )
        head += [
            *reports,
            errors,
            _findings(result.findings),
            clipped("\n".join(asides(result)), 1_500, "\n[the rest is cut; `--json` has it]"),
        ]
    text = "\n\n".join(filter(None, head))
    return f"{text}\n\n{_body(result, calls, MODEL_BUDGET - len(text))}".rstrip()


def _statistics(result: ExpandResult, rows: list[MacroStats]) -> str:
    from plugin.expanding.stats_table import stats_text

    opening = "OK:" if result.ok else f"FAILED: {counted(len(result.diagnostics), 'error')};"
    verdict = (
        f"{opening} {counted(sum([row.calls for row in rows]), 'call')} of {counted(len(rows), 'macro')}."
    )
    head = "\n\n".join([verdict, *_reports(result.diagnostics)])
    return f"{head}\n\n{stats_text(rows, MODEL_BUDGET - len(head))}".rstrip()


def _findings(found: list[str]) -> str:
    lines = [clipped(each, 400) for each in found[:_MOST_FINDINGS]]
    if len(found) > _MOST_FINDINGS:
        lines.append(f"[{len(found) - _MOST_FINDINGS:,} more findings cut; `cbh lint` lists them]")
    return "\n".join(["In the macros' definitions:", *lines]) if lines else ""


def _verdict(result: ExpandResult, calls: list[Call]) -> str:
    request = result.request
    file = result.expansion.source.path.removeprefix(result.driver.context.cwd).lstrip("/\\")
    place = f"{file}:{request.line}" if request.line else file
    place = clipped(f"`{request.item}`" if request.item else place, 200)
    if request.compiler:
        said = f"the compiler expanded {place}"
        return f"OK: {said}." if result.ok else f"FAILED: {said}, with errors."
    statuses = Counter([call.status for call in calls])
    errors = sum([each.level == Level.ERROR for each in result.diagnostics])
    opening = f"FAILED: {counted(errors, 'error')};" if errors else "OK:"
    left = ", ".join([f"{statuses[status]:,} {words}" for status, words in _LEFT.items() if statuses[status]])
    verdict = f"{opening} {counted(statuses[Status.EXPANDED], 'call')} expanded in {place}."
    return f"{verdict} Calls left: {left}." if left else verdict


def _chosen(result: ExpandResult, calls: list[Call]) -> list[Call]:
    """With a line, the calls that it means, which may stand inside another's expansion."""
    line, expansion = result.request.line, result.expansion
    if line is None:
        return calls
    meant = {
        first_token(record.call).place()[1:]: record.call
        for record in calls_on(line, expansion.journal.printed())
    }
    chosen: list[Call] = []
    for call in calls:
        node = meant.get((call.line, call.column))
        if node is not None and expansion.edits.is_replaced(node):
            chosen.append(call._replace(expansion=with_deep_stack(partial(expansion.printer.text, node))))
        elif call.line == line and call.status != Status.EXPANDED:
            chosen.append(call)
    return chosen


def _reports(diagnostics: list[Diagnostic]) -> list[str]:
    """Renders diagnostics in full while there is room, and the rest without their details."""
    reports: list[str] = []
    room = _FOR_DIAGNOSTICS
    for index, each in enumerate(diagnostics):
        report = each.rendered()
        if len(report) > (room - 900 if index else room - 300):
            more = f"\n  [details cut: ask again with `line: {each.line}`]" if index else "\n  [details cut]"
            report = clipped(each.rendered(has_details=False), 1_000) + (more if each.details else "")
        if len(report) > room - _FOR_A_MARK:
            lines = ", ".join([str(other.line) for other in diagnostics[index : index + 10]])
            return [*reports, f"[{len(diagnostics) - index:,} more cut; ask for one with `line`: {lines}]"]
        reports.append(report)
        room -= len(report) + 2
    return reports


def _body(result: ExpandResult, calls: list[Call], room: int) -> str:
    request = result.request
    is_code = not (request.trace or request.diff or request.compiler)
    text = shown(result, 30).removeprefix("\ufeff")
    if request.trace and len(text) > room and not request.line:
        text = shown(result, 6)
    if is_code and request.line is not None and request.column is None:
        entries = [_entry(call, False, None) for call in calls if call.expansion is not None]
        by_item = {id(record.renamed): record.renamed for record in result.expansion.journal.records}
        renamed = {f"`{each.old}` is `{each.new}`" for shared in by_item.values() for each in shared}
        if renamed:
            entries.append(f"For hygiene, {', '.join(sorted(renamed))}.")
        text = "\n".join(entries)
    elif is_code and request.offset is None and len(text) > room:
        expanded = [call for call in calls if call.expansion is not None]
        if expanded:
            return _listing(expanded, len(text), room)
    narrower = "`depth: 1` shows less" if request.line else "`line` or `item` shows less"
    return _page(text, request.offset or 1, room, "`item` shows less" if request.compiler else narrower)


def _listing(calls: list[Call], length: int, room: int) -> str:
    """Each call gets an equal share of the room, and passes on what it does not need."""
    head = (
        f"[The whole text, {length:,} characters, is cut to its calls. For one in full, ask with its `line`; "
        "for the text, with `item` or `offset: 1`.]"
    )
    room -= len(head) + _FOR_A_MARK
    has_files = len({call.file for call in calls}) > 1
    whole = [_entry(call, has_files, None) for call in calls]
    share, spare = room, room
    for index, size in enumerate(sorted(map(len, whole))):
        share = spare // (len(whole) - index)
        if size >= share:
            break
        spare -= size + 1
    lines = [head]
    for index, call in enumerate(calls):
        entry = whole[index] if len(whole[index]) < share else _entry(call, has_files, share - 1)
        if len(entry) >= room:
            lines.append(f"[{len(calls) - index:,} more calls cut, from {call.file}:{call.line} on]")
            break
        lines.append(entry)
        room -= len(entry) + 1
    return "\n".join(lines)


def _entry(call: Call, has_file: bool, room: int | None) -> str:
    source = call.definition
    origin = f" ({source.crate} {source.version})" if source is not None and source.version else ""
    name = call.name if call.name.startswith("#") else call.name + "!"
    label = f"{call.file + ':' if has_file else 'line '}{call.line}: {name}"
    if room is None:
        text = call.expansion or "(nothing)"
        _, newline, last = text.rpartition("\n")
        margin = last[: len(last) - len(last.lstrip(" "))]
        return f"{label}{origin} =>{newline or ' '}" + text.replace("\n" + margin, "\n")
    room -= len(label) + 4
    flat = " ".join((call.expansion or "").split(maxsplit=max(room, 2))[: max(room, 2)])  # more cannot fit
    if len(flat) > room and room <= 28:
        return f"{label} [cut]"
    return f"{label} => {clipped(flat, room, ' [cut…]')}"


def _page(text: str, offset: int, room: int, hint: str) -> str:
    """Whole lines from `offset` on. One too long for any page counts as several."""
    lines = [line[at : at + 1_000] for line in text.splitlines(True) for at in range(0, len(line), 1_000)]
    if offset > max(1, len(lines)):
        return f"[There are only {len(lines):,} lines.]"
    stop = offset - 1
    room -= _FOR_A_MARK
    while stop < len(lines) and (room := room - len(lines[stop])) >= 0:
        stop += 1
    before = f"[lines 1-{offset - 1:,} cut]\n" if offset > 1 else ""
    after = f"\n[{len(lines) - stop:,} more lines cut: `offset: {stop + 1}` continues, and {hint}]"
    return before + "".join(lines[offset - 1 : stop]).rstrip() + (after if stop < len(lines) else "")
