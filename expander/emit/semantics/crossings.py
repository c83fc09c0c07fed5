"""The places where a macro's edition and the calling crate's disagree about what code means."""

from __future__ import annotations

from typing import Final

from expander.expand.journal import Record
from expander.failures import Failure, Status
from expander.nameres.modules import Site
from grammar import syntax
from grammar.kinds import Kind
from grammar.tokens import Fragment, Group, Token
from grammar.tree import Delimited, Node, first_token

KINDS: Final = frozenset(
    {
        Kind.BLOCK,
        Kind.IF,
        Kind.WHILE,
        Kind.CLOSURE,
        Kind.ASYNC_BLOCK,
        Kind.METHOD,
        Kind.CALL,
        Kind.FUNCTION,
        Kind.BINDING,
        Kind.REF_PATTERN,
    }
)
UNSAFE_SINCE_2024: Final = ("set_var", "remove_var", "before_exec")


class Crossing:
    """Code that a macro of another edition wrote."""

    def __init__(self, edition: int, record: Record, site: Site, container: Node | None) -> None:
        self.edition: Final = edition
        self.record: Final = record  # the call whose output it is in
        self.site: Final = site
        self.container: Final = container  # the `impl` or the trait around it


class Inexpressible(Failure):
    """The calling crate's edition has no way to say what this code means."""

    def __init__(self, crossing: Crossing, node: Node, problem: str, help: str = "") -> None:
        target = crossing.site.module.unit.crate.edition
        message = f"the macro's edition is {crossing.edition}, and {target} has no sure way to keep {problem}"
        super().__init__(Status.UNNAMEABLE, message, first_token(node), help)
        self.record = crossing.record
        self.step = crossing.site.step


def differing_edition(node: Node, target: int) -> int | None:
    """The edition that a node was written in, if it means something else in the target's."""
    token = _deciding_token(node)
    if token is None:
        return None
    written, kind = token.origin.edition, node.kind
    crosses_2021 = (written < 2021) != (target < 2021)
    crosses_2024 = (written < 2024) != (target < 2024)
    if kind is Kind.CLOSURE or kind is Kind.ASYNC_BLOCK:
        differs = crosses_2021
    elif kind is Kind.METHOD and token.text == "into_iter":
        differs = crosses_2021 or crosses_2024
    elif kind is Kind.METHOD or kind is Kind.CALL:
        differs = token.text in UNSAFE_SINCE_2024 and written < 2024 <= target
    elif kind is Kind.BINDING or kind is Kind.REF_PATTERN:
        differs = token.text in ("ref", "mut", "&", "&&") and written < 2024 <= target
    else:
        differs = crosses_2024
    return written if differs else None


def has_other_edition(token: Token, target: int) -> bool:
    """Whether anything in a token tree was written on the other side of 2021 or of 2024."""
    written = token.origin.edition
    if isinstance(token, (Group, Fragment)) and any(has_other_edition(each, target) for each in token.tokens):
        return True
    return (written < 2021) != (target < 2021) or (written < 2024) != (target < 2024)


def _deciding_token(node: Node) -> Token | None:
    if isinstance(node, Delimited):
        return node.group
    if node.kind is Kind.METHOD:
        return syntax.method_name(node)
    if node.kind is Kind.CALL:
        callee = syntax.callee(node)
        if callee.kind is not Kind.PATH:
            return None
        last = syntax.path_end(callee)
        return last if isinstance(last, Token) else syntax.segments(callee)[-1]
    if node.kind is Kind.FUNCTION:
        return syntax.keyword(node, "fn") if node.child(Kind.RETURN_TYPE) is not None else None
    return first_token(node)
