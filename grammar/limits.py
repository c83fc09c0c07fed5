"""The limits that turn runaway input into a quick error. `CBH_MAX_<NAME>` changes one."""

import os
from typing import Final

from grammar.errors import InputError

_DEFAULTS: Final = {
    "file_bytes": 64_000_000,
    "nesting": 10_000,  # delimiters within delimiters, and syntax within syntax
    "steps": 120_000,  # expansions that one written call leads to
    "tokens": 3_000_000,  # tokens matched and produced for one written call
    "proc_macro_seconds": 30,  # for one call
    "proc_macro_memory": 2_000_000_000,  # bytes that the server may hold
}


class Limits:
    def __init__(self) -> None:
        self.file_bytes = _DEFAULTS["file_bytes"]
        self.nesting = _DEFAULTS["nesting"]
        self.steps = _DEFAULTS["steps"]
        self.tokens = _DEFAULTS["tokens"]
        self.proc_macro_seconds = _DEFAULTS["proc_macro_seconds"]
        self.proc_macro_memory = _DEFAULTS["proc_macro_memory"]

    def read_environment(self) -> None:
        for name, default in _DEFAULTS.items():
            value = os.environ.get(_variable(name), str(default))
            if not value.isdecimal():
                raise InputError(f"{_variable(name)} must be a whole number, not {value!r}")
            setattr(self, name, int(value))

    def values(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _DEFAULTS}

    def describe(self, name: str) -> str:
        return f"the limit of {getattr(self, name):,} (set {_variable(name)} to raise it)"


def _variable(name: str) -> str:
    return f"CBH_MAX_{name.upper()}"


LIMITS: Final = Limits()
