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

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.wording import counted
from resolver.api.index import Index
from resolver.api.library import ApiCrate, Library
from resolver.api.stored_index import Needs
from resolver.cargo import BuildOptions, CargoCrate, Workspace, confinement
from resolver.cargo.lockfile import PackageId
from resolver.child_process import python_command

_WORTH_A_WORKER = 1 << 20  # bytes of source
_WORTH_A_NOTICE = 16 << 20  # a few seconds
_MOST_WORKERS = 12
_MOST_BLOCKS = 3_000_000  # of Python's allocator: about 250 MB


def _size(crate: ApiCrate) -> int:
    with suppress(CbhError, OSError):
        return sum(map(os.path.getsize, Inputs().rust_files(os.path.dirname(crate.crate.root))))
    return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def index_all(library: Library, crates: list[ApiCrate]) -> None:
    """Whatever a worker does not finish is left to be indexed on demand, which also reports why it fails."""
    sizes = {}
    for crate in crates:
        if crate.role != "member" and not crate.is_indexed:
            sizes[crate] = _size(crate)
        crate.put_down()
    if sum(sizes.values()) > _WORTH_A_NOTICE:
        library.announce(f"indexing {counted(len(sizes), 'crate')}; later searches reuse that")
    running = min(_cores(), _MOST_WORKERS, len(sizes), sum(sizes.values()) // _WORTH_A_WORKER)
    crew = _Crew(library.workspace, sorted(sizes, key=lambda crate: -sizes[crate]))
    finished = 0
    try:
        for _ in range(running):
            Thread(target=crew.keep_one_busy, daemon=True).start()
        while running:
            if library.hooks.cancelled():
                raise CbhError("cancelled")
            with suppress(Empty):
                result = crew.done.get(timeout=0.1)
                if result is None:
                    running -= 1
                    continue
                crate, unsaved = result
                finished += 1
                library.hooks.progress(f"indexing {finished}/{len(sizes)}: {crate.package} {crate.version}")
                if unsaved:
                    packed, needs, seen = unsaved
                    crate.adopt(crate.slots.put(Index.unpack(packed), Needs(*needs), seen, write=False))
    finally:
        crew.waiting.clear()
        for worker in crew.workers:
            worker.kill()


class _Crew:
    def __init__(self, workspace: Workspace, crates: list[ApiCrate]) -> None:
        self.waiting = deque(crates)
        self.done: SimpleQueue[tuple[ApiCrate, Any] | None] = SimpleQueue()  # None as each thread ends
        self.workers: list[subprocess.Popen[bytes]] = []
        options, confined = workspace.options._replace(offline=True), confinement.current()
        self._setting: Any = workspace.directory, tuple(options), confined and tuple(confined)

    def keep_one_busy(self) -> None:
        command = python_command(__name__)
        pipe = subprocess.PIPE
        with suppress(OSError, EOFError, ValueError, IndexError):
            while self.waiting:
                with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:
                    self.workers.append(worker)
                    self._use(worker)
        self.done.put(None)

    def _use(self, worker: "subprocess.Popen[bytes]") -> None:
        assert worker.stdin and worker.stdout
        marshal.dump(self._setting, worker.stdin)
        is_spent = False
        while not is_spent:
            crate = self.waiting.popleft()
            source = crate.crate
            marshal.dump(tuple(source.id) if isinstance(source, CargoCrate) else source.name, worker.stdin)
            worker.stdin.flush()
            is_spent, unsaved = marshal.load(worker.stdout)
            self.done.put((crate, unsaved and marshal.loads(unsaved)))


def main() -> None:
    """Collecting a crate's trees takes half as long as making them, so a full worker is replaced instead."""
    from expander.stack import with_deep_stack

    try:
        with_deep_stack(_answer_requests)
    finally:
        os._exit(0)


def _answer_requests() -> None:
    """An index comes back through the pipe only if it could not be written."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    directory, options, confined = marshal.load(requests)
    confinement.confine(confined and confinement.Confinement(*confined))
    library = Library(Workspace.around(directory, BuildOptions(*options)))
    is_spent = False
    while not is_spent:
        wanted = marshal.load(requests)
        unsaved: Any = None
        with suppress(Exception):  # the caller meets it again
            crate = (
                library.named(wanted) if isinstance(wanted, str) else library.to_search(PackageId(*wanted))
            )
            record = crate.record
            unsaved = None if record.path else (record.contents.pack(), tuple(record.needs), record.seen)
        library.release()
        is_spent = sys.getallocatedblocks() > _MOST_BLOCKS
        marshal.dump((is_spent, unsaved and marshal.dumps(unsaved)), answers)
        answers.flush()
