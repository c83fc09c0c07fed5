"""The expander's rows, beside the compiler as cargo-expand runs it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from corpus.bench.benchmark import Bench, Row
from corpus.bench.hosts import HOSTS, Host
from corpus.bench.inputs.applications import (
    APPLICATIONS,
    LARGE_LIBRARIES,
    LIBRARIES,
    PUBLISHED,
    WITH_RULES_EDITED,
)
from corpus.bench.inputs.long_calls import JSON, LONG_CALLS, QUOTE, LongCall
from corpus.bench.projects import Edit, MeasuredProject
from corpus.bench.timing import Goal, Measurement, Sample, timed
from corpus.processes import read
from grammar.errors import CbhError

Expand = Callable[[str], Sample]  # takes a name that the expansion has to hold


def _compiler_command(project: MeasuredProject) -> list[str]:
    return ["cargo", "rustc", "--profile=check", *project.target, "--", "-Zunpretty=expanded"]


def our_command(bench: Bench, project: MeasuredProject) -> list[str | Path]:
    return [bench.python, "-m", "expander", *([project.file] if project.file else project.target)]


def warmed(expand: Expand) -> Expand:
    expand("")
    return expand


def _compiler(bench: Bench, project: MeasuredProject, folder: Path) -> Expand:
    return warmed(partial(timed, _compiler_command(project), folder, bench.nightly(folder)))


def _ours(bench: Bench, project: MeasuredProject, folder: Path) -> Expand:
    return warmed(partial(timed, our_command(bench, project), folder, bench.environment(folder)))


def after(edit: Edit, folder: Path, expand: Expand) -> Callable[[], Sample]:
    """Every sample follows an edit of its own."""
    return lambda: expand(edit.apply(folder))


def label_of(project: MeasuredProject, folder: Path) -> str:
    if project.file is None:
        return project.name
    return f"{project.name}, {len(read(folder / project.file).splitlines())} lines"


def _first(bench: Bench, project: MeasuredProject, faster: float) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    command = our_command(bench, project)
    (ours,) = bench.repeat(lambda: timed(command, folder, bench.environment(folder, built=False)))
    theirs = bench.unbuilt(_compiler_command(project), folder, bench.nightly(folder))
    yield Measurement(label_of(project, folder), ours, "compiler, unbuilt", theirs, Goal("faster", faster))


def _edited(
    bench: Bench, project: MeasuredProject, folder: Path, ours: dict[str, Expand], faster: float
) -> Iterator[Measurement]:
    compiler = _compiler(bench, project, folder)
    for edit in project.edits:
        theirs, *timings = bench.repeat(*(after(edit, folder, side) for side in (compiler, *ours.values())))
        for label, timing in zip(ours, timings, strict=True):
            yield Measurement(label, timing, "compiler, built", theirs, Goal("faster", faster), edit.kind)


def _new_process(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    yield from _edited(bench, project, folder, {label_of(project, folder): _ours(bench, project, folder)}, 2)


def _beside_cargo_expand(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    assert project.file is not None
    folder = bench.lay_out(project)
    command = [str(bench.cargo_expand()), "expand", *project.target, Path(project.file).stem]
    theirs = warmed(partial(timed, command, folder, bench.environment(folder)))
    ours, label, goal = _ours(bench, project, folder), label_of(project, folder), Goal("faster", 10)
    for edit in project.edits:
        baseline, timing = bench.repeat(after(edit, folder, theirs), after(edit, folder, ours))
        yield Measurement(label, timing, "cargo-expand, built", baseline, goal, edit.kind)


def through(host: Host, arguments: Mapping[str, object]) -> Expand:
    def expand(mark: str) -> Sample:
        before = host.last_answer
        sample = host.call("cargo_expand", arguments)
        # An answer for a model is cut to its budget, so it may not show the edit, but its counts change.
        if host.last_answer == before:
            raise CbhError(f"{host.name} gave its last answer again, after the edit {mark}")
        return sample

    return warmed(expand)


def _tool_call(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    with ExitStack() as stack:
        hosts = [stack.enter_context(kind(bench, folder, bench.environment(folder))) for kind in HOSTS]
        ours = {
            f"{label_of(project, folder)}, {host.name}": through(host, {"file": project.file})
            for host in hosts
        }
        yield from _edited(bench, project, folder, ours, 5)


def _long_call(bench: Bench, call: LongCall) -> Iterator[Measurement]:
    for size in call.sizes:
        project = call.project(size)
        folder = bench.lay_out(project)
        ours = {call.describe(size): _ours(bench, project, folder)}
        faster = {(JSON, 2000): 4, (QUOTE, 200): 2}.get((call, size), 1)
        yield from _edited(bench, project, folder, ours, faster)


def _growth(bench: Bench, call: LongCall) -> Iterator[Measurement]:
    size = call.sizes[1]
    usual, tenfold = call.project(size), call.project(10 * size)
    folder = bench.lay_out(usual)
    env = bench.environment(folder)
    timed(our_command(bench, usual), folder, env)
    smaller, larger = bench.repeat(
        *(
            after(each.edits[0], folder, partial(timed, our_command(bench, each), folder, env))
            for each in (usual, tenfold)
        )
    )
    baseline = f"ours, {size:,} {call.unit}"
    yield Measurement(call.describe(10 * size), larger, baseline, smaller, Goal("growth", 12))


ROWS = (
    Row(
        "file-first", "One file of an application, our cache empty", APPLICATIONS, partial(_first, faster=20)
    ),
    Row("file-edit", "The same after an edit, a new process", APPLICATIONS, _new_process),
    Row("file-tool", "The same after an edit, as a tool call", (*APPLICATIONS, *PUBLISHED), _tool_call),
    Row(
        "file-published",
        "One file of a published application, a new process",
        PUBLISHED,
        _beside_cargo_expand,
    ),
    Row("long-call", "One long call, after an edit to it", LONG_CALLS, _long_call),
    Row("growth", "Ten times that call", LONG_CALLS, _growth),
    Row(
        "crate-first",
        "A whole crate, our cache empty",
        (*LIBRARIES, *LARGE_LIBRARIES),
        partial(_first, faster=3),
    ),
    Row("crate-edit", "The same after editing one file", LIBRARIES, _new_process),
    Row("rules-edit", "After an edit to a macro's rules, a new process", WITH_RULES_EDITED, _new_process),
)
