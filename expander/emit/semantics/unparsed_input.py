"""Code of another edition in the input of a proc macro that stays. It cannot be rewritten there."""

from __future__ import annotations

from expander.emit.semantics import crossings
from expander.emit.semantics.crossings import Crossing, Inexpressible
from expander.emit.semantics.rewriting import keep_meaning
from expander.expand.journal import Record
from expander.failures import Failure, Status
from grammar import syntax
from grammar.edits import Edits
from grammar.kinds import Kind
from grammar.parser.cursor import Cursor, NestingError, ParseError
from grammar.parser.entry import open_body
from grammar.parser.statements import statement
from grammar.tokens import Fragment, Group, made, made_group
from grammar.tree import Body, MacroCall, Node, first_token, may_be_variable, terminated


def check_input(call: MacroCall, record: Record, container: Node | None) -> None:
    """Rewrites what the input reads as, on a copy, and fails if that changes or refuses anything."""
    site, edits = record.site, Edits()
    reading = _Reading(record, container)
    statements = reading.statements(call.arguments)
    if not reading.found:
        return
    refused: list[Inexpressible] = []

    def refuse(failure: Inexpressible) -> bool:
        refused.append(failure)
        return False

    first = next(iter(reading.found))
    statements = [*_declarations(statements, edits), *statements]
    keep_meaning(Body(Kind.BLOCK, made_group("{", [])).fill(statements), reading.found, site, edits, refuse)
    if refused or edits.table:
        message = (
            f"code of edition {reading.found[first].edition} means something else in edition "
            f"{site.module.unit.crate.edition}, and cannot be rewritten in the input of `{call.name().text}!`"
        )
        at = refused[0].at if refused else first_token(first)
        raise Failure(Status.UNNAMEABLE, message, at, "`--proc-macros` expands that call too")


def _declarations(statements: list[Node], edits: Edits) -> list[Node]:
    """Any name that is not called may be a variable from outside the call, of any type."""
    nodes = [node for each in statements for node in edits.descendants(each)]
    called = {syntax.callee(node) for node in nodes if node.kind is Kind.CALL}
    names = [
        first_token(node)
        for node in nodes
        if node.kind is Kind.PATH and node not in called and may_be_variable(node)
    ]
    return [
        Node(Kind.LET, [made("let"), Node(Kind.BINDING, [name]), made(";")])
        for name in names
        if not name.text[0].isupper()
    ]


class _Reading:
    def __init__(self, record: Record, container: Node | None) -> None:
        self.record = record
        self.container = container
        self.found: dict[Node, Crossing] = {}

    def statements(self, arguments: Group) -> list[Node]:
        statements = [terminated(node) for node in self.pieces(arguments)]
        return statements + [inner for node in statements for inner in self.visit(node)]

    def pieces(self, group: Group | Fragment) -> list[Node]:
        """Each expression or statement that can be found in it, from left to right."""
        tokens = group.tokens
        nodes: list[Node] = []
        index = 0
        while index < len(tokens):
            token = tokens[index]
            try:
                p = Cursor(tokens, index, len(tokens), group, False, 0)
                node = statement(p)
                _open_all(node)
                nodes.append(node)
                index = max(p.index, index + 1)
            except (ParseError, NestingError):
                nodes += self.pieces(token) if isinstance(token, (Group, Fragment)) else []
                index += 1
        return nodes

    def visit(self, node: Node) -> list[Node]:
        """Notes the crossings, and gives the statements in the arguments of the calls that it meets."""
        if isinstance(node, MacroCall):
            return self.statements(node.arguments)
        inner = [each for child in node.children() for each in self.visit(child)]
        target = self.record.site.module.unit.crate.edition
        edition = crossings.differing_edition(node, target) if node.kind in crossings.KINDS else None
        if edition is not None:
            self.found[node] = Crossing(edition, self.record, self.record.site, self.container)
        return inner


def _open_all(node: Node) -> None:
    for child in (open_body(node) if isinstance(node, Body) else node).children():
        _open_all(child)
