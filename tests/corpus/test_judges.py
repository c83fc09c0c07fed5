"""The judges themselves, given expansions that are wrong on purpose."""

import json

import pytest

from corpus.crates import baseline, judge, pins
from corpus.expansion import Expansion, expand
from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program
from corpus.rust import Source
from corpus.tools import read
from grammar.errors import CbhError, InputError
from plugin.runner.process import Finished


def expansion(text, kept=(), diagnostics=()):
    return Expansion(True, text, [], {}, list(kept), list(diagnostics))


def test_emptying_keeps_lines_and_spares_text_and_kept_macros():
    text = "macro_rules! a {\n() => { b!() }\n}\nmacro_rules! b ( () => {} );\nstringify!(macro_rules! c {})"
    source = Source(text, 2021)
    emptied = source.emptied(["b"]).splitlines()
    assert "b!()" not in "".join(emptied)
    assert emptied[3:] == text.splitlines()[3:]
    assert source.needed_by(["a", "other"]) == {"a", "b"}


def test_calls_are_counted_outside_definitions():
    source = Source(
        'macro_rules! a { () => { b!() } } fn f() { if !(x != (y)) { vec![a!(), "c!()"] } }', 2021
    )
    assert source.calls_outside_std() == {"a"}


def test_a_function_runs_the_lines_of_those_that_it_mentions():
    lines = [
        "fn a(_: [u8; 1]) {",
        "b() }",
        "trait T { fn c(); }",
        "fn b() -> fn() {",
        "a }",
        "fn d() { a() }",
    ]
    source = Source("\n".join(lines), 2021)
    assert source.lines_run_by("a") == {1, 2, 4, 5}
    assert source.lines_run_by("c") == set()


def test_plain_output_has_to_agree_with_the_json(tmp_path, monkeypatch):
    def run(command, *_, **__):
        printed = json.dumps(expansion("a\nb")._asdict()) if "--json" in command else "a\nstale"
        return Finished(0, None, printed, "", 0, None)

    monkeypatch.setattr("corpus.expansion.run", run)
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


def judged(change):
    """maplit, with `change` applied to the honest result of expanding nothing."""

    def expander(pin, unit, source):
        return change(unit, judge.leave_unit(pin, unit, source))

    [pin] = pins.select(["maplit"], pins.load())
    return judge.judge(pin, judge.Options(expander, reuse=False))


def test_leaving_calls_alone_passes_but_scores_nothing_and_is_a_regression():
    result = judged(lambda unit, left: left)
    assert result.verdict == "pass"
    assert sum(unit.tests for unit in result.units) > 5
    assert sum(unit.left for unit in result.units) == sum(unit.calls for unit in result.units) > 20
    assert "calls are left" in baseline.regressions(result, {})[0]
    assert baseline.regressions(result, {str(result.pin): baseline.entry(result)}) == []


def test_calls_left_in_silence_do_not_compile():
    result = judged(lambda unit, left: left._replace(kept_macros=[]))
    assert result.verdict == "unexplained"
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
    assert result.verdict == "unexplained"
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


def test_a_note_explains_only_its_own_test_and_the_baseline_keeps_the_cause(tmp_path):
    result, worse = with_broken_tests("test_hashmap"), with_broken_tests("test_hashmap", "test_btreemap")
    assert (result.verdict, worse.verdict) == ("reported", "unexplained")
    assert "unit-tests: test_hashmap fails" in baseline.regressions(result, {})
    assert baseline.regressions(worse, {str(result.pin): baseline.entry(result)}) == [
        "unit-tests: test_btreemap fails",
        "the expander no longer reports its failure",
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
    assert pins.select(["other@1.2.3"], pinned) == [pins.Pin("other", "1.2.3")]
    with pytest.raises(InputError, match="other@VERSION"):
        pins.select(["other"], pinned)
    assert baseline.load().keys() <= set(map(str, pinned))
