"""What a name means in an item when no local has it, which decides whether a pattern binds it."""

from __future__ import annotations

from expander.expand.unseen_names import Maker, Unseen, unseen_makers
from expander.nameres import names
from expander.nameres.cached_queries import cached_in_scope
from expander.nameres.declarations import load, use_leaves
from expander.nameres.modules import TYPES, VALUES, DefKind, Module, Site
from expander.prelude import PRELUDE_VALUES
from expander.std_names import may_have_constant
from grammar.tree import Node


class Surroundings:
    def __init__(self, site: Site, blocks: list[Site]) -> None:
        self.site = site
        self.blocks = blocks  # those of the item that declare anything
        self.declared: set[str] = set()  # const parameters, and the words of `extern` blocks
        self.makers: dict[str, Unseen | None] = {}
        self.imported: set[str] = set()  # the last words of the imports in the item's blocks, `*` among them

    def note_imports(self, tree: Node) -> None:
        self.imported.update([leaf.name for leaf in use_leaves(tree, [])])

    def kinds_of(self, name: str) -> set[DefKind | None]:
        """Of the values that the name means around the item, or that one of its blocks imports."""
        importing = [block for block in self.blocks if block.module.imports]
        return {_kind_of(name, site) for site in [self.site, *importing]} - {None}

    def has_value(self, name: str) -> bool:
        """Whether an item of this name is in sight, anywhere in the item."""
        is_listed = name in self.imported or name in self.declared or name in PRELUDE_VALUES
        return is_listed or any(_kind_of(name, site) for site in [self.site, *self.blocks])

    def unseen_maker(self, name: str) -> Unseen | None:
        if name not in self.makers:
            seen: set[tuple[Module, str]] = set()
            modules = [site.module for site in [*self.blocks, self.site]]
            found = [each for module in modules for each in unseen_makers(module, name, VALUES, seen)]
            if "*" in self.imported:  # its block may have no calls, and so was never declared
                found.insert(0, Unseen(Maker.UNREAD, "*"))
            self.makers[name] = found[0] if found else None
        return self.makers[name]

    def is_constant(self, name: str, is_refutable: bool) -> bool:
        """Whether a bare name in a pattern is a constant or a unit variant, and so binds nothing."""
        kind = _kind_of(name, self.site)
        if is_refutable and "*" in self.imported and self.kinds_of(name) - {DefKind.STD, DefKind.FUNCTION}:
            return True
        if kind is not None and kind is not DefKind.STD:
            return kind is not DefKind.FUNCTION
        is_capitalized = name[0].isupper()
        if kind or name in self.imported:
            return is_capitalized or (is_refutable and not kind)
        # An irrefutable pattern cannot be a constant, so a name there always binds.
        return name == "None" or (is_capitalized and is_refutable and self._may_be_unread(name))

    def _may_be_unread(self, name: str) -> bool:
        module = self.site.module.named_ancestor()
        return "*" in self.imported or cached_in_scope(
            self.site, ("unread", name), lambda: _has_unread_constant(module, name, set())
        )


def _kind_of(name: str, site: Site) -> DefKind | None:
    def look_up() -> str:
        found = names.lexical(name, site, VALUES)
        return found[0].definition.kind.value if found else ""

    stored = cached_in_scope(site, ("value", name), look_up)
    return DefKind(stored) if stored else None


def _has_unread_constant(module: Module, name: str, seen: set[Module]) -> bool:
    """Whether a glob may bring in a constant or a variant that cannot be looked up, as `Ordering::*` does."""
    seen.add(load(module))
    for glob in module.imports.get("*", []):
        sources = [named.definition for named in names.resolve_import(glob, TYPES)]
        for source in sources:
            if source.kind is DefKind.TYPE_ALIAS or (
                source.kind is DefKind.STD and may_have_constant(source.name, name)
            ):
                return True
            if isinstance(source, Module) and source not in seen and _has_unread_constant(source, name, seen):
                return True
        if not sources:
            return True
    return module.error is not None or module.unit.lacks_build
