"""`--proc-macros` on one file of a published application, beside cargo-expand."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from corpus.bench.benchmark import Bench, Row
from corpus.bench.expanding import Expand, after, label_of, our_command, through, warmed
from corpus.bench.hosts import HOSTS
from corpus.bench.inputs.applications import WITH_DERIVES
from corpus.bench.projects import MeasuredProject
from corpus.bench.timing import Goal, Measurement, timed

_DERIVED = "#[automatically_derived]"  # only an expanded derive has this


def _theirs(bench: Bench, project: MeasuredProject) -> list[str]:
    module = "::".join(Path(project.file or "").with_suffix("").parts[1:])
    return [str(bench.cargo_expand()), "expand", *project.target, module]


def _first(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """In processor time, so that neither side gains from more cores."""
    folder, command = bench.lay_out(project), [*our_command(bench, project), "--proc-macros"]
    (ours,) = bench.repeat(
        lambda: timed(command, folder, bench.environment(folder, built=False), _DERIVED, on_processor=True)
    )
    theirs = bench.unbuilt(_theirs(bench, project), folder, bench.environment(folder), on_processor=True)
    yield Measurement(label_of(project, folder), ours, "cargo-expand, unbuilt", theirs, Goal("faster", 2))


def _edited(
    bench: Bench, project: MeasuredProject, folder: Path, ours: dict[str, Expand], faster: float
) -> Iterator[Measurement]:
    baseline = warmed(partial(timed, _theirs(bench, project), folder, bench.environment(folder)))
    for edit in project.edits:
        theirs, *timings = bench.repeat(*(after(edit, folder, side) for side in (baseline, *ours.values())))
        for label, timing in zip(ours, timings, strict=True):
            yield Measurement(label, timing, "cargo-expand, built", theirs, Goal("faster", faster), edit.kind)


def _new_process(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder, command = bench.lay_out(project), [*our_command(bench, project), "--proc-macros"]
    ours = warmed(partial(timed, command, folder, bench.environment(folder)))
    yield from _edited(bench, project, folder, {label_of(project, folder): ours}, 4)


def _tool_call(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder, arguments = bench.lay_out(project), {"file": project.file, "proc_macros": True}
    with ExitStack() as stack:
        hosts = [stack.enter_context(kind(bench, folder, bench.environment(folder))) for kind in HOSTS]
        ours = {f"{label_of(project, folder)}, {host.name}": through(host, arguments) for host in hosts}
        yield from _edited(bench, project, folder, ours, 10)


ROWS = (
    Row("proc-first", "One file with its proc macros, nothing built", WITH_DERIVES, _first),
    Row("proc-edit", "The same after an edit to a derived type, a new process", WITH_DERIVES, _new_process),
    Row("proc-tool", "The same as a tool call", WITH_DERIVES, _tool_call),
)
