"""Which calls are replaced, by what, and when the command refuses."""

from textwrap import dedent

import pytest

PROGRAM = """
    macro_rules! scaled { ($e:expr) => {{ let n = 2; n * $e }}; }
    macro_rules! swap { ($a:ident, $b:ident) => { let tmp = $a; $a = $b; $b = tmp; }; }
    macro_rules! helped { () => { helper() }; }
    macro_rules! sum { () => { 0 }; ($x:expr $(, $rest:expr)*) => { $x + sum!($($rest),*) }; }
    macro_rules! show { ($($t:tt)*) => { println!($($t)*) }; }
    macro_rules! logged { ($e:expr) => {{ let v = 1; show!("{v} {} {}", v, $e); }}; }
    macro_rules! items { ($($i:item)*) => { $($i)* }; }
    macro_rules! depth { () => { 0 }; (x $($t:tt)*) => { same!(1 + depth!($($t)*)) }; }
    macro_rules! same { ($e:expr) => { $e }; }
    macro_rules! unit { ($name:ident, $t:ty) => { struct $name($t); impl $name { fn name() -> &'static str {
        stringify!($name) } } }; }
    macro_rules! units { ($($name:ident: $t:ty),*) => { $( unit!($name, Vec<$t>); )* }; }
    macro_rules! thrice { ($x:expr) => { 3 * sum!($x, 1) }; }
    macro_rules! pair { ($t:ty) => { ($t, $t) }; }
    macro_rules! small { () => { 1 | 2 }; }
    macro_rules! leave { ($l:lifetime) => { 'a: loop { break $l; } }; }
    macro_rules! nothing { () => {}; }

    units!(A: u8, B: i8);
    #[cfg(not(unix))]
    unit!(C, u8);
    #[cfg(unix)]
    /// Ignored by rustc.
    unit!(C, i8);

    items! {
        fn inside(n: i32) -> i32 {
            let (mut tmp, mut b) = (n, 4);
            swap!(tmp, b);
            scaled!(n + tmp) - b
        }
    }

    fn helper() -> i32 { 7 }

    fn main() {
        let (n, v, helper) = (5, 9, 1);
        let both: pair!(i32) = (scaled!(scaled!(n + 1)), helped!() + helper);
        show!("{helper} {:?} {}", both, sum!(1, 2) * 2);
        logged!(v);
        assert!(sum!(n, v) > 0);
        'a: loop { leave!('a); }
        if let x @ small!() = depth!(x x) { println!("{x}") }
        nothing!();
        macro_rules! local { () => { n }; }
        let n = local!() + 1;
        println!("{} {} {n} {}", inside(3), thrice!(2), local!());
        println!("{}{}{} {:?}", A::name(), B::name(), C::name(), (A(vec![]).0, B(vec![]).0, C(1).0));
    }
"""
NAMES = "scaled swap helped sum logged depth unit pair small leave nothing local show same units thrice items"


def test_a_program_prints_the_same_once_all_its_macros_are_inlined(package):
    expected = package.program(PROGRAM).output("-Cdebuginfo=0")
    for name in NAMES.split():
        report = package.inline(name)
        assert report["is_removed"] and not report["left"] and f"{name}!" not in package.text(), name
    assert "macro_rules" not in package.text() and "<-" not in package.text()
    assert package.output() == expected


def test_other_macros_stay_calls_and_nothing_else_changes(package):
    package.program("""
        macro_rules! say { ($e:expr) => { println!("{} {}", line!(), $e) }; }
        macro_rules! twice { ($e:expr) => {{ let n = 2; say!(n * $e); file!() }}; }
        fn main() {
            let n   =   line!();
            twice!(n + 1);
            assert!(twice!(3) != stringify!(a+b));
            say!( n );
        }
    """)
    assert package.inline("twice")["calls"] == 2
    assert package.text() == dedent("""\
        macro_rules! say { ($e:expr) => { println!("{} {}", line!(), $e) }; }
        fn main() {
            let n   =   line!();
            {
                let n_1 = 2;
                say!(n_1 * (n + 1));
                file!()
            };
            assert!({
                let n = 2;
                say!(n * 3);
                file!()
            } != stringify!(a+b));
            say!( n );
        }
    """)


