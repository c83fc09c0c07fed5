"""What a stretch of a walk adds to `--json`, as plain data that can be stored with its text."""

from __future__ import annotations

import re
from typing import NamedTuple

from expander.expand.journal import Journal, Mark, Record
from expander.failures import Status
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import is_written
from expander.nameres.modules import Definition, Unit
from expander.std_names import STD_PRELUDE_MACROS
from grammar.lexer import WrittenGroup
from grammar.printer.formatting import Printer
from grammar.tokens import IDENT, Fragment, Group, Token, name_of
from grammar.tree import first_token

# A definition's package, version, file and line; or, where it has a name, its rank for `definition_line`.
Whereabouts = tuple[str, str, str, int, str]
# A written call: name, file, line, column, last line, status, definition, and the text put in its place.
# These are many and are stored, so they are bare tuples.
CallRow = tuple[str, str, int, int, int, str, Whereabouts | None, str | None]


class Tally(NamedTuple):
    calls: list[CallRow]
    counts: dict[str, int]  # by status
    kept: set[str]  # the macros that the text still calls
    mentioned: set[str]  # the words in their input, each of which may be a macro that they call
    has_other_files: bool  # whose calls are not seen


class Tallier:
    def __init__(self, journal: Journal, printer: Printer, unit: Unit) -> None:
        self.journal = journal
        self.printer = printer
        self.unit = unit
        self.printed = set(journal.printed())
        self.rows: dict[Record, CallRow] = {}
        self.locations: dict[Definition, Whereabouts | None] = {}

    def between(self, start: Mark, stop: Mark) -> Tally:
        """Reused text has no records, and its stored tally stands where they would."""
        journal = self.journal
        tally = Tally([], {}, set(), set(), stop.other_files > start.other_files)
        _add_words(journal.attribute_arguments[start.arguments : stop.arguments], tally.mentioned)
        has_other_files, position = tally.has_other_files, start.records
        for index, stored in journal.reused_tallies[start.tallies : stop.tallies]:
            reused = Tally(*stored)
            has_other_files |= (
                self._add_records(journal.records[position:index], tally) or reused.has_other_files
            )
            position = index
            tally.calls.extend(reused.calls)
            tally.kept.update(reused.kept)
            tally.mentioned.update(reused.mentioned)
            for status, count in reused.counts.items():
                tally.counts[status] = tally.counts.get(status, 0) + count
        has_other_files |= self._add_records(journal.records[position : stop.records], tally)
        return Tally(tally.calls, tally.counts, tally.kept, tally.mentioned, has_other_files)

    def is_storable(self, start: Mark, stop: Mark) -> bool:
        """The line of the crate's own macro can only be found again if its definition is written out."""
        for record in self.journal.records[start.records : stop.records]:
            definition = record.definition
            if definition is not None and definition.home is self.unit and record in self.rows:
                location = self._location(definition)
                if location is not None and not location[4]:
                    return False
        return True

    def _add_records(self, records: list[Record], tally: Tally) -> bool:
        """Says whether one of them is an `include!` that stays."""
        has_include = False
        for record in records:
            if record not in self.printed:
                continue
            outcome, call, status = record.outcome, record.call, record.status
            steps = outcome.steps if outcome is not None and status is Status.EXPANDED else 1
            tally.counts[status.value] = tally.counts.get(status.value, 0) + steps
            if is_written(call):
                tally.calls.append(self._row(record))
            if status is Status.INACTIVE or self.journal.edits.is_replaced(call):
                continue
            name = name_of(call.name())
            if status is not Status.STD:
                _add_words([call.name(), call.arguments], tally.mentioned)
                if record.definition is not None and record.definition.macro is not None:
                    tally.mentioned.add(record.definition.name)
            else:
                has_include |= outcome is not None and outcome.result is not None
            if status is not Status.STD or name not in STD_PRELUDE_MACROS:
                tally.kept.add(name)
        return has_include

    def _row(self, record: Record) -> CallRow:
        row = self.rows.get(record)
        if row is None:
            call, printer = record.call, self.printer
            file, line, column = first_token(call).place()
            last = call.arguments.origin.source.place(call.arguments.close).line
            location = self._location(record.definition) if record.definition is not None else None
            is_attribute = isinstance(call, AttributeCall) and call.target.is_copied
            is_printed_here = is_attribute and printer.edits.is_replaced(call)
            text = printer.marked_text(call) if is_printed_here else printer.replacements.get(call)
            title = call.title() if isinstance(call, AttributeCall) else name_of(call.name())
            row = (title, file, line, column, last, record.status.value, location, text)
            self.rows[record] = row
        return row

    def _location(self, definition: Definition) -> Whereabouts | None:
        """The crate's own definitions move with each edit, so their rank in the file stands for the line."""
        if definition not in self.locations:
            location, token = definition.location(), definition.token()
            found = None if location is None else (location[0], location[1], location[2], location[3], "")
            if found is not None and token is not None and definition.home is self.unit:
                offsets = _definitions(definition.name, token.origin.source.text)
                if token.pos in offsets:
                    found = (found[0], found[1], found[2], offsets.index(token.pos), definition.name)
            self.locations[definition] = found
        return self.locations[definition]


def definition_line(name: str, rank: int, text: str) -> int:
    return text.count("\n", 0, _definitions(name, text)[rank]) + 1


def _definitions(name: str, text: str) -> list[int]:
    pattern = rf"macro_rules\s*!\s*((?:r#)?{re.escape(name)})\b"
    return [found.start(1) for found in re.finditer(pattern, text)]


def _add_words(tokens: list[Token], words: set[str]) -> None:
    for token in tokens:
        if isinstance(token, WrittenGroup):
            words.update(re.findall(r"\w+", token.written()))
        elif isinstance(token, (Group, Fragment)):
            _add_words(token.tokens, words)
        elif token.kind == IDENT:
            words.add(name_of(token))
