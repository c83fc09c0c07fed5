"""JSON objects, one a line, over a pair of pipes."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, Self

Message = dict[str, Any]


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._lock = threading.Lock()

    @classmethod
    def claim_stdio(cls) -> Self:
        """Takes stdin and stdout for itself, so that a stray read or print cannot touch the messages."""
        channel = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        return channel

    def __iter__(self) -> Iterator[Message]:
        """Ends when the other side is gone, even if it went in the middle of a line."""
        with self._incoming:
            for line in self._incoming:
                # Anything else was printed by a start-up script of the interpreter.
                if line.startswith(b'{"') and line.endswith(b"\n"):
                    yield json.loads(line)

    def send(self, message: Message) -> None:
        """Sending to a side that is gone does nothing: the reader is the one who learns of it."""
        data = json.dumps(message).encode() + b"\n"
        with self._lock, suppress(OSError, ValueError):
            self._outgoing.write(data)
            self._outgoing.flush()

    def hang_up(self) -> None:
        with self._lock, suppress(OSError):
            self._outgoing.close()
