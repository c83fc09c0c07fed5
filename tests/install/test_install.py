"""Installed outside the checkout, the expander works with no Rust toolchain on PATH."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from corpus.programs import traps
from plugin import operations
from tests.tools import from_conda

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


def uv(*words, cwd, **variables):
    python = os.environ.get("UV_PYTHON", sys.executable)
    return succeed(from_conda("uv", "bin/uv", "uv"), *words, cwd=cwd, UV_PYTHON=python, **variables)


def install(requirement, folder, cwd, **variables):
    """As the README does. Gives the scripts folder of the new environment."""
    places = {"UV_TOOL_DIR": str(folder), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    uv("tool", "install", requirement, cwd=cwd, **places, **variables)
    return folder / "cargo-by-harness" / SCRIPTS


def as_a_user(scripts, folder):
    home = str(folder / "home")
    return {"cwd": folder, "PATH": str(scripts), "HOME": home, "CARGO_HOME": home, "RUSTUP_HOME": home}


def clone(folder):
    """The tracked files as they are now, so that no build output lands in the checkout."""
    for name in succeed("git", "ls-files", "-z", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    source, folder = clone(tmp_path_factory.mktemp("clone")), tmp_path_factory.mktemp("from-wheel")
    # Optimising doubles the C compiler's time. CFLAGS cannot stop it, because mypyc's -O1 comes later.
    compiler = tmp_path_factory.mktemp("compiler") / "cc"
    compiler.write_text('#!/bin/sh\nexec cc "$@" -O0\n')
    compiler.chmod(0o755)
    uv("build", "--wheel", cwd=source, CBH_COMPILE="1", CC=str(compiler))
    return install(next(source.glob("dist/*.whl")), folder, cwd=folder)


@pytest.fixture(scope="module")
def without_a_c_compiler(tmp_path_factory):
    source = clone(tmp_path_factory.mktemp("clone"))
    (source / "build/lib/expander").mkdir(parents=True)
    (source / "build/lib/expander/removed.py").touch()
    return install(".[mcp]", tmp_path_factory.mktemp("from-clone"), cwd=source, CC="no-such-compiler")


@pytest.mark.parametrize(("way", "is_compiled"), [("from_wheel", True), ("without_a_c_compiler", False)])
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
    assert ("compiled by mypyc" in run(scripts / "cbh", "doctor", **user).stdout) == is_compiled


def test_what_an_earlier_build_left_is_not_installed(without_a_c_compiler):
    (package,) = without_a_c_compiler.parent.glob("**/site-packages/expander")
    assert not (package / "removed.py").exists()


@pytest.mark.parametrize(
    ("cores", "asked", "compiles"), [(1, "", False), (1, "1", True), (2, "", True), (2, "0", False)]
)
def test_a_compile_that_would_take_long_must_be_asked_for(cores, asked, compiles):
    code = f"""if True:
        import os, runpy, setuptools
        os.sched_getaffinity = lambda _: range({cores})
        setuptools.setup = lambda **options: print(options["setup_requires"])
        runpy.run_path("setup.py")
    """
    in_a_build = ("run", "--no-project", "--isolated", "--with", "setuptools>=77", "python", "-c", code)
    needed = uv(*in_a_build, cwd=CHECKOUT, CBH_COMPILE=asked)
    assert ("mypy" in needed) == compiles


def test_the_extra_brings_the_mcp_server(without_a_c_compiler, tmp_path):
    server = StdioServerParameters(command=str(without_a_c_compiler / "cbh"), args=["mcp"], cwd=tmp_path)

    async def names():
        async with Client(server) as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    assert anyio.run(names) == [*operations.TOOLS]


def test_it_is_a_subcommand_of_cargo(without_a_c_compiler, tmp_path):
    path = f"{without_a_c_compiler.parents[1] / 'bin'}{os.pathsep}{os.environ['PATH']}"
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
