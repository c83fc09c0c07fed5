"""Partial expansion: everything is expanded, and what is unwanted is turned back into a call.

That is only done where the printed call would expand to the same.
"""

from __future__ import annotations

from expander.emit.macro_inputs import pasted
from expander.expand import moved_calls, replacing
from expander.expand.journal import Journal, Record, Renamed
from expander.expand.std_calls import PLACED, with_crates_named
from expander.expand.walk import Walker
from expander.failures import Failure, Level, Status
from expander.nameres import module_search
from expander.nameres.expanders import std_name
from expander.nameres.session import Cancelled
from expander.rules.macros import Macro
from expander.rules.marks import CrateToken, identity
from expander.selection import Entangled, Selection
from grammar import syntax
from grammar.edits import Edits
from grammar.errors import CbhError
from grammar.format_strings import captured_names
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup, lex
from grammar.literals import is_string
from grammar.parser.token_stream import parse_stream
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tokens import Fragment, Group, Token, has_fragment, leaves, made_group, name_of
from grammar.tree import MacroCall, Node, first_token

_Name = tuple[str, object]  # with its marks


def fold_back(walker: Walker) -> None:
    hazards = _Hazards(walker.journal)
    if not walker.selection.tries_local_macros and any(map(hazards.entangles, walker.journal.printed())):
        raise Entangled(walker.selection._replace(tries_local_macros=True))
    needed = _needed_makers(walker.journal) | walker.edits.entangled
    folded: set[Record] = set()
    for record in list(walker.journal.records):
        may_fold = record.parent not in folded and record.call not in needed and _is_unwanted(record, walker)
        if may_fold and _keeps_its_place(record, walker, hazards):
            continue
        if record.parent in folded or (may_fold and _fold(record, walker, hazards)):
            folded.add(record)


def check_places(walker: Walker, printer: Printer) -> None:
    """Only the printed text tells which of the calls that were passed over have moved."""
    selection = walker.selection
    if not selection.is_everything() and not selection.is_for_reading:
        offset = moved_calls.first_moved(walker, printer)
        if offset is not None and (selection.moves_from is None or offset < selection.moves_from):
            raise Entangled(selection._replace(moves_from=offset))


def _keeps_its_place(record: Record, walker: Walker, hazards: _Hazards) -> bool:
    """Whether it must stay expanded, to keep the value of a `line!` or the like."""
    asked = hazards.placed.get(record, set()) & moved_calls.moved_builtins(walker, record)
    if asked and record.is_provisional:
        walker.journal.current = record.parent
        name = record.call.name()
        message = (
            f"`{name.text}!` is expanded too: as a call it would move, and its `{min(asked)}!` would change"
        )
        walker.journal.remark(Level.NOTE, message, name)
    return bool(asked)


def _needed_makers(journal: Journal) -> set[Node]:
    """The calls that define a local macro whose output, elsewhere, may use the variables that they bind."""
    needed: set[Node] = set()
    for record in journal.records:
        definition = record.definition
        if definition is None or not definition.sees_locals() or record.status != Status.EXPANDED:
            continue
        makers: set[Node] = set()
        entry = definition.entry
        while entry is not None and entry.parent is not None:
            entry = entry.parent
            makers.add(entry.node)
        outer = record.parent
        while makers and outer is not None:  # what is folded with them does not count
            makers.discard(outer.call)
            outer = outer.parent
        needed |= makers
    return needed


def _is_unwanted(record: Record, walker: Walker) -> bool:
    if (
        record.status != Status.EXPANDED
        or record.definition is None
        or not walker.edits.is_replaced(record.call)
    ):
        return False
    return (record.definition.macro is not None or record.is_provisional) and not walker.selection.takes(
        record
    )


def _fold(record: Record, walker: Walker, hazards: _Hazards) -> bool:
    walker.journal.current = record.parent
    count = len(walker.journal.records)
    try:
        if hazards.would_change(record):
            return False
        replacing.leave(walker, record.call, record.site, Status.SKIPPED)
    except Cancelled:
        raise
    except CbhError:
        del walker.journal.records[count:]
        return False
    walker.edits.restore(record.call)
    record.status = Status.SKIPPED
    return True


