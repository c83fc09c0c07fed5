"""A crate's public names, and the path that a user would write for each item."""

import heapq
from typing import NamedTuple

from expander.resolving import names
from expander.resolving.cfg import CERTAIN, Conditions
from expander.resolving.modules import MACROS, TYPES, VALUES, Definition, Module, Named
from resolver.api.indexing.conditions import Gates
from resolver.api.indexing.text import deprecation, has_doc_word
from resolver.api.model import NONE, joined

_NO_NAME = "?"  # only a glob over a hidden crate can claim to have it
_NAMESPACES = [TYPES, VALUES, MACROS]
_MOST_WAYS = 16  # to one module, or nested ones would multiply


class Route(NamedTuple):
    path: str
    is_hidden: bool
    conditions: list[Conditions]  # any one will do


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


def _candidates(module: Module) -> dict[str, set[int]]:
    """The names that may be public, each with its namespaces: a look-up that fails tries every glob."""
    opened: set[Module] = set()
    names.all_names(module, opened)
    found: dict[str, set[int]] = {}
    for other in opened:
        for namespace, table in enumerate(other.names):
            for name, listed in table.items():
                if any(named.visibility is None for named in listed):
                    found.setdefault(name, set()).add(namespace)
        for name, imports in other.imports.items():
            if name not in ("*", "_") and any(declared.visibility is None for declared in imports):
                found[name] = set(_NAMESPACES)
    return found


class Exports:
    """Walks the public modules, best path first."""

    def __init__(self, root: Module, gates: Gates) -> None:
        self.scopes: dict[Module, dict[str, list[Named]]] = {}
        self.globs: dict[Module, list[Named]] = {}
        self.routes: dict[Definition, Route] = {}
        self._gates = gates
        start = Route("", False, [CERTAIN])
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
                    own = target.entry.site.conditions if target.entry else CERTAIN
                    ways = [
                        (outer | other.conditions) - own
                        for outer in route.conditions[:_MOST_WAYS]
                        for other in found
                        if other.definition is target and gates.number(outer | other.conditions) != NONE
                    ]
                    if not ways:
                        continue
                    onward = Route(joined(route.path, name), route.is_hidden or is_hidden(named), ways)
                    count += 1
                    rank = (
                        onward.is_hidden,
                        cost[1] or _is_detour(name, named),
                        CERTAIN not in ways,
                        cost[3] + 1,
                        named.entry is not target.entry,
                        count,
                    )
                    heapq.heappush(queue, (rank, target, onward))

    def _scope(self, module: Module) -> dict[str, list[Named]]:
        scope = self.scopes[module] = {}
        candidates = _candidates(module)
        for name in sorted(candidates):
            if found := self._public(module, name, sorted(candidates[name])):
                scope[name] = found
        if "*" in module.imports:
            self.globs[module] = self._public(module, _NO_NAME, _NAMESPACES)
        return scope

    def _public(self, module: Module, name: str, namespaces: list[int]) -> list[Named]:
        found: dict[tuple[object, Conditions], Named] = {}
        for namespace in namespaces:
            for named in names.member(module, name, namespace):
                definition = named.definition
                is_from_glob = names.GUESSED in named.conditions and not any(
                    declared.entry is named.entry for declared in module.imports.get(name, ())
                )
                if definition.kind == "function" and module.unit.crate.is_proc_macro:
                    continue  # only the macro that it defines is exported
                if named.visibility is None and (name == _NO_NAME or not is_from_glob):
                    key = definition.name if definition.kind == "std" else definition
                    found[key, named.conditions] = named
        return [named for named in found.values() if self._gates.number(named.conditions) != NONE]


def _is_detour(name: str, named: Named) -> bool:
    """A prelude, another name, or a way that is kept only for old code."""
    entry = named.entry
    is_deprecated = entry is not None and deprecation(entry.attributes.metas) is not None
    return name == "prelude" or name != named.definition.name or is_deprecated
