"""Indexes many crates on all cores. Each worker is this module in a process of its own."""

import marshal
import math
import os
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from grammar.wording import counted
from resolver.api.index import Index
from resolver.api.library import ApiCrate, Library
from resolver.api.stored_index import Extent, Needs
from resolver.cargo import BuildOptions, Workspace, confinement
from resolver.cargo.readable_folders import confine
from resolver.child_process import python_command

_WORTH_A_WORKER = 1 << 20  # bytes of source
_WORTH_A_NOTICE = 16 << 20  # a few seconds
_MOST_WORKERS = 12
_MOST_BLOCKS = 3_000_000  # of Python's allocator: about 250 MB
_POLL_SECONDS = 0.05


class NotReady(CbhError):
    """Time ran out before a crate was indexed."""


class _Finished(NamedTuple):
    crate: ApiCrate
    unsaved: Any  # its index, if the worker could not write that


def _size(crate: ApiCrate) -> int:
    with suppress(CbhError, OSError):
        return crate.size or sum(map(os.path.getsize, Inputs().rust_files(os.path.dirname(crate.crate.root))))
    return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def setting_of(workspace: Workspace) -> bytes:
    """What another process needs to open the workspace as this one has it, without downloads."""
    options, confined = workspace.options._replace(offline=True), confinement.current()
    setting: Any = workspace.directory, tuple(options), confined and tuple(confined)
    return marshal.dumps(setting)


def workspace_from_stdin() -> Workspace:
    directory, options, confined = marshal.load(sys.stdin.buffer)
    confine(confined and confinement.Confinement(*confined))
    return Workspace.around(directory, BuildOptions(*options))


class IndexWorkers:
    """They take the crates in order, and first one that is waited for.

    What a worker fails at is left to be indexed on demand, which also reports why it fails.
    """

    def __init__(self, library: Library, crates: list[ApiCrate]) -> None:
        self.until = math.inf  # by `time.monotonic`; `wait_for` gives up then
        self.missed: list[ApiCrate] = []  # those for which it gave up
        self.started: dict[ApiCrate, float] = {}  # when, of those that are under way
        self._library = library
        sizes = {}
        for crate in crates:
            if not crate.is_indexed:
                sizes[crate] = _size(crate)
            crate.unload_index()
        size = sum(sizes.values())
        if size > _WORTH_A_NOTICE:
            library.announce(f"indexing {counted(len(sizes), 'crate')}; later searches reuse that")
        is_brief = len(sizes) == 1 and size < library.giant_bytes
        self._running = 0 if is_brief else min(_cores(), _MOST_WORKERS, len(sizes), size // _WORTH_A_WORKER)
        self._waiting, self._unfinished, self._total = deque(sizes), set(sizes), len(sizes)
        self._finished: SimpleQueue[_Finished | None] = SimpleQueue()  # None as each thread ends
        self._workers: list[subprocess.Popen[bytes]] = []
        self._setting = setting_of(library.workspace)
        self._is_closed = False
        for _ in range(self._running):
            Thread(target=self._keep_one_busy, daemon=True).start()

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.kill()

    def wait_for(self, crate: ApiCrate) -> None:
        """Returns when the crate is indexed, or is the caller's to index. Raises `NotReady`."""
        with suppress(ValueError):
            self._waiting.remove(crate)
            self._waiting.appendleft(crate)
        while True:
            if self._library.hooks.cancelled():
                raise CbhError("cancelled")
            is_theirs = self._running and crate in self._unfinished
            if time.monotonic() > self.until and self._finished.empty():
                self.missed.append(crate)
                raise NotReady(f"{crate.package} is not indexed yet")
            if not is_theirs:
                return
            with suppress(Empty):
                self._take(self._finished.get(timeout=_POLL_SECONDS))
                if crate not in self._unfinished:
                    return

    def _take(self, finished: _Finished | None) -> None:
        if finished is None:
            self._running -= 1
            return
        crate = finished.crate
        self._unfinished.discard(crate)
        count = f"{self._total - len(self._unfinished)}/{self._total}"
        self._library.hooks.progress(f"indexing {count}: {crate.package} {crate.version}")
        if finished.unsaved:
            packed, needs, seen = marshal.loads(finished.unsaved)
            crate.adopt(crate.slots.put(Index.unpack(packed), Needs(*needs), seen, write=False))

    def _keep_one_busy(self) -> None:
        command = python_command(__name__)
        pipe = subprocess.PIPE
        with suppress(OSError, EOFError, ValueError, IndexError):
            while self._waiting and not self._is_closed:
                with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:
                    self._workers.append(worker)
                    self._use(worker)
        self._finished.put(None)

    def _use(self, worker: "subprocess.Popen[bytes]") -> None:
        assert worker.stdin and worker.stdout
        worker.stdin.write(self._setting)
        is_spent = False
        while not is_spent and not self._is_closed:
            crate = self._waiting.popleft()
            self.started[crate] = time.monotonic()
            marshal.dump((crate.address, crate.extent.value), worker.stdin)
            worker.stdin.flush()
            is_spent, unsaved = marshal.load(worker.stdout)
            del self.started[crate]
            self._finished.put(_Finished(crate, unsaved))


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
    library = Library(workspace_from_stdin(), fills_catalogs=True)
    parent = os.getppid()
    library.workspace.sources.hooks = library.hooks._replace(cancelled=lambda: os.getppid() != parent)
    is_spent = False
    while not is_spent:
        address, extent = marshal.load(requests)
        unsaved: Any = None
        with suppress(Exception):  # the caller meets it again
            record = library.with_extent(library.at(address), Extent(extent)).record
            unsaved = None if record.path else (record.contents.pack(), tuple(record.needs), record.seen)
        library.release()
        is_spent = sys.getallocatedblocks() > _MOST_BLOCKS
        marshal.dump((is_spent, unsaved and marshal.dumps(unsaved)), answers)
        answers.flush()
