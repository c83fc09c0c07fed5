"""What an earlier release had at a path that is gone. An upgrade leaves its source on disk."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.history.changelog import names_in
from resolver.api.history.pairing import Pairing
from resolver.api.history.public_names import ANY, Path, at_path, inside
from resolver.api.history.releases import earlier_on_disk, has_word
from resolver.api.history.successors import Candidate, Grounds, Lost, Successors, note_of
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import family, family_of

_MOST_BYTES = 12 << 20  # for one name: a second or two
_TEXT_IS_QUICKER = 12
_LONGEST = 360


class Former(NamedTuple):
    release: str  # its package and version
    note: str  # why it was deprecated
    home: str  # the other package that it was re-exported from
    heirs: tuple[str, ...] = ()  # the names of what a comparison of the two releases takes for it
    is_same_item: bool = False  # the first of those, and no mere guess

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
    for release in earlier_on_disk(crate):
        with suppress(CbhError, OSError):
            budget -= 0 if release.is_indexed and not release.is_giant else _cost(release)
            if budget < 0:
                break
            is_worth_it = (may_index or release.is_indexed) and has_word(release, names[-1])
            outer = at_path(release, tuple(names[:-1])) if is_worth_it else None
            if outer and (found := inside(outer, (names[-1], ANY))):
                return _described(Pairing(release, crate), tuple(names), outer, found)
    return None


def _cost(release: ApiCrate) -> int:
    """In bytes of source to index. A giant crate is mostly searched as text, which is far quicker."""
    return release.size // _TEXT_IS_QUICKER if release.is_giant else release.size


def _described(pairing: Pairing, path: Path, outer: Found, found: Found) -> Former:
    release, item = pairing.old, found.item
    home = item.path.removeprefix("$").partition("::")[0] if item.kind == "reexport" else found.crate.package
    was = Former(
        f"{release.package} {release.version}",
        note_of(found),
        home if family_of(home) != family(release) else "",
    )
    if was.successors or was.home:
        return was
    successors = Successors(pairing, tuple)
    successors.is_thorough = not (release.is_giant or pairing.new.is_giant)
    parent = at_path(pairing.new, path[:-1])
    heir = successors.guess(Lost(path, found, outer, parent and Candidate(path[:-1], parent)), by_docs=True)
    if heir is None:
        return was
    return was._replace(
        heirs=tuple([one[-1] for one in (heir.path, *heir.others)]),
        is_same_item=heir.grounds is Grounds.SAME_ITEM,
    )
