"""Score the report on an upgrade, or the list of an item's uses, against rustc and rustdoc."""

import argparse
from collections import Counter
from collections.abc import Iterable

from corpus.upgrades import cases, paths, scores
from corpus.upgrades.renaming import APPLICATIONS
from corpus.upgrades.scores import Score


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="only the cases with one of these in the name"
    )
    parser.add_argument("--set", choices=cases.SETS, default="tuned", help="which upgrades")
    judges = parser.add_mutually_exclusive_group()
    judges.add_argument("--paths", action="store_true", help="compare removed and added paths with rustdoc's")
    judges.add_argument("--uses", action="store_true", help="rename items of real applications instead")
    parser.add_argument("--lines", type=int, default=0, metavar="N", help="faults to show for each case")


def _total(named: Iterable[tuple[str, Score]], lines: int) -> Counter[str]:
    total: Counter[str] = Counter()
    for name, score in named:
        total.update(score.counts)
        print(f"{name}: {', '.join(f'{count} {what}' for what, count in score.counts.items())}", flush=True)
        for fault in score.faults[:lines]:
            print(f"  {fault}")
    return total


def _falls_short(total: Counter[str], part: str, whole: str, target: float, meaning: str) -> bool:
    print(f"{meaning}: {total[part]} of {total[whole]} ({total[part] / max(total[whole], 1):.1%})")
    return total[part] < target * total[whole]


def run(arguments: argparse.Namespace) -> int:
    def is_chosen(name: str) -> bool:
        return any(word in name for word in arguments.words or [""])

    if arguments.uses:
        total = _total(
            ((one, scores.of_uses(one)) for one in filter(is_chosen, APPLICATIONS)), arguments.lines
        )
        print(
            f"{total['items']} items: {total['false']} false uses, and {total['doubtful']} marked as unsure"
        )
        return int(_falls_short(total, "found", "rejected", 0.99, "uses found") or total["false"] > 0)
    chosen = [case for case in cases.load(arguments.set) if is_chosen(case.home.name)]
    judge = paths.of_upgrade if arguments.paths else scores.of_upgrade
    total = _total(((case.home.name, judge(case)) for case in chosen), arguments.lines)
    if arguments.paths:
        print(", ".join(f"{what}: {count}" for what, count in total.items() if what.endswith("ms")))
        return int(_falls_short(total, "agreed", "paths", 0.99, "removed and added paths that both list"))
    targets = (
        ("predicted", "rejected", 0.9, "rejected lines that were predicted"),
        ("named", "replaceable", 0.8, "of those with a successor, it was named"),
        ("gone and named", "gone", 0, "  counting only names that are gone"),
        ("right", "listed", 0.8, "listed lines that break or warn"),
    )
    return int(any([_falls_short(total, *target) for target in targets]))  # noqa: C419  # each prints its line
