"""Resolves a build's versions and features into its `Graph`."""

from resolver.cargo.features import Unifier
from resolver.cargo.graph import BuildRoot, Graph, PlainId, plain
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Manifest
from resolver.cargo.platforms import Platform
from resolver.cargo.versions import Reconsider, Versions


def _below(package: PackageId, versions: Versions, edges: dict[PackageId, list[PackageId]]) -> set[PlainId]:
    queue, seen = [package], set()
    for parent in queue:
        if parent not in edges:
            edges[parent] = versions.lockfile.dependencies(parent)
        queue += [child for child in edges[parent] if child not in seen]
        seen.update(edges[parent])
    return set(map(plain, seen))


def _may_be_proc_macro(summary: Manifest) -> bool:
    """A guess, since an index entry does not say. A proc macro's features count for the host only."""
    return summary.name.replace("_", "-").endswith(("-derive", "-macro", "-macros", "-impl")) or any(
        dependency.kind == "normal" and dependency.package in ("proc-macro2", "quote", "syn")
        for dependency in summary.dependencies
    )


def resolve(
    roots: tuple[BuildRoot, ...], versions: Versions, resolver: int, host: Platform, target: Platform
) -> Graph:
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
