"""From a folder above the Cargo project."""

import os

import pytest

from resolver.cargo.discovery import MOST_DEPTH, MOST_ENTRIES, workspaces_below
from tests.hosts.serving import cbh, served
from tests.projects import Project

MAIN = """
    macro_rules! double { ($x:expr) => { $x * 2 }; }
    /// Ours.
    fn main() { println!("{} {}", double!(1 + 2), option_env!("WHERE").unwrap_or("unconfigured")) }
"""


@pytest.fixture
def above(project, monkeypatch):
    """An empty folder. Offline, a look for a stranger's crate fails with other words than a test wants."""
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    (folder := project.parent / "above").mkdir()
    return Project(folder)


def program(above, folder, rest="", name=None):
    files = {f"{folder}/src/main.rs": MAIN, f"{folder}/.cargo/config.toml": f'[env]\nWHERE = "in {folder}"'}
    return above.package(folder, rest, name, lib=None).write(files)


def test_every_command_uses_the_one_workspace_below(above):
    program(above, "src-tauri", '[dependencies]\nutil = { path = "util" }', name="app")
    above.package("src-tauri/util", lib="pub struct Tool;", version="0.3.0")
    above.package("node_modules/native").package(".cache/old").package("src-tauri/fuzz")
    for words, expected in [
        ("read app::main", "Ours."),
        ("item util::Tool", "0.3.0"),
        ("search Tool", "util::Tool"),
        ("expand", "(1 + 2) * 2"),
        ("expand --code double!(4+5)", "* 2"),
        ("workspace", "app 0.1.0"),
        ("doctor", "src-tauri: app"),
        ("fetch", "src-tauri are on disk"),
        ("fetch app", "app 0.1.0"),
        ("cargo run", "6 in src-tauri"),
        ("check", "Paths start from"),
    ]:
        answer = cbh(above, *words.split())
        assert expected in answer and not answer.startswith("failed: "), (words, answer)
    above.write({"src-tauri/src/main.rs": "fn main() { util::Tool::new(); }"})
    above.write(
        {"src-tauri/util/src/lib.rs": "pub struct Tool; impl Tool { pub fn news() -> Tool { Tool } }"}
    )
    assert "news" in cbh(above, "check")


def test_a_server_sees_each_project_as_soon_as_it_is_made(above):
    with served(above) as call:
        assert call("cargo_read", item="app::main").startswith("failed: ")
        assert "succeeded" in call("cargo", command="new", args=["app", "--vcs", "none"])
        assert "app/src/main.rs:1" in call("cargo_read", item="app::main")
        assert "app::main" in call("cargo_search", query="main", crate="app")
        assert "Hello, world!" in call("cargo_expand")
        assert "Hello, world!" in call("cargo", command="run")

        assert "succeeded" in call("cargo", command="new", args=["tool", "--vcs", "none"])
        for tool, arguments in [
            ("cargo_read", {"item": "app::main"}),
            ("cargo_read", {"item": "crate::main"}),
            ("cargo_search", {"query": "main"}),
            ("cargo_expand", {}),
            ("cargo", {"command": "check"}),
        ]:
            answer = call(tool, **arguments)
            assert (
                answer.startswith("failed: ") and "app/Cargo.toml" in answer and "tool/Cargo.toml" in answer
            )
            assert not call(tool, **arguments, manifest_path="app/Cargo.toml").startswith("failed: ")
        assert "app/Cargo.toml" in call("cargo_read", item="serde::Serialize")
        assert "Hello, world!" in call("cargo_expand", file="tool/src/main.rs")


def test_the_terminal_names_several_workspaces(above):
    program(program(above, "a"), "deep/b")
    for command in ("workspace", "doctor", "fetch", "fetch itoa", "check"):
        answer = cbh(above, *command.split())
        assert "a/Cargo.toml" in answer and "deep/b/Cargo.toml" in answer, command
    for command in ("workspace", "doctor", "fetch", "check"):
        assert "deep/b" in cbh(above, command, "--manifest-path", "deep/b/Cargo.toml"), command
    assert not cbh(above, "cargo", "check", "--help").startswith("failed: ")


