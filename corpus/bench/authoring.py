"""The macro author's tools, in processor time: lint beside Clippy, and snapshots beside macrotest."""

import os
from collections.abc import Iterator
from functools import partial

from corpus.bench.benchmark import Bench, Row
from corpus.bench.inputs.snapshots import COUNT, SNAPSHOTS
from corpus.bench.projects import MeasuredProject
from corpus.bench.timing import Goal, Measurement, Sample, timed
from corpus.crates import pins
from corpus.processes import run

_LINTED = tuple(
    MeasuredProject(f"linted-{pin.name}", pin)
    for pin in pins.select(["log", "serde_json", "tracing", "libc", "syn", "tokio"], pins.load())
)


def _lint(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """We check every target under every cfg, and Clippy only the library."""
    assert isinstance(project.origin, pins.Pin)
    folder = bench.lay_out(project)
    features = [f"--features={feature}" for feature in project.origin.features]
    command = [str(bench.script("cbh")), "lint", *features]
    status = int(not run(command, folder, bench.environment(folder, built=False)).ok)  # 1 with a finding

    def ours() -> Sample:
        env = bench.environment(folder, built=False)
        return timed(command, folder, env, " macros", exits_with=status, on_processor=True)

    (timing,) = bench.repeat(ours)
    clippy = ["cargo", "clippy", *features, "--", "--cap-lints=warn"]
    theirs = bench.unbuilt(clippy, folder, bench.environment(folder), on_processor=True)
    yield Measurement(project.origin.name, timing, "`cargo clippy`, unbuilt", theirs, Goal("faster", 10))


def _snapshots(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """Each side first writes its snapshots, which also builds all that macrotest needs."""
    folder = bench.lay_out(project)
    path = os.pathsep.join([str(bench.cargo_expand().parent), os.environ["PATH"]])
    env = {**bench.environment(folder), "PATH": path}
    ours, theirs = [str(bench.script("cbh")), "snapshot"], ["cargo", "test", "--test", "theirs"]
    timed([*ours, "--bless"], folder, env)
    timed(theirs, folder, {**env, "MACROTEST": "overwrite"})
    timing, baseline = bench.repeat(
        partial(timed, ours, folder, env, f"{COUNT} same", on_processor=True),
        partial(timed, theirs, folder, env, "1 passed", on_processor=True),
    )
    yield Measurement(f"{COUNT} snapshots", timing, "macrotest, built", baseline, Goal("faster", 20))


ROWS = (
    Row("lint", "`cbh lint`, our cache empty, in processor time", _LINTED, _lint),
    Row("snapshots", "`cbh snapshot`, in processor time", (SNAPSHOTS,), _snapshots),
)
