"""A Cargo project as it is now, with all that a process keeps in memory about it.

Every operation starts at `open_project`, which is the one place that decides whether that is still fresh.
"""

import _thread
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from expander.incremental.inputs import Inputs, is_unchanged
from resolver import store
from resolver.cargo import BuildOptions, Hooks, Workspace, confinement
from resolver.cargo.workspace_layout import package_folder

if TYPE_CHECKING:
    from expander.nameres.session import Session
    from resolver.api.library import Library

_MOST_IDLE = 4


class OpenProject:
    """It serves one caller at a time, from `open_project` until `close`. Its parts are made on first use."""

    def __init__(self, folder: str, has_manifest: bool, options: BuildOptions, hooks: Hooks) -> None:
        self.folder = folder
        self.has_manifest = has_manifest
        self.options = options
        self.unsaved: dict[str, str] = {}  # by path: text that stands in for the file during this call
        self._hooks = hooks
        self._inputs = Inputs()  # of the stored results that this call has loaded
        self._session: Session | None = None
        self._library: Library | None = None

    @cached_property
    def workspace(self) -> Workspace:
        """Without a manifest it has no members, but still reaches the toolchain and Cargo's caches."""
        return Workspace.around(self.folder, self.options, self._hooks)

    @property
    def library(self) -> "Library":
        """The API indexes and search catalogs."""
        if self._library is None:
            from resolver.api.library import Library

            self._library = Library(self.workspace)
        return self._library

    @property
    def session(self) -> "Session":
        """The crates that the expander has read. The published ones stay for the next call."""
        if self._session is None:
            from expander.nameres.session import Session

            self._session = Session()
            self._session.unsaved = self.unsaved
        return self._session

    def forget_session(self) -> None:
        self._session = None

    def load(self, key: store.Key) -> Any:
        """What `save` stored, or None once Cargo's files, a build or a published crate has changed."""
        self._inputs.include(self.workspace.all_inputs().seen)
        record = store.load(self._own(key), self._inputs)
        return record and record.value

    def save(self, key: store.Key, value: Any) -> None:
        """The value has to record the editable sources that it came from, and outlives edits to them."""
        self._inputs.include(self.workspace.all_inputs().seen)
        self._inputs.include(self._published_inputs().seen)
        if not self.options.read_only:
            store.save(self._own(key), self._inputs.seen, value, read_only=False)

    def _own(self, key: store.Key) -> store.Key:
        options = self.options._replace(read_only=False)
        return key._replace(identity=(key.identity, self.folder, options, confinement.current()))

    def _published_inputs(self) -> Inputs:
        """Even a published crate reads what can change, such as its build script's output."""
        inputs = Inputs()
        for unit in self._session.units.values() if self._session else ():
            if unit.crate.is_immutable:
                inputs.include(unit.inputs.seen)
        return inputs

    def _reopen(self, hooks: Hooks) -> bool:
        """False if the workspace has changed, and with it all that was derived from it."""
        if not self.workspace.is_fresh():
            return False
        if not is_unchanged(self._published_inputs().seen):
            self.forget_session()
        self.workspace.sources.hooks = hooks
        return True

    def close(self) -> None:
        """Keeps it for the next call. A project that is not closed is only forgotten."""
        self.unsaved.clear()
        self._inputs = Inputs()
        if self._library:
            self._library.release()
        if self._session:
            self._session.forget_editable()
        if "workspace" not in vars(self):
            return
        with _lock:
            for other in _idle.values() if self._session else ():
                other.forget_session()  # syntax trees are large
            _idle[self.folder, self.has_manifest, self.options] = self
            if len(_idle) > _MOST_IDLE:
                del _idle[next(iter(_idle))]


_idle: dict[tuple[str, bool, BuildOptions], OpenProject] = {}  # the least recently used first
_lock = _thread.allocate_lock()


def open_project(path: str, options: BuildOptions, hooks: Hooks) -> OpenProject:
    """The project around a file or folder: the one kept from an earlier call while that is fresh."""
    path = os.path.abspath(path)
    package = package_folder(path)
    key = package or (os.path.dirname(path) if os.path.isfile(path) else path), bool(package), options
    with _lock:
        kept = _idle.pop(key, None)
    return kept if kept and kept._reopen(hooks) else OpenProject(*key, hooks)


def forget_projects() -> None:
    """Frees the memory. The next call starts from the store, as a new process does."""
    with _lock:
        _idle.clear()
    store.RESIDENT.clear()
