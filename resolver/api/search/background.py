"""Finishes a scope's catalogs in another process, which lives no longer than the server that started it."""

import marshal
import os
import subprocess
import sys
from contextlib import suppress
from threading import Thread

from resolver.api.library import Library
from resolver.api.search.cataloguing import complete
from resolver.api.search.parallel_indexing import setting_of, workspace_from_stdin
from resolver.api.search.stored_catalogs import ScopeKind, SearchScope, StoredCatalogs
from resolver.child_process import python_command

_LOWER_PRIORITY = 10

_processes: dict[str, "subprocess.Popen[bytes]"] = {}  # by the path of the scope's first catalog


def is_under_way(stored: StoredCatalogs) -> bool:
    return stored.path(0) in _processes


def go_on_with(library: Library, stored: StoredCatalogs) -> None:
    if is_under_way(stored):
        return
    path, nowhere = stored.path(0), subprocess.DEVNULL
    with suppress(OSError):  # then later searches do the work
        process = subprocess.Popen(
            python_command(__name__), stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere
        )
        _processes[path] = process
        request = setting_of(library.workspace) + marshal.dumps((stored.scope.kind.value, stored.scope.crate))
        Thread(target=_see_through, args=(path, request), daemon=True).start()


def _see_through(path: str, request: bytes) -> None:
    with suppress(OSError), _processes[path] as process:
        assert process.stdin
        process.stdin.write(request)
        process.stdin.flush()
        process.wait()
    del _processes[path]


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(_LOWER_PRIORITY)
    library = Library(workspace_from_stdin())
    kind, crate = marshal.load(sys.stdin.buffer)
    Thread(target=_end_with_parent, daemon=True).start()
    try:
        complete(library, [StoredCatalogs(library, SearchScope(ScopeKind(kind), crate))])
    finally:
        os._exit(0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
