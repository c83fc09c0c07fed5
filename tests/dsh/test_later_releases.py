"""The shim on stand-ins for later forms of DSH's interface; later_host.mjs describes each."""

import json
import sys
from pathlib import Path

import pytest

from plugin import operations
from tests.dsh.conftest import ROOT, TOOLS
from tests.dsh.driver import run

RELEASES = ["0.2.1-alpha.1", "0.2.1-rc.2", "0.2.2-rc.1", "0.2.3-alpha.2"]
READ = ("cargo_read", {"item": "demo::tile_area"})


@pytest.fixture
def play(node_env, project, tmp_path):
    """Plays a session that began in an empty folder, and has moved to the project."""

    def play(*steps, release=RELEASES[-1], **changes):
        scene = {
            "shim": (ROOT / "plugin/dsh/shim").as_uri(),
            "python": sys.executable,
            "releases": RELEASES[: RELEASES.index(release) + 1],
            "began": str(tmp_path),
            "folder": str(project),
            "steps": steps,
            **changes,
        }
        host = Path(__file__).with_name("later_host.mjs").read_text()
        argv = ["node", "--input-type=module", "--eval", host, json.dumps(scene)]
        return json.loads(run(argv, node_env, TOOLS / "host"))

    return play


@pytest.mark.parametrize("release", RELEASES)
def test_each_step_has_its_tools_and_they_work_where_the_session_is(play, project, tmp_path, release):
    makefile = 'greet: ## Say more\n\t@echo changed\nroot:\n\t@echo "root is $$ROOT."\n'
    seen = play([READ, ("bash", makefile), ("make_greet", {})], [("make_root", {})], release=release)
    assert seen["atLoad"] == {"tools": ["bash", *operations.TOOLS], "commands": [*operations.SLASH_COMMANDS]}
    first, second = seen["steps"]
    assert "with its grout" in first["results"][0]
    assert "changed" in first["results"][1]
    assert "Say more" in second["tools"]["make_greet"]
    assert f"root is {project if release in RELEASES[2:] else tmp_path}." in second["results"][0]
    assert seen["doctor"]["text"].startswith("No problems found")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"without": "skills"}, "skills: DSH has no service skills"),
        ({"broken": "skills.register"}, "skills: register has changed"),
        ({"broken": "systemPrompt.section"}, "prompt: section has changed"),
        ({"broken": "tools.getAll"}, "tool names: getAll has changed"),
    ],
)
def test_a_call_that_fails_costs_no_tool_and_the_doctor_names_it(play, change, fault):
    seen = play([READ, ("make_greet", {})], **change)
    read, greeting = seen["steps"][0]["results"]
    assert "with its grout" in read
    assert "hello from make" in greeting
    assert seen["doctor"]["kind"] == "error"
    assert seen["doctor"]["text"].startswith("1 problem found")
    assert fault in seen["doctor"]["text"]


@pytest.mark.parametrize("service", ["sandbox", "sandboxPolicy"])
def test_without_a_sandbox_look_ups_work_and_nothing_is_built(play, project, service):
    seen = play([READ, ("cargo", {"command": "check"})], without=service)
    read, built = seen["steps"][0]["results"]
    assert "with its grout" in read
    assert built.startswith("Error: ")
    assert not (project / "target").exists()
    assert f"DSH has no service {service}\n" in seen["doctor"]["text"]


def test_an_unknown_folder_is_never_replaced_by_the_first_one(play):
    seen = play([READ], broken="workingDirectory.ensure")
    assert "could not say where this session works: ensure has changed" in seen["steps"][0]["results"][0]
    assert "ensure has changed" in seen["doctor"]["text"]


def test_the_prompt_names_no_tools_that_are_not_there(play):
    seen = play(broken="tools.register")
    assert "cargo_search" not in seen["prompt"]
    assert "tools: register has changed" in seen["doctor"]["text"]


def test_flat_names_are_withheld_while_the_hosts_own_are_unknown(play):
    seen = play([], broken="tools.getAll", scout={"naming": {"style": "flat"}})
    assert [*seen["steps"][0]["tools"]] == ["bash", *operations.TOOLS]
