"""The public paths of two releases, each with what both have there."""

from collections import Counter, deque
from functools import cached_property
from typing import NamedTuple

from resolver.api.history.public_names import Path, contents, identity, is_public, named
from resolver.api.index import ROOT
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import family
from resolver.cargo.semver import are_compatible, is_version

_MOST_VISITS = 8  # of one module; modules that re-export each other have more paths than can be listed


class Pair(NamedTuple):
    path: Path  # without the crate
    old: Found | None
    new: Found | None


def _is_alias(found: Found) -> bool:
    return found.item.kind == "type_alias"


def _is_listed(found: Found | None) -> bool:
    return found is not None and found.is_built and is_public(found)


class Pairing:
    def __init__(self, old: ApiCrate, new: ApiCrate) -> None:
        self.old, self.new = old, new

    def removed_and_added(self, within: Path = ()) -> tuple[set[Path], set[Path]]:
        """As rustdoc would list them for this build, so with nothing inside an alias."""
        aliases = {path for path, *sides in self.pairs if all(_is_alias(one) for one in sides if one)}
        pairs = [
            pair
            for pair in self.pairs
            if pair.path[: len(within)] == within
            and aliases.isdisjoint([pair.path[:length] for length in range(len(pair.path))])
        ]
        was, now = ({path for path, *sides in pairs if _is_listed(sides[side])} for side in (0, 1))
        return was - now, now - was

    def is_shared(self, old: Found | None, new: Found | None) -> bool:
        """An item of std, or another project's that both releases re-export from the same series of it."""
        if any(one and one.crate.is_std for one in (old, new)):
            return True
        if not (old and new) or (old.crate.package, old.is_built) != (new.crate.package, new.is_built):
            return False
        versions = old.crate.version, new.crate.version
        is_foreign = family(old.crate) != family(self.old) and all(map(is_version, versions))
        return is_foreign and are_compatible(*versions)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every path that either release documents, the shortest first."""
        found: list[Pair] = []
        queue = deque([(Pair((), Found(self.old, ROOT), Found(self.new, ROOT)), frozenset[object]())])
        visits: Counter[object] = Counter()
        while queue:
            outer, above = queue.popleft()
            here = identity(outer.old), identity(outer.new)
            visits[here] += 1
            if here in above or visits[here] > _MOST_VISITS or self.is_shared(outer.old, outer.new):
                continue
            was, now = (contents(one) if one else {} for one in (outer.old, outer.new))
            inner = [Pair((*outer.path, key[0]), one, named(now, key)) for key, one in was.items()]
            inner += [
                Pair((*outer.path, key[0]), None, one) for key, one in now.items() if not named(was, key)
            ]
            for pair in inner:
                if any(one and is_public(one) for one in (pair.old, pair.new)):
                    found.append(pair)
                    if not (self._is_remote(outer.old, pair.old) and self._is_remote(outer.new, pair.new)):
                        queue.append((pair, above | {here}))
        return found

    def _is_remote(self, outer: Found | None, inner: Found | None) -> bool:
        """Another project's alias, or what that project re-exports in turn. There may be thousands."""
        if outer is None or inner is None:
            return True
        own, around, home = family(self.old), family(outer.crate), family(inner.crate)
        return own not in (around, home) and (home != around or inner.item.kind == "type_alias")
