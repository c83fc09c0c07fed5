"""Whether a statement can be reused although hygiene looks at the whole item around it."""

from __future__ import annotations

import re

from expander.emit.scopes import Findings
from expander.expand.journal import Record
from expander.incremental.cached_text import Region
from expander.nameres.modules import Entry
from expander.rules.marks import Marked, written_call
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.tree import Item, Node, first_token, last_token, without_attributes


def settle_statements(met: list[Region], findings: Findings, has_own_items: bool, edits: Edits) -> None:
    """Ends the statements of one item, once its hygiene is known.

    A statement may have renamed locals of its own, if nothing else had a say in their numbers.
    """
    regions = [region for region in met if region.reused is None]
    homes: dict[str, list[Region]] = {}
    is_separable = not has_own_items
    for renamed in findings.renamed:
        origin = renamed.token.origin
        at = written_call(origin.step.path, origin.step.arguments).pos if isinstance(origin, Marked) else -1
        around = [region for region in regions if region.start <= at < region.stop]
        for region in around:
            region.fresh_names.append(renamed.new)
        is_separable &= bool(around) and not _declares(around[-1].node, edits)
        homes.setdefault(renamed.old, []).extend(around[-1:])
        is_separable &= renamed.new.endswith(f"_{len(homes[renamed.old])}")
    is_separable &= all(len(set(home)) == 1 for home in homes.values())
    for region in regions:
        region.is_storable &= is_separable and not _declares(region.node, edits)
        region.free_names = sorted(findings.free_names)
        region.fresh_names += [
            name for each in region.inner if each.reused for name in each.reused.fresh_names
        ]


class Outdated(Exception):
    """Something that was reused turned out to depend on the edit. Expand again without the cache."""


def calls_make_items(met: list[Region], records: list[Record], outer: Record | None) -> bool:
    """Whether a statement of one item leaves an item in its block, which all the others there can see."""
    found = any(_makes_items(record.entry) for record in records if record.parent is outer)
    if found and any(region.reused is not None for region in met):
        raise Outdated
    return found


def _makes_items(call: Entry | None) -> bool:
    made = call.entries if call is not None else []
    return any(isinstance(entry.node, Item) or _makes_items(entry) for entry in made)


def is_outdated(reused: dict[Node, list[str]], fresh_names: list[str], findings: Findings) -> bool:
    """Whether an item's hygiene could have come out differently, had all its statements been expanded."""
    if findings.captures_reused or any(findings.is_spelled(name) for name in fresh_names):
        return True
    if len(set(fresh_names)) < len(fresh_names):
        return True
    stems = {name.rpartition("_")[0] for name in fresh_names}
    for renamed in findings.renamed:
        if not isinstance(renamed.token.origin, Marked) or renamed.new.rpartition("_")[0] in stems:
            return True
        for node, free_names in reused.items():
            text = first_token(node).origin.source.text[first_token(node).pos : last_token(node).end]
            if (
                renamed.new in free_names
                or renamed.old in free_names
                or re.search(rf"(?<!\w){renamed.old}\b", text)
            ):
                return True
    return False


def _declares(statement: Node, edits: Edits) -> bool:
    """Whether a call leaves names behind for the statements after it."""
    result = edits.replacement(statement)
    produced = [without_attributes(node) for node in result.children()] if result is not None else []
    return any(
        node.kind is Kind.LET or isinstance(node, Item) or _is_unread(node, edits) or _declares(node, edits)
        for node in produced
    )


def _is_unread(node: Node, edits: Edits) -> bool:
    """A proc macro's call, whose input may have a `let`."""
    return (
        not edits.is_replaced(node)
        and node.kind is Kind.MACRO_CALL
        and edits.current(node).child(Kind.TOKENS) is not None
    )
