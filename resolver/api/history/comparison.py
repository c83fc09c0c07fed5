"""Two releases side by side: what became of each public path of the older one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from resolver.api.history.differences import Aspect, Difference, differences
from resolver.api.history.pairing import Pairing
from resolver.api.history.public_names import (
    Path,
    at_path,
    identity,
    inside,
    is_public,
    key_of,
    trait_of,
)
from resolver.api.history.successors import Candidate, Grounds, Lost, Successor, Successors
from resolver.api.index import ROOT, TYPE_KINDS
from resolver.api.library import ApiCrate
from resolver.api.read import implementations
from resolver.api.read.path_walk import Found
from resolver.api.read.signatures import Term
from resolver.api.read.user_paths import family

_OF_A_REUSED_NAME = (Aspect.GENERICS, Aspect.KIND)


class Fate(NamedTuple):
    path: Path
    old: Found
    new: Found | None  # what has the name now, in its parent or in the successor of that
    new_path: Path
    successor: Successor | None = None
    differences: tuple[Difference, ...] = ()

    @property
    def heir(self) -> Found | None:
        return self.new or (self.successor and self.successor.found)


class Comparison:
    """`between` gives the releases whose deprecation notes may tell more. It is called when one is needed."""

    def __init__(
        self, old: ApiCrate, new: ApiCrate, between: Callable[[], Sequence[ApiCrate]] = tuple
    ) -> None:
        self.old, self.new = old, new
        self.pairing = Pairing(old, new)
        self.successors = Successors(self.pairing, between)
        self._fates: dict[tuple[Path, object], Fate] = {}
        self._names: dict[object, str] = {}
        self._heirs: dict[tuple[Path, object], Fate] = {}

    @cached_property
    def _paths(self) -> dict[object, Path]:
        paths: dict[object, Path] = {}
        for pair in sorted(self.pairing.pairs, key=lambda pair: ("prelude" in pair.path, pair.new is None)):
            if pair.old:
                paths.setdefault(identity(pair.old), pair.path)
        return paths

    def path_of(self, old: Found) -> Path | None:
        """None for what is no part of the old release's API."""
        if old.crate is self.old and old.stand_in is None:
            return tuple(old.item.path.split("::")) if old.number != ROOT else ()
        return self._paths.get(identity(old))

    def at(self, path: Path, old: Found) -> Fate:
        key = path, identity(old)
        if key not in self._fates:
            fate = self._placed(path, old)
            found: list[Difference] = []
            if fate.new is None:
                heir = fate.successor and fate.successor.found
                aspect = Aspect.RENAMED if heir and fate.new_path[-1] != path[-1] else Aspect.MOVED
                is_sure = heir and fate.successor and fate.successor.is_same_item
                found.append(Difference(aspect if is_sure else Aspect.REMOVED))
            if fate.heir and (fate.new or found[0].aspect is not Aspect.REMOVED):
                found += differences(old, fate.heir, self.renamed)
            if any(one.aspect is Aspect.DEPRECATED for one in found) and fate.new:
                fate = fate._replace(successor=self.successors.of_deprecated(fate.new_path, fate.new))
            elif (
                fate.new
                and old.item.kind in TYPE_KINDS
                and any(one.aspect in _OF_A_REUSED_NAME for one in found)
            ):
                fate = fate._replace(successor=self.successors.of_reused_name(Lost(path, old, None, None)))
            if fate.new and (trait := self._other_trait(old, fate.new)):
                found.insert(0, Difference(Aspect.TRAIT, trait.item.name))
                home = self.successors.path_to(trait)
                fate = fate._replace(successor=Successor((*home, path[-1]), fate.new, Grounds.SAME_ITEM))
            self._fates[key] = fate._replace(differences=tuple(found))
        return self._fates[key]

    def _other_trait(self, old: Found, new: Found) -> Found | None:
        """The trait that a method now comes from, if a caller did not have to import that before."""
        was, now = trait_of(old), trait_of(new)
        if now is None or now.crate.is_std or old.item.kind != "method":
            return None
        return None if was and self.renamed(Term(was.item.name, (), was)) == now.item.name else now

    def _outer(self, path: Path) -> Fate | None:
        """What became of the module or the type at a path."""
        old = at_path(self.old, path)
        if old is None and path:
            numbers = self.old.index.unexported.get("::".join(path), ())
            old = Found(self.old, numbers[0]) if numbers else None
        return old and self._placed(path, old)

    def _placed(self, path: Path, old: Found, outer: Fate | None = None) -> Fate:
        """With no differences yet, since those depend on what other types are called now."""
        if not path:
            return Fate((), old, Found(self.new, ROOT), ())
        key = path, identity(old)
        if key not in self._heirs:
            outer = outer or self._outer(path[:-1])
            parent = outer and outer.heir
            new = parent and inside(parent, (path[-1], key_of(old)[1]), trait_of(old))
            new_path = (*(outer.new_path if outer else path[:-1]), path[-1])
            home = Candidate(outer.new_path, parent) if outer and parent else None
            self._heirs[key] = fate = Fate(path, old, new, new_path)
            if new is None and (
                successor := self._in_successor(old, outer)
                or self.successors.of(Lost(path, old, outer and outer.old, home))
            ):
                self._heirs[key] = fate._replace(successor=successor, new_path=successor.path or new_path)
        return self._heirs[key]

    def _in_successor(self, member: Found, owner: Fate | None) -> Successor | None:
        """A type's name may stay for something else, while its members go with its successor."""
        if owner is None or owner.new is None or owner.old.item.kind not in TYPE_KINDS:
            return None
        successor = self.at(owner.path, owner.old).successor
        found = successor and successor.found and inside(successor.found, key_of(member))
        if not (successor and found):
            return None
        return Successor((*successor.path, member.item.name), found, Grounds.SAME_ITEM, is_same_item=True)

    def of_member(self, owner: Found, member: Found) -> Fate | None:
        """For a method that may come from a trait or through `Deref`, as the type has it."""
        path = self.path_of(owner)
        if path is None:
            return None
        outer = self._placed(path, owner)
        fate = self._placed((*path, member.item.name), member, outer)
        if own := trait_of(member) and self.path_of(member):
            of_trait = self.at(own, member)
            if outer.heir is None or identity(of_trait.new) == identity(fate.new):
                return of_trait  # it is the trait that has changed
        return self.at((*path, member.item.name), member)

    def renamed(self, term: Term) -> str:
        """What the new release calls a type of the old one."""
        key = term.name, identity(term.item) if isinstance(term.item, Found) else None
        if key not in self._names:
            self._names[key] = self._new_name(term)
        return self._names[key]

    def _new_name(self, term: Term) -> str:
        old = term.item
        path = self.path_of(old) if isinstance(old, Found) and family(old.crate) == family(self.old) else None
        fate = self._placed(path, old) if path and isinstance(old, Found) else None
        if fate is None or fate.heir is None or (fate.successor and not fate.successor.is_same_item):
            return term.name
        return implementations.aliased(fate.heir)[-1].item.name

    def changed(self) -> Iterator[Fate]:
        """Each change once: not again by a longer path, nor for what is inside something that is gone."""
        told: set[object] = set()
        silent: set[Path] = set()
        for path, old, new in sorted(self.pairing.pairs, key=lambda pair: "prelude" in pair.path):
            if old is None or not is_public(old):
                continue
            if path[:-1] in silent or (identity(old), identity(new)) in told:
                silent.add(path)
                continue
            told.add((identity(old), identity(new)))
            fate = self.at(path, old)
            if fate.differences:
                yield fate
                if fate.differences[0].aspect in (Aspect.REMOVED, Aspect.FEATURE):
                    silent.add(path)
