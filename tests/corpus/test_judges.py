"""The judges themselves, given expansions that are wrong on purpose."""

import json

import pytest

from corpus.crates import baseline, doc_examples, judge, pins, reference, summary
from corpus.crates.rustc_unit import Flags
from corpus.processes import read, write
from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program
from corpus.run_expander import ExpanderRun, expand
from corpus.rust_text import MacrosInText
from grammar.errors import CbhError, InputError
from plugin.runner.process import Finished


def expansion(text, kept=(), diagnostics=()):
    return ExpanderRun(True, text, [], {}, list(kept), list(diagnostics))


def test_emptying_keeps_lines_and_spares_text_and_kept_macros():
    text = "macro_rules! a {\n() => { b!() }\n}\nmacro_rules! b ( () => {} );\nstringify!(macro_rules! c {})"
    source = MacrosInText(text, 2021)
    emptied = source.emptied(["b"]).splitlines()
    assert "b!()" not in "".join(emptied)
    assert emptied[3:] == text.splitlines()[3:]
    assert source.needed_by(["a", "other"]) == {"a", "b"}


def test_calls_are_counted_outside_definitions():
    source = MacrosInText(
        'macro_rules! a { () => { b!() } } fn f() { if !(x != (y)) { vec![a!(), "c!()"] } }', 2021
    )
    assert source.calls_outside_std() == {"a"}


def test_plain_output_has_to_agree_with_the_json(tmp_path, monkeypatch):
    def run(command, *_, **__):
        printed = json.dumps(expansion("a\nb")._asdict()) if "--json" in command else "a\nstale"
        return Finished(0, None, printed, "", 0, None, False, False)

    monkeypatch.setattr("corpus.run_expander.run", run)
    with pytest.raises(CbhError, match="prints 'stale' where the JSON has 'b'"):
        expand([], tmp_path)


def test_a_case_that_ends_the_program_does_not_hide_the_rest(tmp_path):
    cases = [Case("exits", "pub fn run() { std::process::exit(0) }"), Case("next", "pub fn run() {}")]
    with pytest.raises(CbhError, match="after 0 of 2 cases"):
        Batch(Program(tmp_path, 2021), cases).original()


def test_a_batch_blames_the_cases_that_are_wrong(tmp_path, monkeypatch):
    outputs = ["(1 + 2) * 3", "1 + 2 * 3", "(1 + 2 * ) 3", "sum!( ) * 3"]
    cases = [
        Case(name, f'macro_rules! sum {{ () => {{ 1 + 2 }} }}\npub fn run() {{ print!("{{}}", {call}) }}')
        for name, call in [*((name, f"sum!() * 3 /*{name}*/") for name in "0123"), ("4", "sum!(extra)")]
    ]

    def expand(program):
        text = read(program.folder / program.root)
        for number, output in enumerate(outputs):
            text = text.replace(f"sum!() * 3 /*{number}*/", output)
        return expansion(text)

    monkeypatch.setattr(Program, "expand", expand)
    batch = Batch(Program(tmp_path, 2021), cases)
    failures = batch.failures(batch.original(), must_fail_too=True)
    assert [(name, problem.splitlines()[0]) for name, problem in failures] == [
        ("1", "prints '7' where the original prints '9'"),
        ("2", "does not compile expanded:"),
        ("3", "still calls sum"),
        ("4", "is expanded, though rustc says:"),
    ]


def test_a_batch_finds_the_case_that_crashes_the_expander(tmp_path, monkeypatch):
    def expand(program):
        text = read(program.folder / program.root)
        if "poison" in text:
            raise CbhError("crash")
        return expansion(text)

    monkeypatch.setattr(Program, "expand", expand)
    batch = Batch(
        Program(tmp_path, 2021), [Case(n, f"pub fn run() {{ let {n} = 1; }}") for n in ("a", "b", "poison")]
    )
    assert batch.failures(batch.original()) == [("poison", "crash")]


def judged(change, caller=0):
    """maplit, with `change` applied to the honest result of expanding nothing."""

    def expander(pin, unit, source):
        return change(unit, judge.leave_unit(pin, unit, source))

    [pin] = pins.select(["maplit"], pins.load())
    return judge.judge(pin._replace(caller=caller), judge.JudgeOptions(expander, reuse=False))


def test_leaving_calls_alone_passes_but_scores_nothing_and_is_a_regression():
    result = judged(lambda unit, left: left)
    assert result.verdict == "pass"
    assert sum(unit.tests for unit in result.units) > 5
    assert sum(unit.left for unit in result.units) == sum(unit.calls for unit in result.units) > 20
    assert "calls are left" in baseline.regressions(result, {})[0]
    assert baseline.regressions(result, {str(result.pin): baseline.entry(result)}) == []


