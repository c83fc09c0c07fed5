"""Adds to a result what is wanted besides its text: diagnostics, the trace, the diff and the page."""

import os

from expander.diagnose.diagnostics import Diagnostic, diagnostics_of
from expander.diagnose.places import Places
from expander.failures import Level
from grammar.errors import InputError
from grammar.lexer import LexError
from plugin.expanding.manifest_advice import CargoPackages
from plugin.expanding.result import ExpandResult


def add_extras(result: ExpandResult) -> None:
    request, expansion = result.request, result.expansion
    folder = os.path.join(result.driver.context.cwd, "")
    remarks = list(result.driver.remarks)
    roots = None
    if request.line is not None and request.column is not None:
        from plugin.expanding.position import narrow_to_position

        roots = narrow_to_position(result, request.line, request.column)
        if not result.text.strip() and all(expansion.edits.is_replaced(each.call) for each in roots):
            remarks.append("the call expands to nothing")
    elif request.line or request.only or request.skip or request.depth:
        from plugin.expanding.empty_selection import selection_misses

        remarks += selection_misses(result)
    result.diagnostics = diagnostics_of(expansion.journal, folder, CargoPackages())
    file = expansion.source.path.removeprefix(folder)
    result.diagnostics += [
        Diagnostic(Level.WARNING, remark, "", file, request.line or 1, 1) for remark in remarks
    ]
    if request.trace or request.html is not None:
        from expander.trace.focus import calls_on
        from expander.trace.steps import branches_of

        if roots is None and request.line is not None:
            roots = calls_on(request.line, expansion.journal.printed())
        result.branches = branches_of(expansion.journal, set(roots) if roots is not None else None)
    if request.diff:
        from plugin.expanding.diff import difference

        result.diff = difference(result)
    if request.html is not None:
        from plugin.expanding.html_page import save_page

        result.page = save_page(result, request.html)


def unreadable(error: LexError, cwd: str) -> InputError:
    from expander.diagnose.excerpts import Label, excerpt

    places = Places(cwd)
    lines = excerpt([Label(error.at, "")], places, True)
    return InputError("\n".join([f"{places.of(error.at)}: {error.problem}", *lines]))
