"""Run rustc on one unit with the flags that cargo chose, and ask it which macros the unit calls."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from corpus.processes import EXE, checked, read, run, toolchain
from corpus.rust_text import is_std_macro, last_segment
from expander.std_names import STD_DERIVES
from plugin.runner.process import Finished

# For asking questions only. What is judged is always compiled without it.
UNSTABLE = {"RUSTC_BOOTSTRAP": "1"}

_CHEAP = ("-Ccodegen-units=1", "-Cstrip=debuginfo")
_PER_RUN = re.compile("CARGO_MAKEFLAGS|CBH_RUN_")
_STATISTIC = re.compile(r"^macro-stats (\S+)!\s+(?:macro-stats\s+)?([\d_]+)\s", re.MULTILINE)

_ATTRIBUTE_STATISTIC = re.compile(r"^macro-stats #\[(?:derive\()?([^\s()\]]+)\)?\]", re.MULTILINE)
_STD_ATTRIBUTES = STD_DERIVES | {"bench", "derive", "global_allocator", "test"}

UnitKind = Literal["lib", "proc-macro", "bin", "unit-tests", "bin-tests", "test"]


class CompilationUnit(NamedTuple):
    kind: UnitKind
    name: str
    root: str
    edition: int

    @property
    def label(self) -> str:
        return f"{self.kind}-{self.name}" if self.kind in ("bin", "bin-tests", "test") else self.kind

    @property
    def crate_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def is_library(self) -> bool:
        return self.kind in ("lib", "proc-macro")

    @property
    def is_test(self) -> bool:
        return self.kind in ("unit-tests", "bin-tests", "test")

    def with_tests(self) -> "CompilationUnit":
        return self._replace(kind="unit-tests" if self.is_library else "bin-tests")

    def needs(self, other: "CompilationUnit") -> bool:
        """Whether it links to the other unit, or may start it."""
        if other.is_library:
            return self.kind in ("bin", "bin-tests", "test")
        return (self.kind, other.kind) == ("test", "bin")

    def executable(self, output: Path) -> Path:
        """Laid out as by Cargo, because a test may look for the program in the folder above its own."""
        return output / (self.name + EXE) if self.kind == "bin" else output / "deps" / (self.label + EXE)


class Flags(NamedTuple):
    """What cargo adds to a rustc command: cfgs, search paths, dependencies and variables."""

    options: list[str]
    externs: dict[str, str]
    env: dict[str, str]

    @classmethod
    def from_command(cls, arguments: list[str], env: dict[str, str]) -> "Flags":
        pairs = list(pairwise(arguments))
        options = [word for pair in pairs if pair[0] in ("--cfg", "-L", "-l") for word in pair]
        externs = dict(value.partition("=")[::2] for flag, value in pairs if flag == "--extern")
        return cls(options, externs, {name: value for name, value in env.items() if not _PER_RUN.match(name)})

    def arguments(self, unit: CompilationUnit) -> list[str]:
        externs = [f"--extern={name}={path}".removesuffix("=") for name, path in self.externs.items()]
        naming = [f"--crate-name={unit.crate_name}", f"--edition={unit.edition}"]
        kind = "--test" if unit.is_test else f"--crate-type={unit.kind}"
        return [unit.root, *naming, kind, "--cap-lints=allow", *self.options, *externs]

    def for_tests_of(self, unit: CompilationUnit, programs: list[CompilationUnit], output: Path) -> "Flags":
        """From the probe's flags, those of another test."""
        externs = dict(self.externs)
        if unit.kind == "unit-tests":
            del externs[unit.crate_name]
        paths = {f"CARGO_BIN_EXE_{each.name}": str(each.executable(output)) for each in programs}
        return self._replace(externs=externs, env=self.env | paths)


def rustc(
    unit: CompilationUnit, flags: Flags, cwd: Path, *more: str, env: dict[str, str] | None = None
) -> Finished:
    command: list[str | Path] = [toolchain("rustc"), *flags.arguments(unit), *_CHEAP, *more]
    return run(command, cwd, {**flags.env, "CARGO_CRATE_NAME": unit.crate_name, **(env or {})}, timeout=600)


class MacroUses(NamedTuple):
    calls: Counter[str]  # how often rustc expands each macro outside std, nested calls included
    attributes: list[str]  # the derives and attribute macros, other than those with the names of std's
    files: list[Path]  # that it reads


def macro_uses(unit: CompilationUnit, flags: Flags, cwd: Path, scratch: Path) -> MacroUses:
    only_expand = ["-Zmacro-stats", "-Zno-analysis", f"--emit=dep-info={scratch / 'uses.d'}"]
    answer = rustc(unit, flags, cwd, *only_expand, env=UNSTABLE)
    checked(answer, "counting macro calls")
    files = re.findall(r"(?m)^([^#\n].*\.rs):$", read(scratch / "uses.d"))
    paths = _ATTRIBUTE_STATISTIC.findall(answer.stderr)
    attributes = sorted({path for path in paths if last_segment(path) not in _STD_ATTRIBUTES})
    return MacroUses(uses_in(answer.stderr), attributes, [cwd / file.replace("\\ ", " ") for file in files])


def uses_in(statistics: str) -> Counter[str]:
    """From what `-Zmacro-stats` prints."""
    uses: Counter[str] = Counter()
    for path, count in _STATISTIC.findall(statistics):
        if not is_std_macro(path):
            uses[last_segment(path)] += int(count)
    return uses
