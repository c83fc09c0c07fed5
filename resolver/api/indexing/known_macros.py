"""What the few macros that declare items without `macro_rules!` produce."""

import re
from collections.abc import Callable

from grammar.literals import string_literal, string_value
from grammar.tokens import IDENT, LIFETIME, LITERAL, Fragment, Group, Token, made, made_group, name_of
from grammar.tokens import split_at as split
from grammar.tokens import without_fragments as unwrapped


def _snake(word: str) -> str:
    return "".join(
        ["_" + c if c.isupper() and i and word[i - 1] != "_" else c for i, c in enumerate(word)]
    ).lower()


def _camel(word: str) -> str:
    parts = [re.sub(r"(?<=[A-Z])[A-Z]+", lambda run: run[0].lower(), part) for part in word.split("_")]
    return "".join([part[:1].upper() + part[1:] for part in parts])


_MODIFIERS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "snake": _snake,
    "camel": _camel,
    "upper_camel": _camel,
    "lower_camel": lambda word: word[:1].lower() + _camel(word)[1:],
}


def _word(token: Token) -> str:
    if token.kind == LITERAL and token.text[-1] in "\"'#":
        return string_value(token).replace("-", "_")
    return name_of(token)


def _pasted(tokens: list[Token]) -> Token:
    """`[<get_ $name:snake>]`, placed where its first captured word was written."""
    words: list[str] = []
    for index, token in enumerate(tokens):
        if index and tokens[index - 1].text == ":" and words:
            words[-1] = _MODIFIERS.get(token.text, str)(words[-1])
        elif token.text not in (":", "#"):
            words.append(_word(token))
    text = "".join(words)
    at = next((token for token in tokens if token.origin is token.origin.source), tokens[0])
    return Token(LIFETIME if text[:1] == "'" else IDENT, text, at.pos, at.origin, at.spacing)


def paste(tokens: list[Token]) -> list[Token]:
    output: list[Token] = []
    for token in tokens:
        if isinstance(token, Fragment):
            inner = paste(token.tokens)
            token = token if inner == token.tokens else Fragment(token.text, inner, token.shape, token)
        elif isinstance(token, Group):
            inner = unwrapped(token.tokens) if token.text == "[" else []
            if len(inner) > 2 and inner[0].text == "<" and inner[-1].text == ">":
                token = _pasted(inner[1:-1])
            elif len(inner) > 3 and inner[0].text == "doc" and inner[2].kind == LITERAL:
                pieces = [string_value(t) if t.text[-1] in '"#' else t.text for t in paste(inner[2:])]
                token = token.holding([*inner[:2], made(string_literal("".join(pieces)))])
            elif (inner := paste(token.tokens)) != token.tokens:
                token = token.holding(inner)
        output.append(token)
    return output


def thread_local(tokens: list[Token]) -> list[Token]:
    """`static NAME: T = value;` becomes a key to a `T`."""
    output: list[Token] = []
    for piece in split(tokens, ";"):
        texts = [token.text for token in piece]
        if ":" in texts and "=" in texts:
            colon, equals = texts.index(":"), texts.index("=")
            key = [made(word) for word in ("std", "::", "thread", "::", "LocalKey", "<")]
            output += [*piece[: colon + 1], *key, *piece[colon + 1 : equals], made(">"), made(";")]
    return output


def cfg_select(tokens: list[Token]) -> list[Token]:
    """Every arm, each under the condition that it is the first to apply."""
    if len(tokens) == 1 and isinstance(tokens[0], Group):  # one arm, as the loop below wraps it
        return tokens[0].tokens
    output: list[Token] = []
    earlier: list[Token] = []
    predicate: list[Token] = []
    for token in tokens:
        if token.text == "{" and predicate and predicate[-1].text == "=>":
            own = [made("true")] if predicate[0].text == "_" else predicate[:-1]
            condition = [made("all"), made_group("(", [*earlier, *own])]
            attribute = made_group("[", [made("cfg"), made_group("(", condition)])
            output += [made("#"), attribute, made("cfg_select"), made("!"), made_group("{", [token])]
            earlier += [made("not"), made_group("(", own), made(",")]
            predicate = []
        elif predicate or token.text != ",":
            predicate.append(token)
    return output


MODELS = {"paste": paste, "thread_local": thread_local, "cfg_select": cfg_select}
