"""`cbh fetch` and `/cargo-fetch`."""

import os
from typing import Annotated, Literal, NamedTuple

from grammar.errors import CbhError, InputError
from plugin.hooks import hooks_for
from plugin.operation import Arg, Context, Operation
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.inputs import Inputs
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


class Fetched(NamedTuple):
    crate: str | None  # None for all of a workspace's dependencies
    version: str | None
    what: Literal["source", "rustdoc JSON", "dependencies"]
    downloaded: bool
    path: str
    reason: str  # why this version
    yanked: bool = False

    @property
    def ok(self) -> bool:
        return True


def _everything(workspace: Workspace, request: Request, context: Context) -> Fetched:
    from plugin.runner import report
    from plugin.runner.cargo import run_cargo

    if not workspace.members or request.source == "docs.rs":
        raise InputError("name the crate to fetch, such as serde or serde@1.0.200")
    result = run_cargo(["fetch", *["--offline"] * workspace.options.offline], context)
    if not result.ok:
        raise CbhError(report.text(result))
    return Fetched(
        None, None, "dependencies", "Downloaded" in result.stderr, workspace.root, "locked in Cargo.lock"
    )


def run(request: Request, context: Context) -> Fetched:
    options = BuildOptions(offline=request.offline or request.source == "local", read_only=context.read_only)
    workspace = Workspace.around(context.cwd, options, hooks_for(context))
    if request.crate is None:
        return _everything(workspace, request, context)
    sources, packages = workspace.sources, workspace.packages
    package = packages.choose(request.crate, download=request.source != "local")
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
    return "\n".join(lines)


OPERATION = Operation(Request, run, text, read_only=False)
