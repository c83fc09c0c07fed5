"""Tokens as `stringify!` spells them."""

from grammar.keywords import is_name
from grammar.lexer import opens_doc_comment
from grammar.printer.oppen import NEWLINE, SPACE, BreakBlock, Space, Words, wrapped
from grammar.tokens import (
    AS_WRITTEN,
    CAPTURED,
    CLOSERS,
    IDENT,
    PUNCT,
    DocComment,
    Fragment,
    Group,
    Token,
    belongs_to_comment,
)


def stringify(arguments: Group) -> str:
    """What stands between the delimiters."""
    return wrapped(_sequence(arguments.tokens, arguments))


def quote_arguments(arguments: Group) -> str:
    return wrapped(argument_words(arguments))


def argument_words(arguments: Group) -> Words:
    """With the delimiters, as a quoted expression shows a macro call's."""
    return _delimited(arguments, arguments, True)


def _sequence(tokens: list[Token], call: Group) -> Words:
    parts: Words = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        # A doc comment that came in through a matcher has become an attribute.
        is_in_place = token.origin.source is call.origin.source and call.pos < token.pos < call.close
        if is_in_place and belongs_to_comment(token):
            continue
        if is_in_place and isinstance(token, DocComment):
            parts.append(token.comment())
            if token.comment().startswith("//"):
                parts.append(NEWLINE)
                continue
        elif isinstance(token, Fragment):
            parts.append(BreakBlock(0, _sequence(token.tokens, call)))
        elif isinstance(token, Group):
            parts += _delimited(token, call, _space_at(token, token.pos + 1))
        else:
            parts.append(token.text.replace("\r\n", "\n"))
        if following is not None and _is_alone(token) and space_between(token, following):
            parts.append(SPACE)
    return parts


def _delimited(group: Group, call: Group, is_padded: bool) -> Words:
    inner = BreakBlock(0, _sequence(group.tokens, call))
    if group.text == "{" and group.tokens and is_padded:
        return [BreakBlock(4, ["{", SPACE, inner, Space(1, -4), "}"], True)]
    if group.text == "{":
        return [BreakBlock(4, ["{", inner, "}"], True)]
    return [group.text, inner, CLOSERS[group.text]]


def _space_at(token: Token, offset: int) -> bool:
    following = token.origin.source.text[offset : offset + 4]
    if following.startswith(("//", "/*")):
        return not opens_doc_comment(following)
    return not following or following[0].isspace()


def _is_alone(token: Token) -> bool:
    if belongs_to_comment(token):
        return False
    return token.spacing != AS_WRITTEN or isinstance(token, DocComment) or _space_at(token, token.end)


def space_between(left: Token, right: Token) -> bool:
    if left.text == ".":
        return right.kind == PUNCT
    if left.text == "$":
        return right.kind != IDENT or right.spacing == CAPTURED
    if right.text in (",", ";", "."):
        return left.kind == PUNCT
    if right.text == "!" and left.kind == IDENT and left.spacing != CAPTURED:
        return not is_name(left)
    if right.text == "(" and left.kind == IDENT and left.spacing != CAPTURED:
        return not (is_name(left) or left.text in ("fn", "Self", "pub"))
    return not (left.text == "#" and right.text == "[")
