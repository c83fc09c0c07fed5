"""Token trees and rules as data, which `words.js` spells out.

A muncher's steps hold the same tokens over and over, so their texts together are quadratic. Here each tree is
stored once, and a step has only its arguments and bindings, which point at trees. The browser fills the rule
in when it shows the step. So no text has to be cut short. A piece is one of these:

    " word"                                  with the space or the line break before it
    {text, mark | call | site}               a word that is marked, opens a call, or is a rule's own
    {tree}                                   a group or a fragment
    {tree, from, to}                         some of the trees in a list
    {variable}                               what a metavariable is bound to
    {repeat, over, separator, between}       a repetition; with `values`, one that has its own bindings

All but the first may have a `space` too. A binding is a piece, `{each: pieces}` or `{rounds: bindings}`.
"""

from __future__ import annotations

from typing import Final

from expander.diagnose.token_text import Word, gap, is_one_operand, starts_line
from expander.rules.dollar_syntax import Computed, Element, Nested, Repetition, Variable
from expander.rules.repetitions import Binding, DeferredRounds, Repeated, TokenSlice, pieces_of
from expander.trace.page.highlights import Marks
from expander.trace.substitution import Substitution
from grammar.tokens import CLOSERS, PUNCT, Fragment, Group, Token, belongs_to_comment, made

Piece = str | dict[str, object]

_CHUNK: Final = 32  # trees, on average, in each part of a long list


class Pieces:
    def __init__(self, marks: Marks) -> None:
        self.marks = marks
        self.trees: list[list[Piece]] = []
        self.numbers: dict[Token | tuple[Token, ...], int] = {}
        self.buffers: dict[int, tuple[list[Token], int]] = {}  # by the list's id, which holding it keeps
        self.holes: dict[Token, int] = {}

    def stored(self, pieces: list[Piece]) -> int:
        self.trees.append(pieces)
        return len(self.trees) - 1

    def sequence(self, tokens: list[Token]) -> list[Piece]:
        """The tokens decide where a long list is split, so lists that differ at one end share the rest."""
        if len(tokens) <= 2 * _CHUNK:
            return self.listed(tokens)
        pieces: list[Piece] = []
        start = 0
        for stop, token in enumerate(tokens, 1):
            if token.pos * 40503 % 65521 % _CHUNK == 0 or stop - start == 4 * _CHUNK or stop == len(tokens):
                chunk = tuple(tokens[start:stop])
                if chunk not in self.numbers:
                    self.numbers[chunk] = self.stored(self.listed(tokens[start:stop]))
                count = sum([each.length() if type(each) is TokenSlice else 1 for each in chunk])
                space = _space(_edge(tokens[start - 1], -1), _edge(chunk[0], 0)) if start else ""
                pieces.append(_spaced(space, {"tree": self.numbers[chunk], "from": 0, "to": count}))
                start = stop
        return pieces

    def listed(self, tokens: list[Token]) -> list[Piece]:
        pieces: list[Piece] = []
        left: Word | None = None
        for token in tokens:
            first = _edge(token, 0)
            pieces.append(_spaced(_space(left, first), self.piece(token)))
            left = (first if type(token) is Token else _edge(token, -1)) or left
        return pieces

    def piece(self, token: Token) -> Piece:
        if isinstance(token, (Group, Fragment)):
            if token not in self.numbers:
                self.numbers[token] = self.stored(self.tree(token))
            return {"tree": self.numbers[token]}
        if isinstance(token, TokenSlice):
            items = token.buffer.items
            if id(items) not in self.buffers:
                self.buffers[id(items)] = items, self.stored(self.sequence(items))
            return {"tree": self.buffers[id(items)][1], "from": token.start, "to": token.stop}
        if isinstance(token, DeferredRounds):
            return self.rounds(token)
        if token in self.holes:
            return {"variable": self.holes[token]}
        return self.word(token)

    def word(self, token: Token) -> Piece:
        mark = self.marks.of(token)
        return token.text if mark is None else {"text": token.text, "mark": mark}

    def tree(self, token: Group | Fragment) -> list[Piece]:
        if isinstance(token, Fragment):
            inner = self.sequence(token.tokens)
            return ["«", *inner, "»"] if is_one_operand(token) else inner
        tokens, call = pieces_of(token), self.marks.calls.get(token)
        inner = self.sequence(tokens)
        opener = _edge(token, 0)
        if inner:
            inner[0] = _spaced(_space(opener, _edge(tokens[0], 0)), inner[0])
        closer = _space(_edge(tokens[-1], -1) if tokens else opener, _edge(token, -1)) + CLOSERS[token.text]
        return [self.word(token) if call is None else {"text": token.text, "call": call}, *inner, closer]

    def rounds(self, deferred: DeferredRounds) -> Piece:
        holes = [made("hole") for _ in deferred.columns]
        self.holes.update({hole: index for index, hole in enumerate(holes)})
        tokens = deferred.round(holes)
        return {
            "repeat": self.listed(tokens),
            "over": list(range(len(holes))),
            "between": _space(_edge(tokens[-1], -1), _edge(tokens[0], 0)),
            "values": [{"each": [self.piece(column)]} for column in deferred.columns],
        }

    def binding(self, binding: Binding) -> Piece:
        if not isinstance(binding, Repeated):
            return self.piece(binding)
        if binding.rounds:
            return {"rounds": [self.binding(each) for each in binding.rounds]}
        return {"each": self.sequence(binding.tokens)}

    def template(self, body: list[Element], rule: Substitution, left: Word | None = None) -> list[Piece]:
        pieces: list[Piece] = []
        for element in body:
            first = _element_edge(element, 0)
            space = _space(left, first)
            if isinstance(element, Nested):
                group = element.group
                closer = _space(
                    _element_edge(element.body[-1], -1) if element.body else first, _edge(group, -1)
                )
                pieces.append(_spaced(space, self.own_word(group)))
                pieces += [*self.template(element.body, rule, first), closer + CLOSERS[group.text]]
            else:
                pieces.append(_spaced(space, self.element(element, rule)))
            left = _element_edge(element, -1) or left
        return pieces

    def own_word(self, token: Token) -> Piece:
        return {"text": token.text, "site": self.marks.site(token, token.origin)}

    def element(self, element: Token | Variable | Repetition | Computed, rule: Substitution) -> Piece:
        if isinstance(element, Token):
            return self.piece(element) if isinstance(element, (Group, Fragment)) else self.own_word(element)
        if isinstance(element, Computed):
            return {"tree": self.stored(["$", self.piece(element.group)])}
        if isinstance(element, Variable):
            variable = rule.by_key.get(element.key)
            return {"variable": variable.index} if variable is not None else "$" + element.name.text
        over = list(dict.fromkeys(rule.variables_in(element.body)))
        piece: dict[str, object] = {"repeat": self.template(element.body, rule), "over": over}
        if element.separator is not None:
            piece["separator"] = element.separator.text
        if element.separator is not None or len(element.body) > 1 or not _is_variable(element.body):
            piece["between"] = _between_rounds(element)
        return piece


