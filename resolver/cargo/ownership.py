"""Which files in the cache are ours. `CBH_CACHE_DIR` may be a shared folder, so a name alone proves nothing.

Derived data shows by its contents that it is ours. Archives, sources, index entries, rustdoc JSON and logs
look the same whoever wrote them, so each gets a receipt before it is written.
"""

import os
import re
from contextlib import suppress

from resolver.cache_files import cache_dir, default_cache_dir, read_record, short_hash
from resolver.filesystem import is_within

RECEIPTS = ".cbh-receipts"
LOG_NAME = r"\d{16}-[0-9a-f]{4}\.log"  # microseconds, then a random part
TEMPORARY_SUFFIX = r"(?:\.[0-9a-f]{12}\.tmp)+$"


def receipt_of(path: str) -> str:
    """A temporary file shares the receipt of what it was to become."""
    place = os.path.relpath(re.sub(TEMPORARY_SUFFIX, "", path), cache_dir())
    return os.path.join(cache_dir(), RECEIPTS, short_hash(place))


def claim(path: str) -> None:
    """Marks `path` as ours, before it is written. A file that exists already is not claimed."""
    if is_within(path, cache_dir()) and not _is_in_default_folder(path) and not os.path.lexists(path):
        with suppress(OSError):  # without a receipt the file is never pruned, which does no harm
            os.makedirs(os.path.join(cache_dir(), RECEIPTS), exist_ok=True)
            open(receipt_of(path), "wb").close()


def release(path: str) -> None:
    """To be called after removing `path`."""
    if not re.search(TEMPORARY_SUFFIX, path):
        with suppress(OSError):
            os.unlink(receipt_of(path))


def is_ours(path: str) -> bool:
    if os.path.islink(path):
        return False
    return _is_in_default_folder(path) or os.path.exists(receipt_of(path)) or is_derived(path)


def is_derived(path: str) -> bool:
    """Whether it is a record with a sound checksum, or a search catalog."""
    if not re.search(r"(?:^|-)[0-9a-f]{16}(?:\.\w+)?$", os.path.basename(path)) or not os.path.isfile(path):
        return False
    if not path.endswith(".search"):
        return read_record(path) is not None
    with suppress(OSError), open(path, "rb") as file:
        start = file.read(1 << 16)
        return start.startswith(b"SQLite format 3\0") and b"CREATE TABLE mentions" in start
    return False


def _is_in_default_folder(path: str) -> bool:
    return is_within(os.path.realpath(path), os.path.realpath(default_cache_dir()))
