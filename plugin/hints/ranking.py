"""Which real item was most likely meant: by its name, by how it was used, and by how much its docs use it."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from grammar.errors import CbhError
from grammar.parser.entry import parse_file
from grammar.source import Source
from grammar.tree import Node, first_token, tokens_of
from resolver.api.earlier import Former
from resolver.api.library import ApiCrate
from resolver.api.lookup import Found
from resolver.api.model import Item
from resolver.api.ranking import stems_of
from resolver.api.vocabulary import FILLER
from resolver.api.words import stem, summary, words

T = TypeVar("T")

ALIKE = 0.4
_DETAILED = 3
_LISTED = 8
_SAME = 0.85
_SAME_DOCS = 0.6
_NEARLY_RIGHT = 0.8
_UNFIT = -0.5  # another kind of item altogether
_CLEAR_LEAD = 0.4
_CONNECTIVES = frozenset(
    {"as", "to", "into", "from", "with", "is", "get", "set", "new", "of", "for", "by", "try"}
)
_LITERAL_TYPES = {  # by a literal's first character; any other is a number
    **dict.fromkeys('"r', r"\b(str|Str|String|Path|Id)\b"),
    **dict.fromkeys("tf", r"\bbool\b"),
    **dict.fromkeys("[b", r"\[|Iterator|Vec|u8"),
    "'": r"\bchar\b",
}


class Wanted(NamedTuple):
    name: str
    arguments: list[Node] | None = None  # None where it is not called
    has_receiver: bool = False
    result: str = ""  # the name of the type that the code expects of it
    was: Former | None = None  # what an earlier release had by this name


def likeness(wanted: str, name: str) -> float:
    """From 0 to 1: by letters for a slip, and by words for `read_string` against `read_to_string`."""
    letters = SequenceMatcher(None, wanted.lower(), name.lower()).ratio()
    first, second = [*map(stem, words(wanted))], [*map(stem, words(name))]
    total = sum(map(_weight, (*first, *second))) or 1
    shared = sum(_weight(word) * _found_in(second, word) for word in first)
    shared += sum(_weight(word) * _found_in(first, word) for word in second)
    return max(letters if letters >= 0.8 else 0.25 * letters, 0.9 * shared / total)


def _weight(word: str) -> float:
    return 0.4 if word in _CONNECTIVES else 1


def _found_in(others: list[str], word: str) -> float:
    """`distr` is short for `distributions`, which is less sure than the same word."""
    pairs = (sorted((word, other), key=len) for other in others)
    return (
        1
        if word in others
        else 0.85 * any(len(short) > 2 and long.startswith(short) for short, long in pairs)
    )


def likeness_of(wanted: str, name: str, found: Found) -> float:
    """`#[doc(alias)]` often keeps an item's former name."""
    return 1 if wanted in found.item.aliases.split() else likeness(wanted, name)


def keeps_docs(wanted: Wanted, name: str, found: Found) -> float:
    """From 0 to 1. An item that is renamed mostly keeps its first sentence, and its name is a new one."""
    was = wanted.was
    if not was or not was.summary or name in was.siblings:
        return 0
    said = summary(found.item.docs)
    old, new = (stems_of(text) - FILLER for text in (was.summary, said))
    shared = 1 if said == was.summary else 2 * len(old & new) / (len(old) + len(new) or 1)
    return shared if shared >= _SAME_DOCS else 0


def _evidence(wanted: Wanted, name: str, found: Found) -> float:
    item = found.item
    points = 0.2 * gives(found, wanted.result) + 0.6 * keeps_docs(wanted, name, found)
    own_words = {stem(word) for word in words(wanted.name) if word not in _CONNECTIVES}
    if own_words and item.docs:
        described = {stem(word) for word in words(summary(item.docs))}
        points += 0.25 * len(own_words & described) / len(own_words)
    if len(words(wanted.name)) > 1 and f"`{wanted.name}" in item.docs + (item.deprecated or ""):
        points += 0.3
    points += prominence(found, name) - 0.03 * max(0, len(words(name)) - len(words(wanted.name)))
    return points - 0.25 * (not found.is_built) - 0.2 * (item.deprecated is not None)


def prominence(found: Found, name: str) -> float:
    """What replaced a much-used item is much used in the examples."""
    return min(0.4, 0.07 * math.log1p(_uses(found.crate)[name]))


@cache
def _uses(crate: ApiCrate) -> Counter[str]:
    """How many items' docs have each name in their code."""
    counts: Counter[str] = Counter()
    for item in map(Item._make, crate.index.items):
        code = "\n".join(item.docs.split("```")[1::2])
        counts.update({*re.findall(r"(?<=::)\w+|(?<=\.)\w+(?=[(:])|\w+(?=::)", code)})
    return counts


