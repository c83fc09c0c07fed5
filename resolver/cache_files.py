"""Where the cache is, and how a file in it is named, written and read."""

import marshal
import os
import sys
import zlib
from functools import cache
from typing import Any, NamedTuple

from expander.incremental.inputs import Observations, is_unchanged, read_bytes


def cargo_home() -> str:
    return os.path.abspath(os.environ.get("CARGO_HOME") or os.path.expanduser(os.path.join("~", ".cargo")))


def default_cache_dir() -> str:
    return os.path.join(cargo_home(), "cbh-cache")


def cache_dir() -> str:
    """The one folder that we write to. It may not exist yet."""
    home = cargo_home()
    chosen = os.path.abspath(os.environ.get("CBH_CACHE_DIR") or home)
    # Our `registry/` must never be Cargo's, by way of a link or of another case either.
    return default_cache_dir() if _is_same_folder(chosen, home) else chosen


def _is_same_folder(one: str, other: str) -> bool:
    try:
        return one == other or os.path.samefile(one, other)
    except OSError:
        return False


def short_hash(text: str) -> str:
    data = text.encode("utf-8", "surrogatepass")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def temporary_name(path: str) -> str:
    """Where `path` is prepared before it is renamed into place."""
    return f"{path}.{os.urandom(6).hex()}.tmp"


def write_atomically(path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = temporary_name(path)
    try:
        with open(temporary, "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise


@cache
def code_version() -> str:
    """Changes whenever the code that derives data does."""
    top = os.path.dirname(os.path.dirname(__file__))
    records = [
        read_bytes(os.path.join(top, name, "RECORD"))  # the installer's list of our files, with their hashes
        for name in os.listdir(top)
        if name.startswith("cargo_by_harness-") and name.endswith(".dist-info")
    ]
    installed = b"".join(filter(None, records))
    return f"{sys.hexversion:x}-{zlib.crc32(installed) if installed else _checkout_stamp(top):x}"


def _checkout_stamp(top: str) -> int:
    folders = [os.path.join(top, package) for package in ("grammar", "expander", "resolver")]
    total = 0
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith((".py", ".lark", ".tsv")):
                    total += entry.stat().st_mtime_ns + entry.stat().st_size
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
    return total


class CacheRecord(NamedTuple):
    version: str  # of our code
    key: str
    seen: Observations
    value: Any
    path: str  # empty if it is only in memory
    size: int


def read_record(path: str) -> CacheRecord | None:
    """Whatever its age; None if the file is absent or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = memoryview(file.read())
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            return None
        version, key, seen, value = marshal.loads(data[4:])
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return CacheRecord(version, key, seen, value, path, len(data))


def is_current(path: str) -> bool:
    record = read_record(path)
    return record is not None and record.version == code_version() and is_unchanged(record.seen)
