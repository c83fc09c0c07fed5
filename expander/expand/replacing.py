"""Gives one call its replacement, or leaves it as it is.

A failure travels up to the nearest call that a person wrote. That call stays as written, so the output
never holds half of an expansion.
"""

from __future__ import annotations

from expander.emit import caller_location
from expander.emit.forwarded_fragments import check_forwarded_fragments
from expander.emit.panics import respell_panic
from expander.emit.semantics.crossings import has_other_edition
from expander.expand import moved_calls, proc_macro_uses, std_calls
from expander.expand.journal import Record
from expander.expand.state import WalkState
from expander.failures import Failure, Status, Unresolved
from expander.nameres import declarations
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.calls import (
    Outcome,
    call_path,
    called_macro,
    expand_call,
    find_macro,
    has_attribute_macro,
    is_written,
    not_valid,
)
from expander.nameres.configured_attributes import read_attributes
from expander.nameres.eager import place_of
from expander.nameres.expanders import PROC_MACRO_KINDS, expander_of, std_name
from expander.nameres.modules import DefKind, Entry, Site
from expander.rules.budget import Budget
from expander.rules.repetitions import size
from expander.std_names import FORWARD_TO_FORMAT_ARGS
from grammar import syntax
from grammar.kinds import Kind
from grammar.limits import LIMITS
from grammar.parser.cursor import NestingError, ParseError
from grammar.parser.token_stream import parse_stream
from grammar.tokens import leaves, made, name_of
from grammar.tree import MacroCall, Node, split_attributes


def walk_call(walker: WalkState, call: MacroCall, site: Site, entry: Entry | None) -> None:
    journal = walker.journal
    record = Record(call, site, journal.current, walker.leaving or Status.EXPANDED)
    record.entry, record.is_optional = entry, walker.is_optional
    if walker.leaving != Status.IN_DEFINITION:
        journal.records.append(record)
    if walker.leaving:
        _leave_inner(walker, record)
    elif walker.placeholders and _has_placeholder(walker, call):
        record.status = Status.IN_PROC_MACRO
        leave(walker, call, site, Status.IN_PROC_MACRO)
    elif not is_written(call) and not walker.is_optional:
        _expand(walker, record)
    else:
        _note_copy(walker, record)
        _expand_or_leave(walker, record)


def _has_placeholder(walker: WalkState, call: MacroCall) -> bool:
    """If so, an attribute macro may change the arguments before rustc expands the call."""
    is_printed = walker.read_entries is None and not walker.selection.is_readable
    return is_printed and any(token.text in walker.placeholders for token in leaves([call.arguments]))


def _expand_or_leave(walker: WalkState, record: Record) -> None:
    record.may_stay = True
    walker.open_calls.append(record)
    try:
        _expand(walker, record)
    except Failure as failure:
        if record.parent is not None and walker.copies.is_spent():
            raise
        walker.journal.current = record.parent
        record.refusal = failure
    finally:
        walker.open_calls.pop()
    if record.refusal is not None:
        _give_up(walker, record, record.refusal)


def refuse(walker: WalkState, record: Record, failure: Failure) -> bool:
    """Makes the nearest written call around a record stay. Says whether that has happened at once."""
    while not record.may_stay and record.parent is not None:
        record = record.parent
    if record.refusal is not None:
        return False
    record.refusal = failure
    if record in walker.open_calls:
        return False
    take_back(walker, record, failure)
    return True


def _note_copy(walker: WalkState, record: Record) -> None:
    """A written call has its own budget. Its copies share one, or `twice!(twice!(…))` would have no end."""
    arguments = record.call.arguments
    if record.parent is None:
        walker.copies = Budget(arguments.close - arguments.pos)
        walker.met_calls.clear()
    elif arguments in walker.met_calls:
        record.is_copy = True
    elif is_written(record.call):
        walker.met_calls.add(arguments)
        walker.copies.steps += 100  # the outermost call may declare whole modules
        walker.copies.tokens += 2_000


