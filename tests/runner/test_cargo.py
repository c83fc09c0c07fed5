"""The operations against the real Cargo."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from grammar.errors import CbhError
from plugin.building.compiler_expansion import compiler_expansion
from plugin.building.pipeline import run_cargo
from plugin.cli import main
from plugin.operation import Context
from plugin.runner.guard import RefusedError
from plugin.runner.result_text import text

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'


def cargo(line, root, timeout=120):
    return run_cargo(line.split(), Context(str(root)), timeout)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_check(project, monkeypatch, capfd, line_end):
    source = 'fn main() {\n    let größe: i32 = "a";\n    HashMap::<u8, u8>::new();\n}\nuse std::fs;\n'
    monkeypatch.chdir(project({"src/main.rs": source.replace("\n", line_end)}))
    assert main(["check", "--all-targets"]) == 1
    lines = capfd.readouterr().out.splitlines()
    assert lines[:5] == [
        "cargo check failed (exit 101): 2 errors, 1 warning",
        "error [E0308] src/main.rs:2:22 mismatched types",
        '  2 | let größe: i32 = "a";',
        '  2:22 `"a"`: expected `i32`, found `&str`',
        "  2:16 `i32`: expected due to this",
    ]
    assert any(line.endswith("insert `use std::collections::HashMap;` at 5:1") for line in lines)
    assert main(["check", "--json"]) == 1
    result = json.loads(capfd.readouterr().out)
    assert (result["ok"], result["exit_code"]) == (False, 101)
    assert [(d["level"], d["code"], d["file"], d["line"]) for d in result["diagnostics"]] == [
        ("error", "E0308", "src/main.rs", 2),
        ("error", "E0433", "src/main.rs", 3),
        ("warning", "unused_imports", "src/main.rs", 5),
    ]


def test_errors_in_macros_lead_to_each_call(project):
    source = """
        macro_rules! inner { ($e:expr) => { $e.absent() } }
        macro_rules! outer { ($e:expr) => { inner!($e) } }
        #[derive(PartialEq)] struct S;
        fn main() {
            outer!(1u8);
            outer!(2u8);
            assert_eq!(S, S);
        }
    """
    result = cargo("check", project({"src/main.rs": source}))
    assert [(d.code, d.line) for d in result.diagnostics] == [("E0599", 1), ("E0599", 1), ("E0277", 7)]
    assert [span.line for span in result.diagnostics[1].primary.outwards()] == [1, 2, 6]
    assert "in outer!, called at src/main.rs:6:5: outer!(2u8);" in text(result)


def test_warnings_never_push_an_error_out(project):
    warnings = "".join(f"pub fn f{n}() {{ (({n})); }}\n" for n in range(300))
    errors = "".join(f"pub fn g{n}() -> u8 {{ true }}\n" for n in range(60))
    unused = "use std::fs as _;\n" * 300
    result = cargo("check", project({"src/lib.rs": unused + warnings + errors}))
    report = text(result)
    assert result.errors == report.count("error [E0308]") == 60 and result.warnings >= 300
    assert len(report) < 8000 and "warnings cut ...]" in report
    with open(report.rpartition("Full output: ")[2], encoding="utf-8") as log:
        assert log.read().count("warning: unused import") == 300


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Cargo.toml": "[package]\nname = "}, "error Cargo.toml:2:8 "),
        ({"build.rs": 'fn main() { panic!("no compiler") }'}, "no compiler"),
        ({"src/main.rs": 'extern "C" { fn absent(); }\nfn main() { unsafe { absent() } }'}, "absent"),
    ],
)
def test_failures_outside_the_source(project, files, expected):
    result = cargo("build", project({"src/main.rs": "fn main() {}", **files}))
    assert (result.ok, result.errors, result.diagnostics[0].level) == (False, 1, "error")
    assert text(result).startswith("cargo build failed") and expected in text(result)


TESTS = """
    /// ```
    /// assert!(false, "in the docs");
    /// ```
    pub fn documented() {}
    #[test] fn passes() {}
    #[test] #[ignore] fn ignored() {}
    #[test] fn unequal() { println!("hello"); assert_eq!(1, 2); }
    #[test] #[should_panic] fn calm() {}
    #[test] fn returns() -> Result<(), u8> { Err(7) }
