"""What an earlier release had at a path that is gone. An upgrade leaves its source on disk."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from expander.nameres.module_files import bytes_of
from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.history.changelog import names_in
from resolver.api.index import ROOT, TYPE_KINDS
from resolver.api.library import ApiCrate
from resolver.api.read import type_members
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.user_paths import family, family_of, relatives_on_disk
from resolver.api.words import summary
from resolver.cargo import CargoCrate
from resolver.cargo.semver import are_compatible, parse_version

_MOST_RELEASES = 6
_MOST_BYTES = 12 << 20  # for one name: a second or two
_TEXT_IS_QUICKER = 12
_LONGEST = 360


class Former(NamedTuple):
    release: str  # its package and version
    note: str  # why it was deprecated
    home: str  # the other package that it was re-exported from
    summary: str
    siblings: frozenset[str]  # the other names in its module or type

    @property
    def successors(self) -> frozenset[str]:
        return names_in(self.note)

    def fact(self, name: str) -> str:
        """Empty if the release said nothing of what to use instead."""
        if self.home:
            return f"{self.release} re-exported `{name}` from {self.home}"
        return f"{self.release} deprecated `{name}`: {clipped(self.note, _LONGEST)}" if self.note else ""


def former(crate: ApiCrate, names: Sequence[str], may_index: bool = True) -> Former | None:
    """`names` follow the crate's in the path. Nothing is downloaded."""
    budget = _MOST_BYTES
    for release in _releases(crate):
        with suppress(CbhError, OSError):
            budget -= 0 if release.is_indexed and not release.is_giant else _cost(release)
            if budget < 0:
                break
            is_worth_it = (may_index or release.is_indexed) and _has_word(release, names[-1])
            outer = _at(release, names[:-1]) if is_worth_it else None
            if outer and (found := _child(outer, names[-1])):
                return _described(release, outer, found)
    return None


def _cost(release: ApiCrate) -> int:
    """In bytes of source to index. A giant crate is mostly searched as text, which is far quicker."""
    return release.size // _TEXT_IS_QUICKER if release.is_giant else release.size


def _described(release: ApiCrate, outer: Found, found: Found) -> Former:
    item = found.item
    home = item.path.removeprefix("$").partition("::")[0] if item.kind == "reexport" else found.crate.package
    methods = (
        type_members.inherent(outer, type_members.own_impls(outer)) if outer.item.kind in TYPE_KINDS else []
    )
    return Former(
        f"{release.package} {release.version}",
        re.sub(r"^(?:with cfg\(.*?\) ?)*(?:since [^\s:]+)?(?:: |$)", "", item.deprecated or ""),
        home if family_of(home) != family(release) else "",
        summary(item.docs),
        frozenset([*Walk().names(outer), *(method.item.name for method in methods)]),
    )


def _has_word(release: ApiCrate, name: str) -> bool:
    """A look at the text, which spares indexing old releases for a slip of the pen."""
    word = re.compile(rb"\b%b\b" % re.escape(name.encode()))
    if release.is_giant:
        return True  # its partial index is itself a search of the text
    for crate in (release, *relatives_on_disk(release)):
        for path in Inputs().rust_files(crate.crate.directory):
            if name.encode() in (text := bytes_of(path)) and word.search(text):
                return True
    return False


def _releases(crate: ApiCrate) -> list[ApiCrate]:
    """The last on disk of each earlier series, the newest first: it has that series' deprecations."""
    source = crate.crate
    if not isinstance(source, CargoCrate) or not source.id.source or not source.id.is_known:
        return []
    key = "earlier", source.id
    if key not in crate.library.memo:
        library = crate.library.without_downloads()
        cached = [
            one for one in library.workspace.packages.cached(crate.package) if one.source == source.id.source
        ]
        kept = [source.id]
        for package in sorted(cached, key=lambda package: parse_version(package.version), reverse=True):
            last = kept[-1].version
            if parse_version(package.version) < parse_version(last) and not are_compatible(
                package.version, last
            ):
                kept.append(package)
        crate.library.memo[key] = list(map(library.of_package, kept[1 : 1 + _MOST_RELEASES]))
    releases: list[ApiCrate] = crate.library.memo[key]
    return releases


def _at(crate: ApiCrate, names: Sequence[str]) -> Found | None:
    found: Found | None = Found(crate, ROOT)
    for name in names:
        found = found and _child(found, name)
    return found


def _child(outer: Found, name: str) -> Found | None:
    if outer.item.kind in (*TYPE_KINDS, "trait"):
        return next((member.found for member in type_members.members_named(outer, name)), None)
    return next(iter(Walk().descend(outer, [name])), None)
