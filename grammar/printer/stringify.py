"""Tokens as `stringify!` spells them: rustc's spacing, and its line breaks at 78 columns."""

from typing import Final

from grammar.keywords import is_name
from grammar.tokens import AS_WRITTEN, CAPTURED, CLOSERS, IDENT, PUNCT, DocComment, Fragment, Group, Token

_MARGIN: Final = 78
_NARROWEST: Final = 60
_FORCED: Final = 0xFFFF


class _Space:
    """A space that may become a line break, `offset` columns in from its box's indentation."""

    def __init__(self, width: int, offset: int) -> None:
        self.width = width
        self.offset = offset


class _Box:
    """A consistent box takes all of its breaks or none; the other kind fills each line."""

    def __init__(self, consistent: bool, indent: int, parts: list["str | _Space | _Box"]) -> None:
        self.consistent = consistent
        self.indent = indent
        self.parts = parts
        self.width: int = sum([len(part.encode()) if isinstance(part, str) else part.width for part in parts])


_Parts = list[str | _Space | _Box]
_SPACE: Final = _Space(1, 0)


def stringify(tokens: list[Token], keep_comments: bool = False) -> str:
    """With `keep_comments`, doc comments stay comments, as when they have not passed through a macro."""
    writer = _Writer()
    writer.write(_Box(False, 0, _sequence(tokens, keep_comments)), 0, True)
    return "".join(writer.out)


def _sequence(tokens: list[Token], keep_comments: bool) -> _Parts:
    parts: _Parts = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        if keep_comments and token.kind == PUNCT and _starts_comment(token):
            continue
        if keep_comments and isinstance(token, DocComment):
            parts.append(token.comment())
            if token.comment().startswith("//"):
                parts.append(_Space(_FORCED, 0))
                continue
        elif isinstance(token, Fragment):
            parts.append(_Box(False, 0, _sequence(token.tokens, False)))
        elif isinstance(token, Group):
            parts += _delimited(token, keep_comments)
        else:
            parts.append(token.text.replace("\r\n", "\n"))
        if following is not None and _is_alone(token) and _space_between(token, following):
            parts.append(_SPACE)
    return parts


def _delimited(group: Group, keep_comments: bool) -> _Parts:
    inner = _Box(False, 0, _sequence(group.tokens, keep_comments))
    if group.text == "{" and group.tokens and _space_at(group, group.pos + 1):
        return [_Box(True, 4, ["{", _SPACE, inner, _Space(1, -4), "}"])]
    if group.text == "{":
        return [_Box(True, 4, ["{", inner, "}"])]
    return [group.text, inner, CLOSERS[group.text]]


def _starts_comment(token: Token) -> bool:
    return token.text in ("#", "!") and token.origin.source.text.startswith("/", token.pos)


def _space_at(token: Token, offset: int) -> bool:
    following = token.origin.source.text[offset : offset + 2]
    return not following or following[0].isspace() or following in ("//", "/*")


def _is_alone(token: Token) -> bool:
    if token.kind == PUNCT and _starts_comment(token):
        return False
    return token.spacing != AS_WRITTEN or isinstance(token, DocComment) or _space_at(token, token.end)


def _space_between(left: Token, right: Token) -> bool:
    if left.text == ".":
        return right.kind == PUNCT
    if left.text == "$":
        return right.kind != IDENT or right.spacing == CAPTURED
    if right.text in (",", ";", "."):
        return left.kind == PUNCT
    if right.text == "(" and left.kind == IDENT and left.spacing != CAPTURED:
        return not (is_name(left) or left.text in ("fn", "Self", "pub"))
    return not (left.text == "#" and right.text == "[")


class _Writer:
    """Oppen's algorithm on a tree. A box or a space is as wide as the text up to the next break outside it."""

    def __init__(self) -> None:
        self.out: list[str] = []
        self.room = _MARGIN
        self.indent = 0
        self.pending = ""

    def write(self, box: _Box, trailing: int, is_outermost: bool = False) -> None:
        is_broken = is_outermost or box.width + trailing > self.room
        outer_indent = self.indent
        if is_broken:
            self.indent += box.indent
        ahead = [trailing] * (len(box.parts) + 1)
        for index in range(len(box.parts) - 1, -1, -1):
            part = box.parts[index]
            if isinstance(part, _Space):
                ahead[index] = 0
            else:
                ahead[index] = ahead[index + 1] + (
                    len(part.encode()) if isinstance(part, str) else part.width
                )
        for index, part in enumerate(box.parts):
            if isinstance(part, _Box):
                self.write(part, ahead[index + 1])
            elif isinstance(part, str):
                self.out.append(self.pending + part)
                self.pending = ""
                self.room -= len(part.encode())
            elif is_broken and (box.consistent or part.width + ahead[index + 1] > self.room):
                self.out.append("\n")
                self.pending = " " * (self.indent + part.offset)
                self.room = max(_MARGIN - len(self.pending), _NARROWEST)
            else:
                self.pending += " "
                self.room -= 1
        self.indent = outer_indent
