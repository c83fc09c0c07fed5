"""Requests and results as data: the fields of a request, and a result as JSON values."""

from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from plugin.operation import Arg


class Field(NamedTuple):
    name: str
    arg: Arg
    kind: type  # of the value, or of each value when `repeated`
    choices: tuple[str, ...]
    repeated: bool
    required: bool
    default: object

    @property
    def is_positional(self) -> bool:
        return self.arg.positional or self.arg.rest

    @property
    def flags(self) -> list[str]:
        """How a command line spells it, shortest first. A switch that is on by default has a `--no-` too."""
        if self.is_positional:
            return []
        name = self.name.replace("_", "-")
        negation = [f"--no-{name}"] if self.kind is bool and self.default is not False else []
        return sorted([*self.arg.flags, f"--{name}", *negation], key=len)

    @property
    def metavar(self) -> str:
        return self.arg.metavar or self.name.upper()


@cache
def fields(request: Any) -> tuple[Field, ...]:
    """The fields of a request type, in the order of their declaration."""
    defaults = request._field_defaults
    found = []
    for name, hint in get_type_hints(request, include_extras=True).items():
        kind, arg = get_args(hint)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (member for member in get_args(kind) if member is not NoneType)
        repeated = get_origin(kind) is tuple
        if repeated:
            kind = get_args(kind)[0]
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        found.append(
            Field(
                name,
                arg,
                str if choices else kind,
                choices,
                repeated,
                name not in defaults,
                defaults.get(name),
            )
        )
    return tuple(found)


def description(request: type) -> str:
    """A request's docstring without its indentation. The first line stands alone as a summary."""
    first, *rest = (request.__doc__ or "").strip().split("\n")
    margin = min((len(line) - len(line.lstrip()) for line in rest if line.strip()), default=0)
    return "\n".join([first, *(line[margin:] for line in rest)])


def plain(value: Any) -> Any:
    """`value` with each NamedTuple in it turned into an object."""
    if hasattr(value, "_fields"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, (tuple, list)):
        return [plain(member) for member in value]
    return value
