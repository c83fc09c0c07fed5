"""What the types and traits that a header names are."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from expander.nameres import calls, names
from expander.nameres.modules import TYPES, Definition, DefKind, Entry, Site
from expander.prelude import PRIMITIVES
from grammar import syntax
from grammar.cfg import contradict
from grammar.kinds import Kind
from grammar.tokens import Token, name_of
from grammar.tree import Item, MacroCall, Node, resolved, split_attributes, tokens_of
from resolver.api.index import NONE, Ref, Refs, Shape
from resolver.api.std_items import PRELUDE, without_detour

_MOST_GUESSES = 6


class TypeReference(NamedTuple):
    name: str
    refs: Refs = ()
    is_parameter: bool = False
    is_reference: bool = False
    is_private: bool = False  # it is one of this crate's items that the index leaves out


def parameters(item: Item) -> dict[str, list[Node]]:
    """An item's generic parameters with their bounds, those of the where clause included."""
    found: dict[str, list[Node]] = {}
    generics, clause = item.child(Kind.GENERICS), item.child(Kind.WHERE)
    for parameter in generics.children() if generics else ():
        parameter = split_attributes(parameter)[1]
        found[syntax.parameter_name(parameter).text] = list(bounds(parameter))
    for predicate in clause.children() if clause else ():
        subject = tokens_of(resolved(predicate.children()[0])) if predicate.children() else []
        if len(subject) == 1 and subject[0].text in found and isinstance(predicate.parts[0], Node):
            found[subject[0].text] += bounds(predicate)
    return found


def bounds(owner: Node) -> Iterator[Node]:
    """The traits that are asked for; `?Sized` and lifetimes ask for nothing."""
    listed = owner.child(Kind.BOUNDS)
    for bound in listed.children() if listed else ():
        bound = resolved(bound)
        if bound.kind is Kind.TYPE_PATH:
            yield bound
        elif bound.kind is Kind.BOUND and not bound.has("?") and not bound.has("use"):
            yield syntax.inner(bound)


def _substituted(shape: Shape, given: list[Shape]) -> Shape:
    if isinstance(shape, int):
        return given[shape] if shape < len(given) else None
    return None if shape is None else (shape[0], tuple([_substituted(inner, given) for inner in shape[1]]))


def parameter_names(item: Node) -> list[str]:
    return [syntax.parameter_name(parameter).text for parameter in syntax.type_parameters(item)]


def arguments(node: Node) -> list[Node]:
    """The types and constants that a type is made of."""
    if node.kind is not Kind.TYPE_PATH:
        return node.children() if node.kind in (Kind.ARRAY_TYPE, Kind.TUPLE_TYPE, Kind.POINTER_TYPE) else []
    last = node.parts[-1]
    listed = last.children() if isinstance(last, Node) and last.kind is Kind.GENERIC_ARGUMENTS else []
    return [one for one in listed if one.kind is not Kind.CONSTRAINT and not syntax.is_lifetime(one)]


def _alias(path: list[Token], site: Site) -> Entry | None:
    for named in names.resolve(path, site, TYPES):
        entry = named.definition.entry
        if entry is not None and entry.node.kind is Kind.TYPE_ALIAS and entry.node.has("="):
            return entry
    return None


