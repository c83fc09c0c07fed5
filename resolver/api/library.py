"""The crates that a workspace can reach, each with its index, made when first needed."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Literal

from expander.incremental.inputs import source_paths
from grammar.errors import CbhError
from resolver.api.growing_index import GrowingIndex
from resolver.api.index import Index
from resolver.api.keys import macro_outputs_key
from resolver.api.std_items import SYSROOT
from resolver.api.stored_index import NO_NEEDS, Extent, IndexSlots, StoredIndex, source_size
from resolver.cache_files import short_hash
from resolver.cargo import CargoCrate, Hooks, Workspace
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY
from resolver.cargo.packages import Package, Role
from resolver.cargo.sysroot import HOW_TO_INSTALL, SysrootCrate

if TYPE_CHECKING:
    from expander.expanders.runner import ProcMacroRunner
    from resolver.api.script_choice import ScriptChoice

NO_STD_SOURCE: Final = f"the standard library's source is not installed; add it with `{HOW_TO_INSTALL}`"
_MOST_OPEN_FEATURES: Final = 100
_READS_IN_PART: Final = 3
_POLL_SECONDS: Final = 0.05

# Names a crate to another process: a package and the name of a program in it, or nothing and a crate of std.
Address = tuple[tuple[str, str, str] | None, str]


class ApiCrate:
    """A crate with its index. With `layer`, it is the same crate as its rustdoc JSON describes it.

    Without an `extent`, the crate's size and the library's purpose decide how much is indexed.
    """

    def __init__(
        self,
        library: "Library",
        crate: CargoCrate | SysrootCrate,
        layer: str = "",
        extent: Extent | None = None,
    ) -> None:
        self.library = library
        self.crate = crate
        self.layer = layer
        self._extent = extent
        self._growing: StoredIndex | None = None  # kept between questions, with the files that it has parsed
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
    def role(self) -> Role | Literal["std", "outside"]:
        return "std" if self.is_std else self.place.role if self.place else "outside"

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
    def slots(self) -> IndexSlots:
        return self._slots(self.extent)

    def _slots(self, extent: Extent) -> IndexSlots:
        return IndexSlots(self.crate, self.library.platform, self.role == "member", extent)

    @cached_property
    def size(self) -> int:
        """The bytes of its source. Zero for std and for members, which are always indexed whole."""
        if not isinstance(self.crate, CargoCrate) or self.role == "member":
            return 0
        return source_size(self.crate, self.library.may_write)

    @property
    def is_giant(self) -> bool:
        return self._is_larger_than(self.library.giant_bytes)

    def _is_larger_than(self, size: int) -> bool:
        with suppress(CbhError, OSError):  # its source is not there, or not yet
            return self.size > size
        return False

    @property
    def extent_to_search(self) -> Extent:
        """Bindings such as windows-sys are tens of times larger with all features than as they are built."""
        with suppress(CbhError):
            is_indirect = self.role == "indirect" and isinstance(self.crate, CargoCrate)
            if self.is_giant or (
                is_indirect
                and isinstance(self.crate, CargoCrate)
                and len(self.crate.manifest.features) > _MOST_OPEN_FEATURES
            ):
                return Extent.BUILT
        return Extent.WHOLE

    @property
    def extent(self) -> Extent:
        if self._extent is not None or self.layer:
            return self._extent or Extent.WHOLE
        library = self.library
        if self.is_giant:
            return Extent.BUILT if library.fills_catalogs else Extent.PARTIAL
        if library.reads_one_item and ("extent", self) not in library.memo:
            library.memo["extent", self] = Extent.PARTIAL if self._starts_in_part() else Extent.WHOLE
        return Extent(library.memo.get(("extent", self), Extent.WHOLE))

    def _starts_in_part(self) -> bool:
        """A large crate's first reads are quicker from a partial index. After a few, the whole one pays."""
        large = self.library.large_indirect_bytes if self.role == "indirect" else self.library.large_bytes
        if self._record is not None or not self._is_larger_than(large):
            return False
        if self.has_stored_outputs or self._slots(Extent.WHOLE).find():
            return False
        found = self._slots(Extent.PARTIAL).find()
        return not (
            found
            and isinstance(found.contents, GrowingIndex)
            and found.contents.times_grown >= _READS_IN_PART
        )

    @property
    def has_stored_outputs(self) -> bool:
        """Whether some of its proc macros have been run."""
        return isinstance(self.crate, CargoCrate) and os.path.isfile(macro_outputs_key(self.crate).path())

    def set_extent(self, extent: Extent) -> None:
        """Overrides the choice by size. Call it before the crate is indexed."""
        self._extent = extent

    @property
    def record(self) -> StoredIndex:
        if self._record is None and self.layer:
            from resolver.api.rustdoc_index import index_of_json

            is_editable = not self.crate.is_immutable
            sources = source_paths(self.library.crate(self.crate).record.seen) if is_editable else []
            self.adopt(index_of_json(self.layer, self.package, self.version, sources, self.library.may_write))
        elif self._record is None and self.extent is Extent.PARTIAL:
            self._open_partial()
        elif not self.is_indexed:
            self.library.wait_for(self)
            self._build()
        assert self._record is not None
        return self._record

    def _build(self) -> None:
        """Indexes the crate, or waits for the process that is already doing so."""
        from resolver.file_lock import try_lock

        hooks, may_write = self.library.hooks, self.library.may_write
        while not self.is_indexed:
            hooks.progress(f"indexing {self.package} {self.version}")
            with try_lock(self.slots.path, may_write) as is_ours:
                if is_ours:
                    self.adopt(self.slots.find() or self.slots.build(hooks.cancelled, may_write))
                    self.was_built = True
                    return
            if hooks.cancelled():
                raise CbhError("cancelled")
            time.sleep(_POLL_SECONDS)
            self.library.wait_for(self)

    def _open_partial(self) -> None:
        assert isinstance(self.crate, CargoCrate)
        found, kept = self.slots.find(), self._growing
        if found and kept and found.seen is kept.seen:  # the store still has what this one saved
            self.adopt(kept)
            return
        record = found or StoredIndex(GrowingIndex(self.size > self.library.huge_bytes), NO_NEEDS, {}, "")
        assert isinstance(record.contents, GrowingIndex)
        record.contents.attach(self.crate, self._on_growth)
        self.adopt(record)

    def _on_growth(self) -> None:
        self.library.hooks.progress(f"indexing part of {self.package} {self.version}")
        self.was_built = True

    def _save_growth(self, record: StoredIndex, index: GrowingIndex) -> None:
        if built := index.take_growth():
            saved = self.slots.put_built(built, record.needs, record.seen, self.library.may_write)
            self.library.keep_growing(self)
            self._growing = self._record = saved._replace(contents=index)
        if index.is_broken():
            self._growing = None

    def save(self) -> None:
        """Stores what a partial index has gained."""
        if self._record is not None and isinstance(self._record.contents, GrowingIndex):
            self._save_growth(self._record, self._record.contents)

    @property
    def index(self) -> Index:
        return (self._record or self.record).contents

    @property
    def is_indexed(self) -> bool:
        with suppress(CbhError):
            if self._record is None and self.extent is Extent.PARTIAL:
                return self.slots.find() is not None
            if self._record is None and (record := self.slots.find()):
                self.adopt(record)
        return self._record is not None

    def adopt(self, record: StoredIndex) -> None:
        self._record = record
        self.library.in_use.append(self)

    def release(self) -> None:
        """The next question checks the index again; meanwhile only the store's bounded memory holds it."""
        self.save()
        self._record, self.was_built = None, False
        self._holds.clear()

    def unload_index(self) -> None:
        """Frees the index if it can be read again, so that a search needs little memory."""
        if self._record is not None and self._record.path and self.extent is not Extent.PARTIAL:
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


