"""Notes each proc macro that stays as it is: a call, a derive or an attribute."""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Journal, Remark
from expander.failures import Level
from expander.nameres import names
from expander.nameres.attributes import Meta, read_attributes
from expander.nameres.modules import MACROS, TYPES, Definition, DefKind, Entry, Site
from expander.rules.marks import written_call
from expander.std_names import BUILTIN_ATTRIBUTES, TOOLS
from grammar.keywords import words
from grammar.tokens import Token, made, split_at, without_fragments
from grammar.tree import first_token

_BUILT_IN_DERIVES: Final = words("Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd")
_INERT: Final = BUILTIN_ATTRIBUTES | words("cold non_exhaustive path repr track_caller")


def _paths(meta: Meta) -> list[list[Token]]:
    """What an attribute names that could be a proc macro."""
    if meta.name == "derive":
        listed = split_at(without_fragments(meta.arguments), ",")
        paths = [
            [token for index, token in enumerate(each) if token.text != "::" or not index] for each in listed
        ]
        return [path for path in paths if path and path[-1].text not in _BUILT_IN_DERIVES]
    if meta.name in _INERT or meta.name.partition("::")[0] in TOOLS:
        return []
    return [[made(segment or "::") for segment in meta.name.split("::")]]


def may_have_proc_macros(entry: Entry) -> bool:
    return bool(entry.attributes.metas) and any(_paths(meta) for meta in entry.attributes.metas)


def proc_macro_on(entry: Entry) -> str:
    """The first derive or attribute on an item that is a proc macro, as it is written; or nothing."""
    for meta in entry.attributes.metas:
        for path in _paths(meta):
            if meta.name == "derive":
                return f"#[derive({path[-1].text})]"
            if len(path) > 1 or _resolve(path, entry.site, DefKind.ATTRIBUTE_MACRO) is not None:
                return f"#[{meta.name}]"
    return ""


def note_attributes(entry: Entry, journal: Journal) -> None:
    site, step = entry.site, entry.site.step
    for attribute in entry.attribute_nodes:
        at = written_call(step.path, step.arguments) if step else first_token(attribute)
        for meta in read_attributes([attribute], site.module.unit.crate).metas:
            kind = "derive" if meta.name == "derive" else "attribute"
            for path in _paths(meta):
                journal.attribute_arguments += meta.arguments
                found = _resolve(
                    path, site, DefKind.DERIVE_MACRO if kind == "derive" else DefKind.ATTRIBUTE_MACRO
                )
                if kind == "derive":
                    note_use(found.name if found else path[-1].text, kind, found, at, journal)
                elif found is not None:  # or it is some derive's helper
                    note_use(meta.name, kind, found, at, journal)


def note_use(name: str, kind: str, definition: Definition | None, at: Token, journal: Journal) -> None:
    remark = Remark(Level.NOTE, name, at, "", journal.current)
    remark.details = (kind, definition.location() if definition is not None else None)
    journal.remarks.append(remark)


def _resolve(path: list[Token], site: Site, kind: DefKind) -> Definition | None:
    if len(path) > 1:
        found = names.resolve(path, site, MACROS)
    else:  # a look-up for a call passes over derives and attributes
        name, scope = path[0].text, site.module
        found = names.member(scope, name, MACROS, names.WRITTEN)
        while scope.kind is DefKind.BLOCK and scope.parent is not None:
            scope = scope.parent
            found = found + names.member(scope, name, MACROS, names.WRITTEN)
        for declared in scope.unit.macro_use:
            found = found + names.macro_in(names.resolve_import(declared, TYPES), [name], scope.unit)
    return next((named.definition for named in found if named.definition.kind == kind), None)
