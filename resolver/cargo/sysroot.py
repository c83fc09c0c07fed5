"""The standard library's source, from the `rust-src` component of the toolchain that a folder would use."""

import os
import re

from resolver.cargo.inputs import Inputs, Table, ancestors, list_names, read_bytes
from resolver.cargo.platforms import Platform, host_triple
from resolver.cargo.store import cargo_home, remember

HOW_TO_INSTALL = "rustup component add rust-src"
_LIBRARY = os.path.join("lib", "rustlib", "src", "rust", "library")
# Each may use those before it.
_CRATES = ("core", "alloc", "std_detect", "std", "proc_macro")
_PUBLIC = ("core", "alloc", "std", "proc_macro")


class SysrootCrate:
    """Implements `expander.crates.Crate`."""

    is_proc_macro = False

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
            toolchain = (Inputs().toml(os.path.join(folder, name)) or {}).get("toolchain")
            if isinstance(toolchain, dict) and (chosen := toolchain.get("channel") or toolchain.get("path")):
                return str(chosen)
    return str(settings.get("default_toolchain", ""))


def _find_sysroot(directory: str, read_only: bool, inputs: Inputs) -> str | None:
    suffix = ".exe" if os.name == "nt" else ""
    folders = [*os.get_exec_path(), os.path.join(cargo_home(), "bin")]
    programs = [os.environ.get("RUSTC", ""), *(os.path.join(folder, f"rustc{suffix}") for folder in folders)]
    if rustc := next(filter(os.path.isfile, programs), None):
        prefix = os.path.dirname(os.path.dirname(os.path.realpath(rustc)))
        if os.path.isdir(os.path.join(prefix, "lib", "rustlib")):  # a real compiler, not rustup's proxy
            return prefix
    home = os.environ.get("RUSTUP_HOME") or os.path.expanduser(os.path.join("~", ".rustup"))
    path, read = os.path.join(home, "settings.toml"), Inputs()
    # Kept, because loading a TOML parser takes longer than the rest of this.
    settings = remember("graphs", path, read, lambda: read.toml(path) or {}, read_only=read_only)
    inputs.seen.update(read.seen)
    name = _named_toolchain(directory, settings, inputs)
    host = settings.get("default_host_triple") or host_triple()
    places = (os.path.join(home, "toolchains", full) for full in (name, f"{name}-{host}") if name)
    return next(filter(os.path.isdir, places), None)


def _version(prefix: str) -> str:
    """From the installer's own records. A nightly is told from the next by its commit."""
    manifest = read_bytes(os.path.join(prefix, "lib", "rustlib", "multirust-channel-manifest.toml")) or b""
    if found := re.search(rb'\[pkg\.rustc\]\s+version = "([\d.]+)(-[\w.]+)? \((\w+)', manifest):
        return (found[1] + (found[2] + b"+" + found[3] if found[2] else b"")).decode()
    packages = " ".join(list_names(os.path.join(prefix, "conda-meta")))
    conda = re.search(r"\brust-src-(\d+\.\d+\.\d+)-", packages)
    return conda[1] if conda else ""


def compiler_version(directory: str, inputs: Inputs) -> str:
    """The folder's, such as `1.90.0` or `1.92.0-nightly+abc123`; empty if it cannot be told."""
    prefix = _find_sysroot(directory, True, inputs)
    if prefix is None:
        return ""
    inputs.modified(os.path.join(prefix, "lib", "rustlib", "components"))  # an update rewrites it
    return _version(prefix)


def sysroot_crates(directory: str, platform: Platform, read_only: bool) -> dict[str, SysrootCrate]:
    library = os.environ.get("RUST_SRC_PATH")
    if not library and (sysroot := _find_sysroot(directory, read_only, Inputs())):
        library = os.path.join(sysroot, _LIBRARY)
    if not library or not os.path.isfile(os.path.join(library, "core", "src", "lib.rs")):
        return {}
    library = os.path.abspath(library)
    version = _version(library.removesuffix(_LIBRARY))
    crates: dict[str, SysrootCrate] = {}
    for name in _CRATES:
        if os.path.isfile(os.path.join(library, name, "src", "lib.rs")):
            crates[name] = SysrootCrate(name, library, version, platform, crates)
    return {name: crate for name, crate in crates.items() if name in _PUBLIC}
