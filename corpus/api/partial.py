"""Holds a partial index to the whole one: each read has to give the same answer from both."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from corpus.api.rustdoc_reference import library_in
from resolver import store
from resolver.api.index import joined
from resolver.api.library import Library
from resolver.api.read.answer_types import ItemAnswer, NoAnswer
from resolver.api.read.details import read
from resolver.api.stored_index import Extent

_READS_FROM_ONE_INDEX = 3  # then it starts empty again, or early reads would open what later ones miss


class ChangedAnswer(NamedTuple):
    path: str
    field: str
    whole: object
    partial: object

    def __str__(self) -> str:
        whole, partial = self.whole, self.partial
        if type(whole) is tuple and type(partial) is tuple:
            whole, partial = (
                [one for one in whole if one not in partial],
                [one for one in partial if one not in whole],
            )
        return f"{self.path}, {self.field}: whole {whole!s:.300}, partial {partial!s:.300}"


def _answer(library: Library, path: str) -> ItemAnswer | NoAnswer:
    try:
        return read(library, path)
    finally:
        library.release()


def sampled_paths(library: Library, name: str, count: int) -> list[str]:
    """Types and traits are favoured, since their impls are what a partial index has to search for."""
    index = library.whole(library.named(name)).index
    items = [index.item(number) for number in range(len(index.items))]
    holders = {
        item.path for item in items if item.kind in ("struct", "enum", "trait", "type_alias", "module")
    }
    chance = random.Random(name)
    chosen = chance.sample(sorted(holders), min(len(holders), count * 2 // 3))
    chosen += [item.path for item in chance.sample(items, min(len(items), count - len(chosen)))]
    return [joined(name, path) for path in chosen]


def differences(folder: Path, name: str, paths: list[str]) -> Iterator[ChangedAnswer]:
    whole = library_in(folder)
    whole.large_bytes = whole.large_indirect_bytes = whole.giant_bytes
    whole.named(name).set_extent(Extent.WHOLE)
    expected = [_answer(whole, path) for path in paths]
    for number, (path, wanted) in enumerate(zip(paths, expected, strict=True)):
        if number % _READS_FROM_ONE_INDEX == 0:
            store.RESIDENT.clear()
        partial = library_in(folder)  # a new one, which has to go on from what the last one stored
        partial.may_write, partial.large_bytes = False, partial.giant_bytes
        partial.named(name).set_extent(Extent.PARTIAL)
        found = _answer(partial, path)
        if type(found) is not type(wanted):
            yield ChangedAnswer(path, "found", wanted, found)
        elif isinstance(wanted, ItemAnswer):
            for field, one, other in zip(wanted._fields, wanted, found, strict=True):
                if one != other:
                    yield ChangedAnswer(path, field, one, other)
