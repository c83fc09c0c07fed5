"""What `paste!` of the crates paste and pastey makes, without building them.

    paste! { #[doc = "Gets " $name] fn [<get_ $name:snake>]() {} }
    =>       #[doc = "Gets MaxLen"] fn get_max_len() {}

A pasted name has the hygiene of its brackets. Each list of tokens in which anything was pasted loses the
invisible delimiters of its fragments, because rustc ignores those that a proc macro has touched.
`python -m corpus generated pasting` holds this model to the real crates.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import Final

from expander.crates import Crate
from expander.expanders.spans import call_site, moved, respaced, set_free
from expander.failures import Failure, Status
from expander.rules.budget import Budget
from expander.rules.definition import HomeCrate
from expander.rules.expander import Expander
from expander.rules.marks import Step
from grammar.lexer import LexError, WrittenGroup, lex
from grammar.literals import is_string, string_literal, string_value
from grammar.source import Origin
from grammar.tokens import (
    DETACHED,
    IDENT,
    LIFETIME,
    LITERAL,
    DocComment,
    DocText,
    Fragment,
    Group,
    Token,
    leaves,
    name_of,
    without_fragments,
)


class Dialect(Enum):
    PASTE_1 = "paste 1"
    PASTEY_0_1 = "pastey 0.1"  # adds raw names and three cases
    PASTEY_0_2 = "pastey 0.2"  # adds `:replace(a, b)`


_DIALECTS: Final = {dialect.value: dialect for dialect in Dialect}
_MAY_PASTE: Final = r"\[\s*(?:<|/[/*])|#\s*!?\s*\["


def paste_dialect(crate: Crate, macro: str) -> Dialect | None:
    """None for any other macro, and for a version that may behave differently."""
    if not crate.is_from_registry or macro not in ("paste", "item", "expr"):
        return None
    numbers = crate.version.split(".")
    return _DIALECTS.get(f"{crate.package} {'.'.join(numbers[: 2 if numbers[0] == '0' else 1])}")


class Paste(Expander):
    def __init__(self, name: str, token: Token, unit: HomeCrate, dialect: Dialect, caller: Crate) -> None:
        super().__init__(name, token, unit)
        self.dialect = dialect
        self.caller = caller

    def knows_variables(self, tokens: list[Token]) -> bool:
        """A name may be pasted from `env!("NAME")`, and only Cargo's own variables are known."""
        for token in tokens:
            if not isinstance(token, (Group, Fragment)):
                continue
            if isinstance(token, WrittenGroup) and "env" not in token.written():
                continue
            inner = token.tokens
            if is_paste_operation(token):
                if any(self.caller.env(name) is None for name in _variables(without_fragments(inner))):
                    return False
            elif not self.knows_variables(inner):
                return False
        return True

    def apply(self, step: Step, budget: Budget, keep: bool) -> list[Token]:
        pasting = _Pasting(self.dialect, self.caller, step, call_site(step, self.unit.crate.edition))
        pasted = pasting.stream(step.arguments.tokens, False)
        output = step.arguments.tokens if pasted is None else pasted
        budget.tokens -= pasting.copied
        if keep:
            step.output = output
        return output


def is_paste_operation(token: Token) -> bool:
    """`[< … >]`"""
    if not isinstance(token, Group) or token.text != "[" or isinstance(token, DocComment):
        return False
    inner = token.tokens
    if len(inner) < 3 or inner[0].text != "<" or inner[-1].text != ">":
        return False
    return not any(">" in each.text and each.kind != LITERAL for each in inner[1:-1])


def guessed_name(operation: Group) -> str:
    """What some version of `paste!` would make of `[< … >]`; empty if none that is known would take it."""
    try:
        return _Paster(Dialect.PASTEY_0_2, None, False).joined(operation.tokens[1:-1])
    except Failure:
        return ""


def _variables(tokens: list[Token]) -> list[str]:
    return [
        "".join([string_value(each) for each in leaves([tokens[index + 2]]) if is_string(each)])
        for index in range(len(tokens) - 2)
        if tokens[index].text == "env" and tokens[index + 1].text == "!"
    ]


def _refusal(problem: str, at: Token) -> Failure:
    return Failure(Status.INVALID, f"`paste!` refuses this: {problem}", at)


