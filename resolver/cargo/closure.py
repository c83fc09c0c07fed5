"""All the packages that it takes to build a crate."""

from resolver.cargo.crate import CargoCrate
from resolver.cargo.lockfile import PackageId

Closure = dict[PackageId, tuple[str, ...]]  # each package with its features


def closure_of(macros: CargoCrate) -> Closure:
    """The crate, and all that it takes to build it."""
    features = {macros.id: set(macros.features)}
    nodes = [(macros.id, macros.for_host)]
    for node in nodes:
        enabled, edges = macros.build.unit(*node)
        features.setdefault(node[0], set()).update(enabled)
        for edge in edges:
            child = (PackageId(*edge.node[0]), edge.node[1])
            if edge.kind != "dev" and edge.extern_name and child not in nodes:
                nodes.append(child)
    return {package: tuple(sorted(enabled)) for package, enabled in sorted(features.items())}
