"""What a session gets in the mode, and outside it."""

import json

import pytest

from plugin import operations, skills

SKILLS = {skill.name: skill for skill in skills.load()}


def skill_names(dsh, session):
    return {skill["name"] for skill in dsh.rpc("skill.list", sessionId=session.id)["skills"]}


def test_the_mode_is_listed_beside_the_stock_ones(dsh, folder):
    dsh.session(folder)
    modes = dsh.modes()
    assert modes["cbh"]["name"] == "Cargo by Harness"
    assert "broken" not in modes["cbh"]
    assert "standard" in modes


def test_the_first_request_has_the_tools_and_the_prompt(dsh, project):
    turn = dsh.session(project).turn()
    assert {*operations.TOOLS, "make_greet", "bash", "write"} <= set(turn.tools)
    assert turn.tools["cargo"]["parameters"]["required"] == ["command"]
    assert skills.prompt().strip() in turn.requests[0]["messages"][0]["content"]


def test_a_standard_session_sees_none_of_it(dsh, project):
    dsh.session(project).turn()
    session = dsh.session(project, "standard")
    turn = session.turn()
    assert "bash" in turn.tools
    assert not {*operations.TOOLS, "make_greet"} & set(turn.tools)
    assert "cargo_search" not in json.dumps(turn.requests[0]["messages"])
    assert session.command("/cargo-doctor") is None
    assert not skill_names(dsh, session) & set(SKILLS)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("cargo_search", {"query": "tile area"}, "demo::tile_area"),
        ("cargo_read", {"item": "demo::tile_area"}, "The area of a tile with its grout."),
        ("cargo_expand", {"file": "src/lib.rs"}, "(side + 1) * (side + 1)"),
        ("cargo", {"command": "tree"}, "demo v0.1.0"),
        ("make_greet", {}, "hello from make"),
    ],
)
def test_each_tool_works(dsh, project, tool, arguments, expected):
    assert expected in dsh.session(project).call(tool, **arguments)


def test_wrong_arguments_come_back_as_an_error_and_the_turn_goes_on(dsh, project):
    wrong, right = dsh.session(project).turn(("cargo", {"args": 3}), ("make_greet", {})).results
    assert wrong.startswith("Error: `command` is required; `args` must be a list of strings, not 3")
    assert "hello from make" in right


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/cargo-doctor", "rustc"),
        ("/cargo-check", "cargo check"),
        ("/cargo-cache", "cbh-cache"),
        ("/cargo-fetch itoa@1.0.15", "itoa"),
        ("/cargo-workspace", "demo"),
        ("/cargo-item demo::tile_area", "pub fn tile_area(side: u32) -> u32"),
    ],
)
def test_each_command_answers_without_the_model(dsh, project, line, expected):
    session = dsh.session(project)
    before = len(dsh.model.requests)
    answer = session.command(line)
    assert answer["kind"] == "success", answer
    assert expected in answer["text"]
    assert len(dsh.model.requests) == before


def test_every_command_is_registered_and_explains_itself(dsh, project):
    session = dsh.session(project)
    for name in operations.SLASH_COMMANDS:
        assert session.command(f"/{name} --help")["text"].startswith(f"usage: /{name} ")
    wrong = session.command("/cargo-doctor --verbosely")
    assert wrong["kind"] == "error"
    assert "--verbosely" in wrong["text"]


def test_each_skill_is_listed_and_loads(dsh, folder):
    session = dsh.session(folder)
    turn = session.turn(*[("skill", {"name": name}) for name in SKILLS])
    assert set(SKILLS) <= skill_names(dsh, session)
    for skill, loaded in zip(SKILLS.values(), turn.results, strict=True):
        assert skill.body.strip() in loaded
        assert skill.description in json.dumps(turn.requests[0]["messages"])


def test_project_tools_follow_edits_and_stay_with_their_workspace(dsh, project):
    session = dsh.session(project)
    assert "make_greet" in session.turn().tools
    (project / "Makefile").write_text("wave:\n\t@echo waving\n")
    turn = session.turn(("make_wave", {}))
    assert "make_greet" not in turn.tools
    assert "waving" in turn.results[0]
    assert "make_wave" not in dsh.session(project / "src").turn().tools


def test_an_edited_file_is_never_answered_from_the_cache(dsh, project):
    session, source = dsh.session(project), project / "src/lib.rs"
    calls = ("cargo_expand", {"file": "src/lib.rs"}), ("cargo_read", {"item": "demo::tile_area"})
    session.turn(*calls)
    source.write_text(source.read_text().replace("side + 1", "side + 2").replace("grout", "joint"))
    expanded, read = session.turn(*calls).results
    assert "(side + 2) * (side + 2)" in expanded
    assert "with its joint" in read


def test_an_edited_lockfile_changes_the_version_that_is_read(dsh, project):
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write('[dependencies]\nitoa = "1"\n')
    session = dsh.session(project)
    session.command("/permission danger-full-access")
    for version in ("1.0.14", "1.0.15"):
        *_, read = session.turn(
            ("cargo", {"command": "fetch"}),
            ("cargo", {"command": "update", "args": ["itoa", "--precise", version]}),
            ("cargo_read", {"item": "itoa::Buffer"}),
        ).results
        assert f"itoa {version}" in read


def test_a_setting_offers_project_tools_in_every_mode(start_dsh, project):
    with start_dsh({"scoutEverywhere": True}) as dsh:
        assert {"cargo", "make_greet"} <= set(dsh.session(project).turn().tools)
        standard = dsh.session(project, "standard").turn(("make_greet", {}))
        assert "hello from make" in standard.results[0]
        assert "cargo" not in standard.tools


def test_a_subagent_has_the_tools_too(dsh, project):
    session = dsh.session(project)
    delegated = session.script(("make_greet", {}), ("cargo", {"command": "tree"}))
    session.call("subagent", description="Look", prompt=delegated.name, run_in_background=False)
    greeting, tree = delegated.results
    assert "hello from make" in greeting
    assert "demo v0.1.0" in tree


def test_flat_names_never_shadow_a_tool_of_the_host(start_dsh, project):
    (project / "Makefile").write_text("bash:\n\t@echo from make\n")
    with start_dsh({"scout": {"naming": {"style": "flat"}}}) as dsh:
        session = dsh.session(project)
        for _ in range(2):
            turn = session.turn(("bash_2", {}))
            assert "from make" in turn.results[0]
            assert "command" in turn.tools["bash"]["parameters"]["properties"]


def test_a_wrong_scout_setting_costs_only_its_tools_and_the_doctor_names_it(start_dsh, project):
    with start_dsh({"scout": {"naming": {"style": "curly"}}}) as dsh:
        session = dsh.session(project)
        offered = session.turn().tools
        assert "cargo" in offered
        assert "make_greet" not in offered
        assert "naming.style" in session.command("/cargo-doctor")["text"].splitlines()[1]
