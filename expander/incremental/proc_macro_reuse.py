"""Which text can be reused when proc macros wrote it.

A proc macro may read files and variables unseen, so it always runs. What is spared is our own work on its
output: an item's text is reused if each of its macros gives the same answer as last time, byte for byte.

That output is then never declared. So this is only for an item whose macros add no name to its module, such
as a derive that makes impls. The others are expanded each time, and must declare what they did before.
"""

from __future__ import annotations

from expander.expand.journal import Record
from expander.expanders.runner import Run
from expander.incremental.outline import Outline, checksum
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.modules import DefKind, Entry
from grammar.kinds import Kind
from grammar.lexer import spelling
from grammar.tokens import name_of
from grammar.tree import Item, MacroCall, tokens_of


def records_of(runs: list[Run], records: list[Record]) -> list[Record] | None:
    """The record of each run that was no replay. None if a look-up has run some other code's macro."""
    by_step = {record.outcome.step: record for record in records if record.outcome is not None}
    found = [by_step.get(run.step) for run in runs if run.step is not None]
    return None if None in found else [record for record in found if record is not None]


def adds_names(record: Record) -> bool:
    """Whether a look-up from outside the item could tell that the call has been expanded."""
    entry, call = record.entry, record.call
    if entry is None or entry.site.module.kind is DefKind.BLOCK:
        return False
    if not isinstance(call, AttributeCall):
        return True  # any look-up in its module may ask for it
    if call.is_derive:
        return bool(_declared(entry.entries))
    is_scope = call.target.node.kind in (Kind.MODULE, Kind.ENUM, Kind.MACRO_RULES, Kind.USE)
    return is_scope or _declared(entry.entries) != _declared([call.target])


def checksum_of_names(records: list[Record]) -> int | None:
    """Of all that these calls have added. None for a module, since an outline would read it as written."""
    total = 0
    for record in records:
        call, entry = record.call, record.entry
        if entry is not None and adds_names(record):
            if isinstance(call, AttributeCall) and call.target.node.kind is Kind.MODULE:
                return None
            ordered, named, _ = Outline({}, False).add(entry.entries).contribution()
            total += checksum(f"{entry.site.module.path()} {ordered} {named}")
    return total


def _declared(entries: list[Entry]) -> list[str]:
    found: list[str] = []
    for entry in entries:
        node = entry.node
        if not entry.attributes.active or node.kind is Kind.IMPL:
            continue
        if isinstance(node, MacroCall):
            found += _declared(entry.entries)
        elif isinstance(node, Item):
            name = name_of(node.name) if node.name is not None else ""
            visibility = node.child(Kind.VISIBILITY)
            seen_by = spelling(tokens_of(visibility)) if visibility is not None else ""
            if name != "_" or node.kind is not Kind.CONST:
                found.append(f"{seen_by} {node.kind.value} {name} {node.body() is None}")
    return found
