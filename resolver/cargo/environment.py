"""Tells which of a build's variables come from this process, whose values may be secrets."""

import os

_SHORTEST_SECRET = 8  # a shorter value may occur inside another by chance


def is_from_process(name: str, value: str) -> bool:
    """Whether the value is, or contains, one of this process's, as when a build script bakes in a key."""
    return os.environ.get(name) == value or any(
        len(own) >= _SHORTEST_SECRET and own in value for own in os.environ.values()
    )


def is_existing_path(value: str) -> bool:
    """An existing path is no secret. OUT_DIR may start with $HOME, and `include!` needs it."""
    return os.path.isabs(value) and os.path.exists(value)
