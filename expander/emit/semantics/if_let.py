"""`if let` across 2024, which drops the scrutinee's temporaries before the `else` and allows chains."""

from __future__ import annotations

from expander.emit.semantics.builders import block_of, in_own_scope, match_of, wildcard
from expander.emit.semantics.crossings import Crossing, Inexpressible
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import made
from grammar.tree import Node


def tests_of(condition: Node) -> list[Node]:
    """The operands of a chain of `&&`."""
    if condition.kind is Kind.BINARY and syntax.operator(condition).text == "&&":
        return tests_of(syntax.left(condition)) + tests_of(syntax.right(condition))
    return [condition]


def as_match(node: Node, edits: Edits) -> Node:
    """An older `if let`, whose temporaries last as those of a `match` do."""
    test = edits.resolved(syntax.condition(node))
    otherwise = syntax.else_branch(node) or block_of([])
    return match_of(
        syntax.scrutinee(test), [(syntax.pattern(test), syntax.then_branch(node)), (wildcard(), otherwise)]
    )


def as_nested_ifs(node: Node, crossing: Crossing, is_extending: bool, edits: Edits) -> Node:
    """An `if` or a `while` of 2024, with each test in a scope that ends before the `else`."""
    otherwise = syntax.else_branch(node)
    inner = syntax.then_branch(node)
    label = Node(Kind.LABEL, [made("'condition")])
    if node.kind is Kind.WHILE or otherwise is not None:
        has_jump = edits.contains(node, {Kind.JUMP}, ("break", "continue"))
        if node.kind is Kind.IF and (
            has_jump or (is_extending and edits.contains(inner, {Kind.UNARY}, ("&", "&&")))
        ):
            raise Inexpressible(crossing, node, "the temporaries of an `if let` from outliving it")
        jump: Parts = [made("continue")] if node.kind is Kind.WHILE else [made("break"), label, inner]
        inner = block_of([inner] if node.kind is Kind.WHILE else [], Node(Kind.JUMP, jump))
    for index, test in enumerate(reversed(tests_of(syntax.condition(node)))):
        inner = Node(Kind.IF, [made("if"), test, block_of([], inner) if index else inner])
    first = Node(Kind.EXPRESSION_STATEMENT, [inner])
    if node.kind is Kind.WHILE:
        return Node(Kind.LOOP, [made("loop"), block_of([first], Node(Kind.JUMP, [made("break")]))])
    if otherwise is None:
        return inner
    return Node(Kind.LABELED, [label, made(":"), block_of([first], in_own_scope(otherwise))])
