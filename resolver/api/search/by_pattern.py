"""Finds a pattern in the text of crates' sources, examples and tests included."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from grammar.access import OutsideError, read_file
from grammar.errors import CbhError
from resolver.api.library import ApiCrate

_MOST_PER_FILE = 3
_GAP = rb"[^;{}]{0,200}?"


class MatchingLine(NamedTuple):
    crate: ApiCrate
    file: str
    number: int
    text: str


def _is_gap(token: str) -> bool:
    return token == "_" or (token[0] == "$" and len(token) > 1)


def _pattern(tokens: list[str]) -> re.Pattern[bytes]:
    """Spacing does not count. A lone `_` or `$name` stands for a short run of any text."""
    runs = []
    for is_gap, run in groupby(tokens, _is_gap):
        if not is_gap:
            pieces = []
            for token in run:
                edge = rb"\b" if token.isascii() and (token[0].isalnum() or token[0] == "_") else b""
                pieces.append(edge + re.escape(token.encode(errors="replace")) + edge)
            runs.append(rb"\s*+".join(pieces))
    # Each gap ends at the first place that it can, so several never multiply the work.
    return re.compile(runs[0] + b"".join(b"(?>" + _GAP + run + b")" for run in runs[1:]))


def lines_with(crates: list[ApiCrate], text: str) -> Iterator[MatchingLine]:
    tokens = re.findall(r"\$?\w+|\S", text)
    literals = [token.encode(errors="replace") for token in tokens if not _is_gap(token)]
    if not literals:
        return
    pattern = _pattern(tokens)
    for crate in crates:
        if crate.library.hooks.cancelled():
            raise CbhError("cancelled")
        with suppress(CbhError):  # a source that is not on disk
            for file in Inputs().rust_files(crate.crate.directory):
                with suppress(OSError, OutsideError):
                    data = read_file(file)
                    if all(literal in data for literal in literals):
                        for _, found in zip(range(_MOST_PER_FILE), pattern.finditer(data), strict=False):
                            start = data.rfind(b"\n", 0, found.start()) + 1
                            line = (
                                data[start : start + 400].partition(b"\n")[0].decode("utf-8-sig", "replace")
                            )
                            yield MatchingLine(crate, file, data.count(b"\n", 0, start) + 1, line.strip())
