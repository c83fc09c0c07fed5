"""Says when `line`, `only` or `skip` chose nothing, which would otherwise pass for an empty result."""

from difflib import get_close_matches

from expander.expand.journal import Record
from expander.failures import Status
from expander.nameres.calls import is_written
from expander.selection import Selection
from expander.trace.focus import encloses
from grammar.tree import first_token
from plugin.expanding.result import ExpandResult


def selection_misses(result: ExpandResult) -> list[str]:
    request, records = result.request, result.expansion.journal.records
    misses: list[str] = []
    if request.line is not None:
        calls = [record.call for record in records if record.parent is None and is_written(record.call)]
        if not any(map(Selection(request.line).covers, calls)):
            line, lines = request.line, {first_token(call).place().line for call in calls}
            nearest = sorted(sorted(lines, key=lambda other: abs(other - line))[:3])
            hint = f"; the nearest are on {', '.join(map(str, nearest))}" if nearest else ""
            misses.append(f"there is no macro call on line {line}{hint}")
    met = {record.definition for record in records if record.definition is not None}
    for name in (*request.only, *request.skip):
        is_met = any(record.call.name().text == name.removesuffix("!") for record in records)
        if not is_met and all(Selection(skip=(name,)).wants(definition, 1) for definition in met):
            close = get_close_matches(
                name, sorted({each.name for each in met if each.macro is not None}), 3, 0.75
            )
            hint = f"; did you mean {' or '.join(f'`{each}`' for each in close)}?" if close else ""
            inside = (
                "; to reach one inside another macro's output, name that macro too"
                if name in request.only
                else ""
            )
            misses.append(f"no macro or crate called `{name}` was reached{hint or inside}")
    return misses + _out_of_reach(result) if request.only else misses


def _out_of_reach(result: ExpandResult) -> list[str]:
    """A wanted call in the arguments of one that stays."""
    wanted = Selection(only=result.request.only, skip=result.request.skip)
    left = [
        each
        for each in result.expansion.journal.printed()
        if each.status == Status.SKIPPED and is_written(each.call)
    ]
    misses: dict[tuple[str, str], str] = {}
    outer: Record | None = None
    for record in left:
        if outer is None or not encloses(outer, record):
            outer = record
        elif (
            record.definition is not None
            and wanted.wants(record.definition, 1)
            and not wanted.wants(outer.definition or record.definition, 1)
        ):
            name, around = record.call.name(), outer.call.name().text
            misses.setdefault(
                (name.text, around),
                f"`{name.text}!` on line {name.place().line} is in the arguments of `{around}!`, which stays "
                f"a call; add `--only {around}` to reach it",
            )
    return list(misses.values())
