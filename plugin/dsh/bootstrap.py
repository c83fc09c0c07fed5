"""Makes the plugin's private Python environment. It stops when its stdin closes.

    python -I bootstrap.py FOLDER              prints the best interpreter that there is, within seconds
    python -I bootstrap.py FOLDER --find       the same, but prints nothing where one would have to be made
    python -I bootstrap.py FOLDER --compile    makes a better one, whose expander is compiled by mypyc

It runs before anything is installed, so it uses the standard library alone. An environment is built
under a temporary name and then renamed: one that exists is complete, and two builders need no lock.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

BUNDLE = Path(__file__).resolve().parents[2]
PACKAGES = ("grammar", "expander", "resolver", "plugin")
UNFINISHED = "building-"
DAY = 24 * 3600


class StepFailed(Exception):
    """Says which step, and what it printed."""


def provide(folder: Path, may_build: bool) -> Path | None:
    sources = _sources()
    plain, compiled = _places(folder, sources)
    environment = compiled if _interpreter(compiled).exists() else plain
    if not _interpreter(environment).exists():
        if not may_build:
            return None
        _build(environment, sources, compiled=False)
    os.utime(environment)
    for other in folder.iterdir():
        if _age(other) > (DAY if other.name.startswith(UNFINISHED) else 30 * DAY):
            shutil.rmtree(other, ignore_errors=True)
    return _interpreter(environment)


def compile_engine(folder: Path) -> None:
    """It is a second environment, so that no file of a running worker changes."""
    sources = _sources()
    plain, compiled = _places(folder, sources)
    failure = plain / "why-not-compiled.txt"
    if os.environ.get("CBH_COMPILE") == "0" or _interpreter(compiled).exists():
        return
    if failure.exists() and _age(failure) < DAY:
        return
    if sys.platform != "win32":
        os.nice(10)
    try:
        _build(compiled, sources, compiled=True)
    except StepFailed as error:
        failure.write_text(f"{error}\n", encoding="utf-8")


def _places(folder: Path, sources: dict[str, bytes]) -> tuple[Path, Path]:
    digest = hashlib.sha256(f"{sys.version} {os.path.realpath(sys.executable)}".encode(errors="replace"))
    for name, content in sources.items():
        digest.update(name.encode() + hashlib.sha256(content).digest())
    name = digest.hexdigest()[:16]
    return folder / name, folder / f"{name}-compiled"


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:  # another builder has just removed it
        return 0


def _sources() -> dict[str, bytes]:
    paths = [BUNDLE / name for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE")]
    paths += sorted(path for package in PACKAGES for path in (BUNDLE / package).rglob("*"))
    return {
        path.relative_to(BUNDLE).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix not in (".pyc", ".so", ".pyd")
    }


def _build(environment: Path, sources: dict[str, bytes], compiled: bool) -> None:
    folder = environment.parent
    folder.mkdir(parents=True, exist_ok=True)
    if environment.exists() and not _interpreter(environment).exists():
        shutil.rmtree(environment)  # its Python has been removed
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=folder, ignore_cleanup_errors=True) as scratch:
        copy, staged = Path(scratch, "source"), Path(scratch, "environment")
        for name, content in sources.items():  # pip builds in the tree that it is given
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
        # With TMPDIR here, a pip that is stopped leaves nothing either.
        env = {**os.environ, "CBH_COMPILE": str(int(compiled)), "TMPDIR": scratch}
        python = _interpreter(staged)
        _run("creating a virtual environment", env, sys.executable, "-I", "-m", "venv", staged)
        install = ("install", "--quiet", "--no-input", "--no-user", "--disable-pip-version-check", copy)
        _run("installing the dependencies with pip", env, python, "-I", "-m", "pip", *install)
        if compiled:
            if not any(staged.rglob("compiled__mypyc*")):
                raise StepFailed("there is no working C compiler, or Python's headers are missing")
            trial = ("--edition=2021", "--code=macro_rules! one { () => { 1 } } const ONE: u8 = one!();")
            env["CBH_CACHE_DIR"] = scratch
            _run("trying the compiled expander", env, python, "-I", "-m", "expander", *trial)
        try:
            staged.rename(environment)
        except OSError:
            if not _interpreter(environment).exists():  # otherwise another builder was first
                raise


def _interpreter(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(step: str, env: dict[str, str], *argv: object) -> None:
    done = subprocess.run(
        [str(word) for word in argv],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        raise StepFailed(f"{step} failed:\n{done.stdout.decode(errors='replace').strip()[-1500:]}")


def _end_with_parent() -> None:
    """Once stdin closes, as it does even when DSH is killed, ends this process and all that it started."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        if sys.platform == "win32":
            subprocess.call(["taskkill", "/T", "/F", "/PID", str(os.getpid())])
        else:
            os.killpg(os.getpid(), signal.SIGTERM)

    def stop(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the clean-up short
        sys.exit("stopped")

    if sys.platform != "win32" and os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    _end_with_parent()
    try:
        if "--compile" in sys.argv[2:]:
            compile_engine(Path(sys.argv[1]))
        elif python := provide(Path(sys.argv[1]), may_build="--find" not in sys.argv[2:]):
            sys.stdout.buffer.write(str(python).encode())
    except (OSError, StepFailed) as error:
        sys.exit(str(error))
