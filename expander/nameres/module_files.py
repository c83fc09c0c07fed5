"""Which file a `mod` declaration or an `include!` means."""

from __future__ import annotations

import os

from expander.incremental.inputs import Inputs
from grammar.access import ACCESS, OutsideError, read_file
from grammar.errors import CbhError


class Directory:
    """Where the modules declared at some place are looked for."""

    __slots__ = ("open_files", "path", "stem")

    def __init__(self, path: str, stem: str, open_files: tuple[str, ...]) -> None:
        self.path = path
        self.stem = stem  # `a` inside `a.rs`, whose modules are in `a/`; but `#[path]` starts from `path`
        self.open_files = open_files

    def modules(self) -> str:
        return os.path.join(self.path, self.stem) if self.stem else self.path

    def of_inline_module(self, name: str, path_attribute: str | None) -> Directory:
        parent, child = (self.modules(), name) if path_attribute is None else (self.path, path_attribute)
        return Directory(os.path.join(parent, child), "", self.open_files)

    def of_file(self, file: str, stem: str = "") -> Directory:
        plain = os.path.normpath(file)
        if plain in self.open_files or len(self.open_files) > 200:
            cycle = self.open_files[self.open_files.index(plain) if plain in self.open_files else -3 :]
            raise CbhError(
                "the files include each other: " + " -> ".join(map(os.path.basename, (*cycle, plain)))
            )
        return Directory(os.path.dirname(file), stem, (*self.open_files, plain))

    def files_for(self, module: str) -> tuple[str, str]:
        stem = os.path.join(self.modules(), module)
        return f"{stem}.rs", f"{stem}{os.sep}mod.rs"

    def find_module(self, name: str, path_attribute: str | None, inputs: Inputs) -> tuple[str, Directory]:
        if path_attribute is not None:
            file = os.path.join(self.path, path_attribute)
            return file, self.of_file(file)
        flat, nested = self.files_for(name)
        is_flat = inputs.is_file(flat)
        if is_flat == inputs.is_file(nested):
            if not is_flat:
                inputs.missing(flat)
                inputs.missing(nested)
            ACCESS.check(flat)
            problem = "has two files, {} and {}" if is_flat else "has no file: neither {} nor {} exists"
            raise CbhError(f"the module `{name}` " + problem.format(flat, nested))
        return (flat, self.of_file(flat, name)) if is_flat else (nested, self.of_file(nested))


def root_directory(file: str) -> Directory:
    return Directory("", "", ()).of_file(file)


def bytes_of(path: str) -> bytes:
    """For a search whose result is not stored."""
    try:
        return read_file(path)
    except (OSError, OutsideError):
        return b"(unreadable)"
