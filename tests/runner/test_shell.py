import pytest

from plugin.runner.shell import commands, shell_refusal


@pytest.mark.parametrize(
    "line",
    [
        "cargo publish",
        "cargo +nightly -q --color never install ripgrep",
        "cargo --config net.offline=true yank --version 1",
        "cd x && cargo build; cargo login|cat",
        "RUSTFLAGS='-C x' ~/.cargo/bin/cargo publish 2>&1",
        "\"cargo\" pub'lish'",
        "cargo \\\n  publish",
        "cargo >log publish",
        r"C:\Users\me\.cargo\bin\Cargo.EXE publish",
        "sudo -u me env A=1 nice -n 3 timeout 60 cargo uninstall x",
        "rustup run stable cargo owner --add me",
        "bash -lc 'cargo test && cargo publish'",
        'eval "cargo publish"',
        'echo "done: $(cargo publish)"',
        "echo `cargo publish`",
        "(cd a && (cargo publish))",
        "for c in a b; do cargo publish -p $c; done",
        "if true; then { cargo logout; }; fi",
        "ls | xargs -n 1 cargo install",
        "find . -name Cargo.toml -exec cargo publish --manifest-path {} \\;",
        "sh <<EOF\ncargo publish\nEOF",
        "bash <<< 'cargo publish'",
        "cat <<EOF >x\nit's text\nEOF\ncargo publish",
        "# it's a comment\r\ncargo publish\r\n",
        "$CARGO publish",
        "step=publish; cargo $step",
        'for step in test publish; do cargo -q "${step}"; done',
        "tool=cargo step=login; $tool $step",
        "all='cargo publish'; $all",
        "cargo $(cat step)",
        'cargo "$@"',
        "echo publish | xargs -I {} cargo {}",
        "'C:\\bin\\cargo.exe' install x",
    ],
)
def test_refused(line):
    assert "is refused" in shell_refusal(line)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "cargo",
        "cargo test install",
        "for step in build test; do cargo $step -p $name; done",
        "tool=pip; $tool install x",
        "cargo +$channel test",
        "cargo run -- publish",
        "cargo install --list",
        "cargo publish --help",
        "echo cargo publish",
        "git commit -m 'Say why; cargo publish fails'",
        'grep -r "cargo install" . # cargo publish',
        "echo '$(cargo publish)'",
        "cat > README.md <<'EOF'\ncargo install demo\nEOF",
        "command -v cargo install",
        "echo 'unclosed",
    ],
)
def test_allowed(line):
    assert shell_refusal(line) is None


def test_words():
    assert list(commands("A=1 a \"b c\"d '' >out 2>&1 | e\\ f")) == [["a", "b cd", ""], ["e f"]]


@pytest.mark.parametrize("opening", ["$(", "(", "sudo ", '"$('])
def test_deep_nesting_is_no_crash(opening):
    assert shell_refusal("cargo publish; " + opening * 20_000)
    assert shell_refusal(opening * 20_000) is None
