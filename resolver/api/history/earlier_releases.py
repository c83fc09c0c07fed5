"""What became of a path that is gone, by the crate's guides and by the earlier releases that are on disk."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.history import guides
from resolver.api.history.pairing import Pairing
from resolver.api.history.public_names import ANY, Path, at_path, inside, is_partial_module
from resolver.api.history.releases import earlier_on_disk, has_word
from resolver.api.history.successors import LONGEST_QUOTE, Candidate, Grounds, Lost, Successors, deprecation
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import family, family_of

_MOST_BYTES = 12 << 20  # for one name: a second or two
_TEXT_IS_QUICKER = 12
_MOST_NAMES = 500  # of a module in a partial index, to be compared between two releases


class Former(NamedTuple):
    fact: str = ""  # what the authors said of it, or where it came from
    successors: frozenset[str] = frozenset()  # the names that they give
    home: str = ""  # the other package that it was re-exported from
    heirs: tuple[str, ...] = ()  # the names of what a comparison of the two releases takes for it
    is_same_item: bool = False  # the first of those, and no mere guess


def former(crate: ApiCrate, names: Sequence[str], may_index: bool = True) -> Former | None:
    """`names` follow the crate's in the path. Nothing is downloaded."""
    was = None
    for release, outer, found in _in_earlier_releases(crate, tuple(names), may_index):
        with suppress(CbhError, OSError):
            was = _described(Pairing(release, crate), tuple(names), outer, found)
            break
    return was if was and (was.successors or was.home) else _by_guide(crate, names) or was


def former_meaning(crate: ApiCrate, names: Sequence[str], may_index: bool = True) -> Former | None:
    """For a name that is still there: an earlier release may have retired it, before it was used anew."""
    for release, _, found in _in_earlier_releases(crate, tuple(names), may_index):
        if noted := deprecation(release, found, names[-1]):
            return _said(*noted)
    return None


def _in_earlier_releases(
    crate: ApiCrate, path: Path, may_index: bool
) -> Iterator[tuple[ApiCrate, Found, Found]]:
    """The newest first, each with the item's parent and the item."""
    budget = _MOST_BYTES
    for release in earlier_on_disk(crate):
        with suppress(CbhError, OSError):
            budget -= 0 if release.is_indexed and not release.is_giant else _cost(release)
            if budget < 0:
                break
            is_worth_it = (may_index or release.is_indexed) and has_word(release, path[-1])
            outer = at_path(release, path[:-1]) if is_worth_it else None
            if outer and (found := inside(outer, (path[-1], ANY))):
                yield release, outer, found


def _cost(release: ApiCrate) -> int:
    """In bytes of source to index. A giant crate is mostly searched as text, which is far quicker."""
    return release.size // _TEXT_IS_QUICKER if release.is_giant else release.size


def _has_too_many_names(found: Found) -> bool:
    return is_partial_module(found) and len(found.crate.index.names(found.number)) > _MOST_NAMES


def _said(quote: str, names: Sequence[str]) -> Former:
    return Former(clipped(quote, LONGEST_QUOTE), frozenset(names))


def _by_guide(crate: ApiCrate, names: Sequence[str]) -> Former | None:
    """Code from memory meets the same changes as an upgrade does, with no earlier release at hand."""
    owners = [name for name in names[-2:-1] if name[0].isupper()]
    for quote, given in guides.advice(guides.guide_sections(None, crate), names[-1], owners):
        return _said(f"{crate.package}'s {quote}", [one.removeprefix(f"{crate.name}::") for one in given])
    return None


def _described(pairing: Pairing, path: Path, outer: Found, found: Found) -> Former:
    release, item = pairing.old, found.item
    home = item.path.removeprefix("$").partition("::")[0] if item.kind == "reexport" else found.crate.package
    noted = deprecation(release, found, path[-1])
    was = _said(*noted) if noted else Former()
    if family_of(home) != family(release):
        fact = f"{release.package} {release.version} re-exported `{path[-1]}` from {home}"
        return was._replace(fact=fact, home=home)
    if was.successors:
        return was
    successors = Successors(pairing, tuple)
    successors.is_thorough = not (release.is_giant or pairing.new.is_giant)
    parent = at_path(pairing.new, path[:-1])
    if any(one and _has_too_many_names(one) for one in (outer, parent)):
        return was
    heir = successors.guess(Lost(path, found, outer, parent and Candidate(path[:-1], parent)), by_docs=True)
    if heir is None:
        return was
    return was._replace(
        heirs=tuple([one[-1] for one in (heir.path, *heir.others)]),
        is_same_item=heir.grounds is Grounds.SAME_ITEM,
    )
