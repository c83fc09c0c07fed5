"""Each module in `programs/` prints the same once expanded, with rustc as the judge."""

import re
from pathlib import Path

import pytest

from corpus.programs.batch import Batch, Case
from corpus.programs.program import Program


@pytest.mark.parametrize("edition", [2021, 2024])
@pytest.mark.parametrize("topic", ["hygiene", "positions", "resolution"])
def test_expansion_behaves_as_the_original(topic, edition, tmp_path):
    text = (Path(__file__).parent / "programs" / f"{topic}.rs").read_text(encoding="utf-8")
    modules = re.findall(r"(?ms)^mod (\w+) \{\n(.*?)^\}$", text)
    cases = [Case(name, body.replace(name, f"case_{index}")) for index, (name, body) in enumerate(modules)]
    batch = Batch(Program(tmp_path, edition), cases)
    original = batch.original()
    assert len(original.printed) == text.count("pub fn run()"), original.rejected
    assert not [str(failure) for failure in batch.failures(original)]
