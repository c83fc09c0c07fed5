"""Members, targets, the environment and cfgs of a crate, and knowing when any of it has changed."""

import json
import os
import subprocess
import sys

import pytest

from grammar.errors import InputError
from resolver.cargo import Workspace

TREE = [
    "src/main.rs",
    "src/bin/one.rs",
    "src/bin/two/main.rs",
    "src/bin/.hidden.rs",
    "tools/x.rs",
    "tests/it.rs",
]
TREE += ["tests/common/mod.rs", "examples/demo/main.rs", "benches/quick.rs", "build.rs"]


@pytest.fixture
def full(project):
    rest = '[features]\nextra = []\n[dev-dependencies]\nhelp.path = "help"\n'
    rest += '[build-dependencies]\ngen.path = "gen"\n'
    rest += '[[bin]]\nname = "x"\npath = "tools/x.rs"\nrequired-features = ["extra"]'
    return project.app(rest).package("help").package("gen").write(dict.fromkeys(TREE, "fn main() {}"))


@pytest.mark.parametrize(
    ("rest", "edition"),
    [
        ("", "2021"),
        ("autobins = false\nautolib = false\nbuild = false", "2021"),
        (
            '[[bin]]\nname = "renamed"\npath = "src/main.rs"\n[[example]]\nname = "demo"\nedition = "2024"',
            "2018",
        ),
        ('[[bin]]\nname = "one"\n[lib]\nname = "other"\npath = "./tools/x.rs"', "2015"),
        ('[[bin]]\nname = "old"\n[[bench]]\nname = "gone"', "2015"),
    ],
)
def test_targets_are_discovered_as_cargo_discovers_them(full, rest, edition):
    (package,) = json.loads(
        full.app(rest, edition=edition).cargo("metadata", "--no-deps", "--format-version=1")
    )["packages"]
    theirs = {
        (
            t["kind"][0].removeprefix("custom-"),
            t["name"],
            os.path.relpath(t["src_path"], full.path),
            int(t["edition"]),
        )
        for t in package["targets"]
    }
    workspace = full.open()
    assert {target[:4] for target in workspace.library().package_targets()} == theirs


@pytest.mark.parametrize(
    "select",
    [
        {"lib": True},
        {"bin": "two"},
        {"bin": "app", "tests": True},
        {"example": "demo"},
        {"test": "it"},
        {"bench": "quick"},
    ],
)
def test_each_kind_of_target_links_what_cargo_gives_it(full, select):
    full.assert_like_cargo(select)
    assert full.open().select(**select).cfg("test", None) == bool({"tests", "test", "bench"} & select.keys())


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ({}, "app has several targets; choose one of: --lib, --bin app, --bin one, --bin two$"),
        ({"bin": "three"}, "app has no bin target named `three`; choose one of: --bin x, "),
        ({"lib": True, "bin": "one"}, "only one target can be chosen, not --lib and --bin"),
        ({"package": "helq"}, "no package `helq` in the dependency graph; the nearest are help"),
        ({"package": "help@2"}, "`help@2` is not in the dependency graph; choose one of: help@0.1.0"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(full, select, message):
    with pytest.raises(InputError, match=message):
        full.open().select(**select)


def test_defaults_in_choosing(full):
    assert full.open().select(bin="x").features == {"extra"}
    assert full.open().select(example="").name == "demo"
    assert full.open().select(package="help").name == "help"
    assert full.app('default-run = "one"').open().select().name == "one"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("src/main.rs", ["bin app", "bin app test", "lib app"]),
        ("src/deep/module.rs", ["lib app", "bin app", "lib app test", "bin app test"]),
        ("src/bin/two/part.rs", ["bin two", "bin two test", "bin one"]),
        ("tests/common/mod.rs", ["test it test"]),
        ("examples/demo/part.rs", ["example demo", "example demo test"]),
        ("build.rs", ["build build-script-build"]),
        ("help/src/lib.rs", ["lib help", "lib help test"]),
    ],
)
def test_candidates_come_likeliest_first(full, file, expected):
    found = full.open().candidates(str(full.path / file))
    assert [f"{crate.target.kind} {crate.target.name}{' test' * crate.is_test}" for crate in found][
        : len(expected)
    ] == expected


def test_a_build_script_links_its_own_dependencies_on_the_host(full):
    script = next(full.open(target="wasm32-unknown-unknown").candidates(str(full.path / "build.rs")))
    assert (list(script.dependencies), script.cfg("target_arch", "wasm32")) == (["gen"], False)


