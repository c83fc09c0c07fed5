"""Finds what a description means. Whoever describes an item does not know its name, so its docs count too.

The full-text table says which items have each word, and where. Those that have the most are then scored by a
weighted sum, whose weights were fitted to the queries that `corpus/api` tunes on.
"""

import math
import re
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from resolver.api.search.catalog import Catalog, CatalogRow, standing_of
from resolver.api.search.scoring import (
    MERE_NAMES,
    PROSE_KINDS,
    ParsedQuery,
    QueryTerm,
    any_of,
    context_and_name,
    spread,
    stems_of,
)
from resolver.api.search.topics import Topic, Topics
from resolver.api.std_items import SYSROOT
from resolver.api.synonyms import FILLER
from resolver.api.words import stem, words

_CANDIDATES = 200
_STANDING, _TOPIC = 0.3, 0.5  # against having all the words, in choosing the candidates
_ABBREVIATION = 0.9  # the least likeness of one
# What a word is worth by where the item has it.
_IN_NAME, _IN_DOCS = 1.2, 0.6
_PLACES = (("more", 0.35), ("docs", _IN_DOCS), ("{context summary}", 1.0), ("name", _IN_NAME))
_REPEATED, _CROWDING = 0.7, 0.3
_MARGIN = 3.0  # a result that scores this much less than the best is seldom the one
_LEAST_PRESENCE = 0.3
_ABOUT_ATTRIBUTES = frozenset(
    ["attribute", "derive", "field", "fields", "variant", "variants", "struct", "enum", "member"]
)
_ABOUT_GUIDES = frozenset(
    ["how", "why", "when", "which", "example", "guide", "tutorial", "syntax", "recipe", "migrate", "upgrade"]
)
_VARIATION = r"^try_|_(?:mut|ref|unchecked|with|by|in|os|raw)$"


class Evidence(NamedTuple):
    """Each with its weight as the default."""

    coverage: float = 4.6  # of the query's words, by where the item has them and the rare ones counting more
    even_coverage: float = 3.8  # all counting alike
    presence: float = 4.3  # wherever it has them
    crate_coverage: float = 1.6  # by what its crate says of itself
    topic: float = 2.7  # it has a word that is mostly its project's
    likelihood: float = 0.6  # that its project would use these words
    std_coverage: float = 3.6
    summary_share: float = 4.7  # how little else its summary says
    owner_share: float = 0.6  # and the name of a method's type
    title_share: float = 1.2  # and a section's heading
    pairs: float = 2.3  # of neighbouring words that its docs have side by side
    verb: float = 1.2  # its name or summary starts as the query does
    is_spelled: float = 2.1  # the query has its name of several words
    is_of_named_crate: float = 1.3
    standing: float = 4.9
    reach: float = 3.5  # its standing, up to that of a direct dependency's item
    is_std: float = -0.7
    name_length: float = -0.6  # `sort` before `sort_by_cached_key`
    is_callable: float = 0.9  # a description is usually of something to do
    is_mere_name: float = -0.2
    is_variation: float = -0.9  # `get_mut` beside `get`
    is_getter: float = -0.9
    is_error: float = -0.3
    is_unsafe: float = -1.3
    has_remark: float = -0.6
    is_section: float = -0.7
    is_guide_asked_for: float = 2.1
    is_key: float = 2.7
    is_key_asked_for: float = 2.0


_WEIGHTS = Evidence()


def described(scope: Sequence[Catalog], question: ParsedQuery, kinds: Sequence[str]) -> list[CatalogRow]:
    found = list(candidates(scope, question, kinds))
    found = [pair for pair in found if pair[1].presence >= _LEAST_PRESENCE] or found
    return spread(
        [(sum(map(mul, _WEIGHTS, evidence)), row) for row, evidence in found], _REPEATED, _MARGIN, _CROWDING
    )


