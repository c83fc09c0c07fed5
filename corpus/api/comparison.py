"""Reads every path that rustdoc lists, and looks for what the index has that rustdoc does not."""

from typing import NamedTuple

from corpus.api.expected import UNDESCRIBED, Described, Expected
from grammar.errors import CbhError
from resolver.api.index import ROOT, last_segment
from resolver.api.library import ApiCrate
from resolver.api.read import implementations, type_members
from resolver.api.read.availability import availability
from resolver.api.read.item_paths import find
from resolver.api.read.path_walk import Found, Walk, preferred_first


class Verdict(NamedTuple):
    crate: str
    expected: int
    missed: list[str]  # not read, or read as something that this build leaves out
    offered: int
    invented: list[str]
    undecided: list[str]  # not in rustdoc's, and behind a cfg that only a build script knows
    impls: int  # pairs of a type and a trait that its crate implements for it
    missed_impls: list[str]
    made_impls: int  # the pairs that the index has from proc macros
    invented_impls: list[str]


def _read(crate: ApiCrate, path: str, kind: str) -> Found | None:
    try:
        found = [member for member in find(crate.library, path).members if member.source is None]
    except CbhError:
        return None
    # Without rust-src, a re-export of std is known only as that.
    kinds = (kind, "reexport", "crate" if kind == "module" else "")
    return next((m.found for m in found if m.found.item.kind in kinds and m.found.is_built), None)


def _offered(outer: Found) -> dict[tuple[str, str], Found]:
    """What the index says is inside a module or a type in this build."""
    walk = Walk()
    named = [
        (name, one) for name in set(walk.names(outer)) for one in preferred_first(walk.child(outer, name))
    ]
    if outer.item.kind in ("struct", "enum", "union"):
        named += [
            (one.item.name, one) for one in type_members.inherent(outer, implementations.own_impls(outer))
        ]
    return {(name, one.item.kind.replace("crate", "module")): one for name, one in named if one.is_built}


def _traits(found: Found) -> tuple[set[str], set[str]]:
    """The names of those that a type has in this build: all of them, and the ones from proc macros."""
    names: set[str] = set()
    made: set[str] = set()
    for one in implementations.own_impls(found):
        if one.is_built and one.impl.trait_name:
            trait = one.trait()
            name = trait.item.name if trait else last_segment(one.std_path or one.impl.trait_name)
            names.add(name)
            made.update([name] if one.impl.made_by else [])
    return names, made


def compare(crate: ApiCrate, expected: Expected) -> Verdict:
    paths = expected.paths(crate)
    public = [key for key, entry in paths.items() if not entry.is_hidden]
    missed = [f"{path} ({kind})" for path, kind in public if _read(crate, path, kind) is None]
    holders: dict[int, tuple[str, Described, Found | None]] = {
        0: (crate.name, expected.root(crate), Found(crate, ROOT))
    }
    for (path, kind), (described, _) in paths.items():
        is_new = described.item and id(described.item) not in holders
        if is_new and kind in ("module", "struct", "enum", "union", "trait"):
            holders[id(described.item)] = path, described, _read(crate, path, kind)
    offered = 0
    invented: list[str] = []
    undecided: list[str] = []
    impls = made_impls = 0
    missed_impls: list[str] = []
    invented_impls: list[str] = []
    for path, described, found in holders.values():
        if found and described.kind in ("struct", "enum", "union"):
            wanted, (traits, made) = expected.traits(described), _traits(found)
            impls, made_impls = impls + len(wanted), made_impls + len(made)
            missed_impls += [f"{path}: {name}" for name in sorted(wanted - traits)]
            invented_impls += [f"{path}: {name}" for name in sorted(made - wanted)]
        known = expected.names(described) if described.kind == "module" else expected.members(described)
        for (name, kind), one in _offered(found).items() if found else ():
            offered += 1
            is_from_std = one.crate.is_std or kind == "reexport"  # a glob over std has no JSON to open
            if (name, kind) not in known and (name, UNDESCRIBED) not in known and not is_from_std:
                (invented if availability(one.gates).enabled else undecided).append(
                    f"{path}::{name} ({kind})"
                )
    name = f"{crate.package}@{crate.version}"
    return Verdict(
        name,
        len(public),
        missed,
        offered,
        invented,
        undecided,
        impls,
        missed_impls,
        made_impls,
        invented_impls,
    )
