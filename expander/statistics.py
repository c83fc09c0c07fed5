"""What each macro costs, and which of its rules are taken. Only the sums outlive an expansion."""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.diagnose.places import Places
from expander.expand.journal import Record
from expander.expansion import Expansion
from expander.failures import Failure
from expander.nameres.calls import is_written
from expander.rules.macros import Macro
from expander.rules.marks import NO_RULE, Step
from expander.rules.repetitions import pieces_of, total_size
from grammar.tokens import Token
from grammar.tree import first_token

_LONG_RUN: Final = 16  # fewer turns than this cost nothing worth a remark

SourcePosition = tuple[str, int]


class Muncher(NamedTuple):
    """A call in which a macro matches most of its input again at every turn."""

    called_at: str
    turns: int
    input_tokens: int  # of the largest turn, roughly
    matched_tokens: int  # over all turns, roughly


class MacroStats(NamedTuple):
    name: str
    crate: str
    version: str
    file: str
    line: int
    calls: int  # written or made by a macro, as `-Zmacro-stats` counts them
    written_calls: int
    steps: int  # of any macro, that its written calls lead to
    depth: int  # of its deepest call
    recursion_limit: int  # of the crate that has that call
    lines: int  # that its written calls become
    rules: int
    rules_never_taken: list[int]  # from 1
    quadratic: Muncher | None  # the worst such call


def position_of(token: Token) -> SourcePosition:
    return token.origin.source.path, token.pos


def steps_of(record: Record) -> list[Step]:
    """Those of one call, the last first. It takes several if its output is just another call."""
    outcome = record.outcome
    if outcome is None or outcome.step is None or record.is_optional:
        return []
    steps: list[Step] = []
    step = outcome.site.step
    while step is not None and step.depth >= outcome.step.depth:
        steps.append(step)
        step = step.parent
    return steps


class _Sums:
    def __init__(self, macro: Macro, places: Places) -> None:
        crate, place = macro.unit.crate, macro.token.place()
        self.definition = (macro.name, crate.package, crate.version, places.file(place.file), place.line)
        self.calls = self.written_calls = self.steps = self.depth = self.lines = 0
        self.recursion_limit = 1
        self.rules = 0
        self.taken: set[int] = set()
        self.quadratic: Muncher | None = None


class _Recursion:
    """The turns of one macro under one written call."""

    def __init__(self, depth: int) -> None:
        self.shallowest = self.deepest = depth
        self.turns = self.largest = self.total = 0

    def add(self, step: Step) -> None:
        size = total_size(pieces_of(step.arguments))
        self.shallowest, self.deepest = min(self.shallowest, step.depth), max(self.deepest, step.depth)
        self.turns += 1
        self.largest = max(self.largest, size)
        self.total += size

    def is_quadratic(self) -> bool:
        """Its input is as long as its recursion is deep, and a turn has a good part of that on average."""
        depth = min(self.turns, self.deepest - self.shallowest + 1)
        return depth >= _LONG_RUN and self.largest * 2 >= depth and self.total * 4 >= depth * self.largest


class Statistics:
    """Expand with `Session.takes_every_step`, or the calls that make nothing are missed."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.sums: dict[tuple[str, SourcePosition], _Sums] = {}
        # The outermost calls, each with its crate's root.
        self.counted: set[tuple[str, SourcePosition]] = set()

    def add(self, expansion: Expansion) -> None:
        """A target may be added with and without `cfg(test)`. A call that is in both counts once."""
        owners: dict[Record, Record] = {}  # the nearest written call
        outermost: dict[Record, tuple[str, SourcePosition]] = {}
        runs: dict[tuple[Record, _Sums], _Recursion] = {}
        met: set[tuple[str, SourcePosition]] = set()
        for record in expansion.journal.records:
            parent = record.parent
            own_key = (expansion.unit.crate.root, position_of(first_token(record.call)))
            key = outermost[record] = outermost.get(parent, own_key) if parent is not None else own_key
            is_own = parent is None or is_written(record.call)
            owner = owners[record] = record if is_own or parent is None else owners.get(parent, record)
            steps = [step for step in steps_of(record) if isinstance(step.macro, Macro)]
            for step in steps:
                sums = self._note_rule(step)
                if key not in self.counted:
                    self._count(step, sums, expansion.unit.recursion_limit)
                    runs.setdefault((owner, sums), _Recursion(step.depth)).add(step)
            if steps and key not in self.counted:
                met.add(key)
                self._charge(owner, record, len(steps), expansion)
        self.counted |= met
        for (owner, sums), run in runs.items():
            if run.is_quadratic() and (sums.quadratic is None or run.total > sums.quadratic.matched_tokens):
                sums.quadratic = Muncher(
                    self.places.line(first_token(owner.call)), run.turns, run.largest, run.total
                )

    def _sums_of(self, macro: Macro) -> _Sums:
        key = (macro.name, position_of(macro.token))
        if key not in self.sums:
            self.sums[key] = _Sums(macro, self.places)
        return self.sums[key]

    def _note_rule(self, step: Step) -> _Sums:
        macro = step.macro
        assert isinstance(macro, Macro)
        sums = self._sums_of(macro)
        if step.rule != NO_RULE:
            sums.taken.add(step.rule)
        sums.rules = sums.rules or rule_count(macro)
        return sums

    def _count(self, step: Step, sums: _Sums, limit: int) -> None:
        sums.calls += 1
        depth = step.depth + step.std_calls
        if depth * sums.recursion_limit > sums.depth * limit:
            sums.depth, sums.recursion_limit = depth, limit

    def _charge(self, owner: Record, record: Record, steps: int, expansion: Expansion) -> None:
        macro = owner.definition.macro if owner.definition is not None else None
        if not isinstance(macro, Macro):
            return
        sums = self._sums_of(macro)
        sums.steps += steps
        if record is owner:
            sums.written_calls += 1
            if expansion.edits.is_replaced(record.call):
                text = expansion.printer.replacements.get(record.call)
                sums.lines += len(
                    (expansion.printer.text(record.call) if text is None else text).splitlines()
                )

    def add_uncalled(self, expansion: Expansion) -> None:
        """Gives a row to each of the crate's own macros, called or not."""
        for definition in expansion.unit.macros:
            if isinstance(definition.macro, Macro):
                sums = self._sums_of(definition.macro)
                sums.rules = sums.rules or rule_count(definition.macro)
                sums.recursion_limit = sums.recursion_limit if sums.calls else expansion.unit.recursion_limit

    def rows(self) -> list[MacroStats]:
        """The most costly first."""
        rows = [
            MacroStats(
                *each.definition,
                each.calls,
                each.written_calls,
                each.steps,
                each.depth,
                each.recursion_limit,
                each.lines,
                each.rules,
                [number + 1 for number in range(each.rules) if number not in each.taken],
                each.quadratic,
            )
            for each in self.sums.values()
        ]
        return sorted(
            rows, key=lambda row: (-max(row.calls, row.steps), -row.steps, row.name, row.file, row.line)
        )


def rule_count(macro: Macro) -> int:
    """Zero for a definition that rustc rejects, which the expansion reports."""
    try:
        return len(macro.rules())
    except Failure:
        return 0
