"""A `macro_rules!` that another macro wrote, made fit to stand in the source."""

from __future__ import annotations

from expander.nameres.modules import Unit
from expander.rules.marks import CrateToken, identity
from expander.rules.specifiers import edition_of
from grammar.keywords import LATE_KEYWORDS
from grammar.lexer import WrittenGroup
from grammar.tokens import IDENT, PUNCT, Group, Token, name_of


def printable_rules(rules: Group, unit: Unit) -> Group:
    tokens = _rewrite(rules, unit, {}).tokens
    return rules.holding(
        [
            _with_raw_names(token, rules.origin.edition)
            if index and tokens[index - 1].text == "=>"
            else token
            for index, token in enumerate(tokens)
        ]
    )


def _with_raw_names(token: Token, edition: int) -> Token:
    """A caller's keyword is a plain name in the body of a definition whose edition is older."""
    if isinstance(token, Group):
        inner = [_with_raw_names(each, edition) for each in token.tokens]
        return token if inner == token.tokens else token.holding(inner)
    is_name = edition < LATE_KEYWORDS.get(token.text, 0) <= token.origin.edition
    return token.respelled("r#" + token.text) if is_name else token


def _rewrite(group: Group, unit: Unit, variables: dict[str, list[object]]) -> Group:
    """Metavariables that only marks told apart get numbers, and specifiers keep their edition's meaning."""
    edition = unit.crate.edition
    tokens: list[Token] = []
    for token in group.tokens:
        before = [earlier.text for earlier in tokens[-3:]]
        if isinstance(token, CrateToken) and token.unit is unit:
            tokens += [Token(PUNCT, "$", token.pos, token.origin, token.spacing), token.respelled("crate")]
            continue
        if isinstance(token, Group) and (not isinstance(token, WrittenGroup) or "$" in token.written()):
            token = _rewrite(token, unit, variables)
        elif token.kind == IDENT and before[-1:] == ["$"] and token.text != "crate":
            marks = variables.setdefault(name_of(token), [])
            if identity(token.origin) not in marks:
                marks.append(identity(token.origin))
            number = marks.index(identity(token.origin))
            token = token.respelled(f"{name_of(token)}__{number}") if number else token
        elif before[:1] == ["$"] and before[2:] == [":"]:
            if token.text == "expr" and edition_of(token, group) < 2024 <= edition:
                token = token.respelled("expr_2021")
            elif token.text == "pat" and edition_of(token, group) < 2021 <= edition:
                token = token.respelled("pat_param")
        tokens.append(token)
    return group.holding(tokens)
