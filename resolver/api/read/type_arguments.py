"""Whether an impl can be for a type with certain generic arguments.

`Table` is `Map<String, Value>`, so `impl Map<Spanned<Key>, Spanned<Value>>` gives it nothing. Only two types
that surely differ rule an impl out: a parameter, a projection or an unread type may be anything.
"""

from typing import NamedTuple

from resolver.api.index import TYPE_KINDS, ApiItem, Impl, Shape, last_segment
from resolver.api.library import ApiCrate
from resolver.api.read.path_walk import Arguments, Found, Type, Walk
from resolver.api.std_items import PRELUDE, is_standard

_DEEPEST = 16  # aliases within aliases, which in a broken crate may go round


class _Head(NamedTuple):
    home: ApiCrate | None  # None for the language's own types and std's
    name: str  # empty for one of std that could not be read
    arguments: Arguments


def arguments_of(crate: ApiCrate, shape: Shape, given: Arguments) -> Arguments:
    """Those of a type that is written in `crate`, where its parameters stand for `given`."""
    return tuple(Type(crate, inner, given) for inner in shape[1]) if isinstance(shape, tuple) else ()


def with_defaults(crate: ApiCrate, item: ApiItem, given: Arguments) -> Arguments:
    return (*given, *(Type(crate, default, given) for default in item.defaults[len(given) :]))


def _head(written: Type, depth: int) -> _Head | None:
    crate, shape, given = written
    if depth > _DEEPEST or shape is None:
        return None
    if isinstance(shape, int):
        return _head(given[shape], depth + 1) if shape < len(given) else None
    refs, arguments = shape[0], arguments_of(crate, shape, given)
    first = refs[0] if len(refs) == 1 and isinstance(refs[0], str) else ""
    if first[:1] in ("!", "="):
        return _Head(None, first, arguments)
    if first in PRELUDE.values():  # spares reading std
        return _Head(None, last_segment(first), arguments)
    found = [one for one in Walk().targets(crate, refs, TYPE_KINDS) if one.is_built]
    if len(found) != 1:
        return _Head(None, "", ()) if is_standard(first) else None
    home, item = found[0].crate, found[0].item
    arguments = with_defaults(home, item, arguments)
    if item.kind == "type_alias":
        return _head(Type(home, item.shape, arguments), depth + 1)
    if item.kind == "primitive":
        return _Head(None, f"!{item.name}", arguments)
    return _Head(None, item.name, arguments) if home.is_std else _Head(home, item.path, arguments)


def _differ(these: Arguments, those: Arguments, depth: int) -> bool:
    for this, that in zip(these, those, strict=False):
        first = _head(this, depth)
        second = first and _head(that, depth)
        if first is None or second is None:
            continue
        if (first.home and first.home.crate) is not (second.home and second.home.crate):
            return True
        is_named = first.name and second.name
        if is_named and (first.name != second.name or _differ(first.arguments, second.arguments, depth + 1)):
            return True
    return False


def may_be_equal(these: Arguments, those: Arguments) -> bool:
    return not _differ(these, those, 0)


def may_apply(crate: ApiCrate, impl: Impl, found: Found) -> bool:
    """For an impl of the type that `found` is."""
    head = _head(Type(crate, impl.shape, ()), 0) if found.arguments else None
    if head is None:
        return True
    if found.item.kind != "type_alias":
        return not _differ(head.arguments, found.arguments, 0)
    meant = _head(Type(found.crate, found.item.shape, found.arguments), 0)
    return meant is None or not _differ(head.arguments, meant.arguments, 0)


def bound_parameters(crate: ApiCrate, impl: Impl, given: Arguments) -> Arguments:
    """What the parameters of `impl<T> Deref for Vec<T>` are for a `Vec` with these arguments."""
    written = impl.shape[1] if isinstance(impl.shape, tuple) and len(impl.type) == 1 else ()
    known = {shape: one for shape, one in zip(written, given, strict=False) if isinstance(shape, int)}
    return tuple(known.get(number, Type(crate, None, ())) for number in range(max(known, default=-1) + 1))


def substituted(written: Type) -> Type:
    """What a parameter stands for. Any other type stays as it is."""
    while isinstance(written.shape, int) and written.shape < len(written.given):
        written = written.given[written.shape]
    return written
