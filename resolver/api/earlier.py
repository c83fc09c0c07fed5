"""What an earlier release had at a path that is gone. An upgrade leaves its source on disk."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from resolver.api import members
from resolver.api.changelog import names_in
from resolver.api.library import ApiCrate
from resolver.api.lookup import Found, Walk
from resolver.api.model import ROOT, TYPE_KINDS
from resolver.api.naming import family, family_of
from resolver.api.words import shortened, summary
from resolver.cargo import CargoCrate
from resolver.cargo.semver import are_compatible, parse_version

_MOST_RELEASES = 2  # each may have to be indexed
_LONGEST = 360


class Former(NamedTuple):
    release: str  # its package and version
    note: str  # why it was deprecated
    home: str  # the other package that it was re-exported from
    summary: str

    @property
    def successors(self) -> frozenset[str]:
        return names_in(self.note)

    def fact(self, name: str) -> str:
        """Empty if the release said nothing of what to use instead."""
        if self.home:
            return f"{self.release} re-exported `{name}` from {self.home}"
        return f"{self.release} deprecated `{name}`: {shortened(self.note, _LONGEST)}" if self.note else ""


def former(crate: ApiCrate, names: Sequence[str]) -> Former | None:
    """`names` follow the crate's in the path. Nothing is downloaded."""
    for release in _releases(crate):
        with suppress(CbhError):
            if found := _at(release, names):
                item = found.item
                is_absent = item.kind == "reexport"
                home = item.path.removeprefix("$").partition("::")[0] if is_absent else found.crate.package
                is_foreign = family_of(home) != family(release)
                note = re.sub(r"^(?:with cfg\(.*?\) ?)*(?:since [^\s:]+)?(?:: |$)", "", item.deprecated or "")
                return Former(
                    f"{release.package} {release.version}", note, home * is_foreign, summary(item.docs)
                )
    return None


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
    found = [Found(crate, ROOT)] * bool(crate.index.items)
    for name in names:
        if not found:
            break
        if found[0].item.kind in (*TYPE_KINDS, "trait"):
            found = [member.found for member in members.members_named(found[0], name)]
        else:
            found = Walk().descend(found[0], [name])
    return found[0] if found else None
