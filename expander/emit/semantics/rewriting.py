"""Applies every rewriting to the crossings of one item."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from expander.emit.semantics import binding_modes, captures, changed_calls, opaque_types
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.drop_scopes import DropScopes
from expander.emit.semantics.inference import Inference
from expander.emit.semantics.variables import Variables
from expander.nameres.modules import Site
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.tokens import Token
from grammar.tree import Node


class Rewritten(NamedTuple):
    has_read_variables: bool  # so a statement's text may depend on the statements before it
    has_refused: bool


def keep_meaning(
    item: Node,
    crossings: dict[Node, Crossing],
    site: Site,
    edits: Edits,
    refuse_call: Callable[[Inexpressible], bool],
) -> Rewritten:
    """`refuse_call` makes a call stay, and says whether it is gone from the tree at once."""
    refused: list[Inexpressible] = []

    def refuse(failure: Inexpressible) -> bool:
        refused.append(failure)
        return refuse_call(failure)

    containers = {crossing.container for crossing in crossings.values()}
    container = containers.pop() if len(containers) == 1 else None
    variables = Variables(item, site, container, edits)
    inference = Inference(variables, container)
    patterns = {
        node: each for node, each in crossings.items() if node.kind in (Kind.BINDING, Kind.REF_PATTERN)
    }
    mentions: dict[Node, list[Token]] = {}
    for node, crossing in list(crossings.items()):
        try:
            if node.kind is Kind.CLOSURE or node.kind is Kind.ASYNC_BLOCK:
                mentions[node] = captures.variables_to_mention(node, crossing, variables)
            elif node.kind is Kind.FUNCTION:
                opaque_types.keep_captured_lifetimes(node, crossing, inference)
            elif node.kind is Kind.METHOD and syntax.method_name(node).text == "into_iter":
                changed_calls.keep_into_iter(node, crossing, inference)
            elif (
                node.kind in (Kind.CALL, Kind.METHOD)
                and (block := changed_calls.keep_safe(node, crossing, edits)) is not None
            ):
                crossings[block] = crossing
        except Inexpressible as failure:
            refuse(failure)
    modes = binding_modes.BindingModes(patterns, inference)
    for owner in (
        [node for node in edits.descendants(item) if node.kind in binding_modes.OWNERS] if patterns else []
    ):
        try:
            modes.keep(owner)
        except Inexpressible as failure:
            refuse(failure)
    scopes = DropScopes(crossings, site, inference, refuse)
    scopes.keep(item)
    for closure, names in mentions.items():
        if names:
            captures.mention(names, closure, edits)
    return Rewritten(variables.is_consulted, bool(refused))
