"""What only a person at a terminal gets: colour, a progress line, and no stray control characters."""

import os
import re
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status

HIGHLIGHT_LIMIT = 200_000  # characters; beyond it, colouring takes longer than anyone would wait

# C0 and C1 controls but tab and line ends, and the marks that reorder text on the screen.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def shown(text: str, is_rust: bool) -> str:
    """`text` as it is safe and pleasant to put on a terminal."""
    text = _CONTROL.sub(lambda control: f"\\u{{{ord(control[0]):x}}}", text)
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return _highlighted(text) if is_rust and has_colour and 0 < len(text) <= HIGHLIGHT_LIMIT else text


def _highlighted(code: str) -> str:
    from rich.console import Console
    from rich.syntax import Syntax

    console = Console(force_terminal=True, soft_wrap=True)
    if console.legacy_windows:  # such a console would show the escape sequences
        return code
    with console.capture() as capture:
        console.print(Syntax(code, "rust", theme="ansi_dark").highlight(code), end="")
    return capture.get()


class ProgressLine:
    """One line on stderr, which appears with the first message and is gone after `close`."""

    def __init__(self) -> None:
        self._status: Status | None = None
        self._lock = threading.Lock()  # downloads report from several threads

    def __call__(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        line = Text(shown(" ".join(message.split()), is_rust=False), no_wrap=True, overflow="ellipsis")
        with self._lock:
            if self._status is None:
                self._status = Console(file=sys.stderr).status(line)
                self._status.start()
            else:
                self._status.update(line)

    def close(self) -> None:
        if self._status is not None:
            self._status.stop()
