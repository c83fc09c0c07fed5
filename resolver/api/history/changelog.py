"""What a crate's own changelog says became of a name: the only place that knows it moved to another crate."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.history.changelog_file import ReleaseNote, cached_notes, changelog_text, notes_in
from resolver.api.history.replacement_phrases import CODE, successors_of
from resolver.api.library import ApiCrate
from resolver.api.read.user_paths import relatives_on_disk
from resolver.api.words import words
from resolver.cargo import CargoCrate
from resolver.cargo.semver import are_compatible, is_version, parse_version

_GUIDE = r"(?i).*(migrat|upgrad|breaking).*\.md"
_BREAKING = r"(?i)(?<!non-)(?<!no )\bbreaking\b|^\w+(?:\(.*?\))?!:"
_HARMLESS = r"(?i)\W*(?:add|new\b|feat|(?:bug ?)?fix|doc|perf|internal|chore|test|improve|optimi|ci\b)"
_OPENS_SERIES = r"(?:\d+\.0|0\.\d+)\.0\b"
_LONGEST = 360
_MOST_STEPS = 3
_MOST_PARTS = 3


class ChangelogEntry(NamedTuple):
    package: str
    version: str
    text: str
    successors: frozenset[str]  # what it says to use instead, as `name` or `Type::name`

    def __str__(self) -> str:
        return f"{self.version}: {clipped(self.text, _LONGEST)}"


def is_among(path: str, successors: Iterable[str]) -> bool:
    return any(f"::{path}".endswith(f"::{successor}") for successor in successors)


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
    text = changelog_text(crate)
    everything = cached_notes(text) if name in text else []
    if owners and everything:
        everything = [entry for entry in everything if not _is_of_another_type(crate, name, owners, entry)]
    entries = [entry for entry in everything if not entry.is_prose]
    changes: list[ChangelogEntry] = []
    names = frozenset([name])
    while names and len(changes) < _MOST_STEPS:
        for number, entry in enumerate(entries):
            if (successors := successors_of(entry.section, entry.whole, names, owners)) is not None:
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


def _is_of_another_type(crate: ApiCrate, name: str, owners: Collection[str], entry: ReleaseNote) -> bool:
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
    entries = notes_in(changelog_text(crate))
    if not name:
        return _listed(entries)
    return _listed(
        entry._replace(lead="", text=entry.whole)
        for entry in entries
        if name in re.findall(r"\w+", " ".join(re.findall(CODE, entry.text)))
    )


def is_between(version: str, since: str, until: str) -> bool:
    """After `since`. A prerelease of `until` counts, and so does any version where a bound is no version."""
    if not all(map(is_version, (version, since, until))):
        return True
    return parse_version(since) < parse_version(version) <= parse_version(until)


def breaking(crate: ApiCrate, since: str = "") -> list[str]:
    """The entries that say so, and all but the additions and fixes of a release that semver lets break."""

    def breaks(entry: ReleaseNote) -> bool:
        if not is_between(entry.version, since, _last_version(crate)):
            return False
        if re.search(_BREAKING, entry.whole) or re.search(_BREAKING, entry.section):
            return True
        is_harmless = re.match(_HARMLESS, entry.section) or re.match(_HARMLESS, entry.whole)
        return bool(re.match(_OPENS_SERIES, entry.version)) and not is_harmless

    unique: dict[str, ReleaseNote] = {}  # a release repeats its prereleases
    for entry in filter(breaks, notes_in(changelog_text(crate))):
        unique.setdefault(entry.whole, entry)
    return _listed(unique.values())


def _last_version(crate: ApiCrate) -> str:
    """The changelog of a workspace's own library may be ahead of its manifest."""
    return f"{1 << 30}.0.0" if crate.role == "member" else crate.version


def blind_spots(crate: ApiCrate, is_compared: bool = False) -> list[str]:
    """What `breaking` cannot tell, and where else to look."""
    unknown = "changes of behaviour" if is_compared else "breaking changes"
    text = changelog_text(crate)
    versions = {entry.version for entry in notes_in(text)}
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
        parts = [part.package for part in relatives_on_disk(crate) if changelog_text(part)]
        yield from (f"this view of {package}" for package in parts[:_MOST_PARTS])
        if repository := crate.crate.manifest.about.get("repository"):
            yield f"the release notes in {repository}"


def _listed(entries: Iterable[ReleaseNote]) -> list[str]:
    """Each version's under a line of its own."""
    lines, last = [], ""
    for entry in entries:
        line = entry.text if entry.is_prose else f"  - {entry.text}" if entry.lead else f"- {entry.whole}"
        lines += [line] if entry.version == last else [f"{entry.version}:", line]
        last = entry.version
    return lines
