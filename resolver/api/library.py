"""The crates that a workspace can reach, each with its index, made when first needed."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final

from grammar.errors import CbhError
from resolver.api.index import Index
from resolver.api.std_names import SYSROOT
from resolver.api.stored_index import IndexSlots, StoredIndex
from resolver.cargo import CargoCrate, Hooks, Workspace
from resolver.cargo.lockfile import PackageId
from resolver.cargo.packages import Package
from resolver.cargo.sysroot import HOW_TO_INSTALL, SysrootCrate
from resolver.store import short_hash

if TYPE_CHECKING:
    from resolver.api.script_choice import ScriptChoice
    from resolver.api.search.catalog import Catalog

NO_STD_SOURCE: Final = f"the standard library's source is not installed; add it with `{HOW_TO_INSTALL}`"
_MOST_OPEN_FEATURES: Final = 100


class ApiCrate:
    """A crate with its index. With `layer`, it is the same crate as its rustdoc JSON describes it.

    A `narrow` one has only what the workspace's features turn on.
    """

    def __init__(
        self, library: "Library", crate: CargoCrate | SysrootCrate, layer: str = "", narrow: bool = False
    ) -> None:
        self.library = library
        self.crate = crate
        self.layer = layer
        self.narrow = narrow
        self.is_std = isinstance(crate, SysrootCrate)
        self.place = library.packages.get(crate.id) if isinstance(crate, CargoCrate) else None  # in the graph
        self._record: StoredIndex | None = None
        self._holds: dict[int, bool | None] = {}
        self.was_built = False  # by the current question

    def __repr__(self) -> str:
        return f"<{self.package} {self.version}>"

    @property
    def package(self) -> str:
        return self.crate.package

    @property
    def version(self) -> str:
        return self.crate.version

    @property
    def role(self) -> str:
        """member, direct, indirect, inactive, std, or outside."""
        return "std" if self.is_std else self.place.role if self.place else "outside"

    @cached_property
    def name(self) -> str:
        """What the workspace's code calls it."""
        uses = self.place.uses if self.place and self.role == "direct" else ()
        return next((use.extern_name for use in uses if use.extern_name), self.crate.name)

    @cached_property
    def slots(self) -> IndexSlots:
        return IndexSlots(
            self.crate, self.library.platform, with_private=self.role == "member", narrow=self.narrow
        )

    @property
    def record(self) -> StoredIndex:
        if self._record is None and self.layer:
            from resolver.api.rustdoc_index import layer_record

            self.adopt(layer_record(self))
        elif not self.is_indexed:
            hooks = self.library.hooks
            hooks.progress(f"indexing {self.package} {self.version}")
            self.adopt(self.slots.build(hooks.cancelled, self.library.may_write))
            self.was_built = True
        assert self._record is not None
        return self._record

    @property
    def index(self) -> Index:
        return (self._record or self.record).contents

    @property
    def is_indexed(self) -> bool:
        with suppress(CbhError):
            if self._record is None and (record := self.slots.find()):
                self.adopt(record)
        return self._record is not None

    def adopt(self, record: StoredIndex) -> None:
        self._record = record
        self.library.in_use.append(self)

    def release(self) -> None:
        """The next question checks the index again; meanwhile only the store's bounded memory holds it."""
        self._record, self.was_built = None, False
        self._holds.clear()

    def put_down(self) -> None:
        """Within a question that goes through all crates: frees the index if it can be read again."""
        if self._record is not None and self._record.path:
            self._record = None

    def holds(self, gate: int) -> bool | None:
        """Whether the workspace builds what is behind a gate; None if only a build script knows."""
        if gate not in self._holds:
            self._holds[gate] = self.index.gate(gate).holds(self._expected_cfg)
        return self._holds[gate]

    def _expected_cfg(self, name: str, value: str | None) -> bool | None:
        holds = self.crate.cfg(name, value)
        chosen = self.choice(name) if holds is None and value is not None else None
        return False if chosen and value in chosen.rivals else holds

    def choice(self, name: str) -> "ScriptChoice | None":
        """The value that the features point to, for a cfg that a build script has yet to set."""
        key = "choice", self, name
        if key not in self.library.memo and isinstance(self.crate, CargoCrate):
            from resolver.api.script_choice import choice

            self.library.memo[key] = choice(self.crate, self.index, name)
        return self.library.memo.get(key)

    def holds_in_tests(self, gate: int) -> bool:
        """Only a member's tests are ever built."""

        def cfg(name: str, value: str | None) -> bool | None:
            return name == "test" or self.crate.cfg(name, value)

        return self.role == "member" and bool(self.index.gate(gate).holds(cfg))

    def file(self, number: int) -> str:
        with suppress(CbhError):  # rustdoc JSON may stand in for a source that cannot be had
            return os.path.join(self.crate.directory, self.index.files[number])
        return self.index.files[number]

    def dependency(self, name: str, even_if_off: bool = False) -> "ApiCrate | None":
        """The crate that a path in this crate starts at."""
        library = self.library
        if name.startswith("$"):
            below = (other for other in self.below if other.package == name[1:])
            return library.std(name[1:]) or next(below, None)
        found = self.crate.dependencies.get(name)
        if found is not None:
            return library.crate(found)
        if self.role == "member":  # its tests have the dev-dependencies too
            for other in library.direct:
                uses = other.place.uses if other.place else ()
                if any(
                    (use.member, use.kind, use.extern_name) == (self.package, "dev", name) for use in uses
                ):
                    return other
        if name in SYSROOT or not even_if_off or not isinstance(self.crate, CargoCrate):
            return library.std(name)
        for declared in self.crate.manifest.dependencies:
            if declared.kind == "normal" and declared.name.replace("-", "_") == name:
                requirement = declared.requirement.strip() or "*"
                return library.named(f"{declared.package}@{'^' * requirement[0].isdigit()}{requirement}")
        return None

    @property
    def below(self) -> "list[ApiCrate]":
        """Its dependencies and theirs, the nearest first, as far as they are known without a download."""
        source, library = self.crate, self.library
        if not isinstance(source, CargoCrate):
            return list(map(library.crate, source.dependencies.values()))
        key = "below", self, id(source.build.graph)  # which grows as sources arrive
        if key not in library.memo:
            queue = list(source.dependencies.values())
            seen = set(queue)
            for crate in queue:
                for link in source.build.unit(crate.id, crate.for_host)[1]:
                    other = source.build.crate(PackageId(*link.node[0]), link.node[1])
                    if link.kind == "normal" and other not in seen:
                        seen.add(other)
                        queue.append(other)
            library.memo[key] = list(map(library.crate, queue)), source.build.graph
        crates: list[ApiCrate] = library.memo[key][0]
        return crates


