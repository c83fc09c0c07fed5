"""A command line, read into an operation's request. Slash commands come through here too.

argparse is not used, because loading it and describing a request to it would slow every start.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grammar.errors import InputError
from plugin.request_schema import Field, fields


class ParsedCommand(NamedTuple):
    request: Any
    as_json: bool


class HelpWanted(Exception):
    """Carries the help text to whoever can show it."""


def parse(
    program: str, request: type, words: Sequence[str], json_help: str = "Print the result as JSON."
) -> ParsedCommand:
    try:
        return _Parser(fields(request)).parse(request, words)
    except HelpWanted:
        from plugin.cli.help import help_text

        raise HelpWanted(help_text(program, request, json_help)) from None
    except InputError as error:
        from plugin.cli.help import usage

        advice = f"`{program} --help` explains each argument."
        raise InputError(f"{error}\n{usage(program, request)}\n{advice}") from None


class _Parser:
    def __init__(self, declared: Sequence[Field]) -> None:
        self.declared = declared
        self.options = {flag: field for field in declared for flag in field.flags}
        self.unfilled = [field for field in declared if field.is_positional and not field.arg.rest]
        self.values: dict[str, Any] = {}
        self.unknown: list[str] = []
        self.as_json = False

    def parse(self, request: type, words: Sequence[str]) -> ParsedCommand:
        if rest := next((field for field in self.declared if field.arg.rest), None):
            words, passed_on = self._split_rest(words)
            if passed_on or rest.required:
                self.values[rest.name] = tuple(passed_on)
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                for operand in remaining:
                    self._operand(operand)
            elif self._is_option(word):
                self._option(word, remaining)
            else:
                self._operand(word)
        if missing := [field for field in self.declared if field.required and field.name not in self.values]:
            raise InputError(f"the following arguments are required: {', '.join(map(_name, missing))}")
        if self.unknown:
            raise InputError(f"unrecognized arguments: {' '.join(self.unknown)}")
        return ParsedCommand(request(**self.values), self.as_json)

    def _split_rest(self, words: Sequence[str]) -> tuple[list[str], list[str]]:
        """Our own words, and those that are passed on untouched."""
        takes_value = {flag for flag, field in self.options.items() if field.kind is not bool}
        wanted, end = len(self.unfilled), 0
        also_ours = {*takes_value, "--json"} - {"--manifest-path"}  # after the subcommand, that is Cargo's
        while end < len(words) and (wanted or words[end] in also_ours):
            if wanted and not words[end].startswith("-"):
                wanted -= 1
            end += 2 if words[end] in takes_value else 1
        own, rest = list(words[:end]), list(words[end:])
        if "--json" in rest[: rest.index("--") if "--" in rest else None]:
            rest.remove("--json")
            self.as_json = True
        return own, rest

    def _split_option(self, word: str) -> tuple[str, str | None]:
        """The flag and the value of `--package=a`, `-p=a` or `-pa`."""
        flag, equals, value = word.partition("=")
        if flag not in self.options and word[:2] in self.options:
            return word[:2], word[2:]
        return flag, value if equals else None

    def _is_option(self, word: str) -> bool:
        """`-`, a negative number and a snippet such as `-x + 1` are values."""
        if not word.startswith("-") or word == "-":
            return False
        if self._split_option(word)[0] in self.options:
            return True
        return " " not in word and not word[1:].replace(".", "", 1).isdecimal()

    def _option(self, word: str, remaining: Iterator[str]) -> None:
        flag, value = self._split_option(word)
        field = self.options.get(flag)
        if word in ("-h", "--help"):
            raise HelpWanted
        if word == "--json":
            self.as_json = True
        elif field is None:
            self.unknown.append(word)
        elif field.kind is bool:
            if value is not None:
                raise InputError(f"argument {flag}: takes no value, but {value!r} was given")
            self.values[field.name] = flag != f"--no-{field.name}".replace("_", "-")
        else:
            if value is None and ((value := next(remaining, None)) is None or self._is_option(value)):
                raise InputError(f"argument {_name(field)}: expected one argument")
            self._store(field, value)

    def _operand(self, word: str) -> None:
        if not self.unfilled:
            self.unknown.append(word)
        elif (field := self.unfilled[0]).metavar.endswith("..."):  # one text, which needs no quotes
            self._store(field, f"{self.values[field.name]} {word}" if field.name in self.values else word)
        else:
            self._store(field if field.repeated else self.unfilled.pop(0), word)

    def _store(self, field: Field, word: str) -> None:
        if field.choices and word not in field.choices:
            choices = ", ".join(map(repr, field.choices))
            raise InputError(f"argument {_name(field)}: invalid choice: {word!r} (choose from {choices})")
        try:
            value = field.kind(word)
        except ValueError:
            raise InputError(
                f"argument {_name(field)}: invalid {field.kind.__name__} value: {word!r}"
            ) from None
        self.values[field.name] = (*self.values.get(field.name, ()), value) if field.repeated else value


def _name(field: Field) -> str:
    return "/".join(field.flags) or field.metavar
