"""What the operations search, read and item share."""

import math
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Protocol, TypeVar

from grammar.errors import CbhError, InputError
from plugin.hooks import hooks_for
from plugin.operation import Arg, Context
from plugin.project_folder import start_of
from resolver.api.library import Library
from resolver.cargo import BuildOptions
from resolver.project import open_project

T = TypeVar("T")

Features = Annotated[
    tuple[str, ...], Arg("Answer as if these features were on.", flags=("-F",), terminal_only=True)
]
AllFeatures = Annotated[bool, Arg("As if all of the package's features were on.", terminal_only=True)]
NoDefaultFeatures = Annotated[bool, Arg("As if its default features were off.", terminal_only=True)]
Target = Annotated[str | None, Arg("Answer for this target triple, not the host's.", metavar="TRIPLE")]
Offline = Annotated[bool, Arg("Download nothing.", terminal_only=True)]
Wait = Annotated[
    bool, Arg("Index every crate that the question needs, however long it takes.", terminal_only=True)
]
ProcMacros = Annotated[
    bool, Arg("Also know what proc macros make. This builds and runs them.", terminal_only=True)
]

_SECONDS_VARIABLE = "CBH_SEARCH_SECONDS"
_SHARE_FOR_INDEXING = 0.85  # the rest is for starting up and for the query itself


def _search_seconds() -> float:
    seconds = os.environ.get(_SECONDS_VARIABLE) or "10"
    if not seconds.isdecimal():
        raise InputError(f"{_SECONDS_VARIABLE} must be a whole number, not {seconds!r}")
    return _SHARE_FOR_INDEXING * int(seconds)


class LookupRequest(Protocol):
    """The fields that say which workspace is asked, and for which build."""

    @property
    def manifest_path(self) -> str | None: ...
    @property
    def features(self) -> tuple[str, ...]: ...
    @property
    def all_features(self) -> bool: ...
    @property
    def no_default_features(self) -> bool: ...
    @property
    def target(self) -> str | None: ...
    @property
    def offline(self) -> bool: ...
    @property
    def wait(self) -> bool: ...
    @property
    def proc_macros(self) -> bool: ...


def ask(request: LookupRequest, context: Context, question: Callable[[Library], T]) -> T:
    """Puts a question to the workspace around the caller, and again if a catalog proves to be damaged."""
    options = BuildOptions(
        features=request.features,
        all_features=request.all_features,
        no_default_features=request.no_default_features,
        target=request.target,
        offline=request.offline,
        read_only=context.read_only,
    )
    start = start_of(context.cwd, request.manifest_path, needs_project=False)
    project = open_project(start, options, hooks_for(context))
    library = project.library
    library.announce = _on_stderr if context.is_command_line else context.progress
    library.is_resident = not context.is_command_line
    library.limit_time(math.inf if request.wait else _search_seconds())
    library.how_to_run = partial(_how_to_run, request, context)
    runner = None
    try:
        if request.proc_macros:
            from plugin.proc_macros.toolchain_runner import ToolchainRunner

            library.runner = runner = ToolchainRunner(project.workspace, context)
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
        if runner is not None:
            runner.close()
        project.close()


def _how_to_run(request: LookupRequest, context: Context, package: str) -> str:
    """A model's look-ups are read-only tools, so it has the tool that may build do the running."""
    if context.is_command_line:
        return "add `--proc-macros`"
    if context.is_python:
        return "pass `proc_macros=True`"
    import json

    chosen = {"manifest_path": request.manifest_path, "target": request.target}
    arguments = {"package": package, "proc_macros": True, "for_lookups": True}
    arguments |= {name: value for name, value in chosen.items() if value}
    return f"first call cargo_expand {json.dumps(arguments, ensure_ascii=False)}"


def _on_stderr(message: str) -> None:
    """Announces slow work when stderr is piped. A terminal shows the progress line instead."""
    if sys.stderr and not sys.stderr.isatty():
        print(message, file=sys.stderr, flush=True)
