"""What syntax alone shows of an expression's type. Whatever it does not show is `UNKNOWN`."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum
from typing import Final, NamedTuple, TypeVar

from expander.emit.semantics.variables import Variables
from expander.nameres import names
from expander.nameres.cached_queries import cached_for_crate, cached_in_scope
from expander.nameres.modules import TYPES, VALUES, Definition, DefKind, Namespace, Site, Unit, unit_of
from expander.rules.marks import Marked
from grammar import syntax
from grammar.edits import Edits
from grammar.errors import CbhError
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.lexer import lex
from grammar.parser.entry import parse
from grammar.precedence import AND, COMPARE, OR, precedence
from grammar.tokens import IDENT, Token, name_of
from grammar.tree import Body, MacroCall, Node, resolved, without_attributes

T = TypeVar("T")


class Shape(Enum):
    UNKNOWN = 0
    REFERENCE = 1
    SCALAR = 2  # a number, `bool`, `char` or a raw pointer
    ARRAY = 3
    BOXED_SLICE = 4
    OTHER = 5  # some type that is none of those


class Value(NamedTuple):
    """An expression or a type, with the place where its names are looked up."""

    node: Node
    site: Site


_SCALARS: Final = words("bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize")
_PRELUDE_TYPES: Final = words("Option Result String Vec")
PRELUDE_VARIANTS: Final = words("Some None Ok Err")
_CONSTRUCTORS: Final = words("new default from with_capacity")
# std gives these names only to methods that return an iterator, an `Option`, a `Result`, a tuple or a `Vec`.
_RETURN_NO_REFERENCE_OR_ARRAY: Final = words(
    "and_then bytes chain char_indices chars chunks cloned copied drain enumerate filter filter_map find "
    "first flat_map flatten into_iter iter iter_mut keys last lines lock map_err next next_back ok ok_or "
    "ok_or_else parse peek peekable poll pop position recv rev skip split split_at split_first split_once "
    "split_whitespace take to_string to_vec try_lock try_recv values values_mut windows zip"
)
# A crate's own method of such a name says nothing, since the receiver may be one of std's types.
_MAY_RETURN_ANYTHING: Final = words(
    "as_mut as_ref borrow borrow_mut clone deref deref_mut expect get get_mut index into into_inner map "
    "remove replace unwrap unwrap_or"
)
_SMART_POINTERS: Final = words(
    "Arc AssertUnwindSafe Box Cow LazyCell LazyLock ManuallyDrop MutexGuard Pin Rc Ref RefMut "
    "RwLockReadGuard RwLockWriteGuard"
)
_BORROWING_IN_STD: Final = words(
    "Arguments CharIndices Chars Chunks Component Components Context Cow Drain Entry Formatter IoSlice "
    "IoSliceMut Iter IterMut Keys Location MutexGuard Ref RefMut RwLockReadGuard RwLockWriteGuard "
    "SplitWhitespace Values ValuesMut Windows"
)
_LONGEST_CHAIN: Final = 32


def segments_of(path: Node) -> list[Token]:
    """A path's names, after a `::` if it starts with one. Empty for `<T>::name`."""
    if not isinstance(syntax.path_start(path), Token):
        return []
    tokens = [part for part in path.parts if isinstance(part, Token)]
    return [token for index, token in enumerate(tokens) if token.kind == IDENT or index == 0]


def last_name(path: Node) -> str:
    tokens = [part for part in path.parts if isinstance(part, Token) and part.kind == IDENT]
    return name_of(tokens[-1]) if tokens else ""


def is_capitalized(path: Node) -> bool:
    return path.kind in (Kind.PATH, Kind.TYPE_PATH) and last_name(path).lstrip("_")[:1].isupper()


def is_boolean(node: Node) -> bool:
    return node.kind is Kind.BINARY and precedence(node) in (COMPARE, AND, OR)


def definition_of(path: Node, site: Site, namespace: Namespace) -> Definition | None:
    segments = segments_of(path)
    found = names.resolve(segments, site, namespace) if segments else []
    return found[0].definition if len(found) == 1 else None


