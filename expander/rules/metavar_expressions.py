"""The `${…}` of a transcriber. It is not stable Rust, but the standard library is written with it."""

from __future__ import annotations

from typing import Final

from expander.failures import Failure, Status
from expander.rules.dollar_syntax import Computed, Variable
from expander.rules.repetitions import Binding, Repeated
from grammar.literals import is_string, string_value
from grammar.source import Origin
from grammar.tokens import DETACHED, IDENT, LITERAL, Token, name_of, without_fragments


class Round:
    """Where the transcriber is in one repetition."""

    def __init__(self, number: int, total: int) -> None:
        self.number: Final = number  # from 0
        self.total: Final = total


def compute(written: Computed, values: list[Binding], rounds: list[Round], origin: Origin) -> list[Token]:
    """`values` are those of the variables among its arguments, and `rounds` go from the outermost in."""
    at, name = written.group, written.name.text
    if name == "$":
        return [at]
    if name == "ignore" and len(values) == 1:
        return []
    if name == "concat":
        remaining = iter(values)
        pieces = [next(remaining) if isinstance(each, Variable) else each for each in written.arguments]
        return [Token(IDENT, "".join([_word(piece, at) for piece in pieces]), at.pos, origin, DETACHED)]
    last = written.arguments[-1] if written.arguments else None
    depth = int(last.text) if isinstance(last, Token) and last.text.isdecimal() else 0
    if name == "count" and len(values) == 1 and isinstance(values[0], Repeated):
        number = _count(values[0], depth)
    elif name in ("index", "len") and depth < len(rounds):
        current = rounds[-1 - depth]
        number = current.number if name == "index" else current.total
    else:
        raise Failure(Status.INVALID, f"`${{{name}(…)}}` has no value here", at)
    return [Token(LITERAL, str(number), at.pos, at.origin, DETACHED)]


def _word(piece: Binding, at: Token) -> str:
    tokens = without_fragments([piece]) if isinstance(piece, Token) else []
    if len(tokens) != 1 or tokens[0].kind not in (IDENT, LITERAL):
        raise Failure(Status.INVALID, "`${concat(…)}` joins only names and literals", at)
    return string_value(tokens[0]) if is_string(tokens[0]) else name_of(tokens[0])


def _count(value: Repeated, depth: int) -> int:
    """The rounds of the repetition that lies `depth` levels out from the innermost."""
    levels = [[value]]
    while any(each.rounds for each in levels[-1]):
        levels.append([inner for each in levels[-1] for inner in each.rounds])
    return sum([each.length() for each in levels[max(0, len(levels) - 1 - depth)]])
