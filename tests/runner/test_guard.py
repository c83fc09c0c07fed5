"""The guard, against a stand-in for Cargo that only records how it was started."""

import json
import os
import sys

import pytest

from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from plugin.runner.guard import RefusedError, guard
from plugin.runner.path_search import MissingProgramError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")


@pytest.fixture
def root(project):
    root = project({"src/main.rs": "fn main() {}"})
    (root / "link").symlink_to(root.parent)
    return root


@pytest.fixture
def calls(tmp_path, monkeypatch):
    folder, record = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    record.touch()
    for name in ("cargo", "cargo-fmt", "cargo-clippy"):
        (folder / name).write_text(
            f"#!{sys.executable} -IS\nimport json, sys\n"
            f"print(json.dumps([{name!r}, *sys.argv[1:]]), file=open({str(record)!r}, 'a'))\n"
        )
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("RUSTUP_TOOLCHAIN", raising=False)
    return lambda: [json.loads(line) for line in record.read_text().splitlines()]


REFUSED = """
publish | publish --dry-run | install x | uninstall x | yank | owner | login | logout | Publish
xtask | ./x | x.rs | help x | rustc -- -Clinker=x | rustdoc | vendor | cargo build | --version
+nightly build | +/tmp build | -Zscript x | --config k=v build | -C / build
build --config k=v | build --config=k=v | test filter --config k=v | tree --config f | metadata --config f
build -Z x | build -Zx | build -qZx | build -q-config=x | build -C .. | build --conf k=v | build --release=x
build --bin --config=k=v | build -p --config k=v | build --features --config k=v | build stray
clippy -- -Clinker=x | clippy -- @file | clippy -- -D @file | clippy -- -Wa__CLIPPY_HACKERY__-Clinker
clippy -- --extern x | clippy -- -- -Clinker=x | clippy @file | clippy --config k=v | check -- -Clinker=x
doc --open | clean --target-dir target | build --target-dir .. | build --target-dir=link/x
build --manifest-path ../Cargo.toml | build --manifest-path link/Cargo.toml | build -m ../Cargo.toml
new ../x | new -- /tmp/x | init link | new x --vcs hg | build --target x.json | build --target ./x
metadata --filter-platform x.JSON | clean --target .. | clean --profile ../.. | build --artifact-dir x
add x --git ext::sh | add x --git file:///x | add --path .. | add x --index y
test -- --logfile x | test -- --logfile=x | test @file | test -- @file
fmt -- ../x.rs | fmt -- -- ../x.rs | fmt -- --print-config default x | fmt -- --config-path ..
"""


@pytest.mark.parametrize("line", [line for row in REFUSED.strip().splitlines() for line in row.split(" | ")])
def test_refused_before_anything_starts(line, root, calls):
    with pytest.raises(RefusedError, match=r"is refused.*[.:] \w+|needs a value"):
        run_cargo(line.split(), Context(str(root)))
    assert calls() == []


@pytest.mark.parametrize("words", [[], [""], ["test --lib"], ["test", "a --logfile=x"], ["new", "a\0"]])
def test_odd_words_are_refused(words, root):
    with pytest.raises(RefusedError):
        guard(words, str(root))


@pytest.mark.parametrize(
    ("line", "started"),
    [
        ("b -qr -j -1 -p a", "cargo build -q -r -j-1 -pa --message-format=json"),
        ("c --color always --message-format short", "cargo check --message-format=json"),
        ("t it -F a,b -- --nocapture", "cargo test -Fa,b --message-format=json it -- --nocapture"),
        ("r --bin x go --config y", "cargo run --bin=x --message-format=json -- go --config y"),
        ("run -- publish ;x $(y)", "cargo run --message-format=json -- publish ;x $(y)"),
        ("clippy -- -D warnings", "cargo-clippy clippy --message-format=json -- -Dwarnings"),
        ("fmt --all -- --check", "cargo-fmt fmt --all -- --check"),
        ("rm --dev a", "cargo remove --dev a"),
        ("metadata", "cargo metadata --format-version=1"),
    ],
)
def test_what_is_started(line, started, root, calls):
    assert run_cargo(line.split(), Context(str(root))).ok
    assert calls() == [started.split()]


