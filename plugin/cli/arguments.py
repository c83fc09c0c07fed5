"""A command line, read into an operation's request. Slash commands come through here too."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from plugin.schema import Field, fields


class Call(NamedTuple):
    request: Any
    as_json: bool


class HelpWanted(Exception):
    """Carries the help text to whoever can show it."""


def parse(
    program: str, request: type, words: Sequence[str], json_help: str = "Print the result as JSON."
) -> Call:
    with suppress(ValueError):
        return _plain(request, words)
    from plugin.cli.options import parse_options

    return parse_options(program, request, words, json_help)


def is_positional(field: Field) -> bool:
    return field.arg.positional or field.arg.rest


def flags(field: Field) -> list[str]:
    if is_positional(field):
        return []
    return sorted([*field.arg.flags, "--" + field.name.replace("_", "-")], key=len)


def _plain(request: type, words: Sequence[str]) -> Call:
    """The usual line, which is not worth the loading of argparse. Any other is a ValueError."""
    options = {flag: field for field in fields(request) for flag in flags(field)}
    places = [field for field in fields(request) if is_positional(field)]
    values: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        field = options.get(word)
        if word == "--json":
            continue
        if field and field.default is False:
            values[field.name] = True
            continue
        if field:
            word = next(rest, "-")
        elif places:
            field = places[0] if places[0].repeated else places.pop(0)
        if not field or field.kind is bool or field.arg.rest or word.startswith("-"):
            raise ValueError
        if field.choices and word not in field.choices:
            raise ValueError
        value = field.kind(word)
        values[field.name] = (*values.get(field.name, ()), value) if field.repeated else value
    if any(field.required and field.name not in values for field in fields(request)):
        raise ValueError
    return Call(request(**values), "--json" in words)
