"""The last edits before printing: folding unwanted calls back, attributes on calls, and origin comments."""

from __future__ import annotations

from expander.expand import std_calls
from expander.expand.origin_comments import Origins, comment
from expander.expand.partial import fold_back
from expander.expand.walk import Walker
from expander.nameres.calls import is_written
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import DocComment, made
from grammar.tree import (
    Included,
    MacroCall,
    Node,
    attribute_name,
    brackets,
    without_attributes,
)


def finish(walker: Walker, has_origin_notes: bool) -> None:
    if not walker.selection.is_everything():
        fold_back(walker)
    for call in walker.journal.assertions:
        std_calls.keep_assertion_message(call, walker.unit)
    origins = Origins(walker.unit) if has_origin_notes else None
    for record in reversed(walker.journal.printed()):
        call = record.call
        if call.replacement is None:
            continue
        if record.entry is not None and record.entry.attribute_nodes:
            _hand_down_attributes(record.entry.attribute_nodes, call.replacement)
        if origins is not None:
            origins.add(record)
            if is_written(call):
                call.note = origins.note(record)


def _hand_down_attributes(attributes: list[Node], result: Node) -> None:
    """A `cfg` on a call covers all that it produces. rustc drops every other attribute."""
    for attribute in reversed(attributes):
        group = brackets(attribute)
        if isinstance(group, DocComment):
            words = " ".join(group.comment()[3:].removesuffix("*/").split())
            attribute.replacement = Node(Kind.WORD, [made(comment(words))])
            continue
        if attribute_name(attribute) == "cfg":
            _cover(result, attribute.parts)
        attribute.replacement = Node(Kind.SEQUENCE, [])


def _cover(sequence: Node, attribute: Parts) -> None:
    if isinstance(sequence, Included):
        sequence.is_whole = False
    for index, element in enumerate(sequence.children()):
        node = without_attributes(element)
        if isinstance(node, MacroCall) and node.replacement is not None:
            _cover(node.replacement, attribute)
        elif node.kind not in (Kind.EMPTY, Kind.INNER_ATTRIBUTE):
            sequence.parts[index] = Node(Kind.ATTRIBUTED, [Node(Kind.ATTRIBUTE, list(attribute)), element])
