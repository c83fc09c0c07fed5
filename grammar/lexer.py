"""The scanner: Lark's terminals, run directly and lazily.

One quick pass pairs a file's delimiters. After that a group is lexed only when something looks inside it.
"""

from __future__ import annotations

import re
from typing import Final

from grammar.errors import InputError
from grammar.keywords import words
from grammar.limits import LIMITS
from grammar.source import Source
from grammar.terminals import exists_in, load_terminals
from grammar.tokens import (
    AS_WRITTEN,
    CLOSERS,
    GROUP,
    IDENT,
    LIFETIME,
    LITERAL,
    PUNCT,
    DocComment,
    Fragment,
    Group,
    Token,
)

_LINE_DOC: Final = 10
_COMMENT: Final = 11

_TERMINALS: Final = load_terminals()
_KINDS: Final = {
    "IDENTIFIER": IDENT,
    "PUNCTUATION": PUNCT,
    "OPEN_COMMENT": _COMMENT,
    **dict.fromkeys(("OPEN_PAREN", "OPEN_BRACKET", "OPEN_BRACE"), GROUP),
    **dict.fromkeys(("LIFETIME", "RAW_LIFETIME_2021"), LIFETIME),
    **dict.fromkeys(("INNER_LINE_DOC", "OUTER_LINE_DOC"), _LINE_DOC),
    **dict.fromkeys(("NUMBER", "CHARACTER", "STRING", "RAW_STRING"), LITERAL),
    **dict.fromkeys(("C_STRING_2021", "RAW_C_STRING_2021"), LITERAL),
}


def _any_of(*terminals: str) -> str:
    return "|".join([f"(?:{_TERMINALS[name]})" for name in terminals])


_TRIVIA: Final = f"(?:{_any_of('WHITESPACE', 'LINE_COMMENT')})*+"
_ONE_LINE_STRING: Final = r'(?="(?:[^"\\\n]++|\\.)*+")' + _any_of("STRING")
# Runs to the next delimiter, block comment or string of several lines, or to what may start a raw string.
_SKIP: Final = re.compile(
    r"""(?:[^"'/()\[\]{}]++(?!(?<=[r#])")|//[^\n]*+|/(?!\*)|"""
    + f"{_ONE_LINE_STRING}|{_any_of('CHARACTER')}|')*+"
)

# Doc comments that are not on a macro call, and so make no difference to an expansion.
_IDLE_DOCS: Final = re.compile(
    r"(?a)(?://![^\n]*+\s*+)++|(?://[^\n]*+\s*+)++"
    r"(?=(?:#\[[^]\n]*+\]\s*+)*+(?:\w++ ++\w|pub\(|impl<|macro_rules!))"
)


class LexError(InputError):
    def __init__(self, source: Source, offset: int, problem: str) -> None:
        super().__init__(f"{source.place(offset)}: {problem}")


def _terminal(name: str, edition: int) -> str:
    return _TERMINALS[name] if exists_in(name, edition) else f"(?!)(?:{_TERMINALS[name]})"


class _Scanner:
    """Matches what is ignored and then one token, whose group number gives its kind in every edition."""

    def __init__(self, edition: int) -> None:
        names = [name for name in _TERMINALS if name in _KINDS]
        alternatives = [f"(?P<{name}>{_terminal(name, edition)})" for name in names]
        self.pattern = re.compile(f"{_TRIVIA}(?:{'|'.join(alternatives)})?")
        self.kinds = [IDENT] * (self.pattern.groups + 1)
        self.is_recent = [False] * (self.pattern.groups + 1)
        for name in names:
            self.kinds[self.pattern.groupindex[name]] = _KINDS[name]
            self.is_recent[self.pattern.groupindex[name]] = not exists_in(name, 2018)


_SCANNERS: Final[dict[bool, _Scanner]] = {}


