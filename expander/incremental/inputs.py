"""The one record of what a result depended on: files, absent files, folder listings and variables.

Cargo's side, the expander and the API index all read through an `Inputs`. Each read is a *probe*, and is
recorded with a digest of its answer. A result may be used again while every probe has the same answer:

    inputs.is_file("src/b.rs")        ("is_file", "src/b.rs")    -> False
    inputs.source("src/b/mod.rs")     ("source", "src/b/mod.rs") -> its length and checksum

Contents decide, not times. A file's status only spares reading it again, as in git's index.
"""

from __future__ import annotations

import os
import re
import stat
import time
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from grammar.access import ACCESS, OutsideError, read_file
from grammar.errors import InputError
from grammar.limits import LIMITS

Probe = tuple[str, ...]  # a method of `Inputs`, then its arguments
Observation = tuple[object, int]  # the answer or its digest, and the file's stamp or else 0
Observations = dict[Probe, Observation]
Listing = tuple[list[str], list[str], bool]  # Rust files, subfolders, and whether it is a package's folder

_VOLATILE: Final[Probe] = ("volatile", "")
# The most that a file's times lag behind the clock, where they are whole seconds and where they are finer.
_COARSE_TICK_NS: Final = 2_000_000_000
_FINE_TICK_NS: Final = 100_000_000


class Inputs:
    """Reads files, folders and the environment, and records what it saw.

    `is_immutable` tells which Rust files are never edited. Only their absence is recorded.
    """

    __slots__ = ("_is_immutable", "checked", "seen")

    def __init__(self, is_immutable: Callable[[str], bool] | None = None) -> None:
        self.seen: Observations = {}
        self.checked: Observations = {}  # an earlier run's, which have just been found to hold
        self._is_immutable = is_immutable

    def _record(self, probe: Probe, answer: object, stamp: int = 0) -> None:
        """If the answer has changed meanwhile, the first one stays: something may rest on it."""
        self.seen.setdefault(probe, (answer, stamp))

    def _watches(self, path: str) -> bool:
        return self._is_immutable is None or not self._is_immutable(path)

    def read(self, path: str) -> bytes | None:
        """A file of Cargo's or rustup's, whose text is never shown. None when there is none."""
        stamp, data = _stamp(_status(path)), read_bytes(path)
        self._record(("read", path), _digest(data), stamp)
        return data

    def source(self, path: str) -> bytes:
        """A file whose text may be shown. Raises `InputError`."""
        is_watched = self._watches(path)
        stamp = _stamp(_status(path)) if is_watched else 0
        try:
            data = read_file(path, LIMITS.file_bytes + 1)
        except OutsideError:
            self._record(("source", path), None)
            raise
        except OSError as error:
            self._record(("source", path), None)
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if is_watched:
            self._record(("source", path), _digest(data), stamp)
        return data

    def text(self, path: str) -> bytes | None:
        """Like `source`, for a result that any edit changes, even one that only moves a line."""
        is_watched = self._watches(path)
        stamp = _stamp(_status(path)) if is_watched else 0
        data = _readable(path)
        if is_watched or data is None:
            self._record(("text", path), _digest(data), stamp if data is not None else 0)
        return data

    def search(self, path: str, word: str, pattern: str) -> list[str]:
        """The pattern's matches in a file, if that has the word. Edits elsewhere in it do not count."""
        probe = ("search", path, word, pattern)
        if probe in self.checked and self.checked[probe][0] == _digest_of_texts([]):
            self.seen.setdefault(probe, self.checked[probe])
            return []
        is_watched = self._watches(path)
        stamp = _stamp(_status(path)) if is_watched else 0
        matches = _matches(path, word, pattern)
        if is_watched or matches is None:
            answer = _digest_of_texts(matches)
            self._record(probe, answer, stamp if matches is not None else 0)
        return matches or []

    def names(self, folder: str) -> list[str]:
        stamp, names = _stamp(_status(folder)), list_names(folder)
        self._record(("names", folder), _digest_of_texts(names), stamp)
        return names

    def rust_files(self, folder: str, with_inner_packages: bool = False) -> list[str]:
        """Those in and below a folder, apart from hidden folders and `target`."""
        files: list[str] = []
        top = os.path.normpath(folder)
        waiting = [top]
        while waiting:
            current = waiting.pop()
            prefix = os.path.join(current, "")
            is_watched = self._watches(prefix)
            stamp = _stamp(_status(current)) if is_watched else 0
            listing = _listing(current)
            if is_watched:
                self._record(("rust_files", current), _digest_of_listing(listing), stamp)
            names, folders, is_package = listing
            if current == top or with_inner_packages or not is_package:
                files += [prefix + name for name in names]
                waiting += [prefix + name for name in reversed(folders)]
        return files

    def is_file(self, path: str) -> bool:
        answer = os.path.isfile(path)
        if self._watches(path):
            self._record(("is_file", path), answer)
        return answer

    def missing(self, path: str) -> None:
        """Records that a file which was needed is not there, even among immutable ones."""
        self._record(("is_file", path), False)

    def is_folder(self, path: str) -> bool:
        answer = os.path.isdir(path)
        self._record(("is_folder", path), answer)
        return answer

    def real_path(self, path: str) -> str:
        stamp, answer = _stamp(_status(path)), os.path.realpath(path)
        self._record(("real_path", path), answer, stamp)
        return answer

    def modified(self, path: str) -> int | None:
        """Only for a result that rests on the time itself, as Cargo's rules for build scripts do."""
        status = _status(path)
        answer = None if status is None else status.st_mtime_ns
        self._record(("modified", path), answer)
        return answer

    def env(self, name: str) -> str | None:
        self._record(("env", name), _variable(name))
        return os.environ.get(name)

    def may_read(self, path: str) -> bool:
        answer = ACCESS.allows(path)
        self._record(("may_read", path), answer)
        return answer

    def mark_volatile(self) -> None:
        """The result rests on something that cannot be watched, so it is never used again."""
        self._record(_VOLATILE, True)

    def include(self, seen: Observations, with_volatile: bool = True) -> None:
        """Adds what a part of the result depended on."""
        known = self.seen
        for probe, observation in seen.items():
            if (with_volatile or probe != _VOLATILE) and known.setdefault(probe, observation)[
                0
            ] != observation[0]:
                self.mark_volatile()

    def adopt(self, seen: Observations) -> bool:
        """Like `include`, for a stored result, and only if all of it still holds."""
        if next(self.changed(seen), None) is not None:
            return False
        self.include(seen)
        return True

    def changed(self, seen: Observations) -> Iterator[Probe]:
        """The probes that now have another answer. Those in this record are not made again."""
        statuses: dict[str, os.stat_result | None] = {}
        known = self.seen
        for probe, then in seen.items():
            now = known.get(probe) if probe != _VOLATILE else None
            if now is None:
                now = _observe(probe, then, statuses)
            if now[0] != then[0]:
                yield probe
            elif now[1] != then[1]:
                seen[probe] = now  # so that the next check need not read it


