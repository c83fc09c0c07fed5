"""Scores search by whether a wanted item is among the first three."""

import re
from pathlib import Path
from typing import NamedTuple

from corpus.processes import read
from resolver.api.library import Library
from resolver.api.search.questions import search

_HERE = Path(__file__).parent
PLAIN, VAGUE, PROSE, VAGUE_WIDE, VARIED, ASSORTED, SMALL, FRESH = (
    _HERE / f"queries{name}.txt"
    for name in ("", "-vague", "-prose", "-wide", "-varied", "-assorted", "-small", "-fresh")
)
# The queries that are asked in each workspace.
SETS = {
    _HERE / "pinned.toml": (PLAIN, VAGUE, PROSE),
    _HERE / "wide.toml": (VAGUE_WIDE,),
    _HERE / "varied.toml": (VARIED,),
    _HERE / "assorted.toml": (ASSORTED,),
    _HERE / "small.toml": (SMALL,),
    _HERE / "fresh.toml": (FRESH,),
}


class Query(NamedTuple):
    text: str
    crate: str | None
    kind: str | None
    wanted: list[str]

    def wants(self, path: str) -> bool:
        return any(path.startswith(one[:-1]) if one[-1] == "*" else path == one for one in self.wanted)


def load(path: Path) -> list[Query]:
    lines = [line for line in read(path).splitlines() if line and not line.startswith("#")]
    parsed = [re.fullmatch(r"(.+?)(?: @(\S+))?(?: #(\w+))? => (.+)", line) for line in lines]
    return [Query(found[1], found[2], found[3], found[4].split(" or ")) for found in parsed if found]


def failures(library: Library, queries: list[Query]) -> list[str]:
    failed = []
    for query in queries:
        paths = [hit.path for hit in search(library, query.text, query.kind, query.crate).hits]
        library.release()
        place = next((place for place, path in enumerate(paths, 1) if query.wants(path)), None)
        if place is None or place > 3:
            where = f"is number {place}" if place else "is not listed"
            failed.append(f"{query.text}: {query.wanted[0]} {where}; first are {', '.join(paths[:3])}")
    return failed
