"""What the operations search, read and item share."""

import sys
from collections.abc import Callable
from typing import TypeVar

from grammar.errors import CbhError
from plugin.hooks import hooks_for
from plugin.operation import Context
from resolver.api.library import Library, open_library
from resolver.cargo import BuildOptions

T = TypeVar("T")


def ask(context: Context, target: str | None, offline: bool, question: Callable[[Library], T]) -> T:
    """Puts a question to the workspace around the caller, and again if a catalog proves to be damaged."""
    options = BuildOptions(target=target, offline=offline, read_only=context.read_only)
    library = open_library(context.cwd, options, hooks_for(context))
    try:
        return question(library)
    except Exception as error:
        sqlite3 = sys.modules.get("sqlite3")  # not imported for most reads
        if sqlite3 is None or not isinstance(error, sqlite3.Error):
            raise
        library.distrust_catalogs()
        try:
            return question(library)
        except sqlite3.Error as again:
            raise CbhError(f"the search index cannot be used ({again}); it needs SQLite with FTS5") from None
    finally:
        library.release()
