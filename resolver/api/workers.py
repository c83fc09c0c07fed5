"""Indexes many crates on all cores. Each worker is this module in a process of its own."""

import marshal
import os
import subprocess
import sys
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from grammar.errors import CbhError
from resolver.api.library import ApiCrate, Library
from resolver.api.model import Index
from resolver.cargo import BuildOptions, CargoCrate, Workspace
from resolver.cargo.lockfile import PackageId

_WORTH_A_WORKER = 1 << 20  # bytes of source
_MOST_WORKERS = 16
_START = "import sys; sys.path[:] = sys.argv[1:]; from resolver.api.workers import serve; serve()"


def _size(crate: ApiCrate) -> int:
    total = 0
    with suppress(CbhError, OSError):
        for folder, _, names in os.walk(os.path.dirname(crate.crate.root)):
            total += sum(
                os.path.getsize(os.path.join(folder, name)) for name in names if name.endswith(".rs")
            )
    return total


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def index_all(library: Library, crates: list[ApiCrate]) -> None:
    """Whatever a worker does not finish is left to be indexed on demand, which also reports why it fails."""
    sizes = {crate: _size(crate) for crate in crates if crate.role != "member" and not crate.is_indexed}
    count = min(_cores(), _MOST_WORKERS, len(sizes), sum(sizes.values()) // _WORTH_A_WORKER)
    if count < 2:
        return
    waiting = deque(sorted(sizes, key=lambda crate: -sizes[crate]))
    done: SimpleQueue[tuple[ApiCrate, Any] | None] = SimpleQueue()
    workers: list[subprocess.Popen[bytes]] = []
    try:
        with suppress(OSError):  # then fewer do it
            for _ in range(count):
                command = [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)]
                pipe = subprocess.PIPE
                workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
                Thread(
                    target=_drive, args=(workers[-1], library.workspace, waiting, done), daemon=True
                ).start()
        running, finished = len(workers), 0
        while running:
            if library.hooks.cancelled():
                raise CbhError("cancelled")
            with suppress(Empty):
                result = done.get(timeout=0.1)
                if result is None:
                    running -= 1
                    continue
                crate, unsaved = result
                finished += 1
                library.hooks.progress(f"indexing {finished}/{len(sizes)}: {crate.package} {crate.version}")
                if unsaved:
                    packed, seen, needs = unsaved
                    crate.adopt(crate.shelf.put(Index.unpack(packed), seen, needs, write=False))
    finally:
        waiting.clear()
        for worker in workers:
            worker.kill()
            worker.wait()


def _drive(
    worker: "subprocess.Popen[bytes]", workspace: Workspace, waiting: deque[ApiCrate], done: Any
) -> None:
    assert worker.stdin and worker.stdout
    with suppress(OSError, EOFError, ValueError, IndexError), worker.stdin, worker.stdout:
        marshal.dump((workspace.directory, tuple(workspace.options._replace(offline=True))), worker.stdin)
        while crate := waiting.popleft():
            source = crate.crate
            marshal.dump(tuple(source.id) if isinstance(source, CargoCrate) else source.name, worker.stdin)
            worker.stdin.flush()
            done.put((crate, marshal.load(worker.stdout)))
    done.put(None)


def serve() -> None:
    """Answers each crate with None if its index is now on disk, and otherwise with the index."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    directory, options = marshal.load(requests)
    library = Library(Workspace.around(directory, BuildOptions(*options)))
    while True:
        wanted = marshal.load(requests)
        unsaved: Any = None
        with suppress(CbhError):
            crate = (
                library.named(wanted) if isinstance(wanted, str) else library.of_package(PackageId(*wanted))
            )
            record = crate.record
            unsaved = None if record.path else (record.contents.pack(), record.seen, record.needs)
        library.release()
        marshal.dump(unsaved, answers)
        answers.flush()
