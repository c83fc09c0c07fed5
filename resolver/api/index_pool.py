"""How much of each crate is indexed, and the loading, building and release of that index."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Final, Literal

from grammar.errors import CbhError
from resolver.api.growing_index import GrowingIndex
from resolver.api.index import Index
from resolver.api.keys import macro_outputs_key
from resolver.api.stored_index import NO_NEEDS, Extent, IndexSlots, StoredIndex, source_size
from resolver.cargo import CargoCrate, Hooks, Workspace
from resolver.cargo.packages import Role
from resolver.cargo.sysroot import SysrootCrate

_MOST_OPEN_FEATURES: Final = 100
_READS_IN_PART: Final = 3
_POLL_SECONDS: Final = 0.05

CrateRole = Role | Literal["std", "outside"]


class IndexPool:
    """The indexes in use. With `fills_catalogs` none is partial, since a catalog lists all of a crate."""

    # By the size of a dependency's source:
    large_bytes = 3 << 20  # its first few reads are from a partial index
    large_indirect_bytes = 1 << 18  # the same for an indirect one, which reads mostly just pass through
    giant_bytes = 6 << 20  # all of them are, and a search has it only as it is built
    huge_bytes = 16 << 20  # not even the text of the modules that are off is searched for impls

    def __init__(self, workspace: Workspace, fills_catalogs: bool) -> None:
        self.fills_catalogs = fills_catalogs
        self.workspace = workspace
        self.may_write = not workspace.options.read_only
        self.in_use: list[IndexedCrate] = []
        self.reads_one_item = False  # the current question needs no table of an index in full
        self.wait_for: Callable[[Any], None] = lambda crate: None  # in case a worker is indexing it
        self.memo: dict[Any, Any] = {}  # for the current question
        self._last_grown: IndexedCrate | None = None

    @property
    def hooks(self) -> Hooks:
        return self.workspace.sources.hooks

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

    @cached_property
    def platform(self) -> str:
        return repr(sorted(map(repr, self.workspace.platform(for_host=False).cfgs)))

    def keep_growing(self, crate: "IndexedCrate") -> None:
        """Parsed files are large, so only one crate keeps them for the next question."""
        if self._last_grown is not None and self._last_grown is not crate:
            self._last_grown._growing = None
        self._last_grown = crate


class IndexedCrate:
    """Without an `extent`, the crate's size and the pool's purpose decide how much of it is indexed."""

    def __init__(
        self,
        pool: IndexPool,
        crate: CargoCrate | SysrootCrate,
        role: CrateRole,
        layer: str,
        extent: Extent | None,
    ) -> None:
        self.pool = pool
        self.crate = crate
        self.layer = layer  # a rustdoc JSON file that is indexed in place of the source
        self._extent = extent
        self._growing: StoredIndex | None = None  # kept between questions, with the files that it has parsed
        self.role = role
        self._record: StoredIndex | None = None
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
    def slots(self) -> IndexSlots:
        return self._slots(self.extent)

    def _slots(self, extent: Extent) -> IndexSlots:
        return IndexSlots(self.crate, self.pool.platform, self.role == "member", extent)

    @cached_property
    def size(self) -> int:
        """The bytes of its source. Zero for std and for members, which are always indexed whole."""
        if not isinstance(self.crate, CargoCrate) or self.role == "member":
            return 0
        return source_size(self.crate, self.pool.may_write)

    @property
    def is_giant(self) -> bool:
        return self._is_larger_than(self.pool.giant_bytes)

    def _is_larger_than(self, size: int) -> bool:
        with suppress(CbhError, OSError):  # its source is not there, or not yet
            return self.size > size
        return False

    @property
    def extent_to_search(self) -> Extent:
        """Bindings such as windows-sys are tens of times larger with all features than as they are built."""
        with suppress(CbhError):
            if self.is_giant or (
                self.role == "indirect"
                and isinstance(self.crate, CargoCrate)
                and len(self.crate.manifest.features) > _MOST_OPEN_FEATURES
            ):
                return Extent.BUILT
        return Extent.WHOLE

    @property
    def extent(self) -> Extent:
        if self._extent is not None or self.layer:
            return self._extent or Extent.WHOLE
        pool = self.pool
        if self.is_giant:
            return Extent.BUILT if pool.fills_catalogs else Extent.PARTIAL
        if pool.reads_one_item and ("extent", self) not in pool.memo:
            pool.memo["extent", self] = Extent.PARTIAL if self._starts_in_part() else Extent.WHOLE
        return Extent(pool.memo.get(("extent", self), Extent.WHOLE))

    def _starts_in_part(self) -> bool:
        """A large crate's first reads are quicker from a partial index. After a few, the whole one pays."""
        large = self.pool.large_indirect_bytes if self.role == "indirect" else self.pool.large_bytes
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
        if self._record is None and self.extent is Extent.PARTIAL:
            self._open_partial()
        elif not self.is_indexed:
            self.pool.wait_for(self)
            self._build()
        assert self._record is not None
        return self._record

    def _build(self) -> None:
        """Indexes the crate, or waits for the process that is already doing so."""
        from resolver.file_lock import try_lock

        hooks, may_write = self.pool.hooks, self.pool.may_write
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
            self.pool.wait_for(self)

    def _open_partial(self) -> None:
        assert isinstance(self.crate, CargoCrate)
        found, kept = self.slots.find(), self._growing
        if found and kept and found.seen is kept.seen:  # the store still has what this one saved
            self.adopt(kept)
            return
        record = found or StoredIndex(GrowingIndex(self.size > self.pool.huge_bytes), NO_NEEDS, {}, "")
        assert isinstance(record.contents, GrowingIndex)
        record.contents.attach(self.crate, self._on_growth)
        self.adopt(record)

    def _on_growth(self) -> None:
        self.pool.hooks.progress(f"indexing part of {self.package} {self.version}")
        self.was_built = True

    def _save_growth(self, record: StoredIndex, index: GrowingIndex) -> None:
        if built := index.take_growth():
            saved = self.slots.put_built(built, record.needs, record.seen, self.pool.may_write)
            self.pool.keep_growing(self)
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
        self.pool.in_use.append(self)

    def unload_index(self) -> None:
        """Frees the index if it can be read again, so that a search needs little memory."""
        if self._record is not None and self._record.path and self.extent is not Extent.PARTIAL:
            self._record = None

    def release(self) -> None:
        """The next question checks the index again; meanwhile only the store's bounded memory holds it."""
        self.save()
        self._record, self.was_built = None, False
