"""Resolves each use of a local or a label twice: by its marks, as rustc does, and by spelling alone."""

from __future__ import annotations

from typing import Final

from expander.emit.macro_inputs import names_of, pasted, read_input
from expander.emit.surroundings import Surroundings
from expander.expand.journal import Renamed
from expander.nameres.calls import has_attribute_macro
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.declarations import inner_attributes
from expander.rules.macros import Macro
from expander.rules.marks import Marked, identity
from grammar import syntax
from grammar.edits import Edits
from grammar.format_strings import captured_names
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.literals import is_string
from grammar.parser.entry import open_body
from grammar.parser.token_stream import parse_stream
from grammar.source import Origin
from grammar.tokens import IDENT, Group, Token, leaves, name_of
from grammar.tree import (
    Body,
    Item,
    MacroCall,
    Node,
    may_be_variable,
    split_attributes,
    tokens_of,
)

_SKIPPED: Final = frozenset(
    {Kind.LITERAL, Kind.WORD, Kind.ATTRIBUTE, Kind.INNER_ATTRIBUTE, Kind.USE, Kind.VISIBILITY, Kind.MODULE}
)
_ITEM: Final = "item"  # in place of marks
_SCOPES: Final = frozenset({Kind.ARM, Kind.PATTERN_TEST, Kind.WHILE, Kind.FUNCTION, Kind.CLOSURE})


class Local:
    """A variable or label; or, with no token, an item of a block, which every mark can see."""

    def __init__(self, name: str, token: Token | None, order: int, is_constant: bool = False) -> None:
        self.name = name
        self.token = token
        self.order = order
        self.marks = identity(token.origin) if token is not None else _ITEM
        self.below: Local | None = None  # the namesake that its spelling hides
        self.is_constant = is_constant
        self.may_be_constant = False  # a bare name in a pattern
        self.is_refutable = False
        self.is_in_input = False  # bound in that of a call that stays
        self.is_pinned = False  # a macro that stays sees its name, and may do anything with it
        self.new_name = ""
        self.occurrences: list[tuple[Node, Node | None]] = []  # each with the field shorthand that it is in

    def next_hidden(self) -> Local | None:
        """The nearest one below that still has its name."""
        while self.below is not None and self.below.new_name:
            self.below = self.below.below
        return self.below

    def is_users(self) -> bool:
        return self.token is not None and not isinstance(self.token.origin, Marked)


class Clash:
    def __init__(
        self, at: Token, meant: Local | None, seen: Local, is_active: bool, is_certain: bool
    ) -> None:
        self.at: Final = at
        self.meant: Final = meant
        self.seen: Final = seen  # what the spelling finds
        self.is_active: Final = is_active
        self.is_certain: Final = is_certain  # it is compiled, and as a variable or a label


class Findings:
    def __init__(self) -> None:
        self.renamed: list[Renamed] = []
        self.free_names: set[str] = set()  # those that macros use and that are no variables
        self.captures_reused = False  # a variable would hide a free name of a statement that is reused
        self.is_delicate = False  # the result depends on more than a reused statement records
        self.spellings: set[str] = set()
        self.unread: list[str] = []  # the text of the blocks that were passed over

    def is_spelled(self, name: str) -> bool:
        return name in self.spellings or any(name in text for text in self.unread)


def name_index(node: Node) -> int:
    index = 0
    while node.token(index).text in ("ref", "mut", "pin mut", "pin const"):
        index += 1
    return index


