"""What a caller chooses about a build, and how it hears from a slow one."""

from collections.abc import Callable
from typing import NamedTuple


class BuildOptions(NamedTuple):
    features: tuple[str, ...] = ()  # each may list several, as `--features "a,b c"` does
    all_features: bool = False
    no_default_features: bool = False
    target: str | None = None
    cfg: tuple[str, ...] = ()  # `name` or `name="value"`, for every crate, as in RUSTFLAGS
    offline: bool = False
    read_only: bool = False  # nothing is written or downloaded


class Hooks(NamedTuple):
    """Called only around downloads."""

    progress: Callable[[str], None] = lambda message: None
    cancelled: Callable[[], bool] = lambda: False
    # Has Cargo look up the named crate, which makes it record where the public registry is.
    introduce_registry: Callable[[str], None] | None = None
