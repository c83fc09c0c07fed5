"""From what rustc or the user calls an item to the item in the index."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from expander.nameres.module_files import bytes_of
from expander.prelude import PRIMITIVES
from grammar.errors import CbhError
from plugin.hints.error_case import ErrorCase
from resolver.api.index import HIDDEN, NONE, PRIVATE, ROOT, TYPE_KINDS, UNNAMEABLE
from resolver.api.library import ApiCrate
from resolver.api.read import type_members
from resolver.api.read.path_walk import Found, Walk, preferred_first
from resolver.api.read.user_paths import family, family_of, named_for_user
from resolver.api.std_items import PRELUDE, SYSROOT
from resolver.cargo import CargoCrate

OWNERS = TYPE_KINDS | {"trait"}
_LARGEST_SURFACE = 50_000  # names


class ItemAtPath(NamedTuple):
    path: str  # as the user would write it
    found: Found


def root_of(case: ErrorCase, name: str) -> Found | None:
    crate = case.dependencies.get(name) or case.library.std(name)
    return None if crate is None else Found(crate, ROOT)


def children(outer: Found, name: str) -> list[Found]:
    if outer.item.kind in OWNERS:
        return [member.found for member in type_members.members_named(outer, name)]
    return preferred_first(Walk(thorough=True).child(outer, name))


def descend(start: Found, names: list[str]) -> tuple[list[Found], int]:
    """Resolves the longest prefix of the path that exists. Gives its items and its length."""
    found = [start]
    for length, name in enumerate(names):
        inner = [one for outer in found for one in children(outer, name)]
        if not inner:
            return found, length
        found = inner
    return found, len(names)


def resolve(case: ErrorCase, path: list[str]) -> list[Found]:
    root = root_of(case, path[0]) if path else None
    found, length = descend(root, path[1:]) if root else ([], -1)
    return found if length == len(path) - 1 else []


def is_visible(found: Found) -> bool:
    """Code that can name a private type is taken to see its members too."""
    item = found.item
    is_private = item.flags & PRIVATE and not (
        item.owner != NONE and found.crate.index.item(item.owner).flags & (PRIVATE | UNNAMEABLE)
    )
    return not (found.is_hidden or item.flags & HIDDEN or is_private or item.unstable)


def contents(module: ItemAtPath) -> list[ItemAtPath]:
    walk = Walk()
    return [
        ItemAtPath(f"{module.path}::{name}", found)
        for name in dict.fromkeys(walk.names(module.found))
        for found in walk.child(module.found, name)
        if is_visible(found)
    ]


@cache
def surface(name: str, crate: ApiCrate) -> list[ItemAtPath]:
    """A crate's public items, re-exports included, each by its shortest path that is not a prelude's."""
    queue, preludes = deque([ItemAtPath(name, Found(crate, ROOT))]), deque[ItemAtPath]()
    named: dict[object, ItemAtPath] = {}
    while (queue or preludes) and len(named) < _LARGEST_SURFACE:
        for one in contents((queue or preludes).popleft()):
            found, last = one.found, one.path.rpartition("::")[2]
            key = found.crate, found.number, found.stand_in, last
            if key not in named or (found.is_built and not named[key].found.is_built):
                named[key] = one
                if found.item.kind in ("module", "crate") and found.crate.is_std == crate.is_std:
                    (preludes if last == "prelude" else queue).append(one)
    return list(named.values())


def declares(crate: ApiCrate, keywords: str, name: str, in_trait: bool = False) -> bool:
    """Searches the crate's text for the name, so that a crate without it need not be indexed."""
    pattern = re.compile(rf"\b(?:{keywords})\W(?:r#)?{re.escape(name)}\b".encode())
    return any(
        not in_trait or text.rfind(b"pub trait ", 0, at.start()) > text.rfind(b"\nimpl", 0, at.start())
        for text in _texts(crate)
        if name.encode() in text
        for at in pattern.finditer(text)
    )


def may_inherit(crate: ApiCrate, other: ApiCrate, name: str) -> bool:
    """Whether `other`'s item may be the one that `crate` lacks, and no mere namesake.

    It is if they are parts of one project, or if `crate` depends on `other` and uses that item.
    """
    if family(crate) == family(other):
        return True
    source = crate.crate
    declared = source.manifest.dependencies if isinstance(source, CargoCrate) else ()
    paths = [f"{one.name.replace('-', '_')}::" for one in declared if family_of(one.package) == family(other)]
    uses = [re.compile(rf"\b{path}[\w\s:,{{}}]*\b{re.escape(name)}\b".encode()) for path in paths]
    return any(use.search(text) for use in uses for text in _texts(crate))


@cache
def _texts(crate: ApiCrate) -> list[bytes]:
    texts = []
    with suppress(CbhError, OSError):
        for folder, inner, names in os.walk(os.path.dirname(crate.crate.root)):
            inner[:] = [name for name in inner if name != "target" and not name.startswith(".")]
            for name in names:
                if name.endswith(".rs"):
                    texts.append(bytes_of(os.path.join(folder, name)))
    return texts


def bare_path(spelled: str) -> list[str]:
    """`a::B` of `&mut a::B<C>` or `impl a::B + C`. Empty for a tuple, a function and the like."""
    if re.match(r"&*(?:for<|(?:unsafe |extern \S+ )*fn\()", spelled):
        return []
    found = re.match(r"(?:&(?:'\w+ )?(?:mut )?|\(?dyn |impl (?:for<.*?> )?)*([\w:#]+)", spelled)
    return found[1].replace("r#", "").strip(":").split("::") if found else []


def type_spelled(case: ErrorCase, spelled: str, kinds: frozenset[str] = OWNERS) -> ItemAtPath | None:
    """A type or trait as rustc prints it: by its name alone when no other crate has that name."""
    path = bare_path(spelled)
    if not path:
        return None
    name = path[-1]
    if path == [name] and name in PRELUDE:
        path = PRELUDE[name].split("::")
    if len(path) > 1 and (found := [one for one in resolve(case, path) if one.item.kind in kinds]):
        return ItemAtPath("::".join(path), found[0])
    if path[0] in SYSROOT or name in PRIMITIVES or len(path[0]) == 1:
        return None
    for crate in _homes(case, name, kinds):
        if len(path) == 1 or family(crate) == path[0].partition("_")[0]:
            named = [Found(crate, number) for number in crate.index.items_named(name)]
            if found := [one for one in named if one.item.kind in kinds and one.is_built]:
                # rustc prints what an alias stands for, which may have the same name.
                return public(case, min(found, key=lambda one: one.item.kind == "type_alias"))
    return None


def _homes(case: ErrorCase, name: str, kinds: frozenset[str]) -> Iterator[ApiCrate]:
    direct = case.dependencies
    mentioned = [crate for key, crate in direct.items() if key in case.mentioned]
    std = [case.library.std(name) for name in ("std", "alloc", "core")]
    below = [other for crate in direct.values() for other in crate.below]
    for crate in dict.fromkeys(filter(None, [*mentioned, *direct.values(), *below, *std])):
        if declares(crate, "|".join(kind.removesuffix("_alias") for kind in kinds), name):
            yield crate
    yield from mentioned  # a macro may have declared it


def public(case: ErrorCase, found: Found) -> ItemAtPath:
    """The item's public path. It goes through a dependency if the user cannot name the defining crate."""
    direct = case.dependencies
    if found.crate in direct.values():
        return ItemAtPath(*named_for_user(found))
    facades = [crate for crate in direct.values() if found.crate in crate.below]
    return ItemAtPath(*named_for_user(found, facades[0] if facades else None))
