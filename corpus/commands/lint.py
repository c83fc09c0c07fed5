"""Compare `cbh lint` with four lints of rustc and Clippy, and `--stats` with `-Zmacro-stats`."""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from typing import Any

from corpus.crates import package, pins, reference
from corpus.crates.reference import Reference
from corpus.lints import clippy
from corpus.lints.comparison import Crate
from corpus.processes import CACHE, write

_PARTS = ("lints", "findings", "stats", "speed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "crates", nargs="*", metavar="CRATE", help="default: those that `crates` has prepared"
    )
    parser.add_argument("--part", choices=_PARTS, action="append", help="default: all but speed")
    parser.add_argument(
        "--output", type=Path, default=CACHE / "lint", help="for Clippy's answers and the sample"
    )


def run(arguments: argparse.Namespace) -> int:
    known = pins.load() + pins.applications()
    parts = arguments.part or _PARTS[:-1]
    output = arguments.output.resolve()
    sums: Counter[str] = Counter()
    findings: list[Any] = []
    for pin in pins.select(arguments.crates, known) if arguments.crates else known:
        folder = reference.folder_of(pin, reference.TEST_BINARIES)
        original = reference.kept(folder)
        if original is None:
            if arguments.crates:
                print(f"{pin}: not prepared; run `python -m corpus crates {pin}` first")
            continue
        crate = Crate(pin, folder / "source", output / "cbh-cache")
        sums["crates"] += 1
        if "lints" in parts:
            _compare_lints(crate, original, output / folder.name, sums)
        if "findings" in parts:
            answer = crate.cbh("lint")
            sums["macros"] += answer["macros"]
            sums.update(each["code"] for each in answer["diagnostics"])
            findings += [{"crate": str(pin), **each} for each in answer["diagnostics"]]
        if "stats" in parts:
            _compare_counts(crate, original, sums)
        if "speed" in parts:
            ours, theirs = crate.seconds()
            print(f"{pin}: {ours:.2f} s, Clippy {theirs:.2f} s, {theirs / ours:.1f} times", flush=True)
    if findings:
        write(output / "findings.json", json.dumps(findings))
        write(output / "sample.json", json.dumps(random.Random(0).sample(findings, min(100, len(findings)))))
    print(", ".join(f"{count:,} {what}" for what, count in sums.items()))
    return int(not sums["crates"] or sums["missed"] > 0 or sums["miscounted units"] > 0)


def _compare_lints(crate: Crate, original: Reference, answers: Path, sums: Counter[str]) -> None:
    """Test crates are left out: a package's macros are in its library and its programs."""
    for each in original.units:
        if each.unit.is_test:
            continue
        reported = clippy.reported(each, crate.source, Path(f"{answers}-{each.unit.label}.json"))
        missed = crate.missed(each.unit, reported)
        sums.update([one.lint for one in reported])
        sums["missed"] += len(missed)
        for one in missed:
            print(f"{crate.pin}: MISSED {one.file}:{one.line}: {one.lint}: {one.message}", flush=True)


def _compare_counts(crate: Crate, original: Reference, sums: Counter[str]) -> None:
    for each in original.units:
        if not each.uses or each.unit.name == package.DOC_EXAMPLES:
            continue
        calls, differences = crate.miscounted(each, original.proc_macros)
        sums.update({"units": 1, "calls": calls, "miscounted units": bool(differences)})
        sums["miscounted calls"] += sum(abs(theirs - ours) for theirs, ours in differences.values())
        if differences:
            listed = ", ".join(f"{name}! {ours} for {theirs}" for name, (theirs, ours) in differences.items())
            print(f"{crate.pin} {each.unit.label}: {listed}", flush=True)
