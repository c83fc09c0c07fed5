"""Mends the doc comments that a macro parsed from a string.

The server of Rust 1.95 takes two characters off a comment where rustc takes three: `/// a` becomes
`#[doc = "/ a"]`. The literal's span is still the whole comment, so its length shows whether that happened.

One case needs more. `quote!` parses each literal alone, so its `#[doc = "/a"]` has the same tokens and spans
as `///a` at the very start of a string. Then the tokens after it and the macro's own library decide.
"""

import mmap
from collections.abc import Iterator
from typing import NamedTuple

from expander.expanders.runner import Reply, RunFailed
from expander.failures import Status
from grammar.literals import string_value
from grammar.tokens import made

# See `expander/expanders/flat_trees.py` for the layout of a reply.
_SUBTREE, _LITERAL, _PUNCT, _IDENT = range(4)
_TABLES = (("subtree", 5), ("literal", 4), ("punct", 3), ("ident", 3))  # by tag, with the width of a row
_BRACKETS = 3
_STRING = 5
_CALL_SITE = 0
# By the character that is left over: how much longer than the text `//`, or `/*` and `*/`, make the span.
_OUTER_MARGINS = {"/": (2,), "*": (4,)}
_INNER_MARGINS = {"!": (2, 4)}


class _Doc(NamedTuple):
    """A `[doc = "…"]` whose brackets the server may have written for a comment."""

    literal: int  # as its parent lists it
    is_inner: bool
    following: list[int]  # the next few children


def mend_doc_comments(reply: Reply, library: str) -> None:
    texts = reply.tree["text"]
    for doc in _docs(reply) if "doc" in texts else ():
        if _is_comment(doc, reply, library):
            # The text gets a new entry, since other tokens may share the old one.
            texts.append(texts[_row(reply, doc.literal)[1]][1:])
            reply.tree["literal"][4 * (doc.literal >> 2) + 1] = len(texts) - 1


def _docs(reply: Reply) -> Iterator[_Doc]:
    subtrees, children = reply.tree["subtree"], reply.tree["token_tree"]
    for first, stop in zip(subtrees[3::5], subtrees[4::5], strict=True):
        for at in range(first + 1, stop):
            if (literal := _doc_literal(reply, children[at])) is not None:
                is_inner = children[at - 1] & 3 == _PUNCT and _row(reply, children[at - 1])[1] == ord("!")
                yield _Doc(literal, is_inner, children[at + 1 : min(at + 4, stop)])


def _doc_literal(reply: Reply, child: int) -> int | None:
    if child & 3 != _SUBTREE:
        return None
    opening, _, delimiter, first, stop = _row(reply, child)
    if delimiter != _BRACKETS or opening != _CALL_SITE:
        return None
    inside: list[int] = reply.tree["token_tree"][first:stop]
    if [each & 3 for each in inside] != [_IDENT, _PUNCT, _LITERAL]:
        return None
    is_doc = reply.tree["text"][_row(reply, inside[0])[1]] == "doc" and _row(reply, inside[2])[2] == _STRING
    return inside[2] if is_doc else None


def _row(reply: Reply, child: int) -> list[int]:
    table, width = _TABLES[child & 3]
    start = width * (child >> 2)
    return reply.tree[table][start : start + width]


def _parsed_range(reply: Reply, child: int) -> tuple[int, int] | None:
    """Where a token was in the string that the macro parsed. None if it came from elsewhere."""
    span = _row(reply, child)[0]
    _, anchor, start, end = reply.spans[5 * span : 5 * span + 4]
    return (start, end) if span != _CALL_SITE and anchor == _CALL_SITE else None


def _is_comment(doc: _Doc, reply: Reply, library: str) -> bool:
    text = reply.tree["text"][_row(reply, doc.literal)[1]]
    margins = (_INNER_MARGINS if doc.is_inner else _OUTER_MARGINS).get(text[:1])
    place = _parsed_range(reply, doc.literal)
    if margins is None or place is None:
        return False
    start, end = place
    quoted = f'"{text}"'
    if end - start - len(string_value(made(quoted)).encode()) not in margins:
        return False
    if start > 0 or end != len(quoted.encode()):
        return True
    is_quoted, goes_on = _library_has(library, quoted), _string_goes_on(doc, end, reply)
    if is_quoted != goes_on:
        return goes_on
    if text[1:2] in ("", " "):  # comments are written `/// a`, and hardly any text starts with "/ "
        return True
    problem = f"writes either the doc text {quoted} or a doc comment, and its server does not tell which"
    raise RunFailed(Status.UNNAMEABLE, problem, "`--compiler` shows rustc's own text")


def _string_goes_on(doc: _Doc, end: int, reply: Reply) -> bool:
    """Whether the next token, or the next comment, lies later in a string than this one."""
    for child in doc.following:
        place = _parsed_range(reply, _doc_literal(reply, child) or child)
        if place is not None or child & 3 != _PUNCT:  # a comment's `#` and `!` have no place
            return place is not None and place[0] >= end
    return False


def _library_has(library: str, text: str) -> bool:
    """`quote!` keeps each literal as it is written."""
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(text.encode()) >= 0
