"""Keeps a server's reading to its folders, what their workspaces depend on, and Cargo's and rustup's sources.

`grammar.access` asks here about each file. Cargo's own settings are read wherever Cargo would read them.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from expander.incremental.inputs import Inputs, list_names
from grammar.access import ACCESS
from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo.platforms import rustup_home
from resolver.cargo.workspace_layout import MANIFEST
from resolver.filesystem import is_within


class Confinement(NamedTuple):
    folders: tuple[str, ...]  # the root, then those that the user added
    how_to_add: str


class ReadPolicy(Protocol):
    """`readable_folders.py` implements it."""

    confinement: Confinement

    def allows(self, path: str) -> bool: ...

    def note(self, directory: str) -> None: ...


_rule: ReadPolicy | None = None
_unpacked_elsewhere: list[str] = []


def enforce(rule: ReadPolicy | None) -> None:
    """Holds for this process until the next call. None lifts it."""
    global _rule
    _rule = rule
    ACCESS.rule = _rule.allows if _rule else None
    if rule:
        confinement = rule.confinement
        ACCESS.refusal = (
            f"it lies outside {', '.join(confinement.folders)}, the packages used there, and Cargo's and "
            f"rustup's sources, once links are followed. {confinement.how_to_add}"
        )


def current() -> Confinement | None:
    """The confinement in force, to be passed to a child process."""
    return _rule.confinement if _rule else None


def enter(directory: str) -> None:
    """Refuses a manifest that may not be read. If it is in our folders, its dependencies become readable."""
    if _rule:
        _rule.note(directory)
        ACCESS.check(os.path.join(directory, MANIFEST))


def add_unpacked(folder: str) -> None:
    """Makes readable a temporary folder that is used in place of our cache."""
    _unpacked_elsewhere.append(folder)


@contextmanager
def watching_access(inputs: Inputs, package: str) -> Iterator[None]:
    """Ties a result to the verdicts on files outside its package: a caller with other rights redoes it."""
    outer, asked = ACCESS.asked, set[str]()
    ACCESS.asked = asked
    try:
        yield
    finally:
        ACCESS.asked = outer
    granted = [os.path.realpath(package), *published_sources()]
    for path in map(os.path.realpath, asked):
        if not any(is_within(path, folder) for folder in granted):
            inputs.may_read(path)


def published_sources() -> list[str]:
    """The folders of downloaded sources. The rest of Cargo's home is left out, because it holds tokens."""
    homes = (cargo_home(), cache_dir(), *_unpacked_elsewhere)
    folders = [os.path.join(home, "registry", "src") for home in homes]
    folders.append(os.path.join(cargo_home(), "git", "checkouts"))
    toolchains = os.path.join(rustup_home(Inputs()), "toolchains")
    folders += [os.path.join(toolchains, name, "lib", "rustlib", "src") for name in list_names(toolchains)]
    return list(map(os.path.realpath, folders))
