"""What a closure or an async block captures: whole variables before 2021, then only the parts it uses.

move || pair.0    becomes    move || { let _ = &pair; pair.0 }
"""

from __future__ import annotations

from expander.emit.semantics.builders import block_of, borrowed, prepend, variable, wildcard
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.temporaries import is_destructuring
from expander.emit.semantics.variables import Variables
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.parser.entry import open_body
from grammar.tokens import Token, made
from grammar.tree import Body, MacroCall, Node


def variables_to_mention(closure: Node, crossing: Crossing, variables: Variables) -> list[Token]:
    names = _partly_used(closure, variables)
    if names and crossing.edition >= 2021:
        raise Inexpressible(crossing, closure, f"a closure from capturing all of `{names[0].text}`")
    return names


def mention(names: list[Token], closure: Node, edits: Edits) -> None:
    mentions = [
        Node(Kind.LET, [made("let"), wildcard(), made("="), borrowed(variable(name)), made(";")])
        for name in names
    ]
    body = edits.resolved(syntax.body(closure))
    if (
        isinstance(body, Body)
        and body is edits.current(syntax.body(closure))
        and not isinstance(body.group, WrittenGroup)
    ):
        prepend(body, mentions, edits)
    else:
        edits.substitute(syntax.body(closure), block_of(mentions, edits.twin(body)))


def _partly_used(closure: Node, variables: Variables) -> list[Token]:
    """The variables from outside of which the closure never uses the whole."""
    partial: set[Node] = set()
    _find_partial_uses(closure, partial, variables.edits)
    if not partial:
        return []
    inside = list(variables.edits.descendants(closure))
    own = set(inside)
    first_uses: dict[Node, Token] = {}
    whole: set[Node] = set()
    for use in inside:
        binding = variables.binding_of(use) if use.kind is Kind.PATH else None
        if binding is None or binding in own:
            continue
        if use in partial:
            first_uses.setdefault(binding, syntax.word(use))
        else:
            whole.add(binding)
    return [name for binding, name in first_uses.items() if binding not in whole]


def _find_partial_uses(node: Node, found: set[Node], edits: Edits) -> None:
    node = edits.resolved(node)
    if isinstance(node, Body) and node.kind is Kind.BLOCK:
        open_body(node)
    place = _place_taken_apart(node, edits)
    while place is not None and edits.resolved(place).kind is Kind.PAREN:
        place = syntax.inner(edits.resolved(place))
    if place is not None and edits.resolved(place).kind is Kind.PATH:
        found.add(edits.resolved(place))
    for child in node.children():
        _find_partial_uses(child, found, edits)


def _place_taken_apart(node: Node, edits: Edits) -> Node | None:
    """The `a` of `a.b`, `match a {…}`, `let (b, _) = a`, `B { c, ..a }` and `[b, _] = a`."""
    kind = node.kind
    if kind is Kind.MEMBER:
        return syntax.receiver(node)
    if kind is Kind.MATCH:
        return syntax.scrutinee(node)
    if (kind is Kind.LET or kind is Kind.LET_CONDITION) and node.has("="):
        return (
            syntax.initializer(node)
            if edits.resolved(syntax.pattern(node)).kind is not Kind.BINDING
            else None
        )
    if kind is Kind.BASE and node.children():
        return syntax.field_value(node)
    if is_destructuring(node, edits):
        return syntax.right(node)
    if isinstance(node, MacroCall) and node.name().text == "matches" and node.child(Kind.MACRO_ARGUMENTS):
        return syntax.first_element(syntax.parsed_input(node))
    return None
