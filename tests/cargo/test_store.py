"""The store of derived data, and the record of what a value came from."""

import os
from typing import NamedTuple

import pytest

from expander.incremental.inputs import Inputs, is_unchanged
from plugin.operation import Context
from plugin.operations import load
from resolver import store
from resolver.cache_files import cache_dir
from resolver.cargo import BuildOptions, Hooks
from resolver.project import open_project


class Point(NamedTuple):
    x: int


@pytest.mark.parametrize("read_only", [False, True])
def test_a_value_that_cannot_be_stored_is_an_error(project, read_only):
    with pytest.raises(TypeError, match="`graphs` is not plain data"):
        store.save(store.Key("graphs", 1), {}, [Point(1)], read_only=read_only)


def test_a_date_in_cargos_files_can_be_stored(project):
    project.app("[profile.dev]\nsince = 2020-01-01").write({".cargo/config.toml": "build.since = 2020-01-01"})
    assert project.open().select().name == "app"
    assert os.listdir(os.path.join(cache_dir(), "workspaces"))


def test_a_search_is_not_outdated_by_an_edit_beside_its_matches(project):
    inputs = Inputs()
    assert inputs.search(str(project.write({"a.rs": "fn a() {}"}) / "a.rs"), "fn", r"fn (\w+)") == ["a"]
    project.write({"a.rs": "fn a() { 1; }"})
    assert is_unchanged(inputs.seen)
    project.write({"a.rs": "fn b() {}"})
    assert not is_unchanged(inputs.seen)


def test_a_result_that_saw_two_states_of_a_file_is_never_used_again(project):
    first, second = Inputs(), Inputs()
    first.source(str(project.write({"a.rs": "1"}) / "a.rs"))
    second.source(str(project.write({"a.rs": "2"}) / "a.rs"))
    second.include(first.seen)
    assert not is_unchanged(second.seen)


def test_a_project_is_lent_to_one_caller_and_kept_while_it_is_fresh(project):
    def opened():
        return open_project(str(project), BuildOptions(), Hooks())

    project.app()
    first = opened()
    assert first.workspace.members and opened() is not first
    first.close()
    assert opened() is first
    first.close()
    project.app("[features]\nnew = []")
    assert opened() is not first


def test_unsaved_text_stands_in_for_one_call_and_is_not_stored(project):
    def expanded():
        operation = load("expand")
        return operation.text(operation.run(operation.request("src/lib.rs"), Context(str(project))))

    lib = "macro_rules! m { () => { N } } const C: u8 = m!();"
    project.app(lib=lib.replace("N", "1"))
    opened = open_project(str(project), BuildOptions(), Hooks())
    opened.unsaved[str(project / "src/lib.rs")] = lib.replace("N", "2")
    unit = opened.session.unit(opened.workspace.select())
    assert "{ 2 }" in unit.read(unit.crate.root).text
    assert not is_unchanged(unit.inputs.seen)
    opened.close()
    assert "= 1" in expanded()
