"""`ref`, `mut` and `&` in a pattern that looks through a reference, which 2024 rejects.

Whether a pattern does is up to the types. It is left alone where syntax shows that it does not, and otherwise
written in a way that is right in both cases:

    match e { Some(ref a) => … }    becomes    match &e { Some(a) => … }
    |&(ref a, _)| …                 becomes    |(a, _)| …
"""

from __future__ import annotations

from typing import Final

from expander.emit.scopes import name_index
from expander.emit.semantics.builders import borrowed
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.inference import Inference, Shape, Value
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import made
from grammar.tree import MacroCall, Node, without_attributes

OWNERS: Final = frozenset(
    {Kind.LET, Kind.LET_CONDITION, Kind.MATCH, Kind.FOR, Kind.PARAMETER, Kind.MACRO_CALL}
)
_CONSTRUCTORS: Final = frozenset(
    {Kind.TUPLE_PATTERN, Kind.SLICE_PATTERN, Kind.TUPLE_STRUCT_PATTERN, Kind.STRUCT_PATTERN}
)


class BindingModes:
    def __init__(self, crossings: dict[Node, Crossing], inference: Inference) -> None:
        self.crossings = crossings
        self.inference = inference
        self.edits = inference.edits

    def keep(self, owner: Node) -> None:
        """For the patterns of one `let`, `match`, `for`, `matches!` or parameter."""
        scrutinee, patterns = _parts_of(owner)
        modified = [
            node for pattern in patterns for node in self.edits.descendants(pattern) if node in self.crossings
        ]
        if not modified:
            return
        crossing = self.crossings[modified[0]]
        typed = syntax.declared_type(owner) if owner.has(":") else scrutinee
        value = Value(typed, crossing.site) if typed is not None else None
        doubtful = [pattern for pattern in patterns if not self._is_explicit(pattern, value)]
        if not doubtful:
            return
        if (
            scrutinee is not None
            and typed is scrutinee
            and all(_only_borrows(each, False, self.edits) for each in patterns)
            and not self._is_shared(scrutinee, patterns)
        ):
            self.edits.substitute(scrutinee, borrowed(self.edits.twin(scrutinee)))
            for pattern in patterns:
                _strip_modifiers(pattern, self.edits)
            return
        if not all(self._rewrite(pattern, value) for pattern in doubtful):
            problem = "a pattern with `ref`, `mut` or `&` valid, since it may look through a reference"
            raise Inexpressible(crossing, modified[0], problem)

    def _is_shared(self, scrutinee: Node, patterns: list[Node]) -> bool:
        """Whether other code may use a field that the patterns pass over, which `&` would borrow too."""
        if not any(self.edits.contains(pattern, {Kind.WORD}) for pattern in patterns):
            return False
        place = self._place(scrutinee)
        return bool(place) and any(
            node.kind is Kind.MEMBER and self._place(syntax.receiver(node)) == place
            for node in self.edits.descendants(self.inference.variables.item)
        )

    def _place(self, node: Node) -> list[Node | str]:
        """A variable's binding, then the names of fields. Empty for any other expression."""
        node = self.edits.resolved(node)
        if node.kind is Kind.PAREN or (node.kind is Kind.UNARY and node.has("*")):
            return self._place(syntax.inner(node))
        if node.kind is Kind.MEMBER:
            outer = self._place(syntax.receiver(node))
            return [*outer, syntax.method_name(node).text] if outer else []
        binding = self.inference.variables.binding_of(node) if node.kind is Kind.PATH else None
        return [binding] if binding is not None else []

    def _is_modified(self, pattern: Node) -> bool:
        return any(node in self.crossings for node in self.edits.descendants(pattern))

    def _is_explicit(self, pattern: Node, value: Value | None) -> bool:
        """Whether no constructor with a modifier below it can meet a reference."""
        node = self.edits.resolved(pattern)
        if not self._is_modified(node):
            return True
        is_constructor = node.kind in _CONSTRUCTORS and not _is_parenthesized(node)
        if is_constructor and (
            value is None or self.inference.shape(value) in (Shape.UNKNOWN, Shape.REFERENCE)
        ):
            return False
        return all(self._is_explicit(inner, part) for inner, part in self._subpatterns(node, value))

    def _subpatterns(self, node: Node, value: Value | None) -> list[tuple[Node, Value | None]]:
        """Each with the part of the value that it matches, where that is known."""
        if node.kind is Kind.REF_PATTERN:
            return [(syntax.inner(node), self.inference.referent(value) if value and node.has("&") else None)]
        if node.kind in (Kind.BINDING, Kind.OR_PATTERN) or _is_parenthesized(node):
            return [(child, value) for child in node.children()]
        fields = _fields(node)
        if value is None or node.kind not in (Kind.TUPLE_PATTERN, Kind.TUPLE_STRUCT_PATTERN):
            return [(field, None) for field in fields]
        return [
            (field, self.inference.element(value, index, len(fields))) for index, field in enumerate(fields)
        ]

    def _rewrite(self, pattern: Node, value: Value | None) -> bool:
        """Makes a pattern valid whatever the types are, if there is a way."""
        node = self.edits.resolved(pattern)
        if self._is_explicit(node, value):
            return True
        if node.kind is Kind.REF_PATTERN and _only_borrows(node, node.has("mut"), self.edits):
            _strip_modifiers(node, self.edits)
            return True
        if node.kind in _CONSTRUCTORS and not _is_parenthesized(node):
            if value is not None and self.inference.shape(value) is Shape.REFERENCE:
                return self._spell_reference(node, value)
            if value is None or self.inference.shape(value) is Shape.UNKNOWN:
                return self._strip_references(node)
        return all(self._rewrite(inner, part) for inner, part in self._subpatterns(node, value))

    def _strip_references(self, node: Node) -> bool:
        """`Some(&(ref a, _))` is `Some((a, _))`, in whatever mode the `&` is reached."""
        node = self.edits.resolved(node)
        if (
            node.kind is Kind.REF_PATTERN
            and syntax.inner(node).kind is not Kind.BINDING
            and _only_borrows(node, node.has("mut"), self.edits)
        ):
            _strip_modifiers(node, self.edits)
            return True
        return node not in self.crossings and all(self._strip_references(child) for child in node.children())

    def _spell_reference(self, node: Node, value: Value) -> bool:
        """`(mut a, b)` against `&pair` is `&(mut a, ref b)`."""
        referent = self.inference.referent(value)
        fields = [self.edits.resolved(field) for field in _fields(node)]
        if referent is None or not self._is_explicit(node, referent):
            return False
        if any(
            _variables(field, self.edits) and field.kind not in (Kind.BINDING, Kind.REF_PATTERN)
            for field in fields
        ):
            return False
        mutability: Parts = [made("mut")] if self.inference.source(value).node.has("mut") else []
        for field in fields:
            if field in _variables(field, self.edits) and name_index(field) == 0:
                self.edits.revise_parts(field, [made("ref"), *mutability, *field.parts])
        self.edits.replace(node, Node(Kind.REF_PATTERN, [made("&"), *mutability, self.edits.twin(node)]))
        return True


