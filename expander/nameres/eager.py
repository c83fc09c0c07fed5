"""The std macros whose value the expander itself needs: strings, places, `include!` and `cfg_select!`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from expander.failures import Failure, Status
from expander.nameres import calls
from expander.nameres.expanders import std_name
from expander.nameres.modules import Site
from expander.nameres.session import Cancelled
from expander.rules.marks import written_call
from grammar import syntax
from grammar.cfg import negation
from grammar.errors import CbhError
from grammar.kinds import Kind, Position
from grammar.lexer import lex_file
from grammar.literals import is_string, string_literal, string_value
from grammar.parser.cfg_predicates import parse_predicate
from grammar.parser.cursor import ParseError
from grammar.parser.entry import cursor_over, parse, parse_at
from grammar.parser.expressions import STATEMENT, expression, restricted
from grammar.precedence import ANY
from grammar.printer.stringify import stringify
from grammar.tokens import Group, Token, made, split_at
from grammar.tree import Included, MacroCall, Node, resolved, tokens_of


def place_of(call: MacroCall, site: Site | None = None) -> Token:
    around = site.step if site is not None else None
    return written_call([syntax.word(syntax.macro_path(call)), call.name()], call.arguments, around)


def literal_for(builtin: str, call: MacroCall, site: Site) -> str | None:
    """The literal that a call stands for, if moving the call would change it."""
    if builtin == "stringify":
        return string_literal(stringify(call.arguments))
    if builtin not in ("line", "column", "file") or call.arguments.tokens:
        return None
    place = place_of(call, site).place()
    if builtin == "file":
        unit = site.module.unit
        return string_literal(
            place.file if place.file in unit.absolute_files else unit.crate.compiler_path(place.file)
        )
    return f"{place.line if builtin == 'line' else place.column}u32"


def text_of(tokens: list[Token], at: Token, site: Site) -> str | None:
    """The string that an argument comes to, through `concat!`, `env!` and any `macro_rules!`."""
    try:
        return _text(parse("expr", tokens, at), site)
    except ParseError:
        return None


def _text(node: Node, site: Site) -> str | None:
    node = resolved(node)
    if node.kind in (Kind.LITERAL, Kind.NEGATIVE):
        token = tokens_of(node)[-1]
        if is_string(token) or token.text[0] == "'":
            return string_value(token)
        return "".join([part.text for part in tokens_of(node)]).removesuffix("u32")
    if not isinstance(node, MacroCall):
        return None
    if site.step is not None and site.budget is not None:
        site.budget.check_depth(site.step.depth, node.name())
    outcome = calls.expand_call(node, site)
    site.module.unit.asked.update(outcome.own_macros or ())  # no record will say that they had a part
    builtin = std_name(outcome.definition)
    if outcome.result is not None:
        return _text(outcome.result, outcome.site)
    if builtin == "concat" or builtin == "env":
        texts = [text_of(piece, node.arguments, site) for piece in split_at(node.arguments.tokens, ",")]
        known = [text for text in texts if text is not None]
        if len(known) < len(texts):
            return None
        return "".join(known) if builtin == "concat" else site.module.unit.crate.env("".join(known[:1]))
    literal = literal_for(builtin, node, site)
    if literal is not None and builtin in ("line", "column"):  # so it matters when the call only moves
        site.module.unit.inputs.text(place_of(node).origin.source.path)
    return None if literal is None else _text(Node(Kind.LITERAL, [made(literal)]), site)


def included_path(call: MacroCall, site: Site) -> str | None:
    """The file that an `include*!` reads: its argument is relative to the file with the written call."""
    pieces = split_at(call.arguments.tokens, ",")
    path = text_of(pieces[0], call.arguments, site) if len(pieces) == 1 else None
    if path is None:
        return None
    includer, unit = place_of(call, site).origin.source.path, site.module.unit
    file = os.path.join(os.path.dirname(includer), path)
    if os.path.isabs(path) or includer in unit.absolute_files:
        unit.absolute_files.add(file)
    return file


def is_relative_path(node: Node, site: Site) -> bool:
    """For a path that only a build will know: whether it is seen to start in its file's folder."""
    node = resolved(node)
    if (text := _text(node, site)) is not None:
        return bool(text) and not os.path.isabs(text)
    if not isinstance(node, MacroCall):
        return False
    outcome = calls.expand_call(node, site)
    if outcome.result is not None:
        return is_relative_path(outcome.result, outcome.site)
    builtin, pieces = std_name(outcome.definition), split_at(node.arguments.tokens, ",")
    if builtin == "env" and pieces:  # the value itself may be a secret
        value = site.module.unit.inputs.env(text_of(pieces[0], node.arguments, site) or "")
        return value is not None and not os.path.isabs(value)
    try:
        first = parse("expr", pieces[0] if pieces else [], node.arguments)
        return builtin == "concat" and is_relative_path(first, site)
    except ParseError:
        return False


