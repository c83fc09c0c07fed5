"""Expands one call: finds its macro, applies it, and parses the output for the call's position."""

from __future__ import annotations

from expander.expanders.builtins import Builtin
from expander.failures import Failure, RecursionLimit, Status, Unresolved
from expander.nameres import eager, item_macros, names, rejections
from expander.nameres.attribute_call import AttributeCall
from expander.nameres.configured_attributes import Attributes
from expander.nameres.expanders import expander_of, std_name
from expander.nameres.modules import MACROS, Definition, DefKind, Named, Site, Unit, unit_of
from expander.rules.budget import Budget
from expander.rules.expander import Expander
from expander.rules.macros import matched_rule
from expander.rules.marks import CrateToken, Marked, Step
from expander.std_names import BUILTIN_ATTRIBUTES, TOOLS
from grammar import syntax
from grammar.cfg import contradict, sorted_texts
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, spelling
from grammar.parser.cursor import LeftOver, NestingError, ParseError
from grammar.parser.entry import parse_at
from grammar.tokens import Group, Token, name_of
from grammar.tree import MacroCall, Node, terminated


class Outcome:
    """What became of a call. `result` stands at `site`; `include!` and `cfg_select!` have one too."""

    __slots__ = ("definition", "failure", "own_macros", "result", "site", "status", "step", "steps")

    def __init__(self, site: Site) -> None:
        self.status = Status.EXPANDED
        self.definition: Definition | None = None
        self.result: Node | None = None
        self.failure: Failure | None = None
        self.site = site
        self.step: Step | None = None  # the first; a call whose output is just another call takes several
        self.steps = 0
        self.own_macros: set[str] | None = None  # those of the calling crate that it applied, as `name!`

    def note_use(self, macro: Expander) -> None:
        if macro.unit is self.site.module.unit:
            self.own_macros = self.own_macros or set()
            self.own_macros.add(macro.name + "!")


def is_written(call: MacroCall) -> bool:
    """Whether a person wrote the whole call, though it may have passed through a macro since."""
    if isinstance(call, AttributeCall):
        return call.is_written
    return isinstance(call.arguments, WrittenGroup) and not isinstance(call.name().origin, Marked)


def call_path(call: MacroCall) -> list[Token]:
    """The segments, after a `::` if there is one, with `local_inner_macros` applied."""
    if isinstance(call, AttributeCall):
        return call.path
    parts = syntax.macro_path(call).parts
    first = parts[0]
    if len(parts) == 1 and isinstance(first, Token):
        origin = first.origin
        if isinstance(origin, Marked) and origin.step.macro.has_local_inner_macros:
            return [CrateToken(first, origin.step.macro.unit), first]
        return [first]
    return syntax.segments(syntax.macro_path(call))


def called_macro(call: MacroCall, site: Site) -> Definition:
    if not isinstance(call, AttributeCall):
        return find_macro(call_path(call), site, call.arguments)
    if call.failure is not None:
        raise call.failure
    assert call.definition is not None
    return call.definition


def expand_call(call: MacroCall, site: Site, attributes: Attributes | None = None) -> Outcome:
    if site.budget is None or is_written(call):
        site = site.copy()
        arguments = call.arguments
        site.budget = Budget(arguments.close - arguments.pos, arguments.origin.source.has_compiled)
    outcome = Outcome(site)
    try:
        if attributes is not None and has_attribute_macro(attributes):
            outcome.status = Status.IN_PROC_MACRO
            return outcome
        path = call_path(call)
        definition = outcome.definition = called_macro(call, site)
        if not site.module.unit.crate.is_immutable:
            rejections.check_call(call, path, definition, site)
        expander = expander_of(definition, call, site.module.unit)
        if expander is None:
            outcome.status = Status.PROC_MACRO
        elif isinstance(expander, Builtin) and expander.model is None:
            outcome.status = Status.STD
            eager.open_builtin(expander.name, call, outcome)
        else:
            _apply(expander, path, call, outcome)
    except Failure as failure:
        outcome.status = failure.status
        outcome.failure = failure.during(outcome.site.step)
    return outcome


