"""Runs `cbh lint` and `--stats` on a crate as a user does, and compares them with the compiler."""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from corpus.crates.pins import Pin
from corpus.crates.reference import UnitReference
from corpus.crates.rustc_unit import CompilationUnit
from corpus.lints.clippy import Reported
from corpus.processes import CHECKOUT, checked, run
from corpus.rust_text import is_std_macro
from expander.lint.findings import COMPILER_LINTS, Code
from grammar.errors import CbhError


class Seconds(NamedTuple):
    """Of processor time."""

    ours: float
    clippy: float


class Crate(NamedTuple):
    pin: Pin
    source: Path
    cache: Path  # for `cbh`

    def cbh(self, *words: str) -> Any:
        python = os.environ.get("CORPUS_PYTHON")
        env = {"PYTHONPATH": "" if python else str(CHECKOUT), "CBH_CACHE_DIR": str(self.cache)}
        program = [python or sys.executable, "-P", "-c", "from plugin.launch import launch; launch()"]
        finished = run([*program, *words, *self.features(), "--offline", "--json"], self.source, env)
        answer = json.loads(finished.stdout or "{}")
        if "diagnostics" not in answer:
            raise CbhError(f"cbh {words[0]} failed: {finished.stderr[-1000:]}")
        return answer

    def features(self) -> list[str]:
        return [f"--features={feature}" for feature in self.pin.features]

    def missed(self, unit: CompilationUnit, reported: list[Reported]) -> list[Reported]:
        """What the compiler's lints report at a line where ours has no finding of that kind."""
        if not reported:
            return []
        found = {
            (lint, each["file"], each["line"])
            for each in self.cbh("lint", "--pedantic", *target_options(unit))["diagnostics"]
            for lint in COMPILER_LINTS.get(Code(each["code"]), ())
        }
        return [each for each in reported if each[:3] not in found]

    def miscounted(
        self, each: UnitReference, proc_macros: list[str]
    ) -> tuple[int, dict[str, tuple[int, int]]]:
        """rustc's calls of `macro_rules!` macros; and by name, its count and ours where they differ."""
        ours: Counter[str] = Counter()
        for row in self.cbh("expand", "--stats", *target_options(each.unit))["stats"]:
            ours[row["name"]] += row["calls"]
        theirs = Counter(
            {name: count for name, count in each.uses.items() if name in ours or name not in proc_macros}
        )
        names = [name for name in sorted({*ours, *theirs}) if not is_std_macro(name)]
        return theirs.total(), {
            name: (theirs[name], ours[name]) for name in names if theirs[name] != ours[name]
        }

    def seconds(self) -> Seconds:
        """Each starts with nothing built and nothing cached."""
        with tempfile.TemporaryDirectory() as folder:
            start = _children_time()
            self._replace(cache=Path(folder, "cache")).cbh("lint")
            middle = _children_time()
            clippy = ["cargo", "clippy", "--locked", "--offline", "-j1", *self.features()]
            checked(
                run(clippy, self.source, {"CARGO_TARGET_DIR": folder, "RUSTFLAGS": "--cap-lints=warn"}),
                "Clippy",
            )
            return Seconds(middle - start, _children_time() - middle)


def _children_time() -> float:
    times = os.times()
    return times.children_user + times.children_system


def target_options(unit: CompilationUnit) -> list[str]:
    if unit.kind == "test":
        return ["--test", unit.name]
    target = ["--bin", unit.name] if unit.kind.startswith("bin") else ["--lib"]
    return [*target, "--tests"] if unit.is_test else target
