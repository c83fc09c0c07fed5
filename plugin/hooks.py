"""Ties the resolver's downloads to the caller of an operation."""

import os
from collections.abc import Mapping

from plugin.operation import Context, Question
from resolver.cargo import Hooks

_RESOLVE_TIMEOUT = 120.0
_QUESTION = Question(
    "Run `cargo generate-lockfile` on an empty package outside the sandbox, to learn where the registry is. "
    "Nothing is built, and only a temporary folder is written."
)


def hooks_for(context: Context) -> Hooks:
    def resolve_with_cargo(folder: str, env: Mapping[str, str]) -> None:
        from plugin.runner.cargo_process import run_once
        from plugin.runner.guard import Command, Option

        # Named in full: a sandbox may hide the folder, and start Cargo in the user's project instead.
        manifest = Option("--manifest-path", os.path.join(folder, "Cargo.toml"))
        command = Command("generate-lockfile", (manifest,))
        inside = context._replace(cwd=folder, progress=lambda message: None)  # it is meant to end in an error
        run_once(command, inside, _RESOLVE_TIMEOUT, env)
        was_confined = context.sandbox and not os.path.isdir(os.path.join(env["CARGO_HOME"], "registry"))
        if was_confined and context.approve and context.approve(_QUESTION):
            run_once(command, inside._replace(sandbox=()), _RESOLVE_TIMEOUT, env)

    return Hooks(context.progress, context.cancelled, resolve_with_cargo, context.cwd, context.declined)
