"""Looks for a public path to an item, from the root of a crate that re-exports it.

A facade such as a prelude has thousands of names behind hundreds of globs, and to resolve one may mean to
read a file. So the names are sifted by how they are declared, and only the likely ones are resolved.
"""

from __future__ import annotations

from collections.abc import Iterator

from expander.crates import Crate
from expander.nameres import declarations, names
from expander.nameres.modules import (
    MACRO_KINDS,
    MACROS,
    TYPES,
    VALUES,
    Definition,
    DefKind,
    Import,
    Module,
    Namespace,
    Unit,
)
from grammar.errors import CbhError

Route = list[str]  # segments; an empty first one stands for a leading `::`


class PublicPaths:
    """Any of the `wanted` will do, and a later one is better. The path is for use in `user`."""

    def __init__(self, wanted: list[Definition], user: Module) -> None:
        self.wanted = wanted
        self.user = user
        homes = [definition.home for definition in wanted if definition.home is not None]
        self.leads_there = {id(home.crate): True for home in homes}
        self.hints = {word for home in homes for word in home.crate.name.split("_")}

    def may_lead_there(self, unit: Unit) -> bool:
        return self._is_or_depends(unit.crate)

    def _is_or_depends(self, crate: Crate) -> bool:
        if id(crate) not in self.leads_there:
            self.leads_there[id(crate)] = False  # a dev-dependency may lead back here
            try:
                dependencies = list(crate.dependencies.values())
            except CbhError:
                dependencies = []
            self.leads_there[id(crate)] = any(self._is_or_depends(each) for each in dependencies)
        return self.leads_there[id(crate)]

    def nearest(self, root: Module, is_thorough: bool) -> tuple[int, Route] | None:
        """An index of `wanted`, and the path to that.

        Unless `is_thorough`, items have to keep their names, and imported modules have to be in lower case.
        """
        for module, route in self._modules(root, is_thorough):
            for index in range(len(self.wanted) - 1, -1, -1):
                definition = self.wanted[index]
                if module is definition:
                    return index, route
                for name in [definition.name, *(self._aliases(module, definition) if is_thorough else [])]:
                    if self._is_named(module, name, definition):
                        return index, [*route, name]
        return None

    def _is_named(self, module: Module, name: str, definition: Definition) -> bool:
        return any(
            named.definition is definition and self.user.is_within(named.visibility)
            for namespace in _namespaces(definition)
            for named in names.member(module, name, namespace)
        )

    def _aliases(self, module: Module, definition: Definition) -> list[str]:
        return sorted(
            {
                declared.name
                for source in self._through_globs(module)
                for declared in self._imports(source)
                for namespace in _namespaces(definition)
                if any(named.definition is definition for named in names.resolve_import(declared, namespace))
            }
        )

    def _modules(self, root: Module, is_thorough: bool) -> Iterator[tuple[Module, Route]]:
        """The modules that can be reached from a crate's root, nearest first."""
        queue: list[tuple[Module, Route]] = [(root, [])]
        seen = {root}
        yield queue[0]
        for module, route in queue:
            for name in self._module_names(module, is_thorough):
                for named in names.member(module, name, TYPES):
                    inner = named.definition
                    is_usable = self.user.is_within(named.visibility) and not named.conditions
                    if isinstance(inner, Module) and inner not in seen and is_usable:
                        seen.add(inner)
                        if self.may_lead_there(inner.unit):
                            queue.append((inner, [*route, name]))
                            yield queue[-1]

    def _module_names(self, module: Module, is_thorough: bool) -> list[str]:
        """A facade tends to name a module after the crate in it, so those names come first."""
        found: set[str] = set()
        for source in self._through_globs(module):
            found.update([child.name for child in source.children])
            for declared in self._imports(source):
                if declared.name.islower() or (is_thorough and _imports_a_module(declared)):
                    found.add(declared.name)
        return sorted(found, key=lambda name: (name not in self.hints, name))

    def _imports(self, module: Module) -> list[Import]:
        return [
            declared
            for name, imports in module.imports.items()
            for declared in imports
            if name != "*" and name != "_" and self.user.is_within(declared.visibility)
        ]

    def _through_globs(self, module: Module) -> list[Module]:
        """The module, and those whose names it passes on."""
        sources, seen = [module], {module}
        for source in sources:
            for glob in declarations.expand_calls(source).imports.get("*", []):
                if not self.user.is_within(glob.visibility):
                    continue
                for named in names.resolve_import(glob, TYPES):
                    inner = named.definition
                    if isinstance(inner, Module) and inner not in seen and self.may_lead_there(inner.unit):
                        seen.add(inner)
                        sources.append(inner)
        return sources


def _namespaces(definition: Definition) -> list[Namespace]:
    if definition.macro is not None or definition.kind in MACRO_KINDS:
        return [MACROS]
    return [TYPES] if definition.kind is DefKind.MODULE else [TYPES, VALUES]


def _imports_a_module(declared: Import) -> bool:
    return any(isinstance(named.definition, Module) for named in names.resolve_import(declared, TYPES))
