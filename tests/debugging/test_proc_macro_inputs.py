"""Hygiene in and around the input of real proc macros, and the names that they may define."""

import re

DEPENDENCIES = """
[dependencies]
async-stream = "0.3"
futures-core = "0.3"
paste = "1"
quote = "1"
seq-macro = "0.3"
tokio = { version = "1", features = ["macros", "rt"] }
own = { path = "own" }
"""
OWN = """
use proc_macro::TokenStream;
#[proc_macro]
pub fn text(input: TokenStream) -> TokenStream { format!("{:?}", input.to_string()).parse().unwrap() }
#[proc_macro] pub fn same(input: TokenStream) -> TokenStream { input }
#[proc_macro] pub fn function(_: TokenStream) -> TokenStream { "fn x() -> u8 { 7 }".parse().unwrap() }
#[proc_macro_derive(Function)] pub fn derive(input: TokenStream) -> TokenStream { function(input) }
"""

# A macro's rule, and a function's body that calls it.
EXPANDED = {
    "let_leaks": ("() => { paste! { let tmp = 100; } }", "let tmp = 1; m!(); tmp"),
    "typed_let_leaks": ("() => { paste! { let (tmp, _): (u8, u8) = (9, 9); } }", "let tmp = 1; m!(); tmp"),
    "let_leaks_from_braces": ("() => { seq!(N in 0..3 { let i = N; }); }", "let i = 42; m!(); i"),
    "let_leaks_from_rounds": ("() => { seq!(N in 0..3 { #( let i = N; )* }); }", "let i = 42; m!(); i"),
    "numbered_let_leaks": ("() => { seq!(N in 0..3 { let i~N = N; }); }", "let i1 = 42; m!(); i1"),
    "pasted_let_leaks": (
        "($n:ident) => { paste! { let [<$n:snake _n>] = 9; } }",
        "let a_b_n = 1; m!(AB); a_b_n",
    ),
    "let_is_used_later": (
        "($e:expr) => {{ paste! { let v = 9; } v + $e }}",
        "let v = 1; m!(v)",
    ),
    "pasted_let_captures": (
        "($n:ident, $e:tt) => { paste! {{ let [<$n _len>] = 9; [<$n _len>] + $e }} }",
        "let buf_len = 1; m!(buf, buf_len)",
    ),
    "quoted_inside_paste": ("($e:tt) => { paste! {{ let v = 9; (own::text!(v), $e) }} }", "let v = 1; m!(v)"),
    "outer_let": ("($e:expr) => {{ let v = 9; paste!(v) + $e }}", "let v = 1; m!(v)"),
    "quoted_name": ("($e:expr) => {{ let v = 9; (own::text!(v), v, $e) }}", "let v = 1; m!(v)"),
    "your_name_is_quoted": ("($e:tt) => {{ let v = 9; (v, own::text!($e)) }}", "let v = 1; m!(v)"),
    "after_a_comparison": ("($e:expr) => {{ let v = 9; (own::same!(3 > v), $e) }}", "let v = 1; m!(v)"),
    "paste_passes_a_let_on": (
        "($e:expr) => { paste! {{ let (v, w): (u8, u8) = (8, 9); "
        'format!("{v} {w} {} {}", stringify!(v), v + $e) }} }',
        "let (v, w) = (1, 2); m!(v + w)",
    ),
    "paste_passes_a_label_on": (
        "($e:expr) => { paste!('a: { $e; break 'a; }) }",
        "'a: { m!(break 'a 1); 2 }",
    ),
    "scopes_do_not_meet": ("($e:expr) => { paste! {{ let v = $e; v + 1 }} }", "let v = 1; m!(v)"),
    "accessors": (
        "($f:ident) => { struct S { $f: u8 } paste! { impl S { fn [<with_ $f>](value: u8) -> S { "
        "S { $f: value } } fn $f(&self) -> u8 { self.$f } } } }",
        "m!(value); S::with_value(3).value()",
    ),
    "select": (
        "($e:expr) => {{ let output = 2; tokio::select! { Some(v) = async { Some($e) } => v + output } }}",
        "let (output, v, futures) = (3, 4, 5); crate::finish(async { m!(output * v * futures) })",
    ),
    "quote": (
        "($e:ident) => {{ let i = [1, 2]; quote::quote!(#(#i #$e),*).to_string() }}",
        "let i = [3, 4]; m!(i)",
    ),
    "stream": (
        "($e:expr) => { async_stream::stream! { for i in 0..2 { yield i + $e; } } }",
        "let (n, i) = (3, 4); crate::first(m!(n)).unwrap() + i",
    ),
    "made_by_a_call": ("() => { x() }", "own::function!(); let x = 1; m!() + x"),
    "made_by_a_derive": ("() => { x() }", "#[derive(own::Function)] struct S; let x = 1; m!() + x"),
}
STAYING = {
    "let_captures": ("($e:tt) => { own::same!({ let v = 9; v + $e }) }", "let v = 1; m!(v)"),
    "closure_captures": ("($e:tt) => { own::same!((|v: u8| v + $e)(9)) }", "let v = 1; m!(v)"),
    "arm_captures": ("($e:tt) => { own::same!(match 9 { v => v + $e }) }", "let v = 1; m!(v)"),
    "label_captures": (
        "($e:tt) => { own::same!('a: { $e; }) }",
        "'a: { m!({ break 'a 1 }); 2 }",
    ),
    "its_local_macro_stays_too": (
        "($e:tt) => { let v = 9; own::same!(v + $e); macro_rules! get { () => { v } } }",
        "let v = 1; m!(v); get!() + v",
    ),
    "both_are_quoted": ("($e:tt) => {{ let v = 9; own::text!(v + $e) }}", "let v = 1; m!(v)"),
    "in_a_format_string": (
        '($e:tt) => { own::same! {{ let v = 9; format!("{v} {}", $e) }} }',
        "let v = 1; m!(v)",
    ),
}
AMONG_ITEMS = """
mod among_items {
    macro_rules! m { ($p:ident) => { paste::paste! { fn [<f_ $p>]($p: u8) -> u8 { let v = 9; v + $p } } } }
    m!(v);
    m!(w);
    macro_rules! n { ($p:ident) => { own::same! { fn g($p: u8) -> u8 { let v = 9; v + $p } } } }
    n!(v);
    pub fn run() -> impl std::fmt::Debug { (f_v(1), f_w(1), g(1)) }
}
"""
HELPERS = """
fn finish<T>(future: impl std::future::Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}
fn first<T>(stream: impl futures_core::Stream<Item = T>) -> Option<T> {
    let mut stream = Box::pin(stream);
    finish(std::future::poll_fn(|context| stream.as_mut().poll_next(context)))
}
"""


