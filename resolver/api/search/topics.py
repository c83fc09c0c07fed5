"""Which project a description is about. `xml` in a query speaks for all of an XML crate's items."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from resolver.api.read.user_paths import family_of
from resolver.api.search.catalog import Catalog, row_of
from resolver.api.std_items import SYSROOT

# These keep a tiny crate, a word that few items have, and one absent word from deciding alone.
_EXTRA_ROWS, _EXTRA_DENSITY, _LEAST_DENSITY = 100, 0.02, 0.003


class Topic(NamedTuple):
    share: float  # from 0 to 1: how much of the query's words are in this project and not in others
    best_share: float  # the same, of the one word that is most its own
    likelihood: float  # that its items would use the words, as a logarithm; 0 for the likeliest project


def _project_of(package: str) -> str:
    return "std" if package in SYSROOT else family_of(package)


class Topics:
    """`worths` has, for each catalog and each term, the keys of its matches with what each is worth."""

    def __init__(self, worths: Mapping[Catalog, Sequence[dict[int, float]]], shares: Sequence[float]) -> None:
        self._starts = {catalog: [start for start, _ in catalog.facts.starts] for catalog in worths}
        self._projects = {
            catalog: [_project_of(package) for _, package in catalog.facts.starts] for catalog in worths
        }
        sizes: Counter[str] = Counter()
        matches = [dict[str, float]() for _ in shares]
        for catalog, starts in self._starts.items():
            ends = [*starts[1:], catalog.facts.size + 1]
            for project, start, end in zip(self._projects[catalog], starts, ends, strict=False):
                sizes[project] += end - start
            for by_project, by_key in zip(matches, worths[catalog], strict=True):
                for key, worth in by_key.items():
                    project = self._project(catalog, key)
                    by_project[project] = by_project.get(project, 0) + worth * worth
        densities = {
            project: [one.get(project, 0) / (size + _EXTRA_ROWS) for one in matches]
            for project, size in sizes.items()
        }
        totals = [sum(column) + _EXTRA_DENSITY for column in zip(*densities.values(), strict=True)]
        likelihoods = {
            project: sum(map(mul, shares, [math.log(_LEAST_DENSITY + one) for one in own]))
            for project, own in densities.items()
        }
        best = max(likelihoods.values(), default=0)
        self._topics = {}
        for project, own in densities.items():
            parts = [one / total for one, total in zip(own, totals, strict=True)]
            self._topics[project] = Topic(
                sum(map(mul, shares, parts)), max(parts), likelihoods[project] - best
            )

    def _project(self, catalog: Catalog, key: int) -> str:
        return self._projects[catalog][bisect(self._starts[catalog], row_of(key)) - 1]

    def of(self, catalog: Catalog, key: int) -> Topic:
        return self._topics[self._project(catalog, key)]
