"""Token trees."""

from __future__ import annotations

from typing import Final

from grammar.kinds import Kind
from grammar.source import Origin, Place, Source

IDENT: Final = 0  # keywords and `_` too
PUNCT: Final = 1
LITERAL: Final = 2
LIFETIME: Final = 3
GROUP: Final = 4
FRAGMENT: Final = 5
END: Final = 6  # what a parser sees after the last token
PLACEHOLDER: Final = 7  # stands for other tokens; never reaches a parser's result

# What follows a token, which only `stringify!` can observe.
AS_WRITTEN: Final = 0
DETACHED: Final = 1  # taken out of its place, so a space follows
CAPTURED: Final = 2  # detached, and a name that was matched as `ident` or `lifetime`

CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
NOWHERE: Final = Source("", "", 2024)


class Token:
    """`text` is the spelling, so `r#fn` never equals the keyword. Tokens are shared: never change one."""

    __slots__ = ("kind", "origin", "pos", "spacing", "text")

    def __init__(self, kind: int, text: str, pos: int, origin: Origin, spacing: int) -> None:
        self.kind = kind
        self.text = text
        self.pos = pos
        self.origin = origin
        self.spacing = spacing

    @property
    def end(self) -> int:
        return self.pos + len(self.text)

    def place(self) -> Place:
        return self.origin.source.place(self.pos)

    def respelled(self, text: str) -> Token:
        return Token(self.kind, text, self.pos, self.origin, self.spacing)

    def __repr__(self) -> str:
        return f"<{self.text}>"


class Group(Token):
    """Tokens between delimiters; `text` is the opening one. Subclasses find their tokens on first use."""

    __slots__ = ("close", "found")

    def __init__(self, text: str, pos: int, origin: Origin, close: int, found: list[Token] | None) -> None:
        self.kind = GROUP
        self.text = text
        self.pos = pos
        self.origin = origin
        self.spacing = AS_WRITTEN
        self.close = close
        self.found = found

    @property
    def end(self) -> int:
        return self.close + 1

    @property
    def tokens(self) -> list[Token]:
        found = self.found
        if found is None:
            found = self.found = self.find_tokens()
        return found

    def find_tokens(self) -> list[Token]:
        raise NotImplementedError

    def opening_tokens(self, count: int) -> list[Token]:
        return self.tokens[:count]

    def holding(self, tokens: list[Token]) -> Group:
        return Group(self.text, self.pos, self.origin, self.close, tokens)


class Decomposed(Token):
    """A name that was written in another Unicode form than NFC, which its `text` is in, as for rustc."""

    __slots__ = ("stop",)

    def __init__(self, text: str, pos: int, stop: int, origin: Origin) -> None:
        super().__init__(kind_of(text), text, pos, origin, AS_WRITTEN)
        self.stop = stop

    @property
    def end(self) -> int:
        return self.stop


class DocText(Token):
    """The string literal that a doc comment stands for."""

    __slots__ = ()


class DocComment(Group):
    """The `[doc = r"…"]` of a doc comment, which is lexed as the attribute that it means."""

    __slots__ = ()

    def comment(self) -> str:
        return self.origin.source.text[self.pos : self.close + 1]

    def content(self) -> str:
        comment = self.comment().replace("\r\n", "\n")
        if comment.startswith("/*"):
            return comment[3:-2]
        return "\n".join([line.lstrip()[3:] for line in comment.split("\n")])

    def find_tokens(self) -> list[Token]:
        content = self.content()
        hashes = ""
        while '"' + hashes in content:
            hashes += "#"
        return [
            Token(IDENT, "doc", self.pos, self.origin, DETACHED),
            Token(PUNCT, "=", self.pos, self.origin, DETACHED),
            DocText(LITERAL, f'r{hashes}"{content}"{hashes}', self.pos, self.origin, DETACHED),
        ]


class Fragment(Token):
    """Tokens that were parsed once and stay one piece of syntax wherever they are put.

    `text` is the category with a sigil, such as `$expr`; `shape` is the kind of the node that they made.
    """

    __slots__ = ("shape", "tokens")

    def __init__(self, text: str, tokens: list[Token], shape: Kind, at: Token) -> None:
        self.kind = FRAGMENT
        self.text = text
        self.pos = at.pos
        self.origin = at.origin
        self.spacing = DETACHED
        self.tokens = tokens
        self.shape = shape


def belongs_to_comment(token: Token) -> bool:
    """Whether this is the `#` or `!` that a doc comment is lexed with."""
    return token.text in ("#", "!") and token.origin.source.text.startswith("/", token.pos)


def kind_of(text: str) -> int:
    """Of a whole token, or an opening delimiter."""
    first = text[0]
    if first.isascii() and not (first.isalnum() or first in "_\"'"):
        return GROUP if text in CLOSERS else PUNCT
    if "0" <= first <= "9" or '"' in text or "'" in text[1:]:
        return LITERAL
    return LIFETIME if first == "'" else IDENT


def made(text: str) -> Token:
    """A token that no file holds."""
    return Token(kind_of(text), text, 0, NOWHERE, DETACHED)


def made_group(delimiter: str, tokens: list[Token]) -> Group:
    return Group(delimiter, 0, NOWHERE, 0, tokens)


def name_of(token: Token) -> str:
    """What an identifier or lifetime is called: `r#` makes no difference."""
    text = token.text
    return text.replace("r#", "", 1) if "#" in text else text


def without_fragments(tokens: list[Token]) -> list[Token]:
    """One level of tokens, with each fragment replaced by what it holds."""
    plain: list[Token] = []
    for token in tokens:
        if isinstance(token, Fragment):
            plain.extend(without_fragments(token.tokens))
        else:
            plain.append(token)
    return plain


def leaves(tokens: list[Token]) -> list[Token]:
    """The tokens at every depth, without the groups and fragments around them."""
    found: list[Token] = []
    for token in tokens:
        found += leaves(token.tokens) if isinstance(token, (Group, Fragment)) else [token]
    return found


def has_fragment(tokens: list[Token]) -> bool:
    """At any depth."""
    return any(
        token.kind == FRAGMENT or (isinstance(token, Group) and has_fragment(token.tokens))
        for token in tokens
    )


def split_at(tokens: list[Token], separator: str) -> list[list[Token]]:
    """The pieces between separators; a trailing separator adds none."""
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces if pieces[-1] else pieces[:-1]


def describe(token: Token) -> str:
    """A token as an error message names it."""
    if token.kind == END:
        return f"`{token.text[1:]}`" if len(token.text) > 1 else "the end of the input"
    if token.kind == FRAGMENT:
        return f"a forwarded `{token.text[1:]}` fragment"
    text = token.text
    return f"`{text}`" if len(text) <= 40 and "\n" not in text else f"`{text.splitlines()[0][:40]}…`"
