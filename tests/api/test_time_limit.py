"""A search answers from the crates that are ready, says which are not, and keeps the work."""

import signal
import subprocess
import sys
import time

import pytest

from resolver.api.search.cataloguing import _Round
from resolver.api.stored_index import IndexSlots
from resolver.file_lock import try_lock
from resolver.project import forget_projects

TERMINAL = {"is_command_line": True}


@pytest.fixture
def project(project, registry):
    registry.publish("deep", "1.0.0", files={"src/lib.rs": "pub fn area() {}"})
    project.library("near", "pub fn area() {}", '[dependencies]\ndeep = "1"')
    project.app('[workspace]\nexclude = ["near"]\n[dependencies]\nnear = { path = "near" }').cargo("fetch")
    return project


def search(project, context=TERMINAL, **fields):
    found, text = project.call("search", "area", context=context, **fields)
    return sorted(hit.path for hit in found.hits), found.not_covered, text


def test_without_time_it_says_what_is_left_and_wait_finishes(project, monkeypatch):
    monkeypatch.setenv("CBH_SEARCH_SECONDS", "0")
    paths, left, text = search(project)
    assert (paths, left) == ([], ("app", "near", "deep"))
    assert "Not searched yet, for lack of time: 3 crates" in text and "--wait" in text
    assert search(project, wait=True)[:2] == (["deep::area", "near::area"], ())
    assert search(project)[:2] == (["deep::area", "near::area"], ())


def test_each_search_adds_to_what_the_last_one_left(project, monkeypatch):
    monkeypatch.setattr(_Round, "_in_time", lambda self, filler, crates: crates[:1])
    assert search(project)[:2] == (["near::area"], ("deep",))
    forget_projects()
    assert search(project)[:2] == (["deep::area", "near::area"], ())
    project.write({"near/src/lib.rs": "pub mod moved { pub fn area() {} }"})
    assert search(project)[:2] == (["deep::area", "near::moved::area"], ())


def test_a_read_of_impls_says_what_it_could_not_look_in(project, monkeypatch):
    project.write({"near/src/lib.rs": "pub trait Shape {}"})
    monkeypatch.setenv("CBH_SEARCH_SECONDS", "0")
    assert "Not searched yet" in project.read("near::Shape", "impls").notes[-1]


def test_a_resident_process_goes_on_by_itself(project, monkeypatch):
    monkeypatch.setenv("CBH_SEARCH_SECONDS", "0")
    assert "Indexing goes on" in search(project, {})[2]
    give_up = time.monotonic() + 120
    while search(project, {})[1] and time.monotonic() < give_up:
        time.sleep(0.1)
    assert search(project, {})[:2] == (["deep::area", "near::area"], ())


def test_a_wrong_limit_is_named(project, monkeypatch):
    monkeypatch.setenv("CBH_SEARCH_SECONDS", "soon")
    with pytest.raises(Exception, match="CBH_SEARCH_SECONDS must be a whole number"):
        search(project)


def start_reading(project, prelude=""):
    script = f"import sys, plugin.cli\n{prelude}\nsys.exit(plugin.cli.main())"
    command = [sys.executable, "-c", script, "read", "deep::area", "--view=cache"]
    return subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True)


def test_a_crate_that_another_process_is_indexing_is_waited_for(project, monkeypatch):
    say_when_waiting = (
        "import time; nap = time.sleep; time.sleep = lambda s: (print('waits', flush=True), nap(s))"
    )
    build, others = IndexSlots.build, []

    def build_beside_another(slots, *arguments):
        others.append(start_reading(project, say_when_waiting))
        assert others[0].stdout.readline() == "waits\n"
        return build(slots, *arguments)

    monkeypatch.setattr(IndexSlots, "build", build_beside_another)
    assert project.read("deep::area", "cache").cache.built_now
    assert "up to date" in others[0].communicate(timeout=120)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_ends_an_index_and_frees_its_lock(project, tmp_path):
    endless = """
from resolver.api.indexing import index_crate
def spin(*arguments):
    print("indexing", flush=True)
    while True: pass
index_crate.open_unit = spin"""
    process = start_reading(project, endless)
    assert process.stdout.readline() == "indexing\n"
    (lock,) = (tmp_path / "cache").rglob("*.lock")
    with try_lock(str(lock).removesuffix(".lock"), True) as is_ours:
        assert not is_ours
    process.terminate()
    process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM and not lock.exists()
