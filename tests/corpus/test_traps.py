import pytest

from corpus.programs import traps

each_trap = pytest.mark.parametrize("trap", traps.TRAPS, ids=lambda path: f"{path.parent.name}/{path.stem}")


@each_trap
def test_rustc_does_what_the_trap_says(trap, tmp_path):
    traps.check_original(trap, tmp_path)


@each_trap
def test_the_expansion_does_the_same(trap, tmp_path):
    traps.check_expansion(trap, tmp_path)
