"""Adds to a result what was asked for besides its text, and lays it out for the terminal."""

import os

from expander.debugging.diagnostics import Diagnostic, diagnostics_of, summary_of_notes
from expander.debugging.places import Label, Places, excerpt
from expander.debugging.proc_macros import proc_macros_left
from expander.stack import with_deep_stack
from grammar.errors import InputError
from grammar.lexer import LexError
from plugin.expanding.packages import CargoPackages
from plugin.expanding.result import Result
from plugin.operation import Printed

FROM_THE_COMPILER = (
    "This is the compiler's own text, proc macros included. "
    "It is for reading: it may not compile, and hygiene is lost in it."
)


def examine(result: Result) -> None:
    request, expansion = result.request, result.expansion
    folder = os.path.join(result.subject.context.cwd, "")
    remarks = list(result.subject.remarks)
    if request.line or request.only or request.skip or request.depth:
        from expander.debugging.moved_calls import note_moved_calls
        from plugin.expanding.misses import selection_misses

        remarks += selection_misses(result)
        if not request.trace:
            note_moved_calls(expansion.journal)
    result.diagnostics = diagnostics_of(expansion.journal, folder, CargoPackages())
    file = expansion.source.path.removeprefix(folder)
    result.diagnostics += [
        Diagnostic("warning", remark, "", file, request.line or 1, 1) for remark in remarks
    ]
    if request.trace or request.html is not None:
        from expander.debugging.steps import branches_of

        result.branches = branches_of(expansion.journal, request.line)
    if request.diff:
        result.diff = difference(result)
    if request.html is not None:
        from plugin.expanding.saving import save_page

        result.page = save_page(result, request.html)


def unreadable(error: LexError, cwd: str) -> InputError:
    places = Places(cwd)
    lines = excerpt([Label(error.at, "")], places, True)
    return InputError("\n".join([f"{places.of(error.at)}: {error.problem}", *lines]))


def difference(result: Result) -> str:
    """An item, or a crate in one file, is compared with how it prints when nothing is expanded."""
    from expander.debugging.difference import unified
    from plugin.expanding.subject import Subject

    request, source, context = result.request, result.expansion.source, result.subject.context
    before = source.bom + source.text
    if request.item is not None or (request.file is None and request.code is None):
        code = before if request.file == "-" else request.code
        before = Subject(request._replace(depth=0, code=code, std=False), context).expand().text
    name = source.path.removeprefix(os.path.join(context.cwd, ""))
    return unified(before, result.text, name.replace(os.sep, "/").lstrip("/"))


def shown(result: Result, trace_room: int = 60) -> str:
    """The code, unless a trace or a diff takes its place."""
    parts = [result.diff] if result.diff is not None else []
    if result.request.trace:
        from expander.debugging.trace import trace_text

        places = Places(result.subject.context.cwd)
        trace = with_deep_stack(lambda: trace_text(result.branches, places, trace_room))
        parts.insert(0, trace or "No macro_rules! call was expanded.\n")
    return "\n".join(parts) if parts else result.text


def asides(result: Result) -> list[str]:
    """What is worth a line each, after the errors and warnings."""
    lines = [summary_of_notes([each for each in result.diagnostics if each.level == "note"])]
    if result.page is not None:
        lines.append(f"Wrote {result.page}: open it in a browser to step through the expansion.")
    if result.request.proc_macros:
        lines.append(FROM_THE_COMPILER)
    else:
        line = result.request.line
        left = proc_macros_left(result.expansion.journal, Places(result.subject.context.cwd))
        left = [each for each in left if not line or any(use.endswith(f":{line}") for use in each.uses)]
        lines += ["Proc macros left as written (`--proc-macros` asks the compiler for them):"] * bool(left)
        lines += [f"  {each.text()}" for each in left[:8]]
        lines += [f"  … and {len(left) - 8} more; `--json` lists them"] * (len(left) > 8)
    return [line for line in lines if line]


def for_terminal(result: Result) -> Printed:
    request = result.request
    reports = [each.rendered() for each in result.diagnostics if each.level != "note"]
    stderr = [*reports, result.compiler_errors, "\n".join(asides(result))]
    stdout = shown(result)
    if request.offset:
        stdout = "".join(stdout.split("\n", request.offset - 1)[request.offset - 1 :])
    return Printed(stdout, "\n\n".join(filter(None, stderr)), is_rust=not request.trace and not request.diff)
