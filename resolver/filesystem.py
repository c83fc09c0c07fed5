"""Paths, and TOML files."""

import os
from typing import Any

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from resolver.logins import without_logins

Table = dict[str, Any]


def parse_toml(data: bytes, path: str) -> Table:
    import tomli

    try:
        return tomli.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {without_logins(str(error))}") from None


def read_toml(path: str, inputs: Inputs) -> Table | None:
    data = inputs.read(path)
    return None if data is None else parse_toml(data, path)


def ancestors(directory: str) -> list[str]:
    """The directory itself, then each parent."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def is_within(path: str, directory: str) -> bool:
    return os.path.join(os.path.normcase(path), "").startswith(os.path.join(os.path.normcase(directory), ""))
