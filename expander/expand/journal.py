"""What a walk has met: each call with its fate, and remarks about places."""

from __future__ import annotations

from typing import Any, Final

from expander.failures import Failure, Level, Status
from expander.nameres.calls import Outcome
from expander.nameres.eager import place_of
from expander.nameres.modules import Definition, Entry, Location, Site
from expander.rules.marks import Marked, written_call
from grammar.edits import Edits
from grammar.tokens import Token
from grammar.tree import MacroCall, Node, SyntaxProblem

ProcMacroDetails = tuple[str, Location | None]  # its kind and its source; the message is its name


class Record:
    """One call. `parent` is the call in whose output it stands."""

    __slots__ = (
        "call",
        "definition",
        "depth",
        "entry",
        "failure",
        "is_copy",
        "is_optional",
        "is_provisional",
        "may_stay",
        "outcome",
        "parent",
        "preview",
        "refusal",
        "renamed",
        "site",
        "status",
    )

    def __init__(self, call: MacroCall, site: Site, parent: Record | None, status: Status) -> None:
        self.call = call
        self.site = site
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent is not None else 1
        self.is_copy: bool = parent is not None and parent.is_copy  # of a written call, or within such a copy
        self.is_optional = False  # in a test that this configuration does not compile
        self.is_provisional = False  # not selected, and expanded only in case it cannot stay a call
        self.status = status
        self.definition: Definition | None = None
        self.entry: Entry | None = None
        self.outcome: Outcome | None = None
        self.failure: Failure | None = None
        self.may_stay = False  # a failure below it ends here
        self.refusal: Failure | None = None  # found while its output was still being walked
        self.preview: Node | None = None  # what it would have become, had it not had to stay
        self.renamed: list[Renamed] = []  # in the whole item around the call


class Renamed:
    """A variable or label that had to be given another name."""

    __slots__ = ("new", "nodes", "old", "token")

    def __init__(self, token: Token, old: str, new: str, nodes: list[Node]) -> None:
        self.token = token
        self.old = old
        self.new = new
        self.nodes = nodes  # where it is bound or used


class Remark:
    """An error, a warning or a note that is not the failure of a call; or a use of a proc macro."""

    __slots__ = ("at", "details", "help", "level", "message", "proc_macro", "syntax_problem", "within")

    def __init__(self, level: Level, message: str, at: Token, help: str, within: Record | None) -> None:
        self.level = level
        self.message = message
        self.at = at
        self.help = help
        self.within = within
        self.syntax_problem: SyntaxProblem | None = None
        self.details: ProcMacroDetails | None = None
        self.proc_macro: Definition | None = None

    def written(self) -> Token:
        """Where a person is to look: at their own token, or else at their call."""
        origin = self.at.origin
        if isinstance(origin, Marked):
            return written_call(origin.step.path, origin.step.arguments)
        return place_of(self.within.call) if self.level == Level.NOTE and self.within is not None else self.at


class Mark:
    """How much of each kind a journal held at some moment."""

    def __init__(
        self, records: int = 0, remarks: int = 0, tallies: int = 0, arguments: int = 0, other_files: int = 0
    ) -> None:
        self.records: Final = records
        self.remarks: Final = remarks
        self.tallies: Final = tallies
        self.arguments: Final = arguments
        self.other_files: Final = other_files


class Journal:
    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.records: list[Record] = []
        self.remarks: list[Remark] = []
        self.renamed: list[Renamed] = []
        self.assertions: list[MacroCall] = []  # the `assert!`s that quote their condition
        self.attribute_arguments: list[Token] = []  # of proc macros, which may call a macro that these name
        self.other_files = 0  # modules that stay in their own files, with their calls
        self.reused_tallies: list[tuple[int, Any]] = []  # of reused text, by how many records came before
        self.current: Record | None = None

    def mark(self) -> Mark:
        return Mark(
            len(self.records),
            len(self.remarks),
            len(self.reused_tallies),
            len(self.attribute_arguments),
            self.other_files,
        )

    def remark(self, level: Level, message: str, at: Token, help: str = "") -> None:
        self.remarks.append(Remark(level, message, at, help, self.current))

    def syntax_error(self, level: Level, problem: SyntaxProblem, help: str = "") -> None:
        self.remark(level, f"syntax error: {problem.message}", problem.at, help)
        self.remarks[-1].syntax_problem = problem

    def printed(self) -> list[Record]:
        """The records of calls that reach the output: not those in an expansion that was given up."""
        shown: set[Record] = set()
        records: list[Record] = []
        for record in self.records:
            if record.parent is None or record.parent in shown:
                records.append(record)
                if record.status == Status.EXPANDED or self.edits.is_replaced(record.call):
                    shown.add(record)
        return records

    def printed_remarks(self) -> list[Remark]:
        shown = {record for record in self.printed() if self.edits.is_replaced(record.call)}
        return [remark for remark in self.remarks if remark.within is None or remark.within in shown]
