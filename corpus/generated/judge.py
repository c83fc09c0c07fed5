"""Draw a seeded batch of one kind, and judge it."""

from pathlib import Path
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.strategies import SearchStrategy

from corpus.generated import drops, expressions, matchers, pasting, shadowing, spelling
from corpus.programs.batch import Batch, Case
from corpus.programs.program import JudgedFailure, Program
from grammar.errors import CbhError

_MODULES = {
    "matchers": matchers,
    "expressions": expressions,
    "shadowing": shadowing,
    "spelling": spelling,
    "pasting": pasting,
}
KINDS = (*_MODULES, "drops")
_LEAST_ACCEPTED = 1 / 3  # if rustc accepts less than this share of a batch, the generator is at fault


class Judged(NamedTuple):
    accepted: int  # by rustc
    rejected: int
    stayed: int  # accepted, with a call that was reported
    failures: list[JudgedFailure]  # the shortest case first


def draw(strategy: SearchStrategy[str], count: int, number: int) -> list[str]:
    drawn: set[str] = set()

    @seed(number)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(case: str) -> None:
        drawn.add(case)

    collect()
    return sorted(drawn, key=lambda case: (len(case), case))


def batch(kind: str, folder: Path, count: int, number: int, edition: int) -> Batch:
    if kind == "drops":
        return drops.batch(folder, count, number, edition)
    bodies = draw(_MODULES[kind].cases(), count, number)
    cases = [Case(f"case_{index}\n{body}\n", body) for index, body in enumerate(bodies)]
    program = pasting.program(folder, edition) if kind == "pasting" else Program(folder, edition)
    return Batch(program, cases, _MODULES[kind].PRELUDE)


def judge(kind: str, folder: Path, count: int, number: int, edition: int) -> Judged:
    drawn = batch(kind, folder, count, number, edition)
    original = drawn.original()
    if len(original.printed) < _LEAST_ACCEPTED * len(drawn.cases):
        raise CbhError(f"rustc accepts only {len(original.printed)} of {len(drawn.cases)} generated {kind}")
    # Only a matcher's case is rejected for its macro; the others are rejected for their types or labels.
    failures = drawn.failures(original, must_fail_too=kind == "matchers")
    return Judged(len(original.printed), len(original.rejected), len(drawn.stayed), failures)