class _Pasting:
    """Each method gives None for tokens that it leaves as they are."""

    def __init__(self, dialect: Dialect, crate: Crate, step: Step, call_site: Origin) -> None:
        self.dialect = dialect
        self.crate = crate
        self.step = step
        self.call_site = call_site
        self.copied = 0
        self.is_in_call = False  # where `stringify!` may see how tokens are spaced

    def stream(self, tokens: list[Token], is_in_attribute: bool) -> list[Token] | None:
        """In an attribute the fragments stay for now, since its values are pasted afterwards."""
        output: list[Token] = []
        has_changed = False
        for index, token in enumerate(tokens):
            made: list[Token] | None = None
            if isinstance(token, Fragment):
                made = self.fragment(token, tokens, index, is_in_attribute)
            elif isinstance(token, Group):
                before = [each.text for each in tokens[max(0, index - 2) : index]]
                is_attribute = token.text == "[" and (before[-1:] == ["#"] or before == ["#", "!"])
                was_in_call = self.is_in_call
                self.is_in_call |= before[-1:] == ["!"] and not is_attribute
                made = self.group(token, is_attribute, is_in_attribute)
                self.is_in_call = was_in_call
            has_changed |= made is not None
            output += [token] if made is None else made
        if not has_changed:
            return None
        self.copied += len(output)
        output = respaced(output) if self.is_in_call else output
        return output if is_in_attribute else _opened(output)

    def fragment(
        self, fragment: Fragment, tokens: list[Token], index: int, is_in_attribute: bool
    ) -> list[Token] | None:
        if not is_in_attribute and _is_one_word(fragment.tokens):
            return set_free(fragment.tokens)
        inner = self.stream(fragment.tokens, is_in_attribute)
        if any(each.text == "::" for each in tokens[max(0, index - 1) : index + 2]):
            return set_free(fragment.tokens if inner is None else inner)
        return None if inner is None else [Fragment(fragment.text, inner, fragment.shape, fragment)]

    def group(self, group: Group, is_attribute: bool, is_in_attribute: bool) -> list[Token] | None:
        if is_paste_operation(group):
            return [self.name(group)]
        if isinstance(group, DocComment):
            return None
        if (
            isinstance(group, WrittenGroup)
            and not is_attribute
            and not re.compile(_MAY_PASTE).search(group.written())
        ):
            return None
        inner = self.stream(group.tokens, is_in_attribute or is_attribute)
        if is_attribute:
            inner = self.attribute(group.tokens if inner is None else inner, group) or inner
            inner = None if inner is None else _opened(inner)
        return None if inner is None else [group.holding(inner)]

    def name(self, operation: Group) -> Token:
        words = operation.tokens[1:-1]
        text = _Paster(self.dialect, self.crate, False).joined(words)
        if text[:1].isascii() and text[:1].isdigit():
            if not _is_one_literal(text):
                raise _refusal(f"{text!r} is not a valid literal", operation)
            return Token(LITERAL, text, self.step.path[0].pos, self.call_site, DETACHED)
        if not text.removeprefix("'").removeprefix("r#").isidentifier():
            raise _refusal(f"{text!r} is not a valid identifier", operation)
        # It is located at the first word that a person wrote, which is where they would look for it.
        at = next((word for word in leaves(words) if word.origin is word.origin.source), operation)
        origin = moved(operation.origin, at.origin.source, operation.origin.edition)
        return Token(LIFETIME if text[0] == "'" else IDENT, text, at.pos, origin, DETACHED)

    def attribute(self, tokens: list[Token], brackets: Group) -> list[Token] | None:
        """`name = "a" b "c"` becomes `name = "abc"`, also inside `name(…)`."""
        end = 1 if tokens and tokens[0].text == "::" else 0
        while end + 1 < len(tokens) and tokens[end].kind == IDENT and tokens[end + 1].text == "::":
            end += 2
        if end + 1 >= len(tokens) or tokens[end].kind != IDENT:
            return None
        path, following, values = tokens[: end + 1], tokens[end + 1], tokens[end + 2 :]
        if following.text == "=":
            count = sum([2 if value.kind == LIFETIME else 1 for value in values])
            if count < 2 or not all(map(_is_stringlike, values)):
                return None
            text = _Paster(self.dialect, self.crate, True).joined(values)
            if self.dialect is not Dialect.PASTE_1:
                text = text.removeprefix("r#")
            return [*path, following, Token(LITERAL, f'"{text}"', brackets.pos, brackets.origin, DETACHED)]
        if not isinstance(following, Group) or following.text != "(" or values:
            return None
        listed: list[Token] = []
        piece: list[Token] = []
        has_changed = False
        for token in [*following.tokens, following]:
            if token is not following and token.text != ",":
                piece.append(token)
                continue
            pasted = self.attribute(piece, following)
            has_changed |= pasted is not None
            listed += [*(pasted or piece), token]
            piece = []
        return [*path, following.holding(_opened(listed[:-1]))] if has_changed else None


def _opened(tokens: list[Token]) -> list[Token]:
    """Only the outermost fragments: those inside them are passed on untouched."""
    return [
        inner
        for token in tokens
        for inner in (set_free(token.tokens) if isinstance(token, Fragment) else [token])
    ]


def _is_one_word(tokens: list[Token]) -> bool:
    """A literal, a lifetime, a name, or names with `::` between them."""
    if len(tokens) == 1:
        return tokens[0].kind in (IDENT, LITERAL, LIFETIME)
    return len(tokens) % 2 == 1 and all(
        token.text == "::" if index % 2 else token.kind == IDENT for index, token in enumerate(tokens)
    )


