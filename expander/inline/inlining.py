"""Replaces the calls of one macro across a workspace, and removes what is then unused.

It goes in rounds. A round reads the workspace, makes an edit for each call that it sees, reads the edited
text, and compares the two full expansions. A call stays if they differ. One round is enough, unless the
macro's output calls it again from another macro's input or rules.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from expander.crates import Crate
from expander.failures import Failure, Status
from expander.inline import removal
from expander.inline.equivalence import differences
from expander.inline.in_rules import Stays, change_in_rules
from expander.inline.replacements import CallEdits, changes_in, is_spelled_out
from expander.inline.texts import (
    Spot,
    TextEdit,
    Texts,
    is_in_file,
    moved,
    real_path,
    spot_of,
    with_blank_lines_closed,
    without_overlaps,
)
from expander.inline.walkers import MacroReach, MacroUse, Replacer, is_macro_at, meanings_of
from expander.inline.workspace_expansion import WorkspaceExpansion
from expander.nameres.modules import Definition, Entry, Module
from expander.rules.macros import Macro
from grammar import syntax
from grammar.cfg import sorted_texts
from grammar.errors import CbhError, InputError
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup
from grammar.source import Place, Source
from grammar.tokens import made
from grammar.tree import first_token, last_token

_MOST_ROUNDS: Final = 12
_MOST_TRIES: Final = 6  # in one round, before all of its calls are suspected


class Refusal(CbhError):
    """The macro cannot be inlined without changing the program."""

    def __init__(self, name: str, place: Place, reason: str) -> None:
        super().__init__(f"{place}: `{name}!` is not inlined: {reason}")


class Left(NamedTuple):
    place: Place  # in the new text
    reason: str


class Inlined(NamedTuple):
    before: Texts
    after: Texts
    definition: Place  # in the old text
    calls: int
    left: list[Left]
    kept_because: str  # empty if the definition is removed


class Codebase(NamedTuple):
    """What a macro is inlined in."""

    crates: Sequence[Crate]  # with no cfg decided
    libraries: Sequence[Crate]  # those of them whose exported macros other people may call
    texts: Texts
    is_editable: Callable[[str], bool]  # for a further file that a crate turns out to have


class Inlining:
    def __init__(self, name: str, code: Codebase, cancelled: Callable[[], bool]) -> None:
        self.name = name
        self.code = code
        self.cancelled = cancelled
        texts = code.texts
        while True:
            self.reach = MacroReach(name, texts)
            self.expansion = self._read(texts)
            others = self.expansion.other_sources()
            more = {
                file: Source(file, each.bom + each.text, 2021)
                for file, each in others.items()
                if code.is_editable(file)
            }
            if not more:
                break
            texts = Texts({**texts.sources, **more})
        self.original = texts
        self.macro = Spot("", 0)
        self.spared: dict[Spot, str] = {}  # the calls that stay, and why
        self.calls = 0

    def run(self, file: str | None, line: int | None) -> Inlined:
        """The file and the line choose among several macros of the name."""
        self.macro = self._choose(file, line)
        place = self.expansion.texts.place(self.macro)
        left = self._replace_calls()
        kept_because = self._why_keep(left)
        edits = self._removals(not kept_because, {spot.file for spot in left})
        if edits is None:
            edits, kept_because = [], "it is part of another macro's input"
        if not self.calls and not edits:
            spot = min(left.keys() & self.spared.keys() or left.keys(), default=None)
            if spot is None:
                raise Refusal(self.name, place, f"nothing in the workspace calls it, and {kept_because}")
            raise Refusal(self.name, self._place(spot), left[spot])
        texts = self.expansion.texts.edited(edits)
        places = [
            Left(texts.place(moved(spot, edits)) if spot.file in texts.sources else self._place(spot), why)
            for spot, why in sorted(left.items())
        ]
        return Inlined(self.original, texts, place, self.calls, places, kept_because)

    def _replace_calls(self) -> dict[Spot, str]:
        """Gives the calls that are left, with the reasons.

        If replacing a call in a rule only writes another that stays, it starts again and spares that call.
        """
        expansion, macro = self.expansion, self.macro
        futile: dict[Spot, str] = {}
        while True:
            self.expansion, self.macro, self.spared, self.calls = expansion, macro, dict(futile), 0
            drafts: list[_Draft] = []
            while len(drafts) < _MOST_ROUNDS and (draft := self._round()) is not None:
                drafts.append(draft)
            left, count = self._left(), len(futile)
            for call, edit in drafts[0].in_rules.items() if drafts else []:
                start, stop = Spot(edit.file, edit.start), Spot(edit.file, edit.stop)
                for each in drafts:
                    start, stop = moved(start, each.edits), moved(stop, each.edits)
                for spot in left:
                    if start <= spot < stop:
                        futile[call] = left[spot]
            if len(futile) == count:
                return left

    def _read(self, texts: Texts) -> WorkspaceExpansion:
        return WorkspaceExpansion(self.code.crates, texts, self.reach, self.cancelled)

    def _place(self, spot: Spot) -> Place:
        if spot.file in self.expansion.texts.sources:
            return self.expansion.texts.place(spot)
        names = [use.record.call.name() for use in self.expansion.all_uses()]
        return next(name.place() for name in names if spot_of(name) == spot)

    def _choose(self, file: str | None, line: int | None) -> Spot:
        texts = self.expansion.texts
        found = sorted([spot for spot in self.expansion.definitions if spot.file in texts.sources])
        chosen = [
            spot for spot in found if file in (None, spot.file) and line in (None, texts.place(spot).line)
        ]
        if not chosen:
            help = f"for a dependency's macro, see `cbh expand --only {self.name} --diff`"
            raise InputError(f"no target of the workspace has a `macro_rules! {self.name}`; {help}")
        for spot in chosen:
            self._refuse_if_chosen_by_cfg(spot)
        if len(chosen) > 1:
            places = ", ".join([f"{spot.file}:{texts.place(spot).line}" for spot in chosen])
            raise InputError(f"several macros are named `{self.name}`; give one of these instead: {places}")
        macro = self.expansion.definitions[chosen[0]].macro
        assert macro is not None
        if not is_in_file(macro.token) or not isinstance(syntax.macro_rules(macro.item), WrittenGroup):
            raise Refusal(
                self.name, texts.place(chosen[0]), "another macro defines it; inline that one first"
            )
        return chosen[0]

    def _refuse_if_chosen_by_cfg(self, macro: Spot) -> None:
        for use in self.expansion.all_uses():
            if len(use.meanings) > 1 and any(is_macro_at(macro, each.definition) for each in use.meanings):
                conditions = sorted_texts(use.meanings[0].conditions - use.record.site.conditions)
                reason = (
                    f"`cfg({', '.join(conditions)})` chooses its definition, and the text could hold only one"
                )
                raise Refusal(self.name, use.record.call.name().place(), reason)

    def _definition(self) -> Definition:
        return self.expansion.definitions[self.macro]

    def _is_in_definition(self, spot: Spot, definition: Definition) -> bool:
        assert definition.entry is not None
        start = spot_of(first_token(definition.entry.node))
        return start <= spot < Spot(start.file, last_token(definition.entry.node).end)

    def _uses(self, module: Module) -> list[MacroUse]:
        """The macro's calls in a module, apart from those in its own rules."""
        return [
            use
            for use in self.expansion.uses[module]
            if any(is_macro_at(self.macro, named.definition) for named in use.meanings)
            and not self._is_in_definition(spot_of(use.record.call.name()), self._definition())
        ]

    def _round(self) -> _Draft | None:
        """None if there is nothing more to change."""
        tries = 0
        renaming: set[Spot] = set()  # calls in rules, which get a second try with other names for variables
        while True:
            draft = self._draft(renaming)
            if not draft.calls:
                return None
            after = self._read(self.expansion.texts.edited(draft.edits))
            blamed = self._blamed(after, draft)
            if not blamed:
                break
            if untried := (blamed - renaming).intersection(draft.in_rules):
                renaming |= untried
                continue
            tries += 1
            blamed = draft.calls if tries >= _MOST_TRIES else blamed
            if nested := blamed - draft.plain - self.spared.keys():
                self.spared.update(
                    dict.fromkeys(nested, "the macro around it would expand to something else")
                )
            else:
                self.spared.update(dict.fromkeys(blamed, "as text, its output would mean something else"))
        self.calls += len(draft.calls)
        self.macro = moved(self.macro, draft.edits)
        self.spared = {moved(spot, draft.edits): why for spot, why in self.spared.items()}
        self.expansion = after
        return draft

    def _draft(self, renaming: set[Spot]) -> _Draft:
        while True:
            draft, count = _Draft(), len(self.spared)
            in_rules: dict[Spot, MacroUse] = {}
            for module in self.expansion.uses:
                self._draft_module(module, draft, in_rules)
            for spot, use in in_rules.items():
                try:
                    old_names = draft.old_names if spot in renaming else None
                    change = change_in_rules(use.record, self._macro_of(use), old_names)
                    draft.add(change)
                    draft.in_rules[spot] = change.edits[-1]
                except Stays as stays:
                    self.spared[spot] = str(stays)
            for spot in draft.contested:
                self.spared[spot] = "it is expanded in several places, and needs another text in each"
            if not draft.contested or len(self.spared) == count:
                draft.edits = with_blank_lines_closed(without_overlaps(draft.edits), self.expansion.texts)
                return draft

    def _draft_module(self, module: Module, draft: _Draft, in_rules: dict[Spot, MacroUse]) -> None:
        wanted: set[Spot] = set()
        for use in self._uses(module):
            record = use.record
            name = record.call.name()
            spot = spot_of(name)
            if spot in self.spared or (record.outcome is None and record.refusal is None):
                continue
            if spot.file not in self.expansion.texts.sources:
                self.spared[spot] = "its file is generated, or is outside the workspace"
            elif record.refusal is not None:
                raise self._refusal(name.place(), record.refusal)
            elif record.status != Status.EXPANDED:
                continue
            elif is_spelled_out(record.call):
                wanted.add(spot)
                draft.plain.update([spot] if record.site.step is None else [])
            elif spot not in in_rules or record.call.position is Position.EXPRESSION:
                in_rules[spot] = use
        if not wanted:
            return
        assert module.body is not None
        walker = Replacer(module.unit, self.reach, self.macro, sorted(wanted))
        try:
            walker.entries(module.entries)
        finally:
            walker.refund()
        for record in walker.replaced.values():
            if record.refusal is not None:
                raise self._refusal(record.call.name().place(), record.refusal)
        for builtin in walker.positions[:1]:
            reason = f"it calls `{builtin.text}!()`, whose value the text would have to freeze"
            raise Refusal(self.name, builtin.place(), reason)
        for change in changes_in(module.body, walker):
            draft.add(change)
        draft.note_walk(walker)

    def _macro_of(self, use: MacroUse) -> Macro:
        definition = use.record.definition
        assert definition is not None and definition.macro is not None
        return definition.macro

    def _refusal(self, place: Place, failure: Failure) -> Refusal:
        return Refusal(self.name, place, failure.message + (f"; {failure.help}" if failure.help else ""))

    def _blamed(self, after: WorkspaceExpansion, draft: _Draft) -> set[Spot]:
        blamed: set[Spot] = set()
        for key, module in self.expansion.modules.items():
            in_file = {spot_of(use.record.call.name()) for use in self._uses(module)} & draft.calls
            other = after.modules.get(key)
            found: list[set[Spot]] = [set()]
            if other is not None:
                found = differences(self.expansion.expanded[module], after.expanded[other], draft.old_names)
            for calls in found:
                blamed |= calls & draft.calls or in_file or draft.calls
        return blamed

    def _left(self) -> dict[Spot, str]:
        """Every place that may still call the macro, whether or not any target compiles it."""
        expansion = self.expansion
        left: dict[Spot, str] = {}
        for module in expansion.uses:
            for use in self._uses(module):
                spot = spot_of(use.record.call.name())
                left[spot] = self.spared.get(spot) or _why_unexpanded(use)
        known = {
            spot_of(use.record.call.name())
            for use in expansion.all_uses()
            if use.meanings or self._is_out_of_reach(use)
        }
        home = self._definition().home
        assert home is not None
        for spot in removal.spelled_calls(self.name, expansion.texts, home):
            is_inside = any(self._is_in_definition(spot, each) for each in expansion.definitions.values())
            if spot not in known and not is_inside:
                left[spot] = "no target expands it, so what it means there is not known"
        return left

    def _is_out_of_reach(self, use: MacroUse) -> bool:
        own = use.record.site.module.unit.macros
        return not self._definition().is_exported() and not any(is_macro_at(self.macro, each) for each in own)

    def _why_keep(self, left: dict[Spot, str]) -> str:
        definition = self._definition()
        assert definition.home is not None
        is_library = any(definition.home.crate is crate for crate in self.code.libraries)
        if is_library and definition.is_exported():
            return "it is exported, so other crates may call it"
        if left:
            return "a call is left" if len(left) == 1 else "calls are left"
        for include, site in self.expansion.unread_includes:
            if any(is_macro_at(self.macro, each.definition) for each in meanings_of([made(self.name)], site)):
                return f"the file that is included at {include.place()} could not be read, and may call it"
        for entry in self.expansion.imports:
            if removal.imported(entry, self.reach.aliases, self.macro) and not removal.is_editable(entry):
                return f"another macro imports it, at {first_token(entry.node).place()}"
        return ""

    def _removals(self, removes_definition: bool, calling_files: set[str]) -> list[TextEdit] | None:
        """The edits that remove the definition and imports. None if that would break a macro around them."""
        entry = self._definition().entry
        assert entry is not None
        removed: list[Entry] = [entry] if removes_definition else []
        edits = [removal.without_item(each, True) for each in removed]
        for each in self.expansion.imports:
            unwanted = removal.imported(each, self.reach.aliases, self.macro)
            if unwanted and (removes_definition or self._is_unused(each, calling_files)):
                edits += removal.without_imports(each, unwanted)
                removed.append(each)
        edits = with_blank_lines_closed(without_overlaps(edits), self.expansion.texts)
        if any(each.site.step is not None for each in removed):
            after = self._read(self.expansion.texts.edited(edits))
            if after.failures > self.expansion.failures:
                return None if removes_definition else []
        return edits

    def _is_unused(self, entry: Entry, calling_files: set[str]) -> bool:
        """Whether an import can go though the macro stays: it is private, and its crate has no call left."""
        unit = entry.site.module.unit
        is_private = entry.node.child(Kind.VISIBILITY) is None
        is_called = any(real_path(path) in calling_files for path in unit.sources)
        return self.calls > 0 and is_private and not is_called and removal.is_editable(entry)


