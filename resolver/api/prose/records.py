"""What an answer holds of a crate's prose. Every read imports this, so it imports nothing of ours."""

from enum import StrEnum
from typing import NamedTuple


class PageKind(StrEnum):
    README = "readme"
    GUIDE = "guide"
    MODULE = "module"  # that has docs and no items
    EXAMPLE = "example"


class Page(NamedTuple):
    kind: PageKind
    name: str  # a file below the package, with `/`; or a module's path


class Feature(NamedTuple):
    name: str
    turns_on: tuple[str, ...]
    is_on: bool  # in this workspace; by default, for a crate that is not in it


class About(NamedTuple):
    description: str
    newest: str  # that the cached index of its registry knows; empty if there is none
    rust_version: str
    license: str
    repository: str
    features: tuple[Feature, ...]


class AttributeKey(NamedTuple):
    attribute: str
    key: str  # `flatten`, or `rename(serialize)`; empty for an attribute that is written without one
    docs: str  # its paragraph
    example: str
    file: str  # of the example; without one, where the macro looks for the key
    line: int

    @property
    def name(self) -> str:
        return f"{self.attribute}({self.key})" if self.key else self.attribute
