"""A crate's index in the store: which workspaces can share one, and how it is made when none fits."""

import os
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from expander.incremental.inputs import Inputs, Observations
from resolver import store
from resolver.api.growing_index import GrowingIndex
from resolver.api.index import Index
from resolver.api.keys import api_key
from resolver.cache_files import CacheRecord, code_version, read_record
from resolver.cargo import CargoCrate
from resolver.cargo.confinement import watching_access
from resolver.cargo.lockfile import PackageId
from resolver.cargo.settings import Queries

if TYPE_CHECKING:
    from expander.expanders.runner import ProcMacroRunner
    from resolver.api.indexing.index_crate import Built
    from resolver.cargo.sysroot import SysrootCrate

_ProviderState = tuple[list[str], str]  # its features, and its manifest's hash or "" without a source


class Needs(NamedTuple):
    """What a workspace has to agree on, to use an index that another one made."""

    providers: list[tuple[tuple[str, str, str], bool, _ProviderState | None]]  # the crates that lent macros
    unbuilt: list[str]  # the dependencies that were off
    queries: Queries


class Extent(Enum):
    """How much of a crate an index holds."""

    WHOLE = "whole"  # with every feature
    BUILT = "built"  # only what the workspace's features turn on
    PARTIAL = "partial"  # what questions have needed so far


class StoredIndex(NamedTuple):
    contents: Index
    needs: Needs
    seen: Observations
    path: str  # empty if it could not be written

    @classmethod
    def of(cls, record: CacheRecord) -> "StoredIndex":
        needs, packed = record.value
        return cls(Index.unpack(packed), Needs(*needs), record.seen, record.path)


NO_NEEDS = Needs([], [], {})


def save_index(key: store.Key, index: Index, needs: Needs, seen: Observations, write: bool) -> StoredIndex:
    return StoredIndex.of(store.save(key, seen, (tuple(needs), index.pack()), read_only=not write))


def source_size(crate: CargoCrate, write: bool) -> int:
    """Of the files in and below the folder of its root, in bytes."""
    folder = os.path.dirname(crate.root)

    def measure() -> int:
        return sum(map(os.path.getsize, Inputs().rust_files(folder)))

    if not crate.is_immutable:
        return measure()
    return store.cached(
        api_key(crate.package, crate.version, folder, "size"), Inputs(), measure, read_only=not write
    )


class IndexSlots:
    """The keys under which one crate's index may be stored.

    The first is shared by all workspaces. The second is for those with other `Needs`.
    """

    def __init__(
        self, crate: "CargoCrate | SysrootCrate", platform: object, with_private: bool, extent: Extent
    ) -> None:
        self._crate = crate
        self._with_private = with_private
        self._extent = extent
        features = (
            sorted(crate.features) if extent is not Extent.WHOLE and isinstance(crate, CargoCrate) else None
        )
        identity = crate.root, crate.version, crate.edition, platform, with_private, extent.value, features
        self.identity = identity
        self._shared = api_key(crate.package, crate.version, identity, "index")

    @property
    def path(self) -> str:
        return self._shared.path()

    def _keys(self) -> list[store.Key]:
        crate, shared = self._crate, self._shared
        if not isinstance(crate, CargoCrate):
            return [shared]
        if not crate.is_immutable:  # its manifest may change as well, and the new index replaces the old
            manifest = crate.manifest
            identity = shared.identity, crate.name, crate.is_proc_macro, sorted(manifest.features)
            file = os.path.basename(shared.path())
            return [
                shared._replace(identity=(identity, manifest.dependencies, [*crate.dependencies]), file=file)
            ]
        surroundings = [  # from the graph: asking a dependency for its features would download it
            (other.id, sorted(crate.build.unit(other.id, other.for_host)[0]))
            for other in crate.dependencies.values()
        ]
        build_dir = crate.manifest.build_script and crate.build.workspace.build_dir
        return [shared, shared._replace(identity=(shared.identity, surroundings, build_dir))]

    def _meets(self, value: Any) -> bool:
        crate, needs = self._crate, Needs(*value[0])
        if not isinstance(crate, CargoCrate):
            return True
        if any(name in crate.dependencies for name in needs.unbuilt):
            return False
        if any(_state(crate, package, for_host) != state for package, for_host, state in needs.providers):
            return False
        for query, answer in needs.queries.items():
            package = PackageId(*query[0])
            if (crate if package == crate.id else crate.build.crate(package, query[1])).answer(
                query
            ) != answer:
                return False
        return True

    def find(self) -> StoredIndex | None:
        records = (store.load(key, Inputs(), self._meets) for key in self._keys())
        record = next(filter(None, records), None)
        if record is None:
            return None
        found = StoredIndex.of(record)
        return (
            found._replace(contents=GrowingIndex.unpack(record.value[1]))
            if self._extent is Extent.PARTIAL
            else found
        )

    def build(
        self, cancelled: Callable[[], bool], write: bool, runner: "ProcMacroRunner | None" = None
    ) -> StoredIndex:
        """Only with a `runner` are proc macros run."""
        from resolver.api.indexing.index_crate import build_index

        crate, inputs = self._crate, Inputs()
        with watching_access(inputs, crate.directory):
            built = build_index(crate, self._with_private, self._extent is Extent.BUILT, cancelled, runner)
        return self.put_built(built, NO_NEEDS, inputs.seen, write)

    def put_built(self, built: "Built", earlier: Needs, seen: Observations, write: bool) -> StoredIndex:
        """`earlier` and `seen` are those of the work that `built` goes on from."""
        built.inputs.include(seen)
        providers = [
            (provider.id[:], provider.for_host, _state(provider, provider.id[:], provider.for_host))
            for provider in built.providers
        ]
        needs = Needs(
            earlier.providers + [one for one in providers if one not in earlier.providers],
            list(dict.fromkeys(earlier.unbuilt + built.unbuilt)),
            earlier.queries | built.queries,
        )
        return self.put(built.contents, needs, built.inputs.seen, write)

    def put(self, index: Index, needs: Needs, seen: Observations, write: bool) -> StoredIndex:
        keys = self._keys()
        first = read_record(keys[0].path()) if len(keys) > 1 else None
        is_taken = first is not None and first.version == code_version() and not self._meets(first.value)
        return save_index(keys[-1] if is_taken else keys[0], index, needs, seen, write)


def _state(crate: CargoCrate, package: Any, for_host: bool) -> _ProviderState | None:
    """None if the crate's build lacks the package."""
    graph = crate.build.graph
    unit = graph.units.get((package, for_host)) or graph.units.get((package, not for_host))
    return None if unit is None else (sorted(unit[0]), crate.build.manifest_hash(PackageId(*package)))
