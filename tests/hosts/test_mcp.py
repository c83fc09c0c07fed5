"""`cbh mcp`, driven by the SDK's own client."""

import os
import shutil
import subprocess
import sys

import anyio
import psutil
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.shared.exceptions import MCPError

from plugin import operations, skills
from tests.hosts.serving import CBH, PATIENCE, connect

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def eventually(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.02)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_are_listed_and_work(project, mode):
    async with connect(project, mode=mode) as client:
        listed = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        read_only = {"cargo_search", "cargo_read"}  # not cargo_expand, whose `proc_macros` builds
        assert listed == {name: name in read_only for name in [*operations.TOOLS, "make_greet", "make_wait"]}
        for name, arguments, expected in [
            ("cargo_search", {"query": "perimeter"}, "demo::perimeter"),
            ("cargo_read", {"item": "demo::perimeter"}, "The length of a fence."),
            ("cargo_expand", {"file": "src/lib.rs"}, "(a + b) * 2"),
            ("cargo", {"command": "tree"}, "demo v0.1.0"),
            ("make_greet", None, "hello from make"),
        ]:
            result = await client.call_tool(name, arguments)
            assert expected in result.content[0].text
            assert not result.is_error


async def test_a_wrong_call_is_an_error_that_the_model_can_read(project):
    async with connect(project) as client:
        result = await client.call_tool("cargo", {})
        assert result.is_error
        assert "`command` is required" in result.content[0].text


async def test_an_unknown_tool_is_an_error_of_the_protocol(project):
    async with connect(project) as client:
        with pytest.raises(MCPError, match=r"no tool cargo-doctor; there are .*make_greet") as raised:
            await client.call_tool("cargo-doctor", {})
    assert raised.value.code == types.INVALID_PARAMS


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file name is always Unicode")
async def test_a_folder_whose_name_is_not_utf8_does_not_end_the_server(project):
    async with connect(project.rename(project.with_name(os.fsdecode(b"caf\xe9")))) as client:
        with anyio.fail_after(PATIENCE):
            result = await client.call_tool("cargo_read", {"item": "demo::perimeter"})
    assert "caf?/src/lib.rs:3" in result.content[0].text


async def test_a_build_reports_its_progress(project):
    heard = []

    async def hear(progress, total, message):
        heard.append((progress, message))

    async with connect(project) as client:
        assert not (await client.call_tool("cargo", {"command": "check"}, progress_callback=hear)).is_error
    assert [progress for progress, _ in heard] == list(range(1, len(heard) + 1))
    assert any("demo" in message for _, message in heard)


async def test_the_skills_are_prompts(project):
    async with connect(project) as client:
        assert client.instructions == skills.prompt()
        listed = [(prompt.name, prompt.description) for prompt in (await client.list_prompts()).prompts]
        assert listed == [(skill.name, skill.description) for skill in skills.load()]
        for skill in skills.load():
            assert (await client.get_prompt(skill.name)).messages[0].content.text == skill.body
        with pytest.raises(MCPError, match="there is no prompt"):
            await client.get_prompt("rust")


async def test_a_long_call_blocks_no_other_and_a_cancel_ends_it(project):
    pid = project / "pid"
    async with connect(project) as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "make_wait")
            await eventually(lambda: pid.exists() and pid.read_text())
            job = psutil.Process(int(pid.read_text()))
            assert not (await client.call_tool("make_greet")).is_error
            calls.cancel_scope.cancel()
        await eventually(lambda: has_ended(job))


async def test_an_edit_is_announced_to_a_listener(project):
    async with connect(
        project.parent, "--root", project.name, "--scout", '{"naming": {"style": "flat"}}'
    ) as client:
        await client.list_tools()
        async with client.listen(tools_list_changed=True) as events:
            (project / "Makefile").write_text("wave:\n\t@echo waving\n")
            with anyio.fail_after(PATIENCE):
                await anext(aiter(events))
        assert (await client.list_tools()).tools[-1].name == "wave"
        assert "waving" in (await client.call_tool("wave")).content[0].text


async def test_an_edit_is_announced_under_the_older_protocol(project):
    heard = []

    async def hear(message):
        heard.append(message)

    async with connect(project, mode="legacy", message_handler=hear) as client:
        await client.list_tools()
        (project / "Makefile").unlink()
        await eventually(lambda: heard)
    assert isinstance(heard[0], types.ToolListChangedNotification)


