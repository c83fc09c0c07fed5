"""What rustc rejects in a call that could be expanded, so that the expansion would hide the mistake."""

from __future__ import annotations

from expander.failures import Failure, Status
from expander.nameres import names
from expander.nameres.modules import TYPES, Definition, DefKind, Entry, Module, Named, Site
from expander.rules.macros import Macro
from expander.rules.marks import Step
from grammar import syntax
from grammar.invalid_tokens import first_invalid
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.parser.cursor import Gate
from grammar.tokens import Token, describe, name_of
from grammar.tree import MacroCall, Node, first_token


def unstable(gate: Gate) -> Failure:
    help = f"it needs a nightly compiler and `#![feature({gate.feature})]`"
    return Failure(Status.INVALID, f"the syntax at {describe(gate.at)} is unstable", gate.at, help)


def check_definition(macro: Macro) -> None:
    unit = macro.unit
    gate = None if unit.is_nightly or unit.crate.is_immutable else macro.first_gate()
    if gate is not None and not gate.at.origin.source.has_compiled:
        raise unstable(gate)


def misplaced_in_attribute(fragment: Token) -> Failure:
    message = f"{describe(fragment)} cannot stand here in an attribute"
    return Failure(Status.INVALID, message, fragment, "match all that is between the brackets as one `meta`")


def check_pattern(value: Node) -> None:
    """A forwarded `expr` is a pattern only if it is a literal."""
    if value.kind not in (Kind.LITERAL, Kind.NEGATIVE, Kind.MACRO_CALL, Kind.KEYWORD_BLOCK):
        message = "an `expr` fragment is a pattern only if it is a literal"
        raise Failure(Status.INVALID, message, first_token(value), "match it as `pat`")


def check_privacy(path: list[Token], macro: Named, site: Site) -> None:
    """The modules on the way are only checked in the caller's own crate, where that reads nothing more."""
    steps = [(path[-1], [macro])]
    if macro.definition.home is site.module.unit:
        steps += [
            (path[end - 1], names.resolve(path[:end], site, TYPES, names.WRITTEN))
            for end in range(2, len(path))
        ]
    for name, found in steps:
        if found and not any(site.module.is_within(named.visibility) for named in found):
            raise Failure(
                Status.INVALID,
                f"`{name.text}` is private",
                name,
                "make it `pub(crate)`, or `pub` for other crates",
            )


def check_call(call: MacroCall, path: list[Token], definition: Definition, site: Site) -> None:
    for part in syntax.macro_path(call).parts:
        if isinstance(part, Node):
            raise Failure(Status.INVALID, "a macro's path takes no generic arguments", first_token(part))
    if definition.macro is None:
        return
    arguments = call.arguments
    if site.step is None and isinstance(arguments, WrittenGroup):  # this covers the calls inside it too
        invalid = first_invalid(arguments)
        if invalid is not None:
            raise Failure(Status.INVALID, invalid[1], invalid[0])
    if len(path) == 1 and definition.entry is not None and definition.home is site.module.unit:
        _check_shadowing(path[0], definition, definition.entry, site)


def _check_shadowing(name: Token, definition: Definition, entry: Entry, site: Site) -> None:
    """What a name means must not depend on the order in which calls are expanded and imports resolved."""
    makers = _steps_around(entry.site)[:1]  # the expansion that produced the definition, if one did
    is_late = bool(makers) and makers[0] not in _steps_around(site)
    if not is_late and entry.site.module is site.module:
        return
    if not names.is_in_textual_scope(definition, site):
        found = names.macros_through_own_globs(site.module.named_ancestor(), name_of(name))
        choices = {named.definition for named in found if named.definition.macro is not None}
        if len(choices) > 1 and definition in choices and not _has_imports(site.module):
            raise _ambiguous(name, "two globs import different macros of that name")
        return
    for rival, scope in names.shadowed_macros(name_of(name), entry, site, is_late):
        if rival.definition is definition or rival.conditions or entry.site.conditions:
            continue
        if is_late and (rival.entry is None or makers[0] not in _steps_around(rival.entry.site)):
            problem = "a macro defines it here, over another macro of that name"
        elif scope is not None and not _yields_to(entry.site.module, scope):
            problem = "it is both imported and defined by a `macro_rules!` further out"
        else:
            continue
        raise _ambiguous(name, problem)


def _has_imports(scope: Module) -> bool:
    """Whether a block around the place imports anything."""
    return scope.kind is DefKind.BLOCK and (
        bool(scope.imports) or (scope.parent is not None and _has_imports(scope.parent))
    )


def _ambiguous(name: Token, problem: str) -> Failure:
    help = "rename one of the two, or call the one that you mean by its path"
    return Failure(Status.INVALID, f"`{name_of(name)}!` is ambiguous: {problem}", name, help)


def _yields_to(home: Module, scope: Module) -> bool:
    """Whether an import in `scope` gives way to a `macro_rules!` in `home`."""
    return home.named_ancestor() is scope.named_ancestor() and home.is_within(scope)


def _steps_around(site: Site) -> list[Step]:
    """The expansions that a place is inside, from the innermost, with those that declared its modules."""
    steps: list[Step] = []
    step = site.step
    module: Module | None = site.module
    while module is not None:
        while step is not None:
            steps.append(step)
            step = step.parent
        if module.file and module.entry is not None:
            step = module.entry.site.step
        module = module.parent
    return steps
