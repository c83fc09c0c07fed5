"""Room for work that recurses as deeply as its input nests."""

import _thread
import gc
import sys
from collections.abc import Callable
from typing import Final, TypeVar

from grammar.limits import LIMITS

T = TypeVar("T")

# Only reserved: pages are touched as they are needed. Windows allows less than 256 MiB.
_STACK_BYTES: Final = (255 if sys.platform == "win32" else 1024) << 20
_starting: Final = _thread.allocate_lock()


def with_deep_stack(work: Callable[[], T]) -> T:
    """Runs `work` on a thread with a large stack. It builds trees and frees little, so the collector rests."""
    LIMITS.read_environment()
    results: list[T] = []
    errors: list[BaseException] = []
    done = _thread.allocate_lock()
    done.acquire()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            done.release()

    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * max(LIMITS.steps, LIMITS.nesting)))
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with _starting:
            usual = _thread.stack_size(_STACK_BYTES)
            _thread.start_new_thread(run, ())
            _thread.stack_size(usual)
        done.acquire()
    finally:
        if was_collecting:
            gc.enable()
    if errors:
        raise errors[0]
    return results[0]