class Library:
    """One that `fills_catalogs` has no partial indexes, since a catalog lists all of a crate."""

    # By the size of a dependency's source:
    large_bytes = 3 << 20  # its first few reads are from a partial index
    large_indirect_bytes = 1 << 18  # the same for an indirect one, which reads mostly just pass through
    giant_bytes = 6 << 20  # all of them are, and a search has it only as it is built
    huge_bytes = 16 << 20  # not even the text of the modules that are off is searched for impls

    def __init__(self, workspace: Workspace, fills_catalogs: bool = False) -> None:
        self.fills_catalogs = fills_catalogs
        self.workspace = workspace
        self.may_write = not workspace.options.read_only
        self.in_use: list[ApiCrate] = []
        self.catalogs: dict[Any, Any] = {}  # the open ones by their scopes, for `search.coverage`
        self.searched: list[Any] = []  # the scopes that the current question has read
        self.search_seconds = self.deadline = math.inf  # the latter by `time.monotonic`
        self.reads_one_item = False  # the current question needs no table of an index in full
        self.is_resident = False  # the process stays, and may go on indexing after it has answered
        self.wait_for: Callable[[ApiCrate], None] = lambda crate: None  # in case a worker is indexing it
        self.distrusts_catalogs = False
        self.sees_std = True
        self.has_mentioned_std = False  # that its source is missing
        self.announce: Callable[[str], None] = lambda message: None  # that a long wait begins
        self.runner: ProcMacroRunner | None = None  # only if the current question may run proc macros
        self.have_run: set[object] = set()  # the crates whose proc macros it has seen to
        self.lacking: dict[ApiCrate, None] = {}  # those whose proc macros may have more to add to its answer
        self.reused: dict[ApiCrate, None] = {}  # the editable ones whose stored outputs it has used
        self.how_to_run: Callable[[str], str] = lambda package: ""  # the asker's call that runs a package's
        self.memo: dict[Any, Any] = {}  # for the current question
        self._crates: dict[object, ApiCrate] = {}

    @property
    def hooks(self) -> Hooks:
        return self.workspace.sources.hooks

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

    def give_up_reading_in_part(self) -> bool:
        """Makes the rest of the question use whole indexes. True if what it has found so far is void."""
        was_in_part = any(not crate.is_giant and crate.extent is Extent.PARTIAL for crate in self.in_use)
        self.reads_one_item = False
        if was_in_part:
            for crate in self.in_use:
                crate.release()
            self.in_use.clear()
        for key in [key for key in self.memo if was_in_part or key[0] == "extent"]:
            del self.memo[key]
        return was_in_part

    def limit_time(self, seconds: float) -> None:
        """Limits the time that the current question may spend on filling catalogs."""
        self.search_seconds, self.deadline = seconds, time.monotonic() + seconds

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

    def keep_growing(self, crate: ApiCrate) -> None:
        """Parsed files are large, so only one crate keeps them for the next question."""
        for other in self._crates.values():
            if other is not crate:
                other._growing = None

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
    def platform(self) -> str:
        return repr(sorted(map(repr, self.workspace.platform(for_host=False).cfgs)))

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
