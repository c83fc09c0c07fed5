"""Two ways to use the expander's walk: to see all that code means, and to replace one macro's calls."""

from __future__ import annotations

from bisect import bisect_left
from typing import Final, NamedTuple

from expander.expand import replacing
from expander.expand.finishing import hand_down_attributes
from expander.expand.journal import Record
from expander.expand.walk import Walker
from expander.failures import Failure, Status
from expander.inline.texts import Spot, Texts, spot_of
from expander.nameres import declarations, eager, names
from expander.nameres.calls import call_path, called_macro, expand_call, expand_rivals, is_written
from expander.nameres.expanders import expander_of, std_name
from expander.nameres.modules import MACROS, Definition, DefKind, Entry, Named, Site, Unit
from expander.rules.marks import Marked
from expander.selection import Selection
from grammar import syntax
from grammar.cfg import contradict
from grammar.kinds import Kind
from grammar.tokens import Token, made, name_of
from grammar.tree import MacroCall, Node, first_token, last_token

_POSITIONS: Final = ("line", "column")


class MacroUse(NamedTuple):
    """A call by one of the macro's names."""

    record: Record
    meanings: list[Named]  # several if a cfg chooses


class MacroReach:
    """Which code has to be read for the sake of a macro."""

    def __init__(self, name: str, texts: Texts) -> None:
        self.name = name
        self.aliases = texts.aliases(name)
        self.leads_to_it = texts.leads_to(name)
        self.is_settled = False  # after the first reading, so that later ones enter the same code
        self.files: set[str] = set()  # those whose text may lead to a call
        # By the crate's number: the paths of those files and of their parent modules' files.
        self.ways: dict[int, list[str]] = {}
        self.passed: set[tuple[str, str]] = set()  # the items that cannot, each as its module and text

    def passes_over(self, entry: Entry) -> bool:
        site = entry.site
        if site.step is not None or entry.parent is not None or site.module.kind is DefKind.BLOCK:
            return False
        first = first_token([*entry.attribute_nodes, entry.node][0])
        text = first.origin.source.text[first.pos : last_token(entry.node).end]
        key = ("::".join(site.module.path()), text)
        if not self.is_settled and self.leads_to_it.search(text) is None:
            self.passed.add(key)
        return key in self.passed


class _CallWalker(Walker):
    """Lets a subclass decide what becomes of each call. A call that fails stays, and the walk goes on."""

    def __init__(self, unit: Unit, reach: MacroReach) -> None:
        super().__init__(unit, "", False, Selection())
        self.reach = reach
        self.is_optional = True
        self.passed: set[Node] = set()

    def call(self, call: MacroCall, site: Site, entry: Entry | None) -> None:
        raise NotImplementedError

    def entry(self, entry: Entry) -> None:
        if self.reach.passes_over(entry):
            self.passed.update([*entry.attribute_nodes, entry.node])
        else:
            super().entry(entry)

    def element(self, entry: Entry) -> None:
        if isinstance(entry.node, MacroCall):
            self.call(entry.node, entry.site, entry)
        else:
            super().element(entry)

    def node(self, node: Node, site: Site) -> None:
        if isinstance(node, MacroCall):
            self.call(node, site, None)
        else:
            super().node(node, site)

    def note_crossing(self, node: Node, site: Site) -> None:
        """Only the inlined macro's code is rewritten for another edition, since the others stay calls."""
        if site.step is not None and site.step.macro.name == self.reach.name:
            super().note_crossing(node, site)

    def definition_of(self, call: MacroCall, site: Site) -> Definition | None:
        try:
            return called_macro(call, site)
        except Failure:
            return None

    def expand(self, call: MacroCall, site: Site, entry: Entry | None, builtin: str) -> None:
        """Every file stays where it is, so no path in an `include_str!` changes."""
        if builtin.startswith("include"):
            self.output_file = eager.place_of(call).origin.source.path
        replacing.walk_call(self, call, site, entry)

    def open_file(self, call: MacroCall, site: Site, entry: Entry | None) -> bool:
        """Walks what an `include!` reads, and says whether it could."""
        outcome = declarations.expand_entry(entry) if entry is not None else expand_call(call, site)
        if outcome is None or outcome.result is None:
            return False
        self._walk_result(outcome.result, outcome.site, entry)
        self.edits.replace(call, outcome.result)
        return True

    def expand_each_way(self, call: MacroCall, site: Site, entry: Entry | None) -> bool:
        """Replaces a call by all the outputs that a cfg may choose for it, one after another."""
        results: list[Node] = []
        if entry is not None:
            declarations.expand_entry(entry)
            self.entries(entry.entries)
            results = [Node(Kind.ATTRIBUTED, [*each.attribute_nodes, each.node]) for each in entry.entries]
            if not results:
                return False
        else:
            for outcome in expand_rivals(call, site):
                if outcome.result is None:
                    return False
                self._walk_result(outcome.result, outcome.site, None)
                results.append(outcome.result)
        if results:
            self.edits.replace(call, Node(Kind.SEQUENCE, results))
        return bool(results)

    def _walk_result(self, result: Node, site: Site, entry: Entry | None) -> None:
        if entry is not None:
            self.entries(entry.entries)
        elif result.kind is Kind.SEQUENCE:
            self.entries(declarations.declare(result, site, None).entries)
        else:
            self.node(result, site)

    def hand_down(self, records: list[Record]) -> None:
        for record in reversed(records):
            result = self.edits.replacement(record.call)
            if result is not None and record.entry is not None and record.entry.attribute_nodes:
                hand_down_attributes(record.entry.attribute_nodes, result, self.edits)


