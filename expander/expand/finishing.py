"""The last edits before printing: folding unwanted calls back, attributes on calls, and origin comments."""

from __future__ import annotations

from collections.abc import Sequence

from expander.expand import std_calls
from expander.expand.origin_comments import Origins, comment
from expander.expand.partial import fold_back
from expander.expand.walk import Walker
from expander.nameres.calls import is_written
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.lexer import spelling
from grammar.parser.cursor import Parts
from grammar.tokens import DocComment, Token, made
from grammar.tree import (
    MacroCall,
    Node,
    attribute_name,
    brackets,
    split_attributes,
    tokens_of,
    without_attributes,
)


def finish(walker: Walker, has_origin_notes: bool) -> None:
    if not walker.selection.is_everything():
        fold_back(walker)
    for call in walker.journal.assertions:
        std_calls.keep_assertion_message(call, walker.unit, walker.edits)
    origins = Origins(walker.unit) if has_origin_notes else None
    for record in reversed(walker.journal.printed()):
        call = record.call
        replacement = walker.edits.replacement(call)
        if replacement is None or walker.edits.current(call) in walker.edits.wrapped:
            continue
        if record.entry is not None and record.entry.attribute_nodes:
            hand_down_attributes(record.entry.attribute_nodes, replacement, walker.edits)
        if origins is not None:
            origins.add(record)
            if is_written(call):
                walker.edits.comment_on(call, origins.note(record))


def hand_down_attributes(attributes: list[Node], result: Node, edits: Edits) -> None:
    """A `cfg` on a call covers all that it produces. rustc drops every other attribute."""
    for attribute in reversed(attributes):
        group = brackets(attribute)
        if isinstance(group, DocComment):
            words = " ".join(group.comment()[3:].removesuffix("*/").split())
            edits.replace(attribute, Node(Kind.WORD, [made(comment(words))]))
            continue
        if attribute_name(attribute) == "cfg":
            _cover(result, edits.current(attribute).parts, edits)
        edits.remove(attribute)


def _cover(sequence: Node, attribute: Sequence[Node | Token], edits: Edits) -> None:
    covered: Parts = []
    text = spelling(tokens_of(Node(Kind.ATTRIBUTE, attribute)))
    for element in edits.current(sequence).children():
        node = without_attributes(element)
        inner = edits.replacement(node) if isinstance(node, MacroCall) else None
        inner = edits.sequence(element) or inner  # an item with the output of its proc macros
        if inner is not None:
            _cover(inner, attribute, edits)
        is_bare = inner is not None or node.kind in (Kind.EMPTY, Kind.INNER_ATTRIBUTE)
        # A recursive macro may put the same `cfg` on each of its calls.
        is_bare = is_bare or any(spelling(tokens_of(each)) == text for each in split_attributes(element)[0])
        covered.append(
            element if is_bare else Node(Kind.ATTRIBUTED, [Node(Kind.ATTRIBUTE, attribute), element])
        )
    edits.revise_parts(sequence, covered)
