"""Finds Rust's programs, and the environment that they are started in."""

import os

from plugin.runner.guard import RefusedError
from plugin.runner.path_search import MissingProgramError, find_program
from resolver.cache_files import cargo_home
from resolver.filesystem import ancestors

INSTALL_RUST = "Install Rust with rustup (https://rustup.rs), then open a new terminal."
COMPONENTS = {"cargo-clippy": "clippy", "cargo-fmt": "rustfmt"}
ENVIRONMENT = {
    "RUSTUP_AUTO_INSTALL": "0",
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_PROGRESS_WHEN": "never",
    "GIT_TERMINAL_PROMPT": "0",
}


def rust_program(name: str, cwd: str) -> str:
    """The path of cargo, rustc or a component, once it is safe to start in `cwd`."""
    refuse_toolchain_path(cwd)
    # A program that a desktop starts often lacks the PATH that rustup added to the shell's profile.
    if path := find_program(name, os.path.join(cargo_home(), "bin")):
        return path
    if name in COMPONENTS and rust_program("cargo", cwd):
        raise MissingProgramError(f"{name} is not installed. Run `rustup component add {COMPONENTS[name]}`.")
    fix = INSTALL_RUST if name in ("cargo", "rustc") else f"Ask the user to run `cargo install {name}`."
    raise MissingProgramError(f"{name} is not installed, or not on PATH. {fix}")


def refuse_toolchain_path(cwd: str) -> None:
    """With a toolchain file that names a folder, even `cargo --version` runs the project's own program."""
    if os.environ.get("RUSTUP_TOOLCHAIN"):  # the user's choice, which rustup puts first
        return
    for folder in ancestors(os.path.realpath(cwd)):
        files = [os.path.join(folder, name) for name in ("rust-toolchain", "rust-toolchain.toml")]
        if file := next(filter(os.path.isfile, files), None):
            if _names_a_folder(file):
                raise RefusedError(
                    f"{file} is refused: it points at a folder, whose programs would run in place of Cargo. "
                    'Name a channel there (channel = "stable"), or set RUSTUP_TOOLCHAIN before starting.'
                )
            return


def _names_a_folder(file: str) -> bool:
    with open(file, encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read()
    if not any(sign in text for sign in ("path", "/", "\\")):
        return False
    import tomli

    try:
        toolchain = tomli.loads(text).get("toolchain")
    except tomli.TOMLDecodeError:  # the old form: one line with the toolchain's name
        return True
    if not isinstance(toolchain, dict):
        return False
    return "path" in toolchain or any(sign in str(toolchain.get("channel")) for sign in "/\\")