def _why_unexpanded(use: MacroUse) -> str:
    if use.record.status == Status.IN_PROC_MACRO:
        return "it is in the input of a proc macro"
    if use.record.status == Status.EXPANDED:
        return "it is nested too deeply in other macros' input"
    return "it is in code that could not be expanded, or that no cfg turns on"


class _Draft:
    """The edits of one round."""

    def __init__(self) -> None:
        self.edits: list[TextEdit] = []
        self.calls: set[Spot] = set()
        self.plain: set[Spot] = set()  # the calls that are inside no other macro
        self.in_rules: dict[Spot, TextEdit] = {}
        self.contested: set[Spot] = set()
        self.old_names: dict[str, str] = {}  # of the renamed variables
        self._texts: dict[Spot, str] = {}

    def add(self, change: CallEdits) -> None:
        self.edits += change.edits
        if change.call is not None:
            self.calls.add(change.call)
            text = change.edits[-1].text
            if self._texts.setdefault(change.call, text) != text:
                self.contested.add(change.call)

    def note_walk(self, walker: Replacer) -> None:
        names = [record.call.name() for record in walker.replaced.values()]
        self.calls.update([spot_of(name) for name in names if is_in_file(name)])  # those in its own arguments
        for renamed in {id(record.renamed): record.renamed for record in walker.journal.records}.values():
            self.old_names.update({each.new: each.old for each in renamed})
