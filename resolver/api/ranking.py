"""How well an item answers a query in plain words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from resolver.api.catalog import Catalog, Row
from resolver.api.model import MEMBER_KINDS
from resolver.api.vocabulary import FILLER, spellings
from resolver.api.words import stem, words

_MOST_TERMS = 8
# What it is worth that a word is in each part of an item.
_NAME, _CONTEXT, _SUMMARY, _DOCS, _CRATE_ABOUT = 1.0, 0.8, 0.65, 0.4, 0.35
_COVERAGE = 4.0  # the item has all the query's words
_PRECISION = 0.6  # and its name has no others
_OWNER = 0.4  # nor has that of its type
# Someone who describes an item at length does not know its name.
_SUMMARY_IF_DESCRIBED, _PRECISION_IF_DESCRIBED = 0.8, 0.3
_SPELLED = 0.15  # for each word of a name that the query has letter for letter
_PHRASE = 0.3  # its summary has the query word for word
_CRATE_NAMED = 0.5
_ACTION = 0.15  # several words usually describe something to do
_STANDING_IN_PROSE = 0.8
_NOT_DESCRIBED = 0.25
_MERE_NAMES = ("crate", "variant", "field", "const", "assoc_const", "assoc_type")
_ALIAS = 0.2
_REPEATED = 0.25


class Term(NamedTuple):
    word: str
    expression: str  # for FTS5
    stems: dict[str, float]
    matches: int
    weight: float


def quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


class Question:
    def __init__(self, query: str, scope: Sequence[Catalog]) -> None:
        given = list(dict.fromkeys(words(query)))
        size = sum(catalog.facts.size for catalog in scope) + 1
        self.terms: list[Term] = []
        for word in ([word for word in given if word not in FILLER] or given)[:_MOST_TERMS]:
            forms = spellings(word)
            matches = sum(catalog.count(quoted(word)) for catalog in scope)
            expression = f"({' OR '.join(map(quoted, forms))})"
            stems = {
                stem(form): likeness for form, likeness in sorted(forms.items(), key=lambda pair: pair[1])
            }
            # A rare word says more, but not so much more that the others stop counting.
            self.terms.append(
                Term(word, expression, stems, matches, math.log(2 + size / (1 + matches)) ** 0.5)
            )
        self.is_description = len(self.terms) > 3
        self._total = sum(term.weight for term in self.terms)
        self._asked: dict[str, float] = {}
        for term in self.terms:
            self._asked |= {key: max(value, self._asked.get(key, 0)) for key, value in term.stems.items()}
        self._phrase = " ".join(given)
        self._as_typed = set(query.lower().replace("-", "_").split())
        self._about = {name: about for catalog in scope for name, about in catalog.facts.about.items()}

    def ranked(self, rows: Iterable[Row]) -> list[Row]:
        """A name that a crate has many times over does not fill the list."""
        scored = sorted(((self._relevance(row), row) for row in rows), key=lambda pair: -pair[0])
        seen: Counter[tuple[str, str]] = Counter()
        spread = []
        for score, row in scored:
            spread.append((score - _REPEATED * (seen[row.crate, row.name] + 2 * seen["", row.path]), row))
            seen.update([(row.crate, row.name), ("", row.path)])
        return [row for _, row in sorted(spread, key=lambda pair: -pair[0])]

    def _relevance(self, row: Row) -> float:
        context, _, name = row.path.rpartition("::")
        best = max(
            [
                self._fit(row, context, name),
                *(self._fit(row, context, alias) - _ALIAS for alias in row.aliases.split()),
            ]
        )
        is_said = len(self.terms) > 1 and self._phrase in row.summary.lower()
        is_of_named_crate = len(self._as_typed) > 1 and row.path.partition("::")[0] in self._as_typed
        is_action = len(self.terms) > 1 and row.kind in ("function", "method")
        score = best + row.prior + _PHRASE * is_said + _ACTION * is_action
        if len(self.terms) > 2:  # a description, of which a word or two match almost anything
            score += _STANDING_IN_PROSE * min(row.prior - 0.5, 0) - _NOT_DESCRIBED * (row.kind in _MERE_NAMES)
        return score + _CRATE_NAMED * (is_of_named_crate and row.kind != "crate")

    def _share(self, own: frozenset[str]) -> float:
        """How much of a name the query asks for."""
        meaningful = (own - FILLER) or own
        return sum(self._asked.get(word, 0) for word in meaningful) / max(len(meaningful), 1)

    def _fit(self, row: Row, context: str, name: str) -> float:
        own = _stems(name)
        parts = (
            (own, _NAME),
            (_stems(context), _CONTEXT),
            (_stems(row.summary), _SUMMARY_IF_DESCRIBED if self.is_description else _SUMMARY),
            (_stems(row.docs), _DOCS),
            (_stems(self._about.get(row.crate, "")), _CRATE_ABOUT),
        )
        inside = [term for term in self.terms if _is_in_compound(term, row.name)] if len(own) == 1 else []
        inside = inside if len(inside) > 1 else []  # one alone is too often chance
        covered = 0.0
        for term in self.terms:
            worths = [
                worth * like for key, like in term.stems.items() for part, worth in parts if key in part
            ]
            worths += [_NAME] * (term in inside) + [_SUMMARY] * _is_in_compound(term, row.crate)
            covered += term.weight * (max(worths) + 0.05 * min(len(worths) - 1, 2) if worths else 0)
        precision = 1.0 if inside else self._share(own)
        owner = context.rpartition("::")[2]
        if row.kind in MEMBER_KINDS:
            precision += _OWNER * (self._share(_stems(owner)) - 0.5)
        is_spelled = f" {' '.join(words(name))} " in f" {self._phrase} " and name.lower() != row.path
        return (
            _COVERAGE * covered / self._total
            + (_PRECISION_IF_DESCRIBED if self.is_description else _PRECISION) * precision
            + _SPELLED * is_spelled * len(words(name))
        )


def _is_in_compound(term: Term, name: str) -> bool:
    """`tempdir` has temp and dir in it, though not as words."""
    forms = (form for form, likeness in term.stems.items() if likeness > 0.9 and len(form) > 2)
    return any(name.startswith(form) or name.endswith(form) for form in forms)
