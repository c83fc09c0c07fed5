"""Spells out in a signature each type alias that no public path leads to, as rustdoc does.

    mod error { pub struct Error; pub type Result<T, E = Error> = std::result::Result<T, E>; }
    pub use error::Error as Failure;
    pub fn open() -> error::Result<u8>        // std::result::Result<u8, crate::Failure>

A path in the alias stays as it is written if it means the same at the item, and is given in full otherwise.
"""

import re
from collections.abc import Callable
from typing import Final

from expander.nameres import declarations, names
from expander.nameres.modules import TYPES, Definition, DefKind, Entry, Site
from expander.prelude import PRIMITIVES
from grammar import syntax
from grammar.cfg import contradict
from grammar.kinds import Kind
from grammar.tokens import made, name_of
from grammar.tree import Item, Node
from resolver.api.index import joined
from resolver.api.indexing import item_text
from resolver.api.indexing.exports import Route, definition_key
from resolver.api.std_items import PRELUDE, without_detour
from resolver.api.words import generic_arguments, one_line

# A string, or else a path or a lifetime. Before `:`, `(`, `{` or `!`, a name is not that of a type.
_NAME: Final = re.compile(
    r""""(?:[^"\\]|\\.|(?!))*+"|(?<![\w'#])(?<!::)'?\w++(?:::\w++|(?!))*+(?! *[:({!])"""
)


class PrivateAliases:
    """`may_be_alias` spares resolving most names, for each of which a partial index would open a file."""

    def __init__(
        self, may_be_alias: Callable[[str], bool], route_to: Callable[[Definition], Route | None]
    ) -> None:
        self._may_be_alias = may_be_alias
        self._route_to = route_to
        self._open: set[Definition] = set()  # in a broken crate, aliases may go round

    def spelled_out(self, signature: str, entry: Entry) -> str:
        node = entry.node
        name = node.name.text if isinstance(node, Item) and node.name is not None else ""
        declared = re.search(rf"\b{name}\b", signature) if name and self._may_be_alias(name) else None
        start = declared.end() if declared else 0
        return signature[:start] + self._rewritten(signature[start:], entry.site, entry, {})

    def _rewritten(self, text: str, site: Site, user: Entry, given: dict[str, str]) -> str:
        """`text` is written at `site` and shown in `user`. `given` has the arguments of its alias."""
        is_own = site is user.site and not self._open
        pieces: list[str] = []
        done = 0
        for found in _NAME.finditer(text):
            path, start, end = found[0], found.start(), found.end()
            may_be_alias = self._may_be_alias(path.rpartition("::")[2])
            if start < done or (is_own and not may_be_alias) or _is_binding(text, start, end):
                continue
            first, colons, rest = path.partition("::")
            if first in given:
                new = (f"<{given[first]}>" if rest and "<" in given[first] else given[first]) + colons + rest
            elif is_own and first in _parameters_around(user):
                continue
            else:
                meant = _meaning(path, site)
                written, after = generic_arguments(text, end)
                new = ""
                if may_be_alias and len(meant) == 1 and self._is_private_alias(meant[0]):
                    arguments = [self._rewritten(one, site, user, given) for one in written]
                    new = self._target(meant[0], arguments, user)
                    end = after if new else end
                new = new or (path if is_own else self._path_for(user, path, meant))
            pieces += [text[done:start], new]
            done = end
        return "".join(pieces) + text[done:]

    def _is_private_alias(self, definition: Definition) -> bool:
        entry = definition.entry
        if entry is None or definition.kind is not DefKind.TYPE_ALIAS or not entry.node.has("="):
            return False
        if definition in self._open or _is_public_where_it_is(entry):
            return False
        return not _is_pub(entry) or self._route_to(definition) is None

    def _target(self, alias: Definition, arguments: list[str], user: Entry) -> str:
        """Empty if the arguments do not fit."""
        entry = alias.entry
        assert entry is not None
        lifetimes = [one for one in arguments if one.startswith("'")]
        types = arguments[len(lifetimes) :]
        given: dict[str, str] = {}
        self._open.add(alias)
        try:
            for parameter in syntax.generic_parameters(entry.node):
                name = syntax.parameter_name(parameter).text
                if syntax.is_lifetime(parameter):
                    given[name] = lifetimes.pop(0) if lifetimes else "'_"
                elif types:
                    given[name] = types.pop(0)
                elif parameter.has("="):
                    given[name] = self._rewritten(_value(parameter, entry.site), entry.site, user, given)
                else:
                    return ""
            if lifetimes or types:
                return ""
            target = self._rewritten(_value(entry.node, entry.site), entry.site, user, given)
        finally:
            self._open.remove(alias)
        return f"({target})" if target.startswith("dyn ") and " + " in target else target

    def _path_for(self, user: Entry, path: str, meant: list[Definition]) -> str:
        """How the item's own module would write what a path in an alias means."""
        is_relative = path.startswith(("self::", "super::")) or path in _parameters_around(user)
        if not is_relative and _keys(meant) == _keys(_meaning(path, user.site)):
            return path
        if not meant:
            return PRELUDE.get(path, path)
        definition = meant[0]
        if definition.entry is None:
            return without_detour(definition.name).removeprefix("$")
        route = self._route_to(definition)
        modules = definition.entry.site.module.path()[1:]
        return joined("crate", route.path) if route else joined("crate", *modules, definition.name)


def _meaning(path: str, site: Site) -> list[Definition]:
    """Empty for a keyword or a name of the prelude. Several where a cfg chooses."""
    if path[0] in "'\"" or path[0].isdigit():
        return []
    first, *rest = path.split("::")
    crate = site.module.unit.crate
    is_dollar_crate = bool(rest) and first == crate.name and first not in crate.dependencies
    found = names.resolve([made(word) for word in [first, *rest]], site, TYPES)
    if is_dollar_crate and not any(named.definition.entry for named in found):  # it is printed as that name
        found = names.resolve([made(word) for word in ["crate", *rest]], site, TYPES)
    meant = [
        named.definition
        for named in found
        if names.GUESSED not in named.conditions and not contradict(named.conditions, site.conditions)
    ]
    # Beside `use std::str`, the type `str` is still the primitive.
    return [] if path in PRIMITIVES and not any(one.entry for one in meant) else list(dict.fromkeys(meant))


def _keys(definitions: list[Definition]) -> set[object]:
    return {definition_key(one) for one in definitions}


def _is_binding(text: str, start: int, end: int) -> bool:
    """As the `Item` of `Iterator<Item = u8>`."""
    return text.startswith(" =", end) and text[:start].rstrip().endswith(("<", ","))


def _is_pub(entry: Entry) -> bool:
    node = entry.node
    return isinstance(node, Item) and declarations.visibility_of(node, entry.site.module) is None


def _is_public_where_it_is(entry: Entry) -> bool:
    """Spares looking for a route, which is slow in a partial index."""
    module = entry.site.module
    if not _is_pub(entry):
        return False
    return module.entry is None or (module.kind is DefKind.MODULE and _is_public_where_it_is(module.entry))


def _parameters_around(entry: Entry) -> set[str]:
    """The generic parameters of an item, and of its impl, trait or type."""
    own = {name_of(syntax.parameter_name(one)) for one in syntax.generic_parameters(entry.node)}
    return own | _parameters_around(entry.parent) if entry.parent is not None else own


def _value(node: Node, site: Site) -> str:
    return one_line(item_text.text_of([syntax.initializer(node)], Kind.TOKENS, site))
