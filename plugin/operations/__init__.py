"""The operations, one module each, imported only when called."""

from importlib import import_module
from typing import Any

from plugin.operation import Operation

COMMANDS = (
    "expand",
    "lint",
    "snapshot",
    "inline",
    "search",
    "read",
    "item",
    "cargo",
    "check",
    "doctor",
    "cache",
    "fetch",
    "workspace",
)
TOOLS = {"cargo_search": "search", "cargo_read": "read", "cargo": "cargo", "cargo_expand": "expand"}
SLASH_COMMANDS = {
    f"cargo-{name}": name for name in ("doctor", "check", "cache", "fetch", "workspace", "item")
}


def load(command: str) -> Operation[Any, Any]:
    operation: Operation[Any, Any] = import_module(f"{__name__}.{command}").OPERATION
    return operation
