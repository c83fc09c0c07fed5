"""One build's resolved graph, as plain data that loads from our cache in a millisecond or so."""

from typing import TYPE_CHECKING, Any, NamedTuple

from resolver.cargo.lockfile import PackageId

if TYPE_CHECKING:
    from resolver.cargo.manifest import Manifest
    from resolver.cargo.platforms import Platform
    from resolver.cargo.versions import Versions

PlainId = tuple[str, str, str]
PlainNode = tuple[PlainId, bool]


class Root(NamedTuple):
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
    kind: str
    node: PlainNode


class Graph(NamedTuple):
    packages: dict[PlainId, tuple[Any, ...]]  # Facts
    units: dict[PlainNode, tuple[frozenset[str], list[tuple[Any, ...]]]]  # features and Links
    # The packages that nothing on disk describes in full, each with all that the lockfile puts below it.
    # They may change those packages' features.
    undescribed: dict[PlainId, set[PlainId]]


def plain(package: PackageId) -> PlainId:
    return package.name, package.version, package.source


def _below(package: PackageId, versions: "Versions", edges: dict[PackageId, list[PackageId]]) -> set[PlainId]:
    queue, seen = [package], set()
    for parent in queue:
        if parent not in edges:
            edges[parent] = versions.lockfile.dependencies(parent)
        queue += [child for child in edges[parent] if child not in seen]
        seen.update(edges[parent])
    return set(map(plain, seen))


def _may_be_proc_macro(summary: "Manifest") -> bool:
    """An index entry does not say. If it is one, what it turns on counts for the host and not the target."""
    return summary.name.replace("_", "-").endswith(("-derive", "-macro", "-macros", "-impl")) or any(
        dependency.kind == "normal" and dependency.package in ("proc-macro2", "quote", "syn")
        for dependency in summary.dependencies
    )


def resolve(
    roots: tuple[Root, ...], versions: "Versions", resolver: int, host: "Platform", target: "Platform"
) -> Graph:
    from resolver.cargo.features import Unifier
    from resolver.cargo.versions import Reconsider

    while True:
        try:
            built = Unifier(versions, resolver, host, target).unify(roots)
            break
        except Reconsider:
            continue
    graph = Graph({}, {}, {})
    ids = {package: plain(package) for package, _ in built}  # one object each, which marshal writes once
    lock_edges: dict[PackageId, list[PackageId]] = {}
    for package, key in ids.items():
        found = versions.found(package)
        directory, manifest = (found[0], found[1].pack()) if found else ("", b"")
        graph.packages[key] = (
            versions.reasons.get(package, ""),
            versions.checksum(package),
            directory,
            manifest,
        )
        described = versions.manifest(package)
        is_doubtful = resolver > 1 and not found and (package, False) in built
        if described is None or (is_doubtful and _may_be_proc_macro(described)):
            graph.undescribed[key] = _below(package, versions, lock_edges)
    for (package, for_host), (features, edges) in built.items():
        links = []
        for dependency, (child, child_for_host) in edges:
            name = dependency.name.replace("-", "_")
            if described := versions.manifest(child):
                name = "" if described.lib is None else name if dependency.is_renamed else described.lib.name
            links.append((name, dependency.name, dependency.kind, (ids[child], child_for_host)))
        graph.units[ids[package], for_host] = frozenset(features), links
    return graph
