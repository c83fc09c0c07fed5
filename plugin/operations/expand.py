"""`cbh expand`, `python -m expander` and `cargo_expand`. Whatever only some calls need is imported there."""

from typing import TYPE_CHECKING

from expander.stack import with_deep_stack
from grammar.lexer import LexError
from plugin.expanding.driver import Driver, normalized
from plugin.expanding.request import Request
from plugin.expanding.result import ExpandResult
from plugin.operation import Context, Operation, Printed

if TYPE_CHECKING:
    from plugin.expanding.for_lookups import Indexed


def run(request: Request, context: Context) -> ExpandResult:
    return with_deep_stack(lambda: _run(normalized(request, context), context))


def _run(request: Request, context: Context) -> ExpandResult:
    if request.compiler:
        from plugin.expanding.from_compiler import ask_compiler

        return ask_compiler(request, context)
    try:
        if request.stats:
            from plugin.expanding.stats_table import measure

            return measure(request, context)
        driver = Driver(request, context, keeps_steps=request.trace or request.html is not None)
        result = ExpandResult(driver, driver.expand())
    except LexError as error:
        from plugin.expanding.extras import unreadable

        raise unreadable(error, context.cwd) from error
    if not result.is_plain():
        from plugin.expanding.extras import add_extras

        add_extras(result)
    return result


def _run_or_index(request: Request, context: Context) -> "ExpandResult | Indexed":
    if not request.for_lookups:
        return run(request, context)
    from plugin.expanding.for_lookups import index_proc_macros

    return index_proc_macros(request, context)


def printed(result: "ExpandResult | Indexed") -> Printed:
    if not isinstance(result, ExpandResult):
        return Printed(result.text() + "\n")
    shown = _printed(result)
    is_unterminated = result.request.code is not None and not shown.stdout.endswith("\n")
    return shown._replace(stdout=shown.stdout + "\n") if is_unterminated else shown


def _printed(result: ExpandResult) -> Printed:
    if result.is_plain():
        return Printed(result.text, is_rust=True)
    from plugin.expanding.terminal_text import for_terminal

    return for_terminal(result)


def text(result: "ExpandResult | Indexed") -> str:
    if not isinstance(result, ExpandResult):
        return result.text()
    from plugin.expanding.model_text import for_model

    return for_model(result)


def as_data(result: "ExpandResult | Indexed") -> list[object]:
    from plugin.expanding.json_data import report_of

    return [report_of(result) if isinstance(result, ExpandResult) else result]


# Not read-only: `proc_macros` and `compiler` run a build, and `html` writes a file.
OPERATION = Operation(Request, _run_or_index, text, read_only=False, printed=printed, json_lines=as_data)
