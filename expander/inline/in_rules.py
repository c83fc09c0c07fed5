"""Replaces a call that stands in another macro's rules, by one step.

There its arguments are not known yet. So they are matched with a stand-in for each `$name`, and the rule that
takes them is written out with the arguments' own text. The result has to hold for input that no call in the
workspace has, which is tried with other stand-ins.
"""

from __future__ import annotations

from typing import Final

from expander.emit.scopes import name_index
from expander.expand.journal import Record
from expander.failures import Failure
from expander.inline.body_text import BodyText, needs_parentheses
from expander.inline.comments import comments_between
from expander.inline.replacements import CallEdits, can_comment_above, text_edits
from expander.inline.stand_ins import LETTER, StandIns
from expander.inline.texts import spot_of
from expander.nameres.modules import unit_of
from expander.rules.budget import Budget
from expander.rules.dollar_syntax import Element, Nested, Repetition, elements
from expander.rules.macros import Macro, Rule, matched_rule
from expander.rules.marks import Marked, Step
from grammar.errors import CbhError
from grammar.keywords import is_segment
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, lex
from grammar.parser.cursor import ParseError
from grammar.parser.entry import open_body, parse_at
from grammar.precedence import BLOCK_LIKE
from grammar.printer.layout import RIGID_NEWLINE
from grammar.tokens import IDENT, LIFETIME, Group, Token, leaves, name_of
from grammar.tree import Body, Node, resolved, terminated

_LISTS: Final = (Position.STATEMENTS, Position.ITEMS, Position.MEMBERS)


class Stays(Exception):
    """The call cannot be replaced. The message says why."""


def change_in_rules(record: Record, macro: Macro, old_names: dict[str, str] | None) -> CallEdits:
    """`record` is one expansion of the call, which tells what it has to produce.

    Given `old_names`, the variables whose names the other macro spells too are renamed, and noted there.
    """
    name, position = record.call.name(), record.call.position
    writer = name.origin.step if isinstance(name.origin, Marked) else None
    outer = matched_rule(writer) if writer is not None and isinstance(writer.macro, Macro) else None
    tokens = _siblings(outer.body, name) if outer is not None and isinstance(outer.body, WrittenGroup) else []
    index = next((at for at, token in enumerate(tokens) if token.pos == name.pos), len(tokens))
    arguments = tokens[index + 2] if index + 2 < len(tokens) and tokens[index + 1].text == "!" else None
    if outer is None or not isinstance(arguments, Group):
        raise Stays("another macro puts this call together")
    start, stop = _path_start(tokens, index), index + 3
    has_end = position in _LISTS and stop < len(tokens) and tokens[stop].text == ";"
    stop += has_end
    source, first, last = name.origin.source, tokens[start], tokens[stop - 1]

    given = StandIns(outer)
    try:
        step = _applied(macro, name, given.group(arguments))
        rule = matched_rule(step)
        indent, result = source.indent_at(first.pos), _parsed(step, record)
        text = BodyText(rule, step.bindings, given, {}).text(indent)
        holds = _holds_for_other_input(text, step, arguments, given)
        if old_names is not None:
            new_names = _new_names(result, rule, outer)
            old_names.update({new: old for old, new in new_names.items()})
            text = BodyText(rule, step.bindings, given, new_names).text(indent)
    except CbhError:
        holds = False
    if not holds:
        raise Stays(f"what it expands to depends on the input of `{outer.macro.name}!`")
    before, after = tokens[start - 1].text if start else "", tokens[stop].text if stop < len(tokens) else ""
    text = _punctuated(text, result, has_end, before, after)
    above = [each for each in comments_between(tokens[start:stop]) if each.partition("\n")[0] not in text]
    above += _edge_comments(rule.body)
    is_free = can_comment_above(source, first.pos)
    return CallEdits(spot_of(name), text_edits(text, above, is_free, source, first.pos, last.end))


def _siblings(group: Group, name: Token) -> list[Token]:
    for token in group.tokens:
        if isinstance(token, Group) and token.pos < name.pos < token.close:
            return _siblings(token, name)
    return group.tokens


def _path_start(tokens: list[Token], index: int) -> int:
    while index and tokens[index - 1].text == "::":
        index -= 2 if index > 1 and is_segment(tokens[index - 2]) else 1
    return index - 1 if index and tokens[index - 1].text == "$" else index


