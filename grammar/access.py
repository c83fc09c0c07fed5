"""The one place that opens a file whose text may be shown, and so keeps a server to its folders."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Final

from grammar.errors import InputError


class OutsideError(InputError):
    """The caller may not read this file. The message is the same whether or not it exists."""

    __slots__ = ()


class Access:
    """What this process may read. A process serves one caller at a time."""

    def __init__(self) -> None:
        self.rule: Callable[[str], bool] | None = None  # judges a real path; None allows every file
        self.refusal = ""  # says what may be read, and how to add to it
        self.asked: set[str] | None = None  # while a result is made that other callers will share

    def allows(self, path: str) -> bool:
        if self.asked is not None:
            self.asked.add(path)
        rule = self.rule
        return rule is None or rule(os.path.realpath(path))

    def check(self, path: str) -> None:
        if not self.allows(path):
            raise OutsideError(f"{path} is not read: {self.refusal}")


ACCESS: Final = Access()


def read_file(path: str, most_bytes: int = -1) -> bytes:
    """Raises `OutsideError` or `OSError`."""
    ACCESS.check(path)
    with open(path, "rb") as file:
        # A read with a limit takes that much memory first. A pipe or a device has no size.
        size = os.fstat(file.fileno()).st_size
        return file.read(-1 if 0 < size <= most_bytes else most_bytes)
