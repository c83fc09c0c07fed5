"""How much work one written call may cause."""

from typing import Final

from expander.failures import Failure, Status
from grammar.limits import LIMITS
from grammar.tokens import Token

_FOR_PUBLISHED_CODE: Final = 5
_HELP = "look for a rule that calls itself without making its input smaller"


class Budget:
    """What is left of each limit."""

    __slots__ = ("depth", "steps", "tokens")

    def __init__(self, characters: int = 0, has_compiled: bool = False) -> None:
        """A long call is allowed more, in proportion to its length. So is one that rustc has got through."""
        self.depth = LIMITS.nesting + characters
        self.steps = LIMITS.steps + characters
        self.tokens = LIMITS.tokens * (_FOR_PUBLISHED_CODE if has_compiled else 1) + 20 * characters

    def step(self, at: Token) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise Failure(
                Status.LIMIT, f"the expansion takes more steps than {LIMITS.describe('steps')}", at, _HELP
            )
        if self.tokens < 0:
            raise too_large(at)

    def check_depth(self, depth: int, at: Token) -> None:
        if depth > self.depth:
            raise Failure(
                Status.LIMIT, f"expansions nest deeper than {LIMITS.describe('nesting')}", at, _HELP
            )

    def is_spent(self) -> bool:
        return self.steps < 0 or self.tokens < 0

    def spend(self, tokens: int, at: Token) -> None:
        self.tokens -= tokens
        if self.tokens < 0:
            raise too_large(at)


def too_large(at: Token) -> Failure:
    return Failure(
        Status.LIMIT, f"the expansion grows to more tokens than {LIMITS.describe('tokens')}", at, _HELP
    )
