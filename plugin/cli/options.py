"""A command line with options, and its help, through argparse."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from grammar.errors import InputError
from plugin.cli.arguments import Call, HelpWanted, flags, is_positional
from plugin.schema import Field, description, fields

HELP_WIDTH = 100  # asking the terminal would import shutil, which takes longer than the parse


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nusage: {self.usage}\n`{self.prog} --help` explains each argument.")

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help())


def parse_options(program: str, request: type, words: Sequence[str], json_help: str = "") -> Call:
    parser = _parser(program, request)
    parser.add_argument("--json", dest="--json", action="store_true", help=json_help)
    rest = next((field for field in fields(request) if field.arg.rest), None)
    own, passed_on = _split_rest(fields(request), words) if rest else (list(words), [])
    values, left_over = parser.parse_known_args(own)
    if left_over:  # this mode allows `A --json B`, but it mishandles `--`, so it comes second
        values = parser.parse_intermixed_args(own)
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in vars(values).items()}
    if rest and (passed_on or rest.required):
        given[rest.name] = tuple(passed_on)
    as_json = bool(given.pop("--json"))
    return Call(request(**{name: value for name, value in given.items() if value is not None}), as_json)


def synopsis(request: type) -> str:
    """What follows the command's name: `[OPTIONS] ITEM...`."""
    words = ["[OPTIONS]"]
    for field in fields(request):
        if is_positional(field):
            word = _metavar(field) + ("..." if field.repeated else "")
            words.append(word if field.required else f"[{word}]")
    return " ".join(words)


def _parser(program: str, request: type) -> _Parser:
    parser = _Parser(
        prog=program,
        usage=f"{program} {synopsis(request)}",
        description=description(request),
        allow_abbrev=False,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 30, HELP_WIDTH),
    )
    for field in fields(request):
        settings: dict[str, Any] = {"help": _help(field), "default": None}
        if field.kind is bool:
            settings["action"] = "store_true" if field.default is False else argparse.BooleanOptionalAction
        else:
            settings.update(type=field.kind, choices=field.choices or None, metavar=_metavar(field))
        if not is_positional(field):
            if field.repeated:
                settings["action"] = "append"
            parser.add_argument(*flags(field), dest=field.name, required=field.required, **settings)
        elif field.required and not field.arg.rest:
            parser.add_argument(field.name, nargs="+" if field.repeated else None, **settings)
        else:
            settings["default"] = field.default or ([] if field.repeated else None)
            parser.add_argument(field.name, nargs="*" if field.repeated else "?", **settings)
    return parser


def _split_rest(declared: Sequence[Field], words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Our own words, and those passed on untouched. argparse would drop the `--` of `run -- x`."""
    takes_value = {flag for field in declared if field.kind is not bool for flag in flags(field)}
    wanted = sum(field.arg.positional and not field.arg.rest for field in declared)
    end = 0
    while end < len(words) and (wanted or words[end] in takes_value or words[end] == "--json"):
        wanted -= not words[end].startswith("-")
        end += 2 if words[end] in takes_value else 1
    own, rest = list(words[:end]), list(words[end:])
    if "--json" in rest[: rest.index("--") if "--" in rest else None]:
        rest.remove("--json")
        own.insert(0, "--json")
    return own, rest


def _metavar(field: Field) -> str:
    return field.arg.metavar or field.name.upper()


def _help(field: Field) -> str:
    text = field.arg.help
    if field.choices:
        text += f" One of: {', '.join(field.choices)}."
    if field.repeated and not is_positional(field):
        text += " May be repeated."
    if field.default and not field.repeated and field.kind is not bool:
        default = f"{field.default:g}" if field.kind is float else field.default
        text += f" Default: {'the current folder' if default == '.' else default}."
    return text.replace("%", "%%")