def test_every_cfg_target_and_member_is_covered(package):
    package.write({"Cargo.toml": '[workspace]\nmembers = ["base", "user"]\nresolver = "2"\n'})
    package.package(
        "base", lib="#[macro_export]\nmacro_rules! one { () => { $crate::ONE }; }\npub const ONE: u8 = 1;\n"
    )
    package.package("user", '[dependencies]\nbase = { path = "../base", optional = true }', lib=None)
    files = {
        "user/src/lib.rs": '#[cfg_attr(windows, path = "win.rs")] mod os;\ninclude!("part.rs");\n',
        "user/src/os.rs": "#[cfg(test)] const A: u8 = base::one!();\n",
        "user/src/win.rs": "use base::{one as uno, ONE};\nconst A: u8 = uno!();\n",
        "user/src/part.rs": '#[cfg(feature = "base")] const B: u8 = base::one!();\n',
        "base/tests/t.rs": "use base::one;\n\nconst A: u8 = one!();\n",
        "base/examples/e.rs": "fn main() { base::one!(); }\n",
    }
    report = package.write(files).inline("one")
    assert (report["calls"], report["is_removed"], report["left"]) == (5, False, [])
    assert "exported" in report["kept_because"] and "macro_rules! one" in package.text("base/src/lib.rs")
    assert package.text("user/src/win.rs") == "use base::{ONE};\nconst A: u8 = ::base::ONE;\n"
    assert package.text("base/tests/t.rs") == "const A: u8 = ::base::ONE;\n"
    assert not any("one!" in package.text(file) for file in files)


def test_the_definition_goes_with_its_docs_and_imports(package):
    package.program("""
        mod macros {
            pub fn f() {}

            // Why it exists.
            /// What it does.
            #[allow(unused)]
            macro_rules! two { () => { 2 }; }
            pub(crate) use two;

            pub fn g() {}
        }
        use macros::{f, two, g};
        use crate::macros::{
            g as h,
            two as deux,
        };
        mod inner {
            use crate::macros::{f, two};
            pub fn i() -> u8 { f(); two!() }
        }
        fn main() { f(); g(); h(); println!("{}", two!() + deux!() + inner::i()); }
    """)
    package.inline("two")
    assert package.text().startswith(
        "mod macros {\n    pub fn f() {}\n\n    pub fn g() {}\n}\nuse macros::{f, g};\n"
        "use crate::macros::{\n    g as h,\n};\nmod inner {\n    use crate::macros::{f};\n"
    )
    assert package.output() == "6\n"


def test_a_call_in_the_input_of_a_macro_that_a_cfg_chooses_is_replaced(package):
    package.program("""
        macro_rules! lim { () => { 1 + 2 } }
        #[cfg(debug_assertions)] macro_rules! dlog { ($($t:tt)*) => { println!($($t)*) } }
        #[cfg(not(debug_assertions))] macro_rules! dlog { ($($t:tt)*) => { () } }
        fn main() { dlog!("{}", lim!() * 2); }
    """)
    assert package.inline("lim")["is_removed"] and 'dlog!("{}", (1 + 2) * 2);' in package.text()


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("macro_rules! o { ($e:expr) => { (stringify!($e), $e) } }\nfn f() { o!(m!(1)); }", "something else"),
        ("macro_rules! o { ($a:ident ! $b:tt) => { $a!$b } }\nfn f() { o!(m!(1)); }", "together"),
        ("macro_rules! o { ($a:ident) => { $a!(1) } }\nfn f() { o!(m); }", "puts this call together"),
        ("macro_rules! o { ($a:tt) => { m!($a) } }\nfn f() { o!(a); o!(b); }", "something else"),
        ("macro_rules! o { ($($a:expr),*) => { m!($($a),*) } }\nfn f() { o!(1); }", "depends on the input"),
        ("#[macro_export] macro_rules! o { ($a:ident) => { m!($a) } }\nfn f() { o!(b); }", "depends on"),
        ("macro_rules! o { () => { m!(1) } }", "no target expands it"),
        ("#[cfg(any())] fn f() { m!(1); }", "no target expands it"),
        ("fn f() { unknown!(m!(1)); }", "could not be expanded"),
    ],
)
def test_a_call_that_cannot_be_replaced_keeps_the_definition(package, rest, reason):
    package.program(
        f"macro_rules! m {{ (a) => {{ 0 }}; ($e:expr) => {{ $e + 1 }} }}\n{rest}\nconst A: u8 = m!(2);"
    )
    report = package.inline("m")
    assert (report["calls"], report["is_removed"]) == (1, False)
    assert [reason in each["reason"] for each in report["left"]] == [True], report["left"]
    assert package.text().endswith(f"\n{rest}\nconst A: u8 = 2 + 1;")


