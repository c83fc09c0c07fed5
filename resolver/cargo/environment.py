"""Tells which of a build's variables come from this process, whose values may be secrets."""

import os

_SHORTEST_SECRET = 8  # a shorter value is part of another by chance


def is_from_process(name: str, value: str) -> bool:
    """Also under another name or inside a longer value, as when a build script bakes in a key."""
    return os.environ.get(name) == value or any(
        len(own) >= _SHORTEST_SECRET and own in value for own in os.environ.values()
    )


def is_existing_path(value: str) -> bool:
    """Such as OUT_DIR, which may start with $HOME, and which `include!` needs."""
    return os.path.isabs(value) and os.path.exists(value)
