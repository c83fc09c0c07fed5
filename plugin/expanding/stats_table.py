"""`--stats`: expands the chosen code for its sums, and lays them out as a table."""

import os
from itertools import groupby

from expander.diagnose.diagnostics import diagnostics_of
from expander.diagnose.places import Places
from expander.failures import Level
from expander.statistics import MacroStats, Statistics
from grammar.errors import InputError
from grammar.wording import clipped
from plugin.expanding.driver import Driver
from plugin.expanding.inventory import Inventory
from plugin.expanding.manifest_advice import CargoPackages
from plugin.expanding.request import Request
from plugin.expanding.result import ExpandResult
from plugin.operation import Context
from plugin.table import table

_OTHER_VIEWS = ("line", "only", "skip", "depth", "trace", "diff", "html", "compiler", "std", "offset")
_MOST_RANGES = 8  # `--json` has them all
_HEAD = ("macro", "calls", "written", "steps", "depth", "lines", "rules never taken", "defined at")


def measure(request: Request, context: Context) -> ExpandResult:
    for name in _OTHER_VIEWS:
        if getattr(request, name) not in (None, False, ()):
            raise InputError(f"{context.option('stats')} does not combine with {context.option(name)}")
    driver = Driver(request._replace(readable=True, no_origin=True), context)
    is_part = request.file is not None or request.code is not None or request.item is not None
    statistics = Statistics(Places(context.cwd))
    folder = os.path.join(context.cwd, "")
    errors = []
    result = None
    for expansion in [driver.expand()] if is_part else driver.expand_targets(driver.targets(with_tests=True)):
        statistics.add(expansion)
        if not is_part or (driver.workspace is None and request.item is None):
            statistics.add_uncalled(expansion)
        found = diagnostics_of(expansion.journal, folder, CargoPackages())
        errors += [each for each in found if each.level == Level.ERROR]
        result = ExpandResult(driver, expansion)
    assert result is not None
    result.request = request
    result.diagnostics = list(dict.fromkeys(errors))
    result.stats = statistics.rows()
    result.text = stats_text(result.stats)
    result.inventory = Inventory([], {}, [], [])
    driver.close()
    return result


def stats_text(rows: list[MacroStats], budget: int | None = None) -> str:
    if not rows:
        return "No macro_rules! macro is called.\n"
    notes = [_quadratic(row) for row in rows if row.quadratic is not None]
    notes += [
        f"`{row.name}!` reaches depth {row.depth:,}, and the recursion limit is {row.recursion_limit:,}."
        for row in rows
        if row.depth * 4 >= row.recursion_limit * 3
    ]
    below = (
        "\n".join(notes) if budget is None else clipped("\n".join(notes), budget // 3, "\n[the rest is cut]")
    )
    lines = table([_HEAD, *map(_cells, rows)], budget and budget - len(below), "one file or target has fewer")
    return "\n\n".join(filter(None, ["\n".join(lines), below])) + "\n"


def _cells(row: MacroStats) -> tuple[str, ...]:
    never = row.rules_never_taken
    is_published = os.path.isabs(row.file) and bool(row.version)
    return (
        row.name + "!",
        f"{row.calls:,}",
        *[f"{number:,}" if row.written_calls else "-" for number in (row.written_calls, row.steps)],
        f"{row.depth:,}/{row.recursion_limit:,}",
        f"{row.lines:,}" if row.written_calls else "-",
        f"{_ranges(never)} of {row.rules}" if never else "-",
        f"{row.crate} {row.version}" if is_published else f"{row.file}:{row.line}",
    )


def _ranges(numbers: list[int]) -> str:
    """`1, 3-5`"""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join(shown if len(shown) <= _MOST_RANGES else [*shown[:_MOST_RANGES], "…"])


def _quadratic(row: MacroStats) -> str:
    assert row.quadratic is not None
    called_at, turns, longest, matched = row.quadratic
    return (
        f"`{row.name}!` costs the compiler quadratic time: at {called_at} it matches about {matched:,} "
        f"tokens in {turns:,} turns, for an input of {longest:,}. "
        "Take all the elements in one `$(…)*`, or split the call."
    )
