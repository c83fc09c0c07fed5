"""Lets one process at a time make a file of the cache. The system frees the lock when its process dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from resolver.store import sweep_once

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def try_lock(path: str, will_write: bool) -> Iterator[bool]:
    """False while another process has it. Where nothing can be written or locked, each works for itself."""
    lock, descriptor = path + ".lock", None
    if will_write:
        with suppress(OSError):
            sweep_once()
            os.makedirs(os.path.dirname(path), exist_ok=True)
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
    if descriptor is None:
        yield True
        return
    is_ours = False
    try:
        is_ours = _take(descriptor, lock)
        yield is_ours
    finally:
        if is_ours:
            with suppress(OSError):
                os.unlink(lock)
        os.close(descriptor)


def _take(descriptor: int, lock: str) -> bool:
    try:
        _lock(descriptor)
        return os.path.samestat(os.fstat(descriptor), os.stat(lock))  # its last holder may have removed it
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False
    except OSError:  # a file system without locks
        return True
