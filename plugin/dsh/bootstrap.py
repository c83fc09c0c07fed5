"""Makes the plugin's private Python environment, and prints its interpreter.

    python -I bootstrap.py FOLDER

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
import time
from pathlib import Path

BUNDLE = Path(__file__).resolve().parents[2]
PACKAGES = ("grammar", "expander", "resolver", "plugin")
UNUSED_SECONDS = 30 * 24 * 3600


def provide(folder: Path) -> Path:
    sources = _sources()
    digest = hashlib.sha256(f"{sys.version} {os.path.realpath(sys.executable)}".encode(errors="replace"))
    for name, content in sources.items():
        digest.update(name.encode() + hashlib.sha256(content).digest())
    environment = folder / digest.hexdigest()[:16]
    if not _interpreter(environment).exists():
        _build(environment, sources)
    os.utime(environment)
    for other in folder.iterdir():
        if other.exists() and time.time() - other.stat().st_mtime > UNUSED_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
    return _interpreter(environment)


def _sources() -> dict[str, bytes]:
    paths = [BUNDLE / name for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE")]
    paths += sorted(path for package in PACKAGES for path in (BUNDLE / package).rglob("*"))
    return {
        path.relative_to(BUNDLE).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix not in (".pyc", ".so", ".pyd")
    }


def _build(environment: Path, sources: dict[str, bytes]) -> None:
    environment.parent.mkdir(parents=True, exist_ok=True)
    if environment.exists() and not _interpreter(environment).exists():
        shutil.rmtree(environment)  # its Python has been removed
    with tempfile.TemporaryDirectory(prefix="building-", dir=environment.parent) as scratch:
        copy, staged = Path(scratch, "source"), Path(scratch, "environment")
        for name, content in sources.items():  # pip builds in the tree that it is given
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
        _run("creating a virtual environment", sys.executable, "-I", "-m", "venv", staged)
        install = ("install", "--quiet", "--no-input", "--no-user", "--disable-pip-version-check", copy)
        _run("installing the dependencies with pip", _interpreter(staged), "-I", "-m", "pip", *install)
        try:
            staged.rename(environment)
        except OSError:
            if not _interpreter(environment).exists():  # otherwise another builder was first
                raise


def _interpreter(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _run(step: str, *argv: object) -> None:
    done = subprocess.run(
        [str(word) for word in argv],
        env={**os.environ, "CBH_COMPILE": "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        sys.exit(f"{step} failed:\n{done.stdout.decode(errors='replace').strip()[-1500:]}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit("stopped"))  # removes the half-built one
    try:
        sys.stdout.buffer.write(str(provide(Path(sys.argv[1]))).encode())
    except OSError as error:
        sys.exit(str(error))
