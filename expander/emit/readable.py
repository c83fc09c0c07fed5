"""`--readable`: short paths and no lint attributes, in text that is for reading and need not compile."""

from __future__ import annotations

from typing import Final

from expander.rules.marks import CrateToken, Marked
from expander.std_names import STD_CRATES, is_std_macro
from grammar.keywords import words
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.parser.cursor import Parts
from grammar.tokens import IDENT, Token, made
from grammar.tree import Node, attribute_name, brackets

_LINT_LEVELS: Final = words("allow deny expect forbid warn")
_PRELUDE_VARIANTS: Final = {"Option": ("Some", "None"), "Result": ("Ok", "Err")}


def is_lint_attribute(attribute: Node) -> bool:
    """Of a macro's own; a person's stay."""
    return not isinstance(brackets(attribute), WrittenGroup) and attribute_name(attribute) in _LINT_LEVELS


def shortened(path: Node, is_call: bool) -> Parts | None:
    """`$crate::__private::Vec::new` is `Vec::new`, and `::core::mem::swap` is `mem::swap`."""
    parts = list(path.parts)
    first = parts[0]
    if isinstance(first, CrateToken):
        parts[0] = made(first.unit.crate.name)
    elif not _is_absolute_in_a_macro(path):
        return None
    if path.kind is Kind.USE_TREE:
        return parts
    names: list[Token] = []
    for part in parts:
        if not isinstance(part, Token):
            break
        if part.kind == IDENT:
            names.append(part)
    kept = _kept(names, is_call)
    rest = parts[parts.index(names[-1]) + 1 :]
    return [*[token for name in kept for token in (made("::"), name)][1:], *rest]


def _is_absolute_in_a_macro(path: Node) -> bool:
    tokens = [part for part in path.parts[:2] if isinstance(part, Token)]
    is_absolute = len(tokens) == 2 and (tokens[0].text == "::" or tokens[0].text in STD_CRATES)
    return is_absolute and any(isinstance(token.origin, Marked) for token in tokens)


def _kept(names: list[Token], is_call: bool) -> list[Token]:
    *owners, last = names
    if is_call and is_std_macro(last.text):
        return [last]
    if owners and last.text in _PRELUDE_VARIANTS.get(owners[-1].text, ()):
        return [last]
    for index, name in enumerate(names):
        if name.text.lstrip("_")[:1].isupper():
            return names[index:]
    return [*[owner for owner in owners if not owner.text.startswith("_")][-1:], last]
