"""Jobs run in helper processes, not threads.

An expansion computes for seconds with the garbage collector paused. In a thread it would slow every
look-up, could not be stopped, and would leave its memory behind. A process can be ended.
"""

import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from queue import Empty, SimpleQueue

import psutil

from plugin.operation import Context, Question
from plugin.service.channel import Channel, Message
from plugin.service.jobs import GRACE_SECONDS, Job, JobResult
from resolver.child_process import python_command

MEMORY_LIMIT = 280_000_000  # for this process and its idle helpers together

# Operations that share caches share a lane, and a lane never waits for another.
_LANES: dict[str | None, str] = {"expand": "expand", "search": "api", "read": "api", "item": "api"}
_OTHER_LANE = "commands"
_WIDTHS = {"expand": 4, "api": 4, _OTHER_LANE: 32}
MOST_JOBS = sum(_WIDTHS.values())
_PATIENCE_SECONDS = 0.05  # waiting this long for a warm helper beats starting a cold one
_POLL_SECONDS = 0.05
_COMMAND_GRACE_SECONDS = 6.0  # ending a stubborn program takes a while, and its output is still wanted

CANCELLED = JobResult("cancelled")


class Pool:
    """Keeps one idle helper a lane, and starts more while jobs overlap. Any thread may call it."""

    def __init__(self, memory_limit: int = MEMORY_LIMIT) -> None:
        self._memory_limit = memory_limit
        self._idle: dict[str, _HelperProcess] = {}
        self._busy: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._process = psutil.Process()

    def run(self, job: Job, caller: Context) -> JobResult:
        """Of `caller`, the job gets `cancelled`, `progress` and `approve`; the rest travels in `job`."""
        lane = _LANES.get(job.operation, _OTHER_LANE)
        helper = self._acquire(lane, caller.cancelled)
        if helper is None:
            return CANCELLED
        try:
            return helper.run(job, caller)
        except BaseException:
            helper.kill()
            raise
        finally:
            self._release(lane, helper)

    def close(self) -> None:
        """Dismisses the idle helpers. A helper also ends, with what it started, when this process does."""
        with self._changed:
            while self._idle:
                self._idle.popitem()[1].dismiss()

    def _acquire(self, lane: str, cancelled: Callable[[], bool]) -> "_HelperProcess | None":
        with self._changed:
            self._changed.wait_for(lambda: lane in self._idle or not self._busy[lane], _PATIENCE_SECONDS)
            while self._busy[lane] >= _WIDTHS[lane] and not cancelled():
                self._changed.wait(_POLL_SECONDS)
            if cancelled():
                return None
            helper = self._idle.pop(lane, None)
            if helper is None or not helper.is_alive():
                helper = _HelperProcess()
            self._busy[lane] += 1
            return helper

    def _release(self, lane: str, helper: "_HelperProcess") -> None:
        helper.measure()
        with self._changed:
            self._busy[lane] -= 1
            if (other := self._idle.get(lane)) is not None:
                colder, helper = sorted((helper, other), key=lambda each: (each.is_alive(), each.jobs_done))
                colder.dismiss()
            self._idle[lane] = helper
            budget = self._memory_limit - self._process.memory_info().rss
            while self._idle and sum(each.memory for each in self._idle.values()) > budget:
                self._idle.pop(max(self._idle, key=lambda name: self._idle[name].memory)).dismiss()
            self._changed.notify_all()


class _HelperProcess:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            python_command("plugin.service.helper"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # so that it survives a kill of our group, and ends its own children
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same for Windows and its Ctrl-C
        )
        assert self._process.stdout and self._process.stdin
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        self._gone = False
        self.memory = 0
        self.jobs_done = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, job: Job, caller: Context) -> JobResult:
        self._channel.send({"job": job, "can_ask": caller.approve is not None})
        deadline = None
        while True:
            if deadline is None and caller.cancelled():
                self._channel.send({"cancel": True})
                deadline = time.monotonic() + (
                    GRACE_SECONDS if job.operation in _LANES else _COMMAND_GRACE_SECONDS
                )
            elif deadline is not None and time.monotonic() > deadline:
                self.kill()
                return CANCELLED
            try:
                message = self._inbox.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            match message:
                case {"answer": answer}:
                    self.jobs_done += 1
                    return JobResult(*answer)
                case {"progress": text}:
                    caller.progress(text)
                case {"ask": question}:
                    self._channel.send({"allowed": caller.approve and caller.approve(Question(*question))})
                case _:
                    return JobResult(
                        f"the process that ran {job.name} ended early (status {self._process.returncode}). "
                        "The next call starts a new one."
                    )

    def is_alive(self) -> bool:
        return not self._gone

    def measure(self) -> None:
        try:
            own = psutil.Process(self._process.pid)
            # On Windows, a virtual environment's python.exe only launches the real interpreter.
            launched = own.children() if sys.platform == "win32" else []
            self.memory = sum(process.memory_info().rss for process in [own, *launched])
        except psutil.Error:
            self.memory = 0

    def dismiss(self) -> None:
        self._channel.hang_up()

    def kill(self) -> None:
        self._gone = True
        self._process.kill()

    def _listen(self) -> None:
        for message in self._channel:
            self._inbox.put(message)
        self._gone = True
        self.dismiss()
        self._process.wait()
        self._inbox.put(None)