def _asked(question: str, about: Value, edits: Edits, work: Callable[[], T]) -> T:
    """The answer for another crate's item is stored, so that a later run need not read that crate."""
    node, unit = about.node, about.site.module.unit
    path = edits.resolved(syntax.callee(node)) if node.kind is Kind.CALL else node
    segments = segments_of(path) if path.kind is Kind.PATH or path.kind is Kind.TYPE_PATH else []
    crates = (
        names.extern_prelude(name_of(segments[1]), unit) if segments[1:] and segments[0].text == "::" else []
    )
    home = crates[0].definition.home if crates else None
    if home is None:
        return work()
    return cached_for_crate(
        home, unit, (question, node.kind.value, *[each.text for each in segments[2:]]), work
    )


class Inference:
    def __init__(self, variables: Variables, container: Node | None) -> None:
        self.variables = variables
        self.edits = variables.edits
        self.container = container

    def source(self, value: Value, reads_items: bool = True) -> Value:
        """The expression or the written type that a value has its type from."""
        for _ in range(_LONGEST_CHAIN):
            following = self._step(
                Value(without_attributes(self.edits.resolved(value.node)), value.site), reads_items
            )
            if following is None:
                break
            value = following
        return Value(without_attributes(self.edits.resolved(value.node)), value.site)

    def _step(self, value: Value, reads_items: bool) -> Value | None:
        node, site = value
        kind = node.kind
        if kind is Kind.PAREN or (kind is Kind.TUPLE_TYPE and len(node.parts) == 1) or kind is Kind.CAST:
            return Value(syntax.last_element(node), site)
        if kind is Kind.KEYWORD_BLOCK and (node.has("unsafe") or node.has("const")):
            return Value(syntax.last_element(node), site)
        if isinstance(node, Body) and node.is_open and node.parts:
            last = syntax.last_element(node)
            is_tail = last.kind is Kind.EXPRESSION_STATEMENT and not last.has(";")
            return Value(syntax.expression(last), site) if is_tail else None
        if kind is Kind.PATH and not is_capitalized(node):
            declared = self.variables.type_source(node)
            return Value(declared, site) if declared is not None else None
        if kind is Kind.TYPE_PATH and last_name(node) == "Self" and len(node.parts) == 1:
            return self._own_type(site)
        if kind is Kind.UNARY and syntax.operator(node).text == "*":
            return self.referent(Value(syntax.inner(node), site))
        if (
            kind is Kind.CALL
            and (closure := self.source(Value(syntax.callee(node), site), False).node).kind is Kind.CLOSURE
        ):
            returned = closure.child(Kind.RETURN_TYPE)
            return Value(syntax.returned_type(returned), site) if returned is not None else None
        return (
            _declared_type(value, self.edits)
            if reads_items and kind in (Kind.CALL, Kind.PATH, Kind.TYPE_PATH)
            else None
        )

    def _own_type(self, site: Site) -> Value | None:
        impl = self.container
        if impl is None or impl.kind is not Kind.IMPL:
            return None
        return Value(
            [child for child in impl.children() if child.kind not in (Kind.WHERE, Kind.MEMBERS)][-1], site
        )

    def referent(self, value: Value) -> Value | None:
        """The `a` of `&a`, and the `T` of `&T`."""
        source = self.source(value)
        if source.node.kind in (Kind.UNARY, Kind.POINTER_TYPE) and syntax.operator(source.node).text == "&":
            return Value(syntax.inner(source.node), source.site)
        return None

    def element(self, value: Value, index: int, count: int) -> Value | None:
        """Of a tuple of `count` elements, or of what a variant of the prelude holds."""
        node, site = self.source(value)
        if node.kind is Kind.CALL and last_name(self.edits.resolved(syntax.callee(node))) in PRELUDE_VARIANTS:
            node = syntax.arguments(node)
        elif node.kind not in (Kind.TUPLE, Kind.TUPLE_TYPE):
            return None
        return Value(node.children()[index], site) if len(node.children()) == count else None

    def shape(self, value: Value) -> Shape:
        near = self.source(value, False)
        return Shape(_asked("shape", near, self.edits, lambda: self._shape(near).value))

    def _shape(self, value: Value) -> Shape:
        node, site = self.source(value)
        kind = node.kind
        if kind is Kind.LITERAL or kind is Kind.FORMAT_STRING:
            return Shape.REFERENCE if '"' in syntax.word(node).text[:4].replace("'\"", "") else Shape.SCALAR
        if kind is Kind.NEGATIVE or is_boolean(node):
            return Shape.SCALAR
        if kind is Kind.POINTER_TYPE or (kind is Kind.UNARY and syntax.operator(node).text[0] == "&"):
            return Shape.SCALAR if node.has("*") or node.has("raw") else Shape.REFERENCE
        if kind is Kind.ARRAY or (kind is Kind.ARRAY_TYPE and node.has(";")):
            return Shape.ARRAY
        if kind in (
            Kind.TUPLE,
            Kind.TUPLE_TYPE,
            Kind.STRUCT_LITERAL,
            Kind.RANGE,
            Kind.CLOSURE,
            Kind.ASYNC_BLOCK,
            Kind.BOUNDS_TYPE,
        ):
            return Shape.OTHER
        if isinstance(node, MacroCall):
            is_read = node.child(Kind.FORMAT_ARGUMENTS) or node.child(Kind.MACRO_ARGUMENTS)
            return Shape.OTHER if is_read and node.name().text in ("vec", "format") else Shape.UNKNOWN
        if kind is Kind.METHOD:
            return _shape_of_method(node, site, self.edits)
        if kind is Kind.CALL:
            return self._shape_of_call(self.edits.resolved(syntax.callee(node)), site)
        if kind is Kind.PATH:
            return Shape.OTHER if last_name(node) == "None" else Shape.UNKNOWN
        return self._shape_of_named_type(node, site) if kind is Kind.TYPE_PATH else Shape.UNKNOWN

    def _shape_of_call(self, callee: Node, site: Site) -> Shape:
        if is_capitalized(callee):
            return Shape.OTHER
        segments = segments_of(callee) if callee.kind is Kind.PATH else []
        if len(segments) < 2 or segments[-1].text not in _CONSTRUCTORS:
            return Shape.UNKNOWN
        return self._shape_of_named_type(Node(Kind.TYPE_PATH, callee.parts[:-2]), site)

    def _shape_of_named_type(self, path: Node, site: Site) -> Shape:
        name = last_name(path)
        if len(path.parts) == 1 and name in self.variables.type_parameters():
            return Shape.OTHER
        definition = definition_of(path, site, TYPES)
        if definition is not None and definition.kind is not DefKind.STD:
            return (
                Shape.OTHER
                if definition.kind in (DefKind.STRUCT, DefKind.ENUM, DefKind.UNION)
                else Shape.UNKNOWN
            )
        if name == "Box":
            arguments = path.child(Kind.GENERIC_ARGUMENTS)
            inner = self.edits.resolved(syntax.first_element(arguments)) if arguments is not None else None
            is_slice = inner is not None and inner.kind is Kind.ARRAY_TYPE and not inner.has(";")
            return Shape.BOXED_SLICE if is_slice else Shape.UNKNOWN
        if name in _SCALARS:
            return Shape.SCALAR
        is_of_std = definition is not None and name not in ("Default", "From")
        return Shape.OTHER if is_of_std or name in _PRELUDE_TYPES else Shape.UNKNOWN

    def may_deref_to_array(self, value: Value) -> bool:
        """Whether a method call on the value may reach an array or a boxed slice through `Deref`."""
        for _ in range(_LONGEST_CHAIN):
            value = self.referent(value) or value
        node, site = self.source(value)
        if node.kind is Kind.CALL or node.kind is Kind.STRUCT_LITERAL:
            node = self.edits.resolved(syntax.callee(node))
            node = node if is_capitalized(node) else Node(Kind.TYPE_PATH, node.parts[:-2])
        if not is_capitalized(node):
            return False
        definition = definition_of(node, site, TYPES)
        if definition is not None and definition.kind is not DefKind.STD:
            target = r"[^{]*\{\s*type\s+Target\s*=\s*(?:\[[^\]]*;|Box\b)"
            return _has_impl("Deref", definition, target)
        if last_name(node) not in _SMART_POINTERS:
            return False
        arguments = node.child(Kind.GENERIC_ARGUMENTS)
        if arguments is None or not arguments.children():
            return True
        pointee = Value(self.edits.resolved(syntax.last_element(arguments)), site)
        if pointee.node.kind is Kind.ARRAY_TYPE:
            return pointee.node.has(";")
        return self.shape(pointee) in (Shape.UNKNOWN, Shape.ARRAY, Shape.BOXED_SLICE)

    def hidden_lifetimes(self, path: Node, site: Site) -> int:
        """How many lifetimes a type's path leaves out, as `Formatter` does one."""
        arguments = path.child(Kind.GENERIC_ARGUMENTS)
        given = [self.edits.resolved(each) for each in arguments.children()] if arguments is not None else []
        if not is_capitalized(path) or any(syntax.is_lifetime(each) for each in given):
            return 0
        return _asked("lifetimes", Value(path, site), self.edits, lambda: _declared_lifetimes(path, site))

    def may_borrow(self, value: Value) -> bool:
        """Whether the value's type may have a lifetime."""
        near = self.source(value, False)
        return _asked("borrows", near, self.edits, lambda: self._may_borrow(near))

    def _may_borrow(self, value: Value) -> bool:
        node, site = self.source(value)
        if node.kind is Kind.CALL and (callee := self.edits.resolved(syntax.callee(node))).kind is Kind.PATH:
            definition = definition_of(callee, site, VALUES)
            item = definition.entry.node if definition is not None and definition.entry is not None else None
            return (
                item is None
                or item.kind is not Kind.FUNCTION
                or item.has("async")
                or bool(item.child(Kind.RETURN_TYPE))
            )
        if node.kind is Kind.TYPE_PATH and self.shape(Value(node, site)) is Shape.OTHER:
            definition = definition_of(node, site, TYPES)
            entry = definition.entry if definition is not None else None
            if entry is not None:
                return entry.node.child(Kind.GENERICS) is not None
            return last_name(node) != "String"
        return self.shape(Value(node, site)) is not Shape.SCALAR

    def may_have_destructor(self, value: Value) -> bool:
        node, site = without_attributes(self.edits.resolved(value.node)), value.site
        if node.kind in (Kind.PAREN, Kind.TUPLE, Kind.ARRAY, Kind.RANGE):
            return any(self.may_have_destructor(Value(child, site)) for child in node.children())
        if node.kind is Kind.CAST and self.edits.resolved(syntax.cast_type(node)).kind is not Kind.TYPE_PATH:
            return False
        if isinstance(node, MacroCall):
            return node.name().text not in _MAKE_NO_DESTRUCTOR
        callee = (
            self.edits.resolved(syntax.callee(node))
            if node.kind in (Kind.CALL, Kind.STRUCT_LITERAL)
            else node
        )
        if is_capitalized(callee):
            fields = fields_of(node) if callee is not node else []
            return implements_drop(callee, site, self.edits) or any(
                self.may_have_destructor(Value(field, site)) for field in fields
            )
        return self.shape(value) not in (Shape.REFERENCE, Shape.SCALAR)


