"""The values of string literals, and literals for values."""

import re
from typing import Final

from grammar.tokens import LITERAL, Token, without_fragments

_ESCAPES: Final = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_ESCAPE: Final = r"\\(?:x([0-9a-fA-F]{2})|u\{([0-9a-fA-F_]{1,12})\}|(\n[ \t\n\r]*)|(.))"


def is_string(token: Token) -> bool:
    return token.kind == LITERAL and token.text[0] in '"r'


def string_value(token: Token) -> str:
    """The value of a string or character literal."""
    text = token.text.replace("\r\n", "\n")
    quote = "'" if text[0] == "'" else '"'
    content = text[text.index(quote) + 1 : text.rindex(quote)]
    return content if text[0] == "r" or "\\" not in content else re.sub(_ESCAPE, _unescape, content)


def only_string(tokens: list[Token]) -> str | None:
    """The value, if the tokens are one string literal."""
    plain = without_fragments(tokens)
    return string_value(plain[0]) if len(plain) == 1 and is_string(plain[0]) else None


def _unescape(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2]
    if digits:
        return chr(min(int("0" + digits.replace("_", ""), 16), 0x10FFFF))
    return "" if escape[3] else _ESCAPES.get(escape[4], escape[4])


def string_literal(value: str) -> str:
    text = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    if not text.isprintable():
        text = "".join([c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in text])
    return f'"{text}"'
