"""`cbh doctor` and `/cargo-doctor`."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

from grammar import wording
from grammar.errors import CbhError
from grammar.wording import counted, listing
from plugin.building.reach import obstacles
from plugin.operation import Context, Operation
from plugin.project_folder import ManifestPath, start_of
from plugin.runner import process
from plugin.runner.capture import plain
from plugin.runner.toolchain import COMPONENTS, ENVIRONMENT, rust_program
from resolver.cargo import BuildOptions, Workspace, cache_dir
from resolver.cargo.discovery import workspaces_below
from resolver.cargo.sysroot import HOW_TO_INSTALL
from resolver.cargo.versions import lockfile_path
from resolver.cargo.workspace_layout import MANIFEST
from resolver.filesystem import ancestors

_TIMEOUT = 20
_FIRST_RUST_OF_EDITION = {2018: "1.31", 2021: "1.56", 2024: "1.85"}


class Request(NamedTuple):
    """Check the toolchain, the workspace and the cache, and say how to fix each problem."""

    manifest_path: ManifestPath = None


class Checkup(NamedTuple):
    subject: str
    status: Literal["ok", "note", "problem"]  # a note does not keep anything from building
    detail: str
    fix: str | None = None


class Health(NamedTuple):
    findings: tuple[Checkup, ...]

    @property
    def ok(self) -> bool:
        return all(finding.status != "problem" for finding in self.findings)


def run(request: Request, context: Context) -> Health:
    context = context._replace(cwd=start_of(context.cwd, request.manifest_path, needs_project=False))
    findings = [_program("cargo", context)]
    if findings[0].status == "ok":  # otherwise the other checks would only repeat its fix
        findings += [_program(name, context) for name in ("rustc", *COMPONENTS)]
    rustc = next((each.detail for each in findings if each[:2] == ("rustc", "ok")), "")
    try:
        workspace = Workspace.around(context.cwd, BuildOptions(offline=True, read_only=context.read_only))
        findings.append(_std_source(workspace))
        findings += [Checkup("sandbox", "problem", *each) for each in obstacles(workspace, context)]
        for finding in _workspace(workspace, rustc):  # one at a time, to keep those before an error
            findings.append(finding)
    except CbhError as error:
        findings.append(Checkup("workspace", "problem", str(error), "Correct that file, and run this again."))
    findings.append(
        _folder("cache", cache_dir(), "note", "Set CBH_CACHE_DIR to a folder that you can write.")
    )
    findings.append(_engine())
    findings += [Checkup("host", "problem", fault, fix) for fault, fix in context.host_faults]
    return Health(tuple(findings))


def text(health: Health) -> str:
    problems = sum(finding.status == "problem" for finding in health.findings)
    lines = [f"{counted(problems, 'problem')} found" if problems else "No problems found"]
    for finding in sorted(health.findings, key=lambda finding: finding.status != "problem"):
        lines.append(f"{finding.status:<9}{finding.subject:<12}{finding.detail}")
        if finding.fix:
            lines.append(f"{'':<21}fix: {finding.fix}")
    return plain("\n".join(lines))


def _program(name: str, context: Context) -> Checkup:
    subject = COMPONENTS.get(name, name)
    status: Literal["note", "problem"] = "note" if name in COMPONENTS else "problem"
    try:
        done = process.run([rust_program(name, context.cwd), "--version"], context, _TIMEOUT, env=ENVIRONMENT)
    except CbhError as error:
        cause, _, fix = str(error).rpartition(". ")
        return Checkup(subject, status, cause or fix, fix if cause else "Install Rust again.")
    if done.ok:
        return Checkup(subject, "ok", done.stdout.strip())
    cause = done.stderr.strip().partition("\n")[0].removeprefix("error: ")
    if name in COMPONENTS:
        fix = f"Run `rustup component add {subject}`."
    elif "default" in cause:
        fix = "Run `rustup default stable`."
    else:
        fix = "Run `rustup toolchain install` in this folder."
    return Checkup(subject, status, cause or process.ending(done.exit_code, done.stopped), fix)


def _engine() -> Checkup:
    """An install without a C compiler succeeds, and says nothing of it."""
    how = "not compiled, so slower" if wording.__file__.endswith(".py") else "compiled by mypyc"
    return Checkup("engine", "ok", f"Python {sys.version.split()[0]}, {how}")


def _std_source(workspace: Workspace) -> Checkup:
    if std := workspace.sysroot.get("std"):
        return Checkup("rust-src", "ok", os.path.dirname(std.directory))
    return Checkup("rust-src", "note", "not installed, so std cannot be searched", f"Run `{HOW_TO_INSTALL}`.")


def _workspace(workspace: Workspace, rustc: str) -> Iterator[Checkup]:
    if not workspace.members:
        yield _no_workspace(workspace.root)
        return
    members = workspace.members.values()
    yield Checkup(
        "workspace", "ok", f"{workspace.root}: {listing(sorted(each.name for each in members), 10)}"
    )
    yield _edition(workspace, rustc)
    fix = "Make it writable, or set CARGO_TARGET_DIR."
    yield _folder("target", workspace.target_dir, "problem", fix)

    packages = workspace.packages
    needed = [package.id for package in packages.all() if package.role in ("direct", "indirect")]
    lockfile = lockfile_path(workspace.layout, workspace.config)
    unlocked = [str(each) for each in needed if each not in packages.locked and each.source[:5] != "path+"]
    if not os.path.isfile(lockfile):
        yield Checkup("lockfile", "note", "none yet, so versions are not fixed", "Run `cargo fetch`.")
    elif unlocked:
        yield Checkup("lockfile", "note", f"lacks {listing(unlocked, 10)}", "Run `cargo fetch`.")
    else:
        yield Checkup("lockfile", "ok", lockfile)
    if missing := [
        str(each) for each in needed if not workspace.sources.has(each, packages.locked.get(each, ""))
    ]:
        detail = f"{len(missing)} of {len(needed)} not on disk: {listing(missing, 10)}"
        yield Checkup("sources", "note", detail, "Run `cargo fetch` (/cargo-fetch).")
    else:
        yield Checkup("sources", "ok", f"{counted(len(needed), 'dependency', 'dependencies')}, none missing")


def _no_workspace(folder: str) -> Checkup:
    if below := [os.path.relpath(os.path.join(each, MANIFEST), folder) for each in workspaces_below(folder)]:
        detail = f"{counted(len(below), 'workspace')} below {folder}: {listing(below, 20)}"
        return Checkup("workspace", "note", detail, "Choose one with --manifest-path.")
    return Checkup("workspace", "note", f"no package at, above or below {folder}", "Run `cargo new NAME`.")


def _edition(workspace: Workspace, rustc: str) -> Checkup:
    manifests = [workspace.member_manifest(member) for member in workspace.members.values()]
    editions = ", ".join(map(str, sorted({manifest.edition for manifest in manifests})))
    for manifest in manifests:
        wanted = (_FIRST_RUST_OF_EDITION.get(manifest.edition, ""), manifest.about.get("rust-version", ""))
        if rustc and _numbers(needed := max(wanted, key=_numbers)) > _numbers(rustc):
            detail = f"{editions}; {manifest.name} needs Rust {needed}"
            return Checkup("edition", "problem", detail, "Run `rustup update`.")
    return Checkup("edition", "ok", editions)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _folder(subject: str, path: str, status: Literal["note", "problem"], fix: str) -> Checkup:
    existing = next(filter(os.path.exists, ancestors(path)), path)
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK)):
        return Checkup(subject, status, f"{path} cannot be written", fix)
    return Checkup(subject, "ok", path if existing == path else f"{path} (not made yet)")


OPERATION = Operation(Request, run, text, read_only=True)
