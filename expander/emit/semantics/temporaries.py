"""The temporaries of one scope, in the order in which they are made.

A value becomes a temporary where a place is wanted: in `lock().len()`, `&f()` or `match f() {…}`. It lives
to the end of the nearest statement, arm, condition or body. From 2024 a block's tail and an `if let` end
theirs too.
"""

from __future__ import annotations

from enum import Enum
from typing import Final, NamedTuple

from expander.emit.semantics.crossings import Crossing
from expander.emit.semantics.inference import Inference, Value, fields_of, is_capitalized
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.modules import Site
from grammar import syntax
from grammar.edits import Edits
from grammar.format_strings import captured_names
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.parser.entry import open_body
from grammar.precedence import AND, ASSIGN, COMPARE, OR, precedence
from grammar.tree import Body, MacroCall, Node, split_attributes


class UseMode(Enum):
    VALUE = 0
    PLACE = 1  # moved from or borrowed, as the types decide
    SHARED = 2
    MUTABLE = 3


class Statement(NamedTuple):
    whole: Node  # with its attributes
    node: Node
    is_terminated: bool
    is_conditional: bool  # under a cfg that is not known
    calls: tuple[Node, ...]  # those that it came out of


class Operand:
    """An expression in the scope. `child` is what stands for it in its parent."""

    def __init__(self, child: Node, use: UseMode, outer: Operand | None, site: Site, edits: Edits) -> None:
        self.edits = edits
        self.child = child
        self.node = edits.resolved(child)
        self.use = use
        self.outer = outer
        self.site = site  # where its names are looked up; for a block, inside it
        self.operands: list[Operand] = []
        self.statements: list[Statement] = []  # of a block whose tail is in the scope
        self.is_extending = False  # a `let` keeps what it borrows alive
        self.is_lazy = False  # not always evaluated, or not in the order of the text
        self.is_temporary = False
        self.has_destructor = False
        self.has_unseen = False  # it is a macro call with temporaries of its own

    def braces(self) -> Node:
        """Of a block, which may stand after `unsafe` or a label."""
        return self.node if self.node.kind is Kind.BLOCK else self.edits.resolved(syntax.body(self.node))

    def blocks(self) -> list[Operand]:
        """Those whose tail it is in, from the innermost out."""
        found: list[Operand] = []
        outer = self.outer
        while outer is not None:
            if outer.statements:
                found.append(outer)
            outer = outer.outer
        return found


# std's macros whose operands' temporaries outlive the call. The others have a scope of their own.
_BORROW_OPERANDS: Final = words("format_args assert_eq assert_ne")
_WRITE: Final = words("write writeln")
_MATCH: Final = words("matches assert_matches addr_of addr_of_mut")
_MOVE_OPERANDS: Final = words("vec dbg try r#try pin ready")
_OWN_SCOPE: Final = words(
    "assert debug_assert debug_assert_eq debug_assert_ne debug_assert_matches eprint eprintln format panic "
    "print println todo unimplemented unreachable"
)
_CONSTANT: Final = words(
    "cfg column compile_error concat env file include_bytes include_str line module_path offset_of "
    "option_env stringify thread_local"
)
_AGGREGATES: Final = frozenset({Kind.TUPLE, Kind.ARRAY, Kind.CAST, Kind.RANGE, Kind.PAREN, Kind.ATTRIBUTED})


def has_own_scope(node: Node) -> bool:
    return isinstance(node, MacroCall) and node.name().text in _OWN_SCOPE and not is_opaque(node)


def is_opaque(node: Node) -> bool:
    """A call that stays, and is not one of std's whose arguments were read."""
    if not isinstance(node, MacroCall) or node.name().text in _CONSTANT:
        return False
    return node.child(Kind.FORMAT_ARGUMENTS) is None and node.child(Kind.MACRO_ARGUMENTS) is None


def is_place(node: Node, edits: Edits) -> bool:
    node = edits.resolved(node)
    if node.kind is Kind.PAREN or node.kind is Kind.ATTRIBUTED:
        return is_place(syntax.inner(node), edits)
    return node.kind in (Kind.PATH, Kind.MEMBER, Kind.INDEX) or (node.kind is Kind.UNARY and node.has("*"))


def is_destructuring(node: Node, edits: Edits) -> bool:
    """rustc makes statements of `(a, b) = f()` and `_ = f()`: a `let`, and an assignment for each place."""
    return node.kind is Kind.BINARY and node.has("=") and not is_place(syntax.left(node), edits)


def statements_of(block: Node, site: Site, edits: Edits) -> list[Statement]:
    """Those that are compiled, through the calls that were expanded."""
    statements: list[Statement] = []
    _list_statements(block, site, False, (), statements, edits)
    return statements