def open_builtin(builtin: str, call: MacroCall, outcome: calls.Outcome) -> None:
    """Gives a result to the two std macros that stand for code, in which macros may be defined and called."""
    try:
        if builtin == "include":
            _include(call, outcome)
        elif builtin == "cfg_select":
            outcome.result = parse_at(call.position, _selected(call, outcome.site), call.arguments)
    except ParseError as error:
        raise Failure(Status.INVALID, error.problem, error.at) from error


def _include(call: MacroCall, outcome: calls.Outcome) -> None:
    site = outcome.site
    path = included_path(call, site)
    if path is None:
        site.module.unit.lacks_build = True
        message = "the file that this `include!` reads is only known in a build"
        raise Failure(
            Status.UNKNOWN_CFG, message, call.name(), "run `cargo check` once, so that `OUT_DIR` exists"
        )
    unit = site.module.unit
    try:
        directory = site.directory.of_file(path)
        file = lex_file(unit.read(path))
        tokens = file.tokens
    except Cancelled:
        raise
    except CbhError as error:
        raise Failure(Status.INVALID, str(error), call.name()) from error
    result = _included(call, tokens, file)
    outcome.result = (
        Included(result.parts, file) if call.position is Position.ITEMS and result.parts else result
    )
    outcome.site = site.copy()
    outcome.site.directory, outcome.site.budget = directory, None


def _included(call: MacroCall, tokens: list[Token], file: Group) -> Node:
    """Items, or else the file's first expression: only a lint objects to what follows that."""
    if call.position is Position.ITEMS:
        return parse_at(Position.ITEMS, tokens, file)
    if call.position not in (Position.EXPRESSION, Position.STATEMENTS):
        raise Failure(
            Status.INVALID, "`include!` stands only for an expression or a module's items", call.name()
        )
    value = expression(cursor_over(tokens, file))
    return (
        value
        if call.position is Position.EXPRESSION
        else Node(Kind.SEQUENCE, [Node(Kind.EXPRESSION_STATEMENT, [value])])
    )


def _arms(call: MacroCall) -> Iterator[tuple[list[Token], list[Token]]]:
    """Each predicate of a `cfg_select!`, with its code."""
    p = cursor_over(call.arguments.tokens, call.arguments)
    while not p.at_end():
        predicate: list[Token] = []
        while p.tok.text != "=>" and not p.at_end():
            predicate.append(p.bump())
        if not predicate:
            raise p.expected("a `cfg` predicate")
        p.expect("=>")
        start = p.index
        if p.tok.text == "{":
            body = p.group("{").tokens
        else:
            restricted(p, STATEMENT, ANY)
            body = p.tokens[start : p.index]
        p.take(",", [])
        yield predicate, body


def each_arm(call: MacroCall, site: Site) -> list[calls.Outcome]:
    """A `cfg_select!` under each of its predicates. Nothing if one arm does not parse."""
    outcomes: list[calls.Outcome] = []
    try:
        for predicate, body in _arms(call):
            own = [] if predicate[0].text == "_" else [parse_predicate(predicate)]
            outcomes.append(calls.Outcome(site.under(frozenset(own)).copy()))
            outcomes[-1].result = parse_at(call.position, body, call.arguments)
            site = site.under(frozenset([negation(each) for each in own]))
    except ParseError:
        return []
    return outcomes


def _selected(call: MacroCall, site: Site) -> list[Token]:
    for predicate, body in _arms(call):
        holds = predicate[0].text == "_" or parse_predicate(predicate).holds(site.module.unit.crate.cfg)
        if holds is None:
            message = "which arm of this `cfg_select!` applies is for a build script to decide"
            raise Failure(
                Status.UNKNOWN_CFG, message, predicate[0], "run `cargo check` once, or settle it with `--cfg`"
            )
        if holds:
            return body
    raise Failure(Status.INVALID, "no arm of this `cfg_select!` applies", call.name())
