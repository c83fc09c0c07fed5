"""The public calls. Each turns its arguments into an operation's request, as the other front ends do."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar, Unpack

from cargo_by_harness._options import (
    ExpandOptions,
    InlineOptions,
    LintOptions,
    Path,
    ReadOptions,
    SearchOptions,
    SnippetOptions,
)
from expander.stack import never_freeze, with_deep_stack
from grammar.errors import CbhError, InputError
from plugin.expanding.json_data import ExpandReport, report_of
from plugin.lookup.text import miss_text
from plugin.operation import Context
from plugin.operations import expand as expanding
from plugin.operations import inline as inlining
from plugin.operations import lint as linting
from plugin.operations import read as reading
from plugin.operations import search as searching
from plugin.service.arguments import validate
from resolver.api.read.answer_types import ItemAnswer, NoAnswer
from resolver.api.search.hits import Hits
from resolver.cargo.workspace_layout import MANIFEST

T = TypeVar("T")

# The caches in memory, the limits and the record of files read belong to the process, so calls take turns.
_ONE_AT_A_TIME = threading.Lock()


class ItemNotFound(CbhError):
    """`read` found no such item. The message says why, and `suggestions` are the nearest real paths."""

    def __init__(self, message: str, suggestions: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.suggestions = suggestions


def expand(code: str, *, edition: int = 2021, **options: Unpack[SnippetOptions]) -> ExpandReport:
    """Expands Rust code that stands alone: a file's items, or statements. No Cargo project is read."""
    if not isinstance(code, str):
        raise InputError(f"`code` must be a string, not {type(code).__name__}")
    return _expand(os.getcwd(), {**options, "code": code, "edition": edition or 2021})


class Project:
    """A Cargo package or workspace, given by its folder or its Cargo.toml.

    Every call sees the files as they are then. Relative paths start from the project's folder.
    """

    def __init__(self, path: Path = ".") -> None:
        full = os.path.abspath(path)
        is_manifest = os.path.basename(full) == MANIFEST and os.path.isfile(full)
        if not is_manifest and not os.path.isdir(full):
            raise InputError(f"{full} is neither a folder nor a {MANIFEST}")
        self.folder = os.path.realpath(os.path.dirname(full) if is_manifest else full)

    def __repr__(self) -> str:
        return f"Project({self.folder!r})"

    def expand(self, file: Path | None = None, **options: Unpack[ExpandOptions]) -> ExpandReport:
        """Expands a file, a snippet given as `code`, or else a whole target. See `ok` for failed calls."""
        if file == "-":
            raise InputError("standard input is not read: pass the text as `code`")
        return _expand(self.folder, {**options, "file": file})

    def lint(self, file: Path | None = None, **options: Unpack[LintOptions]) -> linting.LintReport:
        """Checks the `macro_rules!` definitions in a file, or else in all the package's targets."""
        request = _request(linting.Request, {**options, "file": file})
        return _call(self.folder, lambda context: linting.run(request, context))

    def inline(self, name: str, **options: Unpack[InlineOptions]) -> inlining.InlineReport:
        """Replaces every call of one of the workspace's macros. Only with `write=True` does a file change."""
        request = _request(inlining.Request, {**options, "name": name})
        return _call(self.folder, lambda context: inlining.run(request, context))

    def read(self, item: str, **options: Unpack[ReadOptions]) -> ItemAnswer:
        """Reads an item at the locked version, by its path or a search's ID. Raises `ItemNotFound`."""
        request = _request(reading.Request, {**options, "item": [item]})
        (answer,) = _call(self.folder, lambda context: reading.run(request, context)).answers
        if isinstance(answer, NoAnswer):
            if answer.is_unavailable:  # a download failed, so the item may well exist
                raise CbhError(miss_text(answer))
            raise ItemNotFound(miss_text(answer), answer.suggestions)
        return answer

    def search(self, query: str, **options: Unpack[SearchOptions]) -> Hits:
        """Finds items in the workspace, its dependencies and std, best first."""
        request = _request(searching.Request, {**options, "query": query})
        return _call(self.folder, lambda context: searching.run(request, context))


def _expand(folder: str, arguments: dict[str, Any]) -> ExpandReport:
    if "for_lookups" in arguments:
        raise InputError("there is no `for_lookups` here: give `proc_macros=True` to `read` or `search`")
    request = _request(expanding.OPERATION.request, arguments)
    # The trees are dropped on the deep stack too, and only plain data leaves it.
    return _call(folder, lambda context: with_deep_stack(lambda: report_of(expanding.run(request, context))))


def _request(request: type, arguments: Mapping[str, object]) -> Any:
    def as_json(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return list(value) if isinstance(value, tuple) else value

    given = {name: as_json(value) for name, value in arguments.items()}
    if isinstance(given.get("edition"), int):
        given["edition"] = str(given["edition"])
    return validate(request, given, for_model=False)


def _log_progress(message: str) -> None:
    logging.getLogger("cargo_by_harness").info("%s", message)


def _call(folder: str, operation: Callable[[Context], T]) -> T:
    """The work has a thread of its own, so that Ctrl-C cancels it and it keeps its turn until it stops."""
    abandoned = threading.Event()
    outcome: Future[T] = Future()

    def work() -> None:
        with _ONE_AT_A_TIME:
            try:
                never_freeze()
                context = Context(folder, abandoned.is_set, progress=_log_progress, is_python=True)
                outcome.set_result(operation(context))
            except BaseException as error:
                outcome.set_exception(error)

    try:
        threading.Thread(target=work, name="cargo_by_harness", daemon=True).start()
        return outcome.result()
    finally:
        abandoned.set()
