import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Tree, UnexpectedInput

from grammar import terminals
from grammar.keywords import words
from grammar.lexer import LexError, fuses, lex, opens_doc_comment
from grammar.parser.token_stream import parse_stream
from grammar.printer.formatting import Printer
from grammar.tokens import CLOSERS, IDENT, LIFETIME, LITERAL, PUNCT, DocComment, Group, made_group

SEEDED = settings(max_examples=600, derandomize=True, database=None, deadline=None)
LARK = {edition: terminals.lark_parser(edition) for edition in (2018, 2024)}

TOKENS = sorted(
    words(r"""
    a r b c br _ e1 größe r#fn fn self 'a 'static 'r#fn 0 1_000u8 0x1e 0b1 1. 1.0 1e3 2.5e-3f32
    'x' b'x' '\'' '"' '(' '\u{1F980}' "" "a\"b" "//" "/*" "{" b"x" c"x" r"\" r#"a"b"# br##""#"## cr"x" "s"tail
    , ; # $ ? @ ~ : :: . .. ... ..= = == => - -= -> < <= << <<= <- > >= >> >>= & && &= | || |= ! != + += * / ^
    """)
)
COMMENTS = ["// (\n", "//// x\n", '/// "\n', "//! x\n", "/* /* ] */ ' */", "/** x */", "/*! x */", "/**/"]
GAPS = ["", "", " ", "\n", "\r\n", "\t", "\u2028"]
SCRAPS = [*"()[]{}\"'#\\rbc/*!.\n", "r#", "#!", "/*", "*/", "//"]


@st.composite
def _trees(draw, depth):
    text = ""
    for piece in draw(st.lists(st.sampled_from(TOKENS + COMMENTS + (GAPS + list(CLOSERS)) * 5), max_size=10)):
        text += (
            piece + (draw(_trees(depth - 1)) if depth else "") + CLOSERS[piece] if piece in CLOSERS else piece
        )
    return text


trees = _trees(3)
noise = st.lists(st.sampled_from(TOKENS + SCRAPS * 6), max_size=8).map("".join)


def spellings(tokens):
    """Every token in order, delimiters included, with a doc comment as one."""
    texts = []
    for token in tokens:
        if isinstance(token, DocComment):
            del texts[-2 if token.comment()[2] == "!" else -1 :]
            texts.append(token.comment())
        elif isinstance(token, Group):
            texts += [token.text, *spellings(token.tokens), CLOSERS[token.text]]
        else:
            texts.append(token.text)
    return texts


def lark_spellings(tree):
    if not isinstance(tree, Tree):
        return [] if tree.type == "SHEBANG" else [str(tree)]
    texts = [text for child in tree.children for text in lark_spellings(child)]
    if tree.data != "comment":
        return texts
    comment = "".join(tree.scan_values(lambda _: True))
    return [comment] if opens_doc_comment(comment[:4]) else []


def scanned(text, edition=2024):
    try:
        return spellings(lex(text, edition))
    except LexError:
        return None


def test_the_compiled_terminals_are_fresh():
    with open(terminals.COMPILED_PATH, encoding="ascii") as file:
        assert file.read() == terminals.compile_terminals()


@SEEDED
@given(trees | noise, st.sampled_from(sorted(LARK)))
def test_the_scanner_equals_larks_parse(text, edition):
    try:
        expected = lark_spellings(LARK[edition].parse(text))
    except UnexpectedInput:
        expected = None
    assert scanned(text, edition) == expected


@SEEDED
@given(trees, st.randoms(use_true_random=False))
def test_printing_then_lexing_gives_the_same_tokens(text, random):
    if scanned(text) is None:
        return
    tokens = lex(text, 2024)
    if not any(isinstance(token, DocComment) for token in tokens):
        random.shuffle(tokens)  # new neighbours, as in an expansion
    group = made_group("(", tokens)
    assert scanned(Printer(2024).text(parse_stream(group))) == spellings([group])


@pytest.mark.parametrize("text", TOKENS)
def test_a_tokens_kind_follows_its_terminal(text):
    kinds = {"IDENTIFIER": IDENT, "COMMON_WORD": IDENT, "PUNCTUATION": PUNCT}
    kinds |= {"LIFETIME": LIFETIME, "RAW_LIFETIME_2021": LIFETIME}
    (terminal,) = LARK[2024].parse(text).children
    assert [token.kind for token in lex(text, 2024)] == [kinds.get(terminal.type, LITERAL)]


def test_tokens_that_do_not_fuse_can_stand_side_by_side():
    pairs = [[left, right] for left in TOKENS for right in TOKENS if not fuses(left, right)]
    assert [pair for pair in pairs if scanned(" " + "".join(pair)) != pair] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1..2 1.max 1.0.1 1.e3", "1 .. 2 1 . max 1.0 . 1 1 . e3"),
        ("'a'b 'a 'b' a<-b", "'a'b 'a 'b' a <- b"),
        ("#!/bin/sh 'x\na", "a"),
        ("#! /* */ [a]", "# ! [ a ]"),
        ("\ufeffa /* /* */ */ b", "a b"),
    ],
)
def test_where_tokens_end(text, expected):
    assert scanned(text) == expected.split()


def test_a_c_string_is_two_tokens_before_2021():
    assert (scanned('c"x"', 2018), scanned('c"x"', 2021)) == (["c", '"x"'], ['c"x"'])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n (]", "2:2: this `(` is never closed: `]` comes first, at 2:3"),
        ("a }", "1:3: this `}` closes nothing"),
        ('é "a', "1:3: this string is never closed"),
        ("/* /* */", "1:1: this block comment is never closed"),
        ("a\u00a0b", "1:2: no Rust token starts with '\\xa0' (U+00A0)"),
    ],
)
def test_an_error_names_its_cause_and_place(text, message):
    with pytest.raises(LexError) as raised:
        spellings(lex(text))
    assert str(raised.value) == f"<text>:{message}"
