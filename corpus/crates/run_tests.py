"""Run a test binary, cut off from the network, and find the tests that give a steady result."""

import functools
import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from corpus.crates.rustc_unit import UNSTABLE
from corpus.processes import CHECKOUT, checked, run, rustc_says
from plugin.runner.process import Finished

SLOW_TEST_SECONDS = 0.5
ROUND_SECONDS = 8
OUTPUT_RUNS = 8  # a small hash map often prints in the same order twice
ROUNDS = 5  # each hang or crash costs one

_LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


class LibtestOutcome(NamedTuple):
    status: Literal["ok", "failed", "ignored", "started"]  # "started" if the process hung or died in it
    output: str = ""
    seconds: float = 0.0


class Binary(NamedTuple):
    path: Path
    cwd: Path
    env: dict[str, str]

    def names(self) -> list[str]:
        lines = checked(self._start(["--list", "--format=terse"], 120), "listing the tests").splitlines()
        return sorted(line.removesuffix(": test") for line in lines if line.endswith(": test"))

    def run(self, names: Iterable[str], timeout: float) -> dict[str, LibtestOutcome]:
        chosen = list(names)
        if not chosen:
            return {}
        reporting = ["-Zunstable-options", "--format=json", "--report-time", "--show-output"]
        outcomes = {}
        finished = self._start([*reporting, "--test-threads=1", "--exact", *chosen], timeout)
        for line in finished.stdout.split("\n"):
            # A test may write to the real stdout, and a killed process may leave half a line.
            start = line.find('{ "type": "test"')
            if start >= 0 and line.endswith("}"):
                event = json.loads(line[start:])
                if event["event"] != "timeout":
                    output, seconds = event.get("stdout", ""), event.get("exec_time", 0.0)
                    outcomes[event["name"]] = LibtestOutcome(event["event"], output, seconds)
        return outcomes

    def _start(self, arguments: list[str], timeout: float) -> Finished:
        # A proc macro's tests link to the toolchain's shared std.
        search = {"nt": "PATH"}.get(os.name, "LD_LIBRARY_PATH")
        libraries = os.pathsep.join([rustc_says("--print=target-libdir"), os.environ.get(search, os.defpath)])
        env = {**self.env, **UNSTABLE, search: libraries, "DYLD_FALLBACK_LIBRARY_PATH": libraries}
        return run([*isolation(), self.path, *arguments], self.cwd, env, timeout)


@functools.cache
def isolation() -> list[str]:
    """The prefix that gives a command a network with only loopback, where the system allows one."""
    try:
        return _LOOPBACK_ONLY if run([*_LOOPBACK_ONLY, "true"], CHECKOUT).ok else []
    except OSError:
        return []


def steady_tests(
    binary: Binary, names: list[str], seconds: float
) -> tuple[dict[str, str | None], Counter[str]]:
    """The quick tests that pass twice, with their output if that is steady; and the rest, by reason."""
    first: dict[str, LibtestOutcome] = {}
    for _ in range(ROUNDS):
        first |= binary.run((name for name in names if name not in first), ROUND_SECONDS)
    reasons = {"failed": "fails unexpanded", "ignored": "ignored"}
    excluded: Counter[str] = Counter()
    quick, spent = [], 0.0
    for name in sorted(names, key=lambda name: first[name].seconds if name in first else 0):
        outcome = first.get(name, LibtestOutcome("started"))
        if outcome.status == "ok" and outcome.seconds <= min(SLOW_TEST_SECONDS, seconds - spent):
            quick.append(name)
            spent += outcome.seconds
        else:
            excluded[reasons.get(outcome.status, "slow")] += 1

    second = binary.run(quick, 4 * ROUND_SECONDS)
    expected: dict[str, str | None] = {}
    for name in sorted(quick):
        if name in second and second[name].status == "ok":
            output = second[name].output
            # Places in panic messages and in `dbg!` are outside the promise.
            expected[name] = output if output == first[name].output and ".rs:" not in output else None
        else:
            excluded["unsteady"] += 1
    for _ in range(OUTPUT_RUNS):
        printing = [name for name, output in expected.items() if output]
        again = binary.run(printing, 4 * ROUND_SECONDS)
        expected |= {
            name: None for name in printing if name in again and again[name].output != expected[name]
        }
    return expected, excluded
