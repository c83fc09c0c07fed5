"""One root file that rustc compiles alone, and the expansion of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from corpus import run_expander
from corpus.processes import EXE, checked, run, toolchain
from plugin.runner.process import Finished


class JudgedFailure(NamedTuple):
    name: str
    problem: str

    def __str__(self) -> str:
        return f"{self.name}: {self.problem}"


class Program(NamedTuple):
    folder: Path
    edition: int
    root: str = "main.rs"
    flags: Sequence[str] = ()
    env: Mapping[str, str] | None = None  # for the compiler

    def compile(self, *more: str) -> Finished:
        cheap = ["--cap-lints=allow", "-Cstrip=debuginfo", "-Ccodegen-units=1", "-Coverflow-checks=off"]
        naming = [f"--edition={self.edition}", "--crate-name=main"]
        return run(
            [toolchain("rustc"), self.root, *naming, *cheap, *self.flags, *more], self.folder, self.env
        )

    def output(self) -> str:
        program = self.folder / f"main{EXE}"
        try:
            return checked(run([program], self.folder, timeout=60), "the program")
        finally:
            program.unlink()

    def expand(self) -> run_expander.ExpanderRun:
        in_package = (self.folder / "Cargo.toml").exists()
        edition = [] if in_package else [f"--edition={self.edition}"]
        return run_expander.expand([self.root, *edition], self.folder)
