"""The process that finds hints. It reads a `HintJob`, and prints each hint as soon as it has it."""

import json
import os
import pickle
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator

from expander.stack import with_deep_stack
from plugin.hints import (
    HintJob,
    macro_errors,
    made_by_macros,
    missing_members,
    struct_literals,
    unmet_bounds,
    unresolved_paths,
    wrong_calls,
)
from plugin.hints.error_case import ErrorCase
from plugin.runner.compiler_messages import Hint
from resolver.cargo.readable_folders import confine

_SECONDS_FOR_MACROS = 2.0  # each expansion reads a whole file


def _serve(job: HintJob) -> None:
    confine(job.confinement)
    cases = {number: ErrorCase(error, job) for number, error in job.errors.items()}
    # Macro errors need no index, so they go first. Those left when their time is up go last.
    unexpanded, until = deque(cases), time.monotonic() + _SECONDS_FOR_MACROS
    while unexpanded and time.monotonic() < until:
        number = unexpanded.popleft()
        _apply(macro_errors.hints, number, cases[number])
    for number, case in cases.items():
        for rule in (
            made_by_macros.prepare,
            unresolved_paths.hints,
            missing_members.hints,
            struct_literals.hints,
            wrong_calls.hints,
            unmet_bounds.hints,
        ):
            _apply(rule, number, case)
    for number in unexpanded:
        _apply(macro_errors.hints, number, cases[number])


def _apply(rule: Callable[[ErrorCase], Iterator[Hint]], number: int, case: ErrorCase) -> None:
    """One rule's failure costs only its own hints."""
    try:
        for hint in rule(case):
            print(json.dumps([number, *hint]), flush=True)
    except Exception:
        if os.environ.get("CBH_TRACEBACK"):
            traceback.print_exc()


def main() -> None:
    with_deep_stack(lambda: _serve(pickle.load(sys.stdin.buffer)))
    os._exit(0)  # freeing the indexes would only delay the report
