"""The items of a proc-macro crate that one of its macros may run, going by the names that they use.

Two derives may declare the same attribute and each have a parser of its own:

    #[proc_macro_derive(Brew, attributes(tea))] pub fn brew(…) { brewing::expand(…) }
    #[proc_macro_derive(Pour, attributes(tea))] pub fn pour(…) { pouring::expand(…) }

A word that only `pouring::expand` looks for is then no key of `Brew`. A name that may mean several items
leads to all of them, so a macro may reach too much, and its keys are not lost.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import parse_file
from grammar.source import Source
from grammar.tokens import name_of
from grammar.tree import Item, first_token, last_token, without_attributes
from resolver.api.impl_headers import impl_types, type_name

_NO_CODE = r'"(?:[^"\\]|\\.)*"|\'\\?"\'|//.*'


class SourceItem(NamedTuple):
    file: str
    lines: range
    kind: Kind
    name: str  # of an impl, that of its type
    text: str

    @property
    def module(self) -> str:
        folder, name = os.path.split(self.file.removesuffix(".rs"))
        return os.path.basename(folder) if name == "mod" else name


class MacroReach:
    def __init__(self, files: dict[str, str]) -> None:
        self._items = [item for file, text in files.items() for item in _items(file, text)]
        self._declared: dict[str, list[SourceItem]] = {}
        self._imports: dict[str, list[set[str]]] = {}  # the words of each `use` of a file
        for item in self._items:
            for name in _names(item):
                self._declared.setdefault(name, []).append(item)
            if item.kind is Kind.USE:
                self._imports.setdefault(item.file, []).append(set(re.findall(r"\w+", item.text)))
        self._uses: dict[SourceItem, set[SourceItem]] = {}
        self._impls: dict[SourceItem, list[SourceItem]] = {}
        for impl in [item for item in self._items if item.kind is Kind.IMPL]:
            types = [one for one in self._meant(impl.file, "", impl.name) if one.name == impl.name]
            for one in types:
                self._impls.setdefault(one, []).append(impl)
            for method in () if types else re.findall(r"\bfn (\w+)", impl.text):  # it extends another's type
                self._declared.setdefault(method, []).append(impl)

    def at(self, file: str, line: int) -> list[SourceItem]:
        return [item for item in self._items if item.file == file and line in item.lines]

    def quoting(self, word: str) -> list[SourceItem]:
        return [item for item in self._items if f'"{word}"' in item.text]

    def reached_from(self, file: str, line: int) -> set[SourceItem]:
        """Empty if no item is there."""
        waiting = self.at(file, line)
        reached = set(waiting)
        for item in waiting:
            onward = self._used_by(item) - reached
            reached |= onward
            waiting += onward
        return reached

    def _used_by(self, item: SourceItem) -> set[SourceItem]:
        if item not in self._uses:
            used = self._uses[item] = set(self._impls.get(item, ()))
            for path in set(re.findall(r"\.?\w+(?:::\w+)*", re.sub(_NO_CODE, "", item.text))):
                names = path.removeprefix(".").split("::")
                for before, name in zip(["." if path[0] == "." else "", *names], names, strict=False):
                    used.update(self._meant(item.file, before, name))
        return self._uses[item]

    def _meant(self, file: str, before: str, name: str) -> list[SourceItem]:
        """`before` is the segment in front of the name, `.` for a method, or else empty."""
        named = self._declared.get(name, [])
        if len(named) < 2:
            return named
        if before:
            return [item for item in named if item.module == before and item.name == name] or named
        imported = set[str]().union(*(words for words in self._imports.get(file, ()) if name in words))
        near = [
            item for item in named if item.name == name and (item.file == file or item.module in imported)
        ]
        return near or named


def _items(file: str, text: str) -> Iterator[SourceItem]:
    source = Source(file, text, 2021)
    with suppress(CbhError):  # it may be a template, and no Rust
        for attributed in parse_file(source).children():
            node = without_attributes(attributed)
            start, end = first_token(attributed).pos, last_token(attributed).end
            name = name_of(node.name) if isinstance(node, Item) and node.name else ""
            if node.kind is Kind.IMPL:
                name = type_name(impl_types(node)[-1])
            lines = range(source.place(start).line, source.place(end).line + 1)
            yield SourceItem(file, lines, node.kind, name, text[start:end])


def _names(item: SourceItem) -> set[str]:
    """Those by which other items may use it."""
    if item.kind is Kind.IMPL:
        return set()
    if item.kind is Kind.USE:
        return set(re.findall(r"\bas (\w+)", item.text))
    if item.kind is Kind.MACRO_CALL:  # it may declare any of its words
        return set(re.findall(r"\w+", item.text))
    is_holder = item.kind in (Kind.MODULE, Kind.TRAIT)
    inside = re.findall(r"\b(?:fn|struct|enum|trait|const|static|type) (\w+)", item.text) if is_holder else []
    return {item.name, *inside} - {""}
