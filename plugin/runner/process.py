"""The one way to start a process: no shell, no stdin, a time limit, and output in bounded memory."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Literal, NamedTuple

from grammar.errors import CbhError, InputError
from plugin.operation import Context, Printed
from plugin.runner.capture import Excerpt, Log, WholeLines, plain
from resolver.child_process import python_command
from resolver.logins import masked

Stopped = Literal["timeout", "cancelled"]
LineFilter = Callable[[bytes], bytes]

_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1.0
_GRACE_SECONDS = 1.0


class Finished(NamedTuple):
    exit_code: int  # negative for a signal, and -1 when we stopped it
    stopped: Stopped | None
    stdout: str
    stderr: str
    seconds: float
    log: str | None  # the whole output, when it is long
    is_stdout_cut: bool
    is_stderr_cut: bool

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


def run(
    argv: Sequence[str],
    context: Context,
    timeout: float,
    *,
    env: Mapping[str, str] | None = None,
    keep: int = 500_000,
    stdin: IO[bytes] | None = None,
    on_stdout: LineFilter | None = None,
    on_stderr: LineFilter | None = None,
) -> Finished:
    """Runs `argv` in the context's folder and sandbox, with `env` added to our environment.

    A timeout, a cancel or Ctrl-C ends every process that it started. Each stream keeps its first and last
    `keep` bytes. A filter sees blocks of whole lines, one call at a time, and returns what to keep of them.
    `stdin` is a file, never a pipe or a terminal that the child could wait on. Logins in addresses are
    masked on stderr, where programs name what they download.
    """
    if not timeout > 0:
        raise InputError(f"the timeout must be above zero, not {timeout:g}")
    started = time.monotonic()
    mark = new_mark()
    child = start([*context.sandbox, *argv], context.cwd, {**os.environ, **(env or {}), mark: "1"}, stdin)
    recorder = _Recorder(Log(enabled=not context.read_only))
    stdout, stderr = Excerpt(keep), Excerpt(keep)
    stopped: Stopped | None = "cancelled"
    watchdog = None
    try:
        recorder.follow(child.stdout, on_stdout, stdout)
        recorder.follow(child.stderr, hiding_logins(on_stderr), stderr)
        watchdog = start_watchdog(child.pid)
        stopped = _wait(child, context.cancelled, started + timeout)
    except KeyboardInterrupt:
        pass
    finally:
        # A process that holds the pipes after the exit was left in the background, so it is ended.
        if stopped or not recorder.drain():
            end_tree(child, mark)
            recorder.drain()
        recorder.close()
        if watchdog:
            watchdog.communicate(b"done\n")
    return Finished(
        -1 if stopped else child.wait(),
        stopped,
        stdout.text(),
        stderr.text(),
        round(time.monotonic() - started, 3),
        recorder.log.path,
        stdout.bytes_cut() > 0,
        stderr.bytes_cut() > 0,
    )


def hiding_logins(line_filter: LineFilter | None) -> LineFilter:
    """The filter, behind one that masks the `user:TOKEN@` of addresses."""
    return (lambda block: line_filter(masked(block))) if line_filter else masked


def echoing(context: Context, stream: Literal["stdout", "stderr"]) -> LineFilter:
    """A filter that shows each block to a person who is watching."""

    def show(block: bytes) -> bytes:
        if context.echo and block:
            text = plain(block.decode(errors="replace"))
            context.echo(Printed(text) if stream == "stdout" else Printed("", text))
        return block

    return show


def ending(exit_code: int, stopped: Stopped | None) -> str:
    """How a run ended, to follow the command's name."""
    if stopped == "timeout":
        return "timed out and was stopped (raise the timeout if it needs longer)"
    if stopped:
        return "was cancelled"
    if exit_code < 0:
        names = {number.value: f" ({number.name})" for number in signal.Signals}
        return f"was ended by signal {-exit_code}{names.get(-exit_code, '')}"
    return f"failed (exit {exit_code})" if exit_code else "succeeded"


