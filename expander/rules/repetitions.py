"""What a repetition binds, shared instead of copied.

A muncher passes `$($rest:tt)*` and `[$($done:expr,)*]` on at every step. Copying or matching them again
would make it quadratic, so a long sequence travels as one `Deferred` token that the next matcher takes whole.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.source import Origin
from grammar.tokens import (
    AS_WRITTEN,
    DETACHED,
    GROUP,
    IDENT,
    NOWHERE,
    PLACEHOLDER,
    PUNCT,
    Fragment,
    Group,
    Token,
)

LONG: Final = 32  # a sequence of more tokens or rounds than this is deferred


class TokenBuffer:
    """Tokens that slices point into. It only ever grows, so a slice that ends at its end can be extended."""

    __slots__ = ("can_grow", "items", "sizes")

    def __init__(self, items: list[Token], can_grow: bool) -> None:
        self.items = items
        self.can_grow = can_grow  # false if the list belongs to a group
        self.sizes = [0]  # running totals of `size`


class Deferred(Token):
    """One token that stands for many."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(PLACEHOLDER, "$...", 0, NOWHERE, DETACHED)

    def unrolled(self, count: int) -> list[Token]:
        """The same tokens, with the first `count` elements spelled out."""
        raise NotImplementedError

    def length(self) -> int:
        raise NotImplementedError

    def size(self) -> int:
        raise NotImplementedError


class TokenSlice(Deferred):
    __slots__ = ("buffer", "start", "stop")

    def __init__(self, buffer: TokenBuffer, start: int, stop: int) -> None:
        super().__init__()
        self.buffer = buffer
        self.start = start
        self.stop = stop

    def unrolled(self, count: int) -> list[Token]:
        middle = min(self.start + count, self.stop)
        tokens = self.buffer.items[self.start : middle]
        if middle < self.stop:
            tokens.append(TokenSlice(self.buffer, middle, self.stop))
        return tokens

    def length(self) -> int:
        return self.stop - self.start

    def size(self) -> int:
        sizes, items = self.buffer.sizes, self.buffer.items
        for index in range(len(sizes) - 1, self.stop):
            sizes.append(sizes[-1] + size(items[index]))
        return sizes[self.stop] - sizes[self.start]


class DeferredRounds(Deferred):
    """The rounds of a transcriber's repetition, not yet written out. A column holds one variable's values.

    A repetition of the same `shape` in the next matcher binds the columns as they are.
    """

    __slots__ = ("columns", "round", "shape")

    def __init__(
        self, shape: str, columns: list[TokenSlice], round: Callable[[list[Token]], list[Token]]
    ) -> None:
        super().__init__()
        self.shape = shape
        self.columns = columns
        self.round = round  # one value from each column -> that round's tokens, separator included

    def unrolled(self, count: int) -> list[Token]:
        count = min(count, self.length())
        tokens: list[Token] = []
        for index in range(count):
            tokens += self.round([column.buffer.items[column.start + index] for column in self.columns])
        if count < self.length():
            rest = [TokenSlice(column.buffer, column.start + count, column.stop) for column in self.columns]
            tokens.append(DeferredRounds(self.shape, rest, self.round))
        return tokens

    def length(self) -> int:
        return self.columns[0].length()

    def size(self) -> int:
        return sum([column.size() for column in self.columns]) + self.length()


class MadeGroup(Group):
    """A transcribed group. Its `pieces` are its tokens, some of them perhaps deferred."""

    __slots__ = ("is_constant", "known_size", "pieces")

    def __init__(self, template: Group, origin: Origin, pieces: list[Token], has_deferred: bool) -> None:
        self.kind = GROUP
        self.text = template.text
        self.pos = template.pos
        self.origin = origin
        self.spacing = DETACHED if template.text == "[" else AS_WRITTEN  # as rustc has it
        self.close = template.close
        self.found = None if has_deferred else pieces
        self.pieces = pieces
        self.is_constant = False  # its rule always writes the same tokens here, and they hold no call
        self.known_size = 0

    def find_tokens(self) -> list[Token]:
        return flattened(self.pieces)


class Repeated:
    """One entry per round: tokens at the innermost level, `Repeated` above it."""

    __slots__ = ("has_deferred", "rounds", "tokens")

    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.rounds: list[Repeated] = []
        self.has_deferred = False

    def extend(self, pieces: list[Token]) -> None:
        self.tokens += pieces
        for piece in pieces:
            if piece.kind == PLACEHOLDER:
                self.has_deferred = True

    def length(self) -> int:
        if not self.has_deferred:
            return len(self.tokens) or len(self.rounds)
        return sum([token.length() if isinstance(token, TokenSlice) else 1 for token in self.tokens])

    def flatten(self) -> None:
        if self.has_deferred:
            self.tokens = flattened(self.tokens)
            self.has_deferred = False


Binding = Token | Repeated


def extended_slice(tokens: list[Token]) -> TokenSlice | None:
    """The first slice among the tokens, widened to hold them all. None if its buffer cannot."""
    index = 0
    while index < len(tokens) and tokens[index].kind != PLACEHOLDER:
        index += 1
    part = tokens[index] if index < len(tokens) else None
    if not isinstance(part, TokenSlice):
        return None
    buffer, start = part.buffer, part.start - index
    if start < 0 or buffer.items[start : part.start] != tokens[:index]:
        return None
    added = flattened(tokens[index + 1 :])
    stop = part.stop + len(added)
    known = buffer.items[part.stop : stop]
    if known != added[: len(known)] or (len(known) < len(added) and not buffer.can_grow):
        return None
    buffer.items += added[len(known) :]
    return TokenSlice(buffer, start, stop)


def flattened(pieces: list[Token]) -> list[Token]:
    tokens: list[Token] = []
    for piece in pieces:
        if isinstance(piece, Deferred):
            tokens += piece.unrolled(piece.length())
        else:
            tokens.append(piece)
    return tokens


def pieces_of(group: Group) -> list[Token]:
    return group.pieces if isinstance(group, MadeGroup) else group.tokens


def trees_from(pieces: list[Token], index: int, has_deferred: bool) -> list[Token]:
    """The rest of a group, without copying it if it is long."""
    if has_deferred or len(pieces) - index <= LONG:
        return pieces[index:]
    return [TokenSlice(TokenBuffer(pieces, False), index, len(pieces))]


def unroll(pieces: list[Token], index: int, count: int) -> None:
    piece = pieces[index]
    assert isinstance(piece, Deferred)
    pieces[index : index + 1] = piece.unrolled(count)


class Capture(Fragment):
    """A fragment that remembers its size."""

    __slots__ = ("known_size",)

    def __init__(self, text: str, tokens: list[Token], shape: Kind, at: Token) -> None:
        super().__init__(text, tokens, shape, at)
        self.known_size = 0


def size(token: Token) -> int:
    """About how many tokens this prints as. Shared trees are measured once, however often they occur."""
    if isinstance(token, MadeGroup):
        if not token.known_size:
            token.known_size = total_size(token.pieces) + 1
        return token.known_size
    if isinstance(token, Capture):
        if not token.known_size:
            token.known_size = total_size(token.tokens) + 1
        return token.known_size
    if isinstance(token, WrittenGroup):
        return 1 + (token.close - token.pos) // 8
    return token.size() if isinstance(token, Deferred) else 1 + len(token.text) // 32


def total_size(tokens: list[Token]) -> int:
    total = 0
    for token in tokens:
        total += 1 if token.kind == IDENT or token.kind == PUNCT else size(token)
    return total
