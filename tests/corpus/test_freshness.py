from corpus.crates.pins import Pin
from corpus.freshness.comparison import compare


def test_cached_answers_equal_fresh_ones_over_random_edits(tmp_path):
    comparison = compare(Pin("itoa", "1.0.9"), tmp_path.resolve(), edits=10, seed=0)
    assert comparison.stale == []
    assert min(comparison.changed.values()) >= 2
