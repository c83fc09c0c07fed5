"""Hints reach the text and the JSON, and never cost the diagnostics."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from plugin.cli import main
from plugin.operation import Context
from plugin.runner import result_text

BROKEN = 'pub fn f() { parts::Button.set_label("a"); parts::Button.set_label("b"); }'


@pytest.fixture
def worker(tmp_path, monkeypatch):
    """Puts a script in the place of the interpreter that looks for hints."""

    def replace(script):
        (tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "python").chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))

    return replace


def test_text_gives_a_hint_once_and_json_gives_it_for_each_error(checked, root, monkeypatch, capfd):
    text = result_text.text(checked(BROKEN))
    assert text.count("  hint: nearest on `Button` in widgets 2.0.0:\n    fn with_label(") == 1
    monkeypatch.chdir(root / "src")
    assert main(["cargo", "--json", "build"]) == 1
    errors = [d for d in json.loads(capfd.readouterr().out)["diagnostics"] if d["level"] == "error"]
    assert [[hint["kind"] for hint in error["hints"]] for error in errors] == [["nearest"]] * 2


def test_a_crash_costs_only_the_hints(checked, worker):
    worker("echo nonsense; kill -s SEGV $$")
    result = checked(BROKEN)
    assert (result.exit_code, result.errors, result.diagnostics[0].hints) == (101, 2, ())


def test_slow_hints_are_left_behind(checked, worker, monkeypatch):
    worker("""echo '[0, "import", "in time"]'; sleep 600""")
    monkeypatch.setenv("CBH_HINT_SECONDS", "1")
    result = checked(BROKEN)
    assert [len(error.hints) for error in result.diagnostics[:2]] == [1, 0]
    assert result.stopped is None
    assert "not ready in 1 s" in result_text.text(result)


def test_a_cancel_during_the_hints_keeps_the_errors(checked, root, worker, tmp_path):
    worker(f"echo $$ > '{tmp_path}/p'; mv '{tmp_path}/p' '{tmp_path}/pid'; exec sleep 600")
    started = time.monotonic()
    assert checked(BROKEN, Context(str(root), cancelled=(tmp_path / "pid").exists)).errors == 2
    assert time.monotonic() - started < 100  # the hints had 120
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_they_can_be_turned_off(hints, monkeypatch):
    monkeypatch.setenv("CBH_HINT_SECONDS", "0")
    assert hints(BROKEN) == []


def test_the_projects_files_are_not_imported(hints, root):
    (root / "pickle.py").write_text("raise SystemExit")
    try:
        assert hints(BROKEN)
    finally:
        (root / "pickle.py").unlink()


def test_a_sound_check_does_not_load_them(checked, root):
    checked("")
    script = "import sys, plugin.cli; plugin.cli.main(['check']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True).stdout
    assert "plugin.runner.cargo_process" in loaded
    assert "plugin.hints" not in loaded


def test_features_of_other_members_are_passed_over(checked, root, tmp_path):
    shutil.copytree(root, tmp_path / "demo", ignore=shutil.ignore_patterns("target"))
    (tmp_path / "demo/src/lib.rs").write_text(BROKEN)
    (tmp_path / "other/src").mkdir(parents=True)
    (tmp_path / "other/src/lib.rs").touch()
    (tmp_path / "other/Cargo.toml").write_text('[package]\nname = "other"\n[features]\nextra = []\n')
    (tmp_path / "Cargo.toml").write_text('[workspace]\nmembers = ["demo", "other"]\nresolver = "2"\n')
    result = checked("", Context(str(tmp_path)), features=("other/extra",))
    assert [hint.kind for hint in result.diagnostics[0].hints] == ["nearest"]


def test_hints_outlast_other_details_when_room_is_short(checked):
    call = f'b.resize("{"wide " * 30}", 1.5);'
    wrong = "".join(f"fn f{n}(b: parts::Button) {{ {call} }}\n" for n in range(18))
    said = result_text.text(checked(wrong + 'fn last() { parts::Button.set_label("a"); }'))
    assert "details cut" in said and "fn with_label" in said


def test_each_mismatch_keeps_its_types_when_room_is_short(checked):
    wrong = "".join(f'fn f{n}(b: parts::Button) {{ b.resize("{"wide " * 30}", 1); }}\n' for n in range(30))
    said = result_text.text(checked(wrong))
    assert "details cut" in said and said.count("expected `u32`, found `&str`") == 30


def test_a_similar_name_is_not_offered_beside_the_import_that_mends_it(checked):
    code = (
        "mod m { pub trait T { fn go(&self) {} fn go_on(&self) {} } impl T for u8 {} } fn f() { 1u8.go(); }"
    )
    said = result_text.text(checked(code))
    assert "use crate::m::T;" in said and "similar name" not in said and "can only be used" not in said
