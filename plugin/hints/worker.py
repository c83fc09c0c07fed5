"""The process that finds hints. It reads a `Job`, and prints each hint as soon as it has it."""

import json
import os
import pickle
import sys
import traceback

from expander.stack import with_deep_stack
from plugin.hints import Job, bounds, macros, members, paths, signatures
from plugin.hints.case import Case

# The rules that need no index come first, so that a slow crate cannot hold them up.
_PASSES = ((macros.hints,), (paths.hints, members.hints, signatures.hints, bounds.hints))


def _serve(job: Job) -> None:
    cases = {number: Case(error, job) for number, error in job.errors.items()}
    for rules in _PASSES:
        for number, case in cases.items():
            for rule in rules:
                try:
                    for hint in rule(case):
                        print(json.dumps([number, *hint]), flush=True)
                except Exception:  # one rule's failure costs only its own hints
                    if os.environ.get("CBH_TRACEBACK"):
                        traceback.print_exc()


if __name__ == "__main__":
    with_deep_stack(lambda: _serve(pickle.load(sys.stdin.buffer)))
    os._exit(0)  # freeing the indexes would only delay the report
