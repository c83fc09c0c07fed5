"""The benchmark's own workings. No test here depends on how long anything takes."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from corpus.bench import tables
from corpus.bench.benchmark import Bench, Row
from corpus.bench.expanding import ROWS
from corpus.bench.projects import Edit, MeasuredProject, dependencies, manifest
from corpus.bench.timing import Goal, Measurement, Sample, Timing, timed
from corpus.crates.package import metadata
from corpus.processes import write
from grammar.errors import CbhError


def seconds(*values):
    return Timing.of([Sample(value, 0) for value in values])


def test_a_failed_or_wrong_answer_is_no_sample(tmp_path):
    with pytest.raises(CbhError, match=r"exit 1\):\nbroken"):
        timed([sys.executable, "-c", "raise SystemExit('broken')"], tmp_path)
    with pytest.raises(CbhError, match="did not print `new`"):
        timed([sys.executable, "-c", "print('old')"], tmp_path, prints="new")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not tell")
def test_peak_memory_is_the_commands_own(tmp_path):
    small, large = (timed([sys.executable, "-c", f"b'x' * {size}"], tmp_path) for size in (1, 10**8))
    assert small.peak_bytes < 30e6
    assert 1e8 < large.peak_bytes < 1.3e8


@pytest.mark.parametrize(
    ("target", "is_met"),
    [
        (Goal("faster", 4), True),
        (Goal("faster", 5), False),
        (Goal("growth", 0.2), False),
        (Goal("extra", -3), True),
        (Goal("extra", -3.5), False),
    ],
)
def test_a_target_is_held_to_the_medians(target, is_met):
    assert (Measurement("", seconds(0.1, 1, 50), "", seconds(4), target).margin >= 0) == is_met


def test_the_table_shows_the_worst_variant_and_the_json_all():
    measurements = [
        Measurement("app", seconds(ours), "rustc", seconds(1), Goal("faster", 2), variant)
        for variant, ours in [("easy", 0.1), ("hard", 0.8)]
    ]
    results = [tables.Results(Row("row", "Work", (), list), measurements, {"other": "it broke"})]
    assert tables.markdown(results, "", "").splitlines()[4:] == [
        "| Work | app (hard) | 800 ms | rustc | 1 s | 1.2x | 2x, **missed** |",
        "|  | other | **failed** |  |  |  |  |",
    ]
    (row,) = json.loads(tables.as_json(results, "", ""))["rows"]
    assert [each["met"] for each in row["measurements"]] == [True, False]


@pytest.mark.parametrize(("row", "sides"), [("file-edit", 2), ("file-tool", 3)])
def test_every_sample_follows_an_edit_of_its_own(tmp_path, row, sides):
    source = 'macro_rules! all { ($($word:expr),*) => { [$($word),*] } }\nfn main() { all!("first"); }\n'
    files = {"Cargo.toml": manifest("tiny", {}), "src/main.rs": source}
    edit = Edit("in a call", "src/main.rs", 'all!("first"', ', "MARK"')
    project = MeasuredProject("tiny", files, file="src/main.rs", edits=(edit,))
    bench = Bench(Path(sys.executable), tmp_path, samples=1, reuse=False)
    measure = next(each.measure for each in ROWS if each.name == row)
    assert len(list(measure(bench, project))) == sides - 1
    words = (tmp_path / "projects/tiny/src/main.rs").read_text().split('"')
    assert len({word for word in words if word.startswith("edit_")}) == sides


def test_a_quick_unbuilt_baseline_is_sampled_from_nothing_each_time(tmp_path):
    bench = Bench(Path(sys.executable), tmp_path, samples=2, reuse=False)
    timing = bench.unbuilt([sys.executable, "-c", "import os; os.mkdir('target')"], tmp_path, {})
    assert len(timing.seconds) == 2


def test_a_crate_that_is_locked_but_never_built_is_no_dependency(tmp_path):
    weak = (
        '[dependencies]\nspare = { path = "../spare", optional = true }\n[features]\ndefault = ["spare?/x"]'
    )
    tables = {
        "app": '[dependencies]\nused = { path = "../used" }',
        "used": weak,
        "spare": "[features]\nx = []",
    }
    for name, rest in tables.items():
        write(tmp_path / name / "Cargo.toml", f'[package]\nname = "{name}"\nversion = "1.0.0"\n{rest}')
        write(tmp_path / name / "src/lib.rs", "")
    assert len(metadata(tmp_path / "app")["packages"]) == 3
    assert list(dependencies(tmp_path / "app")) == [("used", "1.0.0")]


def test_edits_always_move_the_later_lines_and_do_not_pile_up(tmp_path):
    file = tmp_path / "main.rs"
    file.write_text("fn main() {\n}\n")
    lengths = []
    for _ in range(50):
        mark = Edit("", "main.rs", "{", "\n    let _MARK = [1];").apply(tmp_path)
        assert mark in file.read_text()
        lengths.append(file.read_text().count("\n"))
    assert all(before != after for before, after in itertools.pairwise(lengths))
    assert max(lengths) == 10
