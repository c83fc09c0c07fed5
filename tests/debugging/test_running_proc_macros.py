"""`--proc-macros`: the toolchain's server runs real macros, and rustc judges the result."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from plugin.proc_macros import toolchain_runner
from tests.projects import Project

MACROS = Path(__file__).with_name("proc_macro_crate.rs").read_text()


@pytest.fixture(scope="module")
def macros(tmp_path_factory):
    """One crate of edition 2021 and one target folder, so that it is built once."""
    shared = Project(tmp_path_factory.mktemp("shared"))
    return shared.package("magic", "[lib]\nproc-macro = true", lib=MACROS)


@pytest.fixture
def app(desk, macros, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(macros / "target"))
    dependency = f"[dependencies]\nmagic = {{ path = {json.dumps(str(macros / 'magic'))} }}"
    return desk.app(dependency, lib=None, edition="2024")


def expanded(app, code, *words):
    return app.write({"src/main.rs": code}).json("--proc-macros", *words)


def problems(data):
    return [(each["line"], each["message"]) for each in data["diagnostics"] if each["level"] == "error"]


def assert_behaves_the_same(app, code, command="run"):
    """Without the macros' crate, so that none can be left."""
    expected = app.write({"src/main.rs": code}).cargo(command, "-q")
    data = app.json("--proc-macros", *(["--tests"] if command == "test" else []))
    assert problems(data) == []
    assert data["proc_macros"] == []
    text = "\n".join(line for line in data["text"].split("\n") if not line.strip().startswith("use magic"))
    printed = app.app(lib=None, edition="2024").write({"src/main.rs": text}).cargo(command, "-q")
    assert printed.partition("finished in")[0] == expected.partition("finished in")[0]
    return data["text"]


def test_a_macro_is_given_what_rustc_gives_it(app):
    text = assert_behaves_the_same(
        app,
        """
        use magic::{Echo, seen};
        /// It's "documented".
        #[cfg(all())]
        #[derive(Clone)]
        #[cfg_attr(all(), derive(Echo, Default), echo(top))]
        #[cfg_attr(any(), echo(never))]
        #[derive(PartialEq)]
        enum Choice<#[cfg(any())] T, const N: usize = 1> {
            // A comment stays.
            #[default] #[echo] First,
            #[cfg(any())] Gone,
            #[cfg(all())] Pair(#[cfg(any())] u8, #[cfg_attr(all(), echo(field))] Vec<Vec<u8>>),
        }
        #[derive(Debug, Echo)] #[echo(a)] #[seen(1, "two")] #[derive(Clone)]
        struct Later { #[echo] #[cfg(all())] a: &'static str }
        #[cfg(all())] #[inline] #[cfg_attr(all(), seen)] #[cfg_attr(all(), cold)]
        fn inner() -> u8 { #[cfg(any())] let a = 1; 2 }
        macro_rules! make { ($(#[$m:meta])* $n:ident $t:ty) => {
            $(#[$m])* #[derive(Echo)] pub struct $n(#[echo($crate::A)] $t);
        } }
        make!(#[doc = "made"] Made &'static [u8]);
        fn main() {
            #[derive(Echo)] struct Local;
            println!("{ECHO_Choice}\\n{ECHO_Later}\\n{SEEN_Later}\\n{SEEN_inner}\\n{ECHO_Made}\\n{ECHO_Local}");
            println!("{:?} {}", Later { a: "a" }.clone(), Choice::<1>::default() == Choice::First);
            println!("{}", magic::tokens!(a::<'b>..=r#fn 1.5e3f32 0xFu8 b'a' br#"x"# c"y" "z"suffix 'é'));
        }
        """,
    )
    assert "// A comment stays." in text


