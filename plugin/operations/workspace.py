"""`cbh workspace` and `/cargo-workspace`."""

import os
from typing import Annotated, Literal, NamedTuple

from grammar.errors import InputError
from grammar.wording import counted
from plugin.operation import MODEL_BUDGET, Arg, Context, Operation, Printed
from plugin.project_folder import ManifestPath, start_of
from plugin.table import table
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.packages import DirectDependency, Package, Role
from resolver.cargo.platforms import host_triple
from resolver.cargo.versions import LOCKED, MEMBER, lockfile_path

View = Literal["summary", "deps", "features", "target"]


class Request(NamedTuple):
    """Show the workspace as Cargo would resolve it: members, dependencies, features or the target."""

    view: Annotated[View, Arg("What to show.", positional=True)] = "summary"
    package: Annotated[
        str | None, Arg("Show only this package.", flags=("-p",), metavar="NAME[@VERSION]")
    ] = None
    features: Annotated[tuple[str, ...], Arg("Turn these features on.", flags=("-F",))] = ()
    all_features: Annotated[bool, Arg("Turn every feature on.")] = False
    no_default_features: Annotated[bool, Arg("Turn the default features off.")] = False
    target: Annotated[str | None, Arg("Resolve for this platform.", metavar="TRIPLE")] = None
    manifest_path: ManifestPath = None


class TargetInfo(NamedTuple):
    kind: str
    name: str
    path: str
    edition: int


class PackageInfo(NamedTuple):
    name: str
    version: str | None  # None when nothing on disk meets the requirement
    source: str
    role: Role
    reason: str
    on_disk: bool
    used_by: tuple[DirectDependency, ...]
    features: tuple[str, ...]  # those that are on
    other_features: tuple[str, ...]
    targets: tuple[TargetInfo, ...]  # of members


class WorkspaceResult(NamedTuple):
    view: View
    package: str | None  # the one asked for
    root: str
    resolver: int
    lockfile: str | None
    target: str
    host: str
    target_dir: str
    rustflags: tuple[str, ...]
    cfgs: tuple[str, ...]
    packages: tuple[PackageInfo, ...]
    problems: tuple[str, ...]  # members that cannot be read

    @property
    def ok(self) -> bool:
        return not self.problems


def _describe(workspace: Workspace, package: Package) -> PackageInfo:
    id_, packages = package.id, workspace.packages
    crate = None if package.role == "inactive" else packages.library(id_)
    is_unpacked = crate is not None and os.path.isdir(crate.build.facts(id_).directory)
    on_disk = is_unpacked or (id_.is_known and workspace.sources.has(id_, packages.locked.get(id_, "")))
    enabled = crate.build.unit(id_, crate.for_host)[0] if crate else frozenset()
    declared = crate.manifest.features if crate and crate.build.facts(id_).manifest else {}
    targets = crate.package_targets() if crate and package.role == "member" else []
    return PackageInfo(
        id_.name,
        id_.version if id_.is_known else None,
        id_.source,
        package.role,
        packages.reason(id_),
        on_disk,
        package.uses,
        tuple(sorted(enabled)),
        tuple(sorted(declared.keys() - enabled)),
        tuple(TargetInfo(*target[:4]) for target in targets),
    )


def run(request: Request, context: Context) -> WorkspaceResult:
    options = BuildOptions(
        request.features,
        request.all_features,
        request.no_default_features,
        request.target,
        offline=True,
        read_only=context.read_only,
    )
    start = start_of(context.cwd, request.manifest_path)
    workspace = Workspace.find(start, options)
    if workspace is None:
        raise InputError(f"there is no Cargo.toml at, above or below {start}")
    listed = workspace.packages.all()
    if request.package:
        chosen = workspace.packages.named(request.package)
        listed = [package for package in listed if package.id == chosen]
    platform = workspace.platform(for_host=False)
    lockfile = lockfile_path(workspace.layout, workspace.config)
    return WorkspaceResult(
        request.view,
        request.package,
        workspace.root,
        workspace.layout.resolver,
        lockfile if os.path.isfile(lockfile) else None,
        platform.target,
        host_triple(),
        workspace.target_dir,
        platform.flags,
        tuple(sorted(name if value is None else f'{name}="{value}"' for name, value in platform.cfgs)),
        tuple(_describe(workspace, package) for package in listed),
        workspace.layout.problems,
    )