def _scanner(edition: int) -> _Scanner:
    scanner = _SCANNERS.get(edition >= 2021)
    if scanner is None:
        scanner = _SCANNERS[edition >= 2021] = _Scanner(edition)
    return scanner


class WrittenGroup(Group):
    """A group exactly as a file has it, so its text may be copied."""

    __slots__ = ()

    def find_tokens(self) -> list[Token]:
        return _scan(self.origin.source, self.pos + 1, self.close)

    def syntax_tokens(self) -> list[Token]:
        """For parsing. Where the source has no use for them, most doc comments are passed over."""
        source = self.origin.source
        if source.keeps_docs or self.found is not None:
            return self.tokens
        return _scan(source, self.pos + 1, self.close, False)

    def opening_tokens(self, count: int) -> list[Token]:
        found = self.found
        return (
            found if found is not None else _scan(self.origin.source, self.pos + 1, self.close, True, count)
        )[:count]

    def written(self) -> str:
        return self.origin.source.text[max(self.pos, 0) : self.close + 1]  # a file's starts before its text


def spelling(tokens: list[Token]) -> str:
    """A text that is equal for equal tokens, without lexing those that are still as written."""
    texts: list[str] = []
    for token in tokens:
        if isinstance(token, WrittenGroup):
            texts.append(token.written())
        elif isinstance(token, Group | Fragment):
            texts.append(f"{token.text} {spelling(token.tokens)} )")
        else:
            texts.append(token.text)
    return " ".join(texts)


def lex(text: str, edition: int = 2021) -> list[Token]:
    return lex_file(Source("<text>", text, edition)).tokens


def lex_file(source: Source) -> WrittenGroup:
    """The whole file as a group whose delimiters lie just outside the text."""
    start = shebang_length(source.text)
    _pair_delimiters(source, start)
    return WrittenGroup("{", start - 1, source, len(source.text), None)


def shebang_length(text: str) -> int:
    shebang = re.match(_TERMINALS["SHEBANG"], text) if text.startswith("#!") else None
    return shebang.end() if shebang else 0


def _match(source: Source, position: int, stop: int) -> re.Match[str]:
    """The editions' scanners nearly always agree, so the older one is only compiled when it is needed."""
    scanner = _scanner(2021)
    found = scanner.pattern.match(source.text, position, stop)
    if found is not None and scanner.is_recent[found.lastindex or 0]:
        found = _scanner(source.edition).pattern.match(source.text, position, stop)
    assert found is not None
    return found


def _scan(source: Source, position: int, stop: int, keeps_docs: bool = True, enough: int = -1) -> list[Token]:
    text = source.text
    scanner = _scanner(2021)
    match = scanner.pattern.match
    kinds = scanner.kinds
    tokens: list[Token] = []
    while position < stop and len(tokens) != enough:
        found = match(text, position, stop)
        assert found is not None
        index = found.lastindex
        if index is not None and scanner.is_recent[index]:
            found = _match(source, position, stop)
            index = found.lastindex
        position = found.end()
        if index is None:
            if position < stop:
                raise LexError(source, position, _stray(text[position]))
            break
        kind = kinds[index]
        spelling: str = found[index]
        start = position - len(spelling)
        if kind < GROUP:
            if kind == IDENT and not spelling.isascii():
                _check_identifier(source, start, spelling)
            tokens.append(Token(kind, spelling, start, source, AS_WRITTEN))
        elif kind == GROUP:
            close = source.closers[start]
            tokens.append(WrittenGroup(spelling, start, source, close, None))
            position = close + 1
        else:
            if (
                kind == _LINE_DOC
                and text.startswith("\r", position)
                and not text.startswith("\r\n", position)
            ):
                raise LexError(
                    source, position, "a doc comment holds a bare carriage return; end lines with LF or CRLF"
                )
            if kind == _LINE_DOC and not keeps_docs:
                docs = _IDLE_DOCS.match(text, start, stop)
                if docs is not None:
                    position = docs.end()
                    continue
            if kind == _COMMENT:
                position = _comment_end(source, start)
                if not opens_doc_comment(text[start : start + 4]):
                    continue
            tokens.append(Token(PUNCT, "#", start, source, AS_WRITTEN))
            if text[start + 2] == "!":
                tokens.append(Token(PUNCT, "!", start, source, AS_WRITTEN))
            tokens.append(DocComment("[", start, source, position - 1, None))
    return tokens


