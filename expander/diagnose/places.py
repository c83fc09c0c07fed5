"""Places as a reader is told them."""

import os
from typing import NamedTuple

from expander.rules.definition import MacroDefinition
from grammar.tokens import Token


class DefinedAt(NamedTuple):
    crate: str
    version: str
    file: str
    line: int


class Places:
    def __init__(self, cwd: str) -> None:
        self.folder = os.path.join(cwd, "")

    def file(self, path: str) -> str:
        return path.removeprefix(self.folder)

    def of(self, token: Token) -> str:
        return self.file(str(token.place()))

    def line(self, token: Token) -> str:
        place = token.place()
        return f"{self.file(place.file)}:{place.line}"

    def in_crate(self, macro: MacroDefinition, token: Token) -> str:
        """`serde_json 1.0.145, src/macros.rs:54`."""
        crate = macro.unit.crate
        package = os.path.join(os.path.dirname(os.path.dirname(crate.root)), "")
        place = self.line(token)
        if not crate.version:
            return place
        return f"{crate.package} {crate.version}, {place.removeprefix(package)}"
