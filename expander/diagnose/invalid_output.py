"""The classic mistakes in a rule that did match, and in where a call stands."""

from __future__ import annotations

import re
from difflib import get_close_matches
from itertools import takewhile

from expander.diagnose.no_match import Cause
from expander.diagnose.rule_attempts import first_match
from expander.diagnose.token_text import either, words
from expander.failures import Failure
from expander.rules.budget import Budget
from expander.rules.macros import macro_of, matched_rule
from expander.rules.marks import Marked, Step
from grammar.errors import CbhError
from grammar.kinds import Position
from grammar.parser.entry import parse_at
from grammar.tokens import IDENT, Group, Token, made_group
from grammar.tree import SyntaxProblem

_WHOLE = (
    "let the macro write what is around the call too: "
    "a call stands only for an expression, a statement, a pattern, a type or an item"
)


def mistake_in(step: Step, failure: Failure, position: Position) -> Cause | None:
    return (
        _unbound(failure.at, step)
        or _later_rule(step)
        or _pasted_name(failure.at, step)
        or _wrong_position(step, position)
    )


def misplaced_call(problem: SyntaxProblem) -> Cause | None:
    """For a syntax error at a call's `!`, or just after its arguments."""
    at = problem.at
    text = at.origin.source.text
    line = text[at.origin.source.line_start(at.pos) : at.pos + 2]
    if at.text == "!" and re.search(r"\w![({\[ ]$", line):
        return Cause("misplaced-call", "a macro cannot stand for a name, a field or a variant", _WHOLE)
    before = text[max(0, at.pos - 200) : at.pos]
    if not re.search(r"\w!\s*[({\[][^;]*[)}\]]\s*$", before) or problem.wanted != "=>":
        return None
    return Cause("misplaced-call", "a macro cannot stand for a match arm or a field", _WHOLE)


def _wrong_position(step: Step, position: Position) -> Cause | None:
    """By what else the output parses as."""
    name = step.macro.name
    try:
        output = macro_of(step).apply(
            Step(step.macro, step.path, step.arguments, step.parent), Budget(), False
        )
    except Failure:
        return None
    if _parses(position, output, step.arguments):
        return None
    if position in (Position.ITEMS, Position.MEMBERS) and _parses(
        Position.STATEMENTS, output, step.arguments
    ):
        text = f"`{name}!` writes statements or an expression, and is called outside any function"
        return Cause("wrong-position", text, "move the call into a function, or into a `const` or `static`")
    if position is not Position.EXPRESSION:
        return None
    if not output:
        return Cause(
            "wrong-position", "this rule writes nothing where a value is needed", "let it write `()`"
        )
    if _parses(Position.STATEMENTS, output, step.arguments):
        text = (
            "the rule's outer braces only delimit it, so it writes statements where one expression is needed"
        )
        return Cause("missing-block", text, "put them in a block: `=> {{ … }}`")
    if _parses(Position.EXPRESSION, [made_group("(", output)], step.arguments):
        text = f"`{name}!` writes a list, and a call can only stand for one expression"
        return Cause(
            "several-values", text, "let the macro write the brackets, or the call around the list, too"
        )
    if any(token.text == "=>" for token in output):
        return Cause("misplaced-call", "a macro cannot stand for a match arm", _WHOLE)
    return None


def _parses(position: Position, tokens: list[Token], outer: Group) -> bool:
    try:
        parse_at(position, tokens, outer)
    except CbhError:
        return False
    return True


def dead_end(step: Step) -> Cause | None:
    """A published macro rejects bad input with a call that cannot match, and its author often says why."""
    outer = step.parent
    if (
        outer is None
        or outer.rule < 0
        or not outer.macro.unit.crate.is_immutable
        or not isinstance(step.arguments.origin, Marked)
    ):
        return None
    matcher = matched_rule(outer).matcher
    source = matcher.origin.source
    above = source.text[max(0, matcher.pos - 600) : source.line_start(matcher.pos)].splitlines()
    comment = [
        line.strip().lstrip("/ ")
        for line in takewhile(lambda line: line.lstrip().startswith("//"), reversed(above))
    ]
    said = f', under the comment "{" ".join(reversed(comment))}"' if comment else ""
    text = f"the input went wrong earlier, and ended in rule {outer.rule + 1} of `{outer.macro.name}!`{said}"
    return Cause("rejected-input", text, "mend the input at the part that the last steps above were reading")


def _unbound(at: Token, step: Step) -> Cause | None:
    """A `$name` that the matcher does not bind is copied as it is, and only fails to parse."""
    if at.text != "$":
        return None
    rule = matched_rule(step)
    body = [word for word in words([rule.body]) if word.start >= at.pos][:2]
    if len(body) < 2 or body[0].start != at.pos or not body[1].text.isidentifier():
        return None
    bound = [variable.name for variable in rule.automaton().variables]
    close = get_close_matches(body[1].text, bound, 1, 0.5)
    listed = either([f"`${name}`" for name in close or bound])
    help = f"write {listed}" if bound else "bind it in the matcher"
    return Cause("unbound-metavariable", f"this rule's matcher does not bind `${body[1].text}`", help)


def _pasted_name(at: Token, step: Step) -> Cause | None:
    body = list(words([matched_rule(step).body]))
    for index in range(1, len(body) - 2):
        before, dollar, name, after = body[index - 1 : index + 3]
        is_joined = (before.end == dollar.start and before.text.isidentifier()) or (
            name.end == after.start and after.text == "$"
        )
        if dollar.text == "$" and name.text.isidentifier() and is_joined and at.kind == IDENT:
            text = f"a macro cannot join names: `${name.text}` and what touches it stay two tokens"
            return Cause(
                "pasted-name", text, "pass the whole name in, or join it with a proc macro such as `paste!`"
            )
    return None


def _later_rule(step: Step) -> Cause | None:
    rules = macro_of(step).rules()
    if first_match([rules[step.rule]], step.arguments) is not None:
        return None
    later = first_match(rules[step.rule + 1 :], step.arguments)
    if later is None:
        return None
    text = f"rule {later.number + 1} would match, but an error in rule {step.rule + 1} ends the search"
    return Cause("rule-order", text, f"move rule {later.number + 1} above rule {step.rule + 1}")
