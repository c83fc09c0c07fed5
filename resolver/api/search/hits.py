"""What a search gives."""

from typing import NamedTuple


class Hit(NamedTuple):
    id: str  # for `read`
    path: str
    kind: str
    crate: str
    version: str
    summary: str
    remark: str = ""
    signature: str = ""  # of a function


class Hits(NamedTuple):
    query: str
    hits: tuple[Hit, ...]
    more: bool  # the limit cut the list
    notes: tuple[str, ...]
    not_covered: tuple[str, ...] = ()  # the packages that were not indexed in time

    @property
    def ok(self) -> bool:
        return bool(self.hits)
