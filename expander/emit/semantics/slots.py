"""Keeps the temporaries of an older block's tail alive in 2024, where the block would end them.

Before 2024 they outlive the block and its locals. There are three ways to say so, tried in this order:

    f({ use a::B; B::new().c() });       { use a::B; f(B::new().c()); }            drop the braces
    { let g = a(); b().c }               { let mut temp1; let g = a(); temp1 = b(); temp1.c }     a slot
    f({ a(); format_args!("{b}") })      f(({ a(); }, format_args!("{b}")).1)      a tuple
"""

from __future__ import annotations

from enum import Enum
from typing import Final

from expander.emit.scopes import name_index
from expander.emit.semantics import hoisting
from expander.emit.semantics.builders import (
    block_of,
    borrowed,
    statement_of,
    tuple_of,
    variable,
)
from expander.emit.semantics.inference import Shape, Value, is_boolean, is_capitalized, last_name
from expander.emit.semantics.temporaries import DropScope, Operand, Statement, UseMode, is_opaque, is_place
from expander.nameres.modules import Site
from expander.rules.marks import identity
from grammar import syntax
from grammar.edits import Edits
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.tokens import Token, made
from grammar.tree import Item, MacroCall, Node

_BORROW_NOTHING: Final = words("assert_eq assert_ne write writeln matches format")


class Unkeepable(Exception):
    def __init__(self, block: Operand) -> None:
        super().__init__()
        self.block = block


class Way(Enum):
    FEW_SLOTS = 0
    ALL_SLOTS = 1
    TUPLES = 2


