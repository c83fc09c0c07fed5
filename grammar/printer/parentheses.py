"""Adds the parentheses and semicolons that text needs to mean what its tree means, and no others."""

from typing import Final

from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.precedence import AND, ANY, ASSIGN, BLOCK_LIKE, CAST, COMPARE, POSTFIX, PREFIX, RANGE, precedence
from grammar.tokens import Token, made
from grammar.tree import (
    MacroCall,
    Node,
    attribute_name,
    made_block,
    without_attributes,
)

# What surrounds a node. Flags about the left edge pass to left operands, about the right edge to right ones.
_MOVED: Final = 1  # it was not parsed in this place; what was never needs anything
_STATEMENT_START: Final = 2
_OPTIONAL: Final = 4  # the operand of `break` or `..`, which can do without one
_IN_CONDITION: Final = 8
_BEFORE_OPERATOR: Final = 16
_BEFORE_DOT: Final = 32
_BEFORE_ARGUMENTS: Final = 64
_BEFORE_ANGLE: Final = 128
_BEFORE_ELSE: Final = 256
_BEFORE_BODY: Final = 512
_BEFORE_PLUS: Final = 1024
_NO_PLUS: Final = 2048
_NO_ALTERNATIVES: Final = 4096
_AFTER_AMPERSAND: Final = 8192
_IN_SLICE: Final = 16384
_BOUNDED: Final = 32768
_AFTER_LEADING_PREFIX: Final = 65536  # the operand of a prefix operator that starts a statement
_BEFORE_SUBSCRIPT: Final = 131072

# What follows a statement in its block.
_NOTHING: Final = 0
_PERHAPS: Final = 1
_SURELY: Final = 2

_LEFT_EDGE: Final = _MOVED | _STATEMENT_START | _AFTER_LEADING_PREFIX | _OPTIONAL | _IN_CONDITION
_RIGHT_EDGE: Final = (
    _MOVED | _IN_CONDITION | _BEFORE_OPERATOR | _BEFORE_ANGLE | _BEFORE_PLUS | _BEFORE_ELSE | _BEFORE_BODY
)
_CONDITION: Final = _IN_CONDITION | _BEFORE_BODY
_FOLLOWS: Final = {Kind.CALL: _BEFORE_ARGUMENTS, Kind.INDEX: _BEFORE_SUBSCRIPT, Kind.CAST: 0}
_CONTINUES_A_TYPE: Final = {"<": _BEFORE_ANGLE, "<<": _BEFORE_ANGLE, "+": _BEFORE_PLUS}
_LEAVES: Final = frozenset({Kind.LITERAL, Kind.WORD, Kind.LABEL, Kind.VISIBILITY, Kind.USE})
_MAY_BE_GENERIC: Final = frozenset({Kind.CALL, Kind.METHOD, Kind.TRY, Kind.AWAIT})
_SEPARATORS: Final = frozenset({"", ",", ";", "=>"})
_TIGHT_ENOUGH_FOR_GENERICS: Final = frozenset({Kind.LITERAL, Kind.NEGATIVE, Kind.BLOCK})


def punctuate(node: Node, edits: Edits) -> None:
    _visit(node, ANY, 0, edits)


def _visit(node: Node, floor: int, around: int, edits: Edits) -> None:
    inner = edits.resolved(node)
    if inner is not node:
        around |= 0 if inner is edits.current(node) else _MOVED
        node = inner
    kind = node.kind
    if (around & _MOVED and _conflicts(node, floor, around)) or (
        kind is Kind.CAST and _opens_generics(node, around, edits)
    ):
        edits.parenthesize(node)
        around = _MOVED
    if kind in _LEAVES:
        return
    moved = around & _MOVED
    if kind is Kind.BLOCK:
        _statements(node, _Sequel(_NOTHING), moved, edits)
    elif kind is Kind.BINARY or kind is Kind.RANGE:
        _operands(node, around, edits)
    elif kind in (Kind.METHOD, Kind.MEMBER, Kind.AWAIT, Kind.TRY, Kind.CALL, Kind.INDEX, Kind.CAST):
        follows = _FOLLOWS.get(kind, _BEFORE_DOT)
        _visit(
            node.node(0),
            CAST if kind is Kind.CAST else POSTFIX,
            around & _LEFT_EDGE | _BEFORE_OPERATOR | follows,
            edits,
        )
        _children(node, 1, moved | (_NO_PLUS | around & _BEFORE_PLUS if kind is Kind.CAST else 0), edits)
    elif kind is Kind.UNARY or kind is Kind.NEGATIVE:
        leading = _AFTER_LEADING_PREFIX if around & (_STATEMENT_START | _AFTER_LEADING_PREFIX) else 0
        _visit(node.node(-1), PREFIX, around & _RIGHT_EDGE | leading, edits)
    elif kind is Kind.ATTRIBUTED:
        _attributed(node, around, edits)
    elif kind is Kind.COPIED and node.node(0).kind in (Kind.LET, Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL):
        _statements(node, _Sequel(_NOTHING), moved, edits)
    elif kind is Kind.COPIED:
        _visit(node.node(0), floor, around, edits)
    elif kind is Kind.TOKENS:
        _in_stream(node, moved, edits)
    else:
        last = len(node.parts) - 1
        for index, part in enumerate(node.parts):
            if isinstance(part, Node):
                _part(node, part, index, index == last, around, edits)