class Library:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.may_write = not workspace.options.read_only
        self.in_use: list[ApiCrate] = []
        self.catalogs: dict[str, Catalog] = {}
        self.distrusts_catalogs = False
        self.announce: Callable[[str], None] = lambda message: None  # that a long wait begins
        self.memo: dict[Any, Any] = {}  # for the current question
        self._crates: dict[object, ApiCrate] = {}

    @property
    def hooks(self) -> Hooks:
        return self.workspace.sources.hooks

    def release(self) -> None:
        for crate in self.in_use:
            crate.release()
        self.in_use.clear()
        self.distrusts_catalogs = False
        self.memo.clear()

    def without_downloads(self) -> "Library":
        workspace = self.workspace
        if workspace.sources.download_ban():
            return self
        options = workspace.options._replace(offline=True)
        library = Library(Workspace.around(workspace.directory, options, self.hooks))
        library.announce = self.announce
        return library

    def distrust_catalogs(self) -> None:
        """After one proved to be damaged: each is made anew when next needed."""
        self.catalogs.clear()
        self.memo.clear()
        self.distrusts_catalogs = True

    @cached_property
    def packages(self) -> dict[PackageId, Package]:
        listed = self.workspace.packages.all() if self.workspace.members else []
        return {package.id: package for package in listed}

    @cached_property
    def platform(self) -> str:
        return repr(sorted(map(repr, self.workspace.platform(for_host=False).cfgs)))

    @cached_property
    def toolchain(self) -> list[tuple[str, str]]:
        """Where std's source is, and its version."""
        return [(crate.directory, crate.version) for crate in self.workspace.sysroot.values()]

    @cached_property
    def fingerprint(self) -> str:
        """Of all in the graph that decides how an item is named and whether it is built."""
        members = list(self.workspace.members.values())
        crates = [crate.crate for crate in (*map(self.of_package, members), *self.direct)]
        builds = {crate.build: None for crate in crates if isinstance(crate, CargoCrate)}
        units = [
            (node, sorted(features), links, node[0] in members or build.manifest_hash(PackageId(*node[0])))
            for build in builds
            for node, (features, links) in build.graph.units.items()
        ]
        targets = [self.workspace.member_manifest(member)[3:9] for member in members]
        return short_hash(repr((self.platform, list(self.packages.values()), units, targets, self.toolchain)))

    def crate(self, crate: CargoCrate | SysrootCrate) -> ApiCrate:
        """One for each library, though a workspace may build it in several ways."""
        if isinstance(crate, SysrootCrate):
            return self._wrapped(crate.name, crate)
        if crate.id in self._crates:
            return self._crates[crate.id]
        return self.of_package(crate.id) if crate.id in self.packages else self._wrapped(crate.id, crate)

    def _wrapped(
        self, key: object, crate: CargoCrate | SysrootCrate, layer: str = "", narrow: bool = False
    ) -> ApiCrate:
        if key not in self._crates:
            self._crates[key] = ApiCrate(self, crate, layer, narrow)
        return self._crates[key]

    def of_package(self, package: PackageId) -> ApiCrate:
        return self._crates.get(package) or self._wrapped(package, self.workspace.packages.library(package))

    def to_search(self, package: PackageId) -> ApiCrate:
        """Bindings such as windows-sys are tens of times larger with all features than as they are built."""
        crate = self.of_package(package)
        with suppress(CbhError):
            assert isinstance(crate.crate, CargoCrate)
            if crate.role == "indirect" and len(crate.crate.manifest.features) > _MOST_OPEN_FEATURES:
                return self._wrapped((package, "narrow"), crate.crate, narrow=True)
        return crate

    def std(self, name: str) -> ApiCrate | None:
        crate = self.workspace.sysroot.get(name) if name in SYSROOT else None
        return None if crate is None else self.crate(crate)

    def layer_of(self, crate: ApiCrate) -> ApiCrate | None:
        """The crate as rustdoc JSON that is on disk already describes it."""
        if not isinstance(crate.crate, CargoCrate) or crate is not self.crate(crate.crate):
            return None
        for path in self.workspace.packages.rustdoc_json(crate.crate):
            layer = self._wrapped((crate.crate.id, path), crate.crate, path)
            if layer.index.items:
                return layer
        return None

    def own_crates(self, member: PackageId) -> list[ApiCrate]:
        """A member's library, then its programs."""
        library = self.of_package(member)
        assert isinstance(library.crate, CargoCrate)
        programs = [
            self._wrapped((member, target), library.crate.build.crate(member, False, target))
            for target in self.workspace.targets(library.crate)
            if target.kind == "bin"
        ]
        return [library] * (library.crate.manifest.lib is not None) + programs

    def all_named(self, spec: str, download: bool = True) -> list[ApiCrate]:
        """What `NAME[@VERSION]` means, where NAME is a package's, a crate's or `crate`."""
        workspace = self.workspace
        name = spec.partition("@")[0]
        if name in SYSROOT:
            crate = self.std(name)
            if crate is None:
                raise CbhError(NO_STD_SOURCE)
            if spec not in (name, f"{name}@{crate.version}"):
                raise CbhError(f"{spec} is not installed; this toolchain has {name} {crate.version}")
            return [crate]
        if name == "crate":
            return self.own_crates(workspace.library().id)
        if not workspace.members or not (matching := workspace.packages.matching(spec)):
            if own := [c for m in workspace.members.values() for c in self.own_crates(m) if c.name == spec]:
                return own
        elif matching[0].role == "member":
            return self.own_crates(matching[0].id)
        return [self.of_package(workspace.packages.choose(spec, download))]

    def named(self, spec: str, download: bool = True) -> ApiCrate:
        found = self.all_named(spec, download)
        if not found:
            raise CbhError(f"{spec} has neither a library nor a program")
        return found[0]

    @cached_property
    def members(self) -> list[ApiCrate]:
        return [crate for member in self.workspace.members.values() for crate in self.own_crates(member)]

    @cached_property
    def direct(self) -> list[ApiCrate]:
        return [self.of_package(package.id) for package in self.packages.values() if package.role == "direct"]