class Scopes:
    """One pass over an item, which collects its `clashes`."""

    def __init__(
        self,
        marked_names: set[str],
        surroundings: Surroundings,
        edits: Edits,
        reused: dict[Node, list[str]] | None = None,
        pins_parameters: bool = False,
    ) -> None:
        self.edits = edits
        self.pins_parameters = pins_parameters  # as an attribute macro may name or quote them
        self.reused = reused or {}
        self.findings = Findings()
        self.followed = marked_names
        self.scope: dict[str, list[Local]] = {}
        self.by_marks: dict[tuple[str, object], list[Local]] = {}
        self.trail: list[Local] = []
        self.order = 0
        self.definitions: dict[Node, int] = {}  # where each `macro_rules!` stands among the locals
        self.pattern: list[Local] = []  # bound so far by the current pattern or parameter list
        self.is_in_input = False
        self.handed_over: set[tuple[str, object]] = set()  # to a call that stays, which may bind them
        self.local_macros: dict[str, list[Local]] = {}  # with the variables that their rules name
        self.is_quoted = False
        self.is_active = True  # no `cfg` removes the current code
        self.is_certain = True  # and none may
        self.surroundings = surroundings
        self.is_refutable = False  # whether the current pattern may fail to match
        self.clashes: list[Clash] = []

    def visit(self, node: Node, shorthand: Node | None = None) -> None:
        if self.reused and node in self.reused:
            hiding = [local for name in self.reused[node] for local in self.scope.get(name, [])]
            self.findings.captures_reused |= any(
                local.token and not self.is_constant(local) for local in hiding
            )
        while node.may_be_edited and node.kind is not Kind.MACRO_RULES and node in self.edits.table:
            node = self.edits.table[node]
        kind = node.kind
        if kind in _SKIPPED:
            if kind is Kind.USE:
                self.surroundings.note_imports(syntax.use_tree(node))
            elif kind is Kind.LITERAL and self.is_in_input and is_string(syntax.word(node)):
                self.captures(node, set())
        elif (kind is Kind.PATH or kind is Kind.LABEL) and may_be_variable(node):
            for name in names_of(syntax.word(node)):
                self.use(name, node, shorthand)
            self.children(node)
        elif kind is Kind.BINDING:
            self.bind(node, shorthand)
            self.children(node)
        elif kind is Kind.SELF_PARAMETER:
            self.bind_name("self", syntax.keyword(node, "self"), node, None)
            self.children(node)
        elif kind is Kind.KEY:
            self.pin(name_of(syntax.word(node)), syntax.word(node).origin)
        elif kind is Kind.SHORTHAND:
            self.visit(syntax.field_value(node), node)
        elif kind is Kind.LET or kind is Kind.LET_CONDITION:
            for child in node.children()[1:]:
                self.visit(child)
            self.visit_pattern(syntax.pattern(node), kind is not Kind.LET or node.has("else"))
        elif kind is Kind.ATTRIBUTED:
            self.attributed(node)
        elif kind is Kind.FORMAT_STRING:
            self.captures(node, set())
        elif kind is Kind.FORMAT_ARGUMENTS:
            self.format_arguments(node)
        elif kind is Kind.MACRO_RULES:
            self.order += 1
            self.definitions[node] = self.order
            if isinstance(node, Item) and node.name is not None:
                self.local_macros[name_of(node.name)] = self.seen_by(syntax.macro_rules(node))
        elif isinstance(node, MacroCall):
            self.call(node)
        elif kind in _SCOPES or kind in (Kind.BLOCK, Kind.IF, Kind.FOR, Kind.LABELED, Kind.TOKENS):
            mark = len(self.trail)
            self.scoped(node, mark)
            self.leave(mark)
        else:
            if kind is Kind.GENERIC_PARAMETER and node.has("const"):
                self.surroundings.declared.add(name_of(syntax.parameter_name(node)))
            self.children(node)

    def attributed(self, node: Node) -> None:
        """What a `cfg` removes binds nothing. What it may remove is named as the variable before it."""
        nodes, inner = split_attributes(node)
        attributes = read_attributes(nodes, self.surroundings.site.module.unit.crate)
        mark = len(self.trail)
        was_active, was_certain = self.is_active, self.is_certain
        self.is_active &= attributes.active
        self.is_certain &= attributes.active and not attributes.conditions
        self.is_certain &= not has_attribute_macro(attributes)  # such as `#[test]`
        self.visit(inner)
        self.is_active, self.is_certain = was_active, was_certain
        if len(self.trail) == mark or inner.kind not in (Kind.LET, Kind.MACRO_CALL):
            return
        if attributes.active and not attributes.conditions:
            return
        bound = self.trail[mark:]
        self.leave(mark)
        for local in bound:
            twin = self.nearest(local.name, local.marks, self.order)
            if twin is not None:
                twin.occurrences += local.occurrences
                twin.is_pinned |= local.is_pinned
                if attributes.active and local.token is not None:
                    self.clash(local.token, twin, self.scope[local.name][-1])
            elif attributes.active:
                self.push(local)

    def children(self, node: Node) -> None:
        opened = self.opened(node) if isinstance(node, Body) else node
        for part in opened.parts if opened is not None else ():
            if isinstance(part, Node):
                self.visit(part)

    def opened(self, body: Body) -> Node | None:
        """A person's block is only read if it spells one of the names."""
        if body.is_open:
            return body
        if isinstance(body.group, WrittenGroup):
            text = body.group.written()
            if not any(name in text for name in self.followed) and text.isascii():
                self.findings.unread.append(text)
                return None
        if not self.is_in_input:
            return open_body(body)
        has_code = body.kind is not Kind.FIELDS and body.kind is not Kind.VARIANTS
        return Body(body.kind, body.group).fill(read_input(body.group)) if has_code else None

    def scoped(self, node: Node, mark: int) -> None:
        kind = node.kind
        children = node.children()
        if isinstance(node, Body):
            if (block := self.opened(node)) is not None:
                inner, was_certain = inner_attributes(block, self.surroundings.site.module), self.is_certain
                self.is_certain &= inner.active and not inner.conditions
                self.hoist_items(block)
                self.children(block)
                self.is_certain = was_certain
        elif kind is Kind.IF:
            self.visit(children[0])
            self.visit(children[1])
            self.leave(mark)
            for child in children[2:]:
                self.visit(child)
        elif kind is Kind.FOR:
            self.visit(children[1])
            self.visit_pattern(children[0], False)
            self.visit(children[2])
        elif kind is Kind.LABELED:
            self.bind_alone(children[0])
            self.visit(children[1])
        elif kind is Kind.TOKENS:
            self.children(node)
        else:
            for index, child in enumerate(children):
                is_pattern = index == 0 and kind in (Kind.ARM, Kind.PATTERN_TEST)
                if is_pattern or child.kind in (Kind.PARAMETERS, Kind.CLOSURE_PARAMETERS):
                    self.visit_pattern(child, is_pattern)
                    for local in self.trail[mark:] if self.pins_parameters and kind is Kind.FUNCTION else []:
                        local.is_pinned = True
                else:
                    self.visit(child)

    def visit_pattern(self, node: Node, is_refutable: bool) -> None:
        self.is_refutable = is_refutable
        outer, self.pattern = self.pattern, []
        self.visit(node)
        self.pattern = outer

    def bind_alone(self, node: Node) -> None:
        outer, self.pattern = self.pattern, []
        self.bind(node, None)
        self.pattern = outer

    def hoist_items(self, listing: Node) -> None:
        for child in listing.children():
            node = self.edits.split_attributes(child)[1]
            if (replacement := self.edits.sequence(node)) is not None:
                self.hoist_items(replacement)
            elif node.kind is Kind.SEQUENCE or node.kind is Kind.COPIED:
                self.hoist_items(node)
            elif node.kind is Kind.FOREIGN_BLOCK:
                self.surroundings.declared.update(map(name_of, leaves(tokens_of(node))))
            elif (
                isinstance(node, Item)
                and node.name is not None
                and node.kind in (Kind.FUNCTION, Kind.CONST, Kind.STATIC, Kind.STRUCT)
            ):
                name = name_of(node.name)
                self.findings.spellings.add(name)
                if name in self.followed and not (node.kind is Kind.STRUCT and node.body() is not None):
                    self.order += 1
                    self.push(Local(name, None, self.order, node.kind is not Kind.FUNCTION))

    def call(self, call: MacroCall) -> None:
        arguments = syntax.macro_input(call)
        if call.name().text in ("stringify", "cfg"):  # their words are not variables
            return
        if isinstance(arguments, Node) and arguments.kind is not Kind.TOKENS:
            self.visit(arguments)
        elif self.is_active or self.is_in_input:
            self.input(call)
        else:
            if isinstance(arguments, Group):
                arguments = parse_stream(arguments)
                self.edits.revise_part(call, 2, arguments)
            assert isinstance(arguments, Node)
            self.visit(arguments)

    def input(self, call: MacroCall) -> None:
        """What a statement or a pattern binds may stay in scope after the call."""
        group, mark, was_in_input = call.arguments, len(self.trail), self.is_in_input
        for local in self.local_macros.get(name_of(call.name()), []):
            local.is_pinned |= self.is_active
        self.is_in_input = True
        read = read_input(group if was_in_input else group.holding(pasted(group.tokens)), call.position)
        listing = Node(Kind.SEQUENCE, read)
        self.hoist_items(listing)
        if call.position is Position.PATTERN:
            self.children(listing)
        else:
            self.visit_pattern(listing, False)
        self.is_in_input = was_in_input
        if call.position is not Position.STATEMENTS and call.position is not Position.PATTERN:
            self.leave(mark)

    def seen_by(self, rules: Token) -> list[Local]:
        found = [
            self.meaning(name, token.origin)
            for token in leaves([rules])
            for name in (captured_names(token) if is_string(token) else [name_of(token)])
            if self.scope.get(name)
        ]
        return [local for local in found if local is not None]

    def format_arguments(self, node: Node) -> None:
        given = {
            name_of(syntax.word(child)) for child in node.children() if child.kind is Kind.NAMED_ARGUMENT
        }
        for child in node.children():
            child = self.edits.resolved(child)
            if child.kind is Kind.FORMAT_STRING:
                self.captures(child, given)
            elif child.kind is Kind.PATTERN_TEST:  # `assert_matches!` quotes it
                was_quoted, self.is_quoted = self.is_quoted, True
                self.visit(child)
                self.is_quoted = was_quoted
            else:
                self.visit(child)

    def captures(self, literal: Node, given: set[str]) -> None:
        for name in dict.fromkeys(captured_names(syntax.word(literal))):
            if name not in given:
                self.use(name, literal, None)

    def push(self, local: Local) -> None:
        namesakes = self.scope.setdefault(local.name, [])
        local.below = namesakes[-1] if namesakes else None
        namesakes.append(local)
        self.by_marks.setdefault((local.name, local.marks), []).append(local)
        self.trail.append(local)

    def leave(self, mark: int) -> None:
        while len(self.trail) > mark:
            local = self.trail.pop()
            self.scope[local.name].pop()
            self.by_marks[local.name, local.marks].pop()

    def nearest(self, name: str, marks: object, before: int) -> Local | None:
        for local in reversed(self.by_marks.get((name, marks), [])):
            if local.order <= before:
                return local
        return None

    def bind(self, node: Node, shorthand: Node | None) -> None:
        token = node.token(name_index(node))
        for name in names_of(token):
            self.bind_name(name, token, node, shorthand)

    def bind_name(self, name: str, token: Token, node: Node, shorthand: Node | None) -> None:
        self.findings.spellings.add(name)
        if name not in self.followed:
            return
        if self.is_in_input:
            self.pin(name, token.origin)  # in case this is a use after all
        is_bare = len(node.parts) == 1 and token.kind == IDENT and shorthand is None
        if is_bare and any(local.is_constant for local in self.by_marks.get((name, _ITEM), [])):
            return
        namesakes = [local for local in self.pattern if local.name == name]
        same = [local for local in namesakes if local.marks == identity(token.origin)]
        if same:  # another alternative of an or-pattern
            local = same[0]
        else:
            self.order += 1
            local = Local(name, token, self.order)
            local.may_be_constant = is_bare
            local.is_refutable = self.is_refutable and not self.is_known_variable(name)
            local.is_in_input = self.is_in_input
            for other in namesakes:
                self.clash(token, other, local)
            self.pattern.append(local)
            self.push(local)
        self.occur(local, node, shorthand)

    def occur(self, local: Local, node: Node, shorthand: Node | None) -> None:
        local.occurrences.append((node, shorthand))
        local.is_pinned |= (self.is_in_input or self.is_quoted) and self.is_active

    def pin(self, name: str, origin: Origin) -> None:
        meant = self.meaning(name, origin)
        if meant is not None:
            meant.is_pinned |= self.is_active

    def clash(self, at: Token, meant: Local | None, seen: Local) -> None:
        is_open = self.is_in_input or (seen.name, identity(at.origin)) in self.handed_over
        self.clashes.append(Clash(at, meant, seen, self.is_active, self.is_certain and not is_open))

    def use(self, name: str, node: Node, shorthand: Node | None) -> None:
        self.findings.spellings.add(name)
        candidates = self.scope.get(name)
        origin = syntax.word(node).origin
        if self.is_in_input and name in self.followed:
            self.handed_over.add((name, identity(origin)))
        if not candidates:
            if isinstance(origin, Marked):
                self.findings.free_names.add(name)
            return
        meant = self.meaning(name, origin)
        if meant is not None:
            self.occur(meant, node, shorthand)
        if meant is not candidates[-1]:
            self.clash(syntax.word(node), meant, candidates[-1])
        if isinstance(origin, Marked) and (meant is None or meant.token is None):
            self.findings.free_names.add(name)

    def meaning(self, name: str, origin: Origin) -> Local | None:
        before = self.order
        variable = self.nearest(name, identity(origin), before)
        # A macro's body also sees the variables that were in scope at its definition.
        while variable is None and isinstance(origin, Marked):
            macro = origin.step.macro
            if not isinstance(macro, Macro) or macro.item not in self.definitions:
                break
            before = min(before, self.definitions[macro.item])
            origin = origin.parent
            variable = self.nearest(name, identity(origin), before)
        item = self.nearest(name, _ITEM, self.order)
        return item if variable is None or (item is not None and item.order > variable.order) else variable

    def is_known_variable(self, name: str) -> bool:
        """A namesake was bound where a constant would be of no use, and no import in between can be one."""
        namesakes = self.scope.get(name)
        if not namesakes or not self.surroundings.imported.isdisjoint((name, "*")):
            return False
        return namesakes[-1].token is not None and not namesakes[-1].is_refutable

    def is_constant(self, local: Local) -> bool:
        return local.may_be_constant and self.surroundings.is_constant(local.name, local.is_refutable)
