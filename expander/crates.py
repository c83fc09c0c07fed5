"""All that the expander asks of a build system."""

from collections.abc import Mapping
from typing import Protocol


class Crate(Protocol):
    """One compilation unit: a target of a package, with its features and dependencies.

    The same unit is always the same object, because the expander keys on identity.
    """

    @property
    def name(self) -> str:
        """The crate's own name, as `module_path!` starts."""

    @property
    def package(self) -> str: ...

    @property
    def version(self) -> str:
        """Empty for a file outside any package."""

    @property
    def root(self) -> str:
        """The absolute path of the root file. Raises `CbhError` when the source cannot be had."""

    @property
    def edition(self) -> int: ...

    @property
    def is_proc_macro(self) -> bool: ...

    @property
    def is_immutable(self) -> bool:
        """Whether the sources are a registry's or a git commit's, and so never edited."""

    @property
    def is_from_registry(self) -> bool:
        """Whether it is the release that its name and version say, vendored or not."""

    @property
    def dependencies(self) -> Mapping[str, "Crate"]:
        """The `--extern` crates by the name that this one uses, without std. Reads none of their sources."""

    def cfg(self, name: str, value: str | None) -> bool | None:
        """Whether `name` or `name = "value"` holds; None when only a build script that has not run knows."""

    def env(self, name: str) -> str | None:
        """What `env!` gives for a variable that Cargo or a finished build script sets."""

    def compiler_path(self, path: str) -> str:
        """A source file's path as `file!` spells it."""
