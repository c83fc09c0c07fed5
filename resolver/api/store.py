"""Indexes on disk and in memory. One is used only while all that it was made from is the same."""

import marshal
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from resolver.api.index import Index
from resolver.cargo import CargoCrate, cache_dir
from resolver.cargo.confinement import watching_access
from resolver.cargo.inputs import Inputs, Observations
from resolver.cargo.layout import MANIFEST
from resolver.cargo.store import code_version, read_record, short_hash, write_atomically

if TYPE_CHECKING:
    from resolver.cargo.sysroot import SysrootCrate

_RESIDENT_BYTES = 24 << 20  # of records; their objects take about three times as much


class Record(NamedTuple):
    contents: Index
    seen: Observations
    needs: tuple[Any, ...]
    path: str  # empty if it could not be written
    size: int


_resident: dict[str, Record] = {}  # the least recently used first
_small: dict[str, tuple[str, str, Observations, Any]] = {}


def file_for(package: str, version: str, key: str, suffix: str) -> str:
    return os.path.join(cache_dir(), "api", f"{package}-{version}-{short_hash(key)}.{suffix}")


def keep(key: str, record: Record) -> Record:
    _resident.pop(key, None)
    _resident[key] = record
    total = sum(other.size for other in _resident.values())
    while total > _RESIDENT_BYTES and len(_resident) > 1:
        total -= _resident.pop(next(iter(_resident))).size
    return record


def load(key: str, path: str, is_usable: Callable[[Record], bool]) -> Record | None:
    record = _resident.get(key)
    if record and is_usable(record):
        _resident[key] = _resident.pop(key)
        return record
    stored = read_record(path)
    if stored is None or stored[:2] != (code_version(), key):
        return None
    size, needs, packed = stored[3]
    record = Record(Index.unpack(packed), stored[2], needs, path, size)
    return keep(key, record) if is_usable(record) else None


def _write(path: str, key: str, seen: Observations, value: Any) -> bool:
    plain: Any = code_version(), key, seen, value
    data = marshal.dumps(plain)
    with suppress(OSError):  # only slower next time
        write_atomically(path, zlib.crc32(data).to_bytes(4) + data)
        return True
    return False


def remembered(path: str, compute: Callable[[Inputs], Any], write: bool) -> Any:
    """Something small that is derived from a crate's text, kept while all that it saw is the same."""
    stored = _small.get(path) or read_record(path)
    if stored is None or stored[:2] != (code_version(), path) or not Inputs().adopt(stored[2]):
        inputs = Inputs()
        value = compute(inputs)
        stored = code_version(), path, inputs.seen, value
        if write:
            _write(path, *stored[1:])
    _small[path] = stored
    return stored[3]


def save(
    key: str, path: str, index: Index, seen: Observations, needs: tuple[Any, ...], write: bool
) -> Record:
    size = sum(len(row[5]) + len(row[6]) + 100 for row in index.items) + 200 * len(index.impls)
    is_written = write and _write(path, key, seen, (size, needs, index.pack()))
    return keep(key, Record(index, seen, needs, path if is_written else "", size))


class Shelf:
    """The places of one crate's index.

    The first is shared by all workspaces. The second is for those in which the dependencies that lend it
    macros are of other versions or features.
    """

    def __init__(
        self, crate: "CargoCrate | SysrootCrate", platform: object, with_private: bool, narrow: bool
    ) -> None:
        self._crate = crate
        self._with_private = with_private
        self._narrow = narrow
        features = sorted(crate.features) if narrow and isinstance(crate, CargoCrate) else None
        self._key = repr((crate.root, crate.version, crate.edition, platform, with_private, features))

    def _keys(self) -> tuple[str, ...]:
        crate = self._crate
        if not isinstance(crate, CargoCrate):
            return (self._key,)
        if not crate.is_immutable:  # its manifest may change as well
            return (
                self._key + repr((crate.name, sorted(crate.manifest.features), crate.manifest.dependencies)),
            )
        surroundings = [  # from the graph: asking a dependency for its features would download it
            (other.id, sorted(crate.build.unit(other.id, other.for_host)[0]))
            for other in crate.dependencies.values()
        ]
        return self._key, self._key + repr(surroundings)

    def _path(self, key: str) -> str:
        crate = self._crate
        return file_for(crate.package, crate.version, key if crate.is_immutable else self._key, "index")

    def _is_usable(self, record: Record) -> bool:
        crate = self._crate
        if isinstance(crate, CargoCrate):
            providers, unbuilt, variables = record.needs
            if any(name in crate.dependencies for name in unbuilt):
                return False
            if any(crate.env(name) != value for name, value in variables.items()):
                return False
            if any(_state(crate, package, for_host) != state for package, for_host, state in providers):
                return False
        return Inputs().adopt(record.seen)

    def find(self) -> Record | None:
        return next(filter(None, (load(key, self._path(key), self._is_usable) for key in self._keys())), None)

    def build(self, cancelled: Callable[[], bool], write: bool) -> Record:
        from resolver.api.indexing.index_crate import build_index

        crate, inputs = self._crate, Inputs()
        # Before they are parsed, so that an edit meanwhile makes the index out of date.
        watch = inputs.read if self._with_private else inputs.modified
        for file in source_files(os.path.dirname(crate.root)) if not crate.is_immutable else ():
            watch(file)
        with watching_access(inputs, crate.directory):
            built = build_index(crate, self._with_private, self._narrow, cancelled)
        for file in built.files if not crate.is_immutable else ():
            watch(file)
        for file in built.missed:
            if inputs.is_file(file) and crate.is_immutable:
                inputs.never_again()  # it is back already, or cannot be read just now
        providers = []
        for provider in built.providers:
            package = tuple(provider.id)
            providers.append((package, provider.for_host, _state(provider, package, provider.for_host)))
            if not provider.is_immutable and (directory := provider.build.facts(provider.id).directory):
                for file in source_files(directory):
                    inputs.read(file)
        return self.put(built.contents, inputs.seen, (providers, built.unbuilt, built.variables), write)

    def put(self, index: Index, seen: Observations, needs: tuple[Any, ...], write: bool) -> Record:
        keys = self._keys()
        first = read_record(self._path(keys[0])) if len(keys) > 1 else None
        is_taken = first is not None and first[0] == code_version() and first[3][1] != needs
        key = keys[-1] if is_taken else keys[0]
        return save(key, self._path(key), index, seen, needs, write)


def _state(crate: CargoCrate, package: Any, for_host: bool) -> tuple[list[str], bool] | None:
    """A package's features in the crate's build, and whether its source is there."""
    graph = crate.build.graph
    unit = graph.units.get((package, for_host)) or graph.units.get((package, not for_host))
    return None if unit is None else (sorted(unit[0]), bool(graph.packages[package][3]))


def source_files(folder: str) -> Iterator[str]:
    """The Rust files in and below a folder; not those of a build's output, nor of another package."""
    for inner, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name != "target" and not os.path.isfile(os.path.join(inner, name, MANIFEST))
        )
        yield from (os.path.join(inner, name) for name in sorted(names) if name.endswith(".rs"))
