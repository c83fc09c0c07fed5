"""The trait and the type in the header of an impl."""

from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import name_of
from grammar.tree import Node, resolved


def impl_types(impl: Node) -> list[Node]:
    """The trait if there is one, then the implementing type."""
    skipped = (Kind.GENERICS, Kind.WHERE, Kind.VISIBILITY)
    return [child for child in impl.children()[:-1] if child.kind not in skipped]


def bare_type(node: Node) -> Node:
    """Without references and parentheses."""
    node = resolved(node)
    if node.kind is Kind.POINTER_TYPE and syntax.operator(node).text != "*":
        return bare_type(syntax.inner(node))
    if node.kind is Kind.TUPLE_TYPE and len(node.parts) == 1:
        return bare_type(syntax.first_element(node))
    return node


def type_name(node: Node) -> str:
    """`Vec` for `&std::vec::Vec<u8>`. Empty for a type that is no path."""
    node = bare_type(node)
    return name_of(syntax.segments(node)[-1]) if node.kind is Kind.TYPE_PATH else ""
