"""Positions, unsaved text, watching, and inactive arms."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.tools import program

MACROS = """macro_rules! one { () => { 1 }; }
macro_rules! add { ($a:expr, $b:expr) => { $a + $b }; }
"""
PROC_MACROS = "#[proc_macro] pub fn answer() {}\n#[proc_macro_derive(Named)] pub fn named() {}"
MAIN = MACROS + 'fn main() {\n    println!("é{}", add!(one!(),\n        2));\n}\n'


@pytest.mark.parametrize(
    ("position", "text"), [(":4", "1\n"), (":4:21", "1 + 2\n"), (":4:26", "1\n"), (":5", "1 + 2\n")]
)
def test_a_position_prints_only_the_innermost_call(desk, position, text):
    desk.write({"a b.rs": MAIN.replace("\n", "\r\n").encode()})
    assert desk.expand("a b.rs" + position) == (0, text, "")


def test_a_position_without_a_call_fails(desk):
    desk.write({"main.rs": MAIN})
    ran = desk.expand("main.rs:4:5")
    assert ran.status == 1 and "no call of a macro that can be expanded at main.rs:4:5" in ran.stderr


@pytest.mark.parametrize(
    ("position", "reason"),
    [
        (":3:10", "`println!` is std's; `--std`"),
        (":4:34", "`one!` is under a `cfg` that is off"),
        (":5:17", "`answer!` is a proc macro, which `--proc-macros` runs"),
        (":6", "`Named` is a proc macro, which `--proc-macros` runs"),
    ],
)
def test_a_position_says_why_the_call_there_is_not_expanded(desk, position, reason):
    code = "fn f() { println!(); }\n#[cfg(any())] const A: u8 = 1 + one!();\nfn g() { magic::answer!(); }\n"
    desk.app('[dependencies]\nmagic = { path = "magic" }').package("magic", "[lib]\nproc-macro = true")
    desk.write(
        {"src/lib.rs": MACROS + code + "#[derive(magic::Named)] struct S;", "magic/src/lib.rs": PROC_MACROS}
    )
    ran = desk.expand("src/lib.rs" + position)
    assert ran.status == 1 and reason in ran.stderr


def test_a_position_goes_with_a_trace_and_with_a_diff(desk):
    desk.write({"main.rs": MAIN})
    assert [step["call"] for step in desk.json("main.rs:4:26:", "--trace")["trace"]] == ["one!()"]
    assert desk.expand("main.rs:4:26", "--diff") == desk.expand("main.rs", "--line=4", "--diff")


def test_a_call_that_makes_nothing_says_so(desk):
    desk.write({"main.rs": "macro_rules! m { () => {} }\nm!();"})
    assert "expands to nothing" in desk.expand("main.rs:2").stderr


def test_the_manuals_binding_works_in_vim_on_a_file_that_was_never_saved(desk):
    manual = (Path(__file__).parents[2] / "docs/debugging.md").read_text(encoding="utf-8")
    binding = manual.partition("```vim\n")[2].partition("```")[0]
    script = f"""
        set encoding=utf-8
        {binding.replace("cbh expand", f"{sys.executable} -m expander")}
        execute 'edit' fnameescape("src/it's 100% #1!.rs")
        read unsaved.txt
        call search('add!(one')
        call search('one!')
        execute "normal \\\\m"
        quit!
    """
    desk.app(lib=MACROS).write(
        {"unsaved.txt": 'fn f() {\n\t"🦀🦀🦀🦀"; add!(one!(), 2); }', "keys.vim": script}
    )
    command = [program("vim"), "-Nu", "NONE", "-i", "NONE", "-n", "-es", "-S", "keys.vim"]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert ran.stdout.split() == ["1"], ran.stderr


def test_a_message_names_the_option_as_it_was_typed(desk):
    desk.write({"main.rs": MAIN})
    assert "`--depth` must be at least 0" in desk.expand("main.rs", "--depth=-1").stderr
    assert "`depth` must be at least 0" in desk.ask(file="main.rs", depth=-1).text
    for words, message in [
        (["main.rs", "--compiler", "--proc-macros"], "`--proc-macros` cannot go with `--compiler`"),
        (["main.rs", "--compiler", "--stdin"], "`--compiler` needs a saved file"),
        (["main.rs:0"], "lines count from 1, so `main.rs:0` is no position"),
        (["main.rs:4", "--line=5"], "leave out `--line`"),
    ]:
        ran = desk.expand(*words)
        assert ran.status == 2 and message in ran.stderr


def test_standard_input_stands_for_an_unsaved_module(desk):
    desk.app(lib=MACROS + "mod inner;\n").write({"src/inner.rs": "const A: u8 = one!();\n"})
    command = [sys.executable, "-m", "expander", "src/inner.rs:2", "--stdin"]
    unsaved = "\ufeff\nconst A: u8 = add!(3, 4);\n".encode()
    assert subprocess.run(command, input=unsaved, capture_output=True).stdout == b"3 + 4\n"


def test_standard_input_stands_for_a_file_that_no_module_declares_yet(desk):
    desk.app(lib=MACROS).write({"src/new.rs": "const A: u8 = one!();\n"})
    command = [sys.executable, "-m", "expander", "src/new.rs:1", "--stdin"]
    assert (
        subprocess.run(command, input=b"const A: u8 = add!(3, 4);", capture_output=True).stdout == b"3 + 4\n"
    )


def test_watch_prints_after_each_save_and_outlives_a_broken_file(desk):
    desk.app(lib=MACROS + "mod inner;\n").write({"src/inner.rs": "const A: u8 = one!();\n"})
    command = [sys.executable, "-m", "expander", "src/inner.rs", "--watch", "--no-origin"]
    watcher = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def next_round():
        lines = []
        while not (line := watcher.stdout.readline()).startswith("Waiting"):
            assert line, lines
            lines.append(line)
        return "".join(lines)

    def save(name, text):
        desk.write({"saving": text})
        (desk / "saving").replace(desk / name)

    try:
        assert next_round() == "const A: u8 = 1;\n"
        save("src/lib.rs", MACROS.replace("1", "11") + "mod inner;\n")
        assert next_round() == "const A: u8 = 11;\n"
        save("src/inner.rs", "const A: u8 = one!(;\n")
        assert next_round().startswith("error: ")
        save("src/inner.rs", "const B: u8 = one!();\n")
        assert next_round() == "const B: u8 = 11;\n"
    finally:
        watcher.kill()
        watcher.communicate()


CHOOSE = """macro_rules! choose {
    (@items $($t:tt)*) => { $($t)* };
    ($m:meta, { $($yes:tt)* } { $($no:tt)* }) => {
        #[cfg($m)] choose! { @items $($yes)* }
        #[cfg(not($m))] choose! { @items $($no)* }
    };
}
"""


@pytest.mark.parametrize("selection", [[], ["--line=8"], ["--only=choose"]])
def test_an_inactive_arm_shows_its_items_and_works_under_the_other_cfg(desk, selection):
    desk.write(
        {
            "main.rs": CHOOSE
            + 'choose! { other, { const A: u8 = 1; fn main() { print!("{A}") } } { fn main() {} } }'
        }
    )
    text = desk.expand("main.rs", "--no-origin", *selection).stdout
    assert "@items" not in text.removeprefix(CHOOSE)
    desk.write({"out.rs": text})
    assert desk.compiles("out.rs")
    desk.run("rustc", "--edition=2021", "--cfg=other", "out.rs", "-o", "out")
    assert desk.run(str(desk / "out")) == "1"


@pytest.mark.parametrize("arm", ["fn f() { a b }", "fn f() { become g() }", "no items"])
def test_an_inactive_arm_that_stable_rustc_would_not_parse_stays_a_call(desk, arm):
    desk.write({"main.rs": CHOOSE + f"choose! {{ other, {{ {arm} }} {{}} }}"})
    desk.write({"out.rs": desk.expand("main.rs").stdout})
    assert desk.compiles("main.rs") and desk.compiles("out.rs")


def test_a_cfg_on_each_recursive_call_is_printed_once_for_each_item(desk):
    rules = "() => {}; ($a:ident $($b:ident)*) => { #[cfg(off)] struct $a; #[cfg(off)] m!($($b)*); };"
    desk.write({"main.rs": f"macro_rules! m {{ {rules} }}\nm!(A B C);\n"})
    output = desk.expand("main.rs", "--no-origin").stdout.partition("\n")[2]
    assert output.split() == [word for name in "ABC" for word in ("#[cfg(off)]", "struct", f"{name};")]
