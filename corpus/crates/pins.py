"""Which crates to run: the pinned list, or others by NAME@VERSION."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import tomli

from corpus.processes import read
from grammar.errors import InputError

PINNED = Path(__file__).with_name("pins.txt")
APPLICATIONS = Path(__file__).with_name("applications.toml")
WITH_PROC_MACROS = Path(__file__).with_name("proc_macro_pins.txt")
CALLER_EDITIONS = (2024, 2018)
_LINE = re.compile(
    r"(?P<name>[\w-]+)@(?P<version>\d+\.\d+\.\d+[\w.+-]*)"
    r"(?:\s+features=(?P<features>[\w,+/-]+))?(?P<no_run>\s+no-run)?(?P<ci>\s+ci)?"
    r"(?P<ci_downstream>\s+ci-downstream)?"
)


class Pin(NamedTuple):
    name: str
    version: str
    features: tuple[str, ...] = ()  # besides the default ones
    run_tests: bool = True
    in_ci: bool = False
    downstream_in_ci: bool = False
    caller: int = 0  # to judge only its doc examples, from a crate of this edition that depends on it
    runs: tuple[str, ...] = ()  # an application's command lines
    env: tuple[tuple[str, str], ...] = ()
    unpromised: str = ""  # a pattern for what an application prints that is outside the promise
    has_proc_macros: bool = False  # they are expanded too, so the doc examples that call them count

    @property
    def is_application(self) -> bool:
        return bool(self.runs)

    @property
    def builds_tests(self) -> bool:
        return self.run_tests or not self.is_application

    def called_from(self, edition: int) -> "Pin":
        return self._replace(caller=edition, in_ci=self.downstream_in_ci and edition == CALLER_EDITIONS[0])

    def __str__(self) -> str:
        return f"{self.name}@{self.version}" + (f"/{self.caller}" if self.caller else "")


def parse(line: str) -> Pin:
    found = _LINE.fullmatch(line.strip())
    if not found:
        raise InputError(f"`{line}` is not NAME@VERSION [features=A,B] [no-run] [ci] [ci-downstream]")
    features = tuple(found["features"].split(",")) if found["features"] else ()
    in_ci = bool(found["ci"]), bool(found["ci_downstream"])
    return Pin(found["name"], found["version"], features, not found["no_run"], *in_ci)


def load(path: Path = PINNED) -> list[Pin]:
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    lines = (line.partition("#")[0].strip() for line in read(path).removeprefix("\ufeff").splitlines())
    return [parse(line) for line in lines if line]


def applications() -> list[Pin]:
    return [
        parse(name)._replace(
            run_tests="no-run" not in entry,
            in_ci=entry.get("ci", False),
            runs=tuple(entry["runs"]),
            env=tuple(entry.get("env", {}).items()),
            unpromised=entry.get("unpromised", ""),
        )
        for name, entry in tomli.loads(read(APPLICATIONS)).items()
    ]


def with_callers(libraries: list[Pin]) -> list[Pin]:
    return [each for pin in libraries for each in (pin, *map(pin.called_from, CALLER_EDITIONS))]


def with_proc_macros(path: Path) -> list[Pin]:
    """A pinned application is run as its own entry says."""
    by_name = {str(pin): pin for pin in applications()}
    return [by_name.get(str(pin), pin)._replace(has_proc_macros=True) for pin in load(path)]


def everything() -> list[Pin]:
    return with_callers(load()) + applications()


def select(wanted: Iterable[str], known: list[Pin]) -> list[Pin]:
    """A name picks all that is known of it, and /EDITION one caller. NAME@VERSION need not be known."""
    chosen: list[Pin] = []
    for word in wanted:
        crate, _, edition = word.partition("/")
        matching = [pin for pin in known if crate in (pin.name, f"{pin.name}@{pin.version}")]
        if not matching and "@" not in word:
            raise InputError(f"{crate} is not a pinned crate; give it as {crate}@VERSION")
        matching = matching or with_callers([parse(crate)])
        matching = [pin for pin in matching if edition in ("", str(pin.caller))]
        if not matching:
            raise InputError(f"{word}: only a library can be called from an edition, 2024 or 2018")
        chosen += matching
    return list(dict.fromkeys(chosen))
