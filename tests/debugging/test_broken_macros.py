"""Broken macros of many kinds: rustc rejects each, the report names the cause, and its advice mends it."""

import pytest

LIST = "macro_rules! list { ($($x:expr),*) => { [$($x),*] } }\n"


def call(text):
    return f"\npub fn f() {{ let _ = {text}; }}\n"


# A name -> the code, the cause, what the report says, and the edit that it advises.
CASES = {
    "misspelt keyword": (
        "macro_rules! m { ($a:tt to $b:tt) => { 0 }; ($a:tt to $b:tt by $c:tt) => { 1 } }"
        + call("m!(1 to 9 bye 2)"),
        "misspelling",
        "expected `by`, found `bye`",
        ("bye", "by"),
    ),
    "trailing comma": (LIST + call("list!(1, 2,)"), "trailing-comma", "`$(,)?`", ("),*)", "),* $(,)?)")),
    "wrong separator": (LIST + call("list!(1; 2; 3)"), "wrong-separator", "write `,`", ("1; 2;", "1, 2,")),
    "missing separator": (
        "macro_rules! m { ($($k:ident = $v:expr;)*) => { 0 } }" + call("m!(a = 1; b = 2)"),
        "missing-separator",
        "a `;` is missing after `2`",
        ("= 2", "= 2;"),
    ),
    "a rule that takes a group whole gets further": (
        "macro_rules! m { ($all:tt at $s:ident; $($rest:tt)*) => {}; ([$($each:ident)*]) => {}; }\n"
        "m!([a b c d] at A at B;);",
        "missing-separator",
        "with it, rule 1 matches",
        ("A at", "A; at"),
    ),
    "wrong delimiter": (
        "macro_rules! m { ([$a:expr]) => { 0 } }" + call("m!({1})"),
        "wrong-delimiter",
        "write `[`",
        ("{1}", "[1]"),
    ),
    "opaque fragment": (
        "macro_rules! digit { (1) => { 1 } }\nmacro_rules! m { ($e:expr) => { digit!($e) } }" + call("m!(1)"),
        "opaque-fragment",
        "`m!` captured it as `$e:expr`",
        ("$e:expr", "$e:tt"),
    ),
    "path for a name": (
        "macro_rules! m { ($t:ident) => { <$t>::new() } }" + call("m!(std::string::String)"),
        "several-tokens",
        "capture it as `path` or `ty`",
        ("$t:ident", "$t:ty"),
    ),
    "call as an argument": (
        "macro_rules! m { ($l:literal) => { $l } }" + call('m!(concat!("a", "b"))'),
        "unexpanded-argument",
        "arguments are not expanded first",
        ("literal", "expr"),
    ),
    "doc comment": (
        "macro_rules! m { (struct $n:ident;) => {} }\nm! {\n/// A.\nstruct A; }",
        "doc-comment",
        "expected `struct`, found a doc comment",
        ("///", "//"),
    ),
    "joint punctuation": (
        "macro_rules! m { (A<B<$t:ident> >) => { 0 } }" + call("m!(A<B<C>>)"),
        "joint-punctuation",
        "write `> >`",
        ("C>>", "C> >"),
    ),
    "underscore in 2021": (
        "macro_rules! m { ($e:expr) => { $e = 1 } }" + call("m!(_)"),
        "edition",
        "before edition 2024",
        ("m!(_)", "m!((_))"),
    ),
    "shadowed definition": (
        "macro_rules! m { (a) => { 0 } }\nmacro_rules! m { (b) => { 1 } }" + call("m!(a)"),
        "shadowed",
        "the `m!` at lib.rs:1 would match",
        ("m { (b)", "n { (b)"),
    ),
    "fragment error ends the search": (
        "macro_rules! m { ($t:ty) => { 1 }; (& &) => { 2 }; }" + call("m!(& &)"),
        "rule-order",
        "move rule 2 above rule 1",
        ("($t:ty) => { 1 }; (& &) => { 2 };", "(& &) => { 2 }; ($t:ty) => { 1 };"),
    ),
    "entry rule above the inner ones": (
        "macro_rules! m { ($($t:tt)*) => { m!(@go $($t)*) }; (@go $a:tt) => { 0 }; }" + call("m!(a)"),
        "rule-order",
        "rule 2 matches `m!(@go a)` too",
        ("m { ($($t:tt)*)", "m { (@go $a:tt) => { 0 }; ($($t:tt)*)"),
    ),
    "nothing consumed": (
        "macro_rules! m { () => { 0 }; ($h:tt $($t:tt)*) => { 1 + m!($h $($t)*) } }" + call("m!(a b)"),
        "endless-recursion",
        "the arguments are the same at every turn",
        ("m!($h ", "m!("),
    ),
    "two macros in a circle": (
        "macro_rules! a { ($($t:tt)*) => { b!(x $($t)*) } }\nmacro_rules! b { ($($t:tt)*) => { a!($($t)*) } }"
        + call("a!()"),
        "endless-recursion",
        "the cycle: `a!` rule 1 -> `b!` rule 1 -> `a!` again",
        ("b { (", "b { (x x) => { 0 }; ("),
    ),
    "counting down": (
        "macro_rules! m { (0) => { 1 }; ($n:expr) => { $n * m!($n - 1) } }" + call("m!(3)"),
        "no-arithmetic",
        "`m!(3 - 1)` stays tokens",
        ("$n * m!($n - 1)", "(1..=$n).product::<u8>()"),
    ),
    "long recursion": (
        "//\nmacro_rules! m { () => { 0 }; (x $($t:tt)*) => { 1 + m!($($t)*) } }" + call(f"m!({'x ' * 150})"),
        "deep-recursion",
        '`#![recursion_limit = "256"]`',
        ("//", '#![recursion_limit = "256"]'),
    ),
    "statements for an expression": (
        "macro_rules! m { () => { let a = 1; a } }" + call("m!()"),
        "missing-block",
        "`=> {{ … }}`",
        ("let a = 1; a", "{ let a = 1; a }"),
    ),
    "statement among items": (
        'macro_rules! m { () => { println!("a") } }\nm!();',
        "wrong-position",
        "move the call into a function",
        ("m!();", "fn f() { m!(); }"),
    ),
    "misspelt metavariable": (
        "macro_rules! m { ($value:expr) => { $valeu + 1 } }" + call("m!(1)"),
        "unbound-metavariable",
        "write `$value`",
        ("valeu", "value"),
    ),
    "pasted name": (
        "macro_rules! m { ($n:ident) => { fn get_$n() {} } }\nm!(x);",
        "pasted-name",
        "cannot join names",
        ("get_", ""),
    ),
    "call for a match arm": (
        "macro_rules! m { () => { _ => 0 } }" + call("match 1 { m!(), }"),
        "misplaced-call",
        "cannot stand for a match arm",
        ("m!(),", "_ => 0"),
    ),
    "unequal repetitions": (
        "macro_rules! m { ($($a:tt),* ; $($b:tt),*) => { [$(($a, $b)),*] } }" + call("m!(1, 2; 3)"),
        None,
        "`$a` repeats 2 times, but `$b` repeats once",
        ("3)", "3, 4)"),
    ),
    "defined later": (
        call("m!()") + "macro_rules! m { () => { 0 } }",
        "defined-later",
        "is defined at lib.rs:2, which comes later",
        ("pub fn", "macro_rules! m { () => { 0 } } pub fn"),
    ),
    "no macro_use": (
        "mod util { macro_rules! m { () => { 0 } } }" + call("m!()"),
        "missing-macro-use",
        "put `#[macro_use]` on `mod util`",
        ("mod util", "#[macro_use] mod util"),
    ),
    "no use": (
        "mod a { #[macro_export] macro_rules! m { () => { 0 } } }\nmod b {" + call("m!()") + "}",
        "missing-use",
        "add `use crate::m;`",
        ("mod b {", "mod b { use crate::m;"),
    ),
    "no $crate": (
        "mod a { #[macro_export] macro_rules! m { () => { n!() } } "
        "#[macro_export] macro_rules! n { () => { 0 } } }"
        "\nmod b {" + call("crate::m!()") + "}",
        "missing-dollar-crate",
        "write `$crate::n!`",
        ("{ n!()", "{ $crate::n!()"),
    ),
    "path to a private macro": (
        "mod a { macro_rules! m { () => { 0 } } /**/ }" + call("a::m!()"),
        "not-exported",
        "`pub(crate) use m;`",
        ("/**/", "pub(crate) use m;"),
    ),
    "feature off": (
        '#[cfg(feature = "fast")] macro_rules! m { () => { 0 } }' + call("m!()"),
        "feature-off",
        "`--features fast`",
        ("pub fn", '#[cfg(feature = "fast")] pub fn'),
    ),
    "misspelt name": (LIST + call("lst!(1)"), "misspelling", "write `list!`", ("lst", "list")),
}