def meanings_of(path: list[Token], site: Site, in_use: bool = False) -> list[Named]:
    """The different macros that a path may mean at a site, under some cfg."""
    found: dict[object, Named] = {}
    for effort in (names.WRITTEN, names.EXPANDED, names.EVERYWHERE):
        for named in names.resolve(path, site, MACROS, effort, in_use):
            macro = named.definition.macro
            if not contradict(named.conditions, site.conditions):
                found.setdefault(spot_of(macro.token) if macro else named.definition.name, named)
                if named.conditions <= site.conditions:
                    break
        if found:
            break
    return list(found.values())


def is_macro_at(spot: Spot, definition: Definition | None) -> bool:
    return definition is not None and definition.macro is not None and spot_of(definition.macro.token) == spot


class FullWalker(_CallWalker):
    """Expands every call and renames nothing, for a comparison that reads the hygiene marks itself."""

    def __init__(self, unit: Unit, reach: MacroReach) -> None:
        super().__init__(unit, reach)
        self.uses: list[MacroUse] = []
        self.imports: list[Entry] = []
        self.unread_includes: list[tuple[Token, Site]] = []

    def note_names(self, node: Node) -> None:
        pass

    def note_input(self, call: MacroCall, site: Site) -> None:
        pass

    def element(self, entry: Entry) -> None:
        if entry.node.kind is Kind.USE:
            self.imports.append(entry)
        super().element(entry)

    def call(self, call: MacroCall, site: Site, entry: Entry | None) -> None:
        count = len(self.journal.records)
        is_use = name_of(call.name()) in self.reach.aliases
        definition = None if self.leaving else self.definition_of(call, site)
        builtin = std_name(definition)
        if self.leaving is not None:
            if is_use and self.leaving != Status.IN_DEFINITION:
                self.journal.records.append(Record(call, site, self.journal.current, self.leaving))
            replacing.leave(self, call, site, self.leaving)
        elif builtin in _POSITIONS or builtin == "file":
            replacing.leave(self, call, site, Status.STD)
        elif builtin == "stringify":
            text = eager.literal_for(builtin, call, site) or ""
            self.edits.replace(call, Node(Kind.LITERAL, [made(text)]))
        elif builtin == "cfg_select":
            if not self.expand_each_way(call, site, entry):
                replacing.leave(self, call, site, Status.SKIPPED)
        elif builtin == "include":
            if not self.open_file(call, site, entry):
                self.unread_includes.append((call.name(), site))
        elif definition is not None or is_use or not self.expand_each_way(call, site, entry):
            self.expand(call, site, entry, builtin)
        if is_use and len(self.journal.records) > count:
            self.uses.append(MacroUse(self.journal.records[count], meanings_of(call_path(call), site)))


class Replacer(_CallWalker):
    """Expands the wanted calls of one macro. Another is expanded only to get at those in its input."""

    def __init__(self, unit: Unit, reach: MacroReach, macro: Spot, wanted: list[Spot]) -> None:
        super().__init__(unit, reach)
        self.macro = macro
        self.wanted = wanted  # in order, by the places of their names
        self.depth = 0  # in calls of the macro
        self.replaced: dict[Node, Record] = {}
        self.positions: list[Token] = []  # each `line` or `column` that the macro's own rules call

    def call(self, call: MacroCall, site: Site, entry: Entry | None) -> None:
        name = call.name()
        is_read = self.leaving is None or name.text in _POSITIONS
        definition = self.definition_of(call, site) if is_read else None
        builtin = std_name(definition)
        origin = name.origin
        is_own = isinstance(origin, Marked) and spot_of(origin.step.macro.token) == self.macro
        if is_own and builtin in _POSITIONS:
            self.positions.append(name)
        if self.leaving is not None and self.leaving != Status.SKIPPED:
            replacing.leave(self, call, site, self.leaving)
        elif self.leaving is not None or builtin in _POSITIONS or builtin == "file":
            self._pass_over(call, site)
        elif is_macro_at(self.macro, definition):
            if self.depth or self._encloses_wanted(name, name):
                self._replace(call, site, entry)
            else:
                self._pass_over(call, site)
        elif builtin == "cfg_select":
            if self.depth or not self.expand_each_way(call, site, entry):
                self._pass_over(call, site)
        elif builtin == "include":
            if self.depth or not self.open_file(call, site, entry):
                self._pass_over(call, site)
        elif builtin or (definition is not None and expander_of(definition, call, self.unit) is None):
            self.expand(call, site, entry, builtin)
        elif self.depth or (is_written(call) and not self._encloses_wanted(name, call.arguments)):
            self._pass_over(call, site)
        elif definition is not None or not self.expand_each_way(call, site, entry):
            self.expand(call, site, entry, builtin)

    def _encloses_wanted(self, first: Token, last: Token) -> bool:
        start = spot_of(first)
        index = bisect_left(self.wanted, start)
        return index < len(self.wanted) and self.wanted[index] < Spot(start.file, last.end)

    def _replace(self, call: MacroCall, site: Site, entry: Entry | None) -> None:
        count = len(self.journal.records)
        self.depth += 1
        try:
            replacing.walk_call(self, call, site, entry)
        finally:
            self.depth -= 1
        self.replaced[call] = self.journal.records[count]

    def _pass_over(self, call: MacroCall, site: Site) -> None:
        """Hygiene takes the words of its input for plain variables. The comparison tells if they were not."""
        replacing.leave(self, call, site, Status.SKIPPED)
        tokens = syntax.parsed_input(self.edits.current(call))
        self.edits.revise_part(call, 2, Node(Kind.INSERTED, [tokens]))
