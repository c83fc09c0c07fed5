"""What took the place of an item: by its authors' word, or else by its name, its docs and its signature."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from grammar.errors import CbhError
from grammar.wording import clipped
from resolver.api.history import changelog, guides
from resolver.api.history.pairing import Pairing
from resolver.api.history.public_names import Path, at_path, contents, identity, is_public, key_of, trait_of
from resolver.api.history.records import GuideSection
from resolver.api.history.releases import has_word
from resolver.api.history.replacement_phrases import names_in
from resolver.api.index import MEMBER_KINDS, TYPE_KINDS
from resolver.api.library import ApiCrate
from resolver.api.likeness import ALIKE, are_opposites, likeness
from resolver.api.read import implementations, type_members
from resolver.api.read.path_walk import Found
from resolver.api.search.scoring import stems_of
from resolver.api.synonyms import FILLER
from resolver.api.words import summary, words

LONGEST_QUOTE = 420
_SAME_DOCS = 0.6
_ENOUGH = 0.6  # points for a guess
_MOST_OTHERS = 2
_MOST_STEPS = 3
_MOST_COMPARED = 16
_OF_VALUES = frozenset({"field", "function", "const", "static"})


class Grounds(StrEnum):
    DEPRECATION = "deprecation"
    CHANGELOG = "changelog"
    GUIDE = "guide"
    SAME_ITEM = "same item"  # by another path, by an alias in its docs, or with the same name or docs
    GUESS = "guess"


class Candidate(NamedTuple):
    path: Path
    found: Found


class Lost(NamedTuple):
    path: Path
    old: Found
    parent: Found | None  # in the old release
    home: Candidate | None  # what has become of that


class Successor(NamedTuple):
    """Without `found`, the authors said something that names no item of the new release."""

    path: Path
    found: Found | None
    grounds: Grounds
    quote: str = ""
    is_same_item: bool = False
    others: tuple[Path, ...] = ()


def _note_of(found: Found) -> str:
    return re.sub(r"^(?:with cfg\(.*?\) ?)*(?:since [^\s:]+)?(?:: |$)", "", found.item.deprecated or "")


def _sort(found: Found) -> str:
    kind = found.item.kind
    return "type" if kind in TYPE_KINDS else "function" if kind == "method" else kind.removeprefix("assoc_")


def _unlikeness(new: Found, old: Found) -> tuple[bool, bool]:
    """A method's successor is sooner a method than a free function of the same name."""
    return _sort(new) != _sort(old), new.item.kind != old.item.kind