def _children(node: Node, start: int, around: int, edits: Edits) -> None:
    for part in node.parts[start:]:
        if isinstance(part, Node):
            _visit(part, ANY, around, edits)


def _part(parent: Node, part: Node, index: int, is_last: bool, around: int, edits: Edits) -> None:
    kind = parent.kind
    floor = ANY
    inner = 0
    if kind is Kind.LET:
        if index == 1:
            inner = _NO_ALTERNATIVES
        elif _text_at(parent, index + 1) == "else":
            inner = _BEFORE_ELSE
            value = edits.resolved(part)
            if value.kind is Kind.BINARY and value.token(1).text in ("&&", "||"):
                floor = COMPARE
    elif kind in (Kind.IF, Kind.WHILE, Kind.MATCH, Kind.FOR):
        inner = _CONDITION if index == (3 if kind is Kind.FOR else 1) else 0
    elif kind is Kind.LET_CONDITION and is_last:
        floor, inner = AND + 1, around & _RIGHT_EDGE
    elif kind is Kind.CLOSURE and is_last:
        inner = around & _RIGHT_EDGE
    elif kind is Kind.JUMP and is_last:
        inner = around & _RIGHT_EDGE | (_OPTIONAL if index == 1 and parent.has("break") else 0)
    elif kind is Kind.LABELED:
        inner = around & _IN_CONDITION
    elif kind is Kind.ARM and is_last:
        inner = _STATEMENT_START
    elif kind is Kind.PARAMETER and index == 0:
        inner = _NO_ALTERNATIVES
    elif kind is Kind.BINDING:
        inner = _NO_ALTERNATIVES | around & _IN_SLICE
    elif kind is Kind.REF_PATTERN:
        inner = _NO_ALTERNATIVES | _AFTER_AMPERSAND
    elif kind is Kind.SLICE_PATTERN:
        inner = _IN_SLICE
    elif kind is Kind.POINTER_TYPE or (
        kind in (Kind.FN_TYPE, Kind.CALL_SIGNATURE) and part.kind is Kind.RETURN_TYPE
    ):
        inner = _NO_PLUS | around & _BEFORE_PLUS
    elif kind in (Kind.RETURN_TYPE, Kind.TYPE_PATH, Kind.BOUND, Kind.BOUNDS_TYPE) and is_last:
        inner = around & (_BEFORE_PLUS | (_NO_PLUS if kind is Kind.RETURN_TYPE else 0))
    elif kind is Kind.BOUNDS:
        inner = around & _BEFORE_PLUS if is_last else _BEFORE_PLUS
    elif kind is Kind.PREDICATE and _text_at(parent, index + 1) == ":":
        inner = _BOUNDED
    elif kind is Kind.FORMAT_ARGUMENTS:
        floor = ASSIGN + 1  # or `a = 1` would name an argument
    elif kind is Kind.CONST_ARGUMENT and edits.resolved(part).kind in _TIGHT_ENOUGH_FOR_GENERICS:
        edits.revise(
            parent, Node(Kind.INSERTED, parent.parts)
        )  # a name keeps its braces, or a type would win
    _visit(part, floor, inner | around & _MOVED, edits)


def _text_at(node: Node, index: int) -> str:
    if not 0 <= index < len(node.parts):
        return ""
    part = node.parts[index]
    return part.text if isinstance(part, Token) else "?"


def _operands(node: Node, around: int, edits: Edits) -> None:
    level = precedence(node)
    for index, part in enumerate(node.parts):
        if not isinstance(part, Node):
            continue
        if index == 0:
            # `(a < b) == c`, `(a..b)..c` and `(a = b) = c` do not associate to the left.
            floor = level + 1 if level in (ASSIGN, RANGE, COMPARE) else level
            follows = _CONTINUES_A_TYPE.get(node.token(1).text, 0)
            _visit(part, floor, around & _LEFT_EDGE | _BEFORE_OPERATOR | follows, edits)
        else:
            optional = _OPTIONAL if node.kind is Kind.RANGE and around & _IN_CONDITION else 0
            _visit(part, level if level == ASSIGN else level + 1, around & _RIGHT_EDGE | optional, edits)


