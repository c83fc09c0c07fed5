"""The product as users get it: installed by pip into an environment of its own."""

import hashlib
import shutil
import sys
from pathlib import Path

from corpus.processes import CHECKOUT, EXE, checked, read, run, write

_PACKAGES = ("grammar", "expander", "resolver", "plugin", "cargo_by_harness")
_FILES = ("pyproject.toml", "setup.py", "README.md", "LICENSE")


def install(folder: Path) -> Path:
    """The interpreter of an install of the checkout, made again only when a source has changed."""
    environment, sources, stamp = folder / "environment", folder / "sources", folder / "installed"
    python = environment / ("Scripts" if sys.platform == "win32" else "bin") / f"python{EXE}"
    shutil.rmtree(sources, ignore_errors=True)  # a copy, because pip builds in the folder that it is given
    for name in _PACKAGES:
        shutil.copytree(CHECKOUT / name, sources / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FILES:
        shutil.copy(CHECKOUT / name, sources)
    digest = hashlib.sha256()
    for path in sorted(path for path in sources.rglob("*") if path.is_file()):
        digest.update(bytes(path) + path.read_bytes())
    if not (python.exists() and stamp.exists() and read(stamp) == digest.hexdigest()):
        print(f"installing the checkout into {environment}", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        if not python.exists():
            checked(run([sys.executable, "-m", "venv", environment], folder), "venv")
        checked(run([python, "-I", "-m", "pip", "install", ".[mcp]"], sources), "pip install")
        write(stamp, digest.hexdigest())
    return python


def describe(python: Path) -> str:
    script = "import platform, expander.rules.matcher as m; print(platform.python_version(), m.__file__)"
    version, _, file = (
        checked(run([python, "-I", "-c", script], CHECKOUT), str(python)).strip().partition(" ")
    )
    return f"Python {version}, {'interpreted' if file.endswith('.py') else 'compiled by mypyc'}"
