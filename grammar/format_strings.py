"""The variables that a format string captures: `{name}`, `{:width$}` and `{:.precision$}`."""

import re
from typing import Final

from grammar.literals import string_literal, string_value
from grammar.tokens import Token

_PLACEHOLDER: Final = r"(?s)\{\{|\{([^\W\d]\w*)?[\d\s]*(?::(?:.[<^>])?([^{}]*))?\}"
_COUNT: Final = r"[^\W\d]\w*(?=\$)"


def captured_names(literal: Token) -> list[str]:
    text = string_value(literal)
    return [text[start:stop] for start, stop in capture_spans(text)]


def with_capture_renamed(literal: Token, old: str, new: str) -> str:
    text = string_value(literal)
    for start, stop in reversed(capture_spans(text)):
        if text[start:stop] == old:
            text = text[:start] + new + text[stop:]
    return string_literal(text)


def capture_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    if "{" in text:
        for placeholder in re.finditer(_PLACEHOLDER, text):
            if placeholder[1]:
                spans.append(placeholder.span(1))
            if placeholder[2]:
                spans += [found.span() for found in re.compile(_COUNT).finditer(text, *placeholder.span(2))]
    return spans
