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
    PUNCT,
    Decomposed,
    DocComment,
    Fragment,
    Group,
    Token,
    kind_of,
)

# Besides the kinds of tokens.
_LINE_DOC: Final = 10
_BLOCK_COMMENT: Final = 11
_IGNORED: Final = 12
_DECOMPOSED: Final = 13

_TERMINALS: Final = load_terminals()
_NEVER_SCANNED: Final = words("SHEBANG CLOSE_PAREN CLOSE_BRACKET CLOSE_BRACE COMMENT_TEXT CLOSE_COMMENT")


def _any_of(*terminals: str) -> str:
    return "|".join([f"(?:{_TERMINALS[name]})" for name in terminals])


_ONE_LINE_STRING: Final = r'(?="(?:[^"\\\n]++|\\.|(?!))*+")' + _any_of("STRING")
# Runs to the next delimiter, block comment or string of several lines, or to what may start a raw string.
_SKIP: Final = re.compile(
    r"""(?:[^"'/()\[\]{}]++(?!(?<=[r#])")|//[^\n]*+|/(?!\*)|"""
    + f"{_ONE_LINE_STRING}|{_any_of('CHARACTER')}|'|(?!))*+"
)

# Doc comments that are not on a macro call, and so make no difference to an expansion.
_IDLE_DOCS: Final = re.compile(
    r"(?a)(?://![^\n]*+\s*+|(?!))++|(?://[^\n]*+\s*+|(?!))++"
    r"(?=(?:#\[[^]\n]*+\]\s*+|(?!))*+(?:\w++ ++\w|pub\(|impl<|macro_rules!))"
)
_MORE_DOCS: Final = {
    "/": r"(?:\r?\n[ \t]*+///(?!/)[^\r\n]*+|(?!))++",
    "!": r"(?:\r?\n[ \t]*+//![^\r\n]*+|(?!))++",
}


class LexError(InputError):
    def __init__(self, source: Source, offset: int, problem: str) -> None:
        super().__init__(f"{source.place(offset)}: {problem}")
        self.at = Token(PUNCT, source.text[offset : offset + 1], offset, source, AS_WRITTEN)
        self.problem = problem


_SCANNERS: Final[dict[int, re.Pattern[str]]] = {}


def _scanner(edition: int) -> re.Pattern[str]:
    """Matches spaces and then one terminal, if it can. Groups slow `re` down, so only `recent` is one."""
    scanner = _SCANNERS.get(edition)
    if scanner is None:
        alternatives = [
            pattern if exists_in(name, 2018) else f"(?:{pattern})(?P<recent_{name}>)"
            for name, pattern in _TERMINALS.items()
            if name not in _NEVER_SCANNED and exists_in(name, edition)
        ]
        scanner = _SCANNERS[edition] = re.compile(f"(?:{_TERMINALS['SPACES']}|)(?:{'|'.join(alternatives)}|)")
    return scanner


class _Lexeme:
    """What the scanner matched: `text`, after the spaces that make up the rest of `length`."""

    __slots__ = ("kind", "length", "text")

    def __init__(self, matched: str) -> None:
        self.length = len(matched)
        text = self.text = matched.lstrip(" \t\n\r\x0b\x0c")
        if text.startswith("//"):
            self.kind = _LINE_DOC if opens_doc_comment(text[:4]) else _IGNORED
        elif text == "/*":
            self.kind = _BLOCK_COMMENT
        elif not text or (not text.isascii() and re.fullmatch(_TERMINALS["WIDE_SPACE"], text)):
            self.kind = _IGNORED
        else:
            self.kind = kind_of(text)


# Most of what is matched has been matched before. Equal tokens then share their text, too.
_LEXEMES: Final[dict[str, _Lexeme]] = {}
_MOST_LEXEMES: Final = 50_000
# By character code, the tokens that are complete whatever follows. A third of all tokens need no pattern.
_SINGLE: Final = [_Lexeme(chr(code)) if chr(code) in ",;#$?([{" else None for code in range(128)]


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
        if self.found is not None:
            return self.found[:count]
        return _scan(self.origin.source, self.pos + 1, self.close, True, count)[:count]

    def written(self) -> str:
        return self.origin.source.text[max(self.pos, 0) : self.close + 1]  # a file's starts before its text


def spelling(tokens: list[Token]) -> str:
    """A text that is equal for equal tokens, without lexing those that are still as written."""
    texts: list[str] = []
    for token in tokens:
        if isinstance(token, WrittenGroup):
            texts.append(token.written())
        elif isinstance(token, (Group, Fragment)):
            texts.append(f"{token.text} {spelling(token.tokens)} )")
        else:
            texts.append(token.text)
    return " ".join(texts)


def lex(text: str, edition: int = 2021) -> list[Token]:
    return lex_file(Source("<text>", text, edition)).tokens


def lex_file(source: Source) -> WrittenGroup:
    """The whole file as a group whose delimiters lie just outside the text."""
    start = shebang_length(source.text)
    source.rigid.clear()
    _pair_delimiters(source, start, False)
    return WrittenGroup("{", start - 1, source, len(source.text), None)


def lex_group(source: Source, start: int) -> WrittenGroup:
    """The group that is known to open here, without a look at the rest of the file. It cannot be copied."""
    if start not in source.closers:
        _pair_delimiters(source, start, True)
    return WrittenGroup(source.text[start], start, source, source.closers[start], None)


def shebang_length(text: str) -> int:
    shebang = re.match(_TERMINALS["SHEBANG"], text) if text.startswith("#!") else None
    return shebang.end() if shebang else 0


