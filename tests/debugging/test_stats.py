"""`cbh expand --stats`."""

import os
import re
import subprocess
from collections import Counter

COUNT = """
    macro_rules! count { () => { 0 }; ($h:tt $($t:tt)*) => { 1 + count!($($t)*) }; (@ never) => {}; }
"""


def rows(desk, *words):
    return {row["name"]: row for row in desk.json("--stats", *words)["stats"]}


def test_calls_are_counted_as_rustc_counts_them(desk):
    text = """
        #[macro_export] macro_rules! nothing { ($t:tt) => {}; }
        #[macro_export] macro_rules! each { ($($t:tt)*) => { $($crate::nothing!{$t})* }; }
        macro_rules! twice { ($e:expr) => { $e + $e }; }
        macro_rules! word { () => { "w" }; }
        pub fn f() -> u8 {
            nothing!(a); each!(a b c);
            println!(concat!(word!(), "{}"), stringify!(word!()));
            twice!(count!(a b c))
        }
        #[cfg(windows)] const A: u8 = count!(a);
        #[test] fn t() { count!(a b); }
    """
    desk.write({"a.rs": COUNT + text})
    command = ["rustc", "a.rs", "--edition=2021", "--crate-type=lib", "--emit=metadata", "-Zmacro-stats"]
    env = os.environ | {"RUSTC_BOOTSTRAP": "1"}
    said = subprocess.run(command, cwd=desk, env=env, capture_output=True, text=True, check=True).stderr
    theirs = Counter()
    for name, count in re.findall(r"(?m)^macro-stats \S*?(\w+)! +(\d+)", said):
        theirs[name] += int(count)
    ours = {name: row["calls"] for name, row in rows(desk, "a.rs").items()}
    assert ours == {name: theirs[name] for name in ("count", "nothing", "each", "twice", "word")}


def test_a_row(desk):
    desk.write({"a.rs": '#![recursion_limit = "5"]' + COUNT + "const A: u8 = count!(a b c) + count!();"})
    row = rows(desk, "a.rs")["count"]
    numbers = ("calls", "written_calls", "steps", "depth", "recursion_limit", "lines", "rules_never_taken")
    assert [row[name] for name in numbers] == [5, 2, 5, 4, 5, 2, [3]]
    shown = desk.expand("a.rs", "--stats").stdout
    assert re.search(r"count! +5 +2 +5 +4/5 +2 +3 of 3 +a\.rs:2", shown)
    assert "reaches depth 4, and the recursion limit is 5" in shown


def test_only_a_muncher_is_called_quadratic(desk):
    text = f"""
        macro_rules! flat {{ ($($t:tt)*) => {{ 0 $(+ one!($t))* }}; }}
        macro_rules! one {{ ($t:tt) => {{ 1 }}; }}
        macro_rules! halve {{ () => {{ 0 }}; ($o:tt $($a:tt $b:tt)*) => {{ 1 + halve!($($a)*) }}; }}
        const A: u8 = count!({"x " * 100}) + flat!({"x " * 100}) + halve!({"x " * 127});
    """
    desk.write({"a.rs": COUNT + text})
    found = {name: row["quadratic"] for name, row in rows(desk, "a.rs").items() if row["quadratic"]}
    assert found == {
        "count": {"called_at": "a.rs:6", "turns": 101, "input_tokens": 100, "matched_tokens": 5050}
    }
    assert "`count!` costs the compiler quadratic time" in desk.ask(file="a.rs", stats=True).text


def test_all_targets_count_each_call_once(desk):
    desk.app(
        lib="""
        #[macro_export] macro_rules! m { (lib) => {}; (unit) => {}; (test) => {}; (never) => {}; }
        macro_rules! idle { () => {}; }
        m!(lib);
        #[cfg(test)] mod tests { m!(unit); }
        """
    )
    desk.write({"tests/t.rs": "app::m!(test);"})
    whole, library = rows(desk), rows(desk, "--lib")
    assert (whole["m"]["calls"], whole["m"]["rules_never_taken"]) == (3, [4])
    assert (library["m"]["calls"], library["m"]["rules_never_taken"]) == (1, [2, 3, 4])
    assert whole["idle"]["calls"] == 0


def test_a_failed_call_is_reported_beside_the_table(desk):
    desk.write({"a.rs": "macro_rules! m { () => {}; } m!(); m!(x);"})
    status, stdout, stderr = desk.expand("a.rs", "--stats")
    assert status == 1 and "m!" in stdout and "no rule of `m!` matches" in stderr
    assert "`--stats` does not combine with `--trace`" in desk.expand("a.rs", "--stats", "--trace").stderr
