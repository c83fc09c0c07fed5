"""Where the corpus keeps its files, and how it starts cargo, rustc and the expander."""

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from grammar.errors import CbhError
from plugin.operation import Context
from plugin.runner import process
from plugin.runner.process import Finished
from resolver.cache_files import write_atomically

CHECKOUT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("CBH_CORPUS_DIR") or CHECKOUT / ".cache" / "corpus").resolve()
EXE = ".exe" if os.name == "nt" else ""

# One target directory and one cheap profile, so that each dependency is built once for all crates.
BUILD_ENV = {
    "CARGO_TARGET_DIR": str(CACHE / "target"),
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_DEV_CODEGEN_UNITS": "1",
    "CARGO_PROFILE_DEV_BUILD_OVERRIDE_CODEGEN_UNITS": "1",
    "CARGO_TERM_COLOR": "never",
    "RUSTFLAGS": "--cap-lints=allow",
    "RUST_BACKTRACE": "0",
}


interrupted = threading.Event()  # Ctrl-C reaches only the main thread, and workers start the processes


def run(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str] | None = None,
    timeout: float = 900,
) -> Finished:
    context = Context(str(cwd), cancelled=interrupted.is_set, read_only=True)  # read-only: no log files
    argv = [str(word) for word in command]
    finished = process.run(argv, context, timeout, env={**BUILD_ENV, **(env or {})}, keep=1 << 28)
    if finished.stopped == "cancelled":
        raise KeyboardInterrupt
    return finished


def checked(finished: Finished, what: str) -> str:
    """The output of a step that has to succeed."""
    if not finished.ok:
        ending = process.ending(finished.exit_code, finished.stopped)
        raise CbhError(f"{what} {ending}:\n{finished.stderr[-3000:]}")
    return finished.stdout


@functools.cache
def rustc_says(*args: str) -> str:
    return checked(run(["rustc", *args], CHECKOUT), "rustc").strip()


def toolchain(program: str) -> Path:
    """A program of the active toolchain, without the cost of rustup's proxy at each start."""
    return Path(rustc_says("--print=sysroot"), "bin", program + EXE)


def difference(expected: str, printed: str, source: str = "the original prints") -> str:
    """The first line at which two unequal texts part."""
    pairs = zip_longest(expected.split("\n"), printed.split("\n"))
    before, after = next(pair for pair in pairs if pair[0] != pair[1])
    return f"prints {after!r} where {source} {before!r}"


def read(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")


def write(path: Path, text: str) -> None:
    """Replace a file in one step, so that an interrupted run leaves no half of a cached result."""
    write_atomically(os.path.abspath(path), text.encode())
