"""Follows paths through the indexes' tables of public names, from crate to crate."""

from collections.abc import Iterator
from typing import NamedTuple

from grammar.errors import CbhError
from resolver.api.index import (
    ALWAYS,
    HIDDEN,
    NONE,
    ROOT,
    ApiItem,
    Export,
    ExportRow,
    Refs,
    Shape,
    joined,
    last_segment,
    namespace,
)
from resolver.api.library import ApiCrate
from resolver.api.read.glob_filter import is_worth_following
from resolver.api.std_items import is_standard

Hop = tuple[ApiCrate, int]  # a crate on the way to an item, and a gate in it

_KIND_ORDER = ("trait", "struct", "enum", "union", "type_alias", "primitive", "method", "function", "module")


class Type(NamedTuple):
    """As a crate writes it, with what its parameters stand for."""

    crate: ApiCrate
    shape: Shape
    given: "Arguments"


Arguments = tuple[Type, ...]


class Found(NamedTuple):
    crate: ApiCrate
    number: int
    hops: tuple[Hop, ...] = ()
    is_hidden: bool = False
    # For what no index has a row: a re-export from a source that is absent, or an impl's own method.
    stand_in: ApiItem | None = None
    arguments: Arguments = ()  # of a type that an alias or a `Deref` leads to
    docs_on_use: str = ""  # of the re-exports that lead to it

    @property
    def item(self) -> ApiItem:
        return self.stand_in or self.crate.index.item(self.number)

    @property
    def docs(self) -> str:
        """As rustdoc shows them: a re-export's come first. A derive is often documented only there."""
        return _paragraphs(self.docs_on_use, self.item.docs)

    @property
    def gates(self) -> tuple[Hop, ...]:
        """With no hops, the item is taken to be reached by its own path."""
        item = self.item
        return (*(self.hops or [(self.crate, item.path_gate)]), (self.crate, item.gate))

    @property
    def first_crate(self) -> ApiCrate:
        """Where the path to it starts."""
        return self.gates[0][0]

    @property
    def is_built(self) -> bool:
        """True unless the workspace's features or cfgs are known to leave it out."""
        return all(crate.holds(gate) is not False for crate, gate in self.gates)

    @property
    def is_surely_built(self) -> bool:
        return all(crate.holds(gate) for crate, gate in self.gates)

    def inner(self, crate: ApiCrate, number: int) -> "Found":
        return Found(crate, number, self.gates, self.is_hidden)


def _paragraphs(first: str, second: str) -> str:
    return second if first in second else f"{first}\n\n{second}".rstrip()


def preferred_first(found: list[Found]) -> list[Found]:
    """Each item once, by the best way to it."""

    def rank(one: Found) -> tuple[bool, bool, bool, int]:
        item = one.item
        order = _KIND_ORDER.index(item.kind) if item.kind in _KIND_ORDER else len(_KIND_ORDER)
        return not one.is_built, item.kind == "reexport", one.is_hidden or bool(item.flags & HIDDEN), order

    unique: dict[object, Found] = {}
    for one in sorted(found, key=rank) if len(found) > 1 else found:
        unique.setdefault((one.crate, one.number, one.stand_in), one)
    return list(unique.values())


def _advertised(module: Found, name: str, found: list[Found]) -> list[Found]:
    """`#[doc(hidden)]` on a re-export in a prelude, or of a trait's derive, only spares the docs a repeat."""
    if module.is_hidden or not any(one.is_hidden for one in found):
        return found
    is_prelude = module.item.name == "prelude"
    has_trait = any(one.item.kind == "trait" and not one.is_hidden for one in found)
    return [
        one._replace(is_hidden=False)
        if (is_prelude or (has_trait and one.item.kind == "derive"))
        and one.item.name == name
        and not one.item.flags & HIDDEN
        else one
        for one in found
    ]


class _Opening(NamedTuple):
    export: Export
    name: str  # to look for behind a glob; empty for a named export


