"""What a crate's own changelog says became of a name: the only place that knows it moved to another crate."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from grammar.access import read_file
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.library import ApiCrate
from resolver.api.read.user_paths import relatives_on_disk
from resolver.api.words import words
from resolver.cargo import CargoCrate
from resolver.cargo.semver import are_compatible, is_version, parse_version

_FILE = r"(?i)(changelog|changes|releases|release.notes|history|news)(\.md|\.markdown|\.txt|\.rst)?"
_GUIDE = r"(?i).*(migrat|upgrad|breaking).*\.md"
_HEADING = r"#+ "
_VERSION = r"\d+\.\d+\.\d+(?:-[a-z]+[\w.]*)?"
_BULLET = r"[ \t]*[-*+] +"
_CODE = r"`([^`]+)`"
_PATH = r"(?:(?:fn|struct|enum|trait|type|mod) |#\[)?\.?((?:\w+::)*\w+)(?:[!(<\]].*)?"
_DEPARTURE = (
    r"(?i)\b(?:(?:re)?mov|renam|replac|deprecat|delet)(?:e|es|ed|al)\b|\b(?:no longer|merged in|superseded)"
)
# What follows these words is where something went: "use `a` instead", "in favour of the new `a`".
_ARRIVAL = (
    r"(?i)(?:\b(?:use|using|to|into|with|by|as|prefer|favou?r of|merged in|now(?: found)?(?: in)?)|->|=>|→)"
    r"(?: (?:the|a|new|simpler|fn|function|method|struct|trait|type|module))* ?\[?$"
)
_SETTING = r"(?i)\b(?:from|in|on|for)(?: the)? \[?$"  # "removed `a` from `b`" leaves `b` where it is
_JOINED = r"\]?,? ?(?:and|or|/)? ?\[?"
_DECORATION = r"\*\*| ?\(?\[?(?:\w*#\d+|@[\w-]+)\]?(?:\(http[^)]*\))?[,)]*|(?<=\])\(http[^)]*\)"
_CREDITS = r"(?i)\b(?:thank|contributors|acknowledg)"
_BREAKING = r"(?i)(?<!non-)(?<!no )\bbreaking\b|^\w+(?:\(.*?\))?!:"
_HARMLESS = r"(?i)\W*(?:add|new\b|feat|(?:bug ?)?fix|doc|perf|internal|chore|test|improve|optimi|ci\b)"
_OPENS_SERIES = r"(?:\d+\.0|0\.\d+)\.0\b"
_LONGEST = 360
_MOST_STEPS = 3
_MOST_PARTS = 3


class _Note(NamedTuple):
    """An item of a list, or a paragraph."""

    version: str
    section: str  # the heading above it
    lead: str  # the item that its list hangs from: "These are gone:"
    text: str
    is_prose: bool

    @property
    def whole(self) -> str:
        """As it has to be quoted to stand alone."""
        text = f"{self.lead} {self.text}".lstrip()
        is_bare = re.fullmatch(_DEPARTURE, self.section) and not re.search(_DEPARTURE, text)
        return f"{self.section}: {text}" if is_bare else text


class ChangelogEntry(NamedTuple):
    package: str
    version: str
    text: str
    successors: frozenset[str]  # what it says to use instead, as `name` or `Type::name`

    def __str__(self) -> str:
        return f"{self.version}: {clipped(self.text, _LONGEST)}"


def is_among(path: str, successors: Iterable[str]) -> bool:
    return any(f"::{path}".endswith(f"::{successor}") for successor in successors)


def names_in(text: str) -> frozenset[str]:
    """The items that prose names, as `name` or `Type::name`."""
    codes = re.findall(_CODE, text) or re.findall(r"\w+(?:(?:::|_)\w+)+", text)
    return frozenset(_tail(found[1].split("::")) for code in codes if (found := re.fullmatch(_PATH, code)))


def _tail(path: list[str]) -> str:
    return "::".join(path[-2:]) if path[-2:][0][0].isupper() else path[-1]


def history(crate: ApiCrate, name: str, owners: Collection[str] = ()) -> list[ChangelogEntry]:
    """The last entry that takes the name away, then any that take its successor away.

    With `owners`, the name is a member of a type: they are its name and those of its traits.
    A crate's parts have their own changelogs, whose word counts if it is about their current series.
    """
    own = _history(crate, name, owners)
    if own and _is_current(own[0].version, crate):
        return own
    for part in relatives_on_disk(crate):
        if (changes := _history(part, name, owners)) and _is_current(changes[0].version, part):
            return changes
    return own


def _is_current(version: str, crate: ApiCrate) -> bool:
    return is_version(crate.version) and are_compatible(version.partition("-")[0], crate.version)


def _history(crate: ApiCrate, name: str, owners: Collection[str]) -> list[ChangelogEntry]:
    text = _read(crate)
    everything = _all_entries(text) if name in text else []
    if owners and everything:
        everything = [entry for entry in everything if not _is_of_another_type(crate, name, owners, entry)]
    entries = [entry for entry in everything if not entry.is_prose]
    changes: list[ChangelogEntry] = []
    names = frozenset([name])
    while names and len(changes) < _MOST_STEPS:
        for number, entry in enumerate(entries):
            if (successors := _successors(entry.section, entry.whole, names, owners)) is not None:
                changes.append(ChangelogEntry(crate.package, entry.version, entry.whole, successors))
                entries = [newer for newer in entries[:number] if newer.version != entry.version]
                names = frozenset(one for one in successors if "_" in one or one[0].isupper())
                break
        else:
            break
    # A release's introduction tells of its largest moves, in words too free to take apart.
    introductions = [
        ChangelogEntry(crate.package, entry.version, entry.text, frozenset())
        for entry in everything
        if entry.is_prose and _is_current(entry.version, crate) and f"`{name}`" in entry.text
    ]
    return changes or introductions[: len(words(name)) > 1]


def _is_of_another_type(crate: ApiCrate, name: str, owners: Collection[str], entry: _Note) -> bool:
    """`Other::name`, where `Other` is still a type. A trait's methods may have moved to another trait."""
    holders = set(re.findall(rf"(\w+)::{re.escape(name)}\b", entry.whole))
    if not holders or not holders.isdisjoint(owners):
        return False
    index = crate.index
    return all(
        any(index.item(n).kind in ("struct", "enum") for n in index.items_named(one)) for one in holders
    )


