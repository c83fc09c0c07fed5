"""Finds the derives and attribute macros that rustc runs on an item, in its order.

    #[derive(Debug, Serialize)]  #[serde(tag = "t")]  #[tracked(all)]  #[derive(Parser)]  struct Job { … }

Attributes are read from the first on. `Serialize` is given the item with the last three, and makes `serde` a
helper attribute. `tracked` is given it with the second and the last, and its output replaces the item, so
reading stops there and goes on in that output. `Debug` stays for the compiler, and is put back onto `Job`.

A look-up runs these macros only as its last resort, since running one may need a build.
"""

from __future__ import annotations

from typing import Final

from expander.failures import Failure, Status
from expander.nameres import declarations, names
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_attributes import NO_ATTRIBUTES, Attributes
from expander.nameres.configured_items import applied, check_decided, item_tokens, meta_of, with_content
from expander.nameres.modules import MACROS, TYPES, Definition, DefKind, Effort, Entry, Module, Site
from expander.rules.marks import Marked
from expander.std_names import COMPILER_ATTRIBUTES, STD_DERIVES, TOOLS
from grammar.keywords import words
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.tokens import (
    DocComment,
    Group,
    Token,
    made,
    name_of,
    split_at,
    without_fragments,
)
from grammar.tree import Item, MacroCall, Node, brackets, first_token, last_token, without_attributes

# These are macros of std, so another macro can be imported under their names.
_STD_ATTRIBUTE_MACROS: Final = words("bench global_allocator test")


def may_have_calls(attributes: Attributes) -> bool:
    return any(
        meta.name == "derive" or meta.name in _STD_ATTRIBUTE_MACROS or not _is_inert(meta.name)
        for meta in attributes.metas
    )


def _is_inert(name: str) -> bool:
    return name in COMPILER_ATTRIBUTES or name.partition("::")[0] in TOOLS or name.startswith("rustc_")


def segments(tokens: list[Token]) -> list[Token]:
    """Of the path that these start with, after a `::` if it has one."""
    path: list[Token] = []
    for token in without_fragments(tokens):
        if isinstance(token, Group) or token.text == "=":
            break
        if token.text != "::" or not path:
            path.append(token)
    return path


def find_item_macro(path: list[Token], site: Site, kind: DefKind, effort: Effort) -> Definition | None:
    """A derive or an attribute macro; or for a path into std, whatever that is."""
    if len(path) > 1:
        found = names.resolve(path, site, MACROS, effort)
    else:  # a look-up for a call passes over derives and attributes
        name, scope = name_of(path[0]), site.module
        found = names.member(scope, name, MACROS, effort)
        while scope.kind is DefKind.BLOCK and scope.parent is not None:
            scope = scope.parent
            found = found + names.member(scope, name, MACROS, effort)
        if not any(named.definition.kind is kind for named in found):
            for declared in scope.imports.get(name, []):  # a `macro_rules!` may have the name too
                found = found + names.resolve_import(declared, MACROS, effort)
            for declared in reversed(scope.unit.macro_use):
                metas = [meta for meta in declared.entry.attributes.metas if meta.name == "macro_use"]
                if any(not meta.has_list or name in meta.words() for meta in metas):
                    found = found + names.macro_in(names.resolve_import(declared, TYPES), [name], scope.unit)
    wanted = (kind, DefKind.STD) if len(path) > 1 else (kind,)
    return next((named.definition for named in found if named.definition.kind in wanted), None)


def inherited_helpers(entry: Entry) -> frozenset[str]:
    """A derive's helper attributes stay inert in the output of the attribute macros that follow it."""
    maker = entry.parent.node if entry.parent is not None else None
    return maker.helpers if isinstance(maker, AttributeCall) and not maker.is_derive else frozenset()


def calls_on(entry: Entry) -> list[Entry]:
    """The derives, and last any attribute macro. Each entry's node is an `AttributeCall`."""
    if entry.attribute_calls is None:
        entry.attribute_calls = []  # the look-ups may come back to this item
        entry.attribute_calls = _AttributeReader(entry).read()
    return entry.attribute_calls


def expand_all(entry: Entry) -> list[Entry]:
    """Runs them, and gives the items that then stand in this one's place."""
    standing = [entry]
    for each in calls_on(entry) if entry.attribute_link is not None else []:
        call, outcome = each.node, declarations.expand_entry(each)
        assert isinstance(call, AttributeCall)
        if outcome is not None and outcome.result is not None:
            made_items = [inner for output in each.entries for inner in expand_all(output)]
            standing = [*standing, *made_items] if call.is_derive else [*made_items, *standing[1:]]
    return standing


def is_replaced(entry: Entry) -> bool:
    """Whether an attribute macro on it has been run, and has an output."""
    return any(
        isinstance(each.node, AttributeCall)
        and not each.node.is_derive
        and each.outcome
        and each.outcome.result
        for each in entry.attribute_calls or []
    )