def _is_variable(body: list[Element]) -> bool:
    """The rounds of `$($tree)*` keep the spacing that they came with."""
    return bool(body) and isinstance(body[0], Variable)


def _between_rounds(repetition: Repetition) -> str:
    if not repetition.body:
        return ""
    left = _element_edge(repetition.separator or repetition.body[-1], -1)
    start = _element_edge(repetition, 0)
    if left is not None and start is not None and left.text in (";", "}", "]") and starts_line(start):
        return "\n"
    return _space(left, _element_edge(repetition.body[0], 0))


def _spaced(space: str, piece: Piece) -> Piece:
    if isinstance(piece, str):
        return space + piece
    return {"space": space, **piece} if space else piece


def _edge(token: Token, end: int) -> Word | None:
    """The first word for an `end` of 0, and the last for -1."""
    if isinstance(token, Group):
        return Word(CLOSERS[token.text], token, token.close) if end else Word(token.text, token, token.pos)
    if isinstance(token, Fragment):
        if is_one_operand(token):
            return Word("«»"[end])
        return _edge(token.tokens[end], end) if token.tokens else None
    if isinstance(token, TokenSlice):
        return (
            _edge(token.buffer.items[token.stop - 1 if end else token.start], end) if token.length() else None
        )
    return Word(token.text, token, token.pos)


def _element_edge(element: Element, end: int) -> Word | None:
    if isinstance(element, Token):
        return _edge(element, end)
    if isinstance(element, Variable):
        word = Word("$" + element.name.text, element.name, element.dollar.pos)
        word.before, word.end = element.dollar.origin.source.text, (element.specifier or element.name).end
        return word
    if isinstance(element, Nested) or (isinstance(element, Computed) and end):
        return _edge(element.group, end)
    inner = (
        _element_edge(element.body[end], end) if isinstance(element, Repetition) and element.body else None
    )
    if inner is not None and (end or starts_line(inner)):
        return inner
    return Word("$", element.group, element.group.pos - 1)


def _space(left: Word | None, right: Word | None) -> str:
    """Lines break where their author broke them. What a proc macro made breaks around statements."""
    if left is None or right is None:
        return ""
    token = right.token
    is_comment = token is not None and token.kind == PUNCT and token.text == "#" and belongs_to_comment(token)
    if is_comment or right.before.startswith(right.text, right.start):
        return "\n" if starts_line(right) else gap(left, right)
    space = gap(left, right)
    is_break = left.text in (";", "{", "}") or right.text == "}"
    return "\n" if space and is_break and right.before and right.text != "else" else space
