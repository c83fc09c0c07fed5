"""A position in one level of tokens, and the steps that every part of the parser takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from grammar.errors import CbhError
from grammar.keywords import is_name
from grammar.kinds import Kind
from grammar.lexer import WrittenGroup
from grammar.limits import LIMITS
from grammar.tokens import CLOSERS, END, GROUP, NOWHERE, PUNCT, Fragment, Group, Token, describe
from grammar.tree import Delimited, Node, SyntaxProblem

Parts = list[Node | Token]

_END: Final = Token(END, "$", 0, NOWHERE, 0)


class ParseError(CbhError):
    def __init__(self, problem: str, at: Token, wanted: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.at = at
        self.wanted = wanted  # the one token that had to come

    def located(self) -> SyntaxProblem:
        return SyntaxProblem(self.problem, self.at, self.wanted)


class LeftOver(ParseError):
    """Tokens follow a whole piece of syntax."""


class NestingError(CbhError):
    def __init__(self, at: Token) -> None:
        self.problem = f"syntax nests deeper than {LIMITS.describe('nesting')}"
        super().__init__(f"{at.place()}: {self.problem}")


class Gate:
    """A use of syntax that rustc parses, but only accepts under `#![feature(…)]`."""

    def __init__(self, feature: str, at: Token) -> None:
        self.feature = feature
        self.at = at


class Cursor:
    """When `skimming`, the caller only asks where valid syntax ends: fragments are not parsed again."""

    __slots__ = (
        "depth",
        "gates",
        "in_predicate",
        "index",
        "outer",
        "recovered",
        "skimming",
        "skips_values",
        "stop",
        "tok",
        "tokens",
        "trusts_compiled",
    )

    def __init__(
        self, tokens: list[Token], index: int, stop: int, outer: Token, skimming: bool, depth: int
    ) -> None:
        self.tokens = tokens
        self.index = index
        self.stop = stop
        self.outer = outer
        self.skimming = skimming
        self.skips_values = False  # of named constants and statics, which may be tables of any size
        self.recovered: list[ParseError] | None = (
            None  # in a person's text, the separators that they left out
        )
        self.in_predicate = False  # in the type before the `:` of a `where` clause
        self.gates: list[Gate] | None = None  # collected only for the matcher
        self.trusts_compiled = True  # rustc has parsed a published crate's groups
        self.depth = depth
        self.tok = tokens[index] if index < stop else _END  # differs from tokens[index] after a split

    def bump(self) -> Token:
        token = self.tok
        index = self.index = self.index + 1
        self.tok = self.tokens[index] if index < self.stop else _END
        return token

    def peek(self, distance: int) -> Token:
        index = self.index + distance
        return self.tokens[index] if index < self.stop else _END

    def at_end(self) -> bool:
        return self.index >= self.stop

    def take(self, text: str, parts: Parts) -> bool:
        if self.tok.text != text:
            return False
        parts.append(self.bump())
        return True

    def expect(self, text: str) -> Token:
        if self.tok.text != text:
            raise self.expected(f"`{text}`", text)
        return self.bump()

    def lacks(self, separator: str) -> None:
        """An error, unless a person left it out in front of what plainly starts something new."""
        error = self.expected(f"`{separator}`")
        if self.recovered is None or not (self.at_end() or self.tok.text == "let" or self.at_line_start()):
            raise error
        self.recovered.append(error)

    def reject(self, problem: str, at: Token) -> None:
        """For an error that leaves the meaning plain. A person's text is copied, so rustc still sees it."""
        if self.recovered is None:
            raise ParseError(problem, at)

    def gate(self, feature: str) -> None:
        """Notes that unstable syntax starts here."""
        if self.gates is not None:
            self.gates.append(Gate(feature, self.here()))

    def two_words(self) -> Token:
        """Takes `super let` and the like as one token, so that its node's other parts keep their places."""
        first = self.bump()
        return first.respelled(f"{first.text} {self.bump().text}")

    def take_pin(self, parts: Parts) -> bool:
        if self.tok.text != "pin" or self.peek(1).text not in ("mut", "const"):
            return False
        self.gate("pin_ergonomics")
        parts.append(self.two_words())
        return True

    def take_plus(self, parts: Parts) -> bool:
        if not self.at_mark("+"):
            return False
        parts.append(self.split("+"))
        return True

    def must_check(self, group: Group) -> bool:
        """Whether a group has to be parsed now and not later, since a macro may throw it away."""
        if not self.skimming:
            return False
        return not (
            self.trusts_compiled and isinstance(group, WrittenGroup) and group.origin.source.has_compiled
        )

    def at_line_start(self) -> bool:
        return self.tok.origin.source.starts_line(self.tok.pos)

    def expect_end(self) -> None:
        if self.index < self.stop:
            outer = self.outer
            raise self.expected(f"`{CLOSERS[outer.text]}`" if outer.kind == GROUP else "nothing more")

    def at_mark(self, mark: str) -> bool:
        return self.tok.kind == PUNCT and self.tok.text[0] == mark

    def split(self, mark: str) -> Token:
        """Takes one mark off the front of an operator, as `>` from `>>=`."""
        token = self.tok
        if token.text == mark or not self.at_mark(mark):
            return self.expect(mark)
        self.tok = Token(PUNCT, token.text[1:], token.pos + 1, token.origin, token.spacing)
        return token.respelled(mark)

    def name(self) -> Token:
        if not is_name(self.tok):
            raise self.expected("an identifier")
        return self.bump()

    def group(self, delimiter: str) -> Group:
        token = self.expect(delimiter)
        assert isinstance(token, Group)
        return token

    def any_group(self) -> Group:
        token = self.tok
        if not isinstance(token, Group):
            raise self.expected("`(`, `[` or `{`")
        self.bump()
        return token

    def descend(self) -> None:
        """Counts one level of nesting; the caller takes it off `depth` again."""
        self.depth += 1
        if self.depth > LIMITS.nesting:
            raise NestingError(self.here())

    def inside(self, outer: Group | Fragment) -> Cursor:
        tokens = outer.tokens
        inner = Cursor(tokens, 0, len(tokens), outer, self.skimming, self.depth)
        inner.recovered = self.recovered
        inner.gates = self.gates
        inner.trusts_compiled = self.trusts_compiled
        return inner

    def fragment(self, parse: Callable[[Cursor], Node]) -> Node:
        """The node for the fragment at the cursor."""
        fragment = self.bump()
        assert isinstance(fragment, Fragment)
        if self.skimming:
            return Node(fragment.shape, [fragment])
        inner = self.inside(fragment)
        node = parse(inner)
        inner.expect_end()
        return node

    def listed(self, kind: Kind, delimiter: str, element: Callable[[Cursor], Node]) -> Delimited:
        """A group of elements with commas between them."""
        group = self.group(delimiter)
        return Delimited(kind, self.inside(group).comma_separated(element), group)

    def comma_separated(self, element: Callable[[Cursor], Node]) -> Parts:
        parts: Parts = []
        while self.index < self.stop:
            parts.append(element(self))
            if self.index < self.stop and not self.take(",", parts):
                self.lacks(",")
        return parts

    def here(self) -> Token:
        """The token at the cursor; at the end, one for the closing delimiter."""
        if self.index < self.stop:
            return self.tok
        outer = self.outer
        if isinstance(outer, Group) and outer.close < len(outer.origin.source.text):
            return Token(END, "$" + CLOSERS[outer.text], outer.close, outer.origin, 0)
        last = self.tokens[self.stop - 1] if self.stop else outer
        return Token(END, "$", last.pos, last.origin, 0)

    def expected(self, what: str, wanted: str = "") -> ParseError:
        here = self.here()
        return ParseError(f"expected {what}, found {describe(here)}", here, wanted)
