"""Each place where a crate's code names an item, with the item as far as that can be told."""

import os
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from expander.emit.semantics.variables import bound_names
from expander.nameres.calls import call_path
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.declarations import use_leaves
from expander.nameres.modules import MACROS, TYPES, VALUES, DefKind, Namespace
from expander.rules.marks import Marked, written_call
from expander.std_names import BUILTIN_ATTRIBUTES
from grammar import syntax
from grammar.format_strings import captured_names
from grammar.kinds import Kind
from grammar.literals import string_value
from grammar.parser.token_stream import stream_parts
from grammar.tokens import IDENT, Token, name_of
from grammar.tree import Delimited, Item, MacroCall, Node, brackets
from resolver.api.impl_headers import impl_types
from resolver.api.index import TYPE_KINDS
from resolver.api.indexing.macro_attributes import derives
from resolver.api.read.signatures import UNKNOWN, Term
from resolver.api.uses.expanded_crate import Scope
from resolver.api.uses.meanings import MACRO_NAMES, NOTHING, Meaning
from resolver.api.uses.members import kind_of
from resolver.api.uses.receivers import Receivers, field_name, is_constant
from resolver.cargo import CargoCrate

_PATH_ROOTS = ("crate", "$crate", "self", "super", "::")
_HAS_MEMBERS = TYPE_KINDS | {"trait"}
_OF_PATTERNS = (
    Kind.TUPLE_STRUCT_PATTERN, Kind.RANGE_PATTERN, Kind.OR_PATTERN, Kind.REF_PATTERN, Kind.TUPLE_PATTERN,
    Kind.SLICE_PATTERN, Kind.BINDING, Kind.ARGUMENTS, Kind.NAMED_FIELD,
)  # fmt: skip


class Role(StrEnum):
    IMPORT = "import"
    PATH = "path"
    METHOD = "method"
    FIELD = "field"
    DEFINITION = "definition"  # of a trait's item, in an impl
    MACRO = "macro"


class Mention(NamedTuple):
    token: Token
    node: Node  # the path, the access or the call that it is in
    scope: Scope
    role: Role
    meaning: Meaning  # without a target, only its name and its receiver are known
    receiver: Term | None = None  # of a member
    is_last: bool = True  # of its path's segments

    @property
    def name(self) -> str:
        return name_of(self.token)


class SourceLine(NamedTuple):
    file: str
    line: int
    text: str
    macro: str  # the call that wrote it, if one did


def spot_of(token: Token, root: str, is_own: Callable[[str], bool]) -> SourceLine:
    """Where the token is written, unless that is in another crate's macro: then where that is called."""
    origin, macro = token.origin, ""
    if isinstance(origin, Marked):
        call = written_call(origin.step.path, origin.step.arguments)
        macro = f"{origin.step.path[-1].text}!"
        token = token if is_own(origin.source.path) else call
    source = token.origin.source
    file = os.path.relpath(source.path, root) if source.path.startswith(root) else source.path
    return SourceLine(
        file.replace(os.sep, "/"), source.place(token.pos).line, source.line_at(token.pos).strip(), macro
    )


