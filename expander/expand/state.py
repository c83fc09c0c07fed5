"""What a walk knows at each point. `walk` goes down the tree, and its helpers call back through this."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from expander.emit import editions, readable
from expander.emit.crate_paths import Namer
from expander.emit.semantics import crossings
from expander.emit.semantics.crossings import Crossing
from expander.expand.journal import Journal, Record
from expander.failures import Failure, Status
from expander.incremental.text_cache import TextCache
from expander.nameres.modules import Entry, Site, Unit
from expander.rules.budget import Budget
from expander.rules.macros import Macro
from expander.rules.marks import Marked
from expander.selection import Selection
from grammar.edits import Edits
from grammar.format_strings import captured_names
from grammar.kinds import Kind
from grammar.source import Source
from grammar.tokens import Group, Token, name_of
from grammar.tree import (
    Body,
    Delimited,
    MacroCall,
    Node,
    may_be_variable,
)

NOT_COMPILED: Final = (Status.INACTIVE, Status.IN_DEFINITION)


class WalkState:
    """`output_file` is the file that the text will stand in for; with `inlines`, other files go into it."""

    def __init__(
        self,
        unit: Unit,
        output_file: str,
        inlines: bool,
        selection: Selection,
        text_cache: TextCache | None = None,
    ) -> None:
        self.unit = unit
        self.output_file = output_file
        self.inlines = inlines
        self.selection = selection
        self.text_cache = text_cache
        # Text is reused only where it is copied, and in no block that has imports or macros.
        self.may_reuse = text_cache is not None
        self.reused: dict[Node, list[str]] = {}  # statements of the current item, with their free names
        self.reused_fresh_names: list[str] = []
        self.block_items = 0  # a checksum of those in the blocks around, which a statement's names may mean
        self.edits = Edits()
        self.journal = Journal(self.edits)
        self.copies = Budget()  # for the written calls that the outermost one repeats
        self.budgets: list[tuple[Budget, int, int]] = []  # each with the steps and tokens that it had
        self.met_calls: set[Group] = set()  # the arguments of those inside it
        self.attributes: dict[
            tuple[Source, int, Status | None], Delimited
        ] = {}  # by their place in a macro's rules
        self.reached: dict[Macro, set[str]] = {}  # the names that a macro may call, at any depth
        self.namer = Namer(unit, self.edits)
        self.leaving: Status | None = None  # why the calls met now stay as they are, if they do
        self.is_optional = False  # in a test that this configuration does not compile
        self.is_constant = False  # in code that may run at compile time
        self.marked_names: set[str] | None = None  # the names that macros wrote in the current item
        self.blocks: list[Site] = []  # the insides of its blocks that declare anything
        self.placeholders: set[str] = set()  # names that an attribute macro around here may substitute
        self.is_under_attribute = False  # inside an item with an attribute macro that is not run
        self.has_attribute_macro = False  # the current item, which is a function
        # For each item whose proc macros have been tried: what to do when one of them is taken back.
        self.settlers: dict[Entry, Callable[[], None]] = {}
        self.crossings: dict[Node, Crossing] = {}  # in the current item
        self.container: Node | None = None  # the `impl` or the trait whose members are being walked
        self.open_calls: list[Record] = []  # those being expanded that would stay if something in them failed
        self.read_entries: dict[Node, Entry] | None = None  # kept for a reader, for whom nothing is printed

    def refund(self) -> None:
        """Name resolution keeps the outcome of an item's call, whose budget the next walk needs whole."""
        for budget, steps, tokens in self.budgets:
            budget.steps, budget.tokens = steps, tokens
        self.unit.session.runaways.clear()

    def refuse(self, failure: Failure) -> None:
        """The call under way has to stay. It is still walked to its end, to show what it would become."""
        if not self.open_calls:
            raise failure
        record = self.open_calls[-1]
        if record.refusal is None and not self.selection.is_readable:
            record.refusal = failure

    def respell(self, node: Node, site: Site) -> None:
        try:
            editions.respell(node, site, self.edits)
        except Failure as failure:
            self.refuse(failure.during(site.step))

    def respell_path(self, path: Node, site: Site, is_call: bool = False) -> None:
        if self.read_entries is not None:
            return
        if self.selection.is_readable:
            if (parts := readable.shortened(self.edits.current(path), is_call)) is not None:
                self.edits.revise_parts(path, parts)
            return
        try:
            self.namer.respell(path, site, self.leaving in NOT_COMPILED, is_call)
        except Failure as failure:
            self.refuse(failure.during(site.step))
            self.namer.respell(path, site, True, is_call)

    def respell_import(self, tree: Node, site: Site) -> None:
        if self.read_entries is not None:
            return
        try:
            self.namer.respell_import(tree, site)
        except Failure as failure:
            self.refuse(failure.during(site.step))

    def sees_every_path(self) -> bool:
        """Whether no call will stay that could write one, and all are spelled to compile."""
        selection = self.selection
        is_printed = self.read_entries is None and not selection.is_readable
        return is_printed and self.unit.proc_macros is not None and not selection.is_partial()

    def note_crossing(self, node: Node, site: Site) -> None:
        edition = crossings.differing_edition(node, self.unit.crate.edition)
        record = self.journal.current
        if edition is not None and record is not None and not self.selection.is_readable:
            self.crossings[node] = Crossing(edition, record, site, self.container)

    def note_names(self, node: Node) -> None:
        names = self.marked_names
        if names is not None and (node.kind in (Kind.BINDING, Kind.SELF_PARAMETER) or may_be_variable(node)):
            for part in node.parts:
                if isinstance(part, Token) and isinstance(part.origin, Marked):
                    if node.kind is Kind.FORMAT_STRING:
                        names.update(captured_names(part))
                    else:
                        names.add(name_of(part))

    def is_uncompiled_test(self, entry: Entry) -> bool:
        is_test = any(meta.name.endswith(("test", "bench")) for meta in entry.attributes.metas)
        return is_test and entry.node.kind is Kind.FUNCTION and not self.unit.crate.cfg("test", None)

    def written_entry(self, entry: Entry) -> None:
        raise NotImplementedError

    def entries(self, entries: list[Entry]) -> None:
        raise NotImplementedError

    def node(self, node: Node, site: Site) -> None:
        raise NotImplementedError

    def parts(self, node: Node, site: Site) -> None:
        raise NotImplementedError

    def keep(self, nodes: list[Node], site: Site, reason: Status) -> None:
        raise NotImplementedError

    def isolated(self, node: Node, site: Site) -> None:
        raise NotImplementedError

    def is_switched_off(self, body: Body, site: Site) -> bool:
        raise NotImplementedError

    def note_input(self, call: MacroCall, site: Site) -> None:
        raise NotImplementedError
