"""Versions and version requirements, by Cargo's rules."""

from functools import cache
from typing import NamedTuple

from grammar.errors import InputError

# Sorts as SemVer does: numbers before words, and a release after its prereleases.
Prerelease = tuple[tuple[int, int, str], ...]
_RELEASE: Prerelease = ((2, 0, ""),)


class Version(NamedTuple):
    numbers: tuple[int, ...]
    prerelease: Prerelease


def _split(text: str) -> tuple[list[str], Prerelease]:
    core, dash, tail = text.partition("+")[0].partition("-")
    words = tuple((0, int(word), "") if word.isdecimal() else (1, 0, word) for word in tail.split("."))
    return core.split("."), words if dash else _RELEASE


def _is_plain(text: str) -> bool:
    return text.isascii() and all(char.isalnum() or char in ".+-" for char in text)


def is_version(text: str) -> bool:
    parts = text.partition("+")[0].partition("-")[0].split(".")
    return len(parts) == 3 and all(map(str.isdecimal, parts)) and _is_plain(text)


@cache
def parse_version(text: str) -> Version:
    if not is_version(text):
        raise InputError(f"{text!r} is not a version such as 1.2.3")
    parts, prerelease = _split(text)
    return Version(tuple(map(int, parts)), prerelease)


def _significant(numbers: tuple[int, ...]) -> tuple[int, ...]:
    for place, number in enumerate(numbers):
        if number:
            return numbers[: place + 1]
    return numbers


def are_compatible(one: str, other: str) -> bool:
    """Whether Cargo allows only one of the two in a graph."""
    return _significant(parse_version(one).numbers) == _significant(parse_version(other).numbers)


@cache
def _comparators(requirement: str) -> list[tuple[str, Version]]:
    comparators = []
    for text in map(str.strip, requirement.split(",")):
        rest = text.lstrip("<>=~^")
        operator = text[: len(text) - len(rest)]
        parts, prerelease = _split(rest.strip())
        while parts and parts[-1] in ("*", "x", "X"):
            parts.pop()
            operator = operator or "="
        if operator not in ("", "=", ">", ">=", "<", "<=", "~", "^") or len(parts) > 3:
            parts = [""]
        if not all(map(str.isdecimal, parts)) or not _is_plain(rest.strip().replace("*", "x")) or not rest:
            raise InputError(f"{requirement!r} is not a version requirement such as 1.2 or >=1.2, <1.5")
        comparators.append((operator or "^", Version(tuple(map(int, parts)), prerelease)))
    return comparators


def check_requirement(requirement: str) -> None:
    _comparators(requirement)


def _accepts(operator: str, bound: Version, version: Version) -> bool:
    given = bound.numbers
    # A partial bound such as 1.2 is compared with as much of the version as it gives.
    seen = Version(version.numbers[: len(given)], version.prerelease if len(given) == 3 else _RELEASE)
    if operator == ">":
        return seen > bound
    if operator == "<":
        return seen < bound
    if seen == bound:
        return operator == "^" or version.prerelease == bound.prerelease
    if operator == "=":
        return False
    if operator == "<=":
        return seen < bound
    fixed = () if operator == ">=" else given[:2] if operator == "~" else _significant(given)
    return seen > bound and version.numbers[: len(fixed)] == fixed


def matches(requirement: str, text: str) -> bool:
    """An empty requirement, as a path or git dependency may have, accepts every version."""
    if not requirement:
        return True
    version = parse_version(text)
    comparators = _comparators(requirement)
    if version.prerelease != _RELEASE and not any(
        bound.numbers == version.numbers and bound.prerelease != _RELEASE for _, bound in comparators
    ):
        return False
    return all(_accepts(operator, bound, version) for operator, bound in comparators)


def split_spec(spec: str) -> tuple[str, str]:
    """`NAME[@VERSION]` as a name and a requirement. As in Cargo, `a@1.2` means 1.2.x and not ^1.2."""
    name, _, version = spec.replace(":", "@").partition("@")
    if not name or not name.replace("-", "_").isidentifier() or len(name) > 64:
        raise InputError(f"{spec!r} is not a package such as serde or serde@1.0.200")
    requirement = "" if version == "latest" else f"={version}" if version[:1].isdecimal() else version
    if requirement:
        check_requirement(requirement)
    return name, requirement


def is_meant(spec: str, name: str, version: str) -> bool:
    """Whether a key of `[replace]` or of a profile, such as `serde:1.0` or `<url>#serde`, is this package."""
    spec = spec.rpartition("#")[2]
    if spec.replace(":", "@").partition("@")[0] != name:
        return False
    requirement = split_spec(spec)[1]
    return not requirement or (is_version(version) and matches(requirement, version))


def rust_version(text: str) -> tuple[int, ...]:
    """A `rust-version` as three numbers. A missing one sorts before all others."""
    return (*map(int, filter(str.isdecimal, text.split("."))), 0, 0, 0)[:3]


def split_stem(stem: str) -> tuple[str, str] | None:
    """`md-5-0.10.6-rc.1` as a name and a version. A name has no dot, so the first dot is the version's."""
    name = stem.partition(".")[0].rpartition("-")[0]
    version = stem[len(name) + 1 :]
    return (name, version) if name and is_version(version) else None
