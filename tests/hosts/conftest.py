import subprocess

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A small crate with a Makefile, in a folder whose name has a space, and a cache of its own."""
    monkeypatch.setenv("CBH_CACHE_DIR", str(tmp_path / "cache"))
    folder = tmp_path / "my crate"
    (folder / "src").mkdir(parents=True)
    (folder / "Cargo.toml").write_text('[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n')
    (folder / "src/lib.rs").write_text(
        "macro_rules! double { ($x:expr) => { $x * 2 }; }\n"
        "/// The length of a fence.\n"
        "pub fn perimeter(a: u32, b: u32) -> u32 { double!(a + b) }\n"
    )
    (folder / "Makefile").write_text(
        "greet:\n\t@echo hello from make\nwait:\n\t@echo $$$$ > pid; exec sleep 600\n"
    )
    subprocess.run(["cargo", "generate-lockfile", "--offline", "--quiet"], cwd=folder, check=True)
    return folder
