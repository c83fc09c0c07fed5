"""What can and cannot be known before a package's build script has run."""

MANIFEST = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
SCRIPT = 'fn main() { if std::env::var("X").is_ok() { println!("cargo:rustc-cfg=fast"); } }'


def test_definitions_that_an_unknown_cfg_chooses_between_may_agree(expand):
    main = """
#[cfg(fast)] macro_rules! speed { (low) => { 1 }; (high) => { 9 }; }
#[cfg(not(fast))] macro_rules! speed { (low) => { 1 }; (high) => { 2 }; }
fn main() { let _ = (speed!(low), speed!(high)); }
"""
    files = {"Cargo.toml": MANIFEST.format("app"), "build.rs": SCRIPT, "src/main.rs": main}
    report = expand(files, "src/main.rs")
    assert "let _ = (1, speed!(high));" in report.text
    assert [call.status for call in report.calls] == ["expanded", "unknown-cfg"]


def test_a_macro_that_a_build_script_may_write_asks_for_a_build(expand):
    files = {
        "Cargo.toml": MANIFEST.format("app") + '[dependencies]\natoms = { path = "atoms" }\n',
        "src/main.rs": "fn main() { atoms::atom!(a); }",
        "atoms/Cargo.toml": MANIFEST.format("atoms"),
        "atoms/build.rs": "fn main() {}",
        "atoms/src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/atoms.rs"));',
    }
    (diagnostic,) = expand(files, "src/main.rs").diagnostics
    assert "`atoms` may define it in code that its build script makes" in diagnostic.notes[0]
    assert "cargo check" in diagnostic.help
