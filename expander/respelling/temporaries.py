"""Keeps the moment when temporaries drop, which edition 2024 moved in two places.

From 2024 the scrutinee of an `if let` drops them before `else`, and a block's tail before the block's locals.
"""

from __future__ import annotations

from typing import Final

from expander.failures import UNNAMEABLE, Failure
from expander.walking.records import Journal
from grammar.keywords import words
from grammar.parser.cursor import Parts
from grammar.precedence import COMPARE, precedence
from grammar.tokens import made, made_group
from grammar.tree import (
    Body,
    Delimited,
    MacroCall,
    Node,
    contains,
    made_block,
    resolved,
    without_attributes,
)

_MAKE_VALUES: Final = words("call method macro_call struct_literal try await")
_OWN_SCOPES: Final = words("block keyword_block labeled closure async_block arms if while loop for")
_PLACES: Final = words("path member index paren attributed")


def respell_condition(node: Node, written: int) -> None:
    """An `if` or `while` from the other side of 2024, where `let`s can be chained too."""
    tests = _conjuncts(node.node(1))
    lets = [test for test in tests if test.kind == "let_condition"]
    otherwise = node.node(4) if node.has("else") else None
    if not lets:
        return
    if len(tests) == 1 and (otherwise is None or not contains(lets[0].node(3), _MAKE_VALUES)):
        return
    if written < 2024:
        assert otherwise is not None
        arms = [(lets[0].node(1), node.node(2)), (Node("word", [made("_")]), otherwise)]
        node.kind, node.parts = "match", _match(lets[0].node(3), arms)
        return
    has_jump = contains(node, {"jump"}, ("break", "continue"))
    if node.kind == "while" or (otherwise is not None and (has_jump or _lends_temporary(node.node(2)))):
        problem = "has an `if let` or `while let` whose 2024 meaning an older edition cannot spell"
        raise Failure(UNNAMEABLE, f"the expansion {problem}", node.token(0))
    label: Parts = [made("'condition")]
    inner = node.node(2)
    if otherwise is not None:
        inner = Node("jump", [made("break"), Node("label", label), inner])
    for test in reversed(tests):
        inner = Node("if", [made("if"), test, inner if inner is node.node(2) else made_block([inner])])
    if otherwise is None:
        node.parts = inner.parts
    else:
        node.kind, node.parts = "labeled", [Node("label", label), made(":"), made_block([inner, otherwise])]


def _lends_temporary(value: Node) -> bool:
    """`{ &f() }`, whose temporary a `let` keeps alive, but not through a `break`."""
    node = resolved(value)
    if node.kind == "unary" and node.token(0).text[0] == "&":
        return contains(node, _MAKE_VALUES)
    is_passed_on = node.kind not in ("call", "method", "macro_call", "closure") and not node.has(";")
    return is_passed_on and any(_lends_temporary(child) for child in node.children())


def _conjuncts(condition: Node) -> list[Node]:
    if condition.kind == "binary" and condition.token(1).text == "&&":
        return _conjuncts(condition.node(0)) + _conjuncts(condition.node(2))
    return [condition]


def _match(scrutinee: Node, arms: list[tuple[Node, Node]]) -> Parts:
    parts: Parts = [Node("arm", [pattern, made("=>"), value]) for pattern, value in arms]
    return [made("match"), scrutinee, Delimited("arms", parts, made_group("{", []))]


def respell_tail(block: Body, written: int, target: int, journal: Journal) -> None:
    """A block from the other side of 2024."""
    statements: list[Node] = []
    if not _list_statements(block, statements):
        return
    last = statements.pop()
    tail = last if isinstance(last, MacroCall) else last.node(0)
    has_locals = any(statement.kind == "let" or _is_opaque(statement) for statement in statements)
    # The body of a function, a branch or a loop ends its temporaries in every edition.
    if not (has_locals or block.role) or not _holds_temporary(tail):
        return
    if written >= 2024 and tail is not last:
        unit = Delimited("tuple", [], made_group("(", []))
        last.parts[0] = Node("match", _match(unit, [(unit, tail)]))  # an arm drops its own
    elif written < 2024 and block.role == "operand" and block.parts == [last] and _is_value(tail):
        block.replacement = Node("unexpanded", tail.parts) if tail is last else tail
    else:
        difference = "the temporaries of a block's last expression are dropped at another time"
        journal.remark("note", f"{difference} in edition {target} than in the macro's {written}", block.group)


def _list_statements(listing: Node, statements: list[Node]) -> bool:
    """Looks through the calls that were expanded, and says whether the last statement is a value."""
    has_value = False
    for child in listing.children():
        node = without_attributes(child)
        if node.replacement is not None and node.replacement.kind == "sequence":
            has_value = _list_statements(node.replacement, statements)
        else:
            statements.append(node)
            has_value = node.kind in ("expression_statement", "macro_call")
        has_value &= not node.has(";")
    return has_value


def _is_opaque(node: Node) -> bool:
    """A call that stays, and is not one of std's whose arguments were read."""
    arguments = node.child("format_arguments") or node.child("macro_arguments")
    return isinstance(node, MacroCall) and arguments is None


def _is_value(expression: Node) -> bool:
    """Braces turn a place into a value, so only a value can do without them."""
    node = resolved(expression)
    is_dereference = node.kind == "unary" and node.token(0).text == "*"
    return not (node.kind in _PLACES or is_dereference or _is_opaque(node))


def _holds_temporary(expression: Node) -> bool:
    """`a.lock().len()` or `f(&g())`: a new value that is only borrowed."""
    node = resolved(expression)
    if node.kind == "if" and resolved(node.node(1)).kind == "let_condition":
        return _holds_temporary(Node("match", [resolved(node.node(1)).node(3)]))
    if node.kind in _OWN_SCOPES:
        return False
    if isinstance(node, MacroCall) and node.name().text == "format_args":
        return True
    if isinstance(node, MacroCall) and node.name().text not in ("write", "writeln", "vec", "matches"):
        return False  # std's other macros end their own
    children = node.children()
    if node.kind in ("method", "member", "index", "match"):
        borrowed = children[:1]
    elif node.kind == "unary":
        borrowed = children if node.token(0).text in "&&*" else []
    else:
        is_comparison = node.kind == "binary" and precedence(node) == COMPARE
        borrowed = children if is_comparison or node.kind == "format_arguments" else []
    return any(resolved(child).kind in _MAKE_VALUES for child in borrowed) or any(
        _holds_temporary(child) for child in children
    )
