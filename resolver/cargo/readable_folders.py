"""Works out which folders a confined server may read, from the workspaces in its own."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from expander.incremental.inputs import Inputs, list_names
from grammar.errors import CbhError
from resolver.cargo.confinement import Confinement, enforce, published_sources
from resolver.cargo.options import BuildOptions
from resolver.cargo.platforms import host_triple, platform
from resolver.cargo.workspace import Workspace
from resolver.cargo.workspace_layout import MANIFEST, Manifests, package_folder
from resolver.filesystem import ancestors, is_within


def confine(confinement: Confinement | None) -> None:
    """Holds for this process until the next call. None lifts it."""
    enforce(ReadableFolders(confinement) if confinement else None)


@contextmanager
def confined(confinement: Confinement | None) -> Iterator[None]:
    confine(confinement)
    try:
        yield
    finally:
        confine(None)


class ReadableFolders:
    """Most files are in the first few folders, so the workspaces are read only when one is not."""

    def __init__(self, confinement: Confinement) -> None:
        self.confinement = confinement
        self._own = list(map(os.path.realpath, confinement.folders))
        self._granted = {*map(os.path.normcase, (*self._own, *published_sources()))}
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
                # A source folder may have appeared since we started.
                return any(is_within(path, folder) for folder in published_sources())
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


def _used(workspace: Workspace) -> Iterator[str]:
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
    """The folder of std's source, which may lie outside rustup's home."""
    from resolver.cargo.sysroot import sysroot_crates

    with suppress(CbhError):
        if core := sysroot_crates(folder, platform(host_triple(), []), Inputs(), read_only=True).get("core"):
            return [os.path.dirname(core.directory)]
    return []


def _substitutes(workspace: Workspace) -> Iterator[str]:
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
