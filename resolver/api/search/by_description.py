"""Finds what a description means. Whoever describes an item does not know its name, so its docs count too.

The full-text table says which items have each word, and where. Those that have the most are then scored by a
weighted sum, whose weights were fitted to the queries that `corpus/api` tunes on.
"""

import math
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from resolver.api.search.catalog import Catalog, CatalogRow, standing_of
from resolver.api.search.scoring import MERE_NAMES, ParsedQuery, Term, any_of, spread, stems_of
from resolver.api.std_names import SYSROOT
from resolver.api.synonyms import FILLER

_CANDIDATES = 150
_STANDING = 0.3  # against having all the words, in choosing the candidates
_ABBREVIATION = 0.9  # the least likeness of one
# What a word is worth by where the item has it.
_IN_NAME, _IN_DOCS = 1.2, 0.6
_PLACES = (("more", 0.35), ("docs", _IN_DOCS), ("{context summary}", 1.0), ("name", _IN_NAME))
_REPEATED = 0.7


class Evidence(NamedTuple):
    coverage: float  # of the query's words, the rare ones counting more
    summary_share: float  # how little else its summary says
    owner_share: float  # and the name of a method's type
    pairs: float  # of neighbouring words that its docs have side by side
    is_spelled: float  # the query has its name of several words
    is_of_named_crate: float
    standing: float
    is_std: float
    name_length: float  # `sort` before `sort_by_cached_key`
    is_callable: float  # a description is usually of something to do
    is_mere_name: float


_WEIGHTS = Evidence(13, 4, 1, 2, 1.4, 0.7, 5.5, 1.7, -0.6, 1.1, -2)


def described(scope: Sequence[Catalog], question: ParsedQuery, kinds: Sequence[str]) -> list[CatalogRow]:
    found = candidates(scope, question, kinds)
    return spread([(sum(map(mul, _WEIGHTS, evidence)), row) for row, evidence in found], _REPEATED)


def candidates(
    scope: Sequence[Catalog], question: ParsedQuery, kinds: Sequence[str]
) -> Iterator[tuple[CatalogRow, Evidence]]:
    rarities = [math.log(2 + question.size / (20 + term.matches)) for term in question.terms]
    shares = [rarity / sum(rarities) for rarity in rarities]
    worths = {catalog: [_worths(catalog, term, kinds) for term in question.terms] for catalog in scope}
    promising: list[tuple[float, int, int]] = []
    for number, catalog in enumerate(scope):
        covered: dict[int, float] = {}
        for share, by_key in zip(shares, worths[catalog], strict=True):
            for key, worth in by_key.items():
                covered[key] = covered.get(key, 0) + share * worth
        promising += [(part + _STANDING * standing_of(key), number, key) for key, part in covered.items()]
    for _, number, key in nlargest(_CANDIDATES, promising):
        row = scope[number].row(key)
        yield row, _evidence(row, question, shares, [by_key.get(key, 0) for by_key in worths[scope[number]]])


def _worths(catalog: Catalog, term: Term, kinds: Sequence[str]) -> dict[int, float]:
    """For each item that has the term, the most that it is worth there."""
    same = [form for form, likeness in term.forms.items() if likeness > _ABBREVIATION]
    synonyms = [form for form in term.forms if form not in same]
    ways = [(worth, columns, same) for columns, worth in _PLACES]
    ways += [
        (worth * term.forms[synonyms[0]], columns, synonyms) for columns, worth in _PLACES[1:] if synonyms
    ]
    worths: dict[int, float] = {}
    for worth, columns, forms in sorted(ways):
        worths.update(dict.fromkeys(catalog.keys(f"{columns}: {any_of(forms)}", kinds), worth))
    return worths


def _evidence(row: CatalogRow, question: ParsedQuery, shares: list[float], worths: list[float]) -> Evidence:
    context, _, name = row.path.rpartition("::")
    own, summary = stems_of(name), stems_of(row.summary) - FILLER
    head = summary | stems_of(context)  # again, since our stems join words that the table's keep apart
    coverage = 0.0
    for term, share, worth in zip(question.terms, shares, worths, strict=True):
        is_inside = not worth and (term.is_inside(row.crate) or (len(own) == 1 and term.is_inside(row.name)))
        coverage += share * max(
            worth, _IN_NAME * term.likeness(own), term.likeness(head), _IN_DOCS * is_inside
        )
    text = f"{row.summary} {row.docs}".lower()
    pairs = [" ".join(pair) for pair in pairwise(question.phrase.split()) if not FILLER.issuperset(pair)]
    return Evidence(
        coverage,
        question.share(summary) * len(summary) / (len(summary) + 3),
        question.share(stems_of(context.rpartition("::")[2])) if row.kind == "method" else 0.3,
        sum(pair in text for pair in pairs) / max(len(pairs), 1),
        len(own) > 1 and question.spells(name),
        question.names_crate_of(row),
        row.prior,
        row.crate in SYSROOT,
        len(own),
        row.kind in ("function", "method"),
        row.kind in MERE_NAMES,
    )
