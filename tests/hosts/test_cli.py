"""The command line as an adapter: its parsing, its output and its endings."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

import pytest

from grammar.errors import InputError
from plugin.cli import main
from plugin.cli.command_line import parse
from plugin.operation import Arg
from resolver.child_process import python_command

# An operation that prints what it is told to, or fails as it is told to.
ECHO = '''
import sys, time
from typing import Annotated, NamedTuple
from grammar.errors import CbhError, InputError
from plugin import cli
from plugin.operation import Arg, Operation, Printed

class Request(NamedTuple):
    """Echo."""
    text: Annotated[str, Arg("Text.", positional=True)]
    times: Annotated[int, Arg("Times.")] = 1

class Place(NamedTuple):
    line: int

class Result(NamedTuple):
    text: str
    places: tuple[Place, ...] = (Place(3),)
    @property
    def ok(self): return self.text != "partial"

def run(request, context):
    context.progress("working")
    if request.text == "sleep":
        try:
            print("started", flush=True)
            time.sleep(60)
        finally:
            print("unwound", flush=True)
    if error := {"input": InputError, "lookup": CbhError, "bug": KeyError}.get(request.text):
        raise error("why")
    return Result(request.text * request.times)

operation = Operation(Request, run, str, True, lambda result: Printed(result.text, is_rust=True))
sys.exit(cli.guarded(lambda: cli.run("echo", operation, sys.argv[1:])))
'''


def start(*words, env=(), stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "CBH_TRACEBACK")
    }
    env = {**inherited, "TERM": "xterm", **dict(env)}
    return subprocess.Popen([sys.executable, "-c", ECHO, *words], env=env, stdout=stdout, stderr=stderr)


def echo(*words, **options):
    process = start(*words, **options)
    return *process.communicate(), process.returncode


def on_terminal(*words, stream="stdout", **options):
    ours, theirs = pty.openpty()
    with start(*words, **{stream: theirs}, **options):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with EIO
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown


class Runner(NamedTuple):
    command: Annotated[str, Arg("", positional=True)]
    args: Annotated[tuple[str, ...], Arg("", rest=True)] = ()
    timeout: Annotated[float | None, Arg("")] = None


class Reader(NamedTuple):
    items: Annotated[tuple[str, ...], Arg("", positional=True)]
    only_in: Annotated[tuple[str, ...], Arg("", flags=("-o",))] = ()
    view: Annotated[Literal["docs", "source"], Arg("")] = "docs"
    links: Annotated[bool, Arg("")] = True


@pytest.mark.parametrize(
    ("line", "request_", "as_json"),
    [
        ("run -- -x --json", Runner("run", ("--", "-x", "--json")), False),
        ("--timeout 5 test --help -p a", Runner("test", ("--help", "-p", "a"), 5.0), False),
        ("build --json --release", Runner("build", ("--release",)), True),
        ("test --timeout 5 a", Runner("test", ("a",), 5.0), False),
        ("a --json b", Reader(("a", "b")), True),
        ("-o x --only-in=y a --view source --no-links", Reader(("a",), ("x", "y"), "source", False), False),
        ("-- -a", Reader(("-a",)), False),
        ("a -- --json", Reader(("a", "--json")), False),
        ("- -1.5 -ox=y -o=z -o -2 --links", Reader(("-", "-1.5"), ("x=y", "z", "-2")), False),
    ],
)
def test_a_line_becomes_a_request(line, request_, as_json):
    assert parse("cbh", type(request_), line.split()) == (request_, as_json)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required: ITEMS"),
        ("a --view x", "invalid choice"),
        ("a --vie docs", "--vie"),
        ("a -o", "-o/--only-in: expected one"),
        ("a -o --json", "expected one"),
        ("a --links=no", "takes no value"),
    ],
)
def test_a_wrong_line_names_the_cause_and_the_usage(line, cause):
    with pytest.raises(InputError, match=rf"{cause}.*\nusage: cbh \[OPTIONS\] ITEMS\.\.\."):
        parse("cbh", Reader, line.split())


def test_the_servers_help_does_not_promise_a_result(capsys):
    assert main(["mcp", "--help"]) == 0
    assert "Changes nothing: the server always speaks JSON." in capsys.readouterr().out


def test_the_quick_exit_keeps_the_status_the_output_and_the_clean_ups():
    code = (
        "import atexit, plugin.cli, plugin.launch\n"
        "plugin.cli.main = lambda argv: atexit.register(print, 'cleaned up') and 3\n"
        "plugin.launch.launch()"
    )
    env = {**os.environ, "PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert (done.returncode, done.stdout) == (3, "cleaned up\n")


@pytest.mark.parametrize(
    "words", [[], ["expnad"], ["--jsno"], ["cargo"], ["mcp", "--root", "no such folder"]]
)
def test_a_wrong_call_exits_with_2_and_prints_nothing_to_stdout(words, capsys):
    assert main(words) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err


def test_stdout_is_exact_utf8_whatever_the_locale():
    text = '\ufefffn é() {}\r\n// \x1b[2J "世界"\r'
    assert echo(text, env={"PYTHONIOENCODING": "ascii"}) == (text.encode(), b"", 0)


def test_json_holds_the_nested_result():
    stdout, _, status = echo("partial", "--json")
    assert (json.loads(stdout), status) == ({"ok": False, "text": "partial", "places": [{"line": 3}]}, 1)
    assert json.loads(echo("input", "--json")[0]) == {"ok": False, "error": "why"}


def test_exit_statuses():
    assert echo("partial") == (b"partial", b"", 1)
    assert echo("lookup") == (b"", b"error: why\n", 1)
    assert echo("input") == (b"", b"error: why\n", 2)


def test_a_bug_shows_a_traceback_only_on_request():
    _, stderr, status = echo("bug")
    assert (stderr.count(b"\n"), status) == (1, 1)
    assert b"internal error (KeyError" in stderr
    assert b"Traceback" in echo("bug", env={"CBH_TRACEBACK": "1"})[1]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_ends_it_quietly(unbuffered):
    with start("line\n", "--times", "1000000", env={"PYTHONUNBUFFERED": unbuffered}) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_unwinds_the_operation(ending):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    process = start("sleep")
    signal.signal(signal.SIGINT, before)
    process.stdout.readline()
    process.send_signal(ending)
    assert (*process.communicate(), process.returncode) == (b"unwound\n", b"", 128 + ending)


def test_a_terminal_gets_colour_unless_told_not_to():
    assert b"mfn\x1b[0m" in on_terminal("fn main() {}\n")
    assert on_terminal("fn main() {}\n", env={"NO_COLOR": "1"}) == b"fn main() {}\r\n"


def test_a_terminal_gets_no_control_characters_from_the_text():
    shown = on_terminal("a\x1b]0;title\x07\rb\u202e\tc", env={"NO_COLOR": "1"})
    assert shown == b"a\\u{1b}]0;title\\u{7}\\u{d}b\\u{202e}\tc"


def test_progress_shows_on_a_terminal():
    assert b"working" in on_terminal("x", stream="stderr")


def test_a_command_loads_only_what_it_needs():
    code = (
        "import sys; from plugin.cli import main; main(['check', '-h']); print(*sys.modules, file=sys.stderr)"
    )
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.split())
    assert {name for name in loaded if name.startswith("plugin.operations.")} == {"plugin.operations.check"}
    assert not loaded & {"rich", "httpx", "lark", "mcp", "asyncio", "argparse"}


def test_the_users_own_python_files_do_not_hide_ours(tmp_path):
    for name in ("plugin", "grammar", "resolver"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong file')")
    (tmp_path / "a.rs").write_text("macro_rules! one { () => { 1 } }\nconst A: u8 = one!();\n")
    command = [sys.executable, "-m", "expander", "a.rs", "--no-origin"]
    assert "const A: u8 = 1;" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_a_child_process_loads_our_code_whatever_is_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text("raise SystemExit('the wrong file')")
    monkeypatch.syspath_prepend(tmp_path)
    helper = subprocess.run(python_command("plugin.service.helper"), cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert helper.returncode == 0
