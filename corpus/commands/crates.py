"""Expand whole published crates, and check that they compile and pass their own tests."""

import argparse
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from corpus import processes
from corpus.crates import baseline, judge, pins, reference, summary
from corpus.crates.judge import CrateResult
from corpus.crates.pins import Pin
from grammar.errors import InputError

LAST_REPORT = processes.CACHE / "report.json"
PARTS = ("libraries", *map(str, pins.CALLER_EDITIONS), "applications")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("crates", nargs="*", metavar="NAME[@VERSION][/EDITION]", help="default: the slice that CI runs")
    add("--all", action="store_true", help="every pinned crate, from every edition")
    add(
        "--only",
        action="append",
        choices=PARTS,
        help="only libraries in their own edition, doc examples from an edition, or applications; repeatable",
    )
    add("--json-only", action="store_true", help="expand once; do not compare with the plain output")
    add("--list", type=Path, metavar="FILE", help="the crates of this list, in place of the pinned ones")
    add("--proc-macros", action="store_true", help="run proc macros too, on the crates that lean on them")
    add("--failed", action="store_true", help="the crates that did not pass in the last report")
    add("--check-only", action="store_true", help="type-check the expanded code; build and run no tests")
    add("--reference-only", action="store_true", help="only make the unexpanded runs")
    add("--control", action="store_true", help="judge the unexpanded text, to test the judge")
    add("--no-reuse", action="store_true", help="compile even a text that has been judged before")
    add(
        "--test-binaries",
        type=int,
        default=reference.TEST_BINARIES,
        metavar="N",
        help="integration tests a crate",
    )
    add("--errors", type=int, default=1, metavar="N", help="errors to show for each failing unit")
    add("--jobs", "-j", type=int, default=os.cpu_count(), metavar="N", help="crates at once")
    add("--report", type=Path, default=LAST_REPORT, metavar="FILE", help="where the JSON report goes")
    add("--update-baseline", action="store_true", help="accept these results for the pinned crates")


def run(arguments: argparse.Namespace) -> int:
    if arguments.update_baseline and (arguments.check_only or arguments.control or arguments.reference_only):
        raise InputError("--update-baseline needs a full run")
    chosen = _chosen(arguments)
    expander = (
        judge.leave_unit
        if arguments.control
        else partial(judge.expand_unit, json_only=arguments.json_only, proc_macros=arguments.proc_macros)
    )
    options = judge.JudgeOptions(
        expander, arguments.check_only, not arguments.no_reuse, arguments.test_binaries, arguments.proc_macros
    )
    if arguments.reference_only:
        made = _run_all(
            chosen, lambda pin: judge.with_reference(pin, options.test_limit, lambda *_: []), arguments
        )
        return int(any(result.error for result in made))

    results = _run_all(chosen, lambda pin: judge.judge(pin, options), arguments)
    results = [result for result in results if not result.is_empty]
    processes.write(arguments.report, json.dumps(summary.as_json(results), indent=1))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 110)
    console.print(summary.table(results), "", *summary.closing_lines(results), sep="\n", soft_wrap=True)
    console.print(f"Report: {arguments.report}", soft_wrap=True)

    pinned = [] if arguments.proc_macros else pins.everything()
    if arguments.update_baseline:
        baseline.update([result for result in results if result.pin in pinned])
    known = baseline.load()
    failed = tolerated = 0
    for result in results:
        if result.pin in pinned and not arguments.control:
            problems = baseline.regressions(result, known)
        else:
            problems = [] if result.verdict == "pass" else [result.verdict]
        if problems:
            console.print(f"FAILED {result.pin}: {'; '.join(problems)}", soft_wrap=True)
            failed += 1
        elif result.verdict != "pass":
            console.print(f"KNOWN {result.pin}: {known[str(result.pin)]['cause']}", soft_wrap=True)
            tolerated += 1
    console.print(f"corpus: {len(results) - failed - tolerated} passed, {failed} failed")
    return int(failed > 0)


def _chosen(arguments: argparse.Namespace) -> list[Pin]:
    if min(arguments.jobs, arguments.test_binaries + 1, arguments.errors + 1) < 1:
        raise InputError("--jobs must be at least 1, and --test-binaries and --errors at least 0")
    known = pins.with_callers(pins.load(arguments.list)) if arguments.list else pins.everything()
    if arguments.proc_macros:
        known = pins.with_proc_macros(arguments.list or pins.WITH_PROC_MACROS)
    if arguments.failed:
        if not arguments.report.is_file():
            raise InputError(f"--failed needs an earlier report, and {arguments.report} is not there")
        crates = json.loads(processes.read(arguments.report))["crates"]
        failed = [name for name, crate in crates.items() if crate["verdict"] != "pass"]
        chosen = [pin for pin in pins.select(failed, known) if str(pin) in failed]
    elif arguments.crates:
        chosen = pins.select(arguments.crates, known)
    else:
        chosen = [
            pin
            for pin in known
            if pin.in_ci or arguments.all or arguments.proc_macros or arguments.list or arguments.only
        ]
    return [pin for pin in chosen if _part(pin) in (arguments.only or PARTS)]


def _part(pin: Pin) -> str:
    return "applications" if pin.is_application else str(pin.caller or "libraries")


def _run_all(
    chosen: list[Pin], work: Callable[[Pin], CrateResult], arguments: argparse.Namespace
) -> list[CrateResult]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    with progress, ThreadPoolExecutor(arguments.jobs) as pool:
        task = progress.add_task("crates", total=len(chosen))
        futures = [pool.submit(work, pin) for pin in chosen]
        try:
            for count, future in enumerate(as_completed(futures), 1):
                result = future.result()
                made = arguments.reference_only and not result.error
                verdict = "reference ready" if made else "no example" if result.is_empty else result.verdict
                console.print(f"[{count}/{len(chosen)}] {result.pin}: {verdict} ({result.seconds:.0f} s)")
                for line in summary.explanation(result, arguments.errors):
                    console.print(f"    {line}")
                progress.advance(task)
        except BaseException:
            processes.interrupted.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]