"""
ENDLESS = "#[test] #[allow(warnings)] fn endless() { fn f(n: u64) -> u64 { f(n + 1) + 1 } f(0); }"


@pytest.mark.parametrize("backtrace", ["0", "1"])
def test_failed_tests(project, monkeypatch, backtrace):
    monkeypatch.setenv("RUST_BACKTRACE", backtrace)
    root = project({"src/lib.rs": TESTS, "tests/deep.rs": ENDLESS})
    result = cargo("test --no-fail-fast", root)
    unequal = ("unequal", "src/lib.rs", 7, 43, "assertion `left == right` failed\n  left: 1\n right: 2")
    assert result.tests[:3] == (1, 5, 1)
    assert [failure[:5] for failure in result.tests.failures] == [
        ("calm", "src/lib.rs", 8, 28, "note: test did not panic as expected at src/lib.rs:8:28"),
        ("endless", None, None, None, "overflowed its stack, which ended the remaining tests"),
        ("returns", None, None, None, "Error: 7"),
        ("src/lib.rs - documented (line 1)", "src/lib.rs", 1, None, "in the docs"),
        unequal,
    ]
    assert "  printed: hello" in text(result)
    assert cargo("test --lib unequal -- --nocapture", root).tests.failures[0][:5] == unequal


CRASH = """
    #[test] fn a() {}
    #[test] fn b() { panic!() }
    #[test] fn c() { std::fs::write("reached", "").unwrap(); END; }
