"""The standard library's source, from the `rust-src` component of the toolchain that a folder would use."""

import os
import re

from expander.incremental.inputs import Inputs, read_bytes
from resolver.cache_files import cargo_home
from resolver.cargo.platforms import Platform, host_triple, rustup_home
from resolver.filesystem import Table, ancestors, read_toml
from resolver.logins import table_without_logins
from resolver.store import Key, cached

HOW_TO_INSTALL = "rustup component add rust-src"
_LIBRARY = os.path.join("lib", "rustlib", "src", "rust", "library")
# Each of these crates may depend on those before it.
_CRATES = ("core", "alloc", "std_detect", "std", "proc_macro")
_PUBLIC = ("core", "alloc", "std", "proc_macro")


class SysrootCrate:
    """Implements `expander.crates.Crate`."""

    is_proc_macro = False
    is_from_registry = False

    def __init__(
        self, name: str, library: str, version: str, platform: Platform, below: "dict[str, SysrootCrate]"
    ) -> None:
        self.name = self.package = name
        self.version = version or "0.0.0"
        self.is_immutable = bool(version)  # a toolchain is updated in place, which only its version shows
        self.directory = os.path.join(library, name)
        self.root = os.path.join(self.directory, "src", "lib.rs")
        edition = re.search(
            rb'edition *= *"(\d+)"', read_bytes(os.path.join(self.directory, "Cargo.toml")) or b""
        )
        self.edition = int(edition[1]) if edition else 2021
        self.dependencies = dict(below)
        self._platform = platform

    def cfg(self, name: str, value: str | None) -> bool | None:
        if name in ("target_has_atomic_load_store", "target_has_atomic_equal_alignment"):
            name = "target_has_atomic"  # only the library sees these, and on most targets all three agree
        if name == "target_has_atomic" and value is None:
            value = "8"
        return name != "debug_assertions" and self._platform.holds(name, value)

    def env(self, name: str) -> str | None:
        return None

    def compiler_path(self, path: str) -> str:
        return path


def _named_toolchain(directory: str, settings: Table, inputs: Inputs) -> str:
    """By rustup's order: the environment, the nearest override or toolchain file, the default."""
    if chosen := inputs.env("RUSTUP_TOOLCHAIN"):
        return chosen
    for folder in ancestors(directory):
        if override := settings.get("overrides", {}).get(folder):
            return str(override)
        for name in ("rust-toolchain", "rust-toolchain.toml"):
            text = (
                (inputs.read(os.path.join(folder, name)) or b"").decode("utf-8-sig", errors="replace").strip()
            )
            if "=" not in text and text:
                return text
            toolchain = (read_toml(os.path.join(folder, name), inputs) or {}).get("toolchain")
            if isinstance(toolchain, dict) and (chosen := toolchain.get("channel") or toolchain.get("path")):
                return str(chosen)
    return str(settings.get("default_toolchain", ""))


def _rustup_settings(home: str, read_only: bool, inputs: Inputs) -> Table:
    """Stored, because loading a TOML parser takes longer than finding the toolchain."""
    path, own = os.path.join(home, "settings.toml"), Inputs()

    def read() -> Table:
        return dict(table_without_logins(read_toml(path, own) or {}))

    settings = cached(Key("graphs", path), own, read, read_only=read_only)
    inputs.include(own.seen)
    return settings


def find_sysroot(directory: str, read_only: bool, inputs: Inputs) -> str | None:
    suffix = ".exe" if os.name == "nt" else ""
    folders = [*(inputs.env("PATH") or os.defpath).split(os.pathsep), os.path.join(cargo_home(), "bin")]
    programs = [inputs.env("RUSTC"), *(os.path.join(folder, f"rustc{suffix}") for folder in folders)]
    if rustc := next(filter(inputs.is_file, filter(None, programs)), None):
        prefix = os.path.dirname(os.path.dirname(inputs.real_path(rustc)))
        if inputs.is_folder(os.path.join(prefix, "lib", "rustlib")):  # a real compiler, not rustup's proxy
            return prefix
    home = rustup_home(inputs)
    settings = _rustup_settings(home, read_only, inputs)
    name = _named_toolchain(directory, settings, inputs)
    host = settings.get("default_host_triple") or host_triple(inputs)
    places = (os.path.join(home, "toolchains", full) for full in (name, f"{name}-{host}") if name)
    return next(filter(inputs.is_folder, places), None)


def _version(prefix: str, inputs: Inputs) -> str:
    """From the installer's own records. A nightly is told from the next by its commit."""
    manifest = inputs.read(os.path.join(prefix, "lib", "rustlib", "multirust-channel-manifest.toml")) or b""
    if found := re.search(rb'\[pkg\.rustc\]\s+version = "([\d.]+)(-[\w.]+)? \((\w+)', manifest):
        return (found[1] + (found[2] + b"+" + found[3] if found[2] else b"")).decode()
    packages = " ".join(inputs.names(os.path.join(prefix, "conda-meta")))
    conda = re.search(r"\brust-src-(\d+\.\d+\.\d+)-", packages)
    return conda[1] if conda else ""


def compiler_version(directory: str, inputs: Inputs) -> str:
    """The folder's, such as `1.90.0` or `1.92.0-nightly+abc123`; empty if it cannot be told."""
    prefix = find_sysroot(directory, True, inputs)
    return "" if prefix is None else _version(prefix, inputs)


def sysroot_crates(
    directory: str, platform: Platform, inputs: Inputs, read_only: bool
) -> dict[str, SysrootCrate]:
    library = inputs.env("RUST_SRC_PATH")
    if not library and (sysroot := find_sysroot(directory, read_only, inputs)):
        library = os.path.join(sysroot, _LIBRARY)
    if not library or not inputs.is_file(os.path.abspath(os.path.join(library, "core", "src", "lib.rs"))):
        return {}
    library = os.path.abspath(library)
    version = _version(library.removesuffix(_LIBRARY), inputs)
    crates: dict[str, SysrootCrate] = {}
    for name in _CRATES:
        if inputs.is_file(os.path.join(library, name, "src", "lib.rs")):
            crates[name] = SysrootCrate(name, library, version, platform, crates)
    return {name: crate for name, crate in crates.items() if name in _PUBLIC}
