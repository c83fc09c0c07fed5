"""Cfgs against rustc. `python tests/cargo/test_platforms.py` rewrites the table from the installed one."""

import json
import os
import subprocess

import pytest

from grammar.errors import InputError
from resolver.cargo import BuildOptions, lone_crate
from resolver.cargo.platforms import COLUMNS, TABLE, host_triple, parse_cfg, platform


def rustc(*words, **env):
    return subprocess.run(
        ["rustc", *words], capture_output=True, text=True, check=True, env=os.environ | env
    ).stdout


def rustc_cfgs(*words):
    return set(map(parse_cfg, rustc("--print=cfg", *words).splitlines()))


COMMON = """
x86_64-unknown-linux-gnu x86_64-unknown-linux-musl aarch64-unknown-linux-gnu aarch64-unknown-linux-musl
i686-unknown-linux-gnu armv7-unknown-linux-gnueabihf arm-unknown-linux-gnueabi
riscv64gc-unknown-linux-gnu powerpc64le-unknown-linux-gnu s390x-unknown-linux-gnu
loongarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin aarch64-apple-ios
aarch64-apple-ios-sim x86_64-pc-windows-msvc x86_64-pc-windows-gnu i686-pc-windows-msvc
aarch64-pc-windows-msvc aarch64-linux-android armv7-linux-androideabi x86_64-unknown-freebsd
x86_64-unknown-netbsd x86_64-unknown-illumos wasm32-unknown-unknown wasm32-wasip1 wasm32-wasip2
wasm32-unknown-emscripten thumbv6m-none-eabi thumbv7em-none-eabihf riscv32imc-unknown-none-elf
x86_64-unknown-none x86_64-unknown-uefi
"""


@pytest.mark.parametrize("triple", COMMON.split())
def test_a_target_has_the_cfgs_that_rustc_gives_it(triple):
    assert platform(triple).cfgs == rustc_cfgs("--target", triple)


def test_the_host_is_rustcs():
    assert f"host: {host_triple()}\n" in rustc("-vV")


@pytest.mark.parametrize(
    "flags",
    [
        ["--cfg", "a", '--cfg=b="c d"'],
        ["-O"],
        ["-Copt-level=2", "-C", "debug-assertions"],
        ["--codegen", "panic=abort", "-Cdebug_assertions=off"],
        ["-Ctarget-feature=+crt-static"],
    ],
)
def test_flags_change_cfgs_as_in_rustc(flags):
    assert platform(host_triple(), flags).cfgs == rustc_cfgs(*flags)


def test_features_that_a_flag_only_implies_are_unknown():
    plain, tuned = (platform("x86_64-unknown-linux-gnu", flags) for flags in ([], ["-Ctarget-feature=+avx2"]))
    assert [plain.holds("target_feature", name) for name in ("sse2", "avx", "avx2")] == [True, False, False]
    assert [tuned.holds("target_feature", name) for name in ("sse2", "avx", "avx2")] == [True, None, True]


def test_a_target_newer_than_the_table_is_put_together_from_its_parts():
    cfgs = platform("s390x-unknown-freebsd").cfgs
    assert {("target_endian", "big"), ("target_os", "freebsd"), ("unix", None)} <= cfgs


def test_a_misspelt_target_names_the_nearest():
    with pytest.raises(InputError, match="the nearest are x86_64-pc-windows-msvc"):
        platform("x86_64-pc-windows-msvx")


def test_a_custom_target(tmp_path):
    triple = "riscv32imac-unknown-none-elf"
    spec = rustc("-Zunstable-options", "--print=target-spec-json", "--target", triple, RUSTC_BOOTSTRAP="1")
    (tmp_path / "board.json").write_text(json.dumps(json.loads(spec)))
    ours, theirs = platform(str(tmp_path / "board.json")).cfgs, rustc_cfgs("--target", triple)
    assert {cfg for cfg in ours ^ theirs if cfg[0] != "target_feature"} == set()


@pytest.mark.parametrize("condition", ["cfg(", "cfg(not(a, b))", "cfg(any(a b))", "cfg(some(a))", "cfg()"])
def test_a_broken_condition_is_an_error(condition):
    with pytest.raises(InputError, match="not a valid cfg"):
        platform(host_triple()).selects(condition)


@pytest.mark.parametrize(
    "settings",
    [
        'default_toolchain = "nightly-2025-01-01-x86_64-pc-windows-gnu"',
        'default_host_triple = "x86_64-pc-windows-gnu"\r\ndefault_toolchain = "stable"\r\n',
    ],
)
def test_the_host_is_that_of_rustups_default_toolchain(tmp_path, monkeypatch, settings):
    (tmp_path / "settings.toml").write_text(settings)
    monkeypatch.setenv("RUSTUP_HOME", str(tmp_path))
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    assert host_triple() == "x86_64-pc-windows-gnu"


def test_a_lone_file_needs_no_toolchain_and_writes_nothing(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    options = BuildOptions(features=("a b",), target="x86_64-pc-windows-gnu", cfg=("k=v",))
    crate = lone_crate(os.path.join("some", "my-file.rs"), 2018, options)
    assert (crate.name, crate.edition, crate.dependencies) == ("my_file", 2018, {})
    asked = [
        ("windows", None),
        ("unix", None),
        ("feature", "b"),
        ("feature", "c"),
        ("k", "v"),
        ("other", None),
    ]
    assert [crate.cfg(*cfg) for cfg in asked] == [True, False, True, False, True, False]
    assert crate.compiler_path(crate.root) == os.path.join("some", "my-file.rs")
    assert list(home.iterdir()) == []


if __name__ == "__main__":
    with open(TABLE, "w", encoding="ascii", newline="\n") as table:
        print("triple", *COLUMNS, sep="\t", file=table)
        for target in sorted(rustc("--print=target-list").split()):
            found = sorted(cfg for cfg in rustc_cfgs("--target", target) if cfg[1] is not None)
            cells = (",".join(value for name, value in found if name == column) for column in COLUMNS)
            print(target, *cells, sep="\t", file=table)
