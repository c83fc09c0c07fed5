"""What can change when a call is printed as a call, in a text whose other calls are expanded."""

from __future__ import annotations

from expander.debugging.spelling import words
from expander.eager import place_of
from expander.failures import SKIPPED
from expander.macros import Macro
from expander.modules import Module
from expander.records import Journal, Record
from expander.replacing import walk_call
from expander.selection import Selection
from expander.walk import Walker
from grammar.errors import CbhError
from grammar.lexer import lex
from grammar.parser.soup import soup
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tokens import Group
from grammar.tree import MacroCall, Node, first_token


class Hazards:
    """Of turning expansions back into calls."""

    def __init__(self, journal: Journal) -> None:
        self.quoting: set[Record] = set()  # a `stringify!` below these sees how their arguments are spaced
        self.local: set[Record] = set()  # a macro below these is defined in a block, and sees its variables
        for record in reversed(journal.records):
            entry = record.definition.entry if record.definition is not None else None
            if entry is not None and entry.site.module.kind == "block":
                self.local.add(record)
            if record.parent is not None:
                if record in self.quoting or record.call.name().text == "stringify":
                    self.quoting.add(record.parent)
                if record in self.local:
                    self.local.add(record.parent)

    def changes_quotations(self, record: Record) -> bool:
        """`{n}` and `{n }` are the same arguments, but may come out as `n+ 1` and `n + 1`."""
        if record not in self.quoting:
            return False
        edition = record.site.module.unit.crate.edition
        tree = soup(record.call.arguments)
        punctuate(tree)
        try:
            printed = lex(Printer(edition).text(tree).replace("$crate", "crate"), edition)[0]
            assert isinstance(printed, Group)
            return _quotations(record, printed.holding(printed.tokens)) != _quotations(
                record, record.call.arguments
            )
        except CbhError:
            return True


def expanded_afresh(record: Record, arguments: Group) -> tuple[MacroCall, Journal]:
    """The full expansion of the call with these arguments, made in a scope of its own."""
    original = record.call
    path = Node("type_path", list(original.node(0).parts))
    call = MacroCall(path, original.token(1), arguments, original.position)
    site = record.site.copy()
    unit = site.module.unit
    site.module = Module("", site.module, unit, None)
    site.module.is_loaded = True
    site.budget = None
    walker = Walker(unit, "", False, Selection())
    walk_call(walker, call, site, None)
    return call, walker.journal


def _quotations(record: Record, arguments: Group) -> list[str]:
    calls = [each.call for each in expanded_afresh(record, arguments)[1].records]
    return [
        first_token(call.replacement).text
        for call in calls
        if call.name().text == "stringify" and call.replacement is not None
    ]


def note_moved_calls(journal: Journal) -> None:
    """A call that stays, below one that was expanded, gives `line!` its new line."""
    asks: dict[Macro, bool] = {}
    has_moved = False
    for record in journal.printed():
        macro = record.definition.macro if record.definition is not None else None
        has_moved |= record.call.replacement is not None
        if has_moved and record.status == SKIPPED and macro is not None:
            if macro not in asks:
                asks[macro] = _asks_for_its_place(macro)
            if asks[macro]:
                message = f"`{macro.name}!` stays a call, so a `line!` or `column!` in it gives its new place"
                journal.remark("note", message, place_of(record.call))


def _asks_for_its_place(macro: Macro) -> bool:
    """By name, through the macros of its own crate."""
    reached = [macro]
    for each in reached:
        texts = [word.text for word in words([each.item.token(3)])]
        called = {texts[index - 1] for index, text in enumerate(texts) if text == "!"}
        if "line" in called or "column" in called:
            return True
        others = [definition.macro for definition in macro.unit.macros if definition.name in called]
        reached += [other for other in others if other is not None and other not in reached]
    return False
