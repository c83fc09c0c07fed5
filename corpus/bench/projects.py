"""A Cargo project to measure on, and the edits that are made to it."""

import itertools
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli
import tomli_w

from corpus.crates.package import fetch, keep_only_dev_dependencies, metadata
from corpus.crates.pins import Pin
from corpus.processes import checked, read, run, write
from grammar.errors import CbhError

_serial = itertools.count(1)
_MOST_OF_A_KIND = 8  # then they are taken out again, before a growing call meets the recursion limit


class Edit(NamedTuple):
    """Inserts `text` after the first `anchor`, or at the end. `MARK` in it becomes a name not seen before."""

    kind: str
    file: str
    anchor: str | None
    text: str

    def apply(self, folder: Path) -> str:
        """The new name, which an answer that has seen the edit holds."""
        mark = f"edit_{next(_serial)}_"
        old = read(folder / self.file)
        if self.anchor is not None and self.anchor not in old:
            raise CbhError(f"{folder / self.file} has no `{self.anchor}` to edit")
        without, earlier = re.subn(re.escape(self.text).replace("MARK", r"edit_\d+_"), "", old)
        if earlier >= _MOST_OF_A_KIND:
            old = without
        at = len(old) if self.anchor is None else old.index(self.anchor) + len(self.anchor)
        write(folder / self.file, old[:at] + self.text.replace("MARK", mark) + old[at:])
        return mark


class MeasuredProject(NamedTuple):
    name: str
    origin: Mapping[str, str] | Pin  # its files, or the published crate that it is a copy of
    target: tuple[str, ...] = ()  # the options that choose a target, for cargo and for us
    file: str | None = None  # the one file to expand; None for the whole target
    edits: tuple[Edit, ...] = ()

    def lay_out(self, folder: Path) -> None:
        """Undoes earlier edits and downloads the dependencies. The lockfile and the build stay."""
        if isinstance(self.origin, Pin):
            copy_library(self.origin, folder)
        else:
            for path, text in self.origin.items():
                write(folder / path, text)
        # To answer, Cargo downloads and unpacks the dependencies: no part of either side's timed work.
        metadata(folder, "--all-features", "--filter-platform=host-tuple")


def dependencies(folder: Path) -> dict[tuple[str, str], Path]:
    """A build's sources, by name and version. `cargo metadata` also lists crates that are never built."""
    tree = checked(run(["cargo", "tree", "--prefix=none"], folder), "cargo tree")
    _root, *built = re.findall(r"(?m)^(\S+) v(\S+)", tree)
    return {
        key: Path(package["manifest_path"]).parent
        for package in metadata(folder, "--filter-platform=host-tuple")["packages"]
        if (key := (package["name"], package["version"])) in built
    }


def size_of(folder: Path) -> str:
    return f"{len(dependencies(folder))} dependencies"


def manifest(name: str, requirements: Mapping[str, Any]) -> str:
    package = {"name": name, "version": "1.0.0", "edition": "2021"}
    return tomli_w.dumps({"package": package, "dependencies": requirements, "workspace": {}})


def copy_library(pin: Pin, folder: Path) -> None:
    published = fetch(pin, folder.with_name("fetch"))
    shutil.copytree(published, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("Cargo.lock"))
    table = tomli.loads(read(published / "Cargo.toml"))
    keep_only_dev_dependencies(table, set())
    write(folder / "Cargo.toml", tomli_w.dumps({**table, "workspace": {}}))
