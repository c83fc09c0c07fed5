"""The report on an upgrade, as an answer has it."""

from enum import StrEnum
from typing import NamedTuple


class Effect(StrEnum):
    BREAKS = "breaks"
    FOLLOWS = "follows"  # it goes through an import that breaks
    MAY_BREAK = "may break"  # only types could tell
    WARNS = "warns"


class AffectedLine(NamedTuple):
    file: str
    line: int
    effect: Effect
    in_tests: bool = False


class ApiChange(NamedTuple):
    path: str  # in the older release
    kind: str  # of the item, or `feature`
    changes: tuple[str, ...]  # such as `removed`, or `bounds: now asks for Send`
    was: str = ""  # its signature, if that tells anything
    now: str = ""  # its own, or its successor's
    successors: tuple[str, ...] = ()  # the likeliest first
    grounds: str = ""  # deprecation, changelog, guide, same item, or guess
    quote: str = ""  # the authors' words
    lines: tuple[AffectedLine, ...] = ()


class GuideSection(NamedTuple):
    page: str  # a file of the package, or a module
    title: str
    text: str


class Upgrade(NamedTuple):
    since: str
    until: str
    used: tuple[ApiChange, ...]  # those that touch the workspace's code or manifests
    unharmed: tuple[ApiChange, ...]  # to what it uses, where no line is seen to break
    others: tuple[ApiChange, ...]
    removed_paths: int
    added_paths: int
    guides: tuple[GuideSection, ...]
