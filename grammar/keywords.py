"""Which words are reserved, and which tokens can begin each category of syntax."""

from typing import Final

from grammar.kinds import Kind
from grammar.tokens import IDENT, LIFETIME, LITERAL, Fragment, Token


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PATH_KEYWORDS: Final = words("self Self super crate $crate")
LATE_KEYWORDS: Final = {"async": 2018, "await": 2018, "dyn": 2018, "try": 2018, "gen": 2024}
RESERVED_SINCE: Final = {
    **dict.fromkeys(
        words(
            "_ as break const continue else enum extern false fn for if impl in let loop match mod move "
            "mut pub ref return static struct trait true type unsafe use where while "
            "abstract become box do final macro override priv typeof unsized virtual yield"
        )
        | PATH_KEYWORDS,
        2015,
    ),
    **LATE_KEYWORDS,
}

_NO_SEGMENT_SINCE: Final = {word: year for word, year in RESERVED_SINCE.items() if word not in PATH_KEYWORDS}
_NEVER: Final = 9999

_EXPRESSION_STARTS: Final = PATH_KEYWORDS | words(
    "async do box break continue false for gen if let loop match move return true try unsafe while "
    "yield const static ( [ { ! - * | || & && .. ... ..= < << :: # $block $expr $literal $path"
)
_TYPE_STARTS: Final = PATH_KEYWORDS | words(
    "_ for impl fn unsafe extern typeof dyn ( [ ! * & && ? < << :: $ty $path"
)
_PATTERN_STARTS: Final = words("( [ & && - .. ... :: < << $expr $literal $meta $pat $path $ty")


def is_name(token: Token) -> bool:
    """An identifier that is not a keyword in the edition that it was written in."""
    return token.kind == IDENT and RESERVED_SINCE.get(token.text, _NEVER) > token.origin.edition


def is_segment(token: Token) -> bool:
    return token.kind == IDENT and _NO_SEGMENT_SINCE.get(token.text, _NEVER) > token.origin.edition


def spelled(name: str, edition: int) -> str:
    """A name as code of this edition has to write it."""
    is_reserved = RESERVED_SINCE.get(name, edition + 1) <= edition
    return "r#" + name if is_reserved and name not in PATH_KEYWORDS and name != "_" else name


def spelled_lifetime(text: str, edition: int) -> str:
    """Raw lifetimes came with 2021. Before, a reserved one can only get another name."""
    name = text[1:].removeprefix("r#")
    if name == "static" or spelled(name, edition) == name:
        return "'" + name
    return f"'r#{name}" if edition >= 2021 else f"'{name}_"


def begins_path(token: Token) -> bool:
    return is_segment(token) or token.text in ("::", "<", "<<", "$path")


def begins_expression(token: Token) -> bool:
    return token.kind in (LITERAL, LIFETIME) or token.text in _EXPRESSION_STARTS or is_name(token)


def begins_type(token: Token) -> bool:
    return token.kind == LIFETIME or token.text in _TYPE_STARTS or is_name(token)


def begins_pattern(token: Token) -> bool:
    return token.kind in (IDENT, LITERAL) or token.text in _PATTERN_STARTS


def begins_literal(token: Token) -> bool:
    if isinstance(token, Fragment):
        return token.shape in (Kind.LITERAL, Kind.NEGATIVE) and token.text in ("$literal", "$expr")
    return token.kind == LITERAL or token.text in ("-", "true", "false")
