"""The compiler's own expansion of a target, with std's derives and built-in macros."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from expander.incremental.inputs import Inputs
from grammar.access import ACCESS, OutsideError
from grammar.errors import CbhError
from grammar.literals import string_literal
from plugin.building.dep_info import DepInfo, split_dep_info
from plugin.building.execution import execute, scratch_folder
from plugin.operation import Context
from plugin.runner import result_text
from plugin.runner.cargo_process import DEFAULT_TIMEOUT, CargoResult
from plugin.runner.guard import Command
from plugin.runner.working_folder import placed
from resolver.cargo import Workspace
from resolver.cargo.environment import is_existing_path, is_from_process
from resolver.cargo.workspace_layout import Manifests, package_folder

_WRAPPER = """#!/bin/sh
for word; do [ "$word" = -Zunpretty=expanded ] && export RUSTC_BOOTSTRAP=1; done
exec "$@"
"""


class CompilerExpansion(NamedTuple):
    text: str
    errors: str  # the report, when the compiler printed the text in spite of errors


def compiler_expansion(
    context: Context,
    *,
    manifest_path: str | None = None,
    package: str | None = None,
    kind: Literal["lib", "bin", "example", "test", "bench"] = "lib",
    name: str | None = None,
    features: Sequence[str] = (),
    all_features: bool = False,
    no_default_features: bool = False,
    cfg_test: bool = False,
    triple: str | None = None,
    offline: bool = False,
) -> CompilerExpansion:
    """Builds the target's dependencies, confined like any build. Raises `CbhError` when there is no text.

    The arguments only select, and pass the guard as those of a check. The compiler's flags are fixed.
    """
    values = {
        "package": package,
        kind: None if kind == "lib" else name,
        "features": ",".join(features),
        "target": triple,
        "profile": "test" if cfg_test else "check",
    }
    switches = {
        "lib": kind == "lib",
        "all-features": all_features,
        "no-default-features": no_default_features,
        "offline": offline,
    }
    words = [f"--{flag}={value}" for flag, value in values.items() if value]
    words += [f"--{flag}" for flag, is_on in switches.items() if is_on]
    command, folder = placed(["check", *words], context.cwd, manifest_path)
    context, command = context._replace(cwd=folder), command._replace(subcommand="rustc")
    result, read = _expand(command, (), context)
    private = {name: value for name, value in read.variables.items() if is_from_process(name, value)}
    stand_ins = {name: f"${{{name}}}" for name, value in private.items() if not is_existing_path(value)}
    if stand_ins:  # a value may be part of a longer string or of a message, so the compiler must not have it
        _forget(result)
        settings = [f"--env-set={name}={stand_in}" for name, stand_in in stand_ins.items()]
        result, _ = _expand(command, ("-Zunstable-options", *settings), context)
    text = result.stdout
    for name, value in (private | stand_ins).items():
        if name in stand_ins or os.environ.get(name) == value:
            text = text.replace(string_literal(value), f"env!({string_literal(name)})")
    return CompilerExpansion(text, _errors(result))


def _expand(command: Command, flags: Sequence[str], context: Context) -> tuple[CargoResult, DepInfo]:
    """The compiler reads any file that the code names, so the caller must be allowed each of them."""
    command = command._replace(trailing=("-Zunpretty=expanded", "--emit=dep-info=-", *flags))
    with scratch_folder(context) as folder:
        result = execute(command, context, DEFAULT_TIMEOUT, _unstable_flags_allowed(folder, context.cwd))
    text, read = split_dep_info(result.stdout)
    if result.stopped or read is None:
        raise CbhError(f"the compiler gave no expansion: {_errors(result)}")
    if result.is_stdout_cut:
        raise CbhError(f"the compiler's expansion is above the limit of 64 MiB. It is in {result.log}")
    root = Manifests(Inputs()).root_of(package_folder(context.cwd) or context.cwd)
    try:
        for file in read.files:
            ACCESS.check(os.path.join(root, file))
    except OutsideError:
        _forget(result)
        raise
    return result._replace(stdout=text), read


def _unstable_flags_allowed(folder: str, cwd: str) -> dict[str, str]:
    """Only for the last compiler. Build scripts watch `RUSTC_BOOTSTRAP`, so the next build would restart."""
    if os.name == "nt":  # a batch file cannot pass every argument on, so the build is kept apart instead
        apart = os.path.join(Workspace.around(cwd).target_dir, "cbh-compiler")
        return {"RUSTC_BOOTSTRAP": "1", "CARGO_TARGET_DIR": apart, "CARGO_BUILD_BUILD_DIR": apart}
    wrapper = os.path.join(folder, "rustc-wrapper")
    with open(os.open(wrapper, os.O_WRONLY | os.O_CREAT, 0o700), "w", encoding="ascii") as file:
        file.write(_WRAPPER)
    return {"RUSTC_WRAPPER": wrapper}


def _errors(result: CargoResult) -> str:
    return "" if result.ok else result_text.text(result, with_stdout=False)


def _forget(result: CargoResult) -> None:
    """Deletes the log, which holds text that the caller may not see."""
    if result.log:
        with suppress(OSError):
            os.unlink(result.log)
