"""Puts what derives and attribute macros make among a crate's items, as far as the workspace builds them.

The index leaves features open, but a macro's input has to be definite. So it is given the item as it is
built, and an item that is off stays as it is written.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from expander.failures import Status
from expander.nameres import declarations, item_macros
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import Outcome
from expander.nameres.modules import Entry, Unit
from expander.nameres.session import Session
from grammar.kinds import Kind
from resolver.api.indexing.macro_attributes import awaits_attribute_macro, derives, is_built
from resolver.api.indexing.skimming import ANY_WORD

_DECLARING: Final = (Kind.USE, Kind.EXTERN_CRATE, Kind.MACRO_CALL, Kind.FOREIGN_BLOCK)


@contextmanager
def other_crates_shown(session: Session) -> Iterator[None]:
    was_hiding, session.hides_other_crates = session.hides_other_crates, False
    try:
        yield
    finally:
        session.hides_other_crates = was_hiding


class ItemMacros:
    def __init__(self, unit: Unit) -> None:
        self.names_by_file: dict[str, list[str]] = {}
        self.failures: dict[str, str] = {}  # the first of each macro
        self.replaced: list[Entry] = []
        self._unit = unit

    def run(self, entry: Entry) -> list[Entry]:
        """The item's calls. What each has made is in its `entries`."""
        if not is_built(entry.site.conditions, self._unit) or _is_input(entry):
            return []
        with other_crates_shown(self._unit.session):
            calls = item_macros.calls_on(entry)
        for each in calls:
            call = each.node
            assert isinstance(call, AttributeCall)
            if each.outcome is None and call.is_derive:
                _inherit_conditions(each, call)
            self.note(call.title(), declarations.expand_entry(each))
            self._note_names(each.entries)
        if item_macros.is_replaced(entry):
            self.replaced.append(entry)
        return calls

    def note(self, title: str, outcome: Outcome | None) -> None:
        failure = outcome.failure if outcome is not None else None
        if failure is not None and failure.status != Status.PROC_MACRO:
            named = failure.message if title in failure.message else f"`{title}`: {failure.message}"
            self.failures.setdefault(title, named)

    def _note_names(self, made: list[Entry]) -> None:
        for entry in made:
            if entry.site.module.file and (entry.definition is not None or entry.node.kind in _DECLARING):
                name = entry.definition.name if entry.definition is not None else ANY_WORD
                self.names_by_file.setdefault(entry.site.module.file, []).append(name)


def _inherit_conditions(entry: Entry, derive: AttributeCall) -> None:
    """What `#[cfg_attr(feature = "serde", derive(Serialize))]` makes needs that feature."""
    for meta in derive.target.attributes.metas:
        if any(path[-1] is derive.at for path in derives(meta)):
            entry.site = entry.site.under(meta.conditions)


def _is_input(entry: Entry) -> bool:
    """Inside the input of a macro that has not run, an attribute may be only a word of that macro's."""
    outer = entry.parent or entry.site.module.entry
    return outer is not None and (awaits_attribute_macro(outer) or _is_input(outer))
