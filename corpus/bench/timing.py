"""Samples, their medians, and the targets that they are held to."""

import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from corpus.processes import checked, read
from grammar.errors import CbhError
from plugin.operation import Context
from plugin.runner import process


class Sample(NamedTuple):
    seconds: float
    peak_bytes: int  # 0 where the platform does not tell


class Timing(NamedTuple):
    median_seconds: float
    peak_bytes: int
    seconds: tuple[float, ...]

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Timing":
        seconds = tuple(sample.seconds for sample in samples)
        return cls(statistics.median(seconds), max(sample.peak_bytes for sample in samples), seconds)


class Goal(NamedTuple):
    """`faster`: the baseline's time over ours. `growth`: the reverse. `extra`: our seconds beyond it."""

    kind: Literal["faster", "growth", "extra", "memory"]
    bound: float


class Measurement(NamedTuple):
    input: str
    ours: Timing
    baseline_name: str = ""
    baseline: Timing | None = None
    target: Goal | None = None
    variant: str = ""  # the kind of edit or the query; the table shows each input's worst

    @property
    def figure(self) -> float | None:
        """What the target bounds. Without a target, how many times faster we are."""
        kind = self.target.kind if self.target else "faster"
        if kind == "memory":
            return self.ours.peak_bytes
        if self.baseline is None:
            return None
        ours, theirs = self.ours.median_seconds, self.baseline.median_seconds
        return {"faster": theirs / ours, "growth": ours / theirs, "extra": ours - theirs}[kind]

    @property
    def margin(self) -> float:
        """Below zero where the target is missed."""
        figure = self.figure or 0
        if self.target is None:
            return figure
        return figure - self.target.bound if self.target.kind == "faster" else self.target.bound - figure


def timed(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    prints: str = "",
    *,
    exits_with: int = 0,
    on_processor: bool = False,
) -> Sample:
    """One run, which has to succeed and to print `prints`: a quick wrong answer is no result.

    With `on_processor` the sample is processor time, which other work on the machine changes far less.
    """
    words = [str(word) for word in command]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "stdout")
        stopwatch = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py")), str(output)]
        finished = process.run([*stopwatch, *words], Context(str(cwd), read_only=True), 3600, env=env)
        if finished.stopped == "cancelled":
            raise KeyboardInterrupt
        what = f"`{' '.join(words)}` in {cwd}"
        status, seconds, peak, processor = checked(finished, what).split()
        if int(status) != exits_with:
            said = finished.stderr[-2000:] or read(output)[:2000]
            raise CbhError(f"{what} {process.ending(int(status), None)}:\n{said}")
        if prints not in read(output):
            raise CbhError(f"{what} did not print `{prints}`")
    return Sample(float(processor if on_processor else seconds), int(peak))
