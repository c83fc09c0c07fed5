"""Keeps the moment when each temporary is dropped, which 2024 moved for a block's tail and for `if let`.

This finds each scope of temporaries in an item, from the inside out. `slots` has the rewritings for an older
macro in a 2024 crate. A macro of 2024 only needs narrower scopes, which any edition can spell.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from expander.emit.semantics import if_let
from expander.emit.semantics.builders import block_of, in_own_scope, prepend
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.inference import Inference
from expander.emit.semantics.slots import SlotPlan, Unkeepable, Way, has_destructible_locals
from expander.emit.semantics.temporaries import (
    DropScope,
    Operand,
    Statement,
    UseMode,
    expression_of,
    has_own_scope,
    is_destructuring,
    is_opaque,
    is_place,
    statements_of,
    tail_of,
)
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.modules import Site
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import BlockRole, Kind
from grammar.precedence import AND, OR, precedence
from grammar.tree import Body, Item, MacroCall, Node, split_attributes


class Room(Enum):
    """Where a scope's declarations can go."""

    EXPRESSION = 0  # in a block around its expression
    STATEMENT = 1  # in a block around its statement
    OWNER = 2  # in a block around the `if let`, the `for` or the macro call that it belongs to
    OWNER_FOR_ITEMS = 3  # the same, but slots would outlive an `else` or a round of the loop
    NONE = 4


class Root(NamedTuple):
    """The expression that a scope of temporaries is made for."""

    child: Node
    use: UseMode = UseMode.VALUE
    room: Room = Room.EXPRESSION
    is_extending: bool = False
    statement: Statement | None = None
    owner: Node | None = None


