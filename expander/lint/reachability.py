"""Finds the rules that no call can reach, because earlier rules take all that they match.

A rule's automaton is followed along each of its moves, and the earlier rules' are made to keep up:

    rule 1  ($($t:tt)*)          in its loop    in its loop    ends
    rule 2  (@inner $x:ident)    `@` `inner`    `$x:ident`     ends

If some earlier rule ends wherever this one does, this one is never tried: the earlier rule either matches or
fails the whole call. A move keeps up only if it takes everything that the other can, so a report is certain.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.diagnose.excerpts import Label
from expander.failures import Failure
from expander.lint.findings import Finding, LintCode
from expander.rules.automaton import Move
from expander.rules.budget import Budget
from expander.rules.macros import Macro, Rule
from expander.rules.matcher import Match
from expander.rules.specifiers import Specifier, may_begin
from grammar.keywords import is_name
from grammar.tokens import LITERAL, Group, Token, leaves
from grammar.wording import listing

_MOST_STATES: Final = 2_000
_ONE_TREE: Final = ("tt", "ident", "lifetime", "block")
# The other kinds of fragment that each kind takes whole. An `ident` counts as a name, not as a keyword.
_TAKES: Final[dict[Specifier, tuple[str, ...]]] = {
    "tt": _ONE_TREE,
    "expr": ("expr_2021", "ident", "literal", "block"),
    "expr_2021": ("ident", "literal", "block"),
    "stmt": ("expr_2021", "ident", "literal", "block"),
    "pat": ("pat_param", "ident", "literal"),
    "pat_param": ("ident", "literal"),
    "ty": ("ident", "path"),
    "path": ("ident",),
    "meta": ("ident",),
}


class _Follower(NamedTuple):
    """A place in an earlier rule."""

    rule: Rule
    slot: int
    skipped: int  # how deep it is in a group that it takes as one `tt`


def check_reachability(macro: Macro) -> list[Finding]:
    findings: list[Finding] = []
    rules = macro.rules()
    for rule in rules[1:]:
        takers = _takers(rule, None)
        if takers:
            numbers = listing([str(each.number + 1) for each in takers])
            who = f"rule {numbers} takes" if len(takers) == 1 else f"rules {numbers} take"
            message = f"rule {rule.number + 1} of `{macro.name}!` is never reached: {who} its calls"
            help = f"move it above rule {takers[0].number + 1}, or remove it"
            if _keeps_keywords(rule, takers[0]):
                message += ", unless the name is a keyword"
            first = Label(takers[0].matcher, "this is tried first")
            findings.append(Finding(LintCode.UNREACHABLE_RULE, rule.matcher, message, help, "", first))
    return findings


def _keeps_keywords(rule: Rule, taker: Rule) -> bool:
    """An `ident` also matches a keyword, which an earlier `expr`, `ty` or `pat` may pass over."""
    kinds = [each.specifier for each in taker.automaton().variables]
    names = [each for each in rule.automaton().variables if each.specifier == "ident"]
    return "tt" not in kinds and len(names) > kinds.count("ident")


def is_always_bound(rule: Rule, name: str) -> bool:
    """Whether earlier rules take every call in which a repeated variable has no value."""
    return bool(_takers(rule, name))


def _takers(rule: Rule, without: str | None) -> list[Rule]:
    """The earlier rules that together take every call of this one; none if a call can get through.

    Calls that bind the variable `without` do not count.
    """
    before = rule.macro.rules()[: rule.number]
    earlier = [each for each in before if rule.opening[: len(each.opening)] == each.opening]
    if not earlier:
        return []
    if all(token.text != "$" for token in leaves(rule.matcher.tokens)):
        return [each for each in earlier if _stops(each, rule.matcher)][:1]
    automaton = rule.automaton()
    start = (0, frozenset([_Follower(each, 0, 0) for each in earlier]))
    seen, waiting = {start}, [start]
    takers: dict[int, Rule] = {}
    while waiting:
        slot, followers = waiting.pop()
        if slot == len(automaton.slots):
            first = min([each.rule.number for each in followers])
            takers[first] = rule.macro.rules()[first]
            continue
        for move in automaton.moves(slot, True):
            if move.variable is not None and move.variable.name == without:
                continue
            kept_up = frozenset([after for each in followers for after in _follow(each, move)])
            if not kept_up or len(seen) > _MOST_STATES:
                return []
            if (move.target.slot, kept_up) not in seen:
                seen.add((move.target.slot, kept_up))
                waiting.append((move.target.slot, kept_up))
    return [takers[number] for number in sorted(takers)]


def _stops(rule: Rule, arguments: Group) -> bool:
    """Whether the rule matches or fails the whole call, so that no later rule is tried."""
    try:
        return Match(rule.automaton(), Budget()).run(arguments) is not None
    except Failure:
        return True


def _follow(follower: _Follower, move: Move) -> list[_Follower]:
    rule, slot, skipped = follower
    opens = move.variable is None and not move.closes and isinstance(move.token, Group)
    if skipped:
        return [_Follower(rule, slot, skipped + (1 if opens else -1 if move.closes else 0))]
    return [
        _Follower(rule, own.target.slot, 1 if opens and own.variable is not None else 0)
        for own in rule.automaton().moves(slot, True)
        if _takes(rule, own, move)
    ]


def _takes(rule: Rule, own: Move, other: Move) -> bool:
    if own.closes or other.closes:
        return own.closes and other.closes
    if own.variable is None:
        return other.variable is None and own.token.text == other.token.text
    specifier = own.variable.specifier
    if other.variable is None:
        return _takes_token(specifier, other.token)
    if other.variable.specifier == specifier or other.variable.specifier in _TAKES.get(specifier, ()):
        return True
    after = rule.automaton().moves(own.target.slot, True) if specifier == "tt" else []
    return any(each.variable is own.variable for each in after)


def _takes_token(specifier: Specifier, token: Token) -> bool:
    if specifier in ("tt", "ident", "lifetime"):
        return may_begin(specifier, token)
    kinds = _TAKES.get(specifier, (specifier,))
    is_literal = token.kind == LITERAL or token.text in ("true", "false")
    return ("ident" in kinds and is_name(token)) or ("literal" in kinds and is_literal)
