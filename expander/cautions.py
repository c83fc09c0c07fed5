"""Notes on expansions that are right as far as text can be, and may still behave differently."""

from __future__ import annotations

from expander import names
from expander.marks import CrateToken
from expander.modules import VALUES, Site
from expander.records import Journal
from grammar.tokens import IDENT, Token, has_fragment
from grammar.tree import MacroCall, Node


def note_forwarded_fragments(call: MacroCall, journal: Journal) -> None:
    if has_fragment(call.arguments.tokens):
        message = f"the proc macro `{call.name().text}!` may tell forwarded fragments from their text"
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
