"""Finds a crate's changelog, and splits it into notes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from grammar.access import read_file
from resolver.api.history.replacement_phrases import DEPARTURE
from resolver.api.library import ApiCrate
from resolver.cargo import CargoCrate

_FILE = r"(?i)(changelog|changes|releases|release.notes|history|news)(\.md|\.markdown|\.txt|\.rst)?"
_HEADING = r"#+ "
_VERSION = r"\d+\.\d+\.\d+(?:-[a-z]+[\w.]*)?"
_BULLET = r"[ \t]*[-*+] +"
_DECORATION = r"\*\*| ?\(?\[?(?:\w*#\d+|@[\w-]+)\]?(?:\(http[^)]*\))?[,)]*|(?<=\])\(http[^)]*\)"
_CREDITS = r"(?i)\b(?:thank|contributors|acknowledg)"


class ReleaseNote(NamedTuple):
    """An item of a list, or a paragraph."""

    version: str
    section: str  # the heading above it
    lead: str  # the item that its list hangs from: "These are gone:"
    text: str
    is_prose: bool

    @property
    def whole(self) -> str:
        """The text with its lead or its heading, so that it can be quoted alone."""
        text = f"{self.lead} {self.text}".lstrip()
        is_bare = re.fullmatch(DEPARTURE, self.section) and not re.search(DEPARTURE, text)
        return f"{self.section}: {text}" if is_bare else text


def changelog_text(crate: ApiCrate) -> str:
    if not isinstance(crate.crate, CargoCrate):
        return ""
    with suppress(OSError):
        folder = crate.crate.directory
        for name in sorted(os.listdir(folder)):
            if re.fullmatch(_FILE, name):
                text = read_file(os.path.join(folder, name)).decode("utf-8-sig", "replace")
                return text.replace("\r\n", "\n")
    return ""


@lru_cache(maxsize=4)
def cached_notes(text: str) -> list[ReleaseNote]:
    """A comparison asks about hundreds of names."""
    return list(notes_in(text))


def notes_in(text: str) -> Iterator[ReleaseNote]:
    """The newest first, as changelogs have them."""
    version = section = lead = ""
    margin = 0
    text = re.sub(
        r"(?ms)^ *```.*?^ *```|<!--.*?-->|</?(?:details|summary)>|^ *\[[^\]\n]+\]: *\S+ *$", "", text
    )
    text = re.sub(r"(?m)^(\S.*)\n(?:===+|---+)$", r"# \1", text)
    for block in re.split(rf"\n(?:\n+|(?={_HEADING}|{_BULLET}))", text):
        if re.match(_HEADING, block):
            heading, _, block = block.partition("\n")
            section, lead = heading.strip("# :*"), ""
            version = found[0] if (found := re.search(_VERSION, section)) else version
        bullet = re.match(_BULLET, block)
        entry = re.sub(_DECORATION, "", " ".join(block[bullet.end() if bullet else 0 :].split()))
        entry = re.sub(r"(?<!\S)\[\]", "", entry).strip().removeprefix(": ")
        if not version or not re.search(r"\w", entry) or re.search(_CREDITS, section):
            continue
        if bullet:
            is_inner = bool(lead) and bullet.end() > margin
            yield ReleaseNote(version, section, lead if is_inner else "", entry, False)
            if not is_inner:
                lead, margin = entry if entry.endswith(":") else "", bullet.end()
        elif not block[0].isspace():
            lead = ""
            yield ReleaseNote(version, section, "", entry, True)
