"""Which crates to run: the pinned list, or others by NAME@VERSION."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from corpus.tools import read
from grammar.errors import InputError

PINNED = Path(__file__).with_name("pins.txt")
_LINE = re.compile(
    r"(?P<name>[\w-]+)@(?P<version>\d+\.\d+\.\d+[\w.+-]*)"
    r"(?:\s+features=(?P<features>[\w,+/-]+))?(?P<no_run>\s+no-run)?(?P<ci>\s+ci)?"
)


class Pin(NamedTuple):
    name: str
    version: str
    features: tuple[str, ...] = ()  # besides the default ones
    run_tests: bool = True
    in_ci: bool = False

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


def parse(line: str) -> Pin:
    found = _LINE.fullmatch(line.strip())
    if not found:
        raise InputError(f"`{line}` is not NAME@VERSION [features=A,B] [no-run] [ci]")
    features = tuple(found["features"].split(",")) if found["features"] else ()
    return Pin(found["name"], found["version"], features, not found["no_run"], bool(found["ci"]))


def load(path: Path = PINNED) -> list[Pin]:
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    lines = (line.partition("#")[0].strip() for line in read(path).removeprefix("\ufeff").splitlines())
    return [parse(line) for line in lines if line]


def select(wanted: Iterable[str], known: list[Pin]) -> list[Pin]:
    """A name picks every known version of it; NAME@VERSION need not be known."""
    chosen: list[Pin] = []
    for word in wanted:
        matching = [pin for pin in known if word in (pin.name, str(pin))]
        if not matching and "@" not in word:
            raise InputError(f"{word} is not a pinned crate; give it as {word}@VERSION")
        chosen += matching or [parse(word)]
    return list(dict.fromkeys(chosen))
