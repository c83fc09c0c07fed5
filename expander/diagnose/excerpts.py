"""rustc-style excerpts of the source, with labels under the tokens."""

from __future__ import annotations

from typing import Final, NamedTuple
from unicodedata import combining, east_asian_width

from expander.diagnose.places import Places
from expander.diagnose.token_text import spell
from expander.rules.macros import Rule
from grammar.tokens import END, Fragment, Group, Token
from grammar.wording import clipped

_WIDEST: Final = 110


class Label(NamedTuple):
    token: Token
    text: str


def rule_name(rule: Rule) -> str:
    return f"rule {rule.number + 1} of {len(rule.macro.rules())}"


def matcher_text(rule: Rule, width: int = 90) -> str:
    return clipped(spell([rule.matcher], width), width)


def excerpt(labels: list[Label], places: Places, is_placed: bool = False) -> list[str]:
    """The first label is the main one. With `is_placed`, the line above has said where it is."""
    labels = [label for label in labels if label.token.origin.source.path]
    if not labels:
        return []
    margin = " " * max(2, *[len(str(label.token.place().line)) for label in labels])
    lines: list[str] = []
    previous = None
    main = labels[0]
    if not is_placed:
        lines.append(f"{margin}--> {places.of(main.token)}")
    if len({label.token.origin.source for label in labels}) == 1:
        labels.sort(key=lambda label: label.token.place().line)
    for label in labels:
        place = label.token.place()
        if previous is not None and previous.file != place.file:
            lines.append(f"{margin}--> {places.of(label.token)}")
        source, underline = _underlined(label.token, "^" if label is main else "-")
        if previous is None or previous[:2] != place[:2] or source.startswith("…") or source.endswith("…"):
            lines += [f"{margin} |", f"{place.line:>{len(margin)}} | {source}"]
        lines.append(f"{margin} | {underline} {label.text}".rstrip())
        previous = place
    return lines


def _underlined(token: Token, mark: str) -> tuple[str, str]:
    source = token.origin.source
    line, start = source.line_at(token.pos), token.pos - source.line_start(token.pos)
    before, after = line[:start], line[start:]
    length = max(1, _length(token))
    if len(before) > _WIDEST - 30:
        before = "…" + before[-50:]
    after = clipped(after, _WIDEST - len(before))
    before, marked, after = (part.replace("\t", "    ") for part in (before, after[:length], after))
    return before + after, " " * _width(before) + mark * max(1, _width(marked))


def _length(token: Token) -> int:
    if token.kind == END:
        return 1
    if isinstance(token, Fragment):
        last: Token = token
        while isinstance(last, Fragment) and last.tokens:
            last = last.tokens[-1]
        return last.end - token.pos if last.origin.source is token.origin.source and token.tokens else 1
    if token.text == "$":
        following = token.origin.source.text[token.pos + 1 : token.pos + 60]
        return 1 + next((i for i, c in enumerate(following) if not (c.isalnum() or c in "_:")), 0)
    return token.end - token.pos if isinstance(token, Group) else len(token.text)


def _width(text: str) -> int:
    return sum([0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text])
