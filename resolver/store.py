"""The one store of derived data.

A record is a plain value with the `Inputs` that it came from, and is only given out while those hold.
"""

import _thread
import marshal
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeVar

from expander.incremental.inputs import Inputs, Observations
from resolver.cache_files import (
    CacheRecord,
    cache_dir,
    cargo_home,
    code_version,
    read_record,
    short_hash,
    write_atomically,
)

T = TypeVar("T")
SWEPT = ".cbh-swept"
_RESIDENT_BYTES = 24 << 20  # of records; their objects take about three times as much


def sweep_once() -> None:
    """To be called before writing to the cache."""
    marker = os.path.join(cache_dir(), SWEPT)
    if not os.path.exists(marker):
        if os.path.isdir(cache_dir()):
            from resolver.cargo.sweep import sweep

            sweep()
        write_atomically(marker, b"")


class Key(NamedTuple):
    area: Literal["workspaces", "graphs", "scripts", "expand", "api"]  # a folder of the cache
    identity: object  # all that the value depends on besides its inputs; its `repr` is compared
    file: str = "{}"  # the file's name, around a hash of the identity
    is_resident: bool = False  # the value stays in memory too, so nobody may change it

    def text(self) -> str:
        return repr((self.identity, cargo_home()))

    def path(self) -> str:
        return os.path.join(cache_dir(), self.area, self.file.format(short_hash(self.text())))


class _Resident:
    """The records that were used last, up to a size."""

    def __init__(self) -> None:
        self._records: dict[str, CacheRecord] = {}  # by the key's path, the least recently used first
        self._size = 0
        self._lock = _thread.allocate_lock()

    def get(self, path: str) -> CacheRecord | None:
        return self._records.get(path)

    def put(self, path: str, record: CacheRecord) -> None:
        with self._lock:
            replaced = self._records.pop(path, None)
            self._records[path] = record
            self._size += record.size - (replaced.size if replaced else 0)
            while self._size > _RESIDENT_BYTES and len(self._records) > 1:
                self._size -= self._records.pop(next(iter(self._records))).size

    def clear(self) -> None:
        with self._lock:
            self._records.clear()
            self._size = 0


RESIDENT = _Resident()


def load(key: Key, inputs: Inputs, accepts: Callable[[Any], bool] = lambda value: True) -> CacheRecord | None:
    """The record, if nothing that it came from has changed. `inputs` then includes what that was."""
    path, text = key.path(), key.text()
    for read in (RESIDENT.get, read_record):
        record = read(path)
        is_same = record is not None and (record.version, record.key) == (code_version(), text)
        if record and is_same and accepts(record.value) and inputs.adopt(record.seen):
            if key.is_resident:
                RESIDENT.put(path, record)
            return record
    return None


def save(key: Key, seen: Observations, value: Any, *, read_only: bool) -> CacheRecord:
    """`value` must be plain data: tuples, lists, dicts, sets, strings, bytes and numbers."""
    path, text = key.path(), key.text()
    plain: Any = code_version(), text, seen, value
    try:
        data = marshal.dumps(plain)
    except ValueError as error:
        raise TypeError(f"a value for the cache's `{key.area}` is not plain data: {error}") from error
    written = ""
    if not read_only:
        with suppress(OSError):  # a cache that cannot be written only makes the next call slower
            sweep_once()
            if key.area == "expand" and os.path.exists(path):
                os.unlink(path)  # after each edit; ext4 takes milliseconds to rename over a file
            write_atomically(path, zlib.crc32(data).to_bytes(4) + data)
            written = path
    record = CacheRecord(code_version(), text, seen, value, written, len(data))
    if key.is_resident:
        RESIDENT.put(path, record)
    return record


def cached(key: Key, inputs: Inputs, compute: Callable[[], T], *, read_only: bool) -> T:
    """`compute()`, or its stored result while nothing that it read through `inputs` has changed."""
    record = load(key, inputs)
    if record is None:
        computed = compute()
        record = save(key, inputs.seen, computed, read_only=read_only)
    value: T = record.value
    return value
