"""A folder in which the expander is used as a person or a model would use it, with rustc as the judge."""

import json
import subprocess
from typing import NamedTuple

import pytest

from plugin.cli import main
from plugin.operation import Context
from plugin.service.jobs import Job, perform
from tests.projects import Project
from tests.tools import standard_library


class Ran(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Desk(Project):
    def __init__(self, path, capture):
        super().__init__(path)
        self.capture = capture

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
def desk(project, monkeypatch, capfd):
    monkeypatch.chdir(project)
    return Desk(project.path, capfd)


@pytest.fixture
def rust_src(monkeypatch):
    monkeypatch.setenv("RUST_SRC_PATH", str(standard_library()))
