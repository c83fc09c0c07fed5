"""Replaces a call that stands in another macro's rules.

There its arguments are not known yet. So each `$name` gives way to a stand-in of the same fragment kind, the
call is expanded like any other, and the stand-ins are turned back in the printed text:

    ($t:ty) => { impl_one!($t, 0); }        impl_one!(⟨ǂt⟩, 0);        impl One for $t { … }
"""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Record
from expander.inline.comments import CommentingPrinter
from expander.inline.replacements import Change, text_edits
from expander.inline.texts import Spot, TextEdit, spot_of
from expander.inline.walkers import Replacer, Scope
from expander.nameres import module_search
from expander.nameres.modules import unit_of
from expander.rules.macros import Macro, Rule, macro_of, matched_rule
from expander.rules.marks import CrateToken, Marked, Step
from expander.rules.syntax import Element, Nested, Repetition, Variable, elements
from grammar.keywords import is_segment
from grammar.kinds import Kind, Position
from grammar.lexer import WrittenGroup, lex
from grammar.parser.entry import parse
from grammar.printer.parentheses import punctuate
from grammar.tokens import Fragment, Group, Token, made
from grammar.tree import MacroCall, Node

_LETTER: Final = "\u01c2"  # a name may have it, and none does
# How to spell a fragment around a name. Any other kind is the name alone.
_STAND_INS: Final = {
    "block": "{{{}}}",
    "item": "use {};",
    "lifetime": "'{}",
    "literal": '"{}"',
    "vis": "pub(in {})",
}
_SINGLE_TOKENS: Final = ("ident", "lifetime", "tt")
_BEFORE_A_WHOLE_EXPRESSION: Final = ("return", "if", "while", "match", "in")


class Stays(Exception):
    """The message says why."""


def change_in_rules(record: Record, scope: Scope, macro: Spot) -> tuple[Change, Replacer]:
    """`record` is one expansion of the call, which tells what its names mean and what it has to produce."""
    name = record.call.name()
    origin = name.origin
    step = origin.step if isinstance(origin, Marked) else None
    rule = matched_rule(step) if step is not None and isinstance(step.macro, Macro) else None
    tokens = _siblings(rule.body, name) if rule is not None and isinstance(rule.body, WrittenGroup) else []
    index = next((at for at, token in enumerate(tokens) if token.pos == name.pos), len(tokens))
    arguments = tokens[index + 2] if index + 2 < len(tokens) and tokens[index + 1].text == "!" else None
    if rule is None or not isinstance(arguments, Group):
        raise Stays("another macro puts this call together")
    start, stop, position = _path_start(tokens, index), index + 3, record.call.position
    is_listed = position in (Position.STATEMENTS, Position.ITEMS, Position.MEMBERS)
    stop += is_listed and stop < len(tokens) and tokens[stop].text == ";"
    stand_ins = _StandIns(rule)
    given = stand_ins.group(arguments)
    call = MacroCall([*record.call.parts[:2], given, *tokens[index + 3 : stop]], position)

    site = module_search.inside_a_block(record.site)
    site.budget = None
    walker = Replacer(site.module.unit, scope, macro, [spot_of(name)])
    walker.is_in_rules = True
    walker.isolated(Node(Kind.BLOCK, [call]), site)
    if not walker.edits.is_replaced(call):
        raise Stays(f"what it expands to depends on the input of `{rule.macro.name}!`")
    if _is_exported(rule.macro) and not _holds_for_any_input(walker, stand_ins):
        raise Stays(f"`{rule.macro.name}!` is exported, and other crates' input may take another rule")
    walker.hand_down(list(walker.replaced.values()))
    punctuate(_in_context(call, tokens[:start][-1:], tokens[stop : stop + 1], is_listed), walker.edits)
    printer = CommentingPrinter(walker.unit.crate.edition, walker.edits, walker.replaced)
    printer.written_calls[call] = tokens[start:stop]
    edits = text_edits(printer, call, name.origin.source, tokens[start].pos, tokens[stop - 1].end)
    restored = [TextEdit(edit.file, edit.start, edit.stop, stand_ins.restored(edit.text)) for edit in edits]
    return Change(spot_of(name), restored), walker


def _siblings(group: Group, name: Token) -> list[Token]:
    for token in group.tokens:
        if isinstance(token, Group) and token.pos < name.pos < token.close:
            return _siblings(token, name)
    return group.tokens


