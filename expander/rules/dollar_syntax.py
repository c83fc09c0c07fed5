"""The `$` syntax that matchers and transcribers share."""

from __future__ import annotations

from typing import Final, Literal

from expander.failures import Failure, Status
from expander.rules.marks import identity
from grammar.tokens import IDENT, DocComment, Group, Token, describe, name_of

VariableKey = tuple[str, object]  # two variables are the same if their names and their hygiene marks are
KleeneOperator = Literal["*", "+", "?"]

_KLEENE_OPERATORS: Final[dict[str, KleeneOperator]] = {"*": "*", "+": "+", "?": "?"}


class Variable:
    """`$name`, or in a matcher `$name:specifier`."""

    __slots__ = ("dollar", "key", "name", "specifier")

    def __init__(self, dollar: Token, name: Token, specifier: Token | None) -> None:
        self.dollar = dollar
        self.name = name
        self.specifier = specifier
        self.key: VariableKey = (name_of(name), identity(name.origin))


class Repetition:
    """`$(body) separator operator`, as in `$($x:expr),*`."""

    __slots__ = ("body", "group", "operator", "separator")

    def __init__(
        self, group: Group, body: list[Element], separator: Token | None, operator: KleeneOperator
    ) -> None:
        self.group = group
        self.body = body
        self.separator = separator
        self.operator = operator


class Nested:
    """A delimited group that is not a repetition."""

    __slots__ = ("body", "group")

    def __init__(self, group: Group, body: list[Element]) -> None:
        self.group = group
        self.body = body


class Computed:
    """`${name(arguments)}`, or `$$`, whose `group` and `name` are the second `$`."""

    __slots__ = ("arguments", "group", "name")

    def __init__(self, group: Token, name: Token, arguments: list[Token | Variable]) -> None:
        self.group = group
        self.name = name
        self.arguments = arguments


Element = Token | Variable | Repetition | Nested | Computed


def elements(tokens: list[Token], in_matcher: bool) -> list[Element]:
    """`$crate` comes back as a variable named `crate`."""
    result: list[Element] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        index += 1
        if isinstance(token, DocComment):
            if in_matcher:  # a doc comment matches nothing, so drop the `#` and `!` that were lexed with it
                while result and isinstance(result[-1], Token) and result[-1].pos == token.pos:
                    result.pop()
            else:
                result.append(token)
        elif isinstance(token, Group):
            result.append(Nested(token, elements(token.tokens, in_matcher)))
        elif token.text != "$" or index == len(tokens):
            result.append(token)
        else:
            index = _after_dollar(tokens, index, in_matcher, result)
    return result


def _after_dollar(tokens: list[Token], index: int, in_matcher: bool, result: list[Element]) -> int:
    dollar, token = tokens[index - 1], tokens[index]
    if token.kind == IDENT:
        if not in_matcher or token.text == "crate":
            result.append(Variable(dollar, token, None))
            return index + 1
        rest = tokens[index + 1 : index + 3]
        if len(rest) < 2 or rest[0].text != ":" or rest[1].kind != IDENT:
            help = f"say what it matches, as in `${token.text}:expr`"
            raise Failure(Status.INVALID, f"`${token.text}` is missing a fragment specifier", dollar, help)
        result.append(Variable(dollar, token, rest[1]))
        return index + 3
    if not in_matcher and token.text in ("$", "{"):
        result.append(_computed(token) if isinstance(token, Group) else Computed(token, token, []))
        return index + 1
    if not isinstance(token, Group) or token.text != "(":
        raise Failure(Status.INVALID, f"expected a name or `(` after `$`, found {describe(token)}", token)
    body = elements(token.tokens, in_matcher)
    suffix = tokens[index + 1 : index + 3]
    if suffix and suffix[0].text in _KLEENE_OPERATORS:
        result.append(Repetition(token, body, None, _KLEENE_OPERATORS[suffix[0].text]))
        return index + 2
    if len(suffix) < 2 or isinstance(suffix[0], Group) or suffix[1].text not in _KLEENE_OPERATORS:
        raise Failure(Status.INVALID, "expected `*`, `+` or `?` after this repetition", token)
    if suffix[1].text == "?":
        raise Failure(
            Status.INVALID, "the `?` repetition does not take a separator", suffix[0], "remove the separator"
        )
    result.append(Repetition(token, body, suffix[0], _KLEENE_OPERATORS[suffix[1].text]))
    return index + 3


def _computed(group: Group) -> Computed:
    tokens = group.tokens
    listed = tokens[1] if len(tokens) == 2 and tokens[0].kind == IDENT else None
    if not isinstance(listed, Group):
        raise Failure(Status.INVALID, "expected a name and its arguments, as in `${count($a)}`", group)
    arguments: list[Token | Variable] = []
    for element in elements(listed.tokens, False):
        if isinstance(element, Variable) or (isinstance(element, Token) and element.text != ","):
            arguments.append(element)
    return Computed(group, tokens[0], arguments)
