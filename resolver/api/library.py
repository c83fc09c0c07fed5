"""The crates that a workspace can reach: their names, their dependencies, and which of their gates hold."""

import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final

from expander.incremental.inputs import source_paths
from grammar.errors import CbhError
from resolver.api.index import GENERATED, ApiItem, Impl
from resolver.api.index_pool import CrateRole, IndexedCrate, IndexPool
from resolver.api.std_items import SYSROOT
from resolver.api.stored_index import Extent, StoredIndex
from resolver.cache_files import short_hash
from resolver.cargo import CargoCrate, Workspace
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY
from resolver.cargo.packages import Package
from resolver.cargo.sysroot import HOW_TO_INSTALL, SysrootCrate

if TYPE_CHECKING:
    from expander.expanders.runner import ProcMacroRunner
    from resolver.api.script_choice import ScriptChoice

NO_STD_SOURCE: Final = f"the standard library's source is not installed; add it with `{HOW_TO_INSTALL}`"

# Names a crate to another process: a package and the name of a program in it, or nothing and a crate of std.
Address = tuple[tuple[str, str, str] | None, str]


class ApiCrate(IndexedCrate):
    """A crate with its index. With `layer`, it is the same crate as its rustdoc JSON describes it."""

    def __init__(
        self,
        library: "Library",
        crate: CargoCrate | SysrootCrate,
        layer: str = "",
        extent: Extent | None = None,
    ) -> None:
        self.library = library
        self.is_std = isinstance(crate, SysrootCrate)
        self.place = library.packages.get(crate.id) if isinstance(crate, CargoCrate) else None  # in the graph
        role: CrateRole = "std" if self.is_std else self.place.role if self.place else "outside"
        super().__init__(library, crate, role, layer, extent)
        self._holds: dict[int, bool | None] = {}

    @property
    def address(self) -> Address:
        source = self.crate
        if not isinstance(source, CargoCrate):
            return None, source.name
        is_program = self.role == "member" and source.target is not None and source.target.kind == "bin"
        return source.id[:], source.target.name if is_program and source.target else ""

    @cached_property
    def name(self) -> str:
        """What the workspace's code calls it."""
        uses = self.place.uses if self.place and self.role == "direct" else ()
        return next((use.extern_name for use in uses if use.extern_name), self.crate.name)

    @property
    def record(self) -> StoredIndex:
        if self._record is None and self.layer:
            from resolver.api.rustdoc_index import index_of_json

            is_editable = not self.crate.is_immutable
            sources = source_paths(self.library.crate(self.crate).record.seen) if is_editable else []
            self.adopt(index_of_json(self.layer, self.package, self.version, sources, self.library.may_write))
        return self._record or super().record

    def release(self) -> None:
        super().release()
        self._holds.clear()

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

    def note_reuse(self, shown: Iterable[ApiItem | Impl] | None = None) -> None:
        """Records that an answer may rest on the stored output of a proc macro.

        `shown` is what it has from this crate, or None for a listing or a miss, where any output counts.
        A macro may read what its input does not name, and only in a published crate can that not change.
        """
        if self.crate.is_immutable or not self.index.has_macro_outputs:
            return
        if shown is None or any(one.made_by or one.flags & GENERATED for one in shown):
            self.library.reused[self] = None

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
                is_locked = any(
                    one.name == declared.package and one.source != PUBLIC_REGISTRY for one in library.packages
                )
                if declared.source != PUBLIC_REGISTRY and not is_locked:
                    # A published crate of that name would be somebody else's.
                    raise CbhError(
                        f"{declared.package} is an optional dependency of {self.package} that is off; "
                        "turn it on with `--features` to read it"
                    )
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