def test_hygiene_editions_and_what_the_output_defines(app):
    text = assert_behaves_the_same(
        app,
        """
        use magic::Debug;
        #[derive(Debug, magic::Factory)] struct Task;
        macro_rules! outer { ($e:expr) => {{
            let x = 100;
            (magic::unhygienic!(x), magic::unhygienic!($e), magic::pass!($crate::helper(x) + x))
        }} }
        fn helper(a: i32) -> i32 { a }
        trait Speaks { #[magic::same] fn speak(&self) -> u32 { line!() } }
        #[magic::same] impl Speaks for Task {}
        #[magic::same] mod nested { pub fn four() -> u8 { magic::pass!(4) } }
        #[magic::same]
        fn main() {
            // Kept, since the macro passes the block on.
            let x = 1;
            println!("{} {} {:?}", magic::mixed!(x), magic::unhygienic!(x), outer!(x));
            println!("{} {:?} {} {}", magic::old_edition!(), Task, from_derive!(), inner!());
            println!("{} {} {}", Task.speak(), nested::four(), 3 * magic::pass!(1 + 1));
        }
        """,
    )
    assert "// Kept, since" in text
    assert "/* <- #[derive(magic::Factory)] */" in text


def test_no_two_calls_have_the_same_span(app):
    """defmt makes its symbols unique with a hash of one."""
    code = """
        macro_rules! many { ($($n:literal)*) => { [$(($n, magic::unique!()).1),*] } }
        fn main() {
            let spans = [many!(1 2), [magic::unique!(), magic::unique!()]].concat();
            println!("{}", std::collections::BTreeSet::from_iter(spans).len());
        }
    """
    assert_behaves_the_same(app, code)


def test_doc_comments_that_a_macro_parses_from_a_string_have_rustcs_text(app):
    code = """
        macro_rules! docs {
            ($(#[doc = $a:literal])* { $(#![doc = $b:literal])* } $(#[doc = $c:literal])*) => {
                [$($a,)* $($b,)* $($c,)*]
            };
        }
        fn main() { println!("{:?}", magic::commented!()); }
    """
    assert_behaves_the_same(app, code)


DOCS = "macro_rules! docs { ($(# $(!)? [doc = $text:literal])* $($name:ident)?) => { [$($text),*] } }"


def test_a_doc_comment_may_start_the_string_that_a_macro_parses(app):
    strings = ["///a\\nname", "///b\\n///c", "//!d\\n//!e", "/**f*/", "/// g", "///"]
    calls = "".join(f'println!("{{:?}}", magic::parsed!("{each}"));' for each in strings)
    assert_behaves_the_same(app, f"{DOCS} fn main() {{ {calls} }}")


def test_a_call_stays_if_its_doc_may_be_a_comment_or_a_literal(app):
    app.write({"src/main.rs": DOCS + 'fn main() { magic::parsed!("///alone"); }'})
    result = app.json("--proc-macros")
    assert [call["status"] for call in result["calls"]] == ["unnameable"]
    assert '"/alone" or a doc comment' in result["diagnostics"][0]["message"]


def test_test_attributes_stay_on_their_functions(app):
    code = """
        #[test] #[magic::seen] fn before() { assert!(SEEN_before.starts_with(":fn")) }
        #[magic::seen] #[test] fn after() { assert!(SEEN_after.starts_with(":#")) }
        fn main() {}
    """
    assert assert_behaves_the_same(app, code, "test").count("#[test]") == 2


def test_a_call_stays_where_the_result_could_differ(app):
    data = expanded(
        app,
        """
        macro_rules! twice { ($e:expr) => { magic::doubled!($e) } }
        #[derive(Debug)] #[magic::widened] struct Changed;
        fn main() {
            magic::text!(f(a, b));
            twice!(1 + 2);
            magic::text!(a + b); twice!(3);
        }
        """,
    )
    assert [line for line, _ in problems(data)] == [2, 4, 5]
    assert [call["status"] for call in data["calls"]] == ["unnameable"] * 3 + ["expanded"] * 2
    assert "#[derive(Debug)] #[magic::widened] struct Changed;" in data["text"]


