"""Adds to a result what was asked for besides its text, and lays it out for the terminal."""

import os
from collections import Counter

from expander.diagnose.diagnostics import Diagnostic, diagnostics_of, summary_of_notes
from expander.diagnose.places import Label, Places, excerpt
from expander.diagnose.proc_macros_left import proc_macros_left
from expander.selection import Selection
from expander.stack import with_deep_stack
from grammar.errors import InputError
from grammar.lexer import LexError
from plugin.expanding.driver import Driver
from plugin.expanding.manifest_advice import CargoPackages
from plugin.expanding.result import ExpandResult
from plugin.operation import Printed

FROM_THE_COMPILER = (
    "This is the compiler's own text, proc macros included. "
    "It is for reading: it may not compile, and hygiene is lost in it."
)


def examine(result: ExpandResult) -> None:
    request, expansion = result.request, result.expansion
    folder = os.path.join(result.driver.context.cwd, "")
    remarks = list(result.driver.remarks)
    if request.line or request.only or request.skip or request.depth:
        from plugin.expanding.misses import selection_misses

        remarks += selection_misses(result)
    result.diagnostics = diagnostics_of(expansion.journal, folder, CargoPackages())
    file = expansion.source.path.removeprefix(folder)
    result.diagnostics += [
        Diagnostic("warning", remark, "", file, request.line or 1, 1) for remark in remarks
    ]
    if request.trace or request.html is not None:
        from expander.trace.steps import branches_of

        result.branches = branches_of(expansion.journal, request.line)
    if request.diff:
        result.diff = difference(result)
    if request.html is not None:
        from plugin.expanding.html_page import save_page

        result.page = save_page(result, request.html)


def unreadable(error: LexError, cwd: str) -> InputError:
    places = Places(cwd)
    lines = excerpt([Label(error.at, "")], places, True)
    return InputError("\n".join([f"{places.of(error.at)}: {error.problem}", *lines]))


def difference(result: ExpandResult) -> str:
    """An item, or the compiler's text of a crate, is compared with how it prints when nothing is expanded."""
    from expander.diagnose.unified_diff import unified

    request, source, context = result.request, result.expansion.source, result.driver.context
    is_crate = request.file is None and request.code is None
    if is_crate and request.item is None and not request.proc_macros:
        return _difference_by_file(result)
    before = source.bom + source.text
    if request.item is not None or is_crate:
        code = before if request.file == "-" else request.code
        plain = Driver(request._replace(depth=0, code=code, std=False), context)
        plain.options = plain.options._replace(selection=Selection(depth=0, is_for_reading=True))
        before = plain.expand().text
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
    return "".join(
        unified(each.source.bom + each.source.text, each.text, _name_in(folder, each.source.path))
        for each in driver.expand_files(sorted(file for file in uses if uses[file] == 1))
    )


def _name_in(folder: str, file: str) -> str:
    return os.path.normpath(file).removeprefix(os.path.join(folder, "")).replace(os.sep, "/").lstrip("/")


def shown(result: ExpandResult, trace_room: int = 60) -> str:
    """The code, unless a trace or a diff takes its place."""
    parts = [result.diff] if result.diff is not None else []
    if result.request.trace:
        from expander.trace.text_tree import trace_text

        places = Places(result.driver.context.cwd)
        trace = with_deep_stack(lambda: trace_text(result.branches, places, trace_room))
        parts.insert(0, trace or "No macro_rules! call was expanded.\n")
    return "\n".join(parts) if parts else result.text


def asides(result: ExpandResult) -> list[str]:
    """The one-line notes that follow the errors and warnings."""
    lines = [summary_of_notes([each for each in result.diagnostics if each.level == "note"])]
    if result.page is not None:
        lines.append(f"Wrote {result.page}: open it in a browser to step through the expansion.")
    if result.request.proc_macros:
        lines.append(FROM_THE_COMPILER)
    else:
        line = result.request.line
        left = proc_macros_left(result.expansion.journal, Places(result.driver.context.cwd))
        left = [each for each in left if not line or any(use.endswith(f":{line}") for use in each.uses)]
        if left:
            lines.append("Proc macros left as written (`--proc-macros` asks the compiler for them):")
        lines += [f"  {each.text()}" for each in left[:8]]
        if len(left) > 8:
            lines.append(f"  … and {len(left) - 8} more; `--json` lists them")
    return [line for line in lines if line]


def for_terminal(result: ExpandResult) -> Printed:
    request = result.request
    reports = [each.rendered() for each in result.diagnostics if each.level != "note"]
    stderr = [*reports, result.compiler_errors, "\n".join(asides(result))]
    stdout = shown(result)
    if request.offset:
        stdout = "".join(stdout.split("\n", request.offset - 1)[request.offset - 1 :])
    return Printed(stdout, "\n\n".join(filter(None, stderr)), is_rust=not request.trace and not request.diff)
