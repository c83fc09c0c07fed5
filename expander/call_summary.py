"""A journal as plain data: the calls that people wrote, and counts."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from expander.diagnose.places import DefinedAt
from expander.expand.journal import Mark
from expander.expand.tally import CallRow, Tallier, Tally, Whereabouts, definition_line
from expander.expansion import Expansion
from expander.failures import Status
from grammar.lexer import LexError, lex_group
from grammar.source import Source


class Call(NamedTuple):
    name: str
    file: str
    line: int
    column: int
    end_line: int
    status: Status
    definition: DefinedAt | None
    expansion: str | None  # for a call that stands in copied source


def tally_of(expansion: Expansion) -> Tally:
    return Tallier(expansion.journal, expansion.printer, expansion.unit).between(
        Mark(), expansion.journal.mark()
    )


def calls_of(expansion: Expansion, tally: Tally) -> list[Call]:
    """Each once, file by file in the order of the text."""
    files: dict[str, dict[tuple[int, int], CallRow]] = {}
    for row in tally.calls:
        files.setdefault(row[1], {}).setdefault((row[2], row[3]), row)
    definitions: dict[Whereabouts | None, DefinedAt | None] = {None: None}
    calls: list[Call] = []
    for rows in files.values():
        for name, file, line, column, last, status, whereabouts, text in [rows[at] for at in sorted(rows)]:
            if whereabouts is not None and whereabouts not in definitions:
                definitions[whereabouts] = _defined_at(whereabouts, expansion)
            shown = text and expansion.printer.finished(text)
            calls.append(
                Call(name, file, line, column, last, Status(status), definitions[whereabouts], shown)
            )
    return calls


def _defined_at(whereabouts: Whereabouts, expansion: Expansion) -> DefinedAt:
    package, version, file, line, name = whereabouts
    if name:
        unit = expansion.unit
        source = expansion.source if file == expansion.source.path else unit.sources.get(file)
        line = definition_line(name, line, (source or unit.session.read(file, unit)).text)
    return DefinedAt(package, version, file, line)


def kept_macros(expansion: Expansion, tally: Tally) -> list[str]:
    """The macros that the output still calls, apart from std's own names, and those that they may call.

    Definitions are looked for in the text, since a run that reuses text has not read them all.
    """
    bodies = _definitions_in_sight(expansion) if tally.mentioned or tally.has_other_files else {}
    kept = tally.kept | (set(bodies) if tally.has_other_files else set())
    waiting = list(tally.mentioned & bodies.keys())
    while waiting:
        name = waiting.pop()
        kept.add(name)
        for source, start in bodies.pop(name, []):
            with suppress(LexError):  # what looked like a definition is in a comment or a string
                waiting += bodies.keys() & re.findall(r"\w+", lex_group(source, start).written())
    return sorted(kept)


def _definitions_in_sight(expansion: Expansion) -> dict[str, list[tuple[Source, int]]]:
    """Where the rules of each macro start."""
    unit = expansion.unit
    sources = [Source("", expansion.text, unit.crate.edition)]
    if not expansion.is_whole_crate:
        texts = [unit.inputs.text(path) or b"" for path in unit.rust_files()] if unit.crate.version else []
        defining = [text.decode(errors="replace") for text in texts if b"macro_rules" in text]
        sources += [Source("", text, unit.crate.edition) for text in defining]
    found: dict[str, list[tuple[Source, int]]] = {}
    for source in sources:
        for definition in re.finditer(r"macro_rules\s*!\s*(?:r#)?(\w+)\s*(?=[(\[{])", source.text):
            found.setdefault(definition[1], []).append((source, definition.end()))
    return found