def _expand(walker: WalkState, record: Record) -> None:
    call, site, entry = record.call, record.site, record.entry
    if _is_unwanted(walker, record):
        macro = record.definition.macro if record.definition is not None else None
        if macro is not None and macro.unit.crate in walker.unit.session.std_crates.values():
            record.status = Status.STD  # its arguments are still ours to expand
            _std_call(walker, record, macro.name)
            return
        record.status = Status.SKIPPED
        if macro is None and record.definition is not None and not isinstance(call, AttributeCall):
            _leave_proc_macro(walker, record)
        else:
            leave(walker, call, site, Status.SKIPPED)
        return
    outcome = declarations.expand_entry(entry) if entry is not None else expand_call(call, site)
    assert outcome is not None
    record.outcome, record.definition, record.status = outcome, outcome.definition, outcome.status
    if outcome.failure is not None:
        raise outcome.failure
    try:
        if outcome.result is not None and (walker.inlines or std_name(outcome.definition) != "include"):
            _replace(walker, record, outcome, outcome.result)
        elif outcome.status == Status.STD:
            _std_call(walker, record, std_name(outcome.definition))
        else:
            _leave_proc_macro(walker, record)
    except ParseError as error:
        raise not_valid(call.position, error, outcome.site.step) from error
    except NestingError as too_deep:  # mypyc gives a name one type
        raise Failure(Status.LIMIT, too_deep.problem, call.name()).during(outcome.site.step) from too_deep


def _leave_proc_macro(walker: WalkState, record: Record) -> None:
    call, site = record.call, record.site
    _note_proc_macro(walker, record)
    leave(walker, call, site, Status.IN_PROC_MACRO)
    if site.step is not None:
        walker.note_input(call, site)
        try:
            check_forwarded_fragments(call, record.definition)
            if (
                has_other_edition(call.arguments, walker.unit.crate.edition)
                and not walker.selection.is_readable
            ):
                from expander.emit.semantics.unparsed_input import check_input

                check_input(call, record, walker.container)
        except Failure as failure:
            walker.refuse(failure.during(site.step))


def _note_proc_macro(walker: WalkState, record: Record) -> None:
    definition = record.definition
    if definition is not None:
        proc_macro_uses.note_use(
            definition.name, "function-like", definition, place_of(record.call), walker.journal
        )


def _is_unwanted(walker: WalkState, record: Record) -> bool:
    """A person's call or a proc macro's is passed over, unless hygiene has to see into it.

    Any other is perhaps folded back.
    """
    selection, call = walker.selection, record.call
    if selection.is_everything():
        return False
    try:
        definition = record.definition = called_macro(call, record.site)
    except Failure:
        return not selection.covers(call) and record.parent is None
    if definition.kind in PROC_MACRO_KINDS:
        if expander_of(definition, call, walker.unit) is None:
            return False
    elif definition.macro is None or std_name(definition) or not is_written(call):
        return False
    if selection.takes(record):
        return False
    if isinstance(call, AttributeCall):
        return True
    if selection.tries_all:
        record.is_provisional = True
    elif selection.tries_local_macros:
        record.is_provisional = definition.sees_locals() or _defines_local_macros(record.entry)
    record.is_provisional |= moved_calls.may_call(walker, record, moved_calls.moved_builtins(walker, record))
    return not record.is_provisional


def _defines_local_macros(entry: Entry | None) -> bool:
    if entry is None or entry.site.module.kind is not DefKind.BLOCK or not entry.attributes.active:
        return False
    if isinstance(entry.node, MacroCall):
        declarations.expand_entry(entry)
    return entry.node.kind is Kind.MACRO_RULES or any(_defines_local_macros(each) for each in entry.entries)


def _replace(walker: WalkState, record: Record, outcome: Outcome, result: Node) -> None:
    name = record.call.name()
    if record.depth > LIMITS.nesting and outcome.site.budget is not None:
        outcome.site.budget.check_depth(record.depth, name)
    budget = outcome.site.budget
    if budget is not None and record.parent is None and record.entry is not None:
        walker.budgets.append((budget, budget.steps, budget.tokens))
    if record.is_copy:
        walker.copies.steps -= outcome.steps
        walker.copies.spend(size(record.call.arguments), name)
        walker.copies.step(name)
    walker.journal.current = record
    could_reuse, walker.may_reuse = walker.may_reuse, False
    try:
        if record.entry is not None:
            walker.entries(record.entry.entries)
        elif result.kind is Kind.SEQUENCE:
            walker.entries(declarations.declare(result, outcome.site, None).entries)
        else:
            walker.node(result, outcome.site)
    finally:
        walker.may_reuse = could_reuse
    walker.journal.current = record.parent
    walker.edits.replace(record.call, _without_inert_attributes(walker, result))


def _without_inert_attributes(walker: WalkState, result: Node) -> Node:
    """A macro's expression may carry attributes in places where a written one may not."""
    nodes, expression = split_attributes(walker.edits.resolved(result))
    attributes = read_attributes(nodes, walker.unit.crate)
    is_inert = attributes.active and not attributes.conditions and not has_attribute_macro(attributes)
    return expression if nodes and is_inert and result.kind is not Kind.SEQUENCE else result


