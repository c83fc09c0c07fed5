"""Answers "who calls X": the functions of the workspace that name an item."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from resolver.api.index import ITEM_KINDS
from resolver.api.library import Library
from resolver.api.read.item_paths import PathMiss, find
from resolver.api.read.path_walk import Found, own_path
from resolver.api.search.by_name import exact
from resolver.api.search.catalog import Catalog
from resolver.api.uses.finder import uses_of
from resolver.api.uses.records import Use

_MOST_MEANINGS = 6


class Caller(NamedTuple):
    item: str
    uses: list[Use]  # in one function


def callers(
    library: Library, scope: Callable[[], list[Catalog]], name: str
) -> tuple[list[Caller], list[str]]:
    """A name that is not a whole path stands for each item that ends so."""
    meant: list[Found] = []
    notes: list[str] = []
    first = name.partition("::")[0]
    if "::" in name and (
        first in ("crate", "std", "core")
        or any(one.name == first for one in (*library.members, *library.direct))
    ):
        with suppress(PathMiss):
            meant = [find(library, name).members[0].found]
    if not meant:
        rows = [
            row
            for row in exact(scope(), name.removesuffix("!").split("::"), sorted(ITEM_KINDS), 200)
            if f"::{row.path}".endswith(f"::{name.removesuffix('!')}")
        ]
        identifiers = list(dict.fromkeys([row.id for row in rows]))
        for identifier in identifiers[:_MOST_MEANINGS]:
            with suppress(PathMiss):
                meant.append(find(library, identifier).members[0].found)
        if len(identifiers) > _MOST_MEANINGS:
            notes.append(
                f"Only {_MOST_MEANINGS} of the items named `{name}` were followed; give more of the path."
            )
    if not meant:
        return [], [f"Nothing searched is named `{name}`."]
    listed, remarks = uses_of(library, meant)
    found = [
        Caller(own_path(item), list(uses))
        for item, all_uses in zip(meant, listed, strict=True)
        for _, uses in groupby(
            sorted(all_uses, key=lambda use: (bool(use.doubt), use.file, use.within, use.line)),
            key=lambda use: (bool(use.doubt), use.file, use.within),
        )
    ]
    found.sort(
        key=lambda caller: (bool(caller.uses[0].doubt), all(use.role == "import" for use in caller.uses))
    )
    if not found:
        notes.append(f"The workspace does not use {' or '.join(map(own_path, meant))}.")
    return found, notes + [f"{remark[0].upper()}{remark[1:]}." for remark in remarks]
