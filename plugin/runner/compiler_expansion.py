"""The compiler's own expansion of a target, which is the only way to see what proc macros make."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from grammar.errors import CbhError
from plugin.operation import Context
from plugin.runner import report
from plugin.runner.cargo import DEFAULT_TIMEOUT, execute
from plugin.runner.guard import guard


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
    timeout: float = DEFAULT_TIMEOUT,
) -> CompilerExpansion:
    """Builds the target's dependencies, confined like any build. Raises `CbhError` when there is no text.

    The arguments only select, and pass the guard as those of a check. The compiler's flags are fixed.
    """
    values = {
        "manifest-path": manifest_path,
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
    command = guard(["check", *words], context.cwd)._replace(
        subcommand="rustc", trailing=("-Zunpretty=expanded",)
    )
    result = execute(command, context, timeout, {"RUSTC_BOOTSTRAP": "1"})
    errors = "" if result.ok else report.text(result, with_stdout=False)
    if result.stopped or not result.stdout:
        raise CbhError(f"the compiler gave no expansion: {errors}")
    if re.search(r"(?m)^\[\.\.\. [\d,]+ bytes cut \.\.\.\]$", result.stdout):
        raise CbhError(f"the compiler's expansion is above the limit of 64 MiB. It is in {result.log}")
    return CompilerExpansion(result.stdout, errors)
