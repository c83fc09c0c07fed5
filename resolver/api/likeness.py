"""How alike two names are, for hints and for misses."""

from difflib import SequenceMatcher

from resolver.api.synonyms import spellings
from resolver.api.words import stem, words

ALIKE = 0.41  # just over what a shared `get` or `new` earns
_DESCRIBED = 0.7
_SLIP = 0.8
_SLIP_IN_A_WORD = 0.6
_CONNECTIVES = frozenset(
    {"as", "to", "into", "from", "with", "is", "get", "set", "new", "of", "for", "by", "try"}
)
_OPPOSITES = """
    serialize serialise encode stringify dump write save / deserialize deserialise decode parse read load,
    to into as / from, get / set, push insert add append / pop remove delete, send / recv receive,
    open / close, enable enter / disable leave, start begin / stop end finish, first front / last back,
    min / max, up / down, left / right, next / prev previous, input / output, request / response,
    encrypt / decrypt, show / hide, upper uppercase / lower lowercase, ok success / err error
"""
_SIDES = [[frozenset(map(stem, side.split())) for side in pair.split("/")] for pair in _OPPOSITES.split(",")]
_NEGATIONS = ("un", "de", "dis")


def likeness(wanted: str, name: str) -> float:
    """From 0 to 1: by letters for a slip, and by words for `read_string` against `read_to_string`."""
    if wanted.lower() == name.lower():
        return 1
    if are_opposites(wanted, name):
        return 0
    letters = SequenceMatcher(None, wanted.lower(), name.lower()).ratio()
    first, second = words(wanted), words(name)
    total = sum(map(_weight, (*first, *second))) or 1
    shared = sum(_weight(word) * _found_in(second, word) for word in first)
    shared += sum(_weight(word) * _found_in(first, word) for word in second)
    # The words that differ have to be alike too: `PResult` is no slip for `Result`.
    common = {*map(stem, first)} & {*map(stem, second)}
    ours, theirs = ("".join(word for word in one if stem(word) not in common) for one in (first, second))
    is_slip = letters >= _SLIP and SequenceMatcher(None, ours, theirs).ratio() > _SLIP_IN_A_WORD
    return max(letters if is_slip else 0.25 * letters, 0.9 * shared / total)


def are_opposites(wanted: str, name: str) -> bool:
    """`decode` does the reverse of `serialize`, and `unlock` of `lock`, however alike their docs are."""
    first, second = ({*map(stem, words(one))} for one in (wanted, name))
    for ours, theirs in ((first, second), (second, first)):
        if any(prefix + word in theirs - ours for word in ours - theirs for prefix in _NEGATIONS):
            return True
        if any(ours & one and theirs & other and not (ours & other or theirs & one) for one, other in _SIDES):
            return True
    return False


def is_described(wanted: str, prose: str) -> bool:
    """Whether the prose, or a longer name, says all that a name does, if only by synonyms."""
    return share_described(wanted, prose) >= _DESCRIBED


def share_described(wanted: str, prose: str) -> float:
    """From 0 to 1: how much of what a name says the prose says too."""
    own, described = [word for word in words(wanted) if word not in _CONNECTIVES], words(prose)
    return sum(_same_meaning(described, word) for word in own) / len(own) if own else 0


def _weight(word: str) -> float:
    return 0.4 if word in _CONNECTIVES else 1


def _same_meaning(others: list[str], word: str) -> float:
    meanings = {stem(other): share for other, share in spellings(word).items()}
    return max((meanings.get(stem(other), 0) for other in others), default=0)


def _found_in(others: list[str], word: str) -> float:
    """`distr` is short for `distributions`, which is less sure than the same word."""
    pairs = (sorted((stem(word), stem(other)), key=len) for other in others)
    is_cut = any(len(short) > 2 and long.startswith(short) for short, long in pairs)
    return max(_same_meaning(others, word), 0.85 if is_cut else 0)
