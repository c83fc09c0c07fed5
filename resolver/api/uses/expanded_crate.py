"""The workspace's own crates, expanded, with the parent and the scope of each node."""

from collections.abc import Iterator
from typing import NamedTuple

from expander.emit.semantics.variables import Variables
from expander.expand.crate_tree import read_crate
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.modules import Entry, Site
from expander.nameres.session import Session
from grammar import syntax
from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.tokens import Token, name_of
from grammar.tree import Item, MacroCall, Node, first_token, last_token, split_attributes
from resolver.api.impl_headers import impl_types, type_name
from resolver.api.indexing.known_macros import MODELS
from resolver.api.library import ApiCrate, Library
from resolver.api.read.signatures import parameter_names
from resolver.cargo import CargoCrate

_HOLDERS = (Kind.IMPL, Kind.TRAIT, Kind.STRUCT, Kind.ENUM, Kind.UNION)
_HAS_VARIABLES = (Kind.FUNCTION, Kind.CONST, Kind.STATIC)
_UNNAMED = (Kind.USE, Kind.EXTERN_CRATE, Kind.FIELD, Kind.VARIANT)  # part of what is around them


class Scope(NamedTuple):
    site: Site
    label: tuple[str, ...] = ()  # the path of the item around it
    item: Node | None = None  # the nearest
    holder: Node | None = None  # the impl, trait or type that `Self` means
    parameters: frozenset[str] = frozenset()  # the generic ones
    variables: Variables | None = None
    is_input: bool = False  # of a macro that is not expanded
    is_test: bool = False


class _WithTests:
    """Implements `expander.crates.Crate`. The code for tests and the code that they replace are both read."""

    def __init__(self, crate: CargoCrate) -> None:
        self._crate = crate
        self.name, self.package, self.version = crate.name, crate.package, crate.version
        self.root, self.edition, self.dependencies = crate.root, crate.edition, crate.dependencies
        self.is_proc_macro, self.is_immutable = crate.is_proc_macro, crate.is_immutable
        self.is_from_registry = crate.is_from_registry
        self.env, self.compiler_path = crate.env, crate.compiler_path

    def cfg(self, name: str, value: str | None) -> bool | None:
        return None if name == "test" else self._crate.cfg(name, value)