class SlotPlan:
    """The edits for one scope. Making a plan changes nothing, and raises `Unkeepable` if its way fails.

    `ending` are the blocks that end with the scope, and `code` is all that declarations ahead would cover.
    """

    def __init__(self, scope: DropScope, root: Operand, ending: list[Operand], code: Node, way: Way) -> None:
        self.scope = scope
        self.ending = ending
        self.code = code
        self.way = way
        self.edits = scope.edits
        self.substitutions: list[tuple[Node, Node]] = []
        self.items: list[Node] = []  # to be declared ahead
        self.slots: list[Token] = []
        self.slotted: set[Operand] = set()
        self.opened: dict[Operand, bool] = {}  # whether each block does without its braces
        self.taken: set[str] | None = None
        temporaries = scope.temporaries()
        hindered = [(each, block) for each in temporaries if (block := self._hindrance(each)) is not None]
        self.blamed = hindered[0][1] if hindered else root
        if hindered:
            last = len(temporaries) if way is Way.ALL_SLOTS else temporaries.index(hindered[-1][0]) + 1
            needed = {each for each, _ in hindered}
            for each in temporaries[:last]:
                if each.has_destructor or each in needed or (way is Way.ALL_SLOTS and _can_slot(each)):
                    self._slot(each)
        assignments, new = self._rewritten(root)
        if new is not root.child:
            self.substitutions.append((root.child, new))
        self.assignments = assignments  # to be run just ahead of the scope's expression

    def declarations(self) -> list[Node]:
        slots = [
            Node(Kind.LET, [made("let"), Node(Kind.BINDING, [made("mut"), name]), made(";")])
            for name in self.slots
        ]
        return self.items + slots

    def apply(self) -> None:
        for node, new in self.substitutions:
            self.edits.substitute(node, new)

    def _hindrance(self, temporary: Operand) -> Operand | None:
        """The innermost block that would drop it too early."""
        for block in temporary.blocks():
            if block in self.ending:
                if temporary.has_destructor and has_destructible_locals(block, self.scope):
                    return block
            elif (temporary.has_destructor or self._may_borrow(block)) and not self._opens(block):
                return block
        return None

    def _may_borrow(self, block: Operand) -> bool:
        """Whether the block's value may refer to a temporary of its tail."""
        node = block.operands[0].node
        if isinstance(node, MacroCall):
            return node.name().text not in _BORROW_NOTHING
        return not is_boolean(node) and self.scope.inference.may_borrow(Value(node, block.site))

    def _opens(self, block: Operand) -> bool:
        if block not in self.opened:
            self.opened[block] = self._can_open(block)
        return self.opened[block]

    def _can_open(self, block: Operand) -> bool:
        *leading, tail = block.statements
        items = [each for each in leading if isinstance(each.node, Item)]
        if (
            block.node.kind is not Kind.BLOCK
            or (block.outer is not None and block.outer.node.kind is Kind.ATTRIBUTED)
            or tail.whole is not tail.node
        ):
            return False
        if any(each.node.kind is Kind.LET or is_opaque(each.node) or each.is_conditional for each in leading):
            return False
        needs_tuple = len(items) < len(leading) or is_place(block.operands[0].node, self.edits)
        if needs_tuple and (
            self.way is not Way.TUPLES or block.is_extending or any(each.calls for each in leading)
        ):
            return False
        around = hoisting.Vocabulary(self.code, block.node, self.edits) if items else None
        return around is None or hoisting.can_hoist(items, around, block.site)

    def _slot(self, temporary: Operand) -> None:
        """What a slot's value borrows has to live as long."""
        if not _can_slot(temporary):
            raise Unkeepable(self.blamed)
        self.slotted.add(temporary)
        for inner in _temporaries_in(temporary):
            if inner not in self.slotted:
                self._slot(inner)

    def _rewritten(self, operand: Operand) -> tuple[list[Node], Node]:
        """The assignments that must run just before an operand, and what then stands for it."""
        if operand.statements:
            assignments, new = self._rewritten_block(operand)
        else:
            assignments, new = self._rewritten_operands(operand), operand.child
        if operand not in self.slotted:
            return assignments, new
        name = self._fresh_name()
        self.slots.append(name)
        return [
            *assignments,
            statement_of(Node(Kind.BINARY, [variable(name), made("="), self._own(operand, new)])),
        ], variable(name)

    def _rewritten_operands(self, operand: Operand) -> list[Node]:
        ahead: list[Node] = []
        for index, inner in enumerate(operand.operands):
            assignments, new = self._rewritten(inner)
            if assignments and (inner.is_lazy or not self._may_go_first(inner, operand.operands[:index])):
                new = self._in_place(inner, assignments, new)
            else:
                ahead += assignments
            if new is not inner.child:
                self.substitutions.append((inner.child, new))
        return ahead

    def _in_place(self, operand: Operand, assignments: list[Node], new: Node) -> Node:
        """`f(a(), &b())` becomes `f(a(), { temp1 = b(); &temp1 })`."""
        new = self._own(operand, new)
        is_place_wanted = operand.use is not UseMode.VALUE
        ended = [*_temporaries_in(operand), *([operand] if operand.is_temporary else [])]
        if operand.use is UseMode.PLACE or not self.slotted.issuperset(ended):
            raise Unkeepable(self.blamed)
        if not is_place_wanted:
            return block_of(assignments, new)
        return Node(
            Kind.UNARY, [made("*"), block_of(assignments, borrowed(new, operand.use is UseMode.MUTABLE))]
        )

    def _own(self, operand: Operand, new: Node) -> Node:
        """What stands for an operand, fit to go inside its own substitute."""
        return self.edits.twin(new) if new is operand.child else new

    def _may_go_first(self, operand: Operand, earlier: list[Operand]) -> bool:
        mentioned = hoisting.Vocabulary(operand.node, None, self.edits).names if earlier else set()
        return all(self._is_inert(each, mentioned) for each in earlier)

    def _is_inert(self, operand: Operand, mentioned: set[str]) -> bool:
        """Whether it can as well be evaluated after code that has these names."""
        kind = operand.node.kind
        if kind is Kind.PATH and operand not in self.slotted:
            return not is_capitalized(operand.node) and last_name(operand.node) not in mentioned
        if operand in self.slotted or kind in (Kind.LITERAL, Kind.NEGATIVE, Kind.FORMAT_STRING):
            return True
        is_borrow = kind is Kind.UNARY and syntax.operator(operand.node).text[0] == "&"
        return (is_borrow or kind is Kind.PAREN) and self._is_inert(operand.operands[0], mentioned)

    def _rewritten_block(self, block: Operand) -> tuple[list[Node], Node]:
        *leading, tail = block.statements
        inner = block.operands[0]
        assignments, new = self._rewritten(inner)
        if self.opened.get(block) and not self.slotted.issuperset(_temporaries_in(block)):
            return self._without_braces(leading, assignments, new)
        if assignments or new is not inner.child:
            if tail.is_conditional:
                raise Unkeepable(block)
            last = Node(Kind.EXPRESSION_STATEMENT, [self.edits.twin(new) if new is tail.node else new])
            self.substitutions.append((tail.whole, Node(Kind.SEQUENCE, [*assignments, last])))
        return [], block.child

    def _without_braces(
        self, leading: list[Statement], assignments: list[Node], tail: Node
    ) -> tuple[list[Node], Node]:
        self.items += [each.whole for each in leading if isinstance(each.node, Item)]
        others = [each.whole for each in leading if not isinstance(each.node, Item)]
        if others or is_place(tail, self.edits):
            pair = tuple_of([block_of(others + assignments), tail])
            tail, assignments = Node(Kind.MEMBER, [pair, made("."), made("1")]), []
        return assignments, tail

    def _fresh_name(self) -> Token:
        if self.taken is None:
            self.taken = hoisting.Vocabulary(self.code, None, self.edits).names
        number = len(self.slots) + 1
        while f"temp{number}" in self.taken:
            number += 1
        self.taken.add(f"temp{number}")
        return made(f"temp{number}")


