import json
import os

import pytest

from grammar.errors import InputError
from plugin.scout.recipe_tools import offered_tools
from plugin.scout.scan import MOST_TOOLS, scan
from plugin.scout.scan_text import listing
from plugin.scout.user_config import read_settings


def found(root, **settings):
    return listing(scan(root, read_settings(settings)))


def recipes(root, **settings):
    return {recipe.name: recipe for recipe in found(root, **settings).commands}


def scripts(**entries):
    return {"package.json": json.dumps({"scripts": entries})}


MAKEFILE = """
URL = http://example.invalid:80/x
export MORE ?= a:b
define TEMPLATE
run-$(1): build
→./app $(1)
.PHONY: run-$(1)
endef
$(foreach mode,fast slow,$(eval $(call TEMPLATE,$(mode))))
include mk/*.mk
-include absent.mk

## Builds it.
.PHONY: build
build: a.o \\
       b.o | out
→$(MAKE) -C src $(FLAGS) ${MODE} $$HOME
build: FLAGS = -j2
export-data test: build ## Two at once
→@echo "a: b"
lint:
→## Checks style.
→cargo clippy
%.o: %.c
→cc $<
$(URL:%=computed.o):
ifeq ($(URL),)
never:
else ifneq ($(shell touch ran),x)
maybe:
endif
"""


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_makefile(folder, saved):
    root = folder(
        {"Makefile": saved(MAKEFILE.lstrip()), "mk/docs.mk": "# Writes the manual: ö.\ndocs: ; doc"}
    )
    got = recipes(root)
    assert list(got) == ["build", "docs", "export-data", "lint", "maybe", "run-fast", "run-slow", "test"]
    assert got["build"][:10] == (
        *("makefile:build", "makefile", "build", "make build", "Builds it.", "Makefile"),
        *(("a.o", "b.o"), ("FLAGS", "MODE"), "make build [VAR=value ...]", None),
    )
    assert (got["docs"].source, got["docs"].description) == ("mk/docs.mk", "Writes the manual: ö.")
    assert (got["test"].description, got["lint"].description) == ("Two at once", "Checks style.")
    assert found(root).detectedFiles == ["Makefile", "mk/docs.mk"]
    assert not os.path.exists(os.path.join(root, "ran"))


JUSTFILE = """
set shell := ["bash", "-c"]
alias b := build
import 'more.just'
mod docs
[private]
mod inner "more.just"
text := '''
fake: recipe
'''

# Builds it.
[group('dev')]
@build url="http://x:80" *flags: check (_helper "a") && set-version
    echo {{ url }} {{{{not}}

    echo {{ uppercase(text) }}
set-version:
_helper x:
[private]
hidden:
[doc("Checks it.")]
check:
[openbsd]
elsewhere:
"""


def test_justfile(folder):
    got = recipes(folder({".justfile": JUSTFILE, "more.just": "extra:", "docs/mod.just": "serve: gen\ngen:"}))
    assert list(got) == ["build", "check", "docs::gen", "docs::serve", "extra", "set-version"]
    build = got["build"]
    assert (build.description, build.usage) == ("Builds it.", 'just build url="http://x:80" *flags')
    assert (build.dependsOn, build.variables) == (("check", "_helper", "set-version"), ("url", "text"))
    assert (got["check"].description, got["docs::serve"].dependsOn) == ("Checks it.", ("docs::gen",))


def test_deno(folder):
    text = """{"tasks": {"a": "echo //x,}", // note
      "b": {"command": "x", "description": "Bee", "dependencies": ["a"]}, "c": 1, /* last */ }}"""
    root = folder({"deno.json": "{", "deno.jsonc": text})
    assert [(r.tool, r.description, r.dependsOn) for r in found(root).commands] == [
        ("deno_a", "echo //x,}", ()),
        ("deno_b", "Bee", ("a",)),
    ]
    assert [note.split()[0] for note in found(root).diagnostics] == ["deno.json", "deno.jsonc:"]


