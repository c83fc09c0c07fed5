"""The proc macros that an expansion leaves as they are: calls, derives and attributes."""

from __future__ import annotations

from typing import NamedTuple

from expander import declarations, names
from expander.cfg import Attributes, read_attributes
from expander.debugging.places import Places
from expander.descent import declare_block
from expander.eager import place_of
from expander.failures import PROC_MACRO
from expander.marks import written_call
from expander.modules import MACROS, TYPES, Definition, Entry, Module, Site
from expander.records import Journal
from expander.report import DefinedAt, defined_at
from expander.standard import BUILTIN_ATTRIBUTES, TOOLS
from grammar.keywords import words
from grammar.lexer import WrittenGroup
from grammar.parser.entry import open_body
from grammar.tokens import Token, made, split_at, without_fragments
from grammar.tree import Body, MacroCall, Node, first_token

_BUILT_IN_DERIVES = words("Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd")


class ProcMacro(NamedTuple):
    name: str
    kind: str  # derive, attribute or function-like
    definition: DefinedAt | None  # None if it cannot be found
    uses: tuple[str, ...]

    def text(self) -> str:
        name = {"derive": "#[derive({})]", "attribute": "#[{}]"}.get(self.kind, "{}!").format(self.name)
        more = f" and {len(self.uses) - 1:,} more" * (len(self.uses) > 1)
        at = self.definition
        source = f"{at.crate} {at.version}, {at.file}:{at.line}" if at else "its source was not found"
        return f"{name} at {self.uses[0]}{more}: {source}"


def proc_macros_left(entries: list[Entry], journal: Journal, places: Places) -> list[ProcMacro]:
    finder = _Finder(places)
    for record in journal.printed():
        if record.status == PROC_MACRO and record.definition is not None:
            finder.add(record.definition.name, "function-like", record.definition, place_of(record.call))
    finder.entries(entries)
    return [ProcMacro(*key, tuple(uses)) for key, uses in finder.uses.items()]


class _Finder:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.uses: dict[tuple[str, str, DefinedAt | None], dict[str, None]] = {}

    def add(self, name: str, kind: str, definition: Definition | None, at: Token) -> None:
        source = defined_at(definition)
        source = source and source._replace(file=self.places.file(source.file))
        self.uses.setdefault((name, kind, source), {})[self.places.line(at)] = None

    def entries(self, entries: list[Entry]) -> None:
        for entry in entries:
            if not entry.attributes.active:
                continue
            node, module = entry.node, entry.definition
            site, step = entry.site, entry.site.step
            for attribute in entry.attribute_nodes if entry.attributes.metas else []:
                at = written_call(step.path, step.arguments) if step else first_token(attribute)
                self.attributes(read_attributes([attribute], site.module.unit.crate), site, at)
            if isinstance(module, Module):
                if not module.file or node.replacement is not None:
                    self.entries(module.entries)
            elif isinstance(node, MacroCall) and entry.entries:
                self.entries(entry.entries if node.replacement is not None else [])
            elif node.kind in ("impl", "trait"):
                self.entries(declarations.members(entry))
            else:
                self.blocks(node, entry.site)

    def blocks(self, node: Node, site: Site) -> None:
        """The items inside a function, or any other expression."""
        while node.replacement is not None:
            node = node.replacement
        is_block = isinstance(node, Body) and node.kind == "block"
        if isinstance(node, Body) and is_block:
            if not node.is_open and isinstance(node.group, WrittenGroup) and "#" not in node.group.written():
                return
            open_body(node)
        if not is_block and node.kind != "sequence":
            for child in node.children():
                self.blocks(child, site)
            return
        self.entries(declare_block(node, site))

    def attributes(self, attributes: Attributes, site: Site, at: Token) -> None:
        for meta in attributes.metas:
            if meta.name == "derive":
                for tokens in split_at(without_fragments(meta.arguments), ","):
                    path = [token for index, token in enumerate(tokens) if token.text != "::" or not index]
                    found = _resolve(path, site, "derive_macro") if path else None
                    if found is not None or (path and path[-1].text not in _BUILT_IN_DERIVES):
                        self.add(found.name if found else path[-1].text, "derive", found, at)
            elif meta.name not in BUILTIN_ATTRIBUTES and meta.name.partition("::")[0] not in TOOLS:
                path = [made(segment or "::") for segment in meta.name.split("::")]
                found = _resolve(path, site, "attribute_macro")
                if found is not None:
                    self.add(meta.name, "attribute", found, at)


def _resolve(path: list[Token], site: Site, kind: str) -> Definition | None:
    if len(path) > 1:
        found = names.resolve(path, site, MACROS)
    else:  # a look-up for a call passes over derives and attributes
        name, scope = path[0].text, site.module
        found = names.member(scope, name, MACROS, names.WRITTEN)
        while scope.kind == "block" and scope.parent is not None:
            scope = scope.parent
            found = found + names.member(scope, name, MACROS, names.WRITTEN)
        for declared in scope.unit.macro_use:
            found = found + names.step_into(names.resolve_import(declared, TYPES), name, MACROS)
    return next((named.definition for named in found if named.definition.kind == kind), None)