"""


@pytest.mark.parametrize("end", ["std::process::abort()", "loop { std::thread::park() }"])
def test_a_test_program_that_ends_early(project, end):
    root = project({"src/lib.rs": "#[test] fn fine() {}", "tests/t.rs": CRASH.replace("END", end)})
    context = Context(str(root), cancelled=lambda: "park" in end and (root / "reached").exists())
    result = run_cargo(["test", "--no-fail-fast", "--", "--test-threads=1"], context)
    assert (*result.tests[:3], result.tests.is_complete) == (2, 2, 0, False)
    assert text(result).splitlines()[2:4] == [
        "failed [b] its message was lost with the program: run this test alone",
        "failed [c] was still running when the program ended",
    ]


def test_reports_keep_to_what_matters(project, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    long = "#[test] fn long() { let mut b = vec![1; 3000]; b[2000] = 7; assert_eq!(vec![1; 3000], b) }"
    root = project({"src/lib.rs": TESTS + long, "src/main.rs": "fn main() { None::<u8>.unwrap(); }"})
    report = text(cargo("test --lib long", root))
    assert "equal characters cut" in report and "1, 7, 1" in report and len(report) < 1400
    assert cargo("test --doc", root).tests.failures[0].output == ""
    assert text(cargo("test --lib absent", root)).startswith("cargo test succeeded: no test ran")
    report = text(cargo("run -- -v", root))
    assert "demo::main" in report and "/rustc/" not in report and "Finished" not in report

    project({"src/main.rs": 'extern "C" { fn absent(); }\nfn main() { unsafe { absent() } }'})
    report = text(cargo("build", root))
    assert "absent" in report and '"-' not in report
    script = r'fn main() { let x = 1; println!("cargo:rerun-if-env-changed=C\nC = None\nno cc"); panic!() }'
    report = text(cargo("build", project({"build.rs": script})))
    assert report.count("failed to run custom") == 1 and "--- stdout\n  no cc\n" in report


def test_advice_that_lints_share_is_given_once(project):
    root = project({"src/lib.rs": "#[cfg(odd)] fn a() {}\n#[cfg(odd)] fn b() {}\npub fn c() -> u8 { 1 }"})
    report = text(cargo("clippy -- -W clippy::pedantic", root))
    assert report.count("to the top of the `build.rs`") == 1 and "must_use" in report
    assert "http" not in report and "to override" not in report


def test_a_program_cannot_pass_for_the_compiler_and_stops_at_the_timeout(project):
    source = r"""fn main() {
        println!("{}", r#"{"reason":"build-finished","success":false}"#);
        eprintln!("    Checking in");
        if std::env::args().len() > 1 { std::thread::park() }
    }"""
    root = project({"src/main.rs": source})
    result = cargo("run", root)
    assert result.ok and result.built and text(result).endswith("stderr:\n    Checking in")
    result = cargo("run wait", root, timeout=2)
    assert result.stopped == "timeout" and "build-finished" in result.stdout


def test_paths_in_a_member_say_where_they_start(project):
    files = {"Cargo.toml": '[workspace]\nmembers = ["a"]', "a/Cargo.toml": PACKAGE.format("a")}
    root = project({**files, "a/src/lib.rs": "fn"})
    result = cargo("check", root / "a")
    assert (result.root, result.diagnostics[0].file) == (str(root), os.path.join("a", "src", "lib.rs"))


def test_an_alias_cannot_replace_fmt_or_clippy(project):
    config = '[alias]\nfmt = "new replaced"\nclippy = "new replaced"\nc = "new replaced"'
    root = project({".cargo/config.toml": config, "src/lib.rs": "pub fn f()->u8{return 1;}"})
    assert cargo("fmt", root).ok and cargo("c", root).ok
    assert cargo("clippy -- -D warnings", root).diagnostics[0].code == "clippy::needless_return"
    assert (root / "src/lib.rs").read_text().startswith("pub fn f() -> u8 {\n")
    assert not (root / "replaced").exists()


def test_clean_deletes_only_what_cargo_made(project):
    root = project({"src/lib.rs": "", ".cargo/config.toml": 'build.target-dir = "out"'})
    assert cargo("check", root).ok and cargo("clean", root).ok and not (root / "out").exists()
    (root / ".cargo/config.toml").write_text('build.target-dir = "src"')
    with pytest.raises(RefusedError, match="Cargo did not create"):
        cargo("clean", root)
    assert (root / "src/lib.rs").exists()


def test_the_remaining_subcommands(tmp_path):
    for line in ("new app --vcs none", "new app/part --lib --vcs none"):
        assert cargo(line, tmp_path).ok
    lines = (
        "add --path part|fetch|update|tree -i part|doc --no-deps|fix --allow-no-vcs|bench --no-run|rm part"
    )
    for line in lines.split("|"):
        assert cargo(line, tmp_path / "app").ok, line
    assert json.loads(cargo("metadata", tmp_path / "app").stdout)["packages"][0]["name"] == "app"


def test_compiler_expansion(project):
    derive = """
        use proc_macro::TokenStream;
        #[proc_macro_derive(Hello)]
        pub fn hello(_: TokenStream) -> TokenStream { "fn derived() {}".parse().unwrap() }
    """
    root = project(
        {
            "Cargo.toml": PACKAGE.format("demo") + '[dependencies]\nd.path = "d"\n[features]\non = []',
            "d/Cargo.toml": PACKAGE.format("d") + "[lib]\nproc-macro = true",
            "d/src/lib.rs": derive,
            "src/lib.rs": '#[cfg(feature = "on")] #[derive(d::Hello)] struct S; #[cfg(test)] struct Tested;',
            "src/main.rs": "fn main( {",
        }
    )
    context = Context(str(root))
    for _ in range(2):  # Cargo must not take the second for fresh, and print nothing
        expansion = compiler_expansion(context, features=["on"])
        assert "fn derived() {}" in expansion.text and not expansion.errors
    assert "Tested" in compiler_expansion(context, cfg_test=True).text
    with pytest.raises(CbhError, match="unclosed delimiter"):
        compiler_expansion(context, kind="bin", name="demo")
    with pytest.raises(CbhError, match="package"):
        compiler_expansion(context, package="--config=build.rustc='x'")


def test_a_terminal_sees_the_output_while_the_program_runs(project):
    root = project(
        {
            "src/main.rs": """
            fn main() {
                println!("\\x1b[2Jlistening");
                while !std::path::Path::new("stop").exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                eprintln!("goodbye");
            }
            """
        }
    )
    ours, theirs = pty.openpty()
    script = "import sys, plugin.cli; sys.exit(plugin.cli.main(['cargo', '--timeout=60', 'run']))"
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, stdout=theirs, stderr=theirs) as cbh:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with EIO
            while chunk := os.read(ours, 4096):
                shown += chunk
                if b"listening" in shown:
                    (root / "stop").touch()
    os.close(ours)
    assert cbh.returncode == 0
    assert (shown.count(b"listening"), shown.count(b"goodbye")) == (1, 1)
    assert b"2J" not in shown
    assert shown.rstrip().endswith(b"cargo run succeeded: 0 errors")
