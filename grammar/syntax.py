"""The parts of each kind of node, by name. With the parser, this is all that knows where they stand."""

from __future__ import annotations

from grammar.kinds import Kind
from grammar.tokens import LIFETIME, Token
from grammar.tree import Node, without_attributes


def word(node: Node) -> Token:
    """The token of a literal or a label; the first name of a path, a key or a named argument."""
    return node.token(0)


def keyword(node: Node, text: str) -> Token:
    return node.token(node.find(text))


def inner(node: Node) -> Node:
    """What parentheses, attributes, a prefix such as `&`, or a wrapper with one child are around."""
    return node.node(-1)


def path_start(path: Node) -> Node | Token:
    """Of a path or a `use` tree: its first name, a leading `::`, or the node of `<T as Trait>`."""
    return path.parts[0]


def path_end(path: Node) -> Node | Token:
    """Its last name, its generic arguments, or the braces of a `use` tree."""
    return path.parts[-1]


def segments(path: Node) -> list[Token]:
    """A path's names, after a `::` if it starts with one."""
    return [
        part
        for index, part in enumerate(path.parts)
        if isinstance(part, Token) and (index == 0 or part.text != "::")
    ]


# Expressions


def operator(node: Node) -> Token:
    """Of `a + b`, `-a`, `&T` or `*const T`."""
    return node.token(1 if node.kind is Kind.BINARY else 0)


def left(binary: Node) -> Node:
    return binary.node(0)


def right(binary: Node) -> Node:
    return binary.node(2)


def cast_type(cast: Node) -> Node:
    return cast.node(2)


def callee(call: Node) -> Node:
    """The `f` of `f(a)`, and the `A` of `A { b }`."""
    return call.node(0)


def receiver(node: Node) -> Node:
    """The `a` of `a.b()`, `a.b` and `a[b]`."""
    return node.node(0)


def method_name(call: Node) -> Token:
    """The `b` of `a.b()`, and of `a.b`."""
    return call.token(2)


def arguments(node: Node) -> Node:
    """The list that ends a call, a struct literal or a constructor's pattern."""
    return node.node(-1)


def first_element(listing: Node) -> Node:
    """Of arguments, generic arguments, bounds or a sequence."""
    return listing.children()[0]


def last_element(listing: Node) -> Node:
    return listing.children()[-1]


def subscript(index: Node) -> Node:
    return index.node(1).node(0)


def field_value(field: Node) -> Node:
    """Of `a: b`, `a`, `..a`, or `a = b` among format arguments."""
    return field.node(-1)


def condition(node: Node) -> Node:
    """Of an `if` or a `while`."""
    return node.node(1)


def then_branch(node: Node) -> Node:
    return node.node(2)


def else_branch(node: Node) -> Node | None:
    return node.node(4) if node.has("else") else None


def scrutinee(node: Node) -> Node:
    """What a `match` or an `if let` tests, and what a `for` iterates over."""
    return node.node(1 if node.kind is Kind.MATCH else 3)


def arms(match: Node) -> Node:
    return match.node(2)


def body(node: Node) -> Node:
    """Of a closure or a loop, or the block after a keyword or a label."""
    return node.node(-1)


def expression(statement: Node) -> Node:
    return statement.node(0)


# Declarations


def pattern(node: Node) -> Node:
    """Of a `let`, a `for`, an arm, a parameter or `matches!`."""
    return node.children()[0]


def initializer(node: Node) -> Node:
    """What follows `=`: a value, an aliased type or a default."""
    return node.node(node.find("=") + 1)


def declared_type(node: Node) -> Node:
    """What follows `:`."""
    return node.node(node.find(":") + 1)


def returned_type(return_type: Node) -> Node:
    return return_type.node(1)


def is_lifetime(node: Node) -> bool:
    """Whether a generic parameter, an argument, a bound or a predicate starts with a lifetime."""
    first = node.parts[0] if node.parts else None
    return isinstance(first, Token) and first.kind == LIFETIME


def generic_parameters(item: Node) -> list[Node]:
    generics = item.child(Kind.GENERICS)
    return [without_attributes(node) for node in generics.children()] if generics else []


def type_parameters(item: Node) -> list[Node]:
    """The generic parameters for types and constants."""
    return [parameter for parameter in generic_parameters(item) if not is_lifetime(parameter)]


def parameter_name(generic: Node) -> Token:
    return generic.token(1 if generic.has("const") else 0)


def bounds(node: Node) -> Node:
    """Of `dyn A + B` or `impl A`."""
    return node.node(-1)


def subject(predicate: Node) -> Node:
    """The `T` of `where T: A`."""
    return predicate.node(0)


def use_tree(item: Node) -> Node:
    return item.node(-2)


def alias(tree: Node) -> Token:
    """The last token of `a as b` or `a::*`."""
    return tree.token(-1)


def crate_name(extern_crate: Node) -> Token:
    return extern_crate.token(extern_crate.find("crate") + 1)


def visibility(item: Node) -> Node | None:
    first = item.parts[0]
    return first if isinstance(first, Node) and first.kind is Kind.VISIBILITY else None


def restriction(visibility: Node) -> Node | Token:
    """The parentheses of `pub(…)`, or else the `pub` itself."""
    return visibility.parts[-1]


def braces(item: Node) -> Node | Token:
    """An item's body, or else its `;`."""
    return item.parts[-1]


# Macros


def macro_name(definition: Node) -> Token:
    return definition.token(2)


def macro_rules(definition: Node) -> Token:
    return definition.token(3)


def macro_path(call: Node) -> Node:
    return call.node(0)


def bang(call: Node) -> Token:
    return call.token(1)


def macro_input(call: Node) -> Node | Token:
    """Its group, or the node of `parsed_input`."""
    return call.parts[2]


def parsed_input(call: Node) -> Node:
    """Of a revision of a call whose arguments have been parsed."""
    return call.node(2)