def _parts_of(owner: Node) -> tuple[Node | None, list[Node]]:
    """The scrutinee and the patterns."""
    if isinstance(owner, MacroCall):
        arguments = owner.child(Kind.MACRO_ARGUMENTS)
        test = arguments.child(Kind.PATTERN_TEST) if arguments is not None else None
        return (syntax.first_element(arguments), [syntax.pattern(test)]) if arguments and test else (None, [])
    if owner.kind is Kind.MATCH:
        arms = [without_attributes(arm) for arm in syntax.arms(owner).children()]
        return syntax.scrutinee(owner), [syntax.pattern(arm) for arm in arms if arm.kind is Kind.ARM]
    return syntax.initializer(owner) if owner.has("=") else None, owner.children()[:1]


def _is_parenthesized(node: Node) -> bool:
    return node.kind is Kind.TUPLE_PATTERN and len(node.parts) == 1


def _fields(node: Node) -> list[Node]:
    if node.kind not in _CONSTRUCTORS:
        return []
    if node.kind is not Kind.STRUCT_PATTERN:
        return (syntax.arguments(node) if node.kind is Kind.TUPLE_STRUCT_PATTERN else node).children()
    fields = [without_attributes(field) for field in syntax.arguments(node).children()]
    return [syntax.field_value(field) for field in fields if field.kind is not Kind.WORD]


def _variables(pattern: Node, edits: Edits) -> list[Node]:
    """A bare name with a capital is a constant or a variant."""
    bindings = [node for node in edits.descendants(pattern) if node.kind is Kind.BINDING]
    return [node for node in bindings if len(node.parts) > 1 or not syntax.word(node).text[0].isupper()]


def _only_borrows(pattern: Node, is_mutable: bool, edits: Edits) -> bool:
    """Whether the pattern binds the same without its modifiers, once a reference leads to it."""
    for node in edits.descendants(pattern):
        if node.kind is Kind.REF_PATTERN:
            # In `&ref a` the reference would become part of the type of `a`.
            if edits.resolved(syntax.inner(node)).kind not in _CONSTRUCTORS or (
                is_mutable and not node.has("mut")
            ):
                return False
            if node.has("mut") and not is_mutable and node is edits.resolved(pattern):
                return False
    return all(node.has("ref") and node.has("mut") == is_mutable for node in _variables(pattern, edits))


def _strip_modifiers(pattern: Node, edits: Edits) -> None:
    for node in list(edits.descendants(pattern)):
        if node.kind is Kind.REF_PATTERN:
            edits.replace(node, syntax.inner(node))
        elif node.kind is Kind.BINDING:
            edits.revise_parts(node, node.parts[name_index(node) :])
