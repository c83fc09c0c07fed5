"""Reads a configuration predicate from tokens. It never fails: what is no predicate is `malformed`."""

from grammar.cfg import Cfg, all_of, any_of, constant, malformed, negation, option
from grammar.literals import is_string, string_value
from grammar.tokens import IDENT, Group, Token, name_of, split_at, without_fragments


def parse_predicate(written: list[Token]) -> Cfg:
    tokens = without_fragments(written)
    if not tokens or tokens[0].kind != IDENT:
        return malformed("", _spelling(tokens))
    word = tokens[0].text
    name = name_of(tokens[0])
    last = tokens[-1]
    if len(tokens) == 1:
        if word == "true" or word == "false":
            return constant(word == "true", word)
        return option(name, None, "" if word == name else word)
    if len(tokens) == 3 and tokens[1].text == "=" and is_string(last):
        if word == name and last.text[0] == '"' and "\\" not in last.text:
            return option(name, last.text[1:-1])
        return option(name, string_value(last), _spelling(tokens))
    if len(tokens) == 2 and isinstance(last, Group):
        operands = _operands(last.tokens)
        if name == "all":
            return all_of(operands)
        if name == "any":
            return any_of(operands)
        if name == "not" and len(operands) == 1:
            return negation(operands[0])
    return malformed(name, _spelling(tokens))


def parse_cfg_arguments(tokens: list[Token]) -> Cfg:
    """What stands between the parentheses of `#[cfg(…)]`."""
    operands = _operands(tokens)
    return operands[0] if len(operands) == 1 else all_of(operands)


def _operands(tokens: list[Token]) -> list[Cfg]:
    return [parse_predicate(piece) for piece in split_at(tokens, ",")]


def _spelling(tokens: list[Token]) -> str:
    words: list[str] = []
    for token in without_fragments(tokens):
        if isinstance(token, Group):
            words.append(f"({_spelling(token.tokens)})")
        else:
            words.append({",": ", ", "=": " = "}.get(token.text, token.text))
    return "".join(words).removesuffix(", ")
