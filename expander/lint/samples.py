"""What a rule would produce for a typical call, so that a rule that nothing calls can be read as Rust.

    ($m:expr; $($k:ident),*) => { $( $m.add($k); )* }        gives        «m».add(k); «m».add(k);

Each word that stands in for an argument knows which `$name` it replaced, and in which round. The transcriber
cannot say that, since it writes the same token for every use of a variable.
"""

from __future__ import annotations

from typing import Final

from expander.lint.metavariables import variables_in
from expander.rules.automaton import Metavariable
from expander.rules.dollar_syntax import Element, Nested, Repetition, Variable, elements
from expander.rules.macros import Rule
from expander.rules.marks import CrateToken, Marked, Step
from expander.rules.specifiers import fragment_text
from grammar.kinds import Kind, Position
from grammar.parser.cursor import ParseError
from grammar.parser.entry import open_body, parse_at
from grammar.source import Origin
from grammar.tokens import DETACHED, IDENT, LITERAL, Fragment, Group, Token, kind_of
from grammar.tree import Body, Node

_NAME: Final = "__argument"
# A `tt` may be anything, so these are tried in turn until the body parses.
_TREES: Final = (_NAME, "", "+", "{", "(", "=", "0")
_MOST_TRIES: Final = 10
_POSITIONS: Final = (Position.STATEMENTS, Position.MEMBERS, Position.TYPE, Position.PATTERN)
_SHAPES: Final = {
    "block": Kind.BLOCK,
    "item": Kind.TYPE_ALIAS,
    "literal": Kind.LITERAL,
    "meta": Kind.META,
    "pat": Kind.BINDING,
    "pat_param": Kind.BINDING,
    "path": Kind.TYPE_PATH,
    "stmt": Kind.EXPRESSION_STATEMENT,
    "ty": Kind.TYPE_PATH,
    "vis": Kind.VISIBILITY,
}


class Argument(Origin):
    """The origin of what stands in for one use of a variable."""

    __slots__ = ("key", "use", "variable")

    def __init__(self, use: Variable, variable: Metavariable, rounds: tuple[int, ...]) -> None:
        super().__init__(use.dollar.origin.source, use.dollar.origin.edition)
        self.use = use
        self.variable = variable
        self.key = (variable.index, rounds[: variable.depth])  # equal for uses of the same argument


def sample_of(rule: Rule, step: Step) -> Node | None:
    """None if the body is no Rust for any of the guesses, as when it continues what its caller began."""
    body = elements(rule.body.tokens, False)
    for rounds in (2, 1):
        writer = _SampleWriter(rule, step, rounds)
        for _ in range(_MOST_TRIES):
            parsed = _parsed(writer.write(body, ()), rule.body)
            if isinstance(parsed, Node):
                return parsed
            if not writer.guess_again(parsed.at):
                break
        if not writer.has_repeated:
            break
    return None


def _parsed(tokens: list[Token], outer: Group) -> Node | ParseError:
    errors: list[ParseError] = []
    for position in _POSITIONS:
        try:
            return opened(parse_at(position, tokens, outer))
        except ParseError as error:
            errors.append(error)
    return max(errors, key=lambda each: each.at.pos)


def opened(node: Node) -> Node:
    for child in (open_body(node) if isinstance(node, Body) else node).children():
        opened(child)
    return node


class _SampleWriter:
    def __init__(self, rule: Rule, step: Step, rounds: int) -> None:
        self.variables = rule.automaton().by_key
        self.unit = rule.macro.unit
        self.origin = Marked(rule.body.origin, step)
        self.rounds = rounds
        self.has_repeated = False
        self.guesses: dict[int, int] = {}  # by the position of each use of a `tt`: an index of `_TREES`

    def guess_again(self, problem: Token) -> bool:
        """Changes the last `tt` in front of a syntax error."""
        before = [position for position in self.guesses if position <= problem.pos]
        if not before or self.guesses[max(before)] + 1 == len(_TREES):
            return False
        self.guesses[max(before)] += 1
        return True

    def write(self, body: list[Element], rounds: tuple[int, ...]) -> list[Token]:
        tokens: list[Token] = []
        for element in body:
            if isinstance(element, Token):
                tokens.append(element if isinstance(element, Group) else self.marked(element))
            elif isinstance(element, Nested):
                group = element.group
                tokens.append(
                    Group(group.text, group.pos, self.origin, group.close, self.write(element.body, rounds))
                )
            elif isinstance(element, Repetition):
                for round in range(self.count(element)):
                    if round and element.separator is not None:
                        tokens.append(element.separator)
                    tokens += self.write(element.body, (*rounds, round))
            elif not isinstance(element, Variable):
                text = _NAME if element.name.text == "concat" else "0"
                tokens.append(Token(kind_of(text), text, element.group.pos, self.origin, DETACHED))
            elif element.name.text == "crate":
                tokens.append(CrateToken(self.marked(element.dollar), self.unit))
            elif element.key in self.variables:
                tokens += self.stand_in(Argument(element, self.variables[element.key], rounds))
            else:
                tokens += [element.dollar, element.name]
        return tokens

    def marked(self, token: Token) -> Token:
        return Token(token.kind, token.text, token.pos, self.origin, DETACHED)

    def count(self, repetition: Repetition) -> int:
        is_trees = len(repetition.body) == 1 and all(
            each.key in self.variables and self.variables[each.key].specifier == "tt"
            for each in variables_in(repetition.body)
        )
        if repetition.operator == "?" or (is_trees and repetition.separator is None):
            return 1
        self.has_repeated = True
        return self.rounds

    def stand_in(self, argument: Argument) -> list[Token]:
        specifier, position = argument.variable.specifier, argument.use.dollar.pos
        name = Token(IDENT, _NAME, position, argument, DETACHED)
        if specifier == "tt":
            text = _TREES[self.guesses.setdefault(position, 0)]
            return [_word(text, name)] if text else []
        if specifier == "ident":
            return [name]
        if specifier == "lifetime":
            return [_word("'a", name)]
        tokens = [name]
        if specifier == "block":
            tokens = [Group("{", position, argument, position, tokens)]
        elif specifier == "item":
            tokens = [_word(text, name) for text in ("type", _NAME, "=", "(", ";")]
        elif specifier == "literal":
            tokens = [Token(LITERAL, "0", position, argument, DETACHED)]
        elif specifier == "vis":
            tokens = [_word("pub", name)]
        elif specifier == "guard":
            tokens = [_word("if", name), name]
        return [Fragment(fragment_text(specifier), tokens, _SHAPES.get(specifier, Kind.PATH), name)]


def _word(text: str, at: Token) -> Token:
    if text in ("{", "("):
        return Group(text, at.pos, at.origin, at.pos, [])
    return Token(kind_of(text), text, at.pos, at.origin, DETACHED)
