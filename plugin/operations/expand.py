"""`cbh expand`, `python -m expander` and `cargo_expand`."""

import os
from typing import NamedTuple

from expander import report
from expander.report import Call, Diagnostic
from expander.stack import with_deep_stack
from plugin.expanding.request import Request
from plugin.expanding.subject import Subject, normalized
from plugin.operation import Context, Operation, Printed


class Result(NamedTuple):
    ok: bool
    text: str
    calls: tuple[Call, ...]
    counts: dict[str, int]
    kept_macros: tuple[str, ...]
    diagnostics: tuple[Diagnostic, ...]


def run(request: Request, context: Context) -> Result:
    return with_deep_stack(lambda: _run(normalized(request, context.cwd), context))


def _run(request: Request, context: Context) -> Result:
    subject = Subject(request, context)
    expansion = subject.expand()
    folder = os.path.join(context.cwd, "")
    diagnostics = report.diagnostics_of(expansion)
    diagnostics += [
        Diagnostic("warning", remark, "", expansion.source.path, 1, 1) for remark in subject.remarks
    ]
    result = Result(
        not any(diagnostic.level == "error" for diagnostic in diagnostics),
        expansion.text,
        tuple(call._replace(file=call.file.removeprefix(folder)) for call in report.calls_of(expansion)),
        report.counts_of(expansion),
        tuple(report.kept_macros(expansion)),
        tuple(each._replace(file=each.file.removeprefix(folder)) for each in diagnostics),
    )
    subject.close(expansion)
    return result


def _diagnostics(result: Result) -> str:
    lines: list[str] = []
    for each in result.diagnostics:
        lines.append(f"{each.file}:{each.line}:{each.column}: {each.level}: {each.message}")
        lines += [f"  note: {note}" for note in each.notes] + [f"  help: {each.help}"] * bool(each.help)
    return "\n".join(lines)


def text(result: Result) -> str:
    return "\n".join(filter(None, [_diagnostics(result), result.text]))


def printed(result: Result) -> Printed:
    return Printed(result.text, _diagnostics(result), is_rust=True)


OPERATION = Operation(Request, run, text, read_only=True, printed=printed)
