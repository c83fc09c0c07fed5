"""`cbh fetch` and `/cargo-fetch`."""

import os
from typing import Annotated, Literal, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError, InputError
from plugin.hooks import hooks_for
from plugin.operation import Arg, Context, Operation
from plugin.project_folder import ManifestPath, start_of
from plugin.runner.path_search import MissingProgramError
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.packages import rustdoc_json_path


class Request(NamedTuple):
    """Put a crate's source or its rustdoc JSON on disk, for use offline. With no crate, all dependencies."""

    crate: Annotated[
        str | None, Arg("By default the locked version.", positional=True, metavar="CRATE[@VERSION]")
    ] = None
    source: Annotated[
        Literal["crates.io", "docs.rs", "local"],
        Arg("The registry or its mirror, rustdoc JSON, or only what is on disk.", flags=("--from",)),
    ] = "crates.io"
    offline: Annotated[bool, Arg("Download nothing.")] = False
    manifest_path: ManifestPath = None


class Fetched(NamedTuple):
    crate: str | None  # None for all of a workspace's dependencies
    version: str | None
    what: Literal["source", "rustdoc JSON", "dependencies"]
    downloaded: bool
    path: str
    reason: str  # why this version
    yanked: bool = False
    build_problem: str | None = None  # why Cargo could not get what a build of this dependency needs

    @property
    def ok(self) -> bool:
        return self.build_problem is None


def run(request: Request, context: Context) -> Fetched:
    options = BuildOptions(offline=request.offline or request.source == "local", read_only=context.read_only)
    start = start_of(context.cwd, request.manifest_path, needs_project=request.crate is None)
    workspace = Workspace.around(start, options, hooks_for(context))
    if request.crate is None:
        if not workspace.members or request.source == "docs.rs":
            raise InputError("name the crate to fetch, such as serde or serde@1.0.200")
        downloaded = _cargo_fetch(workspace, context)
        return Fetched(None, None, "dependencies", downloaded, workspace.root, "locked in Cargo.lock")
    was_downloaded, problem = False, None
    if request.source == "crates.io" and _is_dependency(workspace, request.crate):
        # A build reads only Cargo's own cache, and Cargo cannot be asked for one crate.
        try:
            was_downloaded = _cargo_fetch(workspace, context)
        except MissingProgramError:
            pass  # without Cargo there is no build to prepare
        except CbhError as error:
            if context.cancelled():
                raise
            problem = str(error)
        workspace = Workspace.around(start, options, hooks_for(context))
    fetched = _one(workspace, request.crate, request)
    return fetched._replace(downloaded=fetched.downloaded or was_downloaded, build_problem=problem)


def _is_dependency(workspace: Workspace, spec: str) -> bool:
    if not workspace.members or workspace.sources.download_ban() or spec.endswith("@latest"):
        return False
    return any(package.role != "member" for package in workspace.packages.matching(spec))


def _cargo_fetch(workspace: Workspace, context: Context) -> bool:
    """Whether Cargo had something to download."""
    from plugin.building.pipeline import run_cargo
    from plugin.runner import result_text

    words = ["fetch", *(["--offline"] if workspace.options.offline else [])]
    result = run_cargo(words, context._replace(cwd=workspace.directory))
    if not result.ok:
        raise CbhError(result_text.text(result))
    return "Downloaded" in result.stderr


def _one(workspace: Workspace, spec: str, request: Request) -> Fetched:
    sources, packages = workspace.sources, workspace.packages
    package = packages.choose(spec, download=request.source != "local")
    reason = packages.reason(package)
    if not package.is_known:
        package, reason = (
            sources.pin(package),
            f"the newest in the registry that meets the requirement; {reason}",
        )
    downloaded = not sources.has(package, packages.locked.get(package, ""))
    if request.source == "docs.rs":
        path = rustdoc_json_path(package)
        if downloaded := not os.path.isfile(path):
            path = sources.downloader.rustdoc_json(package)
    elif downloaded and request.source == "local":
        raise CbhError(f"{package} is not on disk; fetch it without `--from local`")
    else:
        path = sources.directory(package, packages.locked.get(package, ""))
    registry = sources.registry(package.source)
    entry = registry and registry.entry(package, Inputs())
    what: Literal["source", "rustdoc JSON"] = "rustdoc JSON" if request.source == "docs.rs" else "source"
    return Fetched(*package[:2], what, downloaded, path, reason, bool(entry and entry.get("yanked")))


def text(result: Fetched) -> str:
    if result.crate is None:
        return f"All dependencies of {result.path} are on disk" + ("." if result.downloaded else " already.")
    verdict = "Downloaded" if result.downloaded else "Already on disk:"
    lines = [
        f"{verdict} the {result.what} of {result.crate} {result.version}",
        f"version: {result.reason}",
        f"path: {result.path}",
    ]
    if result.yanked:
        lines.append("This version is yanked: a lockfile can keep it, but Cargo will not choose it again.")
    if result.build_problem:
        lines.append(f"It can be read, but Cargo could not fetch what a build needs: {result.build_problem}")
    return "\n".join(lines)


OPERATION = Operation(Request, run, text, read_only=False)