class _Hazards:
    def __init__(self, journal: Journal) -> None:
        self.edits = journal.edits
        self.quoting: set[Record] = set()  # a `stringify!` below these sees how their arguments are spaced
        self.local: dict[Record, set[Macro]] = {}  # the macros of blocks that these call, at any depth
        self.placed: dict[Record, set[str]] = {}  # the macros such as `line!` below these
        # By the list of an item's renamed variables, which all its calls share.
        self.old_names: dict[int, set[str]] = {}
        self.seeing: dict[tuple[Macro, int], bool] = {}
        for record in reversed(journal.records):
            if id(record.renamed) not in self.old_names:
                self.old_names[id(record.renamed)] = {each.old for each in record.renamed}
            definition = record.definition
            if definition is not None and definition.macro is not None and definition.sees_locals():
                self.local.setdefault(record, set()).add(definition.macro)
            if record.parent is not None:
                if record in self.quoting or record.call.name().text == "stringify":
                    self.quoting.add(record.parent)
                builtin = std_name(definition)
                if builtin in PLACED or record in self.placed:
                    self.placed.setdefault(record.parent, set()).update(self.placed.get(record, {builtin}))
                if record in self.local:
                    self.local.setdefault(record.parent, set()).update(self.local[record])

    def entangles(self, record: Record) -> bool:
        """Hygiene could not see into a local macro's call that was passed over, nor into one that made it."""
        if record.definition is None or not record.definition.sees_locals():
            return False
        maker = _maker(record)
        if record.status == Status.EXPANDED:
            return maker is not None and not self.edits.is_replaced(maker)
        return record.status == Status.SKIPPED and self._misses_its_variables(record)

    def _misses_its_variables(self, record: Record) -> bool:
        is_renamed = any(self._sees(macro, record.renamed) for macro in self.local.get(record, set()))
        return is_renamed or _has_lost_its_marks(record, self.edits)

    def _sees(self, macro: Macro, renamed: list[Renamed]) -> bool:
        key = (macro, id(renamed))
        if key not in self.seeing:
            self.seeing[key] = _sees_any(macro, renamed)
        return self.seeing[key]

    def would_change(self, record: Record) -> bool:
        arguments = record.call.arguments
        tokens = leaves(pasted(arguments.tokens) if record.is_provisional else arguments.tokens)
        given = {name[0] for name in _names(tokens)}
        if self._misses_its_variables(record) or not given.isdisjoint(self.old_names[id(record.renamed)]):
            return True
        if record in self.quoting and _quotations(record, arguments) != _quotations(
            record, _respaced(record)
        ):
            return True  # `{n}` and `{n }` are the same arguments, but may come out as `n+ 1` and `n + 1`
        if any(isinstance(token, CrateToken) for token in tokens):  # one token, which `::name` is not
            named = arguments.holding(with_crates_named(arguments.tokens, record.site.module.unit))
            if _rules(record, arguments) != _rules(record, named):
                return True
        return has_fragment(arguments.tokens) and _text(record, arguments) != _text(record, _bare(arguments))


def _names(tokens: list[Token]) -> set[_Name]:
    """Those that could be a variable's or a label's."""
    return {
        (name, identity(token.origin))
        for token in leaves(tokens)
        for name in (captured_names(token) if is_string(token) else [name_of(token)])
    }


def _sees_any(macro: Macro, variables: list[Renamed]) -> bool:
    rules = syntax.macro_rules(macro.item)
    names = _names([rules])
    for variable in variables:
        marks = identity(variable.token.origin)
        is_later = isinstance(rules, WrittenGroup) and marks is None and rules.pos < variable.token.pos
        if not is_later and (variable.old, marks) in names:
            return True
    return False


def _has_lost_its_marks(record: Record, edits: Edits) -> bool:
    """Its macro was made in a block by a call that is expanded, so the printed definition has no hygiene."""
    definition, maker = record.definition, _maker(record)
    if definition is None or definition.macro is None or not definition.sees_locals():
        return False
    is_made = not isinstance(syntax.macro_rules(definition.macro.item), WrittenGroup)
    return is_made and (maker is None or edits.is_replaced(maker))


def _maker(record: Record) -> Node | None:
    """The statement call that defined this call's macro."""
    entry = record.definition.entry if record.definition and record.definition.sees_locals() else None
    return entry.parent.node if entry is not None and entry.parent is not None else None


def _respaced(record: Record) -> Group:
    edition, own = record.site.module.unit.crate.edition, Edits()
    tree = parse_stream(record.call.arguments)
    punctuate(tree, own)
    printed = lex(Printer(edition, own).text(tree).replace("$crate", "crate"), edition)[0]
    assert isinstance(printed, Group)
    return printed.holding(printed.tokens)


def _bare(group: Group) -> Group:
    """The arguments as the compiler will read them: with parentheses in place of fragments."""
    tree, own = parse_stream(group), Edits()
    punctuate(tree, own)
    fragments = [own.resolved(child) for child in tree.children() if child.kind is Kind.INSERTED]
    wrapped = iter([each in own.parenthesized for each in fragments])
    tokens: list[Token] = []
    for token in group.tokens:
        if isinstance(token, Fragment) and token.tokens:
            inner = _bare(group.holding(token.tokens)).tokens
            tokens += [made_group("(", inner)] if next(wrapped) else inner
        elif not isinstance(token, Fragment):
            tokens.append(_bare(token) if isinstance(token, Group) else token)
    return group.holding(tokens)


def _expanded_afresh(record: Record, arguments: Group) -> Journal:
    """The call with these arguments, and those below it, expanded in a scope of their own."""
    original = record.call
    site = module_search.inside_a_block(record.site)
    site.budget = None
    walker = Walker(site.module.unit, "", False, Selection())
    replacing.walk_call(walker, MacroCall([*original.parts[:2], arguments], original.position), site, None)
    return walker.journal


def _quotations(record: Record, arguments: Group) -> list[str]:
    journal = _expanded_afresh(record, arguments)
    calls = [each.call for each in journal.records if each.call.name().text == "stringify"]
    return [first_token(value).text for value in map(journal.edits.replacement, calls) if value is not None]


def _rules(record: Record, arguments: Group) -> list[int]:
    outcomes = [each.outcome for each in _expanded_afresh(record, arguments).records]
    return [outcome.step.rule for outcome in outcomes if outcome is not None and outcome.step is not None]


def _text(record: Record, arguments: Group) -> str:
    journal = _expanded_afresh(record, arguments)
    call, own = journal.records[0].call, journal.edits
    if not own.is_replaced(call):
        raise Failure(Status.INVALID, "the printed call does not expand", call.name())
    punctuate(Node(Kind.BLOCK, [call]) if own.sequence(call) else call, own)
    return Printer(record.site.module.unit.crate.edition, own).one_line(call)
