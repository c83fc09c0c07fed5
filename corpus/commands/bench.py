"""Time the installed product beside cargo, rustdoc and grep, and hold it to its targets."""

import argparse
import shutil
from pathlib import Path

from corpus.bench import authoring, expanding, interfaces, lookups, proc_macros, product, tables
from corpus.bench.benchmark import Bench, Row
from corpus.processes import CACHE, write
from grammar.errors import CbhError, InputError

ROWS = (*expanding.ROWS, *proc_macros.ROWS, *authoring.ROWS, *lookups.ROWS, *interfaces.ROWS)
FOLDER = CACHE / "bench"
SAMPLES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(row.name for row in ROWS)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"only the rows that start so: {names}")
    parser.add_argument("--input", action="append", default=[], metavar="WORD", help="only inputs so named")
    parser.add_argument("--python", type=Path, metavar="PATH", help="measure the install of this interpreter")
    parser.add_argument("--samples", type=int, default=SAMPLES, metavar="N", help="the most for one median")
    parser.add_argument(
        "--reuse-unbuilt", action="store_true", help="take the unbuilt baselines from an earlier run"
    )
    parser.add_argument(
        "--report",
        type=Path,
        default=FOLDER / "report.json",
        metavar="FILE",
        help="where the JSON goes; the Markdown table goes beside it",
    )


def run(arguments: argparse.Namespace) -> int:
    for word in arguments.rows:
        if not any(row.name.startswith(word) for row in ROWS):
            raise InputError(f"there is no row {word}; there are {', '.join(row.name for row in ROWS)}")
    for word in arguments.input:
        if not any(word in measured.name for row in ROWS for measured in row.inputs):
            raise InputError(f"no input has {word} in its name")
    if arguments.samples < 1:
        raise InputError(f"--samples must be at least 1, not {arguments.samples}")
    # Not resolved: an environment's interpreter is a link to one that does not have the install.
    python = arguments.python.absolute() if arguments.python else product.install(FOLDER / "product")
    setting = f"{tables.machine()}, {product.describe(python)}"
    command = " ".join(
        [
            "python -m corpus bench",
            *arguments.rows,
            *(f"--input {word}" for word in arguments.input),
            *([f"--samples {arguments.samples}"] if arguments.samples != SAMPLES else []),
            *(["--reuse-unbuilt"] if arguments.reuse_unbuilt else []),
        ]
    )
    print(setting)
    bench = Bench(python, FOLDER, arguments.samples, arguments.reuse_unbuilt)
    table = arguments.report.with_suffix(".md")
    results = []
    for row in ROWS:
        if row.name.startswith(tuple(arguments.rows or [""])):
            results.append(_measure(row, bench, arguments.input))
            write(arguments.report, tables.as_json(results, command, setting))
            write(table, tables.markdown(results, command, setting))
    shutil.rmtree(bench.scratch, ignore_errors=True)
    held = [each for result in results for each in result.measurements if each.target]
    missed = sum(each.margin < 0 for each in held)
    failed = sum(len(result.errors) for result in results)
    print(f"bench: {len(held) - missed} targets met, {missed} missed, {failed} inputs failed")
    print(f"The report is {arguments.report}, and the table {table}")
    return int(failed > 0)


def _measure(row: Row, bench: Bench, words: list[str]) -> tables.Results:
    results = tables.Results(row, [], {})
    for measured in row.inputs:
        if any(word in measured.name for word in words or [""]):
            try:
                for measurement in row.measure(bench, measured):
                    print(tables.line(row, measurement), flush=True)
                    results.measurements.append(measurement)
            except CbhError as error:
                print(f"FAILED {row.name}, {measured.name}: {error}", flush=True)
                results.errors[measured.name] = str(error)
    return results
