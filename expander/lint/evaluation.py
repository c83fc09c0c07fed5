"""Finds an argument that one run through a sample evaluates twice.

The sample is followed in the order of execution, with the arguments that may have been evaluated so far.
Where branches meet, those sets are joined; a branch that returns or panics adds nothing. So
`if c { $e } else { $e }` is fine, and `if $e > 0 { $e } else { 0 }` is not. A loop's body counts once, since
repeating is its purpose.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.diagnose.excerpts import Label
from expander.lint.findings import Finding, LintCode
from expander.lint.samples import Argument
from expander.lint.unfolding import Unfolded
from expander.rules.macros import Macro
from expander.std_names import FORMAT_INDEX
from grammar import syntax
from grammar.kinds import Kind
from grammar.lexer import spelling
from grammar.tree import Item, Node, attribute_name, brackets, first_token, resolved, split_attributes

_NEVER_RETURN: Final = ("panic", "todo", "unimplemented", "unreachable", "compile_error")
_TAKE_CONSTANTS: Final = (
    "concat",
    "concat_bytes",
    "env",
    "option_env",
    "include",
    "include_bytes",
    "include_str",
)
_CONSTANT: Final = frozenset(
    {
        Kind.CONST,
        Kind.STATIC,
        Kind.VARIANT,
        Kind.CONSTANT_PATTERN,
        Kind.RANGE_PATTERN,
        Kind.ARRAY_TYPE,
        Kind.GENERIC_ARGUMENTS,
    }
)


class _Use(NamedTuple):
    argument: Argument
    cfgs: frozenset[str]  # those on the statements around it
    through: tuple[Macro, ...]  # the macros that it was passed to


class Repeat(NamedTuple):
    finding: Finding
    through: tuple[Macro, ...]  # the macros that made two uses of one, if any did


# The uses that may have been evaluated, or None at a place that no run reaches.
_State = frozenset[_Use] | None


def repeated_evaluations(sample: Node, macro: Macro) -> list[Repeat]:
    flow = _Flow()
    flow.follow(sample, frozenset())
    return [
        _report(first, second, macro, index in flow.places)
        for index, (first, second) in flow.repeats.items()
        if index not in flow.constants
    ]


def _report(first: _Use, second: _Use, macro: Macro, is_place: bool) -> Repeat:
    name, at = second.argument.variable.name, second.argument.use.dollar
    message = f"`{macro.name}!` evaluates `${name}` more than once"
    help = f"evaluate it once, as in `let {name} = ${name};` or `let {name} = &${name};`, and use that"
    if is_place:
        help = f"borrow it once, as in `let {name} = &mut ${name};`, or match it as an `ident`"
    finding = Finding(LintCode.REPEATED_EVALUATION, at, message, help)
    if first.argument is second.argument:
        copier = second.through[0].name if second.through else macro.name
        return Repeat(finding._replace(label=f"`{copier}!` repeats it"), first.through + second.through)
    if first.argument.use is second.argument.use:
        return Repeat(finding._replace(label="once in each round of the repetition"), ())
    return Repeat(
        finding._replace(label="again here", related=Label(first.argument.use.dollar, "first here")), ()
    )


def _joined(first: _State, second: _State) -> _State:
    return second if first is None else first if second is None else first | second


def _argument(node: Node) -> Argument | None:
    origin = first_token(node).origin if node.kind is Kind.PATH and len(node.parts) == 1 else None
    is_expression = isinstance(origin, Argument) and origin.variable.specifier in ("expr", "expr_2021")
    return origin if isinstance(origin, Argument) and is_expression else None


class _Flow:
    def __init__(self) -> None:
        self.repeats: dict[int, tuple[_Use, _Use]] = {}  # the first for each variable, by its index
        self.constants: set[int] = set()  # used where only a constant can stand, so it has no effects
        self.places: set[int] = set()  # assigned to
        self.cfgs: frozenset[str] = frozenset()
        self.through: tuple[Macro, ...] = ()
        self.exits: list[tuple[str, _State]] = []  # the pending `break`s, each with its label

    def follow(self, node: Node, state: _State) -> _State:
        kind = node.kind
        if state is None or kind is Kind.TOKENS:
            return state
        argument = _argument(node)
        if argument is not None:
            return self.evaluate(argument, state)
        if isinstance(node, Unfolded):
            return self.call(node, state)
        if kind in _CONSTANT or (kind is Kind.KEYWORD_BLOCK and node.has("const")):
            self.constant(node)
            return state
        if isinstance(node, Item) or kind is Kind.CLOSURE or kind is Kind.ASYNC_BLOCK:
            return self.runs_later(node, state)
        if kind is Kind.ATTRIBUTED:
            return self.attributed(node, state)
        if kind is Kind.IF:
            return self.branches(node, state)
        if kind is Kind.MATCH:
            return self.arms(node, state)
        if kind in (Kind.LOOP, Kind.WHILE, Kind.FOR, Kind.LABELED):
            return self.loop(node, state)
        if kind is Kind.JUMP:
            return self.jump(node, state)
        children = node.children()
        if kind is Kind.ARRAY and node.has(";") and len(children) == 2:
            self.constant(children.pop())
        elif kind is Kind.BINARY and syntax.operator(node).text in ("&&", "||"):
            state = self.follow(syntax.left(node), state)
            return _joined(state, self.follow(syntax.right(node), state))
        elif kind is Kind.LET and node.has("else"):
            state = self.each(children[:-1], state)
            self.follow(children[-1], state)
            return state
        elif kind is Kind.BINARY and _is_assignment(syntax.operator(node).text):
            target = _argument(resolved(syntax.left(node)))
            if target is not None:
                self.places.add(target.variable.index)
        return self.each(children, state)

    def each(self, nodes: list[Node], state: _State) -> _State:
        for node in nodes:
            state = self.follow(node, state)
        return state

    def evaluate(self, argument: Argument, state: frozenset[_Use]) -> _State:
        use = _Use(argument, self.cfgs, self.through)
        # Code under two different cfgs is taken to be two alternatives.
        earlier = [
            each
            for each in state
            if each.argument.key == argument.key and (each.cfgs <= use.cfgs or use.cfgs <= each.cfgs)
        ]
        if not earlier:
            return state | {use}
        first = min(earlier, key=lambda each: each.argument.use.dollar.pos)
        self.repeats.setdefault(argument.variable.index, (first, use))
        return state

    def constant(self, node: Node) -> None:
        """A static's initializer may hold a closure or a function, which runs later."""
        argument = _argument(node)
        if argument is not None:
            self.constants.add(argument.variable.index)
        elif node.kind is Kind.CLOSURE or node.kind is Kind.FUNCTION:
            self.follow(node, frozenset())
        else:
            for child in node.children():
                self.constant(child)

    def runs_later(self, node: Node, state: _State) -> _State:
        exits, self.exits = self.exits, []
        self.each(node.children(), frozenset())
        self.exits = exits
        return state

    def call(self, call: Unfolded, state: _State) -> _State:
        inside, name = syntax.inner(call), call.std_name
        if call.macro is not None:
            outer, self.through = self.through, (*self.through, call.macro)
            state = self.follow(inside, state)
            self.through = outer
            return state
        arguments = [] if inside.kind is Kind.TOKENS else inside.children()
        message = FORMAT_INDEX.get(name, len(arguments))
        is_plain_panic = name == "panic" and len(arguments) == 1  # any value, before 2021
        for constant in arguments if name in _TAKE_CONSTANTS else arguments[message : message + 1]:
            if not is_plain_panic and "assert" not in name:
                self.constant(constant)
        state = self.each(arguments[:message], state)
        after_message = self.each(arguments[message:], state)
        return None if name in _NEVER_RETURN else state if "assert" in name else after_message

    def attributed(self, node: Node, state: _State) -> _State:
        attributes, inner = split_attributes(node)
        cfgs = [spelling(brackets(each).tokens) for each in attributes if attribute_name(each) == "cfg"]
        outer, self.cfgs = self.cfgs, self.cfgs | frozenset(cfgs)
        after = self.follow(inner, state)
        self.cfgs = outer
        return _joined(state, after) if cfgs else after

    def branches(self, node: Node, state: _State) -> _State:
        condition, otherwise = syntax.condition(node), syntax.else_branch(node)
        literal = first_token(condition).text if condition.kind is Kind.LITERAL else ""
        state = self.follow(condition, state)
        taken = self.follow(syntax.then_branch(node), None if literal == "false" else state)
        skipped = None if literal == "true" else state
        return _joined(taken, skipped if otherwise is None else self.follow(otherwise, skipped))

    def arms(self, node: Node, state: _State) -> _State:
        state = self.follow(syntax.scrutinee(node), state)
        after: _State = None
        for arm in syntax.arms(node).children():
            after = _joined(after, self.follow(arm, state))
        return after

    def loop(self, node: Node, state: _State) -> _State:
        """A `continue` counts as leaving the loop, which it may do in the next round."""
        label = first_token(node).text if node.kind is Kind.LABELED else ""
        outer, self.exits = self.exits, []
        state = self.each(node.children()[:-1], state)
        after = self.follow(syntax.body(node), state)
        if node.kind is Kind.WHILE or node.kind is Kind.FOR:
            after = _joined(after, state)
        for target, at_exit in self.exits:
            if target == label:
                after = _joined(after, at_exit)
            else:
                outer.append((target, at_exit))
        self.exits = outer
        return after

    def jump(self, node: Node, state: _State) -> _State:
        state = self.each(node.children(), state)
        if node.has("break") or node.has("continue"):
            label = node.child(Kind.LABEL)
            self.exits.append((first_token(label).text if label is not None else "", state))
        return state if node.has("yield") else None


def _is_assignment(operator: str) -> bool:
    return operator.endswith("=") and operator not in ("==", "!=", "<=", ">=")
