"""Module files inside their parent's text.

Each file is printed on its own, with a mark where a child goes. So its text is indented and copied once,
however deep it lies.
"""

from typing import Final

from grammar.kinds import Kind
from grammar.printer.layout import RIGID_NEWLINE, indented
from grammar.printer.line_numbers import spelled_out
from grammar.source import indent_of
from grammar.tokens import made_group
from grammar.tree import Body, Delimited

_MARK: Final = chr(0xD802)


class InlinedFile(Delimited):
    """A module's braces. Without a `body`, the printer has been given the text for `key`."""

    __slots__ = ("key",)

    def __init__(self, key: str, body: Body | None) -> None:
        if body is None:
            super().__init__(Kind.INLINED_FILE, [], made_group("{", []))
        else:
            super().__init__(Kind.INLINED_FILE, [body], body.group)
        self.key = key  # on one line


def mark_for(file: InlinedFile) -> str:
    return f"{_MARK}{file.key}{_MARK}"


def spliced(text: str, files: dict[str, str], newline: str = "\n") -> str:
    """`text` with the files put in and the line numbers spelled out. `newline` ends the files' lines."""
    out: list[str] = []
    _splice(text, files, newline, out)
    return "".join(out)


def _splice(text: str, files: dict[str, str], newline: str, out: list[str]) -> None:
    parts = text.split(_MARK) if files else [text]
    indent = ""
    for index in range(0, len(parts) - 1, 2):
        before, inner = parts[index], files[parts[index + 1]]
        out.append(spelled_out(before))
        if index == 0 or "\n" in before:
            indent = indent_of(before[before.rfind("\n") + 1 :])
        if inner:
            inner = indented("{\n" + inner, indent + "    ") + f"\n{indent}}}"
        _splice((inner or "{}").replace("\n", newline).replace(RIGID_NEWLINE, newline), files, newline, out)
    out.append(spelled_out(parts[-1]))  # piece by piece, since one mark makes a whole string twice as large
