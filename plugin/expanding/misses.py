"""Says when `line`, `only` or `skip` chose nothing, which would otherwise pass for an empty result."""

from difflib import get_close_matches

from expander.calls import is_written
from expander.selection import Selection
from grammar.tree import first_token
from plugin.expanding.result import Result


def selection_misses(result: Result) -> list[str]:
    request, records = result.request, result.expansion.journal.records
    misses: list[str] = []
    if request.line is not None:
        calls = [record.call for record in records if record.parent is None and is_written(record.call)]
        if not any(map(Selection(request.line).covers, calls)):
            line, lines = request.line, {first_token(call).place().line for call in calls}
            nearest = sorted(sorted(lines, key=lambda other: abs(other - line))[:3])
            hint = f"; the nearest are on {', '.join(map(str, nearest))}" * bool(nearest)
            misses.append(f"there is no macro call on line {line}{hint}")
    met = {record.definition for record in records if record.definition is not None}
    for name in (*request.only, *request.skip):
        is_met = any(record.call.name().text == name.removesuffix("!") for record in records)
        if not is_met and all(Selection(skip=(name,)).wants(definition, 1) for definition in met):
            close = get_close_matches(
                name, sorted({each.name for each in met if each.macro is not None}), 3, 0.75
            )
            hint = f"; did you mean {' or '.join(f'`{each}`' for each in close)}?" * bool(close)
            inside = "; to reach one inside another macro's output, name that macro too" * (
                name in request.only
            )
            misses.append(f"no macro or crate called `{name}` was reached{hint or inside}")
    return misses
