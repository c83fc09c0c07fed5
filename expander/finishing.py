"""The last edits before printing: folding unwanted calls back, attributes on calls, and origin comments."""

from __future__ import annotations

from expander import replacing, std_calls
from expander.calls import is_written
from expander.failures import EXPANDED, INVALID, SKIPPED, Failure
from expander.records import Record
from expander.walk import Walker
from grammar.parser.cursor import Parts
from grammar.parser.soup import soup
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tokens import (
    DocComment,
    Fragment,
    Group,
    Token,
    has_fragment,
    made,
    made_group,
)
from grammar.tree import MacroCall, Node, attribute_name, brackets, first_token, resolved, split_attributes

_LONGEST_NOTE = 60


def finish(walker: Walker, has_origin_notes: bool) -> None:
    if walker.selection.is_partial():
        _fold_back(walker)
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
    for index, element in enumerate(sequence.children()):
        node = split_attributes(element)[1]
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


def _fold_back(walker: Walker) -> None:
    """Turns unwanted expansions into calls again, wherever the printed call would expand to the same."""
    from expander.debugging.leaving import Hazards

    hazards = Hazards(walker.journal)
    folded: set[Record] = set()
    for record in list(walker.journal.records):
        if record.parent in folded:
            folded.add(record)
        elif (
            record.status == EXPANDED
            and record.definition is not None
            and record.call.replacement is not None
        ):
            depth = record.site.step.depth + 1 if record.site.step is not None else 1
            if walker.selection.wants(record.definition, depth) or hazards.changes_quotations(record):
                continue
            if _fold(record, walker, record in hazards.local):
                folded.add(record)


def _fold(record: Record, walker: Walker, sees_variables: bool) -> bool:
    call = record.call
    tokens = _leaves(call.arguments.tokens)
    for renamed in record.renamed:
        if sees_variables or any(renamed.old in token.text for token in tokens):
            return False
    walker.journal.current = record.parent
    count = len(walker.journal.records)
    try:
        if has_fragment(call.arguments.tokens) and _expanded(record, call.arguments) != _expanded(
            record, _as_printed(call.arguments)
        ):
            return False
        replacing.leave(walker, call, record.site, SKIPPED)
    except Failure:
        del walker.journal.records[count:]
        return False
    call.replacement = None
    record.status = SKIPPED
    return True


def _leaves(tokens: list[Token]) -> list[Token]:
    leaves: list[Token] = []
    for token in tokens:
        leaves += _leaves(token.tokens) if isinstance(token, Group | Fragment) else [token]
    return leaves


def _as_printed(group: Group) -> Group:
    """The arguments as the compiler will read them: with parentheses in place of fragments."""
    tree = soup(group)
    punctuate(tree)
    wrapped = iter([resolved(child).parenthesized for child in tree.children() if child.kind == "inserted"])
    tokens: list[Token] = []
    for token in group.tokens:
        if isinstance(token, Fragment) and token.tokens:
            inner = _as_printed(group.holding(token.tokens)).tokens
            tokens += [made_group("(", inner)] if next(wrapped) else inner
        elif not isinstance(token, Fragment):
            tokens.append(_as_printed(token) if isinstance(token, Group) else token)
    return group.holding(tokens)


def _expanded(record: Record, arguments: Group) -> str:
    from expander.debugging.leaving import expanded_afresh

    call = expanded_afresh(record, arguments)[0]
    if call.replacement is None:
        raise Failure(INVALID, "the printed call does not expand", call.name())
    tree = Node("block", [call]) if call.replacement.kind == "sequence" else call
    punctuate(tree)
    return Printer(record.site.module.unit.crate.edition).one_line(call)
