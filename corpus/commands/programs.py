"""Expand the traps, the edition pairings and the small workspaces, and compare what they print."""

import argparse
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus.processes import CACHE
from corpus.programs import editions, traps, workspaces
from corpus.programs.program import JudgedFailure
from grammar.errors import CbhError, InputError

Check = Callable[[Path], list[JudgedFailure] | None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="only the programs with one of these in the name"
    )
    parser.add_argument("--lines", type=int, default=20, metavar="N", help="lines to show of each failure")


def run(arguments: argparse.Namespace) -> int:
    bind = functools.partial
    checks: dict[str, Check] = {
        **{f"workspaces/{path.name}": bind(workspaces.check, path) for path in workspaces.WORKSPACES},
        **{f"editions/{caller}": bind(editions.failures, caller) for caller in editions.EDITIONS},
        **{f"traps/{path.stem}": bind(traps.check_expansion, path) for path in traps.TRAPS},
    }
    names = [name for name in checks if any(word in name for word in arguments.words or [""])]
    if not names:
        raise InputError(f"no program has {' or '.join(arguments.words)} in its name")

    def attempt(name: str) -> list[JudgedFailure]:
        try:
            return checks[name](CACHE / "programs" / name) or []
        except CbhError as error:
            return [JudgedFailure(name, str(error))]

    failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name, failures in zip(names, pool.map(attempt, names), strict=True):
            if failures:
                failed += 1
                print(f"FAILED {name}, kept in {CACHE / 'programs' / name}")
            for failure in failures:
                print("  " + "\n    ".join(str(failure).splitlines()[: arguments.lines]))
    print(f"programs: {len(names) - failed} passed, {failed} failed")
    return int(failed > 0)