def mentions(crate: ApiCrate, name: str) -> list[str]:
    """The entries that have the name as code, or with no name all."""
    entries = _entries(_read(crate))
    if not name:
        return _listed(entries)
    return _listed(
        entry._replace(lead="", text=entry.whole)
        for entry in entries
        if name in re.findall(r"\w+", " ".join(re.findall(_CODE, entry.text)))
    )


def is_between(version: str, since: str, until: str) -> bool:
    """After `since`. A prerelease of `until` counts, and so does any version where a bound is no version."""
    if not all(map(is_version, (version, since, until))):
        return True
    return parse_version(since) < parse_version(version) <= parse_version(until)


def breaking(crate: ApiCrate, since: str = "") -> list[str]:
    """The entries that say so, and all but the additions and fixes of a release that semver lets break."""

    def breaks(entry: _Note) -> bool:
        if not is_between(entry.version, since, _last_version(crate)):
            return False
        if re.search(_BREAKING, entry.whole) or re.search(_BREAKING, entry.section):
            return True
        is_harmless = re.match(_HARMLESS, entry.section) or re.match(_HARMLESS, entry.whole)
        return bool(re.match(_OPENS_SERIES, entry.version)) and not is_harmless

    unique: dict[str, _Note] = {}  # a release repeats its prereleases
    for entry in filter(breaks, _entries(_read(crate))):
        unique.setdefault(entry.whole, entry)
    return _listed(unique.values())


def _last_version(crate: ApiCrate) -> str:
    """The changelog of a workspace's own library may be ahead of its manifest."""
    return f"{1 << 30}.0.0" if crate.role == "member" else crate.version


def blind_spots(crate: ApiCrate, is_compared: bool = False) -> list[str]:
    """What `breaking` cannot tell, and where else to look."""
    unknown = "changes of behaviour" if is_compared else "breaking changes"
    text = _read(crate)
    versions = {entry.version for entry in _entries(text)}
    release = f"{crate.package} {crate.version}"
    if not text:
        gap = f"{release} ships no changelog, so its {unknown} are unknown"
    elif not versions:
        gap = f"the changelog of {release} lists no releases, so its {unknown} are unknown"
    elif crate.version.partition("+")[0] not in versions:
        gap = f"the changelog has no entry for {release}, so that release's {unknown} are unknown"
    elif is_compared:
        gap = ""
    else:
        gap = "only the changelog was read; a break that its authors did not write down is not listed"
    places = ", ".join(_other_sources(crate))
    return list(filter(None, [gap, places and f"look also at {places}"]))


