"""What `expand` returns. It holds the expansion, so that each form works out only what it shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from expander.expansion import Expansion
from expander.failures import Level
from plugin.expanding.driver import Driver

if TYPE_CHECKING:
    from expander.diagnose.diagnostics import Diagnostic
    from expander.statistics import MacroStats
    from expander.trace.steps import Branch
    from plugin.expanding.inventory import Inventory


class ExpandResult:
    def __init__(self, driver: Driver, expansion: Expansion) -> None:
        self.driver = driver
        self.request = driver.request
        self.expansion = expansion
        self.text = expansion.text
        self.diagnostics: list[Diagnostic] = []
        self.branches: list[Branch] = []  # the steps, if they were asked for
        self.diff: str | None = None
        self.page: str | None = None  # the file that was written
        self.stats: list[MacroStats] | None = None
        self.findings: list[str] = []  # those of `cbh lint`, worded for a model
        self.compiler_errors = ""
        self.inventory: Inventory | None = None

    @property
    def ok(self) -> bool:
        return not self.compiler_errors and not any(each.level == Level.ERROR for each in self.diagnostics)

    def is_plain(self) -> bool:
        """Whether the text is all that there is to show."""
        r, journal = self.request, self.expansion.journal
        return not (
            any((r.line, r.only, r.skip, r.depth, r.trace, r.diff, r.stats, r.compiler, r.offset))
            or r.html is not None
            or self.driver.remarks
            or journal.remarks
            or any(record.failure is not None for record in journal.records)
        )