def _path_start(tokens: list[Token], index: int) -> int:
    while index and tokens[index - 1].text == "::":
        index -= 2 if index > 1 and is_segment(tokens[index - 2]) else 1
    return index - 1 if index and tokens[index - 1].text == "$" else index


def _in_context(call: MacroCall, before: list[Token], after: list[Token], is_listed: bool) -> Node:
    """Enough of what is around the call to tell which parentheses or `;` its replacement needs."""
    if is_listed:
        following = [Node(Kind.EXPRESSION_STATEMENT, [Node(Kind.LITERAL, [made("0")])])] if after else []
        return Node(Kind.BLOCK if call.position is Position.STATEMENTS else Kind.ITEMS, [call, *following])
    if before and before[0].text in _BEFORE_A_WHOLE_EXPRESSION:
        before, after = [], [token for token in after if token.text != "{"]
    if before and before[0].text == "{":  # the statement before it has ended
        before = []
    return Node(Kind.TOKENS, [*before, Node(Kind.INSERTED, [call]), *after])


class _StandIns:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.originals: dict[str, str] = {}  # by the text of each stand-in
        self.has_repetition = False
        self.has_token = False  # one that a matcher can tell from another of its kind

    def group(self, group: Group) -> Group:
        if isinstance(group, WrittenGroup) and "$" not in group.written():
            return group
        return group.holding([self._token(element) for element in elements(group.tokens, False)])

    def _token(self, element: Element) -> Token:
        if isinstance(element, Token):
            return element
        if isinstance(element, Nested):
            return self.group(element.group)
        if isinstance(element, Repetition):
            self.has_repetition = True
            source = element.group.origin.source
            operator = source.text.index(element.operator, (element.separator or element.group).end)
            original = "$" + source.text[element.group.pos : operator + 1]
            return self._made("tt", f"{len(self.originals)}_", original.replace("\r\n", "\n"), element.group)
        variable = self.rule.automaton().by_key.get(element.key) if isinstance(element, Variable) else None
        if isinstance(element, Variable) and element.name.text == "crate":
            return CrateToken(element.dollar, self.rule.macro.unit)
        if variable is None or not isinstance(element, Variable):
            raise Stays("it is in the rules of a macro that another macro defines")
        self.has_token |= variable.specifier in _SINGLE_TOKENS
        return self._made(variable.specifier, variable.name, "$" + element.name.text, element.dollar)

    def _made(self, specifier: str, name: str, original: str, at: Token) -> Token:
        category = specifier.removesuffix("_2021").removesuffix("_param")
        text = _STAND_INS.get(category, "{}").format(_LETTER + name)
        self.originals[text] = original
        tokens = lex(text)
        if len(tokens) == 1 and not isinstance(tokens[0], Group):  # in its place, for the comments around it
            tokens = [Token(tokens[0].kind, text, at.pos, at.origin, at.spacing)]
        if category in _SINGLE_TOKENS:
            return tokens[0]
        return Fragment("$" + category, tokens, parse(category, tokens, at).kind, at)

    def restored(self, text: str) -> str:
        newline = self.rule.body.origin.source.newline()
        for stand_in in sorted(self.originals, key=len, reverse=True):
            text = text.replace(stand_in, self.originals[stand_in].replace("\n", newline))
        if text.count(_LETTER) > self.rule.body.origin.source.text.count(_LETTER):
            raise Stays(f"what it expands to depends on the input of `{self.rule.macro.name}!`")
        return text


def _is_exported(macro: Macro) -> bool:
    entries = [each.entry for each in unit_of(macro.unit).macros if each.macro is macro]
    return any(entry is not None and entry.attributes.find("macro_export") is not None for entry in entries)


def _holds_for_any_input(walker: Replacer, stand_ins: _StandIns) -> bool:
    """The comparison only covers the calls in this workspace."""
    steps = [record.outcome.step for record in walker.replaced.values() if record.outcome is not None]
    is_chosen_alike = all(step is not None and _had_no_choice(step) for step in steps)
    return not stand_ins.has_repetition and (is_chosen_alike or not stand_ins.has_token)


def _had_no_choice(step: Step) -> bool:
    """Whether each earlier rule fails on a first token that is the same for every input."""
    given = [token.text for token in step.arguments.tokens[:2]]
    for rule in macro_of(step).rules()[: step.rule]:
        pairs = list(zip(rule.opening, given, strict=False))
        if not any(wanted != text and _LETTER not in text for wanted, text in pairs):
            return False
    return True
