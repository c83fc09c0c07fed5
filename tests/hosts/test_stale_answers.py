"""Whatever an answer came from may change, and the next answer follows: in the terminal and in a server."""

import os
import time
from contextlib import ExitStack

import pytest

from resolver.cargo.platforms import host_triple
from tests.hosts.serving import cbh, pooled
from tests.projects import Project

TOOLS = {
    "expand": lambda file: ("cargo_expand", {"file": file}),
    "read": lambda item: ("cargo_read", {"item": item}),
    "search": lambda query: ("cargo_search", {"query": query}),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CARGO_TARGET_DIR", raising=False)
    return Project(tmp_path.resolve() / "my project")


@pytest.fixture(params=["terminal", "server"])
def ask(request, project, monkeypatch, tmp_path):
    """The server starts at the first question, and stays."""
    monkeypatch.setenv("RUST_SRC_PATH", str(tmp_path / "no std"))
    servers = []

    def put(command, word):
        if request.param == "terminal":
            return cbh(project, command, word)
        if not servers:
            servers.append(stack.enter_context(pooled(project)))
        tool, arguments = TOOLS[command](word)
        return servers[0](tool, **arguments)

    with ExitStack() as stack:
        yield put


def with_dependency(project, lib):
    return project.app('[workspace]\nexclude = ["dep"]\n[dependencies]\ndep.path = "dep"').package(
        "dep", lib=lib
    )


def test_search_after_a_published_crates_build_script_has_run(project, ask):
    project.app('[dependencies]\ntypenum = "=1.17.0"').cargo("fetch")
    assert "typenum::U1024 (" not in ask("search", "U1024")
    project.cargo("check")
    assert "typenum::U1024 (" in ask("search", "U1024")


def test_a_changed_env_table(project, ask):
    with_dependency(project, 'include!(env!("PART"));')
    project.write({"dep/src/a.rs": "pub fn part_one() {}", "dep/src/b.rs": "pub fn part_two() {}"})
    for file, name in (("a.rs", "dep::part_one"), ("b.rs", "dep::part_two")):
        project.write({".cargo/config.toml": f'env.PART = "{file}"'})
        assert name in ask("search", "part")
        assert name.removeprefix("dep::") in ask("read", "dep")


def test_a_file_that_include_lacked(project, ask):
    with_dependency(project, 'include!("../late.in");').write({"src/lib.rs": "const N: u8 = dep::late!();"})
    assert "dep::late_item" not in ask("search", "late_item")
    assert "late_item" not in ask("read", "dep")
    assert "= 7" not in ask("expand", "src/lib.rs")
    project.write({"dep/late.in": "pub fn late_item() {} #[macro_export] macro_rules! late { () => { 7 } }"})
    assert "dep::late_item" in ask("search", "late_item")
    assert "late_item" in ask("read", "dep")
    assert "= 7" in ask("expand", "src/lib.rs")


def test_a_second_file_for_a_module(project, ask):
    project.app(lib="#[macro_use] pub mod b;\nconst N: u8 = seven!();")
    project.write({"src/b/mod.rs": "pub fn in_folder() {} macro_rules! seven { () => { 7 } }"})
    assert "= 7" in ask("expand", "src/lib.rs")
    assert "b::in_folder" in ask("search", "in_folder")
    project.write({"src/b.rs": ""})
    assert "= 7" not in ask("expand", "src/lib.rs")
    assert "has two files" in ask("read", "crate::b::in_folder")
    assert "b::in_folder" not in ask("search", "in_folder")


def test_a_path_dependency_replaced_with_the_same_size_and_time(project, ask):
    lib = "pub fn item_{0}() {{}} #[macro_export] macro_rules! number {{ () => {{ {0} }} }}"
    with_dependency(project, lib.format(1)).write({"src/lib.rs": "const N: u8 = dep::number!();"})
    file = project / "dep/src/lib.rs"
    before = file.stat()
    time.sleep(2.1)  # until then its status is not trusted anyway
    for number in (1, 2):
        assert f"dep::item_{number}" in ask("search", "item")
        assert f"item_{number}" in ask("read", "dep")
        assert f"= {number}" in ask("expand", "src/lib.rs")
        file.write_text(lib.format(2))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


SCRIPT = """
fn main() {{
    let text = std::fs::read_to_string("data/name.txt").unwrap_or("none".into());
    let name = "made_".to_owned() + &text + &std::env::var("SUFFIX").unwrap_or_default();
    let code = "pub fn NAME() {{}} macro_rules! made {{ () => {{ NAME }} }}".replace("NAME", &name);
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", code).unwrap();
    println!("{directive}");
}}
"""


@pytest.mark.parametrize(
    ("directive", "file", "text", "name"),
    [
        ("", "data/name.txt", "new", "made_new"),
        ("cargo:rerun-if-changed=data/name.txt", "data/name.txt", None, "made_none"),
        ("cargo:rerun-if-changed=data", "data/name.txt", None, "made_none"),
        ("cargo:rerun-if-env-changed=SUFFIX", ".cargo/config.toml", 'env.SUFFIX = "er"', "made_older"),
    ],
    ids=["watches nothing", "deleted file", "deleted from a folder", "variable"],
)
def test_a_build_scripts_input(project, ask, directive, file, text, name):
    project.app(lib='include!(concat!(env!("OUT_DIR"), "/made.rs"));\nconst F: fn() = made!();')
    project.write({"build.rs": SCRIPT.format(directive=directive), "data/name.txt": "old"}).cargo("check")

    def shows(item):
        answers = ask("expand", "src/lib.rs"), ask("read", "crate"), ask("search", "made")
        return {item in answer for answer in answers}

    assert shows("made_old") == {True}
    if text is None:
        (project / file).unlink()
    else:
        project.write({file: text})
    assert shows("made_old") == {False}
    project.cargo("check")
    assert shows(name) == {True}


def test_installing_rust_src_and_changing_the_toolchain(project, ask, tmp_path, monkeypatch):
    rustup = Project(tmp_path / "rustup")

    def install(toolchain, version):
        lib = f"toolchains/{toolchain}-{host_triple()}/lib/rustlib"
        manifest = f'[pkg.rustc]\nversion = "1.{version}.0 (abc123 2025-01-01)"'
        rustup.write({f"{lib}/multirust-channel-manifest.toml": manifest})
        for name in ("core", "alloc", "std"):
            rustup.write({f"{lib}/src/rust/library/{name}/src/lib.rs": f"pub fn since_{version}() {{}}"})

    def shows(item):
        return {item in answer for answer in (ask("read", "std"), ask("search", "since"))}

    monkeypatch.setenv("RUSTUP_HOME", str(rustup.write({"settings.toml": 'default_toolchain = "stable"'})))
    monkeypatch.setenv("PATH", "")
    for name in ("RUST_SRC_PATH", "RUSTUP_TOOLCHAIN", "RUSTC"):
        monkeypatch.delenv(name, raising=False)
    project.app()
    assert "rustup component add rust-src" in ask("read", "std")
    assert shows("since_90") == {False}
    install("stable", 90)
    assert shows("since_90") == {True}
    install("stable", 91)  # as `rustup update` does
    assert shows("since_91") == {True}
    install("beta", 92)
    rustup.write({"settings.toml": 'default_toolchain = "beta"'})
    assert shows("since_92") == {True}
    project.write({"rust-toolchain.toml": 'toolchain.channel = "stable"'})
    assert shows("since_91") == {True}


def test_a_macro_exported_from_inside_a_function(project, ask):
    definition = "macro_rules! vec { () => { 7 } }"
    lib = "macro_rules! one { () => { 1 } }\nfn f() { INNER }\nfn g() { one!(); vec![]; }\n"
    project.app(lib=lib.replace("INNER", definition))
    assert "7; /* <-" not in ask("expand", "src/lib.rs")
    project.write({"src/lib.rs": lib.replace("INNER", f"#[macro_export] {definition}")})
    assert "7; /* <-" in ask("expand", "src/lib.rs")


def test_an_include_whose_path_has_its_line(project, ask):
    lib = 'include!(concat!("part", line!(), ".rs"));\nconst N: u8 = part!();'
    project.app(lib=lib).write(
        {f"src/part{n}.rs": f"macro_rules! part {{ () => {{ {n}0 }} }}" for n in (1, 2)}
    )
    assert "= 10" in ask("expand", "src/lib.rs")
    project.write({"src/lib.rs": "// one line down\n" + lib})
    assert "= 20" in ask("expand", "src/lib.rs")


def test_an_included_expression_whose_path_has_its_line(project, ask):
    lib = 'fn f() -> u8 { include!(concat!("part", line!(), ".rs")) }\nmacro_rules! m { () => { 0 } }'
    project.app(lib=lib).write({"src/part1.rs": "1"})
    assert "part2.rs" not in ask("expand", "src/lib.rs")
    project.write({"src/lib.rs": "// one line down\n" + lib})
    assert "part2.rs: No such file" in ask("expand", "src/lib.rs")
