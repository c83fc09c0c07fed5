"""The types that the workspace's code writes, and the fields and methods that they have."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from expander.nameres import declarations
from expander.nameres.modules import TYPES, Entry
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import name_of
from grammar.tree import Item, MacroCall, Node, without_attributes
from resolver.api.impl_headers import impl_types
from resolver.api.index import TYPE_KINDS
from resolver.api.read import implementations, signatures, type_members
from resolver.api.read.path_walk import Found, Walk
from resolver.api.read.signatures import SELF, UNKNOWN, Signature, Term
from resolver.api.uses.expanded_crate import Scope
from resolver.api.uses.meanings import Meanings, Target

_POINTERS = frozenset(
    ("Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "RwLockReadGuard", "RwLockWriteGuard")
)
_LONGEST_CHAIN = 8

# Gives what stands for an item of an index, such as the same item in a later release.
Lens = Callable[[Found], Found | None]


class ResolvedMember(NamedTuple):
    target: Target
    receiver: Term  # what has it, after any `Deref`


def kind_of(target: Target | None) -> str:
    return "" if target is None else target.item.kind if isinstance(target, Found) else target.node.kind.value


def name_of_entry(entry: Entry) -> str:
    return name_of(entry.node.name) if isinstance(entry.node, Item) and entry.node.name else ""


class Members:
    def __init__(self, meanings: Meanings, lens: Lens = lambda found: found) -> None:
        self.meanings = meanings
        self.code = meanings.code
        self.lens = lens
        self._signatures: dict[Node, Signature | None] = {}

    def written(self, node: Node, length: int | None = None) -> Term:
        """The type that is written there, or that the first segments of a path name."""
        node = self.code.edits.resolved(node)
        return (
            signatures.term(node, self._named)
            if length is None
            else signatures.path_term(node, self._named, length)
        )

    def _named(self, path: Node, segments: list[str], arguments: tuple[Term, ...]) -> Term:
        if isinstance(path, MacroCall):
            expanded = self.code.edits.resolved(path)
            return UNKNOWN if isinstance(expanded, MacroCall) else self.written(expanded)
        scope = self.code.scopes.get(path)
        if scope is None or not segments:
            return UNKNOWN
        if f"${segments[0]}" in scope.parameters:
            return signatures.projected(Term(f"${segments[0]}"), segments[1:])
        if segments[0] == "Self":
            return signatures.projected(self.own_type(scope), segments[1:])
        tokens = syntax.segments(path)
        found = self.meanings.of(
            tokens[: len(segments) + (tokens[0].text == "::")], scope.site, TYPES, anywhere=True
        )
        if found and found[0].target is not None:
            return self.of_target(found[0].target, arguments)
        full = found[0].path if found and found[0].path else segments
        return signatures.of_io(full, arguments) or Term(full[-1], arguments)

    def of_target(self, target: Target, arguments: tuple[Term, ...] = ()) -> Term:
        if isinstance(target, Found):
            found = self.lens(target)
            return signatures.of_item(found, arguments) if found else UNKNOWN
        if target.node.kind is Kind.TYPE_ALIAS:
            alias = self.declared(target.node)
            return signatures.applied(alias, arguments) if alias else UNKNOWN
        return Term(name_of_entry(target), arguments, target)

    def own_type(self, scope: Scope) -> Term:
        declared = scope.holder and self.declared(scope.holder)
        return declared.subject if declared else UNKNOWN

    def declared(self, item: Node) -> Signature | None:
        """Of one of the crate's own items. None while it is being worked out."""
        if item not in self._signatures:
            self._signatures[item] = None
            scope = self.code.scopes.get(item)
            holder = scope.holder if scope else None
            owner = self.code.entries.get(holder or item)
            self._signatures[item] = signatures.signature(item, holder, self._named, owner)
        return self._signatures[item]

    def signature(self, target: Target) -> Signature | None:
        return signatures.signature_of(target) if isinstance(target, Found) else self.declared(target.node)

    def bounds(self, term: Term, scope: Scope) -> list[Term]:
        """The traits that are known of a generic parameter, or of an `impl` or `dyn` type."""
        if term.name in ("impl", "dyn"):
            return list(term.arguments)
        declared = scope.item and self.declared(scope.item) if term.is_parameter else None
        holder = scope.holder and self.code.entries.get(scope.holder)
        own = [self.of_target(holder)] if holder and term.name == SELF.name else []
        return [*own, *(declared.bounds_of(term.name) if declared else ())]

    def find(self, receiver: Term, name: str, scope: Scope, is_field: bool = False) -> ResolvedMember | None:
        for _ in range(_LONGEST_CHAIN):
            receiver = receiver.bare
            owners = [receiver] if is_field else [receiver, *self.bounds(receiver, scope)]
            for owner in owners:
                if target := next(self._own(owner, name, is_field), None):
                    return ResolvedMember(target, receiver)
            if receiver.item is None and receiver.name in _POINTERS:
                receiver = receiver.argument(0)
            elif (inner := self.associated(receiver, "Deref", "Target")).name != UNKNOWN.name:
                receiver = inner
            else:
                break
        return None

    def _own(self, owner: Term, name: str, is_field: bool, depth: int = 0) -> Iterator[Target]:
        item = owner.item
        if isinstance(item, Found):
            if is_field:
                listed = [one for alias in implementations.aliased(item) for one in Walk().child(alias, name)]
            elif item.item.kind in TYPE_KINDS or item.item.kind == "trait":
                listed = [member.found for member in type_members.members_named(item, name)]
            else:
                listed = []
            yield from (one for one in listed if (one.item.kind == "field") == is_field)
        elif item is not None:
            yield from (one for one in self.inside(item, name) if (one.node.kind is Kind.FIELD) == is_field)
            declared = (
                self.declared(item.node) if item.node.kind is Kind.TRAIT and depth < _LONGEST_CHAIN else None
            )
            for parent in declared.bounds_of(SELF.name) if declared else ():
                yield from self._own(parent, name, is_field, depth + 1)
        for impl, trait in [] if is_field or depth else self.impls_for(owner):
            if trait is None:
                yield from self.inside(impl, name)
            else:
                yield from self._own(trait, name, False, 1)

    def inside(self, entry: Entry, name: str) -> Iterator[Entry]:
        """The fields, variants or associated items of that name."""
        node = entry.node
        if fields := node.child(Kind.TUPLE_FIELDS) or node.child(Kind.FIELD_LIST):
            for position, field in enumerate(map(without_attributes, fields.children())):
                if name == (name_of(field.name) if isinstance(field, Item) and field.name else str(position)):
                    yield self._entry_of(field, entry)
        elif node.kind is not Kind.FUNCTION and node.kind is not Kind.MODULE:
            waiting = list(declarations.members(entry))
            for member in waiting:
                waiting += member.entries if isinstance(member.node, MacroCall) else []
                if member.attributes.active and name_of_entry(member) == name:
                    yield member

    def _entry_of(self, field: Node, owner: Entry) -> Entry:
        if field not in self.code.entries:
            self.code.entries[field] = Entry(field, [], owner.attributes, owner.site, owner)
        return self.code.entries[field]

    @cached_property
    def _impls_by_name(self) -> dict[str, list[Entry]]:
        table: dict[str, list[Entry]] = {}
        for impl in self.code.impls:
            table.setdefault(self.code.scopes[impl.node].label[-1], []).append(impl)
        return table

    def impls_for(self, term: Term) -> Iterator[tuple[Entry, Term | None]]:
        """The crate's own, inherent ones first, each with its trait."""
        impls = self._impls_by_name.get(term.name, [])
        for impl in sorted(impls, key=lambda one: one.node.has("for")):
            declared = self.declared(impl.node)
            if declared and is_same(declared.subject.bare, term):
                yield impl, self.written(impl_types(impl.node)[0]) if impl.node.has("for") else None

    def associated(self, term: Term, trait: str, name: str) -> Term:
        """What a type's impl of a trait says that an associated type is."""
        found: list[Signature | None] = []
        if isinstance(term.item, Found):
            found = [
                signatures.in_impl(one.crate, one.impl.header, text, one.impl.span[0])
                for one in implementations.own_impls(term.item)
                if trait in (one.impl.trait_name, "")
                for defined, text in one.impl.defines
                if defined == name
            ]
        elif term.item is not None:
            impls = [impl for impl, its in self.impls_for(term) if its and trait in (its.name, "")]
            found = [self.declared(one.node) for impl in impls for one in self.inside(impl, name)]
        for declared in filter(None, found):
            values: dict[str, Term] = {}
            signatures.match(declared.subject, term, values)
            return instance(declared.output, values)
        return UNKNOWN


def is_same(one: Term, other: Term) -> bool:
    """Whether two types have one name, whatever their arguments."""
    if isinstance(one.item, Found) and isinstance(other.item, Found):
        return (one.item.crate.crate, one.item.item.path) == (other.item.crate.crate, other.item.item.path)
    return one.name == other.name and one.item is other.item


def instance(term: Term, values: dict[str, Term]) -> Term:
    """Replaces each generic parameter by its value, or by `UNKNOWN`: it means nothing outside its item."""
    return term.given({one.name: values.get(one.name, UNKNOWN) for one in term.parts() if one.is_parameter})