def candidates(
    scope: Sequence[Catalog], question: ParsedQuery, kinds: Sequence[str]
) -> Iterator[tuple[CatalogRow, Evidence]]:
    rarities = [math.log(2 + question.size / (20 + term.matches)) for term in question.terms]
    shares = [rarity / sum(rarities) for rarity in rarities]
    worths = {catalog: [_worths(catalog, term, kinds) for term in question.terms] for catalog in scope}
    topics = Topics(worths, shares)
    promising: list[tuple[float, int, int]] = []
    for number, catalog in enumerate(scope):
        covered: dict[int, float] = {}
        for share, by_key in zip(shares, worths[catalog], strict=True):
            for key, worth in by_key.items():
                covered[key] = covered.get(key, 0) + share * worth
        promising += [
            (part + _STANDING * standing_of(key) + _TOPIC * topics.of(catalog, key).share, number, key)
            for key, part in covered.items()
        ]
    for _, number, key in nlargest(_CANDIDATES, promising):
        catalog = scope[number]
        row, found = catalog.row(key), [by_key.get(key, 0) for by_key in worths[catalog]]
        yield row, _evidence(row, question, shares, found, topics.of(catalog, key))


def _worths(catalog: Catalog, term: QueryTerm, kinds: Sequence[str]) -> dict[int, float]:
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


def _first_stem(text: str) -> str:
    return next((stem(word) for word in words(text[:40]) if word not in FILLER), "")


def _evidence(
    row: CatalogRow, question: ParsedQuery, shares: list[float], found: list[float], topic: Topic
) -> Evidence:
    context, name = context_and_name(row)
    own, summary = stems_of(name), stems_of(row.summary) - FILLER
    head = summary | stems_of(context)  # again, since our stems join words that the table's keep apart
    worths = []
    for term, worth in zip(question.terms, found, strict=True):
        is_inside = not worth and (term.is_inside(row.crate) or (len(own) == 1 and term.is_inside(row.name)))
        worths.append(max(worth, _IN_NAME * term.likeness(own), term.likeness(head), _IN_DOCS * is_inside))
    coverage = sum(map(mul, shares, worths))
    about = stems_of(f"{question.about.get(row.crate, '')} {row.crate}")
    text, given = f"{row.summary} {row.docs}".lower(), question.phrase.split()
    pairs = [" ".join(pair) for pair in pairwise(given) if not FILLER.issuperset(pair)]
    is_std, is_prose, is_key = row.crate in SYSROOT, row.kind in PROSE_KINDS, row.kind == "attribute_key"
    return Evidence(
        coverage=coverage,
        even_coverage=sum(worths) / len(worths),
        presence=sum(share for share, worth in zip(shares, worths, strict=True) if worth),
        crate_coverage=sum(map(mul, shares, [term.likeness(about) for term in question.terms])),
        topic=topic.best_share,
        likelihood=topic.likelihood,
        std_coverage=coverage if is_std else 0,
        summary_share=question.share(summary) * len(summary) / (len(summary) + 3),
        owner_share=question.share(stems_of(context.rpartition("::")[2])) if row.kind == "method" else 0.3,
        title_share=question.share(own) if is_prose else 0,
        pairs=sum(pair in text for pair in pairs) / max(len(pairs), 1),
        verb=question.terms[0].likeness(frozenset([_first_stem(name), _first_stem(row.summary)])),
        is_spelled=len(own) > 1 and question.spells(name),
        is_of_named_crate=question.names_crate_of(row),
        standing=row.prior,
        reach=min(row.prior, 1),
        is_std=is_std,
        name_length=1 if is_prose else min(len(own), 4),
        is_callable=row.kind in ("function", "method"),
        is_mere_name=row.kind in MERE_NAMES,
        is_variation=bool(re.search(_VARIATION, name)),
        is_getter=row.kind == "method" and name.startswith(("get_", "is_", "as_")),
        is_error=name.endswith(("Error", "Kind")),
        is_unsafe="unsafe " in row.signature,
        has_remark=bool(row.remark),
        is_section=row.kind == "section",
        is_guide_asked_for=is_prose and not _ABOUT_GUIDES.isdisjoint(given),
        is_key=is_key,
        is_key_asked_for=is_key and not _ABOUT_ATTRIBUTES.isdisjoint(given),
    )