class _AttributeReader:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.site = entry.site
        self.crate = entry.site.module.unit.as_built
        self.cfgs: list[Node] = []
        self.attributes: list[Node] = []  # those that rustc has not consumed yet
        for node in entry.attribute_nodes:
            for each in applied(node, self.crate):
                is_cfg = not isinstance(brackets(each), DocComment) and meta_of(each).name == "cfg"
                (self.cfgs if is_cfg else self.attributes).append(each)
        self.helpers = inherited_helpers(entry)
        self.carried: list[Node] = []
        self.calls: list[AttributeCall] = []

    def read(self) -> list[Entry]:
        for attribute in list(self.attributes):
            if not isinstance(brackets(attribute), DocComment) and not self.goes_on_after(attribute):
                break
        return [self.entry_for(call) for call in self.calls]

    def entry_for(self, call: AttributeCall) -> Entry:
        """Copies of the item's `cfg`s go onto the output, as they do from any call."""
        cfgs = [Node(Kind.ATTRIBUTE, cfg.parts) for cfg in self.cfgs]
        return Entry(call, cfgs, NO_ATTRIBUTES, self.site.copy(), self.entry.parent)

    def goes_on_after(self, attribute: Node) -> bool:
        name, path = meta_of(attribute).name, segments(brackets(attribute).tokens)
        if name == "cfg_attr":
            return self.is_decided(attribute, path)
        is_of_std = name == "derive" or name in _STD_ATTRIBUTE_MACROS
        if not path or name in self.helpers or name == "unsafe" or (_is_inert(name) and not is_of_std):
            return True
        found = None if name == "derive" else self.find(path, DefKind.ATTRIBUTE_MACRO, is_of_std)
        if found is not None and found.kind is not DefKind.STD:
            self.add_attribute_macro(attribute, path, found)
            return False
        if found is None and not is_of_std:
            if len(path) == 1 and self.may_be_helper(name, attribute):
                return True
            self.add_attribute_macro(attribute, path, None)
            return False
        self.attributes.remove(attribute)
        if path[-1].text == "derive":
            self.add_derives(attribute)
            return True
        self.carried.append(attribute)
        return path[-1].text == "global_allocator" or self.crate.cfg("test", None) is True

    def is_decided(self, attribute: Node, path: list[Token]) -> bool:
        """Nothing can be run past a `cfg_attr` that may or may not stand for a macro."""
        inner = Attributes([attribute], self.crate)
        for meta in inner.metas:
            is_derive = meta.name == "derive" and not STD_DERIVES.issuperset(meta.words())
            spelled = [made(segment or "::") for segment in meta.name.split("::")]
            if is_derive or (
                not _is_inert(meta.name) and self.find(spelled, DefKind.ATTRIBUTE_MACRO, False) is not None
            ):
                self.add_attribute_macro(attribute, path, None)
                return False
        return True

    def find(self, path: list[Token], kind: DefKind, is_of_std: bool) -> Definition | None:
        """What would hide a macro of std has to be imported in plain sight."""
        found = find_item_macro(path, self.site, kind, names.WRITTEN)
        if found is None and (not is_of_std or name_of(path[0]) in self.site.module.imports):
            return find_item_macro(path, self.site, kind, names.EXPANDED)
        return found

    def find_derive(self, path: list[Token]) -> Definition | None:
        is_of_std = len(path) == 1 and path[0].text in STD_DERIVES
        found = self.find(path, DefKind.DERIVE_MACRO, is_of_std)
        return found or (Definition(DefKind.STD, path[0].text, None) if is_of_std else None)

    def may_be_helper(self, name: str, attribute: Node) -> bool:
        """Of a derive that was not found, or of one further on, which only a lint objects to."""
        if any(call.definition is None for call in self.calls):
            return True
        for later in self.attributes[self.attributes.index(attribute) :]:
            for piece in split_at(meta_of(later).arguments, ",") if meta_of(later).name == "derive" else []:
                found = self.find_derive(segments(piece)) if segments(piece) else None
                if found is None or name in found.helpers():
                    return True
        return False

    def add_derives(self, attribute: Node) -> None:
        of_std: list[Token] = []
        for piece in split_at(without_fragments(meta_of(attribute).arguments), ","):
            path = segments(piece)
            found = self.find_derive(path) if path else None
            if not path or (found is not None and found.kind is DefKind.STD):
                of_std += [*piece, made(",")]
                continue
            call = self.add_call(attribute, path, found, True)
            call.helpers = found.helpers() if found is not None else frozenset()
            self.helpers |= call.helpers
        if of_std:
            *path, listed = without_fragments(brackets(attribute).tokens)
            assert isinstance(listed, Group)
            self.carried.append(with_content(attribute, [*path, listed.holding(of_std[:-1])]))

    def add_attribute_macro(self, attribute: Node, path: list[Token], found: Definition | None) -> None:
        self.attributes.remove(attribute)
        call = self.add_call(attribute, path, found, False)
        call.attribute_arguments, call.helpers = meta_of(attribute).arguments, self.helpers
        call.carried = self.carried

    def add_call(
        self, attribute: Node, path: list[Token], found: Definition | None, is_derive: bool
    ) -> AttributeCall:
        failure: Failure | None = None
        tokens: list[Token] = []
        try:
            tokens = self.input(attribute, is_derive)
        except Failure as error:
            failure = error
        group, start, end = brackets(attribute), first_token(attribute), last_token(self.entry.node)
        at = path[0] if is_derive else group
        close = max(at.pos, end.end - 1) if end.origin.source is at.origin.source else at.pos
        item = Group("{", at.pos, at.origin, close, tokens)
        spanned = list(path)
        if not is_derive and isinstance(group, WrittenGroup):  # the call is the whole attribute
            spanned[0] = Token(path[0].kind, path[0].text, start.pos, path[0].origin, path[0].spacing)
        call = AttributeCall(spanned, item, self.position(), self.entry)
        call.at, call.is_derive, call.definition = path[-1], is_derive, found
        call.is_written = not isinstance(at.origin, Marked) and any(
            isinstance(written := brackets(node), WrittenGroup)
            and written.origin is at.origin
            and written.pos <= at.pos < written.close
            for node in self.entry.attribute_nodes
        )
        call.failure = failure or (_unresolved(call) if found is None else None)
        self.calls.append(call)
        return call

    def input(self, attribute: Node, is_derive: bool) -> list[Token]:
        node = self.entry.node
        check_decided([*self.attributes, attribute], self.crate, False)
        if is_derive and node.kind not in (Kind.STRUCT, Kind.ENUM, Kind.UNION):
            raise Failure(
                Status.INVALID, "a derive can only be on a struct, an enum or a union", first_token(node)
            )
        if node.kind is Kind.MODULE and isinstance(node, Item) and node.body() is None:
            message = "a module in a file of its own is unstable as a proc macro's input"
            raise Failure(Status.INVALID, message, first_token(node))
        tokens = [token for each in self.attributes for token in item_tokens(each)]
        return tokens + item_tokens(node, self.crate if is_derive else None)

    def position(self) -> Position:
        node = self.entry.node
        if isinstance(node, MacroCall):
            return node.position
        if declarations.is_member(self.entry.parent):
            return Position.MEMBERS
        return Position.STATEMENTS if self.site.module.kind is DefKind.BLOCK else Position.ITEMS


