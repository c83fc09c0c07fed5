"""The user's configuration, checked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from grammar.errors import InputError

KINDS = ("makefile", "scripts", "justfile", "deno", "cargo", "cargo-make")
RUNNERS = ("npm", "yarn", "pnpm", "bun")
_LOCKFILES = ["pnpm-lock.yaml", "yarn.lock", "bun.lockb", "bun.lock", "package-lock.json"]
_DEFAULTS: dict[str, Any] = {
    "root": ".",
    "collectors": {
        **{kind: {"enabled": True} for kind in KINDS},
        "scripts": {"enabled": True, "runner": "auto", "lockfilePriority": _LOCKFILES},
    },
    "naming": {"style": "scoped"},
    "execution": {"timeoutMs": 120_000},
    "allow": [],
}
_CHOICES = {"collectors.scripts.runner": ("auto", *RUNNERS), "naming.style": ("scoped", "flat")}
_EXPECTED = {
    dict: "a table",
    list: "a list of strings",
    bool: "true or false",
    int: "a whole number of at least 1",
    str: "a string that is not empty",
}


class Settings(NamedTuple):
    root: str
    kinds: tuple[str, ...]
    runner: str
    lockfiles: tuple[str, ...]
    is_flat: bool
    timeout_ms: int
    allow: tuple[str, ...]  # ids or tool names of recipes to offer whatever they do


def read_settings(table: Mapping[str, Any] | None = None) -> Settings:
    """Tables merge over the defaults, and lists replace them."""
    values = _merged(_DEFAULTS, dict(table) if isinstance(table, Mapping) else table or {}, "")
    scripts = values["collectors"]["scripts"]
    return Settings(
        values["root"],
        tuple(kind for kind in KINDS if values["collectors"][kind]["enabled"]),
        scripts["runner"],
        tuple(scripts["lockfilePriority"]),
        values["naming"]["style"] == "flat",
        values["execution"]["timeoutMs"],
        tuple(values["allow"]),
    )


def _merged(default: Any, value: Any, key: str) -> Any:
    kind = type(default)
    if key in _CHOICES and value not in _CHOICES[key]:
        raise InputError(f"command-scout's {key} must be one of {', '.join(_CHOICES[key])}, not {value!r}")
    if (
        type(value) is not kind
        or value == ""
        or (kind is int and value < 1)
        or (kind is list and not all(isinstance(member, str) for member in value))
    ):
        raise InputError(f"command-scout's {key or 'configuration'} must be {_EXPECTED[kind]}, not {value!r}")
    if kind is not dict:
        return value
    prefix = key and f"{key}."
    if unknown := [name for name in value if name not in default]:
        raise InputError(f"command-scout has no setting {prefix}{unknown[0]}; it has {', '.join(default)}")
    return {name: _merged(each, value.get(name, each), prefix + name) for name, each in default.items()}
