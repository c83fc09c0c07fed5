import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from tests.tools import CACHE, from_conda, program


@pytest.fixture(scope="session")
def tools_folder():
    """just and deno, from conda-forge."""
    return from_conda("scout-tools", "bin/deno", "just=1.48.1", "deno=2.8.0").parent


@pytest.fixture(scope="session")
def package_managers():
    """The folders of pnpm, Yarn 1 and Bun, and of Yarn 4, as their makers publish them."""
    folders = []
    for name, packages in (
        ("classic", "pnpm@10.34.9 yarn@1.22.22 bun@1.5.0"),
        ("berry", "@yarnpkg/cli-dist@4.18.1"),
    ):
        prefix = CACHE / f"scout-{name}"
        with FileLock(CACHE / f"scout-{name}.lock"):
            if not (prefix / "node_modules/.bin/yarn").exists():
                subprocess.run([program("npm"), "install", "--prefix", prefix, *packages.split()], check=True)
        folders.append(prefix / "node_modules/.bin")
    return folders


@pytest.fixture
def real_tools(tools_folder, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tools_folder}")
    monkeypatch.setenv("DENO_NO_UPDATE_CHECK", "1")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.fixture(scope="session")
def fetched():
    """The folder of a published crate. Not in the real Cargo home, as make may write there."""
    home = CACHE / "scout-crates"

    def fetch(name, version):
        pattern = f"registry/src/*/{name}-{version}/.cargo-ok"
        if not any(home.glob(pattern)):
            home.mkdir(parents=True, exist_ok=True)
            users = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "config.toml"
            mirror = ["--config", users] if users.exists() else []
            environment = {**os.environ, "CARGO_HOME": str(home)}
            command = ["cargo", *mirror, "info", "-q", f"{name}@{version}"]
            subprocess.run(command, cwd=home, env=environment, check=True, stdout=subprocess.DEVNULL)
        return next(home.glob(pattern)).parent

    return fetch


@pytest.fixture
def folder(project):
    """Writes files, with `→` for a tab, and gives the project's path."""
    return lambda files: str(project.write({name: text.replace("→", "\t") for name, text in files.items()}))
