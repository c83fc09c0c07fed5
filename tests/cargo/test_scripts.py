"""Build scripts: what an unrun one may set, and what a finished one did."""

import os
import shutil
import time

import pytest

PRINT = 'fn main() {{ println!("cargo:{}"); }}'


def cfgs(crate, *names):
    return [crate.cfg(*(name.split("=") if "=" in name else (name, None))) for name in names]


def test_without_a_script_every_cfg_is_known(project):
    assert cfgs(project.app().open(cfg=("mine",)).select(), "mine", "other", "docsrs", "test") == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("directive", "unknown", "known"),
    [
        ("rustc-cfg=fast", ["fast"], ["faster", "fast=x", "docsrs"]),
        (':rustc-cfg=width=\\"64\\"', ["width=64"], ["width=32", "width"]),
        ('rustc-cfg=width=\\"{w}\\"', ["width=64", "width=32"], ["widths=1"]),
        ("rustc-cfg=has_{name}", ["has_i128"], ["other"]),
        ('rustc-cfg=feature=\\"nightly\\"', ["feature=nightly"], ["feature=std"]),
        (
            "rustc-cfg={name}",
            ["anything", "a=b"],
            ["docsrs", "loom", "miri", "test", "feature=x", "target_os=none"],
        ),
        ('rustc-cfg={}", "loom', ["loom"], ["docsrs"]),
        ("rustc-check-cfg=cfg(declared)", [], ["declared"]),
    ],
)
def test_an_unrun_script_is_judged_by_its_text(project, directive, unknown, known):
    crate = project.app().write({"build.rs": PRINT.format(directive)}).open().select()
    assert cfgs(crate, *unknown, *known) == [None] * len(unknown) + [False] * len(known)


def test_a_scripts_modules_count_too(project):
    files = {
        "b/main.rs": 'mod one; #[path = "../x.rs"] mod x;',
        "b/one.rs": "mod two;",
        "x.rs": PRINT.format("rustc-cfg=x"),
    }
    project.app('build = "b/main.rs"').write(files | {"b/one/two.rs": PRINT.format("rustc-cfg=two")})
    assert cfgs(project.open().select(), "x", "two", "three") == [None, None, False]


def test_so_does_a_library_that_prints_cfgs_for_it(project):
    project.app('[build-dependencies]\nouter.path = "outer"').write({"build.rs": "fn main() { outer::go() }"})
    project.package("outer", '[dependencies]\ninner.path = "../inner"').package("inner")
    assert cfgs(project.open().select(), "anything", "docsrs") == [False, False]
    project.write({"inner/src/lib.rs": PRINT.format("rustc-cfg={name}")})
    assert cfgs(project.open().select(), "anything", "docsrs") == [None, False]


SCRIPT = """
use std::env::var;
fn main() {
    let which = format!("{} {} {}", env!("CARGO_PKG_VERSION"), cfg!(feature = "x"), var("PROFILE").unwrap());
    std::fs::write(var("OUT_DIR").unwrap() + "/which", &which).unwrap();
    println!("cargo::rustc-env=WHICH={which}");
    println!("cargo:rerun-if-changed=data.txt");
    println!("cargo:rustc-cfg={}", if cfg!(feature = "x") { "with_x" } else { "key=\\"value\\"" });
}
"""


def which(crate):
    if crate.env("OUT_DIR") is None:
        return None
    with open(os.path.join(crate.env("OUT_DIR"), "which")) as file:
        assert file.read() == crate.env("WHICH")
    return crate.env("WHICH")


def test_the_run_that_matches_the_version_and_features_is_used(project, registry, home):
    for version in ("1.0.0", "2.0.0"):
        registry.publish("leaf", version, "[features]\nx = []", {"build.rs": SCRIPT, "data.txt": ""})
    project.app('[dependencies]\nleaf = "2"\nold = { package = "leaf", version = "1" }').cargo("check")
    assert [which(project.dependency(name)) for name in ("old", "leaf")] == [
        "1.0.0 false debug",
        "2.0.0 false debug",
    ]
    assert cfgs(project.dependency("leaf"), "key=value", "with_x") == [True, False]

    workspace = project.open(features=("leaf/x",))
    leaf = workspace.select().dependencies["leaf"]
    assert (which(leaf), leaf.cfg("with_x", None)) == (None, None)
    project.cargo("check", "--features=leaf/x")
    assert not workspace.is_fresh()
    assert which(project.dependency("leaf", features=("leaf/x",))) == "2.0.0 true debug"
    assert which(project.dependency("leaf", target="wasm32-unknown-unknown")) is None
    shutil.rmtree(home / "registry" / "src")
    assert which(project.dependency("leaf")) == "2.0.0 false debug"


