"""The matcher takes, passes over and rejects what rustc does."""

import json
from pathlib import Path

import pytest

from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program

RULES = ("taken", "passed")
FORWARDED = {
    "$ty:ty": "String",
    "$reference:ty": "&u8",
    "$path:path": "a::b",
    "$expr:expr": "1 + 2",
    "$name:expr": "a",
    "$literal:literal": "0",
    "$block:block": "{ 1 }",
    "$pat:pat": "a",
    "$stmt:stmt": "let a = 1",
    "$item:item": "fn a() {}",
    "$meta:meta": "a",
    "$vis:vis": "pub",
    "$empty:vis": "",
}


def offers(edition):
    text = (Path(__file__).parent / "fragments.txt").read_text(encoding="utf-8")
    for section in text.split("\n=== ")[1:]:
        heading, *lines = section.strip().splitlines()
        specifier, written_in = heading.split()
        if int(written_in) == edition:
            yield from ((specifier, line) for line in lines)


def offering(number, specifier, text):
    """One line, whose `compile_error!` says which rule was taken."""
    taken, passed = 'compile_error!{"taken"}', 'compile_error!{"passed"}'
    return (
        f"macro_rules! m{number} {{ ($x:{specifier}) => {{ {taken} }}; ($($x:tt)*) => {{ {passed} }} }} "
        f"macro_rules! f{number} {{ ({', '.join(FORWARDED)},) => {{ m{number}! {{ {text} }} }} }} "
        f"f{number}!({', '.join(FORWARDED.values())},);\n"
    )


def verdicts(said):
    """By line, from each error's line, message, and whether it is about a feature gate."""
    found = {}
    for line, message, is_gate in said:
        word = message.removeprefix("compile_error!: ")
        found.setdefault(line, set()).add("unstable" if is_gate else word if word in RULES else "error")
    return {line: min(words, key=["error", "unstable", *RULES].index) for line, words in found.items()}


def rustc_errors(text, folder, edition):
    (folder / "main.rs").write_text(text, encoding="utf-8")
    compiled = Program(folder, edition).compile("--crate-type=lib", "--emit=metadata", "--error-format=json")
    return [
        (span["line_start"], error["message"], (error["code"] or {}).get("code") == "E0658")
        for error in map(json.loads, compiled.stderr.splitlines())
        for span in error["spans"]
        if error["level"] == "error"
    ]


def rustc_verdicts(text, folder, edition):
    """rustc checks its feature gates only where expansion has gone well."""
    said = rustc_errors(text, folder, edition)
    found = verdicts(said)
    quiet = [
        line.replace("compile_error!", "nothing!") if found.get(number) in RULES else ""
        for number, line in enumerate(text.splitlines(), 1)
    ]
    text = "macro_rules! nothing { ($x:tt) => {} } " + "\n".join(quiet)
    return verdicts(said + rustc_errors(text, folder, edition))


def our_verdicts(report):
    errors = [each for each in report.diagnostics if each.level == "error"]
    return verdicts((each.line, each.message, "unstable" in each.message) for each in errors)


@pytest.mark.parametrize("edition", [2015, 2021, 2024])
def test_fragments_are_parsed_as_rustc_parses_them(edition, expand, tmp_path):
    offered = list(offers(edition))
    text = "".join(offering(number, *offer) for number, offer in enumerate(offered))
    ours = our_verdicts(expand(text, edition=edition))
    theirs = rustc_verdicts(text, tmp_path, edition)
    assert len(theirs) == len(offered)
    assert not [
        f"{offer}: {ours.get(line)}, but {theirs[line]} for rustc"
        for line, offer in enumerate(offered, 1)
        if ours.get(line) != theirs[line]
    ]


def test_an_assertion_breaks_its_message_as_rustc_does(tmp_path):
    conditions = (Path(__file__).parent / "conditions.txt").read_text(encoding="utf-8").splitlines()
    items = "#[derive(PartialEq)] struct S { a: i32, b: i32 } macro_rules! one { () => { 1 } }"
    cases = []
    for length in (1, 7, 14, 23, 41):
        name = "N" * length
        for condition in conditions:
            text = condition.replace("ONE", "one!()").replace("LONG", name)
            cases.append(Case(text, f"{items} const {name}: i32 = 5; pub fn run() {{ assert!({text}); }}"))
    batch = Batch(Program(tmp_path, 2021), cases)
    original = batch.original()
    assert not original.rejected
    assert all("assertion failed" in printed for printed in original.printed.values())
    assert not [str(failure) for failure in batch.failures(original)]
