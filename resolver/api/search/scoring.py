"""A query as terms, and how well an item answers a few words or the words of a name."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from resolver.api.index import MEMBER_KINDS
from resolver.api.jargon import meanings
from resolver.api.search.catalog import Catalog, CatalogRow
from resolver.api.synonyms import ABBREVIATED, FILLER, SYNONYMOUS, spellings
from resolver.api.words import stem, words

MAIN_COLUMNS = "-more"  # of the full-text table
MERE_NAMES = ("variant", "field", "const", "assoc_const", "assoc_type")
PROSE_KINDS = ("section", "example")
_MOST_TERMS = 10
_FEWEST_DESCRIBING = 3
# What it is worth that a word is in each part of an item.
_NAME, _CONTEXT, _SUMMARY, _DOCS, _CRATE_ABOUT = 1.0, 0.8, 0.65, 0.4, 0.35
_COVERAGE = 4.0  # the item has all the query's words
_PRECISION = 0.6  # and its name has no others
_OWNER = 0.4  # nor has that of its type
_SPELLED = 0.15  # for each word of a name that the query has letter for letter
_PHRASE = 0.3  # its summary has the query word for word
_CRATE_NAMED = 0.5
_ACTION = 0.15  # several words usually describe something to do
_ALIAS = 0.2
_REPEATED = 0.25
_MARGIN = 1.5  # about what it costs to lack one of two words
_PROSE = 0.3  # a word or two usually ask for an item
_FEWEST, _MOST_SPREAD = 3, 60  # results


class QueryTerm(NamedTuple):
    word: str
    forms: dict[str, float]  # it and the words that may stand for it, each with how nearly it does
    stems: dict[str, float]
    pieces: tuple[str, ...]  # the stems that can be told inside a longer word
    matches: int
    weight: float

    def likeness(self, stems: frozenset[str]) -> float:
        return max(map(self.stems.__getitem__, stems.intersection(self.stems)), default=0)

    def is_inside(self, name: str) -> bool:
        """`tempdir` has temp and dir in it, though not as words."""
        return name.startswith(self.pieces) or name.endswith(self.pieces)


def quoted(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'


def any_of(forms: Iterable[str]) -> str:
    return f"({' OR '.join(map(quoted, forms))})"


@lru_cache(maxsize=4096)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


def context_and_name(row: CatalogRow) -> tuple[str, str]:
    """A section goes by its heading, which its row has in place of aliases."""
    if row.kind in PROSE_KINDS:
        return row.path.partition("#")[0], row.aliases
    if row.kind == "attribute_key":
        return f"{row.crate} {row.path.partition('(')[0]}", re.findall(r"\w+", row.path)[-1]
    context, _, name = row.path.rpartition("::")
    return context, name


def _owner(row: CatalogRow) -> str:
    return row.path.rpartition("::")[0]


def spread(
    scored: list[tuple[float, CatalogRow]], cost: float, margin: float, crowding: float = 0
) -> list[CatalogRow]:
    """Those within `margin` of the best, the best first. A name costs for each like it that is above it.

    `crowding` is a further cost for each method of the same type, and much more for each namesake.
    """
    ordered = sorted(scored, key=lambda pair: -pair[0])[:_MOST_SPREAD]
    good = [
        pair for place, pair in enumerate(ordered) if place < _FEWEST or pair[0] >= ordered[0][0] - margin
    ]
    above: list[tuple[frozenset[str], CatalogRow]] = []
    lowered = []
    for score, row in good:
        own = stems_of(context_and_name(row)[1])
        for stems, other in above:
            is_namesake = (row.crate, row.name) == (other.crate, other.name)
            likeness = len(own & stems) / max(len(own | stems), 1)
            score -= cost * (3 if row.path == other.path else likeness if is_namesake else likeness / 2)
            is_sibling = row.kind == other.kind == "method" and _owner(row) == _owner(other)
            score -= crowding * (3 * (is_namesake and bool(row.name)) + is_sibling)
        above.append((own, row))
        lowered.append((score, row))
    return [row for _, row in sorted(lowered, key=lambda pair: -pair[0])]


def _forms(query: str) -> dict[str, dict[str, float]]:
    """The words that count, each with those that may stand for it. Jargon stands for a whole phrase."""
    given = words(query)
    forms = {word: spellings(word) for word in [word for word in given if word not in FILLER] or given}
    if len(forms) < _FEWEST_DESCRIBING:
        return forms
    for phrase, jargon in meanings(given):
        for word in [word for word in phrase if word in forms] or jargon[:1]:
            forms[word] = dict.fromkeys(jargon, SYNONYMOUS) | forms.get(word, {word: 1.0})
    for first, second in pairwise(given):
        for word in (first, second) if first in forms and second in forms else ():
            forms[word].setdefault(first + second, ABBREVIATED)  # `time out` for `timeout`
    return forms


class ParsedQuery:
    def __init__(self, query: str, scope: Sequence[Catalog]) -> None:
        given = list(dict.fromkeys(words(query)))
        size = self.size = sum(catalog.facts.size for catalog in scope) + 1
        self.terms: list[QueryTerm] = []
        for word, forms in list(_forms(query).items())[:_MOST_TERMS]:
            matches = sum(catalog.count(f"{MAIN_COLUMNS}: {quoted(word)}") for catalog in scope)
            stems = {
                stem(form): likeness for form, likeness in sorted(forms.items(), key=lambda pair: pair[1])
            }
            pieces = tuple(key for key, likeness in stems.items() if likeness > 0.9 and len(key) > 2)
            # A rare word says more, but not so much more that the others stop counting.
            self.terms.append(
                QueryTerm(word, forms, stems, pieces, matches, math.log(2 + size / (1 + matches)) ** 0.5)
            )
        self.is_description = len(self.terms) >= _FEWEST_DESCRIBING and len(query.split()) > 2
        self._total = sum(term.weight for term in self.terms)
        self._asked: dict[str, float] = {}
        for term in self.terms:
            self._asked |= {key: max(value, self._asked.get(key, 0)) for key, value in term.stems.items()}
        self.phrase = " ".join(given)
        self._as_typed = set(query.lower().replace("-", "_").split())
        self.about = {name: about for catalog in scope for name, about in catalog.facts.about.items()}

    def ranked(self, rows: Iterable[CatalogRow]) -> list[CatalogRow]:
        return spread([(self._relevance(row), row) for row in rows], _REPEATED, _MARGIN)

    def _relevance(self, row: CatalogRow) -> float:
        context, name = context_and_name(row)
        if row.kind in PROSE_KINDS:
            return (
                self._fit(row, context, name) + row.prior - _PROSE + _CRATE_NAMED * self.names_crate_of(row)
            )
        best = max(
            [
                self._fit(row, context, name),
                *(self._fit(row, context, alias) - _ALIAS for alias in row.aliases.split()),
            ]
        )
        is_said = len(self.terms) > 1 and self.phrase in row.summary.lower()
        is_action = len(self.terms) > 1 and row.kind in ("function", "method")
        score = best + row.prior + _PHRASE * is_said + _ACTION * is_action
        return score + _CRATE_NAMED * self.names_crate_of(row)

    def names_crate_of(self, row: CatalogRow) -> bool:
        home = row.crate.replace("-", "_").partition("_")[0] if row.kind == "attribute_key" else row.path
        home = re.split(r"::|[/#]", home, maxsplit=1)[0].replace("-", "_")
        return len(self._as_typed) > 1 and row.kind != "crate" and home in self._as_typed

    def spells(self, name: str) -> bool:
        return f" {' '.join(words(name))} " in f" {self.phrase} "

    def share(self, own: frozenset[str]) -> float:
        """How much of a name the query asks for."""
        meaningful = (own - FILLER) or own
        return sum(self._asked.get(word, 0) for word in meaningful) / max(len(meaningful), 1)

    def _fit(self, row: CatalogRow, context: str, name: str) -> float:
        own = stems_of(name)
        parts = (
            (own, _NAME),
            (stems_of(context), _CONTEXT),
            (stems_of(row.summary), _SUMMARY),
            (stems_of(row.docs), _DOCS),
            (stems_of(self.about.get(row.crate, "")), _CRATE_ABOUT),
        )
        inside = [term for term in self.terms if term.is_inside(row.name)] if len(own) == 1 else []
        inside = inside if len(inside) > 1 else []  # one alone is too often chance
        covered = 0.0
        for term in self.terms:
            worths = [
                worth * like for key, like in term.stems.items() for part, worth in parts if key in part
            ]
            worths += [_NAME] if term in inside else []
            worths += [_SUMMARY] if term.is_inside(row.crate) else []
            covered += term.weight * (max(worths) + 0.05 * min(len(worths) - 1, 2) if worths else 0)
        precision = 1.0 if inside else self.share(own)
        owner = context.rpartition("::")[2]
        if row.kind in MEMBER_KINDS:
            precision += _OWNER * (self.share(stems_of(owner)) - 0.5)
        is_spelled = self.spells(name) and name.lower() != row.path
        return (
            _COVERAGE * covered / self._total
            + _PRECISION * precision
            + _SPELLED * is_spelled * len(words(name))
        )
