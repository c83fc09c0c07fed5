"""`panic!` and its kin across edition 2021. Before, a lone argument was no format string, and any value."""

from __future__ import annotations

from typing import Final

from expander.nameres.modules import Unit
from expander.std_names import FORMAT_INDEX
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind, Position
from grammar.literals import is_string, string_literal, string_value
from grammar.parser.cursor import Parts
from grammar.tokens import Token, made, made_group
from grammar.tree import Delimited, MacroCall, Node, made_block

PANICS: Final = ("panic", "unreachable", "assert", "debug_assert")


def respell_panic(
    name: str, call: MacroCall, arguments: Node, unit: Unit, is_constant: bool, edits: Edits
) -> None:
    """Where the code `is_constant`, the value can only be a string, and only `panic!` may be called."""
    is_old = call.arguments.origin.edition < 2021
    given = arguments.children()
    if name not in PANICS or is_old == (unit.crate.edition < 2021) or len(given) != FORMAT_INDEX[name] + 1:
        return
    index = arguments.parts.index(given[-1])
    literal = _respelled_literal(edits.resolved(given[-1]), is_old)
    if name == "unreachable" and (is_old or literal is not None):
        _respell_unreachable(call, arguments, index, literal if not is_old else None, edits)
        return
    if literal is not None:
        edits.revise_part(arguments, index, literal)
        return
    is_of_core = any(
        isinstance(part, Token) and part.text == "core"
        for part in edits.current(syntax.macro_path(call)).parts
    )
    value = given[-1]
    if not is_old:
        value = _formatted(value)
    elif unit.has_std and not is_constant and not (is_of_core and name == "panic"):
        path = Node(Kind.PATH, [made(word) for word in ("::", "std", "::", "panic", "::", "panic_any")])
        value = Node(Kind.CALL, [path, Delimited(Kind.ARGUMENTS, [value], made_group("(", []))])
        if name == "panic":
            edits.replace(call, value)
            return
    _display(value, arguments, index, edits)


def _display(value: Node, arguments: Node, index: int, edits: Edits) -> None:
    display: Parts = [Node(Kind.LITERAL, [made('"{}"')]), made(","), value]
    edits.revise_parts(arguments, [*arguments.parts[:index], *display, *arguments.parts[index + 1 :]])


def _respell_unreachable(
    call: MacroCall, arguments: Node, index: int, new_literal: Node | None, edits: Edits
) -> None:
    """Its payload is a `String` before 2021. From then on a constant message is a `&str`."""
    if new_literal is not None:
        text = "internal error: entered unreachable code: " + string_value(syntax.word(new_literal))
        edits.revise_part(arguments, index, Node(Kind.LITERAL, [made(string_literal(text))]))
        edits.revise_part(syntax.macro_path(call), -1, made("panic"))
        return
    value = arguments.node(index)
    if edits.resolved(value).kind in (Kind.LITERAL, Kind.MACRO_CALL):
        value = made_block([value])  # or the compiler would fold it into the template
    _display(value, arguments, index, edits)


def _respelled_literal(message: Node, is_old: bool) -> Node | None:
    """None unless the message is a literal that captures nothing."""
    if message.kind not in (Kind.LITERAL, Kind.FORMAT_STRING) or not is_string(syntax.word(message)):
        return None
    text = string_value(syntax.word(message))
    if not is_old and "{" in text.replace("{{", ""):
        return None
    respelled = (
        text.replace("{", "{{").replace("}", "}}") if is_old else text.replace("{{", "{").replace("}}", "}")
    )
    return message if respelled == text else Node(Kind.LITERAL, [made(string_literal(respelled))])


def _formatted(message: Node) -> Node:
    arguments = Delimited(Kind.FORMAT_ARGUMENTS, [message], made_group("(", []))
    return MacroCall([Node(Kind.TYPE_PATH, [made("format_args")]), made("!"), arguments], Position.EXPRESSION)
