"""What other crates can name inside a module, a type or a trait."""

from resolver.api.index import HIDDEN, NONE, PRIVATE, ROOT, TYPE_KINDS, namespace
from resolver.api.library import ApiCrate
from resolver.api.read import implementations, type_members
from resolver.api.read.path_walk import Found, Walk, preferred_first
from resolver.api.stored_index import Extent

Path = tuple[str, ...]
Key = tuple[str, str]  # a name and its namespace

ANY = "any"  # of a re-export that cannot be followed
_NAMESPACES = {"field": "fields", "method": "members", "assoc_const": "members", "reexport": ANY}


def key_of(found: Found) -> Key:
    item = found.item
    is_called_otherwise = item.kind in ("derive", "attribute")
    return item.name, item.kind if is_called_otherwise else _NAMESPACES.get(item.kind) or namespace(item.kind)


def identity(found: Found | None) -> object:
    return found and (found.crate.crate, found.number, found.stand_in)


def owner_of(member: Found) -> Found | None:
    return Found(member.crate, member.item.owner) if member.item.owner != NONE else None


def trait_of(member: Found) -> Found | None:
    owner = owner_of(member)
    return owner if owner and owner.item.kind == "trait" else None


def is_public(found: Found) -> bool:
    return not (found.is_hidden or found.item.flags & (HIDDEN | PRIVATE))


def contents(outer: Found) -> dict[Key, Found]:
    """Of several with one name, the one that is built. Hidden items are among them."""
    kind = outer.item.kind
    if outer.stand_in is not None or (
        kind not in TYPE_KINDS and kind not in ("crate", "module", "trait", "variant")
    ):
        return {}
    memo, key = (
        outer.crate.library.memo,
        ("contents", outer.crate, outer.number, outer.is_built, outer.is_hidden),
    )
    if key not in memo:
        walk = Walk()
        chain = implementations.aliased(outer)
        listed = {name: walk.child(one, name) for one in chain for name in dict.fromkeys(walk.names(one))}
        if kind in TYPE_KINDS or kind == "trait":
            impls = [impl for one in chain if not one.crate.is_std for impl in implementations.own_impls(one)]
            for member in type_members.inherent(outer, impls):
                listed.setdefault(member.item.name, []).append(member)
        memo[key] = _table(listed)
    names: dict[Key, Found] = memo[key]
    return names


def _table(listed: dict[str, list[Found]]) -> dict[Key, Found]:
    table: dict[Key, Found] = {}
    for name, found in listed.items():
        for one in preferred_first(found):
            if not one.item.flags & PRIVATE:
                table.setdefault((name, key_of(one)[1]), one)
    return table


def is_partial_module(found: Found) -> bool:
    """Each of its names is indexed as it is looked up, and it may have ten thousand."""
    return found.item.kind in ("crate", "module") and found.crate.extent is Extent.PARTIAL


def named(table: dict[Key, Found], key: Key) -> Found | None:
    found = table.get(key) or table.get((key[0], ANY))
    if found is None and key[1] == ANY:
        return next((one for (name, _), one in table.items() if name == key[0]), None)
    return found


def inside(parent: Found, key: Key, trait: Found | None = None) -> Found | None:
    """A type has a method even if a trait or a `Deref` gives it. Of several, one of `trait` is preferred."""
    if is_partial_module(parent):
        return named(_table({key[0]: Walk().child(parent, key[0])}), key)
    found = named(contents(parent), key)
    if (
        (found is None or not found.is_built)
        and key[1] in ("members", ANY)
        and implementations.has_members(parent)
    ):
        members = [one.found for one in type_members.members_named(parent, key[0])]
        members.sort(
            key=lambda one: not (trait and (its := trait_of(one)) and its.item.name == trait.item.name)
        )
        return next((one for one in members if one.is_built and key_of(one)[1] == "members"), found)
    return found


def at_path(crate: ApiCrate, path: Path, space: str = "types") -> Found | None:
    found: Found | None = Found(crate, ROOT)
    for depth, name in enumerate(path, 1):
        found = found and inside(found, (name, space if depth == len(path) else "types"))
    return found
