"""A command's `--help`, made from its request."""

import textwrap

from plugin.request_schema import Field, description, fields

_WIDTH = 100
_WIDEST_MARGIN = 30


def usage(program: str, request: type) -> str:
    """`usage: cbh read [OPTIONS] ITEM...`"""
    words = ["usage:", program, "[OPTIONS]"]
    for field in fields(request):
        if field.is_positional:
            word = f"{field.metavar}..." if field.repeated else field.metavar
            words.append(word if field.required else f"[{word}]")
    return " ".join(words)


def help_text(program: str, request: type, json_help: str) -> str:
    arguments = {field.metavar: _explanation(field) for field in fields(request) if field.is_positional}
    options = {
        "-h, --help": "Show this help.",
        **{_spellings(field): _explanation(field) for field in fields(request) if not field.is_positional},
        "--json": json_help,
    }
    margin = min(max(map(len, [*arguments, *options])) + 4, _WIDEST_MARGIN)
    parts = [usage(program, request), description(request)]
    for heading, rows in (("positional arguments:", arguments), ("options:", options)):
        if rows:
            parts.append("\n".join([heading, *(_row(name, text, margin) for name, text in rows.items())]))
    return "\n\n".join(parts) + "\n"


def _row(name: str, text: str, margin: int) -> str:
    indent = " " * margin
    wrapped = textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    if len(name) + 4 > margin:
        return f"  {name}\n{wrapped}"
    return f"  {name}".ljust(margin) + wrapped[margin:]


def _spellings(field: Field) -> str:
    flags = ", ".join(field.flags)
    return flags if field.kind is bool else f"{flags} {field.metavar}"


def _explanation(field: Field) -> str:
    text = field.arg.help
    if field.choices:
        text += f" One of: {', '.join(field.choices)}."
    if field.repeated and not field.is_positional:
        text += " May be repeated."
    if field.default and not field.repeated and field.kind is not bool:
        default = f"{field.default:g}" if field.kind is float else field.default
        text += f" Default: {'the current folder' if default == '.' else default}."
    return text
