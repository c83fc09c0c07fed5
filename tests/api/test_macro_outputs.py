"""Look-ups know what proc macros made in a run that was asked for, and start none of their own."""

import json
import re
from pathlib import Path

import pytest

import cargo_by_harness
from grammar.errors import CbhError, InputError
from plugin.operations import load
from plugin.service.arguments import validate
from resolver.api.library import Library
from resolver.project import forget_projects
from tests.projects import Project

MACROS = Path(__file__).with_name("making_macros.rs").read_text()
TASK = "#[derive(making::Builder)]\npub struct Task {\n    pub name: u8,\n}\n"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One crate of macros and one target folder, so that it is built once."""
    folder = Project(tmp_path_factory.mktemp("shared"))
    folder.package("facade", lib="#[doc(hidden)] pub mod __private { pub use core::default::Default; }")
    return folder.package("making", "[lib]\nproc-macro = true", lib=MACROS)


@pytest.fixture
def needs(shared, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(shared / "target"))
    paths = [f"{name} = {{ path = {json.dumps(str(shared / name))} }}\n" for name in ("making", "facade")]
    return "[features]\nextra = []\n[dependencies]\n" + "".join(paths)


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The types that macros were run on since the last look."""
    file = tmp_path / "runs"
    file.touch()
    monkeypatch.setenv("RUNS", str(file))

    def take():
        names = file.read_text().split()
        file.write_text("")
        return names

    return take


def test_a_read_runs_them_only_when_asked_and_later_ones_use_the_result(project, needs, runs):
    project.using(TASK, needs)
    assert not project.has("dep::TaskBuilder") and project.paths("TaskBuilder") != ["dep::TaskBuilder"]
    assert runs() == [] and not (project / "target").exists()
    setter = project.read("dep::TaskBuilder::name", proc_macros=True)
    assert setter.signature == "pub fn name(self, _value: Option<u8>) -> Self"
    assert (setter.notes, setter.line) == (("made by `#[derive(making::Builder)]`",), 3)
    assert runs() == ["Task"]
    forget_projects()
    assert project.paths("TaskBuilder", context={"read_only": True})[0] == "dep::TaskBuilder"
    text = project.text("dep::Task", context={"read_only": True})
    assert "fn builder() -> TaskBuilder" in text and "not run" not in text and "as of their last run" in text
    error = project.read("dep::Task::missing").error
    assert "not run" not in error and "as of their last run" in error
    assert runs() == []


@pytest.mark.parametrize("asked", ["dep::TaskBuilder", "dep::Task::builder", "app::TaskBuilder"])
def test_a_miss_gives_a_model_the_call_that_adds_the_item(project, needs, asked):
    project.using(TASK, needs).write({"src/lib.rs": "pub use dep::TaskBuilder;"})
    arguments = re.search(r"cargo_expand (\{.*\})", project.read(asked).error)[1]
    request = validate(load("expand").request, json.loads(arguments))
    assert project.call("expand", *request)[1].startswith("OK: search and read now know")
    assert project.has(asked)


def test_each_caller_is_told_its_own_way_to_run_them(project, needs):
    project.app(needs, lib=TASK)
    assert "`--proc-macros`" in project.read("app::Task", context={"is_command_line": True}).notes[0]
    assert "cargo_expand" in project.call("search", "TaskBuilder")[1]
    with pytest.raises(cargo_by_harness.ItemNotFound, match="proc_macros=True"):
        cargo_by_harness.Project(project).read("app::TaskBuilder")
    assert cargo_by_harness.Project(project).search("TaskBuilder", proc_macros=True).hits[0].kind == "struct"


def test_the_read_only_tools_and_sessions_cannot_run_them(project, needs, runs):
    project.app(needs, lib=TASK)
    for command, arguments in (("read", {"item": ["app::Task"]}), ("search", {"query": "Task"})):
        with pytest.raises(InputError, match="proc_macros"):
            validate(load(command).request, {**arguments, "proc_macros": True})
    with pytest.raises(InputError, match="terminal"):
        project.call("item", "app::Task", proc_macros=True)
    with pytest.raises(InputError, match="needs `proc_macros`"):
        project.call("expand", for_lookups=True)
    with pytest.raises(CbhError, match="read-only"):
        project.call("search", "Task", proc_macros=True, context={"read_only": True})
    assert runs() == []


