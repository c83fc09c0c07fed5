"""A call that outlasts the host's patience goes on, and the same call again picks it up."""

import asyncio
import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from plugin.operation import Context
from plugin.runner.flags import ABBREVIATIONS
from plugin.service.jobs import Job, JobResult
from plugin.service.pool import MOST_JOBS, Pool

_KEPT_SECONDS = 600  # for a run that nobody comes back to
_BUILDS = ("build", "check", "clippy", "doc")


@dataclass
class _PendingCall:
    job: Job
    listener: Callable[[str], None] | None = None
    status: str = ""
    began: float = field(default_factory=time.time)
    left: float = 0  # when its caller last stopped waiting
    was_cancelled: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    reply: "asyncio.Future[JobResult]" = field(init=False)
    expiry: asyncio.TimerHandle | None = None

    @property
    def only_builds(self) -> bool:
        """A build neither edits the project nor runs its programs, so it may be repeated or left running."""
        arguments = self.job.arguments
        subcommand = str(arguments.get("command"))
        is_build = self.job.operation == "cargo" and ABBREVIATIONS.get(subcommand, subcommand) in _BUILDS
        return is_build and "--fix" not in json.dumps(arguments)

    def report(self, message: str) -> None:
        self.status = message
        if listener := self.listener:
            listener(message)


class Runs:
    def __init__(self, patience: float | None) -> None:
        self._patience = patience
        self._pool = Pool()
        self._threads = ThreadPoolExecutor(2 * MOST_JOBS)  # the pool's lanes decide who waits, not this
        self._unattended: dict[str, _PendingCall] = {}

    async def reply(self, job: Job, progress: Callable[[str], None]) -> JobResult:
        key = json.dumps([job.name, job.arguments], sort_keys=True)
        run = await self._pick_up(key) or self._start(job)
        run.listener = progress
        try:
            await asyncio.wait([run.reply], timeout=self._patience)
        except asyncio.CancelledError:
            # A host's timeout looks the same as its user's Stop, so only what is harmless goes on.
            if run.only_builds:
                run.was_cancelled = True
                self._leave(key, run)
            else:
                run.stop.set()
            raise
        seconds = round(time.time() - run.began)
        if not run.reply.done():
            self._leave(key, run)
            return JobResult(
                f"{job.name} is still running after {seconds} s, and goes on. "
                f"Call it again with the same arguments to get its result.\n{run.status}".strip()
            )
        reply = run.reply.result()
        note = f"\n\nThis is the run that began {seconds} s ago, with the files as they were then."
        return reply._replace(text=reply.text + note) if run.left else reply

    def close(self) -> None:
        for key in list(self._unattended):
            self._drop(key)
        self._pool.close()

    def _start(self, job: Job) -> _PendingCall:
        if job.operation == "cargo":  # a cancelled build would hold Cargo's lock against this one
            for key in [key for key, run in self._unattended.items() if run.was_cancelled]:
                self._drop(key)
        run = _PendingCall(job)
        caller = Context(job.cwd, run.stop.is_set, run.report)
        run.reply = asyncio.get_running_loop().run_in_executor(self._threads, self._pool.run, job, caller)
        return run

    async def _pick_up(self, key: str) -> _PendingCall | None:
        run = self._unattended.get(key)
        # A test, a program or a recipe may write files itself, and must not be run twice unasked.
        is_repeatable = run and (run.only_builds or run.job.operation not in (None, "cargo"))
        if run and is_repeatable and await asyncio.to_thread(_was_edited, run.job.cwd, run.left):
            self._drop(key)
        if run := self._take(key):
            run.was_cancelled = False
        return run

    def _leave(self, key: str, run: _PendingCall) -> None:
        self._drop(key)
        run.listener, run.left = None, time.time()
        run.expiry = asyncio.get_running_loop().call_later(_KEPT_SECONDS, self._drop, key)
        self._unattended[key] = run

    def _take(self, key: str) -> _PendingCall | None:
        if (run := self._unattended.pop(key, None)) and run.expiry:
            run.expiry.cancel()
        return run

    def _drop(self, key: str) -> None:
        if run := self._take(key):
            run.stop.set()


def _was_edited(root: str, since: float) -> bool:
    """Folders count too, since adding, moving or deleting a file changes its folder's time."""
    for folder, below, files in os.walk(root):
        if "CACHEDIR.TAG" in files:
            below.clear()
            continue
        below[:] = [name for name in below if name not in (".git", "node_modules")]
        try:
            if any(os.lstat(os.path.join(folder, name)).st_mtime > since for name in (os.curdir, *files)):
                return True
        except FileNotFoundError:
            return True
    return False
