"""The uses of an attribute in any text: code, docs or a message. It need not be valid Rust."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PIECE = r"""r(#+)".*?"\1|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|//[^\n]*|[\w]+|::|\S"""
_LONGEST = 1500  # characters of one attribute
_DOC_MARK = r"(?m)^[ \t]*//[/!] ?"


class AttributeUse(NamedTuple):
    key: tuple[str, ...]  # with the keys around it; empty for an attribute that has none
    written: str  # the key with its value
    offset: int  # of the attribute
    end: int
    follows_text: bool  # it comes after a string, as an argument of a format does


def uses(text: str, name: str) -> Iterator[AttributeUse]:
    for found in re.finditer(rf"{re.escape(name)}(?:\(|\]| ?= )", text):
        if text[found.start() - 1 : found.start()] not in ("[", ":", " ", ","):
            continue
        before = text[max(found.start() - 120, 0) : found.start()]
        opening = re.search(r"#!?\[(?:(?:\w+::)*|cfg_attr\([^\[\]]*,[\s/!]*(?:\w+::)*)\Z", before)
        if opening is None:
            continue
        offset = found.start() - len(opening[0])
        rest = re.sub(_DOC_MARK, "", text[found.end() : found.end() + _LONGEST]).replace('\\"', '"')
        end = text.find("]\n", found.start(), found.end() + _LONGEST) + 1 or found.end()
        if found[0].endswith("("):
            yield from (
                AttributeUse(key, written, offset, end, late) for key, written, late in _arguments(rest)
            )
        else:
            value = "" if found[0].endswith("]") else f"= {rest.partition(']')[0]}"
            yield AttributeUse((), value, offset, end, False)


def _arguments(text: str, outer: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], str, bool]]:
    """`text` starts after an opening parenthesis. Nothing is found unless that is closed."""
    found = []
    pieces: list[re.Match[str]] = []
    depth, follows_text = 0, False
    for piece in re.finditer(_PIECE, text, re.DOTALL):
        if piece[0].startswith("//"):
            continue
        if depth or piece[0] not in (",", ")"):
            depth += (piece[0] in ("(", "[", "{")) - (piece[0] in (")", "]", "}"))
            pieces.append(piece)
            continue
        if pieces:
            first, second = pieces[0][0], pieces[1][0] if len(pieces) > 1 else ""
            written = " ".join(text[pieces[0].start() : pieces[-1].end()].split())
            if first.isidentifier() and second in ("", "=", "("):
                found.append(((*outer, first), written, follows_text))
                if second == "(" and not outer:
                    inner = _arguments(text[pieces[1].end() :], (first,))
                    found += [(key, f"{first}({part})", late) for key, part, late in inner]
            elif not outer and not found and not written.startswith(("..", "…")):
                found.append(((), written, False))
            follows_text = follows_text or first.endswith('"')
        pieces = []
        if piece[0] == ")":
            return found
    return []