def opens_doc_comment(opening: str) -> bool:
    """From a comment's first four characters."""
    return opening.startswith(("/*!", "/**", "//!", "///")) and opening not in ("/***", "/**/", "////")


def _check_identifier(source: Source, start: int, word: str) -> None:
    for index, character in enumerate(word):
        if not character.isascii() and not (character if index == 0 else "_" + character).isidentifier():
            raise LexError(source, start + index, _stray(character))


def _stray(character: str) -> str:
    if character == "'":
        return "this character literal is never closed"
    return f"no Rust token starts with {character!r} (U+{ord(character):04X})"


def _comment_end(source: Source, start: int) -> int:
    depth = 0
    for mark in re.compile(_any_of("OPEN_COMMENT", "CLOSE_COMMENT")).finditer(source.text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise LexError(source, start, "this block comment is never closed")


def _past_quote(source: Source, position: int) -> int:
    """Lexes up to and including the next string, whose prefix decides where it ends."""
    quote = source.text.find('"', position)
    while position <= quote:
        found = _match(source, position, len(source.text))
        if found.lastindex is None:
            at = found.end()
            raise LexError(
                source, at, "this string is never closed" if at == quote else _stray(source.text[at])
            )
        position = found.end()
        if "\n" in found[found.lastindex]:
            source.rigid.append(found.span(found.lastindex))
    return position


def _pair_delimiters(source: Source, position: int) -> None:
    text = source.text
    skip = _SKIP.match
    closers = source.closers
    source.rigid.clear()
    unclosed: list[int] = []
    while True:
        skipped = skip(text, position)
        assert skipped is not None
        position = skipped.end()
        if position == len(text):
            break
        character = text[position]
        if character in "([{":
            unclosed.append(position)
            if len(unclosed) > LIMITS.nesting:
                raise LexError(source, position, f"delimiters nest deeper than {LIMITS.describe('nesting')}")
            position += 1
        elif character in ")]}":
            if not unclosed:
                raise LexError(source, position, f"this `{character}` closes nothing")
            opener = unclosed.pop()
            if CLOSERS[text[opener]] != character:
                met = source.place(position)
                first = f"`{character}` comes first, at {met.line}:{met.column}"
                problem = f"this `{text[opener]}` is never closed: {first}"
                raise LexError(source, opener, problem)
            closers[opener] = position
            position += 1
        elif character == "/":
            start, position = position, _comment_end(source, position)
            if opens_doc_comment(text[start : start + 4]):
                source.rigid.append((start, position))
        else:
            position = _past_quote(source, position)
    if unclosed:
        raise LexError(source, unclosed[-1], f"this `{text[unclosed[-1]]}` is never closed")


def fuses(left: str, right: str) -> bool:
    """Whether two texts would lex as other tokens with nothing between them."""
    if not left or not right:
        return False
    last, first = left[-1], right[0]
    if last.isalnum() or last in "_\"'" or not last.isascii() or left.endswith(('"#', "##")):
        if first.isalnum() or first in "_\"'#" or not first.isascii():
            return True
        return first == "." and left[0].isdigit()
    if last == "#":
        return first in '#"'
    if last == "." and left[0].isdigit():
        return first == "." or first.isalnum() or first == "_" or not first.isascii()
    return last + first in _JOINED


_JOINED: Final = words(":: .. .= == => -> -= <- << <= >> >= && &= || |= != += *= /= %= ^= // /* */")
