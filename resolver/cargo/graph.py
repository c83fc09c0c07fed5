"""One build's resolved graph, as plain data that loads from our cache in a millisecond or so."""

from typing import Any, NamedTuple

from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import DependencyKind

PlainId = tuple[str, str, str]
PlainNode = tuple[PlainId, bool]


class BuildRoot(NamedTuple):
    """A package that a build asks for."""

    package: PackageId
    features: tuple[str, ...] = ()
    all_features: bool = False
    default_features: bool = True
    dev: bool = False  # its tests, examples or benches are built too
    tested: bool = False  # and with the test profile, which an example is not


class PackageFacts(NamedTuple):
    reason: str  # why this version
    checksum: str
    directory: str  # empty unless it was on disk and unpacked
    manifest: bytes  # packed; empty unless the source was on disk


class DependencyEdge(NamedTuple):
    extern_name: str  # empty for a package with no library
    key: str  # in the dependent's manifest
    kind: DependencyKind
    node: PlainNode


class Graph(NamedTuple):
    packages: dict[PlainId, tuple[Any, ...]]  # the fields of `PackageFacts`
    # Each unit's features, and the fields of a `DependencyEdge` for each of its dependencies.
    units: dict[PlainNode, tuple[frozenset[str], list[tuple[Any, ...]]]]
    # The packages that nothing on disk describes in full, each with all that the lockfile puts below it.
    # They may change those packages' features.
    undescribed: dict[PlainId, set[PlainId]]


def plain(package: PackageId) -> PlainId:
    return package.name, package.version, package.source