def _shared(one: set[str] | frozenset[str], other: set[str] | frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


class Successors:
    def __init__(self, pairing: Pairing, between: Callable[[], Sequence[ApiCrate]]) -> None:
        self._pairing = pairing
        self._between = between
        self._said: dict[object, frozenset[str]] = {}
        self.is_thorough = True  # it fetches the releases between, and guesses beyond an item's own parent
        self.unread: dict[str, None] = {}  # the releases between that could not be had

    @cached_property
    def guides(self) -> list[GuideSection]:
        return guides.guide_sections(self._pairing.old, self._pairing.new)

    @cached_property
    def _releases(self) -> Sequence[ApiCrate]:
        return self._between()

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Candidate, Found | None]]]:
        """The new release's paths, each with what the old one had there."""
        table: dict[str, list[tuple[Candidate, Found | None]]] = {}
        for path, old, new in sorted(self._pairing.pairs, key=lambda pair: "prelude" in pair.path):
            if new is not None and is_public(new):
                table.setdefault(path[-1], []).append((Candidate(path, new), old))
        return table

    @cached_property
    def _fresh(self) -> list[Candidate]:
        kept = {identity(one.found) for listed in self._by_name.values() for one, old in listed if old}
        fresh = [
            one for listed in self._by_name.values() for one, _ in listed if identity(one.found) not in kept
        ]
        return list({identity(one.found): one for one in reversed(fresh)}.values())

    @cached_property
    def _fresh_anywhere(self) -> list[Candidate]:
        """Without the members of types, which replace nothing outside their own type."""
        return [one for one in self._fresh if one.found.item.kind not in MEMBER_KINDS or trait_of(one.found)]

    def of(self, lost: Lost) -> Successor | None:
        home = lost.home
        if same := self._by_another_path(lost):
            return same
        said = None
        for grounds, quote, names in self._words(lost):
            if named := self._resolved([guides.in_full(name, quote) for name in names], home, lost.old):
                is_renamed = _sort(named[0].found) == _sort(lost.old) and "merged" not in quote
                return _chosen(named, grounds, quote, is_renamed)
            said = said or Successor((), None, grounds, clipped(quote, LONGEST_QUOTE))
        found = self._namesake(lost, home) or self.guess(lost)
        return found._replace(quote=said.quote) if found and said else found or said

    def path_to(self, new: Found) -> Path:
        listed = [
            one.path
            for one, _ in self._by_name.get(new.item.name, ())
            if identity(one.found) == identity(new)
        ]
        return listed[0] if listed else tuple(new.item.path.split("::"))

    def of_deprecated(self, path: Path, found: Found) -> Successor | None:
        parent = at_path(self._pairing.new, path[:-1])
        named = self._resolved(_names(_note_of(found)), parent and Candidate(path[:-1], parent), found)
        named = [one for one in named if identity(one.found) != identity(found)]
        return _chosen(named, Grounds.DEPRECATION, "", False) if named else None

    def of_reused_name(self, lost: Lost) -> Successor | None:
        """A name that now means something else may have been deprecated on the way."""
        for grounds, quote, names in self._words(lost):
            named = [
                one for one in self._resolved(names, lost.home, lost.old) if one.path[-1] != lost.path[-1]
            ]
            if named and grounds is Grounds.DEPRECATION:
                return _chosen(named, grounds, quote, False)
        return None

    def _by_another_path(self, lost: Lost) -> Successor | None:
        for one, old in self._by_name.get(lost.old.item.name, ()):
            if identity(old) == identity(lost.old):
                return Successor(one.path, one.found, Grounds.SAME_ITEM, is_same_item=True)
        return None

    def _words(self, lost: Lost) -> Iterator[tuple[Grounds, str, list[str]]]:
        """What the authors say of it, with the names that they give."""
        old, new, name = self._pairing.old, self._pairing.new, lost.path[-1]
        is_member = lost.old.item.kind in MEMBER_KINDS
        owners = {*lost.path[-2:-1], *lost.old.item.path.split("::")[-2:-1]} if is_member else set()
        if noted := deprecation(old, lost.old, name):
            yield Grounds.DEPRECATION, *noted
        for quote, names in guides.advice(self.guides, name, owners):
            yield Grounds.GUIDE, quote, names
        changes = changelog.history(new, name, owners)
        changes = [
            one
            for one in changes
            if one.package != new.package or changelog.is_between(one.version, old.version, new.version)
        ]
        for change in reversed(changes):
            yield Grounds.CHANGELOG, f"changelog {change}", guides.in_order(change.successors, change.text)
        paths = [lost.path]
        for release in reversed(self._releases) if self.is_thorough else ():
            for path in paths[-_MOST_STEPS:]:
                found = self._in_release(release, path, lost.old)
                if noted := found and deprecation(release, found, path[-1]):
                    yield Grounds.DEPRECATION, *noted
                    paths += [(*path[:-1], one.rpartition("::")[2]) for one in noted[1][:1]]

    def _in_release(self, release: ApiCrate, path: Path, like: Found) -> Found | None:
        try:
            return at_path(release, path, key_of(like)[1]) if has_word(release, path[-1]) else None
        except (CbhError, OSError):
            if release.library.hooks.cancelled():
                raise
            self.unread[release.version] = None
            return None

    def _resolved(self, names: Sequence[str], home: Candidate | None, old: Found) -> list[Candidate]:
        """For each name, the item of that name beside the old one, or else the likeliest anywhere."""
        found = []
        for name in names:
            *outer, last = name.split("::")
            beside = list(_in(home, last)) if home and outer[-1:] in ([], ["Self"], [*home.path[-1:]]) else []
            anywhere = [
                one for one, _ in self._by_name.get(last, ()) if [*one.path[-1 - len(outer) : -1]] == outer
            ]
            if not anywhere and outer and outer[-1].islower():  # the crate's name, or a module that has moved
                anywhere, outer = [one for one, _ in self._by_name.get(last, ())], []
            if (
                not outer
                and len({identity(one.found) for one in anywhere if one.found.item.kind in MEMBER_KINDS}) > 1
            ):
                anywhere = [one for one in anywhere if one.found.item.kind not in MEMBER_KINDS]
            found += sorted(beside or anywhere, key=lambda one: _unlikeness(one.found, old))[:1]
        return found

    def _namesake(self, lost: Lost, home: Candidate | None) -> Successor | None:
        old, name = lost.old, lost.path[-1]
        is_member = old.item.kind in MEMBER_KINDS
        aliased = [one for one in self._fresh if name in one.found.item.aliases.split()]
        if aliased := [one for one in aliased if not is_member or (home and one.path[:-1] == home.path)]:
            return _chosen(aliased, Grounds.SAME_ITEM, "its docs keep the old name as an alias", True)
        namesakes = [one for one in self._fresh if one.path[-1] == name and _sort(one.found) == _sort(old)]
        if is_member:  # a trait may have been split, but many types have a `new`
            namesakes = [one for one in namesakes if trait_of(one.found) and trait_of(old)]
        else:
            namesakes = [one for one in namesakes if one.found.item.kind not in MEMBER_KINDS]
        if old.item.kind == "module":
            namesakes = [one for one in namesakes if not self._is_detour(old, one)]
        ranked = sorted(namesakes, key=lambda one: -self._docs(old, one.found))
        if ranked and (
            self._docs(old, ranked[0].found) >= _SAME_DOCS or (len(ranked) == 1 and len(words(name)) > 1)
        ):
            return _chosen(ranked[:1], Grounds.SAME_ITEM, "", True)
        return None

    def _is_detour(self, old: Found, module: Candidate) -> bool:
        """A module is no successor if most of the old one's names are now nearer the root than its own."""
        kept = [self._by_name[name] for name, _ in contents(old) if name in self._by_name]
        nearer = [any(len(one.path) <= len(module.path) for one, _ in listed) for listed in kept]
        return 2 * sum(nearer) > len(kept)

    def _stems(self, found: Found) -> frozenset[str]:
        key = identity(found)
        if key not in self._said:
            self._said[key] = frozenset(stems_of(summary(found.item.docs)) - FILLER)
        return self._said[key]

    def _docs(self, old: Found, new: Found) -> float:
        """From 0 to 1. An item that is renamed mostly keeps its first sentence."""
        return _shared(self._stems(old), self._stems(new))

    def _shortlist(self, lost: Lost, candidates: list[Candidate]) -> list[Candidate]:
        """`likeness` is too slow to compare each lost name with every name of a large module."""
        if len(candidates) <= _MOST_COMPARED:
            return candidates
        name = lost.path[-1].lower()
        own, said = stems_of(lost.path[-1]), self._stems(lost.old)

        def promise(one: Candidate) -> float:
            by_name = _shared(own, stems_of(one.path[-1])) + 0.2 * (name[:3] in one.path[-1].lower())
            return by_name + _shared(said, self._stems(one.found))

        return nlargest(_MOST_COMPARED, candidates, key=promise)

    def guess(self, lost: Lost, by_docs: bool = False) -> Successor | None:
        """With `by_docs`, only what is new and keeps the old docs: the caller weighs names itself."""
        old, name, home = lost.old, lost.path[-1], lost.home
        was = contents(lost.parent) if lost.parent else {}
        beside = {
            Candidate((*home.path, key[0]), found): key in was
            for key, found in (contents(home.found).items() if home else ())
            if home
        }
        near = [
            one
            for one in self._shortlist(lost, list(beside))
            if is_public(one.found) and (not beside[one] or likeness(name, one.path[-1]) > ALIKE)
        ]
        is_member = old.item.kind in MEMBER_KINDS and not trait_of(old)
        far = self._fresh_anywhere if self.is_thorough and not is_member else []
        far = self._shortlist(lost, far)
        scored: dict[object, tuple[float, Candidate]] = {}
        for bonus, listed in ((0.0, far), (0.2, near)):
            for one in listed:
                is_old = bonus and (one.path[-1], key_of(one.found)[1]) in was
                if by_docs and (is_old or self._docs(old, one.found) < _SAME_DOCS):
                    continue
                if points := self._points(name, old, one):
                    scored[identity(one.found)] = points + (-0.2 if is_old else bonus), one
        if old.item.kind == "module":
            scored = {key: pair for key, pair in scored.items() if not self._is_detour(old, pair[1])}
        ranked = sorted(scored.values(), key=lambda pair: (-pair[0], pair[1].path))
        best = [one for points, one in ranked if points >= max(_ENOUGH, ranked[0][0] - 0.2)]
        if not best:
            fields = [one for one, is_old in beside.items() if not is_old and one.found.item.kind == "field"]
            is_replaced = old.item.kind == "field" and 0 < len(fields) <= 1 + _MOST_OTHERS and not by_docs
            return _chosen(fields, Grounds.GUESS, "", False) if is_replaced else None
        best = [one for one in best if summary(one.found.item.docs) == summary(old.item.docs) != ""] or best
        said = summary(old.item.docs)
        if (
            len(best) == 1
            and best[0] in near
            and (best[0].path[-1], key_of(best[0].found)[1]) not in was
            and len(self._stems(old)) > 2
            and said == summary(best[0].found.item.docs)
        ):
            return _chosen(best, Grounds.SAME_ITEM, "", _sort(best[0].found) == _sort(old))
        return _chosen(best, Grounds.GUESS, "", False)

    def _points(self, name: str, old: Found, one: Candidate) -> float:
        new = one.found
        sorts = {_sort(old), _sort(new)}
        # A field may become a getter, and `zero()` may become `ZERO`.
        if len(sorts) > 1 and not (sorts <= _OF_VALUES and name.lower() == one.path[-1].lower()):
            return 0
        docs = self._docs(old, new)
        is_related = (
            docs
            or name.lower()[:3] in one.path[-1].lower()
            or not set(words(name)).isdisjoint(words(one.path[-1]))
        )
        if (not is_related and _sort(old) not in ("field", "variant")) or are_opposites(name, one.path[-1]):
            return 0
        points = likeness(name, one.path[-1]) + (docs if docs >= _SAME_DOCS else docs / 2)
        inside = [{key[0] for key in contents(each)} for each in (old, new)]
        points += 0.5 * _shared(*inside)
        shapes = [
            re.sub(rf"\b{re.escape(each.item.name)}\b|\s", "", each.item.signature) for each in (old, new)
        ]
        points += 0.3 * (shapes[0] == shapes[1] and bool(re.search(r"[(:]", shapes[0])))
        return points - 0.3 * (new.item.deprecated is not None)


def _in(home: Candidate, name: str) -> Iterator[Candidate]:
    inside = [found for key, found in contents(home.found).items() if key[0] == name]
    if not inside and implementations.has_members(home.found):
        inside = [one.found for one in type_members.members_named(home.found, name)]
    return (Candidate((*home.path, name), found) for found in inside)


def _chosen(named: Sequence[Candidate], grounds: Grounds, quote: str, is_same_item: bool) -> Successor:
    others = tuple([one.path for one in named[1 : 1 + _MOST_OTHERS]])
    return Successor(*named[0], grounds, clipped(quote, LONGEST_QUOTE), is_same_item and not others, others)


def _names(note: str) -> list[str]:
    """A note often has no backticks."""
    names = names_in(note) or re.findall(r"(?i)\b(?:use|to|with|by|of) (\w+)(?:\(\))?(?: instead|\.?$)", note)
    return guides.in_order(names, note)


def deprecation(release: ApiCrate, found: Found, name: str) -> tuple[str, list[str]] | None:
    """The item's deprecation note as a sentence, with the names that it suggests."""
    note = _note_of(found)
    return (
        (f"{release.package} {release.version} deprecated `{name}`: {note}", _names(note)) if note else None
    )
