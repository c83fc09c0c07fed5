"""Where Cargo's files and ours are, and the derived data that we keep between runs."""

import marshal
import os
import sys
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from resolver.cargo.inputs import Inputs, Observations

T = TypeVar("T")
SWEPT = ".cbh-swept"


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


def sweep_once() -> None:
    """To be called before writing to the cache."""
    marker = os.path.join(cache_dir(), SWEPT)
    if not os.path.exists(marker):
        if os.path.isdir(cache_dir()):
            from resolver.cargo.sweep import sweep

            sweep()
        write_atomically(marker, b"")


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
    """Changes whenever the code that derives data is installed again or edited."""
    top = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    folders = [os.path.join(top, package) for package in ("grammar", "expander", "resolver")]
    total = 0
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith((".py", ".lark", ".tsv")):
                    total += entry.stat().st_mtime_ns + entry.stat().st_size
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
    return f"{sys.hexversion:x}-{total:x}"


def read_record(path: str) -> tuple[str, str, Observations, Any] | None:
    """The code version, key, inputs and value; None if the file is absent or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = memoryview(file.read())
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            return None
        version, key, seen, value = marshal.loads(data[4:])
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return version, key, seen, value


def is_current(path: str) -> bool:
    record = read_record(path)
    return record is not None and record[0] == code_version() and Inputs().adopt(record[2])


def _place(kind: str, key: object) -> tuple[str, str]:
    full_key = repr((key, cargo_home()))
    return full_key, os.path.join(cache_dir(), kind, short_hash(full_key))


def recall(kind: str, key: object, inputs: Inputs) -> tuple[Any] | None:
    """The stored value, in a tuple, if nothing that it came from has changed. `inputs` takes that over."""
    full_key, path = _place(kind, key)
    record = read_record(path)
    is_valid = record and record[:2] == (code_version(), full_key) and inputs.adopt(record[2])
    return (record[3],) if record and is_valid else None


def store(kind: str, key: object, inputs: Inputs, value: Any) -> None:
    """`value` must be plain data: tuples, lists, dicts, sets, strings, bytes and numbers."""
    full_key, path = _place(kind, key)
    try:
        sweep_once()
        data = marshal.dumps((code_version(), full_key, inputs.seen, value))
        write_atomically(path, zlib.crc32(data).to_bytes(4) + data)
    except (OSError, ValueError):
        pass  # only slower next time


def remember(kind: str, key: object, inputs: Inputs, compute: Callable[[], T], *, read_only: bool) -> T:
    """`compute()`, or its stored result while nothing that it saw through `inputs` has changed."""
    found = recall(kind, key, inputs)
    value: T = found[0] if found else compute()
    if not found and not read_only:
        store(kind, key, inputs, value)
    return value
