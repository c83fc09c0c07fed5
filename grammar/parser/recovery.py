"""Going on after a syntax error in a person's text, so that it costs as little as possible."""

from typing import Final

from grammar.keywords import words
from grammar.kinds import Kind
from grammar.parser.cursor import Cursor, ParseError
from grammar.tokens import Group, Token
from grammar.tree import Body, Node, Unparsed

_STARTS: Final = words("let fn pub struct enum trait impl mod use macro_rules #")
_BODIES: Final = {"fn": Kind.BLOCK, "impl": Kind.MEMBERS, "trait": Kind.MEMBERS}


def skip_broken(p: Cursor, start: int, error: ParseError) -> Node:
    """Skips the element that failed: up to a `;`, braces that nothing continues, or the next one."""
    p.index = max(start, p.index - 1) - 1
    p.bump()
    while not p.at_end():
        is_reached = p.tok is error.at or (p.tok.pos > error.at.pos and p.at_line_start())
        if p.index > start and is_reached and p.tok.text in _STARTS:
            break
        text = p.bump().text
        if text == ";" or (text == "{" and p.tok.text not in (";", ".", "?", "else")):
            break
    skipped = p.tokens[start : p.index]
    body = _body(skipped)
    return Unparsed(skipped if body is None else [*skipped[:-1], body], error.located())


def _body(tokens: list[Token]) -> Body | None:
    """The braces after a broken signature still hold what they always do."""
    kinds = [_BODIES[token.text] for token in tokens if token.text in _BODIES]
    last = tokens[-1]
    return Body(kinds[0], last) if kinds and isinstance(last, Group) and last.text == "{" else None