def _other_sources(crate: ApiCrate) -> Iterator[str]:
    """Its guides to an upgrade, the changelogs of its parts, and its repository."""
    if not isinstance(crate.crate, CargoCrate):
        return
    with suppress(CbhError):  # rustdoc JSON may stand in for a source that cannot be had
        for folder in ("", "doc", "docs"):
            with suppress(OSError):
                path = os.path.join(crate.crate.directory, folder)
                names = sorted(os.listdir(path))
                yield from (os.path.join(path, name) for name in names if re.fullmatch(_GUIDE, name))
        parts = [part.package for part in relatives_on_disk(crate) if _read(part)]
        yield from (f"this view of {package}" for package in parts[:_MOST_PARTS])
        if repository := crate.crate.manifest.about.get("repository"):
            yield f"the release notes in {repository}"


def _listed(entries: Iterable[_Note]) -> list[str]:
    """Each version's under a line of its own."""
    lines, last = [], ""
    for entry in entries:
        line = entry.text if entry.is_prose else f"  - {entry.text}" if entry.lead else f"- {entry.whole}"
        lines += [line] if entry.version == last else [f"{entry.version}:", line]
        last = entry.version
    return lines


def _read(crate: ApiCrate) -> str:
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
def _all_entries(text: str) -> list[_Note]:
    """A comparison asks about hundreds of names."""
    return list(_entries(text))


def _entries(text: str) -> Iterator[_Note]:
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
            yield _Note(version, section, lead if is_inner else "", entry, False)
            if not is_inner:
                lead, margin = entry if entry.endswith(":") else "", bullet.end()
        elif not block[0].isspace():
            lead = ""
            yield _Note(version, section, "", entry, True)


def _successors(
    section: str, entry: str, names: frozenset[str], owners: Collection[str]
) -> frozenset[str] | None:
    """None unless the entry takes one of the names away."""
    if not any(name in entry for name in names):
        return None
    if not re.search(_DEPARTURE, f"{section} {re.sub(_CODE, '', entry)}"):
        return None
    pieces = re.split(_CODE, entry)
    # Each move has what it takes away, with whether that is ours, and what it gives.
    moves: list[tuple[list[bool], list[list[str]]]] = [([], [])]
    arrives = False
    for before, code in zip(pieces[::2], pieces[1::2], strict=False):
        is_joined = bool(re.fullmatch(_JOINED, before))
        # A comma ends a rename in "`a` -> `b`, `c` -> `d`".
        arrives = bool(re.search(_ARRIVAL, before[-80:])) or (arrives and is_joined and "," not in before)
        path = found[1].split("::") if (found := re.fullmatch(_PATH, code)) else [code]
        if arrives:
            moves[-1][1].append(path)
            continue
        if moves[-1][1]:
            moves.append(([], []))
        if not re.search(_SETTING, before[-20:]):
            moves[-1][0].append(path[-1] in names and _is_meant(path, owners, entry))
    ours = [(taken, given) for taken, given in moves if any(taken)]
    successors = [
        "::".join(path) if path[-1] in names else _tail(path)
        for taken, given in ours
        for place, path in enumerate(given)
        if len(taken) != len(given) or taken[place]  # "`a` and `b` to `c` and `d`" pairs them in order
    ]
    return frozenset(successors) if ours else None


def successors_in(text: str, name: str, owners: Collection[str]) -> frozenset[str]:
    """What one sentence of a guide says to use instead of a name."""
    return _successors("", text, frozenset([name]), owners) or frozenset()


def is_named_by(code: str, name: str, owners: Collection[str]) -> bool:
    """Whether a piece of code that stands alone, as in a table, is this item."""
    found = re.fullmatch(_PATH, code)
    *outer, last = found[1].split("::") if found else [""]
    if owners:
        return last == name and (outer[-1] in owners if outer else code[0] == "." or "_" in name)
    return last == name and code[0] != "." and (not outer or outer[-1].islower())


def _is_meant(path: list[str], owners: Collection[str], entry: str) -> bool:
    """Many types have a `new`. A name of several words is rare enough to be the one, on whichever trait."""
    if not owners:
        return len(path) == 1 or path[-2].islower()
    return "_" in path[-1] or any(word in owners for word in re.findall(r"\w+", entry))
