"""The results as lines while they come, as a Markdown table and as JSON."""

import json
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from corpus.bench.benchmark import Row
from corpus.bench.timing import Measurement, Timing
from corpus.processes import read, rustc_says
from plugin.request_schema import plain

_HEADINGS = ("Work", "Input", "Ours", "Baseline", "Its time", "Result", "Target")


class Results(NamedTuple):
    row: Row
    measurements: list[Measurement]
    errors: dict[str, str]  # by input


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", read(cpuinfo)) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    memory = psutil.virtual_memory().total / 2**30
    rustc = rustc_says("--version").partition(" (")[0]
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}, {rustc}"


def line(row: Row, each: Measurement) -> str:
    name, ours, baseline, theirs, result, target = _cells(each)
    return (
        f"{row.name:<12} {name:<50} {ours:>17}  {theirs:>17} {baseline:<19} {result:>12}  {target}".rstrip()
    )


def markdown(results: Sequence[Results], command: str, setting: str) -> str:
    lines = [f"`{command}` on {setting}.", "", _table_row(_HEADINGS), "|---" * len(_HEADINGS) + "|"]
    for row, measurements, errors in results:
        by_input: dict[tuple[str, str], list[Measurement]] = {}
        for each in measurements:
            by_input.setdefault((each.input, each.baseline_name), []).append(each)
        body = [_cells(min(variants, key=lambda each: each.margin)) for variants in by_input.values()]
        body += [(name, "**failed**", "", "", "", "") for name in errors]
        lines += [_table_row(("" if index else row.work, *cells)) for index, cells in enumerate(body)]
    return "\n".join(lines) + "\n"


def as_json(results: Sequence[Results], command: str, setting: str) -> str:
    rows = [
        {
            "name": row.name,
            "work": row.work,
            "errors": errors,
            "measurements": [
                {**plain(each), "figure": each.figure, "met": each.margin >= 0 if each.target else None}
                for each in measurements
            ],
        }
        for row, measurements, errors in results
    ]
    return json.dumps({"command": command, "setting": setting, "rows": rows}, indent=1) + "\n"


def _cells(each: Measurement) -> tuple[str, ...]:
    name = f"{each.input} ({each.variant})" if each.variant else each.input
    kind = each.target.kind if each.target else "faster"
    result = "" if each.figure is None else _figure(kind, each.figure)
    target = ""
    if each.target:
        target = _figure(kind, each.target.bound) + (", **missed**" if each.margin < 0 else "")
    return name, _timing(each.ours), each.baseline_name, _timing(each.baseline), result, target


def _figure(kind: str, value: float) -> str:
    if kind == "memory":
        return _megabytes(value)
    if kind == "extra":
        return f"{value * 1000:+.0f} ms"
    if kind == "growth":
        return f"{value:.3g}x the time"
    return f"{value:.2g}x" if value < 9.95 else f"{value:.0f}x"


def _timing(timing: Timing | None) -> str:
    if timing is None:
        return ""
    seconds = timing.median_seconds
    time = f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
    return f"{time}, {_megabytes(timing.peak_bytes)}" if timing.peak_bytes else time


def _megabytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB"


def _table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
