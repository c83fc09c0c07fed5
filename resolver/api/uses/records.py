"""A use, as an answer has it."""

from enum import StrEnum
from typing import NamedTuple


class Doubt(StrEnum):
    TYPES = "only types could tell"
    INPUT = "in the input of a macro that is not run"


class Use(NamedTuple):
    file: str  # from the workspace's root
    line: int
    within: str  # the path of the function or other item around it
    role: str  # import, path, method, field, definition or macro
    text: str  # of the line
    macro: str  # the one that wrote it
    doubt: Doubt | None
    in_tests: bool
    package: str
    version: str
