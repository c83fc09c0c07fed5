"""Which calls of a partial expansion no longer stand where they did, and may ask where they stand."""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Record
from expander.expand.state import WalkState
from expander.expand.std_calls import PLACED
from expander.failures import Status
from expander.nameres.calls import is_written
from expander.nameres.modules import unit_of
from expander.rules.macros import Macro
from expander.std_names import is_std_macro
from grammar import syntax
from grammar.keywords import is_name
from grammar.printer.formatting import Printer
from grammar.tokens import Fragment, Group, Token
from grammar.tree import Node, first_token, last_token

_UNKNOWN: Final = "?"  # a macro that cannot be followed by its name


def moved_builtins(walker: WalkState, record: Record) -> set[str]:
    """The std macros whose value would change, if the call stayed and led to them."""
    selection, start = walker.selection, first_token(record.call)
    if selection.is_for_reading:
        return set()
    if walker.inlines and (not is_written(record.call) or start.origin.source.path != walker.output_file):
        return set(PLACED)
    is_shifted = selection.moves_from is not None and start.pos >= selection.moves_from
    return {"line", "column"} if is_shifted or record.parent is not None else set()


def may_call(walker: WalkState, record: Record, builtins: set[str]) -> bool:
    """A guess by names, which errs towards yes."""
    macro = record.definition.macro if record.definition is not None else None
    if macro is None or not builtins:
        return False
    if macro not in walker.reached:
        walker.reached[macro] = _reached(macro)
    given = _called(record.call.arguments.tokens)
    called = walker.reached[macro] | {name if is_std_macro(name) else _UNKNOWN for name in given}
    return _UNKNOWN in called or not called.isdisjoint(builtins)


def _reached(macro: Macro) -> set[str]:
    found: set[str] = set()
    followed = [macro]
    for each in followed:
        for name in _called([syntax.macro_rules(each.item)]) - found:
            others = [
                definition.macro for definition in unit_of(macro.unit).macros if definition.name == name
            ]
            followed += [other for other in others if other is not None]
            found.update([name] if others or is_std_macro(name) else [name, _UNKNOWN])
    return found


def _called(tokens: list[Token]) -> set[str]:
    found: set[str] = set()
    for index, token in enumerate(tokens):
        if isinstance(token, (Group, Fragment)):
            found |= _called(token.tokens)
            if index > 1 and tokens[index - 1].text == "!" and is_name(tokens[index - 2]):
                found.add(tokens[index - 2].text)
    return found


def first_moved(walker: WalkState, printer: Printer) -> int | None:
    """Once the text is printed: the offset of the first call that stayed, has moved, and may notice."""
    edits = sorted(
        [node for node in printer.replacements if first_token(node).origin.source.path == walker.output_file],
        key=_start,
        reverse=True,
    )
    shift = end = 0
    for record in walker.journal.printed():
        start = first_token(record.call)
        source = start.origin.source
        if record.status != Status.SKIPPED or record.parent is not None or source.path != walker.output_file:
            continue
        while edits and _start(edits[-1]) < start.pos:
            node = edits.pop()
            if _start(node) >= end:  # or it is inside the one before
                end = last_token(node).end
                text = printer.finished(printer.replacements[node])
                while not text and source.text[end : end + 1].isspace():
                    end += 1
                shift += text.count("\n") - source.text.count("\n", _start(node), end)
        changed = {"line"} if shift else set()
        if end and source.text.find("\n", end, start.pos) < 0:
            changed.add("column")
        if may_call(walker, record, changed):
            return start.pos
    return None


def _start(node: Node) -> int:
    return first_token(node).pos
