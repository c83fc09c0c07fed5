"""Brings the catalogs of some scopes as far as a search's time allows."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError
from resolver import store
from resolver.api.keys import api_key
from resolver.api.library import ApiCrate, Library
from resolver.api.read.path_walk import Found
from resolver.api.read.user_paths import Routes, family, is_nameable, reexports, relatives_on_disk
from resolver.api.search.filling import CatalogFiller
from resolver.api.search.parallel_indexing import IndexWorkers, NotReady
from resolver.api.search.stored_catalogs import ScopeKind, StoredCatalogs
from resolver.file_lock import try_lock

# Of the time that is left: what a scope may take when others follow it, and then its own steps.
_SHARE_OF_A_SCOPE = 0.65
_SHARE_FOR_ROUTES = 0.6
_SHARE_FOR_WAITING = 0.7
_SECONDS_PER_ITEM = 40e-6  # until the first crates have been timed
_WITH_FULL_TEXT = 1.5  # times what the rows took; SQLite makes its tables from them at the end
_POLL_SECONDS = 0.1


def complete(library: Library, wanted: list[StoredCatalogs]) -> None:
    """A scope that another process is filling is waited for, unless there is something to answer from."""
    while True:
        with ExitStack() as locks:
            ours = [one for one in wanted if locks.enter_context(try_lock(one.path(0), library.may_write))]
            for one in ours:
                one.refresh()
            if incomplete := [one for one in ours if not one.is_complete]:
                _fill_all(library, incomplete)
        may_wait = library.deadline == math.inf
        wanted = [one for one in wanted if one not in ours and (may_wait or not one.catalogs)]
        if not wanted or time.monotonic() > library.deadline:
            return
        if library.hooks.cancelled():
            raise CbhError("cancelled")
        library.hooks.progress("waiting for another process that is indexing these crates")
        time.sleep(_POLL_SECONDS)


def _after(share: float, deadline: float) -> float:
    now = time.monotonic()
    return now + share * (deadline - now)


def _too_slow_key(crate: ApiCrate, seconds: float) -> store.Key:
    return api_key(crate.package, crate.version, (crate.slots.identity, round(seconds)), "slow")


def is_too_slow(crate: ApiCrate, seconds: float) -> bool:
    """Whether a search of this length has already spent its time on a giant crate in vain."""
    return seconds < math.inf and crate.is_giant and bool(store.load(_too_slow_key(crate, seconds), Inputs()))


def _fill_all(library: Library, wanted: list[StoredCatalogs]) -> None:
    is_one_crate = wanted[0].scope.kind is ScopeKind.CRATE
    reader, seconds = library.for_catalogs(may_download=is_one_crate), library.search_seconds
    left: dict[StoredCatalogs, list[ApiCrate]] = {}
    for one in wanted:
        covered = one.covered
        crates = [crate for crate in one.scope.crates(reader) if crate.address not in covered]
        left[one] = _in_order([crate for crate in crates if not is_too_slow(crate, seconds)])
    queue = _in_order([crate for crates in left.values() for crate in crates])
    if is_one_crate and queue:
        queue += relatives_on_disk(queue[0])
    with closing(IndexWorkers(reader, queue)) as workers:
        reader.wait_for = workers.wait_for
        slow: list[ApiCrate] = []
        for one in [one for one in wanted if left[one] or is_one_crate or not one.catalogs]:
            deadline = _after(1 if one is wanted[-1] else _SHARE_OF_A_SCOPE, library.deadline)
            slow += _Round(library, reader, workers, deadline).fill(one, left[one])
        slow += [
            crate for crate, start in list(workers.started.items()) if time.monotonic() - start > seconds / 2
        ]
    for crate in slow:
        if crate.is_giant:
            store.save(_too_slow_key(crate, seconds), {}, True, read_only=not library.may_write)


def _in_order(crates: list[ApiCrate]) -> list[ApiCrate]:
    """The members, what they name and its parts, std, and then the rest."""
    families = {family(crate) for crate in crates if crate.role == "direct"}

    def rank(crate: ApiCrate) -> tuple[bool, bool, bool, bool]:
        is_near = crate.role != "indirect" or family(crate) in families
        return crate.role != "member", not is_near, crate.is_std, crate.is_giant

    return sorted(crates, key=rank)


def _cost(route: tuple[str, Found]) -> tuple[bool, bool, int]:
    path, found = route
    return not found.is_built, family(found.first_crate) != family(found.crate), path.count("::")


class _Round:
    """Adds one catalog to a scope."""

    def __init__(self, library: Library, reader: Library, workers: IndexWorkers, deadline: float) -> None:
        self._library = library
        self._reader = reader
        self._workers = workers
        self._deadline = deadline
        self._too_large: list[ApiCrate] = []

    def fill(self, stored: StoredCatalogs, crates: list[ApiCrate]) -> list[ApiCrate]:
        """Gives the crates whose rows alone would take most of a search's time."""
        library, workers = self._library, self._workers
        in_scope, is_one_crate = stored.scope.crates(self._reader), stored.scope.kind is ScopeKind.CRATE
        filler = CatalogFiller(self._reader, in_scope, is_one_crate)
        workers.missed.clear()
        workers.until = _after(_SHARE_FOR_ROUTES, self._deadline)
        facades = [one for one in in_scope if is_one_crate or (is_nameable(one) and one.role != "member")]
        routes = self._routes(filler, facades, is_one_crate)
        # A giant crate may never be ready, so the others' paths do not wait for its re-exports.
        is_provisional = any(not crate.is_giant for crate in workers.missed)
        workers.until = _after(_SHARE_FOR_WAITING, self._deadline)
        # A crate that is re-exported is listed with all its features, as the routes have it.
        reexported = {crate.crate: crate for crate, _ in routes}
        crates = [reexported.get(crate.crate, crate) for crate in crates]
        if is_one_crate:
            reached = [
                crate for crate in dict.fromkeys(crate for crate, _ in routes) if crate not in in_scope
            ]
            covered = stored.covered
            crates = crates + [crate for crate in reached if crate.address not in covered]
            filler.count_also(reached)
        is_stored = library.may_write and not is_provisional
        path = stored.path(stored.free_part()) if is_stored else ""
        catalog = filler.make(self._in_time(filler, crates), routes, path, stored.key)
        if catalog.facts.queries:
            library.workspace.watched.include(self._reader.workspace.all_inputs().seen, with_volatile=False)
        if is_provisional:
            stored.provisional = catalog
        elif catalog.facts.covered or not in_scope:
            stored.add(catalog)
        return self._too_large

    def _routes(self, filler: CatalogFiller, facades: list[ApiCrate], is_one_crate: bool) -> Routes:
        """The best path that the facades give each item of other crates."""
        routes: Routes = {}
        for facade in sorted(facades, key=lambda crate: crate.is_giant):
            with suppress(NotReady):
                if is_too_slow(facade, self._library.search_seconds) or not filler.is_readable(facade):
                    continue
                for target, route in reexports(facade, skip_nameable=not is_one_crate).items():
                    if target not in routes or _cost(route) < _cost(routes[target]):
                        routes[target] = route
        return routes

    def _in_time(self, filler: CatalogFiller, crates: list[ApiCrate]) -> Iterator[ApiCrate]:
        """Those that are ready, for as long as their rows can still be made."""
        spent, items = 2000 * _SECONDS_PER_ITEM, 2000
        for crate in crates:
            left = self._deadline - time.monotonic() - (_WITH_FULL_TEXT - 1) * spent
            if left < 0:
                return
            try:
                size = len(crate.index.items) if filler.is_readable(crate) else 0
            except NotReady:
                continue
            expected = _WITH_FULL_TEXT * size * spent / items
            if crate.is_giant and expected > self._deadline - time.monotonic():
                self._too_large += [crate] if expected > self._library.search_seconds / 2 else []
                continue
            start = time.monotonic()
            yield crate
            spent, items = spent + time.monotonic() - start, items + size
