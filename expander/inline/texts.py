"""The workspace's files as text: where a name is spelled in them, and edits that are not saved yet."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from functools import cache
from typing import Final, NamedTuple

from expander.nameres.modules import Unit
from expander.nameres.session import Session
from grammar.lexer import LexError, lex_file
from grammar.source import Place, Source
from grammar.tokens import DocComment, Group, Token

_DEFINITION: Final = re.compile(r"\bmacro_rules\s*!\s*(?:r#)?(\w+)\s*[(\[{]")
_UNSPELLED_CALL: Final = r">\s*\]\s*!|\binclude\s*!"  # a name that is pasted together, or another file's text


class Spot(NamedTuple):
    """A place that stays the same when its file is read again, or as part of another crate."""

    file: str  # a real path
    offset: int


class TextEdit(NamedTuple):
    file: str
    start: int
    stop: int
    text: str


real_path: Final = cache(os.path.realpath)


def spot_of(token: Token) -> Spot:
    return Spot(real_path(token.origin.source.path), token.pos)


def is_in_file(token: Token) -> bool:
    """Whether no macro's body wrote it. Only names and groups carry a macro's mark, so ask about those."""
    return token.origin is token.origin.source and bool(token.origin.source.path)


def any_word(words: set[str]) -> str:
    return r"\b(?:" + "|".join([re.escape(word) for word in sorted(words)]) + r")\b"


class Texts:
    """Each file by its real path. An instance never changes."""

    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources

    def place(self, spot: Spot) -> Place:
        return self.sources[spot.file].place(spot.offset)

    def edited(self, edits: list[TextEdit]) -> Texts:
        """The edits are in order, and do not overlap."""
        pieces: dict[str, list[str]] = {}
        copied: dict[str, int] = {}
        for edit in edits:
            before = self.sources[edit.file].text[copied.get(edit.file, 0) : edit.start]
            pieces.setdefault(edit.file, []).extend([before, edit.text])
            copied[edit.file] = edit.stop
        sources = dict(self.sources)
        for file, parts in pieces.items():
            old = sources[file]
            sources[file] = Source(file, old.bom + "".join(parts) + old.text[copied[file] :], old.edition)
        return Texts(sources)

    def aliases(self, name: str) -> set[str]:
        """The name, and all that a `use … as` may make of it."""
        found = {name}
        while True:
            pattern = re.compile(any_word(found) + r"\s+as\s+(?:r#)?(\w+)")
            more = {alias for source in self._spelling(found) for alias in pattern.findall(source.text)}
            more -= {"_", *found}
            if not more:
                return found
            found |= more

    def leads_to(self, name: str) -> re.Pattern[str]:
        """Matches all text that may come to a call of this macro, through any number of other macros."""
        found = self.aliases(name)
        while True:
            pattern = re.compile(f"{any_word(found)}|{_UNSPELLED_CALL}")
            more: set[str] = set()
            for source in self.sources.values():
                if "macro_rules" in source.text and pattern.search(source.text):
                    more |= _macros_that_spell(pattern, source) - found
            if not more:
                return pattern
            for other in more:
                found |= self.aliases(other)

    def _spelling(self, words: set[str]) -> list[Source]:
        return [source for source in self.sources.values() if any(word in source.text for word in words)]


def _macros_that_spell(pattern: re.Pattern[str], source: Source) -> set[str]:
    try:
        lex_file(source)
    except LexError:
        return set()
    found: set[str] = set()
    for definition in _DEFINITION.finditer(source.text):
        start = definition.end() - 1
        if pattern.search(source.text, start, source.closers.get(start, start)):
            found.add(definition[1])
    return found


def token_at(file: Group, offset: int) -> Token | None:
    """The innermost one. None in a comment."""
    token: Token | None = file
    while isinstance(token, Group) and not isinstance(token, DocComment):
        index = bisect_right(token.tokens, offset, key=_start) - 1
        token = token.tokens[index] if index >= 0 and offset < token.tokens[index].end else None
    return None if isinstance(token, DocComment) else token


def _start(token: Token) -> int:
    return token.pos


def moved(spot: Spot, edits: list[TextEdit]) -> Spot:
    """Where it is after edits that left it alone."""
    earlier = [edit for edit in edits if edit.file == spot.file and edit.stop <= spot.offset]
    return Spot(spot.file, spot.offset + sum([len(edit.text) - edit.stop + edit.start for edit in earlier]))


def without_overlaps(edits: list[TextEdit]) -> list[TextEdit]:
    """In order. Of two that overlap, the one that starts first wins."""
    kept: list[TextEdit] = []
    for edit in sorted(set(edits)):
        if not kept or kept[-1].file != edit.file or kept[-1].stop <= edit.start:
            kept.append(edit)
    return kept


def deletion(source: Source, start: int, stop: int) -> TextEdit:
    """Takes along the lines that it would leave empty."""
    text, file = source.text, real_path(source.path)
    line_start = source.line_start(start)
    rest = re.compile(r"[ \t]*(\r?\n|\Z)?").match(text, stop)
    assert rest is not None
    is_first = not text[line_start:start].strip()
    if rest[1] is None:
        return TextEdit(file, start, rest.end(), "")
    if not is_first:
        return TextEdit(file, line_start + len(text[line_start:start].rstrip()), stop, "")
    return TextEdit(file, line_start, rest.end(), "")


def with_blank_lines_closed(edits: list[TextEdit], texts: Texts) -> list[TextEdit]:
    """Joins deletions that touch, and leaves no empty line beside another or at a block's edge."""
    joined: list[TextEdit] = []
    for edit in edits:
        last = joined[-1] if joined else None
        if last is not None and last.file == edit.file and not last.text and not edit.text:
            between = texts.sources[edit.file].text[last.stop : edit.start]
            if not between.strip() and between[-1:] in ("", "\n"):
                joined[-1] = TextEdit(edit.file, last.start, edit.stop, "")
                continue
        joined.append(edit)
    return [edit if edit.text else _closed(edit, texts.sources[edit.file]) for edit in joined]


def _closed(edit: TextEdit, source: Source) -> TextEdit:
    text, start, stop = source.text, edit.start, edit.stop
    if start != source.line_start(start) or (stop < len(text) and stop != source.line_start(stop)):
        return edit
    above = source.line_at(start - 1).strip() if start else ""
    below = source.line_at(stop).strip()
    if stop < len(text) and not below and (not above or above.endswith("{")):
        return TextEdit(edit.file, start, text.find("\n", stop) + 1 or len(text), "")
    if start and not above and (stop == len(text) or below.startswith("}")):
        return TextEdit(edit.file, source.line_start(start - 1), stop, "")
    return edit


class TextSession(Session):
    """Reads the texts in place of their files, and every definition that a cfg may choose."""

    def __init__(self, texts: Texts) -> None:
        super().__init__()
        self.texts = texts
        self.keeps_steps = True  # or a macro that only calls another would take that call's step too
        self.follows_rivals = True

    def read(self, path: str, unit: Unit) -> Source:
        known = None if unit.crate.is_immutable else self.texts.sources.get(real_path(path))
        if known is None:
            return super().read(path, unit)
        self.check_cancelled()
        return Source(path, known.bom + known.text, unit.crate.edition)
