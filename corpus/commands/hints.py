"""Check broken programs, and count the answers that hold what is needed for the fix."""

import argparse

from corpus.hints import judge
from corpus.hints.broken_programs import SETS, load
from grammar.errors import InputError

_SHARE_REQUIRED = 0.9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="only the programs with one of these in the name"
    )
    parser.add_argument("--set", choices=SETS, default="tuned", help="which programs")
    parser.add_argument("--fixes", action="store_true", help="first check that each fixed version compiles")
    parser.add_argument("--show", choices=("ours", "rustc"), help="print each answer")


def run(arguments: argparse.Namespace) -> int:
    programs = load(SETS[arguments.set])
    chosen = [p for p in programs if any(word in p.name for word in arguments.words or [""])]
    if not chosen:
        raise InputError(f"no program has {' or '.join(arguments.words)} in its name")
    if arguments.fixes:
        judge.check_fixes(programs, arguments.set)
    held, sizes = {"rustc": 0, "ours": 0}, {"rustc": 0, "ours": 0}
    for answers in judge.answers(programs, arguments.set, chosen):
        row = f"{answers.program.name:<32}"
        for who in held:
            output = getattr(answers, who)
            holds = answers.program.is_answered_by(output)
            held[who] += holds
            sizes[who] += len(output)
            row += f"  {who} {'yes' if holds else 'NO':<3} {len(output):>6}"
        print(row, flush=True)
        if arguments.show:
            print(getattr(answers, arguments.show))
    for who in held:
        print(f"{who}: {held[who]} of {len(chosen)} hold what is needed, in {sizes[who]:,} characters")
    return int(held["ours"] < _SHARE_REQUIRED * len(chosen))
