"""Indexes one crate, and says what besides its version the result depends on."""

from collections.abc import Callable
from typing import NamedTuple

from expander.crates import Crate
from expander.expanders.runner import ProcMacroRunner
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
from resolver.api.macro_outputs import MacroOutputs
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
    crate: CargoCrate | SysrootCrate,
    with_private: bool,
    narrow: bool,
    cancelled: Callable[[], bool],
    runner: ProcMacroRunner | None = None,
) -> Built:
    """It has what proc macros made in earlier runs. With a `runner`, they are run now."""
    if not isinstance(crate, CargoCrate):
        return with_deep_stack(
            lambda: finished(_whole(open_unit(crate, cancelled), crate.directory, False), {})
        )
    unit = open_unit(OpenCrate(crate, narrow, with_private), cancelled)
    outputs = MacroOutputs(crate, runner)
    if outputs.has_any:
        unit.proc_macros, unit.as_built = outputs, crate
    with crate.build.workspace.recording_queries() as queries:
        try:
            built = with_deep_stack(lambda: finished(_whole(unit, crate.directory, with_private), queries))
        finally:
            outputs.save()  # a run that is cancelled has not been in vain
    if built.contents.unrun_gates or outputs.has_any:
        outputs.watch(built.inputs)
    if not outputs.has_any:
        return built
    # The crate's own features decided what the macros were given.
    return built._replace(providers=list(dict.fromkeys([*built.providers, *outputs.providers, crate])))


def _whole(unit: Unit, directory: str, with_private: bool) -> Builder:
    text = CrateText(unit)
    unit.session.globs_for = GlobTable(text).globs_for
    survey = Survey(unit)
    survey.add(unit.root)
    if unit.proc_macros is not None:
        unit.session.globs_for = GlobTable(text, survey.item_macros.names_by_file).globs_for
    unit.export_hints = {}  # every macro is declared by now
    unit.session.hides_other_crates = True
    builder = Builder(survey, unit, directory, with_private, Index())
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