def test_what_an_expansion_made_lasts_until_its_own_input_changes(project, needs, runs):
    other = "/// Two\n/// lines.\n#[derive(making::Builder)] pub struct Other { pub size: u8 }\n"
    project.app(needs, lib=TASK + other).call("expand", "src/lib.rs", proc_macros=True)
    assert project.has("app::TaskBuilder::name") and project.has("app::OtherBuilder::size")
    project.write({"src/lib.rs": "pub fn new() {}\n" + TASK.replace("name", "title") + other})
    assert project.read("app::OtherBuilder::size").line == 8
    assert "`#[derive(Builder)]` on `Task`" in project.read("app::TaskBuilder::name").error
    assert runs() == ["Task", "Other"]


def test_an_output_is_dropped_when_the_macro_or_a_file_that_it_names_changes(project):
    project.package("making", "[lib]\nproc-macro = true", lib=MACROS)
    project.app('[dependencies]\nmaking = { path = "making" }', lib='making::constants!("names.txt");')
    project.write({"names.txt": "ONE"})
    assert "cargo_expand" in project.read("app::ONE").error
    assert project.read("app::ONE", proc_macros=True).kind == "const"
    assert not project.write({"names.txt": "TWO"}).has("app::ONE")
    assert project.write({"names.txt": "ONE"}).has("app::ONE")
    assert not project.write({"making/src/lib.rs": MACROS.replace(": u8 = 0", ": u16 = 0")}).has("app::ONE")


def test_a_macro_is_given_the_item_as_it_is_built(project, needs):
    source = """
        #[derive(making::Builder)] pub struct Task { pub name: u8, #[cfg(feature = "extra")] pub more: u8 }
        #[cfg_attr(feature = "extra", derive(making::Builder))] pub struct Plain;
    """
    project.app(needs, lib=source)
    extra = {"features": ("extra",)}
    assert project.read("app::PlainBuilder", proc_macros=True, **extra).features == ("extra",)
    assert project.read("app::TaskBuilder::more", **extra).enabled
    assert not project.has("app::TaskBuilder")
    assert project.read("app::TaskBuilder::name", proc_macros=True).enabled
    assert not project.has("app::TaskBuilder::more") and project.has("app::Task::more")
    assert "on `Plain` (needs feature extra)" in project.read("app::PlainBuilder").error
    assert project.read("app::TaskBuilder::more", **extra).enabled


def test_what_ran_replaces_what_was_presumed_or_written(project, needs):
    source = """
        #[derive(making::Display)] pub struct Quiet;
        #[making::blocking] pub trait Store { async fn get(&self); fn gone(&self); fn plain(&self); }
    """
    project.app(needs, lib=source)
    assert project.paths("what does Quiet implement") == ["std::fmt::Display"]
    assert project.has("app::Store::gone")
    assert project.paths("what does Quiet implement", proc_macros=True) == ["std::default::Default"]
    (line,) = project.read("app::Quiet", "impls").impls
    assert (line.header, line.remark) == ("impl Default for Quiet", "by #[derive(making::Display)]")
    method = project.read("app::Store::get")
    assert method.signature == "fn get(&self)"
    assert method.notes[0] == "`#[making::blocking]` makes this of `async fn get(&self)`"
    assert project.read("app::Store::plain").notes == () and not project.has("app::Store::gone")


def test_a_macro_that_fails_is_named_with_its_reason_and_costs_no_other(project, needs):
    project.app(needs, lib="#[derive(making::Broken, making::Builder)] pub struct Task;")
    assert project.read("app::TaskBuilder", proc_macros=True).kind == "struct"
    assert "`#[derive(Broken)]` panicked: not today" in project.read("app::Task::made").error
    result, text = project.call("expand", proc_macros=True, for_lookups=True)
    assert not result.ok and "not today" in text


def test_made_names_come_through_many_globs_and_from_function_bodies(project, needs):
    modules = {f"dep/src/m{n}.rs": f"pub struct Plain{n};" for n in range(14)}
    root = "".join(f"mod m{n}; pub use m{n}::*;\n" for n in range(14))
    project.using(root + "fn body() { making::extend!(Task); }", needs).write(
        modules | {"dep/src/m7.rs": TASK}
    )
    assert "`extend!` on `Task`" in project.read("dep::Task::extended").error
    assert project.read("dep::Task::extended", proc_macros=True).kind == "method"
    assert project.has("dep::TaskBuilder")