@pytest.mark.parametrize("strip", ["false", "true"])
@pytest.mark.parametrize("method", ["line", "local_file"])
def test_a_macro_that_asks_for_its_place_is_not_run(desk, monkeypatch, strip, method):
    monkeypatch.setenv("CARGO_PROFILE_DEV_BUILD_OVERRIDE_STRIP", strip)
    source = """
        #[proc_macro] pub fn here(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            format!("{:?}", proc_macro::Span::call_site().METHOD()).len().to_string().parse().unwrap()
        }
    """.replace("METHOD", method)
    desk.app('[dependencies]\nown = { path = "own" }', lib="\nconst A: u8 = own::here!();")
    data = desk.package("own", "[lib]\nproc-macro = true", lib=source).json("--proc-macros")
    assert f"`Span::{method}`" in problems(data)[0][1]


def test_a_misbehaving_macro_costs_only_its_call(app, monkeypatch):
    kinds = ["panic", "crash", "print", "hang", "flood", "grow"]
    calls = "".join(f"magic::misbehave!({kind});\n" for kind in kinds)
    app.write({"src/main.rs": f"fn main() {{\n{calls}magic::blame!(fine\n  wrong);\nmagic::pass!(7); }}"})
    limits = {"PROC_MACRO_SECONDS": "3", "PROC_MACRO_MEMORY": "300000000", "FILE_BYTES": "1000000"}
    env = os.environ | {f"CBH_MAX_{name}": value for name, value in limits.items()}
    command = [sys.executable, "-m", "expander", "--proc-macros", "--json"]
    data = json.loads(subprocess.run(command, cwd=app, env=env, capture_output=True).stdout)
    said = dict(problems(data))
    assert list(said) == [2, 3, 5, 6, 7, 9]
    for line, words in zip(
        said, ["on purpose", "crashed", "SECONDS", "FILE_BYTES", "MEMORY", "not this"], strict=True
    ):
        assert words in said[line]
    assert "1; /* <- magic::misbehave!(print) */" in data["text"]
    assert "7; /* <- magic::pass!(7) */" in data["text"]


def test_no_result_is_stale_and_no_variable_is_shown(app, monkeypatch):
    app.write({"src/main.rs": "const A: &str = magic::file_and_variable!();"})
    for text in ("first", "second"):
        assert f'"{text}"' in app.write({"data.txt": text}).ask(file="src/main.rs", proc_macros=True).text
    monkeypatch.setenv("FOR_MACRO", "a-made-up-secret-value")
    ran = app.expand("--proc-macros")
    assert "made-up" not in ran.stdout + ran.stderr
    assert "FOR_MACRO" in ran.stderr


SELECTABLE = """
use magic::{Echo, Factory};
#[derive(Echo, Clone, Factory)]
#[echo]
struct Task;
#[magic::same]
fn main() { let _ = magic::pass!(magic::pass!(1)); }
"""


def test_every_option_combines_with_it(app):
    app.write({"src/main.rs": SELECTABLE})

    def text(*words):
        ran = app.expand("src/main.rs", "--proc-macros", *words)
        assert ran.status == 0, ran.stderr
        return ran.stdout

    assert "#[derive(Echo, Clone)]\n#[echo]\nstruct Task;" in text("--only", "Factory")
    assert "#[derive(Clone, Factory)]\nstruct Task;" in text("--skip", "Factory")
    assert "magic::pass!(magic::pass!(1)); }" in text("--depth", 1)
    assert "#[magic::same]\n" in text("--line", 2)
    assert "#[derive(Echo, Clone, Factory)]" in text("--line", 5)
    assert "ECHO_Task" in text("--item", "Task")
    assert text("--item", "Task").count("fn factory") == 1
    assert text("--item", "TaskFactory") == "pub struct TaskFactory;\n"
    assert text("--item", "Task::factory").startswith("pub fn factory")
    assert "ECHO_B" in text("--code", "#[derive(Echo)] struct B;")
    assert "\n+#[derive(Clone)]\n" in text("--diff")
    assert "#1 #[derive(Echo)] #[echo] struct Task;" in text("--trace")
    text("--html", "steps.html")
    assert "#[derive(Factory)]" in (app / "steps.html").read_text()
    calls = app.json("--proc-macros")["calls"]
    assert [call["name"] for call in calls][:3] == ["#[derive(Echo)]", "#[derive(Factory)]", "#[magic::same]"]
    assert "ECHO_Task" in calls[0]["expansion"]
    assert "struct TaskFactory" in text("--readable")
    assert "<- " not in text("--no-origin")
    assert "ECHO_Task" in text("--tests", "--offline", "--cfg", "x", "--all-features", "-p", "app")
    at_position = app.expand("src/main.rs:2:23", "--proc-macros").stdout
    assert "struct TaskFactory" in at_position
    assert "ECHO_Task" not in at_position
    assert "line 2: #[derive(Factory)] (magic" in app.ask(file="src/main.rs", line=2, proc_macros=True).text


