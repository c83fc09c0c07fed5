"""The places where a macro's edition and the calling crate's disagree about what code means."""

from __future__ import annotations

from typing import Final, NamedTuple

from expander.expand.journal import Record
from expander.failures import UNNAMEABLE, Failure
from expander.nameres.modules import Site
from grammar.keywords import words
from grammar.tokens import Token
from grammar.tree import Delimited, Node, first_token

KINDS: Final = words("block if while closure async_block method call function binding ref_pattern")
UNSAFE_SINCE_2024: Final = ("set_var", "remove_var")


class Crossing(NamedTuple):
    """Code that a macro of another edition wrote."""

    edition: int
    record: Record  # the call whose output it is in
    site: Site
    container: Node | None  # the `impl` or the trait around it


class Inexpressible(Failure):
    """The calling crate's edition has no way to say what this code means."""

    def __init__(self, crossing: Crossing, node: Node, problem: str, help: str = "") -> None:
        target = crossing.site.module.unit.crate.edition
        message = f"the macro's edition is {crossing.edition}, and {target} has no sure way to keep {problem}"
        super().__init__(UNNAMEABLE, message, first_token(node), help)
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
    if kind == "closure" or kind == "async_block":
        differs = crosses_2021
    elif kind == "method":
        differs = token.text == "into_iter" and (crosses_2021 or crosses_2024)
    elif kind == "call":
        differs = token.text in UNSAFE_SINCE_2024 and written < 2024 <= target
    elif kind == "binding" or kind == "ref_pattern":
        differs = token.text in ("ref", "mut", "&", "&&") and written < 2024 <= target
    else:
        differs = crosses_2024
    return written if differs else None


def _deciding_token(node: Node) -> Token | None:
    if isinstance(node, Delimited):
        return node.group
    if node.kind == "method":
        return node.token(2)
    if node.kind == "call":
        last = node.node(0).parts[-1] if node.node(0).kind == "path" else None
        return last if isinstance(last, Token) else None
    if node.kind == "function":
        return node.token(node.find("fn")) if node.child("return_type") is not None else None
    return first_token(node)
