"""Which package a dependency means: Cargo.lock first, then the manifest's requirement."""

import os
from functools import cached_property
from typing import NoReturn

from expander.incremental.inputs import Inputs
from grammar.errors import CbhError, InputError
from resolver.cargo import git
from resolver.cargo.config import Config
from resolver.cargo.lockfile import Lockfile, PackageId
from resolver.cargo.manifest import (
    PUBLIC_REGISTRY,
    Dependency,
    Fields,
    Manifest,
    read_dependency,
    registry_source,
)
from resolver.cargo.registry import summary
from resolver.cargo.semver import are_compatible, is_meant, matches, parse_version, rust_version
from resolver.cargo.sources import Found, Sources
from resolver.cargo.workspace_layout import MANIFEST, WorkspaceLayout, is_unpacked_archive

LOCKED = "locked in Cargo.lock"
MEMBER = "a member of the workspace"
_PATCHED = "a [patch] entry"
_MOST_STEPS_BACK = 200  # each resolves the graph again


class Reconsider(Exception):
    """An earlier choice fails a requirement met since, and Cargo allows only one of the two versions."""


def newest(packages: list[PackageId]) -> PackageId | None:
    return max(packages, key=lambda package: parse_version(package.version), default=None)


def _unknown(wanted: Dependency) -> PackageId:
    return PackageId(wanted.package, f"?{wanted.requirement}", wanted.source)


def _meets(package: PackageId, wanted: Dependency) -> bool:
    if package.name != wanted.package or not matches(wanted.requirement, package.version):
        return False
    return package.source == wanted.source or (
        wanted.source.startswith("git+") and git.same_repository(wanted.source, package.source)
    )


def _address(source: str) -> str:
    """What a `[patch.<key>]` table is matched by."""
    return git.split_git(source.removeprefix("registry+").removeprefix("sparse+")).url