EVERYDAY = """
build --release --all-features --workspace --exclude a --target wasm32-unknown-unknown --locked -vv
check --all-targets --no-default-features --features=a --offline --manifest-path Cargo.toml --keep-going
build --target thumbv8m.main-none-eabi --profile dev-opt --target-dir out --timings --example e
test --doc --no-fail-fast | test --test t a::b -- --exact --test-threads=1 --skip c --ignored | bench --no-run
clippy --fix --allow-dirty --no-deps -- -W clippy::pedantic --allow=dead_code -A clippy::too-many-lines
clippy --explain needless_return | fix --edition --allow-staged | doc --no-deps --document-private-items
add serde@1 tokio -F tokio/full --optional --rename s | add --dev --path crates/a --target cfg(unix)
add a --git https://example.invalid/a --branch main | add a --registry mine | update -p a --precise 1.0.0
tree -i a -e features --depth 1 -d | metadata --no-deps --format-version 1 | clean -p a --release --doc
new a --lib --vcs none --edition 2021 | init --name a | fetch --locked | fmt --check -p a | build --help
fmt -- --edition 2021 --config max_width=80 src/main.rs
"""


@pytest.mark.parametrize("line", [line for row in EVERYDAY.strip().splitlines() for line in row.split(" | ")])
def test_everyday_flags_pass_and_nothing_is_lost(line, root):
    command = guard(line.split(), str(root))
    written = " ".join(command.words())
    assert all(word.lstrip("-").replace("vv", "v -v") in written for word in line.split())
    assert guard(command.words(), str(root)) == command


def test_a_member_may_name_the_rest_of_its_workspace(project):
    root = project({"Cargo.toml": '[workspace]\nmembers = ["a"]', "a/Cargo.toml": '[package]\nname = "a"'})
    assert guard(["new", "../b"], str(root / "a")).operands == (str(root / "b"),)
    with pytest.raises(RefusedError):
        guard(["new", "../../b"], str(root / "a"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rust-toolchain.toml", '[toolchain]\npath = "/x"'),
        ("rust-toolchain.toml", '\ufefftoolchain."p\\u0061th" = "x"\r\n'),
        ("rust-toolchain.toml", '[toolchain]\nchannel = "/x"'),
        ("rust-toolchain", "/x\n"),
    ],
)
def test_a_toolchain_file_may_not_name_a_folder(name, text, root, calls):
    (root / name).write_text(text, encoding="utf-8")
    with pytest.raises(RefusedError, match="points at a folder"):
        run_cargo(["check"], Context(str(root / "src")))
    assert calls() == []


def test_a_toolchain_file_may_name_a_channel(root, calls):
    (root / "rust-toolchain.toml").write_text('# see docs/path\n[toolchain]\nchannel = "stable"')
    assert run_cargo(["check"], Context(str(root))).ok


def test_read_only(root, calls):
    context = Context(str(root), read_only=True)
    for line in (
        "check",
        "add a",
        "fetch",
        "fmt",
        "fmt --check -- --config emit_mode=Files",
        "clean",
        "new a",
    ):
        with pytest.raises(RefusedError, match="read-only"):
            run_cargo(line.split(), context)
    run_cargo(["tree"], context)
    run_cargo(["fmt", "--check"], context)
    assert calls() == [["cargo", "tree", "--frozen"], ["cargo-fmt", "fmt", "--check"]]


def test_missing_programs_say_how_to_get_them(root, calls, tmp_path):
    os.remove(tmp_path / "bin" / "cargo-clippy")
    with pytest.raises(MissingProgramError, match="rustup component add clippy"):
        run_cargo(["clippy"], Context(str(root)))
    os.remove(tmp_path / "bin" / "cargo")
    with pytest.raises(MissingProgramError, match="Install Rust"):
        run_cargo(["clippy"], Context(str(root)))
