"""Finds the Cargo project that lies below a folder, as in `src-tauri/` or just after `cargo new app`.

Nothing here is remembered, so a project is found as soon as it is made.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from grammar.wording import listing
from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo.manifest import Manifest, fold_name
from resolver.cargo.semver import matches
from resolver.cargo.workspace_layout import MANIFEST, Manifests, load_layout, package_folder
from resolver.filesystem import is_within

MOST_DEPTH = 6
MOST_FOLDERS = 3_000
MOST_ENTRIES = 2_000  # of one folder
_MOST_ENTRIES_IN_ALL = 50_000
_SKIPPED = ("node_modules", "target", "__pycache__", "site-packages")
# A file that marks a cache, a Python environment, and a vendored or unpacked copy of someone's crate.
_NOT_A_PROJECT = ("CACHEDIR.TAG", "pyvenv.cfg", ".cargo-checksum.json", ".cargo-ok")


class SeveralWorkspacesError(InputError):
    def __init__(self, folder: str, workspaces: list[str]) -> None:
        manifests = listing([_manifest_from(folder, workspace) for workspace in workspaces], 20)
        super().__init__(
            f"{folder} has no {MANIFEST}, and there are {len(workspaces)} workspaces below it; "
            f"choose one with `manifest_path` (--manifest-path): {manifests}"
        )


def project_folder(folder: str) -> str:
    """Where to start for a caller in `folder`: there, unless it is in no project and holds exactly one."""
    below = workspaces_below(folder)
    return below[0] if len(below) == 1 else folder


def only_project_folder(folder: str) -> str:
    """Like `project_folder`, for work that needs a project: several are an error that names them."""
    below = workspaces_below(folder)
    if len(below) > 1:
        raise SeveralWorkspacesError(folder, below)
    return below[0] if below else folder


def workspaces_below(folder: str) -> list[str]:
    """The workspaces below a folder that is in no project.

    One inside another, such as `fuzz/`, is left out.
    """
    if package_folder(folder):
        return []
    found = list(_search(folder, enters_packages=False))
    roots = {_root(each, found) for each in found} if len(found) > 1 else found
    return sorted(roots)


def packages_below(folder: str) -> Iterator[str]:
    return _search(folder, enters_packages=True)


def refuse_stranger(name: str, requirement: str, folder: str, root: str) -> None:
    """Refuses to ask the registry for a name that belongs to another local project than the one at `root`.

    With a version that no package here has, the caller does mean a published crate.
    """
    if not requirement and root == folder:
        only_project_folder(folder)  # each of several may lock a version of its own
    if requirement and not requirement.startswith("="):
        return
    manifests = Manifests(Inputs())
    trees = [folder] if is_within(root, folder) else [root] if is_within(folder, root) else [folder, root]
    for local in (each for tree in trees for each in _packages_at(tree)):
        try:
            manifest = manifests.package(local)
        except InputError as error:
            if fold_name(os.path.basename(local)) == fold_name(name) and not requirement:
                raise InputError(f"`{name}` may be the package in {local}, but {error}") from None
            continue
        if fold_name(name) in _names(manifest) and matches(
            requirement or f"={manifest.version}", manifest.version
        ):
            raise InputError(
                f"`{name}` is the package in {local}, not part of the workspace that was asked; give "
                f"`manifest_path` (--manifest-path) {_manifest_from(folder, local)}, "
                f"or ask for {name}@latest to get the registry's crate of that name"
            )


def _packages_at(tree: str) -> Iterator[str]:
    if os.path.isfile(os.path.join(tree, MANIFEST)):
        yield tree
    yield from packages_below(tree)


def _names(manifest: Manifest) -> tuple[str, str]:
    return fold_name(manifest.name), fold_name(manifest.lib.name if manifest.lib else "")


def _manifest_from(folder: str, package: str) -> str:
    manifest = os.path.join(package, MANIFEST)
    return os.path.relpath(manifest, folder) if is_within(manifest, folder) else manifest


def _root(package: str, found: list[str]) -> str:
    """A member may lie beside its workspace's folder."""
    with suppress(InputError):  # reported if that one is chosen
        if (root := load_layout(package, Inputs(), read_only=True).root) in found:
            return root
    return package


def _search(top: str, enters_packages: bool) -> Iterator[str]:
    """The folders with a manifest, the nearest first. Links are not followed."""
    # These folders hold all of a user's files, and on macOS listing Documents opens a dialog.
    is_everything = top in (os.path.expanduser("~"), os.path.realpath(os.path.expanduser("~")))
    most_depth = 1 if is_everything or top == os.path.dirname(top) else MOST_DEPTH
    ours = (cargo_home(), cache_dir())
    queue, folders, entries = deque([(top, 0)]), 0, 0
    while queue and folders < MOST_FOLDERS:
        folder, depth = queue.popleft()
        folders += 1
        if depth and os.path.isfile(os.path.join(folder, MANIFEST)):
            if any(os.path.exists(os.path.join(folder, marker)) for marker in _NOT_A_PROJECT):
                continue
            yield folder
            if not enters_packages:
                continue
        if depth < most_depth and entries < _MOST_ENTRIES_IN_ALL:
            names, count = _subfolders(folder, is_top=not depth)
            entries += count
            inner = (os.path.join(folder, name) for name in names)
            queue += [(each, depth + 1) for each in inner if each not in ours]


def _subfolders(folder: str, is_top: bool) -> tuple[list[str], int]:
    """Those worth a look, and how many entries were read. A crowded folder holds data, not projects."""
    names, count = [], 0
    with suppress(OSError), os.scandir(folder) as entries:
        for count, entry in enumerate(entries, 1):
            if not is_top and (count > MOST_ENTRIES or entry.name in _NOT_A_PROJECT):
                return [], count
            if count > _MOST_ENTRIES_IN_ALL:
                break
            if entry.name[0] != "." and entry.name not in _SKIPPED and entry.is_dir(follow_symlinks=False):
                names.append(entry.name)
    return sorted(names), count
