"""What a snapshot holds, and when two say the same."""

from contextlib import suppress
from itertools import pairwise

from expander.diagnose.diagnostics import Diagnostic
from expander.stack import with_deep_stack
from grammar.errors import CbhError
from grammar.keywords import is_name
from grammar.kinds import Kind
from grammar.parser.cursor import ParseError
from grammar.parser.entry import open_body, parse, parse_file
from grammar.source import Source
from grammar.tokens import CLOSERS, PUNCT, Group, Token
from grammar.tree import Body, MacroCall, Node, last_token

_TUPLES = (Kind.TUPLE, Kind.TUPLE_TYPE, Kind.TUPLE_PATTERN)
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
        return stored == fresh or with_deep_stack(
            lambda: _content(stored, edition) == _content(fresh, edition)
        )
    except CbhError:
        return False


def _content(text: str, edition: int) -> tuple[list[str], list[str]]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    reports = [line.strip() for line in text.split("\n") if line.startswith(_REPORT)]
    file = parse_file(Source("", text, edition))
    return reports, _Punctuation(file).words(file.group.tokens, False)


class _Punctuation:
    """What only the syntax tells: `&&` is two marks in `&&a` and one in `a && b`, and `(a,)` is no `(a)`."""

    def __init__(self, file: Node) -> None:
        self._starts: set[int] = set()  # of the marks as the parser takes them
        self._is_needed: dict[int, bool] = {}  # by the position of a comma
        self._add(file)

    def _add(self, node: Node) -> None:
        if isinstance(node, Body):
            open_body(node)
        elif isinstance(node, MacroCall) and node.arguments.text != "{":
            with suppress(ParseError):  # rustfmt lays out the arguments that are expressions
                for argument in parse("expr", [node.arguments], node.arguments).children():
                    self._add(argument)
        for index, part in enumerate(node.parts):
            if isinstance(part, Node):
                self._add(part)
            elif part.text in ("&&", "||") and node.kind is not Kind.BINARY:
                self._starts.update((part.pos, part.pos + 1))
            elif part.text == "," and node.kind in _TUPLES and len(node.parts) == 2:
                self._is_needed[part.pos] = True
            elif part.text == "," and node.kind in (Kind.ARM, Kind.ARMS):
                if last_token(node.parts[index - 1]).text == "{":
                    self._is_needed[part.pos] = False
            else:
                self._starts.add(part.pos)

    def words(self, tokens: list[Token], may_be_tuple: bool) -> list[str]:
        words: list[str] = []
        for index, token in enumerate(tokens):
            if isinstance(token, Group):
                is_tuple = token.text == "(" and not (index and _takes_arguments(tokens[index - 1]))
                words += [token.text, *self.words(token.tokens, is_tuple), CLOSERS[token.text]]
            elif token.text == ",":
                if self._is_needed.get(token.pos, not _is_optional_comma(tokens, index, may_be_tuple)):
                    words.append(",")
            elif token.kind == PUNCT:
                cuts = [at for at in range(1, len(token.text)) if token.pos + at in self._starts]
                words += [token.text[start:stop] for start, stop in pairwise([0, *cuts, len(token.text)])]
            else:
                words.append(token.text)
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
