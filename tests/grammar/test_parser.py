import pytest

from grammar.kinds import Kind
from grammar.lexer import lex_file
from grammar.parser.cursor import ParseError
from grammar.parser.entry import parse
from grammar.printer.formatting import Printer
from grammar.source import Source
from grammar.tree import Node


def parsed(category, text):
    file = lex_file(Source("<text>", text, 2024))
    return parse(category, file.tokens, file)


def grouped(node):
    """The text with each operation in brackets."""
    if node.kind not in (Kind.BINARY, Kind.UNARY, Kind.CAST, Kind.RANGE, Kind.CLOSURE, Kind.JUMP):
        return Printer(2024).one_line(node)
    return f"[{' '.join(grouped(part) if isinstance(part, Node) else part.text for part in node.parts)}]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - c * d", "[[a - b] - [c * d]]"),
        ("a = b += c..d", "[a = [b += [c .. d]]]"),
        ("a | b ^ c & d << e", "[a | [b ^ [c & [d << e]]]]"),
        ("a || b && c == d", "[a || [b && [c == d]]]"),
        ("-a.b()? as u8 + 1", "[[[- a.b()?] as u8] + 1]"),
        ("a + |b| c + d", "[a + [|b| [c + d]]]"),
        ("a && return b || c", "[a && [return [b || c]]]"),
    ],
)
def test_precedence(text, expected):
    assert grouped(parsed("expr", text)) == expected


@pytest.mark.parametrize(
    ("category", "text"),
    [
        ("expr", "<Vec<u8> as A<B>>::new::<{ 1 }, -1>(&raw const a, ..)"),
        ("expr", "async move |a: u8, (b, _)| S { a, b: [b; 2], ..c }.0.1.await"),
        ("ty", "for<'a> unsafe extern \"C\" fn(a: &'a mut [u8], ...) -> !"),
        ("ty", "impl Fn(u8) -> A<B = C, D: E> + ?Sized + use<'a>"),
        ("pat", "ref a @ (1..=2 | -3..) | S { a: [b, ..], mut c, .. } | &<T>::C"),
        ("stmt", "let Some(a): B = c else { return }"),
        ("item", "pub(in a::b) const unsafe fn f<'a, const N: usize = 1>(&'a self);"),
        ("item", "use ::a::{self as b, c::*};"),
        ("item", "unsafe impl<T: ?Sized> !A for B<T> {}"),
        ("meta", 'unsafe(export_name = concat!("a", "b"))'),
    ],
)
def test_formatted_code_prints_as_it_was_written(category, text):
    assert Printer(2024).one_line(parsed(category, text)) == text


@pytest.mark.parametrize(
    ("category", "text", "problem"),
    [
        ("expr", "a < b < c", "comparison operators cannot be chained"),
        ("expr", "f(a b)", "expected `,`, found `b`"),
        ("expr", "let a = b", "expected an expression, found `let`"),
        ("ty", "'a", "expected a type, found `'a`"),
        ("ty", "*u8", "expected `const`, found `u8`"),
        ("item", "struct fn;", "expected an identifier, found `fn`"),
        ("pat", "a @", "expected a pattern, found the end of the input"),
    ],
)
def test_an_error_says_what_was_expected(category, text, problem):
    with pytest.raises(ParseError) as raised:
        parsed(category, text)
    assert raised.value.problem == problem
