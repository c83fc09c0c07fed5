"""All that the expander asks of whatever builds and runs proc macros."""

from enum import Enum
from typing import Any, NamedTuple, Protocol

from expander.crates import Crate
from expander.failures import Status
from expander.rules.marks import Step
from grammar.errors import CbhError

FlatTree = dict[str, list[Any]]  # as `flat_trees.py` describes it
Receipt = tuple[str, str, str]  # for the store: the library, the request, and a hash of the reply


class ProcMacroKind(Enum):
    FUNCTION_LIKE = "function-like"
    ATTRIBUTE = "attribute"
    DERIVE = "derive"

    def title(self, name: str) -> str:
        if self is ProcMacroKind.FUNCTION_LIKE:
            return name + "!"
        return f"#[derive({name})]" if self is ProcMacroKind.DERIVE else f"#[{name}]"


class Invocation(NamedTuple):
    home: Crate  # the proc macro crate
    name: str
    caller: Crate
    body: FlatTree
    attribute: FlatTree | None  # the arguments of an attribute macro
    spans: list[int]  # the first is the call site, and the second the mixed site
    makes_items: bool = False  # as opposed to an expression, a type or a pattern
    serial: int = 0  # 32 bits that tell this call from the crate's others


class Reply(NamedTuple):
    tree: FlatTree
    spans: list[int]
    receipt: Receipt | None = None  # if the runner can tell later whether the macro still gives this reply


class Run:
    """One call of a proc macro. It has no `step` if it was only replayed."""

    def __init__(self, step: Step | None, receipt: Receipt | None) -> None:
        self.step = step
        self.receipt = receipt


class RunFailed(CbhError):
    """One call has no output. `problem` follows the macro's name, and `status` is the call's."""

    def __init__(self, status: Status, problem: str, help: str = "") -> None:
        super().__init__(problem)
        self.status = status
        self.problem = problem
        self.help = help


class ProcMacroRunner(Protocol):
    def run(self, invocation: Invocation) -> Reply:
        """Raises `RunFailed`."""