def _fit(wanted: Wanted, found: Found) -> float:
    item = found.item
    is_function = item.kind in ("function", "method")
    if item.kind == "variant" and wanted.name[:1].isupper() and wanted.arguments is not None:
        types = _payload(item.signature)
        return _arguments_fit(wanted.arguments, types) if types else _UNFIT
    if wanted.name[:1].isupper():
        is_constant = item.kind in ("const", "static", "assoc_const")
        return -0.5 * (is_function or item.kind in ("module", "crate", "macro")) - 0.2 * (
            is_constant != wanted.name.isupper()
        )
    if wanted.arguments is None:
        return -0.3 * item.name[:1].isupper()
    if not is_function:
        return -0.5
    takes_self, types = parameters(item.signature)
    if wanted.has_receiver and not takes_self:
        return -0.6
    if takes_self and not wanted.has_receiver:  # `Type::method(value, …)` is rare
        return -0.25 if len(types) + 1 == len(wanted.arguments) else -0.6
    return _arguments_fit(wanted.arguments, types)


def _arguments_fit(arguments: list[Node], types: list[str]) -> float:
    if len(types) != len(arguments):
        return -0.05 - 0.1 * (abs(len(types) - len(arguments)) > 1)
    return 0.15 + sum(map(_literal_fit, arguments, types))


def _payload(variant: str) -> list[str]:
    """The types of a tuple variant's fields."""
    try:
        item = parse_file(Source("", f"struct {variant};", 2021)).children()[0]
    except CbhError:
        return []
    fields = item.child("tuple_fields")
    return [" ".join(token.text for token in tokens_of(node)) for node in fields.children()] if fields else []


def gives(found: Found, type_name: str) -> bool:
    _, arrow, returned = found.item.signature.partition("where")[0].rpartition("->")
    return bool(arrow and type_name and re.search(rf"\b{type_name}\b", returned))


def _literal_fit(argument: Node, declared: str) -> float:
    pattern = _LITERAL_TYPES.get(first_token(argument).text[0], r"\b[iuf](\d+|size)\b")
    if argument.kind not in ("literal", "array"):
        return 0
    return 0.08 if re.search(pattern, declared) else 0 if re.match(r"impl\b|[A-Z]$", declared) else -0.2


@cache
def parameters(signature: str) -> tuple[bool, list[str]]:
    """Whether a function takes `self`, and its other parameters' types."""
    try:
        item = parse_file(Source("", signature + ";", 2021), "members").children()[0]
    except CbhError:
        return False, []
    listed = item.child("parameters")
    nodes = listed.children() if listed else []
    types = [
        " ".join(token.text for token in tokens_of(node.children()[-1]))
        for node in nodes
        if node.kind != "self_parameter"
    ]
    return len(types) < len(nodes), types


class Guess(NamedTuple, Generic[T]):
    points: float
    likeness: float  # the part of the points that the name earned
    fits: bool  # whether it can be used as the missing item was
    candidate: T


def guess(wanted: Wanted, name: str, found: Found, candidate: T, bonus: float = 0) -> Guess[T]:
    alike = likeness_of(wanted.name, name, found)
    fit = _fit(wanted, found)
    if fit <= _UNFIT and alike <= _SAME:
        return Guess(0, alike, False, candidate)
    return Guess(alike + fit + bonus + _evidence(wanted, name, found), alike, fit >= 0, candidate)


def chosen(guesses: Iterable[Guess[T]]) -> tuple[list[T], list[T]]:
    """The few that deserve a signature, and the next few.

    Unless a name is nearly right the item may have been renamed outright, so half of the places go to
    those that fit best whatever their names.
    """
    ranked = sorted((one for one in guesses if one.points > 0), key=lambda one: -one.points)
    if not ranked:
        return [], []
    best = ranked[0]
    lead = best.points - ranked[1].points if len(ranked) > 1 else 1
    if best.likeness > _SAME or (best.fits and (best.likeness >= _NEARLY_RIGHT or lead >= _CLEAR_LEAD)):
        return [one.candidate for one in ranked[:_DETAILED] if one.points > best.points - 0.15], []
    by_use = sorted(ranked, key=lambda one: one.likeness - one.points)
    turns = {id(one): one for pair in zip(ranked, by_use, strict=True) for one in pair}
    mixed = [one.candidate for one in turns.values() if one.points > best.points - 0.7]
    return mixed[:_DETAILED], mixed[_DETAILED : _DETAILED + _LISTED]
