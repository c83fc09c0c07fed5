"""What a crate's own changelog says became of a name: the only place that knows it moved to another crate."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from resolver.api.library import ApiCrate
from resolver.api.words import shortened
from resolver.cargo import CargoCrate

_FILE = r"(?i)(changelog|changes|releases|release.notes|history|news)(\.md)?"
_HEADING = r"#+ "
_VERSION = r"\d+\.\d+\.\d+(?:-[a-z]+[\w.]*)?"
_BULLET = r"\s*[-*+] +"
_CODE = r"`([^`]+)`"
_PATH = r"(?:(?:fn|struct|enum|trait|type|mod) )?\.?((?:\w+::)*\w+)(?:[!(<].*)?"
_DEPARTURE = r"(?i)\b(?:(?:re)?mov|renam|replac|deprecat|delet)(?:e|es|ed|al)\b|\bno longer\b"
# What follows these words is where something went: "use `a` instead", "in favour of the new `a`".
_ARRIVAL = (
    r"(?i)(?:\b(?:use|using|to|into|with|by|as|prefer|favou?r of|now(?: found)?(?: in)?)|->|=>|→)"
    r"(?: (?:the|a|new|simpler|fn|function|method|struct|trait|type|module))* ?\[?$"
)
_SETTING = r"(?i)\b(?:from|in|on|for)(?: the)? \[?$"  # "removed `a` from `b`" leaves `b` where it is
_JOINED = r"\]?,? ?(?:and|or|/)? ?\[?"
_DECORATION = r"\*\*| ?\(?\[?(?:\w*#\d+|@[\w-]+)\]?(?:\(http[^)]*\))?[,)]*|(?<=\])\(http[^)]*\)"
_LONGEST = 360
_MOST_STEPS = 3


class Change(NamedTuple):
    version: str
    text: str
    successors: frozenset[str]  # what it says to use instead, as `name` or `Type::name`

    def points_to(self, path: str) -> bool:
        return any(f"::{path}".endswith(f"::{successor}") for successor in self.successors)

    def __str__(self) -> str:
        return f"{self.version}: {shortened(self.text, _LONGEST)}"


def history(crate: ApiCrate, name: str, owners: Collection[str] = ()) -> list[Change]:
    """The last entry that takes the name away, then any that take its successor away.

    With `owners`, the name is a member of a type: they are its name and those of its traits.
    """
    text = _read(crate)
    entries = list(_entries(text)) if name in text else []
    changes: list[Change] = []
    names = frozenset([name])
    while names and len(changes) < _MOST_STEPS:
        for number, (version, section, entry) in enumerate(entries):
            if (successors := _successors(section, entry, names, owners)) is not None:
                changes.append(Change(version, entry, successors))
                entries = [newer for newer in entries[:number] if newer[0] != version]  # they come first
                names = frozenset(one for one in successors if "_" in one or one[0].isupper())
                break
        else:
            break
    return changes


def mentions(crate: ApiCrate, name: str) -> list[str]:
    """The entries that have the name as code, or with no name all, each version's under a line of its own."""
    lines, last = [], ""
    for version, _, entry in _entries(_read(crate)):
        if not name or name in re.findall(r"\w+", " ".join(re.findall(_CODE, entry))):
            lines += [*[f"{version}:"] * (version != last), f"- {entry}"]
            last = version
    return lines


def _read(crate: ApiCrate) -> str:
    if not isinstance(crate.crate, CargoCrate):
        return ""
    with suppress(OSError):
        folder = crate.crate.directory
        for name in sorted(os.listdir(folder)):
            if re.fullmatch(_FILE, name):
                with open(os.path.join(folder, name), encoding="utf-8-sig", errors="replace") as file:
                    return file.read()
    return ""


def _entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Each item of a list, with the version and the heading that it is under."""
    version = section = ""
    text = re.sub(r"(?ms)^ *```.*?^ *```", "", text)
    text = re.sub(r"(?m)^(\S.*)\n(?:===+|---+)$", r"# \1", text)
    for block in re.split(rf"\n(?:\n+|(?={_HEADING}|{_BULLET}))", text):
        if re.match(_HEADING, block):
            section = block.partition("\n")[0]
            version = found[0] if (found := re.search(_VERSION, section)) else version
        elif version and (bullet := re.match(_BULLET, block)):
            entry = re.sub(_DECORATION, "", " ".join(block[bullet.end() :].split()))
            yield version, section, re.sub(r"(?<!\S)\[\]", "", entry).strip().removeprefix(": ")


def _successors(
    section: str, entry: str, names: frozenset[str], owners: Collection[str]
) -> frozenset[str] | None:
    """None unless the entry takes one of the names away."""
    if not any(name in entry for name in names):
        return None
    if not re.search(_DEPARTURE, f"{section} {re.sub(_CODE, '', entry)}"):
        return None
    pieces = re.split(_CODE, entry)
    successors: set[str] = set()
    departs = arrives = is_ours = False
    for before, code in zip(pieces[::2], pieces[1::2], strict=False):
        is_joined = bool(re.fullmatch(_JOINED, before))
        # A comma ends a rename in "`a` -> `b`, `c` -> `d`".
        was_arrival = arrives
        arrives = bool(re.search(_ARRIVAL, before[-80:])) or (arrives and is_joined and "," not in before)
        path = found[1].split("::") if (found := re.fullmatch(_PATH, code)) else [code]
        if arrives:
            if is_ours and path[-1] not in names:
                successors.add("::".join(path[-2:]) if path[-2:][0][0].isupper() else path[-1])
            elif is_ours:
                successors.add("::".join(path))
        else:
            is_subject = path[-1] in names and not re.search(_SETTING, before[-20:])
            is_ours = (is_ours and not was_arrival) or (is_subject and _is_meant(path, owners, entry))
            departs |= is_ours
    return frozenset(successors) if departs else None


def _is_meant(path: list[str], owners: Collection[str], entry: str) -> bool:
    """Many types have a `new`. A name of several words is rare enough to be the one, on whichever trait."""
    if not owners:
        return len(path) == 1 or path[-2].islower()
    return "_" in path[-1] or any(word in owners for word in re.findall(r"\w+", entry))
