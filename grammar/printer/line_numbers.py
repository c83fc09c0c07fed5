"""The value of `line!()` while printing: marked and of one width, so that its text can move."""

from collections.abc import Callable
from typing import Final

_MARK: Final = chr(0xD801)  # for the `u` of `u32`. Decoded UTF-8 cannot hold it.
_DIGITS: Final = 4


def movable(line: int) -> str:
    return f"{_padded(line)}{_MARK}32"


def shifted(text: str, shift: int) -> str:
    return _respelled(text, lambda line: _padded(line + shift) + _MARK) if shift else text


def spelled_out(text: str) -> str:
    return _respelled(text, lambda line: f"{line}u")


def _padded(line: int) -> str:
    return str(line).zfill(_DIGITS)


def _respelled(text: str, spell: Callable[[int], str]) -> str:
    parts = text.split(_MARK)
    for index in range(len(parts) - 1):
        head = parts[index].rstrip("0123456789")
        parts[index] = head + spell(int(parts[index][len(head) :]))
    return "".join(parts)