def test_a_missing_macro_or_a_broken_crate_is_reported(desk):
    code = "#[derive(Nowhere)] #[helper] struct A;\n#[nowhere] fn f() {}\n"
    code += "const B: u8 = own::a!(); fn broken( -> ) {}"
    desk.app('[dependencies]\nown = { path = "own" }', lib=code)
    desk.package("own", "[lib]\nproc-macro = true", lib="#[proc_macro] pub fn a() { missing() }")
    said = dict(problems(desk.json("--proc-macros")))
    assert "cannot find the proc macro `#[derive(Nowhere)]`" in said[1]
    assert "cannot find the proc macro `#[nowhere]`" in said[2]
    assert "own was not built" in said[3]


def compiled(desk, *words):
    messages = map(json.loads, desk.cargo(*words, "--message-format=json").splitlines())
    return {each["target"]["name"] for each in messages if each.get("fresh") is False}


def test_only_the_called_crates_are_built_and_cargo_shares_them(desk):
    dependencies = '[dependencies]\nthiserror = "2"\nseq-macro = "0.3"\nasync-trait = "0.1"'
    desk.app(dependencies, lib='#[derive(Debug, thiserror::Error)] #[error("e")] pub struct E;').cargo(
        "fetch"
    )
    assert "impl ::core::fmt::Display for E" in desk.expand("--proc-macros").stdout
    assert [file.name.partition("-")[0] for file in desk.path.glob("target/debug/deps/*.so")] in (
        ["libthiserror_impl"],
        [],  # another system's libraries
    )
    built = compiled(desk, "check")
    assert "seq_macro" in built
    assert built.isdisjoint({"syn", "proc_macro2", "thiserror_impl"})
    assert "fn fmt" in desk.expand("--compiler").stdout
    assert compiled(desk, "check") == set()
    assert sorted(file.name for file in desk.path.iterdir()) == ["Cargo.lock", "Cargo.toml", "src", "target"]


def test_it_is_refused_without_the_right_to_build_or_a_server(app, monkeypatch, tmp_path):
    app.write({"src/main.rs": SELECTABLE})
    assert "read-only" in app.ask(read_only=True, proc_macros=True).text
    monkeypatch.setattr(toolchain_runner, "find_sysroot", lambda *_: str(tmp_path / "sysroot"))
    ran = app.expand("--proc-macros")
    assert ran.status != 0
    assert "has no rust-analyzer-proc-macro-srv" in ran.stderr
    assert "--compiler" in ran.stderr
    if shutil.which("sh") and os.name != "nt":
        server = Project(tmp_path / "sysroot" / "libexec")
        server.write(
            {"rust-analyzer-proc-macro-srv": "#!/bin/sh\nread line; echo '{\"ApiVersionCheck\":99}'"}
        )
        (server / "rust-analyzer-proc-macro-srv").chmod(0o755)
        ran = app.expand("--proc-macros")
        assert "version 99" in ran.stderr
        assert "--compiler" in ran.stderr


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a sandbox is a shell script")
def test_the_build_and_the_server_start_in_the_sandbox_and_progress_is_shown(app):
    app.write({"src/main.rs": SELECTABLE})
    started, said = app / "started", []
    sandbox = ("sh", "-c", 'echo "$@" >> "$0"; exec "$@"', str(started))
    context = {"sandbox": sandbox, "progress": said.append}
    result, _ = app.call("expand", "src/main.rs", proc_macros=True, context=context)
    assert "ECHO_Task" in result.text
    assert [Path(line.split()[0]).name for line in started.read_text().splitlines()] == [
        "cargo",
        "rust-analyzer-proc-macro-srv",
    ]
    assert said[0] == "Building magic"


