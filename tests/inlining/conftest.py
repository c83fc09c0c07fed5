"""A package in which `cbh inline` is used as a person would use it, with rustc as the judge."""

import json
import subprocess

import pytest

from plugin.cli import main
from tests.projects import Project


class Package(Project):
    def __init__(self, path, capture):
        super().__init__(path)
        self.capture = capture

    def cbh(self, *words):
        """The exit status, stdout and stderr."""
        self.capture.readouterr()
        ran = (main(["inline", *words]), *self.capture.readouterr())
        assert "internal error" not in ran[2]
        return ran

    def inline(self, name):
        status, printed, said = self.cbh(name, "--write", "--allow-no-vcs", "--json")
        assert status == 0, said
        return json.loads(printed)

    def program(self, text, edition="2024"):
        return self.app(lib=None, edition=edition).write({"src/main.rs": text})

    def text(self, file="src/main.rs"):
        return (self / file).read_bytes().decode()

    def sources(self):
        return {file: file.read_bytes() for file in self.path.rglob("*") if file.is_file()}

    def output(self, *flags):
        """What the program prints. An unused import or macro is an error."""
        binary = self.path.parent / "program"
        lints = ["-Awarnings"] if flags else ["-Dunused-imports", "-Dunused-macros", "-Dunused-parens"]
        command = ["rustc", "--edition=2024", *lints, *flags, "src/main.rs", "-o", binary]
        done = subprocess.run(command, cwd=self, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + self.text()
        return subprocess.run([binary], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def package(project, monkeypatch, capfd):
    monkeypatch.chdir(project)
    return Package(project.path, capfd)
