"""Set-up, cancelling, crashes and shutdown."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from plugin import operations
from plugin.dsh.bootstrap import provide
from tests.dsh.driver import PATIENCE, until

WORKER, HELPER = "plugin.dsh", "plugin.service.helper"


def start_long_job(dsh, project):
    """A session in the middle of a recipe that does not end, its turn, and the recipe's process."""
    (project / "Makefile").write_text(
        "wait:\n\t@echo begun at last; sleep 600\ngreet:\n\t@echo hello from make\n"
    )
    session = dsh.session(project)
    turn = session.begin(("make_wait", {}))
    return session, turn, until(lambda: dsh.processes("600"))[0]


def have_ended(*processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return until(lambda: all(map(ended, processes)))


def test_a_long_job_blocks_nobody_and_can_be_cancelled(dsh, project):
    session, turn, job = start_long_job(dsh, project)
    assert "hello from make" in dsh.session(project).call("make_greet")
    assert job.is_running()
    session.cancel()
    assert turn.wait()["kind"] == "aborted"
    assert have_ended(job)
    assert "begun at last" in str(session.turn().requests[0]["messages"])
    assert "hello from make" in session.call("make_greet")


def test_cancelling_withdraws_an_open_question(dsh, project, scratch):
    with (project / "Cargo.toml").open("a") as manifest:
        manifest.write('[dependencies]\nfnv = "1"\n')
    session = dsh.session(project)
    session.verdict = None
    turn = session.begin(("cargo", {"command": "check"}))
    until(lambda: session.questions)
    session.cancel()
    assert turn.wait()["kind"] == "aborted"
    assert not list((scratch / "cargo").glob("registry/cache/*/fnv-*"))


@pytest.mark.parametrize("victim", [WORKER, HELPER])
def test_a_killed_process_fails_its_call_and_is_replaced(dsh, project, victim):
    session, turn, job = start_long_job(dsh, project)
    for process in dsh.processes(victim):
        process.kill()
    assert turn.wait()["kind"] == "completed"
    assert "The next call starts a new one" in turn.results[0]
    assert have_ended(job)
    assert "hello from make" in session.call("make_greet")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_dsh(start_dsh, project, ending):
    with start_dsh() as dsh:
        start_long_job(dsh, project)
        descendants = dsh.process.children(recursive=True)
        dsh.process.send_signal(ending)
        assert have_ended(*descendants)


def test_a_ready_interpreter_starts_with_dsh_and_imports_nothing_from_the_workspace(start_dsh, project):
    (project / "json.py").write_text("raise SystemExit('imported from the workspace')")
    with start_dsh({"python": sys.executable}, PYTHONPATH=str(project)) as dsh:
        assert until(lambda: dsh.processes(WORKER))
        assert "hello from make" in dsh.session(project).call("make_greet")
        assert [worker.cmdline()[:2] for worker in dsh.processes(WORKER)] == [[sys.executable, "-I"]]


def test_set_up_holds_no_message_and_a_call_that_waits_says_so(held_set_up, project):
    dsh, release = held_set_up
    session = dsh.session(project, wait=False)
    first = session.turn(("bash", {"command": "echo early", "description": "Greet"}))
    assert set(operations.TOOLS) <= set(first.tools)
    assert "early" in first.results[0]

    stopped = session.begin(("cargo", {"command": "tree"}))
    until(lambda: stopped.call_ids)
    session.cancel()
    assert stopped.wait()["kind"] == "aborted"

    turn = session.begin(("cargo_read", {"item": "demo::tile_area"}), ("make_greet", {}))
    assert "set-up is still going on" in session.command("/cargo-doctor")["text"]
    release()
    assert turn.wait()["kind"] == "completed"
    read, greeting = turn.results
    assert "with its grout" in read
    assert read.endswith("s for the plugin's one-time set-up.")
    assert "hello from make" in greeting
    assert stopped.name in str(turn.requests[0]["messages"])


def test_without_python_the_mode_loads_and_the_doctor_says_what_to_do(
    start_dsh, installed, project, tmp_path
):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("node", "dsh"):
        (programs / name).symlink_to(shutil.which(name, path=installed["PATH"]))
    with start_dsh(PATH=str(programs)) as dsh:
        session = dsh.session(project)
        answer = session.command("/cargo-doctor")
        assert answer["kind"] == "error"
        assert "needs Python 3.11 or later" in answer["text"]
        assert "/cargo-doctor shows why" in session.turn().requests[0]["messages"][0]["content"]

        (programs / "python3").symlink_to(os.path.realpath(sys.executable))
        assert "demo" in session.command("/cargo-workspace")["text"]
        assert "cargo_expand" in session.turn().tools


def test_a_wrong_interpreter_is_named(start_dsh, project):
    with start_dsh({"python": "/no/such/python"}) as dsh:
        assert "/no/such/python could not run it" in dsh.session(project).command("/cargo-doctor")["text"]


def bootstrap(installed, folder, *options, **env):
    script = f"{installed['DSH_HOME']}/profiles/web/node_modules/cargo-by-harness/plugin/dsh/bootstrap.py"
    stdin, held_open = os.pipe()
    with open(stdin), open(held_open, "w"):
        argv = [sys.executable, "-I", script, folder, *options]
        return subprocess.run(argv, env={**installed, **env}, stdin=stdin, capture_output=True, text=True)


def test_two_first_uses_at_once_end_with_one_environment(tmp_path, monkeypatch):
    both_are_building = threading.Barrier(2, timeout=PATIENCE)

    def step(name, env, *argv):
        if "venv" in argv:
            venv.create(argv[-1], symlinks=True)
            both_are_building.wait()

    monkeypatch.setattr("plugin.dsh.bootstrap._run", step)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: provide(tmp_path, may_build=True), range(2))
    assert first == second
    assert list(tmp_path.iterdir()) == [first.parents[1]]
    subprocess.run([first, "-c", ""], check=True)


