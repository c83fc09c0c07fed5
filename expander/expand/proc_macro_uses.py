"""Notes each proc macro that stays as it is: a call, a derive or an attribute."""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Journal, Remark
from expander.failures import Level
from expander.nameres import names
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_attributes import Meta, read_attributes
from expander.nameres.item_macros import find_item_macro
from expander.nameres.modules import Definition, DefKind, Entry, Site
from expander.rules.marks import written_call
from expander.std_names import BUILTIN_ATTRIBUTES, STD_DERIVES, TOOLS
from grammar.keywords import words
from grammar.tokens import Token, made, split_at, without_fragments
from grammar.tree import first_token

_INERT: Final = BUILTIN_ATTRIBUTES | words("cold non_exhaustive path repr track_caller")


def _paths(meta: Meta) -> list[list[Token]]:
    """What an attribute names that could be a proc macro."""
    if meta.name == "derive":
        listed = split_at(without_fragments(meta.arguments), ",")
        paths = [
            [token for index, token in enumerate(each) if token.text != "::" or not index] for each in listed
        ]
        return [path for path in paths if path and path[-1].text not in STD_DERIVES]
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
            if _is_attribute_macro(path, entry.site):
                return f"#[{meta.name}]"
    return ""


def attribute_macros(entry: Entry) -> list[Meta]:
    metas = [meta for meta in entry.attributes.metas if meta.name != "derive"]
    return [meta for meta in metas for path in _paths(meta) if _is_attribute_macro(path, entry.site)]


def _is_attribute_macro(path: list[Token], site: Site) -> bool:
    return len(path) > 1 or _resolve(path, site, DefKind.ATTRIBUTE_MACRO) is not None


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
    remark.proc_macro = definition
    journal.remarks.append(remark)


def note_staying(call: AttributeCall, journal: Journal) -> None:
    step, definition = call.target.site.step, call.definition
    at = written_call(step.path, step.arguments) if step and not call.is_written else call.path[0]
    journal.attribute_arguments += call.attribute_arguments
    if call.is_derive:
        note_use(definition.name if definition else call.at.text, "derive", definition, at, journal)
    else:
        note_use(call.title()[2:-1], "attribute", definition, at, journal)


def _resolve(path: list[Token], site: Site, kind: DefKind) -> Definition | None:
    if len(path) > 1:
        found = find_item_macro(path, site, kind, names.EXPANDED)
        return found if found is not None and found.kind is kind else None
    # Generated code has thousands of attributes in a module that sees thousands of globs.
    known, key = site.module.item_macros, (path[0].text, kind, site.module.unit.session.progress)
    if key not in known:
        known[key] = find_item_macro(path, site, kind, names.WRITTEN)
    return known[key]
