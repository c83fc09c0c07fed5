import os

import pytest

from plugin.operation import Context
from plugin.operations import doctor

PACKAGE = '[package]\nname = "demo"\nedition = "2024"\n'


def examine(folder):
    health = doctor.run(doctor.Request(), Context(str(folder)))
    assert all(finding.fix for finding in health.findings if finding.status != "ok")
    return health, {finding.subject: finding for finding in health.findings}


def test_a_sound_project(project):
    root = project({"src/lib.rs": ""})
    health, found = examine(root)
    assert doctor.text(health).startswith("No problems found")
    assert [found[name].detail.split()[0] for name in ("cargo", "rustc", "clippy", "rustfmt", "edition")] == [
        *("cargo", "rustc", "clippy", "rustfmt", "2021")
    ]
    assert found["lockfile"].status == "note" and found["target"].detail.startswith(str(root / "target"))
    assert sorted(os.listdir(root)) == ["Cargo.toml", "src"]


def test_without_rust(project, tmp_path, monkeypatch):
    for name in ("PATH", "CARGO_HOME", "RUSTUP_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    root = project({"Cargo.toml": PACKAGE + '[dependencies]\nitoa = "1"', "src/lib.rs": ""})
    health, found = examine(root)
    assert not health.ok and "Install Rust" in found["cargo"].fix
    assert found["workspace"].status == "ok" and "itoa" in found["sources"].detail


@pytest.mark.parametrize(
    ("files", "subject", "cause"),
    [
        ({"Cargo.toml": "[package"}, "workspace", "not valid TOML"),
        ({"Cargo.lock": "<<<<<<< HEAD"}, "workspace", "Cargo.lock"),
        ({"Cargo.toml": PACKAGE + 'rust-version = "1.999"'}, "edition", "needs Rust 1.999"),
        ({"target": ""}, "target", "cannot be written"),
        ({"rust-toolchain.toml": '[toolchain]\nchannel = "1.1.0"'}, "cargo", "not installed"),
        ({"rust-toolchain.toml": '[toolchain]\npath = "/x"'}, "cargo", "points at a folder"),
    ],
)
def test_problems(project, monkeypatch, files, subject, cause):
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    health, found = examine(project({"src/lib.rs": "", **files}))
    assert not health.ok and found[subject].status == "problem" and cause in found[subject].detail


def test_outside_a_project(tmp_path):
    health, found = examine(tmp_path)
    assert health.ok and found["workspace"].status == "note"
