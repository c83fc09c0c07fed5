"""A crate's public names, and the path that a user would write for each item."""

import heapq
from typing import NamedTuple

from expander import names
from expander.cfg import CERTAIN, Conditions
from expander.modules import MACROS, TYPES, VALUES, Definition, Module, Named
from resolver.api.indexing.text import deprecation, has_doc_word
from resolver.api.model import joined

_NO_NAME = "?"  # only a glob over a hidden crate can claim to have it


class Route(NamedTuple):
    path: str
    is_hidden: bool
    conditions: Conditions


def is_hidden(named: Named) -> bool:
    entry, definition = named.entry, named.definition
    if entry is not None and has_doc_word(entry.attributes.metas, "hidden"):
        return True
    if isinstance(definition, Module) and definition.inner and has_doc_word(definition.inner.metas, "hidden"):
        return True
    own = definition.entry
    if own is None or own is entry or not has_doc_word(own.attributes.metas, "hidden"):
        return False
    return entry is None or not has_doc_word(entry.attributes.metas, "inline")


def _public(module: Module, name: str) -> list[Named]:
    found: dict[tuple[object, Conditions], Named] = {}
    for namespace in (TYPES, VALUES, MACROS):
        for named in names.member(module, name, namespace):
            definition = named.definition
            is_from_glob = names.GUESSED in named.conditions and not any(
                declared.entry is named.entry for declared in module.imports.get(name, ())
            )
            if definition.kind == "function" and module.unit.crate.is_proc_macro:
                continue  # only the macro that it defines is exported
            if named.visibility is None and (name == _NO_NAME or not is_from_glob):
                found[definition.name if definition.kind == "std" else definition, named.conditions] = named
    return list(found.values())


class Exports:
    """Walks the public modules, best path first."""

    def __init__(self, root: Module) -> None:
        self.scopes: dict[Module, dict[str, list[Named]]] = {}
        self.globs: dict[Module, list[Named]] = {}
        self.routes: dict[Definition, Route] = {}
        start = Route("", False, CERTAIN)
        queue: list[tuple[tuple[int, ...], Definition, Route]] = [((0, 0, 0, 0, 0, 0), root, start)]
        count = 0
        while queue:
            cost, definition, route = heapq.heappop(queue)
            if definition in self.routes:
                continue
            self.routes[definition] = route
            if not isinstance(definition, Module):
                continue
            for name, found in self._scope(definition).items():
                for named in found:
                    target = named.definition
                    if target.kind == "std" or target in self.routes:
                        continue
                    onward = Route(
                        joined(route.path, name),
                        route.is_hidden or is_hidden(named),
                        route.conditions | named.conditions,
                    )
                    own = target.entry.site.conditions if target.entry else CERTAIN
                    count += 1
                    rank = (
                        onward.is_hidden,
                        cost[1] or _is_detour(name, named),
                        bool(onward.conditions - own),
                        cost[3] + 1,
                        named.entry is not target.entry,
                        count,
                    )
                    heapq.heappush(queue, (rank, target, onward))

    def _scope(self, module: Module) -> dict[str, list[Named]]:
        scope = self.scopes[module] = {}
        has_globs = "*" in module.imports
        for name in sorted(names.all_names(module)):
            if (has_globs or _may_be_public(module, name)) and (found := _public(module, name)):
                scope[name] = found
        if has_globs:
            self.globs[module] = _public(module, _NO_NAME)
        return scope


def _may_be_public(module: Module, name: str) -> bool:
    return any(declared.visibility is None for declared in module.imports.get(name, ())) or any(
        named.visibility is None for table in module.names for named in table.get(name, ())
    )


def _is_detour(name: str, named: Named) -> bool:
    """A prelude, another name, or a way that is kept only for old code."""
    entry = named.entry
    is_deprecated = entry is not None and deprecation(entry.attributes.metas) is not None
    return name == "prelude" or name != named.definition.name or is_deprecated