class DropScopes:
    def __init__(
        self,
        crossings: dict[Node, Crossing],
        site: Site,
        inference: Inference,
        refuse: Callable[[Inexpressible], bool],
    ) -> None:
        self.crossings = crossings
        self.site = site
        self.inference = inference
        self.refuse = refuse  # says whether the call is gone from the tree at once
        self.is_target_new = site.module.unit.crate.edition >= 2024
        self.leaky = {node for node in crossings if node.kind in (Kind.BLOCK, Kind.IF)}
        self.edits = inference.edits
        self.relevant: set[Node] = set()  # the nodes with a crossing at or below them
        self.written: set[Node] = set()  # those of them outside any expansion

    def keep(self, item: Node) -> None:
        self._mark_relevant(item, self.site.step is None)  # or a macro has made the whole item
        if item.kind is Kind.BLOCK:
            self._block(item, False, False, True)
        else:
            self._descend(item, False)

    def _mark_relevant(self, node: Node, is_written: bool) -> bool:
        inner = self.edits.table.get(node)
        is_written &= inner is None or node in self.edits.revised
        found = node in self.leaky or (node.kind is Kind.WHILE and node in self.crossings)
        for child in [inner] if inner is not None else node.children():
            found |= self._mark_relevant(child, is_written)
        if found:
            self.relevant.add(node)
            if is_written:
                self.written.add(node)
        return found

    def _scope(self, root: Root) -> None:
        if root.child not in self.relevant:
            return
        self._descend(root.child, root.is_extending, root.owner is None)
        if not has_own_scope(self.edits.resolved(root.child)):
            self._settle(root)

    def _descend(self, child: Node, is_extending: bool, is_root: bool = False) -> None:
        """Settles the scopes inside an expression or an item."""
        if child not in self.relevant:
            return
        node = self.edits.resolved(child)
        kind = node.kind
        if (
            kind is Kind.ATTRIBUTED
            and not read_attributes(split_attributes(node)[0], self.site.module.unit.crate).active
        ):
            return
        if kind is Kind.BLOCK:
            self._block(node, is_extending, node in self.leaky and self.is_target_new, is_root)
        elif kind is Kind.IF or kind is Kind.WHILE:
            self._conditional(child, is_extending, is_root)
        elif kind is Kind.FOR:
            self._scope(Root(syntax.scrutinee(node), UseMode.VALUE, Room.OWNER, owner=child))
            self._scope(Root(syntax.body(node)))
        elif kind is Kind.ARM:
            for index, each in enumerate(node.children()[1:], 2):
                self._scope(Root(each, is_extending=is_extending and index == len(node.children())))
        elif is_destructuring(node, self.edits):
            self._destructuring(child, node)
        elif _ends_temporaries(node):
            extends = kind in (Kind.CONST, Kind.STATIC, Kind.KEYWORD_BLOCK)
            for each in node.children():
                self._scope(Root(each, is_extending=extends))
        else:
            for index, each in enumerate(node.children()):
                self._descend(
                    each,
                    is_extending and _passes_extension(node, index, self.edits),
                    is_root and kind is Kind.PAREN,
                )
            if has_own_scope(node):
                self._settle(Root(child))

    def _block(self, block: Node, is_extending: bool, leaks: bool, is_root: bool) -> None:
        outer = self.site
        if block in self.crossings:
            self.site = self.crossings[block].site
        self._statements(block, is_extending, leaks, is_root)
        self.site = outer

    def _statements(self, block: Node, is_extending: bool, leaks: bool, is_root: bool) -> None:
        statements = statements_of(block, self.site, self.edits)
        tail = tail_of(statements)
        for statement in statements:
            node = statement.node
            if node not in self.relevant:
                continue
            if node.kind is Kind.LET:
                self._let(statement)
            elif node.kind is not Kind.EXPRESSION_STATEMENT and not isinstance(node, MacroCall):
                self._descend(node, False)
            elif statement is tail and leaks:
                ends_the_scope = is_root and not _has_locals(statements)
                self._descend(expression_of(statement), is_extending, ends_the_scope)
            else:
                extends = is_extending and statement is tail
                self._scope(Root(expression_of(statement), UseMode.VALUE, Room.STATEMENT, extends, statement))
        if block in self.crossings and not self.is_target_new:
            self._narrow_tail(block, is_extending)

    def _let(self, statement: Statement) -> None:
        let = statement.node
        index = let.find("=") + 1
        for child in let.children():
            if not index or child is not let.parts[index]:
                self._scope(Root(child))
            elif not let.has("else") and _takes_the_whole(syntax.pattern(let), child, self.edits):
                self._scope(Root(child, is_extending=True))
            else:
                binds = any(node.kind is Kind.BINDING for node in self.edits.descendants(syntax.pattern(let)))
                room = Room.NONE if binds or let.has("else") else Room.STATEMENT  # slots would outlive `else`
                self._scope(Root(child, UseMode.PLACE, room, True, statement))

    def _destructuring(self, child: Node, node: Node) -> None:
        left, right = self.edits.resolved(syntax.left(node)), syntax.right(node)
        if left.kind is Kind.TUPLE and all(is_place(each, self.edits) for each in left.children()):
            self._scope(Root(right))
        else:
            room = Room.NONE if left.children() else Room.OWNER
            self._scope(Root(right, UseMode.PLACE, room, True, owner=child))
        waiting = [left]
        for target in waiting:
            if is_place(target, self.edits):
                self._scope(Root(target, UseMode.MUTABLE, Room.NONE))
            else:
                waiting += self.edits.resolved(target).children()

    def _conditional(self, child: Node, is_extending: bool, is_root: bool) -> None:
        node = self.edits.resolved(child)
        for branch in node.children()[1:]:
            self._scope(Root(branch, is_extending=is_extending and node.kind is Kind.IF))
        tests = if_let.tests_of(syntax.condition(node))
        lets = [test for test in tests if test.kind is Kind.LET_CONDITION]
        if not lets:
            self._scope(Root(syntax.condition(node)))
            return
        crossing = self.crossings.get(node)
        if crossing is not None and self.is_target_new and node.kind is Kind.IF:
            self._descend(syntax.scrutinee(lets[0]), False)
            if (node.has("else") or not is_root) and self._temporaries(
                syntax.scrutinee(lets[0]), UseMode.PLACE
            ):
                self.edits.replace(node, if_let.as_match(node, self.edits))
            return
        room = (
            Room.OWNER
            if node.kind is Kind.IF and not node.has("else") and len(tests) == 1
            else Room.OWNER_FOR_ITEMS
        )
        for test in tests:
            if test in lets:
                self._scope(Root(syntax.scrutinee(test), UseMode.PLACE, room, owner=child))
            else:
                self._scope(Root(test))
        if crossing is not None and not self.is_target_new:
            self._narrow_condition(node, crossing, is_extending, is_root)

    def _temporaries(self, child: Node, use: UseMode, is_extending: bool = False) -> list[Operand]:
        """As the older of the two editions has them."""
        scope = DropScope(self.site, self.inference, self.crossings)
        scope.read(child, use, is_extending)
        return scope.temporaries()

    def _narrow_condition(self, node: Node, crossing: Crossing, is_extending: bool, is_root: bool) -> None:
        tests = if_let.tests_of(syntax.condition(node))
        lets = [test for test in tests if test.kind is Kind.LET_CONDITION]
        leaks = node.kind is Kind.IF and any(
            self._temporaries(syntax.scrutinee(test), UseMode.PLACE) for test in lets
        )
        new = unchanged = self.edits.twin(node)
        try:
            if len(tests) > 1 or (leaks and node.has("else")):
                new = if_let.as_nested_ifs(node, crossing, is_extending, self.edits)
        except Inexpressible as failure:
            self.refuse(failure)
        if leaks and not is_root and new.kind is Kind.IF:
            new = in_own_scope(new)
        if new is not unchanged:
            self.edits.replace(node, new)

    def _narrow_tail(self, block: Node, is_extending: bool) -> None:
        statements = statements_of(block, self.site, self.edits)
        # The body of a function, a branch or a loop ends its temporaries in every edition.
        if not isinstance(block, Body) or not (_has_locals(statements) or block.role is not BlockRole.BODY):
            return
        for tail in _possible_tails(statements):
            value = expression_of(tail)
            if self._temporaries(value, UseMode.VALUE, is_extending):
                self.edits.substitute(value, in_own_scope(self.edits.twin(value)))

    def _settle(self, root: Root) -> None:
        """Rewrites one scope. A call that has to stay changes the scope, so it is then read again."""
        while self.is_target_new:
            try:
                self._rewrite(root)
                return
            except Unkeepable as unkeepable:
                block = unkeepable.block.braces()
                problem = "the temporaries of a block's last expression alive"
                if not self.refuse(Inexpressible(self.crossings[block], block, problem)):
                    return

    def _rewrite(self, root: Root) -> None:
        scope = DropScope(self.site, self.inference, self.crossings)
        top = scope.read(root.child, root.use, root.is_extending)
        if not any(operand.statements for operand in scope.members):
            return
        temporaries = [each for each in scope.temporaries() if each.blocks()]
        if not temporaries:
            return
        # The temporaries of a `for`'s iterator last through the loop.
        ending = _ending_blocks(top) if root.use is UseMode.VALUE and root.owner is None else []
        discards = root.statement is not None and root.statement.is_terminated
        has_destructors = any(each.has_destructor for each in temporaries)
        if ending and not (has_destructors and has_destructible_locals(ending[0], scope)):
            self._rewrite_tail(ending[0], discards and has_destructors)
            return
        for block in [operand for operand in scope.members if operand.statements]:
            if len(_possible_tails(block.statements)) > 1:
                raise Unkeepable(block)
        code = root.owner or root.child
        plan = _first_plan(scope, top, ending, code)
        if not plan.substitutions:
            return
        declarations = plan.declarations()
        if declarations and (root.room is Room.NONE or (root.room is Room.OWNER_FOR_ITEMS and plan.slots)):
            raise Unkeepable(
                plan.blamed if plan.slots else next(each for each in plan.opened if plan.opened[each])
            )
        self.edits.entangled.update(scope.calls)
        self._apply(plan, root, ending[0] if ending and not discards else None)

    def _rewrite_tail(self, block: Operand, discards: bool) -> None:
        """The block ends with its scope and drops nothing itself, so its tail is as good as the scope."""
        tail = block.statements[-1]
        if discards:
            # Without a `;`, the value would outlive the temporaries that it was made from.
            self.edits.terminate(tail.node)
            tail = tail._replace(is_terminated=True)
        outer, self.site = self.site, block.site
        self._settle(Root(expression_of(tail), UseMode.VALUE, Room.STATEMENT, block.is_extending, tail))
        self.site = outer

    def _apply(self, plan: SlotPlan, root: Root, ending: Operand | None) -> None:
        plan.apply()
        declarations = plan.declarations()
        if not declarations:
            return
        if ending is not None and not plan.items:
            prepend(ending.braces(), declarations, self.edits)
            return
        ahead = declarations + plan.assignments
        if (
            root.room is Room.STATEMENT
            and root.statement is not None
            and not isinstance(root.statement.node, MacroCall)
        ):
            statement = root.statement.node
            if root.statement.is_terminated:
                self.edits.terminate(statement)
            block = block_of([*ahead, self._as_written(statement)])
            self.edits.substitute(statement, Node(Kind.SEQUENCE, [Node(Kind.EXPRESSION_STATEMENT, [block])]))
        else:
            covered = root.owner or root.child
            self.edits.substitute(covered, block_of(ahead, self._as_written(covered)))

    def _as_written(self, node: Node) -> Node:
        """A person's code keeps its layout and its comments."""
        twin = self.edits.twin(node)
        return (
            Node(Kind.COPIED, [twin]) if node in self.written and not self.edits.is_replaced(node) else twin
        )


