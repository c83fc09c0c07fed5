"""Partial expansion: everything is expanded, and what is unwanted is turned back into a call.

That is only done where the printed call would expand to the same.
"""

from __future__ import annotations

from expander import replacing
from expander.failures import EXPANDED, INVALID, SKIPPED, Failure
from expander.marks import CrateToken
from expander.modules import Module
from expander.records import Journal, Record
from expander.selection import Selection
from expander.session import Cancelled
from expander.std_calls import with_crates_named
from expander.walk import Walker
from grammar.errors import CbhError
from grammar.lexer import lex
from grammar.parser.soup import soup
from grammar.printer.formatting import Printer
from grammar.printer.parentheses import punctuate
from grammar.tokens import Fragment, Group, Token, has_fragment, leaves, made_group
from grammar.tree import MacroCall, Node, first_token, resolved


def fold_back(walker: Walker) -> None:
    hazards = _Hazards(walker.journal)
    folded: set[Record] = set()
    for record in list(walker.journal.records):
        if record.parent in folded or (_is_unwanted(record, walker) and _fold(record, walker, hazards)):
            folded.add(record)


def _is_unwanted(record: Record, walker: Walker) -> bool:
    if record.status != EXPANDED or record.definition is None or record.call.replacement is None:
        return False
    return not walker.selection.wants(record.definition, record.site.depth())


def _fold(record: Record, walker: Walker, hazards: _Hazards) -> bool:
    walker.journal.current = record.parent
    count = len(walker.journal.records)
    try:
        if hazards.would_change(record):
            return False
        replacing.leave(walker, record.call, record.site, SKIPPED)
    except Cancelled:
        raise
    except CbhError:
        del walker.journal.records[count:]
        return False
    record.call.replacement = None
    record.status = SKIPPED
    return True


class _Hazards:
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

    def would_change(self, record: Record) -> bool:
        arguments = record.call.arguments
        tokens = leaves(arguments.tokens)
        for renamed in record.renamed:
            if record in self.local or any(renamed.old in token.text for token in tokens):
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


def _respaced(record: Record) -> Group:
    edition = record.site.module.unit.crate.edition
    tree = soup(record.call.arguments)
    punctuate(tree)
    printed = lex(Printer(edition).text(tree).replace("$crate", "crate"), edition)[0]
    assert isinstance(printed, Group)
    return printed.holding(printed.tokens)


def _bare(group: Group) -> Group:
    """The arguments as the compiler will read them: with parentheses in place of fragments."""
    tree = soup(group)
    punctuate(tree)
    wrapped = iter([resolved(child).parenthesized for child in tree.children() if child.kind == "inserted"])
    tokens: list[Token] = []
    for token in group.tokens:
        if isinstance(token, Fragment) and token.tokens:
            inner = _bare(group.holding(token.tokens)).tokens
            tokens += [made_group("(", inner)] if next(wrapped) else inner
        elif not isinstance(token, Fragment):
            tokens.append(_bare(token) if isinstance(token, Group) else token)
    return group.holding(tokens)


def _expanded_afresh(record: Record, arguments: Group) -> list[Record]:
    """The call with these arguments, and those below it, expanded in a scope of their own."""
    original = record.call
    path = Node("type_path", list(original.node(0).parts))
    site = record.site.copy()
    site.module = Module("", site.module, site.module.unit, None)
    site.module.is_loaded = True
    site.budget = None
    walker = Walker(site.module.unit, "", False, Selection())
    replacing.walk_call(walker, MacroCall(path, original.token(1), arguments, original.position), site, None)
    return walker.journal.records


def _quotations(record: Record, arguments: Group) -> list[str]:
    calls = [each.call for each in _expanded_afresh(record, arguments)]
    return [
        first_token(call.replacement).text
        for call in calls
        if call.name().text == "stringify" and call.replacement is not None
    ]


def _rules(record: Record, arguments: Group) -> list[int]:
    outcomes = [each.outcome for each in _expanded_afresh(record, arguments)]
    return [outcome.step.rule for outcome in outcomes if outcome is not None and outcome.step is not None]


def _text(record: Record, arguments: Group) -> str:
    call = _expanded_afresh(record, arguments)[0].call
    if call.replacement is None:
        raise Failure(INVALID, "the printed call does not expand", call.name())
    punctuate(Node("block", [call]) if call.replacement.kind == "sequence" else call)
    return Printer(record.site.module.unit.crate.edition).one_line(call)
