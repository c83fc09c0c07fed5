"""The rows of search and read, beside rustdoc and grep."""

import re
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from corpus.bench.benchmark import Bench, Row
from corpus.bench.hosts import HOSTS
from corpus.bench.inputs.giants import BEVY, GIANTS, Giant
from corpus.bench.inputs.workspaces import LARGE, READS, SEARCHES, TOKIO_ITEMS, WORKSPACES
from corpus.bench.projects import MeasuredProject, dependencies, size_of
from corpus.bench.timing import Goal, Measurement, Sample, Timing, timed

_AS_JSON = {"RUSTDOCFLAGS": "-Zunstable-options --output-format=json"}
_RUSTDOC = "`cargo doc`, unbuilt"
_GREPS = {
    "`grep -rn`": (["grep", "-rn", "--include=*.rs"], Goal("faster", 5)),
    "ripgrep": (["rg", "-n", "--type=rust"], None),
}
_FIRST_QUERY = "interval tick"
_MIXED_CALLS = 1000
_ITEM_ID = re.compile(r"\S+@\S+::\S+#\w+")


def _cold(bench: Bench, folder: Path, *words: str, prints: str, on_processor: bool = False) -> Sample:
    env = bench.kept_environment(folder, fresh=True)
    return timed([bench.script("cbh"), *words], folder, env, prints, on_processor=on_processor)


def _rustdoc(bench: Bench, folder: Path, package: str, *options: str) -> Timing:
    command = ["cargo", "doc", f"--package={package}", "--no-deps", *options]
    return bench.unbuilt(command, folder, bench.nightly(folder) | _AS_JSON, on_processor=True)


def _first_read(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    theirs = _rustdoc(bench, folder, "tokio")
    for item in TOKIO_ITEMS:
        (ours,) = bench.repeat(partial(_cold, bench, folder, "read", item, prints=item, on_processor=True))
        yield Measurement(size_of(folder), ours, _RUSTDOC, theirs, Goal("faster", 20), f"`{item}`")


def _giant_reads(bench: Bench, giant: Giant) -> Iterator[Measurement]:
    """Each sample starts from an empty cache, and makes the four reads in turn."""
    folder = bench.lay_out(giant.project)
    reads = {
        "first": giant.item,
        "again": giant.item,
        "another item": giant.other_item,
        "a miss": giant.missing_item,
    }
    samples: dict[str, list[Sample]] = {name: [] for name in reads}

    def read_all() -> Sample:
        env = bench.kept_environment(folder, fresh=True)
        for name, item in reads.items():
            command: list[str | Path] = [bench.script("cbh"), "read", item, *giant.project.target]
            prints, status = ("", 1) if item == giant.missing_item else (item, 0)
            samples[name].append(timed(command, folder, env, prints, exits_with=status, on_processor=True))
        return samples["first"][-1]

    bench.repeat(read_all)
    for name, taken in samples.items():
        yield Measurement(f"{giant.name}, {name}", Timing.of(taken), target=Goal("memory", 600e6))


def _giant_beside_rustdoc(bench: Bench, giant: Giant) -> Iterator[Measurement]:
    """rustdoc needs the standard library for the crate's target, and minutes for aws-sdk-ec2."""
    folder, target = bench.lay_out(giant.project), giant.project.target
    theirs = _rustdoc(bench, folder, giant.name, *target)
    read = partial(_cold, bench, folder, "read", giant.item, *target, prints=giant.item, on_processor=True)
    yield Measurement(giant.name, bench.repeat(read)[0], _RUSTDOC, theirs, Goal("faster", 5))


def _first_search(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    (ours,) = bench.repeat(partial(_cold, bench, folder, "search", _FIRST_QUERY, "--wait", prints="Interval"))
    theirs = bench.unbuilt(["cargo", "doc"], folder, bench.nightly(folder) | _AS_JSON)
    target = Goal("faster", 10) if project is LARGE else None
    yield Measurement(size_of(folder), ours, _RUSTDOC, theirs, target)


def _search_in_time(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    (ours,) = bench.repeat(partial(_cold, bench, folder, "search", "Transform", prints="Transform"))
    yield Measurement(f"{project.name}, {size_of(folder)}", ours)


def _resident(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """Each question is asked once of a process, so no answer is a repeat."""
    folder = bench.lay_out(project)
    sources = list(dependencies(folder).values())
    questions = {("search", "query"): SEARCHES, ("read", "item"): READS}
    ours = {}
    timed([bench.script("cbh"), "search", _FIRST_QUERY, "--wait"], folder, bench.kept_environment(folder))
    for kind in HOSTS:
        with kind(bench, folder, bench.kept_environment(folder)) as host:
            host.call("cargo_search", {"query": _FIRST_QUERY})
            for (tool, argument), asked in questions.items():
                ours[tool, host.name] = Timing.of(
                    [
                        host.call(
                            f"cargo_{tool}",
                            {argument: question},
                            prints=text.removesuffix(" for").split()[-1],
                        )
                        for question, text in asked.items()
                    ]
                )
    for (tool, _), asked in questions.items():
        for name, (grep, target) in _GREPS.items():
            if shutil.which(grep[0]):
                timed([*grep, "TcpListener", *sources], folder)  # the files are in memory, as our index is
                theirs = Timing.of([timed([*grep, text, *sources], folder) for text in asked.values()])
                for kind in HOSTS:
                    measured = f"{tool}, {len(sources)} dependencies"
                    held = target if project is LARGE else None
                    yield Measurement(measured, ours[tool, kind.name], name, theirs, held, kind.name)


def _memory(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """Of every ten calls four search, four read and two expand after an edit; every hundredth runs cargo.

    The searches go through every dependency by name, and each read takes a result of the search before it,
    so that the calls reach the whole workspace and not a few crates that stay loaded.
    """
    for kind in HOSTS:
        folder = bench.lay_out(project)
        names = [name for name, _ in dependencies(folder)]
        queries, edits = cycle([*SEARCHES, *names]), cycle(project.edits)
        samples: list[Sample] = []
        found = list(READS)
        with kind(bench, folder, bench.kept_environment(folder)) as host:
            for number in range(1, _MIXED_CALLS + 1):
                if number % 100 == 0:
                    samples.append(host.call("cargo", {"command": "tree", "args": ["--depth=1"]}))
                elif number % 5 == 0:
                    next(edits).apply(folder)
                    samples.append(host.call("cargo_expand", {"file": project.file}))
                elif number % 2:
                    samples.append(host.call("cargo_search", {"query": next(queries)}))
                    found = _ITEM_ID.findall(host.last_answer) or found
                else:
                    samples.append(host.call("cargo_read", {"item": found[number % len(found)]}))
        yield Measurement(f"{size_of(folder)}, {host.name}", Timing.of(samples), target=Goal("memory", 300e6))


ROWS = (
    Row("read-first", "The first read of a tokio item, in processor time", WORKSPACES, _first_read),
    Row("read-giant", "A read in a giant crate, in processor time", GIANTS, _giant_reads),
    Row("read-rustdoc", "The first of those beside rustdoc", GIANTS, _giant_beside_rustdoc),
    Row("search-first", "The first search of a workspace, with `--wait`", WORKSPACES, _first_search),
    Row("search-in-time", "The first search, from what is ready", (BEVY,), _search_in_time),
    Row("resident", "A search or read as a tool call", WORKSPACES, _resident),
    Row("memory", f"The resident processes over {_MIXED_CALLS:,} mixed calls", (LARGE,), _memory),
)
