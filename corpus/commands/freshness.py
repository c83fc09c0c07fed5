"""Edit real crates at random, and check that cached answers equal fresh ones."""

import argparse

from corpus.crates import pins
from corpus.freshness.comparison import compare
from corpus.processes import CACHE

CRATES = ("either", "itoa", "log", "semver")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("crates", nargs="*", metavar="CRATE", help="a pinned library, or any by NAME@VERSION")
    add("--edits", type=int, default=50, metavar="N", help="to make to each crate")
    add("--seed", type=int, default=0, metavar="N", help="the same seed draws the same edits")


def run(arguments: argparse.Namespace) -> int:
    failed = False
    for pin in pins.select(arguments.crates or CRATES, pins.load()):
        if pin.caller:
            continue
        folder = CACHE / "freshness" / str(pin)
        compared, changed, stale = compare(pin, folder, arguments.edits, arguments.seed)
        for problem in stale:
            print(f"STALE {problem}")
        changes = ", ".join(f"{command} {count}" for command, count in changed.items())
        print(
            f"{pin}: {len(stale)} of {compared} cached answers stale; changed by edits: {changes}", flush=True
        )
        failed |= bool(stale)
    return int(failed)