@pytest.mark.parametrize(
    ("manager", "lockfiles", "settings", "runner"),
    [
        (None, [], {}, "npm"),
        (None, ["package-lock.json", "yarn.lock"], {}, "yarn"),
        (None, ["package-lock.json", "yarn.lock"], {"lockfilePriority": ["package-lock.json"]}, "npm"),
        ("pnpm@9", ["yarn.lock"], {}, "pnpm"),
        ("other@1", ["bun.lock"], {}, "bun"),
        ("pnpm@9", [], {"runner": "bun"}, "bun"),
    ],
)
def test_package_manager(folder, manager, lockfiles, settings, runner):
    package = json.dumps({"packageManager": manager, "scripts": {"build:css": "x"}})
    root = folder({"package.json": package, **dict.fromkeys(lockfiles, "")})
    (recipe,) = found(root, collectors={"scripts": settings}).commands
    assert (recipe.tool, recipe.command) == (f"{runner}_build_css", f"{runner} run build:css")


def test_cargo_aliases_and_cargo_make(folder):
    root = folder(
        {
            ".cargo/config.toml": '[alias]\nxtask = "run -p xtask --"\ninfo = "test"\nread = ["tree"]',
            "Makefile.toml": """
                extend = [{ path = "base.toml" }]
                tasks.ci = { description = "All", dependencies = ["lint", { name = "own" }] }
                tasks.own.private = true
            """,
            "base.toml": 'tasks.lint = { command = "cargo", args = ["clippy", "${MODE}"] }',
        }
    )
    assert [(r.tool, r.description, r.dependsOn, r.variables) for r in found(root).commands] == [
        ("cargo_read_2", "cargo tree", (), ()),
        ("cargo_xtask", "cargo run -p xtask --", (), ()),
        ("cargo_make_ci", "All", ("lint", "own"), ()),
        ("cargo_make_lint", "", (), ("MODE",)),
    ]


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ('extend = "middle"', "cargo publish"),
        ('alias = "middle"', "cargo publish"),
        ('command = "cargo"\nargs = ["${VERB}"]', "cargo publish"),
        ('run_task = { name = "empty", fork = true, cleanup_task = "middle" }', "cargo publish"),
        ('script.file = "go.sh"', "git push"),
        ('condition_script = "git push"', "git push"),
        ('dependencies = ["git-push"]', "own task git-push"),
        ('extend = "audit"', "own task audit"),
        ('command = "cargo"\nargs = ["absent-plugin"]', "installs a program"),
        ('command = "cargo"\nargs = ["absent-plugin"]\ninstall_crate = false', None),
        ('command = "cargo"\nargs = ["xtask"]', None),
        ('command = "cargo"\nargs = ["clippy"]\ninstall_crate.rustup_component_name = "clippy"', None),
        ('dependencies = ["build", "test"]', None),
        ('extend = "middle"\nclear = true', None),
    ],
)
def test_what_a_cargo_make_task_is_withheld_for(folder, task, reason):
    rest = 'env.VERB = "publish"\ntasks.middle.extend = "base"\ntasks.base.script = "cargo publish"'
    files = {".cargo/config.toml": 'alias.xtask = "run --"', "go.sh": "git push"}
    withheld = recipes(folder({**files, "Makefile.toml": f"{rest}\n[tasks.it]\n{task}"}))["it"].withheld
    assert reason in withheld if reason else withheld is None


def test_cargo_make_runs_its_hooks_around_every_task(folder):
    root = folder({"Makefile.toml": 'tasks.end.script = "git push"\ntasks.it.script = "true"'})
    assert "git push" in recipes(root)["it"].withheld


def test_a_built_in_flow_runs_the_projects_own_steps(folder):
    flows = 'tasks.a.dependencies = ["test-flow"]\ntasks.b.dependencies = ["check-flow"]\n'
    got = recipes(folder({"Makefile.toml": flows + 'tasks.post-test.script = "git push"'}))
    assert "git push" in got["a"].withheld and got["b"].withheld is None