def _is_stringlike(token: Token) -> bool:
    if isinstance(token, Fragment):
        return len(token.tokens) == 1 and token.tokens[0].kind != LIFETIME and _is_stringlike(token.tokens[0])
    if token.kind == LITERAL:
        return token.text[0] not in "b'"
    return token.kind == IDENT or token.kind == LIFETIME or token.text == ":"


def _is_one_literal(text: str) -> bool:
    try:
        return [token.text for token in lex(text)] == [text]
    except LexError:
        return False


class _Paster:
    """Joins the pieces of one name, or of one string in an attribute."""

    def __init__(self, dialect: Dialect, crate: Crate | None, is_string: bool) -> None:
        self.dialect = dialect
        self.crate = crate
        self.is_string = is_string
        self.words: list[str] = []
        self.is_lifetime = False

    def joined(self, pieces: list[Token]) -> str:
        tokens = without_fragments(pieces)
        index = 0
        while index < len(tokens):
            index += self.take(tokens[index], tokens[index + 1 : index + 3], index == 0)
        return ("'" if self.is_lifetime else "") + "".join(self.words)

    def take(self, token: Token, following: list[Token], is_first: bool) -> int:
        """Says how many tokens the piece has."""
        if token.text == "env" and len(following) == 2 and following[0].text == "!":
            value = self.crate.env(_variables([token, *following])[0]) if self.crate is not None else None
            if value is None:
                raise _refusal("there is no such variable", following[1])
            self.words.append(value.replace("-", "_"))
            return 3
        if token.text == ":":
            return self.modify(token, following)
        if token.kind == LIFETIME:
            if self.is_lifetime:
                raise _refusal("unexpected lifetime", token)
            self.is_lifetime = True
            self.words.append(name_of(token)[1:])
        elif token.kind == IDENT:
            self.words.append(name_of(token))
        elif token.kind == LITERAL:
            self.words.append(_in_string(token) if self.is_string else self.in_name(token))
        elif token.text == "#" and is_first and self.dialect is not Dialect.PASTE_1:
            self.words.append("r#")
        else:
            raise _refusal("unexpected token", token)
        return 1

    def in_name(self, literal: Token) -> str:
        text = literal.text
        if text.startswith("'\\u{"):
            return string_value(literal)
        if re.search(r"""[\\.+]|^b(?:'|r?")""", text) or ("#" in text and self.dialect is Dialect.PASTE_1):
            raise _refusal("unsupported literal", literal)
        content = text[2:-1] if text.startswith('r"') else text[1:-1] if text[0] in "\"'" else text
        return content.replace("-", "_")

    def modify(self, colon: Token, following: list[Token]) -> int:
        if not following or following[0].kind != IDENT or not self.words:
            raise _refusal("a `:` needs a word before it and a modifier after it", colon)
        modifier, last = following[0].text, following[-1]
        if modifier == "replace" and self.dialect is Dialect.PASTEY_0_2:
            given = without_fragments(last.tokens) if isinstance(last, Group) and last.text == "(" else []
            if len(given) != 3 or given[1].text != ",":
                raise _refusal('expected `:replace("from", "to")`', following[0])
            self.words[-1] = self.words[-1].replace(_unquoted(given[0]), _unquoted(given[2]))
            return 3
        is_new = modifier in ("upper_camel", "lower_camel", "camel_edge")
        changed = None if is_new and self.dialect is Dialect.PASTE_1 else _in_case(self.words[-1], modifier)
        if changed is None:
            raise _refusal("unsupported modifier", following[0])
        self.words[-1] = changed
        return 2


def _unquoted(token: Token) -> str:
    return token.text[1:-1] if token.kind == LITERAL and token.text[0] in "\"'" else token.text


def _in_string(literal: Token) -> str:
    if isinstance(literal, DocText) or (literal.text[0] != '"' and is_string(literal)):
        return string_literal(string_value(literal))[1:-1]
    return literal.text[1:-1] if literal.text[0] == '"' else literal.text


def _in_case(word: str, case: str) -> str | None:
    if case == "lower" or case == "upper":
        return word.lower() if case == "lower" else word.upper()
    pairs = list(zip("_" + word, word, strict=False))
    if case == "snake":
        return "".join(["_" + c if c.isupper() and before != "_" else c for before, c in pairs]).lower()
    if case not in ("camel", "upper_camel", "lower_camel", "camel_edge"):
        return None
    letters: list[str] = []
    for before, c in pairs:
        if c == "_":
            letters += ["_"] if case == "camel_edge" and before == "_" else []
        elif before == "_":
            letters.append(c.lower() if case == "lower_camel" and not letters else c.upper())
        else:
            letters.append(c.lower() if before.isupper() else c)
    return "".join(letters)
