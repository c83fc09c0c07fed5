"""Runs each `console` and `pycon` block of the manual, starting at the top of a checkout.

A line that starts with `$ ` is a command, and what follows is its stdout, then its stderr. `...` stands for
any text. A command has to succeed, unless it ends in `# exits with N`. There is no shell, but `cd` works.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.docs.manual import CHECKOUT, PAGES, tokens

PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


def blocks(language):
    return [
        pytest.param(fence.content, id=f"{page.name}:{fence.map[0] + 1}")
        for page in PAGES
        for fence in tokens(page, "fence")
        if fence.info == language
    ]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return os.environ | {
        "PATH": PATH,
        "CBH_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "CARGO_TARGET_DIR": str(CHECKOUT / ".cache" / "docs"),
        "CBH_HINT_SECONDS": "120",
        "RUST_SRC_PATH": str(tmp_path_factory.mktemp("no-std")),  # the same answers with and without rust-src
    }


@pytest.fixture(autouse=True)
def examples(tmp_path):
    shutil.copytree(
        CHECKOUT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("target", "Cargo.lock")
    )


@pytest.mark.parametrize("block", blocks("pycon"))
def test_python_prints_what_the_manual_shows(block, environment, tmp_path):
    (tmp_path / "block.txt").write_text(block, encoding="utf-8")
    command = [sys.executable, "-m", "doctest", "-o", "ELLIPSIS", "block.txt"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert ">>> " in block and done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("block", blocks("console"))
def test_a_command_prints_what_the_manual_shows(block, environment, tmp_path):
    before, *steps = re.split(r"(?m)^\$ ", block)
    assert steps and not before, "a console block starts with a command"
    folder, checker = tmp_path, doctest.OutputChecker()
    for step in steps:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        if program == "cd":
            folder = folder.joinpath(*arguments)
            continue
        argv = [shutil.which(program, path=PATH) or program, *arguments]
        done = subprocess.run(argv, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        printed, shown = (text.rstrip("\n") + "\n" for text in (done.stdout + done.stderr, shown))
        assert checker.check_output(shown, printed, doctest.ELLIPSIS), checker.output_difference(
            doctest.Example(command, shown), printed, doctest.REPORT_UDIFF
        )
        status = re.search(r"# exits with (\d+)$", command)
        assert done.returncode == (int(status[1]) if status else 0), command
