"""Keeps the expander's memory in our cache, from one process to the next."""

from expander.incremental.memory import Memory
from grammar.limits import LIMITS
from plugin.expanding.request import Request
from resolver.cargo import Workspace, confinement
from resolver.cargo.inputs import Inputs
from resolver.cargo.store import recall, store


class Recall:
    """The memory for one request, valid while all that Cargo's side has read is the same."""

    def __init__(self, workspace: Workspace, request: Request, cwd: str, keeps_calls: bool) -> None:
        self.workspace = workspace
        self.key = (tuple(request), cwd, keeps_calls, sorted(LIMITS.values().items()), confinement.current())
        self.inputs = Inputs()
        found = recall("expand", self.key, self.inputs)
        self.memory = Memory(found[0] if found else None, keeps_calls)

    def save(self, data: object) -> None:
        if data is not None and not self.workspace.options.read_only:
            for seen in self.workspace.observations():
                self.inputs.seen.update(seen)
            store("expand", self.key, self.inputs, data)
