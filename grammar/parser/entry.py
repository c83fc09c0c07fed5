"""The ways into the parser."""

from collections.abc import Callable
from typing import Final

from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, lex_file
from grammar.parser import attributes, expressions, items, paths, patterns, statements, types
from grammar.parser.cursor import Cursor, LeftOver, ParseError
from grammar.source import Source
from grammar.tokens import Token, describe
from grammar.tree import Body, Node, Unparsed

# One piece of syntax of each category, by the names that fragment specifiers give them.
CATEGORIES: Final[dict[str, Callable[[Cursor], Node]]] = {
    "block": expressions.plain_block,
    "expr": expressions.expression,
    "guard": expressions.lone_guard,
    "item": items.item,
    "literal": expressions.literal,
    "meta": attributes.meta,
    "pat": patterns.pattern,
    "pat_param": patterns.single_pattern,
    "path": paths.type_path,
    "stmt": statements.statement,
    "ty": types.type_,
    "vis": attributes.visibility,
}


def cursor_over(tokens: list[Token], outer: Token) -> Cursor:
    return Cursor(tokens, 0, len(tokens), outer, False, 0)


def parse_file(source: Source, kind: Kind = Kind.ITEMS, skips_values: bool = False) -> Body:
    return open_body(Body(kind, lex_file(source)), skips_values)


def parse(category: str, tokens: list[Token], outer: Token) -> Node:
    """All of `tokens` as one piece of syntax. An error at their end is placed by `outer`."""
    p = cursor_over(tokens, outer)
    node = CATEGORIES[category](p)
    p.expect_end()
    return node


def open_body(body: Body, skips_values: bool = False) -> Body:
    """Parses a body once. In text that someone wrote, a syntax error only costs the element that has it."""
    if not body.is_open:
        group = body.group
        recover = isinstance(group, WrittenGroup)
        p = cursor_over(group.syntax_tokens() if isinstance(group, WrittenGroup) else group.tokens, group)
        p.skips_values = skips_values and recover
        p.recovered = [] if recover else None
        try:
            parts = items.elements(p, body.kind, recover)
        except ParseError as error:
            if not recover:
                raise
            parts = [Unparsed(p.tokens, error.located())]
        if p.recovered:
            body.recovered = [error.located() for error in p.recovered]
        body.fill(parts)
    return body


def is_stable_syntax(position: Position, tokens: list[Token], outer: Token) -> bool:
    """Whether stable rustc parses these items or statements, down to their last group."""
    p = Cursor(tokens, 0, len(tokens), outer, True, 0)
    p.gates, p.trusts_compiled = [], False
    try:
        if position is Position.STATEMENTS:
            statements.statement_list(p, False, False)
        else:
            items.item_list(p, position, False)
    except ParseError:
        return False
    return not p.gates


def parse_at(position: Position, tokens: list[Token], outer: Token) -> Node:
    """All of `tokens` as what stands in a macro call's position. Lists come as a `sequence` node."""
    p = cursor_over(tokens, outer)
    if position is Position.STATEMENTS:
        return Node(Kind.SEQUENCE, statements.statement_list(p, False, False))
    if position is Position.ITEMS or position is Position.MEMBERS:
        return Node(Kind.SEQUENCE, items.item_list(p, position, False))
    if position is Position.EXPRESSION:
        node = expressions.expression(p)
        p.take(";", [])  # only a lint objects to it
    else:
        node = types.type_(p) if position is Position.TYPE else patterns.pattern(p)
    if not p.at_end():
        raise LeftOver(f"expected the {position.value} to end, found {describe(p.tok)}", p.tok)
    return node
