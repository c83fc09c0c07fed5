"""The helper processes: reuse, isolation, cancelling and memory."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from plugin.dsh.worker import sandbox_prefix
from plugin.operation import Context
from plugin.service.jobs import Job
from plugin.service.pool import CANCELLED, Pool
from tests.hosts.serving import PATIENCE


@pytest.fixture
def pool():
    assert eventually(lambda: not helpers())
    made = Pool(memory_limit=2**40)  # this process counts towards the limit, and pytest is large
    yield made
    made.close()


def helpers():
    found = []
    for child in psutil.Process().children():
        try:
            found += [child] * ("plugin.service.helper" in child.cmdline())
        except psutil.Error:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def call(pool, folder, name, cancelled=lambda: False, **arguments):
    return pool.run(Job(name, arguments, str(folder)), Context(str(folder), cancelled))


def test_one_helper_serves_calls_that_follow_each_other(pool, project):
    assert "hello from make" in call(pool, project, "make_greet").text
    first = helpers()
    refused = call(pool, project, "make_nothing")
    assert not refused.ok
    assert "there is no tool make_nothing" in refused.text
    assert helpers() == first
    assert len(first) == 1


def test_a_helper_imports_nothing_from_the_current_folder(pool, project, monkeypatch):
    (project / "queue.py").write_text("raise SystemExit('imported from the workspace')")
    monkeypatch.chdir(project)
    assert call(pool, project, "make_greet").ok


def test_an_interpreter_that_prints_as_it_starts_still_serves(pool, project, monkeypatch):
    (project / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(project))
    assert call(pool, project, "make_greet").ok


def test_an_expansion_that_never_ends_blocks_nothing_and_is_ended_by_a_cancel(pool, project):
    call(pool, project, "cargo_expand", file="src/lib.rs")
    (stuck,) = helpers()
    stuck.send_signal(signal.SIGSTOP)
    cancel = threading.Event()
    with ThreadPoolExecutor() as threads:
        expansion = threads.submit(call, pool, project, "cargo_expand", cancel.is_set, file="src/lib.rs")
        try:
            assert "length of a fence" in call(pool, project, "cargo_read", item="demo::perimeter").text
            assert "(a + b) * 2" in call(pool, project, "cargo_expand", file="src/lib.rs").text
        finally:
            cancel.set()
        assert expansion.result() == CANCELLED
    assert eventually(lambda: not stuck.is_running())


def test_a_cancel_ends_the_command_and_keeps_the_helper(pool, project):
    pid = project / "pid"
    answer = call(pool, project, "make_wait", lambda: pid.exists() and bool(pid.read_text()))
    assert "cancelled" in answer.text
    before = helpers()
    assert call(pool, project, "make_greet").ok
    assert helpers() == before


def test_an_idle_helper_that_dies_is_replaced(pool, project):
    call(pool, project, "make_greet")
    (helper,) = helpers()
    helper.kill()
    assert eventually(lambda: not helper.is_running())
    assert call(pool, project, "make_greet").ok


def test_a_burst_gets_its_own_answers_and_leaves_one_helper(pool, project):
    (project / "Makefile").write_text("say:\n\t@sleep 0.2; echo word $(N).\n")
    with ThreadPoolExecutor(5) as threads:
        answers = list(threads.map(lambda n: call(pool, project, "make_say", args=f"N={n}"), range(5)))
    assert all(f"word {n}." in answer.text for n, answer in enumerate(answers))
    assert eventually(lambda: len(helpers()) == 1)


def test_a_helper_over_the_memory_limit_is_dismissed_after_its_answer(pool, project):
    assert call(Pool(memory_limit=psutil.Process().memory_info().rss), project, "make_greet").ok
    assert eventually(lambda: not helpers())


def test_nothing_runs_where_the_host_cannot_confine_it(pool, project):
    (project / "Makefile").write_text("write:\n\techo > written\n")
    sandbox = sandbox_prefix({"mode": "workspace-write", "problem": "no backend"})
    answer = pool.run(Job("make_write", {}, str(project), sandbox), Context(str(project)))
    assert "cannot enforce the workspace-write mode here (no backend)" in answer.text
    assert "written" not in os.listdir(project)


def test_a_folder_behind_a_link_is_seen_as_cargo_sees_it(pool, project, tmp_path):
    (tmp_path / "Cargo.toml").write_text('[workspace]\nmembers = ["my project"]\npackage.version = "7.0.0"\n')
    (project / "Cargo.toml").write_text('[package]\nname = "demo"\nversion.workspace = true\n')
    link = tmp_path.with_name(f"{tmp_path.name} link")
    link.symlink_to(project)
    assert "demo 7.0.0" in call(pool, link, "cargo_read", item="demo::perimeter").text
