"""A command line, read into an operation's request. Slash commands come through here too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from plugin.schema import fields


class Call(NamedTuple):
    request: Any
    as_json: bool


class HelpWanted(Exception):
    """Carries the help text to whoever can show it."""


def parse(program: str, request: type, words: Sequence[str]) -> Call:
    if (values := _plain(request, words)) is not None:
        return Call(request(**values), False)
    from plugin.cli.options import parse_options

    return parse_options(program, request, words)


def _plain(request: type, words: Sequence[str]) -> dict[str, object] | None:
    """The usual line, which is nothing or one name, and is not worth the loading of argparse."""
    values: dict[str, object] = {}
    if words:
        field = next((field for field in fields(request) if field.arg.positional), None)
        if len(words) > 1 or words[0].startswith("-") or not field or field.kind is not str or field.choices:
            return None
        values[field.name] = tuple(words) if field.repeated else words[0]
    return None if any(field.required and field.name not in values for field in fields(request)) else values
