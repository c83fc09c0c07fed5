"""Text with optional line breaks, and the choice of which to take."""

from __future__ import annotations

from typing import Final

from grammar.source import indent_of

WIDTH: Final = 100
_DEEPEST_INDENT: Final = 120  # or deep nesting would print quadratically
_NEVER_BREAK_UNDER: Final = 20
# Stands for a newline inside a literal until printing is done. Decoded UTF-8 cannot hold it.
RIGID_NEWLINE: Final = chr(0xD800)


class Break:
    """`flat` on one line; otherwise `before`, then a new line, indented or not."""

    __slots__ = ("before", "flat", "indent")

    def __init__(self, flat: str | None, indent: str, before: str = "") -> None:
        self.flat = flat  # None always breaks
        self.indent = indent
        self.before = before


IN: Final = Break("", "    ")
SPACE_IN: Final = Break(" ", "    ")
LINE_IN: Final = Break(None, "    ")
FILL_IN: Final = Break(" ", "    ")  # taken only where the line is full
OUT: Final = Break("", "")
SPACE_OUT: Final = Break(" ", "")
LINE: Final = Break(None, "")
EMPTY_LINE: Final = Break(None, "")  # goes before another break
BEFORE_BRACE: Final = Break(" ", "")  # taken only after a head that ends on an indented line
COMMA_OUT: Final = Break("", "", ",")
COMMA_SPACE_OUT: Final = Break(" ", "", ",")


class Box:
    """Parts that go on one line if they fit; if not, all of the box's own breaks are taken.

    A box that `hugs` keeps its breaks flat if it fits up to the first break of its last box: `f(|| {`.
    """

    __slots__ = ("flat", "head", "hugs", "parts")

    def __init__(self, parts: list[str | Box | Break], flat: str | None, hugs: bool) -> None:
        self.parts = parts
        self.flat = flat
        self.hugs = hugs
        self.head = -1


Doc = str | Box
Pieces = list[str | Box | Break]


def box(parts: Pieces, hugs: bool = False, widest: int = WIDTH) -> Doc:
    texts: list[str] = []
    for part in parts:
        text = part if isinstance(part, str) else part.flat
        if text is None:
            return Box(parts, None, hugs)
        texts.append(text)
    flat = "".join(texts)
    if len(flat) < _NEVER_BREAK_UNDER:
        return flat
    return Box(parts, flat if len(flat) <= widest else None, hugs)


def lines(text: str) -> Doc:
    """Text whose later lines are indented with the line that it starts on."""
    if "\n" not in text:
        return text
    first, rest = text.split("\n", 1)
    return Box([first, LINE, rest], None, False)


def flat_text(doc: Doc) -> str | None:
    return doc if isinstance(doc, str) else doc.flat


def indented(text: str, indent: str) -> str:
    """Indents every line but the first, leaving empty ones empty."""
    if not indent:
        return text
    rows = text.split("\n")
    last = len(rows) - 1
    for index in range(1, last + 1):
        if rows[index] or index == last:  # more text may follow on the last one
            rows[index] = indent + rows[index]
    return "\n".join(rows)


def render(doc: Doc, indent: str = "", column: int = 0, width: int = WIDTH) -> str:
    if isinstance(doc, str):
        return doc
    writer = _LineWriter(indent, column, width)
    writer.write(doc, 1)
    return "".join(writer.out)


def _head(doc: Box) -> int:
    """The width up to the first place where a line could end."""
    if doc.head < 0:
        doc.head = _until_break(doc.parts, 0, 0)
    return doc.head


def _until_break(parts: Pieces, start: int, otherwise: int) -> int:
    width = 0
    for index in range(start, len(parts)):
        part = parts[index]
        if isinstance(part, Break):
            return width
        if isinstance(part, Box):
            return width + _head(part)
        width += len(part)
        if width > WIDTH:
            return width
    return width + otherwise


class _LineWriter:
    def __init__(self, indent: str, column: int, width: int) -> None:
        self.out: list[str] = []
        self.indent = indent
        self.column = column
        self.width = width

    def write(self, doc: Box, trailing: int) -> None:
        if doc.flat is not None and self.column + len(doc.flat) + trailing <= self.width:
            self.text(doc.flat)
            return
        base = self.indent
        parts = doc.parts
        keep_flat = self.width > WIDTH or (doc.hugs and self.can_hug(parts))
        for index, part in enumerate(parts):
            if isinstance(part, str):
                self.text(part)
            elif isinstance(part, Box):
                self.write(part, _until_break(parts, index + 1, trailing))
            elif part.flat is not None and (
                keep_flat
                or (part is FILL_IN and self.next_fits(parts[index + 1]))
                or (part is BEFORE_BRACE and self.indent == base)
            ):
                self.text(part.flat)
            elif part is EMPTY_LINE:
                self.out.append("\n")
            else:
                self.indent = base + part.indent if len(base) < _DEEPEST_INDENT else base
                self.out.append(f"{part.before}\n{self.indent}")
                self.column = len(self.indent)

    def text(self, text: str) -> None:
        if "\n" in text:
            text = indented(text, self.indent)
            self.column = len(text) - text.rindex("\n") - 1
            self.indent = indent_of(text[len(text) - self.column :])
        else:
            self.column += len(text)
        self.out.append(text)

    def next_fits(self, part: str | Box | Break) -> bool:
        text = part if isinstance(part, str) else part.flat
        return self.column + (len(text) if text is not None else 20) + 2 <= self.width

    def can_hug(self, parts: Pieces) -> bool:
        last = len(parts) - 1
        while last >= 0 and not isinstance(parts[last], Box):
            last -= 1
        column = self.column
        for index in range(last + 1):
            part = parts[index]
            if index == last and isinstance(part, Box):
                return column + _head(part) <= self.width
            text = part if isinstance(part, str) else part.flat
            if text is None:
                break
            column += len(text)
        return False
