"""Takes out of the cache the logins and environment values that release 0.1.0 stored there."""

import mmap
import os
import re
from contextlib import suppress
from glob import escape, iglob

from resolver.cache_files import cache_dir, code_version, read_record, write_atomically
from resolver.cargo.ownership import LOG_NAME, is_derived, is_ours
from resolver.cargo.registry import OUR_INDEX_HEADER
from resolver.logins import LOGIN


def _files(*pattern: str) -> list[str]:
    found = iglob(os.path.join(escape(cache_dir()), *pattern), recursive=True)
    return [path for path in found if os.path.isfile(path) and not os.path.islink(path)]


def _has_login(path: str) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return re.search(LOGIN.encode(), data) is not None


def _is_outdated(path: str) -> bool:
    record = read_record(path)
    return record is None or record.version != code_version()


def _clean_log(path: str) -> None:
    """In place, and at the same length: a log can be huge, and the file may be somebody else's."""
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for start, end in [login.span() for login in re.finditer(LOGIN.encode(), data)]:
            data[start + len("://") : end - 1] = b"*" * (end - start - len("://@"))


def _clean_index(path: str) -> None:
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(OUR_INDEX_HEADER):
        write_atomically(path, re.sub(LOGIN.encode(), b"://", data))


def sweep() -> None:
    """Deletes outdated derived data.

    The workspaces' records stay, because they tell `prune` what is in use.
    """
    for area in ("workspaces", "graphs", "scripts", "expand", "api"):
        for path in _files(area, "*"):
            with suppress(OSError, ValueError):  # mmap refuses an empty file
                is_suspect = _has_login(path) if area == "workspaces" else _is_outdated(path)
                if is_suspect and is_derived(path):
                    os.unlink(path)
    for path in _files("logs", "*.log"):
        with suppress(OSError, ValueError):
            is_private = os.name == "nt" or not os.stat(path).st_mode & 0o077
            if re.fullmatch(LOG_NAME, os.path.basename(path)) and (is_private or is_ours(path)):
                _clean_log(path)
    for path in _files("registry", "index", "*", ".cache", "**"):
        with suppress(OSError, ValueError):
            if _has_login(path):
                _clean_index(path)