def test_colons_in_names_and_appending_to_a_simple_variable(folder):
    text = "N := a\nALL := x\nALL += $(N)\nN := b\nbuild\\:css: $(ALL) C:/src/a lint\\:js\nlint\\:js:"
    got = recipes(folder({"Makefile": text}))
    assert list(got) == ["build:css", "lint:js"]
    assert got["build:css"].dependsOn == ("x", "a", "C:/src/a", "lint:js")


@pytest.mark.parametrize(
    ("text", "is_withheld"),
    [
        ("it: ship-web\nship-%:\n→docker push $*", True),
        ("it:\n→$(MAKE) ship-web\nship-%: login\n→true\nlogin:\n→cargo login", True),
        ("it: other\n.DEFAULT:\n→git push", True),
        ("it: docs/install\ndocs/install:", True),
        ("it: deploy/prod\ndeploy/%:\n→./ship $*", True),
        ("it: test-web\nship-%:\n→docker push $*", False),
        ("it: bin/git-upload-pack\nbin/%:\n→cc -o $@", False),
    ],
)
def test_what_a_target_needs_may_come_from_a_pattern(folder, text, is_withheld):
    got = recipes(folder({"Makefile": text}))
    assert bool(got["it"].withheld) == is_withheld and not any("%" in name for name in got)


def test_names_and_order(folder):
    root = folder(
        scripts(**dict.fromkeys(["B", "a:b", "a-b", "a1", "run_code", "bash", "构建", "x" * 99], "x"))
    )
    names = [tool.name for tool in offered_tools(root, {"naming": {"style": "flat"}}, reserved=["bash"])]
    assert names[:6] == ["a_b", "a_b_2", "a1", "b", "bash_2", "run_code_2"]
    assert len(names[6]) <= 64 and names[7].startswith("task_")


def test_the_number_of_tools_is_bounded(folder):
    root = folder({"Makefile": "".join(f"t{n}:\n" for n in range(200)) + "zzzzzz: ## Useful"})
    tools = offered_tools(root)
    assert (len(found(root).commands), len(tools), tools[-1].name) == (201, MOST_TOOLS, "make_zzzzzz")


def test_edits_are_picked_up(folder):
    root = folder({"Makefile": "-include more.mk\na:"})
    assert scan(root, read_settings()) is scan(root, read_settings())
    for files, names in [({"more.mk": "b:"}, "ab"), ({"more.mk": "c:"}, "ac"), ({"justfile": "d:"}, "acd")]:
        assert "".join(recipes(folder(files))) == names


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"package.json": '{\n"scripts": x}'}, "line 2"),
        ({"package.json": "[" * 100_000}, "not valid JSON"),
        (scripts(**{"--version": "x"}), "cannot be given as a name"),
        ({"Makefile": "A := xx\n" + "A := $A$A\n" * 60}, "without end"),
        ({"Makefile": "F = $(call F)\n$(F)"}, "nest"),
        ({"Makefile": "include gone.mk"}, "gone.mk does not exist"),
        ({"Makefile": "#" * 9_000_000}, "larger than 8 MiB"),
        ({"justfile": "import 'justfile'"}, "imports itself"),
        ({"Makefile.toml": "tasks = ["}, "not valid TOML"),
    ],
)
def test_one_bad_file_is_a_diagnostic(folder, files, cause):
    result = found(folder({**files, "deno.json": '{"tasks": {"a": "x"}}'}))
    assert [recipe.tool for recipe in result.commands] == ["deno_a"]
    assert cause in result.diagnostics[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"root": "absent"},
        {"root": ""},
        {"naming": {"style": "x"}},
        {"execution": {"timeoutMs": 0}},
        {"execution": {"timeoutMs": True}},
        {"collectors": {"make": {}}},
        {"allow": "make_deploy"},
    ],
)
def test_bad_settings(tmp_path, settings):
    with pytest.raises(InputError):
        offered_tools(str(tmp_path), settings)


def test_a_collector_can_be_turned_off(folder):
    root = folder({"Makefile": "a:", "justfile": "b:"})
    assert list(recipes(root, collectors={"makefile": {"enabled": False}})) == ["b"]