class Mentions:
    """Receivers are slow to work out, so members are followed only where `is_wanted` likes the name."""

    def __init__(self, receivers: Receivers, is_wanted: Callable[[str], bool]) -> None:
        self.receivers = receivers
        self.members = receivers.members
        self.meanings = receivers.members.meanings
        self.code = receivers.code
        self.is_wanted = is_wanted
        self._bound: dict[Node, set[str]] = {}

    def __iter__(self) -> Iterator[Mention]:
        for call in self.code.calls:
            yield from self._of_call(call)
        for node in self.code.nodes:
            kind, scope = node.kind, self.code.scopes[node]
            if kind is Kind.PATH or kind is Kind.TYPE_PATH:
                yield from self._of_path(node, scope)
            elif kind is Kind.METHOD or kind is Kind.MEMBER:
                yield from self._of_access(node, scope)
            elif kind is Kind.BINDING and is_constant(node):
                yield from self._of_segments([syntax.word(node)], node, scope, (VALUES,))
            elif kind is Kind.USE:
                for leaf in use_leaves(syntax.use_tree(node), []):
                    is_type = leaf.is_self or leaf.name == "*"
                    spaces = (TYPES,) if is_type else (TYPES, VALUES, MACROS, MACRO_NAMES)
                    yield from self._of_segments(leaf.path, node, scope, spaces, Role.IMPORT)
            elif kind is Kind.STRUCT_LITERAL or kind is Kind.STRUCT_PATTERN:
                yield from self._of_fields(node, scope)
            elif kind is Kind.FORMAT_STRING:
                for name in captured_names(syntax.word(node)):
                    if name[0].isupper():
                        yield from self._of_segments(
                            [_inside(syntax.word(node), name)], node, scope, (VALUES,)
                        )
            elif kind is Kind.TOKENS:
                yield from self._of_tokens(node, scope)
            elif kind is Kind.ATTRIBUTE:
                yield from self._of_attribute(node, scope)
            elif (
                isinstance(node, Item)
                and node.name
                and scope.holder
                and scope.item is node is not scope.holder
            ):
                yield from self._of_definition(node, node.name, scope.holder, scope)

    def _of_call(self, call: MacroCall) -> Iterator[Mention]:
        definition, scope, path = self.code.records[call].definition, self.code.scopes[call], call_path(call)
        if len(path) > 1:
            yield from (
                one._replace(is_last=False) for one in self._of_segments(path[:-1], call, scope, (TYPES,))
            )
        if definition is not None and definition.kind is not DefKind.STD and definition.home is not None:
            home = definition.home.crate
            is_foreign = isinstance(home, CargoCrate)
            meaning = (
                self.meanings.of_macro(home, definition.name)
                if isinstance(home, CargoCrate)
                else Meaning(definition.entry)
            )
            if meaning.target is not None or not is_foreign:
                yield Mention(path[-1], call, scope, Role.MACRO, meaning)

    def _is_variable(self, path: Node, scope: Scope) -> bool:
        if path.kind is not Kind.PATH or len(path.parts) > 1 or scope.variables is None:
            return False
        if not scope.is_input:
            return self.receivers.binding_of(path) is not None
        item = scope.variables.item
        if item not in self._bound:
            self._bound[item] = {name for name in bound_names(item, self.code.edits) if not name[0].isupper()}
        return name_of(syntax.word(path)) in self._bound[item]

    def _of_path(self, path: Node, scope: Scope) -> Iterator[Mention]:
        outer = self.code.parents.get(path)
        if isinstance(outer, MacroCall) or (
            outer and outer.kind is Kind.CONSTRAINT and outer.parts[0] is path
        ):
            return
        is_type = path.kind is Kind.TYPE_PATH and not _is_in_pattern(path, outer)
        spaces: tuple[Namespace, ...] = (TYPES,) if is_type else (VALUES,)
        if scope.is_input or (outer and outer.kind is Kind.GENERIC_ARGUMENTS):
            spaces = (TYPES, VALUES)
        found = list(self._of_segments(syntax.segments(path), path, scope, spaces))
        if found and not self._is_variable(path, scope):
            yield from found

    def _of_segments(
        self,
        tokens: list[Token],
        node: Node,
        scope: Scope,
        spaces: tuple[Namespace | None, ...],
        role: Role = Role.PATH,
    ) -> Iterator[Mention]:
        first = name_of(tokens[0])
        is_in_type = (
            first == "Self" or f"${first}" in scope.parameters or node.child(Kind.QUALIFIER) is not None
        )
        skipped = int(first == "::")
        for length, token in enumerate(tokens, 1):
            is_last = length == len(tokens)
            if is_in_type:
                is_member = length > 1 or node.child(Kind.QUALIFIER) is not None
                if is_member and role is Role.PATH and self.is_wanted(name_of(token)):
                    yield self._of_member(token, node, scope, length - 1 - skipped)._replace(is_last=is_last)
                continue
            if token.text in _PATH_ROOTS:
                continue
            meanings = [
                meaning
                for space in (spaces if is_last else (TYPES,))
                for meaning in self.meanings.of(tokens[:length], scope.site, space, role is Role.IMPORT)
            ]
            for meaning in dict.fromkeys([one for one in meanings if one.target is not None]):
                yield Mention(token, node, scope, role, meaning, is_last=is_last)
            is_in_type = (
                role is Role.PATH
                and not is_last
                and node.kind in (Kind.PATH, Kind.TYPE_PATH)
                and (
                    kind_of(meanings[0].target) in _HAS_MEMBERS
                    if meanings and meanings[0].target
                    else token.text[0].isupper()
                )
            )

    def _of_member(self, token: Token, path: Node, scope: Scope, owner_length: int) -> Mention:
        qualifier = path.child(Kind.QUALIFIER)
        is_of_trait = qualifier is not None and qualifier.has("as") and not owner_length
        owner = (
            self.members.written(qualifier.children()[-1])
            if qualifier and is_of_trait
            else self.members.written(path, owner_length)
        )
        member = self.members.find(owner, name_of(token), scope)
        return Mention(
            token,
            path,
            scope,
            Role.PATH,
            Meaning(member and member.target),
            member.receiver if member else owner,
        )

    def _of_access(self, node: Node, scope: Scope) -> Iterator[Mention]:
        if self.is_wanted(name_of(syntax.method_name(node))):
            member, role = (
                self.receivers.member(node),
                Role.METHOD if node.kind is Kind.METHOD else Role.FIELD,
            )
            receiver = member.receiver if member else self.receivers.type_of(self.code.children(node)[0]).bare
            yield Mention(
                syntax.method_name(node), node, scope, role, Meaning(member and member.target), receiver
            )

    def _of_fields(self, whole: Node, scope: Scope) -> Iterator[Mention]:
        for field in self.code.children(self.code.children(whole)[1]):
            if (
                field.kind in (Kind.NAMED_FIELD, Kind.SHORTHAND)
                and self.is_wanted(name_of(field_name(field)))
                and (member := self.receivers.field(whole, field))
            ):
                yield Mention(field_name(field), field, scope, Role.FIELD, Meaning(member.target))

    def _of_definition(self, item: Node, name: Token, holder: Node, scope: Scope) -> Iterator[Mention]:
        if holder.kind is Kind.IMPL and holder.has("for") and self.is_wanted(name_of(name)):
            trait = self.members.written(impl_types(holder)[0])
            if member := trait.item and self.members.find(trait, name_of(name), scope):
                yield Mention(name, item, scope, Role.DEFINITION, Meaning(member.target), trait)

    def _of_tokens(self, node: Node, scope: Scope) -> Iterator[Mention]:
        """`.name` among tokens whose syntax is unknown."""
        parts = node.parts
        for index, part in enumerate(parts[1:], 1):
            before, after = parts[index - 1], parts[index + 1 : index + 2]
            if (
                isinstance(part, Token)
                and part.kind == IDENT
                and isinstance(before, Token)
                and before.text == "."
            ):
                is_call = any(
                    one.group.text == "(" if isinstance(one, Delimited) else getattr(one, "text", "") == "::"
                    for one in after
                )
                if self.is_wanted(name_of(part)):
                    yield Mention(part, node, scope, Role.METHOD if is_call else Role.FIELD, NOTHING, UNKNOWN)

    def _of_attribute(self, node: Node, scope: Scope) -> Iterator[Mention]:
        group = brackets(node)
        for meta in read_attributes([node], self.code.unit.crate).metas:
            paths = derives(meta)
            if not paths and meta.name not in BUILTIN_ATTRIBUTES:
                paths = [[_inside(group, word) for word in meta.name.removeprefix("::").split("::") if word]]
                arguments = Node(Kind.TOKENS, stream_parts(meta.arguments))
                yield from self._of_arguments(arguments, scope._replace(is_input=True))
            for path in filter(None, paths):
                yield from self._of_segments(path, node, scope, (MACRO_NAMES,), Role.MACRO)

    def _of_arguments(self, arguments: Node, scope: Scope) -> Iterator[Mention]:
        """A proc macro may take a path, bare or in a string, as in `#[serde(default = "limits::first")]`."""
        for inner in self.code.edits.descendants(arguments):
            if inner.kind is Kind.FORMAT_STRING:
                words = string_value(syntax.word(inner)).split("::")
                if all(map(str.isidentifier, words)):
                    tokens = [_inside(syntax.word(inner), word) for word in words]
                    yield from self._of_segments(
                        tokens, inner, scope, (TYPES, VALUES) if words[1:] else (VALUES,)
                    )
            for path in _values_in(inner) if inner.kind is Kind.TOKENS else ():
                self.code.scopes[path] = scope
                yield from self._of_segments(syntax.segments(path), path, scope, (TYPES, VALUES))


def _values_in(stream: Node) -> Iterator[Node]:
    """The paths in an attribute's arguments, less the lone words that are its keys."""
    for index, part in enumerate(stream.parts):
        if isinstance(part, Node) and part.kind in (Kind.PATH, Kind.TYPE_PATH):
            before = stream.parts[index - 1] if index else None
            is_first = before is None or (isinstance(before, Token) and before.text == ",")
            if not is_first or len(part.parts) > 1 or syntax.word(part).text[0].isupper():
                yield part


def _inside(literal: Token, name: str) -> Token:
    offset = max(literal.text.find("{" + name), 0)
    return Token(IDENT, name, literal.pos + offset, literal.origin, literal.spacing)


def _is_in_pattern(path: Node, outer: Node | None) -> bool:
    """The parser gives a constant or a variant in a pattern the same kind as a type."""
    if outer is None or outer.kind is Kind.STRUCT_PATTERN:
        return False
    if outer.kind in _OF_PATTERNS:
        return True
    return (
        outer.kind in (Kind.LET, Kind.LET_CONDITION, Kind.ARM, Kind.PATTERN_TEST)
        and outer.children()[0] is path
    )
