"""What a model reads."""

import re

SQUARE = "macro_rules! sq { ($e:expr) => { $e * $e } } // cbh: allow(repeated-evaluation)\n"
TABLE = "macro_rules! table { ($($n:tt)*) => { [$(compute_the_entry($n)),*] } }\n"


def test_the_verdict_comes_first_and_a_line_gives_only_its_call(desk):
    desk.write({"lib.rs": SQUARE + 'fn f() {\n    sq!(1 + 2);\n    println!("{}", sq!(3));\n}\n'})
    whole = desk.ask(file="lib.rs").text
    assert whole.startswith("OK: 2 calls expanded in lib.rs. Calls left: 1 of std.\n\nmacro_rules! sq")
    assert desk.ask(file="lib.rs", line=3).text.splitlines() == [
        "OK: 1 call expanded in lib.rs:3.",
        "",
        "line 3: sq! => (1 + 2) * (1 + 2); /* <- sq!(1 + 2) */",
    ]


def test_a_long_file_is_cut_to_its_calls_and_the_long_ones_are_shortened(desk):
    numbers = " ".join(map(str, range(900)))
    desk.write({"lib.rs": SQUARE + TABLE + f"fn f() {{\n sq!(2);\n table!({numbers});\n sq!(3);\n}}"})
    text = desk.ask(file="lib.rs").text
    assert 7000 < len(text) < 8000
    assert re.search(r"line 4: sq! => 2 \* 2.*\nline 5: table! => .* \[cut…\]\nline 6: sq! => 3 \* 3", text)

    offset, entries = 1, []
    while offset:
        page = desk.ask(file="lib.rs", line=5, offset=offset).text
        assert len(page) < 8000
        entries += re.findall(r"compute_the_entry\((\d+)\)", page)
        offset = sum(map(int, re.findall(r"`offset: (\d+)` continues", page)))
    assert " ".join(entries) == numbers


def test_every_kind_of_answer_keeps_to_the_budget_and_marks_its_cuts(desk):
    desk.write({"good.rs": SQUARE + "fn f() {\n" + "sq!(1);\n" * 900 + "}"})
    desk.write({"bad.rs": SQUARE + "fn f() {\n" + "sq!(1,);\nsq!(1);\n" * 200 + "}"})
    for file in ("good.rs", "bad.rs"):
        for option in ({}, {"trace": True}, {"diff": True}):
            text = desk.ask(file=file, **option).text
            assert len(text) < 8000
            assert re.search(r"\[[\d,]+ more (calls|lines) cut|\[cut", text)
    answer = desk.ask(file="bad.rs")
    assert not answer.ok
    assert answer.text.startswith("FAILED: 200 errors; 200 calls expanded in bad.rs.")
    assert "a trailing comma" in answer.text
    assert "more cut; ask for one with `line`" in answer.text
