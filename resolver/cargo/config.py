"""Cargo's configuration: `.cargo/config.toml` files, and the environment over them."""

import os
from collections.abc import Sequence
from typing import Any

from expander.incremental.inputs import Inputs
from grammar.errors import InputError
from resolver.cache_files import cargo_home
from resolver.cargo.platforms import Platform, host_triple, platform, triple_of
from resolver.filesystem import Table, ancestors, read_toml
from resolver.logins import table_without_logins

# Settings that hold a path relative to the folder above the file's `.cargo`; `*` is any key.
_PATHS = (
    "paths",
    "build.target-dir",
    "build.build-dir",
    "http.cainfo",
    "resolver.lockfile-path",
    "source.*.directory",
    "source.*.local-registry",
    "patch.*.*.path",
)
_STORED = ("build", "net", "patch", "paths", "profile", "resolver", "source", "target", "unstable")


def _anchor(value: Any, keys: Sequence[str], base: str) -> Any:
    if isinstance(value, list):
        return [_anchor(item, keys, base) for item in value]
    if not keys:
        is_path = isinstance(value, str) and not value.startswith("{")
        return os.path.normpath(os.path.join(base, value)) if is_path else value
    if not isinstance(value, dict):
        return value
    return {
        key: _anchor(item, keys[1:], base) if keys[0] in (key, "*") else item for key, item in value.items()
    }


def merge(farther: Any, nearer: Any) -> Any:
    if isinstance(farther, dict) and isinstance(nearer, dict):
        return farther | {key: merge(farther.get(key), value) for key, value in nearer.items()}
    if isinstance(farther, list) and isinstance(nearer, list):
        return farther + nearer
    return nearer


def _read_file(path: str, inputs: Inputs, including: tuple[str, ...] = ()) -> Table | None:
    if path in including:
        raise InputError(f"{path} includes itself")
    table = read_toml(path, inputs)
    if table is None:
        return None
    base = os.path.dirname(os.path.dirname(path))
    for setting in _PATHS:
        table = _anchor(table, setting.split("."), base)
    config = Config(table, inputs)
    for entry in config.table("env").values():
        if isinstance(entry, dict) and entry.get("relative"):
            entry["value"] = os.path.join(base, str(entry.get("value", "")))
    target = config.table("build").get("target")
    if isinstance(target, str) and target.endswith(".json"):
        table["build"]["target"] = os.path.join(base, target)
    merged: Table = {}
    includes = table.get("include", [])
    for include in includes if isinstance(includes, list) else [includes]:
        entry = include if isinstance(include, dict) else {"path": include}
        included_path = os.path.normpath(os.path.join(os.path.dirname(path), str(entry.get("path"))))
        included = _read_file(included_path, inputs, (*including, path))
        if included is None and not entry.get("optional"):
            raise InputError(f"{path} includes {included_path}, which does not exist")
        merged = merge(merged, included or {})
    return dict(merge(merged, table))


def read_config(directory: str, inputs: Inputs) -> Table:
    """The merged files that apply in a directory."""
    folders = [os.path.join(folder, ".cargo") for folder in ancestors(directory)]
    merged: Table = {}
    for folder in reversed(dict.fromkeys([*folders, cargo_home()])):
        for name in ("config", "config.toml"):
            if (table := _read_file(os.path.join(folder, name), inputs)) is not None:
                merged = merge(merged, table)
                break
    return merged


def without_secrets(config: Table) -> Table:
    """The part that is fit for our cache. Tokens, proxies and `[env]` are read again when needed."""
    kept = {name: config[name] for name in _STORED if name in config}
    registries = Config(config, Inputs()).tables("registries")
    kept["registries"] = {name: {"index": entry.get("index")} for name, entry in registries.items()}
    kept["env"] = dict.fromkeys(Config(config, Inputs()).table("env"))
    return dict(table_without_logins(kept))


def target_keys(target: str) -> list[str]:
    """Where a target's table is. Cargo splits `target.thumbv8m.main-none-eabi` at each dot."""
    return ["target", *triple_of(target).split(".")]


class Config:
    __slots__ = ("inputs", "values")

    def __init__(self, values: Table, inputs: Inputs) -> None:
        self.values = values
        self.inputs = inputs

    @classmethod
    def load(cls, directory: str) -> "Config":
        inputs = Inputs()
        return cls(read_config(directory, inputs), inputs)

    def _from_files(self, keys: Sequence[str]) -> Any:
        value: Any = self.values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _from_environment(self, keys: Sequence[str]) -> str | None:
        return self.inputs.env("_".join(("CARGO", *keys)).upper().replace("-", "_").replace(".", "_"))

    def table(self, *keys: str) -> Table:
        value = self._from_files(keys)
        return value if isinstance(value, dict) else {}

    def tables(self, *keys: str) -> dict[str, Table]:
        return {name: entry for name, entry in self.table(*keys).items() if isinstance(entry, dict)}

    def text(self, *keys: str) -> str | None:
        value: Any = self._from_environment(keys)
        if value is None:
            value = self._from_files(keys)
        if isinstance(value, list):
            value = value[0] if value else None
        return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    def words(self, *keys: str) -> list[str]:
        value = self._from_files(keys)
        words = list(map(str, value)) if isinstance(value, list) else str(value or "").split()
        return words + (self._from_environment(keys) or "").split()

    def target(self, chosen: str | None) -> str | None:
        """The target to build for; None for the host when nothing names one."""
        target = chosen or self.text("build", "target")
        return host_triple(self.inputs) if target == "host-tuple" else target

    def platform(self, target: str, extra_cfgs: Sequence[str]) -> Platform:
        """The target with the rustflags that apply to it."""
        extra = [f"--cfg={cfg}" for cfg in extra_cfgs]
        if (encoded := self.inputs.env("CARGO_ENCODED_RUSTFLAGS")) is not None:
            return platform(target, [*filter(None, encoded.split("\x1f")), *extra])
        if (spaced := self.inputs.env("RUSTFLAGS")) is not None:
            return platform(target, [*spaced.split(), *extra])
        general = self.words("build", "rustflags")
        own = self.words(*target_keys(target), "rustflags")
        first = platform(target, (own or general) + extra)
        for condition in sorted(self.tables("target")):
            if condition.startswith("cfg(") and first.selects(condition):
                own = own + self.words("target", condition, "rustflags")
        flags = (own or general) + extra
        return first if tuple(flags) == first.flags else platform(target, flags)
