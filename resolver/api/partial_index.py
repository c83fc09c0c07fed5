"""What is stored of a crate that is indexed only as far as questions have needed."""

from enum import Enum
from typing import Any, NamedTuple

from resolver.api.index import Index

# Where an item is: its ordinal in its file, after those of the `mod` items that lead to the file.
# It is the same in every process, so one can go on with the index that another began.
ItemPosition = tuple[int, ...]


class ImplOrigin(Enum):
    ATTRIBUTES = 0  # a type's derives, and what an imported type extends
    WRITTEN = 1
    BINDINGS = 2  # the functions that an `extern` block gives an imported type


class FoundImpls(NamedTuple):
    numbers: list[int]
    naming: list[int]  # those that only have the type as an argument
    calls: list[tuple[Any, ...]]  # of proc macros, on the type and on these impls
    is_everywhere: bool  # False if modules that are off were passed over
    has_too_many_aliases: bool  # so that the impls written for those were not looked for


class PartialIndex(Index):
    """Rows are only added, so a number keeps its meaning."""

    def __init__(self, is_huge: bool) -> None:
        super().__init__()
        self.is_huge = is_huge  # even its text is searched only where its features are on
        self.positions: dict[int, ItemPosition] = {}  # by the item's number
        self.impls_from: dict[tuple[int, ItemPosition], list[int]] = {}  # by `ImplOrigin` and place
        self.answers: dict[tuple[Any, ...], Any] = {}  # by the indexer's method and its arguments
        self.skims = b""
        self.times_grown = 0  # how many questions it could not answer as it was
