"""What the collectors find, and what they are given to find it with."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.access import ACCESS
from grammar.errors import InputError
from plugin.scout.quoting import defused
from plugin.scout.user_config import Settings
from resolver.filesystem import Table, parse_toml
from resolver.logins import without_logins

LARGEST_FILE = 8 << 20
# Follows a caller's text through a recipe, so that we can see where it lands. A private-use character.
CALLERS = "\ue000"


class Recipe(NamedTuple):
    """The record that `scan --format json` prints, hence its spelling."""

    id: str
    kind: str
    name: str
    command: str
    description: str
    source: str
    dependsOn: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    usage: str = ""
    runner: str | None = None
    tool: str = ""
    withheld: str | None = None  # why it is not offered to a model


class RecipeCall(NamedTuple):
    """A recipe with a caller's arguments."""

    argv: list[str]
    script: str  # the shell text that they end up in, marked with CALLERS


class DeclaredRecipe(NamedTuple):
    recipe: Recipe
    script: str  # the shell text that it runs itself, as far as reading can tell
    bind: Callable[
        [Sequence[str]], RecipeCall
    ]  # raises `RefusedError` for arguments that would not stay text
    is_listed: bool = True  # a private recipe counts only when another one runs it
    also_runs: tuple[str, ...] = ()  # names, beyond `dependsOn`


class Folder:
    """The scanned folder. Notes every file that is looked at, so that an edit is noticed."""

    def __init__(self, root: str, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.inputs = Inputs()
        self.detected: list[str] = []
        self.diagnostics: list[str] = []
        self.refusals: list[str] = []  # why commands are missing, where a server may not read their file

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def has(self, name: str) -> bool:
        return self.inputs.is_file(self.path(name))

    def first(self, *names: str) -> str | None:
        """Spelled as it is on disk, even where case does not matter."""
        present = self.inputs.names(self.root)
        return next((name for name in names if name in present and self.has(name)), None)

    def peek(self, name: str) -> str | None:
        if not self.has(name):
            return None
        if os.path.getsize(self.path(name)) > LARGEST_FILE:
            self.inputs.modified(self.path(name))
            raise InputError(f"{name} is larger than {LARGEST_FILE >> 20} MiB")
        text = (self.inputs.read(self.path(name)) or b"").decode("utf-8-sig", errors="replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def opening(self, name: str) -> bytes:
        """The first line of what may be a large program."""
        if not self.has(name):
            return b""
        self.inputs.modified(self.path(name))
        try:
            with open(self.path(name), "rb") as file:
                return file.readline(200)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from error

    def read(self, name: str) -> str | None:
        """The text of a file that declares commands. Its names and comments are shown."""
        if self.has(name) and not self.inputs.may_read(self.path(name)):
            ACCESS.check(self.path(name))
        text = self.peek(name)
        if text is not None and name not in self.detected:
            self.detected.append(name)
        return text

    def toml(self, name: str) -> Table:
        return parse_toml((self.read(name) or "").encode(), name)


def table(outer: Table, key: str) -> Table:
    value = outer.get(key)
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    """Every string in a value that may be one, a list or a table."""
    if isinstance(value, (list, dict)):
        members = value.values() if isinstance(value, dict) else value
        return [text for member in members for text in strings(member)]
    return [value] if isinstance(value, str) else []


def recipe(kind: str, name: str, argv: Sequence[str], description: str, source: str) -> Recipe:
    command = shlex.join(argv)
    return Recipe(f"{kind}:{name}", kind, name, command, without_logins(description), source, usage=command)


def relative(name: str, to_file: str = "") -> str:
    """The name that a file gives for another, as seen from the root."""
    return os.path.normpath(os.path.join(os.path.dirname(to_file), name)).replace(os.sep, "/")


def marked(text: str) -> str:
    return " ".join(word + CALLERS for word in defused(text).split(" "))


def appended(script: str, arguments: Sequence[str]) -> str:
    """`script` as a runner that quotes its arguments extends it."""
    return " ".join([script, *(shlex.quote(marked(argument)) for argument in arguments)])
