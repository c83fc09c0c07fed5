"""Captured fragments in a proc macro's input. Text cannot spell the invisible delimiters around `$e`."""

from __future__ import annotations

from expander.expanders.paste import paste_dialect
from expander.failures import Failure, Status
from expander.nameres.modules import Definition
from grammar.tokens import Fragment, Group, Token
from grammar.tree import MacroCall


def check_forwarded_fragments(call: MacroCall, definition: Definition | None) -> None:
    """syn looks through the delimiters. A proc macro that parses by itself may count on them."""
    crate = definition.home.crate if definition is not None and definition.home is not None else None
    if definition is None or crate is None or not _loses_grouping(call.arguments.tokens):
        return
    if paste_dialect(crate, definition.name) is not None:  # it leaves the fragments for the compiler to read
        return
    if not any(dependency.package == "syn" for dependency in crate.dependencies.values()):
        name = call.name()
        message = f"the proc macro `{name.text}!` gets captured fragments, which text cannot keep grouped"
        raise Failure(Status.UNNAMEABLE, message, name)


def _loses_grouping(tokens: list[Token]) -> bool:
    """In `($e)` the parentheses still show where the fragment ends."""
    return any(
        len(tokens) > 1
        if isinstance(token, Fragment)
        else isinstance(token, Group) and _loses_grouping(token.tokens)
        for token in tokens
    )
