"""Which source, version and features a name stands for, found without running Cargo."""

from resolver.cache_files import cache_dir, cargo_home
from resolver.cargo.crate import CargoCrate
from resolver.cargo.lone import lone_crate
from resolver.cargo.options import BuildOptions, Hooks
from resolver.cargo.workspace import Workspace

__all__ = ["BuildOptions", "CargoCrate", "Hooks", "Workspace", "cache_dir", "cargo_home", "lone_crate"]
