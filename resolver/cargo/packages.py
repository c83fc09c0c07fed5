"""The packages that a workspace can reach: those of its graph, and any other that is cached or published."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError, InputError
from grammar.wording import listing
from resolver import store
from resolver.cache_files import cache_dir
from resolver.cargo.crate import Build, CargoCrate
from resolver.cargo.graph import BuildRoot, DependencyEdge, plain
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY, DependencyKind, fold_name
from resolver.cargo.semver import matches, parse_version, split_spec
from resolver.cargo.settings import WorkspaceSettings

# `inactive` is locked, but needed only on another platform or with a feature that is off.
Role = Literal["member", "direct", "indirect", "inactive"]
_ROLES: tuple[Role, ...] = ("member", "direct", "indirect", "inactive")


class DirectDependency(NamedTuple):
    """A member's own dependency on a package: what a `cargo add` line needs."""

    member: str
    key: str  # the name in the member's manifest
    extern_name: str  # the name in its code
    kind: DependencyKind


class Package(NamedTuple):
    id: PackageId
    role: Role
    uses: tuple[DirectDependency, ...] = ()


def _fits(package: PackageId, requirement: str) -> bool:
    return matches(requirement, package.version) if package.is_known else not requirement


class Packages:
    def __init__(
        self, workspace: WorkspaceSettings, build_of: Callable[[tuple[BuildRoot, ...]], Build]
    ) -> None:
        self._build_of = build_of
        self._workspace = workspace
        self._reasons: dict[PackageId, str] = {}  # for packages outside the graph

    def _build(self, dev: bool) -> Build:
        """The build of the whole workspace, which `cargo build -p <dependency>` also uses."""
        workspace = self._workspace
        members, defaults = workspace.members, workspace.layout.default_members
        chosen = {members[folder]: workspace.member_manifest(members[folder]) for folder in defaults}
        is_whole = workspace.layout.resolver > 1 or workspace.layout.current is None or dev
        dev = dev and any(  # without a dev-dependency, one graph serves both builds
            dependency.kind == "dev"
            for package in members.values()
            for dependency in workspace.member_manifest(package).dependencies
        )
        roots = workspace.requested(chosen, dev) if chosen else ()
        if is_whole:
            others = (package for package in members.values() if package not in chosen)
            roots += tuple(BuildRoot(package, dev=dev, tested=dev) for package in others)
        return self._build_of(roots)

    @cached_property
    def _normal(self) -> Build:
        return self._build(dev=False)

    @cached_property
    def _with_tests(self) -> Build:
        return self._build(dev=True)

    @cached_property
    def locked(self) -> dict[PackageId, str]:
        """Every registry and git package in Cargo.lock, with its checksum."""
        workspace, inputs = self._workspace, Inputs()

        def read() -> list[tuple[tuple[str, str, str], str]]:
            checksums = workspace.versions(inputs).lockfile.checksums
            inputs.include(workspace.inputs.seen)
            return [(plain(package), checksum) for package, checksum in checksums.items() if package.source]

        if not workspace.members:
            return {}
        entries = store.cached(
            store.Key("graphs", ("locked", workspace.directory)),
            inputs,
            read,
            read_only=workspace.options.read_only,
        )
        workspace.watched.include(inputs.seen)
        return {PackageId(*package): checksum for package, checksum in entries}

    def all(self) -> list[Package]:
        """Members first, then direct, indirect and inactive dependencies; each group by name."""
        members = set(self._workspace.members.values())
        graph = self._with_tests.graph
        uses: dict[PackageId, dict[DirectDependency, None]] = {}
        for (package, _), (_, links) in graph.units.items():
            for link in map(DependencyEdge._make, links) if package in members else ():
                uses.setdefault(PackageId(*link.node[0]), {})[
                    DirectDependency(package[0], link.key, link.extern_name, link.kind)
                ] = None
        hidden = set().union(*graph.undescribed.values())
        roles: dict[PackageId, Role] = {
            package: "indirect" if package in hidden else "inactive" for package in self.locked
        }
        for package in map(PackageId._make, graph.packages):
            roles[package] = "member" if package in members else "direct" if package in uses else "indirect"
        listed = [Package(package, role, tuple(uses.get(package, ()))) for package, role in roles.items()]
        return sorted(listed, key=lambda package: (_ROLES.index(package.role), package.id))

    def matching(self, spec: str) -> list[Package]:
        """The graph's packages that `NAME[@VERSION]` may mean, the nearest to the members first.

        The name is the package's or, failing that, the one that a member's manifest or code uses.
        """
        name, requirement = split_spec(spec)
        packages = self.all()
        named = [package for package in packages if fold_name(package.id.name) == fold_name(name)]
        named = named or [
            package
            for package in packages
            if any(
                fold_name(name) in (fold_name(use.key), fold_name(use.extern_name)) for use in package.uses
            )
        ]
        return [package for package in named if _fits(package.id, requirement)]

    def named(self, spec: str) -> PackageId:
        """The one package of the graph that `-p` means."""
        name, requirement = split_spec(spec)
        for member in self._workspace.members.values():
            if fold_name(member.name) == fold_name(name) and matches(requirement, member.version):
                return member
        found = self.matching(spec)
        found = [package for package in found if package.role != "inactive"] or found
        if len(found) == 1:
            return found[0].id
        if choices := [f"{package.id.name}@{package.id.version}" for package in found or self.matching(name)]:
            problem = "is ambiguous" if found else "is not in the dependency graph"
            raise InputError(f"`{spec}` {problem}; choose one of: {listing(choices)}")
        from difflib import get_close_matches

        near = get_close_matches(name, {package.id.name for package in self.all()})
        raise InputError(
            f"there is no package `{name}` in the dependency graph"
            + (f"; the nearest are {listing(near)}" if near else "")
            + "".join(f"; {problem}" for problem in self._workspace.layout.problems)
        )

    def in_folder(self, folder: str) -> PackageId | None:
        """The package of the graph whose source is there."""
        for build in (self._normal, self._with_tests):
            for package in map(PackageId._make, build.graph.packages):
                directory = build.facts(package).directory
                if directory == folder or (
                    not directory and os.path.basename(folder) == f"{package.name}-{package.version}"
                ):
                    return package
        return None

    def library(self, package: PackageId) -> CargoCrate:
        """A package's library, with its features in the graph, or its default ones if nothing builds it."""
        for build in (self._normal, self._with_tests) if self._workspace.members else ():
            build.knows_features(package)
            for for_host in (False, True):
                if (package, for_host) in build.graph.units:
                    return build.crate(package, for_host)
        return self._build_of((BuildRoot(package),)).crate(package, False)

    def reason(self, package: PackageId) -> str:
        """Why this version."""
        if package in self._reasons:
            return self._reasons[package]
        in_graph = self._workspace.members and self._with_tests.facts(package).reason
        return in_graph or ("locked in Cargo.lock" if package in self.locked else "")

    def cached(self, name: str = "") -> list[PackageId]:
        """The registry packages that can be read without a download: all of them, or those of one name."""
        workspace = self._workspace
        names = [
            f"named+{other}"
            for other in workspace.config.tables("registries")
            if workspace.config.text("registries", other, "index")
        ]
        sources = dict.fromkeys([PUBLIC_REGISTRY, *map(workspace.sources.canonical, names)])
        registries = filter(None, map(workspace.sources.registry, sources))
        return [
            package
            for registry in registries
            for package in registry.packages(Inputs())
            if fold_name(name) in ("", fold_name(package.name))
        ]

    def choose(self, spec: str, download: bool = True) -> PackageId:
        """For `NAME[@VERSION]`: the graph's version, else the newest cached, else the newest published."""
        wants_latest = spec.endswith("@latest")
        if not wants_latest and (found := self.matching(spec)):
            nearest = [package.id for package in found if package.role == found[0].role]
            return max(
                nearest, key=lambda package: (package.is_known and parse_version(package.version)) or ()
            )
        name, requirement = split_spec(spec)
        workspace = self._workspace
        if not wants_latest and workspace.sources.hooks.cwd:
            from resolver.cargo.discovery import refuse_stranger

            refuse_stranger(name, requirement, workspace.sources.hooks.cwd, workspace.root)
        meeting = f" that meets `{requirement}`" if requirement else ""
        outside = "; it is not in this workspace's graph" if workspace.members else ""
        cached = [package for package in self.cached(name) if matches(requirement or "*", package.version)]
        cached = cached or ([] if requirement else self.cached(name))  # there may be only prereleases
        registry = workspace.sources.registry(PUBLIC_REGISTRY)
        if cached and not wants_latest:
            package, where = max(cached, key=lambda package: parse_version(package.version)), "on disk"
        elif download and registry and not registry.local:
            entry = workspace.sources.downloader.newest(registry, name, requirement)
            package, where = PackageId(entry["name"], entry["vers"], PUBLIC_REGISTRY), "in the registry"
        else:
            others = listing([package.version for package in self.cached(name)])
            raise CbhError(
                f"{spec} is neither in the dependency graph nor on disk"
                + (f"; on disk are {others}" if others else "")
            )
        if package in self.locked:
            return package
        is_exact = requirement == f"={package.version}"
        self._reasons[package] = (
            "the version asked for" if is_exact else f"the newest version {where}{meeting}"
        ) + outside
        return package

    def rustdoc_json(self, crate: CargoCrate) -> list[str]:
        """The files that may describe a crate. One in a `doc` folder may be of another version: check it."""
        workspace = self._workspace
        places = [rustdoc_json_path(crate.id)] if crate.id.source == PUBLIC_REGISTRY else []
        for triple in dict.fromkeys((workspace.target or "", "")):
            places.append(os.path.join(workspace.target_dir, triple, "doc", f"{crate.name}.json"))
        return list(filter(os.path.isfile, places))


def rustdoc_json_path(package: PackageId) -> str:
    return os.path.join(cache_dir(), "rustdoc", f"{package.name}-{package.version}.json")
