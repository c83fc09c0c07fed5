"""What a name means in an item when no local has it, which decides whether a pattern binds it."""

from __future__ import annotations

from expander.resolving import names
from expander.resolving.answers import answered_in_scope
from expander.resolving.declarations import load, use_leaves
from expander.resolving.modules import TYPES, VALUES, Module, Site
from expander.standard import may_have_constant
from grammar.tree import Node


class Surroundings:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.imported: set[str] = set()  # the last words of the imports in the item's blocks, `*` among them

    def note_imports(self, tree: Node) -> None:
        self.imported.update([leaf[0] for leaf in use_leaves(tree, [])])

    def kind_of(self, name: str) -> str:
        """Of the value that the name means outside the item; empty if there is none."""

        def look_up() -> str:
            found = names.lexical(name, self.site, VALUES)
            return found[0].definition.kind if found else ""

        return answered_in_scope(self.site, ("value", name), look_up)

    def is_constant(self, name: str, is_refutable: bool) -> bool:
        """Whether a bare name in a pattern is a constant or a unit variant, and so binds nothing."""
        kind = self.kind_of(name)
        if kind not in ("", "std"):
            return kind != "function"
        is_capitalized = name[0].isupper()
        if kind or name in self.imported:
            return is_capitalized or (is_refutable and not kind)
        # Where a pattern has to match, a constant would be of no use.
        return name == "None" or (is_capitalized and is_refutable and self._may_be_unread(name))

    def _may_be_unread(self, name: str) -> bool:
        module = self.site.module.named_ancestor()
        return "*" in self.imported or answered_in_scope(
            self.site, ("unread", name), lambda: _has_unread_constant(module, name, set())
        )


def _has_unread_constant(module: Module, name: str, seen: set[Module]) -> bool:
    """Whether a glob may bring in a constant or a variant that cannot be looked up, as `Ordering::*` does."""
    seen.add(load(module))
    for glob in module.imports.get("*", []):
        sources = [named.definition for named in names.resolve_import(glob, TYPES)]
        for source in sources:
            if source.kind == "type_alias" or (source.kind == "std" and may_have_constant(source.name, name)):
                return True
            if isinstance(source, Module) and source not in seen and _has_unread_constant(source, name, seen):
                return True
        if not sources:
            return True
    return module.error is not None or module.unit.lacks_build
