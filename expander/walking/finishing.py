"""The last edits before printing: folding unwanted calls back, attributes on calls, and origin comments."""

from __future__ import annotations

from expander.resolving.calls import is_written
from expander.walking import std_calls
from expander.walking.folding import fold_back
from expander.walking.walk import Walker
from grammar.parser.cursor import Parts
from grammar.tokens import DocComment, made
from grammar.tree import (
    Included,
    MacroCall,
    Node,
    attribute_name,
    brackets,
    first_token,
    without_attributes,
)

_LONGEST_NOTE = 60


def finish(walker: Walker, has_origin_notes: bool) -> None:
    if not walker.selection.is_everything():
        fold_back(walker)
    for call in walker.journal.assertions:
        std_calls.keep_assertion_message(call, walker.unit)
    for record in reversed(walker.journal.printed()):
        call = record.call
        if call.replacement is None:
            continue
        if record.entry is not None and record.entry.attribute_nodes:
            _hand_down_attributes(record.entry.attribute_nodes, call.replacement)
        if has_origin_notes and is_written(call):
            call.note = _origin_note(call)


def _hand_down_attributes(attributes: list[Node], result: Node) -> None:
    """A `cfg` on a call covers all that it produces. rustc drops every other attribute."""
    for attribute in reversed(attributes):
        group = brackets(attribute)
        if isinstance(group, DocComment):
            words = " ".join(group.comment()[3:].removesuffix("*/").split())
            attribute.replacement = Node("word", [made(_comment(words))])
            continue
        if attribute_name(attribute) == "cfg":
            _cover(result, attribute.parts)
        attribute.replacement = Node("sequence", [])


def _cover(sequence: Node, attribute: Parts) -> None:
    if isinstance(sequence, Included):
        sequence.is_whole = False
    for index, element in enumerate(sequence.children()):
        node = without_attributes(element)
        if isinstance(node, MacroCall) and node.replacement is not None:
            _cover(node.replacement, attribute)
        elif node.kind not in ("empty", "inner_attribute"):
            sequence.parts[index] = Node("attributed", [Node("attribute", list(attribute)), element])


def _origin_note(call: MacroCall) -> str:
    group = call.arguments
    start = first_token(call).pos if first_token(call).origin is group.origin else group.pos
    written = group.origin.source.text[start : min(group.end, start + 400)]
    if not call.name().pos < group.pos < call.name().pos + 100 or start == group.pos:
        written = (
            f"{call.name().text}!{group.origin.source.text[group.pos : min(group.end, group.pos + 400)]}"
        )
    words = " ".join(written.split())
    if len(words) > _LONGEST_NOTE or group.end > start + 400:
        words = words[: _LONGEST_NOTE - 2].rstrip() + "…" + group.origin.source.text[group.close]
    return _comment("<- " + words)


def _comment(words: str) -> str:
    """Nothing in the words can open or close a comment, or steer a terminal."""
    plain = "".join([c if c.isprintable() else "?" for c in words])
    return f"/* {plain.replace('*/', '* /').replace('/*', '/ *')} */"