def test_calls_left_in_silence_do_not_compile():
    result = judged(lambda unit, left: left._replace(kept_macros=[]))
    assert result.verdict == "fail"
    assert {unit.failure for unit in result.failures} == {"does not compile"}


def test_calls_to_a_definition_that_another_unit_keeps_are_still_noticed():
    result = judged(lambda unit, left: left._replace(kept_macros=[]) if unit.kind == "test" else left)
    assert "calls left unreported" in {unit.failure for unit in result.failures}


def noted(file, line):
    return [{"file": file, "line": line, "column": 1, "level": "note", "message": "may differ"}]


def test_a_changed_library_fails_its_tests_whatever_is_noted_elsewhere():
    def change(unit, left):
        text = left.text.replace("_map.insert($key, $value)", "(_map.insert($key, $value), _map.clear())")
        return left._replace(text=text, diagnostics=noted(unit.root, 1))

    result = judged(change)
    assert result.verdict == "fail"
    assert {unit.failure for unit in result.failures} == {"differs"}


def with_broken_tests(*names):
    """Each of these unit tests panics, and the first has a note in it."""

    def change(unit, left):
        if unit.kind != "unit-tests":
            return left
        line = left.text.partition(f"fn {names[0]}()")[0].count("\n") + 1
        text = left.text
        for name in names:
            text = text.replace(f"fn {name}() {{", f"fn {name}() {{ panic!();")
        return left._replace(text=text, diagnostics=noted(unit.root, line))

    return judged(change)


def test_a_note_excuses_no_test_and_the_baseline_keeps_the_cause(tmp_path):
    result, worse = with_broken_tests("test_hashmap"), with_broken_tests("test_hashmap", "test_btreemap")
    assert (result.verdict, worse.verdict) == ("fail", "fail")
    assert "unit-tests: test_hashmap fails" in baseline.regressions(result, {})
    assert baseline.regressions(worse, {str(result.pin): baseline.entry(result)}) == [
        "unit-tests: test_btreemap fails"
    ]

    path = tmp_path / "baseline.toml"
    path.write_text("")
    baseline.update([result], path)
    path.write_text(path.read_text().replace('cause = "differs', 'cause = "explained'))
    baseline.update([result], path)
    assert baseline.regressions(result, baseline.load(path)) == []
    assert baseline.load(path)[str(result.pin)]["cause"].startswith("explained")


def test_a_lost_test_is_noticed():
    result = judged(lambda unit, left: left._replace(text=left.text.replace("#[test]", "", 1)))
    assert any("only one of the two" in unit.detail for unit in result.failures)


def test_crates_are_chosen_by_name_or_by_version():
    pinned = pins.load()
    assert len({pin.name for pin in pinned}) >= 100
    assert [pin.version[0] for pin in pins.select(["bitflags"], pinned)] == ["1", "2"]
    assert pins.select(["other@1.2.3"], pinned)[0] == pins.Pin("other", "1.2.3")
    with pytest.raises(InputError, match="other@VERSION"):
        pins.select(["other"], pinned)
    assert baseline.load().keys() <= set(map(str, pins.everything()))


def test_a_library_is_called_from_both_editions_unless_one_is_named():
    def chosen(word):
        return [pin.caller for pin in pins.select([word], pins.everything())]

    assert chosen("slog") == chosen("other@1.2.3") == [0, 2024, 2018]
    assert chosen("slog/2018") == chosen("other@1.2.3/2018") == [2018]
    for word in ("ripgrep/2024", "slog/2020"):
        with pytest.raises(InputError, match="only a library can be called"):
            chosen(word)


def edited(old, new):
    def change(unit, left):
        assert old in left.text
        return left._replace(text=left.text.replace(old, new))

    return change


@pytest.mark.parametrize(("caller", "failures"), [(2024, ["does not compile"]), (2018, [])])
def test_examples_are_compiled_in_the_callers_edition(caller, failures):
    # The temporaries of a block's last expression outlive the block only before 2024.
    borrows = "fn main() { let _ = { String::new().as_str() }.len();"
    result = judged(edited("fn main() {", borrows), caller)
    assert [unit.failure for unit in result.failures] == failures
    assert result.examples >= 5


def test_an_example_that_behaves_differently_is_named():
    result = judged(edited('"a" => 1', '"a" => 7'), 2024)
    [unit] = result.failures
    assert unit.failure == "differs"
    assert 0 < len(unit.failing_tests) < unit.tests


def test_a_call_to_a_dependency_that_is_left_in_silence_is_noticed():
    result = judged(lambda unit, left: left._replace(kept_macros=[]), 2024)
    assert [unit.failure for unit in result.failures] == ["calls left unreported"]


