"""Keeps a server's reading to its folders, what their workspaces depend on, and Cargo's and rustup's sources.

`grammar.access` asks here about each file. Cargo's own settings are read wherever Cargo would read them.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from expander.incremental.inputs import Inputs, list_names
from grammar.access import ACCESS
from grammar.errors import CbhError
from resolver.cargo.layout import MANIFEST, Manifests, package_folder
from resolver.cargo.options import BuildOptions
from resolver.cargo.platforms import host_triple, platform, rustup_home
from resolver.filesystem import ancestors, is_within
from resolver.store import cache_dir, cargo_home

if TYPE_CHECKING:
    from resolver.cargo.workspace import Workspace


class Confinement(NamedTuple):
    folders: tuple[str, ...]  # the root, then those that the user added
    how_to_add: str


_rule: "_Rule | None" = None
_unpacked_elsewhere: list[str] = []


def confine(confinement: Confinement | None) -> None:
    """Holds for this process until the next call. None lifts it."""
    global _rule
    _rule = _Rule(confinement) if confinement else None
    ACCESS.rule = _rule.allows if _rule else None
    if confinement:
        ACCESS.refusal = (
            f"it lies outside {', '.join(confinement.folders)}, the packages used there, and Cargo's and "
            f"rustup's sources, once links are followed. {confinement.how_to_add}"
        )


@contextmanager
def confined(confinement: Confinement | None) -> Iterator[None]:
    confine(confinement)
    try:
        yield
    finally:
        confine(None)


def current() -> Confinement | None:
    """To hand on to a process that works for this one."""
    return _rule.confinement if _rule else None


def enter(directory: str) -> None:
    """Refuses a manifest that may not be read. What the workspace of one in our folders uses may be."""
    if _rule:
        _rule.note(directory)
        ACCESS.check(os.path.join(directory, MANIFEST))


def add_unpacked(folder: str) -> None:
    """A folder that stands in for our cache."""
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
    granted = [os.path.realpath(package), *_published_sources()]
    for path in map(os.path.realpath, asked):
        if not any(is_within(path, folder) for folder in granted):
            inputs.may_read(path)


def _published_sources() -> list[str]:
    """Not Cargo's whole home, which holds its tokens."""
    homes = (cargo_home(), cache_dir(), *_unpacked_elsewhere)
    folders = [os.path.join(home, "registry", "src") for home in homes]
    folders.append(os.path.join(cargo_home(), "git", "checkouts"))
    toolchains = os.path.join(rustup_home(Inputs()), "toolchains")
    folders += [os.path.join(toolchains, name, "lib", "rustlib", "src") for name in list_names(toolchains)]
    return list(map(os.path.realpath, folders))


class _Rule:
    """Most files are in the first few folders, so the workspaces are read only when one is not."""

    def __init__(self, confinement: Confinement) -> None:
        self.confinement = confinement
        self._own = list(map(os.path.realpath, confinement.folders))
        self._granted = {*map(os.path.normcase, (*self._own, *_published_sources()))}
        self._build_dirs: set[str] = set()
        self._noted: list[str] = []
        self._opened: set[str] = set()
        self._has_searched = False

    def note(self, directory: str) -> None:
        if any(is_within(os.path.realpath(directory), folder) for folder in self._own):
            self._noted.append(directory)

    def allows(self, path: str) -> bool:
        while not self._is_granted(path):
            if not self._widen():
                return any(is_within(path, folder) for folder in _published_sources())  # one may be new
        return True

    def _is_granted(self, path: str) -> bool:
        if not self._granted.isdisjoint(ancestors(os.path.normcase(path))):
            return True
        for build_dir in self._build_dirs:  # which may be any folder, so only an `OUT_DIR` in it counts
            names = path.removeprefix(build_dir).split(os.sep)[:-1] if is_within(path, build_dir) else []
            if "build" in names and "out" in names[names.index("build") + 2 :]:
                return True
        return False

    def _grant(self, places: Iterable[str]) -> None:
        self._granted.update(os.path.normcase(os.path.realpath(place)) for place in places)

    def _widen(self) -> bool:
        """Grants what one more workspace uses. False when none is left."""
        from resolver.cargo.discovery import workspaces_below
        from resolver.cargo.workspace import Workspace

        if not self._noted and not self._has_searched:
            self._has_searched = True
            for folder in self._own:
                self._noted += [around] if (around := package_folder(folder)) else workspaces_below(folder)
            self._grant(_standard_library(self._own[0]))
            return True
        if not self._noted:
            return False
        directory = self._noted.pop()
        if directory not in self._opened:
            self._opened.add(directory)
            with suppress(CbhError):  # reported by whoever opens it
                workspace = Workspace.at(directory, BuildOptions(offline=True, read_only=True))
                self._grant(_used(workspace))
                self._build_dirs.add(os.path.realpath(workspace.build_dir))
        return True


def _used(workspace: "Workspace") -> Iterator[str]:
    """The folders of its packages on disk, under any features and on any platform, and that of std."""
    manifests = Manifests(Inputs())
    packages = dict.fromkeys(folder for folder in _substitutes(workspace) if _has_manifest(folder))
    queue = [*workspace.members, *packages]
    for folder in queue:
        yield folder
        with suppress(CbhError):
            for dependency in manifests.package(folder).dependencies:
                kind, _, path = dependency.source.partition("+")
                is_built = dependency.kind != "dev" or folder in workspace.members
                if kind == "path" and is_built and path not in packages and _has_manifest(path):
                    packages[path] = None
                    queue.append(path)
    if not os.path.islink(manifest := os.path.join(workspace.root, MANIFEST)):
        yield manifest
    for name, entry in workspace.config.tables("source").items():
        if "directory" in entry and (vendor := workspace.config.text("source", name, "directory")):
            yield from filter(_has_manifest, (os.path.join(vendor, each) for each in list_names(vendor)))
    yield from _standard_library(workspace.directory)


def _standard_library(folder: str) -> list[str]:
    """It need not be rustup's."""
    from resolver.cargo.sysroot import sysroot_crates

    with suppress(CbhError):
        if core := sysroot_crates(folder, platform(host_triple(), []), Inputs(), read_only=True).get("core"):
            return [os.path.dirname(core.directory)]
    return []


def _substitutes(workspace: "Workspace") -> Iterator[str]:
    """Where `[patch]`, `[replace]` and `paths` point."""
    from resolver.cargo.discovery import packages_below

    settings, config = workspace.layout.settings, workspace.config
    for table in (*settings["patch"].values(), *config.tables("patch").values(), settings["replace"]):
        for entry in table.values() if isinstance(table, dict) else ():
            if isinstance(entry, dict) and isinstance(entry.get("path"), str):
                yield os.path.normpath(os.path.join(workspace.root, entry["path"]))
    for tree in config.values.get("paths", ()):
        yield from (tree, *packages_below(tree))


def _has_manifest(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFEST))