def test_names_in_an_input_keep_their_meaning_or_the_call_stays(desk):
    cases = EXPANDED | STAYING
    code = "".join(
        f"mod {name} {{ use {{paste::paste, seq_macro::seq}}; macro_rules! m {{ {rule} }} "
        f"pub fn run() -> impl std::fmt::Debug {{ {body} }} }}\n"
        for name, (rule, body) in cases.items()
    )
    runs = "".join(f'println!("{name} {{:?}}", {name}::run());' for name in [*cases, "among_items"])
    code += f"{AMONG_ITEMS}{HELPERS}fn main() {{ {runs} }}"
    desk.app(DEPENDENCIES, lib=None).package("own", "[lib]\nproc-macro = true", lib=OWN)
    expected = desk.write({"src/main.rs": code}).cargo("run", "--quiet", "--jobs=1")
    data = desk.json()
    lines = code.split("\n")
    said = [
        (re.match(r"mod (\w+)|\s*(.*)", lines[each["line"] - 1]), each["cause"])
        for each in data["diagnostics"]
        if each["level"] != "note"
    ]
    assert list(dict.fromkeys((found[1] or found[2], cause) for found, cause in said)) == [
        (name, "hygiene-in-input") for name in [*STAYING, "n!(v);"]
    ]
    assert desk.write({"src/main.rs": data["text"]}).cargo("run", "--quiet", "--jobs=1") == expected


def test_a_macro_that_only_a_build_can_show_is_reported_as_that(desk):
    desk.app('[dependencies]\nown = { path = "own" }\nfacade = { path = "facade" }')
    desk.package("own", "[lib]\nproc-macro = true", lib=OWN)
    desk.package("facade", '[dependencies]\natoms = { path = "../atoms" }', lib="pub use atoms::*;")
    desk.package("atoms", lib='include!(concat!(env!("OUT_DIR"), "/atoms.rs"));')
    desk.write({"atoms/build.rs": "fn main() {}"})
    reports = {
        "fn f() { facade::atom!(); }": ("needs-build", "`atoms` may define it"),
        "use facade::atom; fn f() { atom!(); }": ("needs-build", "`atoms` may define it"),
        "use facade::*; fn f() { atom!(); }": ("needs-build", "`atoms` may define it"),
        "#[macro_use] extern crate facade; mod a { atom!(); }": ("needs-build", "`atoms` may define it"),
        "own::same!(); mod a { fn f() { twice!(); } }": ("needs-proc-macro", "`same!` at src/lib.rs:1"),
        "fn f() { own::same!(); twice!(); }": ("needs-proc-macro", "`same!` at src/lib.rs:1"),
        "#[derive(own::Function)] struct S; twice!();": ("needs-proc-macro", "`#[derive(Function)]`"),
        "#[derive(own::Function)] struct S; fn f() { prinln!(); }": ("misspelling", "`println!`"),
        "mod a {} a::twice!();": ("not-in-module", "has no macro of this name"),
    }
    for code, (cause, words) in reports.items():
        (diagnostic,) = desk.write({"src/lib.rs": code}).json()["diagnostics"]
        assert (diagnostic["cause"], words in diagnostic["notes"][0]) == (cause, True), code
    (diagnostic,) = desk.write({"src/lib.rs": "#[derive(own::Function)] struct S; nope!();"}).json()[
        "diagnostics"
    ]
    assert diagnostic["help"].startswith("define it above") and "--proc-macros" in diagnostic["help"]


def test_an_attribute_macro_that_is_not_run_gets_what_it_had(desk):
    code = """
    macro_rules! twice { ($e:expr) => { $e * 2 } }
    #[duplicate::duplicate_item(name v; [a] [1 + 1];)] fn name() -> u8 { twice!(v) + twice!(1 + 2) }
    macro_rules! m { ($n:tt $e:expr) => { #[duplicate::duplicate_item(x; [y];)] fn $n() -> u8 { 2 * $e } } }
    m!(b 1 + 2);
    m!(c twice!(1 + 2));
    fn main() { println!("{:?}", (a(), b(), c())); }
    """
    desk.app('[dependencies]\nduplicate = { version = "2", default-features = false }', lib=None)
    expected = desk.write({"src/main.rs": code}).cargo("run", "--quiet")
    data = desk.json()
    assert [(call["line"], call["status"]) for call in data["calls"] if call["name"] != "println"] == [
        (2, "in-proc-macro"),
        (2, "expanded"),
        (4, "unnameable"),
        (5, "expanded"),
        (5, "expanded"),
    ]
    assert desk.write({"src/main.rs": data["text"]}).cargo("run", "--quiet") == expected
