"""One run of the benchmark: the install that it measures, its projects, and how it samples."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corpus.bench.projects import MeasuredProject
from corpus.bench.timing import Measurement, Sample, Timing, timed
from corpus.processes import CACHE, EXE, checked, read, run, write

_PATIENCE_SECONDS = 3.0  # a side that has used this much on one input gets no further sample


class Row(NamedTuple):
    name: str
    work: str
    inputs: Sequence[Any]  # each has a `name`
    measure: Callable[["Bench", Any], Iterable[Measurement]]


class Bench:
    def __init__(self, python: Path, folder: Path, samples: int, reuse: bool) -> None:
        self.python = python
        self.scratch = folder / "scratch"
        self._folder = folder
        self._samples = samples
        self._reuse = reuse
        self._kept: dict[Path, dict[str, str]] = {}
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)

    def script(self, name: str) -> Path:
        return self.python.with_name(name + EXE)

    def cargo_expand(self) -> Path:
        """Built the first time that a row needs it."""
        program = CACHE / "cargo-expand" / "bin" / f"cargo-expand{EXE}"
        if not program.exists():
            command = ["cargo", "install", "--locked", "--root", str(program.parents[1]), "cargo-expand"]
            checked(run(command, self.scratch), "cargo install")
        return program

    def lay_out(self, project: MeasuredProject) -> Path:
        folder = self._folder / "projects" / project.name
        project.lay_out(folder)
        return folder

    def environment(self, folder: Path, built: bool = True) -> dict[str, str]:
        """An environment with an empty cache. Unless `built` is set, its target directory is empty too."""
        empty = tempfile.mkdtemp(dir=self.scratch)
        return {
            "CBH_CACHE_DIR": str(Path(empty, "cache")),
            "CARGO_TARGET_DIR": str(folder / "target" if built else Path(empty, "target")),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPATH": "",
            "CBH_SEARCH_SECONDS": "",
        }

    def kept_environment(self, folder: Path, fresh: bool = False) -> dict[str, str]:
        """With the cache as the rows before have left it, since indexing a large workspace is slow."""
        if fresh or folder not in self._kept:
            self._kept[folder] = self.environment(folder, built=False)
        return self._kept[folder]

    def nightly(self, folder: Path) -> dict[str, str]:
        return {**self.environment(folder), "RUSTC_BOOTSTRAP": "1"}

    def repeat(self, *sides: Callable[[], Sample]) -> list[Timing]:
        """The sides take turns, so that a busy moment of the machine meets them all."""
        taken: list[list[Sample]] = [[] for _ in sides]
        for _ in range(self._samples):
            for side, samples in zip(sides, taken, strict=True):
                if sum(sample.seconds for sample in samples) < _PATIENCE_SECONDS:
                    samples.append(side())
        return [Timing.of(samples) for samples in taken]

    def unbuilt(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], on_processor: bool = False
    ) -> Timing:
        """Times a baseline on an unbuilt project. Its build is kept for the next row."""

        def from_nothing() -> Sample:
            shutil.rmtree(folder / "target", ignore_errors=True)
            return timed(command, folder, env, on_processor=on_processor)

        record = folder / "unbuilt-timings.json"
        earlier = json.loads(read(record)) if record.exists() else {}
        key = " ".join(command) + (", on the processor" if on_processor else "")
        if not (self._reuse and key in earlier):
            (earlier[key],) = self.repeat(from_nothing)
            write(record, json.dumps(earlier))
        return Timing(*earlier[key])
