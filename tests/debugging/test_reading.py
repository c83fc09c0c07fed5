"""Positions, unsaved text, watching, and inactive arms."""

import subprocess
import sys

import pytest

MACROS = """macro_rules! one { () => { 1 }; }
macro_rules! add { ($a:expr, $b:expr) => { $a + $b }; }
"""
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


def test_a_message_names_the_option_as_it_was_typed(desk):
    desk.write({"main.rs": MAIN})
    assert "`--depth` must be at least 0" in desk.expand("main.rs", "--depth=-1").stderr
    assert "`depth` must be at least 0" in desk.ask(file="main.rs", depth=-1).text


def test_standard_input_stands_for_an_unsaved_module(desk):
    desk.app(lib=MACROS + "mod inner;\n").write({"src/inner.rs": "const A: u8 = one!();\n"})
    command = [sys.executable, "-m", "expander", "src/inner.rs:2", "--stdin"]
    unsaved = "\ufeff\nconst A: u8 = add!(3, 4);\n".encode()
    assert subprocess.run(command, input=unsaved, capture_output=True).stdout == b"3 + 4\n"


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


def test_an_inactive_arm_shows_its_items_and_works_under_the_other_cfg(desk):
    desk.write(
        {
            "main.rs": CHOOSE
            + 'choose! { other, { const A: u8 = 1; fn main() { print!("{A}") } } { fn main() {} } }'
        }
    )
    text = desk.expand("main.rs", "--no-origin").stdout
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
