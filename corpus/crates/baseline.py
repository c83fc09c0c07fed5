"""The committed record of what is known to fall short, and the regressions against it."""

from pathlib import Path
from typing import Any

import tomli
import tomli_w

from corpus.crates.judge import CrateResult, UnitResult
from corpus.crates.summary import first_line, total
from corpus.processes import read, write

BASELINE = Path(__file__).with_name("baseline.toml")
_HEADER = """\
# What falls short in the pinned crates. A crate that is not here passes with no call left.
# `python -m corpus --update-baseline` rewrites the entries of the crates it runs, and keeps each `cause`.
"""


def load(path: Path = BASELINE) -> dict[str, Any]:
    return tomli.loads(read(path))


def entry(result: CrateResult) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if result.failures:
        first = result.failures[0]
        cause = f"{first.failure}: {first_line(first.detail)}"
        found |= {
            "failing": [name for unit in result.failures for name in _failing(unit)],
            "cause": cause,
        }
    if written := sum(total(unit.left_written for unit in result.units).values()):
        found["calls_left"] = written
    return found


def _failing(unit: UnitResult) -> list[str]:
    """Failures are listed by test, so that a known one does not hide others in its unit."""
    return [f"{unit.label}: {test}" for test in unit.failing_tests] or [unit.label]


def regressions(result: CrateResult, known: dict[str, Any]) -> list[str]:
    if result.error:
        return ["has no reference run"]
    now, before = entry(result), known.get(str(result.pin), {})
    found = [f"{label} fails" for label in now.get("failing", ()) if label not in before.get("failing", ())]
    if now.get("calls_left", 0) > before.get("calls_left", 0):
        found.append(f"{now['calls_left']} calls are left, and {before.get('calls_left', 0)} are known")
    return found


def update(results: list[CrateResult], path: Path = BASELINE) -> None:
    known = load(path)
    for result in results:
        if not result.error:
            before, now = known.pop(str(result.pin), {}), entry(result)
            if "cause" in before and before.get("failing") == now.get("failing"):
                now["cause"] = before["cause"]
            if now:
                known[str(result.pin)] = now
    write(path, "\n".join(filter(None, [_HEADER, tomli_w.dumps(dict(sorted(known.items())))])))