class ExpandedCrate:
    """One target of a member. Make and use it inside `with_deep_stack`."""

    def __init__(self, session: Session, crate: CargoCrate) -> None:
        self.crate = crate
        self.unit = session.unit(_WithTests(crate))
        root, self.edits, self.journal, self.entries = read_crate(self.unit)
        self.records = {record.call: record for record in self.journal.records}
        self.parents: dict[Node, Node] = {}
        self.scopes: dict[Node, Scope] = {}
        self.nodes: list[Node] = []  # those that are compiled, each before its children
        self.calls: list[MacroCall] = []
        self.impls: list[Entry] = []
        self.left_out: list[tuple[Token, Token]] = []  # the first and last token of what a cfg removes
        module = self.unit.root
        assert module.directory is not None
        is_test = crate.target.kind in ("test", "bench")
        self.scopes[root] = Scope(Site(module, None, module.directory), is_test=is_test)
        for node in self.edits.descendants(root):
            if node in self.scopes:
                self.nodes.append(node)
                self._place_children(node)

    def _place_children(self, node: Node) -> None:
        scope = self.scopes[node]
        if node.kind in (Kind.MACRO_RULES, Kind.ATTRIBUTE, Kind.INNER_ATTRIBUTE):
            return
        if node.kind is Kind.ATTRIBUTED:
            attributes = read_attributes(split_attributes(node)[0], self.unit.crate)
            if not attributes.active:
                self.left_out.append((first_token(node), last_token(node)))
                return
            is_test = any(meta.name.rpartition("::")[2] in ("test", "bench") for meta in attributes.metas)
            is_test |= any(one.holds(self._without_tests) is False for one in attributes.conditions)
            inner = self.entries.get(split_attributes(node)[1])
            scope = scope._replace(is_test=scope.is_test or is_test, site=inner.site if inner else scope.site)
        for written in node.children():
            child, inner_scope = self.edits.resolved(written), scope
            if entry := self.entries.get(written) or self.entries.get(child):
                inner_scope = self._inside(entry, scope)
            elif child.kind is Kind.TOKENS:
                inner_scope = scope._replace(is_input=True)
            if child is not written:
                for call in self.edits.calls_behind(written):
                    if isinstance(call, MacroCall) and call in self.records:
                        self.calls.append(call)
                        self.scopes[call] = inner_scope
                if entry:
                    self.entries[child] = entry
            self.parents[child], self.scopes[child] = node, inner_scope

    def _without_tests(self, name: str, value: str | None) -> bool | None:
        return name != "test" and self.crate.cfg(name, value)

    def _inside(self, entry: Entry, outer: Scope) -> Scope:
        node, scope = entry.node, outer._replace(site=entry.site)
        if not isinstance(node, Item) or node.kind in _UNNAMED:
            return scope
        is_member = outer.item is outer.holder is not None
        name = name_of(node.name) if node.name else _name_of_impl(node) if node.kind is Kind.IMPL else ""
        if node.kind is Kind.IMPL:
            self.impls.append(entry)
        variables = None if node.kind is Kind.MODULE else outer.variables
        if variables is None and node.kind in _HAS_VARIABLES:
            variables = Variables(node, entry.site, outer.holder, self.edits)
        return scope._replace(
            label=(*outer.label, name) if name else outer.label,
            item=node,
            holder=node if node.kind in _HOLDERS else outer.holder if is_member else None,
            parameters=frozenset([*parameter_names(node), *(outer.parameters if is_member else ())]),
            variables=variables,
        )

    def children(self, node: Node) -> list[Node]:
        """The node's children after expansion, without their attributes."""
        found = [self.edits.resolved(child) for child in node.children()]
        while any(child.kind is Kind.ATTRIBUTED for child in found):
            found = [
                self.edits.resolved(syntax.inner(one)) if one.kind is Kind.ATTRIBUTED else one
                for one in found
            ]
        return found

    def parent(self, node: Node) -> Node | None:
        """The nearest node around it that is neither attributes nor parentheses."""
        outer = self.parents.get(node)
        while outer is not None and outer.kind in (Kind.ATTRIBUTED, Kind.PAREN):
            outer = self.parents.get(outer)
        return outer


def _name_of_impl(impl: Node) -> str:
    return type_name(impl_types(impl)[-1]) or "impl"


def reaches(crate: ApiCrate, packages: frozenset[str]) -> bool:
    return ("std" if crate.is_std else crate.package) in packages or any(
        other.package in packages for other in crate.below
    )


def own_code(library: Library, packages: frozenset[str], problems: list[str]) -> Iterator[ExpandedCrate]:
    """Every target of the members that can reach one of these packages."""
    workspace = library.workspace
    session = Session()
    session.cancelled, session.std_models = library.hooks.cancelled, dict(MODELS)
    for member in workspace.members.values():
        direct = [
            one
            for one in library.direct
            if one.place and any(use.member == member.name for use in one.place.uses)
        ]
        own = library.of_package(member)
        others = [
            one
            for one in library.members
            if one.place and any(use.member == member.name for use in one.place.uses)
        ]
        if "std" not in packages and not any(reaches(one, packages) for one in (own, *direct, *others)):
            continue
        assert isinstance(own.crate, CargoCrate)
        for crate in workspace.crates_to_check(own.crate):
            library.hooks.progress(f"reading {member.name} {crate.target.path}")
            session.hides_other_crates = False
            try:
                code = ExpandedCrate(session, crate)
            except CbhError as error:
                session.check_cancelled()
                problems.append(f"{crate.target.path} of {member.name} was not read: {error}")
                continue
            session.hides_other_crates = True  # their indexes answer faster than their text
            yield code