def new_mark() -> str:
    """The name of a variable that all of one run's processes inherit."""
    return f"CBH_RUN_{os.urandom(8).hex().upper()}"


def start(
    argv: list[str],
    cwd: str,
    env: dict[str, str],
    stdin: IO[bytes] | int | None,
    stderr: int = subprocess.PIPE,
) -> "subprocess.Popen[bytes]":
    # Windows hands a batch file's arguments to cmd.exe, and no quoting makes these safe there.
    if argv[0].lower().endswith((".cmd", ".bat")) and set("".join(argv[1:])) & set('"%!^&|<>\r\n'):
        raise InputError(f'{argv[0]} is a batch file, so its arguments cannot hold any of " % ! ^ & | < >')
    try:
        return subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            bufsize=0,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
    except ValueError as error:
        raise InputError(f"an argument cannot be passed to {argv[0]}: {error}") from error
    except OSError as error:
        raise CbhError(f"cannot start {argv[0]} in {cwd}: {error.strerror}") from error


def start_watchdog(group: int) -> "subprocess.Popen[bytes]":
    """Ends the group if we die without sending it a line, which covers the signals that we cannot catch."""
    if sys.platform == "win32":
        command = python_command("plugin.runner.windows_watchdog", str(group))
    else:
        command = ["/bin/sh", "-c", 'read done || kill -s KILL -- "-$0"', str(group)]
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _wait(child: "subprocess.Popen[bytes]", cancelled: Callable[[], bool], deadline: float) -> Stopped | None:
    # A thread, because `Popen.wait` with a timeout polls, which would add its interval to every run.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    while True:
        waiter.join(_POLL_SECONDS)
        if not waiter.is_alive():
            return None
        if cancelled():
            return "cancelled"
        if time.monotonic() >= deadline:
            return "timeout"


def end_tree(child: "subprocess.Popen[bytes]", mark: str) -> None:
    """Ends the child's group, its descendants, and daemons, which only the inherited `mark` ties to it."""
    from contextlib import suppress

    import psutil

    doomed = []
    if child.returncode is None:
        with suppress(psutil.Error):
            doomed = psutil.Process(child.pid).children(recursive=True)
    if sys.platform != "win32":
        with suppress(OSError):
            # First a signal that can be caught: make then deletes a target that is half written.
            os.killpg(child.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if mark in (process := psutil.Process(pid)).environ():
                doomed.append(process)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()
    child.wait()


class _Recorder:
    """Reads the pipes, a thread each, because Windows cannot select on them."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self._lock = threading.Lock()
        self._readers: list[threading.Thread] = []
        self._closed = False
        self._fault: Exception | None = None

    def follow(self, pipe: IO[bytes] | None, line_filter: LineFilter | None, excerpt: Excerpt) -> None:
        transform = WholeLines(line_filter) if line_filter else bytes
        reader = threading.Thread(target=self._read, args=(pipe, transform, excerpt), daemon=True)
        reader.start()
        self._readers.append(reader)

    def _read(self, pipe: IO[bytes], transform: LineFilter, excerpt: Excerpt) -> None:
        with pipe:
            while True:
                data = pipe.read(1 << 16)
                with self._lock:
                    if self._closed:
                        return
                    try:
                        kept = transform(data)
                    except Exception as fault:  # raised by `close`, in the caller's thread
                        self._fault = fault
                        return
                    excerpt.add(kept)
                    self.log.add(kept)
                if not data:
                    return

    def drain(self) -> bool:
        """Whether both pipes came to their end."""
        deadline = time.monotonic() + _DRAIN_SECONDS
        for reader in self._readers:
            reader.join(max(0, deadline - time.monotonic()))
        return not any(reader.is_alive() for reader in self._readers)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.log.close()
        if self._fault:
            raise self._fault
