"""Calls that mean something else in another edition: `into_iter`, and functions that became unsafe."""

from __future__ import annotations

from expander.emit.semantics.builders import block_of
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.inference import Inference, Shape, Value, definition_of
from expander.nameres.modules import VALUES, DefKind
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import BlockRole, Kind
from grammar.tokens import made, made_group
from grammar.tree import Delimited, Node


def keep_into_iter(call: Node, crossing: Crossing, inference: Inference) -> None:
    """`a.into_iter()` borrows an array before 2021, and a boxed slice before 2024."""
    target = crossing.site.module.unit.crate.edition
    receiver = Value(syntax.receiver(call), crossing.site)
    shape = inference.shape(receiver)
    if shape is Shape.UNKNOWN or (shape is not Shape.BOXED_SLICE and inference.may_deref_to_array(receiver)):
        problem = "what `into_iter` yields, since its receiver may be an array or a boxed slice"
        raise Inexpressible(crossing, call, problem, "a receiver whose type is written out can be expanded")
    since = {Shape.ARRAY: 2021, Shape.BOXED_SLICE: 2024}.get(shape, 0)
    if crossing.edition < since <= target:
        inference.edits.replace(call, Node(Kind.METHOD, [*call.parts[:2], made("iter"), *call.parts[3:]]))
    elif target < since <= crossing.edition:
        path = Node(Kind.PATH, [made("IntoIterator"), made("::"), made("into_iter")])
        inference.edits.replace(
            call, Node(Kind.CALL, [path, Delimited(Kind.ARGUMENTS, call.parts[:1], made_group("(", []))])
        )


def keep_safe(call: Node, crossing: Crossing, edits: Edits) -> Node | None:
    """`env::set_var` and its kin need `unsafe` from 2024. Gives the block that now holds the call."""
    if call.kind is Kind.CALL:
        definition = definition_of(syntax.callee(call), crossing.site, VALUES)
        if definition is None or definition.kind is not DefKind.STD:
            return None
    block = block_of([], edits.twin(call), BlockRole.MARKED)
    edits.replace(call, Node(Kind.KEYWORD_BLOCK, [made("unsafe"), block]))
    return block
