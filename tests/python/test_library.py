"""The Python API. Calls run in processes of their own, since what they do to a process is under test."""

import json
import subprocess
import sys
import textwrap

import pytest

from cargo_by_harness import InputError, Project, _options, expand
from plugin import operations

DOUBLE = "macro_rules! double { ($x:expr) => { $x * 2 } }\n"


@pytest.fixture
def run(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / "src").mkdir(parents=True)
        manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2024"\n'
        (tmp_path / name / "Cargo.toml").write_text(manifest)
        code = f"/// Counts.\npub fn count_{name}() -> u8 {{ double!(1 + {len(name)}) }}\n"
        (tmp_path / name / "src/lib.rs").write_text(DOUBLE + code)

    def run(script, before=""):
        start = f"{before}\nfrom cargo_by_harness import *\nDOUBLE = {DOUBLE!r}\n"
        (tmp_path / "host.py").write_text(start + textwrap.dedent(script))
        done = subprocess.run([sys.executable, "host.py"], cwd=tmp_path, capture_output=True, text=True)
        return done.stdout + done.stderr + (f"status {done.returncode}" if done.returncode else "")

    return run


def test_a_result_has_the_fields_of_json(run, tmp_path):
    script = """
        import json, pathlib, pickle
        from plugin.request_schema import plain
        report = Project("one/Cargo.toml").expand(pathlib.Path("src/lib.rs"), only="double", trace=True)
        print(json.dumps(plain(pickle.loads(pickle.dumps(report)))))
    """
    command = [sys.executable, "-m", "expander", "src/lib.rs", "--only", "double", "--trace", "--json"]
    assert json.loads(run(script)) == json.loads(subprocess.check_output(command, cwd=tmp_path / "one"))


def test_a_project_sees_an_edit(run):
    script = """
        project = Project("one")
        print(project.read("one::count_one").signature, project.expand().ok)
        open("one/src/lib.rs", "w").write("pub fn count_one(by: u8) { gone!() }")
        print(project.read("one::count_one").signature, project.expand().ok)
    """
    assert run(script) == "pub fn count_one() -> u8 True\npub fn count_one(by: u8) False\n"


def test_threads_get_their_own_answers_and_the_interpreter_is_left_as_it_was(run):
    script = """
        import gc, sys, threading
        from concurrent.futures import ThreadPoolExecutor

        def settings():
            collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
            return collector, sys.getrecursionlimit(), threading.stack_size()

        def ask(n):
            name = ("one", "two")[n % 2]
            assert f"({n} + 1) * 2" in expand(DOUBLE + f"const A: u32 = double!({n} + 1);").text
            assert f"count_{name}" in Project(name).expand().text
            assert Project(name).read(f"crate::count_{name}").crate == name
            assert Project(name).search("count", crate=name).hits[0].path == f"{name}::count_{name}"

        sys.setswitchinterval(1e-5)
        sys.setrecursionlimit(1234)
        for switch in (gc.enable, gc.disable):
            switch()
            before = settings()
            list(ThreadPoolExecutor(8).map(ask, range(16)))
            print(settings() == before)
    """
    assert run(script) == "True\nTrue\n"


def test_deep_code_needs_no_deep_stack_of_the_caller(run):
    script = """
        import gc, threading

        def ask():
            print(expand(DOUBLE + "const C: u8 = double!(" + "(" * 9000 + "1" + ")" * 9000 + ");").ok)
            gc.collect()

        threading.stack_size(256 << 10)
        threading.Thread(target=ask).start()
    """
    assert run(script) == "True\n"


def test_ctrl_c_cancels_a_call_and_the_next_one_works(run):
    script = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.environ.update(CBH_MAX_STEPS="10000000", CBH_MAX_TOKENS="1000000000")
        endless = "macro_rules! m { () => {}; (a $($r:tt)*) => { m!($($r)*); m!($($r)*); } }"
        try:
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            expand(endless + "m!(" + "a " * 40 + ");")
        except KeyboardInterrupt:
            print(expand(DOUBLE + "const A: u8 = double!(1);").ok)
    """
    assert run(script) == "True\n"


def test_the_hosts_own_plugin_module_is_passed_over_or_named(run, tmp_path):
    (tmp_path / "plugin.py").write_text("")
    assert run("print(expand('fn f() {}').ok)") == "True\n"
    assert "ImportError: cargo_by_harness needs the module name `plugin`" in run("", before="import plugin")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: expand(b"fn f() {}"), "`code` must be a string"),
        (lambda: expand("", edition=2020), "`edition` must be one of 2015"),
        (lambda: expand("", depth="1"), "`depth` must be a whole number"),
        (lambda: expand("", dept=1), 'no argument "dept"'),
        (lambda: Project("no such folder"), "neither a folder nor a Cargo.toml"),
        (lambda: Project().expand("-"), "pass the text as `code`"),
        (lambda: Project().read(None), "`item` must be a string"),
    ],
)
def test_a_wrong_call_names_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("command", "options", "left_out"),
    [
        ("expand", _options.ExpandOptions, {"for_lookups", "file", "offset", "stdin", "watch"}),
        ("lint", _options.LintOptions, {"file"}),
        ("read", _options.ReadOptions, {"item", "from_line"}),
        ("search", _options.SearchOptions, {"query"}),
    ],
)
def test_the_typed_options_are_the_commands(command, options, left_out):
    assert set(options.__annotations__) == set(operations.load(command).request._fields) - left_out


def test_indexing_is_logged(run):
    script = """
        import logging
        logging.basicConfig(level=logging.INFO)
        Project("one").read("one::count_one")
    """
    assert "INFO:cargo_by_harness:indexing one 0.1.0\n" in run(script)
