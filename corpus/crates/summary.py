"""The results as a table, as the failures' first errors, and as JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from corpus.crates.judge import CrateResult
from corpus.crates.pins import CALLER_EDITIONS

_ERROR_LINES = 16
_LISTED = 20
_SUMMED = ("tests", "calls", "left", "from_proc_macros", "written_expanded", "expander_seconds")


def total(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    summed: Counter[str] = Counter()
    for each in counts:
        summed.update(each)
    return dict(summed.most_common())


def first_line(detail: str) -> str:
    return detail.partition("\n")[0][:160]


def summary(results: list[CrateResult]) -> dict[str, Any]:
    units = [unit for result in results for unit in result.units]
    passed = [result for result in results if result.verdict == "pass"]
    return {
        "crates": len(results),
        "verdicts": total({result.verdict: 1} for result in results),
        "editions": total({str(result.edition): 1} for result in results if result.edition),
        "units": len(units),
        "passed_with_no_test": sum(not any(unit.tests for unit in result.units) for result in passed),
        "passed_with_no_call": sum(not any(unit.calls for unit in result.units) for result in passed),
        **{field: sum(getattr(unit, field) for unit in units) for field in _SUMMED},
        "left_written": total(unit.left_written for unit in units),
        "left_nested": total(unit.left_nested for unit in units),
        "examples": sum(result.examples for result in results),
        "staying": total(unit.staying for unit in units),
        "expander_counts": total(unit.expander_counts for unit in units),
        "excluded_tests": total(result.excluded_tests for result in results),
        "excluded_units": sum(len(result.excluded_units) for result in results),
    }


def sections(results: list[CrateResult]) -> dict[str, list[CrateResult]]:
    """The groups for which figures are given. Those with no member are left out."""
    applications = [result for result in results if result.pin.is_application]
    by_caller = {
        edition: [each for each in results if each.pin.caller == edition and not each.pin.is_application]
        for edition in (0, *CALLER_EDITIONS)
    }
    newest = CALLER_EDITIONS[0]
    found = {"Libraries in their own edition": by_caller[0]}
    found |= {f"Doc examples from edition {edition}": by_caller[edition] for edition in CALLER_EDITIONS}
    found["Applications"] = applications
    if applications and by_caller[newest]:
        found[f"Doc examples from edition {newest} and applications"] = by_caller[newest] + applications
    return {title: members for title, members in found.items() if members}


def as_json(results: list[CrateResult]) -> dict[str, Any]:
    crates = {
        str(result.pin): result._asdict()
        | {
            "pin": result.pin._asdict(),
            "verdict": result.verdict,
            "units": [u._asdict() for u in result.units],
        }
        for result in results
    }
    figures = {title: summary(members) for title, members in sections(results).items()}
    return {"summary": summary(results), "sections": figures, "crates": crates}


def table(results: list[CrateResult]) -> Table:
    shown = Table("crate", "verdict", box=None)
    for heading in ("edition", "units", "tests", "excluded", "calls", "left", "seconds"):
        shown.add_column(heading, justify="right")
    for result in results:
        sums = summary([result])
        counts = (
            sums["units"],
            sums["tests"],
            sum(result.excluded_tests.values()),
            sums["calls"],
            sums["left"],
        )
        verdict = Text(result.verdict, "green" if result.verdict == "pass" else "red")
        figures = (f"{count:,}" for count in counts)
        shown.add_row(str(result.pin), verdict, str(result.edition), *figures, f"{result.seconds:.0f}")
    return shown


def closing_lines(results: list[CrateResult]) -> Iterator[str]:
    for title, members in sections(results).items():
        yield title
        yield from (f"  {line}" for line in _figures(members))


def _share(left: int, calls: int) -> str:
    return f"{calls:,}, of which {left:,} are left" + (
        f" ({1 - left / calls:.3%} expanded)" if calls > 0 else ""
    )


def _figures(results: list[CrateResult]) -> Iterator[str]:
    def listed(counts: Mapping[str, int]) -> str:
        named = [f"{name} {count:,}" for name, count in counts.items()]
        rest = [f"{len(named) - _LISTED} more in the report"] if len(named) > _LISTED else []
        return ", ".join(named[:_LISTED] + rest) or "none"

    sums = summary(results)
    yield f"Crates: {listed(sums['verdicts'])}"
    yield (
        f"Of those that pass, {sums['passed_with_no_test']} had no test to compare"
        f" and {sums['passed_with_no_call']} no call to expand"
    )
    yield f"Doc examples that compile unexpanded: {sums['examples']:,}"
    yield f"Tests compared: {sums['tests']:,} in {sums['units']:,} units"
    yield f"Tests excluded by the reference run: {listed(sums['excluded_tests'])}"
    yield f"Units that do not compile from the archive: {sums['excluded_units']}"
    yield f"Calls by rustc's count: {_share(sums['left'], sums['calls'] - sums['from_proc_macros'])}"
    staying = sum(sums["staying"].values())
    yield f"Written calls by the expander's count: {_share(staying, staying + sums['written_expanded'])}"
    yield f"Those left, by macro and reason: {listed(sums['staying'])}"
    yield f"Calls that proc macros make, not counted: {sums['from_proc_macros']:,}"
    yield f"Left in the text: {listed(sums['left_written'])}"
    yield f"Still expanded by rustc in those units: {listed(sums['left_nested'])}"
    yield f"Calls by the expander's count: {listed(sums['expander_counts'])}"


def explanation(result: CrateResult, errors: int) -> Iterator[str]:
    """Why a crate failed, with the first errors of each failing unit."""
    if result.error:
        yield result.error
    for unit in result.failures:
        yield f"{unit.label} {unit.failure}: {unit.file}"
        yield from (f"  expander: {message}" for message in unit.reported[:errors])
        for error in re.split(r"\n\n(?=\S)", unit.detail)[:errors]:
            lines = error.splitlines()
            # The cause of a crash is at the end of its traceback.
            shown = lines[-_ERROR_LINES:] if unit.failure == "no output" else lines[:_ERROR_LINES]
            yield from (f"  {line[:220]}" for line in shown)
