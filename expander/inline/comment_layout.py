"""Puts comments into printed text, next to the tokens that they belong to."""

from __future__ import annotations

from enum import Enum, auto
from typing import Final, NamedTuple

from grammar.source import Source, indent_of
from grammar.tree import Node

_FARTHEST_PAIR: Final = 12


class Side(Enum):
    ABOVE = auto()  # on lines of its own
    BEFORE = auto()  # `/* this */ token`
    AFTER = auto()  # `token /* this */`
    LINE_END = auto()


class Leaf(NamedTuple):
    text: str
    source: Source
    start: int
    stop: int
    element: Node | None  # the statement, item, arm or argument that it is in


class Placed(NamedTuple):
    leaf: int
    side: Side
    text: str


def paired(leaves: list[Leaf], printed: list[Leaf]) -> list[int]:
    """For each leaf, the printed token that is it or is nearest. Printing adds and drops punctuation."""
    pairs: list[int] = []
    position = 0
    while len(pairs) < len(leaves):
        dropped, added = _next_pair(leaves, len(pairs), printed, position)
        pairs += [max(position - 1, 0)] * dropped
        position += added
        pairs.append(min(position, len(printed) - 1))
        position = min(position + 1, len(printed))
    return pairs[: len(leaves)]


def _next_pair(leaves: list[Leaf], index: int, printed: list[Leaf], position: int) -> tuple[int, int]:
    for distance in range(_FARTHEST_PAIR):
        for dropped in range(distance + 1):
            one, other = index + dropped, position + distance - dropped
            if one < len(leaves) and other < len(printed) and leaves[one].text == printed[other].text:
                return dropped, distance - dropped
    return 0, 0


class CommentLayout:
    """The first and the last line of the text may be shared with other code."""

    def __init__(self, text: str, indent: str, ends_line: bool, above: list[str] | None) -> None:
        self.text = text
        self.indent = indent
        self.ends_line = ends_line
        self.above = above
        self.insertions: dict[int, list[str]] = {}

    def add(self, comment: Placed, token: Leaf | None) -> None:
        text, side = self.text, comment.side
        if token is None:
            self._above(0, comment.text, "")
            return
        line_start = text.rfind("\n", 0, token.start) + 1
        line_end = text.find("\n", token.stop)
        line = text[line_start : line_end if line_end >= 0 else len(text)]
        if not comment.text:
            line_above = text[text.rfind("\n", 0, max(line_start - 1, 0)) + 1 : line_start].strip()
            if (
                line_above.endswith((";", "}", ","))
                and not text[line_start : token.start].strip()
                and token.text not in ")]}"
            ):
                self._insert(line_start, "\n")
        elif side is Side.BEFORE:
            self._insert(token.start, comment.text + " ")
        elif side is Side.AFTER:
            self._insert(token.stop, " " + comment.text)
        elif side is Side.LINE_END and self._can_end(line, line_end):
            self._insert(line_start + len(line), " " + comment.text)
        elif line.lstrip().startswith(token.text) and token.text in ")]}" and line_start:
            self._above(line_start, comment.text, "    " if side is Side.ABOVE else "")
        else:
            is_inside = bool(text[line_start : token.start].strip())
            self._above(self._above_attributes(line_start) if is_inside else line_start, comment.text, "")

    def _above_attributes(self, line_start: int) -> int:
        """The attributes of an item stay with it."""
        while line_start > 0:
            earlier = self.text.rfind("\n", 0, line_start - 1) + 1
            if not self.text[earlier:line_start].lstrip().startswith(("#[", "///")):
                break
            line_start = earlier
        return line_start

    def _can_end(self, line: str, line_end: int) -> bool:
        is_free = "//" not in line and (line_end if line_end >= 0 else len(self.text)) not in self.insertions
        return is_free and (line_end >= 0 or self.ends_line)

    def _above(self, line_start: int, comment: str, deeper: str) -> None:
        if not comment:
            return
        if line_start:
            indent = indent_of(self.text[line_start : line_start + 200]) + deeper
            self._insert(line_start, indent + comment.replace("\n", "\n" + indent) + "\n")
        elif self.above is not None:
            self.above.append(comment)
        else:
            newline = "\n" + self.indent
            self._insert(-1, comment.replace("\n", newline) + newline)

    def _insert(self, offset: int, text: str) -> None:
        self.insertions.setdefault(offset, []).append(text)

    def finished(self) -> str:
        pieces: list[str] = []
        position = 0
        for offset in sorted(self.insertions):
            pieces += [self.text[position : max(offset, 0)], *self.insertions[offset]]
            position = max(offset, 0)
        return "".join(pieces) + self.text[position:]
