"""The findings that `cargo_expand` adds, for the workspace's macros that it expanded."""

from contextlib import suppress

from expander.call_summary import Call
from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.places import Places
from expander.expansion import Expansion
from expander.failures import Status
from expander.lint.definitions import File
from expander.lint.findings import BY_DEFAULT, Code, Finding
from expander.lint.linter import lint
from expander.lint.package import Package
from grammar.errors import CbhError
from grammar.lexer import lex_file
from plugin.expanding.driver import Driver
from plugin.linting.package_files import package_of
from resolver.cargo.layout import package_folder

_CODES = BY_DEFAULT - {Code.INVALID_DEFINITION}  # the expansion reports that itself


def findings_for(calls: list[Call], expansion: Expansion, driver: Driver) -> list[Diagnostic]:
    """For the macros of the written calls, and those of the same package that they call."""
    lines: dict[str, set[int]] = {}
    for call in calls:
        if call.definition is not None and call.status is not Status.SKIPPED:
            lines.setdefault(call.definition.file, set()).add(call.definition.line)
    packages: dict[str | None, Package | None] = {}
    findings: list[Finding] = []
    for path, defined_on in lines.items():
        # A file that this request did not need may be broken, which is no reason to withhold the expansion.
        with suppress(CbhError):
            folder = package_folder(path) if path != expansion.source.path or driver.file else None
            if folder not in packages:
                packages[folder] = _package(folder, path, expansion, driver)
            package = packages[folder]
            if package is not None:
                called = [
                    each for each in package.macros_in(path) if each.macro.token.place().line in defined_on
                ]
                findings += lint(package, package.reached_from(called), _CODES)
    places = Places(driver.context.cwd)
    return list(dict.fromkeys(each.diagnostic(places) for each in findings))


def _package(folder: str | None, path: str, expansion: Expansion, driver: Driver) -> Package | None:
    """None for a package that is not the user's."""
    workspace, unit, source = driver.workspace, expansion.unit, expansion.source
    if path == source.path and (driver.request.code is not None or driver.request.file == "-"):
        return Package([path], lambda _: File(lex_file(source), unit.root, None, True), {path: source.text})
    if workspace is None:
        return package_of(driver.session, [unit.crate])
    if folder is None or folder not in workspace.members:
        return None
    return package_of(driver.session, list(workspace.crates_of(workspace.members[folder].name)), path)
