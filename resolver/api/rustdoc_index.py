"""Rustdoc JSON as an index of its own, for what a source cannot tell: proc macros' output and auto traits."""

import os
from collections import deque
from typing import cast

from expander.incremental.inputs import Inputs
from resolver import store
from resolver.api import rustdoc_text
from resolver.api.index import (
    ALWAYS,
    BLANKET,
    CONDITIONAL,
    FROM_RUSTDOC,
    HIDDEN,
    NEGATIVE,
    NONE,
    ApiItem,
    Impl,
    Index,
    ItemKind,
    Refs,
    flag_if,
    joined,
)
from resolver.api.keys import api_key
from resolver.api.rustdoc_text import Json, variant
from resolver.api.stored_index import NO_NEEDS, StoredIndex, save_index

_KINDS = {
    "constant": "const",
    "struct_field": "field",
    "trait_alias": "trait",
    "bang": "macro",
    "attr": "attribute",
}


def kind_of(item: Json, is_member: bool = False) -> ItemKind:
    kind, content = variant(item["inner"])
    kind = content["kind"] if kind == "proc_macro" else "method" if kind == "function" and is_member else kind
    return cast(ItemKind, _KINDS.get(kind, kind))  # rustdoc's other words are ours too


def is_hidden(item: Json) -> bool:
    return any("doc(hidden)" in str(attribute) for attribute in item["attrs"])


def member_ids(item: Json) -> list[Json]:
    """Of its fields, variants or associated items."""
    kind, content = variant(item["inner"])
    if kind in ("struct", "variant"):
        shape, fields = variant(content["kind"])
        listed = (
            (fields if kind == "struct" else []) if shape == "tuple" else fields["fields"] if fields else []
        )
        return [field for field in listed if field is not None]
    key = {"enum": "variants", "union": "fields", "trait": "items", "impl": "items"}.get(kind)
    return list(content[key]) if key else []


