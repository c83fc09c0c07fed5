"""`cbh lint`. A line that ends in `//~ CODE` must have that finding, and no other line may have any."""

import json
import re
import subprocess
from textwrap import dedent

import pytest

from plugin.cli import main


def lint(desk, *words):
    desk.capture.readouterr()
    status = main(["lint", "--json", *words])
    answer = json.loads(desk.capture.readouterr().out)
    assert status == (2 if "error" in answer else 0 if answer["ok"] else 1)
    return answer


def found(desk, *words):
    return sorted((each["file"], each["line"], each["code"]) for each in lint(desk, *words)["diagnostics"])


def check(desk, files, *words):
    desk.write(files)
    marked = [
        (name, number, code)
        for name in files
        for number, line in enumerate((desk / name).read_text().split("\n"), 1)
        for code in line.partition("//~")[2].split()
    ]
    assert found(desk, *words) == sorted(marked)


def check_file(desk, text, *words):
    check(desk, {"a.rs": text}, "a.rs", *words)


def compiler_lines(desk, program, lint_name):
    command = [program, "a.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Awarnings"]
    done = subprocess.run(
        [*command, f"--force-warn={lint_name}", "--error-format=short"],
        cwd=desk,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return {int(line) for line in re.findall(r"(?m)^a\.rs:(\d+):", done.stderr)}


@pytest.mark.parametrize(
    ("earlier", "later", "is_dead"),
    [
        ("$($t:tt)*", "@inner $x:ident", True),
        ("$($t:tt)*", "$v:vis fn $e:expr; [$($t:ty),*]", True),
        ("$($t:tt)+", "$($e:expr),*", False),
        ("$($e:expr),*", "$a:expr, $b:expr", True),
        ("$($e:expr),*", "$a:expr, $b:expr,", False),
        ("$($e:expr),* $(,)?", "$($a:literal),+", True),
        ("$e:expr", "$i:ident", True),
        ("$i:ident", "$e:expr", False),
        ("$e:expr", "1 + 2", True),
        ("$e:expr", "@ $x:tt", False),
        ("$e:expr", "struct $x:ident", False),
        ("$t:tt", "[$($e:expr),*]", True),
        ("$t:tt", "$l:literal", False),
        ("$t:tt", "$e:expr", False),
        ("$a:tt $b:tt", "x { $($y:tt)* }", True),
        ("$i:ident", "self", True),
        ("$i:ident", "_", False),
        ("$t:ty", "$p:path", True),
        ("$p:path", "$t:ty", False),
        ("a $x:expr", "b $x:expr", False),
        ("($x:expr)", "[$x:expr]", False),
        ("$($k:ident = $v:expr),*", "name = $v:literal", True),
    ],
)
def test_a_rule_is_unreachable_only_if_an_earlier_one_takes_all_its_calls(desk, earlier, later, is_dead):
    mark = "//~ unreachable-rule" if is_dead else ""
    check_file(desk, f"macro_rules! m {{\n({earlier}) => {{}};\n({later}) => {{}}; {mark}\n}}")


def test_several_rules_together_can_hide_one(desk):
    desk.write({"a.rs": "macro_rules! m { () => {}; ($($a:ident)+) => {}; ($($a:ident)*) => {}; }"})
    (finding,) = lint(desk, "a.rs")["diagnostics"]
    assert "rules 1, 2 take" in finding["message"]


def test_metavariables_as_rustc_checks_them(desk):
    text = """
        macro_rules! a { ($value:expr) => { $valeu }; } //~ unbound-metavariable
        macro_rules! b { ($($x:ident),*) => { $x }; } //~ repetition-depth
        macro_rules! c { ($($($x:ident)+);+) => { $($x)+ }; } //~ repetition-depth
        macro_rules! d { ($($x:ident)*) => { $($x)+ }; } //~ empty-repetition
        macro_rules! e { ($($x:ident)+) => { $($x)* }; } //~ metavariable-style
        macro_rules! k { (a $(,)?) => {}; (a, $($x:tt)*) => { $($x)+ }; } //~ metavariable-style
        macro_rules! l { (a) => {}; (a, $($x:tt)*) => { $($x)+ }; } //~ empty-repetition
        macro_rules! n { ($($x:ident)*) => { $(
            $x //~ empty-repetition
        )+ }; }
        macro_rules! f { ($k:ident $($x:ident)*) => { $($k $x)* }; }
        macro_rules! g { ($n:ident) => { macro_rules! $n { ($y:ident) => { $y $n }; } }; }
        macro_rules! h { ($n:ident) => { macro_rules! $n { ($y:ident) => {}; () => { $y }; } }; } //~ unbound-metavariable
        macro_rules! i { ($($n:ident)*) => { $(macro_rules! $n { ($y:ident) => { $y }; })* }; }
        macro_rules! j { () => { define! { ($d:tt) => {} } }; } //~ metavariable-style
    """  # noqa: E501
    check_file(desk, text, "-W", "metavariable-style")
    ours = {line for _, line, _ in found(desk, "a.rs", "-W", "metavariable-style")}
    assert compiler_lines(desk, "rustc", "meta_variable_misuse") == ours
    assert "write `$value`" in lint(desk, "a.rs")["diagnostics"][0]["help"]


def test_a_metavariable_that_another_macro_binds_is_no_fault(desk):
    check_file(
        desk,
        """
        macro_rules! with_type { (|$d:tt $t:ident| $($body:tt)*) => {{
            macro_rules! each { ($d $t:ty) => { $($body)* }; }
            each!(u8)
        }}; }
        macro_rules! size { () => { with_type!(|$T| size_of::<$T>()) }; }
        macro_rules! slip { () => { with_type!(|$T| size_of::<$U>()) }; } //~ unbound-metavariable
        macro_rules! closure { ($a:ident) => { vec![|$b| 1] }; } //~ unbound-metavariable
        macro_rules! with_dollar { ($($body:tt)*) => { macro_rules! made { $($body)* } made!($); }; }
        macro_rules! define { ($name:ident) => { with_dollar! { ($d:tt) => {
            macro_rules! $name { ($d first:expr, $d second:expr) => { $d first + $d second }; }
        } } }; }
        define!(add);
        fn main() { assert_eq!(add!(size!(), 1), 2); }
        """,
    )


def test_what_rustc_reports_only_at_a_call_or_rejects(desk):
    check_file(
        desk,
        """
        macro_rules! a { ($x:ident) => { $($x)* }; } //~ repetition-depth
        macro_rules! b { ($x:expr $y:expr) => {}; } //~ invalid-definition
        macro_rules! c {} //~ invalid-definition
        macro_rules! d { ($x) => {}; } //~ invalid-definition
        """,
    )


@pytest.mark.parametrize(
    ("body", "is_repeated"),
    [
        ("$e * $e", True),
        ("if $e > 0 { $e } else { 0 }", True),
        ("if c() { $e } else { $e }", False),
        ("{ if c() { return $e; } $e }", False),
        ("{ if c() { f($e); } $e }", True),
        ("match c() { 0 => $e, _ => $e }", False),
        ("match $e { 0 => 1, _ => $e }", True),
        ("{ let Some(x) = c() else { return $e }; $e }", False),
        ("loop { if $e { break } }", False),
        ("{ loop { if c() { f($e); break } } $e }", True),
        ("'a: { if c() { break 'a $e } $e }", False),
        ("{ if false { f($e); } $e }", False),
        ("{ #[cfg(a)] f($e); #[cfg(not(a))] g($e); }", False),
        ("{ #[cfg(a)] f($e); g($e); }", True),
        ('{ println!("{}", stringify!($e)); $e }', False),
        ('{ println!("{}", $e); $e }', True),
        ('{ assert!(c(), "{}", $e); $e }', False),
        ('assert!($e, "{}", $e)', True),
        ('{ if c() { panic!("{}", $e) } $e }', False),
        ("{ const N: usize = $e; f($e, $e) }", False),
        ("([0; $e], $e, $e)", False),
        ("fn a() { $e; } fn b() { $e; }", False),
        ("fn a() { $e; $e; }", True),
        ("{ $( $e.push($x); )* }", True),
        ("{ let v = $e; $( v.push($x); )* }", False),
        ("{ $( f($x, $x); )* }", True),
        ("{ $( if c($x) { return $e } )* }", False),
        ("trees!($e)", True),
        ("once!($e)", False),
        ("{ once!($e); $e }", True),
        ("{ unknown!($e); $e }", False),
    ],
)
def test_an_argument_is_repeated_only_on_one_path(desk, body, is_repeated):
    mark = "//~ repeated-evaluation" * is_repeated
    check_file(
        desk,
        f"""
        macro_rules! trees {{ ($t:tt) => {{ $t + $t }}; }}
        macro_rules! once {{ ($t:expr) => {{ f($t) }}; }}
        macro_rules! m {{ ($e:expr; $($x:expr),*) => {{ {body} }}; }} {mark}
        """,
    )


def test_a_repeat_is_reported_where_it_is_made(desk):
    check_file(
        desk,
        """
        macro_rules! inner { ($e:expr) => { $e + $e }; } //~ repeated-evaluation
        macro_rules! outer { ($e:expr) => { inner!($e) }; }
        macro_rules! operator { ($a:expr, $op:tt) => { $a $op $a }; } //~ repeated-evaluation
        """,
    )


def test_a_callers_code_in_unsafe_as_clippy_finds_it(desk):
    text = """
        pub unsafe fn f() -> u8 { 0 }
        #[macro_export] macro_rules! a { ($e:expr) => { unsafe { $e } }; } //~ expression-in-unsafe
        #[macro_export] macro_rules! b { ($e:expr) => {{ let x = $e; unsafe { $crate::f() + x } }}; }
        #[macro_export] macro_rules! c { ($e:expr) => {{ if false { $e; } unsafe { $e } }}; }
        #[macro_export] macro_rules! d { ($($t:tt)*) => { unsafe { $($t)* } }; } //~ expression-in-unsafe
        #[macro_export] macro_rules! e { ($e:expr) => { unsafe { dbg!($e) } }; } //~ expression-in-unsafe
        #[macro_export] macro_rules! g { ($e:expr) => { unsafe { stringify!($e) } }; }
        #[macro_export] macro_rules! h { ($t:ty, $i:ident) => { unsafe { $i() as $t } }; }
        #[macro_export] macro_rules! i { ($b:block) => { unsafe { $b } }; } //~ expression-in-unsafe
        pub fn all() { a!(f()); b!(1); c!(1); d!(f()); e!(f()); g!(1); h!(u8, f); i!({ f() }); }
    """
    check_file(desk, text)
    ours = {line for _, line, _ in found(desk, "a.rs")}
    assert compiler_lines(desk, "clippy-driver", "clippy::macro_metavars_in_unsafe") == ours


def test_crate_paths_as_clippy_finds_them(desk):
    text = """
        #[macro_export] macro_rules! a { () => { crate::f() }; } //~ crate-path
        #[macro_export] macro_rules! b { () => { [(<crate::T>::f)] }; } //~ crate-path
        #[macro_export] macro_rules! c { () => { pub(crate) use $crate::f; }; }
        macro_rules! d { () => { crate::f() }; }
    """
    check_file(desk, text)
    assert compiler_lines(desk, "clippy-driver", "clippy::crate_in_macro_def") == {1, 2}


LIBRARY = """
    use std::collections::HashMap;
    use std::io::Write;
    pub fn helper() {}
    fn hidden() {}
    pub struct Point(pub u8);
    pub trait Frob { fn frob(&self) {} }
    impl Frob for u8 {}
    mod inside { pub fn deep() {} }
    macro_rules! private { () => {}; }
    #[macro_export] macro_rules! public { () => {}; }
"""
BODIES = {
    "crate::helper()": "crate-path",
    "helper()": "caller-lacks-name",
    "HashMap::<u8, u8>::new()": "caller-lacks-name",
    "let Point(_) = $crate::Point(1)": "caller-lacks-name",
    "struct A; impl Frob for A {}": "caller-lacks-name",
    "1u8.frob()": "caller-lacks-name",
    "::std::io::sink().write_all(&[])": "caller-lacks-name",
    'let mut v = Vec::new(); write!(&mut v, "a")': "caller-lacks-name",
    'fn f(o: &mut ::std::fmt::Formatter) { write!(o, "a"); }': "",
    "self::helper()": "caller-lacks-name",
    "public!()": "caller-lacks-name",
    "private!()": "caller-lacks-name",
    "$crate::private!()": "caller-lacks-name",
    "$crate::hidden()": "caller-lacks-name",
    "$crate::inside::deep()": "caller-lacks-name",
    "$crate::helper(); $crate::public!()": "",
    "use $crate::helper; helper()": "",
    "use $crate::*; helper(); 1u8.frob()": "",
    "use $crate::Frob as _; 1u8.frob()": "",
    "$crate::Frob::frob(&1u8)": "",
    "fn helper() {} helper()": "",
    "let helper = || (); helper()": "",
    "fn f<Point>(_: Point) {}": "",
    "macro_rules! private { () => {} } private!()": "",
    "println!(stringify!(helper(), private!()))": "",
    "Some(Vec::<u8>::new()); std::mem::drop(1)": "",
}


def test_a_name_is_reported_exactly_if_another_crate_cannot_compile_the_call(desk):
    macros = [
        f"#[macro_export] macro_rules! m{number} {{ () => {{{{ {body}; }}}}; }} //~ {code}\n"
        for number, (body, code) in enumerate(BODIES.items())
    ]
    check_file(desk, dedent(LIBRARY) + "".join(macros))
    desk.run("rustc", "a.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Awarnings")
    for number, (body, code) in enumerate(BODIES.items()):
        desk.write({"b.rs": f"pub fn f() {{ a::m{number}!(); }}"})
        command = ["rustc", "b.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata"]
        done = subprocess.run([*command, "--extern=a=liba.rmeta"], cwd=desk, capture_output=True)
        assert (done.returncode != 0) == bool(code), body


def test_names_that_are_the_callers_on_purpose_or_stay_in_the_crate(desk):
    check_file(
        desk,
        """
        pub fn helper() {}
        macro_rules! own { () => { crate::helper(); helper() }; }
        #[macro_export] macro_rules! theirs { () => { Error::new(callers_own()) }; }
        #[cfg(test)] mod tests { #[macro_export] macro_rules! t { () => { helper() }; } }
        #[macro_export(local_inner_macros)] macro_rules! a { () => { theirs!() }; }
        #[macro_export(local_inner_macros)] macro_rules! b { () => { println!() }; } //~ caller-lacks-name
        #[macro_export] macro_rules! c { () => {{ use $crate::helper; $crate::c!(@) }}; (@) => { helper() }; }
        macro_rules! d { ($n:ident) => {
            #[macro_export] macro_rules! $n { () => { crate::helper() }; } //~ crate-path
        }; }
        """,
    )


def test_a_method_that_may_need_no_import_is_not_reported(desk):
    check_file(
        desk,
        """
        use std::str::FromStr;
        pub trait Frob { fn frob(&self); fn again(&self); }
        pub struct Key;
        impl Key { pub fn from_str(_: &str) {} }
        #[macro_export] macro_rules! a { () => { $crate::Key::from_str("") }; }
        #[macro_export] macro_rules! b { () => { fn again(&self) { self.frob() } }; }
        #[macro_export] macro_rules! c {
            ($t:ty) => { impl $t { fn f(&self) { self.frob() } } }; //~ caller-lacks-name
        }
        """,
    )


def test_a_name_is_reported_once_for_a_macro(desk):
    desk.write(
        {"a.rs": "#[macro_export] macro_rules! m {\n(a) => { m!(b) };\n(b) => { m!(); m!() };\n() => {} }"}
    )
    (finding,) = lint(desk, "a.rs")["diagnostics"]
    assert finding["line"] == 2 and finding["help"].endswith("the same in 2 more places (line 3)")


def test_the_crates_own_calls_are_replayed(desk):
    check_file(
        desk,
        """
        mod util { pub fn trace() {} }
        #[macro_export] macro_rules! traced {
            ($($head:tt)*) => { pub $($head)* where u8: Copy { trace() } }; //~ caller-lacks-name
        }
        mod user { use crate::util::trace; traced!(fn run()); }
        """,
    )


def test_a_dependency_is_not_the_callers(desk):
    desk.package("dep", lib="#[macro_export] macro_rules! show { ($e:expr) => { drop($e) }; } pub fn f() {}")
    desk.app('[dependencies]\ndep = { path = "dep" }')
    text = """
        pub use dep;
        #[macro_export] macro_rules! a { () => { dep::f() }; } //~ caller-lacks-name
        #[macro_export] macro_rules! b { () => { ::dep::f() }; } //~ caller-lacks-name
        #[macro_export] macro_rules! c { () => { $crate::dep::f() }; }
        macro_rules! d { ($e:expr) => {{ dep::show!($e); $e }}; } //~ repeated-evaluation
    """
    check(desk, {"src/lib.rs": text})


def test_shadowable_names_only_on_request(desk):
    text = """
        #[macro_export] macro_rules! a { () => {
            Some( //~ shadowable-name
                std::mem::drop( //~ shadowable-name
                    vec![::core::option::Option::None])) //~ shadowable-name
        }; }
        macro_rules! b { () => { Some(1) }; }
    """
    check_file(desk, text, "--warn", "shadowable-name")
    assert lint(desk, "a.rs") == {"ok": True, "macros": 2, "diagnostics": []}


def test_unused_rules_as_rustc_finds_them(desk):
    text = """
        macro_rules! a {
            (1) => { a!(2) };
            (2) => { 2 };
            (3) => { 3 }; //~ unused-rule
            ($t:tt) => { compile_error!("no") };
        }
        macro_rules! _b { () => {}; (1) => {}; }
        pub fn f() -> u8 {
            macro_rules! c { () => {};
                (1) => {}; } //~ unused-rule
            c!(); _b!(); a!(1)
        }
    """
    check_file(desk, text, "-W", "unused-rule")
    assert compiler_lines(desk, "rustc", "unused_macro_rules") == {4, 10}


def test_calls_count_from_every_target(desk):
    desk.app()
    files = {
        "src/lib.rs": """
            macro_rules! own { (lib) => {}; (test) => {}; }
            macro_rules! idle { () => {}; } //~ unused-rule
            #[allow(unused_macros)] macro_rules! spare { () => {}; }
            #[macro_export] macro_rules! shared { (a) => {};
                (b) => {}; } //~ untested-rule
            own!(lib);
            #[cfg(test)] mod tests { own!(test); }
        """,
        "tests/t.rs": "app::shared!(a);",
    }
    check(desk, files, "--pedantic")
    assert ("src/lib.rs", 1, "unused-rule") in found(desk, "--lib", "-W", "unused-rule")


TWICE = "macro_rules! m { ($e:expr) => { $e + $e }; }"
FOUND = f"{TWICE} //~ repeated-evaluation"


def test_every_definition_of_every_target_under_any_cfg(desk):
    desk.app()
    files = {
        "src/lib.rs": f"""
            #[cfg(windows)] mod other;
            #[path = "far/away.rs"] mod near;
            macro_rules! items {{ ($($i:item)*) => {{ $($i)* }}; }}
            items! {{ mod made; }}
            items! {{ {TWICE} }} //~ repeated-evaluation
            fn f() {{ {TWICE} }} //~ repeated-evaluation
            const TEXT: &str = stringify!({TWICE});
        """,
        "src/other/mod.rs": "mod deep;",
        "src/other/deep.rs": FOUND,
        "src/far/away.rs": FOUND,
        "src/made.rs": FOUND,
        "src/stray.rs": TWICE,
        "tests/t.rs": f"mod common;\n{FOUND}",
        "tests/common/mod.rs": FOUND,
        "tests/ui/fails.rs": TWICE + " }",
        "examples/e.rs": FOUND,
    }
    check(desk, files)
    assert found(desk, "src/stray.rs") == [("src/stray.rs", 1, "repeated-evaluation")]


def test_a_workspace_without_a_package_means_its_members(desk):
    desk.package("a").package("b").write({"Cargo.toml": '[workspace]\nmembers = ["a", "b"]'})
    check(desk, {"a/src/lib.rs": FOUND, "b/src/lib.rs": FOUND})
    assert [file for file, *_ in found(desk, "-p", "b")] == ["b/src/lib.rs"]


def test_a_finding_can_be_allowed_in_ways_that_rustc_accepts(desk):
    desk.app()
    files = {
        "src/lib.rs": f"""
            #![deny(warnings)]
            #![allow(unused_macros)]
            // cbh: allow(repeated-evaluation)
            /// Docs.
            #[macro_export]
            {TWICE}
            macro_rules! rules {{
                // cbh: allow(crate-path, repeated-evaluation): both are wanted
                (a $e:expr) => {{
                    $e + $e
                }};
                (b $e:expr) => {{ $e + $e }}; // cbh: allow(repeated-evaluation)
                (c $e:expr) => {{ $e + $e }}; //~ repeated-evaluation
                // cbh: allow(crate-path)
                (d $e:expr) => {{ $e + $e }}; //~ repeated-evaluation
            }}
            #[allow(clippy::crate_in_macro_def)]
            #[macro_export] macro_rules! a {{ () => {{ crate::f() }}; }}
            #[macro_export] macro_rules! b {{ ($e:expr) => {{{{
                #[allow(clippy::macro_metavars_in_unsafe)]
                unsafe {{ $e }}
            }}}}; }}
            #[cfg_attr(all(), allow(meta_variable_misuse))]
            mod quiet;
            // cbh: allow(repeated-evaluation)
            mod also;
        """,
        "src/quiet.rs": """
            macro_rules! c { () => { $x }; }
            #[warn(meta_variable_misuse)] #[cfg(any())] macro_rules! d { () => { $x }; } //~ unbound-metavariable
        """,  # noqa: E501
        "src/also.rs": TWICE,
    }
    check(desk, files)
    desk.run("rustc", "src/lib.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata")
    assert lint(desk, "-A", "repeated-evaluation,unbound-metavariable")["ok"]


def test_crlf_a_bom_and_other_scripts_change_nothing(desk):
    text = f"// cbh: allow(repeated-evaluation)\n{TWICE}\n/* größe */ {TWICE}\n"
    desk.write({"a.rs": text, "b c.rs": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})
    (plain,), (other,) = lint(desk, "a.rs")["diagnostics"], lint(desk, "b c.rs")["diagnostics"]
    assert plain["line"] == 3 and other == {**plain, "file": "b c.rs"}


def test_bad_input_names_its_cause(desk):
    desk.write({"a.rs": "macro_rules! m { () => { ( }; }"})
    assert "a.rs:1:" in lint(desk, "a.rs")["error"]
    assert "unused-rule" in lint(desk, "a.rs", "-W", "unused")["error"]
    assert "missing.rs" in lint(desk, "missing.rs")["error"]
    assert "no Cargo.toml" in lint(desk)["error"]


def test_a_macro_that_never_ends_is_checked_all_the_same(desk):
    check_file(desk, "#[macro_export] macro_rules! m { ($e:expr) => { $crate::m!($crate::m!([$e; 2])) }; }")


def test_a_model_is_told_of_the_macros_that_it_expanded(desk):
    desk.app(
        lib="""
        macro_rules! inner { ($e:expr) => { $e + $e }; }
        macro_rules! outer { ($e:expr) => { inner!($e) }; }
        macro_rules! idle { ($e:expr) => { unsafe { $e } }; }
        pub fn f() -> u8 { outer!(1) }
        """
    )
    first = desk.ask(file="src/lib.rs").text
    assert first.startswith("OK:") and "src/lib.rs:1:42: warning[repeated-evaluation]" in first
    assert "expression-in-unsafe" not in first
    assert desk.ask(file="src/lib.rs").text == first  # from the cache
    assert "warning[repeated-evaluation]" in desk.ask(code=f"{TWICE} const A: u8 = m!(1);").text


def test_a_model_that_asks_for_a_line_is_told_only_of_its_macros(desk):
    desk.app(
        lib="""
        macro_rules! tall { () => {{ let a = 1; let b = 2; a + b }}; }
        macro_rules! two { ($e:expr) => { $e + $e }; }
        pub fn f() -> u8 { tall!() }
        pub fn g() -> u32 { two!(line!()) }
        """
    )
    assert "repeated-evaluation" not in desk.ask(file="src/lib.rs", line=3).text
    assert "repeated-evaluation" in desk.ask(file="src/lib.rs", line=4).text


def test_what_a_model_is_told_follows_each_edit(desk):
    desk.package("dep", lib=f"#[macro_export] {TWICE}")
    desk.app('[dependencies]\ndep = { path = "dep" }', lib="#[macro_use] mod macros; mod user; mod util;")
    shown = "#[macro_export] macro_rules! shown { () => { $crate::util::f() }; }"
    desk.write(
        {"src/macros.rs": shown, "src/user.rs": "fn a() { shown!(); }", "src/util.rs": "pub fn f() {}"}
    )

    def codes_after(files):
        desk.write(files)
        return re.findall(r"(\S+):\d+:\d+: warning\[(\S+)\]", desk.ask(file="src/user.rs").text)

    assert codes_after({}) == codes_after({}) == [("src/macros.rs", "caller-lacks-name")]
    assert codes_after({"src/lib.rs": "#[macro_use] mod macros; mod user; pub mod util;"}) == []
    assert codes_after({"src/util.rs": "fn f() {}"}) == [("src/macros.rs", "caller-lacks-name")]
    assert codes_after({"src/macros.rs": shown + " // cbh: allow(caller-lacks-name)"}) == []
    assert codes_after({"src/user.rs": "fn a() { dep::m!(1); }"}) == []  # not a member
    manifest = (desk / "Cargo.toml").read_text() + "\n[workspace]"
    assert codes_after({"Cargo.toml": manifest}) == [("dep/src/lib.rs", "repeated-evaluation")]