def expand_rivals(call: MacroCall, site: Site) -> list[Outcome]:
    """The call under each definition that an unknown cfg may choose, at a site with those conditions."""
    path = call_path(call)
    found = [
        named
        for named in names.resolve(path, site, MACROS)
        if not contradict(named.conditions, site.conditions)
    ]
    if len(found) == 1 and std_name(found[0].definition) == "cfg_select":
        return eager.each_arm(call, site)
    outcomes: list[Outcome] = []
    for named in [named for named in found if named.conditions and named.conditions <= site.conditions][
        :1
    ] or found:
        outcome = Outcome(site.under(named.conditions).copy())
        outcome.site.budget = site.budget or Budget()
        if named.definition.macro is not None:
            try:
                _apply(named.definition.macro, path, call, outcome)
            except Failure as failure:
                outcome.status, outcome.failure = failure.status, failure
            outcomes.append(outcome)
    return outcomes


def has_attribute_macro(attributes: Attributes) -> bool:
    return bool(attributes.metas) and any(
        meta.name not in BUILTIN_ATTRIBUTES and meta.name.partition("::")[0] not in TOOLS
        for meta in attributes.metas
    )


def _exported(path: list[Token]) -> Definition | None:
    """`$crate::name!` is what macros call each other by, and nearly always a plain export."""
    first = path[0]
    return (
        unit_of(first.unit).exports.get(path[1].text)
        if isinstance(first, CrateToken) and len(path) == 2
        else None
    )


def find_macro(path: list[Token], site: Site, arguments: Group | None = None) -> Definition:
    """Given the `arguments`, a choice between definitions that make the same of them is no obstacle."""
    session = site.module.unit.session
    exported = _exported(path)
    if exported is not None:
        return exported
    known_obstacles = len(session.obstacles)
    found: list[Named] = []
    for effort in (names.WRITTEN, names.EXPANDED, names.EVERYWHERE):
        found = names.resolve(path, site, MACROS, effort)
        if len(found) == 1 and not found[0].conditions:
            del session.obstacles[known_obstacles:]
            if len(path) > 1 and not site.module.unit.crate.is_immutable:
                rejections.check_privacy(path, found[0], site)
            return _settled(path, found[0].definition)
        found = [named for named in found if not contradict(named.conditions, site.conditions)]
        if found and (effort > names.WRITTEN or found[0].conditions <= site.conditions):
            break
    obstacles = session.obstacles[known_obstacles:]
    del session.obstacles[known_obstacles:]
    spelled = "::".join([token.text for token in path]).replace("::::", "::")
    if not found:
        raise Unresolved(f"cannot find the macro `{spelled}!`", path[-1], obstacles[0] if obstacles else None)
    first = found[0]
    rivals = [named for named in found if not _is_same(named.definition, first.definition)]
    if rivals and not first.conditions <= site.conditions and not _agree(found, path, arguments):
        condition = ", ".join(sorted_texts(first.conditions - site.conditions))
        message = f"which `{spelled}!` applies depends on `cfg({condition})`, which a build script decides"
        raise Failure(
            Status.UNKNOWN_CFG, message, path[-1], "run `cargo check` once, or settle it with `--cfg`"
        )
    return first.definition


def _settled(path: list[Token], definition: Definition) -> Definition:
    first = path[0]
    if isinstance(first, CrateToken) and len(path) == 2 and definition.kind is not DefKind.STD:
        unit_of(first.unit).exports[path[1].text] = definition
    return definition


def _agree(found: list[Named], path: list[Token], arguments: Group | None) -> bool:
    outputs: set[tuple[Unit, bool, str]] = set()
    for named in found:
        macro = named.definition.macro
        if macro is None or arguments is None:
            return False
        unit_of(macro.unit).asked.add(macro.name + "!")
        try:
            output = macro.apply(Step(macro, path, arguments, None), Budget(), False)
        except Failure:
            return False
        outputs.add((unit_of(macro.unit), macro.has_local_inner_macros, spelling(output)))
    return len(outputs) == 1


def _is_same(first: Definition, second: Definition) -> bool:
    return first is second or (first.kind is DefKind.STD and std_name(first) == std_name(second))


