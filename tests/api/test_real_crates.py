"""A slice of `python -m corpus api`."""

import pytest

from corpus.api import search_scores
from corpus.api.comparison import compare
from corpus.api.expected import Expected
from corpus.api.rustdoc_reference import (
    PINNED,
    RustdocReferences,
    library_in,
    make_workspace,
    pinned_workspace,
)

pytestmark = pytest.mark.usefixtures("with_std")

SLICE = ("bitflags", "clap", "futures", "libc", "serde", "tokio")


def test_the_index_agrees_with_rustdoc():
    lines = [line for line in PINNED.read_text().splitlines(keepends=True) if line.partition(" ")[0] in SLICE]
    folder = make_workspace("slice", "".join(lines))
    library, references = library_in(folder, cfg=("doc",)), RustdocReferences(folder)
    references.make(library.direct)
    verdicts = [compare(crate, Expected(references)) for crate in library.direct]
    assert [(verdict.missed, verdict.invented) for verdict in verdicts] == [([], [])] * len(SLICE)
    assert all(verdict.expected > 50 and verdict.offered > 50 for verdict in verdicts)


@pytest.mark.parametrize(
    ("path", "least"), [(search_scores.PLAIN, 127), (search_scores.VAGUE, 121)], ids=["plain", "vague"]
)
def test_the_wanted_item_is_among_the_first_three(path, least):
    """A few less than measured: the pinned crates' own dependencies move, and a close call with them."""
    asked = search_scores.load(path)
    failed = search_scores.failures(library_in(pinned_workspace()), asked)
    assert len(asked) - len(failed) >= least, failed
