"""The judges themselves, given expansions that are wrong on purpose."""

import pytest

from corpus.crates import baseline, judge, pins
from corpus.expansion import Expansion
from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program
from corpus.rust import Source
from corpus.tools import read
from grammar.errors import CbhError, InputError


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
    assert result.verdict == "silent"
    assert {unit.failure for unit in result.failures} == {"does not compile"}


def test_calls_to_a_definition_that_another_unit_keeps_are_still_noticed():
    result = judged(lambda unit, left: left._replace(kept_macros=[]) if unit.kind == "test" else left)
    assert "calls left unreported" in {unit.failure for unit in result.failures}


def test_a_changed_library_fails_its_tests_and_the_baseline_keeps_the_cause(tmp_path):
    said = [{"file": "src/lib.rs", "line": 1, "column": 1, "level": "warning", "message": "may differ"}]

    def change(unit, left):
        text = left.text.replace("_map.insert($key, $value)", "(_map.insert($key, $value), _map.clear())")
        return left._replace(text=text, diagnostics=said) if unit.is_library else left

    result = judged(change)
    assert result.verdict == "reported"
    assert {unit.failure for unit in result.failures} == {"differs"}
    assert baseline.regressions(result, {})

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
