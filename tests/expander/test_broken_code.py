"""A syntax error costs as little as it can."""

import pytest

from grammar.errors import InputError

TWO = "macro_rules! two { () => { 2 }; }"


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("fn f() { let a = two!() let b = two!(); }", "expected `;`, found `let`"),
        ("fn f() {\n    g(two!())\n    h(two!());\n}", "expected `;`, found `h`"),
        ("fn f() { match a {\n    1 => two!()\n    _ => two!(),\n} }", "expected `,`, found `_`"),
        ("struct S {\n    a: [u8; two!()]\n    b: u8,\n}", "expected `,`, found `b`"),
        ("fn f() { [\n    two!()\n    two!(),\n]; }", "expected `,`, found `two`"),
        ("fn f(a: , b: u8) { two!(); }", "expected a type"),
        ("impl<T S { fn f() { two!(); } }", "expected `>`"),
        ("impl S { macro_rules! m { () => {} } fn f() { two!(); } }", "a macro's definition cannot stand"),
        ("trait T { mod m {} fn f() { two!(); } }", "a module cannot stand"),
        ("<<<<<<< HEAD\nfn f() { two!(); }", "expected an item"),
    ],
)
def test_the_calls_around_an_error_are_expanded(check, code, problem):
    check(TWO, code, code.replace("two!()", "2"), says=[problem])


def test_indentation_tells_which_brace_is_unclosed(expand):
    with pytest.raises(InputError) as raised:
        expand("fn f() {\n    if a {\n        b();\n}\n\nfn g() {}\n")
    assert str(raised.value).startswith("main.rs:2:10: this `{` is probably never closed: the `}` on line 4")
    assert " 2 |     if a {" in str(raised.value)
