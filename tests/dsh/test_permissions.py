"""The session's sandbox mode holds for everything that the plugin runs."""

import pytest

from tests.projects import Project


@pytest.fixture
def writer(project):
    """Its recipe and its build script each try to create a file inside the workspace and one outside."""
    outside = project.with_name(project.name + " outside")
    outside.mkdir()
    (project / "Makefile").write_text(f'write:\n\t-@echo > by-make\n\t-@echo > "{outside}/by-make"\n')
    (project / "build.rs").write_text(
        f'fn main() {{ for path in ["by-cargo", "{outside}/by-cargo"] {{ std::fs::write(path, "").ok(); }} }}'
    )
    return project, outside


@pytest.mark.parametrize(
    ("mode", "inside_written", "outside_written"),
    [("read-only", False, False), ("workspace-write", True, False), ("danger-full-access", True, True)],
)
def test_cargo_and_recipes_write_only_where_the_mode_allows(
    dsh, writer, mode, inside_written, outside_written
):
    inside, outside = writer
    session = dsh.session(inside)
    assert session.command(f"/permission {mode}")["kind"] == "success"
    session.turn(("make_write", {}), ("cargo", {"command": "check"}))
    session.command("/cargo-check")
    for name in ("by-make", "by-cargo"):
        assert ((inside / name).exists(), (outside / name).exists()) == (inside_written, outside_written)
    assert session.questions == []


def test_an_expansion_that_builds_or_saves_a_page_stays_in_the_workspace(dsh, writer):
    inside, outside = writer
    built, refused = (
        dsh.session(inside)
        .turn(
            ("cargo_expand", {"file": "src/lib.rs", "compiler": True}),
            ("cargo_expand", {"file": "src/lib.rs", "html": str(outside / "steps.html")}),
        )
        .results
    )
    assert "(side + 1) * (side + 1)" in built
    assert "must be inside the workspace" in refused
    assert (inside / "by-cargo").exists()
    assert list(outside.iterdir()) == []


def test_a_proc_macro_runs_inside_the_sandbox(dsh, writer):
    inside, outside = writer
    macro = f"""
        #[proc_macro]
        pub fn wrote(_: proc_macro::TokenStream) -> proc_macro::TokenStream {{
            let paths = ["{inside}/by-macro", "{outside}/by-macro"];
            let wrote = paths.map(|path| std::fs::write(path, "").is_ok());
            format!("{{wrote:?}}").parse().unwrap()
        }}
    """
    manifest = '[package]\nname = "probe"\nedition = "2021"\n[lib]\nproc-macro = true'
    Project(inside).write(
        {
            "Cargo.toml": (inside / "Cargo.toml").read_text() + '[dependencies]\nprobe.path = "probe"',
            "src/lib.rs": "pub const WROTE: [bool; 2] = probe::wrote!();",
            "probe/Cargo.toml": manifest,
            "probe/src/lib.rs": macro,
        }
    ).locked()
    assert "= [true, false]" in dsh.session(inside).call("cargo_expand", file="src/lib.rs", proc_macros=True)
    assert list(outside.iterdir()) == []


def test_read_only_answers_questions_and_writes_nothing(dsh, project, scratch):
    def files():
        return {
            path: path.stat().st_mtime_ns for top in (project, scratch / "cargo") for path in top.rglob("*")
        }

    session = dsh.session(project)
    session.command("/permission read-only")
    before = files()
    read, expanded, _ = session.turn(
        ("cargo_read", {"item": "demo::tile_area"}),
        ("cargo_expand", {"file": "src/lib.rs"}),
        ("cargo", {"command": "add", "args": ["either"]}),
    ).results
    assert "with its grout" in read
    assert "(side + 1) * (side + 1)" in expanded
    assert session.command("/cargo-fetch either@1.15.0")["kind"] == "error"
    assert files() == before
    assert session.questions == []


def test_a_new_dependency_is_fetched_only_with_approval_and_built_confined(dsh, writer, scratch):
    inside, outside = writer
    with (inside / "Cargo.toml").open("a") as manifest:
        manifest.write('[dependencies]\nhex = "=0.4.3"\n')
    session = dsh.session(inside)

    assert "/cargo-fetch" in session.call("cargo", command="check")
    assert session.command("/cargo-check")["kind"] == "error"
    assert not list((scratch / "cargo").glob("registry/cache/*/hex-*"))

    session.verdict = "allowed-once"
    assert "succeeded" in session.call("cargo", command="check")
    assert len(session.questions) == 2
    assert "cargo fetch" in session.questions[1]
    assert (inside / "by-cargo").exists()
    assert not (outside / "by-cargo").exists()


