"""Expand random programs, and check them against what rustc makes of the originals."""

import argparse

from corpus.processes import CACHE
from corpus.programs.editions import EDITIONS
from grammar.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "kinds",
        nargs="*",
        metavar="KIND",
        help="matchers, expressions, shadowing, spelling, pasting or drops",
    )
    add("--count", type=int, default=500, metavar="N", help="cases of each kind")
    add("--seed", type=int, default=0, metavar="N", help="the same seed draws the same cases")
    add("--edition", type=int, default=2021, choices=EDITIONS, help="of the programs")
    add("--show", type=int, default=3, metavar="N", help="failures to show of each kind, the shortest first")


def run(arguments: argparse.Namespace) -> int:
    from corpus.generated.judge import KINDS, judge  # hypothesis is slow to import

    if unknown := set(arguments.kinds) - set(KINDS):
        raise InputError(f"no kind is called {' or '.join(sorted(unknown))}; there are {', '.join(KINDS)}")
    if arguments.count < 1:
        raise InputError("--count must be at least 1")
    failed = 0
    for kind in arguments.kinds or KINDS:
        folder = CACHE / "generated" / kind
        judged = judge(kind, folder, arguments.count, arguments.seed, arguments.edition)
        for failure in judged.failures[: arguments.show]:
            print(f"FAILED {failure.name}{failure.problem}\n")
        verdicts = f"rustc accepts {judged.accepted} and rejects {judged.rejected}"
        print(f"{kind}: {verdicts}; {judged.stayed} stayed; {len(judged.failures)} failed; kept in {folder}")
        failed += len(judged.failures)
    return int(failed > 0)
