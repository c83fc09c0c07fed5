"""The findings that `cargo_expand` adds, for the workspace's macros that it expanded."""

from contextlib import suppress

from expander.call_summary import Call
from expander.diagnose.places import Places
from expander.expansion import Expansion
from expander.failures import Status
from expander.incremental.inputs import Inputs, is_unchanged
from expander.lint.definitions import File
from expander.lint.findings import BY_DEFAULT, LintCode
from expander.lint.linter import lint
from expander.lint.package import LintedPackage
from grammar.errors import CbhError
from grammar.lexer import lex_file
from plugin.expanding.driver import Driver
from plugin.linting.package_files import package_of
from resolver.cargo import Workspace
from resolver.cargo.workspace_layout import package_folder
from resolver.store import Key

_CODES = BY_DEFAULT - {LintCode.INVALID_DEFINITION}  # the expansion reports that itself

Lines = dict[str, set[int]]  # by file, the lines on which macros are defined


def findings_for(calls: list[Call], expansion: Expansion, driver: Driver) -> list[str]:
    """For the macros of the written calls, and those of the same package that they call."""
    lines: Lines = {}
    chosen = driver.request.line
    for call in calls:
        is_shown = call.status is not Status.SKIPPED and (not chosen or call.line <= chosen <= call.end_line)
        if call.definition is not None and is_shown:
            lines.setdefault(call.definition.file, set()).add(call.definition.line)
    source, unit, findings = expansion.source, expansion.unit, []
    # A file that this request did not need may be broken, which is no reason to withhold the expansion.
    with suppress(CbhError):
        if source.path in lines and (driver.request.code is not None or driver.request.file == "-"):
            file = File(lex_file(source), unit.root, None, True)
            snippet = LintedPackage([source.path], lambda _: file, {source.path: source.text})
            findings += _lint(snippet, {source.path: lines.pop(source.path)}, driver)
        if driver.workspace is not None:
            findings += _of_members(lines, driver.workspace, driver)
        elif lines:
            findings += _lint(package_of(driver.session, [unit.crate]), lines, driver)
    driver.session.check_cancelled()
    return findings


def _of_members(lines: Lines, workspace: Workspace, driver: Driver) -> list[str]:
    """The result is stored, and outlives edits to the files that the checks did not read."""
    by_member: dict[str, Lines] = {}
    for path in sorted(lines):
        folder = package_folder(path)
        if folder is not None and folder in workspace.members:
            by_member.setdefault(workspace.members[folder].name, {})[path] = lines[path]
    if not by_member:
        return []
    request, session, project = driver.request, driver.session, driver.project
    key = Key("expand", ("findings", request.file, request.line, request.item, driver.context.cwd))
    for_lines, seen, stored = project.load(key) or (None, {}, [])
    if for_lines == by_member and not project.unsaved and is_unchanged(seen):
        return list(stored)
    session.forget_editable()  # so that the record holds only what the checks read
    inputs, findings = Inputs(), []
    for name, wanted in by_member.items():
        package = package_of(session, list(workspace.crates_of(name)), *wanted)
        findings += _lint(package, wanted, driver)
        inputs.include(package.inputs.seen)
    for unit in session.units.values():
        if not unit.crate.is_immutable:
            inputs.include(unit.inputs.seen)
    project.save(key, (by_member, inputs.seen, findings))
    return findings


def _lint(package: LintedPackage, lines: Lines, driver: Driver) -> list[str]:
    called = [
        each
        for path in lines
        for each in package.macros_in(path)
        if each.macro.token.place().line in lines[path]
    ]
    places = Places(driver.context.cwd)
    found = lint(package, package.reached_from(called), _CODES)
    return [each.diagnostic(places).rendered(has_details=False) for each in found]
