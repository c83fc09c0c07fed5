"""Notes the calls that stay in a partial expansion, and would tell their new line."""

from __future__ import annotations

from expander.debugging.spelling import words
from expander.failures import SKIPPED
from expander.resolving.eager import place_of
from expander.rules.macros import Macro
from expander.walking.records import Journal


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
