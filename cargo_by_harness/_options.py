"""The commands' options as keyword arguments, for type checkers. The operations' requests define them."""

import os
from collections.abc import Sequence
from typing import TypedDict

from plugin.operations.search import Kind
from resolver.api.read.answer_types import View

Path = str | os.PathLike[str]
Names = str | Sequence[str]


class SnippetOptions(TypedDict, total=False):
    line: int | None
    column: int | None
    item: str | None
    only: Names
    skip: Names
    depth: int | None
    trace: bool
    diff: bool
    stats: bool
    html: Path | None
    readable: bool
    std: bool
    no_origin: bool
    tests: bool
    target: str | None
    cfg: Names


class _WorkspaceOptions(TypedDict, total=False):
    manifest_path: Path | None
    features: Names
    all_features: bool
    no_default_features: bool
    offline: bool


class ExpandOptions(SnippetOptions, _WorkspaceOptions, total=False):
    code: str | None
    proc_macros: bool
    compiler: bool
    package: str | None
    lib: bool
    bin: str | None
    example: str | None
    test: str | None
    bench: str | None
    edition: int | None


class LintOptions(_WorkspaceOptions, total=False):
    warn: Names
    allow: Names
    pedantic: bool
    package: str | None
    workspace: bool
    lib: bool
    bin: str | None
    example: str | None
    test: str | None
    bench: str | None
    tests: bool
    target: str | None
    cfg: Names
    edition: int | None


class InlineOptions(TypedDict, total=False):
    write: bool
    allow_dirty: bool
    allow_no_vcs: bool
    manifest_path: Path | None
    offline: bool


class ReadOptions(_WorkspaceOptions, total=False):
    view: View
    section: str
    since: str | None
    target: str | None
    wait: bool
    proc_macros: bool


class SearchOptions(_WorkspaceOptions, total=False):
    kind: Kind | None
    crate: str | None
    limit: int
    target: str | None
    wait: bool
    proc_macros: bool
