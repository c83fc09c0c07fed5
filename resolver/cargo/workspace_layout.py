"""Which packages on disk form a workspace, and what its root manifest settles for all of them."""

import os
from typing import Any, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo.config import read_config, without_secrets
from resolver.cargo.manifest import Fields, Manifest, is_package, read_manifest
from resolver.filesystem import Table, ancestors, is_within, read_toml
from resolver.logins import table_without_logins
from resolver.store import Key, cached

MANIFEST = "Cargo.toml"
_SOURCES = os.path.join("registry", "src")


def is_unpacked_archive(directory: str) -> bool:
    sources = os.path.dirname(os.path.dirname(directory))
    if not sources.endswith(_SOURCES):
        return False
    return sources in (os.path.join(base, _SOURCES) for base in (cargo_home(), cache_dir()))


def package_folder(path: str) -> str | None:
    """The nearest folder with a manifest, at or above a path."""
    return next(
        (folder for folder in ancestors(path) if os.path.isfile(os.path.join(folder, MANIFEST))), None
    )


class Manifests:
    """Reads the manifests in folders, each once, with what they inherit."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._tables: dict[str, Fields | None] = {}
        self._packages: dict[str, Manifest] = {}

    def table(self, directory: str) -> Fields | None:
        if directory not in self._tables:
            path = os.path.join(directory, MANIFEST)
            values = read_toml(path, self._inputs)
            self._tables[directory] = None if values is None else Fields(values, path)
        return self._tables[directory]

    def required(self, directory: str) -> Fields:
        top = self.table(directory)
        if top is None:
            raise InputError(f"there is no {MANIFEST} in {directory}")
        return top

    def root_of(self, directory: str) -> str:
        """The folder of the workspace that a package says it is in, or lies in; else its own."""
        top = self.required(directory)
        if "workspace" in top.values or is_unpacked_archive(directory):
            return directory
        for folder in ancestors(directory):
            if folder == cargo_home():
                break
            outer = self.table(folder)
            if outer and "workspace" in outer.values and not _excludes(outer, directory):
                return folder
            if outer and (pointer := outer.table("package").get("workspace", "")):
                return os.path.normpath(os.path.join(folder, pointer))
        return directory

    def package(self, directory: str, is_published: bool = False) -> Manifest:
        if directory not in self._packages:
            self._packages[directory] = read_manifest(
                self.required(directory),
                lambda: self.required(self.root_of(directory)).table("workspace"),
                lambda path: self._inputs.is_file(os.path.join(directory, path)),
                is_published or is_unpacked_archive(directory),
            )
        return self._packages[directory]


def _excludes(top: Fields, directory: str) -> bool:
    def covers(key: str) -> bool:
        root = os.path.dirname(top.path)
        entries = top.table("workspace").strings(key)
        return any(is_within(directory, os.path.normpath(os.path.join(root, entry))) for entry in entries)

    return covers("exclude") and not covers("members")


def _glob(directory: str, parts: list[str], inputs: Inputs) -> list[str]:
    """Cargo's member patterns. Each folder is listed through `inputs`, so a new member is noticed."""
    if not parts:
        return [os.path.normpath(directory)]
    part, rest = parts[0], parts[1:]
    if not any(char in part for char in "*?["):
        return _glob(os.path.join(directory, part), rest, inputs)
    from fnmatch import fnmatchcase

    found = _glob(directory, rest, inputs) if part == "**" else []
    for name in inputs.names(directory):
        child = os.path.join(directory, name)
        if fnmatchcase(name, part) and os.path.isdir(child) and not (part == "**" and os.path.islink(child)):
            found += _glob(child, parts if part == "**" else rest, inputs)
    return found


def _listed(top: Fields, key: str, inputs: Inputs) -> list[str]:
    root = os.path.dirname(top.path)
    patterns = [
        os.path.join(root, pattern).removeprefix(os.path.join(root, ""))
        for pattern in top.table("workspace").strings(key)
    ]
    return [
        folder
        for pattern in patterns
        for folder in (
            [pattern]
            if os.path.isabs(pattern)
            else _glob(root, pattern.replace(os.sep, "/").split("/"), inputs)
        )
        if inputs.is_file(os.path.join(folder, MANIFEST)) and not _excludes(top, folder)
    ]


class WorkspaceLayout(NamedTuple):
    root: str
    current: str | None  # the package that the search began in
    members: dict[str, tuple[str, str, bytes]]  # by folder: name, version and packed manifest
    default_members: list[str]
    resolver: int
    settings: Table  # the root's patch, replace and profile tables
    config: Table
    problems: tuple[str, ...] = ()  # why some members cannot be read


def _may_join(folder: str, root: str, manifests: Manifests) -> bool:
    """A path dependency is a member if it lies in the workspace, or names it as its own."""
    try:
        return is_within(folder, root) or manifests.root_of(folder) == root
    except InputError:
        return False  # reported when its source is asked for


def _members(
    root: str, start: str, manifests: Manifests, inputs: Inputs
) -> tuple[dict[str, Manifest], tuple[str, ...]]:
    top = manifests.required(root)
    members: dict[str, Manifest] = {}
    problems: dict[str, str] = {}
    queue = ([root] if is_package(top) else []) + _listed(top, "members", inputs)
    for folder in queue:
        if folder in members:
            continue
        try:
            members[folder] = manifests.package(folder)
        except InputError as error:
            if folder == start:
                raise
            problems[folder] = str(error)  # the others can still be read
            continue
        for dependency in members[folder].dependencies if "workspace" in top.values else ():
            kind, _, path = dependency.source.partition("+")
            if kind == "path" and _may_join(path, root, manifests) and not _excludes(top, path):
                queue.append(path)
    return members, tuple(problems.values())


def _read_layout(start: str, inputs: Inputs) -> WorkspaceLayout:
    manifests = Manifests(inputs)
    root = manifests.root_of(start)
    members, problems = _members(root, start, manifests, inputs)
    current = start if is_package(manifests.required(start)) else None
    if current is None and "workspace" not in manifests.required(start).values:
        raise InputError(f"{os.path.join(start, MANIFEST)} has neither [package] nor [workspace]")
    if current and current not in members:
        # Cargo refuses a package that its enclosing workspace does not list. It can still be read alone.
        root, members, problems = start, {start: manifests.package(start)}, ()
    top = manifests.required(root)
    default_members = [folder for folder in _listed(top, "default-members", inputs) if folder in members]
    if start != root or not default_members:
        default_members = [current] if current else list(members)
    by_edition = {2021: "2", 2024: "3"}.get(members[root].edition, "1") if root in members else "1"
    resolver = top.table("workspace").get("resolver", top.table("package").get("resolver", by_edition))
    if resolver not in ("1", "2", "3"):
        raise top.error("resolver", f'is {resolver!r}, not "1", "2" or "3"')
    return WorkspaceLayout(
        root,
        current,
        {folder: (member.name, member.version, member.pack()) for folder, member in members.items()},
        default_members,
        int(resolver),
        {key: table_without_logins(top.table(key).values) for key in ("patch", "replace", "profile")},
        without_secrets(read_config(start, inputs)),
        problems,
    )


def load_layout(start: str, inputs: Inputs, read_only: bool) -> WorkspaceLayout:
    """The workspace around the manifest in the folder `start`."""
    plain: tuple[Any, ...] = cached(
        Key("workspaces", start), inputs, lambda: tuple(_read_layout(start, inputs)), read_only=read_only
    )
    return WorkspaceLayout(*plain)
