"""Spells the paths in an expansion so that the calling crate reaches the same items.

`$crate` is easy when the caller depends on that crate. When it does not, the path is resolved to its item,
and a public way to the item is looked for through the crates that the caller can name.
"""

from __future__ import annotations

from expander.emit.public_paths import PublicPaths, Route
from expander.emit.semantics.crossings import UNSAFE_SINCE_2024
from expander.failures import Failure, Status
from expander.nameres import names
from expander.nameres.cached_queries import cached
from expander.nameres.declarations import use_leaves
from expander.nameres.modules import (
    MACROS,
    TYPES,
    VALUES,
    Definition,
    DefKind,
    Module,
    Named,
    Namespace,
    Site,
    Unit,
    unit_of,
)
from expander.rules.marks import CrateToken
from grammar import syntax
from grammar.edits import Edits
from grammar.keywords import PATH_KEYWORDS, spelled
from grammar.kinds import Kind
from grammar.parser.cursor import Parts
from grammar.tokens import IDENT, Token, made, made_group, name_of
from grammar.tree import Delimited, Node


class Namer:
    def __init__(self, unit: Unit, edits: Edits) -> None:
        self.edits = edits
        self.unit = unit
        self.edition = unit.crate.edition
        self.routes: dict[tuple[tuple[Definition, ...], tuple[Unit, ...]], tuple[int, Route]] = {}
        self.crate_names: dict[Unit, str] = {}
        # The path of each dissolved alias, by its block and its name.
        self.aliases: dict[tuple[Module, str], Parts] = {}

    def respell(self, path: Node, site: Site, is_lenient: bool, is_call: bool = False) -> None:
        """When `is_lenient`, the code is not compiled, so any crate can go by its own name."""
        if self.aliases:
            self._spell_alias_out(self.edits.current(path), site)
        path = self.edits.current(path)
        first = syntax.path_start(path)
        if isinstance(first, CrateToken):
            try:
                self._respell_crate(path, first, site, is_call)
            except Failure:
                if not is_lenient:
                    raise
                self._splice(path, 1, self._tokens(["", first.unit.crate.name]))
        elif (
            isinstance(first, Token)
            and first.text == "::"
            and (first.origin.edition == 2015) != (self.edition == 2015)
        ):
            self._respell_global(path, site, is_call)

    def dissolves_alias(self, item: Node, site: Site) -> bool:
        """For a block that opens with `use $crate::private as p;`, where this crate cannot name `private`.

        The items in that module may still have names. So the import is to go, and each `p::item` after it is
        spelled as `$crate::private::item` would be.
        """
        block, tree = site.module, syntax.use_tree(item)
        first, segments = syntax.path_start(tree), _leading_segments(tree)
        is_alias = len(tree.parts) == 2 * len(segments) + 3 and tree.has("as")
        if block.kind is not DefKind.BLOCK or not is_alias or not isinstance(first, CrateToken):
            return False
        if not block.entries or block.entries[0].node is not item:
            return False
        if self._crate_route(unit_of(first.unit), site, True) is not None:
            return False
        name = name_of(syntax.alias(tree))
        found = names.member(block, name, TYPES)
        module = found[0].definition if len(found) == 1 else None
        if not isinstance(module, Module) or self._route_to(module, site, True) is not None:
            return False
        self.aliases[block, name] = list(tree.parts[:-2])
        return True

    def _spell_alias_out(self, path: Node, site: Site) -> None:
        first, scope = syntax.path_start(path), site.module
        if not isinstance(first, Token) or not (path.kind is Kind.USE_TREE or path.has("::")):
            return
        name = name_of(first)
        while scope.kind is DefKind.BLOCK and scope.parent is not None:
            if name in scope.imports or name in scope.names[TYPES]:
                break
            scope = scope.parent
        if (scope, name) in self.aliases:
            self._splice(path, 1, self.aliases[scope, name])

    def std_path(self, definition: Definition) -> Node | None:
        """`$crate::__format!` is printed as the `format!` that it is."""
        route = (
            self._std_route(definition.name.split("::"), False) if definition.kind is DefKind.STD else None
        )
        return (
            Node(Kind.TYPE_PATH, self._tokens(route)) if route is not None and self.edition > 2015 else None
        )

    def _splice(self, path: Node, count: int, start: Parts) -> None:
        """Puts `start` in place of the path's first parts."""
        self.edits.revise_parts(path, [*start, *path.parts[count:]])

    def respell_import(self, tree: Node, site: Site) -> None:
        """A 2015 `use a::b` starts at the crate root; a later one in the module, or at another crate."""
        if self.edition >= 2024:
            _check_renamed_functions(tree)
        first = syntax.path_start(tree)
        if isinstance(first, Node):
            for branch in first.children():
                self.respell_import(branch, site)
        elif (
            first.kind == IDENT
            and first.text not in PATH_KEYWORDS
            and (first.origin.edition == 2015) != (self.edition == 2015)
        ):
            name = name_of(first)
            if first.origin.edition == 2015:
                self._splice(tree, 1, self._tokens(["crate" if self._is_in_root(name) else "", name]))
            elif any(names.member(site.module.named_ancestor(), name, space) for space in (TYPES, VALUES)):
                self._splice(tree, 1, self._tokens(["self", name]))
            elif names.extern_prelude(name, self.unit):
                self._splice(tree, 1, self._tokens(self._other_crate(name, site, True, first)))

    def _respell_global(self, path: Node, site: Site, is_call: bool) -> None:
        segment = path.parts[1] if len(path.parts) > 1 else None
        if not isinstance(segment, Token) or segment.kind != IDENT:
            return
        name = name_of(segment)
        if self.edition == 2015:
            if names.extern_prelude(name, self.unit):
                self._splice(
                    path, 2, self._tokens(self._other_crate(name, site, path.kind is Kind.USE_TREE, segment))
                )
        elif self._is_in_root(name) or (is_call and len(path.parts) == 2):
            self._splice(path, 0, [made("crate")])

    def _is_in_root(self, name: str) -> bool:
        is_item = any(names.member(self.unit.root, name, space) for space in (TYPES, VALUES))
        return is_item and name not in self.unit.extern_crates

    def _other_crate(self, name: str, site: Site, in_use: bool, at: Token) -> Route:
        route = self._route_to(names.extern_prelude(name, self.unit)[0].definition, site, in_use)
        if route is None:
            message = f"a 2015 crate can only import from `{name}` after `extern crate {name};`"
            raise Failure(Status.UNNAMEABLE, message, at, "add that line to the crate root")
        return route

    def _respell_crate(self, path: Node, first: CrateToken, site: Site, is_call: bool) -> None:
        in_use = path.kind is Kind.USE_TREE
        direct = self._crate_route(unit_of(first.unit), site, in_use)
        if direct is not None:
            self._splice(path, 1, self._tokens(direct))
            return
        segments = _leading_segments(path)
        spaces = (
            (MACROS,) if is_call else (VALUES, TYPES) if path.kind is Kind.PATH else (TYPES, VALUES, MACROS)
        )

        def look_for() -> tuple[int, Route]:
            return self._longest_route(unit_of(first.unit), segments, spaces, site, in_use)

        # In 2015 a route depends on the names in scope, so it is not cached.
        chain = tuple([unit.crate.root for unit in _macro_homes(site)])
        question = ("route", first.unit.crate.root, chain, tuple(map(int, spaces)), in_use, *segments)
        count, route = cached(self.unit, question, look_for) if self.edition > 2015 else look_for()
        if route:
            is_renamed = in_use and len(path.parts) == 2 * count + 1 and count and route[-1] != segments[-1]
            alias: Parts = [made("as"), syntax.path_end(path)] if is_renamed else []
            self._splice(path, 2 * count + 1, self._tokens(route) + alias)
            return
        group = syntax.path_end(path)
        if in_use and isinstance(group, Delimited):
            self._distribute(path, group, first, site)
            return
        crate = first.unit.crate
        message = (
            f"the expansion uses `{'::'.join([crate.name, *segments])}`, which this crate has no way to name"
        )
        raise Failure(
            Status.UNNAMEABLE,
            message,
            first,
            f"to expand it, depend on it directly: `cargo add {crate.package}@{crate.version}`",
        )

    def _longest_route(
        self, unit: Unit, segments: list[str], last_spaces: tuple[Namespace, ...], site: Site, in_use: bool
    ) -> tuple[int, Route]:
        """How many of the segments lead to something that has a name here, and that name, or none."""
        reached: list[Definition] = [unit.root]
        for index, segment in enumerate(segments):
            spaces = last_spaces if index == len(segments) - 1 else (TYPES,)
            found = [named for space in spaces for named in names.member(reached[-1], segment, space)]
            found = found or _through_std_glob(reached[-1], segment)
            if not found:
                break
            reached.append(found[0].definition)
        return self._route_to_any(reached, site, in_use)

    def _distribute(self, tree: Node, group: Delimited, first: CrateToken, site: Site) -> None:
        """`use $crate::{a, b}` becomes `use {x::a, y::b}`."""
        branches: Parts = []
        for branch in group.children():
            whole = Node(Kind.USE_TREE, [*tree.parts[:-1], *self.edits.current(branch).parts])
            self._respell_crate(whole, first, site, False)
            branches.append(whole)
        self.edits.revise_parts(tree, [Delimited(Kind.USE_GROUP, branches, made_group("{", []))])

    def _crate_route(self, unit: Unit, site: Site, in_use: bool) -> Route | None:
        if unit is self.unit:
            return ["crate"]
        if unit.crate in unit.session.std_crates.values():
            return ["", unit.crate.name]  # std's macros are only opened for reading
        if unit not in self.crate_names:
            self.crate_names[unit] = self._name_of_crate(unit)
        name = self.crate_names[unit]
        if not name:
            return None
        if self.edition > 2015 or name in self.unit.extern_crates or (name == "std" and self.unit.has_std):
            return ["", name]
        # In 2015 `::` means the crate root, and other crates are only in scope outside of imports.
        visible = names.lexical(name, site, TYPES, names.WRITTEN)
        if not in_use and visible and visible[0].definition is unit.root:
            return [name]
        found = PublicPaths([unit.root], self.unit.root).nearest(self.unit.root, True)
        return None if found is None else ["", *found[1]]

    def _name_of_crate(self, unit: Unit) -> str:
        crates = {**self.unit.session.std_crates, **self.unit.crate.dependencies}
        known = [name for name, crate in crates.items() if crate is unit.crate]
        for name in (
            [*self.unit.extern_crates, *known] if self.edition == 2015 else [*known, *self.unit.extern_crates]
        ):
            found = names.extern_prelude(name, self.unit) if name != "_" else []
            if found and found[0].definition is unit.root:
                return name
        return ""

    def _route_to(self, definition: Definition, site: Site, in_use: bool) -> Route | None:
        return self._route_to_any([definition], site, in_use)[1] or None

    def _route_to_any(self, wanted: list[Definition], site: Site, in_use: bool) -> tuple[int, Route]:
        """The index of one of the definitions, by preference a later one, and its route, or none."""
        for index in range(len(wanted) - 1, -1, -1):
            definition, route = wanted[index], None
            if definition.kind is DefKind.STD:
                route = self._std_route(definition.name.split("::"), in_use)
            elif isinstance(definition, Module) and definition.parent is None:
                route = self._crate_route(definition.unit, site, in_use)
            if route is not None:
                return index, route
        key = (tuple(wanted), _macro_homes(site))
        if key not in self.routes:
            self.routes[key] = self._search(wanted, site)
        return self.routes[key]

    def _std_route(self, path: list[str], in_use: bool) -> Route | None:
        crate = path[0]
        is_declared = crate in self.unit.extern_crates
        if crate == "core" and self.edition == 2015 and self.unit.has_std and not is_declared:
            return ["", "std", *path[1:]] if in_use else path
        if is_declared or crate == "core" or self.unit.has_std:
            return ["", "std" if crate == "alloc" and not is_declared else crate, *path[1:]]
        return None

    def _search(self, wanted: list[Definition], site: Site) -> tuple[int, Route]:
        """Through the dependencies that may lead there: first those whose macros led here."""
        paths, tried = PublicPaths(wanted, self.unit.root), _macro_homes(site)
        dependencies = sorted(self.unit.crate.dependencies.items(), key=lambda item: item[0])
        others = [self.unit.session.unit(crate) for _, crate in dependencies]
        gateways = [*tried, *[unit for unit in others if unit not in tried and paths.may_lead_there(unit)]]
        for is_thorough in (False, True):
            for gateway in gateways:
                start = self._crate_route(gateway, site, True)
                found = paths.nearest(gateway.root, is_thorough) if start is not None else None
                if start is not None and found is not None:
                    return found[0], [*start, *found[1]]
        return 0, []

    def _tokens(self, route: Route) -> Parts:
        tokens: Parts = []
        for index, segment in enumerate(route):
            if index:
                tokens.append(made("::"))
            if segment:
                tokens.append(made(spelled(segment, self.edition)))
        return tokens


