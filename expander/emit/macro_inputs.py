"""The input of a call that stays, read as the code that it is likely to become.

The trees made here are only searched for variables, and never printed. In

    N in 0..3 { let [<v _ N>] = $e; }

`N` may be a use, the `let` binds a pasted name, and that name may outlive the braces.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Final

from expander.expanders.paste import guessed_name, is_paste_operation
from expander.rules.marks import Marked, identity, written_call
from grammar.format_strings import captured_names
from grammar.keywords import is_name, words
from grammar.kinds import Kind, Position
from grammar.literals import is_string
from grammar.parser import expressions, patterns, statements
from grammar.parser.cursor import Cursor, NestingError, ParseError, Parts
from grammar.parser.entry import parse, parse_at
from grammar.tokens import DETACHED, IDENT, LIFETIME, LITERAL, Fragment, Group, Token, leaves, made, name_of
from grammar.tree import Node

_BINDERS: Final = words("let fn impl for if while match move | ||")


class Numbered(Token):
    """`name~N`, which stands for one name in each round of a repetition. `names` are those in use nearby."""

    __slots__ = ("names",)

    def __init__(self, stem: Token) -> None:
        super().__init__(IDENT, stem.text, stem.pos, stem.origin, DETACHED)
        origin = stem.origin
        call = written_call(origin.step.path, origin.step.arguments) if isinstance(origin, Marked) else stem
        pattern = re.compile(rf"\b{re.escape(name_of(stem))}\d\w*")
        sources = {origin.source, call.origin.source}
        self.names = sorted({name for source in sources for name in pattern.findall(source.text)})


def names_of(token: Token) -> list[str]:
    return token.names if isinstance(token, Numbered) else [name_of(token)]


def marks_by_name(arguments: Group) -> dict[str, set[object]]:
    """Each word that could be a variable or a label, with the marks that it comes in."""
    found: dict[str, set[object]] = {}
    for token in leaves(pasted(arguments.tokens)):
        if is_string(token) or token.kind == LIFETIME or _is_variable(token):
            for name in captured_names(token) if token.kind == LITERAL else names_of(token):
                found.setdefault(name, set()).add(identity(token.origin))
    return found


def pasted(tokens: list[Token]) -> list[Token]:
    """With one token for each `[<a b>]` and `a~N`, the two ways in which proc macros let names be joined."""
    joined: list[Token] = []
    for token in tokens:
        if isinstance(token, Group):
            joined.append(_pasted_name(token) or token.holding(pasted(token.tokens)))
        elif isinstance(token, Fragment):
            joined.append(Fragment(token.text, pasted(token.tokens), token.shape, token))
        elif len(joined) > 1 and joined[-1].text == "~" and joined[-2].kind == IDENT:
            joined[-2:] = [Numbered(joined[-2])]
        else:
            joined.append(token)
    return joined


def _pasted_name(token: Group) -> Token | None:
    """It has the marks of its brackets."""
    name = guessed_name(token) if is_paste_operation(token) else ""
    return (
        Token(LIFETIME if name[0] == "'" else IDENT, name, token.pos, token.origin, DETACHED)
        if name
        else None
    )


def read_input(group: Group, position: Position = Position.STATEMENTS) -> Parts:
    """As syntax if all of it parses, or else piece by piece."""
    try:
        return [parse_at(position, group.tokens, group)]
    except (ParseError, NestingError):
        return _pieces(group) if position is Position.STATEMENTS else read_input(group)


def _pieces(group: Group) -> Parts:
    tokens = group.tokens
    parts: Parts = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        binder = _binder(group, index) if token.text in _BINDERS or token.kind == LIFETIME else None
        if binder is not None:
            parts.append(binder[0])
        elif isinstance(token, Group):
            is_quoted = index > 1 and tokens[index - 2].text == "stringify"
            parts += [] if is_quoted else read_input(token)
        elif isinstance(token, Fragment) and token.tokens:
            inner = parse(token.text[1:], token.tokens, token)
            parts.append(_bound(inner) if token.text.startswith("$pat") else inner)
        elif is_string(token):
            parts.append(Node(Kind.LITERAL, [token]))
        elif token.kind == LIFETIME and index and tokens[index - 1].text in ("break", "continue"):
            parts.append(Node(Kind.LABEL, [token]))
        elif _is_variable(token):
            before = tokens[index - 1].text if index else ""
            after = tokens[index + 1].text if index + 1 < len(tokens) else ""
            if before not in (".", "::", "$") and after not in ("::", "!"):
                parts.append(Node(Kind.KEY if after == ":" else Kind.PATH, [token]))
        index = index + 1 if binder is None else binder[1]
    return parts


def _binder(group: Group, start: int) -> tuple[Node, int] | None:
    """The statement or closure that starts here, and its end; of a `let` that does not parse, the pattern."""
    tokens = group.tokens
    first = tokens[start].text
    with suppress(ParseError, NestingError):
        p = Cursor(tokens, start, len(tokens), group, False, 0)
        node = expressions.expression(p) if first in ("move", "|", "||") else statements.statement(p)
        return node, p.index
    with suppress(ParseError, NestingError):
        p = Cursor(tokens, start + 1, len(tokens), group, False, 0)
        return (_bound(patterns.pattern(p)), p.index) if first == "let" else None
    return None


def _bound(pattern: Node) -> Node:
    return Node(Kind.LET, [made("let"), pattern])


def _is_variable(token: Token) -> bool:
    return is_name(token) or token.text == "self"