def test_an_edit_to_the_workspaces_own_macro_is_seen(desk):
    desk.app('[dependencies]\nown = { path = "own" }', lib="const A: u8 = own::a!();\nfn f() -> No { 1 + }")
    signature = "#[proc_macro] pub fn a(_: proc_macro::TokenStream) -> proc_macro::TokenStream"
    for value in ("1", "22"):
        desk.package("own", "[lib]\nproc-macro = true", lib=f'{signature} {{ "{value}".parse().unwrap() }}')
        assert f"const A: u8 = {value} " in desk.expand("--proc-macros").stdout


def test_a_profile_may_use_the_workspaces_unstable_cargo_features(desk, monkeypatch):
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")
    tables = '[dependencies]\nown = { path = "own" }\n[profile.dev]\nrustflags = ["-Cdebuginfo=0"]'
    manifest = desk.app(tables, lib="const A: u8 = own::a!();") / "Cargo.toml"
    manifest.write_text('cargo-features = ["profile-rustflags"]\n' + manifest.read_text())
    signature = "#[proc_macro] pub fn a(_: proc_macro::TokenStream) -> proc_macro::TokenStream"
    desk.package("own", "[lib]\nproc-macro = true", lib=f'{signature} {{ "1".parse().unwrap() }}')
    assert "const A: u8 = 1 " in desk.expand("--proc-macros").stdout


def test_an_alias_of_a_module_with_no_name_is_spelled_out(app):
    """As `futures::join!` has one."""
    rules = """
        pub mod parts { pub fn one() -> u8 { 1 } }
        pub mod hidden { pub use crate::parts; pub use core::option::Option::Some; pub fn secret() {} }
        #[macro_export] macro_rules! with { ($($code:tt)*) => {{ use $crate::hidden as h; $($code)* }} }
    """
    app.package("inner", lib=rules)
    app.package(
        "facade", '[dependencies]\ninner = { path = "../inner" }', lib="pub use inner::{parts, with};"
    )
    app.write({"Cargo.toml": (app / "Cargo.toml").read_text() + 'facade = { path = "facade" }'})
    code = """fn main() {
        println!("{:?}", facade::with!(magic::pass!(h::Some(h::parts::one()))));
        facade::with!(h::secret());
    }"""
    data = expanded(app, code)
    assert "::core::option::Option::Some(::facade::parts::one())" in data["text"]
    assert [line for line, _ in problems(data)] == [3]
    assert app.write({"src/main.rs": data["text"]}).cargo("run", "-q") == "Some(1)\n"


def test_older_code_in_an_input_is_exact_or_stays(app):
    rules = """
        #[macro_export] macro_rules! tail { () => {
            magic::pass!({ let guard = $crate::make(); $crate::make().len() })
        } }
        #[macro_export] macro_rules! closure { ($s:ident) => { magic::pass!(x => move || $s.0.len()) } }
        #[macro_export] macro_rules! plain { ($e:tt) => { magic::pass!({ let a = $e; a + 1 }) } }
        #[macro_export] macro_rules! item { () => {
            fn made() -> u8 { let a; a = Some({ struct S; $crate::make().len() as u8 }); a.unwrap() }
        } }
        pub fn make() -> String { String::new() }
    """
    manifest = (app / "Cargo.toml").read_text() + 'old = { path = "old" }'
    app.package("old", lib=rules, edition="2018").write({"Cargo.toml": manifest})
    code = "fn main() {\nold::tail!();\nlet s = (String::new(), 2); old::closure!(s);\n"
    code += "old::plain!(1); }\nold::item!();"
    data = app.write({"src/main.rs": code}).json()
    assert [call["status"] for call in data["calls"]] == ["unnameable", "unnameable", "expanded", "expanded"]
    assert "cannot be rewritten in the input of `pass!`" in problems(data)[0][1]
    assert "a = Some(::old::make().len() as u8);" in data["text"]