@pytest.mark.parametrize("name", CASES)
def test_the_report_names_the_cause(desk, name):
    code, cause, words, (old, new) = CASES[name]
    desk.write({"lib.rs": code, "mended.rs": code.replace(old, new, 1)})
    ran, data = desk.expand("lib.rs"), desk.json("lib.rs")
    assert not desk.compiles("lib.rs")
    assert words in ran.stderr
    assert words in desk.ask(file="lib.rs").text
    assert [each["cause"] for each in data["diagnostics"]] == [cause]
    assert desk.expand("lib.rs", "--trace", "--html", "steps.html").status == ran.status
    assert desk.compiles("mended.rs")
    assert desk.expand("mended.rs")[::2] == (0, "")


def test_a_report_shows_the_place_each_rule_and_the_chain(desk):
    desk.write(
        {
            "lib.rs": """
                macro_rules! range {
                    () => { 0..0 };
                    ($a:tt to $b:tt) => { $a..$b };
                    ($a:tt to $b:tt by $c:tt) => { ($a..$b).step_by($c) };
                }
                macro_rules! sum { ($($t:tt)*) => { range!($($t)*).sum() } }
                fn f() -> u8 {
                \t/* 合計 */ sum!(1 to 9 bye 2)
                }
            """.replace("\n", "\r\n").replace(" " * 16, "")[2:]
        }
    )
    assert desk.expand("lib.rs").stderr.splitlines() == [
        "lib.rs:8:11: error: no rule of `range!` matches this call",
        "   |",
        " 8 |     /* 合計 */ sum!(1 to 9 bye 2)",
        "   |                            ^^^ expected `by` or the end of the call, found `bye`",
        "  `range!` (lib.rs:1) has 3 rules, closest first:",
        "    rule 3  ($a:tt to $b:tt by $c:tt)",
        "        at 8:23: expected `by`, found `bye`",
        "    rule 2  ($a:tt to $b:tt)",
        "        at 8:23: expected the end of the call, found `bye`",
        "    rule 1  ()",
        "        at 8:16: expected the end of the call, found `1`",
        "  reached through:",
        "      sum!(1 to 9 bye 2)  (rule 1, lib.rs:6)",
        "      range!(1 to 9 bye 2)",
        "  cause: `bye` looks like a slip for `by`",
        "  help: write `by`",
    ]


