"""What is kept of a process's output, in bounded memory."""

import os
import re
import time
from collections.abc import Callable
from typing import BinaryIO

from resolver.cache_files import cache_dir
from resolver.cargo.ownership import LOG_NAME, claim, is_ours, release
from resolver.store import sweep_once

# Output shorter than this is always shown whole, so it needs no file.
_LOG_FROM_BYTES = 400
_LOGS_KEPT = 50
_LOG_BYTES_KEPT = 2 << 30
_LARGEST_LOG = 4 << 30  # a loop that prints must not fill the disk before its timeout
_LONGEST_LINE = 16 << 20
_CONTROLS = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)


class Excerpt:
    """The first and the last `keep` bytes of a stream."""

    __slots__ = ("_head", "_keep", "_size", "_tail")

    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._head = bytearray()
        self._tail = bytearray()
        self._size = 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        room = self._keep - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._keep]

    def bytes_cut(self) -> int:
        return self._size - len(self._head) - len(self._tail)

    def text(self) -> str:
        cut = self.bytes_cut()
        mark = f"\n[... {cut:,} bytes cut ...]\n".encode() if cut else b""
        return (self._head + mark + self._tail).decode(errors="replace")


class Log:
    """Everything that a process wrote, in a file once it is too long to show. `path` is None until then."""

    __slots__ = ("_file", "_pending", "path")

    def __init__(self, enabled: bool) -> None:
        self.path: str | None = None
        self._pending = bytearray() if enabled else None
        self._file: BinaryIO | None = None

    def add(self, data: bytes) -> None:
        try:
            if self._file:
                self._file.write(data)
                if self._file.tell() > _LARGEST_LOG:
                    self._file.write(b"\n[... the rest was cut, at the log's limit of 4 GiB ...]\n")
                    self.close()
            elif self._pending is not None:
                self._pending += data
                if len(self._pending) > _LOG_FROM_BYTES:
                    self.path = _new_log_path()
                    self._file = open(self.path, "xb", buffering=0, opener=_private)  # noqa: SIM115
                    self._file.write(self._pending)
        except OSError:  # a full or read-only disk costs the log, not the run
            self.close()
            self.path = None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = self._pending = None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _new_log_path() -> str:
    """Also removes the oldest logs. The cache may be a folder that holds other things, and those stay."""
    folder = os.path.join(cache_dir(), "logs")
    sweep_once()
    os.makedirs(folder, exist_ok=True)
    total = 0
    logs = [os.path.join(folder, name) for name in os.listdir(folder) if re.fullmatch(LOG_NAME, name)]
    for age, old in enumerate(sorted(filter(is_ours, logs), reverse=True)):
        try:
            total += os.path.getsize(old)
            if age >= _LOGS_KEPT or total > _LOG_BYTES_KEPT:
                os.remove(old)
                release(old)
        except OSError:  # another run removed it first, or still has it open
            continue
    path = os.path.join(folder, f"{time.time_ns() // 1000}-{os.urandom(2).hex()}.log")
    claim(path)
    return path


class WholeLines:
    """Regroups a stream into blocks of whole lines for `read`, and passes on what that returns."""

    __slots__ = ("_partial", "_read")

    def __init__(self, read: Callable[[bytes], bytes]) -> None:
        self._read = read
        self._partial = bytearray()

    def __call__(self, data: bytes) -> bytes:
        """Empty `data` is the end of the stream."""
        end = data.rfind(b"\n") + 1
        if data and not end and len(self._partial) < _LONGEST_LINE:
            self._partial += data
            return b""
        block = bytes(self._partial) + data[:end]
        self._partial[:] = data[end:]
        return self._read(block)


def uncoloured(block: bytes) -> bytes:
    """Each kind of terminal has its own way to end a colour, and some add a shift character."""
    return re.sub(rb"\x1b(?:\[[0-9;:]*m\x0f?|\(B)", b"", block) if b"\x1b" in block else block


def plain(text: str) -> str:
    """`text` without colours, or anything else that a terminal would obey."""
    return re.sub(_CONTROLS, "", text.replace("\r\n", "\n").replace("\r", "\n"))


def without_middle(text: str, limit: int) -> str:
    """About `limit` characters: a third from the start and the rest from the end, where failures are."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 3], text[len(text) - limit * 2 // 3 :]
    if (line_end := head.rfind("\n")) > len(head) // 2:
        head = head[:line_end]
    if 0 <= (line_end := tail.find("\n")) < len(tail) // 2:
        tail = tail[line_end + 1 :]
    separator = "\n" if "\n" in text else " "
    return separator.join((head, "[... cut ...]", tail))


def streams_text(stdout: str, stderr: str, limit: int) -> list[str]:
    """The streams that are not blank, under their names. What one leaves of `limit` goes to the other."""
    stdout, stderr = plain(stdout).strip("\n"), plain(stderr).strip("\n")
    return [
        f"{name}:\n{without_middle(text.rstrip(), max(limit // 2, limit - len(other)))}"
        for name, text, other in (("stdout", stdout, stderr), ("stderr", stderr, stdout))
        if text.strip()
    ]


def where_is_the_rest(text: str, log: str | None) -> str:
    """Ends a text that has cuts with the way to see all of it."""
    if "cut ...]" not in text:
        return text
    return (
        f"{text}\nFull output: {log}" if log else f"{text}\nNo log was kept: narrow the command to see more."
    )
