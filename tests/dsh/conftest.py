"""Real DeepSeek Harness, with the plugin added from a git URL and a scripted model on loopback."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from tests.dsh.driver import Host, run
from tests.projects import Project
from tests.tools import CACHE, from_conda

ROOT = Path(__file__).parents[2]
TOOLS = CACHE / "dsh"
PINS = Path(__file__).parent / "host"
PNPM = "pnpm@11.7.0"


@pytest.fixture(scope="session")
def node_env():
    """An environment with Node 22 or later, pnpm, dsh, tsc and biome on its PATH."""
    folders = [TOOLS / "node/bin", TOOLS / "pnpm/node_modules/.bin", TOOLS / "host/node_modules/.bin"]
    env = {**os.environ, "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
    pins = PNPM + "".join(path.read_text() for path in sorted(PINS.iterdir()))
    stamp = TOOLS / "installed"
    TOOLS.mkdir(parents=True, exist_ok=True)
    with FileLock(TOOLS / "lock"):
        if _node_major(env) < 22:
            from_conda("dsh/node", "bin/node", "nodejs=22")
        if not stamp.exists() or stamp.read_text() != pins:
            run(["npm", "install", "--no-audit", "--prefix", TOOLS / "pnpm", PNPM], env)
            shutil.copytree(PINS, TOOLS / "host", dirs_exist_ok=True)
            run(["pnpm", "install", "--frozen-lockfile"], env, TOOLS / "host")
            stamp.write_text(pins)
    return env


def _node_major(env):
    if not shutil.which("node", path=env["PATH"]):
        return 0
    return int(run(["node", "-p", "parseInt(process.versions.node)"], env))


@pytest.fixture(scope="session")
def scratch():
    # Not under /tmp, which the sandbox leaves writable.
    with tempfile.TemporaryDirectory(prefix="cbh test ", dir="/var/tmp") as folder:
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def installed(node_env, scratch):
    """The environment of a fresh DSH home, to whose web profile a user has added the plugin."""
    repository = Path(tempfile.mkdtemp(prefix="cbh-repository-"))
    listed = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], node_env, ROOT)
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    # Here one compiled module shows as much as all would. tests/install takes the minutes for those.
    setup, found = re.subn(
        r"(?m)^COMPILED = .*", 'COMPILED = ("grammar/wording.py",)', (ROOT / "setup.py").read_text()
    )
    assert found
    (repository / "setup.py").write_text(setup)
    url = Project(repository).committed()

    cargo_home = scratch / "cargo"  # empty, so that a dependency really is new
    cargo_home.mkdir()
    for config in Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob("config*"):
        shutil.copy(config, cargo_home)
    env = {
        **{
            name: value
            for name, value in node_env.items()
            if name not in ("CBH_CACHE_DIR", "CARGO_TARGET_DIR")
        },
        "CARGO_HOME": str(cargo_home),
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "CBH_COMPILE": "0",  # only its own tests turn it on
        "DSH_HOME": str(scratch / "dsh"),
        "DSH_AGENTS_HOME": str(scratch / "agents"),
        "DSH_TELEMETRY_DISABLED": "1",
        "NODE_COMPILE_CACHE": str(scratch / "node"),  # DSH is started a dozen times
        "PIP_COMPILE": "0",
    }
    run(["dsh", "plugin", "--profile", "web", "add", f"git+{url}"], env, scratch)
    shutil.rmtree(repository)
    return env


@pytest.fixture(scope="session")
def dsh(installed, scratch):
    """DSH as installed. It sets up the private Python environment."""
    with Host(installed, scratch) as host:
        yield host


@pytest.fixture
def start_dsh(installed, scratch, tmp_path):
    """Starts another DSH, with settings for the plugin or changes to the environment."""

    def start(settings=None, **env):
        patch = tmp_path / "settings.yml"
        patch.write_text(json.dumps([{"id": "cbh", "config": settings or {}}]))
        return Host({**installed, **env}, scratch, "--patch", patch)

    return start


@pytest.fixture
def held_set_up(start_dsh, installed, tmp_path):
    """A DSH in the middle of its one-time set-up, and the function that lets that end."""
    python, gate = tmp_path / "bin/python3", tmp_path / "released"
    python.parent.mkdir()
    python.write_text(f"""#!/bin/sh
        case "$*" in
            *--find) exit ;;
            *bootstrap.py*) until [ -e "{gate}" ]; do sleep 0.1; done ;;
        esac
        exec "{sys.executable}" "$@"
    """)
    python.chmod(0o755)
    with start_dsh(PATH=f"{python.parent}{os.pathsep}{installed['PATH']}") as host:
        yield host, gate.touch


@pytest.fixture
def folder(scratch):
    return Path(tempfile.mkdtemp(prefix="work ", dir=scratch))


@pytest.fixture
def project(folder):
    """A small crate with a macro, a documented function and a Makefile."""
    source = """
        macro_rules! square { ($x:expr) => { $x * $x }; }
        /// The area of a tile with its grout.
        pub fn tile_area(side: u32) -> u32 { square!(side + 1) }
    """
    makefile = "greet: ## Say hello\n\t@echo hello from make\n"
    return Project(folder).app(name="demo", lib=source).write({"Makefile": makefile}).locked().path