_MAKE_NO_DESTRUCTOR: Final = words(
    "cfg column concat env file format_args include_bytes include_str line matches module_path option_env "
    "stringify"
)


def fields_of(constructor: Node) -> list[Node]:
    """The values in `A(a, b)` or `A { a: b, c }`."""
    listed = [without_attributes(child) for child in syntax.arguments(constructor).children()]
    return (
        listed
        if constructor.kind is Kind.CALL
        else [syntax.field_value(each) for each in listed if each.children()]
    )


def _declared_lifetimes(path: Node, site: Site) -> int:
    definition = definition_of(path, site, TYPES)
    if definition is None:
        return 0
    if definition.entry is None:
        return int(definition.name.rpartition("::")[2] in _BORROWING_IN_STD)
    return sum([syntax.is_lifetime(each) for each in syntax.generic_parameters(definition.entry.node)])


def _shape_of_method(call: Node, site: Site, edits: Edits) -> Shape:
    name = syntax.method_name(call).text
    if name == "into_boxed_slice":
        return Shape.BOXED_SLICE
    arguments = call.child(Kind.GENERIC_ARGUMENTS)
    if (
        name == "collect"
        and arguments is not None
        and last_name(edits.resolved(syntax.first_element(arguments))) == "Vec"
    ):
        return Shape.OTHER
    if name in _RETURN_NO_REFERENCE_OR_ARRAY:
        return Shape.OTHER
    origin = syntax.method_name(call).origin
    if name in _MAY_RETURN_ANYTHING or not isinstance(origin, Marked):
        return Shape.UNKNOWN
    home = unit_of(origin.step.macro.unit)
    is_other = cached_for_crate(
        home, site.module.unit, ("method", name), lambda: _returns_a_compound(name, home)
    )
    return Shape.OTHER if is_other else Shape.UNKNOWN


