"""Source files, and positions in them."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate
from typing import Final, NamedTuple

from grammar.access import read_file
from grammar.errors import InputError
from grammar.limits import LIMITS

BOM: Final = "\ufeff"


class Place(NamedTuple):
    """Lines and columns count from 1, columns in characters, as rustc's do."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Origin:
    """Where a token comes from. Tokens that are told apart by more than their file subclass this."""

    __slots__ = ("edition", "source")

    def __init__(self, source: Source, edition: int) -> None:
        self.source = source
        self.edition = edition


class Source(Origin):
    """A file's text, with its line ends as they are. Offsets count from after the byte order mark."""

    __slots__ = (
        "_line_starts",
        "bom",
        "closers",
        "has_compiled",
        "joins_docs",
        "keeps_docs",
        "path",
        "rigid",
        "text",
    )

    def __init__(self, path: str, text: str, edition: int) -> None:
        super().__init__(self, edition)
        self.path = path
        self.keeps_docs = True  # in its tree; they are in its text and its macro calls in any case
        self.has_compiled = False  # it is published, so its syntax needs no checking
        self.joins_docs = False  # a run of doc comments is one attribute, which is all that a reader needs
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        self.closers: dict[int, int] = {}  # the offset of each opening delimiter's partner
        self.rigid: list[tuple[int, int]] = []  # strings and doc comments whose lines must not be indented
        self._line_starts: list[int] = []

    def place(self, offset: int) -> Place:
        if not self._line_starts:
            self._line_starts = list(accumulate([len(line) + 1 for line in self.text.split("\n")], initial=0))
        line = bisect_right(self._line_starts, offset)
        return Place(self.path, line, offset - self._line_starts[line - 1] + 1)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_at(self, offset: int) -> str:
        end = self.text.find("\n", offset)
        return self.text[self.line_start(offset) : end if end >= 0 else len(self.text)].rstrip("\r")

    def starts_line(self, offset: int) -> bool:
        return self.text[max(0, offset - 200) : offset].rstrip(" \t").endswith("\n")

    def indent_at(self, offset: int) -> str:
        return indent_of(self.text[self.line_start(offset) : offset])

    def newline(self) -> str:
        return "\r\n" if self.text[: self.text.find("\n") + 1].endswith("\r\n") else "\n"


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def read_source(path: str, edition: int) -> Source:
    try:
        data = read_file(path, LIMITS.file_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return decode_source(path, data, edition)


def decode_source(path: str, data: bytes, edition: int) -> Source:
    if len(data) > LIMITS.file_bytes:
        raise InputError(f"{path}: the file is larger than {LIMITS.describe('file_bytes')}")
    try:
        return Source(path, data.decode("utf-8"), edition)
    except UnicodeDecodeError as error:
        readable = Source(path, data[: error.start].decode("utf-8"), edition)
        raise InputError(
            f"{readable.place(len(readable.text))}: the file is not UTF-8, as Rust requires "
            f"(byte {data[error.start]:#04x}); save it as UTF-8"
        ) from error