def test_what_stays_is_reported_by_macro_and_reason():
    statuses = ["expanded", "expanded", "expanded", "unnameable", "std", "inactive", "proc-macro"]
    calls = [{"name": "maplit::hashmap", "status": status} for status in statuses]
    lines = list(summary.closing_lines([judged(lambda unit, left: left._replace(calls=calls), 2024)]))
    assert lines[0] == "Doc examples from edition 2024"
    assert "  Written calls by the expander's count: 4, of which 1 are left (75.000% expanded)" in lines
    assert "  Those left, by macro and reason: hashmap! (unnameable) 1" in lines
    assert any(line.startswith("  Still expanded by rustc") and "hashmap" in line for line in lines)
    assert any("rustc's count" in line and "(0.000% expanded)" in line for line in lines)


def test_no_call_counts_as_expanded_in_a_text_that_does_not_compile():
    calls = [{"name": "hashmap", "status": "expanded"}]
    [unit] = judged(lambda unit, left: left._replace(text="fn", calls=calls), 2024).units
    assert (unit.written_expanded, unit.staying, unit.left) == (0, {"hashmap! (not compiled)": 1}, unit.calls)


@pytest.mark.parametrize(("edition", "dropped"), [(2024, 3), (2018, 2)])
def test_examples_that_do_not_compile_are_dropped_one_by_one(tmp_path, edition, dropped):
    write(tmp_path / "elsewhere.rs", "const WRONG: u8 = ();")
    bodies = ["fn first() {}", "fn gen() {}", "use missing::*;", 'include!("elsewhere.rs");', "fn last() {}"]
    examples = [doc_examples.Example(f"mod MODULE {{\n{body}\n}}\n", set(), {}) for body in bodies]
    found = doc_examples.gather(examples, edition, Flags([], {}, {}), tmp_path, tmp_path)
    assert (found.kept, found.dropped) == (5 - dropped, dropped)
    assert {"first()", "last()"} <= set(read(tmp_path / found.unit.root).split())


GREETER = {
    "Cargo.toml": '[package]\nname = "greeter"\nversion = "1.0.0"\nedition = "2024"\n',
    "src/lib.rs": 'pub fn word() -> &\'static str { "hello" }',
    "src/main.rs": """
        macro_rules! status { () => { 0 } }
        fn main() {
            match std::env::args().nth(1).as_deref() {
                Some("--help") => {
                    println!("{}", greeter::word());
                    eprintln!("usage at 12:00:01, place 5");
                }
                _ => print!("tested"),
            }
            std::process::exit(status!())
        }
        #[test] fn sum() { assert_eq!(1 + 1, 2) }
    """,
    "tests/start.rs": """
        fn prints(program: std::path::PathBuf) {
            assert_eq!(std::process::Command::new(program).output().unwrap().stdout, b"tested");
        }
        #[test] fn by_variable() { prints(env!("CARGO_BIN_EXE_greeter").into()) }
        #[test] fn by_layout() { prints(std::env::current_exe().unwrap().with_file_name("../greeter")) }
    """,
}


@pytest.fixture(scope="module")
def judge_greeter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("greeter")
    for name, text in GREETER.items():
        write(folder / "published" / name, text)

    def judge_with(expander):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("corpus.crates.package.fetch", lambda *_: folder / "published")
            patch.setattr(reference, "CACHE", folder)
            pin = pins.Pin("greeter", "1.0.0", runs=("--help",), unpromised=r"place \d")
            return judge.judge(pin, judge.JudgeOptions(expander))

    return judge_with


def test_an_application_passes_with_the_real_expander(judge_greeter):
    result = judge_greeter(judge.expand_unit)
    assert result.verdict == "pass"
    assert [(unit.label, unit.tests, unit.calls, unit.left) for unit in result.units] == [
        ("lib", 0, 0, 0),
        ("bin-greeter", 1, 1, 0),
        ("bin-tests-greeter", 1, 1, 0),
        ("test-start", 2, 0, 0),
    ]


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ('"hello"', '"bye"', ["bin-greeter: `--help`"]),
        ("usage", "other", ["bin-greeter: `--help`"]),
        ("12:00:01, place 5", "13:00:02, place 6", None),
        ("{ 0 }", "{ 3 }", ["bin-greeter: `--help`"]),
        ('print!("tested")', 'print!("other")', ["test-start: by_layout", "test-start: by_variable"]),
        ("1 + 1", "1 + 2", ["bin-tests-greeter: sum"]),
        ("fn main()", "fn gen() {} fn main()", ["bin-greeter", "bin-tests-greeter"]),
    ],
)
def test_a_changed_application_fails_where_it_differs(judge_greeter, old, new, failing):
    def expander(pin, unit, source):
        left = judge.leave_unit(pin, unit, source)
        return left._replace(text=left.text.replace(old, new))

    assert baseline.entry(judge_greeter(expander)).get("failing") == failing
