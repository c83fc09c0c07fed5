"""How tightly each kind of expression binds, and which kinds end a statement."""

from typing import Final

from grammar.kinds import Kind
from grammar.tree import Node

ANY: Final = 0
ASSIGN: Final = 1
RANGE: Final = 2
OR: Final = 3
AND: Final = 4
COMPARE: Final = 5
CAST: Final = 12
PREFIX: Final = 13
POSTFIX: Final = 14

OPERATORS: Final = {
    **dict.fromkeys(("=", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "<<=", ">>="), ASSIGN),
    **dict.fromkeys(("..", "..="), RANGE),
    "||": OR,
    "&&": AND,
    **dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), COMPARE),
    "|": 6,
    "^": 7,
    "&": 8,
    **dict.fromkeys(("<<", ">>"), 9),
    **dict.fromkeys(("+", "-"), 10),
    **dict.fromkeys(("*", "/", "%"), 11),
    "as": CAST,
}

# At the start of a statement these are the whole statement: `if a {} - 1` is two of them.
BLOCK_LIKE: Final = frozenset(
    {Kind.BLOCK, Kind.KEYWORD_BLOCK, Kind.IF, Kind.MATCH, Kind.WHILE, Kind.LOOP, Kind.FOR, Kind.LABELED}
)

_FIXED: Final = {
    Kind.RANGE: RANGE,
    Kind.CAST: CAST,
    Kind.UNARY: PREFIX,
    Kind.NEGATIVE: PREFIX,
    Kind.ATTRIBUTED: PREFIX,
}

# What an operator beside it can take apart, unless it is in parentheses.
OPERATIONS: Final = frozenset(
    {Kind.BINARY, Kind.RANGE, Kind.CAST, Kind.CLOSURE, Kind.UNARY, Kind.NEGATIVE, Kind.JUMP, Kind.OR_PATTERN}
)


def precedence(node: Node) -> int:
    """Closures and jumps count as tight: they only need parentheses when something follows them."""
    if node.kind is Kind.BINARY:
        return OPERATORS[node.token(1).text]
    return _FIXED.get(node.kind, POSTFIX)
