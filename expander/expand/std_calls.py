"""Calls of std's macros stay calls. This reads their arguments, and undoes what moving them would change."""

from __future__ import annotations

import os

from expander.emit.panics import PANICS
from expander.expand.journal import Journal
from expander.failures import Failure, Level, Status
from expander.nameres import eager
from expander.nameres.modules import Site, Unit
from expander.rules.marks import CrateToken
from expander.rules.repetitions import MadeGroup
from expander.std_names import FORMAT_INDEX, TAKE_A_PATTERN, TAKE_EXPRESSIONS
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.literals import is_string, string_literal
from grammar.parser import attributes, expressions, items, patterns, types
from grammar.parser.cursor import Cursor, ParseError, Parts
from grammar.parser.entry import cursor_over
from grammar.printer.assertion_text import can_quote, expression_text
from grammar.printer.formatting import Printer
from grammar.printer.line_numbers import movable
from grammar.printer.parentheses import punctuate
from grammar.printer.stringify import stringify
from grammar.tokens import IDENT, NOWHERE, Fragment, Group, Token, has_fragment, made
from grammar.tree import Delimited, MacroCall, Node, first_token

_INCLUDES = ("include", "include_str", "include_bytes")
PLACED = ("line", "column", "file", *_INCLUDES)  # their value depends on where they are


def fold(name: str, call: MacroCall, site: Site, edits: Edits) -> bool:
    """Replaces a call by its value, if that depends on where the call stands or how it is spaced."""
    if name == "stringify" and isinstance(call.arguments, WrittenGroup):
        edits.revise_part(call, 2, Node(Kind.WORD, [call.arguments]))  # copied as it is, it gives the same
        return True
    literal = eager.literal_for(name, call, site)
    if literal is None:
        return False
    place = eager.place_of(call, site).place() if name == "line" else None
    # A line of an included file does not move with the piece that it is printed in.
    if place is not None and place.file == site.module.home_file():
        literal = movable(place.line)
    edits.replace(call, Node(Kind.LITERAL, [made(literal)]))
    return True


def parse_arguments(name: str, call: MacroCall) -> Delimited | None:
    """None for a macro with a syntax of its own, and for arguments that the compiler will reject."""
    group = call.arguments
    p = cursor_over(group.tokens, group)
    try:
        if name in TAKE_A_PATTERN:
            kind = Kind.FORMAT_ARGUMENTS if name in FORMAT_INDEX else Kind.MACRO_ARGUMENTS
            return Delimited(kind, _pattern_arguments(p), group)
        if name in FORMAT_INDEX:
            return Delimited(Kind.FORMAT_ARGUMENTS, p.comma_separated(_format_argument), group)
        if name in TAKE_EXPRESSIONS:
            return expressions.bracketed(cursor_over([group], group), Kind.MACRO_ARGUMENTS)
        if name == "thread_local":
            return _thread_local(group)
        if name == "offset_of":
            parts: Parts = [types.type_(p), p.expect(",")]
            return Delimited(
                Kind.MACRO_ARGUMENTS, [*parts, Node(Kind.WORD, list(p.tokens[p.index :]))], group
            )
        if name.endswith("asm"):
            return Delimited(Kind.MACRO_ARGUMENTS, p.comma_separated(_asm_argument), group)
    except ParseError:
        is_known = name in FORMAT_INDEX or name in TAKE_EXPRESSIONS or name in TAKE_A_PATTERN
        if is_known and has_fragment(group.tokens):
            raise  # written out, its fragments might parse
    return None


def _format_argument(p: Cursor) -> Node:
    if p.tok.kind == IDENT and p.peek(1).text == "=":
        return Node(Kind.NAMED_ARGUMENT, [p.bump(), p.bump(), expressions.expression(p)])
    return expressions.expression(p)


