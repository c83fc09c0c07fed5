"""Finding definitions across the files of a crate, and in its dependencies."""

import json

import pytest

LOCAL = "pub const C: u8 = local!();"
FILES = {
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n[features]\nextra = []\n'
    '[dependencies]\ntools = { path = "tools" }\n[workspace]',
    "tools/Cargo.toml": '[package]\nname = "tools"\nversion = "0.1.0"\nedition = "2021"',
    "tools/src/lib.rs": """
        #[macro_export] macro_rules! one { () => { $crate::two!() - 1 }; }
        #[macro_export] macro_rules! two { () => { 2 }; }
        #[macro_export] macro_rules! demand { () => { assert!($crate::holds()) }; }
        const _: () = { #[macro_export] macro_rules! inner { () => { 9 }; } };
        pub mod aliases { pub use crate::two as deux; }
    """,
    "src/main.rs": """
        #[macro_use(one, demand)] extern crate tools as t;
        mod early;
        #[macro_use] mod macros;
        mod a;
        #[path = "with space/x.rs"] mod x;
        #[cfg_attr(all(), path = "chosen.rs")] #[cfg_attr(any(), path = "absent.rs")] mod system;
        #[cfg(feature = "extra")] mod extra;
        #[cfg(test)] mod tests;
        macro_rules! declare { ($name:ident) => { mod $name; }; }
        declare!(late);
        include!("included.rs");
    """,
    "src/macros.rs": "macro_rules! local { () => { 7 }; }",
    "src/included.rs": "macro_rules! included { () => { 8 }; }",
    "src/a.rs": "pub use t::aliases::deux; mod b;",
    "src/a/b/mod.rs": '#[path = "d.rs"] mod c; const S: &str = include_str!("d.rs");',
    **{
        f"src/{name}.rs": LOCAL
        for name in ("early", "a/b/d", "with space/x", "chosen", "extra", "tests", "late")
    },
}


@pytest.mark.parametrize("name", ["a/b/d", "with space/x", "chosen", "tests", "late"])
def test_a_file_sees_the_macros_above_its_module(expand, name):
    report = expand(FILES, f"src/{name}.rs")
    assert (report.text, report.diagnostics) == ("pub const C: u8 = 7;", [])


def test_a_file_does_not_see_the_macros_below_its_module(expand):
    report = expand(FILES, "src/early.rs")
    assert (report.text, report.counts) == (LOCAL, {"unresolved": 1})


def test_an_inactive_file_is_expanded_with_a_warning(expand):
    report = expand(FILES, "src/extra.rs")
    assert report.text == "pub const C: u8 = 7;"
    assert [each.level for each in report.diagnostics] == ["warning"]
    assert not expand(FILES, "src/extra.rs", features=("extra",)).diagnostics


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("one!()", "2 - 1"),
        ("two!()", "two!()"),
        ("::t::two!()", "2"),
        ("a::deux!()", "2"),
        ("t::inner!()", "9"),
        ("included!()", "8"),
        ("demand!()", 'assert!(::t::holds(), "assertion failed: ::tools::holds()")'),
    ],
)
def test_a_2015_crate_reaches_macros(expand, call, expected):
    report = expand(FILES, "src/main.rs", code=f"const C: T = {call};")
    assert (report.text, report.ok) == (f"const C: T = {expected};", call != expected)


def test_a_whole_crate_has_its_modules_inlined_and_their_paths_rebased(expand):
    report = expand(FILES, None, item="a")
    assert " ".join(report.text.split()) == (
        "mod a { pub use t::aliases::deux; mod b { mod c { pub const C: u8 = 7; } "
        'const S: &str = include_str!("a/b/d.rs"); } }'
    )


def test_a_file_that_opens_itself_with_macro_use_serves_later_modules(expand):
    files = {
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n',
        "src/main.rs": "mod macros;\nmod user;\nfn main() {}",
        "src/macros.rs": "#![macro_use]\nmacro_rules! seven { () => { 7 }; }",
        "src/user.rs": "const N: u8 = seven!();",
    }
    assert "const N: u8 = 7;" in expand(files, None).text
    assert expand(files, "src/user.rs").text == "const N: u8 = 7;"


def test_an_included_file_keeps_its_comments(expand):
    included = "// Tables.\nconst A: u8 = local!(); // first\n\nconst B: u8 = 2; // last\n"
    main = 'macro_rules! local { () => { 7 }; }\ninclude!("t.rs"); fn f() {}\n#[cfg(unix)] include!("u.rs");'
    files = {
        "Cargo.toml": FILES["Cargo.toml"].split("[features]")[0],
        "src/main.rs": main,
        "src/t.rs": included,
    }
    text = expand({**files, "src/u.rs": "const C: u8 = 3;"}, None, target="x86_64-unknown-linux-gnu").text
    assert included.replace("local!()", "7") + " fn f() {}\n#[cfg(unix)]\nconst C: u8 = 3;" in text


def test_a_file_included_by_its_absolute_path_is_named_so(expand, tmp_path):
    main = 'include!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/t.rs"));'
    files = {"Cargo.toml": FILES["Cargo.toml"].split("[features]")[0], "src/main.rs": main}
    text = expand({**files, "src/t.rs": "const F: &str = file!();"}, None).text
    assert text == f"const F: &str = {json.dumps(f'{tmp_path}/src/t.rs')};"


def test_a_call_that_passes_dollar_crate_as_one_token_is_expanded_further(expand):
    tools = """
        #[macro_export] macro_rules! m { () => { $crate::n!($crate) + $crate::e!($crate::N) }; }
        #[macro_export] macro_rules! n { ($c:ident) => { $c::N }; }
        #[macro_export] macro_rules! e { ($e:expr) => { $e }; }
    """
    files = {
        **FILES,
        "tools/src/lib.rs": tools,
        "src/main.rs": "extern crate tools; const C: u8 = tools::m!();",
    }
    assert expand(files, "src/main.rs", depth=1).text.endswith("= ::tools::N + ::tools::e!(::tools::N);")


def test_a_file_is_found_under_another_name(expand, tmp_path):
    expand(FILES, "src/chosen.rs")
    (tmp_path / "src/alias.rs").hardlink_to(tmp_path / "src/chosen.rs")
    report = expand({}, "src/alias.rs")
    assert (report.text, report.diagnostics) == ("pub const C: u8 = 7;", [])
