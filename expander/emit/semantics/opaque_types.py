"""What a returned `impl Trait` captures: from 2024 every lifetime in scope, before only those it names.

fn length<T>(text: &T) -> impl Debug    becomes    … -> impl Debug + use<T>
"""

from __future__ import annotations

from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.inference import Inference, Shape, Value
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.modules import Site
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import LIFETIME, Token, made
from grammar.tree import Node, split_attributes


def keep_captured_lifetimes(function: Node, crossing: Crossing, inference: Inference) -> None:
    container, returned, parameters = (
        crossing.container,
        function.child(Kind.RETURN_TYPE),
        function.child(Kind.PARAMETERS),
    )
    assert returned is not None and parameters is not None
    opaque_types = [
        each
        for each in _opaque_types(returned, inference.edits)
        if not _lists_captures(each, inference.edits)
    ]
    # A trait's methods, and those that implement them, capture everything in every edition.
    if not opaque_types or (container is not None and (container.kind is Kind.TRAIT or container.has("for"))):
        return
    declared = _generic_parameters(container, crossing) + _generic_parameters(function, crossing)
    lifetimes = [name for name in declared if name.kind == LIFETIME]
    elided = _elided_lifetimes(parameters, crossing.site, inference)
    if not lifetimes and not elided and not _may_hide_a_lifetime(parameters, crossing, inference):
        return
    has_receiver = any(
        each.kind is Kind.SELF_PARAMETER and each.has("&") for each in inference.edits.descendants(parameters)
    )
    for opaque in opaque_types:
        if crossing.edition < 2024:
            named = {token.text for token in _lifetimes_in(opaque, inference.edits)}
            captured = [name for name in lifetimes if name.text in named]
            captures_elided = _elided_lifetimes(opaque, crossing.site, inference) > 0
            is_everything = len(captured) == len(lifetimes) and elided == captures_elided
        else:
            captured, captures_elided = lifetimes, elided > 0
            is_everything = not lifetimes and not elided
            if elided > 1 or (elided and lifetimes and not has_receiver):
                raise Inexpressible(crossing, opaque, "the unnamed lifetimes that an `impl Trait` captures")
        if _opaque_types(parameters, inference.edits):  # `use<…>` would have to name that parameter's type
            if is_everything:
                continue
            raise Inexpressible(crossing, opaque, "the lifetimes that an `impl Trait` captures")
        listed = [made("'_")] if captures_elided else []
        _list_captures(
            opaque,
            [*captured, *listed, *[name for name in declared if name.kind != LIFETIME]],
            inference.edits,
        )


def _opaque_types(within: Node, edits: Edits) -> list[Node]:
    return [node for node in edits.descendants(within) if node.kind is Kind.BOUNDS_TYPE and node.has("impl")]


def _lists_captures(opaque: Node, edits: Edits) -> bool:
    return any(edits.resolved(bound).has("use") for bound in syntax.bounds(opaque).children())


def _list_captures(opaque: Node, names: list[Token], edits: Edits) -> None:
    arguments: Parts = [made("<"), *[Node(Kind.WORD, [name]) for name in names], made(">")]
    bound = Node(Kind.BOUND, [made("use"), Node(Kind.GENERIC_ARGUMENTS, arguments)])
    bounds = Node(Kind.BOUNDS, [*syntax.bounds(opaque).parts, made("+"), bound])
    edits.replace(opaque, Node(Kind.BOUNDS_TYPE, [syntax.keyword(opaque, "impl"), bounds]))


def _generic_parameters(item: Node | None, crossing: Crossing) -> list[Token]:
    """The names of those that no `cfg` removes."""
    generics = item.child(Kind.GENERICS) if item is not None else None
    names: list[Token] = []
    for each in generics.children() if generics is not None else []:
        nodes, parameter = split_attributes(each)
        attributes = read_attributes(nodes, crossing.site.module.unit.crate)
        if attributes.active and attributes.conditions:
            raise Inexpressible(crossing, parameter, "what an `impl Trait` captures under an unknown `cfg`")
        if attributes.active:
            names.append(syntax.parameter_name(parameter))
    return names


def _lifetimes_in(within: Node, edits: Edits) -> list[Token]:
    parts = [part for node in edits.descendants(within) for part in node.parts]
    return [part for part in parts if isinstance(part, Token) and part.kind == LIFETIME]


def _elided_lifetimes(node: Node, site: Site, inference: Inference) -> int:
    node = inference.edits.resolved(node)
    if node.kind in (Kind.FN_TYPE, Kind.CALL_SIGNATURE):
        return 0  # theirs are their own
    tokens = [part for part in node.parts if isinstance(part, Token)]
    count = sum([token.text == "'_" for token in tokens])
    if node.kind in (Kind.POINTER_TYPE, Kind.SELF_PARAMETER) and tokens[0].text[0] == "&":
        count += len(tokens[0].text) - any(token.kind == LIFETIME for token in tokens)
    elif node.kind is Kind.TYPE_PATH:
        count += inference.hidden_lifetimes(node, site)
    return count + sum([_elided_lifetimes(child, site, inference) for child in node.children()])


def _may_hide_a_lifetime(parameters: Node, crossing: Crossing, inference: Inference) -> bool:
    """Any type but a scalar may, if its definition cannot be read."""
    paths = [node for node in inference.edits.descendants(parameters) if node.kind is Kind.TYPE_PATH]
    return any(inference.shape(Value(path, crossing.site)) is not Shape.SCALAR for path in paths)
