"""A journal as plain data: the calls that people wrote, and counts."""

from __future__ import annotations

from typing import NamedTuple

from expander.expansion import Expansion
from expander.failures import Status
from expander.std_names import STD_PRELUDE_MACROS
from grammar import syntax
from grammar.tokens import IDENT, Fragment, Group, Token, name_of


class DefinedAt(NamedTuple):
    crate: str
    version: str
    file: str
    line: int


class Call(NamedTuple):
    name: str
    file: str
    line: int
    column: int
    end_line: int
    status: Status
    definition: DefinedAt | None
    expansion: str | None  # for a call that stands in copied source


def calls_of(expansion: Expansion) -> list[Call]:
    calls: list[Call] = []
    for name, file, line, column, last, status, location, text in expansion.journal.written_calls(
        expansion.printer
    ):
        shown = text and expansion.printer.finished(text)
        calls.append(
            Call(name, file, line, column, last, Status(status), location and DefinedAt(*location), shown)
        )
    return calls


def counts_of(expansion: Expansion) -> dict[str, int]:
    counts: dict[str, int] = {}
    for record in expansion.journal.printed():
        steps = record.outcome.steps if record.outcome is not None and record.status == Status.EXPANDED else 1
        counts[record.status] = counts.get(record.status, 0) + steps
    return counts


def kept_macros(expansion: Expansion) -> list[str]:
    """The macros that the output still calls, apart from std's own names, and those that they may call."""
    bodies: dict[str, list[Token]] = {}
    for definition in expansion.unit.macros:
        if definition.macro is not None:
            bodies.setdefault(definition.name, []).append(syntax.macro_rules(definition.macro.item))
    kept: set[str] = set(bodies) if expansion.journal.has_other_files else set()
    waiting = list(expansion.journal.attribute_arguments)
    for record in expansion.journal.printed():
        name = name_of(record.call.name())
        if expansion.edits.is_replaced(record.call) or record.status == Status.INACTIVE:
            continue
        if record.status != Status.STD:
            waiting += [record.call.name(), record.call.arguments]
            if record.definition is not None and record.definition.macro is not None:
                waiting.append(record.definition.macro.token)
        elif record.outcome is not None and record.outcome.result is not None:
            kept.update(bodies)  # an `include!`
        if record.status != Status.STD or name not in STD_PRELUDE_MACROS:
            kept.add(name)
    while waiting and bodies:
        token = waiting.pop()
        if isinstance(token, Group | Fragment):
            waiting += token.tokens
        elif token.kind == IDENT and name_of(token) in bodies:
            kept.add(name_of(token))
            waiting += bodies.pop(name_of(token))
    return sorted(kept)
