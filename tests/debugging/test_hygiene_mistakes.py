"""Names that hygiene keeps apart. rustc judges the original, the output, and the advised mend."""

import pytest

METER = "pub struct Meter(u32);\n"

# A name -> the code, the cause, what the report says, and the edits that it advises.
MISTAKES = {
    "the macro's self": (
        METER + "macro_rules! m { () => { self.0 } }\nimpl Meter { fn get(&self) -> u32 { m!() } }",
        "hygiene-self",
        "the `self` of `m!` cannot see your `self` at lib.rs:3",
        {"() => { self": "($this:ident) => { $this", "m!()": "m!(self)"},
    ),
    "your self": (
        METER
        + "macro_rules! m { ($b:block) => { fn get(&self) -> u32 $b } }\nimpl Meter { m!({ self.0 }); }",
        "hygiene-self",
        "pass `self` to `m!`: match it as `$this:ident`",
        {"($b": "($this:ident $b", "&self": "&$this", "m!(": "m!(self "},
    ),
    "self in a format string": (
        'macro_rules! m { () => { format!("{self}") } }\ntrait T: ToString + std::fmt::Display {\n'
        "fn f(self: Box<Self>) -> String { m!() } }",
        "hygiene-self",
        "the `self` of `m!`",
        {'() => { format!("{self}")': '($t:ident) => { format!("{}", $t)', "m!()": "m!(self)"},
    ),
    "the macro's use": (
        "macro_rules! m { () => { x + 1 } }\nfn f(x: u8) -> u8 { m!() }",
        "hygiene-variable",
        "pass `x` to `m!`: match it as `$x:ident`, and write `$x` in place of `x`",
        {"() => { x": "($x:ident) => { $x", "m!()": "m!(x)"},
    ),
    "the macro's let": (
        "macro_rules! m { () => { let y = 1; } }\nfn f() -> u8 { m!(); y + y }",
        "hygiene-variable",
        "your `y` cannot see the `y` of `m!` at lib.rs:1",
        {"() => { let y": "($y:ident) => { let $y", "m!()": "m!(y)"},
    ),
    "the macro's pattern": (
        'macro_rules! m { () => { Some(v) } }\nfn f() { if let m!() = Some(1) { println!("{v}"); } }',
        "hygiene-variable",
        "your `v` cannot see the `v` of `m!`",
        {"() => { Some(v)": "($v:ident) => { Some($v)", "m!()": "m!(v)"},
    ),
    "the macro's closure parameter": (
        "macro_rules! m { ($e:expr) => { |it: u8| $e } }\nfn f() { m!(it + 1); }",
        "hygiene-variable",
        "your `it`",
        {"($e": "($it:ident, $e", "|it": "|$it", "m!(": "m!(it, "},
    ),
    "two macros": (
        "macro_rules! a { () => { let n = 1; } }\nmacro_rules! b { () => { n } }\n"
        "fn f() -> u8 { a!(); b!() }",
        "hygiene-variable",
        "pass `n` to `a!` and `b!`",
        {"() => { let n": "($n:ident) => { let $n", "() => { n": "($n:ident) => { $n", "!()": "!(n)"},
    ),
    "two steps of one macro": (
        "macro_rules! m { () => {{ let sum = 1; m!(@end) }}; (@end) => { sum } }\nfn f() -> u8 { m!() }",
        "hygiene-variable",
        "the `sum` of another call of `m!`",
        {"m!(@end)": "m!(@end sum)", "(@end) => { sum": "(@end $sum:ident) => { $sum"},
    ),
    "a local macro below the macro's let": (
        "macro_rules! m { () => { let y = 1; } }\nfn f() -> u8 { m!(); macro_rules! u { () => { y } } u!() }",
        "hygiene-variable",
        "the `y` of `u!` cannot see the `y` of `m!`",
        {"() => { let y": "($y:ident) => { let $y", "m!()": "m!(y)"},
    ),
    "a let below a local macro": (
        "fn f() -> u8 { macro_rules! m { () => { x } } let x = 1; m!() }",
        "hygiene-variable",
        "the `x` of `m!`",
        {"() => { x": "($x:ident) => { $x", "m!()": "m!(x)"},
    ),
    "in an item that another macro passes on": (
        "macro_rules! all { ($($i:item)*) => { $($i)* } }\nmacro_rules! m { () => { x } }\n"
        "use std::{cmp::Ordering::*, io::prelude::*};\n"
        "all! { #[derive(Clone)] struct S; #[inline] fn f(x: u8) -> u8 { m!() } #[test] fn t() {} }",
        "hygiene-variable",
        "the `x` of `m!`",
        {"() => { x": "($x:ident) => { $x", "m!()": "m!(x)"},
    ),
    "the macro's label": (
        "macro_rules! m { ($b:block) => { 'a: loop $b } }\nfn f() { m!({ break 'a; }); }",
        "hygiene-label",
        "pass `'a` to `m!`: match it as `$label:lifetime`",
        {"($b": "($label:lifetime $b", "'a:": "$label:", "m!(": "m!('a "},
    ),
    "your label": (
        "macro_rules! m { () => { continue 'a } }\nfn f() { 'a: for _ in 0..1 { m!() } }",
        "hygiene-label",
        "the `'a` of `m!` cannot see your `'a`",
        {"() => { continue 'a": "($label:lifetime) => { continue $label", "m!()": "m!('a)"},
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_hidden_namesake_fails_the_call(desk, name):
    code, cause, words, edits = MISTAKES[name]
    mended = code
    for old, new in edits.items():
        mended = mended.replace(old, new)
    ran, data = desk.write({"lib.rs": code}).expand("lib.rs"), desk.json("lib.rs")
    desk.write({"out.rs": ran.stdout, "mended.rs": mended})
    assert [desk.compiles(file) for file in ("lib.rs", "out.rs", "mended.rs")] == [False, False, True]
    assert ran.status == 1
    assert words in ran.stderr
    assert [each["cause"] for each in data["diagnostics"]] == [cause]
    assert [call["status"] for call in data["calls"]].count("invalid") == 1
    assert desk.expand("lib.rs", "--trace", "--html", "steps.html").status == 1
    assert desk.expand("mended.rs")[::2] == (0, "")


SUPPLIED = """
macro_rules! get { () => { x } }
macro_rules! around { ($b:block) => {{ let (x, N, drop, max) = (0, 0, 0, 0); $b }} }
macro_rules! make { () => { fn x() {} } }
mod values { pub fn x() {} }
mod item { fn x() {} fn f(x: u8) { get!()(); } }
mod made { make!(); fn f(x: u8) { get!()(); } }
mod glob { use crate::values::*; fn f(x: u8) { get!()(); } }
mod of_std { use std::cmp::*; fn f() { around!({ max(1, 2); }); } }
fn prelude() { around!({ drop(1); }); }
fn block_item() { fn x() {} let x = 1; get!()(); }
fn block_import() { use values::x; let x = 1; get!()(); }
fn block_glob() { use values::*; let x = 1; get!()(); }
fn inner_glob() { around!({ use values::*; x(); }); }
fn foreign() { around!({ extern "C" { fn x(); } let _ = x; }); }
fn const_parameter() { around!({ fn g<const N: u8>() -> u8 { N } }); }
fn inactive() { around!({ #[cfg(any())] x; }); }
fn inner_cfg() { around!({ fn g() { #![cfg(any())] x; } }); }
fn inner_test() { around!({ #[test] fn g() { x; } }); }
#[test] fn not_compiled() { let x = 1; get!(); }
"""


def test_a_name_that_an_item_supplies_is_no_mistake(desk):
    ran = desk.write({"lib.rs": SUPPLIED}).expand("lib.rs")
    assert ran[::2] == (0, "")
    assert desk.compiles("lib.rs")
    assert desk.write({"out.rs": ran.stdout}).compiles("out.rs")


def test_a_call_that_is_passed_over_may_bind_the_name_or_see_it(desk):
    code = """
        macro_rules! own { () => { let y = 1; } }
        macro_rules! bind { ($n:ident) => { let $n = 2; } }
        macro_rules! call { () => { f() } }
        macro_rules! same { ($e:expr) => { $e } }
        fn f() -> u8 { own!(); bind!(y); y }
        fn g(f: u8) -> u8 { call!() + same!(f) }
    """
    ran = desk.write({"lib.rs": code}).expand("lib.rs", "--only", "own", "--only", "call", "--no-origin")
    assert ran[::2] == (0, "")
    assert "bind!(y); y }\nfn g(f_1: u8) -> u8 { f() + f_1 }" in ran.stdout


def test_a_mistake_is_found_when_the_statements_around_it_are_reused(desk):
    rules = "macro_rules! one { () => { 1 } }\nmacro_rules! bind { () => { let y = 1; } }\n"
    code = rules + "fn f() {\n    one!();\n    let y = one!();\n    dbg!(y + one!());\n}"
    desk.app().write({"src/lib.rs": code})
    assert desk.expand().status == 0
    desk.write({"src/lib.rs": code.replace("let y = one!();", "bind!();")})
    for _ in range(2):
        ran = desk.expand()
        assert (ran.status, "    bind!();" in ran.stdout) == (1, True)
