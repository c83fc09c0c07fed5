"""Runaway input ends in a clear error, and large input below the limits is expanded."""

import json

import pytest

from grammar.errors import CbhError

UNLIMITED = '#![recursion_limit = "1000000000"]\n'
SAME = "macro_rules! same { ($e:expr) => { $e }; }\n"
SIXTY = "a " * 60

RUNAWAYS = {
    "tail": ("() => { m!() }", "m!()", "CBH_MAX_STEPS"),
    "operand": ("() => { 1 + m!() }", "m!()", "CBH_MAX_NESTING"),
    "statements": ("() => { let x = 1; m!(); }", "m!();", "CBH_MAX_NESTING"),
    "modules": ("() => { mod a { m! {} } }", "m! {}", "CBH_MAX_NESTING"),
    "string": ('() => { concat!("a", m!()) }', "include!(m!())", "CBH_MAX_NESTING"),
    "prepending": ("($($t:tt)*) => { m!(a $($t)*) }", "m!()", "CBH_MAX_TOKENS"),
    "doubling": ("($($t:tt)*) => { m!($($t)* $($t)*) }", "m!(a)", "CBH_MAX_TOKENS"),
    "fan-out": ("() => { 1 }; (a $($t:tt)*) => { m!($($t)*) + m!($($t)*) }", f"m!({SIXTY})", "CBH_MAX_STEPS"),
    "copied calls": ("($e:expr) => { $e + $e }", "m!(" * 60 + "1" + ")" * 60, "CBH_MAX_STEPS"),
    "shared tree": (
        "(; $e:expr) => { $e }; (a $($t:ident)*; $e:expr) => { m!($($t)*; ($e, $e)) }",
        f"m!({SIXTY}; 1)",
        "CBH_MAX_TOKENS",
    ),
}


@pytest.mark.parametrize(("rules", "call", "limit"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_runaway_call_stays_and_the_rest_is_expanded(expand, monkeypatch, rules, call, limit):
    monkeypatch.setenv("CBH_MAX_STEPS", "30000")
    monkeypatch.setenv("CBH_MAX_TOKENS", "1000000")
    start = f"{UNLIMITED}{SAME}macro_rules! m {{ {rules} }}\nfn f() {{ {call} }}\n"
    report = expand(start + "const C: u8 = same!(1);")
    assert report.text == start + "const C: u8 = 1;"
    assert [(each.level, each.line) for each in report.diagnostics] == [("error", 4)]
    assert limit in report.diagnostics[0].message


def test_the_recursion_limit_is_the_crates(check):
    count = "macro_rules! n { () => { 0 }; (a $($t:tt)*) => { n!($($t)*) }; }"
    limit = '#![recursion_limit = "3"]\n'
    check(limit + count, "const C: u8 = n!(a a);", "const C: u8 = 0;")
    check(limit + count, "const C: u8 = n!(a a a);", says=["recursion limit of 3 reached"])


UNREADABLE = {
    "parentheses": ("const C: u8 = " + "(" * 500_000 + ")" * 500_000, "1:10015: delimiters nest deeper"),
    "prefixes": ("const C: u8 = " + "-" * 50_000 + "1;", "syntax nests deeper"),
    "generics": ("type A = " + "A<" * 50_000, "syntax nests deeper"),
    "bounds": ("type A = dyn " + "A<B: " * 50_000, "syntax nests deeper"),
    "binders": ("type A = " + "for<T: " * 50_000, "syntax nests deeper"),
    "unclosed": ("fn f() {\n    g(1;\n}", "2:6: this `(` is never closed"),
    "latin-1": (b"fn f() {}\n// caf\xe9", "2:7: the file is not UTF-8"),
    "utf-16": ("fn f() {}".encode("utf-16"), "1:1: the file is not UTF-8"),
}


@pytest.mark.parametrize(("text", "words"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_is_refused(expand, text, words):
    with pytest.raises(CbhError) as raised:
        expand(text)
    assert words in str(raised.value)


def test_a_limit_can_be_changed(expand, monkeypatch):
    text = SAME + "const C: u8 = same!(1);"
    monkeypatch.setenv("CBH_MAX_FILE_BYTES", "20")
    with pytest.raises(CbhError, match="larger than the limit of 20"):
        expand(text)
    monkeypatch.setenv("CBH_MAX_FILE_BYTES", "plenty")
    with pytest.raises(CbhError, match="must be a whole number"):
        expand(text)
    monkeypatch.delenv("CBH_MAX_FILE_BYTES")
    assert expand(text).ok


@pytest.mark.parametrize("declaration", ['#[path = "main.rs"] mod again;', 'include!("main.rs");'])
def test_files_that_include_each_other(expand, declaration):
    manifest = '[package]\nname = "p"\nversion = "0.1.0"\n[workspace]'
    report = expand({"Cargo.toml": manifest, "src/main.rs": declaration}, None)
    assert [each.message for each in report.diagnostics] == [
        "the files include each other: main.rs -> main.rs"
    ]


def test_imports_that_name_each_other(check):
    cycles = "use a as b; use b as a; mod c { pub use super::d::*; } mod d { pub use super::c::*; }"
    check(cycles, "fn f() { a!(); c::m!(); }", says=["find the macro `a!`", "find the macro `c::m!`"])


def test_many_unknown_macros_are_each_reported(expand):
    calls = "info!(); warn!();\n" * 50
    report = expand(f"use absent::info;\n{calls}fn f() {{ {calls} }}")
    assert report.counts == {"unresolved": 200}


def test_many_globs_that_lead_nowhere(expand):
    body = "pub use super::*; use absent::*; fn f() { info!(); }"
    report = expand("".join(f"mod m{number} {{ {body} }} pub use m{number}::*;\n" for number in range(60)))
    assert report.counts == {"unresolved": 60}


def test_deep_nesting_below_the_limit(expand):
    before, after = SAME + "fn f() { " + "{(" * 4000, ")}" * 4000 + " }"
    assert expand(f"{before}same!(1){after}").text == f"{before}1{after}"


def test_many_clashing_variables_in_one_block(expand):
    keep = "macro_rules! keep { ($e:expr) => { let x = $e; }; }\n"
    report = expand(keep + "fn f(x: u8) {\n" + "keep!(x);\n" * 5000 + "x }")
    assert report.text.splitlines()[2:-1] == [f"let x_{number + 1} = x;" for number in range(5000)]


def test_an_expansion_leaves_the_recursion_limit_as_it_was(expand):
    expand(SAME)
    with pytest.raises(RecursionError):
        json.loads("[" * 1_000_000)


def test_past_fifty_failures_a_report_says_how_to_get_its_explanation(expand):
    source = "macro_rules! m { (a) => {} }\n" + "m!(b);\n" * 60
    first, *_, last = expand(source).diagnostics
    assert first.rules
    assert (last.rules, last.help) == ((), "`--line 61` explains this one")
    (alone,) = expand(source, line=61).diagnostics
    assert alone.rules
