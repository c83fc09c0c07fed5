"""The names under which a crate's data is stored."""

from resolver.cargo import CargoCrate
from resolver.store import Key


def api_key(package: str, version: str, identity: object, suffix: str) -> Key:
    """The file's name tells `prune` which package it is for."""
    return Key("api", identity, f"{package}-{version}-{{}}.{suffix}", is_resident=True)


def macro_outputs_key(crate: CargoCrate) -> Key:
    return api_key(crate.package, crate.version, crate.root, "macros")._replace(is_resident=False)
