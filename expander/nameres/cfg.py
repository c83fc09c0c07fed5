"""Attributes, read under a crate's configuration. A condition is true, false, or unknown (None)."""

from __future__ import annotations

from typing import Final

from expander.crates import Crate
from expander.rules.repetitions import MadeGroup
from grammar.keywords import begins_literal, words
from grammar.literals import only_string
from grammar.tokens import FRAGMENT, IDENT, DocComment, Group, Token, name_of, split_at, without_fragments
from grammar.tree import Node, brackets

Conditions = frozenset[str]  # the unknown conditions that something is under, as text

CERTAIN: Final[Conditions] = frozenset()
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

    __slots__ = ("active", "conditions", "metas", "misplaced")

    def __init__(self, nodes: list[Node], crate: Crate | None) -> None:
        self.active = True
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
            holds = evaluate(pieces[0], crate) if pieces else False
            for piece in pieces[1:] if holds is not False else []:
                self._add(piece, crate, conditions if holds else conditions | {condition_text(pieces[0])})
        else:
            self.metas.append(meta)
            if meta.name == "cfg":
                holds = _all(meta.arguments, crate)
                if holds is False and meta.is_certain:
                    self.active = False
                elif holds is not True:
                    # `cfg_attr(a, cfg(b))` asks for `b` only where `a` holds.
                    text = condition_text(meta.arguments)
                    unless = [f"not({outer})" for outer in sorted(conditions)]
                    self.conditions |= {f"any({', '.join([*unless, text])})" if unless else text}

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
            rival.active, rival.conditions, rival.metas = self.active, self.conditions | earlier, others
            if choice is not None:
                path = Meta([], CERTAIN)
                path.name, path.value = choice.name, choice.value
                rival.conditions, rival.metas = rival.conditions | choice.conditions, [path, *others]
                earlier |= {f"not(all({', '.join(sorted(choice.conditions))}))"}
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


def evaluate(predicate: list[Token], crate: Crate) -> bool | None:
    """A malformed predicate is unknown, which keeps its code and leaves the complaint to the compiler."""
    tokens = without_fragments(predicate)
    if not tokens or tokens[0].kind != IDENT:
        return None
    name = name_of(tokens[0])
    if len(tokens) == 1:
        return name == "true" if tokens[0].text in ("true", "false") else crate.cfg(name, None)
    operands = tokens[1]
    if not isinstance(operands, Group):
        value = only_string(tokens[2:])
        return None if value is None else crate.cfg(name, value)
    if name == "any":
        results = [evaluate(piece, crate) for piece in split_at(operands.tokens, ",")]
        return True if True in results else None if None in results else False
    holds = _all(operands.tokens, crate)
    if name == "not":
        return None if holds is None else not holds
    return holds if name == "all" else None


def _all(tokens: list[Token], crate: Crate) -> bool | None:
    result: bool | None = True
    for piece in split_at(tokens, ","):
        holds = evaluate(piece, crate)
        if holds is False:
            return False
        if holds is None:
            result = None
    return result


def condition_text(tokens: list[Token]) -> str:
    texts: list[str] = []
    for token in without_fragments(tokens):
        if isinstance(token, Group):
            texts.append(f"({condition_text(token.tokens)})")
        else:
            texts.append({",": ", ", "=": " = "}.get(token.text, token.text))
    return "".join(texts).removesuffix(", ")


def contradict(first: Conditions, second: Conditions) -> bool:
    return any(f"not({text})" in second for text in first) or any(f"not({text})" in first for text in second)
