"""What one process keeps between expansions: a workspace, and the dependencies that it has read."""

from expander.nameres.modules import Unit
from expander.nameres.session import Session
from plugin.hooks import hooks_for
from plugin.operation import Context
from resolver.cargo import BuildOptions, Workspace
from resolver.cargo.layout import package_folder


class Resident:
    def __init__(self, workspace: Workspace | None) -> None:
        self.workspace = workspace
        self.session = Session()


_idle: dict[tuple[str | None, BuildOptions], Resident] = {}


def borrow(start: str | None, options: BuildOptions, context: Context) -> Resident:
    """A resident is lent to one caller at a time, and is only kept if that caller hands it back."""
    resident = _idle.pop((start and package_folder(start), options), None)
    if resident is None or resident.workspace is None or not resident.workspace.is_fresh():
        return Resident(Workspace.find(start, options, hooks_for(context)) if start is not None else None)
    resident.workspace.sources.hooks = hooks_for(context)
    return resident


def hand_back(resident: Resident, printed: Unit) -> None:
    """Keeps only the last workspace, so that memory stays bounded."""
    _idle.clear()
    if resident.workspace is not None:
        resident.session.forget_editable(printed)
        _idle[resident.workspace.directory, resident.workspace.options] = resident
