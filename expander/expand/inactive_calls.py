"""A macro's call of its own helper under a `cfg` that is off, as in the arms of `cfg_if!`.

rustc never expands it. It is opened all the same, so that the output shows the arm and not the helper.
"""

from __future__ import annotations

from expander.expand import attribute_values
from expander.expand.journal import Record
from expander.expand.state import WalkState
from expander.failures import Status
from expander.nameres.calls import Outcome, expand_call, is_written
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.modules import Entry
from grammar.kinds import Position
from grammar.parser.entry import is_stable_syntax
from grammar.tree import MacroCall, Node, split_attributes, tokens_of


def open_helper(walker: WalkState, entry: Entry) -> bool:
    """Says whether the entry was such a call, and has been replaced."""
    call = entry.node
    if not isinstance(call, MacroCall) or not _calls_its_own_macro(call, entry):
        return False
    outcome = expand_call(call, entry.site)
    result = outcome.result
    if result is None or not _can_be_written_out(call, result, outcome, entry):
        return False
    if outcome.definition is None or not walker.selection.wants(outcome.definition, entry.site.depth()):
        return False
    record = Record(call, entry.site, walker.journal.current, Status.INACTIVE)
    record.entry = entry
    walker.journal.records.append(record)
    for attribute in entry.attribute_nodes:
        attribute_values.walk_attribute(walker, attribute, entry.site)
    walker.journal.current = record
    for element in result.children():
        nodes, node = split_attributes(element)
        inner = Entry(node, nodes, read_attributes(nodes, walker.unit.crate), outcome.site, entry)
        if not open_helper(walker, inner):
            walker.keep([element], outcome.site, Status.INACTIVE)
    walker.journal.current = record.parent
    walker.edits.replace(call, result)
    return True


def _calls_its_own_macro(call: MacroCall, entry: Entry) -> bool:
    step = entry.site.step
    return step is not None and not is_written(call) and call.name().text == step.macro.name


def _can_be_written_out(call: MacroCall, result: Node, outcome: Outcome, entry: Entry) -> bool:
    """Another configuration must find the same macro, and rustc parses even what a `cfg` removes."""
    step, first, last = entry.site.step, outcome.step, outcome.site.step
    if step is None or first is None or last is None or not (first.macro is last.macro is step.macro):
        return False
    tokens = tokens_of(result)
    # Among statements, a `cfg` on each would change which one is the block's value.
    if call.position is Position.STATEMENTS and tokens and tokens[-1].text not in (";", "{"):
        return False
    return is_stable_syntax(call.position, tokens, call.arguments)
