"""Fragment specifiers: where each may start, what may follow it, and capturing one."""

from typing import Final, Literal, get_args

from expander.failures import Failure, Status
from expander.rules.marks import Marked
from expander.rules.repetitions import Capture, Deferred, unroll
from grammar.keywords import begins_expression, begins_literal, begins_pattern, begins_type
from grammar.kinds import Kind
from grammar.parser.cursor import Cursor, Gate, ParseError
from grammar.parser.entry import CATEGORIES
from grammar.tokens import (
    CAPTURED,
    END,
    FRAGMENT,
    IDENT,
    LIFETIME,
    LITERAL,
    PLACEHOLDER,
    Fragment,
    Group,
    Token,
    name_of,
)

Specifier = Literal[
    "block", "expr", "expr_2021", "guard", "ident", "item", "lifetime", "literal",
    "meta", "pat", "pat_param", "path", "stmt", "tt", "ty", "vis",
]  # fmt: skip

SPECIFIERS: Final[dict[str, Specifier]] = {name: name for name in get_args(Specifier)}
SINGLE_TOKEN: Final[frozenset[Specifier]] = frozenset({"tt", "ident", "lifetime"})
_FRAGMENT_TEXT: Final = {
    **{name: "$" + name for name in SPECIFIERS},
    "expr_2021": "$expr",
    "pat_param": "$pat",
}
_MAY_BE_A_NAME: Final = frozenset({"$stmt", "$pat", "$expr", "$ty", "$literal", "$meta", "$path"})
_LOOKAHEAD: Final = 4  # the furthest that the parser looks past what it takes

_AFTER_EXPRESSION: Final = ("=>", ",", ";")
_AFTER_TYPE: Final = ("{", "[", "=>", ",", ">", ">>", "=", ":", ";", "|", "as", "where", "$block")
# The Reference's follow sets: what a matcher may put after each kind of fragment.
FOLLOWERS: Final[dict[Specifier, tuple[str, ...]]] = {
    "expr": _AFTER_EXPRESSION,
    "expr_2021": _AFTER_EXPRESSION,
    "stmt": _AFTER_EXPRESSION,
    "guard": (*_AFTER_EXPRESSION, "{"),
    "pat": ("=>", ",", "=", "if", "in", "$guard"),
    "pat_param": ("=>", ",", "=", "|", "if", "in", "$guard"),
    "path": _AFTER_TYPE,
    "ty": _AFTER_TYPE,
    "vis": (",", "$ident", "$ty", "$path"),  # and any name or start of a type
}


def edition_of(specifier: Token, matcher: Group) -> int:
    """A specifier that a caller gave to a generated definition is read in that definition's edition."""
    is_macros_own = isinstance(specifier.origin, Marked) and specifier.spacing != CAPTURED
    return (specifier if is_macros_own else matcher).origin.edition


def specifier_of(token: Token, edition: int) -> Specifier:
    """With the edition settled: `expr` means `expr_2021` before 2024, and `pat` `pat_param` before 2021."""
    name = SPECIFIERS.get(name_of(token))
    if name is None:
        help = "the specifiers are " + ", ".join(sorted(SPECIFIERS.keys() - {"guard"}))
        raise Failure(Status.INVALID, f"`{name_of(token)}` is not a fragment specifier", token, help)
    if name == "expr" and edition < 2024:
        return "expr_2021"
    return "pat_param" if name == "pat" and edition < 2021 else name


def fragment_text(specifier: Specifier) -> str:
    return _FRAGMENT_TEXT[specifier]


def may_begin(specifier: Specifier, token: Token) -> bool:
    """Whether the matcher commits to this fragment here. It never backs out of one."""
    text = token.text
    if specifier == "tt" or specifier == "item" or specifier == "stmt":
        return token.kind != END
    if specifier == "ident":
        return token.kind == IDENT and text != "_"
    if specifier == "expr_2021":
        return begins_expression(token) and text != "let" and text != "const"
    if specifier == "expr":
        return (begins_expression(token) and text != "let") or text == "_"
    if specifier == "ty":
        return begins_type(token)
    if specifier == "literal":
        return begins_literal(token)
    if specifier == "meta" or specifier == "path":
        return token.kind == IDENT or text == "::" or text in _MAY_BE_A_NAME
    if specifier == "vis":
        return token.kind in (IDENT, FRAGMENT) or text == "," or begins_type(token)
    if specifier == "block":
        is_lifetime = token.kind == LIFETIME and token.spacing == CAPTURED
        return is_lifetime or text in ("{", "$block", "$stmt", "$expr", "$literal")
    if specifier == "lifetime":
        return token.kind == LIFETIME
    if specifier == "guard":
        return text == "if" or text == "$guard"
    return begins_pattern(token) or (text == "|" and specifier == "pat")


def captured_name(token: Token) -> Token:
    if token.spacing == CAPTURED or token.text == "$crate":
        return token
    return Token(token.kind, token.text, token.pos, token.origin, CAPTURED)


class ParsedFragment:
    """A fragment, the index after it, and what is left of that token if the fragment ended inside it."""

    __slots__ = ("fragment", "leftover", "stop")

    def __init__(self, fragment: Token, stop: int, leftover: Token | None) -> None:
        self.fragment = fragment
        self.stop = stop
        self.leftover = leftover


def capture(
    specifier: Specifier, pieces: list[Token], start: int, outer: Token, has_deferred: bool, gates: list[Gate]
) -> ParsedFragment:
    """Parses one fragment. Deferred tokens are unrolled only as far as it reaches."""
    first = pieces[start]
    text = _FRAGMENT_TEXT[specifier]
    if first.text == text and (start + 1 == len(pieces) or pieces[start + 1].text in _AFTER_EXPRESSION):
        return ParsedFragment(first, start + 1, None)
    if first.kind == LITERAL and text == "$literal":
        return ParsedFragment(Capture(text, [first], Kind.LITERAL, first), start + 1, None)
    count = 8
    while True:
        stop = start if has_deferred else len(pieces)
        while stop < len(pieces) and pieces[stop].kind != PLACEHOLDER:
            stop += 1
        p = Cursor(pieces, start, stop, outer, True, 0)
        p.gates = gates
        try:
            shape = CATEGORIES["expr" if specifier == "expr_2021" else specifier](p).kind
            if stop == len(pieces) or p.index + _LOOKAHEAD <= stop or p.tok.text in _AFTER_EXPRESSION:
                break
        except ParseError:
            if stop == len(pieces):
                raise
        assert isinstance(pieces[stop], Deferred)
        unroll(pieces, stop, count)
        count *= 2
    tokens = pieces[start : p.index]
    if not p.at_end() and p.tok is not pieces[p.index]:
        whole = pieces[p.index]
        tokens.append(whole.respelled(whole.text.removesuffix(p.tok.text)))
        return ParsedFragment(Capture(text, tokens, shape, first), p.index, p.tok)
    if len(tokens) == 1 and isinstance(first, Fragment) and first.text == text:
        return ParsedFragment(first, p.index, None)
    return ParsedFragment(Capture(text, tokens, shape, first), p.index, None)
