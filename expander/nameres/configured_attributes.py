"""Attributes, read under a crate's configuration."""

from __future__ import annotations

from typing import Final

from expander.crates import Crate
from expander.rules.repetitions import MadeGroup
from grammar.cfg import CERTAIN, FALSE, Cfg, Conditions, all_of, any_of, in_order, negation
from grammar.keywords import begins_literal, words
from grammar.parser.cfg_predicates import parse_cfg_arguments, parse_predicate
from grammar.tokens import FRAGMENT, IDENT, DocComment, Group, Token, name_of, split_at, without_fragments
from grammar.tree import Node, brackets

_READ_BY_RUSTC: Final = words("allow cfg deny derive doc expect forbid inline repr warn")


class Meta:
    """One attribute's content: `name`, `name(arguments)` or `name = value`."""

    __slots__ = ("arguments", "conditions", "has_list", "is_certain", "name", "value")

    def __init__(self, tokens: list[Token], conditions: Conditions) -> None:
        self.conditions = conditions  # the unknown ones of the `cfg_attr` that it comes from
        self.is_certain = not conditions
        self.name = ""
        self.arguments: list[Token] = []
        self.has_list = False
        self.value: list[Token] = []
        for index, token in enumerate(tokens):
            if isinstance(token, Group):
                self.arguments, self.has_list = token.tokens, True
            elif token.text == "=":
                self.value = tokens[index + 1 :]
                break
            else:
                self.name += name_of(token)

    def words(self) -> list[str]:
        return [name_of(token) for token in without_fragments(self.arguments) if token.kind == IDENT]


class Attributes:
    """An item's attributes other than doc comments, with `cfg_attr` applied."""

    __slots__ = ("active", "cfgs", "conditions", "metas", "misplaced")

    def __init__(self, nodes: list[Node], crate: Crate | None) -> None:
        self.active = True
        self.cfgs: list[Cfg] = []  # the predicate of each `cfg`, whether it holds or not
        self.conditions = CERTAIN
        self.metas: list[Meta] = []
        self.misplaced: Token | None = None  # a fragment where rustc reads no such fragment
        for node in nodes:
            group = brackets(node)
            if crate is not None and not isinstance(group, DocComment):
                self._add(group.tokens, crate, CERTAIN)

    def _add(self, tokens: list[Token], crate: Crate, conditions: Conditions) -> None:
        meta = Meta(without_fragments(tokens), conditions)
        if self.active and not conditions and self.misplaced is None:
            self.misplaced = _misplaced(tokens, meta)
        if meta.name == "unsafe":
            self._add(meta.arguments, crate, conditions)
        elif meta.name == "cfg_attr":
            pieces = split_at(meta.arguments, ",")
            predicate = parse_predicate(pieces[0]) if pieces else FALSE
            holds = predicate.holds(crate.cfg)
            for piece in pieces[1:] if holds is not False else []:
                self._add(piece, crate, conditions if holds else conditions | {predicate})
        else:
            self.metas.append(meta)
            if meta.name == "cfg":
                self._add_cfg(parse_cfg_arguments(meta.arguments), crate, conditions)

    def _add_cfg(self, predicate: Cfg, crate: Crate, conditions: Conditions) -> None:
        self.cfgs.append(predicate)
        holds = predicate.holds(crate.cfg)
        if holds is False and not conditions:
            self.active = False
        elif holds is not True:
            if conditions:  # `cfg_attr(a, cfg(b))` asks for `b` only where `a` holds
                predicate = any_of([*[negation(outer) for outer in in_order(conditions)], predicate])
            self.conditions |= {predicate}

    def find(self, name: str) -> Meta | None:
        for meta in self.metas:
            if meta.name == name:
                return meta
        return None

    def per_path(self) -> list[Attributes]:
        """One set of attributes for each `#[path]` that unknown conditions may choose, and one for none."""
        choices = [meta for meta in self.metas if meta.name == "path" and not meta.is_certain]
        if not choices:
            return [self]
        others = [meta for meta in self.metas if meta not in choices]
        rivals: list[Attributes] = []
        earlier = CERTAIN
        for choice in [*choices, None]:
            rival = Attributes([], None)
            rival.active, rival.cfgs, rival.metas = self.active, self.cfgs, others
            rival.conditions = self.conditions | earlier
            if choice is not None:
                path = Meta([], CERTAIN)
                path.name, path.value = choice.name, choice.value
                rival.conditions, rival.metas = rival.conditions | choice.conditions, [path, *others]
                earlier |= {negation(all_of(in_order(choice.conditions)))}
            rivals.append(rival)
        return rivals


def _misplaced(tokens: list[Token], meta: Meta) -> Token | None:
    """An `expr` is no attribute, and rustc's own attributes list one only if it is a literal."""
    if tokens and tokens[0].kind == FRAGMENT and tokens[0].text not in ("$meta", "$path", "$ty"):
        return tokens[0]
    if len(tokens) > 1 and tokens[0].text == "$meta":
        return tokens[0]
    if meta.name == "cfg_attr":
        return _expression_in([token for piece in split_at(meta.arguments, ",")[:1] for token in piece])
    return _expression_in(meta.arguments) if meta.name in _READ_BY_RUSTC else None


def _expression_in(tokens: list[Token]) -> Token | None:
    for index, token in enumerate(tokens):
        if (
            token.text == "$expr"
            and not begins_literal(token)
            and (index == 0 or tokens[index - 1].text == ",")
        ):
            return token
        found = _expression_in(token.tokens) if isinstance(token, MadeGroup) else None
        if found is not None:
            return found
    return None


NO_ATTRIBUTES: Final = Attributes([], None)


def read_attributes(nodes: list[Node], crate: Crate) -> Attributes:
    return Attributes(nodes, crate) if nodes else NO_ATTRIBUTES