def test_typing_cargo_fetch_is_approval_enough(dsh, project):
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write('[dependencies]\nscopeguard = "1"\n')
    session = dsh.session(project)
    assert "/cargo-fetch" in session.command("/cargo-check")["text"]
    assert session.command("/cargo-fetch")["kind"] == "success"
    assert session.command("/cargo-check")["kind"] == "success"


def test_the_shell_tool_may_not_publish_install_or_yank(dsh, folder):
    stand_in, record = folder / "bin/cargo", folder / "record"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\necho "$@" >> record\n')
    stand_in.chmod(0o755)

    def shell(session, *lines):
        return session.turn(*[("bash", {"command": line, "description": "Try"}) for line in lines]).results

    lines = "bin/cargo publish", 'true && PATH="$PWD/bin" cargo +stable install x', "sh -c 'bin/cargo yank'"
    *denied, _ = shell(dsh.session(folder), *lines, "bin/cargo build")
    assert all(text.startswith("Error: ") for text in denied)
    assert record.read_text() == "build\n"

    shell(dsh.session(folder, "standard"), "bin/cargo publish")
    assert record.read_text() == "build\npublish\n"


def test_a_model_reads_outside_the_folder_only_with_full_access(dsh, project, scratch):
    (private := scratch / "private.rs").write_text("const WORD: u8 = made_up_hunter2;")
    session = dsh.session(project)
    assert "the plugin's setting `allow`" in session.call("cargo_expand", file=str(private))
    session.command("/permission danger-full-access")
    assert "made_up_hunter2" in session.call("cargo_expand", file=str(private))


def test_a_no_to_a_download_holds_until_the_user_says_otherwise(dsh, project, scratch):
    session = dsh.session(project)
    before = {path: path.read_bytes() for path in project.glob("Cargo.*")}
    added, read, checked = session.turn(
        ("cargo", {"command": "add", "args": ["same-file"]}),
        ("cargo_read", {"item": "same_file::Handle"}),
        ("cargo", {"command": "check"}),
    ).results
    assert session.questions[0].startswith("Download same-file")
    assert "The user declined the download of same-file" in added
    assert {path: path.read_bytes() for path in before} == before
    assert "its download was declined" in read
    assert "succeeded" in checked
    assert not list((scratch / "cargo").rglob("same-file-*"))

    assert session.command("/cargo-fetch same-file")["kind"] == "success"
    assert "pub struct Handle" in session.call("cargo_read", item="same_file::Handle")


def test_a_subagent_that_cannot_ask_declines_nothing_for_the_user(dsh, project):
    session = dsh.session(project)
    delegated = session.script(("cargo", {"command": "add", "args": ["static_assertions"]}))
    session.call("subagent", description="Add", prompt=delegated.name, run_in_background=False)
    assert session.questions == []
    assert "Typing /cargo-fetch allows that" in delegated.results[0]


def test_a_session_on_a_members_folder_is_told_why_it_cannot_build(dsh, folder):
    members = {"Cargo.toml": '[workspace]\nmembers = ["one", "two"]\nresolver = "2"'}
    for name in ("one", "two"):
        members[f"{name}/Cargo.toml"] = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"'
        members[f"{name}/src/lib.rs"] = "pub fn  here() {}"
    Project(folder).write(members).locked()
    session = dsh.session(folder / "one")
    *refused, formatted, built = session.turn(
        ("cargo", {"command": "add", "args": ["--path", "../two"]}),
        ("cargo", {"command": "check"}),
        ("cargo", {"command": "fmt"}),
        ("cargo", {"command": "check", "args": ["--target-dir", "target"]}),
    ).results
    doctor = session.command("/cargo-doctor")
    assert doctor["kind"] == "error"
    for text in (*refused, doctor["text"]):
        assert f"Open a session on the workspace's root, {folder}," in text
    assert "two" not in (folder / "one/Cargo.toml").read_text()
    assert "succeeded" in formatted
    assert "succeeded" in built


def test_a_slash_command_speaks_to_the_user(dsh, project):
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write('[dependencies]\nbyteorder = "1"\n')
    session = dsh.session(project)
    undownloaded = session.command("/cargo-check")["text"]
    assert "downloading byteorder" in undownloaded
    session.command("/permission read-only")
    unwritable = session.command("/cargo-check")["text"]
    assert "/permission workspace-write" in unwritable
    assert "the user" not in (undownloaded + unwritable).lower()
