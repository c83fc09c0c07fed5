"""What a caller chooses about a build, and how it hears from a slow one."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple


class BuildOptions(NamedTuple):
    features: tuple[str, ...] = ()  # each may list several, as `--features "a,b c"` does
    all_features: bool = False
    no_default_features: bool = False
    target: str | None = None
    cfg: tuple[str, ...] = ()  # `name` or `name="value"`, for every crate, as in RUSTFLAGS
    offline: bool = False
    read_only: bool = False  # nothing is written or downloaded

    def each_feature(self) -> list[str]:
        return list(dict.fromkeys(" ".join(self.features).replace(",", " ").split()))


class Hooks(NamedTuple):
    """What a download needs of its caller."""

    progress: Callable[[str], None] = lambda message: None
    cancelled: Callable[[], bool] = lambda: False
    # Runs `cargo generate-lockfile` in a folder with these variables. It is how we learn where the public
    # registry is, when Cargo has never used it on this machine.
    resolve_with_cargo: Callable[[str, Mapping[str, str]], None] | None = None
    cwd: str | None = None  # a package at or below it is never mistaken for the registry's of that name
    declined: Sequence[str] = ()  # crates that the user would not have downloaded
