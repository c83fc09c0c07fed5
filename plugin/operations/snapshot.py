"""`cbh snapshot`: the regression run for a package's own macros."""

import os
from collections import Counter
from typing import Annotated, NamedTuple

from expander.stack import with_deep_stack
from grammar.errors import InputError
from grammar.wording import counted
from plugin import build_options
from plugin.hooks import hooks_for
from plugin.operation import Arg, Context, Operation
from plugin.project_folder import start_of
from plugin.snapshots.checking import Checked, SnapshotStatus, check, test_files
from resolver.cargo import BuildOptions
from resolver.project import open_project


class Request(NamedTuple):
    """Compare the expansion of each `tests/expand/X.rs` with `X.expanded.rs`, by tokens, with no build.

    Each file is a program that can use its package's library, dependencies and dev-dependencies.
    """

    paths: Annotated[
        tuple[str, ...],
        Arg("Files or folders. Default: each member's tests/expand.", positional=True, metavar="PATH"),
    ] = ()
    bless: Annotated[bool, Arg("Write the snapshots that are missing or differ.")] = False
    manifest_path: Annotated[str | None, Arg("The Cargo.toml to start from.", metavar="PATH")] = None
    features: build_options.Features = ()
    all_features: build_options.AllFeatures = False
    no_default_features: build_options.NoDefaultFeatures = False
    offline: build_options.Offline = False


class Snapshots(NamedTuple):
    files: list[Checked]

    @property
    def ok(self) -> bool:
        return all(each.status in (SnapshotStatus.SAME, SnapshotStatus.WRITTEN) for each in self.files)


def run(request: Request, context: Context) -> Snapshots:
    return with_deep_stack(lambda: _run(request, context))


def _run(request: Request, context: Context) -> Snapshots:
    paths = [os.path.normpath(os.path.join(context.cwd, path)) for path in request.paths]
    start = paths[0] if paths and not request.manifest_path else start_of(context.cwd, request.manifest_path)
    options = BuildOptions(
        request.features, request.all_features, request.no_default_features, offline=request.offline
    )
    project = open_project(start or context.cwd, options, hooks_for(context))
    if not project.has_manifest:
        raise InputError(f"there is no Cargo.toml in {start or context.cwd} or above it")
    workspace = project.workspace
    if not paths:
        own = [project.folder] if project.folder != workspace.directory else list(workspace.members)
        paths = [folder for member in own if os.path.isdir(folder := os.path.join(member, "tests", "expand"))]
    files = test_files(paths)
    if not files:
        where = ", ".join(request.paths) or os.path.join(project.folder, "tests", "expand")
        raise InputError(f"there is no Rust file to expand in {where}")
    return Snapshots([check(file, workspace, project.session, context.cwd, request.bless) for file in files])


def text(result: Snapshots) -> str:
    parts = [f"{each.file}: {each.error}\n" if each.error else each.diff for each in result.files]
    counts = Counter(each.status for each in result.files)
    summary = ", ".join(f"{counts[status]} {status}" for status in SnapshotStatus if counts[status])
    can_bless = counts[SnapshotStatus.DIFFERS] or counts[SnapshotStatus.MISSING]
    advice = " If the new text is right, `--bless` writes it." if can_bless else ""
    verdict = "OK" if result.ok else "FAILED"
    return f"{''.join(parts)}{verdict}: {counted(len(result.files), 'snapshot')}: {summary}.{advice}"


OPERATION = Operation(Request, run, text, read_only=False)
