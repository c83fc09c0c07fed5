"""Builds under `build.warnings`, which Cargo applies only to the diagnostics that it prints itself.

Asked for JSON, Cargo would succeed, and run the program, in spite of `deny`. So the real run lets Cargo
print, and a second one, which runs nothing, gets the same diagnostics as records.
"""

import re
from collections.abc import Mapping

from grammar.errors import InputError
from plugin.operation import Context
from plugin.runner.cargo_process import CargoResult, run_once
from plugin.runner.compiler_messages import cargo_error
from plugin.runner.flags import COMPILING, SUBCOMMANDS
from plugin.runner.guard import Command, Option
from resolver.cargo.config import Config
from resolver.logins import masked

_HEADLINE = r"(?m)^(?:warning|error)(?:\[\w+\])?: "
_TALLY = r"(?m)^(?:warning|error): `.*` \(.*\) generated \d+ warning.*\n?"
_TARGETS = "--lib --bin --bins --example --examples --test --tests --bench --benches --all-targets"


def run_confined(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    """Within the sandbox, if there is one, and under the warning policy, if there is one."""
    compiles = command.subcommand in COMPILING and not command.is_inquiry
    if compiles and not command.wants_json and _has_warning_policy(context.cwd):
        return _run_under_policy(command, context, timeout, env)
    return run_once(command, context, timeout, env)


def _has_warning_policy(cwd: str) -> bool:
    try:
        return Config.load(cwd).text("build", "warnings") not in (None, "warn")
    except InputError:  # Cargo will say what is wrong with its configuration
        return False


def _run_under_policy(
    command: Command, context: Context, timeout: float, env: Mapping[str, str] | None
) -> CargoResult:
    real = run_once(command, context, timeout, env, message_format="json-render-diagnostics")
    left = timeout - real.seconds
    if real.built is None or real.stopped or left <= 0 or not re.search(_HEADLINE, real.stderr):
        return real
    replay = run_once(_only_compiling(command), context._replace(echo=None), left, env)
    stderr, diagnostics = re.sub(_TALLY, "", real.stderr), []
    for diagnostic in replay.diagnostics:
        rendered = masked(diagnostic.rendered.encode(errors="replace")).decode()
        # The second run may compile more targets, and shows the warnings that `allow` hides.
        if diagnostic.package_id and (real.is_stderr_cut or rendered in real.stderr):
            diagnostics.append(diagnostic)
            stderr = stderr.replace(rendered, "")
    has_errors = any(diagnostic.level == "error" for diagnostic in diagnostics)
    error = None if real.ok or has_errors else cargo_error(stderr)
    # Before 1.97, Cargo reports a finished build and only then applies the policy.
    if error and (not real.built or "`build.warnings`" in error.message):
        diagnostics.insert(0, error)
        real = real._replace(built=False)
    errors = sum(diagnostic.level == "error" for diagnostic in diagnostics)
    return real._replace(
        errors=errors,
        warnings=len(diagnostics) - errors,
        diagnostics=tuple(diagnostics),
        root=real.root or (replay.root if diagnostics else None),
        stderr=stderr,
        seconds=real.seconds + replay.seconds,
    )


def _only_compiling(command: Command) -> Command:
    """A command that compiles the same, and neither runs nor edits anything."""
    name, extra = command.subcommand, []
    if name == "fix" or command.has("--fix"):
        extra = [] if command.has(*_TARGETS.split()) else [Option("--all-targets")]
        name = "check" if name == "fix" else name
    elif name == "run" or command.has("--doc"):
        name = "build"
    elif name in ("test", "bench"):
        extra = [Option("--no-run")]
    else:
        return command
    options = [option for option in command.options if option.flag in SUBCOMMANDS["build"]]
    return Command(name, (*options, *extra), (), command.trailing if name == "clippy" else ())
