"""How well an item answers a query."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from resolver.api.catalog import Catalog, Row
from resolver.api.words import stem, words

_FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "of",
        "for",
        "to",
        "in",
        "into",
        "on",
        "at",
        "by",
        "with",
        "and",
        "or",
        "from",
        "as",
        "is",
        "are",
        "it",
        "its",
        "this",
        "that",
        "how",
        "do",
        "does",
        "i",
        "my",
        "can",
        "some",
    ]
)
_MOST_TERMS = 12


class Term(NamedTuple):
    word: str
    stem: str
    weight: float


def quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def terms_of(query: str, scope: Sequence[Catalog]) -> list[Term]:
    """A rare word says more."""
    given = list(dict.fromkeys(words(query)))[:_MOST_TERMS]
    size = sum(catalog.facts.size for catalog in scope) + 1
    return [
        Term(
            word, stem(word), math.log(1 + size / (1 + sum(catalog.count(quoted(word)) for catalog in scope)))
        )
        for word in [word for word in given if word not in _FILLER] or given
    ]


def _stems(text: str) -> set[str]:
    return {stem(word) for word in words(text)}


def relevance(row: Row, terms: list[Term]) -> float:
    context, _, name = row.path.rpartition("::")
    own, outer, said = _stems(name), _stems(context), _stems(row.summary)
    covered = 0.0
    for term in terms:
        found = 1.0 if term.stem in own else 0.8 if term.stem in outer else 0.55 if term.stem in said else 0.0
        covered += found * term.weight
    meaningful = (own - _FILLER) or own
    asked = {term.stem for term in terms}
    precision = len(meaningful & asked) / max(len(meaningful), 1)
    return 3 * covered / sum(term.weight for term in terms) + 0.7 * precision + row.prior
