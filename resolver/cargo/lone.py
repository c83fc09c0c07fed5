"""A file outside any package, compiled as `rustc FILE` would compile it."""

import os

from resolver.cargo.options import BuildOptions
from resolver.cargo.platforms import host_triple, platform
from resolver.filesystem import is_within


class LoneCrate:
    """Implements `expander.crates.Crate`."""

    version = ""
    is_proc_macro = False
    is_immutable = False
    is_from_registry = False

    def __init__(self, path: str, edition: int, options: BuildOptions) -> None:
        self.root = os.path.abspath(path)
        self.edition = edition
        stem = "rust_out" if path == "-" else os.path.splitext(os.path.basename(path))[0]
        self.name = self.package = stem.replace("-", "_")
        self.dependencies: dict[str, LoneCrate] = {}
        self._folder_as_given = os.path.dirname(path)
        self._all_features = options.all_features
        cfgs = [*options.cfg, *(f'feature="{feature}"' for feature in options.each_feature())]
        self._platform = platform(options.target or host_triple(), [f"--cfg={cfg}" for cfg in cfgs])

    def cfg(self, name: str, value: str | None) -> bool | None:
        return (name == "feature" and value is not None and self._all_features) or self._platform.holds(
            name, value
        )

    def env(self, name: str) -> str | None:
        return None

    def compiler_path(self, path: str) -> str:
        folder = os.path.join(os.path.dirname(self.root), "")
        return os.path.join(self._folder_as_given, path[len(folder) :]) if is_within(path, folder) else path


def lone_crate(path: str, edition: int = 2021, options: BuildOptions = BuildOptions()) -> LoneCrate:  # noqa: B008
    """Give `path` as the user spelled it, which is how `file!` will."""
    return LoneCrate(path, edition, options)