def test_a_snippet_needs_one_of_several_workspaces_only_for_its_macros(above):
    program(program(above, "a"), "b")
    assert "= 41 + 1" in cbh(
        above, "expand", "--code", "macro_rules! m { () => { 41 + 1 } } const A: u8 = m!();"
    )
    assert "b/Cargo.toml" in cbh(above, "expand", "--code", "double!(2)")


def test_a_local_package_is_never_looked_for_in_the_registry(above):
    program(program(above, "app"), "log")
    above.package("app/extras/my-tool").write({"app/itoa/Cargo.toml": "[package"})
    for folder, words, expected in [
        (".", "read log::main --manifest-path app/Cargo.toml", "log/Cargo.toml"),
        (".", "read log@0.1.0::main", "log/Cargo.toml"),
        ("app", "read my_tool", "extras/my-tool/Cargo.toml"),
        ("app/src", "search x -p my-tool", "extras/my-tool/Cargo.toml"),
        ("app", "fetch my-tool", "extras/my-tool/Cargo.toml"),
        ("app", "read itoa", "not valid TOML"),
    ]:
        answer = cbh(above / folder, *words.split())
        assert answer.startswith("failed: ") and expected in answer, (words, answer)


def test_cargo_starts_in_the_manifests_folder_and_is_guarded_there(above, monkeypatch):
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    program(program(program(above, "a"), "b"), "c").package("util")
    above.write({"b/rust-toolchain.toml": '[toolchain]\npath = "/nowhere"'})
    with served(above) as call:
        assert "6 in a" in call("cargo", command="run", manifest_path="a/Cargo.toml")
        assert "succeeded" in call("cargo", command="add", args=["--path", "../util"], manifest_path="a")
        for arguments, expected in [
            ({"manifest_path": "b/Cargo.toml"}, "points at a folder"),
            ({"manifest_path": "../my project/Cargo.toml"}, "outside the workspace"),
            ({"manifest_path": "a", "args": ["--target-dir", "../../out"]}, "outside the workspace"),
            ({"manifest_path": "a", "args": ["--manifest-path", "../c/Cargo.toml"]}, "two projects"),
            ({"manifest_path": "d/Cargo.toml"}, "does not exist"),
            ({"manifest_path": "a/src/main.rs"}, "is not a manifest"),
        ]:
            assert expected in call("cargo", command="check", **arguments)


def test_cargos_own_manifest_path_leaves_the_folder_as_it_is(above):
    program(above, "a").package("util")
    manifest = ("--manifest-path", "a/Cargo.toml")
    assert "6 unconfigured" in cbh(above, "cargo", "run", *manifest)
    assert "succeeded" in cbh(above, "cargo", "add", *manifest, "--path", "util", "--offline")
    assert 'path = "../util"' in (above / "a/Cargo.toml").read_text()


def test_the_search_is_bounded(above, monkeypatch):
    above.package("/".join("d" * MOST_DEPTH) + "/deep").package("target/package/a").package("venv/b")
    above.package("vendor/c").package("data/e").write(
        {"vendor/c/.cargo-checksum.json": "", "venv/pyvenv.cfg": ""}
    )
    above.write({f"data/{number}": "" for number in range(MOST_ENTRIES)})
    (above / "loop").symlink_to(above.path.parent)
    assert workspaces_below(str(above)) == []
    above.package("code/one").package("two")
    assert workspaces_below(str(above)) == [str(above / "code/one"), str(above / "two")]
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(above))
    assert workspaces_below(str(above)) == [str(above / "two")]


def test_a_member_beside_its_workspace_is_no_second_one(above):
    above.write({"top/Cargo.toml": '[workspace]\nmembers = ["../side"]'}).package(
        "side", 'workspace = "../top"'
    )
    assert workspaces_below(str(above)) == [str(above / "top")]