def _apply(macro: Expander, path: list[Token], call: MacroCall, outcome: Outcome) -> None:
    """Goes round again while the output is nothing but another macro's call, as a muncher's is."""
    outer = outcome.site
    site = outcome.site = outer.copy()
    unit = site.module.unit
    budget = site.budget
    assert budget is not None
    arguments = call.arguments
    is_terminated = False
    while True:
        step = site.step = Step(macro, path, arguments, site.step)
        step.std_calls = site.std_calls
        outcome.step = outcome.step or step
        outcome.steps += 1
        outcome.note_use(macro)
        _check_limits(step, site, budget)
        output = macro.apply(step, budget, unit.session.keeps_steps)
        if step.gate is not None and not unit.is_nightly and not step.gate.at.origin.source.has_compiled:
            raise rejections.unstable(step.gate)
        result = _parse_output(call.position, output, step, macro)
        if len(result.parts) > 1 and result.kind is Kind.SEQUENCE and _may_step_over(step, unit):
            result = result.with_parts([part for part in result.parts if not _steps_over(part, outcome)])
        inner = (
            syntax.first_element(result)
            if result.kind is Kind.SEQUENCE and len(result.parts) == 1
            else result
        )
        if not isinstance(inner, MacroCall) or unit.session.keeps_steps or is_written(inner):
            break
        path = call_path(inner)
        definition = _exported(path)
        if definition is None:
            found = names.resolve(path, site, MACROS, names.WRITTEN)
            if len(found) == 1 and not found[0].conditions:
                definition = _settled(path, found[0].definition)
        following = definition.macro if definition is not None else None
        if following is None or unit.session.std_crates:
            break
        if following is not macro and definition is not None and not unit.crate.is_immutable:
            rejections.check_call(inner, path, definition, site)
        macro, arguments = following, inner.arguments
        is_terminated |= inner.has(";")
    if is_terminated and call.position is Position.STATEMENTS and result.parts:
        # The `;` of a call that was stepped over.
        result = result.with_parts([*result.parts[:-1], terminated(syntax.last_element(result))])
    if isinstance(call, AttributeCall) and call.carried:
        result = item_macros.with_carried(call, result)
    outcome.result = result


def _may_step_over(step: Step, unit: Unit) -> bool:
    session = unit.session
    return step.depth < unit.recursion_limit and not (session.keeps_steps or session.takes_every_step)


def _steps_over(part: Node | Token, outcome: Outcome) -> bool:
    """A macro that looks at each token with its neighbours, as `quote!` does, mostly makes empty calls."""
    if not isinstance(part, MacroCall) or len(part.parts) > 3:
        return False
    definition = _exported(call_path(part))
    macro = definition.macro if definition is not None else None
    if macro is None or not macro.makes_nothing_of(part.arguments):
        return False
    outcome.steps += 1
    outcome.note_use(macro)
    return True


def _check_limits(step: Step, site: Site, budget: Budget) -> None:
    unit = site.module.unit
    name = step.path[-1]
    if step.depth + step.std_calls > unit.recursion_limit:
        message = f"recursion limit of {unit.recursion_limit} reached while expanding `{name_of(name)}!`"
        attribute = f'#![recursion_limit = "{unit.recursion_limit * 2}"]'
        help = f"if the recursion does end, add `{attribute}` to the crate"
        raise RecursionLimit(Status.LIMIT, message, name, help)
    if step.macro in unit.session.runaways:
        raise Failure(Status.LIMIT, f"`{name_of(name)}!` is not tried again after it ran past a limit", name)
    budget.step(name)
    if budget.steps & 255 == 0:
        unit.session.check_cancelled()


def _parse_output(position: Position, output: list[Token], step: Step, macro: Expander) -> Node:
    if not output and position is Position.STATEMENTS:
        return Node(Kind.SEQUENCE, [])
    body: Group = matched_rule(step).body if step.rule >= 0 else step.arguments
    try:
        if len(output) > 1 and output[0].text == "#" and output[1].text == "!":
            raise ParseError("an inner attribute cannot come from a macro", output[0])
        return parse_at(position, output, body)
    except ParseError as error:
        other = macro.second_reading()
        if other is not None:
            return _parse_output(position, other, step, macro)
        raise not_valid(position, error, step) from error
    except NestingError as too_deep:  # mypyc gives a name one type
        raise Failure(Status.LIMIT, too_deep.problem, step.path[-1]) from too_deep


def not_valid(position: Position, error: ParseError, step: Step | None) -> Failure:
    name = f"`{step.macro.title()}`" if step is not None else "the macro"
    wanted = {Position.MEMBERS: "items", Position.ITEMS: "items", Position.STATEMENTS: "statements"}
    message = (
        f"{name} does not produce {wanted.get(position) or 'one ' + position.value} here: {error.problem}"
    )
    is_statements = position is Position.EXPRESSION and (
        error.at.text == "let" or isinstance(error, LeftOver)
    )
    help = (
        "to run several statements as one expression, put them in a block: `=> {{ … }}`"
        if is_statements
        else ""
    )
    failure = Failure(Status.INVALID, message, error.at, help)
    failure.is_misplaced = True
    return failure.during(step)
