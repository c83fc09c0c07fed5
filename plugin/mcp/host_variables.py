"""A host that a desktop starts passes few variables, and no PATH that a shell's profile has added to."""

import os
import sys

from plugin.runner.path_search import find_program

# Where package managers and container images put Rust, a linker and make.
_USUAL_FOLDERS = (
    "/usr/local/cargo/bin",
    "/opt/homebrew/opt/rustup/bin",
    "/opt/homebrew/bin",
    "/usr/local/opt/rustup/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
    "~/.nix-profile/bin",
    "/run/current-system/sw/bin",
)


def complete_environment() -> None:
    """Adds what Rust's programs need to find each other. Nothing that the host gave is changed."""
    home = os.path.expanduser("~")
    own = os.path.join(os.environ.get("CARGO_HOME") or os.path.join(home, ".cargo"), "bin")
    usual = () if sys.platform == "win32" else map(os.path.expanduser, _USUAL_FOLDERS)
    given = filter(None, os.environ.get("PATH", "").split(os.pathsep))
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*given, *filter(os.path.isdir, [own, *usual])]))

    if (rustup := find_program("rustup")) is None:
        return
    # rustup installs itself as CARGO_HOME/bin/rustup, and the two homes are kept side by side.
    cargo_home = os.path.dirname(os.path.dirname(rustup))
    parent, name = os.path.split(cargo_home)
    rustup_home = os.path.join(parent, name.replace("cargo", "rustup"))
    is_pair = "cargo" in name and os.path.isdir(os.path.join(rustup_home, "toolchains"))
    if is_pair and not os.path.isdir(os.path.join(home, ".rustup", "toolchains")):
        os.environ.setdefault("RUSTUP_HOME", rustup_home)
        if os.access(cargo_home, os.W_OK):
            os.environ.setdefault("CARGO_HOME", cargo_home)
