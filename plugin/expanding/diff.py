"""`--diff`: the expansion as a change to the files."""

import os
from collections import Counter

from expander.call_summary import calls_of, tally_of
from expander.diagnose.diagnostics import Diagnostic
from expander.diagnose.places import Places
from expander.failures import Level, Status
from expander.nameres.selected_items import NoSuchItem
from expander.selection import Selection
from plugin.expanding.driver import Driver
from plugin.expanding.result import ExpandResult


def difference(result: ExpandResult) -> str:
    """An item, or the compiler's text of a crate, is compared with how it prints when nothing is expanded."""
    from expander.diagnose.unified_diff import unified

    request, source, context = result.request, result.expansion.source, result.driver.context
    is_crate = request.file is None and request.code is None
    if is_crate and request.item is None and not request.compiler:
        return _difference_by_file(result)
    before = source.bom + source.text
    if request.item is not None or is_crate:
        code = before if request.file == "-" else request.code
        plain = Driver(request._replace(depth=0, code=code, std=False, proc_macros=False), context)
        plain.options = plain.options._replace(selection=Selection(depth=0, is_for_reading=True))
        try:
            before = plain.expand().text
        except NoSuchItem:  # a proc macro makes it
            before = ""
    return unified(before, result.text, _name_in(context.cwd, source.path))


def _difference_by_file(result: ExpandResult) -> str:
    """A file that is several modules stays as it is, since a call in it may mean something else in each."""
    from expander.diagnose.unified_diff import unified

    modules = [result.expansion.unit.root]
    for module in modules:
        modules += module.children
    uses = Counter(os.path.normpath(each.file) for each in modules if each.file and each.body is not None)
    driver = Driver(result.request, result.driver.context)
    assert driver.workspace is not None
    folder = driver.context.cwd
    if not all(file.startswith(os.path.join(folder, "")) for file in uses):
        folder = os.path.commonpath([driver.workspace.directory, *map(os.path.dirname, uses)])
    files = sorted(file for file in uses if uses[file] == 1)
    result.diagnostics += _left_out(result, set(files))
    return "".join(
        unified(each.source.bom + each.source.text, each.text, _name_in(folder, each.source.path))
        for each in driver.expand_files(files)
    )


def _left_out(result: ExpandResult, in_diff: set[str]) -> list[Diagnostic]:
    """A warning for each file whose calls the crate's text expands and its diff does not."""
    places = Places(result.driver.context.cwd)
    message = (
        "the diff leaves out this file's calls, because the file is included by `include!`, "
        "is several modules at once, or is a module inside a function"
    )
    warnings: dict[str, Diagnostic] = {}
    for call in calls_of(result.expansion, tally_of(result.expansion)):
        if call.status == Status.EXPANDED and os.path.normpath(call.file) not in in_diff:
            place = places.file(call.file), call.line, call.column
            warnings.setdefault(
                call.file, Diagnostic(Level.WARNING, message, "leave out `--diff` to see them", *place)
            )
    return list(warnings.values())


def _name_in(folder: str, file: str) -> str:
    return os.path.normpath(file).removeprefix(os.path.join(folder, "")).replace(os.sep, "/").lstrip("/")
