"""The paths of an exported macro that can be told from its tokens alone: `crate::` and calls of macros."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from expander.lint.definitions import export_before, is_quoted
from expander.lint.findings import Finding, LintCode
from grammar.keywords import is_name, words
from grammar.lexer import spelling
from grammar.tokens import GROUP, IDENT, DocComment, Group, Token, leaves, name_of

_DECLARE: Final = words("const enum fn mod static struct trait type union")


class OwnNames(NamedTuple):
    """What a macro's own output brings into scope."""

    names: set[str]
    has_glob: bool


def _positions(group: Group, with_quoted: bool) -> Iterator[tuple[list[Token], int]]:
    tokens = group.tokens
    for index, token in enumerate(tokens):
        if not isinstance(token, Group):
            yield tokens, index
        elif not isinstance(token, DocComment) and (with_quoted or not is_quoted(tokens, index)):
            yield from _positions(token, with_quoted)


def _text(tokens: list[Token], index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def crate_paths(body: Group, is_exported: bool) -> list[Finding]:
    """In the body of a private macro, only those of the exported macros that it defines."""
    findings: list[Finding] = []
    for tokens, index in _positions(body, True):
        token = tokens[index]
        if not is_exported and token.text == "macro_rules" and export_before(tokens, index) is not None:
            for rules in [each for each in tokens[index : index + 5] if isinstance(each, Group)][:1]:
                findings += crate_paths(rules, True)
        elif is_exported and token.text == "crate" and _text(tokens, index + 1) == "::":
            is_dollar = _text(tokens, index - 1) == "$"
            # In a nested definition, `$d crate` is how `$crate` is spelled.
            if not is_dollar and not (_text(tokens, index - 2) == "$" and "macro_rules" in spelling([body])):
                message = "in an exported macro, `crate` is the caller's crate"
                findings.append(Finding(LintCode.CRATE_PATH, token, message, "write `$crate`"))
    return findings


def called_macros(body: Group) -> list[list[Token]]:
    """The paths that are `name` or `$crate::name`; the `$` is left out."""
    paths: list[list[Token]] = []
    for tokens, index in _positions(body, False):
        token = tokens[index]
        is_call = _text(tokens, index + 1) == "!" and index + 2 < len(tokens)
        if not is_call or token.kind != IDENT or not is_name(token) or token.text == "macro_rules":
            continue
        if tokens[index + 2].kind != GROUP:
            continue
        before = [_text(tokens, index - distance) for distance in (3, 2, 1)]
        if before == ["$", "crate", "::"]:
            paths.append([tokens[index - 2], token])
        elif before[2] not in ("$", "::", "#"):
            paths.append([token])
    return paths


def declared_in(rules: Group) -> OwnNames:
    names: set[str] = set()
    has_glob = False
    for tokens, index in _positions(rules, False):
        text = tokens[index].text
        if text == "use" or (text == "extern" and _text(tokens, index + 1) == "crate"):
            stop = next((end for end in range(index, len(tokens)) if tokens[end].text == ";"), len(tokens))
            tree = [*leaves(tokens[index + 1 : stop]), tokens[index]]
            for at, token in enumerate(tree[:-1]):
                if tree[at + 1].text != "::" or _text(tree, at + 2) == "self":
                    names.add(name_of(token))
                has_glob |= token.text == "*" and _text(tree, at - 1) == "::"
        elif index + 2 < len(tokens) and text == "macro_rules":
            names.add(name_of(tokens[index + 2]) + "!")
        elif index + 1 < len(tokens) and text in _DECLARE and _text(tokens, index - 1) != "*":
            is_mutable = _text(tokens, index + 1) == "mut" and index + 2 < len(tokens)
            names.add(name_of(tokens[index + (2 if is_mutable else 1)]))
    return OwnNames(names, has_glob)
