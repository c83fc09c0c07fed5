"""A process that stays and answers lines, within limits of time, memory and output for each answer."""

import os
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum
from typing import IO, NamedTuple

from grammar.errors import CbhError
from plugin.operation import Context
from plugin.runner import process
from plugin.runner.capture import plain

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 1.0
_LAST_WORDS = 400


class Allowance(NamedTuple):
    seconds: float
    memory: int  # bytes, with all that the process has started
    output: int  # bytes


class Silence(Enum):
    EXITED = "exited"
    TIME = "time"
    MEMORY = "memory"
    OUTPUT = "output"
    CANCELLED = "cancelled"


class SilenceError(CbhError):
    """The process has been ended."""

    def __init__(self, why: Silence, exit_code: int, last_words: str) -> None:
        super().__init__(f"{process.ending(exit_code, None)}{': ' if last_words else ''}{last_words}")
        self.why = why


class Conversation:
    """Starts `argv` in the context's folder and sandbox. `close` ends it, and all that it started."""

    def __init__(self, argv: Sequence[str], context: Context, env: Mapping[str, str]) -> None:
        self._cancelled = context.cancelled
        self._mark = process.new_mark()
        variables = {**os.environ, **env, self._mark: "1"}
        self._child = process.start(
            [*context.sandbox, *argv], context.cwd, variables, subprocess.PIPE, subprocess.STDOUT
        )
        self._watchdog = process.start_watchdog(self._child.pid)
        self._is_closed = False
        self._blocks: queue.Queue[bytes] = queue.Queue(64)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Threads, because Windows cannot select on pipes, and a write blocks while the process does not read.
        self._reader = threading.Thread(target=self._read, args=(self._child.stdout,), daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, args=(self._child.stdin,), daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while True:
                block = pipe.read(1 << 16)
                while not self._is_closed:
                    with suppress(queue.Full):
                        self._blocks.put(block, timeout=_POLL_SECONDS)
                        break
                if not block:
                    return

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while line := memoryview(self._lines.get()):
                while line:
                    line = line[pipe.write(line) :]

    def ask(self, line: bytes, opening: bytes, allowance: Allowance) -> bytes:
        """The answer runs from `opening` to the end of its line. Whatever else is printed is dropped."""
        self._lines.put(line + b"\n")
        heard = bytearray()
        start = -1
        checked = time.monotonic()
        deadline = checked + allowance.seconds
        while True:
            with suppress(queue.Empty):
                block = self._blocks.get(timeout=_POLL_SECONDS)
                if not block:
                    raise self._give_up(Silence.EXITED, heard)
                known = len(heard)
                heard += block
                start = start if start >= 0 else heard.find(opening, max(0, known - len(opening)))
                if start >= 0 and (end := heard.find(b"\n", max(start, known))) >= 0:
                    return bytes(heard[start:end])
            now = time.monotonic()
            if len(heard) > allowance.output:
                raise self._give_up(Silence.OUTPUT, heard)
            if self._cancelled() or now > deadline:
                raise self._give_up(Silence.TIME if now > deadline else Silence.CANCELLED, heard)
            if now - checked > 4 * _POLL_SECONDS:
                checked = now
                if self._memory() > allowance.memory:
                    raise self._give_up(Silence.MEMORY, heard)

    def _memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            top = psutil.Process(self._child.pid)
            return sum(each.memory_info().rss for each in (top, *top.children(recursive=True)))
        return 0

    def _give_up(self, why: Silence, heard: bytearray) -> SilenceError:
        self.close(_GRACE_SECONDS if why is Silence.EXITED else 0)
        last_words = " ".join(plain(heard[-_LAST_WORDS:].decode(errors="replace")).split())
        return SilenceError(why, self._child.returncode, last_words)

    def close(self, patience: float = _GRACE_SECONDS) -> None:
        """The end of its input lets it clean up after itself."""
        if self._is_closed:
            return
        self._is_closed = True
        self._lines.put(b"")
        self._reader.join(patience)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if self._reader.is_alive() else patience)
        if self._reader.is_alive() or self._child.returncode is None:
            process.end_tree(self._child, self._mark)
        self._watchdog.communicate(b"done\n")