def is_unchanged(seen: Observations) -> bool:
    return next(Inputs().changed(seen), None) is None


def source_paths(probes: Iterable[Probe]) -> list[str]:
    return [probe[1] for probe in probes if probe[0] == "source"]


def _observe(probe: Probe, then: Observation, statuses: dict[str, os.stat_result | None]) -> Observation:
    kind, path = probe[0], probe[1]
    if kind == "env":
        return (_variable(path), 0)
    if kind == "may_read":
        return (ACCESS.allows(path), 0)
    if kind == "volatile":
        return (False, 0)
    if path not in statuses:
        statuses[path] = _status(path)
    status = statuses[path]
    if kind == "is_file":
        return (status is not None and stat.S_ISREG(status.st_mode), 0)
    if kind == "is_folder":
        return (status is not None and stat.S_ISDIR(status.st_mode), 0)
    if kind == "modified":
        return (None if status is None else status.st_mtime_ns, 0)
    stamp = _stamp(status)
    if (stamp and stamp == then[1]) or (status is None and then[0] is None):
        return then
    answer = _contents(probe)
    return (answer, stamp if answer is not None else 0)


def _contents(probe: Probe) -> object:
    kind, path = probe[0], probe[1]
    if kind == "names":
        return _digest_of_texts(list_names(path))
    if kind == "rust_files":
        return _digest_of_listing(_listing(path))
    if kind == "search":
        return _digest_of_texts(_matches(path, probe[2], probe[3]))
    if kind == "real_path":
        return os.path.realpath(path)
    if kind != "read":
        return _digest(_readable(path))
    try:
        return _digest(read_bytes(path))
    except InputError:
        return "unreadable"


def read_bytes(path: str) -> bytes | None:
    """None when there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        if os.path.isfile(path):
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        return None


def list_names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _readable(path: str) -> bytes | None:
    try:
        return read_file(path, LIMITS.file_bytes + 1)
    except (OSError, OutsideError):
        return None


def _matches(path: str, word: str, pattern: str) -> list[str] | None:
    data = _readable(path)
    if data is None:
        return None
    return re.findall(pattern, data.decode(errors="replace")) if word.encode() in data else []


def _listing(folder: str) -> Listing:
    files: list[str] = []
    folders: list[str] = []
    is_package = False
    try:
        for entry in list(os.scandir(folder)):
            name = entry.name
            if name.endswith(".rs") and entry.is_file():
                files.append(name)
            elif name == "Cargo.toml":
                is_package = True
            elif name[0] != "." and name != "target" and entry.is_dir(follow_symlinks=False):
                folders.append(name)
    except OSError:
        pass  # it has no files that could be read
    return (sorted(files), sorted(folders), is_package)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def _stamp(status: os.stat_result | None) -> int:
    """A number that changes whenever the file does, or 0 if there is none.

    A program can set a file's mtime back, but not its ctime; Windows has no ctime. A file that was changed
    just now can change again within the same tick of the clock.
    """
    if status is None or os.name == "nt":
        return 0
    tick = _FINE_TICK_NS if status.st_ctime_ns % 1_000_000_000 else _COARSE_TICK_NS
    if time.time_ns() - status.st_ctime_ns < tick:
        return 0
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def _digest(data: bytes | None) -> tuple[int, int] | None:
    return None if data is None else (len(data), crc32(data))


def _digest_of_texts(texts: list[str] | None) -> tuple[int, int] | None:
    return None if texts is None else _digest(os.fsencode("".join([text + "\0" for text in texts])))


def _digest_of_listing(listing: Listing) -> tuple[int, int] | None:
    return _digest_of_texts([*listing[0], str(listing[2]), *listing[1]])


def _variable(name: str) -> tuple[int, int] | None:
    """The record is stored, and a value may be a secret."""
    value = os.environ.get(name)
    return None if value is None else _digest(os.fsencode(value))
