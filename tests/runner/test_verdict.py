"""The verdict is that of the same command typed at Cargo, although we ask for other output."""

import os
import subprocess

import pytest

from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from plugin.runner.guard import RefusedError
from plugin.runner.result_text import text

WARNS = 'fn main() { let idle = 1; println!("it ran"); }\n#[test] fn one() { println!("it ran"); }'


def cargo(line, root):
    return run_cargo(line.split(), Context(str(root)))


def cargos_own(line, root):
    return subprocess.run(["cargo", *line.split()], cwd=root, capture_output=True).returncode


@pytest.fixture
def policy(monkeypatch):
    """Before 1.97, Cargo reads `build.warnings` only with an unstable flag."""
    monkeypatch.setenv("RUSTC_BOOTSTRAP", "1")
    monkeypatch.setenv("CARGO_UNSTABLE_WARNINGS", "true")
    return lambda level: {".cargo/config.toml": f'build.warnings = "{level}"'}


@pytest.mark.parametrize("line", ["check", "run", "test -- --nocapture", "clippy", "build -q"])
def test_denied_warnings_fail_and_nothing_runs(project, policy, line):
    root = project({"src/main.rs": WARNS, **policy("deny")})
    result = cargo(line, root)
    assert result.exit_code == cargos_own(line, root) == 101
    assert (result.errors, result.warnings, result.stdout) == (1, 1, "")
    assert "build.warnings" in result.diagnostics[0].message
    assert text(result).count("unused variable: `idle`") == 1


def test_under_a_policy_only_what_cargo_shows_is_reported(project, policy, monkeypatch):
    root = project({"src/main.rs": WARNS, "src/bin/other.rs": "fn main() { 1 }", **policy("deny")})
    assert [d.code for d in cargo("check --bin other", root).diagnostics] == ["E0308"]
    monkeypatch.setenv("CARGO_BUILD_WARNINGS", "allow")
    result = cargo("run --bin demo", root)
    assert (result.ok, result.diagnostics, result.stdout) == (True, (), "it ran\n")


def test_a_cargo_that_ignores_the_policy_is_believed(project):
    root = project({"src/main.rs": WARNS, ".cargo/config.toml": 'build.warnings = "deny"'})
    result = cargo("check", root)
    assert (result.exit_code, result.warnings) == (cargos_own("check", root), 1)


@pytest.mark.parametrize("line", ["check --color sometimes", "check --message-format=xml"])
def test_a_value_that_we_replace_must_be_one_that_cargo_takes(project, line):
    root = project({"src/main.rs": WARNS})
    assert cargos_own(line, root)
    with pytest.raises(RefusedError):
        cargo(line, root)


@pytest.mark.parametrize("terminal", ["xterm", "screen", "linux"])
def test_coloured_test_results_are_read(project, monkeypatch, terminal):
    monkeypatch.setenv("TERM", terminal)
    root = project(
        {"src/lib.rs": '#[test] fn a() {}\n#[test] fn b() { panic!("no") }\n#[test] #[ignore] fn c() {}'}
    )
    for line in ("test --lib", "test --lib -q"):
        tests = cargo(f"{line} -- --color always", root).tests
        assert tests[:3] == (1, 1, 1) and tests.is_complete
        assert [(failure.name, failure.message) for failure in tests.failures] == [("b", "no")]


def test_m_is_the_manifest_path(project):
    root = project({"src/lib.rs": ""})
    for spelling in ("-m Cargo.toml", "-qmCargo.toml", "-m=Cargo.toml"):
        result = cargo(f"check {spelling}", root)
        assert result.ok and result.command.endswith(f"--manifest-path={os.path.join(root, 'Cargo.toml')}")
    with pytest.raises(RefusedError, match="outside the workspace"):
        cargo("check -m ../Cargo.toml", root)
