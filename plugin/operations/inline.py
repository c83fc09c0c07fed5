"""`cbh inline`: puts one macro's output in the place of its calls, across the workspace."""

import os
import re
from typing import Annotated, NamedTuple

from expander.stack import with_deep_stack
from grammar.errors import CbhError, InputError
from grammar.source import read_source
from grammar.wording import counted
from plugin import build_options
from plugin.hooks import hooks_for
from plugin.operation import Arg, Context, Operation, Printed
from plugin.project_folder import ManifestPath, start_of
from resolver.cargo import BuildOptions
from resolver.project import open_project


class Request(NamedTuple):
    """Replace every call of one of the workspace's macros by its output, and remove the macro.

    It covers all targets, under every cfg, and keeps comments. Without `--write` it only prints the diff.
    """

    name: Annotated[
        str, Arg("The macro's name, or the `FILE:LINE` of its definition.", positional=True, metavar="NAME")
    ]
    write: Annotated[bool, Arg("Change the files: all of them, or none.")] = False
    allow_dirty: Annotated[bool, Arg("Write even if there are uncommitted changes.")] = False
    allow_no_vcs: Annotated[bool, Arg("Write without asking version control.")] = False
    manifest_path: ManifestPath = None
    offline: build_options.Offline = False


class LeftCall(NamedTuple):
    file: str
    line: int  # in the new text
    column: int
    reason: str


class InlineReport(NamedTuple):
    name: str
    file: str  # of the definition, as it was
    line: int
    calls: int  # how many are replaced
    left: list[LeftCall]
    is_removed: bool
    kept_because: str
    files: list[str]  # those that change
    diff: str
    is_written: bool

    @property
    def ok(self) -> bool:
        return True


def run(request: Request, context: Context) -> InlineReport:
    from expander.diagnose.unified_diff import unified
    from expander.inline.inlining import Inlining
    from expander.inline.texts import real_path
    from plugin.inlining import saving
    from plugin.inlining.every_cfg import code_of

    real_path.cache_clear()
    name, file, line = _macro(request.name, context.cwd)
    start = start_of(context.cwd, request.manifest_path) if request.manifest_path or not file else file
    project = open_project(
        start, BuildOptions(all_features=True, offline=request.offline), hooks_for(context)
    )
    if not project.has_manifest:
        raise InputError(f"there is no Cargo.toml in {start} or above it")
    code = code_of(project.workspace)
    here = os.path.join(os.path.realpath(context.cwd), "")
    try:
        inlined = with_deep_stack(lambda: Inlining(name, code, context.cancelled).run(file, line))
    except CbhError as error:
        kind = InputError if isinstance(error, InputError) else CbhError
        raise kind(str(error).replace(here, "") if len(here) > 1 else str(error)) from error
    changes = {
        path: (old.bom + old.text, new.bom + new.text)
        for path, old in sorted(inlined.before.sources.items())
        if (new := inlined.after.sources[path]).text != old.text
    }
    if request.write:
        saving.check_is_own(list(changes))
        saving.check_is_committed(list(changes), request.allow_dirty, request.allow_no_vcs, context)
        saving.save_all({path: (old.encode(), new.encode()) for path, (old, new) in changes.items()})
    folder = here
    if not all(path.startswith(here) for path in changes):  # a patch cannot name a file above its folder
        root = os.path.realpath(project.workspace.root)
        folder = os.path.join(os.path.commonpath([root, *map(os.path.dirname, changes)]), "")

    def shown(path: str) -> str:
        return path.removeprefix(folder).replace(os.sep, "/")

    return InlineReport(
        name,
        shown(inlined.definition.file),
        inlined.definition.line,
        inlined.calls,
        [LeftCall(shown(place.file), place.line, place.column, reason) for place, reason in inlined.left],
        not inlined.kept_because,
        inlined.kept_because.replace(folder, ""),
        [shown(path) for path in changes],
        "".join(unified(old, new, shown(path)) for path, (old, new) in changes.items()),
        request.write,
    )


def _macro(given: str, cwd: str) -> tuple[str, str | None, int | None]:
    """Its name, and perhaps the file and the line of its definition."""
    place = re.fullmatch(r"(.+?):([0-9]+)(?::[0-9]+)?", given)
    if place is None:
        name = given.removesuffix("!").removeprefix("r#")
        if not name.isidentifier():
            raise InputError(f"`{given}` is neither a macro's name nor the FILE:LINE of its definition")
        return name, None, None
    file, line = os.path.realpath(os.path.join(cwd, place[1])), int(place[2])
    text = "".join(read_source(file, 2021).text.split("\n")[max(line - 1, 0) : line])
    found = re.search(r"macro_rules\s*!\s*(?:r#)?(\w+)", text)
    if found is None:
        raise InputError(f"{given}: no `macro_rules!` is on this line")
    return found[1], file, line


def summary(report: InlineReport) -> str:
    replaced, removed, kept = (
        ("Replaced", "removed", "kept") if report.is_written else ("Would replace", "remove", "keep")
    )
    calls = f"{replaced} {counted(report.calls, 'call')} of `{report.name}!`"
    definition = f"{removed} its definition" if report.is_removed else f"{kept} its definition"
    reason = f": {report.kept_because}" if report.kept_because else ""
    files = counted(len(report.files), "file")
    ending = f"Changed {files}." if report.is_written else f"`--write` changes {files}."
    left = [f"{each.file}:{each.line}:{each.column}: this call stays: {each.reason}" for each in report.left]
    return "\n".join([*left, f"{calls}, and {definition}{reason}. {ending}"])


def text(report: InlineReport) -> str:
    return summary(report) if report.is_written else f"{summary(report)}\n{report.diff}"


def printed(report: InlineReport) -> Printed:
    return Printed("" if report.is_written else report.diff, summary(report))


OPERATION = Operation(Request, run, text, read_only=False, printed=printed)
