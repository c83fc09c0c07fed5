"""A folder in which the expander is used as a person or a model would use it, with rustc as the judge."""

import json
import subprocess
import textwrap
from typing import NamedTuple

import pytest

from plugin.cli import main
from plugin.operation import Context
from plugin.service.jobs import Job, perform
from tests.tools import standard_library


class Ran(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Desk:
    def __init__(self, path, capture):
        self.path = path
        self.capture = capture

    def write(self, files):
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(textwrap.dedent(text).lstrip("\n").encode())
        return self

    def package(self, folder, rest=""):
        name = "app" if folder == "." else folder
        head = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
        return self.write({f"{folder}/Cargo.toml": head + textwrap.dedent(rest)})

    def expand(self, *words):
        self.capture.readouterr()
        status = main(["expand", *map(str, words)])
        ran = Ran(status, *self.capture.readouterr())
        assert "internal error" not in ran.stderr
        return ran

    def json(self, *words):
        return json.loads(self.expand(*words, "--json").stdout)

    def ask(self, read_only=False, **arguments):
        """As a host calls the tool."""
        context = Context(str(self.path), lambda: False, read_only=read_only)
        return perform(Job("cargo_expand", arguments, str(self.path)), context)

    def run(self, *command):
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def compiles(self, file):
        command = [
            "rustc",
            "--edition=2021",
            "--emit=metadata",
            "--crate-type=lib",
            "--cap-lints=allow",
            file,
        ]
        return subprocess.run(command, cwd=self.path, capture_output=True).returncode == 0


@pytest.fixture
def desk(tmp_path, monkeypatch, capfd):
    folder = tmp_path.resolve() / "my desk"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    return Desk(folder, capfd)


@pytest.fixture
def rust_src(monkeypatch):
    monkeypatch.setenv("RUST_SRC_PATH", str(standard_library()))