def _list_statements(
    listing: Node,
    site: Site,
    is_conditional: bool,
    calls: tuple[Node, ...],
    statements: list[Statement],
    edits: Edits,
) -> None:
    for whole in listing.children():
        nodes, original = edits.split_attributes(whole)
        node, sequence = edits.current(original), edits.sequence(original)
        attributes = read_attributes(nodes, site.module.unit.crate)
        if not attributes.active or node.kind is Kind.INNER_ATTRIBUTE:
            continue
        conditional = is_conditional or bool(attributes.conditions)
        if sequence is None:
            statements.append(Statement(whole, node, node.has(";"), conditional, calls))
            continue
        count = len(statements)
        _list_statements(sequence, site, conditional, (*calls, original), statements, edits)
        if node.has(";") and len(statements) > count:
            statements[-1] = statements[-1]._replace(is_terminated=True)
        elif node.has(";"):
            statements.append(Statement(whole, Node(Kind.EMPTY, []), True, conditional, calls))


def tail_of(statements: list[Statement]) -> Statement | None:
    last = statements[-1] if statements else None
    is_value = last is not None and last.node.kind in (Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL)
    return last if last is not None and is_value and not last.is_terminated else None


def expression_of(statement: Statement) -> Node:
    return statement.node if isinstance(statement.node, MacroCall) else syntax.expression(statement.node)