def test_a_program_has_them_as_a_library_does(project, needs):
    project.app(needs, lib=None).write({"src/main.rs": TASK})
    assert project.read("app::TaskBuilder", proc_macros=True).kind == "struct"
    assert project.call("expand", proc_macros=True, for_lookups=True)[0].packages == ["app"]


def test_a_search_runs_them_in_a_crate_that_is_only_reexported(project, needs):
    project.library("inner", TASK, needs)
    project.using("pub use inner;", '[dependencies]\ninner = { path = "../inner" }')
    project.app('[workspace]\nexclude = ["dep", "inner"]\n[dependencies]\ndep = { path = "dep" }')
    assert project.paths("TaskBuilder", proc_macros=True)[0] == "dep::inner::TaskBuilder"


def test_a_giant_crate_has_both_what_was_made_and_what_is_off(project, needs, monkeypatch):
    monkeypatch.setattr(Library, "giant_bytes", 0)
    project.using(TASK + '#[cfg(feature = "extra")] pub struct Off;', needs)
    assert project.read("dep::TaskBuilder", proc_macros=True).kind == "struct"
    forget_projects()
    assert project.has("dep::Task::builder") and project.read("dep::Off").features_off == ("extra",)


def test_a_hint_runs_the_macros_on_the_type_that_an_error_is_about(project, needs, runs, monkeypatch):
    monkeypatch.setenv("CBH_HINT_SECONDS", "300")
    source = TASK.replace("name", "retry_limit") + "#[derive(making::Builder)] pub struct Other;"
    project.using(source, needs).write({"src/lib.rs": ""}).cargo("check", "-q")
    runs()
    project.write({"src/lib.rs": "pub fn f() { dep::Task::builder().limit(None, 1); }"})
    (error,) = [each for each in project.call("check")[0].diagnostics if each.level == "error"]
    assert "fn retry_limit(self, _value: Option<u8>)" in " ".join(hint.text for hint in error.hints)
    assert runs() == ["Task"]


def test_a_derive_that_is_off_is_blamed_only_for_a_name_that_has_its_types_words(project, needs):
    project.using('#[cfg_attr(feature = "extra", derive(making::Builder))] pub struct MODE;', needs)
    assert "derive" in project.read("dep::ModeBuilder").error
    assert "derive" not in project.read("dep::MODER5_W").error


def test_every_answer_from_a_macro_that_may_read_files_says_that_it_is_as_of_the_last_run(project, needs):
    project.app(needs, lib="#[derive(making::Listed)] pub struct Task;").write({"names.txt": "ONE"})
    assert "last run" not in project.text("app::Task::ONE", proc_macros=True)
    project.write({"names.txt": "TWO"})
    for path in ("Task", "Task::ONE", "Task::TWO", "listed", "listed::ONE", "listed::TWO"):
        for view in ("overview", "signature", "impls"):
            assert "as of their last run" in project.text(f"app::{path}", view), (path, view)
    for query in ("ONE", "TWO"):
        assert "as of their last run" in project.call("search", query)[1], query
    assert "last run" not in project.call("search", "Task", kind="struct")[1]
    assert project.read("app::Task::TWO", proc_macros=True).kind == "assoc_const"


@pytest.mark.parametrize("file", ["src/lib.rs", "src/main.rs"])
def test_a_hint_knows_a_type_that_a_macro_writes_in_the_users_own_crate(project, needs, file, monkeypatch):
    monkeypatch.setenv("CBH_HINT_SECONDS", "300")
    source = TASK.replace("name", "retry_limit") + "fn main() { Task::builder().limit(None, 1); }"
    project.app(needs, lib=None).write({file: source})
    (error,) = [each for each in project.call("check")[0].diagnostics if each.level == "error"]
    assert "fn retry_limit(self, _value: Option<u8>)" in " ".join(hint.text for hint in error.hints)


def test_a_search_and_a_read_both_date_what_a_function_like_macro_made(project, needs):
    project.app(needs, lib='making::constants!("names.txt");').write({"names.txt": "ONE"})
    assert project.read("app::ONE", proc_macros=True).kind == "const"
    forget_projects()
    assert "as of their last run" in project.text("app::ONE")
    assert "as of their last run" in project.call("search", "ONE")[1]