class Versions:
    """Chooses packages and reads their manifests. Writes nothing and downloads nothing."""

    def __init__(self, layout: WorkspaceLayout, config: Config, sources: Sources, inputs: Inputs) -> None:
        self._layout = layout
        self._config = config
        self._sources = sources
        self._inputs = inputs
        self.reasons: dict[PackageId, str] = {}
        self._found: dict[PackageId, Found | None] = {}
        self._in_folders: dict[tuple[str, str, str], list[PackageId]] = {}
        self._summaries: dict[PackageId, Manifest | None] = {}
        self._locked_dependencies: dict[PackageId, list[PackageId]] = {}
        self._unlocked: list[PackageId] = []
        self._superseded: set[PackageId] = set()  # locked, but too old for a requirement raised since
        self._cached: dict[str, dict[str, list[PackageId]]] = {}  # by source and name
        self._narrowed: set[tuple[PackageId, str]] = set()
        # Who asked for each package, and how. A dead end goes back along these.
        self._askers: dict[PackageId, list[tuple[PackageId, Dependency]]] = {}
        self._given_up: list[PackageId] = []
        self._steps_back = 0
        self._held_back: set[PackageId] = set()  # chosen because a newer one needs a newer Rust

    @cached_property
    def lockfile(self) -> Lockfile:
        return Lockfile(lockfile_path(self._layout, self._config), self._inputs)

    @cached_property
    def _members(self) -> list[Manifest]:
        return [Manifest.unpack(packed) for _, _, packed in self._layout.members.values()]

    @cached_property
    def _requirements(self) -> dict[str, set[str]]:
        """By package. Those of every member count from the start, since Cargo locks for all of them."""
        requirements: dict[str, set[str]] = {}
        for member in self._members:
            for dependency in member.dependencies:
                requirements.setdefault(dependency.package, set()).add(dependency.requirement)
        return requirements

    @cached_property
    def _rust_versions(self) -> list[tuple[int, ...]]:
        """The members' own or else the compiler's, where Cargo prefers the versions that support them."""
        policy = self._config.text("resolver", "incompatible-rust-versions")
        if policy == "allow" or (policy is None and self._layout.resolver < 3):
            return []
        texts = [text for member in self._members if (text := member.about.get("rust-version"))]
        if not texts:
            from resolver.cargo.sysroot import compiler_version

            texts = [
                compiler_version(self._layout.current or self._layout.root, self._inputs).partition("-")[0]
            ]
        return [rust_version(text) for text in texts if text]

    def checksum(self, package: PackageId) -> str:
        return self.lockfile.checksums.get(package, "")

    def found(self, package: PackageId) -> Found | None:
        if package not in self._found:
            folder = package.source.removeprefix("path+")
            if member := self._layout.members.get(folder):
                self._found[package] = folder, Manifest.unpack(member[2])
                self.reasons[package] = MEMBER
            elif package.is_known:
                try:
                    self._found[package] = self._sources.find(package, self.checksum(package), self._inputs)
                except CbhError:
                    self._found[package] = None  # reported when its source is asked for
                    self._inputs.mark_volatile()
        return self._found.get(package)

    def manifest(self, package: PackageId) -> Manifest | None:
        """From the source or, failing that, from an index."""
        if found := self.found(package):
            return found[1]
        if package not in self._summaries:
            registry = self._sources.registry(package.source) if package.is_known else None
            entry = registry and registry.entry(package, self._inputs)
            self._summaries[package] = summary(entry, package.source) if entry else None
        return self._summaries[package]

    def choose(self, parent: PackageId, dependency: Dependency) -> PackageId:
        source = self._sources.canonical(dependency.source)
        if source.startswith("path+") and parent.source.startswith("git+"):
            source = parent.source  # another package of the same commit
        package, reason = self._choose(parent, dependency._replace(source=source))
        package, reason = self._redirected(package) or (package, reason)
        self.reasons.setdefault(package, reason)
        return package

    def _choose(self, parent: PackageId, wanted: Dependency) -> tuple[PackageId, str]:
        if wanted.source.startswith("path+"):
            return self._by_path(wanted), f"the path dependency {wanted.source.removeprefix('path+')}"
        lockfile = self.lockfile
        patches = self._patches_for(wanted)
        named = lockfile.by_name.get(wanted.package, [])
        for patch in patches:
            if not patch.is_known:
                return patch, _PATCHED
        if parent not in self._locked_dependencies:
            self._locked_dependencies[parent] = lockfile.dependencies(parent)
        patched = {lockfile.entry(patch): patch for patch in patches}
        for pool in (self._locked_dependencies[parent], named):
            locked = newest([package for package in pool if package in patched or _meets(package, wanted)])
            if locked and locked in patched:
                return patched[locked], f"{_PATCHED}, {LOCKED}"
            if locked and self._is_binding(locked):
                # A patch that is newer than the lockfile applies only if it has the locked version.
                same = (patch for patch in patches if patch.version == locked.version)
                return next(((patch, _PATCHED) for patch in same), (locked, LOCKED))
        if patches:
            return patches[0], _PATCHED
        return self._by_requirement(wanted, parent)

    def _is_binding(self, locked: PackageId) -> bool:
        if locked in self._superseded:
            return False
        # Cargo ignores a published crate's own lockfile, so it counts only as a preference.
        return not is_unpacked_archive(self._layout.root) or self.found(locked) is not None

    def _on_disk(self, name: str, source: str, requirement: str) -> list[PackageId]:
        registry = self._sources.registry(source)
        if registry is None:
            return self._listed(name, source, requirement)
        if source not in self._cached:
            self._cached[source] = {}
            for package in registry.packages(self._inputs):
                self._cached[source].setdefault(package.name, []).append(package)
        return self._cached[source].get(name, [])

    def _listed(self, name: str, source: str, requirement: str = "") -> list[PackageId]:
        """The packages of this name in a path, git or vendored source."""
        if member := self._layout.members.get(source.removeprefix("path+")):
            return [PackageId(member[0], member[1], source)]
        key = name, requirement, source
        if key not in self._in_folders:
            found = {
                PackageId(entry[1].name, entry[1].version, source): entry
                for entry in self._sources.in_folders(*key, self._inputs)
            }
            self._found.update(found)
            self._in_folders[key] = list(found)
        return self._in_folders[key]

    def _by_path(self, wanted: Dependency) -> PackageId:
        try:
            listed = self._listed(wanted.package, wanted.source)
        except InputError:
            listed = []  # reported when its source is asked for
        fitting = [
            found
            for found in listed
            if found.name == wanted.package and matches(wanted.requirement, found.version)
        ]
        return fitting[0] if fitting else _unknown(wanted)

    def _by_requirement(self, wanted: Dependency, parent: PackageId | None = None) -> tuple[PackageId, str]:
        name, source, requirement = wanted.package, wanted.source, wanted.requirement
        lacking = "Cargo.lock is behind the manifests" if self.lockfile.exists else "there is no Cargo.lock"
        lacking += ", so Cargo may choose another"
        if source.startswith("git+") and "#" not in source:
            commit = git.fetched_commit(source, self._inputs)
            if commit is None:
                return _unknown(wanted), lacking
            source += f"#{commit}"
        earlier = [package for package in self._unlocked if package.name == name and package.source == source]
        package, where = self._best(self._on_disk(name, source, requirement), wanted, earlier), "on disk"
        if package is None or self._rivals(package, earlier):  # the index may have one that suits both
            indexed = self._best([*filter(None, [package]), *self._indexed(name, source)], wanted, earlier)
            if indexed != package:
                package, where = indexed, "in the cached index"
        if package is None:
            if parent and self._are_all_yanked(wanted):
                self._step_back([parent])
            return _unknown(wanted), lacking
        if parent:
            self._askers.setdefault(package, []).append((parent, wanted))
        self._settle(package, requirement, earlier)
        if rivals := self._rivals(package, earlier):
            self._step_back([asker for one in (package, *rivals) for asker, _ in self._askers.get(one, ())])
            lacking += (
                f"; another dependent needs {min(rivals).version}, and Cargo allows only one of the two"
            )
        suits = " and suits the Rust version" if package in self._held_back else ""
        if any(other.name == name for other in self._given_up):
            suits += " and whose dependencies can be met"
        return package, f"the newest version {where} that meets `{requirement or '*'}`{suits}; {lacking}"

    def _indexed(self, name: str, source: str, yanked: bool = False) -> list[PackageId]:
        registry = self._sources.registry(source)
        entries = registry.entries(name, self._inputs) if registry else []
        return [
            PackageId(name, entry["vers"], source) for entry in entries if bool(entry.get("yanked")) == yanked
        ]

    def _are_all_yanked(self, wanted: Dependency) -> bool:
        """For a requirement that no other version meets. If none at all does, the index may only be old."""
        yanked = self._indexed(wanted.package, wanted.source, yanked=True)
        return any(matches(wanted.requirement, package.version) for package in yanked)

    def _step_back(self, culprits: list[PackageId]) -> None:
        """At a dead end, gives up the latest choice that led there and has an alternative, if any."""
        for culprit in culprits:
            culprits += {asker for asker, _ in self._askers.get(culprit, ()) if asker not in culprits}
        for place, package in reversed(list(enumerate(self._unlocked))):
            if package in culprits and self._steps_back < _MOST_STEPS_BACK and self._has_alternative(package):
                # The versions that were ruled out after this choice may fit once it changes.
                later = {other.name for other in self._unlocked[place + 1 :]} - {package.name}
                self._given_up = [other for other in self._given_up if other.name not in later] + [package]
                self._steps_back += 1
                self._narrowed.clear()
                self.__dict__.pop("_requirements", None)  # some came from the package that is given up
                self._start_over()

    def _has_alternative(self, package: PackageId) -> bool:
        name, _, source = package
        return any(
            other != package
            and other not in self._given_up
            and all(matches(wanted.requirement, other.version) for _, wanted in self._askers.get(package, ()))
            for other in self._on_disk(name, source, "") + self._indexed(name, source)
        )

    def _start_over(self) -> NoReturn:
        self._unlocked.clear()
        self._askers.clear()
        self.reasons = {known: reason for known, reason in self.reasons.items() if reason == MEMBER}
        raise Reconsider

    @staticmethod
    def _rivals(package: PackageId, others: list[PackageId]) -> set[PackageId]:
        """The chosen versions that Cargo does not allow in one graph with this one."""
        return {
            other
            for other in others
            if other != package
            and other.source == package.source
            and are_compatible(other.version, package.version)
        }

    def _settle(self, package: PackageId, requirement: str, earlier: list[PackageId]) -> None:
        """Records a choice that the lockfile did not make. Each conflict starts things over only once."""
        self._requirements.setdefault(package.name, set()).add(requirement)
        locked = self._rivals(package, self.lockfile.by_name.get(package.name, [])) - self._superseded
        chosen = {(other, requirement) for other in self._rivals(package, earlier)} - self._narrowed
        if locked or chosen:
            self._superseded |= locked
            self._narrowed |= chosen
            self._start_over()
        if package not in earlier:
            self._unlocked.append(package)

    def _best(
        self, available: list[PackageId], wanted: Dependency, earlier: list[PackageId]
    ) -> PackageId | None:
        fitting = [
            package
            for package in available
            if matches(wanted.requirement, package.version) and package not in self._given_up
        ]
        if not fitting:
            return None
        best = self._fittest(fitting, wanted)
        # Among the versions that exclude each other, the one that the most dependents accept.
        others = self._requirements.get(best.name, ())
        support = {
            rival: (sum(matches(other, rival.version) for other in others), rival in earlier)
            for rival in fitting
            if are_compatible(rival.version, best.version)
        }
        most = max(support.values())
        return (
            best
            if support[best] == most
            else self._fittest([r for r in support if support[r] == most], wanted)
        )

    def _fittest(self, packages: list[PackageId], wanted: Dependency) -> PackageId:
        """The newest version among those with the fewest drawbacks. It stops at the first that has none."""
        if len(packages) == 1:
            return packages[0]
        drawbacks = {}
        for package in sorted(packages, key=lambda package: parse_version(package.version), reverse=True):
            drawbacks[package] = self._drawbacks(package, wanted)
            if not any(drawbacks[package]):
                break
        fittest = min(drawbacks, key=drawbacks.__getitem__)
        if any(too_new > drawbacks[fittest][1] for _, too_new in drawbacks.values()):
            self._held_back.add(fittest)
        return fittest

    def _drawbacks(self, package: PackageId, wanted: Dependency) -> tuple[bool, int]:
        """Whether Cargo would refuse it, and how many members' `rust-version` it is too new for."""
        manifest, registry = self.manifest(package), self._sources.registry(package.source)
        if manifest is None:
            return False, 0
        entry = registry and registry.entry(package, Inputs())
        is_refused = bool(entry and entry.get("yanked")) or any(
            feature not in manifest.features for feature in wanted.features if feature != "default"
        )
        needed = rust_version(manifest.about.get("rust-version", ""))
        return is_refused, sum(needed > ours for ours in self._rust_versions)

    def _substitute(self, entry: Dependency) -> list[PackageId]:
        """The package that a `[patch]` or `[replace]` entry stands for, if it can be told."""
        entry = entry._replace(source=self._sources.canonical(entry.source))
        if entry.source.startswith("path+"):
            return [self._by_path(entry)]
        known = self.lockfile.by_name.get(entry.package, []) + self.lockfile.unused_patches
        locked = [package for package in known if _meets(package, entry)]
        return locked or [self._by_requirement(entry)[0]]

    @cached_property
    def _patches(self) -> dict[tuple[str, str], dict[str, Dependency]]:
        patches: dict[tuple[str, str], dict[str, Dependency]] = {}
        path = os.path.join(self._layout.root, MANIFEST)
        for values in (self._layout.settings["patch"], self._config.table("patch")):
            tables = Fields(values, path, "patch.")
            for key in values:
                source = (
                    registry_source(key)
                    if "://" in key
                    else key
                    if key == PUBLIC_REGISTRY
                    else f"named+{key}"
                )
                for name in (table := tables.table(key)).values:
                    entry = read_dependency(table, name)
                    patches.setdefault((entry.package, _address(self._sources.canonical(source))), {})[
                        name
                    ] = entry
        return patches

    def _patches_for(self, wanted: Dependency) -> list[PackageId]:
        entries = self._patches.get((wanted.package, _address(wanted.source)), {}) if self._patches else {}
        # A patch whose version cannot be told is kept: the registry's crate must not stand in for it.
        return [
            patch
            for entry in entries.values()
            for patch in self._substitute(entry)
            if not patch.is_known or matches(wanted.requirement, patch.version)
        ]

    def _redirected(self, package: PackageId) -> tuple[PackageId, str] | None:
        for tree in self._config.values.get("paths", ()) if not package.source.startswith("path+") else ():
            for folder in git.manifests_naming(package.name, tree, self._inputs):
                for found in self._listed(package.name, f"path+{folder}"):
                    if found.name == package.name:
                        return found, "a `paths` override in Cargo's configuration"
        table = Fields(
            self._layout.settings["replace"], os.path.join(self._layout.root, MANIFEST), "replace."
        )
        for key in table.values if package.is_known else ():
            if is_meant(key, package.name, package.version):
                entry = read_dependency(table, key)._replace(
                    package=package.name, requirement=f"={package.version}"
                )
                return self._substitute(entry)[0], "a [replace] entry"
        return None


def lockfile_path(layout: WorkspaceLayout, config: Config) -> str:
    return config.text("resolver", "lockfile-path") or os.path.join(layout.root, "Cargo.lock")
