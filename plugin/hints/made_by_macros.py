"""Runs the proc macros that make what an error is about, so that the other rules know it.

The build has just run them. Only the calls on the types in question are run, in the build's sandbox, and
only in the first half of the time that hints have.
"""

import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from expander.expanders.runner import Invocation, ProcMacroRunner, Reply, RunFailed
from expander.failures import Status
from grammar.errors import CbhError
from plugin.hints import index_lookup, missing_members, traits
from plugin.hints.error_case import ErrorCase
from plugin.operation import Context
from plugin.runner.compiler_messages import Hint
from resolver.api.index import NEEDS_A_PROC_MACRO, ProcMacroCall
from resolver.api.library import ApiCrate
from resolver.api.proc_macro_runs import around, run_in
from resolver.api.read import implementations
from resolver.api.read.path_walk import Found

_CODES = frozenset(["E0061", "E0412", "E0422", "E0425", "E0432", "E0433", "E0599", "E0609"])


class _ForSubjects:
    """Implements `ProcMacroRunner`, and passes over the calls whose input has none of these names."""

    def __init__(self, runner: ProcMacroRunner, subjects: set[str]) -> None:
        self._runner = runner
        self._subjects = subjects

    def run(self, invocation: Invocation) -> Reply:
        if self._subjects.isdisjoint(invocation.body["text"]):
            raise RunFailed(Status.PROC_MACRO, NEEDS_A_PROC_MACRO)
        return self._runner.run(invocation)


def prepare(case: ErrorCase) -> Iterator[Hint]:
    """A rule that gives no hint of its own."""
    if case.code in _CODES and not case.job.build.read_only:
        names = set(re.findall(r"\b[A-Z]\w*", " ".join(re.findall(r"`(.*?)`", case.error.message))))
        used = [crate for name, crate in case.dependencies.items() if name in case.mentioned]
        if case.is_about_own_type:
            crates = list(filter(None, [case.home_of_made_type]))
        else:
            crates = around(case.library, used) if names and used else []
        for crate in crates:
            if time.time() < case.job.half_time and (subjects := _subjects(crate, names)):
                with suppress(CbhError):  # the rules then go by what is written
                    _run(case, crate, subjects)
    yield from ()


def _subjects(crate: ApiCrate, names: set[str]) -> set[str]:
    """The crate's types with unrun macros that may make one of the names, or add members to it."""
    starts = {name[: word.end()] for name in names for word in re.finditer("[A-Z][^A-Z]*", name)}
    if crate.size > crate.library.large_bytes or not any(one.crate.is_proc_macro for one in crate.below):
        return set()
    declared = {name for name in starts if index_lookup.declares(crate, "struct|enum|trait|type", name)}
    calls = map(ProcMacroCall._make, crate.index.unrun if declared else ())
    return {
        call.subject
        for call in calls
        if call.subject in declared and crate.holds(call.gate) and not _only_implements(crate, call)
    }


def _only_implements(crate: ApiCrate, call: ProcMacroCall) -> bool:
    """A derive that has a trait of its name, as `Serialize` does, is known well enough by that."""
    return any(
        call.macro == f"#[derive({one.impl.trait_name})]"
        for number in crate.index.items_named(call.subject)
        for one in implementations.own_impls(Found(crate, number))
        if one.is_presumed or one.trait()
    )


def _run(case: ErrorCase, crate: ApiCrate, subjects: set[str]) -> None:
    from plugin.proc_macros.toolchain_runner import ToolchainRunner

    library, job = case.library, case.job
    sources, hooks = library.workspace.sources, library.hooks
    context = Context(job.root, lambda: time.time() > job.half_time, sandbox=job.sandbox)
    with closing(ToolchainRunner(library.workspace, context)) as runner:
        library.runner, sources.hooks = (
            _ForSubjects(runner, subjects),
            hooks._replace(cancelled=context.cancelled),
        )
        try:
            run_in(library, [crate])
        finally:
            library.runner, sources.hooks = None, hooks
            library.have_run.clear()
            missing_members.offered.cache_clear()
            index_lookup.surface.cache_clear()
            traits.implemented.cache_clear()
