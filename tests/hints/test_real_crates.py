"""A slice of `python -m corpus hints`, on the crates that build quickly."""

import re

import pytest

from corpus.hints import judge
from corpus.hints.broken_programs import SETS, load

NAMES = ("rand-", "uuid-", "serde-json-", "json-", "clap-app", "clap-derive", "clap-value", "lazy-")
SLICE = [program for program in load(SETS["tuned"]) if program.name.startswith(NAMES)]


def test_one_check_holds_the_fix(monkeypatch):
    monkeypatch.setenv("CBH_HINT_SECONDS", "120")
    answers = list(judge.answers(SLICE, "slice", SLICE))
    assert [each.ours for each in answers if not each.program.is_answered_by(each.ours)] == []
    assert sum(each.program.is_answered_by(each.rustc) for each in answers) < len(SLICE) / 2


@pytest.mark.parametrize("file", SETS.values(), ids=SETS)
def test_no_program_gives_its_own_answer_away(file):
    for program in load(file):
        assert program.patterns(), program.name
        assert not any(re.search(pattern, program.code) for pattern in program.patterns()), program.name
        assert program.features or program.fixed() != program.code, program.name
