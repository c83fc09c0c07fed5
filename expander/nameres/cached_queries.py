"""What name resolution has told the crate that is printed, kept as plain data for the run after an edit.

An edited statement is expanded again, and most of that time would go into reading its macros' crates.
`previous_run` drops the results whenever an edit may have changed one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, NamedTuple, TypeVar

from expander.nameres.modules import Definition, DefKind, Named, Site, Unit
from expander.rules.macros import Macro
from grammar import syntax
from grammar.cfg import CERTAIN, sorted_texts
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, lex_group
from grammar.tokens import IDENT, Token, made
from grammar.tree import Item

T = TypeVar("T")

_PUBLISHED: Final = "published"


class _MacroPlace(NamedTuple):
    """Where an exported macro is written."""

    route: list[str]  # the dependencies that lead to its crate
    file: str
    name_start: int
    rules_start: int
    has_local_inner_macros: bool
    helpers: frozenset[str]


# Plain data for the store: its kind, its name, and a `_MacroPlace` unless it is std's.
_Exported = tuple[str, str, tuple[Any, ...] | None]


def cached(asker: Unit, query: tuple[object, ...], work: Callable[[], T]) -> T:
    """The answer must depend on nothing but the query and the names in modules."""
    cache = asker.query_cache
    if cache is None:
        return work()
    if query not in cache:
        cache[query] = work()
    answer: T = cache[query]
    return answer


def cached_for_crate(owner: Unit, asker: Unit, query: tuple[object, ...], work: Callable[[], T]) -> T:
    """For a query about one crate alone."""
    return cached(asker, (*_about(owner, asker), *query), work)


def _about(owner: Unit, asker: Unit) -> tuple[str, str]:
    return (_PUBLISHED if owner.crate.is_immutable and owner is not asker else "editable", owner.crate.root)


def about_published_crates(cache: dict[Any, Any]) -> dict[Any, Any]:
    """The answers that no edit can change."""
    return {query: answer for query, answer in cache.items() if query[0] == _PUBLISHED}


def cached_in_scope(site: Site, query: tuple[object, ...], work: Callable[[], T]) -> T:
    """For an answer that also depends on the module that asks. A block has no path, so it is not cached."""
    module = site.module
    while module.parent is not None and module.kind is not DefKind.BLOCK:
        module = module.parent
    if module.kind is DefKind.BLOCK:
        return work()
    return cached(module.unit, (*query, *site.module.path(), *sorted_texts(site.conditions)), work)


def exported_macro(
    asker: Unit, owner: Unit, path: str, misses_count: bool, work: Callable[[], list[Named]]
) -> list[Named]:
    """The macro at a path in a published crate. When it is known, only its own rules are read."""
    cache = asker.query_cache
    if cache is None or owner is asker or not owner.crate.is_immutable:
        return work()
    query = (*_about(owner, asker), "macro", path)
    known: Any = cache.get(query)
    if known == () and misses_count and not owner.root.is_loaded:
        return []
    definition = _from_cache(owner, known) if known and not owner.root.is_loaded else None
    if definition is not None:
        return [Named(definition, None, CERTAIN, None)]
    found = work()
    if len(found) == 1 and found[0].visibility is None and not found[0].conditions:
        cache[query] = _described(owner, found[0].definition)
    elif not found and misses_count:
        cache[query] = ()
    return found


def _described(owner: Unit, definition: Definition) -> _Exported | None:
    home, macro, name = definition.home, definition.macro, definition.token()
    if home is None or name is None:
        return (definition.kind.value, definition.name, None)
    route = _route(owner, home, {owner})
    rules = syntax.macro_rules(macro.item) if macro is not None else name
    source = name.origin.source
    is_written = name.origin is source and (
        macro is None or (isinstance(rules, WrittenGroup) and rules.origin is source)
    )
    if route is None or not is_written or home.sources.get(source.path) is not source:
        return None
    is_local = macro is not None and macro.has_local_inner_macros
    place = _MacroPlace(route, source.path, name.pos, rules.pos, is_local, definition.helpers())
    return (definition.kind.value, definition.name, tuple(place))


def _route(start: Unit, goal: Unit, seen: set[Unit]) -> list[str] | None:
    if start is goal:
        return []
    for name, crate in start.crate.dependencies.items():
        unit = start.session.units.get(id(crate))
        if unit is not None and unit in start.reaches and unit not in seen and crate.is_immutable:
            seen.add(unit)
            rest = _route(unit, goal, seen)
            if rest is not None:
                return [name, *rest]
    return None


class _CachedDefinition(Definition):
    def __init__(self, kind: DefKind, name: str, home: Unit, at: Token, helpers: frozenset[str]) -> None:
        super().__init__(kind, name, None)
        self.home = home
        self.at = at
        self.known_helpers = helpers

    def helpers(self) -> frozenset[str]:
        return self.known_helpers

    def token(self) -> Token | None:
        return self.at


def _from_cache(owner: Unit, exported: _Exported) -> Definition | None:
    kind, name, place = DefKind(exported[0]), exported[1], exported[2]
    if place is None:
        return Definition(kind, name, None)
    route, file, start, rules, is_local, helpers = _MacroPlace(*place)
    home = owner
    for dependency in route:
        following = home.session.unit(home.crate.dependencies[dependency])
        home.reaches.add(following)
        home = following
    definition = home.cached_definitions.get((name, file, start))
    if definition is None:
        source = home.sources.get(file) or home.read(file)
        is_in_place = name in source.text[start:rules] and source.text.startswith(("(", "[", "{"), rules)
        if kind is DefKind.MACRO_RULES and not is_in_place:
            return None  # someone has edited the crate after all
        token = Token(IDENT, name, start, source, 0)
        definition = home.cached_definitions[name, file, start] = _CachedDefinition(
            kind, name, home, token, helpers
        )
        if kind is DefKind.MACRO_RULES:
            item = Item(
                Kind.MACRO_RULES, [made("macro_rules"), made("!"), token, lex_group(source, rules)], token
            )
            definition.macro = Macro(item, home, is_local)
    return definition
