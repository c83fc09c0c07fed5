"""A workspace that depends on real crates, and rustdoc's JSON for each of them."""

import json
import os
from pathlib import Path
from typing import Any

from corpus.processes import CACHE, checked, read, run, write
from resolver.api.library import ApiCrate, Library
from resolver.cargo import BuildOptions, Workspace

HOME = CACHE / "api"
PINNED = Path(__file__).with_name("pinned.toml")
MACRO_HEAVY = Path(__file__).with_name("macro-heavy.toml")
WIDE = Path(__file__).with_name("wide.toml")
DOC_ENV = {
    "CARGO_TARGET_DIR": str(HOME / "target"),
    "RUSTC_BOOTSTRAP": "1",
    "RUSTDOCFLAGS": "-Zunstable-options --output-format=json --document-hidden-items --cap-lints=allow",
}


def make_workspace(name: str, dependencies: str) -> Path:
    folder = HOME / name
    manifest = (
        f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2024"\n\n[workspace]\n\n[dependencies]\n'
    )
    if not (folder / "Cargo.toml").is_file() or read(folder / "Cargo.toml") != manifest + dependencies:
        write(folder / "Cargo.toml", manifest + dependencies)
        write(folder / "src" / "lib.rs", "")
    checked(run(["cargo", "fetch"], folder), "cargo fetch")
    return folder


def pinned_workspace(pins: Path = PINNED) -> Path:
    return make_workspace(pins.stem, read(pins))


def library_in(folder: Path, cfg: tuple[str, ...] = ()) -> Library:
    """It sees neither the references nor anything else that a build made."""
    os.environ.pop("CARGO_TARGET_DIR", None)
    return Library(Workspace.around(str(folder), BuildOptions(cfg=cfg, offline=True)))


class RustdocReferences:
    """Made once for each crate, as the workspace builds it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[ApiCrate, Any] = {}

    def path(self, crate: ApiCrate) -> Path:
        return self._folder / "references" / f"{crate.package}-{crate.version}.json"

    def make(self, crates: list[ApiCrate]) -> None:
        missing = [crate for crate in crates if not self.path(crate).is_file()]
        while missing:
            batch = {crate.crate.name: crate for crate in missing}  # two of one name would share a file
            outputs = {crate: HOME / "target" / "doc" / f"{name}.json" for name, crate in batch.items()}
            # The workspace itself is named too, or Cargo would not count the features that it asks for.
            packages = [self._folder.name, *(f"{crate.package}@{crate.version}" for crate in outputs)]
            for output in outputs.values():
                output.unlink(missing_ok=True)
            command = ["cargo", "doc", "--no-deps", *(f"--package={package}" for package in packages)]
            checked(run(command, self._folder, DOC_ENV, timeout=3600), "cargo doc")
            for crate, output in outputs.items():
                write(self.path(crate), read(output))
            missing = [crate for crate in missing if crate not in outputs]

    def of(self, crate: ApiCrate) -> Any:
        if crate not in self._loaded:
            self.make([crate])
            self._loaded[crate] = json.loads(read(self.path(crate)))
        return self._loaded[crate]

    def forget(self) -> None:
        self._loaded.clear()
