"""Runs the proc macros of the crates that a question is about, if its asker has lent a runner."""

from collections.abc import Iterable
from contextlib import suppress

from grammar.errors import CbhError
from resolver.api.library import ApiCrate, Library
from resolver.api.read.user_paths import reexports, with_relatives
from resolver.api.stored_index import Extent
from resolver.cargo import CargoCrate


def with_outputs(crate: ApiCrate) -> ApiCrate:
    """The crate with an index that can hold what its proc macros made, which a partial one cannot."""
    return crate.library.with_extent(crate, Extent.BUILT if crate.is_giant else Extent.WHOLE)


def lacks_outputs(crate: ApiCrate) -> bool:
    return any(crate.holds(gate) is not False for gate in crate.index.unrun_gates)


def around(library: Library, named: list[ApiCrate]) -> list[ApiCrate]:
    """These crates, or else the members and their direct dependencies; each with its parts."""
    starts = named or [*library.members, *library.direct]
    return [
        part for crate in starts for part in ([crate] if crate.role == "member" else with_relatives(crate))
    ]


def in_reach(library: Library, named: list[ApiCrate]) -> list[ApiCrate]:
    """As `around`, with the crates that they re-export, which a search lists as theirs."""
    crates = around(library, named)
    for facade in named or library.direct:
        with suppress(CbhError):  # the search says what it cannot read
            if _can_call_any(facade):
                crates += [other for other, _ in reexports(facade, skip_nameable=False)]
    return list(dict.fromkeys(crates))


def run_in(library: Library, crates: Iterable[ApiCrate]) -> bool:
    """True if any were run. What the question has found so far is void then."""
    if library.runner is None:
        return False
    ran = [crate for crate in list(crates) if _run(crate)]
    if ran:
        library.start_over()
    return bool(ran)


def _run(crate: ApiCrate) -> bool:
    library, source = crate.library, crate.crate
    if source in library.have_run or not isinstance(source, CargoCrate) or crate.layer:
        return False
    library.have_run.add(source)
    if crate.role != "member" and not _can_call_any(crate):
        return False
    full = with_outputs(crate)
    # The macros of editable code are run again, since they may read what has changed unseen.
    is_due = not source.is_immutable and crate.has_stored_outputs
    if not (is_due or lacks_outputs(full)):
        return False
    library.hooks.progress(f"running the proc macros of {crate.package} {crate.version}")
    full.adopt(full.slots.build(library.hooks.cancelled, library.may_write, library.runner))
    return True


def _can_call_any(crate: ApiCrate) -> bool:
    with suppress(CbhError):  # without its source there is nothing to run
        crate.crate.root  # noqa: B018
        return any(other.crate.is_proc_macro for other in crate.below)
    return False
