"""Which binding each variable of an item means, and what its declaration says."""

from __future__ import annotations

from expander.emit.scopes import Local, Scopes, name_index
from expander.emit.surroundings import Surroundings
from expander.nameres.modules import Site
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.tokens import made, name_of
from grammar.tree import Node, without_attributes


def bound_names(code: Node, edits: Edits) -> set[str]:
    bindings = [node for node in edits.descendants(code) if node.kind is Kind.BINDING]
    return {"self", *[name_of(node.token(name_index(node))) for node in bindings]}


class _Recording(Scopes):
    def __init__(self, followed: set[str], site: Site, edits: Edits) -> None:
        super().__init__(followed, Surroundings(site, []), edits)
        self.locals: list[Local] = []

    def push(self, local: Local) -> None:
        self.locals.append(local)
        super().push(local)


class Variables:
    """Nothing is worked out before the first question."""

    def __init__(self, item: Node, site: Site, container: Node | None, edits: Edits) -> None:
        self.edits = edits
        self.item = item
        self.site = site
        self.container = container
        self.is_consulted = False
        self.bindings: dict[Node, Node] = {}  # by each use
        self.sources: dict[Node, Node] = {}  # by binding: its written type, or else its initializer
        self.generics: set[str] = set()

    def binding_of(self, use: Node) -> Node | None:
        self._read()
        return self.bindings.get(use)

    def type_source(self, use: Node) -> Node | None:
        binding = self.binding_of(use)
        return self.sources.get(binding) if binding is not None else None

    def type_parameters(self) -> set[str]:
        self._read()
        return self.generics

    def _read(self) -> None:
        if self.is_consulted:
            return
        self.is_consulted = True
        scopes = _Recording(bound_names(self.item, self.edits), self.site, self.edits)
        scopes.visit(self.item)
        for local in scopes.locals:
            for node, _ in local.occurrences if local.token is not None else []:
                self.bindings[node] = local.occurrences[0][0]
        header = self.container.child(Kind.GENERICS) if self.container is not None else None
        for node in [
            *self.edits.descendants(self.item),
            *(self.edits.descendants(header) if header is not None else []),
        ]:
            if node.kind is Kind.LET or node.kind is Kind.PARAMETER:
                self._note_declaration(node)
            elif node.kind is Kind.SELF_PARAMETER:
                self.sources[node] = _type_of_receiver(node)
            elif node.kind is Kind.GENERIC_PARAMETER:
                self.generics.add(name_of(syntax.parameter_name(node)))

    def _note_declaration(self, declaration: Node) -> None:
        pattern = self.edits.resolved(declaration.children()[0])
        mark = declaration.find(":") if declaration.has(":") else declaration.find("=")
        if mark >= 0:
            self._note_pattern(pattern, declaration.node(mark + 1))

    def _note_pattern(self, pattern: Node, source: Node) -> None:
        if pattern.kind is Kind.BINDING and not pattern.has("ref"):
            self.sources[pattern] = source
        elif pattern.kind is Kind.TUPLE_PATTERN and self.edits.resolved(source).kind in (
            Kind.TUPLE,
            Kind.TUPLE_TYPE,
        ):
            parts, values = pattern.children(), self.edits.resolved(source).children()
            for part, value in zip(parts, values, strict=True) if len(parts) == len(values) > 1 else ():
                self._note_pattern(without_attributes(self.edits.resolved(part)), value)


def _type_of_receiver(receiver: Node) -> Node:
    if receiver.has(":"):
        return syntax.declared_type(receiver)
    own = Node(Kind.TYPE_PATH, [made("Self")])
    if not receiver.has("&"):
        return own
    return Node(Kind.POINTER_TYPE, [made("&"), made("mut"), own] if receiver.has("mut") else [made("&"), own])
