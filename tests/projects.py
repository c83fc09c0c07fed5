"""Small Cargo projects, written from a few lines of text. The fixture `project` gives an empty one."""

import os
import subprocess
from textwrap import dedent

from plugin.operation import Context
from plugin.operations import load


def manifest(name, rest="", version="0.1.0", edition="2021"):
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "{edition}"\n{dedent(rest)}\n'


class Project:
    """A folder. It can be given wherever a path is wanted, and `project / name` is a file in it."""

    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        """Text loses its indentation and the newlines before it. Bytes are written as they are."""
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return self

    def package(self, folder, rest="", name=None, lib="", **fields):
        """A manifest that ends in `rest`, and `lib` as its src/lib.rs unless that is None."""
        self.write({f"{folder}/Cargo.toml": manifest(name or folder.rpartition("/")[2], rest, **fields)})
        return self if lib is None else self.write({f"{folder}/src/lib.rs": lib})

    def app(self, rest="", name="app", **fields):
        """The package at the root."""
        return self.package(".", rest, name, **fields)

    def cargo(self, *words, env=None, check=True):
        """What the real Cargo prints."""
        done = subprocess.run(
            ["cargo", *words], cwd=self, capture_output=True, encoding="utf-8", env=os.environ | (env or {})
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def git(self, *words):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *settings, *words], cwd=self, check=True, capture_output=True)

    def committed(self):
        """Makes it a git repository, and gives its URL."""
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
            self.git(*words)
        return self.path.as_uri()

    def locked(self):
        self.cargo("generate-lockfile", "--offline", "--quiet")
        return self

    def call(self, command, *arguments, context=None, **fields):
        """An operation's result, and its text."""
        operation = load(command)
        result = operation.run(operation.request(*arguments, **fields), Context(str(self), **(context or {})))
        return result, operation.text(result)