@pytest.mark.parametrize(
    ("body", "is_withheld"),
    [
        ("@$(CARGO) publish", True),
        ("-cd x && npm publish", True),
        ("cargo install --path .", True),
        ("npm i -g x", True),
        ("install -m755 app $(PREFIX)/bin", True),
        ("cp app $(HOME)/bin/", True),
        ("rsync -a site/ me@host:/www", True),
        ("git push --tags", True),
        ("python -m twine upload dist/*", True),
        ("$(MAKE) second", True),
        ("$(MAKE) -C docs install", True),
        ("npm run hook", True),
        ("just ship", True),
        ("cargo up", True),
        ("cargo xtask publish", True),
        ("./scripts/go.sh", True),
        ("sh scripts/deploy.sh", True),
        ("scripts/ci --all", True),
        ("scripts/notes", False),
        ("echo $(shell cargo publish)", True),
        ("npm install && npm run build", False),
        ("echo 'now run cargo publish' # cargo publish", False),
        ("cargo test deploy", False),
        ("cp /usr/share/dict/words out/", False),
        ("git status", False),
        ("rustup component add clippy", False),
    ],
)
def test_what_is_withheld_for_its_body(folder, body, is_withheld):
    root = folder(
        {
            "Makefile": f"CARGO ?= cargo\nPREFIX = /usr\nit:\n→{body}\nsecond: | deploy\ndeploy: second",
            "justfile": "tool := 'cargo'\nship: (_go 'publish')\n_go verb:\n  {{tool}} {{verb}}",
            ".cargo/config.toml": '[alias]\nup = "pub -q"\npub = "publish"\nxtask = "run --"',
            "scripts/go.sh": "#!/bin/sh\ndocker push x",
            "scripts/ci": "#!/usr/bin/env bash\ncargo publish",
            "scripts/notes": "#!/usr/bin/env python3\n'''\ngit push\n'''",
            **scripts(build="tsc", hook="true", posthook="np"),
        }
    )
    assert bool(recipes(root)["it"].withheld) == is_withheld
    assert ("make_it" in [tool.name for tool in offered_tools(root)]) != is_withheld


def test_what_is_withheld_for_its_name_and_how_to_allow_it(folder):
    names = {"deploy:prod": "x", "prepublishOnly": "x", "release": "x", "installer-test": "x"}
    root = folder({**scripts(**names), "Makefile": "release: docs/install.md\n→cargo build --release"})
    assert [tool.name for tool in offered_tools(root)] == ["make_release", "npm_installer_test"]
    assert len(offered_tools(root, {"allow": ["npm_deploy_prod", "scripts:release"]})) == 4


@pytest.mark.parametrize(
    ("body", "is_withheld"),
    [
        ("$(MAKE) -C sub ship", True),
        ("make -j 2 --directory=sub", True),
        ("cd sub && make ship", True),
        ("make -f sub/Makefile ship", True),
        ("make -C sub deeper", True),
        ("$(MAKE) -C sub build", False),
        ("make -C sub back", False),
        ("make -C absent ship", False),
    ],
)
def test_a_goal_in_another_makefile_is_judged_there(folder, body, is_withheld):
    sub = "zeta: ship\nship:\n→git push\nbuild:\n→cc a.c\nback:\n→make -C .. it\ndeeper:\n→make -C more"
    files = {"Makefile": f"it:\n→{body}", "sub/Makefile": sub, "sub/more/Makefile": "all:\n→cargo publish"}
    assert bool(recipes(folder(files))["it"].withheld) == is_withheld


@pytest.mark.parametrize(
    "text", ["ALL := $(shell ls)\n.PHONY: a $(ALL)\na:", "a:\n.DEFAULT:\n→make -C src $@"]
)
def test_a_listing_that_may_lack_targets_says_so(folder, text):
    assert len(found(folder({"Makefile": text})).diagnostics) == 1


def test_a_login_in_a_recipe_is_not_listed(folder):
    shown = repr(found(folder(scripts(send="git push https://me:made-up@example.invalid/a"))))
    assert "example.invalid" in shown and "made-up" not in shown