def _conflicts(node: Node, floor: int, around: int) -> bool:
    kind = node.kind
    if floor > ANY and precedence(node) < floor:
        return True
    if around == _MOVED:
        return False
    followed = around & _BEFORE_OPERATOR != 0
    if kind in BLOCK_LIKE or (isinstance(node, MacroCall) and node.arguments.text == "{"):
        # `(match a {}) - 1;`, `&({ a })[0];`, `let Some(a) = ({ b }) else {};` and `break ('a: { 1 }) / 4`;
        # and in `for a in 0..({ b }) {}` the block would be the loop's body
        return (
            (followed and around & _STATEMENT_START != 0 and not around & _BEFORE_DOT)
            or (around & _AFTER_LEADING_PREFIX != 0 and around & (_BEFORE_ARGUMENTS | _BEFORE_SUBSCRIPT) != 0)
            or around & _BEFORE_ELSE != 0
            or (kind is Kind.LABELED and around & _OPTIONAL != 0)
            or (kind is Kind.BLOCK and around & _OPTIONAL != 0 and around & _IN_CONDITION != 0)
        )
    if kind is Kind.STRUCT_LITERAL:  # `if (A {}) == b {}`
        return around & (_IN_CONDITION | _BEFORE_ELSE) != 0
    if kind is Kind.ASYNC_BLOCK:
        return around & _BEFORE_ELSE != 0
    if kind is Kind.CLOSURE:  # `(|| a)()`
        return followed
    if kind is Kind.JUMP:  # `(return a) || b` and `if (return) {}`
        return followed or around & _BEFORE_BODY != 0
    if kind is Kind.RANGE:  # `(a..) = b` would be a different operator
        return followed and isinstance(node.parts[-1], Token)
    if kind is Kind.MEMBER:  # `(a.field)()`
        return around & _BEFORE_ARGUMENTS != 0 and not _text_at(node, 2)[0].isdigit()
    if kind is Kind.LITERAL:  # `(2.).abs()`
        return around & _BEFORE_DOT != 0 and node.token(0).text.endswith(".")
    return _pattern_or_type_conflicts(node, around)


def _pattern_or_type_conflicts(node: Node, around: int) -> bool:
    kind = node.kind
    if kind is Kind.OR_PATTERN:  # `a @ (1 | 2)`
        return around & _NO_ALTERNATIVES != 0
    if kind is Kind.RANGE_PATTERN:  # `&(1..=2)` and `[(1..)]`
        return around & _AFTER_AMPERSAND != 0 or (
            around & _IN_SLICE != 0 and isinstance(node.parts[-1], Token)
        )
    if kind is Kind.BINDING:  # `&(mut a)`
        return around & _AFTER_AMPERSAND != 0 and _text_at(node, 0) == "mut"
    if kind is Kind.BOUNDS_TYPE:  # `&(dyn A + B)` and `dyn Fn() -> (impl A) + B`
        return around & _BEFORE_PLUS != 0 or (around & _NO_PLUS != 0 and node.node(-1).has("+"))
    # `where (for<'a> fn(&'a A)): B`
    return kind is Kind.FN_TYPE and around & _BOUNDED != 0 and node.has("for")


def _opens_generics(cast: Node, around: int, edits: Edits) -> bool:
    """`(a as u32) < b`"""
    if not around & _BEFORE_ANGLE:
        return False
    last: Node | Token = cast
    kind = Kind.CAST
    while isinstance(last, Node):
        node = edits.resolved(last)
        if node.kind not in (
            Kind.CAST,
            Kind.POINTER_TYPE,
            Kind.TYPE_PATH,
            Kind.FN_TYPE,
            Kind.RETURN_TYPE,
            Kind.BOUNDS_TYPE,
            Kind.BOUNDS,
        ):
            return False
        kind, last = node.kind, node.parts[-1]
    return kind is Kind.TYPE_PATH


def _attributed(node: Node, around: int, edits: Edits) -> None:
    for attribute in node.children()[:-1]:
        _visit(attribute, ANY, around & _MOVED, edits)
    _visit(node.node(-1), PREFIX, around, edits)


class _Sequel:
    """What follows a statement in its block."""

    def __init__(self, followed: int) -> None:
        self.followed = followed
        self.empty: Node | None = None  # a list with an empty statement, which is not printed