@pytest.mark.parametrize("edited", ["build.rs", "data.txt"])
@pytest.mark.parametrize(
    "config",
    ["", 'build.target-dir = "out"\nbuild.target = "host-tuple"', 'build.build-dir = "{workspace-root}/b"'],
)
def test_output_is_dropped_when_its_inputs_change(project, config, edited):
    project.app().write({"build.rs": SCRIPT, "data.txt": "", ".cargo/config.toml": config}).cargo("check")
    assert which(project.write({"src/lib.rs": "// edited"}).open().select()) == "0.1.0 false debug"
    later = (project.path / "src" / "lib.rs").stat().st_mtime + 1
    os.utime(project.path / edited, (later, later))
    assert which(project.open().select()) is None


def test_a_run_with_other_features_serves_unless_the_script_can_tell(project):
    project.app("[features]\nx = []\nunread = []").write({"build.rs": SCRIPT}).cargo("check")
    assert which(project.open(features=("unread",)).select()) == "0.1.0 false debug"
    assert which(project.open(features=("x",)).select()) is None


def test_the_layout_with_a_folder_for_each_package(project):
    project.app().write({"build.rs": SCRIPT}).cargo(
        "check", "-Zbuild-dir-new-layout", env={"RUSTC_BOOTSTRAP": "1"}
    )
    assert (project.path / "target" / "debug" / "build" / "app").is_dir()
    assert which(project.open().select()) == "0.1.0 false debug"


def test_the_output_of_a_failed_run_is_not_used(project):
    script = 'fn main() { println!("cargo:rustc-cfg=ran\\ncargo:rerun-if-env-changed=FAIL"); '
    project.app().write({"build.rs": script + 'assert!(std::env::var("FAIL").is_err()); }'}).cargo("check")
    assert project.open().select().cfg("ran", None) is True
    project.cargo("check", env={"FAIL": "1"}, check=False)
    assert project.open().select().cfg("ran", None) is None


def test_a_release_build_serves_unless_the_script_can_tell(project):
    project.app().write({"build.rs": SCRIPT}).cargo("check", "--release")
    assert which(project.open().select()) is None
    project.write({"build.rs": PRINT.format("rustc-cfg=ran")}).cargo("check", "--release")
    assert project.open().select().cfg("ran", None) is True


@pytest.mark.parametrize(
    ("body", "edited", "is_dropped"),
    [
        ('std::fs::read("data.txt").unwrap();', "data.txt", True),
        ('std::fs::read("data.txt").unwrap();', "src/lib.rs", False),
        ("", "data.txt", False),
        ('std::fs::read("src/lib.rs").unwrap(); println!("cargo:rerun-if-changed=src");', "src/lib.rs", True),
        ('println!("cargo:rerun-if-changed=src");', "src/lib.rs", False),
    ],
)
def test_output_is_dropped_when_a_file_that_the_script_may_read_changes(project, body, edited, is_dropped):
    script = f'fn main() {{ {body} println!("cargo:rustc-cfg=ran"); }}'
    project.app().write({"build.rs": script, "data.txt": ""}).cargo("check")
    assert project.open().select().cfg("ran", None) is True
    later = time.time() + 5
    os.utime(project / edited, (later, later))
    assert project.open().select().cfg("ran", None) is (None if is_dropped else True)


@pytest.mark.parametrize("config", ["", 'env.MODE = "configured"'])
def test_output_is_dropped_when_a_watched_variable_changes(project, monkeypatch, config):
    script = PRINT.format("rustc-cfg=ran\\ncargo:rerun-if-env-changed=MODE\\ncargo:rerun-if-env-changed=PATH")
    project.app().write({"build.rs": script, ".cargo/config.toml": config}).cargo("check")
    assert project.open().select().cfg("ran", None) is True
    monkeypatch.setenv("MODE", "other")
    assert project.open().select().cfg("ran", None) is None
    project.cargo("check")
    assert project.open().select().cfg("ran", None) is True
