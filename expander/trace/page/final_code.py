"""What each call comes to in the end, as a range in the text of its outermost call.

That call is printed twice: as in the output, and with a mark at each end of every call inside it. Marks take
room and so move line breaks. The two texts differ only in white space and commas, so a mark's place is
carried over by counting the other characters.
"""

from __future__ import annotations

import re
from copy import copy
from typing import Final

from expander.trace.steps import Branch
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.printer.formatting import Printer
from grammar.tokens import made
from grammar.tree import Node

# Decoded UTF-8 cannot hold these. A step's number stands between them.
_MARK: Final = chr(0xD803)
_LAYOUT: Final = r"\s,"


class FinalCode:
    def __init__(self, branches: list[Branch], edits: Edits, printer: Printer) -> None:
        plain = copy(edits)
        plain.comments = {}
        marked = copy(plain)
        marked.table = dict(edits.table)
        for branch in branches:
            replacement = edits.replacement(branch.record.call)
            if replacement is not None:
                marked.table[edits.current(branch.record.call)] = _between_marks(replacement, branch.number)
        self.edits = edits
        self.plain, self.marked = Printer(printer.edition, plain), Printer(printer.edition, marked)
        self.plain.files = self.marked.files = dict(printer.files)
        self.ranges: dict[int, list[int]] = {}  # by a step's number, in JavaScript's units

    def text(self, root: Branch) -> str | None:
        """None for a call that stays as written. Finds the `ranges` of the steps below it."""
        replacement = self.edits.replacement(root.record.call)
        if replacement is None:
            return None
        text = self.plain.text(replacement)
        if root.children:
            self.find_ranges(_in_utf16_units(text), _in_utf16_units(self.marked.text(replacement)))
        self.ranges[root.number] = [0, len(_in_utf16_units(text))]
        return text

    def find_ranges(self, text: str, marked: str) -> None:
        offsets = [found.start() for found in re.finditer(f"[^{_LAYOUT}]", text)]
        parts = re.sub(f"[{_LAYOUT}]+", "", marked).split(_MARK)
        starts: dict[int, int] = {}
        count = 0
        for before, label in zip(parts[::2], parts[1::2], strict=False):
            count += len(before)
            number = int(label)
            if number not in starts:
                starts[number] = count
            else:
                start = starts.pop(number)
                self.ranges[number] = [offsets[start], offsets[count - 1] + 1] if start < count else [0, 0]


def _between_marks(replacement: Node, number: int) -> Node:
    mark = Node(Kind.WORD, [made(f"{_MARK}{number}{_MARK}")])
    if replacement.kind is Kind.SEQUENCE:
        return Node(Kind.SEQUENCE, [mark, *replacement.parts, mark])
    return Node(Kind.WORD, [mark, replacement, mark])


def _in_utf16_units(text: str) -> str:
    return re.sub("[\U00010000-\U0010ffff]", "??", text)
