"""Expansions that are right as far as text can be, and may still behave differently."""

from __future__ import annotations

from expander import names
from expander.failures import UNNAMEABLE, Failure
from expander.marks import CrateToken
from expander.modules import VALUES, Definition, Site
from expander.records import Journal
from grammar.tokens import IDENT, Token, has_fragment, split_at
from grammar.tree import MacroCall, Node


def check_forwarded_fragments(call: MacroCall, definition: Definition | None, journal: Journal) -> None:
    """Text cannot spell the invisible delimiters around `$e`.

    syn looks through them. A proc macro that splits its own arguments may count on each being one tree.
    """
    entry = definition.entry if definition is not None else None
    if entry is None or not has_fragment(call.arguments.tokens):
        return
    if any(crate.package == "syn" for crate in entry.site.module.unit.crate.dependencies.values()):
        return
    message = f"the proc macro `{call.name().text}!` gets captured fragments, which text cannot keep grouped"
    arguments = split_at(call.arguments.tokens, ",")
    if len(arguments) > 1 and any([token.text for token in each] == ["$expr"] for each in arguments):
        raise Failure(UNNAMEABLE, message, call.name(), "`--proc-macros` asks the compiler instead")
    journal.remark("note", message, call.name())


def note_caller_location(call: Node, site: Site, journal: Journal) -> None:
    """A macro learns where it was called from `Location::caller()`, or from a bare helper around it."""
    callee = call.node(0)
    if callee.kind != "path" or call.node(1).parts or len(callee.parts) < 3:
        return
    path = [part for part in callee.parts if isinstance(part, Token) and part.kind == IDENT]
    is_location = [token.text for token in path[-2:]] == ["Location", "caller"]
    if not is_location and isinstance(path[0], CrateToken):
        entries = [named.definition.entry for named in names.resolve(path, site, VALUES, names.WRITTEN)]
        is_location = any(entry is not None and entry.attributes.find("track_caller") for entry in entries)
    if is_location:
        journal.remark(
            "note", "this call reads `Location::caller`, which is now its place in the output", path[-1]
        )


def note_folded_line(call: MacroCall, journal: Journal) -> None:
    text = call.arguments.origin.source.text
    if "track_caller" in text or "Location" in text:
        journal.remark(
            "note", "`line!()` keeps its value, while `Location::caller` moves with the text", call.name()
        )
