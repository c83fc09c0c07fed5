"""A generic type with the arguments that rustc printed, which decide its impls and its `Deref` target."""

import re
from collections.abc import Iterator

from plugin.hints.error_case import ErrorCase
from plugin.hints.index_lookup import bare_path, resolve
from resolver.api.index import ROOT
from resolver.api.library import ApiCrate
from resolver.api.read import implementations, type_arguments
from resolver.api.read.path_walk import Found, Type, Walk
from resolver.api.stored_index import Extent
from resolver.api.words import generic_arguments

_KINDS = ("struct", "enum", "union")


def instances(case: ErrorCase, owner: Found, spelled: str) -> list[Found]:
    """The type as the error has it, and its aliases if the index lists their impls only under them."""
    # The message may have the type's parameters where the label has its arguments.
    label = re.search(rf"not found in `[^`<]*\b{owner.item.name}(<[^`]*)`", case.primary.label or "")
    text = label[1] if label else spelled
    written = [one for one in generic_arguments(text, text.find("<"))[0] if not one.startswith("'")]
    named = [_own_type(case, owner.crate, one) for one in written]
    if owner.item.kind not in _KINDS or not any(named):
        return [owner]
    arguments = tuple(Type(owner.crate, one and ((one.number,), ()), ()) for one in named)
    instance = owner._replace(arguments=arguments)
    if owner.crate.extent is not Extent.PARTIAL:
        return [instance]
    return [*(alias for one in named if one for alias in _aliases_beside(one, instance)), instance]


def _own_type(case: ErrorCase, crate: ApiCrate, spelled: str) -> Found | None:
    """None unless it is surely one of the crate's own types."""
    path = bare_path(spelled) if re.match(r"[A-Za-z]", spelled) else []
    if len(path) == 1 and len(path[0]) > 1 and path[0][0].isupper():
        found = [Found(crate, number) for number in crate.index.items_named(path[0])]
    else:
        found = resolve(case, path) if len(path) > 1 and path[0] in case.dependencies else []
    found = [one for one in found if one.crate is crate and one.item.kind in _KINDS and one.is_built]
    return found[0] if len(found) == 1 else None


def _aliases_beside(argument: Found, instance: Found) -> Iterator[Found]:
    """Generated code declares `type W = crate::W<Spec>` in the module of `Spec`."""
    walk = Walk()
    for module in walk.descend(Found(argument.crate, ROOT), argument.item.path.split("::")[:-1]):
        for alias in (one for name in dict.fromkeys(walk.names(module)) for one in walk.child(module, name)):
            target = implementations.aliased(alias)[-1]
            is_of_it = alias.item.kind == "type_alias" and target[:2] == instance[:2]
            if is_of_it and type_arguments.may_be_equal(target.arguments, instance.arguments):
                yield alias