class DropScope:
    """`temporaries` are in the order of their making, and so are dropped in reverse."""

    def __init__(self, site: Site, inference: Inference, crossings: dict[Node, Crossing]) -> None:
        self.site = site
        self.crossings = crossings
        self.inference = inference
        self.edits = inference.edits
        self.members: list[Operand] = []  # each after its operands
        self.calls: list[Node] = []  # the expanded ones that the scope reaches into

    def read(self, child: Node, use: UseMode, is_extending: bool) -> Operand:
        return self._operand(child, use, None, is_extending)

    def temporaries(self) -> list[Operand]:
        for operand in self.members:
            if operand.use is not UseMode.VALUE and not operand.is_temporary:
                self._weigh(operand)
        return [operand for operand in self.members if operand.is_temporary or operand.has_unseen]

    def _weigh(self, operand: Operand) -> None:
        node = operand.node
        if operand.is_extending or node.kind in (Kind.PAREN, Kind.ATTRIBUTED, Kind.WORD):
            return
        if is_place(node, self.edits) and not is_capitalized(node):
            return
        operand.has_destructor |= self.inference.may_have_destructor(Value(node, operand.site))
        operand.is_temporary = operand.has_destructor or not _is_constant(node, self.edits)

    def _operand(
        self, child: Node, use: UseMode, outer: Operand | None, is_extending: bool = False
    ) -> Operand:
        operand = Operand(child, use, outer, outer.site if outer is not None else self.site, self.edits)
        operand.is_extending = is_extending
        if operand.node is not child:
            self.calls += self.edits.calls_behind(child)
        if outer is not None:
            outer.operands.append(operand)
        self._read_operands(operand)
        self.members.append(operand)
        return operand

    def _read_operands(self, operand: Operand) -> None:
        node, extends = operand.node, operand.is_extending
        kind = node.kind
        if kind is Kind.PAREN or kind is Kind.ATTRIBUTED:
            self._operand(syntax.inner(node), operand.use, operand, extends)
        elif is_place(node, self.edits):
            self._read_projection(operand)
        elif kind in _AGGREGATES:
            for child in node.children()[:1] if kind is Kind.CAST or node.has(";") else node.children():
                self._operand(child, UseMode.VALUE, operand, extends and kind is not Kind.RANGE)
        elif kind is Kind.UNARY:
            is_borrow = syntax.operator(node).text[0] == "&"
            use = UseMode.VALUE if not is_borrow else UseMode.MUTABLE if node.has("mut") else UseMode.SHARED
            self._operand(syntax.inner(node), use, operand, extends and is_borrow)
        elif kind is Kind.CALL or kind is Kind.METHOD:
            self._read_call(operand)
        elif kind is Kind.STRUCT_LITERAL:
            for field in [split_attributes(each)[1] for each in syntax.arguments(node).children()]:
                for child in field.children():
                    use = UseMode.PLACE if field.kind is Kind.BASE else UseMode.VALUE
                    self._operand(child, use, operand, extends and use is UseMode.VALUE)
        elif kind is Kind.BINARY:
            self._read_binary(operand)
        elif kind in (Kind.TRY, Kind.AWAIT, Kind.JUMP):
            for child in [child for child in node.children() if child.kind is not Kind.LABEL]:
                self._operand(child, UseMode.VALUE, operand)
        elif kind is Kind.MATCH:
            self._operand(syntax.scrutinee(node), UseMode.PLACE, operand)
        elif kind is Kind.IF:
            test = self.edits.resolved(syntax.condition(node))
            if test.kind is Kind.LET_CONDITION and self._is_leaky(node):
                self._operand(syntax.scrutinee(test), UseMode.PLACE, operand)
        elif isinstance(node, MacroCall):
            self._read_macro_call(operand, node)
        elif kind in (Kind.BLOCK, Kind.KEYWORD_BLOCK, Kind.LABELED) and not node.has("const"):
            self._read_block(operand, operand.braces())

    def _is_leaky(self, node: Node) -> bool:
        """Whether a block or an `if let` lets its temporaries out, in the older of the two editions."""
        return node in self.crossings or self.site.module.unit.crate.edition < 2024

    def _read_projection(self, operand: Operand) -> None:
        node = operand.node
        if node.kind is Kind.PATH:
            return
        is_extended = (
            operand.is_extending and operand.use is not UseMode.VALUE and node.kind is not Kind.UNARY
        )
        self._operand(node.children()[0], UseMode.PLACE, operand, is_extended)
        if node.kind is Kind.INDEX:
            self._operand(syntax.subscript(node), UseMode.VALUE, operand)

    def _read_call(self, operand: Operand) -> None:
        node = operand.node
        callee = self.edits.resolved(syntax.callee(node))
        if node.kind is Kind.METHOD or callee.kind is not Kind.PATH:
            self._operand(syntax.receiver(node), UseMode.PLACE, operand)
        is_constructor = node.kind is Kind.CALL and is_capitalized(callee)
        arguments = syntax.arguments(node)
        for child in arguments.children():
            self._operand(child, UseMode.VALUE, operand, operand.is_extending and is_constructor)

    def _read_binary(self, operand: Operand) -> None:
        node = operand.node
        level = precedence(node)
        if is_destructuring(node, self.edits):
            return
        if level == ASSIGN:
            self._operand(syntax.right(node), UseMode.VALUE, operand).is_lazy = not node.has("=")
            self._operand(syntax.left(node), UseMode.MUTABLE, operand)
        elif level != AND and level != OR:
            for child in node.children():
                self._operand(child, UseMode.SHARED if level == COMPARE else UseMode.VALUE, operand)

    def _read_macro_call(self, operand: Operand, call: MacroCall) -> None:
        name = call.name().text
        if name in _CONSTANT or (has_own_scope(call) and operand.outer is not None):
            return
        is_known = name in _BORROW_OPERANDS | _WRITE | _MATCH | _MOVE_OPERANDS | _OWN_SCOPE
        if is_opaque(call) or not is_known:
            operand.has_unseen = operand.has_destructor = True
            return
        arguments = self.edits.current(syntax.parsed_input(call))
        given = arguments.children()
        always = 0 if name.startswith("debug_") else len(given) if not name.startswith("assert") else 2
        for index, child in enumerate(given[:1] if name in _MATCH else given):
            use = UseMode.VALUE if name in _MOVE_OPERANDS else UseMode.SHARED
            if index == 0 and (name in _WRITE or name in _MATCH):
                use = UseMode.PLACE
            elif index == 0 and name in ("assert", "debug_assert"):
                use, always = UseMode.VALUE, min(always, 1)
            value = syntax.field_value(child) if child.kind is Kind.NAMED_ARGUMENT else child
            extends = operand.is_extending and name in ("format_args", "pin")
            self._operand(value, use, operand, extends).is_lazy = index >= always
        if name == "format_args" and given and not operand.is_extending:
            operand.has_unseen = len(given) > 1 or _captures(self.edits.resolved(given[0]))

    def _read_block(self, operand: Operand, block: Node) -> None:
        if not isinstance(block, Body) or block.kind is not Kind.BLOCK or not self._is_leaky(block):
            return
        if block in self.crossings:
            operand.site = self.crossings[block].site
        statements = statements_of(open_body(block), self.site, self.edits)
        tail = tail_of(statements)
        if tail is not None:
            operand.statements = statements
            self.calls += tail.calls
            self._operand(expression_of(tail), UseMode.VALUE, operand, operand.is_extending)


def _captures(template: Node) -> bool:
    return template.kind is Kind.FORMAT_STRING and bool(captured_names(syntax.word(template)))


def _is_constant(node: Node, edits: Edits) -> bool:
    """Whether a borrow of it is promoted to `'static`, given that it has no destructor."""
    node = edits.resolved(node)
    if node.kind in (Kind.LITERAL, Kind.NEGATIVE, Kind.FORMAT_STRING) or is_capitalized(node):
        return True
    if isinstance(node, MacroCall):
        return node.name().text in _CONSTANT
    if node.kind in (Kind.CALL, Kind.STRUCT_LITERAL):
        return is_capitalized(edits.resolved(syntax.callee(node))) and all(
            _is_constant(each, edits) for each in fields_of(node)
        )
    if node.kind is Kind.CAST or (node.kind is Kind.ARRAY and node.has(";")):
        return _is_constant(syntax.first_element(node), edits)
    is_compound = node.kind in _AGGREGATES or node.kind is Kind.BINARY or node.kind is Kind.UNARY
    return is_compound and not node.has("mut") and all(_is_constant(each, edits) for each in node.children())