def _applied(macro: Macro, name: Token, arguments: Group) -> Step:
    step = Step(macro, [name], arguments, None)
    macro.apply(step, Budget(), True)
    return step


def _parsed(step: Step, record: Record) -> Node:
    """A name stands in for a `tt`, which may not parse. The real call's output is then the best guess."""
    try:
        return parse_at(record.call.position, step.output, step.arguments)
    except ParseError:
        assert record.outcome is not None and record.outcome.result is not None
        return record.outcome.result


def _new_names(result: Node, rule: Rule, outer: Rule) -> dict[str, str]:
    theirs = {name_of(token) for token in leaves(outer.body.tokens)}
    taken = theirs | {name_of(token) for token in leaves(rule.body.tokens)}
    new_names: dict[str, str] = {}
    waiting = [result]
    while waiting:
        node = waiting.pop()
        waiting += (open_body(node) if isinstance(node, Body) else node).children()
        token = node.token(name_index(node)) if node.kind in (Kind.BINDING, Kind.LABEL) else None
        name = name_of(token) if token is not None and isinstance(token.origin, Marked) else ""
        if name in theirs and not name[0].isupper():
            spellings = [f"{name}_{number}" for number in range(1, len(taken) + 2)]
            new_names[name] = next(each for each in spellings if each not in taken)
    return new_names


def _edge_comments(body: Group) -> list[str]:
    """The comments before the body's first token and after its last."""
    tokens = body.tokens
    start, stop = (tokens[0].pos, tokens[-1].end) if tokens else (body.close, body.close)
    return comments_between([body], start, stop)


def _punctuated(text: str, result: Node, has_end: bool, before: str, after: str) -> str:
    if result.kind is Kind.SEQUENCE:
        last = result.children()[-1] if result.parts else None
        is_open = last is not None and terminated(last) is not last and not text.endswith(";")
        return text + ";" * (is_open and has_end)
    text, kind = text.removesuffix(";"), resolved(result).kind
    starts_statement = (
        kind in BLOCK_LIKE and before in ("", ";", "{") and after not in ("", ",", ";", ".", "?")
    )
    return f"({text})" if starts_statement or needs_parentheses(text, kind, before, after) else text


def _holds_for_other_input(text: str, step: Step, arguments: Group, given: StandIns) -> bool:
    """What a `tt` or an `ident` of a private macro can be shows in its calls, which are compared later."""
    outer, rule = given.rule, matched_rule(step)
    is_exported = any(
        each.macro is outer.macro and each.is_exported() for each in unit_of(outer.macro.unit).macros
    )
    if is_exported and not all(
        _can_never_take(each, step, given) for each in rule.macro.rules()[: rule.number]
    ):
        return False
    has_trees = "tt" in given.specifiers
    samples = [(0, "{}"), (1, "{}"), (2, "{}")] if is_exported or not has_trees else [(1, "{}")]
    samples += [(1, "0"), (1, "()")] if is_exported and has_trees else []
    written = elements(lex(text.replace(RIGID_NEWLINE, "\n"), outer.body.origin.edition), False)
    for rounds, tree in samples:
        try:
            output = _applied(rule.macro, step.path[0], StandIns(outer, rounds, tree).group(arguments)).output
        except Failure:
            if rounds == 2:
                return False
            continue  # such input is an error today
        if _words(output) != _words(StandIns(outer, rounds, tree).tokens(written)):
            return False
    return True


def _words(tokens: list[Token]) -> str:
    return "".join([token.text for token in leaves(tokens)]).replace("\r\n", "\n")


def _can_never_take(earlier: Rule, step: Step, given: StandIns) -> bool:
    """For a rule that did not take the stand-ins: whether no real name or token tree could fit it."""
    starts = [token.pos for token in step.arguments.tokens[:2]]
    is_fixed = not any(
        each.group.pos < start < each.group.close for each in given.repetitions for start in starts
    )
    for wanted, token in zip(earlier.opening, step.arguments.tokens, strict=False):
        if is_fixed and wanted != token.text and LETTER not in token.text:
            return True
    has_names = not given.specifiers.isdisjoint(("ident", "lifetime"))
    return "tt" not in given.specifiers and not (
        has_names and _has_word(elements(earlier.matcher.tokens, True))
    )


def _has_word(matcher: list[Element]) -> bool:
    return any(
        _has_word(each.body)
        if isinstance(each, (Nested, Repetition))
        else isinstance(each, Token) and each.kind in (IDENT, LIFETIME)
        for each in matcher
    )
