"""What the last run left, less what the edits since may have changed.

A changed file's outline has to be the same for each name that was ever looked up. If only the rules of some
macros differ, what those wrote is dropped, and the files that called them among their items are checked too.
"""

from __future__ import annotations

import marshal
import os
import re
from typing import Any

from expander.incremental.cached_text import CachedModule, CachedText, Key
from expander.incremental.inputs import Inputs, source_paths
from expander.incremental.outline import Contribution, Outline
from expander.nameres import module_search
from expander.nameres.cached_queries import about_published_crates
from expander.nameres.modules import Unit
from grammar.source import Source


class CachedFile:
    """`outline` is None where any change to the file counts."""

    def __init__(self, data: Any = ([], None, None, None, None, b"")) -> None:
        self.exports: list[str] = data[0]
        self.outline: Contribution | None = data[1]
        self.calls: dict[int, Contribution] = data[2] or {}
        self.positions: list[int] = data[3] or []
        self.modules: dict[str, Any] = data[4] or {}  # each a `CachedModule` as a tuple
        self.packed: bytes = data[5]  # its texts, which are only unpacked if the file is walked
        self.unpacked: dict[Key, Any] | None = None
        self.is_changed = False

    def texts(self) -> dict[Key, Any]:
        texts = self.unpacked
        if texts is None:
            texts = self.unpacked = marshal.loads(self.packed) if self.packed else {}
        return texts

    def forget_output_of(self, macros: set[str]) -> None:
        self.modules = {
            key: each for key, each in self.modules.items() if macros.isdisjoint(CachedModule(*each).macros)
        }
        if any(name.encode() in self.packed for name in macros):
            texts = self.texts().items()
            self.unpacked = {
                key: cached for key, cached in texts if macros.isdisjoint(CachedText(*cached).macros)
            }
            self.packed = marshal.dumps(self.unpacked)

    def data(self) -> Any:
        return (self.exports, self.outline, self.calls, self.positions, self.modules, self.packed)


class PreviousRun:
    """Takes and gives plain data. The caller vouches that the crates' configuration is the same."""

    def __init__(self, data: Any) -> None:
        self.files = {path: CachedFile(each) for path, each in data[0].items()} if data else {}
        self.asked: set[str] = data[1] if data else set()
        self.inputs = Inputs()  # what the editable crates have read
        self.inputs.seen = data[2] if data else {}
        self.weight: int = data[3] if data else 0
        self.query_cache: dict[object, Any] = data[4] if data else {}
        self.has_patches: bool = data[5] if data else False  # a published crate has led to an editable one
        self.made_names: int = data[6] if data else 0  # a checksum of those that proc macros declared

    def data(self) -> Any:
        files = {path: file.data() for path, file in self.files.items()}
        return (
            files,
            self.asked,
            self.inputs.seen,
            self.weight,
            self.query_cache,
            self.has_patches,
            self.made_names,
        )

    def check(self, unit: Unit) -> None:
        if not self._files_hold(unit):
            self.files, self.asked, self.inputs, self.weight = {}, set(), Inputs(), 0
            self.query_cache = {} if self.has_patches else about_published_crates(self.query_cache)
        unit.query_cache, unit.inputs.checked = self.query_cache, self.inputs.seen

    def _files_hold(self, unit: Unit) -> bool:
        edited: set[str] = set()  # macros
        probes = list(unit.inputs.changed(self.inputs.seen))
        suspects = [path for path in source_paths(probes) if path in self.files]
        if len(suspects) < len(probes):
            return False
        for probe in probes:
            del self.inputs.seen[probe]  # this run reads the file again
        while suspects:
            changed: set[str] = set()
            for path in suspects:
                names = self._changed_names(path, unit)
                if names is None or "*" in names or not names.isdisjoint(self.asked):
                    return False
                changed |= names
            macros = {name for name in changed if name.endswith("!")} - edited
            edited |= macros
            suspects = [
                path for path, file in self.files.items() if file.outline and macros & file.outline[2]
            ]
            for path in suspects:
                file = self.files[path]
                file.calls = {key: call for key, call in file.calls.items() if macros.isdisjoint(call[2])}
        for file in self.files.values() if edited else []:
            file.forget_output_of(edited)
        return True

    def _changed_names(self, path: str, unit: Unit) -> set[str] | None:
        """None if more has changed than what some names stand for."""
        file = self.files[path]
        module = module_search.module_of_file(unit, os.path.normpath(path), False) if file.outline else None
        if module is None or file.outline is None or module.error is not None:
            return None
        if exported_names(unit.sources[module.file]) != file.exports:
            return None
        outline = Outline(file.calls, True).add(module.entries)
        ordered, named, _ = file.outline
        file.is_changed, file.positions = True, outline.positions
        if ordered != outline.ordered:
            return None
        return {name for name in {*named, *outline.named} if named.get(name) != outline.named.get(name)}


def exported_names(source: Source) -> list[str]:
    """From the text, since an outline does not look into functions, which can export macros too."""
    return re.findall(r"(?s)macro_export.*?(?:macro_rules\s*!\s*([^\s({\[]*)|\Z)", source.text)
