"""Recipes run by the real make, just, npm, deno and cargo."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings, strategies

from grammar.errors import InputError
from plugin.operation import Context
from plugin.runner.guard import RefusedError
from plugin.scout.cli import main
from plugin.scout.recipe_tools import Request, offered_tools, text

pytestmark = pytest.mark.usefixtures("real_tools")

SHOW = f"{shlex.quote(sys.executable)} show.py"
FILES = {
    "show.py": "import json, sys; print(json.dumps(sys.argv[1:]))",
    "Makefile": f"""
        TOOL = true
        show: ## Shows it
        →@{SHOW} $(A) "$(B)"
        →@$(TOOL)
        greet:
        →@{SHOW} $(BARE) "$(DOUBLE)" '--x=$(SINGLE)'
        twice:
        →@{SHOW} $(A) "$(A)"
        nested:
        →@sh -c "echo $(A)"
        computed:
        →@{SHOW} $(addprefix x,$(A))
        inherited: OWN = $(A)
        inherited: heir
        →@echo $(A)
        heir:
        →@echo "$(OWN)"
        via:
        →@$(MAKE) $(GOAL)
        tidy:
        →cargo clean $(FLAGS)
        slow:
        →@echo begun; sleep 60
        deploy:
        →touch deployed
    """,
    "justfile": f"""
        pasted a b='two':
            @{SHOW} {{{{a}}}} "{{{{b}}}}"
        quoted a:
            @{SHOW} {{{{quote(a)}}}}
        exported $a:
            @{SHOW} "$a"
        passed a: (pasted "x" a)
        inner a:
            python3 -c "print('{{{{a}}}}')"
        other a:
            #!/usr/bin/env python3
            print {{{{a}}}}
        anything *words:
            {{{{words}}}}
        both:
            @just quoted first quoted second
        [arg("level", long)]
        flagged level:
            @{SHOW} {{{{level}}}}
        deploy:
            touch deployed
    """,
    "package.json": json.dumps({"scripts": {"show": SHOW, "a;touch hit": SHOW, "nested": "npm run"}}),
    "deno.json": json.dumps({"tasks": {"show": SHOW}}),
    ".cargo/config.toml": '[alias]\nverify = "check -q"\nme = "run -q --"',
    "Cargo.toml": '[package]\nname = "demo"\nedition = "2021"',
    "src/main.rs": 'fn main() { println!("{:?}", std::env::args().skip(1).collect::<Vec<_>>()) }',
}
SPECIAL = [
    "a; touch hit",
    "$(touch hit)",
    "`touch hit`",
    "'; touch hit; '",
    '"; touch hit; "',
    "a\ntouch hit",
]
PATTERNS = ["src/**/*.ts", "adds (a|b)", "it's #1; touch hit", "{a,b}", "!x", "a~"]


@pytest.fixture
def root(folder):
    return folder(FILES)


def call(root, name, *arguments, settings=None, **context):
    (tool,) = (tool for tool in offered_tools(root, settings) if tool.name == name)
    return tool.operation.run(Request(shlex.join(arguments)), Context(root, **context))


@pytest.mark.parametrize(
    ("name", "arguments", "received"),
    [
        ("make_show", ["A=--release", "B=größe 2", "-j", "2"], ["--release", "größe 2"]),
        ("just_pasted", ["-x"], ["-x", "two"]),
        ("just_pasted", SPECIAL[:2], None),
        ("make_show", ["A=--only a*", f"B={SPECIAL[1]}"], ["--only", "a*", SPECIAL[1]]),
        ("just_passed", ["a b"], ["x", "a b"]),
        ("just_quoted", [" ".join(SPECIAL)], None),
        ("just_exported", [" ".join(SPECIAL)], None),
        ("npm_show", ["--watch", *SPECIAL], None),
        ("npm_a_touch_hit", [], None),
        ("npm_show", ["--", "--watch"], ["--watch"]),
        ("deno_show", ["--watch", "a b", *PATTERNS], None),
        ("just_both", [], ["second"]),
        ("just_flagged", ["--level", "3"], ["3"]),
        ("cargo_me", ["--config", *SPECIAL], None),
    ],
)
def test_arguments_arrive_as_text(root, name, arguments, received):
    ran = call(root, name, *arguments)
    assert json.loads(ran.stdout.splitlines()[-1]) == (received or arguments)
    assert ran.ok and not os.path.exists(os.path.join(root, "hit"))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((f"make_{name}", [f"A={SPECIAL[0]}"]) for name in ("twice", "nested", "computed", "inherited")),
        *((name, SPECIAL[:1]) for name in ("just_passed", "just_inner", "just_other")),
        *(("deno_show", [word]) for word in ("~", "a\\", SPECIAL[1])),
        ("make_show", ["A=a\ntouch hit"]),
        *(
            ("make_show", [word])
            for word in ("deploy", "--eval=x", "-fx", "SHELL=x", "A!=x", "A:=x", "OTHER=1")
        ),
        ("make_show", ["TOOL=touch hit"]),
        *(("make_tidy", [f"FLAGS={flag}"]) for flag in ("--target-dir=src", "-q --config x", "-qZx")),
        ("make_via", ["GOAL=deploy"]),
        ("just_pasted", ["a", "b", "deploy"]),
        ("just_anything", ["touch", "hit"]),
        ("npm_nested", ["publish"]),
        ("cargo_verify", ["--config", "build.rustc='x'"]),
    ],
)
def test_arguments_that_would_be_more_than_text_are_refused(root, name, arguments):
    with pytest.raises(RefusedError):
        call(root, name, *arguments)


@seed(5)
@settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(text=strategies.text("ab $(){}`'\"\\;&|<>*?#~!=%,ö", min_size=1).map("x{};".format))
def test_pasted_arguments_are_quoted_for_where_they_land(root, text):
    ran = call(root, "make_greet", f"BARE={text}", f"DOUBLE={text}", f"SINGLE={text}")
    assert json.loads(ran.stdout) == [text, text, f"--x={text}"]
    assert json.loads(call(root, "just_pasted", text, text).stdout) == [text, text]


@pytest.mark.parametrize("manager", ["pnpm@10.34.9", "yarn@1.22.22", "yarn@4.18.1", "bun@1.5.0"])
def test_other_package_managers(folder, package_managers, monkeypatch, manager):
    runner, is_berry = manager.partition("@")[0], manager.startswith("yarn@4")
    monkeypatch.setenv("PATH", f"{package_managers[is_berry]}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("YARN_ENABLE_TELEMETRY", "0")
    package = {"name": "a", "packageManager": manager, "scripts": {"show": SHOW, "preshow": "touch before"}}
    root = folder({"show.py": FILES["show.py"], "package.json": json.dumps(package), "yarn.lock": ""})
    if is_berry:  # it runs nothing before an install
        subprocess.run(["yarn", "install", "--no-immutable"], cwd=root, check=True)
    arguments = ["--watch", "--help", "--cwd", "..", "größe 2", "", *PATTERNS * (runner != "bun")]
    assert json.dumps(arguments) in call(root, f"{runner}_show", "--", *arguments).stdout.splitlines()
    (tool,) = (tool for tool in offered_tools(root) if tool.name == f"{runner}_show")
    assert os.path.exists(os.path.join(root, "before")) == ("Also runs: preshow" in tool.description)
    with pytest.raises(RefusedError):
        call(root, f"{runner}_show", SPECIAL[1])


@pytest.mark.skipif(not shutil.which("cargo-make"), reason="cargo-make takes minutes to build")
def test_cargo_make(folder):
    task = f"tasks.show = {{ command = '{sys.executable}', args = ['show.py', '${{@}}'] }}"
    root = folder({"show.py": FILES["show.py"], "Makefile.toml": task})
    arguments = ["--makefile", "x", "-e", "A=b", "--", "größe 2"]
    assert json.dumps(arguments) in call(root, "cargo_make_show", *arguments).stdout.splitlines()


def test_arguments_are_followed_into_the_tasks_that_a_task_needs(folder):
    tasks = 'tasks.all.dependencies = ["any"]\ntasks.any = { command = "cargo", args = ["${@}"] }'
    with pytest.raises(RefusedError, match="cargo publish"):
        call(folder({"Makefile.toml": tasks}), "cargo_make_all", "publish")


def test_a_backslash_in_args_stays(root):
    (tool,) = (tool for tool in offered_tools(root) if tool.name == "make_show")
    assert json.loads(tool.operation.run(Request(r"A=a\d+"), Context(root)).stdout) == [r"a\d+", ""]


def test_docs_replaces_only_its_own_text(root):
    file = Path(root, "COMMANDS.md")
    assert [main(["docs", "--root", root]) for _ in range(2)] == [0, 0]
    edited = file.read_bytes() + b"Ask Sam before deploying.\n"
    file.write_bytes(edited)
    assert main(["docs", "--root", root]) == 2 and file.read_bytes() == edited
    assert main(["docs", "--root", root, "--output", str(file)]) == 0 and file.read_bytes() != edited


def test_unbalanced_quotes(root):
    with pytest.raises(InputError, match="no closing quotation"):
        offered_tools(root)[0].operation.run(Request("'a"), Context(root))


def test_timeout_keeps_the_output(root):
    ran = call(root, "make_slow", settings={"execution": {"timeoutMs": 1000}})
    assert (ran.ok, ran.killed, ran.exitCode, ran.stdout) == (False, True, -1, "begun\n")
    assert text(ran).startswith("make slow timed out")


def test_a_timeout_leaves_no_half_written_target(folder):
    root = folder({"Makefile": "data:\n→echo half > data; sleep 60"})
    stop = Path(root, "data").exists
    assert call(root, "make_data", cancelled=stop).killed and not Path(root, "data").exists()


def test_permissions(root):
    assert call(root, "make_show", sandbox=["env", "A=confined"]).stdout == '["confined", ""]\n'
    with pytest.raises(RefusedError, match="read-only"):
        call(root, "make_show", read_only=True)


def test_command_line(root, capfd):
    def output(status, *words):
        assert main([words[0], "--root", root, *words[1:]]) == status
        return "".join(capfd.readouterr())

    document = json.loads(output(0, "scan", "--format=json"))
    assert list(document) == ["root", "detectedFiles", "commands", "diagnostics"]
    assert [each["id"] for each in document["commands"] if each["withheld"]] == [
        "makefile:deploy",
        "justfile:deploy",
    ]
    assert "make deploy: its name says deploy" in output(0, "scan")
    assert output(0, "run", "make_show", "A=1").startswith('["1", ""]\nmake show succeeded')
    assert "ambiguous" in output(2, "run", "show")
    assert "--allow" in output(2, "run", "make_deploy")
    assert not os.path.exists(os.path.join(root, "deployed"))
    output(0, "run", "--allow", "make_deploy")
    assert os.path.exists(os.path.join(root, "deployed"))
    output(0, "docs")
    with open(os.path.join(root, "COMMANDS.md"), encoding="utf-8") as file:
        written = file.read()
    assert "- `make_show`: `make show [VAR=value ...]` — Shows it — Variables: `A`, `B`, `TOOL`" in written
    assert root not in written
