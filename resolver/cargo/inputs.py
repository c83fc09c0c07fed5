"""Every look at the outside world goes through `Inputs`, so that a result can say when it is out of date."""

import os
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

from grammar.access import ACCESS
from grammar.errors import InputError
from resolver.cargo.logins import without_logins

T = TypeVar("T")
Table = dict[str, Any]
Observations = dict[tuple[str, str], object]


def read_bytes(path: str) -> bytes | None:
    """None when there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        if os.path.isfile(path):
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        return None


def list_names(directory: str) -> list[str]:
    try:
        return sorted(os.listdir(directory))
    except OSError:
        return []


def parse_toml(data: bytes, path: str) -> Table:
    import tomli

    try:
        return tomli.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {without_logins(str(error))}") from None


def ancestors(directory: str) -> list[str]:
    """The directory itself, then each parent."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def is_within(path: str, directory: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(directory), ""))


def _digest(data: bytes | None) -> tuple[int, int] | None:
    return None if data is None else (len(data), zlib.crc32(data))


def _modified(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


def _variable(name: str) -> tuple[int, int] | None:
    """What is seen is stored, and a value may be a secret."""
    value = os.environ.get(name)
    return None if value is None else _digest(os.fsencode(value))


# Contents are compared, not times: these files are small, and two edits can share one tick of the clock.
_PROBES: dict[str, Callable[[str], object]] = {
    "read": lambda path: _digest(read_bytes(path)),
    "names": lambda path: _digest(os.fsencode("/".join(list_names(path)))),
    "is_file": os.path.isfile,
    "modified": _modified,
    "env": _variable,
    "may_read": ACCESS.allows,
}


class Inputs:
    """Reads files, folders and the environment, and remembers what it saw."""

    __slots__ = ("seen",)

    def __init__(self) -> None:
        self.seen: Observations = {}

    def _note(self, probe: str, subject: str, answer: T) -> T:
        self.seen.setdefault((probe, subject), answer)  # what was built on the first answer is still about
        return answer

    def read(self, path: str) -> bytes | None:
        data = read_bytes(path)
        self._note("read", path, _digest(data))
        return data

    def toml(self, path: str) -> Table | None:
        data = self.read(path)
        return None if data is None else parse_toml(data, path)

    def names(self, directory: str) -> list[str]:
        names = list_names(directory)
        self._note("names", directory, _digest(os.fsencode("/".join(names))))
        return names

    def is_file(self, path: str) -> bool:
        return self._note("is_file", path, os.path.isfile(path))

    def modified(self, path: str) -> int | None:
        return self._note("modified", path, _modified(path))

    def env(self, name: str) -> str | None:
        self._note("env", name, _variable(name))
        return os.environ.get(name)

    def may_read(self, path: str) -> bool:
        return self._note("may_read", path, ACCESS.allows(path))

    def never_again(self) -> None:
        """Marks what is being computed as out of date already, for a cause that cannot be watched."""
        self.seen["is_file", ""] = None

    def adopt(self, seen: Observations) -> bool:
        """Takes over what an earlier process saw, if all of it still holds."""
        known = self.seen
        try:
            for probe, then in seen.items():
                if (known[probe] if probe in known else _PROBES[probe[0]](probe[1])) != then:
                    return False
        except InputError:
            return False
        known.update(seen)
        return True