def test_members_are_those_that_cargo_finds(project):
    root = '[workspace]\nmembers = ["crates/*", "deep/**/pkg", "./plain/"]\n'
    root += 'exclude = ["crates/out"]\ndefault-members = ["plain"]'
    project.write({"Cargo.toml": root, "crates/README.md": ""}).package("crates/out").package(
        "deep/a/b/pkg"
    ).package("stray")
    project.package("plain").package("implied").package(
        "crates/one", '[dependencies]\nimplied.path = "../../implied"'
    )
    theirs = json.loads(project.cargo("metadata", "--no-deps", "--format-version=1"))["packages"]
    assert sorted(member.name for member in project.open().members.values()) == sorted(
        package["name"] for package in theirs
    )
    assert project.open().select().name == "plain"
    roots = {
        name: Workspace.find(str(project.path / name / "src" / "lib.rs")).root
        for name in ("implied", "crates/out", "stray")
    }
    assert list(roots.values()) == [str(project.path / name) for name in ("", "crates/out", "stray")]
    assert Workspace.find(str(project.path.parent)) is None


def test_a_broken_member_does_not_stop_the_others(project):
    project.write({"Cargo.toml": '[workspace]\nmembers = ["*"]', "bad/Cargo.toml": "[package"}).package(
        "one"
    ).package("two")
    assert project.open().select(package="one").name == "one"
    with pytest.raises(InputError, match=r"choose one with -p: one, two.*bad.Cargo\.toml is not valid TOML"):
        project.open().select()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[package]\nname = 1", "`package.name` must be a string"),
        ('[package]\nname = "a"\nversion = "1.0"', "`package.version` is '1.0'"),
        ('[package]\nname = "a"\nedition = "2020"', "the editions are"),
        ('[package]\nname = "a"\nversion.workspace = true', "`package.version` is inherited, but"),
        ('[package]\nname = "a"\n[dependencies]\nb = "one"', "`dependencies.b` has a bad version"),
        ('[package]\nname = "a"\n[dependencies]\nb = ["1"]', "`dependencies.b` must be a table"),
        ('[package]\nname = "a"\n[features]\nb = [1]', "`features.b` must be an array in which"),
        ("", r"neither \[package\] nor \[workspace\]"),
        (b"\xff", "not valid TOML"),
    ],
)
def test_a_bad_manifest_is_named_with_its_key(project, text, message):
    with pytest.raises(InputError, match=f"Cargo.toml.*{message}"):
        project.write({"Cargo.toml": text}).open()


VARIABLES = [
    f"CARGO_PKG_{name}"
    for name in (
        "NAME",
        "VERSION",
        "VERSION_MINOR",
        "VERSION_PRE",
        "AUTHORS",
        "DESCRIPTION",
        "README",
        "LICENSE_FILE",
        "RUST_VERSION",
    )
]
VARIABLES += [
    "CARGO_MANIFEST_DIR",
    "CARGO_MANIFEST_PATH",
    "CARGO_CRATE_NAME",
    "CARGO_BIN_NAME",
    "CARGO_PRIMARY_PACKAGE",
]
VARIABLES += ["CARGO_TARGET_TMPDIR", "OUT_DIR", "PLAIN", "PLACE"]
CFGS = ["debug_assertions", 'panic="abort"', "general", "nearer", "included", "by_cfg", "by_env", "test"]


@pytest.mark.parametrize(
    ("config", "env"),
    [
        ("", {}),
        ('build.rustflags = ["--cfg", "nearer"]\ninclude = ["more.toml"]', {}),
        ("[target.'cfg(any(unix, windows))']\nrustflags = \"--cfg by_cfg\"", {}),
        ("", {"RUSTFLAGS": "--cfg by_env", "CARGO_PROFILE_DEV_PANIC": "abort", "PLAIN": "inherited"}),
        ("", {"CARGO_BUILD_RUSTFLAGS": "--cfg by_env"}),
        ("[profile.dev.package.my-app]\ndebug-assertions = false", {}),
    ],
)
def test_a_program_sees_what_we_say_it_will(project, monkeypatch, config, env):
    lines = [f'println!("{{}}", option_env!("{name}").unwrap_or("None"));' for name in VARIABLES]
    lines += [f'println!("{{}}", cfg!({cfg}));' for cfg in CFGS] + ['println!("{}", file!());']
    shared = '[workspace]\nmembers = ["app"]\nresolver = "2"\n[workspace.package]\nlicense-file = "COPYING"'
    about = 'authors = ["A <a@example.invalid>", "B"]\ndescription = "Ünïcode"\nlicense-file.workspace = true'
    outer = (
        'build.rustflags = ["--cfg=general"]\n[env]\nPLAIN = "a"\nPLACE = { value = "x", relative = true }'
    )
    project.package("app", about, name="my-app", version="1.2.3-rc.1+b").write(
        {
            "Cargo.toml": shared,
            "../.cargo/config.toml": outer,
            ".cargo/config.toml": config,
            ".cargo/more.toml": 'build.rustflags = ["--cfg=included"]',
            "app/README.md": "",
            "app/src/main.rs": f"fn main() {{ {' '.join(lines)} }}",
        }
    )
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    crate = project.open().select(bin="my-app")
    ours = [str(crate.env(name)) for name in VARIABLES]
    ours += [str(crate.cfg(*([*cfg.replace('"', "").split("="), None])[:2])).lower() for cfg in CFGS]
    # What the process's own environment decides is left to the build.
    theirs = project.cargo("run", "--quiet").replace("inherited", "None")
    assert [*ours, crate.compiler_path(crate.root)] == theirs.splitlines()