def _lexeme(source: Source, position: int, stop: int) -> _Lexeme:
    found = _scanner(2021).match(source.text, position, stop)
    assert found is not None
    return _LEXEMES.get(found[0]) or _new_lexeme(source, found, stop)


def _new_lexeme(source: Source, found: re.Match[str], stop: int) -> _Lexeme:
    if (found.lastgroup or "").startswith("recent"):
        # The editions nearly always agree, so the older scanner is only compiled here.
        own = _scanner(source.edition).match(source.text, found.start(), stop)
        assert own is not None
        return _Lexeme(own[0])
    lexeme = _Lexeme(found[0])
    if lexeme.kind == IDENT and not lexeme.text.isascii():
        _check_identifier(source, found.end() - len(lexeme.text), lexeme.text)
    if lexeme.kind in (IDENT, LIFETIME) and _composed(lexeme.text) != lexeme.text:
        lexeme.kind = _DECOMPOSED
    if lexeme.kind <= GROUP and lexeme.length < 80:
        if len(_LEXEMES) > _MOST_LEXEMES:
            _LEXEMES.clear()
        _LEXEMES[found[0]] = lexeme
    return lexeme


def _scan(source: Source, position: int, stop: int, keeps_docs: bool = True, enough: int = -1) -> list[Token]:
    text = source.text
    match = _scanner(2021).match
    tokens: list[Token] = []
    while position < stop and len(tokens) != enough:
        code = ord(text[position])
        lexeme = _SINGLE[code] if code < 128 else None
        if lexeme is None:
            found = match(text, position, stop)
            assert found is not None
            lexeme = _LEXEMES.get(found[0])
            if lexeme is None:
                lexeme = _new_lexeme(source, found, stop)
        kind = lexeme.kind
        position += lexeme.length
        start = position - len(lexeme.text)
        if kind < GROUP:
            tokens.append(Token(kind, lexeme.text, start, source, AS_WRITTEN))
        elif kind == GROUP:
            close = source.closers[start]
            tokens.append(WrittenGroup(lexeme.text, start, source, close, None))
            position = close + 1
        elif kind == _LINE_DOC:
            if text.startswith("\r", position) and not text.startswith("\r\n", position):
                problem = "a doc comment holds a bare carriage return; end lines with LF or CRLF"
                raise LexError(source, position, problem)
            idle = None if keeps_docs else _IDLE_DOCS.match(text, start, stop)
            if idle is None:
                if source.joins_docs:
                    following = re.compile(_MORE_DOCS[text[start + 2]]).match(text, position, stop)
                    position = position if following is None else following.end()
                _add_doc_comment(source, start, position, tokens)
            else:
                position = idle.end()
        elif kind == _BLOCK_COMMENT:
            position = comment_end(source, start)
            if opens_doc_comment(text[start : start + 4]):
                _add_doc_comment(source, start, position, tokens)
        elif kind == _DECOMPOSED:
            tokens.append(Decomposed(_composed(lexeme.text), start, position, source))
        elif start == position and position < stop:
            raise LexError(source, position, _stray(text[position]))
    return tokens


def _add_doc_comment(source: Source, start: int, stop: int, tokens: list[Token]) -> None:
    tokens.append(Token(PUNCT, "#", start, source, AS_WRITTEN))
    if source.text[start + 2] == "!":
        tokens.append(Token(PUNCT, "!", start, source, AS_WRITTEN))
    tokens.append(DocComment("[", start, source, stop - 1, None))


def opens_doc_comment(opening: str) -> bool:
    """From a comment's first four characters."""
    return opening.startswith(("/*!", "/**", "//!", "///")) and opening not in ("/***", "/**/", "////")


def _composed(word: str) -> str:
    if word.isascii():
        return word
    from unicodedata import normalize

    return normalize("NFC", word)


def _check_identifier(source: Source, start: int, word: str) -> None:
    for index, character in enumerate(word):
        if not character.isascii() and not (character if index == 0 else "_" + character).isidentifier():
            raise LexError(source, start + index, _stray(character))


def _stray(character: str) -> str:
    if character == "'":
        return "this character literal is never closed"
    return f"no Rust token starts with {character!r} (U+{ord(character):04X})"


def comment_end(source: Source, start: int) -> int:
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
        lexeme = _lexeme(source, position, len(source.text))
        position += lexeme.length
        if not lexeme.text:
            problem = "this string is never closed" if position == quote else _stray(source.text[position])
            raise LexError(source, position, problem)
        if "\n" in lexeme.text:
            source.rigid.append((position - len(lexeme.text), position))
    return position


def _pair_delimiters(source: Source, position: int, is_one_group: bool) -> None:
    text = source.text
    skip = _SKIP.match
    closers = source.closers
    unclosed: list[int] = []
    while position < len(text):
        character = text[position]
        if character not in "()[]{}":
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
            if is_one_group and not unclosed:
                return
            position += 1
        elif character == "/":
            start, position = position, comment_end(source, position)
            if opens_doc_comment(text[start : start + 4]):
                source.rigid.append((start, position))
        else:
            position = _past_quote(source, position)
    if unclosed:
        raise _never_closed(source, unclosed[-1])


def _never_closed(source: Source, opener: int) -> LexError:
    """A brace that lacks its partner takes that of the one around it, which indentation gives away."""
    text = source.text
    for inner, close in source.closers.items():
        is_candidate = inner > opener and text[inner] == "{" and source.starts_line(close)
        if is_candidate and len(source.indent_at(close)) < len(source.indent_at(inner)):
            taken = f"the `}}` on line {source.place(close).line} is indented as if for another"
            return LexError(source, inner, f"this `{{` is probably never closed: {taken}")
    return LexError(source, opener, f"this `{text[opener]}` is never closed")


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
