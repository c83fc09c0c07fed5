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
_OBJECTS_BETWEEN_COLLECTIONS: Final = 200_000
_IDLE_SECONDS: Final = 0.5


class _Interpreter:
    """The settings of the whole process that deep work changes. The last worker to leave puts them back.

    The recursion limit is lifted. Left high, it would let deep JSON overflow an ordinary stack.

    The cycle collector is paused, since work builds trees and frees little. Freeing a deep tree recurses too.
    So what work leaves behind is frozen, and only collected on a deep stack: in a pause after the work, or
    before the next if there is never a pause.
    """

    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.workers = 0
        self.usual_limit = 0
        self.was_collecting = False
        self.frozen = 0
        self.kept = 0  # frozen too, but still in use, so a collection would gain nothing
        self.may_freeze = True
        self.pause: _thread.LockType | None = None  # held while a thread waits to collect

    def enter(self) -> None:
        with self.lock:
            self.workers += 1
            if self.pause is not None:  # that thread ends now, or each of many would keep its stack
                self.pause.release()
                self.pause = None
            is_first = self.workers == 1
            if is_first:
                self.usual_limit = sys.getrecursionlimit()
                self.was_collecting = gc.isenabled()
                gc.disable()
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * max(LIMITS.steps, LIMITS.nesting)))
        if is_first and self.may_freeze and self.frozen > 3 * _OBJECTS_BETWEEN_COLLECTIONS:
            self.collect()

    def leave(self, is_kept: bool) -> None:
        with self.lock:
            self.workers -= 1
            if self.may_freeze:
                if is_kept:
                    self.kept += gc.get_count()[0]
                else:
                    self.frozen += gc.get_count()[0]
                gc.freeze()
            if self.workers == 0:
                if self.was_collecting and not self.may_freeze:
                    gc.collect(0)  # all that the work made is still in the youngest generation
                sys.setrecursionlimit(self.usual_limit)
                if self.was_collecting:
                    gc.enable()

    def let_go(self) -> None:
        with self.lock:
            self.frozen, self.kept = self.frozen + self.kept, 0

    def collect_if_idle(self) -> None:
        pause = _thread.allocate_lock()
        pause.acquire()
        with self.lock:
            is_due = self.may_freeze and self.frozen > _OBJECTS_BETWEEN_COLLECTIONS
            if not is_due or self.workers or self.pause is not None:
                return
            self.pause = pause
        if not pause.acquire(timeout=_IDLE_SECONDS):
            self.collect()

    def collect(self) -> None:
        self.frozen = 0
        gc.unfreeze()
        gc.collect()
        gc.freeze()


_INTERPRETER: Final = _Interpreter()
_DEEP_THREADS: Final[set[int]] = set()  # those that are at work
_STARTING: Final = _thread.allocate_lock()


def never_freeze() -> None:
    """For a process that is someone else's: `gc.freeze` would hide their objects from the collector too."""
    _INTERPRETER.may_freeze = False


def _stack_bytes() -> int:
    """Under `ulimit -v`, a share of that. Deep work needs several times as much heap as stack."""
    if sys.platform != "win32":
        import resource

        allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
        if allowed != resource.RLIM_INFINITY:
            return min(_STACK_BYTES, allowed >> 23 << 20)  # an eighth, in whole MiB
    return _STACK_BYTES


def let_go() -> None:
    """Says that what was kept may now be garbage."""
    with_deep_stack(_INTERPRETER.let_go)


def with_deep_stack(work: Callable[[], T], is_kept: bool = False) -> T:
    """Runs `work` on a thread with a large stack. With `is_kept`, what it makes is in use until `let_go`."""
    LIMITS.read_environment()
    if _thread.get_ident() in _DEEP_THREADS:
        return work()
    results: list[T] = []
    errors: list[BaseException] = []
    done = _thread.allocate_lock()
    done.acquire()

    def run() -> None:
        try:
            _DEEP_THREADS.add(_thread.get_ident())
            _INTERPRETER.enter()
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finally:
            _DEEP_THREADS.discard(_thread.get_ident())
            _INTERPRETER.leave(is_kept)
            done.release()
        _INTERPRETER.collect_if_idle()

    with _STARTING:
        usual = _thread.stack_size(_stack_bytes())
        try:
            _thread.start_new_thread(run, ())
        finally:
            _thread.stack_size(usual)
    done.acquire()
    if errors:
        raise errors[0]
    return results[0]
