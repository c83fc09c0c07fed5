"""rustc's line breaking at 78 columns, which shows in the strings that `stringify!` and `assert!` make."""

from __future__ import annotations

from typing import Final

_MARGIN: Final = 78
_NARROWEST: Final = 60


class Space:
    """A space that may become a line break, `offset` columns in from its block's indentation."""

    def __init__(self, width: int, offset: int, before_break: str = "") -> None:
        self.before_break = before_break
        self.width = width
        self.offset = offset


class BreakBlock:
    """A consistent block takes all of its breaks or none; the other kind fills each line."""

    def __init__(
        self, indent: int, parts: list[str | Space | BreakBlock], is_consistent: bool = False
    ) -> None:
        self.indent = indent
        self.parts = parts
        self.is_consistent = is_consistent
        self.width: int = sum([_width(part) for part in parts])


Words = list[str | Space | BreakBlock]

SPACE: Final = Space(1, 0)
NEWLINE: Final = Space(0xFFFF, 0)


def _width(part: str | Space | BreakBlock) -> int:
    return len(part.encode()) if isinstance(part, str) else part.width


def wrapped(words: Words) -> str:
    writer = _OppenPrinter()
    writer.write(BreakBlock(0, words), 0)
    return "".join(writer.out)


class _OppenPrinter:
    """Oppen's algorithm on a tree. A block or a space is as wide as the text up to the next break."""

    def __init__(self) -> None:
        self.out: list[str] = []
        self.room = _MARGIN
        self.indent = 0
        self.pending = ""

    def write(self, block: BreakBlock, trailing: int) -> None:
        is_broken = block.width + trailing > self.room
        outer_indent = self.indent
        if is_broken:
            self.indent += block.indent
        ahead = [trailing] * (len(block.parts) + 1)
        for index in range(len(block.parts) - 1, -1, -1):
            part = block.parts[index]
            ahead[index] = 0 if isinstance(part, Space) else ahead[index + 1] + _width(part)
        for index, part in enumerate(block.parts):
            if isinstance(part, BreakBlock):
                self.write(part, ahead[index + 1])
            elif isinstance(part, str):
                self.out.append(self.pending + part)
                self.pending = ""
                self.room -= _width(part)
            elif is_broken and (block.is_consistent or part.width + ahead[index + 1] > self.room):
                self.out.append(part.before_break + "\n")
                self.pending = " " * (self.indent + part.offset)
                self.room = max(_MARGIN - len(self.pending), _NARROWEST)
            else:
                self.pending += " "
                self.room -= 1
        self.indent = outer_indent
