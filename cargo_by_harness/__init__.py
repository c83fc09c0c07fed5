"""Rust macro expansion and API look-up, with no compiler. `docs/python.md` is the manual.

>>> expand("macro_rules! two { () => { 2 } } const N: u8 = two!();").ok
True
"""

from cargo_by_harness import _packages  # noqa: F401

# isort: split
from cargo_by_harness._api import ItemNotFound, Project, expand
from expander.call_summary import Call
from expander.diagnose.diagnostics import Diagnostic
from expander.statistics import MacroStats
from grammar.errors import CbhError, InputError
from plugin.expanding.json_data import ExpandReport
from plugin.operations.inline import InlineReport
from plugin.operations.lint import LintReport
from resolver.api.read.answer_types import ItemAnswer
from resolver.api.search.hits import Hit, Hits

__all__ = [
    "Call",
    "CbhError",
    "Diagnostic",
    "ExpandReport",
    "Hit",
    "Hits",
    "InlineReport",
    "InputError",
    "ItemAnswer",
    "ItemNotFound",
    "LintReport",
    "MacroStats",
    "Project",
    "expand",
]
