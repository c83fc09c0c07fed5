"""`cbh check` beside cargo, and one timing of every command and tool through each interface."""

import time
from collections.abc import Iterator
from functools import partial

from corpus.bench.benchmark import Bench, Row
from corpus.bench.hosts import HOSTS, Dsh
from corpus.bench.inputs.workspaces import SMALL, WORKSPACES
from corpus.bench.projects import MeasuredProject, size_of
from corpus.bench.timing import Goal, Measurement, Sample, Timing, timed
from plugin import operations

_ITEM = "serde_json::from_str"
# The line of each operation, in the terminal and as a slash command. One that is not listed has none.
_LINES = {
    "expand": "src/main.rs",
    "snapshot": "--bless",
    "inline": "twice",
    "search": "from_str",
    "read": _ITEM,
    "item": _ITEM,
    "cargo": "tree",
    "fetch": "serde",
}
_OTHER_COMMANDS = (
    *("cbh --help", "cbh expand src/main.rs --json", "cbh expand src/main.rs --trace", "cbh cache verify"),
    *("command-scout scan", "command-scout docs", "command-scout run greet"),
)
_TOOL_CALLS = {
    "cargo_expand": {"file": "src/main.rs"},
    "cargo_search": {"query": "from_str"},
    "cargo_read": {"item": _ITEM},
    "cargo": {"command": "tree"},
    "make_greet": {},
}


def _check(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    folder = bench.lay_out(project)
    env = bench.nightly(folder)  # as rustdoc's baseline had it, or its build would be made again
    sides = [partial(timed, [program, "check"], folder, env) for program in (bench.script("cbh"), "cargo")]
    for side in sides:
        side()
    ours, theirs = bench.repeat(*sides)
    yield Measurement(size_of(folder), ours, "`cargo check`", theirs, Goal("extra", 0.05))


def _everything(bench: Bench, project: MeasuredProject) -> Iterator[Measurement]:
    """Each is run once before it is timed, so that the caches and the build are there."""
    folder = bench.lay_out(project)
    env = bench.nightly(folder)
    commands = [f"cbh {name} {_LINES.get(name, '')}".strip() for name in operations.COMMANDS]
    for command in (*commands, *_OTHER_COMMANDS):
        program, *words = command.split()
        run = partial(timed, [bench.script(program), *words], folder, env)
        run()
        yield Measurement(f"`{command}`", Timing.of([run()]))
    slash = {f"/{name}": _LINES.get(each, "") for name, each in operations.SLASH_COMMANDS.items()}
    for kind in HOSTS:
        started = time.perf_counter()
        with kind(bench, folder, env) as host:
            listed = Sample(time.perf_counter() - started, host.memory())
            yield Measurement(f"{host.name}: start, and list the tools", Timing.of([listed]))
            for name, arguments in {**_TOOL_CALLS, **(slash if kind is Dsh else {})}.items():
                host.call(name, arguments)
                yield Measurement(f"{host.name}: `{name}`", Timing.of([host.call(name, arguments)]))


ROWS = (
    Row("check", "`cbh check` with nothing to rebuild", WORKSPACES, _check),
    Row("interfaces", "Every command and tool, once", (SMALL,), _everything),
)
