"""What an expansion expanded and left, which plain text has no need of."""

from typing import NamedTuple

from expander.call_summary import Call
from expander.diagnose.proc_macros_left import UnexpandedProcMacro


class Inventory(NamedTuple):
    calls: list[Call]
    counts: dict[str, int]
    kept_macros: list[str]
    proc_macros: list[UnexpandedProcMacro]