def _temporaries_in(operand: Operand) -> list[Operand]:
    found: list[Operand] = []
    for inner in operand.operands:
        found += _temporaries_in(inner)
        if inner.is_temporary or inner.has_unseen:
            found.append(inner)
    return found


def _can_slot(temporary: Operand) -> bool:
    """In `f(&[a, b])` the parameter's type coerces `a` and `b`, which an assignment would not."""
    outer = temporary.outer
    while outer is not None and outer.node.kind is Kind.PAREN:
        outer = outer.outer
    is_borrowed = (
        outer is not None and outer.node.kind is Kind.UNARY and syntax.operator(outer.node).text[0] == "&"
    )
    parameters = temporary.node.child(Kind.CLOSURE_PARAMETERS)
    is_guided = temporary.node.kind in (Kind.ARRAY, Kind.TUPLE) or (
        parameters is not None and parameters.children()
    )
    return not temporary.has_unseen and not (is_borrowed and is_guided)


def has_destructible_locals(block: Operand, scope: DropScope) -> bool:
    """Whether anything may be dropped when the block ends."""
    moved = _moved_variables(block.operands[0], scope.edits)
    for statement in block.statements[:-1]:
        node = statement.node
        if is_opaque(node) or (
            node.kind is Kind.LET and _leaves_a_destructor(node, moved, block.site, scope)
        ):
            return True
    return False


def _leaves_a_destructor(let: Node, moved: set[tuple[str, object]], site: Site, scope: DropScope) -> bool:
    initializer = syntax.initializer(let) if let.has("=") else None
    if initializer is not None and _may_extend(initializer, scope.edits):
        return True
    pattern = scope.edits.resolved(syntax.pattern(let))
    bindings = [
        node for node in scope.edits.descendants(pattern) if node.kind is Kind.BINDING and not node.has("ref")
    ]
    names = [node.token(name_index(node)) for node in bindings]
    if all((name.text, identity(name.origin)) in moved for name in names):
        is_borrowing = any(node.has("ref") for node in scope.edits.descendants(pattern))
        return is_borrowing and initializer is not None and not is_place(initializer, scope.edits)
    typed = syntax.declared_type(let) if let.has(":") else initializer
    shape = scope.inference.shape(Value(typed, site)) if typed is not None else Shape.UNKNOWN
    return shape not in (Shape.REFERENCE, Shape.SCALAR)


def _may_extend(initializer: Node, edits: Edits) -> bool:
    """`let a = &f();` keeps the value of `f()` to the end of the block."""
    node = edits.resolved(initializer)
    if node.kind is Kind.UNARY and syntax.operator(node).text[0] == "&":
        return edits.contains(
            node,
            {
                Kind.CALL,
                Kind.METHOD,
                Kind.MACRO_CALL,
                Kind.STRUCT_LITERAL,
                Kind.BLOCK,
                Kind.TUPLE,
                Kind.ARRAY,
            },
        )
    if isinstance(node, MacroCall):
        return node.name().text in ("pin", "format_args")
    is_passed_on = node.kind not in (
        Kind.METHOD,
        Kind.CLOSURE,
        Kind.BINARY,
        Kind.LET,
        Kind.TRY,
        Kind.AWAIT,
    ) and not node.has(";")
    if node.kind is Kind.CALL:
        is_passed_on = (
            edits.resolved(syntax.callee(node)).kind is Kind.PATH
            and syntax.word(edits.resolved(syntax.callee(node))).text[0].isupper()
        )
    return is_passed_on and any(_may_extend(child, edits) for child in node.children())


def _moved_variables(tail: Operand, edits: Edits) -> set[tuple[str, object]]:
    """Those that the tail is sure to take by value: each is then gone, or has no destructor."""
    if edits.contains(tail.node, {Kind.TRY, Kind.JUMP}):
        return set()
    moved: set[tuple[str, object]] = set()
    waiting = [tail]
    for operand in waiting:
        name = (
            syntax.path_start(operand.node)
            if operand.node.kind is Kind.PATH and len(operand.node.parts) == 1
            else None
        )
        if isinstance(name, Token) and operand.use is UseMode.VALUE and not operand.is_lazy:
            moved.add((name.text, identity(name.origin)))
        waiting += operand.operands
    return moved
