"""Each mishap ends in a right answer or a clear error. Every question is a process of its own."""

import json
import random
import shutil
import subprocess
import sys

import pytest

FILLER = "// " + "x" * (1 << 20) + "\n"  # enough for a worker each


@pytest.fixture
def project(project, registry):
    for name in ("tiles", "grids"):
        files = {
            "src/lib.rs": "pub mod shapes;",
            "src/shapes.rs": f"{FILLER}/// Its area.\npub fn area() {{}}",
        }
        registry.publish(name, "1.0.0", files=files)
    project.app('[dependencies]\ntiles = "1"\ngrids = "1"').cargo("fetch")
    return project


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def start(project, *words, prelude=""):
    script = f"import os, sys, plugin.cli\n{prelude}\nsys.exit(plugin.cli.main())"
    command = [sys.executable, "-c", script, *words, "--json"]
    return subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE)


def finish(process):
    return json.loads(process.communicate(timeout=120)[0])


def assert_found(process):
    hits = [(hit["path"], hit["summary"]) for hit in finish(process)["hits"]]
    assert sorted(hits) == [("grids::shapes::area", "Its area."), ("tiles::shapes::area", "Its area.")]


def assert_right(project):
    assert_found(start(project, "search", "area"))
    assert finish(start(project, "read", "tiles::shapes::area"))["docs"] == "Its area."


def test_a_long_first_search_says_so_once(project, capfd):
    prelude = "import resolver.api.search.parallel_indexing as w; w._WORTH_A_NOTICE = 1 << 20"
    for _ in range(2):
        assert_found(start(project, "search", "area", prelude=prelude))
    assert capfd.readouterr().err == "indexing 3 crates; later searches reuse that\n"


def test_several_processes_index_at_once(project, cache):
    for process in [start(project, "search", "area") for _ in range(3)]:
        assert_found(process)
    assert not list(cache.rglob("*.tmp"))


@pytest.mark.parametrize(
    ("words", "suffix"), [(("read", "tiles"), ".index"), (("search", "area"), ".search")]
)
def test_a_kill_in_mid_write(project, cache, words, suffix):
    die = f"""
def replace(old, new, real=os.replace):
    if new.endswith({suffix!r}):
        os.truncate(old, 100)
        os._exit(9)
    real(old, new)
os.replace = replace"""
    process = start(project, *words, prelude=die)
    process.communicate()
    assert process.returncode == 9 and list(cache.rglob("*.tmp"))
    assert_right(project)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"Its area", b"Its arse"),
        lambda data: data[:100] + random.Random(1).randbytes(len(data) - 100),
    ],
    ids=["cut", "altered", "noise"],
)
def test_a_damaged_index(project, cache, damage):
    assert_right(project)
    assert len(project.hits("area")) == 2  # and this process keeps the files open
    for file in (cache / "api").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert {hit.summary for hit in project.hits("area")} == {"Its area."}
    assert_right(project)


def test_a_cache_that_cannot_be_written(project, cache):
    cache.write_text("a file is in the way, even for root")
    assert_right(project)


def test_a_read_only_session_writes_nothing(project, tmp_path):
    before = set(tmp_path.rglob("*"))
    assert len(project.hits("area", context={"read_only": True})) == 2
    assert project.read("tiles::shapes", context={"read_only": True}).members[0].name == "area"
    assert set(tmp_path.rglob("*")) == before


def test_a_source_that_vanishes_in_mid_read(project, home):
    (folder,) = home.glob("registry/src/*/tiles-1.0.0")
    vanish = f"""
import shutil
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("shapes.rs") and os.path.exists({str(folder)!r}):
        shutil.rmtree({str(folder)!r})
sys.addaudithook(hook)"""
    error = finish(start(project, "read", "tiles::shapes::area", prelude=vanish))["error"]
    assert "cannot read" in error and "shapes.rs" in error
    assert_right(project)  # from the archive
    project.cargo("fetch")
    assert_right(project)  # from where it was before


def test_prune_keeps_what_a_workspace_uses(project, cache):
    assert_right(project)
    files = set((cache / "api").iterdir())
    project.call("cache", "prune")
    assert set((cache / "api").iterdir()) == files
    shutil.rmtree(project.path)
    project.write({"empty": ""}).call("cache", "prune")
    assert not list((cache / "api").iterdir())
