"""Finds a caller's expression inside an `unsafe` block that a macro wrote."""

from __future__ import annotations

from typing import Final

from expander.diagnose.excerpts import Label
from expander.lint.findings import Finding, LintCode
from expander.lint.samples import Argument
from expander.lint.unfolding import Unfolded
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import Group, Token
from grammar.tree import Item, Node, first_token

_HOLD_CODE: Final = ("expr", "expr_2021", "block", "stmt", "tt")


def expressions_in_unsafe(tree: Node, replayed: Group | None) -> list[Finding]:
    """Of a sample, or of a call that had the `replayed` arguments.

    An argument that also stands outside the block is fine: there the compiler asks the caller for `unsafe`.
    """
    search = _UnsafeVisitor(replayed)
    search.visit(tree, None, False)
    findings: dict[int, Finding] = {}
    for key, keyword, use in search.inside:
        if key not in search.outside and keyword.pos not in findings:
            findings[keyword.pos] = _finding(keyword, use)
    return list(findings.values())


def _finding(keyword: Token, use: Token) -> Finding:
    origin = use.origin
    what, example = "the caller's expression", "it"
    if isinstance(origin, Argument):
        name, use = origin.variable.name, origin.use.dollar
        what, example = f"the caller's `${name}`", f"it with `let {name} = ${name};`"
    message = f"{what} stands inside this `unsafe`, so a caller can write unsafe code without the keyword"
    help = f"evaluate {example} in front of the block, or drop the block and let the caller write it"
    return Finding(LintCode.EXPRESSION_IN_UNSAFE, keyword, message, help, "", Label(use, "the caller's code"))


class _UnsafeVisitor:
    def __init__(self, replayed: Group | None) -> None:
        self.replayed = replayed
        self.inside: list[tuple[object, Token, Token]] = []  # an argument, the `unsafe`, and the use
        self.outside: set[object] = set()

    def visit(self, node: Node, keyword: Token | None, is_opaque: bool) -> None:
        """With `is_opaque`, the node is in the input of a macro whose output is unknown."""
        key = self.argument_key(node, is_opaque)
        if key is not None:
            if keyword is None:
                self.outside.add(key)
            else:
                self.inside.append((key, keyword, first_token(node)))
            return
        if node.kind is Kind.KEYWORD_BLOCK and node.has("unsafe"):
            word = syntax.keyword(node, "unsafe")
            if not isinstance(word.origin, Argument) and not self.is_replayed(word):
                keyword = word
        elif isinstance(node, Item):
            keyword = None
        elif isinstance(node, Unfolded) and node.std_name in ("concat", "compile_error", "env"):
            return
        for child in node.children():
            self.visit(child, keyword, is_opaque or node.kind is Kind.TOKENS)

    def argument_key(self, node: Node, is_opaque: bool) -> object:
        """Equal for the uses of one expression of the caller's. None if the node is no such expression."""
        if node.kind is not Kind.PATH or len(node.parts) > 1:
            return None
        token = first_token(node)
        origin = token.origin
        if isinstance(origin, Argument):
            specifier = origin.variable.specifier
            return origin.key if specifier in _HOLD_CODE and not (is_opaque and specifier == "tt") else None
        return token.pos if self.is_replayed(token) and not is_opaque and not token.spacing else None

    def is_replayed(self, token: Token) -> bool:
        group = self.replayed
        return group is not None and token.origin is group.origin and group.pos < token.pos < group.close
