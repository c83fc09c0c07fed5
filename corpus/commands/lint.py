"""Compare `cbh lint` with four lints of rustc and Clippy, and `--stats` with `-Zmacro-stats`."""

import argparse
import json
import random
from collections import Counter
from typing import Any

from corpus.crates import pins
from corpus.lints.comparison import LintedCrate, Target
from corpus.processes import CACHE, write
from grammar.errors import CbhError

_PARTS = ("lints", "stats", "findings")
_FOLDER = CACHE / "lint"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("crates", nargs="*", metavar="CRATE", help="default: every pinned library")
    parser.add_argument("--part", choices=_PARTS, action="append", help="default: all")
    parser.add_argument("--tests", action="store_true", help="also two integration tests of each crate")
    parser.add_argument("--seed", type=int, default=0, help="for the sample of 100 findings")


def run(arguments: argparse.Namespace) -> int:
    known = pins.load()
    parts = list(arguments.part or _PARTS)
    sums: Counter[str] = Counter()
    findings: list[Any] = []
    for pin in pins.select(arguments.crates, known) if arguments.crates else known:
        crate = LintedCrate(pin, _FOLDER / f"{pin.name}-{pin.version}")
        try:
            crate.lay_out()
            if "lints" in parts or "stats" in parts:
                for target in crate.targets(arguments.tests):
                    _compare(crate, target, parts, sums)
            if "findings" in parts:
                answer = crate.cbh("lint")
                sums["macros"] += answer["macros"]
                sums.update(each["code"] for each in answer["diagnostics"])
                findings += [{"crate": str(pin), **each} for each in answer["diagnostics"]]
            sums["crates"] += 1
        except CbhError as error:
            sums["failed"] += 1
            print(f"{pin}: FAILED: {error}", flush=True)
    if "findings" in parts:
        sample = random.Random(arguments.seed).sample(findings, min(100, len(findings)))
        write(_FOLDER / "findings.json", json.dumps(findings))
        write(_FOLDER / "sample.json", json.dumps(sample))
        print(f"The findings, and a sample to label, are in {_FOLDER}")
    print(", ".join(f"{count:,} {what}" for what, count in sums.items()))
    return int(any(sums[what] for what in ("failed", "missed", "miscounted targets")))


def _compare(crate: LintedCrate, target: Target, parts: list[str], sums: Counter[str]) -> None:
    answer, name = crate.compiler(target), f"{crate.pin} {target.label}"
    if not answer.compiles:
        sums["targets that do not compile"] += 1
        print(f"{name}: left out, since it does not compile without dev-dependencies", flush=True)
        return
    sums["targets"] += 1
    if "lints" in parts:
        sums.update([each.lint for each in answer.reported])
        for each in crate.missed(target, answer.reported):
            sums["missed"] += 1
            print(f"{name}: MISSED {each.file}:{each.line}: {each.lint}: {each.message}", flush=True)
    if "stats" in parts:
        differences = crate.miscounted(target, answer.uses)
        sums["calls"] += sum(answer.uses.values())
        if differences:
            print(f"{name}: counted again with --proc-macros", flush=True)
            sums["targets counted with --proc-macros"] += 1
            differences = crate.miscounted(target, answer.uses, "--proc-macros")
        if differences:
            sums["miscounted targets"] += 1
            sums["miscounted calls"] += sum(abs(theirs - ours) for theirs, ours in differences.values())
            listed = [f"{macro}! {ours} for {theirs}" for macro, (theirs, ours) in differences.items()]
            print(f"{name}: MISCOUNTED {', '.join(listed)}", flush=True)
