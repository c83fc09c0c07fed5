"""What is in our cache, and which of it nothing refers to any more."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from expander.incremental.inputs import Inputs, list_names
from grammar.errors import CbhError
from resolver.cache_files import cache_dir, is_current, read_record, temporary_name
from resolver.cargo.options import BuildOptions
from resolver.cargo.ownership import RECEIPTS, TEMPORARY_SUFFIX, is_ours, release
from resolver.cargo.semver import split_stem
from resolver.cargo.workspace import Workspace
from resolver.cargo.workspace_layout import MANIFEST, package_folder
from resolver.store import SWEPT

_AREAS = ("rustdoc", "api", "expand", "workspaces", "graphs", "scripts", "logs")
_HASHED = re.compile(r"[0-9a-f]{8}")
_RECORD = re.compile(r"[0-9a-f]{16}")
_ABANDONED_AFTER = 3600  # seconds; a younger temporary file may still be written to
_EXPANDER_DATA_LASTS = 30 * 86400  # it does not say which workspace it is for


class EntryKind(StrEnum):
    ARCHIVE = "archive"
    SOURCE = "source"
    INDEX = "index"
    RUSTDOC = "rustdoc"
    API = "api"
    EXPAND = "expand"
    WORKSPACE = "workspace"
    GRAPH = "graph"
    SCRIPT = "script"
    LOG = "log"
    TEMPORARY = "temporary"
    OTHER = "other"


class CacheEntry(NamedTuple):
    kind: EntryKind
    name: str
    version: str
    path: str
    bytes: int
    in_use: bool


class CacheReferences(NamedTuple):
    workspaces: list[str]
    unreadable: list[str]  # while there is one, any package may be in use
    packages: set[tuple[str, str]]


def size_of(path: str) -> int:
    total = 0
    try:
        if not os.path.isdir(path) or os.path.islink(path):
            return os.lstat(path).st_size
        with os.scandir(path) as children:
            for child in children:
                total += size_of(child.path)
    except OSError:
        pass  # it was removed meanwhile
    return total


def _age(path: str) -> float:
    return time.time() - (Inputs().modified(path) or 0) / 1e9


def _children(*parts: str) -> list[tuple[str, str]]:
    folder = os.path.join(*parts)
    return (
        [] if os.path.islink(folder) else [(name, os.path.join(folder, name)) for name in list_names(folder)]
    )


def _recorded_workspace(path: str) -> str | None:
    """The folder that a stored layout is for, while it still has a manifest."""
    record = read_record(path)
    folder = record and (record.value[1] or record.value[0])
    return folder if folder and os.path.isfile(os.path.join(folder, MANIFEST)) else None


def references(cwd: str) -> CacheReferences:
    """A workspace is known from the first command that ran in it until its manifest is gone."""
    folders = [_recorded_workspace(path) for _, path in _children(cache_dir(), "workspaces")]
    found = CacheReferences([], [], set())
    for folder in sorted(set(filter(None, [*folders, package_folder(cwd)]))):
        try:
            workspace = Workspace.around(folder, BuildOptions(read_only=True))
            if workspace.layout.problems:
                found.unreadable.append(folder)
            elif workspace.root not in found.workspaces:
                found.packages.update(package.id[:2] for package in workspace.packages.all())
                found.packages.update((name, crate.version) for name, crate in workspace.sysroot.items())
                found.workspaces.append(workspace.root)
        except CbhError:
            found.unreadable.append(folder)
    return found


def _walk(folder: str) -> Iterator[tuple[str, str]]:
    for name, path in _children(folder):
        yield from _walk(path) if os.path.isdir(path) else [(name, path)]


def _files() -> Iterator[tuple[EntryKind, str, str]]:
    base = cache_dir()
    for kind, area in ((EntryKind.ARCHIVE, "cache"), (EntryKind.SOURCE, "src"), (EntryKind.INDEX, "index")):
        for _, folder in _children(base, "registry", area):
            children = _walk(os.path.join(folder, ".cache")) if kind == EntryKind.INDEX else _children(folder)
            yield from ((kind, name, path) for name, path in children)
    for area, folder in _children(base):
        if area in _AREAS:
            yield from ((EntryKind(area.removesuffix("s")), name, path) for name, path in _children(folder))
        elif area not in ("registry", RECEIPTS, SWEPT):
            yield EntryKind.OTHER, area, folder


def _package_of(kind: EntryKind, name: str) -> tuple[str, str] | None:
    if kind == EntryKind.API:  # <name>-<version>-<key>.*, where a suffix such as .sqlite-wal has a dash too
        stem = re.fullmatch(
            r"(.+?-\d+\.\d+\.\d+.*)-[0-9a-f]{6,}(?:\..*)?|(.+?-\d+\.\d+\.\d+.*?)-\w+\..*", name
        )
        return split_stem(stem[1] or stem[2]) if stem else None
    return split_stem(
        name.removesuffix({EntryKind.ARCHIVE: ".crate", EntryKind.RUSTDOC: ".json"}.get(kind, ""))
    )


def entries(known: CacheReferences) -> list[CacheEntry]:
    names = {name.lower() for name, _ in known.packages}
    found = []
    for kind, name, path in _files():
        version = ""
        if not is_ours(path):
            kind, in_use = EntryKind.OTHER, True
        elif re.search(TEMPORARY_SUFFIX, name):
            kind, in_use = EntryKind.TEMPORARY, _age(path) < _ABANDONED_AFTER
        elif kind == EntryKind.INDEX:
            in_use = name in names or bool(known.unreadable)
        elif kind == EntryKind.LOG:
            in_use = True  # the runner removes old ones itself
        elif kind == EntryKind.EXPAND and _HASHED.search(name):
            in_use = bool(known.workspaces or known.unreadable) and _age(path) < _EXPANDER_DATA_LASTS
        elif kind == EntryKind.WORKSPACE and _RECORD.fullmatch(name):
            folder = _recorded_workspace(path)
            name, in_use = folder or name, folder is not None
        elif kind in (EntryKind.GRAPH, EntryKind.SCRIPT) and _RECORD.fullmatch(name):
            in_use = is_current(path)
        elif kind in (EntryKind.ARCHIVE, EntryKind.SOURCE, EntryKind.RUSTDOC, EntryKind.API) and (
            package := _package_of(kind, name)
        ):
            (name, version), in_use = package, package in known.packages or bool(known.unreadable)
        else:
            kind, in_use = EntryKind.OTHER, True
        found.append(CacheEntry(kind, name, version, path, size_of(path), in_use))
    return found


def remove(entry: CacheEntry) -> None:
    """A folder is renamed first, so that nobody finds half of it."""
    try:
        if os.path.isdir(entry.path) and not os.path.islink(entry.path):
            doomed = temporary_name(entry.path)
            os.rename(entry.path, doomed)
            shutil.rmtree(doomed)
        else:
            os.unlink(entry.path)
        release(entry.path)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise CbhError(f"cannot remove {entry.path}: {error.strerror}") from None
