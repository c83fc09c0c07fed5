"""Which real item was most likely meant: by its name, by how it was used, and by how much its docs use it."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from grammar.errors import CbhError
from grammar.kinds import Kind
from grammar.parser.entry import parse_file
from grammar.source import Source
from grammar.tree import Node, first_token, tokens_of
from resolver.api.history.earlier_releases import Former
from resolver.api.index import ApiItem
from resolver.api.library import ApiCrate
from resolver.api.likeness import ALIKE, are_opposites, is_described, likeness, share_described
from resolver.api.read.path_walk import Found
from resolver.api.words import summary, words

T = TypeVar("T")

_DETAILED = 3
_LISTED = 8
_SAME = 0.85
_GUESSED_HEIR = 0.7
_NEARLY_RIGHT = 0.8
_UNFIT = -0.5  # another kind of item altogether
_CLEAR_LEAD = 0.4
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


def likeness_of(wanted: str, name: str, found: Found) -> float:
    """`#[doc(alias)]` often keeps an item's former name."""
    return 1 if wanted in found.item.aliases.split() else likeness(wanted, name)


def as_heir(wanted: Wanted, name: str) -> float:
    """From 0 to 1: how sure a comparison with the earlier release is that this is the missing item."""
    if wanted.was is None or name not in wanted.was.heirs:
        return 0
    return 1 if wanted.was.is_same_item else _GUESSED_HEIR


def _evidence(wanted: Wanted, name: str, found: Found) -> float:
    item = found.item
    points = 0.2 * gives(found, wanted.result) + 0.6 * as_heir(wanted, name)
    points += 0.25 * share_described(wanted.name, summary(item.docs)) + 0.3 * _cites(item, wanted.name)
    points += prominence(found, name) - 0.03 * max(0, len(words(name)) - len(words(wanted.name)))
    return points - 0.25 * (not found.is_built) - 0.2 * (item.deprecated is not None)


def _cites(item: ApiItem, name: str) -> bool:
    return len(words(name)) > 1 and f"`{name}" in item.docs + (item.deprecated or "")


def prominence(found: Found, name: str) -> float:
    """A bonus for a name that the docs' examples use often, as they use a popular item's successor."""
    return min(0.4, 0.07 * math.log1p(_uses(found.crate)[name]))


@cache
def _uses(crate: ApiCrate) -> Counter[str]:
    """How many items' docs have each name in their code."""
    counts: Counter[str] = Counter()
    for item in map(ApiItem._make, crate.index.items):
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
    fields = item.child(Kind.TUPLE_FIELDS)
    return [" ".join(token.text for token in tokens_of(node)) for node in fields.children()] if fields else []


def gives(found: Found, type_name: str) -> bool:
    _, arrow, returned = found.item.signature.partition("where")[0].rpartition("->")
    return bool(arrow and type_name and re.search(rf"\b{type_name}\b", returned))


def _literal_fit(argument: Node, declared: str) -> float:
    pattern = _LITERAL_TYPES.get(first_token(argument).text[0], r"\b[iuf](\d+|size)\b")
    if argument.kind not in (Kind.LITERAL, Kind.ARRAY):
        return 0
    return 0.08 if re.search(pattern, declared) else 0 if re.match(r"impl\b|[A-Z]$", declared) else -0.2


@cache
def parameters(signature: str) -> tuple[bool, list[str]]:
    """Whether a function takes `self`, and its other parameters' types."""
    try:
        item = parse_file(Source("", signature + ";", 2021), Kind.MEMBERS).children()[0]
    except CbhError:
        return False, []
    listed = item.child(Kind.PARAMETERS)
    nodes = listed.children() if listed else []
    types = [
        " ".join(token.text for token in tokens_of(node.children()[-1]))
        for node in nodes
        if node.kind is not Kind.SELF_PARAMETER
    ]
    return len(types) < len(nodes), types


class Guess(NamedTuple, Generic[T]):
    points: float
    likeness: float  # the part of the points that the name earned
    fits: bool  # whether it can be used as the missing item was
    is_tied: bool  # its name or its docs relate it to the missing name
    is_vouched: bool  # it keeps the old name as an alias, or keeps the old item's docs
    candidate: T


class Confidence(Enum):
    """Why the items of a `Shortlist` are shown."""

    SURE = auto()  # the authors name them, or the name is nearly right
    ALIKE = auto()  # they share words with the missing name, in their own or in their docs
    FIT = auto()  # they only take the call's arguments


class Shortlist(NamedTuple, Generic[T]):
    best: list[T]  # these are shown with their signatures
    others: list[T]  # the next few
    grounds: Confidence


def guess(
    wanted: Wanted, name: str, found: Found, candidate: T, bonus: float = 0, is_tied: bool = False
) -> Guess[T]:
    """`is_tied` is the caller's own evidence."""
    item = found.item
    alike = likeness_of(wanted.name, name, found)
    fit = _fit(wanted, found)
    is_vouched = wanted.name in item.aliases.split() or as_heir(wanted, name) == 1
    if (fit <= _UNFIT and alike <= _SAME) or (are_opposites(wanted.name, name) and not is_vouched):
        return Guess(0, alike, False, False, False, candidate)
    is_in_docs = is_described(wanted.name, f"{name} {summary(item.docs)}") or _cites(item, wanted.name)
    is_tied = is_tied or alike >= ALIKE or is_in_docs or as_heir(wanted, name) > 0
    # An item that the build leaves out is unlikely, unless its name is nearly right.
    is_tied = is_tied and (found.is_built or alike >= _NEARLY_RIGHT)
    points = alike + fit + bonus + _evidence(wanted, name, found)
    return Guess(points, alike, fit >= 0, is_tied, is_vouched, candidate)


def chosen(wanted: Wanted, guesses: Iterable[Guess[T]]) -> Shortlist[T]:
    """A guess must relate to the missing name or fit the call. Being popular is not enough.

    Unless a name is nearly right the item may have been renamed outright, so half of the places go to
    those that fit best whatever their names.
    """
    is_called = wanted.arguments is not None
    may_fit = is_called or wanted.has_receiver
    kept = [one for one in guesses if one.points > 0 and (one.is_tied or (may_fit and one.fits))]
    ranked = sorted(kept, key=lambda one: -one.points)
    if not ranked:
        return Shortlist([], [], Confidence.FIT)
    first = ranked[0]
    lead = first.points - ranked[1].points if len(ranked) > 1 else 1
    stands_out = first.likeness >= _NEARLY_RIGHT or (
        is_called and first.likeness >= ALIKE and lead >= _CLEAR_LEAD
    )
    if first.is_tied and (first.is_vouched or first.likeness > _SAME or (first.fits and stands_out)):
        equals = [one for one in ranked[:_DETAILED] if one.likeness >= first.likeness and one.is_tied]
        return Shortlist(
            [one.candidate for one in equals if one.points > first.points - 0.15], [], Confidence.SURE
        )
    by_use = sorted(ranked, key=lambda one: one.likeness - one.points)
    turns = {id(one): one for pair in zip(ranked, by_use, strict=True) for one in pair}
    mixed = [one for one in turns.values() if one.points > first.points - 0.7]
    tied = [one for one in mixed if one.is_tied]
    best = (tied or mixed)[:_DETAILED]
    others = [one.candidate for one in mixed if one not in best][:_LISTED]
    return Shortlist([one.candidate for one in best], others, Confidence.ALIKE if tied else Confidence.FIT)