def observed(workspace):
    crate = workspace.select(package="app", lib=True)
    near = crate.dependencies.get("near")
    return (
        len(workspace.members),
        crate.package_targets(),
        near and near.features,
        crate.cfg("x", None),
        crate.dependencies["leaf"].version,
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.package("crates/new"),
        lambda project: project.write({"crates/app/src/bin/new.rs": ""}),
        lambda project: project.write({"crates/app/build.rs": ""}),
        lambda project: project.write({".cargo/config.toml": 'build.rustflags = "--cfg x"'}),
        lambda project: project.package("../near", '[features]\ndefault = ["b"]\na = []\nb = []'),
        lambda project: project.cargo("update", "leaf", "--precise=1.0.0"),
    ],
)
def test_a_change_is_noticed_by_a_live_workspace_and_by_the_cache(project, registry, change):
    registry.publish("leaf", "1.0.0").publish("leaf", "1.1.0")
    project.write({"Cargo.toml": '[workspace]\nmembers = ["crates/*"]'}).package(
        "../near", '[features]\ndefault = ["a"]\na = []\nb = []'
    )
    project.package("crates/app", '[dependencies]\nleaf = "1"\nnear.path = "../../../near"').cargo("fetch")
    before = observed(project.open())
    workspace = project.open()  # this one comes from the cache
    assert observed(workspace) == before
    project.write({"crates/app/src/lib.rs": "// an edit to the code changes nothing here"})
    assert workspace.is_fresh()
    change(project)
    assert not workspace.is_fresh()
    assert observed(project.open()) != before


def test_a_name_that_the_locale_cannot_spell(project):
    code = "from resolver.cargo import Workspace; print(ascii(Workspace.find('.').select().features))"
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.app("[features]\ndefault = []", name="größe")
    assert b"default" in subprocess.check_output([sys.executable, "-c", code], cwd=project, env=env)


def test_a_damaged_cache_is_rebuilt(full, home):
    expected = full.open().select(test="it").dependencies.keys()
    records = [path for path in (home / "cbh-cache").rglob("*") if path.is_file()]
    assert records
    for path in records:
        path.write_bytes(path.read_bytes().replace(b"help", b"hulp"))
    assert full.open().select(test="it").dependencies.keys() == expected


def test_nothing_is_written_when_read_only_and_secrets_never_are(full, home):
    full.write(
        {
            ".cargo/config.toml": 'registry.token = "hush"\nregistries.a.token = "hush"\n'
            'env.KEY = "hush"\nhttp.proxy = "hush"'
        }
    )
    assert full.open(read_only=True).select(test="it").dependencies
    assert list(home.iterdir()) == []
    assert full.open().select(test="it").dependencies["app"].env("KEY") == "hush"
    assert [path for path in home.rglob("*") if path.is_file() and b"hush" in path.read_bytes()] == []


def test_a_warm_run_parses_nothing_and_needs_no_toolchain(full):
    code = (
        "import sys; from resolver.cargo import Workspace\n"
        "crate = Workspace.find('.').select(test='it')\n"
        "print([(other.name, other.cfg('x', None)) for other in crate.dependencies.values()])\n"
        "print(sorted({'tomli', 'httpx', 'subprocess', 'tarfile', 'hashlib', 'json'} & sys.modules.keys()))"
    )
    cold, warm = (
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=full.path, env=os.environ | {"PATH": ""}, text=True
        ).splitlines()
        for _ in range(2)
    )
    assert cold == ["[('help', False), ('app', False)]", "['tomli']"]
    assert warm == [cold[0], "[]"]


@pytest.mark.parametrize(("table", "graphs"), [("dependencies", 1), ("dev-dependencies", 2)])
def test_tests_get_a_graph_of_their_own_only_if_it_differs(project, table, graphs):
    workspace = project.package("dep").app(f'[{table}]\ndep.path = "dep"').open()
    assert workspace.select("dep").name == "dep"
    assert len(workspace._builds) == graphs
