"""The steps, as text and as data."""

COUNT = """#![recursion_limit = "4000"]
macro_rules! count { () => { 0 }; ($head:tt $($tail:tt)*) => { 1 + count!($($tail)*) } }
"""


def test_a_step_shows_its_rule_its_bindings_and_its_result(desk):
    desk.app().write(
        {
            "src/lib.rs": """
                macro_rules! twice { ($e:expr) => { $e * 2 } }
                macro_rules! rows {
                    () => { [] };
                    ($($name:ident: $($cell:expr),*);*) => { [$([$(twice!($cell)),*]),*] };
                }
                const A: [[u8; 2]; 1] = rows!(a: 1 + 2, 3);
            """
        }
    )
    assert desk.expand("src/lib.rs", "--trace").stdout.splitlines() == [
        "src/lib.rs:6:25, 3 steps",
        "#1 rows!(a: 1 + 2, 3)",
        "│  rule 2 of 2 (app 0.1.0, src/lib.rs:4): ($($name:ident: $($cell:expr),*);*)",
        "│  $name = [a]",
        "│  $cell = [[1 + 2, 3]]",
        "│  => [[twice!(«1 + 2»), twice!(3)]]",
        "├─#2 twice!(«1 + 2»)",
        "│    rule 1 of 1 (app 0.1.0, src/lib.rs:1): ($e:expr)",
        "│    $e = 1 + 2",
        "│    => «1 + 2» * 2",
        "└─#3 twice!(3)",
        "     rule 1 of 1 (app 0.1.0, src/lib.rs:1): ($e:expr)",
        "     $e = 3",
        "     => 3 * 2",
    ]
    first, second, _ = desk.json("src/lib.rs", "--trace")["trace"]
    assert first["bindings"][1] == {"name": "cell", "specifier": "expr", "value": [["1 + 2", "3"]]}
    assert [first[key] for key in ("crate", "version", "file", "line")] == ["app", "0.1.0", "src/lib.rs", 4]
    assert (first["rule"], first["rules"], second["parent"]) == (2, 2, 1)


def test_a_muncher_is_folded_in_the_text_and_whole_in_the_data(desk):
    desk.write({"lib.rs": COUNT + f"const N: u32 = count!({' '.join(map(str, range(1000)))});"})
    text = desk.expand("lib.rs", "--trace").stdout
    assert "… 994 steps folded: count! rule 2 x994" in text
    assert "#1001 count!()" in text
    assert len(text.splitlines()) < 40
    steps = desk.json("lib.rs", "--trace")["trace"]
    assert [step["bindings"][0]["value"] for step in steps[:-1]] == list(map(str, range(1000)))
    assert all(step["bindings"][1]["value"][-1] == "999" for step in steps[:-2])


def test_a_failure_is_never_folded_away(desk):
    rules = "macro_rules! digit { (1) => { 1 } }\nmacro_rules! all { ($($t:tt)*) => { [$(digit!($t)),*] } }\n"
    desk.write({"lib.rs": rules + f"fn f() {{ all!({'1 ' * 200} 2); }}"})
    text = desk.expand("lib.rs", "--trace").stdout
    assert "steps folded" in text
    assert "#202 digit!(2)" in text
    assert "expected `1`, found `2`" in text


def test_a_runaway_shows_its_cycle_whichever_limit_stops_it(desk):
    for limit in (128, 1_000_000):
        code = (
            f'#![recursion_limit = "{limit}"]\nmacro_rules! r {{ () => {{ 1 + r!() }} }}\nconst A: u8 = r!();'
        )
        ran = desk.write({"lib.rs": code}).expand("lib.rs", "--trace")
        assert "the cycle: `r!` rule 1 -> `r!` again" in ran.stdout
        assert "never ends" in ran.stderr
        assert len(ran.stdout.splitlines()) < 40