def _asm_argument(p: Cursor) -> Node:
    """A template, or an operand such as `name = inout(reg) a => b`, `const 1` or `options(nostack)`."""
    marks = attributes.outer_attributes(p)
    parts: Parts = [p.bump(), p.bump()] if p.tok.kind == IDENT and p.peek(1).text == "=" else []
    if p.tok.kind == IDENT and p.peek(1).text == "(":
        parts.append(Node(Kind.WORD, [p.bump(), p.bump()]))
    elif p.tok.text in ("const", "sym", "label"):
        parts.append(p.bump())
    if not parts or not (p.at_end() or p.tok.text == ","):
        parts.append(expressions.expression(p))
    if p.take("=>", parts):
        parts.append(expressions.expression(p))
    return attributes.attributed(marks, Node(Kind.ASM_ARGUMENT, parts))


def _pattern_arguments(p: Cursor) -> Parts:
    parts: Parts = [expressions.expression(p), p.expect(",")]
    test: Parts = [patterns.pattern(p)]
    expressions.guard(p, test)
    parts.append(Node(Kind.PATTERN_TEST, test))
    if p.take(",", parts):
        parts += p.comma_separated(_format_argument)
    p.expect_end()
    return parts


def _thread_local(group: Group) -> Delimited:
    tokens = group.tokens
    is_open = bool(tokens) and tokens[-1].text != ";"
    p = cursor_over([*tokens, made(";")] if is_open else tokens, group)
    return Delimited(Kind.STATICS, items.item_list(p, Position.ITEMS, False), group)


def format_string(name: str, arguments: Delimited, edits: Edits) -> Node | None:
    """Marks the literal that may capture variables."""
    given = arguments.children()
    index = FORMAT_INDEX.get(name, len(given))
    literal = edits.resolved(given[index]) if index < len(given) else None
    if literal is None or literal.kind is not Kind.LITERAL or not is_string(syntax.word(literal)):
        return None
    if name in PANICS and arguments.group.origin.edition < 2021 and len(given) == index + 1:
        return None  # the message as it is
    template = Node(Kind.FORMAT_STRING, literal.parts)
    edits.revise(literal, template)
    return template


def finish(name: str, call: MacroCall, site: Site, output_file: str, journal: Journal) -> None:
    if name in ("assert", "debug_assert") and len(arguments_of(call, journal.edits).children()) == 1:
        condition = syntax.first_element(arguments_of(call, journal.edits))
        if _is_edited(condition, journal.edits) and not can_quote(condition):
            problem = (
                "`assert!` quotes this condition, whose items or attributes rustc lays out in its own way"
            )
            raise Failure(Status.UNNAMEABLE, problem, call.name(), "give the `assert!` a message")
        journal.assertions.append(call)
    elif name in TAKE_A_PATTERN and name in FORMAT_INDEX:
        _check_quoted_pattern(call, site.module.unit, journal.edits)
        journal.assertions.append(call)
    elif name in _INCLUDES:
        _rebase(call, site, output_file, journal.edits)
    elif name == "compile_error" and not site.conditions:
        message = (
            eager.text_of(call.arguments.tokens, call.arguments, site) if call.arguments.tokens else None
        )
        journal.remark(
            Level.ERROR, f"compile_error!: {message or 'this configuration is refused'}", eager.place_of(call)
        )


def _rebase(call: MacroCall, site: Site, output_file: str, edits: Edits) -> None:
    folder = os.path.dirname(output_file)
    if os.path.dirname(eager.place_of(call).origin.source.path) == folder:
        return
    given = arguments_of(call, edits).children()
    argument = eager.text_of(
        call.arguments.tokens[:-1] if arguments_of(call, edits).has(",") else call.arguments.tokens,
        call.arguments,
        site,
    )
    path = eager.included_path(call, site)
    if path is not None and argument is not None and not os.path.isabs(argument):
        relative = os.path.relpath(path, folder).replace(os.sep, "/")
        edits.replace(given[0], Node(Kind.LITERAL, [made(string_literal(relative))]))
    elif argument is None and given and eager.is_relative_path(given[0], site):
        start = os.path.relpath(os.path.dirname(eager.place_of(call).origin.source.path), folder)
        prefix = Node(Kind.LITERAL, [made(string_literal(start.replace(os.sep, "/") + "/"))])
        joined = Delimited(Kind.FORMAT_ARGUMENTS, [prefix, made(","), given[0]], call.arguments)
        concat = MacroCall([Node(Kind.TYPE_PATH, [made("concat")]), made("!"), joined], Position.EXPRESSION)
        edits.replace(arguments_of(call, edits), Delimited(Kind.FORMAT_ARGUMENTS, [concat], call.arguments))