class Library(IndexPool):
    def __init__(self, workspace: Workspace, fills_catalogs: bool = False) -> None:
        super().__init__(workspace, fills_catalogs)
        self.catalogs: dict[Any, Any] = {}  # the open ones by their scopes, for `search.coverage`
        self.searched: list[Any] = []  # the scopes that the current question has read
        self.search_seconds = self.deadline = math.inf  # the latter by `time.monotonic`
        self.is_resident = False  # the process stays, and may go on indexing after it has answered
        self.distrusts_catalogs = False
        self.sees_std = True
        self.has_mentioned_std = False  # that its source is missing
        self.announce: Callable[[str], None] = lambda message: None  # that a long wait begins
        self.runner: ProcMacroRunner | None = None  # only if the current question may run proc macros
        self.have_run: set[object] = set()  # the crates whose proc macros it has seen to
        self.lacking: dict[ApiCrate, None] = {}  # those whose proc macros may have more to add to its answer
        self.reused: dict[ApiCrate, None] = {}  # the editable ones whose stored outputs it has used
        self.how_to_run: Callable[[str], str] = lambda package: ""  # the asker's call that runs a package's
        self._crates: dict[object, ApiCrate] = {}

    def release(self) -> None:
        self.start_over()
        self.reads_one_item = False
        self.search_seconds = self.deadline = math.inf
        self.distrusts_catalogs = False
        self.runner = None
        self.have_run.clear()

    def start_over(self) -> None:
        """Forgets what the current question has found, and gives it its time again."""
        has_parsed = any(crate.was_built for crate in self.in_use)
        for crate in self.in_use:
            crate.release()
        if has_parsed:
            from expander.stack import let_go

            let_go()
        self.in_use.clear()
        self.searched.clear()
        self.lacking.clear()
        self.reused.clear()
        self.memo.clear()
        self.limit_time(self.search_seconds)

    def limit_time(self, seconds: float) -> None:
        """Limits the time that the current question may spend on filling catalogs."""
        self.search_seconds, self.deadline = seconds, time.monotonic() + seconds

    def hurry(self, seconds: float) -> None:
        """Leaves this question no more time for indexing than that, unless it is to wait."""
        if self.deadline < math.inf:
            self.deadline = min(self.deadline, time.monotonic() + seconds)

    def without_downloads(self) -> "Library":
        workspace = self.workspace
        if workspace.sources.download_ban():
            return self
        options = workspace.options._replace(offline=True)
        library = Library(Workspace.around(workspace.directory, options, self.hooks))
        library.announce = self.announce
        return library

    def without_std(self) -> "Library":
        """For a question that std's source adds nothing to but the time to index it."""
        library = Library(self.workspace)
        library.announce, library.sees_std = self.announce, False
        return library

    def for_catalogs(self, may_download: bool) -> "Library":
        library = Library(self.workspace if may_download else self.without_downloads().workspace, True)
        library.announce = self.announce
        return library

    def distrust_catalogs(self) -> None:
        """A catalog has proved to be damaged, so each is made again when it is next needed."""
        self.catalogs.clear()
        self.searched.clear()
        self.memo.clear()
        self.distrusts_catalogs = True

    @cached_property
    def packages(self) -> dict[PackageId, Package]:
        listed = self.workspace.packages.all() if self.workspace.members else []
        return {package.id: package for package in listed}

    @cached_property
    def toolchain(self) -> list[tuple[str, str]]:
        """Where std's source is, and its version."""
        return [(crate.directory, crate.version) for crate in self.workspace.sysroot.values()]

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all in the graph that decides how an item is named and whether it is built."""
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
        """A package's library has one `ApiCrate`, though a workspace may build it in several ways."""
        if isinstance(crate, SysrootCrate):
            return self._wrapped(crate.name, crate)
        if crate.id in self._crates:
            return self._crates[crate.id]
        return self.of_package(crate.id) if crate.id in self.packages else self._wrapped(crate.id, crate)

    def _wrapped(
        self, key: object, crate: CargoCrate | SysrootCrate, layer: str = "", extent: Extent | None = None
    ) -> ApiCrate:
        if key not in self._crates:
            self._crates[key] = ApiCrate(self, crate, layer, extent)
        return self._crates[key]

    def of_package(self, package: PackageId) -> ApiCrate:
        return self._crates.get(package) or self._wrapped(package, self.workspace.packages.library(package))

    def at(self, address: Address) -> ApiCrate:
        package, name = address
        if package is None:
            return self.named(name)
        if not name:
            return self.of_package(PackageId(*package))
        return next(crate for crate in self.own_crates(PackageId(*package)) if crate.address == address)

    def to_search(self, package: PackageId) -> ApiCrate:
        """The crate with the index that a catalog was filled from."""
        return self.with_extent(crate := self.of_package(package), crate.extent_to_search)

    def whole(self, crate: ApiCrate) -> ApiCrate:
        """The crate with every item in its index's tables, however long that takes for a giant one."""
        return self.with_extent(crate, Extent.WHOLE)

    def with_extent(self, crate: ApiCrate, extent: Extent) -> ApiCrate:
        return (
            crate if crate.extent is extent else self._wrapped((crate.crate, extent), crate.crate, "", extent)
        )

    def std(self, name: str) -> ApiCrate | None:
        crate = self.workspace.sysroot.get(name) if name in SYSROOT and self.sees_std else None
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
            for target in library.crate.package_targets()
            if target.kind == "bin"
        ]
        return [library, *programs] if library.crate.manifest.lib else programs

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
