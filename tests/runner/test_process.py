import os
import subprocess
import sys
import threading
import time
import tracemalloc

import psutil
import pytest

from grammar.errors import CbhError, InputError
from plugin.operation import Context
from plugin.runner.capture import plain, without_middle
from plugin.runner.path_search import find_program
from plugin.runner.process import run
from resolver.cargo.ownership import claim

SLEEP = "import os, time; os.write(1, b'%d\\n' % os.getpid()); time.sleep(60)"
# A plain child, one in a session of its own, and a daemon whose parent is gone.
FAMILY = f"""
import subprocess, sys
sleep = [sys.executable, "-c", {SLEEP!r}]
subprocess.Popen(sleep)
subprocess.Popen(sleep, start_new_session=True, env={{}})
daemon = f"import subprocess; subprocess.Popen({{sleep}}, start_new_session=True)"
subprocess.run([sys.executable, "-c", daemon])
exec({SLEEP!r})
"""


def python(code, folder, timeout=60, **options):
    return run([sys.executable, "-c", code], Context(str(folder)), timeout, **options)


def assert_ended(pids):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while any(running(int(pid)) for pid in pids):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_streams_and_exit_code(tmp_path):
    done = python("import sys; print('out'); print('err', file=sys.stderr); sys.exit(3)", tmp_path)
    assert (done.exit_code, done.stdout.strip(), done.stderr.strip(), done.log) == (3, "out", "err", None)


def test_stdin_is_closed(tmp_path):
    assert python("import sys; print(repr(sys.stdin.read()))", tmp_path).stdout.strip() == "''"


def test_cancel_ends_the_whole_tree_and_keeps_the_output(tmp_path):
    seen = bytearray()

    def note(block):
        seen.extend(block)
        return block

    context = Context(str(tmp_path), cancelled=lambda: seen.count(b"\n") == 4)
    done = run([sys.executable, "-c", FAMILY], context, 60, on_stdout=note)
    assert (done.stopped, done.exit_code, len(done.stdout.split())) == ("cancelled", -1, 4)
    assert_ended(done.stdout.split())


def test_timeout(tmp_path):
    done = python(SLEEP, tmp_path, timeout=1)
    assert done.stopped == "timeout"
    assert_ended([int(done.stdout)])


def test_a_program_that_ignores_the_first_signal_is_ended_too(tmp_path):
    done = python(
        f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {SLEEP}", tmp_path, timeout=1
    )
    assert_ended([int(done.stdout)])


def test_a_background_child_does_not_hold_the_run(tmp_path):
    done = python(f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {SLEEP!r}])", tmp_path)
    assert (done.exit_code, done.stopped) == (0, None)
    assert_ended([int(done.stdout)])


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_the_child_does_not_outlive_a_killed_parent(tmp_path):
    code = f"""
import os, sys
from plugin.operation import Context
from plugin.runner.process import run
run([sys.executable, "-c", {SLEEP!r}], Context("."), 60, on_stdout=lambda b: os.write(1, b) and b)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        pid = parent.stdout.readline()
        parent.kill()
    assert_ended([pid])


@pytest.mark.parametrize("line_end", ["\\n", "x"])
def test_memory_stays_flat_and_the_log_is_whole(tmp_path, line_end):
    code = f"""
import sys
out = sys.stdout.buffer
out.write(b"first")
for _ in range(200): out.write((b"x" * 999 + b"{line_end}") * 1000)
out.write(b"last")
"""
    tracemalloc.start()
    done = python(code, tmp_path, keep=1000, on_stdout=lambda block: block)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = os.path.getsize(done.log)
    os.remove(done.log)
    assert size == 200_000_009
    assert peak < 80_000_000
    assert done.stdout.startswith("first") and done.stdout.endswith("last")
    assert "[... 199,998,009 bytes cut ...]" in done.stdout


def test_no_log_when_nothing_may_be_written(tmp_path):
    done = run([sys.executable, "-c", "print('x' * 10000)"], Context(str(tmp_path), read_only=True), 60)
    assert done.ok and done.log is None


def test_an_unwritable_cache_costs_only_the_log(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "file"))
    done = python("print('x' * 10000)", tmp_path)
    assert (done.ok, done.log, len(done.stdout.strip())) == (True, None, 10000)


def test_a_log_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("plugin.runner.capture._LARGEST_LOG", 100_000)
    done = python("print('x' * 1_000_000, 'last')", tmp_path)
    assert done.stdout.strip().endswith("last") and os.path.getsize(done.log) < 200_000


def test_old_logs_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path))
    logs = tmp_path / "logs"
    logs.mkdir()
    for age in range(80):
        claim(str(log := logs / f"{10**15 + age}-abcd.log"))
        log.write_text("")
    python("print('x' * 10000)", tmp_path)
    assert len(os.listdir(logs)) == 51 and not (logs / f"{10**15}-abcd.log").exists()


def test_other_files_among_the_logs_are_kept(tmp_path, monkeypatch):
    theirs = [tmp_path / "logs" / f"{10**15 + day}-abcd.log" for day in range(80)]
    theirs[0].parent.mkdir()
    for file in theirs:
        file.write_text("")
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path))
    assert python("print('x' * 10000)", tmp_path).log
    assert all(file.exists() for file in theirs)


def test_runs_leave_no_thread(tmp_path):
    before = threading.active_count()
    python("pass", tmp_path)
    assert threading.active_count() <= before


def test_what_cannot_start_is_a_clear_error(tmp_path):
    context = Context(str(tmp_path))
    with pytest.raises(CbhError, match="cannot start"):
        run([str(tmp_path / "absent")], context, 1)
    with pytest.raises(InputError, match="null byte"):
        run([sys.executable, "a\0b"], context, 1)
    with pytest.raises(InputError, match="batch file"):
        run(["npm.cmd", "a&b"], context, 1)
    with pytest.raises(InputError, match="above zero"):
        run([sys.executable], context, 0)


def test_a_relative_path_entry_is_not_searched(tmp_path, monkeypatch):
    (tmp_path / "tool").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    assert find_program("tool") is None


def test_plain_drops_what_a_terminal_would_obey():
    assert plain("\x1b[1;31mred\x1b[0m\x1b]0;title\x07\tö\r\n\x08") == "red\tö\n"


def test_clip_keeps_whole_lines_from_both_ends():
    lines = without_middle("\n".join(f"line {n}" for n in range(1000)), 90).splitlines()
    assert lines[:4] == ["line 0", "line 1", "line 2", "line 3"]
    assert lines[4:6] == ["[... cut ...]", "line 994"] and lines[-1] == "line 999"
