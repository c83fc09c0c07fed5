"""Runs `cbh lint` and `--stats` on a crate as a user does, and compares them with the compiler."""

import json
import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomli_w

from corpus.bench.projects import copy_library
from corpus.crates import package
from corpus.crates.pins import Pin
from corpus.lints import clippy
from corpus.lints.clippy import Answer, Reported
from corpus.processes import CHECKOUT, read, run, write
from corpus.rust_text import is_std_macro
from expander.lint.findings import COMPILER_LINTS, LintCode
from grammar.errors import CbhError

_MOST_TESTS = 2
_STD_ALIAS = re.compile(r"\buse (?:alloc|core|std)::\w+ as (\w+);")


class Target(NamedTuple):
    label: str
    options: list[str]  # for Cargo and for us


class LintedCrate(NamedTuple):
    pin: Pin
    folder: Path

    @property
    def source(self) -> Path:
        return self.folder / "source"

    def lay_out(self) -> None:
        """Where the authors have silenced one of the four lints, it speaks again."""
        if (self.source / "Cargo.lock").exists():
            return
        copy_library(self.pin, self.source)
        manifest = tomli.loads(read(self.source / "Cargo.toml"))
        manifest.pop("bench", None)  # their files are often not published
        write(self.source / "Cargo.toml", tomli_w.dumps(manifest))
        for path in self.source.rglob("*.rs"):
            text, count = re.subn("|".join(clippy.LINTS), "unknown_lints", read(path))
            if count:
                write(path, text)
        package.metadata(self.source, "--filter-platform=host-tuple")  # writes the lockfile

    def targets(self, with_tests: bool) -> list[Target]:
        """The integration tests are those that call the crate's own macros most often."""
        library = Target("lib", ["--lib"])
        if not with_tests:
            return [library]
        own = package.defined_macros(self.source / "src")
        calls = Counter(
            {
                each["name"]: sum(called[name] for name in own)
                for each in package.metadata(self.source, "--no-deps")["packages"][0]["targets"]
                if each["kind"] == ["test"] and (root := Path(each["src_path"])).is_file()
                if (called := package.called_macros(read(root)))
            }
        )
        tests = [name for name, _ in (+calls).most_common(_MOST_TESTS)]
        return [library, *[Target(f"test-{name}", ["--test", name]) for name in tests]]

    def compiler(self, target: Target) -> Answer:
        options = [*target.options, *self._features()]
        return clippy.ask(self.source, options, self.folder / f"{target.label}.json")

    def cbh(self, *words: str) -> Any:
        python = os.environ.get("CORPUS_PYTHON")
        env = {"PYTHONPATH": "" if python else str(CHECKOUT), "CBH_CACHE_DIR": str(self.folder / "cache")}
        program = [python or sys.executable, "-P", "-c", "from plugin.launch import launch; launch()"]
        finished = run([*program, *words, *self._features(), "--json"], self.source, clippy.ENV | env)
        answer = json.loads(finished.stdout or "{}")
        if "diagnostics" not in answer:
            raise CbhError(f"cbh {words[0]} failed: {finished.stdout[:1000]}{finished.stderr[-1000:]}")
        return answer

    def _features(self) -> list[str]:
        return [f"--features={feature}" for feature in self.pin.features]

    def missed(self, target: Target, reported: list[Reported]) -> list[Reported]:
        """What the compiler's lints report at a line where ours has no finding of that kind."""
        if not reported:
            return []
        found = {
            (lint, each["file"], each["line"])
            for each in self.cbh("lint", "--pedantic", *target.options)["diagnostics"]
            for lint in COMPILER_LINTS.get(LintCode(each["code"]), ())
        }
        return [each for each in reported if each[:3] not in found]

    def miscounted(self, target: Target, uses: dict[str, int], *more: str) -> dict[str, tuple[int, int]]:
        """By name, rustc's count of calls and ours, where they differ."""
        ours: Counter[str] = Counter()
        for row in self.cbh("expand", "--stats", *target.options, *more)["stats"]:
            ours[row["name"]] += row["calls"]
        text = "\n".join(read(path) for path in (self.source / "src").rglob("*.rs"))
        of_std = _STD_ALIAS.findall(text)
        theirs = Counter({name: count for name, count in uses.items() if name not in of_std})
        names = [name for name in sorted({*ours, *theirs}) if not is_std_macro(name)]
        differences = {name: (theirs[name], ours[name]) for name in names if theirs[name] != ours[name]}
        # rustc lists a macro by the name that it is imported under, and we by the name of its definition.
        aliases = {(0, count) for count, own in differences.values() if not own} & {*differences.values()}
        return {name: pair for name, pair in differences.items() if (min(pair), max(pair)) not in aliases}