class _JsonReader:
    def __init__(self, document: Json) -> None:
        self.index = Index()
        self._items: dict[str, Json] = document["index"]
        self._paths: dict[str, Json] = document["paths"]
        self._numbers: dict[str, int] = {}
        self._file_numbers: dict[str, int] = {}
        self._modules: deque[tuple[Json, int]] = deque()
        self._add(self._items[str(document["root"])], "", 0)
        while self._modules:
            module, number = self._modules.popleft()
            self.index.scopes[number] = {}
            self._fill(module, number, set())
        for key, number in list(self._numbers.items()):
            kind, content = variant(self._items[key]["inner"])
            for impl in self._known(content["impls"]) if kind in ("struct", "enum", "union") else ():
                self._add_impl(impl, number)

    def _known(self, ids: list[Json]) -> list[Json]:
        """Less what is private, which `--document-private-items` puts in."""
        items = [self._items[key] for key in map(str, ids) if key in self._items]
        return [item for item in items if item["visibility"] in ("public", "default")]

    def _span(self, item: Json) -> tuple[int, int, int]:
        span = item.get("span")
        if not span or item["crate_id"]:
            return NONE, 0, 0
        # Relative to where rustdoc ran, which for a package in a workspace is not its own folder.
        name = span["filename"].replace("\\", "/")
        file = "src/" + name.rpartition("/src/")[2] if "/src/" in name else name
        if os.path.isabs(file) or ".." in file.split("/") or ":" in file:
            return NONE, 0, 0
        if file not in self._file_numbers:
            self._file_numbers[file] = len(self.index.files)
            self.index.files.append(file)
        return self._file_numbers[file], span["begin"][0], span["end"][0]

    def _add(self, item: Json, path: str, flags: int, owner: int = NONE, impl: int = NONE) -> int:
        key = str(item["id"])
        if key in self._numbers:
            return self._numbers[key]
        kind = kind_of(item, owner != NONE) if path else "crate"
        flags |= FROM_RUSTDOC | flag_if(HIDDEN, is_hidden(item))
        notice = item["deprecation"]
        deprecated = notice and ": ".join(
            filter(None, [notice["since"] and f"since {notice['since']}", notice["note"]])
        )
        signature, docs = rustdoc_text.signature(item, self._items), item["docs"] or ""
        row = ApiItem(kind, item["name"], path, flags, ALWAYS, signature, docs, self._span(item), deprecated)
        number = self._numbers[key] = self.index.add_item(row._replace(owner=owner, impl=impl))
        if kind in ("module", "crate"):
            self._modules.append((item, number))
        elif members := self._known(member_ids(item)):
            self.index.members[number] = [
                self._add(one, joined(path, one["name"]), flags, number) for one in members
            ]
        return number

    def _fill(self, source: Json, number: int, seen: set[str]) -> None:
        """Gives a module the names of `source`, which is itself or what one of its globs opens."""
        seen.add(str(source["id"]))
        module, scope = self.index.item(number), self.index.scopes[number]
        content = variant(source["inner"])[1]
        for item in self._known(content.get("items") or content.get("variants") or []):
            kind, use = variant(item["inner"])
            name, target = (
                (use["name"], self._items.get(str(use["id"]))) if kind == "use" else (item["name"], item)
            )
            if kind == "use" and use["is_glob"]:
                if target and str(target["id"]) not in seen:
                    self._fill(target, number, seen)
            elif target and name and kind not in ("impl", "extern_crate"):
                added = self._add(target, joined(module.path, name), module.flags)
                scope.setdefault(name, []).append((added, ALWAYS, is_hidden(item), ""))

    def _refs(self, path: Json) -> Refs:
        key = str(path["id"])
        if key in self._numbers:
            return (self._numbers[key],)
        segments = self._paths[key]["path"] if key in self._paths else []
        if segments and segments[0] in ("std", "core", "alloc"):  # defined deeper than they are public
            segments = ["std", *segments[1:2], *segments[2:][-1:]] if segments[1] != "os" else segments
        return ("::".join(segments),) if segments else ()

    def _add_impl(self, item: Json, number: int) -> None:
        impl, owner = item["inner"]["impl"], self.index.item(number)
        trait = impl["trait"]
        name = rustdoc_text.path({**trait, "args": None}).rpartition("::")[2] if trait else ""
        flags = (
            FROM_RUSTDOC
            | flag_if(NEGATIVE, impl["is_negative"])
            | flag_if(BLANKET | CONDITIONAL, impl.get("blanket_impl"))
        )
        listed = self._known(impl["items"])
        members = [
            self._add(one, joined(owner.path, one["name"]), owner.flags, number, len(self.index.impls))
            for one in (() if trait else listed)
        ]
        defines = tuple((one["name"], rustdoc_text.signature(one, self._items)) for one in listed if trait)
        header, refs = rustdoc_text.impl_header(impl), self._refs(trait) if trait else ()
        row = Impl(
            header,
            name,
            refs,
            owner.name,
            (number,),
            flags,
            ALWAYS,
            self._span(item),
            tuple(members),
            defines,
        )
        self.index.add_impl(row)


def _converted(path: str, version: str) -> Index:
    """Empty for a file that is damaged, too old to read, or of another version of the crate."""
    import json

    try:
        with open(path, "rb") as file:
            document = json.load(file)
        index = _JsonReader(document).index if document["crate_version"] == version else Index()
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, StopIteration):
        return Index()
    index.blankets.clear()  # rustdoc has applied them already
    return index


def index_of_json(path: str, package: str, version: str, sources: list[str], write: bool) -> StoredIndex:
    """Empty if one of `sources` was edited since: the JSON would bring back what was deleted."""
    written = (Inputs().modified(path) or 0) if sources else 0
    if any(time is not None and time > written for time in map(Inputs().modified, sources)):
        return StoredIndex(Index(), NO_NEEDS, {}, "")
    key, inputs = api_key(package, version, (path, version), "rustdoc"), Inputs()
    if record := store.load(key, inputs):
        return StoredIndex.of(record)
    inputs.modified(path)
    return save_index(key, _converted(path, version), NO_NEEDS, inputs.seen, write)
