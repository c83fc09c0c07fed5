"""A result as plain data, which is what `--json` prints."""

from typing import NamedTuple

from expander import call_summary
from expander.call_summary import Call
from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.places import Places
from expander.diagnose.proc_macros_left import UnexpandedProcMacro, proc_macros_left
from expander.stack import with_deep_stack
from expander.statistics import MacroStats
from plugin.expanding.inventory import Inventory
from plugin.expanding.result import ExpandResult


class ExpandReport(NamedTuple):
    ok: bool
    text: str
    calls: list[Call]
    counts: dict[str, int]
    kept_macros: list[str]
    proc_macros: list[UnexpandedProcMacro]  # those left as written
    diagnostics: list[Diagnostic]
    trace: list[object] | None  # of TraceStep
    diff: str | None
    html: str | None
    from_compiler: bool
    compiler_errors: str
    stats: list[MacroStats] | None


def inventory_of(result: ExpandResult, for_model: bool = False) -> Inventory:
    """Lists the calls, and then releases the expansion's crates for the next request."""
    if result.inventory is None:
        result.inventory = with_deep_stack(lambda: _take_inventory(result, for_model))
        result.driver.close()
    return result.inventory


def _take_inventory(result: ExpandResult, for_model: bool) -> Inventory:
    if result.request.compiler:
        return Inventory([], {}, [], [])
    expansion, places = result.expansion, Places(result.driver.context.cwd)
    tally = call_summary.tally_of(expansion)
    calls = call_summary.calls_of(expansion, tally)
    if for_model and (result.request.offset or 1) == 1:
        from plugin.linting.after_expansion import findings_for

        result.findings = findings_for(calls, expansion, result.driver)
    return Inventory(
        [call._replace(file=places.file(call.file)) for call in calls],
        dict(sorted(tally.counts.items())),
        [] if for_model else call_summary.kept_macros(expansion, tally),
        proc_macros_left(expansion.journal, places),
    )


def report_of(result: ExpandResult) -> ExpandReport:
    return ExpandReport(
        result.ok,
        result.text,
        *inventory_of(result),
        result.diagnostics,
        with_deep_stack(lambda: _trace(result)) if result.request.trace else None,
        result.diff,
        result.page,
        result.request.compiler,
        result.compiler_errors,
        result.stats,
    )


def _trace(result: ExpandResult) -> list[object]:
    from expander.trace.steps import Describer, with_runaways_cut

    branches = with_runaways_cut(result.branches)
    describer = Describer.for_all(branches, Places(result.driver.context.cwd))
    return [describer.data(branch) for branch in branches]
