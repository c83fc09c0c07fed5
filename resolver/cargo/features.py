"""Feature unification, as Cargo's resolvers 1, 2 and 3 do it. The last two are alike in this."""

from collections import deque
from typing import NamedTuple

from resolver.cargo.graph import BuildRoot
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import Dependency
from resolver.cargo.platforms import Platform
from resolver.cargo.versions import Versions

Node = tuple[PackageId, bool]  # a package, and whether it is built for the host


class Edge(NamedTuple):
    dependency: Dependency
    node: Node


class Unifier:
    def __init__(self, versions: Versions, resolver: int, host: Platform, target: Platform) -> None:
        self._versions = versions
        # Resolver 1 keeps one set of features for a package, whatever platform or kind of dependency asks.
        self._is_split = resolver > 1
        self._platforms = {True: host, False: target}
        self._conditions: dict[tuple[str, bool], bool] = {}
        self._chosen: dict[tuple[PackageId, Dependency], PackageId] = {}
        self._with_dev: set[PackageId] = set()
        self._features: dict[Node, set[str]] = {}
        self._optional: set[tuple[Node, str]] = set()
        self._waiting: dict[tuple[Node, str], list[str]] = {}  # `dep?/feature`, until dep is turned on
        self._declared: dict[Node, dict[str, list[Dependency]]] = {}
        self._work: deque[tuple[Node, str | None]] = deque()

    def unify(self, roots: tuple[BuildRoot, ...]) -> dict[Node, tuple[set[str], list[Edge]]]:
        """Everything that is built, with its features and dependencies."""
        self._with_dev = {
            root.package
            for root in roots
            if root.dev or (not self._is_split and root.package.source.startswith("path+"))
        }
        starts = []
        for root in roots:
            manifest = self._versions.manifest(root.package)
            requested = [*root.features, *(["default"] if root.default_features else [])]
            requested += manifest.features if manifest and root.all_features else ()
            for for_host in (False, True) if manifest and manifest.is_proc_macro else (False,):
                starts.append((root.package, for_host))
                self._request(starts[-1], requested)
        while self._work:
            self._enable(*self._work.popleft())
        return self._built(starts, {root.package for root in roots if root.dev})

    def _shared(self, node: Node) -> Node:
        return node if self._is_split else (node[0], False)

    def _request(self, node: Node, features: list[str]) -> None:
        self._work.extend((self._shared(node), feature) for feature in (None, *features))

    def _is_for_platform(self, node: Node, dependency: Dependency) -> bool:
        if dependency.platform is None:
            return True
        key = dependency.platform, node[1] or dependency.kind == "build"
        if key not in self._conditions:
            self._conditions[key] = self._platforms[key[1]].selects(key[0])
        return self._conditions[key]

    def _dependencies(self, node: Node) -> dict[str, list[Dependency]]:
        if node not in self._declared:
            declared = self._declared[node] = {}
            manifest = self._versions.manifest(node[0])
            for dependency in manifest.dependencies if manifest else ():
                if dependency.kind == "dev" and node[0] not in self._with_dev:
                    continue
                if not self._is_split or self._is_for_platform(node, dependency):
                    declared.setdefault(dependency.name, []).append(dependency)
        return self._declared[node]

    def _follow(self, node: Node, dependency: Dependency) -> Node:
        key = node[0], dependency
        if key not in self._chosen:
            self._chosen[key] = self._versions.choose(*key)
        package = self._chosen[key]
        manifest = self._versions.manifest(package)
        return package, node[1] or dependency.kind == "build" or bool(manifest and manifest.is_proc_macro)

    def _use(self, node: Node, dependency: Dependency) -> None:
        features = [*dependency.features, *(["default"] if dependency.default_features else [])]
        self._request(self._follow(node, dependency), features)

    def _enable(self, node: Node, value: str | None) -> None:
        """`value` is an entry of a feature's list; None is the package itself."""
        if value is None:
            if node not in self._features:
                self._features[node] = set()
                for dependencies in self._dependencies(node).values():
                    for dependency in dependencies:
                        if not dependency.optional:
                            self._use(node, dependency)
        elif "/" in value:
            self._enable_in_dependency(node, value)
        elif value.startswith("dep:"):
            self._enable_optional(node, value[4:])
        elif value not in self._features[node]:
            manifest = self._versions.manifest(node[0])
            if manifest and value in manifest.features:
                self._features[node].add(value)
                self._work.extend((node, implied) for implied in manifest.features[value])

    def _enable_optional(self, node: Node, name: str) -> None:
        if (node, name) not in self._optional:
            self._optional.add((node, name))
            for dependency in self._dependencies(node).get(name, ()):
                self._use(node, dependency)
            self._work.extend((node, value) for value in self._waiting.pop((node, name), ()))

    def _enable_in_dependency(self, node: Node, value: str) -> None:
        name, _, feature = value.partition("/")
        is_weak, name = name.endswith("?"), name.removesuffix("?")
        for dependency in self._dependencies(node).get(name, ()):
            if dependency.optional and not is_weak:
                self._enable_optional(node, name)
                self._work.append((node, name))  # the feature of the same name, if there is one
            elif dependency.optional and (node, name) not in self._optional:
                self._waiting.setdefault((node, name), []).append(value)
                continue
            self._request(self._follow(node, dependency), [feature])

    def _built(self, queue: list[Node], with_dev: set[PackageId]) -> dict[Node, tuple[set[str], list[Edge]]]:
        built: dict[Node, tuple[set[str], list[Edge]]] = {}
        for node in queue:
            if node in built:
                continue
            shared = self._shared(node)
            edges = [
                Edge(dependency, self._follow(node, dependency))
                for name, dependencies in self._dependencies(shared).items()
                for dependency in dependencies
                if (not dependency.optional or (shared, name) in self._optional)
                and (dependency.kind != "dev" or node[0] in with_dev)
                and self._is_for_platform(node, dependency)
            ]
            built[node] = self._features[shared], edges
            queue += [edge.node for edge in edges]
        return built
