"""A crate's public names, and the path that a user would write for each item."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

from expander.nameres import names
from expander.nameres.modules import (
    MACROS,
    TYPES,
    VALUES,
    Definition,
    DefKind,
    Entry,
    Module,
    Named,
    Namespace,
)
from grammar.cfg import CERTAIN, Conditions
from grammar.kinds import Kind
from grammar.tokens import name_of
from resolver.api.index import NONE, joined
from resolver.api.indexing.gate_table import Gates
from resolver.api.indexing.item_text import deprecation, has_doc_word

NO_NAME = "?"  # no item has this name, so a look-up of it finds only the globs over other crates
_NAMESPACES = [TYPES, VALUES, MACROS]
_MOST_WAYS = 16  # to one module, or nested ones would multiply


class Route(NamedTuple):
    path: str
    is_hidden: bool
    conditions: list[Conditions]  # any one will do


class _Cost(NamedTuple):
    """Of a route; the first field counts most."""

    is_hidden: bool = False
    is_detour: bool = False
    is_gated: bool = False
    length: int = 0
    is_reexport: bool = False
    order: int = 0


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


def _candidates(module: Module) -> dict[str, list[Namespace]]:
    """The names that may be public, each with its namespaces: a look-up that fails tries every glob.

    A namespace is listed once for each module that may have the name in it.
    """
    opened: set[Module] = set()
    names.all_names(module, opened)
    found: dict[str, list[Namespace]] = {}
    for other in opened:
        for namespace, table in zip(_NAMESPACES, other.names, strict=True):
            for name, listed in table.items():
                if any(named.visibility is None for named in listed):
                    found.setdefault(name, []).append(namespace)
        for name, imports in other.imports.items():
            if name not in ("*", "_") and any(declared.visibility is None for declared in imports):
                found.setdefault(name, []).extend(_NAMESPACES)
    return found


def _is_declared(module: Module, name: str) -> bool:
    return name in module.imports or any(name in table for table in module.names)


def _by_each_glob(module: Module, name: str, namespace: Namespace, seen: set[Module]) -> list[list[Named]]:
    """What each public glob brings in of a name. The resolver stops at the first, as valid code may."""
    seen.add(module)
    groups: list[list[Named]] = []
    for glob in module.unit.session.globs_for(module, name):
        for source in names.resolve_import(glob, TYPES) if glob.visibility is None else []:
            owner = source.definition
            if owner.kind is DefKind.STD or owner in seen:
                continue
            if isinstance(owner, Module) and not _is_declared(owner, name):
                inner = _by_each_glob(owner, name, namespace, seen)
            else:
                inner = [names.without_guesses(names.member(owner, name, namespace))]
            groups += [
                [
                    Named(one.definition, None, one.conditions | source.conditions, glob.entry)
                    for one in group
                    if one.visibility is None and names.GUESSED not in one.conditions
                ]
                for group in inner
            ]
    return [group for group in groups if group]


def definition_key(definition: Definition) -> object:
    """Another crate's item is known only by its path."""
    return definition.name if definition.kind is DefKind.STD else definition


def imports_behind(named: Named, name: str) -> list[Entry]:
    """The `use` items that pass a definition on under this name, the outermost first.

    As in rustdoc, a glob counts only if it takes the name from where it is defined.
    """
    found: list[Entry] = []
    step: Named | None = named
    seen: set[Entry] = set()
    while step is not None and (entry := step.entry) is not None and entry.node.kind is Kind.USE:
        if entry in seen:
            break
        seen.add(entry)
        imports = entry.site.module.imports
        by_name = [one for one in imports.get(name, []) if one.entry is entry]
        if by_name:
            name = name_of(by_name[0].path[-1])
            path = by_name[0].path
            earlier = [
                one for space in _NAMESPACES for one in names.resolve(path, entry.site, space, in_use=True)
            ]
        else:
            globs = [one for one in imports.get("*", []) if one.entry is entry]
            owners = [source for glob in globs for source in names.resolve_import(glob, TYPES)]
            earlier = [one for space in _NAMESPACES for one in names.step_into(owners, name, space)]
        wanted = definition_key(named.definition)
        step = next((one for one in earlier if definition_key(one.definition) == wanted), None)
        if by_name or step is None or step.entry is step.definition.entry:
            found.append(entry)
    return found


def internal_names(module: Module) -> tuple[dict[str, list[Named]], list[Named]]:
    """What a path inside the crate can name in a module, and the globs over other crates that add to that."""
    is_root = module.parent is None
    wanted = {name for table in module.names for name in table} | set(module.imports)
    # Nearly every module opens its parent for itself alone, which gives no path that others could use.
    globs = {glob.entry for glob in module.imports.get("*", []) if is_root or glob.visibility is not module}
    scope: dict[str, list[Named]] = {}
    for name in [*sorted((names.all_names(module) if globs else wanted) - {"*", "_"}), NO_NAME]:
        found: dict[tuple[object, Conditions], Named] = {}
        for namespace in _NAMESPACES:
            for named in names.member(module, name, namespace):
                is_guess = name != NO_NAME and name not in wanted and names.GUESSED in named.conditions
                is_own = name in wanted and (name in module.imports or name in module.names[namespace])
                if not is_guess and (is_own or named.entry in globs):
                    found[definition_key(named.definition), named.conditions] = named
        scope[name] = list(found.values()) if name == NO_NAME else names.without_guesses(list(found.values()))
    foreign = scope.pop(NO_NAME)
    return scope, foreign


