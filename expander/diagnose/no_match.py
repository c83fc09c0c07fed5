"""The classic reasons why no rule matches. Where it can be, a guess is proved by matching a mended call."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from expander.diagnose.places import Places
from expander.diagnose.rule_attempts import Attempt, bindings_of, first_match, near_miss
from expander.diagnose.token_text import spell
from expander.nameres.modules import Site
from expander.rules.macros import Rule, macro_of, matched_rule
from expander.rules.marks import Step
from expander.rules.repetitions import Binding, Repeated, flattened
from grammar.keywords import is_name
from grammar.tokens import (
    END,
    GROUP,
    IDENT,
    PUNCT,
    Fragment,
    Group,
    Token,
    belongs_to_comment,
    made,
    without_fragments,
)


class Cause(NamedTuple):
    kind: str  # a stable name, for programs
    text: str
    help: str


class UnmatchedCall(NamedTuple):
    """A call that no rule matched."""

    step: Step
    closest: Attempt
    site: Site
    places: Places

    def rule_for(self, mend: Callable[[list[Token]], list[Token]]) -> Rule | None:
        """The rule that matches once every level of the arguments has been through `mend`."""
        return first_match(macro_of(self.step).rules(), _mended(self.step.arguments, mend))

    def around(self) -> tuple[list[Token], list[Token]]:
        """The tokens before the one at which the closest rule stopped, and those from it on."""
        at = self.closest.at
        waiting = [self.step.arguments]
        for group in waiting:
            tokens = group.tokens
            if at.kind == END and (at.pos, at.origin) == (group.close, group.origin):
                return tokens, []
            if at in tokens:
                return tokens[: tokens.index(at)], tokens[tokens.index(at) :]
            waiting += [token for token in tokens if isinstance(token, Group)]
        return [], []


def cause_of(miss: UnmatchedCall) -> Cause | None:
    for suspect in (
        _shadowed,
        _opaque_fragment,
        _trailing_separator,
        _missing_separator,
        _inner_call,
        _misspelling,
        _wrong_token,
        _doc_comment,
        _joint_punctuation,
        _narrow_specifier,
        _several_tokens,
    ):
        cause = suspect(miss)
        if cause is not None:
            return cause
    return None


def _mended(group: Group, mend: Callable[[list[Token]], list[Token]]) -> Group:
    tokens = mend(group.tokens)
    return group.holding([_mended(token, mend) if isinstance(token, Group) else token for token in tokens])


def _shadowed(miss: UnmatchedCall) -> Cause | None:
    macro = miss.step.macro
    link = miss.site.macros
    while link is not None:
        other = link.definition.macro if link.definition is not None else None
        is_rival = other is not None and other is not macro and other.name == macro.name
        if other is not None and is_rival and first_match(other.rules(), miss.step.arguments):
            text = (
                f"the `{macro.name}!` at {miss.places.line(other.token)} would match, "
                f"but the one at {miss.places.line(macro.token)} shadows it"
            )
            return Cause("shadowed", text, "definitions do not add up: merge the rules, or rename one macro")
        link = link.next
    return None


def _opaque_fragment(miss: UnmatchedCall) -> Cause | None:
    at = miss.closest.at
    if not isinstance(at, Fragment):
        return None
    rule = miss.rule_for(without_fragments)
    capture = _captured_by(at, miss.step.parent)
    who = f"`{capture[0].macro.name}!` captured it as `{capture[1]}`" if capture else "it was captured"
    text = (
        f"`{spell(at.tokens, 12)}` is opaque here: {who}, "
        f"and a forwarded `{at.text[1:]}` is one piece that no rule can look into"
    )
    if rule is None:
        return Cause("opaque-fragment", text, f"give `{miss.step.macro.name}!` a rule for `$x:{at.text[1:]}`")
    where = f" at {miss.places.line(matched_rule(capture[0]).matcher)}" if capture else ""
    first = at.tokens[0] if len(at.tokens) == 1 else None
    specifier = "`$($x:tt)+`" if first is None else "`ident` or `tt`" if first.kind == IDENT else "`tt`"
    help = f"capture it as {specifier}{where}; as plain tokens, it matches rule {rule.number + 1}"
    return Cause("opaque-fragment", text, help)


def _captured_by(fragment: Fragment, step: Step | None) -> tuple[Step, str] | None:
    """The outermost step that bound this fragment, which is the one that made it opaque."""
    found = None
    while step is not None:
        for rule in [matched_rule(step)] if step.rule >= 0 else []:
            bindings = bindings_of(rule, step.arguments) or []
            for variable, binding in zip(rule.automaton().variables, bindings, strict=False):
                if variable.specifier != "tt" and _holds(binding, fragment):
                    found = step, str(variable)
        step = step.parent if step.depth < 200 or found is None else None
    return found


def _holds(binding: Binding, fragment: Fragment) -> bool:
    if isinstance(binding, Repeated):
        return any(_holds(each, fragment) for each in binding.rounds or flattened(binding.tokens))
    return isinstance(binding, Fragment) and (binding.pos, binding.origin) == (fragment.pos, fragment.origin)


def _trailing_separator(miss: UnmatchedCall) -> Cause | None:
    before, rest = miss.around()
    last = (rest or before)[-1:]
    if len(rest) > 1 or not last or last[0].text not in (",", ";"):
        return None
    text = last[0].text
    rule = miss.rule_for(lambda tokens: tokens[:-1] if tokens and tokens[-1] is last[0] else tokens)
    rule = rule or miss.rule_for(lambda tokens: tokens[:-1] if tokens and tokens[-1].text == text else tokens)
    if rule is None:
        return None
    name = "comma" if text == "," else "semicolon"
    return Cause(
        f"trailing-{name}",
        f"a trailing {name}: without it, rule {rule.number + 1} matches",
        f"remove the `{text}`, or let the rule take one with `$({text})?`",
    )


def _missing_separator(miss: UnmatchedCall) -> Cause | None:
    before, rest = miss.around()
    if not before:
        return None
    for text in [move.token.text for move in miss.closest.moves if move.token.text in (",", ";")]:
        whole, last = [*before, *rest], spell(before[-1:], 8)
        mended = [*before, made(text), *rest]
        rule = miss.rule_for(_replacing(whole, mended))
        if rule is not None:
            cause = f"a `{text}` is missing after `{last}`: with it, rule {rule.number + 1} matches"
            optional = f", or write the repetition as `$(…){text}* $({text})?`" if not rest else ""
            return Cause("missing-separator", cause, f"add the `{text}`{optional}")
    return None


def _replacing(whole: list[Token], mended: list[Token]) -> Callable[[list[Token]], list[Token]]:
    return lambda tokens: mended if tokens == whole else tokens


def _inner_call(miss: UnmatchedCall) -> Cause | None:
    before, rest = miss.around()
    call = [*before[-1:], *rest[:2]] if rest and rest[0].text == "!" else rest[:3]
    if len(call) < 3 or call[0].kind != IDENT or call[1].text != "!" or call[2].kind != GROUP:
        return None
    if not is_name(call[0]):
        return None
    name = miss.step.macro.name
    return Cause(
        "unexpanded-argument",
        f"arguments are not expanded first: `{name}!` sees the tokens `{spell(call, 12)}`, not their result",
        f"take it as `$x:expr`, or let `{call[0].text}!` call `{name}!` with its result",
    )


def _misspelling(miss: UnmatchedCall) -> Cause | None:
    wanted = near_miss(miss.closest)
    if wanted is None:
        return None
    text = f"`{miss.closest.at.text}` looks like a slip for `{wanted.text}`"
    return Cause("misspelling", text, f"write `{wanted.text}`")


def _wrong_token(miss: UnmatchedCall) -> Cause | None:
    at = miss.closest.at
    for move in miss.closest.moves:
        wanted = move.token
        if move.variable is None and not move.closes and wanted.kind == at.kind and at.kind in (PUNCT, GROUP):
            rule = miss.rule_for(_respelling(at, wanted))
            if rule is not None:
                what = "delimiter" if at.kind == GROUP else "separator"
                text = (
                    f"the wrong {what}: with `{wanted.text}` for `{at.text}`, rule {rule.number + 1} matches"
                )
                note = "; only a call's outermost delimiters are free to choose" if at.kind == GROUP else ""
                return Cause(f"wrong-{what}", text, f"write `{wanted.text}`{note}")
    return None


def _respelling(found: Token, wanted: Token) -> Callable[[list[Token]], list[Token]]:
    def respelled(token: Token) -> Token:
        if isinstance(token, Group):
            return wanted.holding(token.tokens) if isinstance(wanted, Group) and token is found else token
        return wanted if token.text == found.text else token

    return lambda tokens: [respelled(token) for token in tokens]


def _doc_comment(miss: UnmatchedCall) -> Cause | None:
    if not belongs_to_comment(miss.closest.at):
        return None
    return Cause(
        "doc-comment",
        'a doc comment is not skipped: it reaches the macro as `#[doc = "…"]`',
        "match it with `$(#[$attribute:meta])*`, or make it a `//` comment",
    )


def _joint_punctuation(miss: UnmatchedCall) -> Cause | None:
    at = miss.closest.at
    for move in miss.closest.moves:
        wanted = move.token.text
        if at.kind == PUNCT and move.token.kind == PUNCT and at.text.startswith(wanted):
            help = f"write `{wanted} {at.text[len(wanted) :]}`, or add a rule for `{at.text}`"
            return Cause(
                "joint-punctuation", f"`{at.text}` is one token, which `{wanted}` cannot match", help
            )
    return None


def _narrow_specifier(miss: UnmatchedCall) -> Cause | None:
    text, last = miss.closest.at.text, miss.closest.last_variable
    for move in miss.closest.moves:
        if move.variable is not None and move.variable.specifier == "ident" and text == "_":
            return Cause("underscore", "`_` is not an `ident`", "capture it as `tt` or `pat`")
        if move.variable is not None and move.variable.specifier == "expr_2021" and text in ("_", "const"):
            cause = f"`{move.variable}` cannot start with `{text}` in a macro from before edition 2024"
            return Cause("edition", cause, "put the argument in parentheses")
    if text == "|" and last is not None and last.specifier == "pat_param":
        cause = f"`{last}` stops at `|`, as `pat_param` does, and `pat` before edition 2021"
        return Cause("edition", cause, "put the pattern in parentheses, or match `$($p:pat_param)|+`")
    return None


def _several_tokens(miss: UnmatchedCall) -> Cause | None:
    at, last = miss.closest.at, miss.closest.last_variable
    if last is None or last.specifier not in ("ident", "tt", "literal") or at.kind == END:
        return None
    before, rest = miss.around()
    if not before or at.text in (",", ";", "=>") or at.kind not in (PUNCT, GROUP):
        return None
    wider = "`path` or `ty`" if at.text in ("::", "<") and before[-1].kind == IDENT else "`expr`"
    unit = {"ident": "one name", "tt": "one token or one delimited group", "literal": "one literal"}
    return Cause(
        "several-tokens",
        f"`{last}` takes {unit[last.specifier]}, so it ended at `{spell(before[-1:], 8)}` "
        f"and left `{spell(rest, 4)}`",
        f"capture it as {wider}",
    )
