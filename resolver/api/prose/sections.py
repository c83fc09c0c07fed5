"""Markdown as sections under headings, and a section as blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from resolver.api.words import stem, words

_FENCE = r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})(.*)"
_MAY_MATTER = r"(?m)^(?:[ \t>]*(?:```|~~~)| {0,3}#{1,6}[ \t]|(?:={3,}|-{3,})[ \t]*$).*"
_ITEM = r"( *)(?:[-*+]|\d+\.) +|\|"
_LINK = (
    r"!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])|(?<!#)\[([^\[\]]*)\](?:\([^)]*\)|\[[^\]]*\])|(?<!#)\[(`[^`]+`)\]"
)


class Section(NamedTuple):
    title: str  # empty for what comes before the first heading
    slug: str  # unique in its text
    above: str  # the title of the section that it is part of
    start: int  # of its heading
    body: int
    next: int  # where the next heading starts
    end: int  # after its subsections


class Block(NamedTuple):
    """A paragraph, an item of a list with those under it, a row of a table, or code."""

    text: str
    is_entry: bool = False  # an item or a row
    language: str | None = None  # what follows the fence, for code


def without_links(text: str) -> str:
    """On one line."""
    line = " ".join(text.split())
    return re.sub(_LINK, r"\1\2", line) if "[" in line else line


def slug_of(title: str) -> str:
    return re.sub(r"\s+", "-", re.sub(r"[^\w\s-]", "", title.lower()).strip())


def _closes(fence: str, found: re.Match[str] | None) -> bool:
    return found is not None and found[1].startswith(fence) and not found[2].strip()


def _headings(text: str) -> Iterator[tuple[int, str, int, int]]:
    """The level, title, start and end of each one that is outside code."""
    fence = ""
    for line in re.finditer(_MAY_MATTER, text):
        found = re.match(_FENCE, line[0])
        if fence:
            fence = "" if _closes(fence, found) else fence
        elif found:
            fence = found[1]
        elif hashes := re.match(r" *(#+)(.*)", line[0]):
            yield len(hashes[1]), hashes[2].rstrip("# \t"), line.start(), line.end()
        elif line[0][0] in "=-" and line.start():
            start = text.rfind("\n", 0, line.start() - 1) + 1
            title = text[start : line.start()].strip()
            if re.match(r"\w|`[^`]", title) and not text[max(start - 2, 0) : start].strip():
                yield 1 if line[0][0] == "=" else 2, title, start, line.end()


def sections(text: str) -> list[Section]:
    headings = list(_headings(text))
    starts = [*(heading[2] for heading in headings), len(text)]
    found = [Section("", "", "", 0, 0, starts[0], starts[0])] if text[: starts[0]].strip() else []
    seen: Counter[str] = Counter()
    enclosing: list[tuple[int, int]] = []  # levels, with places in `found`
    for (level, written, start, body), following in zip(headings, starts[1:], strict=True):
        while enclosing and enclosing[-1][0] >= level:
            place = enclosing.pop()[1]
            found[place] = found[place]._replace(end=start)
        title = re.sub(r"</?(?:a|img|span|div|code|sup|br)\b[^>]*>", "", without_links(written)).strip()
        slug = slug_of(title) or "section"
        above = found[enclosing[-1][1]].title if enclosing else ""
        enclosing.append((level, len(found)))
        unique = f"{slug}-{seen[slug]}" if seen[slug] else slug
        found.append(Section(title, unique, above, start, body, following, len(text)))
        seen[slug] += 1
    return found


def titled(found: list[Section], wanted: str) -> list[Section]:
    """Those with that slug or title; else those whose titles have all its words, the shortest first."""
    if exact := [one for one in found if one.slug and one.slug in (wanted, slug_of(wanted))]:
        return exact
    stems = set(map(stem, words(wanted)))
    near = [one for one in found if stems and stems.issubset(map(stem, words(one.title)))]
    return sorted(near, key=lambda one: len(one.title))


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    lines: list[str] = []
    fence = language = ""
    depth: int | None = None  # the indentation of the open item

    def close(code: str | None = None) -> None:
        if lines:
            found.append(Block("\n".join(lines), depth is not None and code is None, code))
        lines.clear()

    for line in text.split("\n"):
        marker = re.match(_FENCE, line)
        if fence and _closes(fence, marker):
            close(language)
            fence = ""
        elif fence:
            lines.append(line)
        elif marker or not line.strip():
            close()
            fence, language, depth = (marker[1], marker[2], None) if marker else ("", "", None)
        elif (item := re.match(_ITEM, line)) and (depth is None or len(item[1] or "") <= depth):
            close()
            depth = len(item[1] or "")
            lines.append(line[item.end() :])
        elif not re.match(r" {0,3}\[[^\]]+\]: ", line):
            lines.append(line)
    close(language if fence else None)
    return found