def _name(package: PackageInfo) -> str:
    return f"{package.name} {package.version or '?'}"


def _notes(package: PackageInfo) -> str:
    notes: list[str] = [use.kind for use in package.used_by if use.kind != "normal"]
    notes += [f"as {use.key}" for use in package.used_by if use.key != package.name]
    if not package.source.startswith(("crates-io", "path+")):
        notes.append(package.source)
    if package.role != "inactive" and package.reason not in (LOCKED, MEMBER):
        notes.append(package.reason)
    if not package.on_disk:
        notes.append("not on disk")
    return "; ".join(dict.fromkeys(notes))


def _features(package: PackageInfo) -> str:
    parts = [f"on: {', '.join(package.features) or 'none'}"]
    if package.other_features:
        parts.append(f"off: {', '.join(package.other_features)}")
    return "; ".join(parts)


def _targets(package: PackageInfo) -> str:
    kinds: dict[str, list[str]] = {}
    for target in package.targets:
        kinds.setdefault(target.kind, []).append(target.name)
    return "; ".join(
        kind
        if kind in ("lib", "proc-macro", "build")
        else f"{kind}: {', '.join(names)}"
        if len(names) < 6
        else f"{kind}: {len(names)}"
        for kind, names in kinds.items()
    )


def _render(result: WorkspaceResult, budget: int | None) -> str:
    packages = result.packages
    members, direct, indirect = (
        [package for package in packages if package.role == role] for role in ("member", "direct", "indirect")
    )
    if result.view == "target":
        lines = [
            f"Building for {result.target}"
            + (" (the host)" if result.target == result.host else f" on {result.host}")
        ]
        lines += [
            f"target directory: {result.target_dir}",
            f"rustflags: {' '.join(result.rustflags) or 'none'}",
            f"cfgs: {' '.join(result.cfgs)}",
        ]
        rows = [
            (package.name, target.kind, target.name, target.path)
            for package in members
            for target in package.targets
        ]
        return "\n".join(lines + table(rows, budget and budget - 1500))
    scope = result.package or (
        f"{counted(len(members), 'member')}, {len(direct)} direct and {len(indirect)} indirect dependencies"
    )
    lock = "with Cargo.lock" if result.lockfile else "no Cargo.lock"
    lines = [f"{result.root}: {scope} for {result.target}; resolver {result.resolver}, {lock}"]
    lines += [f"A member is left out: {problem}" for problem in result.problems]
    if missing := sum(not package.on_disk for package in direct + indirect):
        lines.append(f"Not on disk: {missing}. Until `cargo fetch` gets them, features may be incomplete.")
    rest = "-p NAME shows one, and --json all"
    if result.view == "deps":
        lines += table(
            [(_name(package), package.role, _notes(package)) for package in packages], budget, rest
        )
    elif result.view == "features":
        shown = [package for package in packages if package.features or package.other_features]
        lines += table(
            [(f"{_name(package)} ({package.role}) {_features(package)}",) for package in shown], budget, rest
        )
    else:
        rows_ = [(_name(package), "member", _targets(package)) for package in members]
        others = packages if result.package and not members else direct
        lines += table(
            rows_ + [(_name(package), package.role, _notes(package)) for package in others], budget, rest
        )
    return "\n".join(lines)


OPERATION = Operation(
    Request,
    run,
    lambda result: _render(result, MODEL_BUDGET),
    read_only=True,
    printed=lambda result: Printed(_render(result, None) + "\n"),
)