def test_a_failed_set_up_says_why_and_leaves_nothing(installed, tmp_path):
    failed = bootstrap(installed, tmp_path, PIP_NO_INDEX="1", PIP_FIND_LINKS="")
    assert "installing the dependencies with pip failed" in failed.stderr
    assert failed.returncode == 1
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def environments(installed):
    """The folder of the private environments, which has only the plain one, before the test and after it."""
    folder = Path(installed["DSH_HOME"], "cargo-by-harness", "python")
    plain = Path(bootstrap(installed, folder).stdout).parents[1]
    yield folder
    (plain / "why-not-compiled.txt").unlink(missing_ok=True)
    shutil.rmtree(f"{plain}-compiled", ignore_errors=True)


def test_compiling_ends_with_dsh_and_leaves_nothing(start_dsh, project, environments):
    before = list(environments.iterdir())
    with start_dsh(CBH_COMPILE="") as dsh:
        assert "hello from make" in dsh.session(project).call("make_greet")
        until(lambda: dsh.processes("--no-input"))
        descendants = dsh.process.children(recursive=True)
        dsh.process.kill()
        assert have_ended(*descendants)
    assert list(environments.iterdir()) == before


def test_without_a_c_compiler_the_plain_engine_stays(installed, environments):
    (plain,) = environments.iterdir()
    tried = bootstrap(installed, environments, "--compile", CBH_COMPILE="", CC="false", PIP_NO_DEPS="1")
    assert tried.returncode == 0
    assert "no working C compiler" in (plain / "why-not-compiled.txt").read_text()
    assert bootstrap(installed, environments, "--compile", CBH_COMPILE="").returncode == 0  # not again today
    assert list(environments.iterdir()) == [plain]


def test_the_next_worker_has_the_compiled_engine(start_dsh, project, environments):
    with start_dsh(CBH_COMPILE="") as dsh:
        session = dsh.session(project)
        expansion = session.call("cargo_expand", file="src/lib.rs")
        (worker,) = dsh.processes(WORKER)
        assert "-compiled" not in worker.cmdline()[0]
        until(lambda: not dsh.processes("--compile"))
        worker.kill()
        until(lambda: not psutil.pid_exists(worker.pid))
        assert session.call("cargo_expand", file="src/lib.rs") == expansion
        (helper,) = dsh.processes(HELPER)
        assert any("compiled__mypyc" in mapped.path for mapped in helper.memory_maps())