def test_a_file_in_no_target_keeps_the_definition_but_a_comment_does_not(package):
    package.program('macro_rules! m { () => { 1 } }\n// m!()\nconst A: (u8, &str) = (m!(), "m!()");\n')
    package.write({"src/orphan.rs": "const B: u8 = m!();\n"})
    assert [each["file"] for each in package.inline("m")["left"]] == ["src/orphan.rs"]
    (package / "src/orphan.rs").unlink()
    assert package.inline("m")["is_removed"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "macro_rules! m { () => { line!() } }\nconst A: u32 = m!();",
            "1:26: `m!` is not inlined: it calls `line!",
        ),
        (
            "#[cfg(unix)] macro_rules! m { () => { 1 } }\n#[cfg(windows)] macro_rules! m { () => { 2 } }\n"
            "const A: u8 = m!();",
            "3:15: `m!` is not inlined: `cfg(windows)` chooses its definition",
        ),
        (
            "macro_rules! m { () => { 1 } }\n#[cfg(test)] macro_rules! m { () => { 2 } }\nfn f() { m!(); }",
            "`cfg(test)` chooses its definition",
        ),
        (
            "macro_rules! m { () => { 1 } }\nconst A: u8 = m!();\n#[cfg(x)] const B: u8 = m!(2);",
            "no rule of `m!`",
        ),
        (
            "macro_rules! field { ($a:ident) => { S { $a: 0 }.$a } }\n"
            "macro_rules! m { ($e:expr) => {{ let n = 1; field!(n) + n + $e }} }\nfn f(n: u8) { m!(n); }",
            "3:15: `m!` is not inlined: as text, its output would mean something else",
        ),
    ],
)
def test_a_refusal_names_the_place_and_changes_nothing(package, text, said):
    before = package.program(text).sources()
    status, printed, error = package.cbh("m", "--write", "--allow-no-vcs")
    assert (status, printed) == (1, "") and error.startswith("error: src/main.rs:") and said in error, error
    assert package.sources() == before


def test_one_of_several_namesakes_is_chosen_by_its_place(package):
    package.program("""
        fn a() -> u8 { macro_rules! m { () => { 1 } } m!() }
        fn b() -> u8 { macro_rules! m { () => { 2 } } m!() }
    """)
    status, _, error = package.cbh("m")
    assert status == 2 and "src/main.rs:1, src/main.rs:2" in error
    package.inline("src/main.rs:2")
    assert package.text() == "fn a() -> u8 { macro_rules! m { () => { 1 } } m!() }\nfn b() -> u8 { 2 }\n"
    assert [package.cbh(word)[0] for word in ("absent", "a b", "src/main.rs:2", "no.rs:1")] == [2] * 4


def test_files_outside_the_package_are_followed(package):
    package.package("app", lib='#[macro_use] mod macros;\n#[path = "../../shared/a.rs"] mod a;\n')
    package.write(
        {
            "app/src/macros.rs": "macro_rules! m { () => { 1 } }\n",
            "shared/a.rs": 'macro_rules! o { () => { m!() } }\ninclude!("b.in");\n',
            "shared/b.in": "const A: u8 = o!() + m!();\n",
        }
    )
    assert package.inline("app/src/macros.rs:1")["is_removed"]
    assert "{ 1 }" in package.text("shared/a.rs") and "o!() + 1;" in package.text("shared/b.in")