def _std_call(walker: WalkState, record: Record, name: str) -> None:
    call, site = record.call, record.site
    if name == "line" and site.step is None:
        caller_location.note_folded_line(call, walker.journal)
    if std_calls.fold(name, call, site, walker.edits):
        return
    arguments = std_calls.parse_arguments(name, call)
    if arguments is None:
        leave(walker, call, site, Status.IN_PROC_MACRO)
        return
    if site.step is not None and record.definition is not None and name_of(call.name()) != name:
        walker.edits.revise_part(call, 0, walker.namer.std_path(record.definition) or syntax.macro_path(call))
    _name_call(walker, call, site)
    walker.edits.revise_part(call, 2, arguments)
    walker.isolated(arguments, site.inside_std(2 if name in FORWARD_TO_FORMAT_ARGS else 1))
    literal = std_calls.format_string(name, arguments, walker.edits)
    if literal is not None:
        walker.note_names(literal)
    if site.step is not None and not walker.selection.is_readable:
        respell_panic(name, call, arguments, walker.unit, walker.is_constant, walker.edits)
    std_calls.finish(name, call, site, walker.output_file, walker.journal)


def take_back(walker: WalkState, record: Record, failure: Failure) -> None:
    """Undoes an expansion that was finished, since the code around it shows that it cannot stand."""
    current, walker.journal.current = walker.journal.current, record.parent
    _give_up(walker, record, failure)
    walker.journal.current = current


def _give_up(walker: WalkState, record: Record, failure: Failure) -> None:
    record.preview = walker.edits.restore(record.call)
    record.status = failure.status
    if record.is_provisional:
        record.status = Status.SKIPPED
    elif walker.is_optional and failure.status != Status.LIMIT:
        record.status = Status.INACTIVE
    elif walker.is_under_attribute and _is_rewritten(record, failure):
        record.status = Status.IN_PROC_MACRO
    else:
        record.failure = failure.during(record.outcome.site.step if record.outcome is not None else None)
        if record.site.conditions and failure.status != Status.LIMIT:
            record.status = Status.UNKNOWN_CFG
    if (
        failure.status == Status.LIMIT
        and failure.step is not None
        and failure.step.depth + failure.step.std_calls <= walker.unit.recursion_limit
    ):
        walker.unit.session.runaways.add(failure.step.macro)
    leave(
        walker,
        record.call,
        record.site,
        Status.INACTIVE if record.status == Status.INACTIVE else Status.SKIPPED,
    )


def _is_rewritten(record: Record, failure: Failure) -> bool:
    """Published code compiles, so a call that is wrong as written is for the attribute macro around it."""
    is_own = failure.step is None or failure.step.arguments is record.call.arguments
    is_wrong = failure.status is Status.NO_MATCH or (
        isinstance(failure, Unresolved) and failure.obstacle is None
    )
    return is_own and is_wrong and record.call.arguments.origin.source.has_compiled


def _leave_inner(walker: WalkState, record: Record) -> None:
    """A call inside something that stays as it is. Only std's are told apart, since they always stay."""
    call = record.call
    if walker.leaving in (Status.IN_PROC_MACRO, Status.SKIPPED, Status.INVALID):
        try:
            record.definition = find_macro(call_path(call), record.site)
        except Failure:
            record.definition = None
        name = std_name(record.definition)
        if name in std_calls.PLACED and walker.leaving == Status.IN_PROC_MACRO:
            record.status = Status.STD
            _std_call(walker, record, name)  # the proc macro would have passed on where it stood
            return
        if name:
            record.status = Status.STD
            if walker.selection.is_everything():  # or its call has been expanded, if it moves
                is_moved = walker.inlines or record.site.step is not None
                std_calls.warn_if_moved(name, call, is_moved, walker.journal)
        elif record.definition is not None and record.definition.macro is None:
            record.status = Status.PROC_MACRO
            _note_proc_macro(walker, record)
    if walker.leaving is not None and (walker.leaving != Status.INACTIVE or not is_written(call)):
        leave(walker, call, record.site, walker.leaving)


def leave(walker: WalkState, call: MacroCall, site: Site, reason: Status) -> None:
    if isinstance(call, AttributeCall):
        if call.target in walker.settlers:
            walker.settlers[call.target]()
        return
    _name_call(walker, call, site)
    tokens = parse_stream(call.arguments)
    walker.edits.revise_part(call, 2, tokens)
    walker.keep([tokens], site, reason)


def _name_call(walker: WalkState, call: MacroCall, site: Site) -> None:
    if site.step is not None:
        path = syntax.macro_path(walker.edits.current(call))
        segments = call_path(call)
        if len(path.parts) == 1 and len(segments) == 2:
            path = Node(Kind.TYPE_PATH, [segments[0], made("::"), segments[1]])
            walker.edits.revise_part(call, 0, path)
        walker.respell_path(path, site, True)