def _check_renamed_functions(tree: Node) -> None:
    """A call of a function that became unsafe is known only by that function's own name."""
    for leaf in use_leaves(tree, []):
        for last in leaf.path[-1:]:
            if last.text in UNSAFE_SINCE_2024 and leaf.name != last.text and last.origin.edition < 2024:
                message = f"the macro renames `{last.text}`, whose calls need `unsafe` from edition 2024"
                raise Failure(Status.UNNAMEABLE, message, last)


def _macro_homes(site: Site) -> tuple[Unit, ...]:
    """The other crates whose macros led to a place, from the innermost out."""
    homes: list[Unit] = []
    step = site.step
    while step is not None:
        if step.macro.unit is not site.module.unit and step.macro.unit not in homes:
            homes.append(unit_of(step.macro.unit))
        step = step.parent
    return tuple(homes)


def _leading_segments(path: Node) -> list[str]:
    """The plain segments after the first."""
    segments: list[str] = []
    for index in range(2, len(path.parts), 2):
        colons, segment = path.parts[index - 1], path.parts[index]
        if not (
            isinstance(colons, Token)
            and colons.text == "::"
            and isinstance(segment, Token)
            and segment.kind == IDENT
        ):
            break
        segments.append(name_of(segment))
    return segments


def _through_std_glob(owner: Definition, name: str) -> list[Named]:
    """A name that a module does not have itself must come from its glob of std, if it has just one."""
    globs = owner.imports.get("*", []) if isinstance(owner, Module) else []
    sources = [named for glob in globs for named in names.resolve_import(glob, TYPES)]
    sources = [named for named in sources if named.definition.kind is DefKind.STD]
    return names.step_into(sources, name, TYPES) if len(sources) == 1 else []
