"""Room for work that recurses as deeply as its input nests."""

import _thread
import gc
import sys
import time
from collections.abc import Callable
from typing import Final, TypeVar

from grammar.limits import LIMITS

T = TypeVar("T")

# Only reserved: pages are touched as they are needed. Windows allows less than 256 MiB.
_STACK_BYTES: Final = (255 if sys.platform == "win32" else 1024) << 20
_OBJECTS_BETWEEN_COLLECTIONS: Final = 200_000
_IDLE_SECONDS: Final = 0.5


class _RecursionLimit:
    """It is the whole process's. Left high, it would let deep JSON overflow an ordinary stack."""

    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.holders = 0
        self.usual = 0

    def lift(self) -> None:
        with self.lock:
            self.holders += 1
            if self.holders == 1:
                self.usual = sys.getrecursionlimit()
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * max(LIMITS.steps, LIMITS.nesting)))

    def restore(self) -> None:
        with self.lock:
            self.holders -= 1
            if self.holders == 0:
                sys.setrecursionlimit(self.usual)


class _Collector:
    """Work builds trees and frees little, so the cycle collector rests meanwhile.

    Freeing a deep tree recurses too. So what work leaves behind is hidden from the collector, and only
    collected on a deep stack: in a pause after the work, or before the next if there is never a pause.
    """

    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.workers = 0
        self.started = 0
        self.hidden = 0
        self.was_enabled = False

    def pause(self) -> None:
        with self.lock:
            self.workers += 1
            self.started += 1
            if self.workers == 1:
                self.was_enabled = gc.isenabled()
                gc.disable()
        if self.workers == 1 and self.hidden > 3 * _OBJECTS_BETWEEN_COLLECTIONS:
            self.collect()

    def resume(self) -> None:
        with self.lock:
            self.workers -= 1
            self.hidden += gc.get_count()[0]
            gc.freeze()
            if self.workers == 0 and self.was_enabled:
                gc.enable()

    def collect_if_idle(self) -> None:
        started = self.started
        if self.hidden > _OBJECTS_BETWEEN_COLLECTIONS:
            time.sleep(_IDLE_SECONDS)
            if self.started == started and self.workers == 0:
                self.collect()

    def collect(self) -> None:
        self.hidden = 0
        gc.unfreeze()
        gc.collect()
        gc.freeze()


_COLLECTOR: Final = _Collector()
_RECURSION_LIMIT: Final = _RecursionLimit()
_STARTING: Final = _thread.allocate_lock()


def with_deep_stack(work: Callable[[], T]) -> T:
    """Runs `work` on a thread with a large stack."""
    LIMITS.read_environment()
    results: list[T] = []
    errors: list[BaseException] = []
    done = _thread.allocate_lock()
    done.acquire()

    def run() -> None:
        try:
            _RECURSION_LIMIT.lift()
            _COLLECTOR.pause()
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            _COLLECTOR.resume()
            _RECURSION_LIMIT.restore()
            done.release()
        _COLLECTOR.collect_if_idle()

    with _STARTING:
        usual = _thread.stack_size(_STACK_BYTES)
        _thread.start_new_thread(run, ())
        _thread.stack_size(usual)
    done.acquire()
    if errors:
        raise errors[0]
    return results[0]
