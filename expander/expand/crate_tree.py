"""Expands a whole crate for a reader of its code. Nothing is printed, so nothing is respelled or renamed."""

from __future__ import annotations

from typing import NamedTuple

from expander.expand.journal import Journal
from expander.expand.walk import Walker
from expander.nameres import declarations
from expander.nameres.modules import Entry, Unit
from expander.selection import Selection
from grammar.edits import Edits
from grammar.tree import Body, Node


class CrateTree(NamedTuple):
    root: Body  # every body below it that is compiled is open
    edits: Edits
    journal: Journal
    entries: dict[Node, Entry]  # of the items, and of the statements in blocks that declare something


def read_crate(unit: Unit) -> CrateTree:
    module = declarations.load(unit.root)
    if module.error is not None:
        raise module.error
    assert module.body is not None
    walker = Walker(unit, module.file, True, Selection(is_readable=True))
    entries: dict[Node, Entry] = {}
    walker.read_entries = entries
    walker.note_recovered(module.body)
    walker.entries(module.entries)
    return CrateTree(module.body, walker.edits, walker.journal, entries)
