"""Indexes one crate, and says what besides its version the result depends on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from expander.crates import Crate
from expander.incremental.inputs import Inputs
from expander.nameres.modules import Unit
from expander.nameres.session import Session
from expander.stack import with_deep_stack
from resolver.api.index import Index
from resolver.api.indexing.builder import Builder
from resolver.api.indexing.crate_text import CrateText
from resolver.api.indexing.glob_table import GlobTable
from resolver.api.indexing.impls import add_impls
from resolver.api.indexing.known_macros import MODELS
from resolver.api.indexing.open_crate import DependencyThatIsOff, OpenCrate
from resolver.api.indexing.proc_macro_calls import add_unrun
from resolver.api.indexing.survey import Survey
from resolver.cargo import CargoCrate
from resolver.cargo.settings import Queries
from resolver.cargo.sysroot import SysrootCrate


class Built(NamedTuple):
    contents: Index
    providers: list[CargoCrate]  # the dependencies in which macros were looked for
    unbuilt: list[str]  # and those that are off
    queries: Queries
    inputs: Inputs


def build_index(
    crate: CargoCrate | SysrootCrate, with_private: bool, narrow: bool, cancelled: Callable[[], bool]
) -> Built:
    recording: AbstractContextManager[Queries] = nullcontext({})
    if isinstance(crate, CargoCrate):
        recording = crate.build.workspace.recording_queries()
    with recording as queries:
        return with_deep_stack(lambda: finished(_whole(crate, with_private, narrow, cancelled), queries))


def _whole(
    crate: CargoCrate | SysrootCrate, with_private: bool, narrow: bool, cancelled: Callable[[], bool]
) -> Builder:
    unit = open_unit(
        OpenCrate(crate, narrow, with_private) if isinstance(crate, CargoCrate) else crate, cancelled
    )
    unit.session.globs_for = GlobTable(CrateText(unit)).globs_for
    survey = Survey(unit)
    survey.add(unit.root)
    unit.export_hints = {}  # every macro is declared by now
    unit.session.hides_other_crates = True
    builder = Builder(survey, unit, crate.directory, with_private, Index())
    builder.add_definitions()
    add_impls(builder)
    add_unrun(builder)
    builder.add_gaps()
    return builder


def open_unit(crate: Crate, cancelled: Callable[[], bool]) -> Unit:
    session = Session()
    session.cancelled, session.std_models, session.follows_rivals = cancelled, dict(MODELS), True
    session.skips_values = True
    return session.unit(crate)


def finished(builder: Builder, queries: Queries) -> Built:
    unit = builder.unit
    read = [other for other in unit.session.units.values() if other is not unit and other.root.is_loaded]
    inputs = Inputs()
    for each in unit.session.units.values():
        inputs.include(each.inputs.seen)
    return Built(
        builder.index,
        [other.crate for other in read if isinstance(other.crate, CargoCrate)],
        [other.crate.name for other in read if isinstance(other.crate, DependencyThatIsOff)],
        queries,
        inputs,
    )