class TypeReferences:
    def __init__(self, number_of: Callable[[Definition], int]) -> None:
        self._number_of = number_of
        self._open_aliases: set[Entry] = set()

    def of_type(self, node: Node, site: Site, generics: dict[str, list[Node]]) -> TypeReference:
        node = resolved(node)
        kind = node.kind
        if isinstance(node, MacroCall):
            outcome = calls.expand_call(node, site)
            return (
                TypeReference("")
                if outcome.result is None
                else self.of_type(outcome.result, outcome.site, generics)
            )
        if kind is Kind.TYPE_PATH:
            path = syntax.segments(node)
            if node.child(Kind.QUALIFIER):
                return TypeReference(path[-1].text)
            if path[0].text in generics:
                return TypeReference(path[-1].text, is_parameter=len(path) == 1)
            mention = self.of_path(path, site)
            alias = _alias(path, site) if mention.is_private else None
            if alias is None or alias in self._open_aliases:
                return mention
            self._open_aliases.add(alias)  # a private alias may stand for a public type
            assert isinstance(alias.node, Item)
            mention = self.of_type(syntax.initializer(alias.node), alias.site, parameters(alias.node))
            self._open_aliases.remove(alias)
            return TypeReference(mention.name) if mention.is_parameter else mention
        if kind is Kind.POINTER_TYPE and syntax.operator(node).text != "*":
            return self.of_type(syntax.inner(node), site, generics)._replace(is_reference=True)
        if kind is Kind.BOUNDS_TYPE:  # `dyn Trait`
            principal = next(bounds(node), None)
            return self.of_type(principal, site, generics) if principal else TypeReference("")
        if kind is Kind.TUPLE_TYPE and len(node.parts) == 1:
            return self.of_type(syntax.first_element(node), site, generics)
        name = {
            Kind.POINTER_TYPE: "pointer",
            Kind.ARRAY_TYPE: "array" if node.has(";") else "slice",
            Kind.TUPLE_TYPE: "tuple" if node.parts else "unit",
            Kind.FN_TYPE: "fn",
        }.get(kind, "never")
        return TypeReference(name, ("!" + name,))

    def shape(self, node: Node, site: Site, generics: list[str]) -> Shape:
        node = resolved(node)
        kind = node.kind
        if kind is Kind.LITERAL:
            text = syntax.word(node).text
            return ((f"={text}",), ()) if text in ("true", "false") or text.isdecimal() else None
        if kind is Kind.TUPLE_TYPE and len(node.parts) == 1:
            return self.shape(syntax.first_element(node), site, generics)
        refs: Refs = ()
        if kind is Kind.TYPE_PATH and not node.child(Kind.QUALIFIER):
            path = syntax.segments(node)
            if path[0].text in generics:
                return generics.index(path[0].text) if len(path) == 1 else None
            mention = self.of_path(path, site)
            alias = _alias(path, site) if mention.is_private else None
            if alias is not None and alias not in self._open_aliases:
                self._open_aliases.add(alias)
                target = self.shape(syntax.initializer(alias.node), alias.site, parameter_names(alias.node))
                self._open_aliases.remove(alias)
                return _substituted(target, [self.shape(one, site, generics) for one in arguments(node)])
            refs = mention.refs
        elif kind is Kind.POINTER_TYPE:
            refs = ("!pointer" if syntax.operator(node).text == "*" else "!reference",)
        elif kind is Kind.TUPLE_TYPE:
            refs = (f"!tuple of {len(node.children())}",)
        elif kind is Kind.ARRAY_TYPE:
            refs = self.of_type(node, site, {}).refs
        return (refs, tuple([self.shape(one, site, generics) for one in arguments(node)])) if refs else None

    def defaults(self, item: Node, site: Site) -> tuple[Shape, ...]:
        listed = syntax.type_parameters(item)
        if not any(parameter.has("=") for parameter in listed):
            return ()
        generics = parameter_names(item)
        return tuple(
            [self.shape(syntax.initializer(one), site, generics) if one.has("=") else None for one in listed]
        )

    def in_arguments(self, node: Node, site: Site, generics: dict[str, list[Node]]) -> list[TypeReference]:
        """`Mine` and `Vec` in `From<Vec<&Mine>>`."""
        found: list[TypeReference] = []
        for inner in arguments(resolved(node)):
            if resolved(inner).kind is Kind.TYPE_PATH:
                found.append(self.of_type(inner, site, generics))
            found += self.in_arguments(inner, site, generics)
        return found

    def of_path(self, path: list[Token], site: Site, implicit: dict[str, str] = PRELUDE) -> TypeReference:
        name = name_of(path[-1])
        found = names.without_guesses(names.resolve(path, site, TYPES))
        if len(found) > 1:
            found = [named for named in found if not contradict(named.conditions, site.conditions)]
        if len(path) == 1 and name in PRIMITIVES:
            # Beside `use std::str`, the type `str` is still the primitive.
            if not any(named.definition.kind not in (DefKind.STD, DefKind.MODULE) for named in found):
                return TypeReference(name, ("!" + name,))
        elif len(path) == 1 and name in implicit and (not found or names.GUESSED in found[0].conditions):
            return TypeReference(name, (implicit[name],))
        refs: dict[Ref, None] = {}
        for named in found:
            definition = named.definition
            if definition.kind is not DefKind.STD:
                refs[self._number_of(definition)] = None
            elif len(refs) < _MOST_GUESSES:
                refs[without_detour(definition.name)] = None
        kept = tuple([ref for ref in refs if ref != NONE])
        return TypeReference(name, kept, is_private=bool(refs) and not kept)
