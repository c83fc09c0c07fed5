"""The rows of search and read, beside rustdoc and grep."""

import re
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from corpus.bench.benchmark import Bench, Row
from corpus.bench.hosts import HOSTS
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


def _cold(bench: Bench, folder: Path, *words: str, prints: str) -> Sample:
    return timed([bench.script("cbh"), *words], folder, bench.kept_environment(folder, fresh=True), prints)


def _first_read(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    command = ["cargo", "doc", "--package=tokio", "--no-deps"]
    theirs = bench.unbuilt(command, folder, bench.nightly(folder) | _AS_JSON)
    for item in TOKIO_ITEMS:
        (ours,) = bench.repeat(partial(_cold, bench, folder, "read", item, prints=item))
        yield Measurement(size_of(folder), ours, _RUSTDOC, theirs, Goal("faster", 10), f"`{item}`")


def _first_search(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    (ours,) = bench.repeat(partial(_cold, bench, folder, "search", _FIRST_QUERY, prints="Interval"))
    theirs = bench.unbuilt(["cargo", "doc"], folder, bench.nightly(folder) | _AS_JSON)
    target = Goal("faster", 10) if project is LARGE else None
    yield Measurement(size_of(folder), ours, _RUSTDOC, theirs, target)


def _resident(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """Each question is asked once of a process, so no answer is a repeat."""
    folder = bench.lay_out(project)
    sources = list(dependencies(folder).values())
    questions = {("search", "query"): SEARCHES, ("read", "item"): READS}
    ours = {}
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
    Row("read-first", "The first read of a tokio item, our cache empty", WORKSPACES, _first_read),
    Row("search-first", "The first search of a workspace", WORKSPACES, _first_search),
    Row("resident", "A search or read as a tool call", WORKSPACES, _resident),
    Row("memory", f"The resident processes over {_MIXED_CALLS:,} mixed calls", (LARGE,), _memory),
)