def _statements(block: Node, sequel: _Sequel, moved: int, edits: Edits) -> None:
    """Goes backwards, since only a block's last statement may lack its `;`."""
    for whole in reversed(block.children()):
        attributes, node = edits.split_attributes(whole)
        node = edits.current(node)
        for attribute in attributes:
            _visit(attribute, ANY, moved, edits)
        replacement = edits.sequence(node)
        if replacement is not None:
            if (
                replacement.parts
                and isinstance(node, MacroCall)
                and node.has(";")
                and node not in edits.wrapped
            ):
                edits.terminate(replacement.node(-1))
            elif not replacement.parts and node.has(";"):
                sequel.empty = replacement
            _statements(replacement, sequel, _MOVED, edits)
            continue
        followed = sequel.followed
        if node.kind is Kind.EMPTY and moved:
            sequel.empty = block
        elif sequel.empty is not None:
            if followed != _SURELY:
                _keep_statement(node, sequel.empty, moved, edits)
            sequel.empty = None
        if moved and (node.kind is Kind.LET or (followed and _is_open_ended(node, edits))):
            if node.kind is not Kind.LET and (followed == _PERHAPS or _is_typed_by_place(node, edits)):
                _enclose(node, edits)
            else:
                edits.terminate(node)
        node = edits.current(node)
        if node.kind is Kind.EXPRESSION_STATEMENT:
            # `#[a] (b = c);`, or the attribute would be on `b`
            _visit(node.node(0), PREFIX if attributes else ANY, moved | _STATEMENT_START, edits)
        else:
            _visit(node, ANY, moved, edits)
        if followed != _SURELY and node.kind is not Kind.EMPTY:
            may_be_empty = (
                isinstance(node, MacroCall) and node.child(Kind.TOKENS) is not None and not node.has(";")
            )
            is_doubtful = may_be_empty or "cfg" in map(attribute_name, attributes)
            sequel.followed = _PERHAPS if is_doubtful else _SURELY


def _keep_statement(node: Node, following: Node, moved: int, edits: Edits) -> None:
    """In `match a {…} m!();` the `match` is no tail, even if the call makes nothing."""
    if moved:
        edits.terminate(node)
    elif node.kind in (Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL) and not node.has(";"):
        edits.revise_parts(following, [*edits.current(following).parts, Node(Kind.WORD, [made(";")])])


def _is_open_ended(statement: Node, edits: Edits) -> bool:
    if statement.has(";"):
        return False
    if isinstance(statement, MacroCall):
        return statement.arguments.text != "{"
    return (
        statement.kind is Kind.EXPRESSION_STATEMENT
        and edits.resolved(statement.node(0)).kind not in BLOCK_LIKE
    )


def _is_typed_by_place(statement: Node, edits: Edits) -> bool:
    """`m! {}` without a `;` has to be `()`, which may be all that tells `f()` its type."""
    return (
        statement.kind is Kind.EXPRESSION_STATEMENT
        and edits.resolved(statement.node(0)).kind in _MAY_BE_GENERIC
    )


def _enclose(statement: Node, edits: Edits) -> None:
    """`{ value }` is the block's value if `cfg` removes all that follows, and a statement if not."""
    if isinstance(statement, MacroCall):
        edits.replace(statement, made_block([edits.twin(statement)]))
    else:
        edits.revise_part(statement, 0, made_block([statement.node(0)]))


def _in_stream(node: Node, moved: int, edits: Edits) -> None:
    """A fragment among unknown syntax stays bare only where it has a list's element to itself."""
    for index, part in enumerate(node.parts):
        if not isinstance(part, Node):
            continue
        before, after = _text_at(node, index - 1), _text_at(node, index + 1)
        if part.kind is not Kind.INSERTED or (
            after in _SEPARATORS and (before in _SEPARATORS or before in ("=", ":"))
        ):
            _visit(part, ANY, moved, edits)
        elif without_attributes(edits.resolved(part)).kind in (Kind.LET, Kind.EXPRESSION_STATEMENT):
            sequel = _Sequel(_NOTHING if after in _SEPARATORS else _SURELY)
            _statements(Node(Kind.SEQUENCE, [edits.resolved(part)]), sequel, _MOVED, edits)
        else:
            prefixed = _NO_PLUS | _NO_ALTERNATIVES if before in ("&", "mut", "const", "@") else 0
            is_tight = edits.resolved(part).kind in BLOCK_LIKE or (
                edits.resolved(part).kind is Kind.NEGATIVE and after != "."
            )
            _visit(part, ANY if is_tight else POSTFIX, _BEFORE_OPERATOR | prefixed, edits)
