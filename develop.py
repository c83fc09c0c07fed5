"""Sets up `.venv` if need be, then runs one task in it. Needs only Python, Rust and Node.

python3 develop.py example    expands examples/swap.rs
python3 develop.py test       every check that CI runs
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
ENVIRONMENT = CHECKOUT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

TASKS = {
    "example": (".", ["python -m expander examples/swap.rs"]),
    "test": (
        ".[dev,mcp]",
        [
            "ruff check",
            "ruff format --check",
            "mypy",
            "mypy --platform=win32 --cache-dir=.mypy_cache/win32",
            "mypy --platform=darwin --cache-dir=.mypy_cache/darwin",
            "lint-imports",
            "python -m corpus",
            "pytest -q -n auto --dist loadgroup",
        ],
    ),
}


def run(program: str, *arguments: str) -> None:
    env = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"}
    # Hundreds of tests start Python; without cached bytecode each would compile everything again.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    status = subprocess.run([SCRIPTS / program, *arguments], cwd=CHECKOUT, env=env, check=False).returncode
    if status:
        sys.exit(status)


def install(requirement: str) -> None:
    """Once for each state of pyproject.toml."""
    stamp = ENVIRONMENT / f"installed{requirement}"
    wanted = (CHECKOUT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {requirement} into .venv", file=sys.stderr)
    venv.create(ENVIRONMENT, symlinks=os.name != "nt", with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--editable", requirement)
    stamp.write_bytes(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Python 3.11 or later is needed")
    if len(sys.argv) != 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        print(f"$ {command}", file=sys.stderr, flush=True)
        run(*command.split())


if __name__ == "__main__":
    main()