def test_repetitions_in_another_macros_rules_stay_repetitions(package):
    package.program("""
        macro_rules! consts {
            ($($(#[$m:meta])* $name:ident = $n:expr),* ; $($rest:tt)*) => {
                $(
                    $(#[$m])*
                    const $name: u8 = $n * 2;
                )*
                const ALL: &[u8] = &[$($name),*];
                $($rest)*
            };
        }

        #[macro_export]
        macro_rules! table {
            ($($(#[$a:meta])* $k:ident: $v:expr),+; $($t:tt)*) => {
                consts!(ONE = 1 + 1, $($(#[$a])* $k = $v),+; fn f() {} $($t)*);
            };
        }
        table!(#[allow(unused)] A: 1 + 2, B: 3; fn g() {});
        fn main() { f(); g(); println!("{ALL:?}"); }
    """)
    assert package.inline("consts")["is_removed"]
    assert package.text().startswith(
        dedent("""\
        #[macro_export]
        macro_rules! table {
            ($($(#[$a:meta])* $k:ident: $v:expr),+; $($t:tt)*) => {
                const ONE: u8 = (1 + 1) * 2;
                $(
                    $(#[$a])*
                    const $k: u8 = $v * 2;
                )+
                const ALL: &[u8] = &[ONE $(, $k)+];
                fn f() {} $($t)*
            };
        }
    """)
    )
    assert package.output() == "[4, 6, 6]\n"


@pytest.mark.parametrize(("edition", "value"), [("2021", "f(lock().get())"), ("2024", "f({ lock().get() })")])
def test_only_the_grouping_that_matters_is_kept(package, edition, value):
    text = """
        macro_rules! m {
            ($a:expr, $b:expr) => { ((($a) << 2) | ($b).len()) };
            (place $e:expr) => {{ $e }};
            (value) => {{ lock().get() }};
        }
        fn g() { f(m!(a + 1, *b)); m!(a, b) * 2; &m!(place a); f(m!(value)); }
    """
    package.program(text, edition).inline("m")
    expected = f"f(((a + 1) << 2) | (*b).len()); ((a << 2) | b.len()) * 2; &{{ a }}; {value};"
    assert package.text() == f"fn g() {{ {expected} }}\n"


@pytest.mark.parametrize(
    ("rules", "before", "after"),
    [
        ("() => { u8 }", "const A: bool = 1 as m!() < 3;", "const A: bool = (1 as u8) < 3;"),
        (
            "() => { 1 }",
            "cfg_select! { unix => { mod a; } _ => { const A: u8 = m!(); } }",
            "cfg_select! { unix => { mod a; } _ => { const A: u8 = 1; } }",
        ),
        (
            "($e:expr) => {{ let t = s.t; t * $e }}",
            "macro_rules! o { ($x:expr) => {{ let t = $x; m!(t) }} }\nconst A: u8 = o!(1);",
            "macro_rules! o { ($x:expr) => {{ let t = $x; { let t_1 = s.t; t_1 * t } }} }\n"
            "const A: u8 = o!(1);",
        ),
    ],
)
def test_the_place_of_a_call_decides_its_text(package, rules, before, after):
    package.program(f"macro_rules! m {{ {rules} }}\n{before}").write({"src/a.rs": "const B: u8 = m!();"})
    package.write({} if "mod a" in before else {"src/a.rs": ""})
    assert package.inline("m")["is_removed"] and package.text() == after


def test_a_muncher_is_not_unrolled_by_one_step_for_nothing(package):
    text = """\
        macro_rules! m { (go $($t:tt)*) => { 1 + m!($($t)*) }; () => { 0 }; (x $($t:tt)*) => { m!($($t)*) } }
        macro_rules! o { ($($t:tt)*) => { m!(go $($t)*) } }
        const A: u8 = o!(x x) + o!() + m!(go);
    """
    report = package.program(text).inline("m")
    assert [each["line"] for each in report["left"]] == [2]
    assert package.text() == dedent(text).replace("m!(go);", "(1 + 0);")
