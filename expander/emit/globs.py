"""Settles a clash of two globs that rustc lets pass only while a macro makes one of the items.

    mod new { use super::old::*; version!(2); }    // `version` was old's here, until the call was expanded
    use old::*;
    use new::*;                                    // so a lint objects, and `version` stays old's

Written out, the clash is an error. An import by name beside the globs keeps rustc's choice.
"""

from __future__ import annotations

from expander.expand.journal import Journal
from expander.failures import Failure, Level, Status
from expander.nameres import module_search, names
from expander.nameres.modules import TYPES, VALUES, Definition, DefKind, Entry, Import, Module, Namespace
from grammar import syntax
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import Token, made, name_of
from grammar.tree import Item, Node


def settle_clashes(name: Token, entry: Entry, journal: Journal) -> None:
    """For an item that a macro made."""
    home, definition = entry.site.module, entry.definition
    if definition is None or home.kind is not DefKind.MODULE or "*" not in home.imports:
        return
    namespace = VALUES if definition.kind in (DefKind.FUNCTION, DefKind.CONST, DefKind.STATIC) else TYPES
    if _rival_glob(home, definition, namespace) is None:
        return

    def settle(module: Module) -> bool:
        is_named = definition.name in module.names[namespace] or definition.name in module.imports
        if not is_named and any(names.own_source(glob) is home for glob in module.imports.get("*", [])):
            rival = _rival_glob(module, definition, namespace)
            if rival is not None and definition in _imported(home, module, definition.name, namespace):
                _import_by_name(name, rival, home, journal)
        return False

    module_search.visit_modules(home.unit.root, None, settle)


def _imported(source: Module, into: Module, name: str, namespace: Namespace) -> list[Definition]:
    return [
        named.definition
        for named in names.member(source, name, namespace, names.WRITTEN)
        if into.is_within(named.visibility) and not named.conditions
    ]


def _rival_glob(module: Module, definition: Definition, namespace: Namespace) -> Import | None:
    """The first glob that already gives this module another item of that name."""
    for glob in module.imports["*"]:
        source = names.own_source(glob)
        found = _imported(source, module, definition.name, namespace) if source is not None else []
        if found and definition not in found:
            return glob
    return None


def _import_by_name(name: Token, glob: Import, home: Module, journal: Journal) -> None:
    item, site = glob.entry.node, glob.entry.site
    keyword = syntax.keyword(item, "use")
    if name_of(name) not in keyword.origin.source.text and glob.visibility is site.module:
        return
    problem = f"two globs import `{name.text}`, which rustc allows only while a macro makes it"
    if site.step is not None or site.module.home_file() != home.home_file():
        raise Failure(Status.UNNAMEABLE, problem, name, f"import it by name at {keyword.place()}")
    path: Parts = []
    for segment in glob.path:
        path += [segment] if segment.text == "::" else [segment, made("::")]
    named = Item(Kind.USE, [*item.parts[:-2], Node(Kind.USE_TREE, [*path, name]), made(";")], None)
    before = earlier.parts if (earlier := journal.edits.sequence(item)) else (journal.edits.twin(item),)
    journal.edits.replace(item, Node(Kind.SEQUENCE, [*before, named]))
    journal.remark(Level.WARNING, f"{problem}, so the one that it picks is now imported by name", keyword)
