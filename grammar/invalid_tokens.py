"""Tokens that the scanner takes and rustc's does not. It rejects them even where a macro throws them away."""

from __future__ import annotations

import re
from typing import Final

from grammar.keywords import PATH_KEYWORDS
from grammar.lexer import WrittenGroup
from grammar.tokens import IDENT, LIFETIME, LITERAL, DocComment, Group, Token

# Text that plainly has none, so that most calls need no closer look.
_PLAIN: Final = (
    r"""(?a)(?:[^\w"'#/]++|[A-Za-z_]\w*+(?![#"'])|(?!0[box])\d[\d_]*+(?![eE])|"""
    r""""(?:[^"\\\r]++|\\[nrt0"'\\]|(?!))*+"|"""
    r"""'[^'\\\n\t\r]'|'[A-Za-z_]\w*+(?![#'"])|#(?![#"])|//[^\n]*+|/(?!\*)|(?!))*+"""
)
_NUMBER: Final = (
    r"(?:0b_*[01][01_]*+(?!\d)|0o_*[0-7][0-7_]*+(?!\d)|0x_*[\da-fA-F][\da-fA-F_]*+|"
    r"(?!0[box])\d[\d_]*+(?:\.[\d_]*+|(?!))?+(?:[eE][+-]?_*\d[\d_]*+|(?!))?+)(?![eE])\w*"
)
_ESCAPE: Final = r"""\\(?:[nrt0\\'"]|x([0-9a-fA-F]{2})|u\{((?:[0-9a-fA-F]_*){1,6})\}|(\r?\n))|\\|\r(?!\n)"""


def first_invalid(group: WrittenGroup) -> tuple[Token, str] | None:
    """The token, and what is wrong with it."""
    if re.compile(_PLAIN).fullmatch(group.origin.source.text, group.pos, group.close):
        return None
    return _first_in(group.tokens)


def _first_in(tokens: list[Token]) -> tuple[Token, str] | None:
    for token in tokens:
        if isinstance(token, Group):
            found = None if isinstance(token, DocComment) else _first_in(token.tokens)
            if found is not None:
                return found
        elif problem := _problem(token):
            return token, problem
    return None


def _problem(token: Token) -> str:
    text, edition = token.text, token.origin.edition
    following = token.origin.source.text[token.end : token.end + 1]
    if token.kind == LITERAL:
        if not text[0].isdigit():
            return _quoted_problem(text)
        is_fraction = text[:2] in ("0b", "0o", "0x") and re.match(
            r"\.\d", token.origin.source.text[token.end : token.end + 2]
        )
        return "" if re.fullmatch(_NUMBER, text) and not is_fraction else f"`{text}` is not a valid number"
    if token.kind == IDENT or token.kind == LIFETIME:
        name = text.removeprefix("'")
        if name.startswith("r#"):
            return f"`{name[2:]}` cannot be a raw name" if name[2:] in PATH_KEYWORDS or name == "r#_" else ""
        if token.kind == LIFETIME and following == "'":
            return "a character literal holds one character"
        if edition >= 2021 and (following == "#" or (token.kind == IDENT and following in ('"', "'"))):
            return f"the prefix `{text}{following}` is reserved since edition 2021; put a space in it"
    elif (
        text == "#"
        and edition >= 2024
        and following in ("#", '"')
        and token.origin.source.text[token.pos] == "#"
    ):
        return f"`#{following}` is reserved since edition 2024; put a space after `#`"
    return ""


def _quoted_problem(text: str) -> str:
    start = min([index for index in (text.find('"'), text.find("'")) if index >= 0])
    prefix, quote = text[:start], text[start]
    content = text[start + 1 : text.rindex(quote)]
    if prefix.startswith("b") and not content.isascii():
        return "a byte literal holds only ASCII"
    if "r" in prefix:
        return ""
    for escape in re.finditer(_ESCAPE, content):
        if not _is_valid(escape, prefix, quote):
            return f"this literal has an invalid escape at `{content[escape.start() :][:4].strip()}`"
    if quote == "'" and (content == "\t" or len(re.sub(_ESCAPE, "_", content)) != 1):
        return "a character literal holds one character, and a tab only as `\\t`"
    return ""


def _is_valid(escape: re.Match[str], prefix: str, quote: str) -> bool:
    digits = escape[1] or escape[2]
    if not digits:
        return quote == '"' if escape[3] else len(escape[0]) == 2 and (escape[0] != "\\0" or prefix != "c")
    value = int(digits.replace("_", ""), 16)
    if prefix == "c" and value == 0:
        return False
    if escape[1]:
        return value < 0x80 or prefix != ""
    return prefix != "b" and value <= 0x10FFFF and not 0xD800 <= value <= 0xDFFF
