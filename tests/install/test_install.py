"""Installed outside the checkout, the expander works with no Rust toolchain on PATH."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from corpus.programs import traps

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
DOUBLE = "macro_rules! double { ($e:expr) => { $e * 2 }; }\n"


def run(*command, cwd, **variables):
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CBH_COMPILE")
    }
    return subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, encoding="utf-8")


def succeed(*command, cwd, **variables):
    finished = run(*command, cwd=cwd, **variables)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def install(requirement, folder, **variables):
    """Gives the scripts folder of a new environment."""
    venv.create(folder, symlinks=os.name != "nt")
    pip = [sys.executable, "-m", "pip", "--python", folder]
    succeed(*pip, "install", "--no-compile", requirement, cwd=folder, **variables)
    return folder / SCRIPTS


def as_a_user(scripts, folder):
    home = str(folder / "home")
    return {"cwd": folder, "PATH": str(scripts), "HOME": home, "CARGO_HOME": home, "RUSTUP_HOME": home}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The tracked files as they are now, so that no build output lands in the checkout."""
    folder = tmp_path_factory.mktemp("repository")
    for name in succeed("git", "ls-files", "-z", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
        succeed("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    wheels = tmp_path_factory.mktemp("wheels")
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=wheels)
    return install(next(wheels.glob("*.whl")), tmp_path_factory.mktemp("from-wheel"))


@pytest.fixture(scope="module")
def from_git_without_a_c_compiler(repository, tmp_path_factory):
    return install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("from-git"), CC="no-such-compiler")


@pytest.mark.parametrize(
    ("way", "is_compiled"), [("from_wheel", True), ("from_git_without_a_c_compiler", False)]
)
def test_an_installation_expands_a_package(way, is_compiled, request, tmp_path):
    scripts = request.getfixturevalue(way)
    user = as_a_user(scripts, tmp_path)
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    (tmp_path / "src/main.rs").write_text(DOUBLE + "const C: u8 = double!(1 + 2);\n")

    expected = DOUBLE + "const C: u8 = (1 + 2) * 2 /* <- double!(1 + 2) */;\n"
    assert succeed(scripts / "python", "-m", "expander", "src/main.rs", **user) == expected
    assert succeed(scripts / "cbh", "expand", **user) == expected

    library = "from cargo_by_harness import Project; print(Project().expand().text, end='')"
    assert succeed(scripts / "python", "-c", library, **user) == expected

    where = succeed(scripts / "python", "-c", "import expander.rules.matcher as m; print(m.__file__)", **user)
    module = Path(where.strip())
    assert module.is_relative_to(scripts.parent)
    assert (module.suffix != ".py") == is_compiled


def test_it_is_a_subcommand_of_cargo(from_git_without_a_c_compiler, tmp_path):
    path = f"{from_git_without_a_c_compiler}{os.pathsep}{os.environ['PATH']}"
    (tmp_path / "cbh").write_text(DOUBLE + "const C: u8 = double!(3);\n")
    for program in (["cargo", "cbh"], ["cargo-cbh"]):
        assert "3 * 2" in succeed(*program, "expand", "cbh", cwd=tmp_path, PATH=path)


@pytest.mark.parametrize("trap", traps.TRAPS, ids=lambda path: path.stem)
def test_the_compiled_build_passes_the_traps(trap, from_wheel, tmp_path, monkeypatch):
    monkeypatch.setenv("CORPUS_PYTHON", str(from_wheel / "python"))
    traps.check_expansion(trap, tmp_path)


DEEP = {
    "below the limit": ("const C: u8 = double!(" + "(" * 9000 + "1" + ")" * 9000 + ");", 0, ""),
    "prefixes": ("const C: u8 = double!(" + "-" * 50_000 + "1);", 1, "CBH_MAX_NESTING"),
    "output": ("macro_rules! m { () => { " + "-" * 50_000 + "1 }; } fn f() { m!() }", 1, "CBH_MAX_NESTING"),
    "block": ("macro_rules! m { () => {{ " + "-" * 50_000 + "1 }}; } fn f() { m!() }", 1, "CBH_MAX_NESTING"),
    "expansions": ("macro_rules! m { () => { { 1 + m!() } }; } const C: u8 = m!();", 1, "CBH_MAX_NESTING"),
    "arguments": ("macro_rules! m { ($e:expr) => { m!(($e)) }; } const C: u8 = m!(1);", 1, "CBH_MAX_STEPS"),
}


@pytest.mark.parametrize(("code", "status", "words"), DEEP.values(), ids=DEEP)
def test_the_compiled_build_has_stack_enough(code, status, words, from_wheel, tmp_path):
    (tmp_path / "deep.rs").write_text('#![recursion_limit = "1000000"]\n' + DOUBLE + code)
    finished = run(from_wheel / "cbh", "expand", "deep.rs", **as_a_user(from_wheel, tmp_path))
    assert finished.returncode == status
    assert words in finished.stderr
