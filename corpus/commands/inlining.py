"""Inline random macros of published crates with --write, and run the crates' tests."""

import argparse
from collections import Counter

from corpus.crates import pins
from corpus.inlining.judge import Trial, chosen_macros

# Pinned libraries that have several macros, few dependencies and quick tests.
CRATES = """
    anyhow approx arrayvec bitflags@1.3.2 byteorder either error-chain fastrand generic-array httparse ipnet
    itoa lazy_static log maplit memoffset mime num-complex num-integer num-traits ordered-float
    pin-project-lite quick-error scopeguard slog smallvec static_assertions subtle tinyvec zeroize
"""
_SHARE_REQUIRED = 0.85


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crates", nargs="*", metavar="CRATE", help="pinned names, or NAME@VERSION")
    parser.add_argument("--macros", type=int, default=100, help="stop after this many")
    parser.add_argument("--per-crate", type=int, default=6, help="the most to take from one crate")
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> int:
    counts: Counter[str] = Counter()
    calls = tests = crates = 0
    for pin in pins.select(arguments.crates or CRATES.split(), pins.load()):
        wanted = min(arguments.per_crate, arguments.macros - counts.total())
        if pin.caller or not wanted:
            continue
        trial = Trial(pin)
        macros = chosen_macros(trial.tree, wanted, arguments.seed)
        if not macros:
            continue
        outcomes, compared = trial.outcomes(macros)
        crates, tests = crates + 1, tests + compared
        for each in outcomes:
            counts[each.verdict] += 1
            calls += each.calls
            print(f"{pin!s:<26} {each.name:<30} {each.verdict:<8} {each.calls:>4}  {each.detail}", flush=True)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    print(
        f"{counts.total()} macros of {crates} crates: {verdicts}; {calls:,} calls, {tests:,} tests compared"
    )
    went_through = counts["inlined"] + counts["partly"]
    return int(bool(counts["broken"] or counts["crashed"]) or went_through < _SHARE_REQUIRED * counts.total())
