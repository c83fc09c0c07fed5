"""The manifest of a package that depends on some proc macro crates, and on nothing else.

`cargo build -p serde_derive` would give it other features and another profile than the workspace does. So
this package names every crate below the macros with the features that it has in the workspace. Cargo then
computes the same hashes, and shares the libraries with the workspace's own builds.
"""

import json
import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from resolver.cargo import CargoCrate
from resolver.cargo.closure import closure_of
from resolver.cargo.lockfile import PackageId
from resolver.cargo.manifest import PUBLIC_REGISTRY
from resolver.filesystem import Table


def manifest_for(macros: Iterable[CargoCrate], root_manifest: Table, root: str) -> str:
    """Without a build script, build-dependencies turn on features and are not built for their own sake."""
    wanted = {crate.id: crate for crate in macros}
    packages: dict[PackageId, set[str]] = {}
    for crate in wanted.values():
        for package, features in closure_of(crate).items():
            packages.setdefault(package, set()).update(features)
    patches = {
        source: {name: _from_anywhere(entry, root) for name, entry in entries.items()}
        for source, entries in root_manifest.get("patch", {}).items()
    }
    tables: dict[str, Table] = {
        "package": {"name": "cbh-proc-macros", "version": "0.0.0", "edition": "2021"},
        "lib": {"path": "lib.rs"},
        "workspace": {},
        "dependencies": {},
        "build-dependencies": {},
        "profile": root_manifest.get("profile", {}),
        "patch": patches,
        "replace": {
            id: _from_anywhere(entry, root) for id, entry in root_manifest.get("replace", {}).items()
        },
    }
    for number, (package, enabled) in enumerate(packages.items()):
        entry = {"package": package.name, "default-features": False, "features": sorted(enabled)}
        kind = "dependencies" if package in wanted else "build-dependencies"
        tables[kind][f"crate{number}"] = entry | _source(package)
    unstable = root_manifest.get("cargo-features")  # which the profiles may need
    return (f"cargo-features = {_toml(unstable)}\n" if unstable else "") + "".join(
        f"[{name}]\n" + "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())
        for name, table in tables.items()
        if table or name == "workspace"
    )


def _source(package: PackageId) -> Table:
    kind, _, place = package.source.partition("+")
    if kind == "path":
        return {"path": place}
    if kind == "git":  # the lockfile has the commit
        url, _, reference = place.partition("#")[0].partition("?")
        key, _, value = reference.partition("=")
        return {"git": url} | ({key: unquote(value)} if key else {})
    version = {"version": f"={package.version}" if package.is_known else package.version[1:] or "*"}
    if package.source == PUBLIC_REGISTRY:
        return version
    return version | {"registry-index": place if kind == "registry" else package.source + "/"}


def _from_anywhere(entry: Any, root: str) -> Any:
    has_path = isinstance(entry, dict) and "path" in entry
    return entry | {"path": os.path.join(root, entry["path"])} if has_path else entry


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
