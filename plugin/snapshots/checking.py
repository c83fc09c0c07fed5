"""Finds the snapshot tests, expands each, and compares or writes its snapshot."""

import os
from enum import StrEnum
from typing import NamedTuple

from expander.diagnose.diagnostics import diagnostics_of
from expander.diagnose.unified_diff import unified
from expander.expansion import Options, expand_crate
from expander.failures import Level
from expander.incremental.inputs import Inputs
from expander.nameres.session import Session
from grammar.errors import InputError
from grammar.source import read_source
from plugin.expanding.manifest_advice import CargoPackages
from plugin.snapshots.snapshot_text import is_same, snapshot_of
from resolver.cache_files import write_atomically
from resolver.cargo import Workspace

_SUFFIX = ".expanded.rs"


class SnapshotStatus(StrEnum):
    SAME = "same"
    DIFFERS = "differs"
    MISSING = "missing"
    WRITTEN = "written"
    UNREADABLE = "unreadable"


class Checked(NamedTuple):
    file: str
    snapshot: str
    status: SnapshotStatus
    diff: str = ""
    error: str = ""


def test_files(paths: list[str]) -> list[str]:
    """A snapshot that is named stands for its test, as when the shell has expanded `*.rs`."""
    files: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            files += sorted(file for file in Inputs().rust_files(path) if not file.endswith(_SUFFIX))
        elif not os.path.isfile(path):
            raise InputError(f"there is no file or folder {path}")
        else:
            files.append(path.removesuffix(_SUFFIX) + ".rs" if path.endswith(_SUFFIX) else path)
    return list(dict.fromkeys(files))


def check(file: str, workspace: Workspace, session: Session, cwd: str, blesses: bool) -> Checked:
    snapshot = file.removesuffix(".rs") + _SUFFIX
    name, snapshot_name = (os.path.relpath(path, cwd).replace(os.sep, "/") for path in (file, snapshot))
    try:
        crate = workspace.as_example(file)
        expansion = expand_crate(session, crate, Options(has_origin_notes=False))
        kept = read_source(snapshot, crate.edition) if os.path.isfile(snapshot) else None
    except InputError as error:
        return Checked(name, snapshot_name, SnapshotStatus.UNREADABLE, error=str(error))
    diagnostics = diagnostics_of(expansion.journal, os.path.join(cwd, ""), CargoPackages())
    fresh = snapshot_of(expansion.text, [each for each in diagnostics if each.level is Level.ERROR])
    if kept is not None and is_same(kept.text, fresh, crate.edition):
        return Checked(name, snapshot_name, SnapshotStatus.SAME)
    diff = unified(kept.text.replace("\r\n", "\n") if kept is not None else "", fresh, snapshot_name)
    if blesses:
        write_atomically(snapshot, fresh.encode())
        return Checked(name, snapshot_name, SnapshotStatus.WRITTEN, diff)
    return Checked(
        name, snapshot_name, SnapshotStatus.MISSING if kept is None else SnapshotStatus.DIFFERS, diff
    )
