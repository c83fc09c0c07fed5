"""Programs and sources that tests need and a machine may lack."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(__file__).resolve().parents[1] / ".cache"


def program(name):
    """Without it a test is skipped, except in CI."""
    return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"{name} is not installed"
    )


def from_conda(folder, wanted, *packages):
    """The path `wanted` in an environment of `packages`, which is made once."""
    CACHE.mkdir(exist_ok=True)
    prefix = CACHE / folder
    with FileLock(CACHE / f"{folder}.lock"):
        if not (prefix / wanted).exists():
            create = [program("micromamba"), "create", "-qy", "-p", prefix, "-c", "conda-forge"]
            subprocess.run([*create, *packages], check=True)
    return prefix / wanted


def standard_library():
    """The source of the installed compiler's std."""
    sysroot, version = (
        subprocess.check_output(["rustc", flag], text=True).strip()
        for flag in ("--print=sysroot", "--version")
    )
    library = "lib/rustlib/src/rust/library"
    if Path(sysroot, library).is_dir():
        return Path(sysroot, library)
    return from_conda("rust-src", library, "--no-deps", f"rust-src={version.split()[1]}")