def _returns_a_compound(method: str, unit: Unit) -> bool:
    """Whether the macro's crate has such methods, and each returns a tuple or a type of the prelude."""
    heading = rf"\bfn\s+{re.escape(method)}\b[^{{;]*"
    returned: list[Node | None] = []
    for signature in [
        found for file in unit.rust_files() for found in unit.inputs.search(file, method, heading)
    ]:
        try:
            tokens = lex(signature + ";", unit.crate.edition)
            returned.append(parse("item", tokens, tokens[0]).child(Kind.RETURN_TYPE))
        except CbhError:
            return False
    types = [syntax.returned_type(each) for each in returned if each is not None]
    compounds = [each for each in types if each.kind is Kind.TUPLE_TYPE or last_name(each) in _PRELUDE_TYPES]
    return bool(returned) and len(compounds) == len(returned)


def _declared_type(value: Value, edits: Edits) -> Value | None:
    """What a function returns, a constant's or a static's type, or what an alias stands for."""
    node = value.node
    path = edits.resolved(syntax.callee(node)) if node.kind is Kind.CALL else node
    if path.kind not in (Kind.PATH, Kind.TYPE_PATH):
        return None
    definition = definition_of(path, value.site, TYPES if path.kind is Kind.TYPE_PATH else VALUES)
    entry = definition.entry if definition is not None else None
    if entry is None:
        return None
    item = entry.node
    if item.kind is Kind.FUNCTION and node.kind is Kind.CALL and not item.has("async"):
        returned = item.child(Kind.RETURN_TYPE)
        is_generic = returned is not None and _names_a_parameter(
            resolved(syntax.returned_type(returned)), item
        )
        return (
            Value(syntax.returned_type(returned), entry.site)
            if returned is not None and not is_generic
            else None
        )
    if item.kind in (Kind.CONST, Kind.STATIC) and node.kind is Kind.PATH:
        return Value(syntax.declared_type(item), entry.site)
    if item.kind is Kind.TYPE_ALIAS and item.has("="):
        aliased = resolved(syntax.initializer(item))
        return Value(aliased, entry.site) if not _names_a_parameter(aliased, item) else None
    return None