class Walk:
    """With `thorough`, it also enters dependencies that are off, which may have to be downloaded.

    It does so only for a name that nothing else has, unless it is to find `every_meaning`.
    """

    def __init__(self, thorough: bool = False, every_meaning: bool = False) -> None:
        self.thorough = thorough
        self._every_meaning = every_meaning
        self.obstacles: list[str] = []
        self._skipped: list[Export] | None = None  # the globs passed over, while they may be
        self._tries_every_glob = False
        self._under_way: set[tuple[ApiCrate, int, str]] = set()

    def in_module(self, module: Found, name: str, internal: bool = False) -> list[Found]:
        """With `internal`, as the crate's own code sees the module."""
        if self._skipped is not None or self._tries_every_glob or not module.crate.library.reads_one_item:
            return self._in_module(module, name, internal)
        skipped: list[Export] = []
        self._skipped = skipped
        try:
            found = self._in_module(module, name, internal)
            self._skipped = None
            if skipped and not any(one.is_built for one in found):
                self._tries_every_glob = True
                found = self._in_module(module, name, internal)
            return found
        finally:
            self._skipped, self._tries_every_glob = None, False

    def _skips(self, module: Found, glob: Export, name: str) -> bool:
        if self._skipped is None or is_worth_following(module.crate, str(glob.ref), name):
            return False
        self._skipped.append(glob)
        return True

    def _in_module(self, module: Found, name: str, internal: bool) -> list[Found]:
        crate, key = module.crate, (module.crate, module.number, name)
        if key in self._under_way:
            return []
        self._under_way.add(key)
        try:
            index = crate.index
            if internal:
                exports = [
                    one._replace(is_hidden=False) for one in index.internal_exports(module.number, name)
                ]
                globs = index.internal_globs_of(module.number)
            else:
                exports, globs = index.exports(module.number, name), index.globs_of(module.number)
            ways = [_Opening(export, "") for export in exports] + [_Opening(glob, name) for glob in globs]
            built = [way for way in ways if crate.holds(way.export.gate) is not False]
            found = self._along(module, built)
            # Another crate that is off is entered only if need be.
            is_needed = not found or self._every_meaning
            off = [way for way in ways if way not in built and (is_needed or isinstance(way.export.ref, int))]
            return _advertised(module, name, found + self._along(module, off))
        finally:
            self._under_way.remove(key)

    def _along(self, module: Found, ways: list[_Opening]) -> list[Found]:
        """Named exports, then globs with the name to look for; these add only to other namespaces."""
        found: list[Found] = []
        for export, name in ways:
            if not name:
                found += self.export(module, export)
            elif self._skips(module, export, name):
                continue
            elif not (found and is_standard(str(export.ref)) and not module.crate.is_std):
                taken = {namespace(one.item.kind) for one in found if one.is_built}
                globbed = [one for source in self.export(module, export) for one in self.child(source, name)]
                found += [one for one in globbed if namespace(one.item.kind) not in taken]
        return found

    def through_globs(self, module: Found, name: str, seen: tuple[Found, ...] = ()) -> list[Found]:
        """All that a module's globs bring in under a name that it does not declare. They may clash."""
        index = module.crate.index
        exports = index.exports(module.number, name)
        is_clash = index.globbed.get(module.number, {}).get(name)
        own = [one for export in exports for one in self.export(module, export) if one.is_surely_built]
        found = own if is_clash else list({namespace(one.item.kind): one for one in reversed(own)}.values())
        if (exports and is_clash is None) or any(module[:2] == other[:2] for other in seen):
            return found
        for glob in index.globs_of(module.number):
            is_open = module.crate.holds(glob.gate) and not is_standard(str(glob.ref))
            if is_open and is_worth_following(module.crate, str(glob.ref), name):
                for source in self.export(module, glob):
                    is_module = source.crate.index.is_module(source.number)
                    found += (
                        self.through_globs(source, name, (*seen, module))
                        if is_module
                        else self.child(source, name)
                    )
        return found

    def export(self, module: Found, export: ExportRow) -> list[Found]:
        ref, gate, is_hidden, docs = export
        hops = (*module.hops, (module.crate, gate))
        is_hidden = is_hidden or module.is_hidden
        if isinstance(ref, int):
            return [Found(module.crate, ref, hops, is_hidden, docs_on_use=docs)]
        found = self._foreign(module.crate, ref)
        if found is None:
            signature = f"pub use {ref.removeprefix('$')}"
            stand_in = ApiItem("reexport", last_segment(ref), ref, signature=signature)
            return [Found(module.crate, NONE, hops, is_hidden, stand_in, docs_on_use=docs)]
        return [
            one._replace(
                hops=(*hops, *one.hops), is_hidden=is_hidden, docs_on_use=_paragraphs(docs, one.docs_on_use)
            )
            for one in found
        ]

    def _foreign(self, crate: ApiCrate, path: str) -> list[Found] | None:
        """None if the other crate cannot be read."""
        key = "path", crate, path, self.thorough, self._every_meaning
        memo = crate.library.memo
        if key not in memo:
            first, *rest = path.split("::")
            outer_skipped, self._skipped = (
                self._skipped,
                None,
            )  # each name of the path is a look-up of its own
            try:
                other = (
                    crate.library.std("core") if path[0] == "!" else crate.dependency(first, self.thorough)
                )
                if other is None:
                    memo[key] = None
                elif path[0] == "!":
                    memo[key] = [Found(other, number) for number in other.index.unexported.get(path, ())]
                else:
                    other.index  # noqa: B018  # raises here if its source cannot be had
                    memo[key] = self.descend(Found(other, ROOT, ((other, ALWAYS),)), rest)
            except CbhError as error:
                if crate.library.hooks.cancelled():
                    raise
                self.obstacles.append(str(error))
                memo[key] = None
            finally:
                self._skipped = outer_skipped
        found: list[Found] | None = memo[key]
        return found

    def descend(self, start: Found, names: list[str]) -> list[Found]:
        found = [start]
        for name in names:
            found = preferred_first([one for outer in found for one in self.child(outer, name)])
        return found

    def child(self, outer: Found, name: str) -> list[Found]:
        """A module's name, or a field, variant or item of a trait."""
        if outer.stand_in is not None:
            return []
        index = outer.crate.index
        if index.is_module(outer.number):
            return self.in_module(outer, name)
        members = index.members.get(outer.number, ())
        return [outer.inner(outer.crate, number) for number in members if index.item(number).name == name]

    def targets(self, crate: ApiCrate, refs: Refs, kinds: frozenset[str]) -> list[Found]:
        """What the references of an impl or an alias name."""
        found = []
        for ref in refs:
            found += [Found(crate, ref)] if isinstance(ref, int) else self._foreign(crate, ref) or []
        return preferred_first([one for one in found if one.item.kind in kinds])

    def names(self, module: Found, seen: set[tuple[ApiCrate, int]] | None = None) -> Iterator[str]:
        """All that `child` may find."""
        seen = set() if seen is None else seen
        if module.stand_in is not None or (module.crate, module.number) in seen:
            return
        seen.add((module.crate, module.number))
        index = module.crate.index
        yield from index.names(module.number)
        yield from (index.item(number).name for number in index.members.get(module.number, ()))
        for glob in index.globs_of(module.number):
            for source in self.export(module, glob):
                yield from self.names(source, seen)


def own_path(found: Found) -> str:
    """In the crate that defines it. A primitive type's path has no crate."""
    item = found.item
    if item.kind == "reexport":
        return item.path.removeprefix("$")
    is_primitive = item.kind == "primitive" or (found.crate.is_std and is_of_primitive(found.crate, item))
    return item.path if is_primitive else joined(found.crate.name, item.path)


def is_of_primitive(crate: ApiCrate, item: ApiItem) -> bool:
    return item.impl != NONE and any(str(ref)[0] == "!" for ref in crate.index.impl(item.impl).type)


def item_id(crate: ApiCrate, item: ApiItem) -> str:
    """`tokio@1.48.0::net::TcpListener#struct`: the same in every workspace and after every rebuild."""
    return f"{joined(f'{crate.package}@{crate.version}', item.path)}#{item.kind}"
