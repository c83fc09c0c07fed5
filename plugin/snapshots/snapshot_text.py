"""What a snapshot holds, and when two say the same."""

from expander.diagnose.diagnostics import Diagnostic
from grammar.keywords import is_name
from grammar.lexer import LexError, lex
from grammar.tokens import CLOSERS, PUNCT, Group, Token

_REPORT = "//~ "  # the mark that rustc's own tests give an expected error


def snapshot_of(text: str, errors: list[Diagnostic]) -> str:
    """Each error's message and cause come first. Places are left out, since lines move."""
    reports = [
        f"{_REPORT}{' '.join(said.split())}\n"
        for error in errors
        for said in [f"error: {error.message}", *([f"cause: {error.cause}"] if error.cause else [])]
    ]
    return "".join(reports) + text.removeprefix("\ufeff").replace("\r\n", "\n")


def is_same(stored: str, fresh: str, edition: int) -> bool:
    """Layout, comments, line ends and optional commas make no difference."""
    try:
        return _content(stored, edition) == _content(fresh, edition)
    except LexError:
        return False


def _content(text: str, edition: int) -> tuple[list[str], list[str]]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    reports = [line.strip() for line in text.split("\n") if line.startswith(_REPORT)]
    return reports, _words(lex(text, edition), False)


def _words(tokens: list[Token], may_be_tuple: bool) -> list[str]:
    words: list[str] = []
    for index, token in enumerate(tokens):
        if isinstance(token, Group):
            is_tuple = token.text == "(" and not (index and _takes_arguments(tokens[index - 1]))
            words += [token.text, *_words(token.tokens, is_tuple), CLOSERS[token.text]]
        elif token.text != "," or not _is_optional_comma(tokens, index, may_be_tuple):
            words += list(token.text) if token.kind == PUNCT else [token.text]  # `> >` is laid out as `>>`
    return words


def _takes_arguments(token: Token) -> bool:
    return is_name(token) or isinstance(token, Group) or token.text in ("!", ">", ">>", "?", "Self", "fn")


def _is_optional_comma(tokens: list[Token], index: int, may_be_tuple: bool) -> bool:
    if index + 1 == len(tokens):
        return not may_be_tuple or any(token.text == "," for token in tokens[:index])  # `(a,)` is no `(a)`
    following = tokens[index + 1].text
    return following[0] == ">" or (following in ("{", ";") and _ends_a_where_clause(tokens, index))


def _ends_a_where_clause(tokens: list[Token], index: int) -> bool:
    while index and tokens[index - 1].text not in ("where", "{", ";"):
        index -= 1
    return index > 0 and tokens[index - 1].text == "where"