def _has_locals(statements: list[Statement]) -> bool:
    return any(each.node.kind is Kind.LET or is_opaque(each.node) for each in statements[:-1])


def _first_plan(scope: DropScope, top: Operand, ending: list[Operand], code: Node) -> SlotPlan:
    for way in (Way.FEW_SLOTS, Way.ALL_SLOTS):
        try:
            return SlotPlan(scope, top, ending, code, way)
        except Unkeepable:
            continue
    return SlotPlan(scope, top, ending, code, Way.TUPLES)


def _ending_blocks(top: Operand) -> list[Operand]:
    """The blocks after which nothing more happens in the scope, from the outermost in."""
    ending: list[Operand] = []
    while top.statements or top.node.kind in (Kind.PAREN, Kind.ATTRIBUTED):
        if top.statements:
            ending.append(top)
        top = top.operands[0]
    return ending


def _possible_tails(statements: list[Statement]) -> list[Statement]:
    """There are several where an unknown cfg may remove the last statements."""
    tails: list[Statement] = []
    for index in range(len(statements), 0, -1):
        tail = tail_of(statements[index - 1 : index])
        if tail is not None:
            tails.append(tail)
        if not statements[index - 1].is_conditional:
            break
    return tails


def _ends_temporaries(node: Node) -> bool:
    """Whether each expression directly in this node has a scope of its own."""
    if node.kind is Kind.BINARY:
        return precedence(node) in (AND, OR)
    if node.kind is Kind.KEYWORD_BLOCK:
        return node.has("const")
    return isinstance(node, Item) or node.kind in (
        Kind.CLOSURE,
        Kind.ASYNC_BLOCK,
        Kind.LOOP,
        Kind.ARRAY_TYPE,
        Kind.CONST_ARGUMENT,
        Kind.PATTERN_TEST,
    )


def _passes_extension(node: Node, index: int, edits: Edits) -> bool:
    """Whether a `let` that keeps this node's borrows alive does so for those of its child."""
    if node.kind is Kind.UNARY:
        return syntax.operator(node).text[0] == "&"
    if node.kind is Kind.MATCH:
        return index == 1
    if node.kind is Kind.CALL:
        callee = syntax.path_end(edits.resolved(syntax.callee(node)))
        return not isinstance(callee, Node) and callee.text[0].isupper()
    return node.kind not in (
        Kind.METHOD,
        Kind.BINARY,
        Kind.TRY,
        Kind.AWAIT,
        Kind.JUMP,
        Kind.RANGE,
        Kind.INDEX,
        Kind.MEMBER,
    )


def _takes_the_whole(pattern: Node, initializer: Node, edits: Edits) -> bool:
    """Whether nothing of the value is left to be dropped at the end of the `let`."""
    node = edits.resolved(pattern)
    if node.kind is Kind.TUPLE_PATTERN and not is_place(initializer, edits):
        return all(_takes_the_whole(child, initializer, edits) for child in node.children())
    return node.kind is Kind.BINDING and not node.has("ref") and not node.has("@")
