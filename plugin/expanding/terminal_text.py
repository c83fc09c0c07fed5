"""A result as the terminal shows it. The text for a model is made of the same parts."""

from expander.diagnose.diagnostics import summary_of_notes
from expander.diagnose.places import Places
from expander.diagnose.proc_macros_left import proc_macros_left
from expander.failures import Level
from expander.stack import with_deep_stack
from plugin.expanding.result import ExpandResult
from plugin.operation import Printed

FROM_THE_COMPILER = (
    "This is the compiler's own text, proc macros included. "
    "It is for reading: it may not compile, and hygiene is lost in it."
)


def shown(result: ExpandResult, trace_room: int = 60) -> str:
    """The code, unless a trace or a diff takes its place."""
    parts = [result.diff] if result.diff is not None else []
    if result.request.trace:
        from expander.trace.text_tree import trace_text

        places = Places(result.driver.context.cwd)
        trace = with_deep_stack(lambda: trace_text(result.branches, places, trace_room))
        parts.insert(0, trace or "No call was expanded.\n")
    return "\n".join(parts) if parts else result.text


def asides(result: ExpandResult) -> list[str]:
    """The one-line notes that follow the errors and warnings."""
    lines = [summary_of_notes([each for each in result.diagnostics if each.level == Level.NOTE])]
    if result.page is not None:
        lines.append(f"Wrote {result.page}: open it in a browser to step through the expansion.")
    if result.request.compiler:
        lines.append(FROM_THE_COMPILER)
    else:
        line = result.request.line
        left = proc_macros_left(result.expansion.journal, Places(result.driver.context.cwd))
        left = [each for each in left if not line or any(use.endswith(f":{line}") for use in each.uses)]
        if left:
            way = "" if result.request.proc_macros else " (`--proc-macros` runs them)"
            lines.append(f"Proc macros left as written{way}:")
        lines += [f"  {each.text()}" for each in left[:8]]
        if len(left) > 8:
            lines.append(f"  … and {len(left) - 8} more; `--json` lists them")
    return [line for line in lines if line]


def for_terminal(result: ExpandResult) -> Printed:
    request = result.request
    reports = [each.rendered() for each in result.diagnostics if each.level != Level.NOTE]
    if request.stats:
        return Printed(result.text, "\n\n".join(reports))
    stderr = [*reports, result.compiler_errors, "\n".join(asides(result))]
    stdout = shown(result)
    if request.offset:
        stdout = "".join(stdout.split("\n", request.offset - 1)[request.offset - 1 :])
    return Printed(stdout, "\n\n".join(filter(None, stderr)), is_rust=not request.trace and not request.diff)