def _names_a_parameter(written: Node, item: Node) -> bool:
    """Whether a part of the type is up to the caller, as the `T` of `-> (T, u8)` is."""
    if written.kind is Kind.TYPE_PATH:
        return any(
            syntax.parameter_name(each).text == segment.text
            for each in syntax.generic_parameters(item)
            for segment in segments_of(written)
        )
    return any(_names_a_parameter(resolved(child), item) for child in written.children())


def implements_drop(path: Node, site: Site, edits: Edits) -> bool:
    """Whether the value that a constructor or a constant names may have a `Drop` of its own."""
    segments = segments_of(path)
    if last_name(path) in PRELUDE_VARIANTS:
        return False
    if not segments:
        return True
    question = ("drop", *[segment.text for segment in segments])
    return _asked(
        "drop",
        Value(path, site),
        edits,
        lambda: cached_in_scope(site, question, lambda: _look_for_drop(path, site, edits)),
    )


def _look_for_drop(path: Node, site: Site, edits: Edits) -> bool:
    definition = definition_of(path, site, VALUES) or definition_of(path, site, TYPES)
    if definition is not None and definition.kind is DefKind.CONST:
        declared = _declared_type(Value(Node(Kind.PATH, path.parts), site), edits)
        written = resolved(declared.node) if declared is not None else None
        if declared is None or written is None or written.kind is not Kind.TYPE_PATH:
            return False
        definition = definition_of(written, declared.site, TYPES)
        if definition is None:
            return False
    elif definition is None or definition.kind is DefKind.VARIANT:
        owner = Node(Kind.TYPE_PATH, path.parts[:-2])  # of a variant or an associated constant
        if last_name(owner) in _SCALARS:
            return False
        definition = definition_of(owner, site, TYPES) if owner.parts else None
    if definition is None:
        return not last_name(path).isupper()
    return definition.kind not in (DefKind.STATIC, DefKind.TRAIT) and _has_impl("Drop", definition, "")


def _has_impl(trait: str, definition: Definition, rest: str) -> bool:
    """Going by the text of the type's crate, and of the macro that made it. `rest` is a pattern."""
    step = definition.entry.site.step if definition.entry is not None else None
    units = [definition.home, unit_of(step.macro.unit) if step is not None else None]
    pattern = rf"\b{trait}\s+for\s+(?:[\w$]+\s*::\s*)*(?:\$|{re.escape(definition.name)}\b){rest}"
    return any(
        unit.inputs.search(file, trait, pattern)
        for unit in dict.fromkeys(units)
        if unit is not None
        for file in unit.rust_files()
    )
