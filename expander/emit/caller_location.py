"""Notes the calls that read `Location::caller`, which moves with the text and is outside the promise."""

from __future__ import annotations

from expander.expand.journal import Journal
from expander.failures import Level
from expander.nameres import names
from expander.nameres.cached_queries import cached_for_crate
from expander.nameres.modules import VALUES, Site, unit_of
from expander.rules.marks import CrateToken
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import IDENT, Token
from grammar.tree import MacroCall, Node


def note_caller_location(call: Node, site: Site, journal: Journal) -> None:
    """A macro learns where it was called from `Location::caller()`, or from a bare helper around it."""
    callee = syntax.callee(call)
    if callee.kind is not Kind.PATH or syntax.arguments(call).parts or len(callee.parts) < 3:
        return
    path = [part for part in callee.parts if isinstance(part, Token) and part.kind == IDENT]
    is_location = [token.text for token in path[-2:]] == ["Location", "caller"]
    first = path[0]
    if not is_location and isinstance(first, CrateToken):
        question = ("tracks", *[token.text for token in path])
        is_location = cached_for_crate(
            unit_of(first.unit), site.module.unit, question, lambda: _tracks_caller(path, site)
        )
    if is_location:
        journal.remark(
            Level.NOTE, "this call reads `Location::caller`, which is now its place in the output", path[-1]
        )


def _tracks_caller(path: list[Token], site: Site) -> bool:
    entries = [named.definition.entry for named in names.resolve(path, site, VALUES, names.WRITTEN)]
    return any(entry is not None and entry.attributes.find("track_caller") is not None for entry in entries)


def note_folded_line(call: MacroCall, journal: Journal) -> None:
    text = call.arguments.origin.source.text
    if "track_caller" in text or "Location" in text:
        journal.remark(
            Level.NOTE, "`line!()` keeps its value, while `Location::caller` moves with the text", call.name()
        )