def test_a_macro_that_is_not_imported_is_reported_at_each_of_many_calls(desk):
    desk.write({"lib.rs": "fn f() {\n" + "info!();\n" * 40 + "}"})
    assert [each["line"] for each in desk.json("lib.rs")["diagnostics"]] == list(range(2, 42))


def test_published_crates_say_what_is_missing(desk):
    desk.app(
        """
        [dependencies]
        serde_json = "1"
        tokio = "1"
        anyhow = "1"
        log = { version = "0.4", optional = true }
        [dev-dependencies]
        cfg-if = "1"
        """
    )
    advice = {
        "tokio::join!()": "`cargo add tokio --features macros`",
        'bail!("no")': "add `use anyhow::bail;`",
        'log::info!("x")': "`--features log`",
        "cfg_if::cfg_if!()": "only a dev-dependency",
        "rand::make!()": "`cargo add rand`",
        "serde_json::jsn!(1)": "write `json!`",
        'serde_json::json!({"a" 1})': "Missing colon and value",
    }
    desk.write({"src/lib.rs": "".join(f"fn f() {{ {call}; }}\n" for call in advice)})
    desk.cargo("fetch")
    reports = desk.expand("src/lib.rs").stderr.split("\n\n")
    for report, words in zip(reports, advice.values(), strict=True):
        assert words in report