def keep_assertion_message(call: MacroCall, unit: Unit, edits: Edits) -> None:
    """`assert!` quotes its condition, so one that now reads differently is given its original words."""
    arguments = arguments_of(call, edits)
    test = arguments.child(Kind.PATTERN_TEST)
    if test is not None:
        if not isinstance(call.arguments, WrittenGroup):
            edits.replace(test, Node(Kind.WORD, [made("_").respelled(_quoted_pattern(call, unit))]))
        return
    condition = syntax.first_element(arguments)
    if arguments.kind is not Kind.FORMAT_ARGUMENTS or not _is_edited(condition, edits):
        return
    original = _format_argument(cursor_over(with_crates_named(call.arguments.tokens, unit), call.arguments))
    message = "assertion failed: " + expression_text(original)
    if unit.crate.edition >= 2021:
        message = message.replace("{", "{{").replace("}", "}}")
    parts: Parts = [condition, made(","), Node(Kind.LITERAL, [made(string_literal(message))])]
    edits.replace(arguments, Delimited(Kind.FORMAT_ARGUMENTS, parts, call.arguments))


def _quoted_pattern(call: MacroCall, unit: Unit) -> str:
    """The pattern and the guard as the message of `assert_matches!` has them."""
    tokens = with_crates_named(call.arguments.tokens, unit)
    p = cursor_over(tokens, call.arguments)
    expressions.expression(p)
    p.expect(",")
    start = p.index
    patterns.pattern(p)
    expressions.guard(p, [])
    return stringify(call.arguments.holding(tokens[start : p.index]))


def _check_quoted_pattern(call: MacroCall, unit: Unit, edits: Edits) -> None:
    """Its spacing can be restored, but no other change."""
    test = arguments_of(call, edits).child(Kind.PATTERN_TEST)
    assert test is not None
    punctuate(test, edits)
    printed = Printer(unit.crate.edition, edits).one_line(test)
    if _letters(printed) != _letters(_quoted_pattern(call, unit)):
        message = f"`{call.name().text}!` quotes its pattern, which would read differently once expanded"
        raise Failure(
            Status.UNNAMEABLE, message, first_token(test), "move that part into a variable or a constant"
        )


def _letters(text: str) -> str:
    return "".join(text.replace(",", "").split())


def with_crates_named(tokens: list[Token], unit: Unit) -> list[Token]:
    """A quoted `$crate` reads `crate` or `::name`, whatever the caller calls that crate."""
    named: list[Token] = []
    for token in tokens:
        if isinstance(token, CrateToken):
            named += [made("crate")] if token.unit is unit else [made("::"), made(token.unit.crate.name)]
        elif isinstance(token, Fragment):
            named.append(Fragment(token.text, with_crates_named(token.tokens, unit), token.shape, token))
        elif isinstance(token, MadeGroup):
            named.append(MadeGroup(token, token.origin, with_crates_named(token.tokens, unit), False))
        else:
            named.append(token)
    return named


def _is_edited(node: Node, edits: Edits) -> bool:
    if (
        edits.is_replaced(node)
        or (node := edits.current(node)).kind is Kind.TOKENS
        or (isinstance(node, MacroCall) and not isinstance(node.arguments, WrittenGroup))
    ):
        return True
    if any(isinstance(part, Token) and part.origin is NOWHERE for part in node.parts):
        return True
    return any(_is_edited(child, edits) for child in node.children())


def warn_if_moved(name: str, call: MacroCall, is_moved: bool, journal: Journal) -> None:
    if name in ("line", "column") or (is_moved and (name == "file" or name in _INCLUDES)):
        message = f"this `{name}!` is inside a call that stays as written, so it now refers to its new place"
        journal.remark(Level.WARNING, message, eager.place_of(call))


def arguments_of(call: MacroCall, edits: Edits) -> Node:
    """As they are now, once they have been parsed."""
    return edits.current(syntax.parsed_input(edits.current(call)))
