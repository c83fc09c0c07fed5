"""The catalogs of one scope, such as a workspace's dependencies: where they are stored, and which are fresh.

Most scopes have one. Where time ran out, a later search adds another for the crates that were left.
"""

import os
from enum import Enum
from itertools import count
from typing import NamedTuple

from expander.incremental.inputs import Inputs
from resolver.api.keys import api_key
from resolver.api.library import Address, ApiCrate, Library
from resolver.api.search.catalog import Catalog
from resolver.cache_files import code_version, short_hash
from resolver.cargo import CargoCrate
from resolver.cargo.settings import Queries
from resolver.cargo.workspace import Workspace
from resolver.store import Key, cached


class ScopeKind(Enum):
    MEMBERS = "members"
    STD = "std"
    DEPENDENCIES = "dependencies"
    CRATE = "crate"  # one that the user named, with what it re-exports


class SearchScope(NamedTuple):
    kind: ScopeKind
    crate: Address | None = None

    def crates(self, library: Library) -> list[ApiCrate]:
        """The most wanted first."""
        if self.crate is not None:
            crate = library.at(self.crate)
            if isinstance(crate.crate, CargoCrate) and crate.role == "member":
                return library.own_crates(crate.crate.id)
            return [crate]
        if self.kind is ScopeKind.MEMBERS:
            return library.members
        if self.kind is ScopeKind.STD:
            return list(filter(None, map(library.std, ("std", "core", "alloc"))))
        wanted = [
            one.id for role in ("direct", "indirect") for one in library.packages.values() if one.role == role
        ]
        return list(map(library.to_search, wanted))


class StoredCatalogs:
    """A scope has the same files in a workspace for good. They are replaced when the workspace changes."""

    def __init__(self, library: Library, scope: SearchScope) -> None:
        self.scope = scope
        self.provisional: Catalog | None = None  # made before all re-exports were known, so never stored
        self._library = library
        self._parts: dict[int, Catalog] = {}
        self._options = library.workspace.options._replace(offline=False, read_only=False)
        self._identity: object = scope.kind.value, library.workspace.root, self._options
        if scope.kind is ScopeKind.STD:
            self._anchor = "std", library.named("std").version
            self._identity = scope.kind.value, library.platform
        elif scope.crate is not None:
            source = library.at(scope.crate).crate
            self._anchor = source.package, source.version
            features = sorted(source.features) if isinstance(source, CargoCrate) else []
            self._identity = self._identity, source.directory, features
        else:
            self._anchor = min(library.workspace.members.values())[:2]
        self.key = short_hash(repr((code_version(), scope, self._anchor, self._setting())))

    def _setting(self) -> object:
        """What a catalog depends on besides the files and queries that it records."""
        library = self._library
        if self.scope.kind is ScopeKind.STD:
            return library.platform, library.toolchain
        if self.scope.kind is ScopeKind.DEPENDENCIES:
            return library.fingerprint
        members = [crate.crate for crate in library.members if isinstance(crate.crate, CargoCrate)]
        return library.fingerprint, [(crate.target, crate.manifest.about) for crate in members]

    def path(self, part: int) -> str:
        return api_key(*self._anchor, (self._identity, part), "search").path()

    @property
    def catalogs(self) -> list[Catalog]:
        return [*self._parts.values(), *filter(None, [self.provisional])]

    @property
    def covered(self) -> set[Address]:
        return {address for catalog in self._parts.values() for address in catalog.facts.covered}

    @property
    def is_complete(self) -> bool:
        facts = [catalog.facts for catalog in self._parts.values()]
        return bool(facts) and sum(len(one.covered) for one in facts) == facts[0].crates_in_scope

    def free_part(self) -> int:
        return next(part for part in count() if part not in self._parts)

    def add(self, catalog: Catalog) -> None:
        self._parts[self.free_part()] = catalog
        self.provisional = None

    def refresh(self) -> None:
        """Drops those that have gone stale, and opens those that another process has written."""
        for part, catalog in list(self._parts.items()):
            if not catalog.is_fresh():
                self._parts.pop(part).close()
        if self.provisional and not self.provisional.is_fresh():
            self.provisional = None
        for part in count():
            if self.is_complete or self._library.distrusts_catalogs:
                return
            if part not in self._parts:
                if not os.path.isfile(self.path(part)):
                    return
                self._open(part)

    def _open(self, part: int) -> None:
        catalog = Catalog.open(self.path(part), self.key)
        if catalog is None:
            return
        facts = catalog.facts
        if (
            self.covered.isdisjoint(facts.covered)
            and catalog.is_fresh()
            and self._has_same_answers(facts.queries)
        ):
            self._parts[part], self.provisional = catalog, None
        else:
            catalog.close()

    def _has_same_answers(self, queries: Queries) -> bool:
        """Most builds touch the target directory and change no answer, so the catalog does not watch it.

        The workspace does, and when that is no longer fresh its catalogs are opened and checked again.
        """
        if not queries:
            return True
        workspace, options = self._library.workspace, self._options
        inputs, read_only = Inputs(), workspace.options.read_only

        def ask() -> Queries:
            offline = Workspace.around(
                workspace.directory, options._replace(offline=True, read_only=read_only)
            )
            answers = offline.answers(queries)
            inputs.include(offline.all_inputs().seen)
            return answers

        key = Key("scripts", (workspace.directory, options, list(queries)))
        answers = cached(key, inputs, ask, read_only=read_only)
        workspace.watched.include(inputs.seen, with_volatile=False)
        return answers == queries
