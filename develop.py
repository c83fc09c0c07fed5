"""Sets up `.venv` if need be, then runs one task in it. Needs only Python, Rust and Node.

python3 develop.py example    expands examples/swap.rs
python3 develop.py quick      lint, types and the fast tests, for the edit loop
python3 develop.py test       every check that CI runs
"""

import os
import subprocess
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent
ENVIRONMENT = CHECKOUT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


class Task(NamedTuple):
    requirement: str
    commands: list[str]
    # These run meanwhile, one after another, and use the time in which tests wait for a build or a server.
    beside: tuple[str, ...] = ()


LINT = ["ruff check", "ruff format --check"]
# One more than the cores, because a test often waits for a download or a server.
WORKERS = min((os.cpu_count() or 1) + 1, 8)
QUICK_TESTS = (
    "tests/grammar",
    "tests/expander/test_broken_code.py",
    "tests/expander/test_output.py",
    "tests/api/test_names.py",
    "tests/api/test_read.py",
    "--deselect=tests/api/test_read.py::test_the_standard_library",
    "tests/api/test_search.py",
    "tests/runner/test_guard.py",
    "tests/runner/test_shell.py",
    "tests/scout/test_collectors.py",
    "tests/hosts/test_arguments.py",
    "tests/hosts/test_shipped_schema.py",
    "tests/docs/test_reference.py",
)
TASKS = {
    "example": Task(".", ["python -m expander examples/swap.rs"]),
    "quick": Task(
        ".[dev,mcp]",
        [*LINT, f"pytest -q -n auto --dist loadfile {' '.join(QUICK_TESTS)}"],
        beside=("mypy", "lint-imports"),
    ),
    "test": Task(
        ".[dev,mcp]",
        [*LINT, f"pytest -q -n {WORKERS} --dist loadgroup --no-loadscope-reorder"],
        beside=(
            "mypy",
            "lint-imports",
            "mypy --platform=win32 --cache-dir=.mypy_cache/win32",
            "mypy --platform=darwin --cache-dir=.mypy_cache/darwin",
            "python -m corpus",
        ),
    ),
}


def run(command: str, hold_output: bool = False) -> subprocess.CompletedProcess[bytes]:
    env = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"}
    # Hundreds of tests start Python; without cached bytecode each would compile everything again.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    program, *arguments = command.split()
    stdout, stderr = (subprocess.PIPE, subprocess.STDOUT) if hold_output else (None, None)
    return subprocess.run(
        [SCRIPTS / program, *arguments], cwd=CHECKOUT, env=env, stdout=stdout, stderr=stderr
    )


def install(requirement: str) -> None:
    """Once for each state of pyproject.toml."""
    stamp = ENVIRONMENT / f"installed{requirement}"
    wanted = (CHECKOUT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {requirement} into .venv", file=sys.stderr)
    if not any(SCRIPTS.glob("pip*")):
        venv.create(ENVIRONMENT, symlinks=os.name != "nt", with_pip=True)
    # Most of what pip would compile is never imported.
    if status := run(f"python -m pip install --quiet --no-compile --editable {requirement}").returncode:
        sys.exit(status)
    stamp.write_bytes(wanted)


def perform(task: Task) -> list[str]:
    """Gives the commands that failed. After a failure, those that have not begun are left out."""
    failed = []
    lane = ThreadPoolExecutor(1)
    try:
        results = {command: lane.submit(run, command, hold_output=True) for command in task.beside}
        for command in task.commands:
            print(f"$ {command}", file=sys.stderr, flush=True)
            if run(command).returncode:
                failed.append(command)
                break
        for command, result in results.items():
            if failed and result.cancel():
                continue
            print(f"$ {command}", file=sys.stderr, flush=True)
            sys.stdout.buffer.write(result.result().stdout)
            sys.stdout.flush()
            if result.result().returncode:
                failed.append(command)
    finally:
        lane.shutdown(cancel_futures=True)
    return failed


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Python 3.11 or later is needed")
    if len(sys.argv) != 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    task = TASKS[sys.argv[1]]
    install(task.requirement)
    began = time.monotonic()
    if failed := perform(task):
        sys.exit(f"Failed: {'; '.join(failed)}")
    if task.beside:
        print(f"Passed in {time.monotonic() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