def _unresolved(call: AttributeCall) -> Failure:
    obstacles = call.target.site.module.unit.session.obstacles
    help = str(obstacles[-1]) if obstacles else "import it, and check the features of the crate that has it"
    return Failure(Status.UNRESOLVED, f"cannot find the proc macro `{call.title()}`", call.at, help)


def with_carried(call: AttributeCall, output: Node) -> Node:
    """Puts std's derives and `#[test]` back. rustc applied them to the item as it was before the macro."""
    original = call.target.node
    for index, element in enumerate(output.children() if isinstance(original, Item) else []):
        item = without_attributes(element)
        if not isinstance(item, Item) or not isinstance(original, Item) or item.kind is not original.kind:
            continue
        if item.name is None or original.name is None or name_of(item.name) != name_of(original.name):
            continue
        is_data = item.kind in (Kind.STRUCT, Kind.ENUM, Kind.UNION)
        if not is_data or _shape(item_tokens(item)) == _shape(item_tokens(original)):
            marked = Node(Kind.ATTRIBUTED, [*call.carried, element])
            return output.with_parts([*output.parts[:index], marked, *output.parts[index + 1 :]])
    name = meta_of(call.carried[0]).name.rpartition("::")[2]
    message = f"`{call.title()}` changes an item that rustc has already applied `#[{name}]` to"
    raise Failure(Status.UNNAMEABLE, message, call.at, f"put `#[{name}]` below it, if that is what you mean")


def _shape(tokens: list[Token]) -> list[str]:
    """All that a derive of std reads."""
    texts: list[str] = []
    previous = ""
    for token in without_fragments(tokens):
        is_ignored = token.text in ("#", ",", "pub") or (previous, token.text) in (("#", "["), ("pub", "("))
        if not is_ignored:
            texts += [token.text, *(_shape(token.tokens) if isinstance(token, Group) else [])]
        previous = token.text
    return texts


def retract(entry: Entry) -> None:
    """An attribute macro's output takes the place of the names that the item declared."""
    module, definition = entry.site.module, entry.definition
    for table in module.names:
        if definition is not None and definition.name in table:
            table[definition.name] = [named for named in table[definition.name] if named.entry is not entry]
    for name, imports in list(module.imports.items()) if entry.node.kind is Kind.USE else []:
        module.imports[name] = [each for each in imports if each.entry is not entry]
    if isinstance(definition, Module) and definition in module.children:
        module.children.remove(definition)
    if entry in module.foreign_blocks:
        module.foreign_blocks.remove(entry)
    for member in entry.entries if entry.node.kind is Kind.FOREIGN_BLOCK else []:
        retract(member)
