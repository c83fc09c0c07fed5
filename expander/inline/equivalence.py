"""Whether two full expansions are the same program, which is how each edit is checked.

Both sides are trees whose names still have their hygiene marks. With `¹` for the mark of the inlined macro,

    let n = 5; { let n¹ = 2; n¹ * ⟨n + 1⟩ }        and        let n = 5; { let n_1 = 2; n_1 * (n + 1) }

have the same *words*, once `n_1` is read as `n` and grouping is taken from the tree and not from parentheses.
They also have the same *bindings*: numbered as they are met, the variables are 0, 1, 1, 0 on both sides.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.emit.scopes import Local, Scopes
from expander.emit.surroundings import Surroundings
from expander.inline.texts import Spot, spot_of
from expander.nameres.modules import Site
from grammar.edits import Edits
from grammar.format_strings import captured_names, with_capture_renamed
from grammar.kinds import Kind
from grammar.literals import is_string, string_value
from grammar.parser.entry import open_body
from grammar.tokens import CLOSERS, IDENT, LIFETIME, PUNCT, Fragment, Group, Token, name_of
from grammar.tree import Body, Delimited, Item, MacroCall, Node, last_token, may_be_variable

_OPERATIONS: Final = frozenset(
    {
        Kind.BINARY,
        Kind.UNARY,
        Kind.NEGATIVE,
        Kind.CAST,
        Kind.RANGE,
        Kind.CLOSURE,
        Kind.JUMP,
        Kind.MEMBER,
        Kind.OR_PATTERN,
    }
)
_UNSTRUCTURED: Final = frozenset({Kind.TOKENS, Kind.ATTRIBUTE, Kind.INNER_ATTRIBUTE, Kind.UNPARSED})
_GROUPING: Final = frozenset({Kind.PAREN, Kind.TUPLE_TYPE, Kind.TUPLE_PATTERN})
_LISTINGS: Final = frozenset({Kind.SEQUENCE, Kind.INSERTED, Kind.COPIED, Kind.ATTRIBUTED})
_VARIABLES: Final = frozenset({Kind.PATH, Kind.BINDING, Kind.LABEL, Kind.FORMAT_STRING})
_END: Final = Node(Kind.EMPTY, [])  # a `;`


class Expanded(NamedTuple):
    """One file, as one module."""

    body: Body
    edits: Edits
    site: Site
    passed: set[Node]  # the items that were not entered


class _Element(NamedTuple):
    node: Node
    calls: list[Token]  # the names of those that made it


def differences(before: Expanded, after: Expanded, old_names: dict[str, str]) -> list[set[Spot]]:
    """For each item that differs, the calls that had a part in it. `old_names` undoes the renaming."""
    ours, theirs = _items(before.body, before, []), _items(after.body, after, [])
    found: list[set[Spot]] = []
    for index, item in enumerate(ours):
        one = _NormalForm(before, old_names, item)
        if index >= len(theirs) or not one.is_same(_NormalForm(after, old_names, theirs[index])):
            found.append({spot_of(name) for name in one.calls})
            if len(ours) != len(theirs):
                break  # what follows is out of step
    return found or ([] if len(ours) == len(theirs) else [set()])


def _items(listing: Node, file: Expanded, calls: list[Token]) -> list[_Element]:
    """The items as a flat list: a module or an `impl` gives its header, then its members."""
    items: list[_Element] = []
    for element in _elements(listing, file.edits, calls):
        node = element.node
        if node is _END or node in file.passed:
            continue
        body = node.body() if isinstance(node, Item) else None
        if body is not None and body.kind in (Kind.ITEMS, Kind.MEMBERS):
            items.append(_Element(Node(Kind.HEADER, node.parts[:-1]), element.calls))
            items += _items(open_body(body), file, element.calls)
        else:
            items.append(element)
    return items


def _elements(listing: Node, edits: Edits, calls: list[Token]) -> list[_Element]:
    """The statements or items as they are once expanded. An attribute counts as one."""
    found: list[_Element] = []
    for child in listing.children():
        _add_element(child, edits, calls, found)
    return found


def _add_element(node: Node, edits: Edits, calls: list[Token], found: list[_Element]) -> None:
    current, replacement = edits.current(node), edits.replacement(node)
    if current.kind is Kind.MACRO_RULES:
        return  # what it means shows in its calls
    if replacement is not None:
        _add_element(
            replacement, edits, [node.name(), *calls[-1:]] if isinstance(node, MacroCall) else calls, found
        )
    elif current.kind in _LISTINGS:
        for child in current.children():
            _add_element(child, edits, calls, found)
    elif current.kind not in (Kind.EMPTY, Kind.WORD):
        found.append(_Element(node, calls))
    if current.has(";"):
        found.append(_Element(_END, calls))


class _NormalForm:
    def __init__(self, file: Expanded, old_names: dict[str, str], item: _Element) -> None:
        self.file = file
        self.old_names = old_names
        self.item = item.node
        self.calls = list(item.calls)
        self.words: list[str] = []
        self.variables: set[str] = set()  # all that could be
        self._node(item.node, True)

    def is_same(self, other: _NormalForm) -> bool:
        return self.words == other.words and self._bindings() == other._bindings()

    def _bindings(self) -> list[int]:
        numbering = _Numbering(self.variables, Surroundings(self.file.site, []), self.file.edits)
        numbering.visit(self.item)
        return numbering.numbers

    def _node(self, node: Node, is_code: bool) -> None:
        """Where the syntax is unknown, parentheses were added to be safe, and so do not count."""
        edits = self.file.edits
        self.calls += [call.name() for call in edits.calls_behind(node) if isinstance(call, MacroCall)]
        node = edits.resolved(node)
        kind = node.kind
        if isinstance(node, Body):
            if not is_code and not node.is_open:
                self._token(node.group)
                return
            open_body(node)
        is_code &= kind not in _UNSTRUCTURED
        if is_code and kind in (Kind.BLOCK, Kind.SEQUENCE, Kind.ITEMS, Kind.MEMBERS):
            self._listing(node)
            return
        opener = node.group.text if isinstance(node, Delimited) else "(" if kind in _OPERATIONS else ""
        is_grouping = kind in _GROUPING and len(node.parts) == 1
        is_shown = bool(opener) and (opener != "(" or (is_code and not is_grouping))
        if kind is Kind.SHORTHAND and is_code:
            self._token(last_token(node))
            self.words.append(":")
        self.words += [opener] if is_shown else []
        for part in node.parts:
            if isinstance(part, Node):
                self._node(part, is_code)
            elif is_code and kind in _VARIABLES and (kind is not Kind.PATH or may_be_variable(node)):
                self._token(self._with_old_name(part))
            else:
                self._token(part)
        self.words += [CLOSERS[opener]] if is_shown else []

    def _listing(self, listing: Node) -> None:
        """`{ value }` is the same as `value`, since the printer needs such braces in places."""
        elements = _elements(listing, self.file.edits, [])
        is_value = bool(elements) and elements[-1].node.kind in (Kind.EXPRESSION_STATEMENT, Kind.MACRO_CALL)
        is_bare = is_value and len(elements) == 1
        self.words += [] if is_bare else ["{"]
        for element in elements:
            self.calls += element.calls
            if element.node is not _END:
                self._node(element.node, True)
                self.words += [] if is_bare else [";"]
        self.words += [] if is_bare else ["value }" if is_value else "}"]

    def _token(self, token: Token) -> None:
        text, words = token.text, self.words
        if isinstance(token, (Group, Fragment)):
            is_shown = text in ("[", "{")
            words += [text] if is_shown else []
            for inner in token.tokens:
                self._token(inner)
            words += [CLOSERS[text]] if is_shown else []
        elif token.kind == IDENT or token.kind == LIFETIME:
            words.append(name := name_of(token))
            if not name[0].isupper():  # a pattern such as `None` binds nothing
                self.variables.add(name)
        elif token.kind == PUNCT and text != "::":
            if text[0] == "<" and words[-1:] == ["::"]:
                words.pop()  # a captured type has no turbofish
            words += [] if text in (",", ";") else list(text)
        else:
            words.append('"' + string_value(token) if is_string(token) else text.replace("\r\n", "\n"))

    def _with_old_name(self, token: Token) -> Token:
        for name in captured_names(token) if is_string(token) else [name_of(token)]:
            old = name
            while old in self.old_names:
                old = self.old_names[old]
            if old != name:
                self.variables.add(name)
                token = token.respelled(with_capture_renamed(token, name, old) if is_string(token) else old)
        return token


class _Numbering(Scopes):
    """Lists, for each place that binds or uses a variable, which one it means."""

    def __init__(self, variables: set[str], surroundings: Surroundings, edits: Edits) -> None:
        super().__init__(variables, surroundings, edits)
        self.known: dict[Local, int] = {}
        self.numbers: list[int] = []

    def occur(self, local: Local, node: Node, shorthand: Node | None) -> None:
        self.numbers.append(self.known.setdefault(local, len(self.known)))
