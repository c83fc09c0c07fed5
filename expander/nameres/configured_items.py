"""An item as the tokens that rustc gives to a derive or an attribute macro."""

from __future__ import annotations

from typing import Final

from expander.crates import Crate
from expander.failures import Failure, Status
from expander.nameres.configured_attributes import Attributes, Meta
from grammar.cfg import CERTAIN, sorted_texts
from grammar.keywords import words
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.parser.cfg_predicates import parse_predicate
from grammar.parser.entry import open_body
from grammar.tokens import DocComment, Fragment, Group, Token, leaves, split_at, without_fragments
from grammar.tree import Body, Delimited, MacroCall, Node, brackets, first_token, resolved, split_attributes

# Whether one of these applies makes no difference to what a macro does.
_HARMLESS: Final = words("allow cold deny deprecated doc expect forbid inline must_use warn")
_TYPES: Final = frozenset(
    {Kind.TYPE_PATH, Kind.POINTER_TYPE, Kind.ARRAY_TYPE, Kind.TUPLE_TYPE, Kind.FN_TYPE, Kind.BOUNDS_TYPE}
)


def meta_of(attribute: Node) -> Meta:
    return Meta(without_fragments(brackets(attribute).tokens), CERTAIN)


def with_content(attribute: Node, tokens: list[Token]) -> Node:
    return Node(attribute.kind, [*attribute.parts[:-1], brackets(attribute).holding(tokens)])


def applied(attribute: Node, crate: Crate) -> list[Node]:
    """What a `cfg_attr` stands for. One whose predicate is unknown stays, as any other attribute does."""
    if isinstance(brackets(attribute), DocComment):
        return [attribute]
    meta = meta_of(attribute)
    pieces = split_at(meta.arguments, ",") if meta.name == "cfg_attr" else []
    holds = parse_predicate(pieces[0]).holds(crate.cfg) if pieces else None
    if holds is None:
        return [attribute]
    return [each for piece in pieces[1:] if holds for each in applied(with_content(attribute, piece), crate)]


def check_decided(nodes: list[Node], crate: Crate, counts_cfgs: bool) -> None:
    """Fails if a build script decides what the macro is given."""
    attributes = Attributes(nodes, crate)
    doubts = [meta.conditions for meta in attributes.metas if meta.name not in _HARMLESS]
    for conditions in [*doubts, attributes.conditions if counts_cfgs else CERTAIN]:
        if conditions:
            text = ", ".join(sorted_texts(conditions))
            message = f"a proc macro's input depends on `cfg({text})`, which a build script decides"
            help = "run `cargo check` once, or settle it with `--cfg`"
            raise Failure(Status.UNKNOWN_CFG, message, first_token(nodes[0]), help)


def item_tokens(node: Node, crate: Crate | None = None) -> list[Token]:
    """With a crate, as for a derive: without the fields, variants and parameters that a `cfg` removes."""
    if node.kind is Kind.INSERTED:
        inner = resolved(node)
        is_type = inner.kind in _TYPES or (isinstance(inner, MacroCall) and inner.position is Position.TYPE)
        return [Fragment("$ty" if is_type else "$expr", item_tokens(inner), inner.kind, first_token(inner))]
    if isinstance(node, Delimited):
        if crate is None or not _mentions_cfg(node.group):
            return [node.group]
        return [node.group.holding(_parts(open_body(node) if isinstance(node, Body) else node, crate))]
    if node.kind is Kind.ATTRIBUTE and crate is not None:
        return [token for each in applied(node, crate) for token in item_tokens(each)]
    return _parts(node, crate)


def _mentions_cfg(group: Group) -> bool:
    if isinstance(group, WrittenGroup):
        return "cfg" in group.written()
    return any(token.text in ("cfg", "cfg_attr") for token in leaves(group.tokens))


def _parts(node: Node, crate: Crate | None) -> list[Token]:
    tokens: list[Token] = []
    was_removed = False
    for part in node.parts:
        if isinstance(part, Token):
            tokens += [] if was_removed and part.text == "," else [part]
            was_removed = False
            continue
        nodes = split_attributes(part)[0]
        was_removed = crate is not None and not Attributes(nodes, crate).active
        if not was_removed:
            if crate is not None and nodes:
                check_decided(nodes, crate, True)
            tokens += item_tokens(part, crate)
    return tokens
