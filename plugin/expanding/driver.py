"""Works out which code a request means, and expands it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from expander.crates import Crate
from expander.expansion import Expansion, Options, expand_beside, expand_crate, expand_module, find_module
from expander.failures import Status
from expander.incremental.separability import Outdated
from expander.incremental.text_cache import TextCache
from expander.nameres.calls import is_written
from expander.nameres.modules import Module, Unit
from expander.nameres.selected_items import NoSuchItem
from expander.nameres.session import Session
from expander.selection import Selection
from grammar.access import ACCESS
from grammar.errors import CbhError, InputError
from grammar.limits import LIMITS
from grammar.source import decode_source, read_source
from plugin.expanding.request import Request
from plugin.hooks import hooks_for
from plugin.operation import Context
from plugin.project_folder import start_of
from resolver.cargo import BuildOptions, CargoCrate, Workspace, lone_crate
from resolver.project import open_project
from resolver.store import Key

if TYPE_CHECKING:
    from plugin.proc_macros.toolchain_runner import ToolchainRunner


def normalized(request: Request, context: Context) -> Request:
    """`a.rs:3:5` is a position. As in cargo-expand, a bare path such as `net::Socket` names an item."""
    cwd, file = context.cwd, request.file
    if file and ":" in file and not os.path.isfile(os.path.join(cwd, file)):
        position = re.fullmatch(r"(.+?):([0-9]+)(?::([0-9]+))?:?", file)  # grep ends it with a colon
        if position is not None:
            if request.line is not None:
                raise InputError(f"`{file}` has a line already, so leave out {context.option('line')}")
            if int(position[2]) == 0:
                raise InputError(f"lines count from 1, so `{file}` is no position")
            file, column = position[1], int(position[3] or request.column or 0)
            request = request._replace(file=file, line=int(position[2]), column=column)
    is_path = all(
        segment.removeprefix("r#").isidentifier() for segment in (file or "").lstrip(":").split("::")
    )
    if file and is_path and not request.item and not os.path.isfile(os.path.join(cwd, file)):
        return request._replace(file=None, item=file)
    for name, number, least in (
        ("line", request.line, 1),
        ("column", request.column, 0),
        ("depth", request.depth, 0),
        ("offset", request.offset, 1),
    ):
        if number is not None and number < least:
            raise InputError(f"{context.option(name)} must be at least {least}, not {number}")
    if request.line is not None and file is None and request.code is None:
        raise InputError(f"{context.option('line')} needs the file that it is in")
    if request.column is not None and request.line is None:
        raise InputError(f"{context.option('column')} needs {context.option('line')}")
    if request.stdin and (file is None or file == "-" or request.code is not None):
        raise InputError("`--stdin` needs the file that the text stands for, and no `--code`")
    if request.watch and (request.stdin or file == "-"):
        raise InputError("`--watch` follows saved files, and standard input can be read only once")
    # A diff is of the whole file, so it takes a position's line.
    return request._replace(column=None) if request.diff else request


class Driver:
    """Use inside `with_deep_stack`. With `keeps_steps`, each step keeps its bindings and output."""

    def __init__(self, request: Request, context: Context, keeps_steps: bool = False) -> None:
        self.request = request
        self.context = context
        self.build = BuildOptions(
            request.features,
            request.all_features,
            request.no_default_features,
            request.target,
            request.cfg,
            request.offline,
            context.read_only,
        )
        has_file = request.file is not None and request.file != "-"
        self.file = os.path.normpath(os.path.join(context.cwd, request.file or "")) if has_file else None
        if self.file is not None and not (
            ACCESS.allows(self.file) and (request.stdin or os.path.isfile(self.file))
        ):
            read_source(self.file, 2021)  # raises the error that says why the file cannot be read
        start = self.file
        if request.manifest_path or (self.file is None and request.edition is None):
            start = start_of(context.cwd, request.manifest_path, needs_project=not _is_snippet(request))
        self.project = open_project(start or context.cwd, self.build, hooks_for(context))
        self.workspace = self.project.workspace if start and self.project.has_manifest else None
        selection = Selection(request.line, request.only, request.skip, request.depth, request.std)
        selection = selection._replace(
            is_for_reading=request.trace
            or request.std
            or request.readable
            or request.item is not None
            or request.column is not None,
            is_readable=request.readable,
        )
        self.options = Options(selection, request.item, not request.no_origin and request.column is None)
        self.session = self._std_session() if request.std else self.project.session
        if request.proc_macros and request.package is not None and not request.std:
            self.session = Session()  # the project's may have read that package without its proc macros
        if request.item is not None and not request.std:
            self.session = Session()  # an item is shown with its docs, which the project's session lacks
        self.session.unsaved = self.project.unsaved
        self.session.keeps_docs = request.item is not None
        self.session.cancelled = context.cancelled
        self.session.keeps_steps = keeps_steps or selection.is_partial()
        self.session.takes_every_step = request.stats
        self.remarks: list[str] = []
        if request.stdin and self.file is not None:
            unsaved = decode_source(self.file, self._input, 2021)
            self.project.unsaved[self.file] = unsaved.text
        self.runner: ToolchainRunner | None = None
        if request.proc_macros and self.workspace is not None:
            from plugin.proc_macros.recording_runner import RecordingRunner

            self.runner = RecordingRunner(self.workspace, context, self._called_proc_macros)

    def _called_proc_macros(self) -> list[CargoCrate]:
        """The crates of those that an expansion without them leaves in the selected code."""
        from copy import copy

        request, plain = self.request, copy(self)
        plain.runner, plain.session, plain.remarks = None, Session(), []
        plain.options = self.options._replace(text_cache=None)
        plain.session.unsaved = self.project.unsaved
        try:
            remarks = plain.expand().journal.remarks
        except NoSuchItem:
            return []
        homes = [
            remark.proc_macro.home
            for remark in remarks
            if remark.proc_macro is not None
            and self.options.selection.wants(remark.proc_macro, 1)
            and request.line in (None, remark.at.place().line)
        ]
        return [home.crate for home in homes if home is not None and isinstance(home.crate, CargoCrate)]

    def _unit(self, crate: Crate) -> Unit:
        unit = self.session.unit(crate)
        unit.proc_macros = self.runner
        return unit

    def expand(self) -> Expansion:
        """Tries again under `cfg(test)` if the line or the item exists only there."""
        try:
            expansion = self._expand()
        except NoSuchItem as error:
            in_tests = self._in_tests()
            if in_tests is None:
                raise error from None
            return in_tests
        return expansion if self._reaches_line(expansion) else self._in_tests() or expansion

    def _reaches_line(self, expansion: Expansion) -> bool:
        selection, records = self.options.selection, expansion.journal.records
        written = (record.call for record in records if record.parent is None and is_written(record.call))
        return selection.line is None or any(map(selection.covers, written))

    def _in_tests(self) -> Expansion | None:
        request, remarks = self.request, list(self.remarks)
        if request.tests or _is_snippet(request):
            return None
        self.request = request._replace(tests=True)
        self.remarks.clear()
        with suppress(CbhError):
            if self._reaches_line(expansion := self._expand()):
                self.remarks.append("only the tests have this code, so it is expanded with cfg(test)")
                return expansion
        self.request, self.remarks = request, remarks
        return None

    def expand_files(self, files: Iterable[str]) -> Iterator[Expansion]:
        """Each of the target's files on its own."""
        options = self.options
        try:
            for file in files:
                self.options = options
                yield self._file(file)
        finally:
            if self.runner is not None:
                self.runner.close()

    def targets(self, with_tests: bool = False) -> list[Crate]:
        """The chosen target, or else all those of the package, which is the file's if there is one."""
        r, workspace = self.request, self.workspace
        owner = next(iter(self._candidates(workspace, self.file)), None) if workspace and self.file else None
        if self.file is not None and (owner is None or r.edition is not None):
            return [self._lone(r.file or self.file)]
        if workspace is None:
            raise self._no_manifest()
        if r.lib or any(name is not None for name in (r.bin, r.example, r.test, r.bench)):
            return [self._selected(workspace)]
        if isinstance(owner, CargoCrate) and owner.id not in workspace.members.values():
            return [owner]
        return list(workspace.crates_of(owner.package if owner else r.package, with_tests))

    def expand_targets(self, crates: list[Crate]) -> Iterator[Expansion]:
        """For counting, one after another. What was read for one is dropped before the next."""
        self.session.takes_every_step = True
        selection = self.options.selection._replace(is_readable=True, is_for_reading=True)
        try:
            for crate in crates:
                self.session.forget_editable()
                yield expand_crate(self.session, self._unit(crate).crate, Options(selection, None, False))
        finally:
            if self.runner is not None:
                self.runner.close()

    def _no_manifest(self) -> InputError:
        return InputError(f"there is no Cargo.toml in {self.context.cwd}, above it or below it; name a file")

    def _expand(self) -> Expansion:
        try:
            return self._expand_request()
        finally:
            if self.runner is not None:
                self.runner.close()

    def _expand_request(self) -> Expansion:
        r = self.request
        if _is_snippet(r):
            expansion = self._snippet()
            is_unresolved = any(record.status is Status.UNRESOLVED for record in expansion.journal.records)
            if is_unresolved and self.workspace is None and self.file is None and r.edition is None:
                start_of(self.context.cwd, None)  # if several workspaces below may have the macro, names them
            return expansion
        is_whole = self.options.selection == Selection() and not (
            r.item or r.diff or self.session.keeps_steps or (r.proc_macros and (r.package or not self.runner))
        )
        if self.workspace is None or not is_whole or not self.context.reuses_text or self.project.unsaved:
            return self._file_or_crate()
        lists_calls = not self.context.is_plain_text
        key = Key("expand", (tuple(r), self.context.cwd, lists_calls, sorted(LIMITS.values().items())))
        repeats = self.runner.repeats if self.runner is not None else None
        try:
            return self._incrementally(key, TextCache(self.project.load(key), lists_calls, repeats))
        except Outdated:
            if self.runner is not None:  # a macro may remember the calls so far
                self.runner.close()
                self.session.forget_editable()
            return self._incrementally(key, TextCache(None, lists_calls))

    def _incrementally(self, key: Key, text_cache: TextCache) -> Expansion:
        self.options = self.options._replace(text_cache=text_cache)
        expansion = self._file_or_crate()
        if self.options.text_cache is not None:
            data = text_cache.updated(expansion.unit, expansion.journal, expansion.printer)
            if data is not None:
                self.project.save(key, data)
        return expansion

    def _file_or_crate(self) -> Expansion:
        if self.file is not None:
            return self._file(self.file)
        if self.workspace is None:
            raise self._no_manifest()
        return expand_crate(self.session, self._unit(self._selected(self.workspace)).crate, self.options)

    def close(self) -> None:
        """Once nothing more is asked of the expansion, what it read can serve the next one."""
        self.project.close()

    def _std_session(self) -> Session:
        sysroot = self.project.workspace.sysroot
        if not sysroot:
            raise CbhError("std's source is not installed; add it with `rustup component add rust-src`")
        return Session(sysroot)

    def _selected(self, workspace: Workspace) -> Crate:
        r = self.request
        return workspace.select(r.package, r.lib, r.bin, r.example, r.test, r.bench, r.tests)

    def _lone(self, path: str) -> Crate:
        crate = lone_crate(path, int(self.request.edition or 2021), self.build._replace(cfg=self._lone_cfg()))
        crate.root = os.path.normpath(os.path.join(self.context.cwd, path))
        return crate

    def _lone_cfg(self) -> tuple[str, ...]:
        return (*self.build.cfg, "test") if self.request.tests else self.build.cfg

    def _candidates(self, workspace: Workspace, file: str) -> Iterable[Crate]:
        r = self.request
        if r.package or r.lib or any(name is not None for name in (r.bin, r.example, r.test, r.bench)):
            return [self._selected(workspace)]
        return (crate for crate in workspace.candidates(file) if not r.tests or crate.cfg("test", None))

    def _module(self, file: str) -> Module | None:
        if self.workspace is None:
            return self.session.unit(self._lone(self.request.file or file)).root
        for search_everywhere in (False, True):
            for crate in self._candidates(self.workspace, file):
                module = find_module(self.session, self._unit(crate).crate, file, search_everywhere)
                if module is not None:
                    return module
        return None

    def _file(self, file: str) -> Expansion:
        module = self._module(file)
        if module is not None:
            return expand_module(module, self.options)
        assert self.workspace is not None
        self.options = self.options._replace(text_cache=None)
        crate = next(iter(self._candidates(self.workspace, file)), None)
        if crate is None or self.request.edition is not None:
            return expand_module(self.session.unit(self._lone(self.request.file or file)).root, self.options)
        self.remarks.append(
            f"no target declares this file as a module under these features and cfgs, "
            f"so it is read as if it followed the root of `{crate.name}`"
        )
        unit = self._unit(crate)
        return expand_beside(unit.root, self.session.read(file, unit), self.options)

    def _snippet(self) -> Expansion:
        module = self._module(self.file) if self.file is not None else None
        if module is None and self.workspace is not None:
            module = self._unit(self._snippet_crate(self.workspace)).root
        if module is None:
            crate = self._lone("-")
            self.project.unsaved[crate.root] = ""
            module = self.session.unit(crate).root
        name = "<stdin>" if self.request.code is None else "<code>"
        source = decode_source(name, self._input, module.unit.crate.edition)
        as_items = expand_beside(module, source, self.options)
        if not _misplaced_calls(as_items) or "fn main" in source.text:
            return as_items
        # `info!("x");` reads as an item too, and only its expansion tells that it is a statement.
        as_block = expand_beside(module, source, self.options, is_block=True)
        return as_block if _misplaced_calls(as_block) <= _misplaced_calls(as_items) else as_items

    @cached_property
    def _input(self) -> bytes:
        code = self.request.code
        return (
            sys.stdin.buffer.read(LIMITS.file_bytes + 1)
            if code is None
            else code.encode(errors="surrogateescape")
        )

    def _snippet_crate(self, workspace: Workspace) -> Crate:
        """With nothing chosen, any target will do: they share their dependencies."""
        try:
            return self._selected(workspace)
        except InputError:
            found = next(
                iter(self._candidates(workspace, os.path.join(workspace.directory, "src", "lib.rs"))), None
            )
            if found is None:
                raise
            return found


def _is_snippet(request: Request) -> bool:
    return request.code is not None or request.file == "-"


def _misplaced_calls(expansion: Expansion) -> int:
    """How many calls wrote something that cannot stand where they do."""
    failures = [record.failure for record in expansion.journal.records if record.failure is not None]
    return sum(failure.is_misplaced for failure in failures)