def test_without_the_sdk_it_says_how_to_install_it(project):
    code = "import sys; sys.modules['mcp'] = None; " + CBH[1]
    done = subprocess.run([sys.executable, "-c", code, "mcp"], cwd=project, capture_output=True, text=True)
    assert done.returncode == 2
    assert 'pip install ".[mcp]"' in done.stderr


async def test_a_long_name_fits_with_the_hosts_prefix(project):
    long = "regenerate-the-bindings-for-every-supported-platform"
    (project / "Makefile").write_text("".join(f"{long}-{end}:\n\t@echo made {end}\n" for end in "ab"))
    async with connect(project) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert max(len(f"mcp__cargo-by-harness__{name}") for name in names) == 64
        for name, end in zip(names[-2:], "ab", strict=True):
            assert f"made {end}" in (await client.call_tool(name)).content[0].text
        assert "made a" in (await client.call_tool(f"make_{long}_a".replace("-", "_"))).content[0].text


@pytest.mark.skipif(not shutil.which("rustup") or sys.platform == "win32", reason="needs rustup and env")
@pytest.mark.parametrize("is_moved", [False, True])
async def test_rust_is_found_with_almost_no_environment(project, tmp_path, is_moved):
    """Either no variable at all, or a PATH to a Rust whose two homes are not in the user's."""
    given = {name: os.environ[name] for name in ("PYTHONPATH", "CBH_CACHE_DIR") if name in os.environ}
    if is_moved:
        (tmp_path / "cargo").mkdir()
        (tmp_path / "cargo/bin").symlink_to(os.path.dirname(shutil.which("rustup")))
        (tmp_path / "rustup").symlink_to(
            subprocess.check_output(["rustup", "show", "home"], text=True).strip()
        )
        given |= {"HOME": tmp_path / "home", "PATH": tmp_path / "cargo/bin"}
    (project / "src/main.rs").write_text('fn main() { println!("linked") }')
    (project / "Makefile").write_text("version:\n\t@cargo --version\n")
    words = ["-i", *(f"{name}={value}" for name, value in given.items()), sys.executable, *CBH, "mcp"]
    async with Client(StdioServerParameters(command="env", args=words, cwd=project)) as client:
        assert "linked" in (await client.call_tool("cargo", {"command": "run"})).content[0].text
        assert "cargo 1." in (await client.call_tool("make_version")).content[0].text


@pytest.fixture
def slow_build(project):
    """Its build script counts its runs, and waits for the file `go` beside the project."""
    runs, go = project.with_name("runs"), project.with_name("go")
    (project / "build.rs").write_text(f"""fn main() {{
        let before = std::fs::read_to_string(r"{runs}").unwrap_or_default();
        std::fs::write(r"{runs}", before + "x").unwrap();
        while !std::path::Path::new(r"{go}").exists() {{
            std::thread::sleep(std::time::Duration::from_millis(20))
        }}
    }}""")
    return runs, go


async def check(client):
    return (await client.call_tool("cargo", {"command": "check"})).content[0].text


async def outcome(client):
    while "is still running" in (text := await check(client)):
        pass
    return text


async def test_a_build_that_takes_too_long_says_so_and_is_picked_up(project, slow_build):
    runs, go = slow_build
    async with connect(project, "--wait", "0.5") as client:
        while not runs.exists():
            assert "Call it again with the same arguments" in await check(client)
        assert "is still running" in await check(client)
        before = runs.read_text()
        go.touch()
        assert (await outcome(client)).startswith("cargo check succeeded")
    assert runs.read_text() == before


@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_build_that_the_host_gave_up_on_is_picked_up_unless_outdated(project, slow_build, is_edited):
    runs, go = slow_build
    async with connect(project) as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(check, client)
            await eventually(runs.exists)
            calls.cancel_scope.cancel()
        await client.call_tool("make_greet")  # by its answer, the server has seen the cancel
        go.touch()
        await eventually(lambda: list(project.glob("target/debug/deps/*.rmeta")))
        if is_edited:
            (project / "src/lib.rs").write_text("broken")
        text = await check(client)
    assert text.startswith("cargo check failed" if is_edited else "cargo check succeeded")
    assert ("This is the run that began" in text) != is_edited


async def test_a_recipe_that_takes_too_long_runs_once(project):
    (project / "Makefile").write_text("slow:\n\t@echo x >> runs; until [ -e go ]; do sleep 0.1; done\n")
    async with connect(project, "--wait", "0.3") as client:
        assert "is still running" in (await client.call_tool("make_slow")).content[0].text
        (project / "go").touch()
        while (result := await client.call_tool("make_slow")).is_error:
            assert "is still running" in result.content[0].text
    assert (project / "runs").read_text() == "x\n"
