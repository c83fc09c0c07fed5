"""Reads sentences such as "renamed `a` to `b`", in a changelog, a guide or a deprecation note."""

import re
from collections.abc import Collection

CODE = r"`([^`]+)`"
_PATH = r"(?:(?:fn|struct|enum|trait|type|mod) |#\[)?\.?((?:\w+::)*\w+)(?:[!(<\]].*)?"
DEPARTURE = (
    r"(?i)\b(?:(?:re)?mov|renam|replac|deprecat|delet)(?:e|es|ed|al)\b|\b(?:no longer|merged in|superseded)"
)
# What follows these words is where something went: "use `a` instead", "in favour of the new `a`".
_ARRIVAL = (
    r"(?i)(?:\b(?:use|using|to|into|with|by|as|prefer|favou?r of|merged in|now(?: found)?(?: in)?)|->|=>|→)"
    r"(?: (?:the|a|new|simpler|fn|function|method|struct|trait|type|module))* ?\[?$"
)
_SETTING = r"(?i)\b(?:from|in|on|for)(?: the)? \[?$"  # "removed `a` from `b`" leaves `b` where it is
_JOINED = r"\]?,? ?(?:and|or|/)? ?\[?"


def names_in(text: str) -> frozenset[str]:
    """The items that prose names, as `name` or `Type::name`."""
    codes = re.findall(CODE, text) or re.findall(r"\w+(?:(?:::|_)\w+)+", text)
    return frozenset(_tail(found[1].split("::")) for code in codes if (found := re.fullmatch(_PATH, code)))


def _tail(path: list[str]) -> str:
    return "::".join(path[-2:]) if path[-2:][0][0].isupper() else path[-1]


def successors_of(
    section: str, entry: str, names: frozenset[str], owners: Collection[str]
) -> frozenset[str] | None:
    """What the entry says to use instead of these names. None unless it takes one of them away."""
    if not any(name in entry for name in names):
        return None
    if not re.search(DEPARTURE, f"{section} {re.sub(CODE, '', entry)}"):
        return None
    pieces = re.split(CODE, entry)
    # Each move has what it takes away, with whether that is ours, and what it gives.
    moves: list[tuple[list[bool], list[list[str]]]] = [([], [])]
    arrives = False
    for before, code in zip(pieces[::2], pieces[1::2], strict=False):
        is_joined = bool(re.fullmatch(_JOINED, before))
        # A comma ends a rename in "`a` -> `b`, `c` -> `d`".
        arrives = bool(re.search(_ARRIVAL, before[-80:])) or (arrives and is_joined and "," not in before)
        path = found[1].split("::") if (found := re.fullmatch(_PATH, code)) else [code]
        if arrives:
            moves[-1][1].append(path)
            continue
        if moves[-1][1]:
            moves.append(([], []))
        if not re.search(_SETTING, before[-20:]):
            moves[-1][0].append(path[-1] in names and _is_meant(path, owners, entry))
    ours = [(taken, given) for taken, given in moves if any(taken)]
    successors = [
        "::".join(path) if path[-1] in names else _tail(path)
        for taken, given in ours
        for place, path in enumerate(given)
        if len(taken) != len(given) or taken[place]  # "`a` and `b` to `c` and `d`" pairs them in order
    ]
    return frozenset(successors) if ours else None


def successors_in(text: str, name: str, owners: Collection[str]) -> frozenset[str]:
    """What one sentence of a guide says to use instead of a name."""
    return successors_of("", text, frozenset([name]), owners) or frozenset()


def is_named_by(code: str, name: str, owners: Collection[str]) -> bool:
    """Whether a piece of code that stands alone, as in a table, is this item."""
    found = re.fullmatch(_PATH, code)
    *outer, last = found[1].split("::") if found else [""]
    if owners:
        return last == name and (outer[-1] in owners if outer else code[0] == "." or "_" in name)
    return last == name and code[0] != "." and (not outer or outer[-1].islower())


def _is_meant(path: list[str], owners: Collection[str], entry: str) -> bool:
    """Many types have a `new`. A name of several words is rare enough to be the one, on whichever trait."""
    if not owners:
        return len(path) == 1 or path[-2].islower()
    return "_" in path[-1] or any(word in owners for word in re.findall(r"\w+", entry))
