"""A tool's arguments: their JSON Schema, and the check that hosts leave to us."""

import json
import shlex
from typing import Any

from grammar.errors import InputError
from grammar.wording import clipped
from plugin.request_schema import Field, fields

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def json_schema(request: type) -> dict[str, Any]:
    offered = _offered(request).values()
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {field.name: _property(field) for field in offered},
        "additionalProperties": False,
    }
    if required := [field.name for field in offered if field.required]:
        schema["required"] = required
    return schema


def positional_names(request: type) -> tuple[str, ...]:
    return tuple(name for name, field in _offered(request).items() if field.arg.positional or field.arg.rest)


def validate(request: type, arguments: object, for_model: bool = True) -> Any:
    """The request that `arguments` spell. A null stands for an argument left out."""
    offered = _offered(request) if for_model else {field.name: field for field in fields(request)}
    if not isinstance(arguments, dict):
        raise InputError(f"the arguments must be a JSON object, not {_brief(arguments)}")
    given = {name: value for name, value in arguments.items() if value is not None}
    problems = [f"there is no argument {_brief(name)}" for name in given if name not in offered]
    values = {}
    for name, field in offered.items():
        if name in given:
            try:
                values[name] = _value(field, given[name])
            except InputError as error:
                problems.append(f"`{name}` {error}")
        elif field.required:
            problems.append(f"`{name}` is required")
    if problems:
        known = ", ".join(name if field.required else f"{name}?" for name, field in offered.items())
        raise InputError(f"{'; '.join(problems)}. The arguments are: {known}")
    return request(**values)


def split_words(text: str) -> list[str]:
    """Splits at spaces outside quotes. Nothing else is special, so a Windows path stays as it is."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        raise InputError(f"has a quote that is never closed: {_brief(text)}") from None


def well_formed(text: str) -> str:
    """Without the lone surrogates of a file name that is not UTF-8, which no host can carry."""
    return text.encode("utf-8", "replace").decode()


def _offered(request: type) -> dict[str, Field]:
    return {field.name: field for field in fields(request) if not field.arg.terminal_only}


def _property(field: Field) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _JSON_TYPES[field.kind]}
    if field.choices:
        schema["enum"] = list(field.choices)
    if field.repeated:
        several = {"type": "array", "items": schema}
        schema = {"anyOf": [schema, several]} if field.required and not field.arg.rest else several
    elif field.default not in (None, ""):
        schema["default"] = field.default
    return {**schema, "description": field.arg.help}


def _value(field: Field, value: object) -> object:
    if not field.repeated:
        return _scalar(field, value)
    if isinstance(value, str):  # models often write a short list as text
        value = split_words(value) if field.arg.rest else [value]
    if not isinstance(value, list):
        raise InputError(f"must be a list of strings, not {_brief(value)}")
    if field.required and not value:
        raise InputError("must not be empty")
    return tuple(_scalar(field, member) for member in value)


def _scalar(field: Field, value: Any) -> object:
    if field.choices and value not in field.choices:
        raise InputError(f"must be one of {', '.join(field.choices)}, not {_brief(value)}")
    if field.kind in (int, float) and type(value) in (int, float):
        if not abs(value) < 2**53:  # this refuses NaN too
            raise InputError(f"is out of range: {_brief(value)}")
        if field.kind is float or value == int(value):  # JSON has one kind of number: 3.0 is 3
            value = field.kind(value)
    if type(value) is not field.kind:
        raise InputError(f"must be {_EXPECTED[field.kind]}, not {_brief(value)}")
    if isinstance(value, str) and ("\0" in value or well_formed(value) != value):
        raise InputError("holds a NUL character or half of a surrogate pair")
    return value


def _brief(value: object) -> str:
    return clipped(json.dumps(value, default=repr), 80)