def sources(module: Module, is_wanted: Callable[[Module], bool]) -> list[Module]:
    """The module, and those that it may take names from by a glob or by an import that does not resolve."""
    found, seen = [module], {module}
    for outer in found:
        for name, imports in outer.imports.items():
            for declared in imports:
                if declared.visibility is outer and outer.parent is not None:
                    continue
                if name == "*":
                    targets = names.resolve_import(declared, TYPES)
                elif len(declared.path) > 1 and not any(
                    names.resolve_import(declared, n) for n in _NAMESPACES
                ):
                    targets = names.resolve(declared.path[:-1], declared.entry.site, TYPES, in_use=True)
                else:
                    continue
                for target in targets:
                    source = target.definition
                    if isinstance(source, Module) and source not in seen and is_wanted(source):
                        seen.add(source)
                        found.append(source)
    return found


def best_routes(
    root: Module, scope_of: Callable[[Module], dict[str, list[Named]]], gates: Gates
) -> dict[Definition, Route]:
    """Walks the public modules, best path first."""
    routes: dict[Definition, Route] = {}
    queue: list[tuple[_Cost, Definition, Route]] = [(_Cost(), root, Route("", False, [CERTAIN]))]
    count = 0
    while queue:
        cost, definition, route = heapq.heappop(queue)
        if definition in routes:
            continue
        routes[definition] = route
        if not isinstance(definition, Module):
            continue
        for name, found in scope_of(definition).items():
            for named in found:
                target = named.definition
                if target.kind == DefKind.STD or target in routes:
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
                rank = _Cost(
                    onward.is_hidden,
                    cost.is_detour or _is_detour(name, named),
                    CERTAIN not in ways,
                    cost.length + 1,
                    named.entry is not target.entry,
                    count,
                )
                heapq.heappush(queue, (rank, target, onward))
    return routes


class Exports:
    """The public names of modules."""

    def __init__(self, gates: Gates) -> None:
        self.scopes: dict[Module, dict[str, list[Named]]] = {}
        self.globbed: dict[Module, dict[str, bool]] = {}
        self._globs: dict[Module, list[Named]] = {}
        self._gates = gates

    def scope(self, module: Module) -> dict[str, list[Named]]:
        scope = self.scopes[module] = {}
        candidates = _candidates(module)
        for name in sorted(candidates):
            if found := self.named(module, name, candidates[name]):
                scope[name] = found
        return scope

    def foreign_globs(self, module: Module) -> list[Named]:
        if module not in self._globs:
            has_globs = "*" in module.imports
            self._globs[module] = self._public(module, NO_NAME, _NAMESPACES) if has_globs else []
        return self._globs[module]

    def named(self, module: Module, name: str, namespaces: list[Namespace] = _NAMESPACES * 2) -> list[Named]:
        """`namespaces` is as `_candidates` gives it."""
        found = self._public(module, name, sorted(set(namespaces)))
        if found and "*" in module.imports and not _is_declared(module, name):
            rivals = self._rivals(module, name, namespaces)
            known = {definition_key(named.definition) for named in found}
            found += [named for named in rivals if definition_key(named.definition) not in known]
            if rivals or self.foreign_globs(module):
                self.globbed.setdefault(module, {})[name] = bool(rivals)
        return found

    def _rivals(self, module: Module, name: str, namespaces: list[Namespace]) -> list[Named]:
        """The items that different globs bring in under one name."""
        found: list[Named] = []
        for namespace in _NAMESPACES:
            groups = _by_each_glob(module, name, namespace, set()) if namespaces.count(namespace) > 1 else []
            if (
                len({frozenset([definition_key(named.definition) for named in group]) for group in groups})
                > 1
            ):
                found += [named for group in groups for named in group]
        return [named for named in found if self._gates.number(named.conditions) != NONE]

    def _public(self, module: Module, name: str, namespaces: list[Namespace]) -> list[Named]:
        found: dict[tuple[object, Conditions], Named] = {}
        for namespace in namespaces:
            for named in names.member(module, name, namespace):
                definition = named.definition
                is_from_glob = names.GUESSED in named.conditions and not any(
                    declared.entry is named.entry for declared in module.imports.get(name, ())
                )
                if definition.kind is DefKind.FUNCTION and module.unit.crate.is_proc_macro:
                    continue  # only the macro that it defines is exported
                if named.visibility is None and (name == NO_NAME or not is_from_glob):
                    found[definition_key(definition), named.conditions] = named
        return [named for named in found.values() if self._gates.number(named.conditions) != NONE]


def _is_detour(name: str, named: Named) -> bool:
    """A prelude, another name, or a way that is kept only for old code."""
    entry = named.entry
    is_deprecated = entry is not None and deprecation(entry.attributes.metas) is not None
    return name == "prelude" or name != named.definition.name or is_deprecated
